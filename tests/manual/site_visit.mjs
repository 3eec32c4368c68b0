// Opens the built manual from disk, and prints as JSON what a reader finds. test_manual.py judges it.
//
//   node site_visit.mjs BROWSER ADDRESS QUERY...

import { createServer } from "node:http";
import puppeteer from "puppeteer-core";
import { firefoxOptions } from "../firefox.mjs";

const [executablePath, site, ...queries] = process.argv.slice(2);
const proxy = createServer((_, response) => response.writeHead(404).end());
await new Promise((listening) => proxy.listen(0, "127.0.0.1", () => listening(null)));
const { port } = /** @type {import("node:net").AddressInfo} */ (proxy.address());
const chromiumOptions = {
  headless: /** @type {const} */ ("shell"),
  args: [
    ...["--disable-gpu", "--disable-quic", "--disable-background-networking"],
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ],
};
const isFirefox = executablePath.includes("firefox");
const browser = await puppeteer.launch({
  executablePath,
  ...(isFirefox ? firefoxOptions("127.0.0.1", port) : chromiumOptions),
});
const [page] = await browser.pages();
page.setDefaultTimeout(90_000);

/** @param {string} address */
const onSite = (address) => address.slice(site.length + 1).replace(/\?[^#]*/, "");

/** Where a click leads. @param {string} from @param {string} selector */
async function followed(from, selector) {
  await page.goto(`${site}/${from}`);
  await page.click(selector);
  await page.waitForFunction((left) => !location.pathname.endsWith(left), {}, from);
  return onSite(await page.evaluate(() => location.href));
}

/** The links of the first page that is found, best first. @param {string} query */
async function found(query) {
  await page.goto(`${site}/install.html?q=${encodeURIComponent(query)}`);
  const first = await page.waitForSelector(".md-search-result__item");
  return ((await first?.$$eval("a", (links) => links.map((link) => link.href))) ?? []).map(onSite);
}

const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

try {
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(String(error)));
  await page.setViewport({ width: 1400, height: 900 });
  const logo = await followed("rules.html", "header .md-logo");
  const link = await followed("index.html", '.md-content a[href="training.html"]');
  /** @type {Record<string, string[]>} */
  const searches = {};
  for (const query of queries) searches[query] = await found(query);

  await page.setViewport({ width: 360, height: 740 });
  const chart = await followed("results.html", ".md-content img");
  await page.goto(`${site}/results.html`);
  const light = await background();
  for (const theme of ["Light", "Dark"]) await page.locator(`[title="${theme} theme"]`).click();
  await page.waitForSelector('body[data-md-color-scheme="slate"]');
  console.log(JSON.stringify({ logo, link, searches, chart, light, dark: await background(), errors }));
} finally {
  await browser.close();
  proxy.close();
}
