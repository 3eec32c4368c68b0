/** Loads the bots of an exported folder, as its settings.json lists them. */

import { readBotFile } from "./bot-file.js";
import { greedyBot, policyBot, randomBot, valueBot } from "./bots.js";
import { readSteps } from "./steps.js";

/**
 * @import { Bot } from "./bots.js"
 * @import { Network } from "./networks.js"
 * @import { Dice } from "./rules.js"
 *
 * @typedef {object} Level
 * @property {string} id "random", "greedy", "novice", "club", "expert", or "bot" for one of your own
 * @property {string} name
 * @property {Bot} bot
 *
 * @typedef {object} Export
 * @property {Level[]} levels
 * @property {Level} level the one that was exported
 * @property {Bot} adviser the network that gives the hints; its scores are expected final margins
 * @property {Dice} dice of a first game
 */

const FORMAT_VERSIONS = [1, 2];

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
  /** @param {string} name */
  const json = async (name) => JSON.parse(new TextDecoder().decode(await content(name)));
  const settings = await json("settings.json");
  if (!FORMAT_VERSIONS.includes(settings.format_version)) {
    throw new Error("The settings are of another version of the page.");
  }

  /** @param {{file: string, steps?: string, objective?: string}} source @returns {Promise<Network>} */
  async function network({ file, steps, objective }) {
    if (!steps) return readBotFile(await content(file));
    return { metadata: { objective }, run: readSteps(...(await Promise.all([json(steps), content(file)]))) };
  }
  const [value, policy] = await Promise.all([settings.value, settings.policy].map((file) => file && network({ file })));
  /** @type {Record<string, (level: {foresight?: number, sample?: boolean}, own?: Network) => Bot>} */
  const kinds = {
    random: () => randomBot,
    greedy: () => greedyBot,
    value: ({ foresight }, own = value) => valueBot(own, foresight),
    policy: ({ sample }, own = policy) => policyBot(own, sample),
  };
  /** @type {Level[]} */
  const levels = [];
  for (const level of settings.levels) {
    const own = level.network && (await network(level.network));
    levels.push({ id: level.id, name: level.name, bot: kinds[level.kind](level, own) });
  }
  const level = levels.find(({ id }) => id === settings.level);
  if (!level) throw new Error(`The settings start with the level "${settings.level}", but do not list it.`);
  return { levels, level, adviser: valueBot(value), dice: settings.dice };
}
