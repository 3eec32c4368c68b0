/** The course of play: whose turn it is, what is shown when, and what the person's commands do. */

import { COLOURS, isOver, moveOf, owned } from "../engine/rules.js";
import { closeDialog, dialogClosed, openEnding } from "./dialogs.js";
import { focusNext, focusOn, focusTurn, rescueFocus, revealTable } from "./focus.js";
import { Game } from "./game.js";
import { remember } from "./link.js";
import { hold, pause } from "./motion.js";
import { notify } from "./notices.js";
import { offerAgain, showButtons, showLists } from "./panels.js";
import { prompt, refuse, report, showStatus, speak } from "./status.js";
import { Table } from "./table.js";
import { standing, throwTold, told, whyNotNow, whyNotThere } from "./words.js";

/**
 * @import { Loose } from "./game.js"
 * @import { Roster } from "./roster.js"
 * @typedef {Generator<Promise<unknown>, void>} Script yields whatever it has to wait for
 */

export class Flow {
  /** @type {Script | undefined} */
  #script;
  #waiting = false; // for the person's move
  #table;
  #roster;

  /** @param {Game} game @param {Roster} roster */
  constructor(game, roster) {
    this.game = game;
    this.#roster = roster;
    this.#table = this.#lay();
    this.#run(this.#opening());
  }

  /** @param {Game} game */
  begin(game) {
    closeDialog();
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
    if (!this.#mayMove()) return;
    this.game.picked = die && { colour: die.colour, pips: die.pips };
    this.#show();
    if (die) this.#offerChoice();
  }

  /** Pick a die with this number, the person's own first and the other colour next time. @param {number} pips */
  pickNumber(pips) {
    if (!this.#mayMove()) return;
    const { position, picked, you } = this.game;
    const first = picked?.pips === pips ? picked.colour ^ 1 : you;
    const colour = [first, first ^ 1].find((each) => position.loose[each][pips - 1] > 0);
    if (colour === undefined) refuse(`No ${pips} is loose.`);
    else this.pick({ colour, pips });
  }

  putBack() {
    const { picked } = this.game;
    if (!this.#waiting || !picked) return;
    this.pick(null);
    focusOn(this.#table.sides[picked.colour].piece(picked.pips).button);
  }

  /** @param {number} action */
  play(action) {
    if (!this.#mayMove()) return;
    revealTable();
    this.#run(this.#turns(action));
  }

  /** Put the die in hand on a square. @param {number} colour @param {number} pips */
  put(colour, pips) {
    if (!this.#mayMove()) return;
    const action = this.game.actionOn(colour, pips);
    if (action === undefined) refuse(whyNotThere(this.game, colour, pips));
    else this.play(action);
  }

  roll() {
    if (!this.#mayMove()) return;
    const roll = this.game.options.at(-1);
    if (roll) this.play(roll.action);
    else refuse("Pick a loose die first, then roll it.");
  }

  hint() {
    if (!this.#mayMove()) return;
    const { bot, failure } = this.#roster.adviser;
    if (failure) notify("files", this.#roster.trouble);
    if (!bot) return refuse(failure ? "The hints did not load." : "The hints are still loading.");
    if (this.game.worths) this.game.worths = null;
    else this.game.advise(bot);
    this.#show();
    if (this.game.worths) this.#offerChoice();
  }

  undo() {
    if (!this.game.canUndo) return refuse("You have no move to take back.");
    closeDialog();
    this.game.undo();
    remember(this.game);
    this.#table.unmark();
    report("You took back your move.", standing(this.game));
    this.#run(this.#turns());
  }

  /** If not, it says why. */
  #mayMove() {
    if (!this.#waiting) refuse(whyNotNow(this.game));
    return this.#waiting;
  }

  /** A new script stops the one before it, so that undo and a new game work at any moment. @param {Script} script */
  async #run(script) {
    this.#script = script;
    this.#waiting = false;
    offerAgain(false);
    for (const step of script) {
      await step;
      if (this.#script !== script) return;
    }
  }

  /** @returns {Script} */
  *#opening() {
    const { game } = this;
    remember(game);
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
      report(game.resumed ? "Your game goes on." : "This position came from a link.", standing(game));
    }
    yield* this.#turns();
  }

  /** Play until it is the person's turn again, or the end. @param {number} [yours] their action @returns {Script} */
  *#turns(yours) {
    const { game } = this;
    if (yours !== undefined) yield* this.#move(yours);
    if (!isOver(game.position) && !game.isYourTurn) {
      const action = game.answer();
      if (action === undefined) return refuse(`${game.level.name} is stuck. Undo, or start a new game.`);
      yield pause(250);
      game.picked = moveOf(game.position.mover, action);
      this.#show();
      yield pause(450);
      yield* this.#move(action);
    }
    this.#waiting = game.isYourTurn;
    this.#show();
    speak(prompt(game, this.#waiting));
    if (this.#waiting) focusTurn();
    else yield* this.#ending();
  }

  /** @returns {Script} */
  *#ending() {
    yield hold(800); // or a second tap, meant for the last move, would land on "Play again"
    yield dialogClosed();
    offerAgain(true);
    focusNext(); // where the dialog hands it back
    openEnding(this.game, { again: () => this.again(), undo: () => this.undo() });
  }

  /** @param {number} action @returns {Script} */
  *#move(action) {
    const turn = this.game.play(action);
    remember(this.game);
    showButtons(this.game, false);
    yield this.#table.move(turn);
    report(`${told(this.game, turn)}.`, turn.rolled ? "" : standing(this.game));
    this.#show();
  }

  #lay() {
    return new Table(this.game, (die) => this.pick(die), (colour, pips) => this.put(colour, pips));
  }

  #offerChoice() {
    focusNext();
    speak(prompt(this.game, true));
  }

  #show() {
    this.#table.show(this.#waiting);
    showButtons(this.game, this.#waiting);
    showLists(this.game, (action) => this.play(action));
    showStatus(this.game, this.#waiting);
    rescueFocus();
  }
}
