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
