/** Loads the bots of an exported folder, as its settings.json lists them. */

import { readBotFile } from "./bot-file.js";
import { greedyBot, policyBot, randomBot, valueBot } from "./bots.js";

/**
 * @import { Bot } from "./bots.js"
 *
 * @typedef {object} Level
 * @property {string} id "random", "greedy", "novice", "club", "expert", or "bot" for one of your own
 * @property {string} name
 * @property {Bot} bot
 *
 * @typedef {object} Export
 * @property {Level[]} levels
 * @property {Level} level the one that was exported
 * @property {Bot} adviser the strongest value network in the folder, which gives the hints
 * @property {number} dice a side, in a first game
 */

const FORMAT_VERSION = 1;

/** @param {URL} url */
async function download(url) {
  const response = await fetch(url, { cache: "no-cache" }); // a new export keeps the old file names
  if (!response.ok) throw new Error(`Cannot load ${url}: status ${response.status}.`);
  return response.arrayBuffer();
}

/**
 * @param {(url: URL) => Promise<ArrayBuffer | Uint8Array>} [read] in Node, pass `readFile` from "node:fs/promises"
 * @returns {Promise<Export>}
 */
export async function loadExport(read = download) {
  /** @param {string} name */
  const content = (name) => read(new URL(`../${name}`, import.meta.url));
  const settings = JSON.parse(new TextDecoder().decode(await content("settings.json")));
  if (settings.format_version !== FORMAT_VERSION) throw new Error("The settings are of another version of the page.");

  const [value, policy] = await Promise.all(
    [settings.value, settings.policy].map(async (name) => name && readBotFile(await content(name))),
  );
  /** @type {Record<string, (level: {foresight?: number, sample?: boolean}) => Bot>} */
  const kinds = {
    random: () => randomBot,
    greedy: () => greedyBot,
    value: ({ foresight }) => valueBot(value, foresight),
    policy: ({ sample }) => policyBot(policy, sample),
  };
  /** @type {Level[]} */
  const levels = [];
  for (const level of settings.levels) levels.push({ id: level.id, name: level.name, bot: kinds[level.kind](level) });
  const level = levels.find(({ id }) => id === settings.level);
  if (!level) throw new Error(`The settings start with the level "${settings.level}", but do not list it.`);
  return { levels, level, adviser: valueBot(value), dice: settings.dice };
}
