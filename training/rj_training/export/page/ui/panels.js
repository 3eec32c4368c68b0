/** The buttons, the hints and the list of moves, which follow the game. */

import { inWords } from "../engine/notation.js";
import { gain, moveOf } from "../engine/rules.js";
import { allow, find, make } from "./dom.js";
import { capital, signed, told } from "./words.js";

/** @import { Game } from "./game.js" */

/** Put "Play again" in the place of "Roll", or back. @param {boolean} offered */
export function offerAgain(offered) {
  find("#roll").hidden = offered;
  find("#again").hidden = !offered;
}

/** @param {Game} game @param {boolean} waiting whether the person may move */
export function showButtons(game, waiting) {
  const { worths } = game;
  const roll = waiting ? game.options.at(-1)?.action : undefined;
  const rollWorth = roll === undefined ? undefined : worths?.get(roll);
  find("#roll-worth").textContent = rollWorth === undefined ? "" : signed(rollWorth, 1);
  find("#roll").classList.toggle("best", roll !== undefined && roll === game.best);
  find("#hint").setAttribute("aria-pressed", String(worths !== null));
  allow(find("#roll"), roll !== undefined);
  allow(find("#hint"), waiting);
  allow(find("#undo"), game.canUndo);
}

/** @param {Game} game @param {(action: number) => void} onPlay */
export function showLists(game, onPlay) {
  find("#hints").hidden = game.worths === null;
  find("#record").hidden = game.worths !== null;
  find("#hint-list").replaceChildren(...hints(game, onPlay));
  find("#move-list").replaceChildren(...moves(game));
}

/** @param {Game} game @param {(action: number) => void} onPlay */
function hints({ position, worths, picked }, onPlay) {
  return [...(worths ?? [])].map(([action, worth]) => {
    const { colour, pips } = moveOf(position.mover, action);
    const button = make(
      "button",
      colour === picked?.colour && pips === picked.pips ? "row in-hand" : "row",
      make("span", "", `${capital(inWords(position.mover, action))} `),
      make("b", "", signed(worth, 1)),
    );
    button.addEventListener("click", () => onPlay(action));
    return make("li", "", button);
  });
}

/** The newest first. @param {Game} game */
function moves(game) {
  const rows = game.turns.map((turn) => {
    const points = turn.rolled ? "" : signed(gain(turn.before, turn.action));
    const className = turn.before.mover === game.you ? "row yours" : "row";
    return make("li", className, make("span", "", `${told(game, turn)} `), make("b", "", points));
  });
  return rows.reverse();
}
