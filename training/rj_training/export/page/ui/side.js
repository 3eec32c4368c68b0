/** One player's end of the table: name, score, bonus, and the tray of loose dice. */

import { NAMES } from "../engine/notation.js";
import { BONUS, PIPS, bonus, isOver, left, score } from "../engine/rules.js";
import { Die } from "./die.js";
import { allow, find, make } from "./dom.js";
import { glide, pop } from "./motion.js";
import { dieName, playerName } from "./words.js";

/**
 * @import { Game, Loose } from "./game.js"
 * @typedef {{die: Die, button: HTMLButtonElement}} Piece
 */

export class Side {
  /** In the order in which they lie. @type {Piece[]} */
  pieces = [];
  /** Where the tray is entered, and which of several equal dice is meant. @type {Piece | undefined} */
  current;

  /** @param {HTMLElement} element @param {number} colour @param {(die: Loose | null) => void} onPick */
  constructor(element, colour, onPick) {
    element.replaceChildren(/** @type {HTMLTemplateElement} */ (find("#side")).content.cloneNode(true));
    element.dataset.colour = NAMES[colour].toLowerCase();
    this.element = element;
    this.colour = colour;
    this.onPick = onPick;
    this.tray = find(".tray", element);
    this.tray.setAttribute("aria-label", `${NAMES[colour]}'s loose dice`);
  }

  /** A loose die with this number: the one last touched, if it fits. @param {number} pips */
  piece(pips) {
    return /** @type {Piece} */ ([this.current, ...this.pieces].find((piece) => piece?.die.pips === pips));
  }

  /** Make the tray hold these counts, keeping the dice that are already there. @param {number[]} counts */
  lay(counts) {
    const pieces = PIPS.flatMap((pips) => {
      const kept = this.pieces.filter(({ die }) => die.pips === pips);
      return Array.from({ length: counts[pips - 1] }, (_, index) => kept[index] ?? this.#newPiece(pips));
    });
    const buttons = pieces.map(({ button }) => button);
    const shown = [...this.tray.children];
    if (buttons.length !== shown.length || buttons.some((button, index) => button !== shown[index])) {
      this.tray.replaceChildren(...buttons);
    }
    this.pieces = pieces;
    if (!this.current || !pieces.includes(this.current)) this.current = pieces[0];
  }

  /**
   * Carry a die off or roll it, while the others slide into their new places.
   * @param {Piece} piece @param {number} rolled its new number, or 0 if it leaves @param {number[]} counts afterwards
   */
  async move(piece, rolled, counts) {
    const places = new Map(this.pieces.map((each) => [each, each.die.element.getBoundingClientRect()]));
    piece.button.style.translate = ""; // it may have been dragged
    if (rolled) piece.die.pips = rolled;
    else this.pieces = this.pieces.filter((each) => each !== piece);
    this.lay(counts);
    await Promise.all([
      rolled && piece.die.tumble(750),
      ...this.pieces.map((each) => {
        const from = /** @type {DOMRect} */ (places.get(each));
        return each === piece ? glide(each.die.element, from, 600, 0.5) : glide(each.die.element, from, 300);
      }),
    ]);
  }

  /** @param {Game} game @param {boolean} waiting whether the person may move */
  show(game, waiting) {
    const { position, picked } = game;
    this.lay(position.loose[this.colour]);
    if (picked?.colour === this.colour) this.current = this.piece(picked.pips);
    for (const piece of this.pieces) {
      const { button, die } = piece;
      button.setAttribute("aria-label", dieName(this.colour, die.pips));
      button.setAttribute("aria-pressed", String(picked?.colour === this.colour && piece === this.current));
      button.tabIndex = piece === this.current ? 0 : -1;
      allow(button, waiting);
    }

    const [points, earned] = [find(".score b", this.element), bonus(position, this.colour)];
    const unearned = isOver(position) ? "no bonus" : `+${BONUS} when out`;
    if (points.textContent && points.textContent !== String(score(position, this.colour))) pop(points);
    points.textContent = String(score(position, this.colour));
    find(".name", this.element).textContent = playerName(game, this.colour);
    find(".colour", this.element).textContent = `${NAMES[this.colour]} ·\u00a0`;
    find(".count", this.element).textContent = `${left(position, this.colour)} loose`;
    find(".bonus", this.element).textContent = earned ? `+${BONUS} bonus` : unearned;
    this.element.classList.toggle("out", earned > 0);
    this.element.classList.toggle("to-move", position.mover === this.colour && !isOver(position));
  }

  /** @param {number} pips */
  #newPiece(pips) {
    const die = new Die(this.colour, pips);
    const piece = { die, button: make("button", "loose", die.element) };
    piece.button.addEventListener("click", () => {
      if (piece.button.getAttribute("aria-disabled") === "false") this.current = piece;
      this.onPick(piece.button.getAttribute("aria-pressed") === "true" ? null : die);
    });
    return piece;
  }
}
