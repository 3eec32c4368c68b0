/** The ways to play besides a click: the arrows, the single keys, and dragging. */

import { all, find } from "./dom.js";
import { CHOICES, focusNext, focusOn, revealTable } from "./focus.js";

/** @import { Flow } from "./flow.js" */

/** @type {Record<string, number>} */
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const SLACK = 10; // pixels that a tap may wander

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

/** Dragging a die onto a square or the Roll button does what clicking the one and then the other does. */
export function listenToDrags() {
  find("#table").addEventListener("pointerdown", (down) => {
    const die = /** @type {Element} */ (down.target).closest(".loose");
    if (!(die instanceof HTMLElement) || down.button !== 0 || !down.isPrimary) return;
    const ended = new AbortController();
    const { signal } = ended;
    const isInHand = () => die.getAttribute("aria-pressed") === "true";

    /** @param {PointerEvent} event */
    const follow = ({ clientX, clientY }) => {
      const [x, y] = [clientX - down.clientX, clientY - down.clientY];
      if (!die.classList.contains("dragged") && Math.hypot(x, y) < SLACK) return;
      if (!isInHand()) die.click();
      if (!isInHand()) return ended.abort(); // the click has said why
      die.classList.add("dragged"); // which lets the pointer through, to whatever lies below
      die.style.translate = `${x}px ${y}px`;
    };
    /** @param {PointerEvent} event */
    const drop = ({ type, clientX, clientY }) => {
      const below = document.elementFromPoint(clientX, clientY)?.closest(".square, #roll");
      if (type === "pointerup" && die.classList.contains("dragged") && below instanceof HTMLElement) below.click();
      ended.abort();
    };
    signal.addEventListener("abort", () => {
      die.classList.remove("dragged");
      die.style.translate = "";
    });
    addEventListener("pointermove", follow, { signal });
    addEventListener("pointerup", drop, { signal });
    addEventListener("pointercancel", drop, { signal });
  });
}

/** A double click, or Enter held down, presses one control: never also the one that has taken its place. */
export function ignoreRepeats() {
  /** @type {Element | null} */
  let pressed = null;

  /** @param {MouseEvent} event */
  function onClick(event) {
    const button = /** @type {Element} */ (event.target).closest("button");
    if (event.detail < 2) pressed = button;
    else if (button && (button !== pressed || button.matches('[aria-disabled="true"]'))) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
}
