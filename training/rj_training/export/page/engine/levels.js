/** Loads the bots of an exported folder, as its settings.json lists them. */

import { readBotFile } from "./bot-file.js";
import { greedyBot, policyBot, randomBot, valueBot } from "./bots.js";
import { loadFile } from "./files.js";
import { WHITE, opening } from "./rules.js";
import { readSteps } from "./steps.js";

/**
 * @import { Bot } from "./bots.js"
 * @import { Read } from "./files.js"
 * @import { Network } from "./networks.js"
 * @import { Dice } from "./rules.js"
 *
 * @typedef {{file: string, steps?: string, objective?: string}} Source of a network
 * @typedef {{id: string, name: string, kind: string, foresight?: number, sample?: boolean, network?: Source}} Entry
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

/** @param {Uint8Array} bytes */
const json = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** @param {Uint8Array} bytes */
function readSettings(bytes) {
  const settings = json(bytes);
  if (!FORMAT_VERSIONS.includes(settings.format_version)) return null;
  opening(settings.dice, WHITE); // throws unless they are dice
  if (settings.levels.some((/** @type {Entry} */ { id }) => id === settings.level)) return settings;
  throw new Error(`The settings start with the level "${settings.level}", but do not list it.`);
}

/**
 * Read the settings, and begin to load every bot. Each comes, or fails, with the files that it needs.
 * @param {Read} [read]
 * @returns {Promise<{levels: {id: string, name: string, bot: Promise<Bot>}[], first: number, adviser: Promise<Bot>,
 *   dice: Dice}>} `first` is the index of the level that was exported
 */
export async function openExport(read) {
  const settings = await loadFile("settings.json", readSettings, read);
  if (!settings) throw new Error("settings.json is of another version of the page.");

  /** @template Content @param {string} name @param {(bytes: Uint8Array) => Content} decode */
  const load = (name, decode) => loadFile(name, decode, read, settings.crc32?.[name]);
  /** @param {Source} source @returns {Promise<Network>} */
  async function network({ file, steps, objective }) {
    if (!steps) return load(file, readBotFile);
    const listing = await load(steps, json);
    return { metadata: { objective }, run: await load(file, (bytes) => readSteps(listing, bytes)) };
  }
  const value = network({ file: settings.value });

  /** @param {Entry} entry */
  async function bot({ kind, foresight, sample, network: own }) {
    if (kind === "random") return randomBot;
    if (kind === "greedy") return greedyBot;
    if (kind === "value") return valueBot(await (own ? network(own) : value), foresight);
    if (kind === "policy") return policyBot(await network(own ?? { file: settings.policy }), sample);
    throw new Error(`settings.json lists a level of the unknown kind "${kind}".`);
  }
  /** @type {Entry[]} */
  const entries = settings.levels;
  return {
    levels: entries.map((entry) => ({ id: entry.id, name: entry.name, bot: bot(entry) })),
    first: entries.findIndex(({ id }) => id === settings.level),
    adviser: value.then(valueBot),
    dice: settings.dice,
  };
}

/**
 * Every bot, or the first failure.
 * @param {Read} [read] in Node, pass `readFile` from "node:fs/promises"
 * @returns {Promise<Export>}
 */
export async function loadExport(read) {
  const opened = await openExport(read);
  const [adviser, ...bots] = await Promise.all([opened.adviser, ...opened.levels.map(({ bot }) => bot)]);
  const levels = opened.levels.map((level, index) => ({ ...level, bot: bots[index] }));
  return { levels, level: levels[opened.first], adviser, dice: opened.dice };
}
