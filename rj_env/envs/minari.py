"""Any bot's games as a Minari dataset."""

import contextlib
import itertools
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import rj_env
from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.command_bot import is_command
from rj_env.envs.vector import RoughJusticeVectorEnv
from rj_env.errors import InputError, RunWarning, checked_seed, needs_extra, quoted, whole_number
from rj_env.game import arrays, rng
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Family, RulesLike
from rj_env.game.rules import DEFAULT_DICE

with needs_extra("minari", "Writing a dataset"):
    import h5py  # noqa: F401  # Minari writes with it
    import minari
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage import get_dataset_path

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
    rules: RulesLike = None,
    show_rules: bool = False,
) -> minari.MinariDataset:
    """Let `bot` play the learner's seat, and store its games where `minari.load_dataset(dataset_id)` finds them.

    Episode i is the environment's game with `seed + i`. Its `infos["action_mask"]` has a row for each observation.
    If `opponent` is a name, the dataset can also recover its environment. It appears whole or not at all.
    """
    games, seed = whole_number("games", games, 1, MAX_EPISODES), checked_seed(seed)
    checked_seed(seed + games - 1)
    try:
        namespace = parse_dataset_id(dataset_id)[0]
    except (ValueError, TypeError):
        raise InputError(f"A dataset's id looks like 'rough-justice/expert-v0', not {quoted(dataset_id)}.") from None
    folder = get_dataset_path(dataset_id)
    if folder.exists():
        raise InputError(f"The dataset {dataset_id} exists already, in {folder}. Give the id another version.")

    player, other = load_bot(bot), load_bot(opponent)
    options: dict[str, Any] = {"dice": Dice.read(dice).written, "reward": reward}
    if written := Family.read(rules, dice).written:  # only then, so that older releases recover the other environments
        options["rules"] = written
    if show_rules:
        options["show_rules"] = show_rules
    if written and player.knows_only_published_rules:
        warnings.warn(
            f"{player.name} knows only the published rules, and may play others badly.", RunWarning, stacklevel=2
        )
    named = isinstance(opponent, str) and not is_command(opponent)  # opening a dataset must run no command
    env = gymnasium.make("rj_env/RoughJustice-v0", opponent=opponent if named else other, **options)
    episodes = (
        episode
        for start in range(0, games, _AT_ONCE)
        for episode in _episodes(player, min(_AT_ONCE, games - start), seed + start, opponent=other, **options)
    )
    arguments = {
        "dataset_id": dataset_id,
        "observation_space": env.observation_space,
        "action_space": env.action_space,
        "algorithm_name": player.name,
        "description": f"{player.name} against {other.name} at Rough Justice, with {options} and seed {seed}.",
        "requirements": [f"rj-env>={rj_env.__version__}"],
    }
    if namespace and namespace not in list_local_namespaces():
        create_namespace(namespace)
    with tempfile.TemporaryDirectory(".partial", ".", folder.parent) as hidden:  # Minari lists no hidden folder
        if failure := _write(itertools.chain([arguments], episodes, [None]), hidden):
            raise OSError(f"Cannot write the dataset {folder}: {failure}.")
        if named and env.spec:
            minari.MinariDataset(Path(hidden, dataset_id, "data")).storage.update_metadata(
                {"env_spec": env.spec.to_json()}
            )
        Path(hidden, dataset_id).rename(folder)
    return minari.MinariDataset(folder / "data")


def _write(messages: Iterable[object], root: str) -> str | None:
    """Send `minari_writer` its input. If it fails, gives the cause."""
    writer = subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", Path(__file__).with_name("minari_writer.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"MINARI_DATASETS_PATH": root, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # Ctrl-C is for this process
    )
    assert writer.stdin
    try:
        with contextlib.suppress(BrokenPipeError):
            for message in messages:
                pickle.dump(message, writer.stdin)
    finally:
        cause = writer.communicate()[0].decode(errors="replace").strip()
    return (cause or f"its writer ended with status {writer.returncode}") if writer.returncode else None


def _episodes(bot: Bot, count: int, seed: int, **options: Any) -> Iterator[dict[str, Any]]:
    envs = RoughJusticeVectorEnv(count, **options)
    observations, info = envs.reset(seed=seed)
    streams = np.concatenate([rng.streams(rng.derived_seed(seed + game, 0), 1) for game in range(count)])
    live, steps = np.arange(count), []
    seen = [(live, observations, info["action_mask"])]
    while len(live):
        positions, actions = envs.positions[live], np.full(count, -1)  # the games that follow ours forfeit at once
        actions[live] = arrays.checked_actions(positions, bot.act(positions, rng.draws(streams, live)))
        observations, rewards, terminated, truncated, info = envs.step(actions)
        seen.append((live, observations[live], info["action_mask"][live]))
        steps.append((live, actions[live], rewards[live], terminated[live], truncated[live]))
        live = live[~(terminated | truncated)[live]]
    for game, ((observed, masks), played) in enumerate(zip(_by_game(seen), _by_game(steps), strict=True)):
        fields = dict(zip(("actions", "rewards", "terminations", "truncations"), played, strict=True))
        yield {"seed": seed + game, "observations": observed, "infos": {"action_mask": masks}, **fields}


def _by_game(steps: list[Any]) -> Iterator[Any]:
    """From the arrays of each step, of which the first names the games, to the other arrays of each game."""
    games, *columns = map(np.concatenate, zip(*steps, strict=True))
    order, cuts = np.argsort(games, kind="stable"), np.cumsum(np.bincount(games))[:-1]
    return zip(*(np.split(column[order], cuts) for column in columns), strict=True)
