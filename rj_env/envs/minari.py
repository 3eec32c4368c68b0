"""Any bot's games as a Minari dataset."""

import shutil
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

import rj_env
from rj_env.bots import Bot, BotLike, load_bot
from rj_env.envs.vector import RoughJusticeVectorEnv
from rj_env.errors import InputError, checked_seed, quoted, whole_number
from rj_env.game import arrays, chance
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.rules import DEFAULT_DICE

try:
    import h5py  # noqa: F401  # Minari writes with it
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage import get_dataset_path
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'Writing a dataset needs Minari. In the project\'s folder, run: pip install ".[minari]"', name=error.name
    ) from error

__all__ = ["write_dataset"]

MAX_EPISODES = 1_000_000
_AT_ONCE = 1024  # games


def write_dataset(
    bot: BotLike,
    dataset_id: str,
    games: int = 1000,
    *,
    opponent: BotLike = "expert",
    dice: DiceLike = DEFAULT_DICE,
    reward: str = "margin",
    seed: int = 0,
) -> minari.MinariDataset:
    """Let `bot` play the learner's seat, and store its games where `minari.load_dataset(dataset_id)` finds them.

    Episode i is the environment's game with `seed + i`. Its `infos["action_mask"]` has a row for each observation.
    If `opponent` is a name, the dataset can also recover its environment.
    """
    games, seed = whole_number("games", games, 1, MAX_EPISODES), checked_seed(seed)
    checked_seed(seed + games - 1)
    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        raise InputError(f"A dataset's id looks like 'rough-justice/expert-v0', not {quoted(dataset_id)}.") from None
    folder = get_dataset_path(dataset_id)
    if folder.exists():
        raise InputError(f"The dataset {dataset_id} exists already, in {folder}. Give the id another version.")

    player, other = load_bot(bot), load_bot(opponent)
    options: dict[str, Any] = {"dice": Dice.read(dice).written, "reward": reward}
    named = isinstance(opponent, str)
    env = gymnasium.make("rj_env/RoughJustice-v0", opponent=opponent if named else other, **options)
    episodes = (
        episode
        for start in range(0, games, _AT_ONCE)
        for episode in _episodes(player, min(_AT_ONCE, games - start), seed + start, opponent=other, **options)
    )
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r".* is (set to )?None", module="minari")  # no author, no link, ...
            return minari.create_dataset_from_buffers(
                dataset_id,
                episodes,  # it only iterates, so they need not all be in memory
                env if named else None,
                observation_space=env.observation_space,
                action_space=env.action_space,
                algorithm_name=player.name,
                description=f"{player.name} against {other.name} at Rough Justice, with {options} and seed {seed}.",
                requirements=[f"rj-env>={rj_env.__version__}"],
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _episodes(bot: Bot, count: int, seed: int, **options: Any) -> Iterator[EpisodeBuffer]:
    envs = RoughJusticeVectorEnv(count, **options)
    observations, info = envs.reset(seed=seed)
    streams = np.concatenate([chance.streams(chance.derived_seed(seed + game, 0), 1) for game in range(count)])
    live, steps = np.arange(count), []
    seen = [(live, observations, info["action_mask"])]
    while len(live):
        positions, actions = envs.positions[live], np.full(count, -1)  # the games that follow ours forfeit at once
        actions[live] = arrays.checked_actions(positions, bot.act(positions, chance.draws(streams, live)))
        observations, rewards, terminated, truncated, info = envs.step(actions)
        seen.append((live, observations[live], info["action_mask"][live]))
        steps.append((live, actions[live], rewards[live], terminated[live], truncated[live]))
        live = live[~(terminated | truncated)[live]]
    for game, ((observed, masks), played) in enumerate(zip(_by_game(seen), _by_game(steps), strict=True)):
        fields = dict(zip(("actions", "rewards", "terminations", "truncations"), played, strict=True))
        yield EpisodeBuffer(seed=seed + game, observations=observed, infos={"action_mask": masks}, **fields)


def _by_game(steps: list[Any]) -> Iterator[Any]:
    """From the arrays of each step, of which the first names the games, to the other arrays of each game."""
    games, *columns = map(np.concatenate, zip(*steps, strict=True))
    order, cuts = np.argsort(games, kind="stable"), np.cumsum(np.bincount(games))[:-1]
    return zip(*(np.split(column[order], cuts) for column in columns), strict=True)
