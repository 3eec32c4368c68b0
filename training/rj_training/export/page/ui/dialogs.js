/** The dialogs, of which one is open at a time: a new game, the link, the rules and the ending. */

import { write } from "../engine/notation.js";
import { bonus, columnPoints, margin, owned, score } from "../engine/rules.js";
import { find, make } from "./dom.js";
import { writeLink } from "./link.js";
import { isReady } from "./roster.js";
import { reason, verdict } from "./words.js";

/**
 * @import { Level } from "../engine/levels.js"
 * @import { Game } from "./game.js"
 * @import { Roster } from "./roster.js"
 */

/** @param {string} selector */
const dialog = (selector) => /** @type {HTMLDialogElement} */ (find(selector));
/** @param {string} selector */
const input = (selector) => /** @type {HTMLInputElement} */ (find(selector));

/** Act on the value of the button pressed. @param {string} selector @param {Record<string, () => void>} acts */
function onAnswer(selector, acts) {
  find(`${selector} form`).onsubmit = ({ submitter }) => {
    dialog(selector).close();
    acts[submitter?.getAttribute("value") ?? ""]?.();
  };
}

/** A radio button for each level, usable once its files have come. @param {Roster} roster @param {Level} current */
function offerLevels(roster, current) {
  const choices = roster.levels.map((level) =>
    Object.assign(make("input", ""), { type: "radio", name: "level", value: level.id, checked: level === current }),
  );
  const labels = choices.map((choice, index) => make("label", "", choice, make("span", "", roster.levels[index].name)));
  find("#levels").replaceChildren(find("#levels legend"), ...labels);
  function update() {
    choices.forEach((choice, index) => (choice.disabled = !isReady(roster.levels[index])));
    find("#absent p").textContent = roster.trouble || "The dimmed levels are still loading.";
    find("#absent").hidden = !roster.trouble && roster.levels.every(isReady);
  }
  update();
  roster.addEventListener("change", update);
  dialog("#setup").onclose = () => roster.removeEventListener("change", update);
}

/** @param {Game} game @param {Roster} roster @param {(dice: number, you: number, level: Level) => void} onStart */
export function openSetup(game, roster, onStart) {
  offerLevels(roster, game.level);
  input(`[name=you][value="${game.you}"]`).checked = true;

  const dice = input("#dice");
  const showCount = () => (find("#dice-count").textContent = dice.value);
  dice.value = String(owned(game.position, game.you));
  dice.oninput = showCount;
  showCount();

  function start() {
    const level = roster.levels.filter(isReady).find(({ id }) => id === input("[name=level]:checked").value);
    if (level) onStart(dice.valueAsNumber, Number(input("[name=you]:checked").value), level);
  }
  onAnswer("#setup", { start });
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

/** @param {Game} game @param {{again: () => void, undo: () => void}} acts */
export function openEnding(game, acts) {
  const { position, you } = game;
  find("#verdict").textContent = verdict(game);
  find("#reason").textContent = reason(position);
  find("#rival").textContent = game.level.name;
  const numbers = [columnPoints, bonus, score].flatMap((count) => [count(position, you), count(position, you ^ 1)]);
  document.querySelectorAll("#tally td").forEach((cell, index) => (cell.textContent = String(numbers[index])));
  find("#ending").classList.toggle("won", margin(position, you) > 0);
  find("#ending [value=undo]").hidden = !game.canUndo;
  onAnswer("#ending", acts);
  dialog("#ending").showModal();
}

export function closeDialog() {
  dialog("dialog[open]")?.close();
}

/** Wait until no dialog is open. */
export async function dialogClosed() {
  for (let open; (open = find("dialog[open]")); ) {
    await new Promise((resolve) => open.addEventListener("close", resolve, { once: true }));
  }
}
