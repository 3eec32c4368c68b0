/** The course of play: whose turn it is, what is shown when, and what the person's commands do. */

import { COLOURS, isOver, moveOf, owned } from "../engine/rules.js";
import { closeEnding, openEnding } from "./dialogs.js";
import { Game } from "./game.js";
import { focusChoice, focusTray } from "./keyboard.js";
import { writeLink } from "./link.js";
import { pause } from "./motion.js";
import { prompt, report, showPanels, speak } from "./panels.js";
import { Table } from "./table.js";
import { standing, throwTold, told } from "./words.js";

/**
 * @import { Bot } from "../engine/bots.js"
 * @import { Loose } from "./game.js"
 * @typedef {Generator<Promise<unknown>, void>} Script yields whatever it has to wait for
 */

export class Flow {
  /** @type {Script | undefined} */
  #script;
  #waiting = false; // for the person's move
  #table;
  #adviser;

  /** @param {Game} game @param {Bot} adviser */
  constructor(game, adviser) {
    this.game = game;
    this.#adviser = adviser;
    this.#table = this.#lay();
    this.#run(this.#opening());
  }

  /** @param {Game} game */
  begin(game) {
    closeEnding();
    this.game = game;
    this.#table = this.#lay();
    this.#run(this.#opening());
  }

  again() {
    const { position, dice, you, level } = this.game;
    const [white, black] = COLOURS.map((colour) => owned(position, colour));
    this.begin(Game.thrown(dice ?? { white, black, spread: 0 }, you, level));
  }

  /** Take a die in hand, or put it back. @param {Loose | null} die */
  pick(die) {
    if (!this.#waiting) return;
    this.game.picked = die && { colour: die.colour, pips: die.pips };
    this.#show();
    if (die) this.#offerChoice();
  }

  /** Pick a die with this number, the person's own first and the other colour next time. @param {number} pips */
  pickNumber(pips) {
    const { position, picked, you } = this.game;
    const first = picked?.pips === pips ? picked.colour ^ 1 : you;
    const colour = [first, first ^ 1].find((each) => position.loose[each][pips - 1] > 0);
    if (colour === undefined) speak(`No ${pips} is loose.`);
    else this.pick({ colour, pips });
  }

  putBack() {
    const { picked } = this.game;
    if (!this.#waiting || !picked) return;
    this.pick(null);
    this.#table.sides[picked.colour].current?.button.focus();
  }

  /** @param {number} action */
  play(action) {
    if (this.#waiting) this.#run(this.#turns(action));
  }

  roll() {
    const roll = this.game.options.at(-1);
    if (roll) this.play(roll.action);
  }

  hint() {
    if (!this.#waiting) return;
    if (this.game.worths) this.game.worths = null;
    else this.game.advise(this.#adviser);
    this.#show();
    if (this.game.worths) this.#offerChoice();
  }

  undo() {
    if (!this.game.canUndo) return;
    this.game.undo();
    this.#table.unmark();
    report("You took back your move.", standing(this.game));
    this.#run(this.#turns());
  }

  /** A new script stops the one before it, so that undo and a new game work at any moment. @param {Script} script */
  async #run(script) {
    this.#script = script;
    this.#waiting = false;
    for (const step of script) {
      await step;
      if (this.#script !== script) return;
    }
  }

  /** @returns {Script} */
  *#opening() {
    const { game } = this;
    this.#show();
    if (game.throws.length) {
      report("Throwing for the start.");
      for (const pair of game.throws) {
        yield this.#table.throwForStart(pair);
        report(throwTold(game, pair));
        yield pause(800);
      }
      yield this.#table.throwAll();
    } else {
      report("This position came from a link.", standing(game));
    }
    yield* this.#turns();
  }

  /** Play until it is the person's turn again, or the end. @param {number} [yours] their action @returns {Script} */
  *#turns(yours) {
    const { game } = this;
    if (yours !== undefined) yield* this.#move(yours);
    if (!isOver(game.position) && !game.isYourTurn) {
      const action = game.level.bot.choose(game.position);
      yield pause(250);
      game.picked = moveOf(game.position.mover, action);
      this.#show();
      yield pause(450);
      yield* this.#move(action);
    }
    this.#waiting = game.isYourTurn;
    this.#show();
    speak(prompt(game, this.#waiting));
    if (this.#waiting) return focusTray(this.#table.sides[game.you].tray);
    yield pause(800);
    openEnding(game, () => this.again());
  }

  /** @param {number} action @returns {Script} */
  *#move(action) {
    const turn = this.game.play(action);
    yield this.#table.move(turn);
    report(`${told(this.game, turn)}.`, turn.rolled ? "" : standing(this.game));
    this.#show();
  }

  #lay() {
    return new Table(this.game, (die) => this.pick(die), (action) => this.play(action));
  }

  #offerChoice() {
    focusChoice();
    speak(prompt(this.game, true));
  }

  #show() {
    this.#table.show(this.#waiting);
    showPanels(this.game, this.#waiting, (action) => this.play(action));
    const link = writeLink(this.game);
    if (location.hash !== link) history.replaceState(null, "", link); // so a reload keeps the position
  }
}
