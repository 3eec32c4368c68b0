"""Q(λ) by self-play in one `jit`, with several seeds under `vmap`, in the style of PureJaxRL.

    python examples/purejax_q_lambda.py --task suite-v1 --seeds 0 1 2 --out results/jax
    rj compare results/jax published-v3 --out report

It needs the extra `jax`, and: pip install flax optax jax2onnx
"""

import argparse
import contextlib
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.training.train_state import TrainState
from jax2onnx import to_onnx
from pgx.experimental import auto_reset

from rj_env.bots import from_onnx
from rj_env.envs.pgx import RoughJustice
from rj_env.tasks import SUITES, load_task

CONFIG = {
    "NUM_ENVS": 128,
    "NUM_STEPS": 8,  # moves in each game, between two updates
    "NUM_MINIBATCHES": 8,
    "NUM_EPOCHS": 1,
    "LR": 6e-3,  # decays linearly to zero
    "LAMBDA": 0.9,
    "ROLL_LAMBDA": 0.4,  # through a roll, where most of the TD error is luck
    "TEMPERATURE": 0.025,  # moves are drawn by the softmax of Q
    "EPSILON": 0.02,
    "WIDTH": 96,
}
FIRST_ROLL = 36  # the actions from here on are rolls
POINTS = 20  # the margin that a Q-value of 1 stands for


class QNetwork(nn.Module):
    """From observations [n, 112 or 128] to Q [n, 48]. The faces play alike, so one small network serves all six."""

    width: int

    @nn.compact
    def __call__(self, obs):
        def dense(name, units, scale=1 / 3):
            return nn.Dense(units, kernel_init=nn.initializers.variance_scaling(scale, "fan_in", "uniform"), name=name)

        def table(name, rows):
            return nn.Embed(rows, self.width, embedding_init=nn.initializers.zeros, name=name)

        faces, totals = obs[:, :96].reshape(-1, 6, 16), obs[:, 96:112]
        # A face's situation is numbered by its two columns, of 8 kinds each, and by each side's loose dice up to 3.
        column, loose, started = np.float32([-0.5, 2, 4, 7]), np.float32([1, 1, 1, 0]), np.float32([1.5, 0, 0, 0])
        numbers = faces * np.r_[column, 8 * column, 64 * loose, 256 * loose]
        situations = (numbers + jnp.abs(faces) * np.r_[started, 8 * started, 0 * loose, 0 * loose]).astype(int).sum(2)
        if obs.shape[1] > 112:  # each face's points, and then the bonus and the height
            points, totals = obs[:, 112:118, None], jnp.concatenate([totals, obs[:, 118:122]], axis=1)
            heights = obs[:, 119:122].argmax(axis=1)[:, None]
            x = table("situations", 3 * 1024)(situations + 1024 * heights) + table("worths", 1024)(situations) * points
            x += self.param("points", nn.initializers.normal(0.1), (self.width,)) * points
        else:
            points = np.arange(1, 7, dtype=np.float32)[:, None] / 4
            x = table("situations", 1024)(situations) + self.param(
                "faces", nn.initializers.normal(0.1), (6, self.width)
            )
        x += dense("inner_face", self.width)(jnp.concatenate([faces, faces * points], axis=2))
        x = nn.relu(x + dense("inner_totals", self.width)(totals)[:, None])
        board = dense("inner_share", self.width)(nn.relu(dense("inner_gather", 128)(x.mean(axis=1))))
        x += nn.relu(dense("inner_own", self.width)(x) + board[:, None])
        advantages = dense("advantages", 8, scale=0.01)(x).swapaxes(1, 2).reshape(-1, 48)
        return dense("value", 1, scale=0.01)(x.mean(axis=1)) + 0.3 * advantages


class Transition(NamedTuple):
    """The reward and Q are the mover's."""

    obs: jax.Array
    action: jax.Array
    reward: jax.Array
    sign: jax.Array  # what the next Q counts for: -1, as it is the other side's, or 0 once the game has ended
    q: jax.Array
    max_q: jax.Array


def make_optimiser(config):
    """Muon for the inner matrices, and Adam for the rest."""
    lr = optax.linear_schedule(
        config["LR"], 0, config["NUM_UPDATES"] * config["NUM_EPOCHS"] * config["NUM_MINIBATCHES"]
    )
    muon = optax.contrib.muon(lambda count: 5 * lr(count), ns_steps=4, beta=0.85)

    def is_inner(path, weight):
        return "inner" in jax.tree_util.keystr(path) and weight.ndim == 2

    return optax.partition({True: muon, False: optax.adam(lr, b2=0.99)}, lambda p: jax.tree.map_with_path(is_inner, p))


