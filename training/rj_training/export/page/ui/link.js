/** A game in the address: `#position=…&you=white&level=club`. The part after # never reaches the host. */

import { NAMES, parse, write } from "../engine/notation.js";
import { LETTERS } from "../engine/rules.js";

/** @import { Game } from "./game.js" */

/** Underscores stand for spaces and commas are kept, so that the link stays readable. @param {Game} game */
export function writeLink({ position, you, level }) {
  return `#position=${write(position).replaceAll(" ", "_")}&you=${NAMES[you].toLowerCase()}&level=${level.id}`;
}

/**
 * Without `you`, the visitor takes the side to move.
 * @param {string} hash
 * @throws {SyntaxError} naming what is wrong
 */
export function readLink(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const [text, colour, level] = ["position", "you", "level"].map((name) => fields.get(name)?.trim().toLowerCase());
  if (!text) throw new SyntaxError("It holds no position.");
  const position = parse(text.replaceAll("_", " "));
  if (colour && !/^(w|b|white|black)$/.test(colour)) throw new SyntaxError("Your colour must be white or black.");
  return { position, you: colour ? LETTERS.indexOf(colour[0]) : position.mover, level };
}
