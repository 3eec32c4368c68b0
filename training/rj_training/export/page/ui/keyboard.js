/** Play without a pointer: where the focus goes, the arrows, and the single keys. */

import { find } from "./dom.js";

/** @import { Flow } from "./flow.js" */

/** @type {Record<string, number>} */
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const CHOICES = '.square.open, #roll[aria-disabled="false"]';

/** @param {string} selector @param {ParentNode} [within] */
const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** Go to what can be done with the die in hand: the hint's move if that is among them. */
export function focusChoice() {
  const choices = all(CHOICES);
  (choices.find((choice) => choice.classList.contains("best")) ?? choices[0]).focus({ preventScroll: true });
}

/**
 * Go back to the dice when the turn comes round, unless the visitor has only just arrived or is busy elsewhere.
 * @param {HTMLElement} tray
 */
export function focusTray(tray) {
  if (navigator.userActivation?.hasBeenActive === false) return;
  if (document.activeElement?.matches("body, #table *, #roll, #again, #open-setup")) {
    find('[tabindex="0"]', tray).focus({ preventScroll: true });
  }
}

/** @param {string} key @param {HTMLElement} from @returns {HTMLElement | undefined} */
function neighbour(key, from) {
  const tray = from.closest(".tray");
  if (tray && (key === "ArrowUp" || key === "ArrowDown")) {
    return all('.loose[tabindex="0"]').find((die) => !tray.contains(die));
  }
  const ring = tray ? all(".loose", tray) : all(CHOICES);
  return ring.includes(from) ? ring.at((ring.indexOf(from) + STEPS[key]) % ring.length) : undefined;
}

/** @param {Flow} flow */
export function listenToKeys(flow) {
  /** @type {Record<string, () => void>} */
  const commands = { r: () => flow.roll(), h: () => flow.hint(), u: () => flow.undo(), escape: () => flow.putBack() };
  for (const digit of "123456") commands[digit] = () => flow.pickNumber(Number(digit));

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || find("dialog[open]")) return;
    const next = event.key in STEPS ? neighbour(event.key, /** @type {HTMLElement} */ (event.target)) : undefined;
    const command = next ? () => next.focus() : commands[event.key.toLowerCase()];
    if (!command) return;
    event.preventDefault();
    command();
  });
}
