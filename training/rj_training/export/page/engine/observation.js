/** What a policy network sees: 112 numbers from the mover's side, 16 for each face and 16 for the totals. */

import { FULL, PIPS, columnPoints, left, topColour } from "./rules.js";

/** @import { Position } from "./rules.js" */

export const OBSERVATION_VERSION = 0;

/** @param {Position} position */
export function observe(position) {
  const sides = [position.mover, position.mover ^ 1];
  const numbers = [];
  for (const pips of PIPS) {
    for (const colour of sides) {
      const column = position.columns[colour][pips - 1];
      const sign = topColour(column) === position.mover ? 1 : -1;
      const open = column.length > 0 && column.length < FULL;
      numbers.push(open ? sign : 0, ...[2, 3, FULL].map((height) => Number(column.length === height)));
    }
    for (const colour of sides) {
      const count = position.loose[colour][pips - 1];
      numbers.push(...[1, 2, 3].map((least) => Number(count >= least)), Math.max(count - 3, 0) / 4);
    }
  }
  const [own, others] = sides.map((colour) => left(position, colour));
  for (const count of [own, others]) {
    numbers.push(count / 8, ...[1, 2, 3, 4, 6].map((few) => Number(count <= few)), count % 2);
  }
  numbers.push((columnPoints(position, sides[0]) - columnPoints(position, sides[1])) / 32, (others - own) / 4);
  return Float32Array.from(numbers);
}
