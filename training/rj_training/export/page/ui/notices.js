/** The screen before the game, and the notice above the table of a flawed link or a file that did not load. */

import { find, make } from "./dom.js";
import { rescueFocus } from "./focus.js";
import { isReady } from "./roster.js";

/**
 * @import { Level } from "../engine/levels.js"
 * @import { Expected, Roster } from "./roster.js"
 */

/**
 * Waits for one level, and offers the others if that is slow or fails.
 * @param {Roster} roster @param {Expected} wanted @returns {Promise<Level>} that one, or the visitor's choice
 */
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

/** @param {"link" | "files"} topic @param {string} text empty to take it down */
export function notify(topic, text) {
  find(`#${topic}-notice`).textContent = text;
  find("#notice .retry").hidden = !find("#files-notice").textContent;
  find("#notice").hidden = !find("#notice p").textContent?.trim();
}

export function closeNotice() {
  notify("link", "");
  notify("files", "");
  rescueFocus();
}
