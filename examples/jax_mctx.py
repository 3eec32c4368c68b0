"""Tree search with true chance nodes: python examples/jax_mctx.py [GAMES]. Needs the extra `jax`, and mctx.

It searches with the short-sighted values of `novice`, and then plays `novice`, which has them without search.
"""

import sys

import jax
import jax.numpy as jnp
import mctx

from rj_env import play_match
from rj_env.envs.pgx import RoughJustice, as_bot, make_baseline_model

SIMULATIONS = 48
TEMPERATURE = 3  # in points: the prior is the softmax of the model's scores over this
FIRST_ROLL = 36

env = RoughJustice()
model = make_baseline_model("novice")


def choose(params, key, actions, node):
    """From a position to the chance node of a move. A roll has six outcomes, and any other move has one."""
    states, scores = node
    possible = (actions[:, None] >= FIRST_ROLL) | (jnp.arange(6) == 0)
    values = scores[jnp.arange(len(actions)), actions]
    output = mctx.DecisionRecurrentFnOutput(chance_logits=jnp.where(possible, 0, -jnp.inf), afterstate_value=values)
    return output, (states, actions)


def throw(params, key, outcomes, node):
    """From a chance node to the position after one of its outcomes."""
    before, actions = node
    states = jax.vmap(env.play)(before, actions, outcomes + 1)
    logits, values, node = evaluate(states)
    # Values are final margins, so no reward is added. They change sign with the mover, who stays once a game is over.
    discounts = jnp.where(states.current_player == before.current_player, 1.0, -1.0)
    rewards = jnp.zeros_like(values)
    return mctx.ChanceRecurrentFnOutput(action_logits=logits, value=values, reward=rewards, discount=discounts), node


def evaluate(states):
    """A position's prior, its value for the mover, and its node."""
    scores, _ = model(states.observation)
    return scores / TEMPERATURE, scores.max(axis=1), (states, scores)


def search(states):
    """Each move's share of the visits, [n, 48]."""
    logits, values, node = evaluate(states)
    root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=node)
    return mctx.stochastic_muzero_policy(
        None, jax.random.key(0), root, choose, throw, SIMULATIONS, ~states.legal_action_mask, dirichlet_fraction=0.0
    ).action_weights


if __name__ == "__main__":
    print(play_match(as_bot(search, batch=16), "novice", games=int(sys.argv[1]) if len(sys.argv) > 1 else 64))
