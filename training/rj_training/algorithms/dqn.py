"""SB3's DQN with action masks, by self-play. A step is one move by the learner.

The mask travels behind the observation, into the replay buffer too, and the Q-network applies it to its own output.
That masks acting and the target's maximum. Exploring is masked in `MaskedDQN`.
"""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import nn

from rj_env.game import observation
from rj_env.game.rules import ACTIONS
from rj_training.config.values import BatchSize, Count, Games, Positive, Share, Whole
from rj_training.networks import mlp
from rj_training.runs import Progress, State
from rj_training.sb3.internals import MaskedDQN, MaskedQPolicy
from rj_training.sb3.self_play import LearnersPool, SelfPlaySettings, self_play, training_games

_BYTES_A_STEP = 2 * 660  # in the replay buffer, and again in a checkpoint that is being read
_BUFFER_PARTS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


class Settings(SelfPlaySettings):
    parallel_games: Games = 256
    learning_rate: Positive = 1e-3
    round_steps: Count = 8192  # between two snapshots for the pool
    buffer_size: Annotated[Whole, Field(ge=1, le=10**7)] = 50_000
    batch_size: BatchSize = 512
    updates: Annotated[Whole, Field(ge=1, le=1000)] = 2  # gradient steps after each move in all the games
    return_steps: Annotated[Whole, Field(ge=1, le=100)] = 3  # rewards summed before the target network takes over
    target_every: Count = 8192  # steps between two copies to the target network
    exploration_share: Share = 0.2  # of the run, in which the chance of a random move decays from 1 to `exploration`
    exploration: Share = 0.05

    def build_network(self) -> nn.Module:
        """Its `mlp` is one stack of layers, whose outputs are Q."""
        if self.network != "mlp":
            return super().build_network()
        return mlp.stack(self.hidden, self.show_rules).append(nn.Linear(self.hidden[-1], ACTIONS))

    def memory_needs(self) -> dict[str, float]:
        return super().memory_needs() | {"buffer_size": self.buffer_size * _BYTES_A_STEP}


class WithMasks(VecEnvWrapper):
    """Appends the mask to the observation. Half precision holds both exactly, and halves the replay buffer."""

    def __init__(self, env: VecEnv) -> None:
        size = spaces.flatdim(env.observation_space) + ACTIONS
        super().__init__(env, spaces.Box(observation.LOW, observation.HIGH, (size,), np.float16))

    def reset(self) -> np.ndarray:
        return self._joined(self.venv.reset(), self.env_method("action_masks"))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for info in (infos[index] for index in np.flatnonzero(dones)):
            info["terminal_observation"] = self._joined(info["terminal_observation"], info["action_mask"])
        return self._joined(observations, self.env_method("action_masks")), rewards, dones, infos

    @staticmethod
    def _joined(observations: Any, masks: Any) -> np.ndarray:
        return np.concatenate([observations, masks], axis=-1, dtype=np.float16)


def train(settings: Settings, state: State | None) -> Iterator[Progress]:
    network = settings.new_network(state)
    optimiser = settings.new_optimiser(network, state)

    pool = LearnersPool(settings, network, q=True)
    model = MaskedDQN(
        MaskedQPolicy,
        WithMasks(training_games(settings, pool)),
        buffer_size=settings.buffer_size,
        learning_starts=0,
        batch_size=settings.batch_size,
        gamma=settings.gamma,
        n_steps=settings.return_steps,
        train_freq=1,
        gradient_steps=settings.updates,
        target_update_interval=max(settings.target_every, settings.parallel_games),
        policy_kwargs={"network": network, "optimiser": optimiser},
        device=settings.device,
    )
    buffer: Any = model.replay_buffer
    target = model.q_net_target

    def exploration(_: float) -> float:
        decay_steps = max(1, settings.exploration_share * settings.steps)
        return float(np.interp(model.num_timesteps, [0, decay_steps], [1, settings.exploration]))

    model.exploration_schedule, model.exploration_rate = exploration, 1.0
    if state:
        target.load_state_dict(state["target"])
        model.calls, model.exploration_rate = state["calls"], state["exploration"]
        buffer.pos, buffer.full = state["buffer_position"], state["buffer_full"]
        for name, filled in state["buffer"].items():
            getattr(buffer, name)[: buffer.size()] = np.asarray(filled)

    def more_state() -> State:
        return {
            "target": target.state_dict(),
            "calls": model.calls,
            "exploration": model.exploration_rate,
            "buffer": {name: getattr(buffer, name)[: buffer.size()] for name in _BUFFER_PARTS},
            "buffer_position": buffer.pos,
            "buffer_full": buffer.full,
        }

    yield from self_play(model, network, pool, settings, state, settings.round_steps, more_state)
