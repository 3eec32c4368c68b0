// An exported bot plays White against a random Black.
//
//   npm install
//   node play.mjs bot.onnx [dice]
//
// The file says which moves are legal, so a frontend only has to move the dice and add up the score.

import process from "node:process";
import { readFile } from "node:fs/promises";
import { InferenceSession, Tensor } from "onnxruntime-web";

/**
 * Colours are 0 for White and 1 for Black, and faces are 0 to 5.
 * @typedef {object} Game
 * @property {number[][][]} columns By the square's colour and face: the dice's colours, from bottom to top.
 * @property {number[][]} loose By colour and face: how many such dice are loose.
 * @property {number} mover
 */

const NAMES = ["White", "Black"];
const FACES = [0, 1, 2, 3, 4, 5];
const [PLACE, STACK_ON_OWN, ROLL] = [0, 1, 3];
const ILLEGAL = -1e9;
const BONUS = 10;

/** @param {number} count */
const randomBelow = (count) => Math.floor(Math.random() * count);

/**
 * @param {number} dice
 * @returns {Game}
 */
function newGame(dice) {
  const loose = NAMES.map(() => FACES.map(() => 0));
  for (const counts of loose) {
    for (let die = 0; die < dice; die++) counts[randomBelow(6)] += 1;
  }
  return { columns: NAMES.map(() => FACES.map(() => [])), loose, mover: randomBelow(2) };
}

/**
 * The file's 48 scores for the side to move.
 * @param {InferenceSession} session
 * @param {Game} game
 */
async function moveScores(session, { columns, loose, mover }) {
  const sides = [mover, 1 - mover];
  const squares = sides.flatMap((colour) => columns[colour]);
  const planes = [
    ...squares.map((column) => column.length),
    ...squares.map((column) => Number(column.at(-1) === 1 - mover)),
    ...sides.flatMap((colour) => loose[colour]),
  ];
  const position = new Tensor("int64", BigInt64Array.from(planes, BigInt), [1, 3, 2, 6]);
  const { scores } = await session.run({ position });
  return Array.from(/** @type {Float32Array} */ (scores.data));
}

/**
 * Makes a legal move, and says what happened.
 * @param {Game} game
 * @param {number} action
 */
function play(game, action) {
  const { mover } = game;
  const kind = Math.floor(action / 12);
  const colour = action % 12 < 6 ? mover : 1 - mover;
  const face = action % 6;
  const die = `a ${NAMES[colour].toLowerCase()} ${face + 1}`;
  game.loose[colour][face] -= 1;
  game.mover = 1 - mover;
  if (kind === ROLL) {
    const rolled = randomBelow(6);
    game.loose[colour][rolled] += 1;
    return `roll ${die} and get ${rolled + 1}`;
  }
  const square = kind === PLACE ? colour : kind === STACK_ON_OWN ? mover : 1 - mover;
  game.columns[square][face].push(colour);
  return kind === PLACE ? `place ${die}` : `stack ${die} on ${NAMES[square]}'s square`;
}

/** @param {number[]} counts */
const isOut = (counts) => counts.every((count) => count === 0);

/**
 * @param {Game} game
 * @param {number} colour
 */
function points({ columns, loose }, colour) {
  const worths = columns.flatMap((row) =>
    row.map((column, face) => (column.at(-1) === colour ? column.length * (face + 1) : 0)),
  );
  return worths.reduce((sum, worth) => sum + worth, isOut(loose[colour]) ? BONUS : 0);
}

const [path, diceText = "12"] = process.argv.slice(2);
const dice = Number(diceText);
if (!path || !Number.isInteger(dice) || dice < 1 || dice > 24) {
  console.error("Usage: node play.mjs BOT.onnx [dice a side, 1 to 24]");
  process.exit(2);
}

const session = await InferenceSession.create(await readFile(path));
const game = newGame(dice);
const thrown = game.loose.map((counts) => counts.map((count, face) => String(face + 1).repeat(count)).join(""));
console.log(`-,-,-,-,-,-/-,-,-,-,-,- ${thrown.join("/")} ${"wb"[game.mover]}`);

while (!game.loose.some(isOut)) {
  const { mover } = game;
  const scores = await moveScores(session, game);
  const legal = [...scores.keys()].filter((action) => scores[action] > ILLEGAL);
  const action = mover === 0 ? scores.indexOf(Math.max(...scores)) : legal[randomBelow(legal.length)];
  console.log(`${NAMES[mover]} plays ${action}: ${play(game, action)}`);
}
console.log(`White ${points(game, 0)}, Black ${points(game, 1)}`);
await session.release();
