// The page in windows of many sizes.

import assert from "node:assert/strict";
import { button, isInView, open, reach } from "./actions.mjs";
import { page } from "./browser.mjs";

const SIZES = [
  [320, 480], [360, 560], [360, 640], [568, 260], [640, 280], [844, 340],
  [768, 1024], [900, 640], [1024, 700], [1024, 768], [1280, 560], [1280, 600], [1920, 1080],
];
const ALWAYS_IN_VIEW = [".square, .loose", ".side .name", ".score", "#status", ":is(nav, #controls) button:visible"];

/** @param {number} dice */
function thrown(dice) {
  const loose = "123456".repeat(4).slice(0, dice);
  return `#position=-,-,-,-,-,-/-,-,-,-,-,-_${loose}/${loose}_w`;
}

/** @param {string} state @param {string[]} more to be in view */
async function assertFits(state, ...more) {
  for (const [width, height] of SIZES) {
    await page.setViewportSize({ width, height });
    const where = `${state} at ${width}×${height}`;
    for (const part of [...ALWAYS_IN_VIEW, ...more]) assert.ok(await isInView(part), `${part}: ${where}`);
    const isCut = (/** @type {Element[]} */ all) => all.some((each) => each.scrollWidth > each.clientWidth);
    assert.ok(!(await page.locator("html, .name").evaluateAll(isCut)), where);
    const die = await page.locator(".loose").first().boundingBox();
    assert.ok(die && Math.min(die.width, die.height) >= (width < 360 || height < 280 ? 18 : 24) - 1, where);
  }
}

export async function sizes() {
  await open(thrown(24));
  await assertFits("24 dice");
  await open(thrown(12));
  await page.keyboard.press("h");
  await assertFits("a hint", ":is(#to-hints, #hint-list li):visible >> nth=0");
}

/** Whether all of each element's text lies inside its player's detail. @param {Element[]} all */
function areWhole(all) {
  return all.every((each) => {
    const range = document.createRange();
    range.selectNodeContents(each);
    const [text, room] = [range, each.closest(".detail") ?? each].map((box) => box.getBoundingClientRect());
    return text.width > 0 && text.right <= room.right + 0.5 && text.bottom > room.top + 2 && text.top < room.bottom - 2;
  });
}

/** The count of loose dice is whole beside any name, and from 360 pixels so is the colour, beside the levels' names. */
export async function counts() {
  for (const level of ["random", "expert", "bot"]) {
    await open(`${thrown(12)}&level=${level}`);
    for (const [width, height] of SIZES.filter((size) => size[1] >= 280)) { // the lowest window shows neither
      await page.setViewportSize({ width, height });
      const parts = level !== "bot" && width >= 360 && height > width ? ".count, .colour" : ".count";
      assert.ok(await page.locator(parts).evaluateAll(areWhole), `${level} at ${width}×${height}`);
    }
  }
}

export async function notice() {
  for (const [width, height] of [[360, 640], [360, 560], [640, 280]]) {
    await page.setViewportSize({ width, height });
    await open("#position=wb,-,w");
    for (const part of [...ALWAYS_IN_VIEW, "#close-notice"]) assert.ok(await isInView(part), `${part} at ${height}`);
    await button("Close the notice").click();
    assert.ok(!(await page.isVisible("#notice")));
  }
}

export async function scrolling() {
  const { keyboard } = page;
  for (const [width, height] of [[1024, 768], [900, 640], [360, 560]]) {
    await page.setViewportSize({ width, height });
    await open(thrown(12));
    for (const keys of [["1", "Enter"], ["2", "Enter"], ["h", "Enter"], ["u"]]) {
      if (keys[0] !== "1") await reach("#move-list");
      for (const key of keys) {
        await keyboard.press(key);
        assert.ok((await isInView(":focus")) && (await isInView(".square, .loose")), `${key} at ${width}`);
      }
    }
  }

  await button("Hint").click();
  await button("All moves ↓").click();
  assert.ok(await isInView("#hint-list li:first-child"));
  await page.locator("#hint-list button").last().click();
  assert.ok(await isInView(".square, .loose"), "a move from the list is seen");

  await page.setViewportSize({ width: 1024, height: 700 });
  await button("Hint").click();
  assert.ok(await isInView("#hint-list li:first-child"));

  await page.setViewportSize({ width: 640, height: 280 });
  for (const name of ["Rules", "New game"]) {
    await button(name).click();
    assert.ok(await isInView("dialog[open] :is(h2, form > .buttons)"), name);
    await page.keyboard.press("Escape");
  }
  await open("#position=w,-,-,-,-,-/-,-,-,-,-,-_-/1_b");
  assert.ok(await isInView("#verdict, #tally, #ending button:visible"));
}
