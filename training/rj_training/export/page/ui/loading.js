/** The screen before the game, which waits for one level, and offers the others if that is slow or fails. */

import { find, make } from "./dom.js";
import { isReady } from "./roster.js";

/**
 * @import { Level } from "../engine/levels.js"
 * @import { Expected, Roster } from "./roster.js"
 */

/** @param {Roster} roster @param {Expected} wanted @returns {Promise<Level>} that one, or the visitor's choice */
export function waitForLevel(roster, wanted) {
  return new Promise((resolve) => {
    /** @param {Level} level */
    function leave(level) {
      roster.removeEventListener("change", update);
      find("#loading").hidden = true;
      find("#game").hidden = find("#menu").hidden = false;
      resolve(level);
    }

    const buttons = roster.levels.map((level) => {
      const button = make("button", "", `Play ${level.name}`);
      button.addEventListener("click", () => isReady(level) && leave(level));
      return button;
    });
    function update() {
      if (isReady(wanted)) return leave(wanted);
      buttons.forEach((button, index) => (button.hidden = !isReady(roster.levels[index])));
      if (!wanted.failure) return;
      find("#loading").className = "failed";
      find("#progress").textContent = roster.trouble;
    }
    find("#other-levels").replaceChildren(...buttons);
    roster.addEventListener("change", update);
    update();
  });
}
