/** Finding and making elements. Words only ever enter the page as text nodes. */

/** @param {string} selector @param {ParentNode} [within] */
export function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/** @param {string} selector @param {ParentNode} [within] */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** Unlike `disabled`, this lets a button keep the focus. @param {HTMLElement} button @param {boolean} usable */
export function allow(button, usable) {
  button.setAttribute("aria-disabled", String(!usable));
}

/** Whether it takes up room on the page, in the window or not. @param {Element} element */
export function isShown(element) {
  return element.getClientRects().length > 0;
}
