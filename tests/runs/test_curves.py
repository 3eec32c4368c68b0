import warnings

import pytest

from rj_training.algorithms import train
from rj_training.runs import RunWarning
from rj_training.runs.curves import read_curves
from rj_training.runs.folder import read_cautions
from tests.runs.players import config
from tests.small_runs import stop_at


def test_a_run_that_ends_stalling_says_so_until_it_is_cured(tmp_path):
    with pytest.warns(RunWarning, match="stalls: 100% of its games against itself"):
        train(config("stalls_until_step_six"), tmp_path)
    last = read_curves(tmp_path)[-1]
    assert (last["wins/greedy-v1"], last["truncated/itself"]) == (0, 1) and "truncated/greedy-v1" in last
    assert list(read_cautions(tmp_path)) == ["stalling"]

    with warnings.catch_warnings(action="error", category=RunWarning):
        train(config("stalls_until_step_six", steps=8), tmp_path, resume=True)
    last = read_curves(tmp_path)[-1]
    assert (last["truncated/greedy-v1"], last["truncated/itself"], read_cautions(tmp_path)) == (0, 0, {})


def test_the_command_says_so_too_even_without_opponents(rj, tmp_path):
    algorithm = config("stalls_until_step_six")["algorithm"]
    ran = rj("train", "quickstart", f"algorithm={algorithm}", "steps=1", "curves.opponents=", "--out", tmp_path)
    assert ran.status == 0 and f"Warning: {tmp_path}: The bot stalls" in ran.err


@pytest.mark.filterwarnings("ignore:.*cannot be kept")
def test_scoring_leaves_the_global_generators_as_they_were(tmp_path):
    for points in (1, 4):
        train(config("draws_globally"), tmp_path / str(points), [f"curves.points={points}"])
    seldom, often = (read_curves(tmp_path / name)[-1] | {"seconds": 0} for name in "14")
    assert seldom == often


@pytest.mark.filterwarnings("ignore:.*cannot be kept")
def test_resuming_restores_the_global_generators(tmp_path):
    train(config("draws_globally"), tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(config("draws_globally", checkpoint_seconds=0), tmp_path / "broken", watch=stop_at(1))
    train(config("draws_globally"), tmp_path / "broken", resume=True)
    assert read_curves(tmp_path / "broken")[-1]["drawn"] == read_curves(tmp_path / "whole")[-1]["drawn"]
