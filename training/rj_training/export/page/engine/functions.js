/**
 * The functions that a network's steps apply number by number, under the names of their ONNX operators.
 *
 * Each takes the operator's inputs, and then its attributes in alphabetical order. The export reads the names from this
 * file, and tries each network with their twins in steps/interpreter.py. On infinities and NaN they do as torch does.
 */

/** Abramowitz and Stegun's formula 7.1.26, which is good to 1.5e-7. @param {number} x */
function erf(x) {
  const t = 1 / (1 + 0.3275911 * Math.abs(x));
  const series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return Math.sign(x) * (1 - series * Math.exp(-x * x));
}

/** @param {number} x */
const withinOne = (x) => Math.min(Math.max(x, 0), 1);
/** @param {number} x */
const softplus = (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));

/** @type {Record<string, (...numbers: number[]) => number>} */
export const FUNCTIONS = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Mul: (a, b) => a * b,
  Div: (a, b) => a / b,
  Mod: (a, b, fmod) => (a % b) + (!fmod && (a % b) * b < 0 ? b : 0),
  Pow: (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b),
  Max: (a, b) => Math.max(a, b),
  Min: (a, b) => Math.min(a, b),

  Abs: (x) => Math.abs(x),
  Neg: (x) => -x,
  Sign: (x) => Math.sign(x) || 0,
  Reciprocal: (x) => 1 / x,
  Floor: (x) => Math.floor(x),
  Ceil: (x) => Math.ceil(x),
  Round: (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)), // halves go to the even side
  Sqrt: (x) => Math.sqrt(x),
  Exp: (x) => Math.exp(x),
  Log: (x) => Math.log(x),
  Sin: (x) => Math.sin(x),
  Cos: (x) => Math.cos(x),
  Atan: (x) => Math.atan(x),
  Erf: (x) => erf(x),

  Relu: (x) => Math.max(x, 0),
  LeakyRelu: (x, alpha) => (x < 0 ? alpha * x : x),
  PRelu: (x, slope) => (x < 0 ? slope * x : x),
  Elu: (x, alpha) => (x < 0 ? alpha * Math.expm1(x) : x),
  Celu: (x, alpha) => (x < 0 ? alpha * Math.expm1(x / alpha) : x),
  Selu: (x, alpha, gamma) => gamma * (x < 0 ? alpha * Math.expm1(x) : x),
  Tanh: (x) => Math.tanh(x),
  Sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  HardSigmoid: (x, alpha, beta) => withinOne(alpha * x + beta),
  HardSwish: (x) => x * withinOne(x / 6 + 0.5),
  Softplus: (x) => softplus(x),
  Softsign: (x) => x / (1 + Math.abs(x)),
  Mish: (x) => x * Math.tanh(softplus(x)),

  Equal: (a, b) => Number(a === b),
  Less: (a, b) => Number(a < b),
  LessOrEqual: (a, b) => Number(a <= b),
  Greater: (a, b) => Number(a > b),
  GreaterOrEqual: (a, b) => Number(a >= b),
  IsNaN: (x) => Number(Number.isNaN(x)),
  IsInf: (x, negative, positive) => Number(x === -Infinity) * negative + Number(x === Infinity) * positive,
  Not: (x) => Number(x === 0),
  And: (a, b) => a & b,
  Or: (a, b) => a | b,
  Xor: (a, b) => a ^ b,
  Where: (condition, a, b) => (condition ? a : b),

  // No operator, but a part of each look-up: where an entry of a table is. A negative index counts from the end.
  Address: (first, index, length, stride) => (index < -length || index >= length ? NaN :
    first + stride * (index < 0 ? index + length : index)),
};