def make_train(config, env, network):
    step = jax.vmap(auto_reset(env.step, env.init))
    envs = jnp.arange(config["NUM_ENVS"])

    def legal_q(params, env_state):
        return jnp.where(env_state.legal_action_mask, network.apply(params, env_state.observation), -jnp.inf)

    def update_step(runner_state, rng):
        train_state, env_state = runner_state

        # Play: the network moves for both sides, so every move is an example.
        def env_step(env_state, rng):
            rng_action, rng_explore, rng_step = jax.random.split(rng, 3)
            q = legal_q(train_state.params, env_state)
            explores = jax.random.bernoulli(rng_explore, config["EPSILON"], (len(envs), 1))
            logits = jnp.where(explores & env_state.legal_action_mask, 0, q / config["TEMPERATURE"])
            action = jax.random.categorical(rng_action, logits)
            after = step(env_state, action, jax.random.split(rng_step, len(envs)))
            reward = after.rewards[envs, env_state.current_player] * config["REWARD_SCALE"]
            sign = jnp.where(after.terminated | after.truncated | (after.game != env_state.game), 0.0, -1.0)
            return after, Transition(env_state.observation, action, reward, sign, q[envs, action], q.max(axis=1))

        rng_play, rng_learn = jax.random.split(rng)
        env_state, batch = jax.lax.scan(env_step, env_state, jax.random.split(rng_play, config["NUM_STEPS"]))

        # The λ-returns: the reward, and then the next best Q, corrected by the error of the move made there.
        def look_back(following, move):
            target = move.reward + move.sign * following
            trace = jnp.where(move.action >= FIRST_ROLL, config["ROLL_LAMBDA"], config["LAMBDA"])
            return move.max_q + trace * (target - move.q), target

        _, targets = jax.lax.scan(look_back, legal_q(train_state.params, env_state).max(axis=1), batch, reverse=True)
        obs, actions, targets = (jax.lax.collapse(x, 0, 2) for x in (batch.obs, batch.action, targets))

        # Learn.
        def update_minibatch(train_state, rows):
            def loss_fn(params):
                q = jnp.take_along_axis(network.apply(params, obs[rows]), actions[rows, None], axis=1)
                return jnp.mean((q[:, 0] - targets[rows]) ** 2)

            return train_state.apply_gradients(grads=jax.grad(loss_fn)(train_state.params)), None

        epochs = jax.random.split(rng_learn, config["NUM_EPOCHS"])
        minibatches = jax.vmap(lambda rng: jax.random.permutation(rng, len(targets)))(epochs)
        minibatches = minibatches.reshape(config["NUM_EPOCHS"] * config["NUM_MINIBATCHES"], -1)
        return (jax.lax.scan(update_minibatch, train_state, minibatches)[0], env_state), None

    def train(rng):
        rng_env, rng_init, rng_train = jax.random.split(rng, 3)
        env_state = jax.vmap(env.init)(jax.random.split(rng_env, len(envs)))
        params = network.init(rng_init, env_state.observation)
        train_state = TrainState.create(apply_fn=network.apply, params=params, tx=make_optimiser(config))
        rngs = jax.random.split(rng_train, config["NUM_UPDATES"])
        (train_state, _), _ = jax.lax.scan(update_step, (train_state, env_state), rngs)
        return train_state.params

    return train


def run_task(task, seeds, out, config):
    env, network = RoughJustice(**task.options), QNetwork(config["WIDTH"])
    steps_an_update = config["NUM_ENVS"] * config["NUM_STEPS"]
    config = config | {
        "NUM_UPDATES": task.steps // steps_an_update,
        "REWARD_SCALE": 1 if task.options["reward"] == "win" else 1 / POINTS,
    }
    with contextlib.ExitStack() as stack:
        runs = [stack.enter_context(task.run(out, seed=seed)) for seed in seeds]
        train = jax.jit(jax.vmap(make_train(config, env, network)))
        trained = jax.device_get(train(jax.vmap(jax.random.key)(jnp.array(seeds))))
        for index, run in enumerate(runs):
            params = jax.tree.map(lambda weights, index=index: weights[index], trained)
            graph = to_onnx(lambda obs, params=params: network.apply(params, obs), [("n", *env.observation_shape)])
            # Steps inside jit cannot be counted from outside, so they are declared.
            print(run.submit(from_onnx(graph), steps=config["NUM_UPDATES"] * steps_an_update))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--task", default="early", help="a task, or a suite for all of its tasks")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--out", default="results/purejax")
    for key, default in CONFIG.items():
        parser.add_argument(f"--{key.lower().replace('_', '-')}", dest=key, type=type(default), default=default)
    args = parser.parse_args()
    for name in SUITES.get(args.task, [args.task]):
        run_task(load_task(name), args.seeds, args.out, {key: vars(args)[key] for key in CONFIG})
