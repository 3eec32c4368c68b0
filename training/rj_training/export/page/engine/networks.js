/** What a network makes of a position, whether it came as a bot file or as steps. */

import { observe } from "./observation.js";
import { FULL, MAX_DICE, PIPS, isOver, left, margin, topColour } from "./rules.js";

/**
 * @import { BotFile } from "./bot-file.js"
 * @import { Position } from "./rules.js"
 *
 * @typedef {object} Steps a network from steps.js, which leads from the observation to its scores, or to its value
 * @property {{objective?: string}} metadata
 * @property {(observation: Float32Array) => number[]} run
 *
 * @typedef {BotFile | Steps} Network
 */

/** @param {number} unit */
const relu = (unit) => Math.max(unit, 0);

/**
 * Run the dense layers, with `activation` between them.
 * @param {BotFile["tensors"]} tensors @param {Float32Array} units @param {(unit: number) => number} activation
 */
function dense(tensors, units, activation) {
  for (let layer = 0; `layers.${layer}.weight` in tensors; layer++) {
    const weight = tensors[`layers.${layer}.weight`];
    const inputs = layer ? units.map(activation) : units;
    units = tensors[`layers.${layer}.bias`].map((sum, output) => {
      const row = output * inputs.length;
      for (let input = 0; input < inputs.length; input++) sum += weight[row + input] * inputs[input];
      return sum;
    });
  }
  return units;
}

/** A policy's score for each of the 48 actions, legal or not. @param {Network} network @param {Position} position */
export function actionScores(network, position) {
  let seen = observe(position);
  if ("run" in network) return network.run(seen);
  const { metadata, tensors } = network;
  const { mean, deviation, limit } = tensors;
  if (mean) seen = seen.map((unit, i) => Math.min(Math.max((unit - mean[i]) / deviation[i], -limit[i]), limit[i]));
  return dense(tensors, seen, metadata.activation === "tanh" ? Math.tanh : relu);
}

// A value network begins by summing 13 of its rows. A column's shape is twice its height, plus 1 if the other side is
// on top and can still be covered. Two started columns of one face are interchangeable, which leaves 43 pairs.
const SHAPES = [0, 2, 3, 4, 5, 6, 7, 8];
/** @param {number} own @param {number} others */
const pairCode = (own, others) => (others > 0 && others < own ? others * 10 + own : own * 10 + others);
const PAIRS = [...new Set(SHAPES.flatMap((own) => SHAPES.map((others) => pairCode(own, others))))];
const [FEW, MANY] = [4, 8]; // how many loose counts the two kinds of row tell apart
const FIRST_LOOSE_ROW = 6 * PAIRS.length * FEW * FEW;
const FIRST_TOTAL_ROW = FIRST_LOOSE_ROW + 6 * MANY * MANY;
const ROW_COUNT = FIRST_TOTAL_ROW + MAX_DICE * MAX_DICE;

/** @param {Position} position */
function pickRows(position) {
  const sides = [position.mover, position.mover ^ 1];
  const rows = [FIRST_TOTAL_ROW + (left(position, sides[0]) - 1) * MAX_DICE + left(position, sides[1]) - 1];
  for (const pips of PIPS) {
    const face = pips - 1;
    const [ownShape, othersShape] = sides.map((colour) => {
      const column = position.columns[colour][face];
      return 2 * column.length + Number(column.length < FULL && topColour(column) === sides[1]);
    });
    const pair = face * PAIRS.length + PAIRS.indexOf(pairCode(ownShape, othersShape));
    const [own, others] = sides.map((colour) => position.loose[colour][face]);
    rows.push(
      (pair * FEW + Math.min(own, FEW - 1)) * FEW + Math.min(others, FEW - 1),
      FIRST_LOOSE_ROW + (face * MANY + Math.min(own, MANY - 1)) * MANY + Math.min(others, MANY - 1),
    );
  }
  return rows;
}

/** @param {BotFile} file @param {Position} position */
function rowsOutputs({ tensors }, position) {
  const { rows } = tensors;
  const sums = new Float32Array(rows.length / ROW_COUNT);
  for (const row of pickRows(position)) {
    for (let unit = 0; unit < sums.length; unit++) sums[unit] += rows[row * sums.length + unit];
  }
  return dense(tensors, sums.map(relu), relu);
}

const LEAD_UNIT = 10; // points; a network of rows for the win says how much a lead of this size counts

/**
 * The mover's expected final margin or, from a network for the win, their chance of winning less that of losing.
 * @param {Network} network
 * @param {Position} position live or finished
 * @param {number} foresight the share of the points still to come that counts
 */
export function positionValue(network, position, foresight) {
  const [lead, forWin] = [margin(position, position.mover), network.metadata.objective === "win"];
  if (isOver(position)) return forWin ? Math.sign(lead) : lead;
  const [first, second] = "run" in network ? network.run(observe(position)) : rowsOutputs(network, position);
  if (!forWin) return lead + foresight * first;
  return "run" in network ? first : Math.tanh(first + (second * lead) / LEAD_UNIT);
}
