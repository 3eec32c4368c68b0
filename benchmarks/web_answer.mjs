// How long the page's bot takes to choose a move in Chromium, over whole games against itself.
//
//   rj play --web --no-browser
//   node benchmarks/web_answer.mjs /path/to/chromium http://127.0.0.1:8000/

import { chromium } from "playwright-core";

const [executablePath, address] = process.argv.slice(2);
const GAMES = 10;

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-background-networking"] });
const page = await browser.newPage({ reducedMotion: "reduce" });
await page.goto(`${address}#position=-,-,-,-,-,-/-,-,-,-,-,-_1/1_w`); // the bot has yet to move, so it starts cold
await page.waitForSelector(".loose");
const tools = await page.context().newCDPSession(page);
await tools.send("Performance.enable", { timeDomain: "threadTicks" });

/** The page's CPU time so far, in milliseconds, which other programs do not disturb. */
async function spent() {
  const { metrics } = await tools.send("Performance.getMetrics");
  return 1000 * Number(metrics.find(({ name }) => name === "ThreadTime")?.value);
}

const step = await page.evaluateHandle(async (folder) => {
  const [rules, { loadExport }] = await Promise.all(["rules", "levels"].map((name) => import(`${folder}${name}.js`)));
  const { bot } = (await loadExport()).level;
  let position = rules.opening(1, 0);
  return {
    /** @param {number} dice */
    deal: (dice) => (position = rules.opening(dice, 0)),
    move: () => rules.isOver((position = rules.play(position, bot.choose(position), rules.throwDie()))),
  };
}, `${address}engine/`);

for (const dice of [12, 24]) {
  const times = [];
  for (let game = 0; game < GAMES; game++) {
    await step.evaluate(({ deal }, count) => deal(count), dice);
    for (let over = false, moves = 0; !over && moves < 200; moves++) {
      const before = await spent();
      over = await step.evaluate(({ move }) => move());
      times.push((await spent()) - before);
    }
  }
  times.sort((a, b) => a - b);
  const [median, slowest] = [times[times.length >> 1], times[times.length - 1]].map((time) => time.toFixed(1));
  console.log(`${dice} dice, ${times.length} moves: median ${median} ms, slowest ${slowest} ms`);
}
await browser.close();
