// A whole game in Firefox, with motion, by dragging and through every dialog. test_web_browser.py replays it in Python.
//
//   node web_firefox.mjs FIREFOX ADDRESS

import assert from "node:assert/strict";
import puppeteer from "puppeteer-core";
import { firefoxOptions } from "../firefox.mjs";
import { positionIn, prepare } from "./web_visits/prepare.mjs";

const [executablePath, address] = process.argv.slice(2);
const { hostname, port } = new URL(address);
const browser = await puppeteer.launch({
  ...firefoxOptions(hostname, Number(port)),
  executablePath,
  defaultViewport: { width: 1024, height: 700 },
});
const [page] = await browser.pages();
page.setDefaultTimeout(90_000);

/** @param {string} selector */
const texts = (selector) => page.$$eval(selector, (all) => all.map(({ textContent }) => String(textContent)));
/** @param {string} selector */
const press = (selector) => page.locator(selector).click();
const position = async () => positionIn(await page.evaluate(() => location.hash));
const settle = () => page.waitForSelector('#hint[aria-disabled="false"], #ending[open]');

/** @param {string} die @param {string} target which may light up only once the die is in hand */
async function drag(die, target) {
  await page.hover(die);
  await page.mouse.down();
  await page.hover("#board");
  await page.hover(target);
  await page.mouse.up();
}

async function throughTheDialogs() {
  await page.goto(`${address}#position=wb,-,-,w,-,wbwb/-,b,-,-,-,-_1123556/1233446_w`);
  await settle();
  await drag('[aria-label="white 6"]', "#your-squares .full");
  assert.match(String(await texts("#refusal")), /column is full/);
  for (const name of ["rules", "share"]) {
    await press(`#open-${name}`);
    await press(`#${name}[open] button:last-child`);
  }
  for (const control of ["#open-setup", "[name=level][value=club]", '[name=you][value="1"]']) await press(control);
  await page.focus("#dice");
  await page.keyboard.press("Home");
  for (let dice = 1; dice < 6; dice++) await page.keyboard.press("ArrowRight");
  await press("[value=start]");
  await settle();
}

async function toTheEnd() {
  await page.evaluate("links.length = 0");
  const first = await position();
  for (let turn = 0; !(await page.$("#ending[open]")); turn++) {
    const before = await position();
    await drag(".loose", turn === 1 ? "#roll" : ".square.open, #roll");
    assert.notEqual(await position(), before);
    await settle();
  }
  return {
    positions: [first, .../** @type {string[]} */ (await page.evaluate("links")).map(positionIn)],
    verdict: String(await texts("#verdict")),
    totals: await texts("#tally tr:last-child td"),
    scores: (await texts(".score b")).reverse(),
    moves: (await texts("#move-list li")).length,
  };
}

try {
  /** @type {unknown[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.evaluateOnNewDocument(prepare);
  await throughTheDialogs();
  const game = await toTheEnd();

  await page.reload();
  await press("#ending[open] [value=undo]");
  assert.ok(game.positions.slice(-3, -1).includes(await position()));
  assert.ok(await page.evaluate(() => document.activeElement?.matches("#your-side .loose")));
  assert.deepEqual(errors, []);
  console.log(JSON.stringify(game));
} finally {
  await browser.close();
}
