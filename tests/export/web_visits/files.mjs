// A folder whose files fail to arrive, through a host that can be told to spoil them. The bot is a policy, Mine.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { MIDGAME, audit, button, drag, position, settle, square, text } from "./actions.mjs";
import { address, page, problems } from "./browser.mjs";

/** @typedef {(content: Buffer, response: import("node:http").ServerResponse) => unknown} Fault */

/** @param {string} name */
const original = async (name) => Buffer.from(await (await fetch(address + name)).arrayBuffer());

/** @satisfies {Record<string, Fault>} */
const FAULTS = {
  deleted: (_, response) => response.writeHead(404).end(),
  cut: (content, response) => response.end(content.subarray(0, content.length >> 1)),
  zeroed: (content, response) => response.end(content.fill(0, content.length - 1000)),
  dropped: (content, response) => response.write(content.subarray(0, 100), () => response.destroy()),
  stalled: (content, response) => response.write(content.subarray(0, 100)),
  unanswered: () => {},
};
/** @param {string} name @returns {Fault} */
const replacedBy = (name) => async (_, response) => response.end(await original(name));

/** @type {Record<string, Fault>} */
let faults = {};
// Like many hosts, it tells by the date alone whether a copy in the browser's cache is still good.
const host = createServer(async (request, response) => {
  const name = String(request.url).slice(1);
  if (request.headers["if-modified-since"] && !faults[name]) return response.writeHead(304).end();
  const answer = await fetch(address + name);
  response.setHeader("Content-Type", String(answer.headers.get("Content-Type")));
  if (name.endsWith(".bin")) response.setHeader("Last-Modified", new Date(0).toUTCString());
  const content = Buffer.from(await answer.arrayBuffer());
  return faults[name] ? faults[name](content, response) : response.end(content);
}).unref();
await once(host.listen(0, "127.0.0.1"), "listening");
const folder = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (host.address()).port}/`;

/** @param {typeof faults} spoilt */
async function arrive(spoilt) {
  faults = spoilt;
  await page.goto("about:blank");
  await page.goto(`${folder}#position=${MIDGAME}&level=bot`, { waitUntil: "commit" });
}

/** @param {RegExp} cause */
async function assertExplained(cause) {
  await page.locator("#loading.failed").waitFor();
  await page.locator("#progress").getByText(cause).waitFor();
  assert.match(await text("#progress"), /Check your connection and try again/);
}

/** @param {string} level */
async function assertPlays(level) {
  await settle();
  assert.equal(await position(), MIDGAME);
  await drag(button("white 2"), square("your", 2));
  assert.ok((await text("#move-list")).startsWith(level));
}

/** Once the fault is mended, "Try again" brings the game that was asked for. */
async function assertRecovers() {
  faults = {};
  await Promise.all([page.waitForEvent("load"), button("Try again").click()]);
  await assertPlays("Mine");
}

/** Leave only the errors that nobody asked for. */
function forgetFailedRequests() {
  const others = problems.filter((problem) => !problem.startsWith(folder) && !/Failed to (load|fetch)/.test(problem));
  problems.splice(0, Infinity, ...others);
}

export async function damaged() {
  for (const [name, fault, cause, other] of /** @type {const} */ ([
    ["bot.bin", FAULTS.deleted, /^bot.bin is missing. Not available: Mine\./, "Expert"],
    ["bot.bin", FAULTS.dropped, /bot.bin broke off/, "Club"],
    ["bot.bin", FAULTS.cut, /bot.bin is cut short/, ""],
    ["bot.bin", FAULTS.zeroed, /bot.bin is cut short, damaged/, ""],
    ["settings.json", FAULTS.deleted, /settings.json is missing/, "Greedy"],
    ["settings.json", FAULTS.cut, /settings.json is cut short/, ""],
    ["ui/flow.js", FAULTS.deleted, /^ui.flow.js did not load/, ""],
    ["style/table.css", FAULTS.deleted, /^style.table.css did not load/, ""],
  ])) {
    await arrive({ [name]: fault });
    await assertExplained(cause);
    if (other) await button(`Play ${other}`).click().then(() => assertPlays(other));
    else await assertRecovers();
  }

  await arrive({ "bot.bin": replacedBy("value.bin"), "value.bin": replacedBy("bot.bin") });
  await assertExplained(/value.bin .* wrong file. bot.bin .* wrong file.* Novice, Club, Expert, Mine and hints/);
  assert.deepEqual(await page.locator("#other-levels :visible").allInnerTexts(), ["Play Random", "Play Greedy"]);
  await audit("failure");
  await assertRecovers();

  await arrive({ "value.bin": FAULTS.zeroed });
  await page.locator("#notice").getByText(/value.bin is cut short, damaged/).waitFor();
  await button("New game").click();
  assert.match(await text("#absent"), /value.bin.*Try again/s);
  assert.deepEqual(await page.locator("#levels label:has(:enabled)").allInnerTexts(), ["Random", "Greedy", "Mine"]);
  await button("Cancel").click();
  await button("Hint").click();
  assert.match(await text("#status"), /hints did not load/);
  await assertRecovers();
  await page.locator("#notice").waitFor({ state: "hidden" });
  forgetFailedRequests();
}

export async function stalled() {
  /** For longer than the page waits for any one byte. @type {Fault} */
  const trickle = async (content, response) => {
    for (let byte = 0; byte < 120; byte++) {
      response.write(content.subarray(byte, byte + 1));
      await setTimeout(100);
    }
    response.end(content.subarray(120));
  };
  await arrive({ "bot.bin": FAULTS.stalled, "value.bin": trickle });
  await assertExplained(/^The download of bot.bin has stalled. Not available: Mine\./);
  await button("Play Expert").click();
  await assertPlays("Expert");

  await arrive({ "settings.json": FAULTS.unanswered });
  await assertExplained(/settings.json has stalled/);
  await assertRecovers();

  await arrive({ "value.bin": FAULTS.unanswered });
  await assertPlays("Mine");
  forgetFailedRequests();
}

export async function unserved() {
  await page.goto(address);
  await page.locator("#loading.failed").waitFor();
  problems.length = 0;
  return text("#progress");
}
