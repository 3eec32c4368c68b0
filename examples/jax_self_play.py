"""Self-play Q(λ), jitted from end to end: python examples/jax_self_play.py [ROUNDS]

It needs the extra `jax`, and optax.
"""

import functools
import sys

import jax
import jax.numpy as jnp
import optax
from pgx.experimental import auto_reset

from rj_env import play_match
from rj_env.envs.pgx import RoughJustice, as_bot

GAMES, MOVES, WIDTH = 512, 8, 48  # a round plays this many moves in each game, and then learns from each move once
LAMBDA, UNIT, TEMPERATURE = 0.75, 20, 0.7  # a Q-value of 1 is UNIT points; moves are drawn by softmax, in points
SHAPES = {
    "face": (32, WIDTH),
    "totals": (16, WIDTH),
    "which": (6, WIDTH),
    "own": (WIDTH, WIDTH),
    "gather": (WIDTH, 2 * WIDTH),
    "share": (2 * WIDTH, WIDTH),
    "scores": (WIDTH, 8),
    "value": (2 * WIDTH, 1),
}
INNER = ("face", "own", "gather", "share")  # Muon trains these, and Adam the rest

env = RoughJustice(reward="dense")
step = jax.vmap(auto_reset(env.step, env.init))


def q_values(weights, observations):
    """The mover's points to come after each action, [n, 48]. One small network serves all six faces."""
    slots, totals = observations[:, :96].reshape(-1, 6, 16), observations[:, None, 96:]
    slots = jnp.concatenate([slots, slots * jnp.arange(1, 7)[:, None] / 3.5], axis=2)
    faces = jax.nn.relu(slots @ weights["face"] + totals @ weights["totals"] + weights["which"])
    board = jax.nn.relu(faces.mean(axis=1) @ weights["gather"])
    faces += jax.nn.relu(faces @ weights["own"] + (board @ weights["share"])[:, None])
    return (faces @ weights["scores"]).swapaxes(1, 2).reshape(-1, 48) + board @ weights["value"]


def legal_q_values(weights, states):
    return jnp.where(states.legal_action_mask, q_values(weights, states.observation), -jnp.inf)


def self_play(weights, states, key):
    """The next states, and each move's observation, action and λ-return, [MOVES, GAMES, ...]."""

    def move(states, key):
        choice, dice = jax.random.split(key)
        scores = legal_q_values(weights, states)
        actions = jax.random.categorical(choice, scores * UNIT / TEMPERATURE)
        after = step(states, actions, jax.random.split(dice, GAMES))
        rewards = after.rewards[jnp.arange(GAMES), states.current_player] / UNIT
        return after, (states.observation, actions, (rewards, after.terminated | after.truncated, scores.max(axis=1)))

    def look_back(later, move):
        rewards, ended, values = move
        returns = rewards - jnp.where(ended, 0, later)  # the next move is the other side's
        return LAMBDA * returns + (1 - LAMBDA) * values, returns

    states, (observations, actions, moves) = jax.lax.scan(move, states, jax.random.split(key, MOVES))
    _, returns = jax.lax.scan(look_back, legal_q_values(weights, states).max(axis=1), moves, reverse=True)
    return states, (observations, actions, returns)


def loss(weights, observations, actions, returns):
    return optax.huber_loss(q_values(weights, observations)[jnp.arange(GAMES), actions], returns).mean()


@functools.partial(jax.jit, static_argnames="rounds")
def train(key, rounds):
    muon, adam = (optax.linear_schedule(rate, 0, rounds * MOVES) for rate in (0.015, 0.003))
    optimiser = optax.partition(
        {True: optax.contrib.muon(muon), False: optax.adam(adam)}, {name: name in INNER for name in SHAPES}
    )

    def learn(learner, batch):
        weights, moments = learner
        updates, moments = optimiser.update(jax.grad(loss)(weights, *batch), moments, weights)
        return (optax.apply_updates(weights, updates), moments), None

    def one_round(carry, key):
        learner, states = carry
        states, batches = self_play(learner[0], states, key)
        return (jax.lax.scan(learn, learner, batches)[0], states), None

    dealing, playing, *drawing = jax.random.split(key, 2 + len(SHAPES))
    weights = {
        name: jax.random.normal(key, shape) * (1 if name in INNER else 0.1) / shape[0] ** 0.5
        for key, (name, shape) in zip(drawing, SHAPES.items(), strict=True)
    }
    start = (weights, optimiser.init(weights)), jax.vmap(env.init)(jax.random.split(dealing, GAMES))
    ((weights, _), _), _ = jax.lax.scan(one_round, start, jax.random.split(playing, rounds))
    return weights


if __name__ == "__main__":
    weights = train(jax.random.key(0), rounds=int(sys.argv[1]) if len(sys.argv) > 1 else 60)

    def learner(states):
        return q_values(weights, states.observation)

    print(play_match(as_bot(learner), "greedy", games=2000))
