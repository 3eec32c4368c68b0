"""What every learner does with networks, optimisers, rewards and another run's weights."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from rj_env import InputError, load_bot
from rj_env.game import arrays
from rj_env.units import Unit
from rj_training.algorithms import prepare, train
from rj_training.networks import Agent, freeze
from tests.modules import Small
from tests.positions import played
from tests.small_runs import SMALL, stop_at

QUIET = {"checkpoint_seconds": 1000, "curves": {"opponents": [], "points": 1, "games": 4}}
TINY = {name: config | QUIET for name, config in SMALL.items()}
POSITIONS = played(3, 3)
RELEASED = Path(__file__).parents[1] / "released" / "1.0.0" / "runs"

pytestmark = pytest.mark.filterwarnings("ignore::rj_training.runs.RunWarning")


@pytest.mark.parametrize(
    ("algorithm", "overrides"),
    [
        ("ppo", ["network=tests.modules:Small", "optimiser=muon"]),
        ("dqn", ["network=tests.modules:Small"]),
        ("ppo", []),
        ("dqn", []),
        ("pqn", ["network=tests.modules:Small", "opponents=greedy,club", "dice=2v3"]),
        ("td", ["reward=win", "optimiser=muon", "hidden=16,16", "dice=2..4"]),
    ],
)
def test_any_network_resumes_to_the_same_bytes_and_takes_search(algorithm, overrides, tmp_path):
    train(TINY[algorithm], tmp_path / "whole", overrides)
    with pytest.raises(KeyboardInterrupt):
        train(TINY[algorithm], tmp_path / "broken", [*overrides, "checkpoint_seconds=0"], watch=stop_at(192))
    train(TINY[algorithm], tmp_path / "broken", overrides, resume=True)
    assert (tmp_path / "whole/bot.safetensors").read_bytes() == (tmp_path / "broken/bot.safetensors").read_bytes()
    searcher = load_bot(f"{tmp_path / 'whole'}@depth=2")
    assert searcher.score_kind == ("win" if "reward=win" in overrides else "margin")
    assert arrays.masks(POSITIONS)[np.arange(len(POSITIONS)), searcher.act(POSITIONS)].all()


@pytest.mark.parametrize("source", ["pqn", "td", RELEASED / "ppo", RELEASED / "dqn"])
def test_a_run_starts_from_anothers_weights_with_other_dice(source, tmp_path):
    algorithm = getattr(source, "name", source)
    if isinstance(source, Path):
        shutil.copytree(source, tmp_path / "first")
    else:
        train(TINY[algorithm], tmp_path / "first")
    with pytest.raises(KeyboardInterrupt):
        overrides = [f"start_from={tmp_path / 'first'}", "dice=5", "seed=1"]
        train(TINY[algorithm], tmp_path / "second", overrides, watch=stop_at(0))
    first, second = (load_bot(tmp_path / name).scores(POSITIONS) for name in ("first", "second"))
    assert second == pytest.approx(first * (20 if algorithm == "dqn" else 1), abs=1e-4)  # Q is now in points
    with pytest.raises(InputError, match="do not fit"):
        train(TINY[algorithm], tmp_path / "third", [*overrides, "hidden=9"])


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("network=face", "mlp, faces, or your own"),
        ("network=tests.modules:scores_only", "gives no values"),
        ("network=torch.nn:Linear", "without arguments"),
        ("network=builtins:dict", "must give a torch module"),
        ("network=torch.nn:Identity", r"gives \[3, 112\]"),
        ("start_from=nowhere", "nowhere"),
    ],
)
def test_an_unfit_network_is_refused_and_blocks_no_corrected_command(override, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(TINY["pqn"], tmp_path, [override])
    assert not list(tmp_path.glob("[!.]*"))


@pytest.mark.parametrize(
    "values",
    [{"algorithm": "dqn", "buffer_size": 10**7}, {"algorithm": "ppo", "parallel_games": 2**16, "rollout_steps": 64}],
)
def test_large_buffers_are_counted_before_they_are_made(values):
    assert sum(prepare(values)[0].memory_needs().values()) > 5e9


def test_defaults_guard_against_stalling_but_for_the_basic_set_up():
    basic, faces, win = (
        prepare({"algorithm": "ppo"} | each)[0] for each in ({}, {"network": " Faces"}, {"reward": "win"})
    )
    assert (basic.pool.sample, faces.pool.sample, win.pool.sample) == (False, True, True)
    assert (basic.reward_scale, win.reward_scale) == (0.05, 1)
    assert prepare({"algorithm": "ppo", "reward": "win", "pool": {"size": 3}})[0].pool.sample


@pytest.mark.parametrize("q", [False, True])
def test_a_learners_values_become_final_margins(q):
    network, seen = Small().eval(), torch.from_numpy(arrays.observe(POSITIONS))
    scores, values = (part.detach().numpy() for part in network(seen))
    learned = np.where(arrays.masks(POSITIONS), 0.3 * scores + values, -np.inf).max(axis=1) if q else values[:, 0]
    expected = {
        "dense": learned * 20 + arrays.margins(POSITIONS),
        "margin": learned * 20,
        "win": np.clip(learned * 20, -1, 1),
    }
    for reward, wanted in expected.items():
        assert freeze(Agent(network, Unit.of_returns(reward, 0.05), q=q)).values(POSITIONS) == pytest.approx(
            wanted, abs=1e-3
        )
    assert freeze(Agent(network, Unit.of_returns("dense"), q=q, values=False)).objective is None
