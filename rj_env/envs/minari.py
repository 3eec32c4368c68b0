"""Any bot's games as a Minari dataset."""

import contextlib
import itertools
import os
import pickle
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

import rj_env
from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.command_bot import CommandBot
from rj_env.bots.learned import chosen_game, unmet, unmet_note
from rj_env.bots.names import short_name, without_options
from rj_env.engine.batch import refuse_series
from rj_env.envs.single import RoughJusticeEnv
from rj_env.envs.vector import RoughJusticeVectorEnv
from rj_env.errors import InputError, RunWarning, checked_seed, needs_extra, quoted, whole_number
from rj_env.game import arrays, rng
from rj_env.game.dice import DiceLike
from rj_env.game.families import RulesLike
from rj_env.own_code import code_of, digest

with needs_extra("minari", "Writing a dataset"):
    import h5py  # noqa: F401  # Minari writes with it
    import minari
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage import get_dataset_path

__all__ = ["write_dataset"]

MAX_EPISODES = 1_000_000  # and so far apart are the first seeds of two datasets
_AT_ONCE = 1024  # games
_COPY = re.compile(r"opponent-[0-9a-f]+\.\w+")  # of an opponent's file, in a dataset's folder


def write_dataset(
    bot: BotLike,
    dataset_id: str,
    games: int = 1000,
    *,
    opponent: BotLike = "expert",
    dice: DiceLike | None = None,
    reward: str = "margin",
    seed: int = 0,
    rules: RulesLike = None,
    show_rules: bool = False,
    series: int = 1,
) -> minari.MinariDataset:
    """Let `bot` play the learner's seat, and store its games where `minari.load_dataset(dataset_id)` finds them.

    `dice` and `rules` default to those that the first of the two bots learned. A `series` is refused.

    Episode i is the environment's game with `seed * 1_000_000 + i`, so two seeds share no game. Its
    `infos["action_mask"]` has a row for each observation. If `opponent` is a name, the dataset can also recover its
    environment, and for that it keeps a copy of the opponent's file. It appears whole or not at all.
    """
    refuse_series(series, "A dataset")
    games, seed = whole_number("games", games, 1, MAX_EPISODES), checked_seed(seed)
    try:
        namespace = parse_dataset_id(dataset_id)[0]
    except (ValueError, TypeError):
        raise InputError(f"A dataset's id looks like 'rough-justice/expert-v0', not {quoted(dataset_id)}.") from None
    folder = get_dataset_path(dataset_id).absolute()
    if folder.exists():
        raise InputError(f"The dataset {dataset_id} exists already, in {folder}. Give the id another version.")

    player, other = load_bot(bot), load_bot(opponent)
    dice, family, _ = chosen_game([player, other], dice, rules)
    options: dict[str, Any] = {"dice": dice, "reward": reward, "rules": str(family), "show_rules": show_rules}
    env = RoughJusticeEnv(other, **options)
    if names := unmet([player], family):
        warnings.warn(unmet_note(names), RunWarning, stacklevel=2)
    spec, copies = _stored_environment(other, options) if isinstance(opponent, str | os.PathLike) else (None, {})
    first_seed = seed * MAX_EPISODES % 2**63
    episodes = (
        episode
        for start in range(0, games, _AT_ONCE)
        for episode in _episodes(player, min(_AT_ONCE, games - start), first_seed + start, opponent=other, **options)
    )
    players = f"{short_name(player)} against {short_name(other)}"
    arguments = {
        "dataset_id": dataset_id,
        "observation_space": env.observation_space,
        "action_space": env.action_space,
        "algorithm_name": short_name(player),
        "description": f"{players} at Rough Justice, with {options} and seed {seed}.",
        "requirements": [f"rj-env>={rj_env.__version__}"],
    }
    if namespace and namespace not in list_local_namespaces():
        create_namespace(namespace)
    # Minari lists no hidden folder.
    with tempfile.TemporaryDirectory(".partial", ".", folder.parent) as hidden, env, contextlib.closing(player):
        if failure := _write(itertools.chain([arguments], episodes, [None]), hidden):
            raise OSError(f"Cannot write the dataset {folder}: {failure}.")
        data = Path(hidden, dataset_id, "data")
        if spec:
            minari.MinariDataset(data).storage.update_metadata({"env_spec": spec.to_json()})
        for name, content in copies.items():
            (data / name).write_bytes(content)
        data.parent.rename(folder)
    return minari.MinariDataset(folder / "data")


def _stored_environment(opponent: Bot, options: dict[str, Any]) -> tuple[EnvSpec | None, dict[str, bytes]]:
    """What makes the environment again in any folder, and the files that it needs, by name.

    There is none for a command or a pickle, since opening a dataset must run neither.
    """
    is_team = not opponent.origin.reference and len(opponent.with_members()) > 1
    names, copies = [], {}
    for member in opponent.with_members()[1:] if is_team else [opponent]:
        name, file = member.origin.name, member.origin.file
        if not name or isinstance(member, CommandBot) or (file and file.suffix.lower() == ".zip"):
            return None, {}
        if file:
            content = file.read_bytes()
            copy = f"opponent-{digest([content])}{'.onnx' if file.suffix.lower() == '.onnx' else '.safetensors'}"
            name, copies[copy] = copy + name.removeprefix(without_options(name)), content
        names.append(name)
    arguments = {"opponent": "+".join(names), "code": _code_digests(opponent), **options}
    return EnvSpec("rj_env/RoughJustice-v0", f"{__name__}:recovered_environment", kwargs=arguments), copies


def recovered_environment(opponent: BotLike, code: dict[str, str], **options: Any) -> RoughJusticeEnv:
    """Datasets store this function's name. It never takes a namesake for the opponent that was played."""
    bot = load_bot(_COPY.sub(_path_of_copy, opponent) if isinstance(opponent, str) else opponent)
    for reference, found in _code_digests(bot).items():
        if code.get(reference, found) != found:
            raise InputError(
                f"{reference} is other code here than this dataset's opponent was. Go to the folder in which the "
                "dataset was written, or call recover_environment(code={}) to play against this code."
            )
    return RoughJusticeEnv(bot, **options)


def _path_of_copy(name: re.Match[str]) -> str:
    """Any dataset's copy will do, since its name is its digest. So datasets can be renamed and combined."""
    for path in get_dataset_path().absolute().rglob(name[0]):
        return str(path)
    raise InputError(
        f"No dataset in {get_dataset_path()} holds the opponent's file {name[0]}. Set MINARI_DATASETS_PATH to the "
        "folder that the dataset lies in, or call recover_environment(opponent=...)."
    )


def _code_digests(bot: Bot) -> dict[str, str]:
    """Of each "module:callable" that plays."""
    references = (member.origin.reference for member in bot.with_members())
    return {each: code_of(each).digest for each in references if each}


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
    live, steps, memory = np.arange(count), [], bot.new_memory(count)
    seen = [(live, observations, info["action_mask"])]
    while len(live):
        positions, actions = envs.positions[live], np.full(count, -1)  # the games that follow ours forfeit at once
        actions[live] = arrays.checked_actions(positions, memory.act(live, positions, rng.draws(streams, live)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "An illegal action")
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
