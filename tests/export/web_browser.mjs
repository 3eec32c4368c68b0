// Visits the page in Chromium as a person would. test_web_browser.py runs each visit, and replays the games in Python.
//
//   node web_browser.mjs CHROMIUM ADDRESS VISIT

import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium } from "playwright-core";

const [executablePath, address, visit] = process.argv.slice(2);
const MIDGAME = "wb,-,w,wbw,-,wbwb/-,b,-,b,bw,bb 12445/3356 w";
const YOUR_TURN = '#hint[aria-disabled="false"]';

const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
const phone = visit === "touch";
const page = await browser.newPage({
  viewport: phone ? { width: 360, height: 740 } : { width: 1280, height: 720 },
  hasTouch: phone,
  reducedMotion: visit === "animated" ? "no-preference" : "reduce",
});
page.setDefaultTimeout(90_000);

/** @type {string[]} */
const problems = [];
page.on("pageerror", (error) => problems.push(String(error.stack)));
page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
page.on("request", (request) => request.url().startsWith(address) || problems.push(`asked for ${request.url()}`));
await page.addInitScript(() => {
  let state = 12345;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  /** @type {string[]} */
  const links = [];
  const replace = history.replaceState.bind(history);
  history.replaceState = (...change) => (links.push(String(change[2])), replace(...change));
  Object.assign(window, { links });
});

/** @param {string} link */
const positionIn = (link) => String(new URLSearchParams(link.split("#")[1]).get("position")).replaceAll("_", " ");
const position = async () => positionIn(await page.evaluate(() => location.hash));
/** @param {string} selector */
const text = (selector) => page.locator(selector).innerText();
/** @param {string} name */
const button = (name) => page.getByRole("button", { name, exact: true }).first();
/** @param {string} selector */
const focusIs = (selector) => page.evaluate((wanted) => document.activeElement?.matches(wanted), selector);

/** @param {string} [hash] */
async function open(hash = "") {
  await page.goto("about:blank");
  await page.goto(address + hash);
  await page.waitForSelector(`${YOUR_TURN}, #ending[open]`);
}

/** @param {string} selector @param {string} [key] */
async function reach(selector, key = "Tab") {
  for (let presses = 0; !(await focusIs(selector)); presses++) {
    assert.ok(presses < 30, `${key} does not reach ${selector}`);
    await page.keyboard.press(key);
  }
}

/** Play to the end, and return what Python needs to check it. @param {(turn: number) => Promise<unknown>} move */
async function finish(move) {
  await page.evaluate("links.length = 0");
  const first = await position();
  for (let turn = 0; !(await page.isVisible("#ending")); turn++) {
    assert.ok(turn < 300, "the game does not end");
    await move(turn);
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
async function moveByPointer(press, turn) {
  const dice = await page.locator(".loose").all();
  await dice[(turn * 7) % dice.length][press]();
  const squares = await page.locator(".square.open").all();
  await (squares.length && turn % 5 !== 4 ? squares[turn % squares.length] : page.locator("#roll"))[press]();
}

/** @param {string} state */
async function audit(state) {
  await page.evaluate(axe.source);
  const { violations } = /** @type {axe.AxeResults} */ (await page.evaluate("axe.run()"));
  assert.deepEqual(violations.map(({ id, nodes }) => [state, id, nodes[0].html, nodes[0].failureSummary]), []);
}

/** @type {Record<string, () => Promise<unknown>>} */
const VISITS = {
  async mouse() {
    await open();
    assert.match(await text("#spoken"), /starts?, with \d against \d/);
    await page.context().setOffline(true);
    return finish((turn) => moveByPointer("click", turn));
  },

  async again() {
    const game = await VISITS.mouse();
    await page.locator("#ending").getByText("Play again").click();
    await page.waitForSelector(YOUR_TURN);
    return { .../** @type {object} */ (game), next: await position() };
  },

  async touch() {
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
  },

  async keyboard() {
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
  },

  async hints() {
    await open(`#position=${encodeURIComponent(MIDGAME)}&level=random`);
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
  },

  async undo() {
    await open("#position=-,-,-,-,-,-/-,-,-,-,-,-_1234/3456_b&you=white");
    const table = () => page.locator("#table").ariaSnapshot();
    const earlier = [];
    for (let turn = 0; !(await page.isVisible("#ending")); turn++) {
      earlier.push([await position(), await table()]);
      await moveByPointer("click", turn);
    }
    await button("See the board").click();
    assert.ok(earlier.length > 1);
    for (const state of earlier.reverse()) {
      await button("Undo").click();
      assert.deepEqual([await position(), await table()], state);
    }
    assert.ok(await button("Undo").isDisabled(), "the bot's first move stays");
  },

  async animated() {
    await open(`#position=${MIDGAME}`);
    const before = await page.locator("#table").ariaSnapshot();
    await button("white 2").hover();
    await page.mouse.down();
    await page.locator("#their-squares .square").nth(1).hover({ force: true });
    await page.mouse.up();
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
  },

  async links() {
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

    const bad = {
      "#nonsense": "no position",
      "#position=%E0%A4%A": "the side to move",
      [`#position=${MIDGAME}&you=green`]: "white or black",
      [`#position=${"w".repeat(50_000)}`]: "longer than",
      "#position=<img>,-,-,-,-,-/-,-,-,-,-,-_1/1_w": '"<img>"',
    };
    for (const [hash, cause] of Object.entries(bad)) {
      await open(hash);
      assert.ok((await text("#notice")).includes(cause), await text("#notice"));
      assert.ok((await page.locator(".loose").count()) >= 23, "a new game has begun");
      assert.equal(await page.locator("img").count(), 0);
    }
    await page.goto(`${address}#position=${MIDGAME}`); // pasted into the open page
    await page.waitForSelector("#notice", { state: "hidden" });
    assert.equal(await page.locator(".loose").count(), 9);
  },

  async name() {
    await open("#position=-,-,-,-,-,-/-,-,-,-,-,-_123/123_w");
    const name = await text("#their-side .name");
    const game = await finish((turn) => moveByPointer("click", turn));
    await page.locator("#ending").getByText("Play again").click();
    await button("New game").click();
    assert.ok(await page.getByRole("radio", { name }).isChecked());
    assert.equal(await page.locator("img").count(), 0);
    return { name, ...game };
  },

  async accessibility() {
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
  },

  async failure() {
    await page.goto(address);
    await page.waitForFunction(() => !document.querySelector("#loading")?.textContent?.includes("Setting out"));
    problems.length = 0;
    return text("#loading");
  },
};

try {
  console.log(JSON.stringify((await VISITS[visit]()) ?? null));
  assert.deepEqual(problems, []);
} catch (error) {
  console.error(problems);
  throw error;
} finally {
  await browser.close();
}
