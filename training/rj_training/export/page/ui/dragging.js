/** Dragging a die onto a square or the Roll button does what clicking the one and then the other does. */

import { find } from "./dom.js";

const SLACK = 10; // pixels that a tap may wander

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
