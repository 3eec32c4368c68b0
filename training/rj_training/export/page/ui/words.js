/** What the page says about a game, on the screen and to a screen reader. */

import { NAMES, inWords } from "../engine/notation.js";
import { BONUS, COLOURS, FULL, LETTERS, bonus, isOver, margin, score, topColour } from "../engine/rules.js";

/**
 * @import { Position } from "../engine/rules.js"
 * @import { Game, Turn } from "./game.js"
 */

/** @param {string} text */
export const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** @param {number} points @param {number} [decimals] */
export function signed(points, decimals = 0) {
  const digits = Math.abs(points).toFixed(decimals);
  return Number(digits) === 0 ? digits : `${points < 0 ? "−" : "+"}${digits}`;
}

/** @param {number} colour @param {number} pips */
export const dieName = (colour, pips) => `${NAMES[colour].toLowerCase()} ${pips}`;

/** @param {Game} game @param {number} colour */
export const playerName = (game, colour) => (colour === game.you ? "You" : game.level.name);

/** Such as "You rolled a white 3 and got a 6". @param {Game} game @param {Turn} turn */
export function told(game, { before, action, rolled }) {
  const move = inWords(before.mover, action).replace(/e? /, "ed ");
  const outcome = !rolled ? "" : ` and got ${rolled === (action % 6) + 1 ? "another" : "a"} ${rolled}`;
  return `${playerName(game, before.mover)} ${move}${outcome}`;
}

/** The result of one throw for the start. @param {Game} game @param {number[]} pair White's and Black's pips */
export function throwTold(game, pair) {
  const [yours, theirs] = [pair[game.you], pair[game.you ^ 1]];
  if (yours === theirs) return `Both threw ${yours}. Throw again.`;
  if (yours > theirs) return `You start, with ${yours} against ${theirs}.`;
  return `${game.level.name} starts, with ${theirs} against ${yours}.`;
}

/** @param {Game} game */
export function standing({ position, you, level }) {
  return `You have ${score(position, you)}, ${level.name} has ${score(position, you ^ 1)}.`;
}

/** @param {Game} game */
export function verdict({ position, you, level }) {
  const lead = margin(position, you);
  return lead === 0 ? "A draw" : `${lead > 0 ? "You win" : `${level.name} wins`} by ${Math.abs(lead)}`;
}

/** Why a finished game is over. @param {Position} position */
export function reason(position) {
  const name = NAMES[COLOURS.findIndex((colour) => bonus(position, colour))];
  return `${name}'s last die is on the board, so ${name} gets the bonus of ${BONUS}.`;
}

/** @param {number} colour of the square @param {number} pips @param {string} column */
export function squareTold(colour, pips, column) {
  const top = topColour(column);
  if (top === null) return `${NAMES[colour]}'s ${pips}: empty`;
  const dice = [...column].map((letter) => NAMES[LETTERS.indexOf(letter)].toLowerCase()).join(", ");
  const height = column.length === FULL ? "full" : `${column.length} high`;
  return `${NAMES[colour]}'s ${pips}: ${height}, ${dice} on top, worth ${pips * column.length} to ${NAMES[top]}`;
}

/** Why the person may not move just now. @param {Game} game */
export function whyNotNow({ position }) {
  return isOver(position) ? "The game is over." : "Wait for your turn.";
}

/**
 * Why the die in hand has no move to a square. Each reason fits on one line of a phone.
 * @param {Game} game @param {number} colour @param {number} pips
 */
export function whyNotThere({ position, picked }, colour, pips) {
  if (!picked) return "Pick a loose die first, then its square.";
  const die = dieName(picked.colour, picked.pips);
  if (picked.pips !== pips) return `A ${die} goes only on a ${picked.pips}, not on a ${pips}.`;
  if (position.columns[colour][pips - 1].length === FULL) return "That column is full: four dice is the limit.";
  return `${NAMES[colour]}'s empty ${pips} takes only a ${dieName(colour, pips)}.`;
}
