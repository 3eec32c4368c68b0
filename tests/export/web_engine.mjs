// Answers questions with the modules of an exported folder, for test_web_engine.py to compare with Python's answers.
//
//   node web_engine.mjs FOLDER QUESTION < texts.json      a bot file's path as the question asks for its moves

import { readFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

/** @import { Level } from "../../training/rj_training/export/page/engine/levels.js" */

const [folder, question] = process.argv.slice(2);
const modules = ["rules", "notation", "observation", "levels", "bots", "bot-file"];
const [rules, { parse, write, inWords }, { observe }, { loadExport }, bots, { readBotFile }] = await Promise.all(
  modules.map((name) => import(`${pathToFileURL(folder)}/engine/${name}.js`)),
);
/** @type {{levels: Level[], level: Level, dice: unknown}} */
const { levels, level: exported, dice } = await loadExport(readFile);
const DRAWS = [0.01, 0.35, 0.62, 0.99];

/** @param {Level} level @param {string} text */
function played({ id, bot }, text) {
  const position = parse(text);
  const choose = (/** @type {number} */ draw) => bot.choose(position, () => draw);
  // Each choice of these takes a whole look ahead. The smaller value networks try every draw with the same code.
  const choices = ["novice", "club", "expert"].includes(id) ? DRAWS.slice().fill(choose(0.99)) : DRAWS.map(choose);
  return { scores: [...bot.analyse(position)], choices };
}

/** @type {Record<string, (text: string) => unknown>} */
const ANSWERS = {
  rules(text) {
    const position = parse(text);
    /** @type {number[]} */
    const actions = rules.legalActions(position);
    return {
      over: rules.isOver(position),
      scores: [rules.score(position, 0), rules.score(position, 1)],
      moves: actions.map((action) => [
        action,
        inWords(position.mover, action),
        rules.gain(position, action),
        write(rules.play(position, action, 1 + ((action + text.length) % 6))),
      ]),
      text: write(position),
      observation: [...observe(position)],
    };
  },
  notation(text) {
    try {
      return write(parse(text));
    } catch (error) {
      if (error instanceof SyntaxError) return null;
      throw error;
    }
  },
  opening: (text) => write(rules.opening(dice, 0, () => Number(text))),
  exported: (text) => played(exported, text),
  levels: (text) => Object.fromEntries(levels.map((level) => [level.id, played(level, text)])),
};

if (question.endsWith(".safetensors")) {
  const file = readBotFile(await readFile(question));
  const bot = bots[`${file.metadata.kind}Bot`](file);
  ANSWERS[question] = (text) => played({ id: "bot", name: "", bot }, text);
}

const texts = /** @type {string[]} */ (await json(process.stdin));
console.log(JSON.stringify(texts.map(ANSWERS[question])));
