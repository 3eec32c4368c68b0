/**
 * A game in the address: `#position=…&you=white&level=club`. The part after # never reaches the host.
 * Its moves are in the tab's history, so that a reload keeps them.
 */

import { NAMES, OtherRulesError, parse, quoted, write } from "../engine/notation.js";
import { LETTERS, WHITE } from "../engine/rules.js";
import { Game } from "./game.js";

/**
 * @import { Level } from "../engine/levels.js"
 * @import { Position } from "../engine/rules.js"
 * @import { Expected, Roster } from "./roster.js"
 *
 * @typedef {object} Link
 * @property {Position} [position] unless it holds none that can be read
 * @property {number} you
 * @property {Expected} level
 * @property {string} flaw what was wrong with it, in a player's words; empty if nothing
 */

const FIELDS = ["position", "you", "level"];
const VERSION = 1; // of the history's state

/** Underscores stand for spaces and commas are kept, so that the link stays readable. @param {Game} game */
export function writeLink({ position, you, level }) {
  return `#position=${write(position).replaceAll(" ", "_")}&you=${NAMES[you].toLowerCase()}&level=${level.id}`;
}

/** @param {string} text @returns {{position?: Link["position"], otherRules?: string}} */
function positionIn(text) {
  try {
    return { position: parse(text.replaceAll("_", " ")) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return error instanceof OtherRulesError ? { otherRules: error.message } : {};
  }
}

/**
 * As much as can be read. Without `you`, the visitor takes the side to move.
 * @param {string} hash @param {Roster} roster @returns {Link}
 */
export function readLink(hash, roster) {
  const mended = hash.replace(/&(amp(;|%3b))+/gi, "&"); // as a link comes out of a page's source, or some mail
  const fields = new URLSearchParams(mended.slice(1));
  const [text, colour, id] = FIELDS.map((name) => fields.get(name)?.trim().toLowerCase() ?? "");
  const { position, otherRules } = positionIn(text);
  const level = roster.levels.find((each) => each.id === id);
  const named = LETTERS.indexOf(colour[0]);

  function flaw() {
    if (!hash) return "";
    if (otherRules) return `${otherRules} Here is a new game.`;
    if (!position) return "That link is cut short or mistyped, so here is a new game.";
    if (id && !level) return `That link's level, ${quoted(id)}, is not available here.`;
    if (colour && !/^(w|b|white|black)$/.test(colour)) return `That link's colour, ${quoted(colour)}, is not clear.`;
    const hasScraps = mended.split("&").length > [text, colour, id].filter(Boolean).length;
    if (hasScraps && !(colour && id)) return "Part of that link is cut off or mistyped.";
    return mended === hash ? "" : "That link was garbled on its way here, and has been mended.";
  }
  return { position, you: named < 0 ? (position?.mover ?? WHITE) : named, level: level ?? roster.level, flaw: flaw() };
}

/** @param {Game} game */
export function remember(game) {
  const moves = game.turns.map(({ action, rolled }) => [action, rolled]);
  history.replaceState({ version: VERSION, start: write(game.start), moves, dice: game.dice }, "", writeLink(game));
}

/** The game that led to the link's position, if it was played in this tab. @param {Link} link @param {Level} level */
export function recall({ position, you }, level) {
  if (!position || history.state?.version !== VERSION) return undefined;
  const { start, moves, dice } = history.state;
  try {
    const game = Object.assign(new Game(parse(start), you, level), { dice, resumed: true });
    for (const [action, rolled] of moves) game.play(action, rolled);
    return write(game.position) === write(position) ? game : undefined;
  } catch {
    return undefined; // the address still holds the position
  }
}
