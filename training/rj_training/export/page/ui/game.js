/** One game between a person and a bot: its moves, the die in hand and the hint. It knows nothing of the page. */

import { COLOURS, ROLL, isOver, kindOf, legalActions, moveOf, opening, play, throwDie } from "../engine/rules.js";

/**
 * @import { Bot } from "../engine/bots.js"
 * @import { Level } from "../engine/levels.js"
 * @import { Dice, Position } from "../engine/rules.js"
 *
 * @typedef {{before: Position, action: number, rolled: number}} Turn `rolled` is 0 unless the move was a roll
 * @typedef {{colour: number, pips: number}} Loose
 */

export class Game {
  /** @type {Turn[]} */
  turns = [];
  /** The throws for the start, ties included: White's pips and Black's. @type {number[][]} */
  throws = [];
  /** What was asked for, unless the game came from a link. @type {Dice | undefined} */
  dice;
  /** Whether it was begun before the page was loaded. */
  resumed = false;
  /** @type {Loose | null} */
  picked = null;
  /** While a hint shows: each action's expected final margin, best first. @type {Map<number, number> | null} */
  worths = null;

  /** @param {Position} position @param {number} you the person's colour @param {Level} level */
  constructor(position, you, level) {
    this.start = this.position = position;
    this.you = you;
    this.level = level;
  }

  /** A game from the throw for the start. @param {Dice} dice @param {number} you @param {Level} level */
  static thrown(dice, you, level) {
    const throws = [];
    let pair;
    do throws.push((pair = COLOURS.map(() => throwDie())));
    while (pair[0] === pair[1]);
    return Object.assign(new Game(opening(dice, pair.indexOf(Math.max(...pair))), you, level), { throws, dice });
  }

  get isYourTurn() {
    return this.position.mover === this.you && !isOver(this.position);
  }

  get canUndo() {
    return this.turns.some(({ before }) => before.mover === this.you);
  }

  /** The action that the hint advises, while it shows. */
  get best() {
    return this.worths?.keys().next().value;
  }

  /** The legal moves of the die in hand. */
  get options() {
    return legalActions(this.position)
      .map((action) => ({ action, ...moveOf(this.position.mover, action) }))
      .filter(({ colour, pips }) => colour === this.picked?.colour && pips === this.picked.pips);
  }

  /** The action that puts the die in hand on a square, if legal. @param {number} colour @param {number} pips */
  actionOn(colour, pips) {
    return this.options.find((option) => option.square === colour && option.pips === pips)?.action;
  }

  /** @param {number} action @param {number} [rolled] */
  play(action, rolled = kindOf(action) === ROLL ? throwDie() : 0) {
    const turn = { before: this.position, action, rolled };
    this.#reach(play(turn.before, action, turn.rolled));
    this.turns.push(turn);
    return turn;
  }

  /** The bot's action, unless its network gives no number in this position. */
  answer() {
    try {
      return this.level.bot.choose(this.position);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
  }

  /** Take back the person's last move, and the bot's answer to it. */
  undo() {
    const [turn] = this.turns.splice(this.turns.findLastIndex(({ before }) => before.mover === this.you));
    this.#reach(turn.before);
  }

  /** Rank the moves, and pick up the die of the best. @param {Bot} adviser */
  advise(adviser) {
    const ranked = [...adviser.analyse(this.position)].sort((a, b) => b[1] - a[1]);
    this.worths = new Map(ranked);
    this.picked = moveOf(this.you, ranked[0][0]);
  }

  /** @param {Position} position */
  #reach(position) {
    this.position = position;
    this.picked = this.worths = null;
  }
}
