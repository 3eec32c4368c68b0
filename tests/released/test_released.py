"""Each folder here is what a release wrote. Later ones must read and reproduce it, so never edit one."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from rj_env.arena import read_games
from rj_training.algorithms import train
from rj_training.runs.curves import read_curves
from tests.released.playthroughs import PLAYTHROUGHS, scores

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/playthroughs.json"))


def each(name, pattern):
    """A case for each path that matches in each release."""
    paths = [path for release in RELEASES for path in sorted(release.glob(pattern))]
    return pytest.mark.parametrize(name, paths, ids=lambda path: path.relative_to(Path(__file__).parent).as_posix())


def stored(file):
    """A case for each entry of that file in each release."""
    return [
        pytest.param(
            release, name, value, id=f"{release.name} {name}", marks=[pytest.mark.slow] * (name == "openspiel")
        )
        for release in RELEASES
        for name, value in json.loads((release / file).read_text(encoding="utf-8")).items()
    ]


def rows(folder):
    return list(csv.DictReader((folder / "runs.csv").read_text(encoding="utf-8").splitlines()))


def test_the_first_release_is_still_here():
    assert "1.0.0" in [release.name for release in RELEASES]


@pytest.mark.parametrize(("release", "name", "expected"), stored("playthroughs.json"))
def test_a_seed_still_plays_the_same_games(release, name, expected):
    assert PLAYTHROUGHS[name]() == expected


@pytest.mark.parametrize(("release", "bot", "expected"), stored("scores.json"))
def test_a_bot_still_scores_its_moves_the_same(release, bot, expected, monkeypatch):
    monkeypatch.chdir(release)
    assert scores(bot) == pytest.approx(expected, abs=1e-3)


@each("stopped", "runs/*")
def test_a_stopped_run_still_resumes_with_its_curves(stopped, tmp_path):
    run = shutil.copytree(stopped, tmp_path / "run")
    before, steps = read_curves(run), []
    train(run / "config.yaml", run, resume=True, watch=lambda done, *_: steps.append(done))
    assert (steps[0], steps[-1]) == (192, 384)
    assert read_curves(run)[: len(before)] == before


@each("games", "*.jsonl")
def test_saved_games_still_replay(games):
    lines = games.read_text(encoding="utf-8").splitlines()
    assert [str(game.positions[-1]) for game in read_games(games)] == [json.loads(line)["final"] for line in lines]


@each("config", "*.yaml")
def test_a_finished_benchmark_is_still_reported_without_training_again(config, rj, tmp_path):
    finished = config.with_suffix("")
    folder = shutil.copytree(finished, tmp_path / "benchmark")
    (folder / "runs.csv").unlink()
    assert rj("benchmark", config, "--out", folder).status == 0
    for before, after in zip(rows(finished), rows(folder), strict=True):
        measured = {key: value for key, value in before.items() if value and key not in ("score", "version")}
        assert measured.items() <= after.items()


@each("written", "written")
def test_a_comparison_still_opens_and_results_and_vectors_keep_their_keys(written, rj, tmp_path):
    assert rj("compare", written / "comparison", "--out", tmp_path / "again").status == 0
    assert [row["gap"] for row in rows(tmp_path / "again")] == [row["gap"] for row in rows(written / "comparison")]
    [match] = json.loads(rj("eval", "club-v1", "greedy-v1", "--games", 2, "--json").out)
    assert json.loads((written / "match.json").read_bytes())[0].keys() <= match.keys()
    assert rj("export", "greedy-v1", "--format", "vectors", "--out", tmp_path / "vectors.jsonl").status == 0
    files = ((folder / "vectors.jsonl").read_bytes().splitlines() for folder in (written, tmp_path))
    for before, after in zip(*files, strict=False):
        assert json.loads(before).items() <= json.loads(after).items()


@each("submitted", "submitted")
def test_submitted_runs_still_compare(submitted, rj, tmp_path):
    assert rj("compare", submitted, "--out", tmp_path).status == 0
    [stored_run] = json.loads(next(submitted.rglob("result.json")).read_bytes())["runs"]
    assert [float(row["gap"]) for row in rows(tmp_path)] == pytest.approx([stored_run["score"]["gap"]])
