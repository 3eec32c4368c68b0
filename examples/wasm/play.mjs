// Two exported bots play each other as WebAssembly. It prints saved games. A browser differs only in reading the file.
//
//   rj export novice --format c --name easy --out .
//   rj export expert --format c --name hard --out .
//   python -m ziglang cc -target wasm32-freestanding -O2 -msimd128 -s -fvisibility=default -rdynamic -Wl,--no-entry \
//     easy.c hard.c rules.c -o bots.wasm
//   node play.mjs bots.wasm > games.jsonl && rj replay games.jsonl
//
// For a bot that needs libm, give -target wasm32-wasi -mexec-model=reactor instead.

import { readFile } from "node:fs/promises";

const [ACTIONS, FIRST_ROLL] = [48, 36];
const MOVER = 72; // its byte in rj_game
const MOST_MOVES = 1000; // both sides may roll for ever

const { instance } = await WebAssembly.instantiate(await readFile(process.argv[2]));
const c = /** @type {Record<string, (...numbers: number[]) => number>} */ (instance.exports);

// A pointer is an offset into the module's memory. One more page of that holds all that is passed.
const memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
const page = memory.grow(1) * 65536;
const [game, text, position, scores, random] = [0, 1, 2, 3, 4].map((slot) => page + 256 * slot);
const { buffer } = memory;
const bytes = new Uint8Array(buffer);

function notation() {
  c.rj_format(game, text);
  return String.fromCharCode(...bytes.subarray(text, bytes.indexOf(0, text)));
}

function bestMove() {
  c.rj_view(game, position);
  [c.easy_scores, c.hard_scores][bytes[game + MOVER]](position, scores);
  const numbers = new Float32Array(buffer, scores, ACTIONS);
  return numbers.indexOf(Math.max(...numbers));
}

function savedGame() {
  c.rj_deal(game, 12, random);
  const start = notation();
  const moves = [];
  while (!c.rj_is_over(game) && moves.length < MOST_MOVES) {
    const [action, rolled] = [bestMove(), c.rj_throw(random)];
    c.rj_play(game, action, rolled);
    moves.push([action, action >= FIRST_ROLL ? rolled : null]);
  }
  const ending = { final: notation(), scores: [0, 1].map((colour) => c.rj_points(game, colour)) };
  return { version: 2, white: "easy", black: "hard", start, moves, ...ending, truncated: !c.rj_is_over(game) };
}

new BigUint64Array(buffer, random, 1)[0] = 0n; // the seed
for (let count = 0; count < 10; count++) console.log(JSON.stringify(savedGame()));
