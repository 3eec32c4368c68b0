import importlib
import resource
import shlex
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from rj_env import InputError, load_bot
from rj_env.bots import save_bot
from rj_env.envs.wrappers import SameInfoKeys
from tests.positions import always_roll, first_legal

ID = "rj_env/RoughJustice-v0"
slow = pytest.mark.slow


@pytest.fixture
def minari(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return importlib.import_module("minari")


@pytest.fixture
def ours(minari):
    return importlib.import_module("rj_env.envs.minari")


def test_without_the_extra_the_command_says_what_to_install(rj, monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    monkeypatch.delitem(sys.modules, "rj_env.envs.minari", raising=False)
    ran = rj("dataset", "expert", "games-v0")
    assert ran.status == 2 and 'pip install ".[minari]"' in ran.err


@slow
def test_the_command_writes_the_bots_games_as_the_recovered_environment_plays_them(rj, minari, ours, monkeypatch):
    monkeypatch.setattr(ours, "_AT_ONCE", 4)
    options = "--games", 10, "--opponent", "greedy", "--dice", "5v7", "--reward", "dense", "--seed", 3
    assert rj("dataset", "expert", "rough-justice/expert-v0", *options).out.startswith("Wrote 10 games")
    dataset, expert = minari.load_dataset("rough-justice/expert-v0"), load_bot("expert")
    env = dataset.recover_environment()
    assert [each["seed"] for each in dataset.storage.get_episode_metadata(range(10))] == list(
        range(3_000_000, 3_000_010)
    )
    for episode in dataset:
        observed, info = env.reset(seed=3_000_000 + int(episode.id))
        seen, results = [(observed, info["action_mask"])], []
        for action in episode.actions:
            assert action == expert.choose(env.unwrapped.position)
            observed, *result, info = env.step(action)
            seen.append((observed, info["action_mask"]))
            results.append(tuple(result))
        np.testing.assert_equal(list(zip(episode.observations, episode.infos["action_mask"], strict=True)), seen)
        assert list(zip(episode.rewards, episode.terminations, episode.truncations, strict=True)) == results
        assert episode.terminations[-1] and episode.rewards.sum() == info["margin"]


@slow
@pytest.mark.filterwarnings("error")
def test_functions_can_play_and_endless_rolling_is_a_truncation(minari, ours):
    ours.write_dataset(always_roll, "rolls-v0", 2, opponent=always_roll)
    for episode in minari.load_dataset("rolls-v0"):
        assert len(episode) == 100 and episode.truncations[-1] and not episode.terminations.any()


@slow
def test_a_longer_dataset_of_a_random_bot_begins_with_the_same_games(ours):
    short, long = (ours.write_dataset("random", f"random-v{games}", games, opponent="random") for games in (3, 6))
    np.testing.assert_equal([each.actions for each in short], [each.actions for each in long][:3])


@slow
def test_no_dataset_is_replaced_or_left_half_written(minari, ours):
    ours.write_dataset("greedy", "kept-v0", 2)
    for bot, name, message in [
        ("random", "kept-v0", "exists already"),
        ("random", "no-version", "id looks like"),
        ("random", "../outside-v0", "id looks like"),
        (lambda observations, masks: masks.argmin(axis=1), "cheat-v0", "illegal"),
    ]:
        with pytest.raises(InputError, match=message):
            ours.write_dataset(bot, name, 3)
    assert list(minari.list_local_datasets()) == ["kept-v0"] and len(minari.load_dataset("kept-v0")) == 2


@slow
@pytest.mark.filterwarnings("always::rj_env.errors.RunWarning")
def test_games_with_other_rules_are_those_of_the_recovered_environment(rj, minari):
    options = "--games", 3, "--opponent", "greedy", "--dice", 3, "--rules", "family-v1", "--show-rules"
    assert "club-v1 never met these rules" in rj("dataset", "club", "family-v0", *options).err
    dataset = minari.load_dataset("family-v0")
    env = dataset.recover_environment()
    firsts = [episode.observations[0] for episode in dataset]
    np.testing.assert_equal(firsts, [env.reset(seed=seed)[0] for seed in range(3)])
    assert len({tuple(first[112:]) for first in firsts}) == 3


@slow
def test_a_dataset_holds_no_command_and_no_local_path(ours, tmp_path):
    save_bot(load_bot("club"), bot := tmp_path / "mine.safetensors")
    opponent = f"cmd={shlex.quote(sys.executable)} -m rj_training.cli analyse - --json --bot greedy"
    assert ours.write_dataset(bot, "shared/command-v0", 2, opponent=opponent, dice=3).spec.env_spec is None
    ours.write_dataset("greedy", "shared/file-v0", 2, opponent=bot, dice=3)
    stored = b"".join(file.read_bytes() for file in (tmp_path / "shared").rglob("*") if file.is_file())
    assert b"mine.safetensors" in stored and b"--bot" not in stored and tmp_path.name.encode() not in stored


@slow
def test_two_seeds_share_no_game(ours):
    sets = [ours.write_dataset("greedy", f"part-v{seed}", 20, opponent="greedy", seed=seed) for seed in (0, 1)]
    assert len({episode.observations.tobytes() for each in sets for episode in each}) == 40


@slow
def test_the_opponent_is_recovered_in_any_folder_and_is_no_namesake(minari, ours, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "relative")
    save_bot(load_bot("club"), "rival.safetensors")
    (episode,) = ours.write_dataset("greedy", "mine/file-v0", 1, opponent="rival.safetensors@depth=2+greedy")
    save_bot(load_bot("novice"), "rival.safetensors")
    env = minari.load_dataset("mine/file-v0").recover_environment()
    seen = [env.reset(seed=0)[0], *(env.step(action)[0] for action in episode.actions)]
    np.testing.assert_equal(seen, episode.observations)

    monkeypatch.syspath_prepend(tmp_path)
    Path("rival.py").write_text("def play(observations, masks): return masks.argmax(axis=1)")
    dataset = ours.write_dataset("greedy", "mine/code-v0", 1, opponent="rival:play")
    dataset.recover_environment()
    Path("rival.py").write_text("def play(observations, masks): return 47 - masks[:, ::-1].argmax(axis=1)")
    del sys.modules["rival"]
    with pytest.raises(InputError, match="rival:play is other code"):
        dataset.recover_environment()
    dataset.recover_environment(code={})
    del sys.modules["rival"]


@slow
def test_the_game_is_the_one_that_the_bot_learned(rj, minari, ours, tmp_path):
    save_bot(load_bot("club"), bot := tmp_path / "small.safetensors", dice=3, rules="bonus0")
    assert "3 dice and the rules bonus0" in rj("dataset", bot, "own-v0", "--games", 1, "--opponent", "greedy").err
    options = minari.load_dataset("own-v0").spec.env_spec.kwargs
    assert (options["dice"], options["rules"]) == (3, "bonus0-height4-points123456")
    with pytest.raises(InputError, match="cannot take series=5"):
        ours.write_dataset("greedy", "series-v0", series=5)


@slow
def test_a_full_disk_gets_one_message_and_leaves_nothing(rj, minari, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    rj("eval", "greedy", "greedy", "--games", 4)  # so that nothing is compiled under the limit
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        ran = rj("dataset", "greedy", "full-v0", "--opponent", "greedy", "--games", 300)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert ran == (2, "", f"Error: Cannot write the dataset {tmp_path / 'full-v0'}: File too large.\n")
    assert not list(tmp_path.iterdir())


@slow
def test_a_killed_command_leaves_nothing(minari, tmp_path):
    command = [sys.executable, "-m", "rj_training.cli", "dataset", "greedy", "killed-v0", "--games", "100000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(file.stat().st_size for file in tmp_path.rglob("*.hdf5")):
            time.sleep(0.05)
        process.kill()
        assert process.stderr.read() == b""  # which ends when the writer has
    assert not list(tmp_path.iterdir())


@slow
@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minaris_collector_records_infos_behind_the_wrapper(minari):
    env = minari.DataCollector(SameInfoKeys(gym.make(ID, dice=3)), record_infos=True)
    for seed in range(3):
        (_, info), over = env.reset(seed=seed), False
        while not over:
            _, _, over, _, info = env.step(first_legal(None, info["action_mask"][None])[0] if seed else 12)
    env.create_dataset("collected-v0")
    episodes = list(minari.load_dataset("collected-v0"))
    for episode in episodes:
        assert episode.infos["action_mask"].shape == (len(episode) + 1, 48)
        assert episode.infos["margin"].tolist() == [0, *episode.rewards]
    assert [episode.infos["illegal_action"].any() for episode in episodes] == [True, False, False]
