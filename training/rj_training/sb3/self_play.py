"""What the SB3 algorithms share: games against a pool of past selves, and a state that resumes exactly."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from stable_baselines3.common.logger import Logger

from rj_env.bots import PolicyBot, Pool, bot_file
from rj_env.bots.pool import MAX_SIZE, Member
from rj_env.game.chance import derived_seed
from rj_training import runs
from rj_training.runs import Progress, State
from rj_training.runs.settings import AnyCase, Count, Games, Names, Positive, Real, Section, Share, Whole, Widths
from rj_training.sb3.vec_env import RoughJusticeVecEnv


class PoolSettings(Section):
    """See `rj_env.Pool`."""

    size: Annotated[Whole, Field(ge=0, le=MAX_SIZE)] = 8
    newest: Share = 0.5
    focus: Annotated[Real, Field(ge=0, le=10)] = 0
    fixed: Names = Field(default=[])
    keep_every: Count = 100_000  # steps between two past selves


class SelfPlaySettings(runs.Settings):
    parallel_games: Games = 512
    reward: Annotated[Literal["margin", "dense", "win"], AnyCase] = "dense"
    reward_scale: Positive = 0.05
    gamma: Share = 1.0  # the game is finite, and scored at its end
    hidden: Widths = Field(default=[128, 128])
    learning_rate: Positive = 1.5e-3  # falls in a line to zero
    pool: PoolSettings = PoolSettings()


class SelfPlayEnv(RoughJusticeVecEnv):
    """The training games, which can be saved in mid-play together with their opponents."""

    def __init__(self, settings: SelfPlaySettings) -> None:
        self.pool = Pool(**settings.pool.model_dump(exclude={"keep_every"}))
        options = settings.model_dump(include={"dice", "reward", "reward_scale"})
        super().__init__(settings.parallel_games, self.pool, illegal="raise", **options)

    def state(self) -> State:
        pool, games = self.pool, self._batch.games
        numbers = {member: number for number, member in self._seating.members.items()}
        roles = {"fixed": pool.fixed, "past": pool.past, "newest": [pool.latest] if pool.latest else []}
        roles["leaving"] = [member for member in numbers if member not in pool.chances()]
        members = [
            {"role": role, "number": numbers.get(member), "wins": member.wins}
            | {"bot": None if role == "fixed" else np.frombuffer(bot_file.to_bytes(member.bot), np.uint8)}
            for role, each in roles.items()
            for member in each
        ]
        fields = {name: games[name].astype(np.int64) for name in games.dtype.names or ()}
        return {"games": fields, "members": members, "next_number": self._seating.next_number}

    def restore(self, state: State) -> None:
        for name, values in state["games"].items():
            self._batch.games[name] = np.asarray(values).astype(self._batch.games[name].dtype)
        roles: dict[str, list[Member]] = {"fixed": [], "past": [], "newest": [], "leaving": []}
        self._seating.members, self._seating.next_number = {}, state["next_number"]
        for saved in state["members"]:
            fixed, role = saved["bot"] is None, roles[saved["role"]]
            bot = self.pool.fixed[len(role)].bot if fixed else bot_file.from_bytes(np.asarray(saved["bot"]).tobytes())
            role.append(Member(bot, saved["wins"]))
            if saved["number"] is not None:
                self._seating.members[saved["number"]] = role[-1]
        self.pool.fixed, self.pool.past, [self.pool.latest] = roles["fixed"], roles["past"], roles["newest"]


def self_play(
    model: Any,
    env: SelfPlayEnv,
    settings: SelfPlaySettings,
    state: State | None,
    round_steps: int,
    snapshot: Callable[[], PolicyBot],
    more_state: Callable[[], State] = dict,
) -> Iterator[Progress]:
    """Let `model` learn a round at a time, each against a pool that holds its latest `snapshot`."""
    model.set_logger(Logger(None, []))
    env.pool.add(snapshot())
    env.seed(derived_seed(settings.seed, 1) // 2)
    model.learn(0)  # resets the games
    if state:
        model.num_timesteps = state["steps"]
        model.policy.load_state_dict(state["policy"])
        model.policy.optimizer.load_state_dict(state["optimiser"])
        model._last_obs, model._last_episode_starts = np.asarray(state["observations"]), np.asarray(state["starts"])
        env.restore(state["env"])

    def save() -> State:
        return more_state() | {
            "steps": model.num_timesteps,
            "policy": model.policy.state_dict(),
            "optimiser": model.policy.optimizer.state_dict(),
            "observations": model._last_obs,
            "starts": model._last_episode_starts,
            "env": env.state(),
        }

    while True:
        assert env.pool.latest
        steps, logged = model.num_timesteps, model.logger.name_to_value
        # The explained variance is NaN whenever the returns do not vary, which is no fault.
        curves = {key: float(value) for key, value in logged.items() if "explained" not in key or np.isfinite(value)}
        curves.pop("train/n_updates", None)  # SB3 counts these from the last start
        yield Progress(steps, env.pool.latest.bot, curves, save)

        # SB3 draws from the global generators. Seeding them from the step count makes each round's draws its own.
        seed = derived_seed(settings.seed, 2, steps)
        torch.manual_seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        model.lr_schedule = lambda _, steps=steps: settings.learning_rate * (1 - steps / settings.steps)
        model.learn(min(round_steps, settings.steps - steps), reset_num_timesteps=False, log_interval=None)
        every = settings.pool.keep_every
        env.pool.add(snapshot(), keep=model.num_timesteps // every > steps // every)
