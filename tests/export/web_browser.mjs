// Visits the page in Chromium as a person would. test_web_browser.py runs each visit, and replays the games in Python.
//
//   node web_browser.mjs CHROMIUM ADDRESS VISIT      a visit is a function in web_visits/, such as games.mouse

import assert from "node:assert/strict";
import { browser, problems, visit } from "./web_visits/browser.mjs";

try {
  const [module, name] = visit.split(".");
  const visits = await import(`./web_visits/${module}.mjs`);
  console.log(JSON.stringify((await visits[name]()) ?? null));
  assert.deepEqual(problems, []);
} catch (error) {
  console.error(problems);
  throw error;
} finally {
  await browser.close();
}
