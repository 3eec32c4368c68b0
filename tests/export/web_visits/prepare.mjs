// What makes a game in any browser repeatable, and lets Python follow it.

/** Runs in the page, before its scripts. It fixes the dice, and gathers each new address in `links`. */
export function prepare() {
  let state = 12345;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  /** @type {string[]} */
  const links = [];
  const replace = history.replaceState.bind(history);
  history.replaceState = (...change) => {
    if (change[2] !== location.hash) links.push(String(change[2]));
    replace(...change);
  };
  Object.assign(window, { links });
}

/** @param {string} link */
export function positionIn(link) {
  return String(new URLSearchParams(link.split("#")[1]).get("position")).replaceAll("_", " ");
}
