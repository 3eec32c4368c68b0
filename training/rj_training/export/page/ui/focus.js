/** Where the focus goes, so that it is always on a control that can be seen. */

import { all, find, isShown } from "./dom.js";

export const CHOICES = '.square.open, #roll[aria-disabled="false"]';

/** The page scrolls to it for the keyboard, and never from under a pointer. @param {HTMLElement} control */
export function focusOn(control) {
  control.focus({ preventScroll: true });
  if (control.matches(":focus-visible")) control.scrollIntoView({ block: "nearest" });
}

/** Go to what comes next: a new game, the hint's move, another move of the die in hand, or the dice. */
export function focusNext() {
  const places = ["#again", ".best", CHOICES, '#your-side .loose[tabindex="0"][aria-disabled="false"]', "#roll"];
  const next = places.flatMap((selector) => all(selector)).find(isShown);
  if (next) focusOn(next);
}

const hasJustArrived = () => navigator.userActivation?.hasBeenActive === false;

/** Go back to the dice when the turn comes round, unless the visitor is busy elsewhere. */
export function focusTurn() {
  if (!hasJustArrived() && document.activeElement?.matches("body, #table *, #roll, #open-setup")) focusNext();
}

/** Call this after hiding or removing anything that may have had the focus. */
export function rescueFocus() {
  const focused = document.activeElement ?? document.body;
  if (!hasJustArrived() && (focused === document.body || !isShown(focused))) focusNext();
}

/** In a narrow window the lists lie below the table, and the page may have been scrolled to them. */
export function revealTable() {
  find("#play").scrollIntoView({ block: "nearest" });
}

export function focusHints() {
  find("#hints").scrollIntoView();
  focusOn(find("#hint-list button"));
}
