/** Players. They give the same scores as the Python bots of the same names. */

import { actionScores, positionValue } from "./networks.js";
import { PIPS, ROLL, isOver, kindOf, legalActions, margin, play } from "./rules.js";

/**
 * @import { Network } from "./networks.js"
 * @import { Position, Random } from "./rules.js"
 *
 * @typedef {object} Bot
 * @property {(position: Position) => Map<number, number>} analyse the score of each legal action; higher is better
 * @property {(position: Position, random?: Random) => number} choose the action to play
 */

/**
 * @param {(position: Position, actions: number[]) => number[]} score
 * @param {(scores: number[], best: number) => number[]} weigh how likely each action is, up to a factor
 * @returns {Bot}
 */
function bot(score, weigh) {
  return {
    analyse(position) {
      const actions = legalActions(position);
      return new Map(score(position, actions).map((value, index) => [actions[index], value]));
    },
    choose(position, random = Math.random) {
      if (isOver(position)) throw new RangeError("The game is over, so there is no move.");
      const actions = legalActions(position);
      const scores = score(position, actions);
      if (scores.some(Number.isNaN)) throw new RangeError("The network fails in this position: it gives no number.");
      let total = 0;
      const summed = weigh(scores, Math.max(...scores)).map((weight) => (total += weight));
      const draw = random() * total;
      return actions[summed.findIndex((sum) => sum > draw)];
    },
  };
}

/** @type {Record<"anyBest" | "firstBest" | "softmax", Parameters<typeof bot>[1]>} */
const WEIGH = {
  anyBest: (scores, best) => scores.map((value) => Number(value === best)),
  firstBest: (scores, best) => scores.map((_, index) => Number(index === scores.indexOf(best))),
  softmax: (scores, best) => scores.map((value) => Math.exp(value - best)),
};

/** Uniform over the legal actions. */
export const randomBot = bot((_, actions) => actions.map(() => 0), WEIGH.anyBest);

/** The best margin right after its move; ties at random. */
export const greedyBot = bot(
  (position, actions) => actions.map((action) => margin(play(position, action, 1), position.mover)),
  WEIGH.anyBest,
);

/**
 * Looks one move ahead with a value network. A score is the mover's expected final margin or, if the network's
 * objective is "win", their chance of winning less that of losing.
 * @param {Network} network
 * @param {number} [foresight] the share of the points still to come that it counts; less plays worse
 */
export function valueBot(network, foresight = 1) {
  /** @param {Position} next */
  const worth = (next) => -positionValue(network, next, foresight);
  /** @param {Position} position @param {number} action */
  const average = (position, action) => {
    const outcomes = kindOf(action) === ROLL ? PIPS : [0];
    return outcomes.reduce((sum, rolled) => sum + worth(play(position, action, rolled)), 0) / outcomes.length;
  };
  return bot((position, actions) => actions.map((action) => average(position, action)), WEIGH.firstBest);
}

/**
 * Plays by a policy's logits or a Q-network's values.
 * @param {Network} network
 * @param {boolean} [sample] whether to draw a move by their softmax instead of playing the best
 */
export function policyBot(network, sample = false) {
  return bot(
    (position, actions) => {
      const scores = actionScores(network, position);
      return actions.map((action) => scores[action]);
    },
    sample ? WEIGH.softmax : WEIGH.firstBest,
  );
}
