/** One square of the board, with its column, what that scores, and the move that may be made there. */

import { NAMES, inWords } from "../engine/notation.js";
import { FULL, LETTERS, gain, topColour } from "../engine/rules.js";
import { Die } from "./die.js";
import { allow, make } from "./dom.js";
import { capital, signed, squareTold } from "./words.js";

/** @import { Game } from "./game.js" */

const UNTIDINESS = 0.09;

export class Square {
  /** From bottom to top. @type {Die[]} */
  dice = [];
  #column = make("span", "column");
  #points = make("span", "points");
  #offer = make("span", "offer");
  #label = make("span", "unseen");

  /** @param {number} colour @param {number} pips @param {(colour: number, pips: number) => void} onChoose */
  constructor(colour, pips, onChoose) {
    this.colour = colour;
    this.pips = pips;
    const picture = [make("span", "tile", String(pips)), this.#column, this.#points, this.#offer];
    for (const part of picture) part.setAttribute("aria-hidden", "true");
    this.button = make("button", "square", ...picture, this.#label);
    this.button.dataset.colour = NAMES[colour].toLowerCase();
    this.button.addEventListener("click", () => onChoose(colour, pips));
  }

  /** Build the column, keeping the dice that are already there. @param {string} column */
  stack(column) {
    this.dice = [...column].map((letter, level) => {
      const [colour, there] = [LETTERS.indexOf(letter), this.dice[level]];
      return there?.colour === colour ? there : new Die(colour, this.pips, UNTIDINESS);
    });
    this.#column.replaceChildren(...this.dice.map(({ element }) => element));
  }

  /** Offer no move, while the column stays as it is. */
  close() {
    this.button.classList.remove("open");
    allow(this.button, false);
  }

  /** @param {Game} game @param {boolean} waiting whether the person may move */
  show(game, waiting) {
    const { position, worths } = game;
    const column = position.columns[this.colour][this.pips - 1];
    const top = topColour(column);
    this.stack(column);
    this.button.style.setProperty("--height", String(column.length));
    this.button.classList.toggle("full", column.length === FULL);
    this.#points.textContent = top === null ? "" : String(this.pips * column.length);
    this.#points.dataset.colour = top === null ? "" : NAMES[top].toLowerCase();

    const action = waiting ? game.actionOn(this.colour, this.pips) : undefined;
    let label = squareTold(this.colour, this.pips, column);
    if (action !== undefined) {
      const [now, worth] = [signed(gain(position, action)), worths?.get(action)];
      this.#offer.textContent = worth === undefined ? now : signed(worth, 1);
      const hint = worth === undefined ? "" : `, ${signed(worth, 1)} expected at the end`;
      label = `${capital(inWords(position.mover, action))}: ${now} now${hint}. ${label}`;
    }
    this.#label.textContent = label;
    this.button.classList.toggle("open", action !== undefined);
    this.button.classList.toggle("hinted", worths !== null);
    this.button.classList.toggle("best", action !== undefined && action === game.best);
    this.button.tabIndex = action === undefined ? -1 : 0;
    allow(this.button, action !== undefined);
  }
}
