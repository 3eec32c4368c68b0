/** Everything around the table that follows the game: the status, the buttons, the hints and the list of moves. */

import { inWords } from "../engine/notation.js";
import { gain, isOver, moveOf } from "../engine/rules.js";
import { allow, find, make } from "./dom.js";
import { capital, dieName, signed, told, verdict } from "./words.js";

/** @import { Game } from "./game.js" */

const SPOKEN_LINES = 6;

/** Say something to screen readers alone. @param {string} text */
export function speak(text) {
  const spoken = find("#spoken");
  spoken.append(make("p", "", text));
  if (spoken.childElementCount > SPOKEN_LINES) spoken.firstElementChild?.remove();
}

/** Say what has just happened. @param {string} text @param {string} [more] for screen readers alone */
export function report(text, more = "") {
  find("#news").textContent = text;
  speak(`${text} ${more}`);
}

/** What the person should do next. @param {Game} game @param {boolean} waiting whether the person may move */
export function prompt(game, waiting) {
  const { position, picked, worths, best } = game;
  if (isOver(position)) return `${verdict(game)}.`;
  if (!picked) return waiting ? "Your turn. Pick a die of either colour." : "";
  const die = dieName(picked.colour, picked.pips);
  if (!waiting) return `${game.level.name} takes a ${die}…`;
  if (best !== undefined && game.options.some(({ action }) => action === best)) {
    return `Best: ${inWords(position.mover, best)}, ${signed(worths?.get(best) ?? 0, 1)}.`;
  }
  if (game.options.length === 1) return `No room for the ${die}. You may roll it.`;
  return `Put the ${die} on a lit square, or roll it.`;
}

/** @param {Game} game @param {boolean} waiting @param {(action: number) => void} onPlay */
export function showPanels(game, waiting, onPlay) {
  const { position, worths } = game;
  const roll = waiting ? game.options.at(-1)?.action : undefined;
  const rollWorth = roll === undefined ? undefined : worths?.get(roll);
  find("#prompt").textContent = prompt(game, waiting);
  find("#roll-worth").textContent = rollWorth === undefined ? "" : signed(rollWorth, 1);
  find("#roll").classList.toggle("best", roll !== undefined && roll === game.best);
  find("#roll").hidden = isOver(position);
  find("#again").hidden = !isOver(position);
  find("#hint").setAttribute("aria-pressed", String(worths !== null));
  allow(find("#roll"), roll !== undefined);
  allow(find("#hint"), waiting);
  allow(find("#undo"), game.canUndo);

  find("#hints").hidden = find("#legend").hidden = worths === null;
  find("#record").hidden = find("#news").hidden = worths !== null;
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
