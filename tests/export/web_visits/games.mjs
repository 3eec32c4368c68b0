// Whole games, which Python replays.

import assert from "node:assert/strict";
import {
  YOUR_TURN, button, endingButton, finish, focusIs, loadAll, moveByPointer, open, position, reach, text,
} from "./actions.mjs";
import { page } from "./browser.mjs";

export async function mouse() {
  await open();
  assert.match(await text("#spoken"), /starts?, with \d against \d/);
  await loadAll();
  await page.context().setOffline(true);
  return finish((turn) => moveByPointer("click", turn));
}

export async function again() {
  const game = await mouse();
  await endingButton("Play again").click();
  await page.waitForSelector(YOUR_TURN);
  return { ...game, next: await position() };
}

export async function touch() {
  await open();
  await button("New game").tap();
  await page.getByLabel("Club").tap();
  await page.getByLabel("Dice a side").fill("24");
  await button("Throw the dice").tap();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  for (const control of await page.locator(".loose, .square, #controls button:visible").all()) {
    const box = await control.boundingBox();
    assert.ok(box && Math.min(box.width, box.height) >= 32 && box.y + box.height <= 740, JSON.stringify(box));
  }
  return finish((turn) => moveByPointer("tap", turn));
}

export async function keys() {
  const { keyboard } = page;
  await open();
  await reach("#open-setup");
  await keyboard.press("Enter");
  await reach('[name=you][value="1"]', "ArrowRight");
  await reach("#dice");
  for (const key of ["ArrowLeft", "ArrowLeft", "Tab", "Enter"]) await keyboard.press(key);
  return finish(async (turn) => {
    assert.ok(await focusIs("#your-side .loose"), "each turn begins among your own dice");
    const [pips] = (await position()).split(" ")[1];
    const picks = [["ArrowRight", "Enter"], ["ArrowUp", "ArrowLeft", "Space"], [pips], ["Enter", "Escape", "h"]];
    for (const key of picks[turn % 4]) await keyboard.press(key);
    assert.ok(await focusIs(".square.open, #roll"));
    if (turn % 6 === 5) await reach("#roll");
    await keyboard.press(turn % 7 === 6 ? "r" : "Enter");
  });
}

export async function named() {
  await open("#position=-,-,-,-,-,-/-,-,-,-,-,-_123/123_w");
  const name = await text("#their-side .name");
  const game = await finish((turn) => moveByPointer("click", turn));
  await endingButton("Play again").click();
  await button("New game").click();
  assert.ok(await page.getByRole("radio", { name }).isChecked());
  assert.equal(await page.locator("img").count(), 0);
  return { name, ...game };
}
