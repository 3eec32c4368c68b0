/**
 * The rules of Rough Justice. Positions are plain objects that nothing here changes.
 *
 * A colour is 0 for White and 1 for Black. An action is `kind * 12 + die * 6 + pips - 1`, where `die` is 0 for the
 * mover's colour and 1 for the other side's.
 *
 * @typedef {object} Position
 * @property {string[][]} columns `columns[colour][pips - 1]` is that square's dice from bottom to top, such as "wbb"
 * @property {number[][]} loose `loose[colour][pips - 1]` is how many such dice are loose
 * @property {number} mover the colour to move
 *
 * @typedef {object} Move an action, spelled out
 * @property {number} colour of the die
 * @property {number} pips
 * @property {number | null} square the colour of the square that the die goes to; null for a roll
 *
 * @typedef {number | {white: number, black: number, spread: number}} Dice a side, or each colour's, to both of which a
 *   game adds the same 0 to `spread` more
 *
 * @typedef {() => number} Random uniform in [0, 1), like `Math.random`
 */

export const WHITE = 0;
export const BLACK = 1;
export const COLOURS = [WHITE, BLACK];
export const LETTERS = "wb";
export const PIPS = [1, 2, 3, 4, 5, 6];
export const FULL = 4;
export const BONUS = 10;
export const MAX_DICE = 24;
export const ACTIONS = 48;
export const [PLACE, STACK_ON_OWN, STACK_ON_OTHER, ROLL] = [0, 1, 2, 3];

/** @param {Random} [random] */
export function throwDie(random = Math.random) {
  return 1 + Math.floor(random() * 6);
}

/**
 * A freshly thrown game.
 * @param {Dice} dice
 * @param {number} mover
 * @param {Random} [random]
 * @returns {Position}
 */
export function opening(dice, mover, random = Math.random) {
  const more = typeof dice === "object" && dice.spread ? Math.floor(random() * (dice.spread + 1)) : 0;
  const counts = typeof dice === "object" ? [dice.white + more, dice.black + more] : [dice, dice];
  for (const count of counts) {
    if (!Number.isInteger(count) || count < 1 || count > MAX_DICE) {
      throw new RangeError(`A side has 1 to ${MAX_DICE} dice, not ${count}.`);
    }
  }
  if (!COLOURS.includes(mover)) throw new RangeError(`The mover is 0 for White or 1 for Black, not ${mover}.`);
  const loose = counts.map((length) => {
    const thrown = Array.from({ length }, () => throwDie(random));
    return PIPS.map((pips) => thrown.filter((die) => die === pips).length);
  });
  return { columns: COLOURS.map(() => PIPS.map(() => "")), loose, mover };
}

/** How many dice of a colour are loose. @param {Position} position @param {number} colour */
export function left(position, colour) {
  return position.loose[colour].reduce((sum, count) => sum + count);
}

/** How many dice a colour has, loose or on the board. @param {Position} position @param {number} colour */
export function owned(position, colour) {
  const onBoard = [...position.columns.flat().join("")];
  return left(position, colour) + onBoard.filter((letter) => letter === LETTERS[colour]).length;
}

/** The colour on top of a column, or null if it is empty. @param {string} column */
export function topColour(column) {
  return column ? LETTERS.indexOf(column[column.length - 1]) : null;
}

/** The game ends the moment that all dice of one colour are on the board. @param {Position} position */
export function isOver(position) {
  return COLOURS.some((colour) => left(position, colour) === 0);
}

/** @param {number} action */
export function kindOf(action) {
  return Math.floor(action / 12);
}

/** @param {number} mover @param {number} action @returns {Move} */
export function moveOf(mover, action) {
  const colour = mover ^ (Math.floor(action / 6) % 2);
  return { colour, pips: (action % 6) + 1, square: [colour, mover, mover ^ 1, null][kindOf(action)] };
}

/** @param {Position} position @param {number} action */
function isLegal(position, action) {
  if (!Number.isInteger(action) || action < 0 || action >= ACTIONS || isOver(position)) return false;
  const { colour, pips, square } = moveOf(position.mover, action);
  if (position.loose[colour][pips - 1] === 0) return false;
  if (square === null) return true;
  const height = position.columns[square][pips - 1].length;
  return kindOf(action) === PLACE ? height === 0 : height > 0 && height < FULL;
}

/** In ascending order; empty when the game is over. @param {Position} position */
export function legalActions(position) {
  return [...Array(ACTIONS).keys()].filter((action) => isLegal(position, action));
}

/**
 * The next position.
 * @param {Position} position
 * @param {number} action
 * @param {number} [rolled] the outcome of a roll, 1 to 6; other moves do not read it
 * @returns {Position}
 */
export function play(position, action, rolled = 0) {
  if (!isLegal(position, action)) {
    throw new RangeError(`Action ${action} is illegal. The legal actions are [${legalActions(position)}].`);
  }
  const { colour, pips, square } = moveOf(position.mover, action);
  const columns = position.columns.map((squares) => [...squares]);
  const loose = position.loose.map((counts) => [...counts]);
  loose[colour][pips - 1] -= 1;
  if (square !== null) columns[square][pips - 1] += LETTERS[colour];
  else if (PIPS.includes(rolled)) loose[colour][rolled - 1] += 1;
  else throw new RangeError(`Action ${action} is a roll, and needs its outcome: 1 to 6.`);
  return { columns, loose, mover: position.mover ^ 1 };
}

/** Pips times height, over the columns with `colour` on top. @param {Position} position @param {number} colour */
export function columnPoints(position, colour) {
  let points = 0;
  for (const squares of position.columns) {
    for (const pips of PIPS) {
      if (topColour(squares[pips - 1]) === colour) points += pips * squares[pips - 1].length;
    }
  }
  return points;
}

/** It goes to the colour that is out, whoever moved its last die. @param {Position} position @param {number} colour */
export function bonus(position, colour) {
  return left(position, colour) === 0 ? BONUS : 0;
}

/** @param {Position} position @param {number} colour */
export function score(position, colour) {
  return columnPoints(position, colour) + bonus(position, colour);
}

/** A colour's total less the other side's. @param {Position} position @param {number} colour */
export function margin(position, colour) {
  return score(position, colour) - score(position, colour ^ 1);
}

/** How much a move changes the mover's margin at once. @param {Position} position @param {number} action */
export function gain(position, action) {
  return margin(play(position, action, 1), position.mover) - margin(position, position.mover);
}
