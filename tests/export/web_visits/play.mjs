// Hints, undo, what the page explains, and what it refuses.

import assert from "node:assert/strict";
import {
  LAST_MOVE, MIDGAME, audit, button, drag, endingButton, freezeMotion, loadAll, moveByPointer, open, position, settle,
  square, text,
} from "./actions.mjs";
import { page } from "./browser.mjs";
import { positionIn } from "./prepare.mjs";

export async function hints() {
  await open(`#position=${encodeURIComponent(MIDGAME)}&level=random`);
  await loadAll();
  await button("Hint").click();
  const rows = await page.locator("#hint-list li").allTextContents();
  const advice = await text("#prompt");
  await page.locator(".best").click();
  const played = positionIn(String(await page.evaluate("links.at(-2)")));
  assert.ok(!(await page.isVisible("#hints")), "a hint lasts for one move");
  await button("Undo").click();
  await button("Hint").click();
  await page.locator("#hint-list button").last().click();
  assert.equal(await page.locator("#move-list li").count(), 2);
  return { position: MIDGAME, rows, advice, played };
}

export async function undo() {
  await open("#position=-,-,-,-,-,-/-,-,-,-,-,-_1234/3456_b&you=white");
  const table = () => page.locator("#table").ariaSnapshot();
  const earlier = [];
  for (let turn = 0; !(await page.isVisible("#ending")); turn++) {
    earlier.push([await position(), await table()]);
    await moveByPointer("click", turn);
    await settle();
  }
  await button("See the board").click();
  assert.ok(earlier.length > 1);
  for (const state of earlier.reverse()) {
    await button("Undo").click();
    assert.deepEqual([await position(), await table()], state);
  }
  assert.ok(await button("Undo").isDisabled(), "the bot's first move stays");
}

export async function animated() {
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await open(`#position=${MIDGAME}`);
  const before = await page.locator("#table").ariaSnapshot();
  await drag(button("white 2"), square("their", 2));
  await page.waitForFunction(() => document.querySelector("#spoken")?.textContent?.includes("You stacked a white 2"));
  await page.keyboard.press("u"); // most likely while the bot is still showing its move
  await page.waitForTimeout(2500);
  assert.deepEqual([await position(), await page.locator("#table").ariaSnapshot()], [MIDGAME, before]);

  await open();
  await page.keyboard.press("h");
  const moves = await page.locator("#move-list li").count();
  await page.keyboard.press("Enter");
  await page.waitForFunction((count) => document.querySelectorAll("#move-list li").length === count, moves + 2);
  assert.equal(await page.locator(".moved").count(), 1);
}

export async function accessibility() {
  await open(`#position=${MIDGAME}`);
  await button("White's 4: 3 high, white, black, white on top, worth 12 to White").waitFor();
  await button("black 5").click();
  await audit("picked");
  await page.getByRole("button", { name: "Stack a black 5 on Black's square: −25 now" }).click();
  assert.match(await text("#spoken"), /stacked a black 5 on Black's square\. You have 15, .* 59\.\s+Expert \w+ed/);
  for (const name of ["Hint", "Rules", "Link", "New game"]) {
    await button(name).click();
    await audit(name);
    await page.keyboard.press("Escape");
  }
  await open("#position=w,-,-,-,-,-/-,-,-,-,-,-_-/1_b");
  await audit("ending");
}

export async function explanations() {
  await open(`#position=${MIDGAME}`);
  await button("black 5").click();
  assert.match(await text("#status"), /−25 means it takes 25 from your lead/);
  await button("white 2").click();
  assert.equal(await square("your", 2).locator(".offer").innerText(), "+2");
  assert.match(await text("#status"), /\+2 means it adds 2 to your lead/);
  await square("your", 2).click();
  assert.match(await text("#record"), /added to the lead of whoever made it.*You placed a white 2\s+\+2/s);
  await button("Rules").click();
  for (const words of [/click/i, /drag/, /draw/, /\+5/, /list of moves/]) assert.match(await text("#rules"), words);
}

/** @param {() => Promise<unknown>} attempt @param {RegExp} reason */
async function assertRefused(attempt, reason) {
  const before = await position();
  await page.locator("#spoken").evaluate((log) => log.replaceChildren());
  await attempt();
  assert.match(await text("#status"), reason);
  assert.match(await text("#spoken"), reason);
  assert.equal(await position(), before);
}

export async function refusals() {
  const force = { force: true };
  await open("#position=wb,-,-,w,-,wbwb/-,b,-,-,-,-_1123556/1233446_w&you=white");
  await assertRefused(() => page.locator("#roll").click(force), /Pick a loose die first, then roll/);
  await assertRefused(() => square("your", 5).click(force), /Pick a loose die first, then its square/);
  await assertRefused(() => page.keyboard.press("r"), /Pick a loose die first, then roll/);
  await assertRefused(() => page.locator("#undo").click(force), /no move to take back/);
  for (const [die, target, reason] of /** @type {const} */ ([
    [button("white 5"), square("their", 5), /Black's empty 5 takes only a black 5/],
    [button("black 3"), square("your", 3), /White's empty 3 takes only a white 3/],
    [button("white 2"), square("your", 4), /A white 2 goes only on a 2, not on a 4/],
    [button("white 6"), square("your", 6), /column is full/],
  ])) {
    await assertRefused(() => drag(die, target), reason);
    await assertRefused(() => target.click(force), reason); // the die is still in hand
  }
  await audit("refusal");
  await square("their", 6).click(force);
  await page.keyboard.press("r");
  assert.doesNotMatch(await text("#status"), /takes only/);

  await open(`#position=${LAST_MOVE}`);
  await assertRefused(() => page.keyboard.press("6"), /No 6 is loose/);
  await drag(button("white 4"), square("your", 4));
  await endingButton("See the board").click();
  await assertRefused(() => button("black 1").click(force), /The game is over/);

  await page.emulateMedia({ reducedMotion: "no-preference" });
  await open(`#position=${MIDGAME}`);
  await freezeMotion();
  await drag(button("white 2"), square("your", 2));
  for (const attempt of [
    () => button("black 3").click(force),
    () => drag(button("black 3"), square("their", 3)),
    () => square("their", 3).click(force),
    () => page.locator("#hint").click(force),
    () => page.keyboard.press("3"),
  ]) {
    await assertRefused(attempt, /Wait for your turn/);
  }
}

/** Against a network that gives no number. */
export async function stuck() {
  await open(`#position=${MIDGAME}`);
  await drag(button("white 2"), square("your", 2));
  assert.match(await text("#status"), /is stuck. Undo, or start a new game/);
  await button("Undo").click();
  await settle();
  assert.equal(await position(), MIDGAME);
}
