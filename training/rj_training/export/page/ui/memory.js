/** Keeps a game through a reload: its position in the address, and its moves in the tab's history, beside that. */

import { parse, write } from "../engine/notation.js";
import { Game } from "./game.js";
import { writeLink } from "./link.js";

/**
 * @import { Level } from "../engine/levels.js"
 * @import { Link } from "./link.js"
 */

const VERSION = 1;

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
