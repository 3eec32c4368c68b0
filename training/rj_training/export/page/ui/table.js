/** The table for one game, seen from the person's seat: the bot's side, the board, and the person's own side. */

import { COLOURS, PIPS, left, moveOf } from "../engine/rules.js";
import { Die } from "./die.js";
import { find, make } from "./dom.js";
import { glide } from "./motion.js";
import { Side } from "./side.js";
import { Square } from "./square.js";
import { playerName } from "./words.js";

/** @import { Game, Loose, Turn } from "./game.js" */

export class Table {
  #element = find("#table");
  #throw = find("#start-throw");

  /**
   * @param {Game} game
   * @param {(die: Loose | null) => void} onPick
   * @param {(colour: number, pips: number) => void} onSquare
   */
  constructor(game, onPick, onSquare) {
    this.game = game;
    const seats = COLOURS.map((colour) => (colour === game.you ? "your" : "their"));
    this.sides = COLOURS.map((colour) => new Side(find(`#${seats[colour]}-side`), colour, onPick));
    this.squares = COLOURS.map((colour) => {
      const row = PIPS.map((pips) => new Square(colour, pips, onSquare));
      find(`#${seats[colour]}-squares`).replaceChildren(...row.map(({ button }) => button));
      return row;
    });
    // The trays keep their first size, so that nothing shifts as they empty.
    const dice = Math.max(...COLOURS.map((colour) => left(game.start, colour)));
    const across = dice > 12 ? 8 : 6;
    const room = { "--narrow-across": across, "--narrow-rows": dice / across, "--wide-rows": dice / 12 };
    for (const [name, count] of Object.entries(room)) find("#game").style.setProperty(name, String(Math.ceil(count)));
    this.#showThrow(false);
  }

  /** @param {boolean} waiting whether the person may move */
  show(waiting) {
    for (const part of [...this.sides, ...this.squares.flat()]) part.show(this.game, waiting);
  }

  /** One throw for the start, while the trays look empty. @param {number[]} pair White's pips and Black's */
  async throwForStart(pair) {
    const dice = [this.game.you, this.game.you ^ 1].map((colour) => new Die(colour, pair[colour]));
    const names = dice.map(({ colour }) => make("span", "name", playerName(this.game, colour)));
    this.#throw.replaceChildren(...dice.map(({ element }, seat) => make("div", "", element, names[seat])));
    this.#showThrow(true);
    await Promise.all(dice.map((die) => die.tumble(800)));
  }

  async throwAll() {
    this.#showThrow(false);
    const pieces = this.sides.flatMap((side) => side.pieces);
    await Promise.all(pieces.map(({ die }) => die.tumble(600 + 300 * Math.random())));
  }

  /** Show the move that has just been made, and mark its die until the next. @param {Turn} turn */
  async move({ before, action, rolled }) {
    const { colour, pips, square } = moveOf(before.mover, action);
    const { columns, loose } = this.game.position;
    const piece = this.sides[colour].piece(pips);
    const from = piece.die.element.getBoundingClientRect();
    for (const each of this.squares.flat()) each.close();
    piece.button.setAttribute("aria-pressed", "false");

    const motions = [this.sides[colour].move(piece, rolled, loose[colour])];
    let { element } = piece.die;
    if (square !== null) {
      const target = this.squares[square][pips - 1];
      target.stack(columns[square][pips - 1]);
      ({ element } = target.dice[target.dice.length - 1]);
      motions.push(glide(element, from, before.mover === this.game.you ? 380 : 600, 0.7));
    }
    this.unmark();
    element.classList.add("moved");
    await Promise.all(motions);
  }

  unmark() {
    this.#element.querySelector(".moved")?.classList.remove("moved");
  }

  /** @param {boolean} showing */
  #showThrow(showing) {
    this.#throw.hidden = !showing;
    this.#element.classList.toggle("throwing", showing);
  }
}
