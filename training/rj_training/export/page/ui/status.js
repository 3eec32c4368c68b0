/** The two lines beside the buttons, and what screen readers hear: what has happened, and what to do next. */

import { inWords } from "../engine/notation.js";
import { gain, isOver } from "../engine/rules.js";
import { find, make } from "./dom.js";
import { dieName, signed, verdict } from "./words.js";

/** @import { Game } from "./game.js" */

const SPOKEN_LINES = 6;

/** Say something to screen readers alone. @param {string} text */
export function speak(text) {
  const spoken = find("#spoken");
  spoken.append(make("p", "", text));
  if (spoken.childElementCount > SPOKEN_LINES) spoken.firstElementChild?.remove();
}

/** Say what has just happened. @param {string} text @param {string} [more] for screen readers alone */
export function report(text, more = "") {
  find("#news").textContent = text;
  find("#refusal").textContent = "";
  speak(`${text} ${more}`);
}

/** Say why nothing has happened. It shows until something does. @param {string} reason */
export function refuse(reason) {
  find("#refusal").textContent = reason;
  speak(reason);
}

/** What the person should do next. @param {Game} game @param {boolean} waiting whether the person may move */
export function prompt(game, waiting) {
  const { position, picked, worths, best } = game;
  if (isOver(position)) return `${verdict(game)}.`;
  if (!picked) return waiting ? "Your turn. Pick a die of either colour." : "";
  const die = dieName(picked.colour, picked.pips);
  if (!waiting) return `${game.level.name} takes a ${die}…`;
  if (best !== undefined && game.options.some(({ action }) => action === best)) {
    return `Best: ${inWords(position.mover, best)}, ${signed(worths?.get(best) ?? 0, 1)}.`;
  }
  if (game.options.length === 1) return `No room for the ${die}. You may roll it.`;
  return `Put the ${die} on a lit square, or roll it.`;
}

/** What the numbers over the lit squares mean, if there are any. @param {Game} game */
function legend({ position, worths, options }) {
  if (worths) return "Numbers: your expected final lead.";
  if (options.length < 2) return "";
  const points = gain(position, options[0].action);
  return `${signed(points)} means it ${points < 0 ? `takes ${-points} from` : `adds ${points} to`} your lead.`;
}

/** @param {Game} game @param {boolean} waiting whether the person may move */
export function showStatus(game, waiting) {
  const meaning = waiting ? legend(game) : "";
  find("#refusal").textContent = "";
  find("#meaning").textContent = meaning;
  find("#legend").hidden = !meaning;
  find("#to-hints").hidden = game.worths === null;
  find("#prompt").textContent = prompt(game, waiting);
}
