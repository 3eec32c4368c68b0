// The end of a game: its dialog, the clicks and keys that are still on their way, and the focus.

import assert from "node:assert/strict";
import {
  LAST_MOVE, MIDGAME, button, endingButton, focusIs, isInView, open, position, reach, settle, square, text,
} from "./actions.mjs";
import { page } from "./browser.mjs";

const dialogs = () => page.locator("dialog[open]").evaluateAll((all) => all.map(({ id }) => id));

/** Whether the last move's result stands. */
async function assertResultStands() {
  await settle();
  assert.deepEqual([await dialogs(), await text("#verdict")], [["ending"], "You win by 15"]);
}

export async function repeats() {
  await open(`#position=${LAST_MOVE}`);
  await button("white 4").click();
  await square("your", 4).dblclick();
  await assertResultStands();

  await endingButton("Play again").hover(); // a slow double click, whose second half finds the dialog there
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await assertResultStands();

  await page.keyboard.press("u");
  assert.deepEqual([await dialogs(), await position()], [[], LAST_MOVE]);
  await page.keyboard.press("4");
  await page.keyboard.down("Enter");
  await settle();
  await page.keyboard.down("Enter"); // still held
  await page.keyboard.up("Enter");
  await assertResultStands();

  await endingButton("Undo").click(); // some phones count no taps, so nothing new may be there at once
  await button("white 4").click();
  const isOfferedAtOnce = await page.locator(".square.open").evaluate(async (last) => {
    /** @type {HTMLElement} */ (last).click();
    await new Promise((resolve) => setTimeout(resolve, 300));
    return document.querySelector("#again:not([hidden]), dialog[open]") !== null;
  });
  assert.ok(!isOfferedAtOnce);
  await assertResultStands();
}

/** Roll, so that the bot makes the last move, with a dialog open. @param {string} opener */
async function endBehind(opener) {
  await open("#position=w,-,-,-,-,-/-,-,-,-,-,-_123/6_w&level=greedy");
  await button("white 1").click();
  await page.evaluate((selector) => {
    for (const each of ["#roll", selector]) /** @type {HTMLElement} */ (document.querySelector(each)).click();
  }, opener);
  await page.locator("#prompt").getByText("Greedy wins").waitFor();
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 1500))); // behind the page's own timer
}

export async function oneDialog() {
  for (const name of ["rules", "share", "setup"]) {
    await endBehind(`#open-${name}`);
    assert.deepEqual(await dialogs(), [name]);
    await page.keyboard.press("Escape");
    await settle();
    assert.deepEqual(await dialogs(), ["ending"]);
  }
  await endBehind("#open-setup");
  await button("Throw the dice").click();
  await settle();
  assert.deepEqual(await dialogs(), []);
}

export async function focus() {
  const { keyboard } = page;
  /** @param {string} selector */
  const assertFocus = async (selector) => assert.ok((await focusIs(selector)) && (await isInView(":focus")), selector);

  await open("#position=w,-,-,-,-,-/-,-,-,-,-,-_123/6_w&level=greedy");
  await keyboard.press("1");
  await reach("#roll");
  await keyboard.press("Enter");
  await endingButton("See the board").press("Enter");
  await assertFocus("#again");
  await keyboard.press("u");
  await assertFocus("#your-side .loose");

  for (const [key, next] of [["h", ".square.open, #roll"], ["Escape", ".loose"], ["Enter", "#your-side .loose"]]) {
    await open(`#position=${MIDGAME}`);
    await keyboard.press("h");
    await reach("#hint-list button");
    await keyboard.press(key);
    await assertFocus(next);
  }
  await reach("#move-list");
  await keyboard.press("u"); // which empties it
  await assertFocus("#your-side .loose");

  await open("#nonsense");
  await button("Close the notice").press("Enter");
  await assertFocus("#your-side .loose");
}
