/** Loads the bots, opens the game that the address asks for, and connects the controls. */

import { loadExport } from "../engine/levels.js";
import { WHITE } from "../engine/rules.js";
import { openRules, openSetup, openShare } from "./dialogs.js";
import { find } from "./dom.js";
import { listenToDrags } from "./dragging.js";
import { Flow } from "./flow.js";
import { Game } from "./game.js";
import { listenToKeys } from "./keyboard.js";
import { readLink } from "./link.js";

/** @import { Export } from "../engine/levels.js" */

/** @param {string} text */
function notify(text) {
  Object.assign(find("#notice"), { hidden: !text, textContent: text });
}

/** The game in the address, or else a new one. @param {Export} exported */
function linkedGame({ levels, level, dice }) {
  notify("");
  try {
    if (location.hash) {
      const link = readLink(location.hash);
      return new Game(link.position, link.you, levels.find(({ id }) => id === link.level) ?? level);
    }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    notify(`That link does not work, so here is a new game. ${error.message}`);
  }
  return Game.thrown(dice, WHITE, level);
}

export async function start() {
  const exported = await loadExport();
  find("#loading").hidden = true;
  find("#game").hidden = find("#menu").hidden = false;
  const flow = new Flow(linkedGame(exported), exported.adviser);

  const clicks = {
    "#roll": () => flow.roll(),
    "#again": () => flow.again(),
    "#hint": () => flow.hint(),
    "#undo": () => flow.undo(),
    "#open-rules": openRules,
    "#open-share": () => openShare(flow.game),
    "#open-setup": () => {
      notify("");
      openSetup(flow.game, exported.levels, (...choices) => flow.begin(Game.thrown(...choices)));
    },
    "#notice": () => notify(""),
  };
  for (const [selector, act] of Object.entries(clicks)) find(selector).addEventListener("click", act);
  addEventListener("hashchange", () => flow.begin(linkedGame(exported)));
  listenToKeys(flow);
  listenToDrags();
}
