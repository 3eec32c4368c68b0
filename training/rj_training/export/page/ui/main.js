/** Loads the bots, opens the game that the address asks for, and connects the controls. */

import { NAMES } from "../engine/notation.js";
import { openRules, openSetup, openShare } from "./dialogs.js";
import { find } from "./dom.js";
import { Flow } from "./flow.js";
import { focusHints, rescueFocus } from "./focus.js";
import { Game } from "./game.js";
import { ignoreRepeats, listenToDrags, listenToKeys } from "./input.js";
import { readLink, recall } from "./link.js";
import { closeNotice, notify, waitForLevel } from "./notices.js";
import { Roster, isReady } from "./roster.js";

/**
 * @import { Level } from "../engine/levels.js"
 * @import { Link } from "./link.js"
 */

/** The game in the address, or else a new one. @param {Link} link @param {Level} level @param {Roster} roster */
function linkedGame(link, level, { dice }) {
  const { position, you, flaw } = link;
  notify("link", flaw && `${flaw} You play ${NAMES[you]} against ${level.name}.`);
  return recall(link, level) ?? (position ? new Game(position, you, level) : Game.thrown(dice, you, level));
}

/** @param {Flow} flow @param {Roster} roster */
function connect(flow, roster) {
  const clicks = {
    "#roll": () => flow.roll(),
    "#again": () => flow.again(),
    "#hint": () => flow.hint(),
    "#undo": () => flow.undo(),
    "#to-hints": focusHints,
    "#open-rules": openRules,
    "#open-share": () => openShare(flow.game),
    "#open-setup": () => {
      closeNotice();
      openSetup(flow.game, roster, (...choices) => flow.begin(Game.thrown(...choices)));
    },
    "#close-notice": closeNotice,
  };
  for (const [selector, act] of Object.entries(clicks)) find(selector).addEventListener("click", act);
  for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", rescueFocus);
  listenToKeys(flow);
  listenToDrags();

  window.onhashchange = () => {
    const link = readLink(location.hash, roster);
    if (isReady(link.level)) flow.begin(linkedGame(link, link.level, roster));
    else location.reload(); // which waits for that level, or says why it does not come
  };
}

/** Give notice of each failed file once. @param {Roster} roster @param {string} told what the visitor has seen */
function watchFiles(roster, told) {
  function tell() {
    if (roster.trouble !== told) notify("files", (told = roster.trouble));
  }
  roster.addEventListener("change", tell);
  tell();
}

export async function start() {
  ignoreRepeats();
  window.onhashchange = () => location.reload(); // until there is a game
  const roster = new Roster();
  await roster.open();
  const link = readLink(location.hash, roster);
  const level = await waitForLevel(roster, link.level);
  connect(new Flow(linkedGame(link, level, roster), roster), roster);
  watchFiles(roster, link.level.failure ? roster.trouble : "");
}
