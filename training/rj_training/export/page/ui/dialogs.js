/** The dialogs: a new game, the link, the rules and the ending. */

import { write } from "../engine/notation.js";
import { bonus, columnPoints, margin, owned, score } from "../engine/rules.js";
import { find, make } from "./dom.js";
import { writeLink } from "./link.js";
import { reason, verdict } from "./words.js";

/**
 * @import { Level } from "../engine/levels.js"
 * @import { Game } from "./game.js"
 */

/** @param {string} selector */
const dialog = (selector) => /** @type {HTMLDialogElement} */ (find(selector));
/** @param {string} selector */
const input = (selector) => /** @type {HTMLInputElement} */ (find(selector));

/** Run `then` when a form is sent by a button that has a value. @param {string} selector @param {() => void} then */
function onAccept(selector, then) {
  find(`${selector} form`).onsubmit = ({ submitter }) => {
    dialog(selector).close();
    if (submitter?.hasAttribute("value")) then();
  };
}

/** @param {Game} game @param {Level[]} levels @param {(dice: number, you: number, level: Level) => void} onStart */
export function openSetup(game, levels, onStart) {
  const choices = levels.map((level) =>
    Object.assign(make("input", ""), { type: "radio", name: "level", checked: level === game.level }),
  );
  const labels = choices.map((choice, index) => make("label", "", choice, make("span", "", levels[index].name)));
  find("#levels").replaceChildren(find("#levels legend"), ...labels);
  input(`[name=you][value="${game.you}"]`).checked = true;

  const dice = input("#dice");
  const showCount = () => (find("#dice-count").textContent = dice.value);
  dice.value = String(owned(game.position, game.you));
  dice.oninput = showCount;
  showCount();

  onAccept("#setup", () => {
    const level = levels[choices.findIndex(({ checked }) => checked)];
    onStart(dice.valueAsNumber, Number(input("[name=you]:checked").value), level);
  });
  dialog("#setup").showModal();
}

/** @param {Game} game */
export function openShare(game) {
  const [address, copied] = [input("#address"), find("#copied")];
  address.value = new URL(writeLink(game), location.href).href;
  input("#notation").value = write(game.position);
  copied.textContent = "";
  find("#copy").onclick = async () => {
    try {
      await navigator.clipboard.writeText(address.value);
      copied.textContent = "Copied.";
    } catch {
      address.select(); // the clipboard is closed to pages without HTTPS
      copied.textContent = "The link is selected. Copy it from there.";
    }
  };
  dialog("#share").showModal();
}

export function openRules() {
  dialog("#rules").showModal();
}

/** @param {Game} game @param {() => void} onAgain */
export function openEnding(game, onAgain) {
  const { position, you } = game;
  find("#verdict").textContent = verdict(game);
  find("#reason").textContent = reason(position);
  find("#rival").textContent = game.level.name;
  const numbers = [columnPoints, bonus, score].flatMap((count) => [count(position, you), count(position, you ^ 1)]);
  document.querySelectorAll("#tally td").forEach((cell, index) => (cell.textContent = String(numbers[index])));
  find("#ending").classList.toggle("won", margin(position, you) > 0);
  onAccept("#ending", onAgain);
  dialog("#ending").showModal();
}

export function closeEnding() {
  dialog("#ending").close();
}
