/** Why something cannot be done. Each reason fits on one line of a phone. */

import { NAMES } from "../engine/notation.js";
import { FULL, isOver } from "../engine/rules.js";
import { dieName } from "./words.js";

/** @import { Game } from "./game.js" */

/** Why the person may not move just now. @param {Game} game */
export function whyNotNow({ position }) {
  return isOver(position) ? "The game is over." : "Wait for your turn.";
}

/** Why the die in hand has no move to a square. @param {Game} game @param {number} colour @param {number} pips */
export function whyNotThere({ position, picked }, colour, pips) {
  if (!picked) return "Pick a loose die first, then its square.";
  const die = dieName(picked.colour, picked.pips);
  if (picked.pips !== pips) return `A ${die} goes only on a ${picked.pips}, not on a ${pips}.`;
  if (position.columns[colour][pips - 1].length === FULL) return "That column is full: four dice is the limit.";
  return `${NAMES[colour]}'s empty ${pips} takes only a ${dieName(colour, pips)}.`;
}
