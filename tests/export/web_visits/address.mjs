// Links, good and bad, and reloading.

import assert from "node:assert/strict";
import {
  LAST_MOVE, MIDGAME, audit, button, drag, freezeMotion, open, position, settle, square, text,
} from "./actions.mjs";
import { address, page } from "./browser.mjs";

export async function sharing() {
  await open(`#position=${MIDGAME.toUpperCase()}&you=Black&level=greedy`);
  assert.equal(await text("#their-side .name"), "Greedy");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await button("Link").click();
  await button("Copy the link").click();
  await page.getByText("Copied.").waitFor();
  const [link, shared] = [await page.evaluate(() => navigator.clipboard.readText()), await position()];
  await open(link.slice(address.length));
  assert.deepEqual([await position(), await text("#their-side .name")], [shared, "Greedy"]);
  assert.match(await text("#your-side .detail"), /^Black/);

  await open("#position=w,-,-,-,-,-/-,-,-,-,-,-_-/1_b&level=gone");
  assert.match(await text("#verdict"), /wins by 11/);
}

export async function flaws() {
  const unreadable = [
    "#nonsense",
    "#position=%E0%A4%A",
    "#position=wb,-,w,wbw,-,wbwb/-,b,",
    `#position=${"w".repeat(50_000)}`,
    "#position=<img>,-,-,-,-,-/-,-,-,-,-,-_1/1_w",
  ];
  for (const hash of unreadable) {
    await open(hash);
    assert.match(await text("#notice p"), /^That link is cut short or mistyped, so here is a new game\. [\w ]+\.$/);
    assert.ok((await page.locator(".loose").count()) >= 23, "a new game has begun");
  }
  await audit("notice");
  await open(`#position=${MIDGAME}_height3`);
  assert.match(await text("#notice p"), /rules "height3", and this page plays only the published ones/);

  const readable = {
    "&you=white&level=clu": /level, "clu", is not available here\. You play White against Expert/,
    "&level=<img>": /"<img>"/,
    "&you=green&level=club": /colour, "green", is not clear\. You play White against Club/,
    "&you=bla": /You play Black against Expert/,
    "&you=black&lev": /cut off or mistyped\. You play Black against Expert/,
    "&you=": /cut off or mistyped/,
    "&amp;you=black&amp;level=club": /mended\. You play Black against Club/,
  };
  for (const [rest, notice] of Object.entries(readable)) {
    await open(`#position=${MIDGAME}${rest}`);
    const [, colour, level] = /You play (\w+) against (\w+)/.exec(await text("#notice")) ?? [];
    assert.match(await text("#notice"), notice);
    assert.equal(await text("#your-side .colour"), `${colour} ·\u00a0`);
    assert.equal(await text("#their-side .name"), level);
    assert.equal(await page.evaluate("history.state.start"), MIDGAME);
    assert.equal(await page.locator("img").count(), 0);
  }
  await page.goto(`${address}#position=${MIDGAME}&you=white`); // pasted into the open page
  await page.waitForSelector("#notice", { state: "hidden" });
  assert.equal(await page.locator(".loose").count(), 9);
}

export async function reload() {
  const moves = () => page.locator("#move-list li").allInnerTexts();
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await open(`#position=${MIDGAME}&level=club`);
  await freezeMotion();
  await drag(button("white 2"), square("your", 2));
  await page.emulateMedia({ reducedMotion: "reduce" });
  assert.deepEqual(await moves(), [], "the die is still moving");
  await page.reload();
  await settle();
  assert.match(await text("#spoken"), /^Your game goes on/);
  assert.match((await moves()).join(), /^Club .*,You placed a white 2/s);

  await button("white 1").click();
  await page.keyboard.press("r");
  const [rolled, reached] = [await moves(), await position()];
  await page.reload();
  await settle();
  assert.deepEqual([await moves(), await position()], [rolled, reached]);
  await button("Undo").click();
  await page.reload();
  await button("Undo").click();
  assert.deepEqual([await moves(), await position()], [[], MIDGAME]);

  // What a tab may hold: version 1, as released; nothing, as pages before it left; a newer version; another game.
  const stored = { version: 1, start: "-,-,-,-,-,-/-,-,-,-,-,- 14/136 w", moves: [[0, 0], [41, 4]], dice: 12 };
  const states = [stored, null, { ...stored, version: 2 }, { ...stored, moves: [] }, { ...stored, moves: [[5, 0]] }];
  for (const state of states) {
    await page.evaluate(`history.replaceState(${JSON.stringify(state)}, "", "#position=${LAST_MOVE}")`);
    await page.reload();
    await settle();
    assert.deepEqual([await position(), (await moves()).length], [LAST_MOVE, state === stored ? 2 : 0]);
  }
}
