/** Animation. It only decorates: the page already shows the new state, so any of it can be skipped or cut short. */

const reduced = matchMedia("(prefers-reduced-motion: reduce)");

/** A wait that even reduced motion keeps. @param {number} duration in milliseconds, as are all here */
export function hold(duration) {
  return new Promise((resolve) => setTimeout(resolve, duration));
}

/** @param {number} duration */
export async function pause(duration) {
  if (!reduced.matches) await hold(duration);
}

/** Call `draw` on every frame, and last with 1. @param {number} duration @param {(progress: number) => void} draw */
export async function frames(duration, draw) {
  const start = performance.now();
  for (let now = start; !reduced.matches && now < start + duration; now = performance.now()) {
    draw((now - start) / duration);
    await new Promise(requestAnimationFrame);
  }
  draw(1);
}

/**
 * Bring an element to where it now is.
 * @param {HTMLElement} element
 * @param {DOMRect} from where it was
 * @param {number} duration
 * @param {number} [lift] the height of its arc, in heights of the element
 */
export async function glide(element, from, duration, lift = 0) {
  if (reduced.matches) return;
  const to = element.getBoundingClientRect();
  const x = from.x + from.width / 2 - (to.x + to.width / 2);
  const y = from.y + from.height / 2 - (to.y + to.height / 2);
  const path = Array.from({ length: 17 }, (_, step) => {
    const [rest, arc] = [1 - step / 16, Math.sin((Math.PI * step) / 16) * lift];
    const transform = `translate(${x * rest}px, ${y * rest - arc * to.height}px) scale(${1 + arc / 4})`;
    return { transform, zIndex: lift ? 9 : 1 };
  });
  await element.animate(path, { duration, easing: "ease-in-out" }).finished;
}

/** Draw the eye to a number that has changed. @param {HTMLElement} element */
export function pop(element) {
  if (!reduced.matches) element.animate({ transform: ["scale(1.45)", "none"] }, { duration: 350, easing: "ease-out" });
}
