/** Play without a pointer: the arrows, and the single keys. */

import { all, find } from "./dom.js";
import { CHOICES, focusNext, focusOn, revealTable } from "./focus.js";

/** @import { Flow } from "./flow.js" */

/** @type {Record<string, number>} */
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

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
  /** @type {Partial<Record<string, () => void>>} */
  const commands = { r: () => flow.roll(), h: () => flow.hint(), u: () => flow.undo(), escape: () => flow.putBack() };
  for (const digit of "123456") commands[digit] = () => flow.pickNumber(Number(digit));

  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const blocking = key === "u" ? "dialog[open]:not(#ending)" : "dialog[open]";
    if (event.ctrlKey || event.metaKey || event.altKey || find(blocking)) return;
    const target = /** @type {HTMLElement} */ (event.target);
    const next = event.key in STEPS ? neighbour(event.key, target) : undefined;
    const command = next ? () => focusOn(next) : commands[key];
    if (command || (["enter", " "].includes(key) && target.closest("#play"))) revealTable();
    if (!command) return;
    event.preventDefault();
    command();
    if (document.activeElement?.closest("aside")) focusNext(); // which may now lie below the window
  });
}
