// What a visitor does and sees.

import assert from "node:assert/strict";
import axe from "axe-core";
import { address, page } from "./browser.mjs";
import { positionIn } from "./prepare.mjs";

/** @import { Locator } from "playwright-core" */

export const MIDGAME = "wb,-,w,wbw,-,wbwb/-,b,-,b,bw,bb 12445/3356 w";
export const LAST_MOVE = "w,-,-,-,-,-/-,-,-,-,-,- 4/134 w";
export const YOUR_TURN = '#hint[aria-disabled="false"]';

export const position = async () => positionIn(await page.evaluate(() => location.hash));
/** @param {string} selector */
export const text = (selector) => page.locator(selector).innerText();
/** @param {string} name */
export const button = (name) => page.getByRole("button", { name, exact: true }).first();
/** @param {string} selector */
export const focusIs = (selector) => page.evaluate((wanted) => document.activeElement?.matches(wanted), selector);
/** @param {"your" | "their"} seat @param {number} pips */
export const square = (seat, pips) => page.locator(`#${seat}-squares .square`).nth(pips - 1);
/** @param {string} name */
export const endingButton = (name) => page.locator("#ending").getByRole("button", { name });
/** Wait for the person's turn, or the result. */
export const settle = () => page.locator(`${YOUR_TURN}, #ending[open]`).waitFor();

/** @param {string} [hash] */
export async function open(hash = "") {
  await page.goto("about:blank");
  await page.goto(address + hash);
  await settle();
}

/** A game starts with its own level alone. This waits for the others, and the hints. */
export async function loadAll() {
  await button("New game").click();
  await page.locator("#absent").waitFor({ state: "hidden" });
  await button("Cancel").click();
}

/** @param {string} selector @param {string} [key] */
export async function reach(selector, key = "Tab") {
  for (let presses = 0; !(await focusIs(selector)); presses++) {
    assert.ok(presses < 30, `${key} does not reach ${selector}`);
    await page.keyboard.press(key);
  }
}

/** Play to the end, and return what Python needs to check it. @param {(turn: number) => Promise<unknown>} move */
export async function finish(move) {
  await page.evaluate("links.length = 0");
  const first = await position();
  for (let turn = 0; !(await page.isVisible("#ending")); turn++) {
    assert.ok(turn < 300, "the game does not end");
    await move(turn);
    await settle();
  }
  return {
    positions: [first, .../** @type {string[]} */ (await page.evaluate("links")).map(positionIn)],
    verdict: await text("#verdict"),
    totals: await page.locator("#tally tr:last-child td").allInnerTexts(),
    scores: [await text("#your-side .score b"), await text("#their-side .score b")],
    moves: await page.locator("#move-list li").count(),
  };
}

/** @param {"click" | "tap"} press @param {number} turn */
export async function moveByPointer(press, turn) {
  const dice = await page.locator(".loose").all();
  await dice[(turn * 7) % dice.length][press]();
  const squares = await page.locator(".square.open").all();
  await (squares.length && turn % 5 !== 4 ? squares[turn % squares.length] : page.locator("#roll"))[press]();
}

/** @param {string} state */
export async function audit(state) {
  await page.evaluate(axe.source);
  const { violations } = /** @type {axe.AxeResults} */ (await page.evaluate("axe.run()"));
  assert.deepEqual(violations.map(({ id, nodes }) => [state, id, nodes[0].html, nodes[0].failureSummary]), []);
}

/** @param {Locator} die @param {Locator} target */
export async function drag(die, target) {
  await die.hover({ force: true });
  await page.mouse.down();
  await target.hover({ force: true });
  await page.mouse.up();
}

/** The next die that moves stays on its way. */
export function freezeMotion() {
  return page.evaluate(() => {
    const { animate } = Element.prototype;
    Element.prototype.animate = function (...motion) {
      return Object.assign(animate.apply(this, motion), { playbackRate: 0 });
    };
  });
}

/** Whether all of it is in the window, and no other control lies over it. @param {string} selector */
export function isInView(selector) {
  return page.locator(selector).evaluateAll((elements) => {
    /** @param {Element} element */
    function isSeen(element) {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      if (left < -1 || top < -1 || right > innerWidth + 1 || bottom > innerHeight + 1 || top === bottom) return false;
      const over = [top + 3, bottom - 3].map((y) => document.elementFromPoint((left + right) / 2, y));
      return over.every((other) => other && (element.contains(other) || other.contains(element)));
    }
    return elements.length > 0 && elements.every(isSeen);
  });
}
