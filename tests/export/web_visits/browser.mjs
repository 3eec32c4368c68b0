// Chromium and its one page. It gathers every error, and every request to another host.

import { chromium } from "playwright-core";
import { prepare } from "./prepare.mjs";

export const [executablePath, address, visit] = process.argv.slice(2);

export const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
const phone = visit === "games.touch";
export const page = await browser.newPage({
  viewport: phone ? { width: 360, height: 740 } : { width: 1280, height: 720 },
  hasTouch: phone,
  reducedMotion: "reduce",
});
page.setDefaultTimeout(90_000);

/** @type {string[]} */
export const problems = [];
page.on("pageerror", (error) => problems.push(String(error.stack)));
page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
page.on("request", (request) => request.url().startsWith(address) || problems.push(request.url()));
await page.addInitScript(prepare);
