import csv
import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from rj_env import InputError, load_bot, play_match
from rj_env.envs.pgx import as_bot, make_baseline_model
from rj_env.game import arrays
from tests.positions import first_legal, played

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(("name", "games"), [("expert", 60), ("Club-v1", 2), ("expert-v2", 2)])
def test_a_level_inside_jit_makes_the_same_moves_but_for_near_ties(name, games):
    positions = np.concatenate([played(games, dice) for dice in (12, "1..24", "24v3")])
    scores, values = jax.jit(make_baseline_model(name))(arrays.observe(positions))
    bot = load_bot(name)
    wanted = bot.scores(positions)
    np.testing.assert_allclose(scores, wanted, atol=1e-3)
    np.testing.assert_allclose(values, bot.network.values(positions), atol=1e-3)
    assert np.mean(scores.argmax(axis=1) == bot.act(positions)) > 0.99


def test_the_model_takes_one_observation_and_gives_a_finished_games_margin():
    over = arrays.pack(["wwwb,-,-,-,-,wb/-,-,-,-,-,- -/12 w"])
    scores, value = make_baseline_model()(arrays.observe(over)[0])
    assert scores.tolist() == [value] * 48 and value == arrays.margins(over)[0] == -6


def test_a_policy_plays_as_a_bot_and_compiles_once():
    shapes = []

    def lowest(states):
        shapes.append(states.observation.shape)
        return -np.arange(48.0) + 0 * states.observation[:, :1]

    ours, theirs = (play_match(bot, "greedy", games=100) for bot in (as_bot(lowest, batch=32), first_legal))
    assert str(ours) == str(theirs).replace("first_legal", "lowest") and shapes == [(32, 112)]


@pytest.mark.parametrize("given", [True, False], ids=["as an argument", "closed over"])
def test_a_bot_keeps_the_weights_of_the_moment_it_was_made_in_its_copies_too(given):
    weights, positions = {"bias": np.arange(48.0)}, arrays.openings(8, 3)

    @jax.jit
    def policy(weights, states):
        return weights["bias"] + 0 * states.observation[:, :1]

    closed = jax.jit(lambda states: policy(weights, states))
    early = as_bot(policy, weights, batch=8) if given else as_bot(closed, batch=8)
    weights["bias"] = -weights["bias"]
    late, legal = as_bot(policy, weights, batch=8) if given else as_bot(closed, batch=8), arrays.masks(positions)
    assert np.array_equal(late.act(positions), legal.argmax(axis=1))
    for bot in (early, early.named("twin"), pickle.loads(pickle.dumps(early))):
        assert np.array_equal(bot.act(positions), 47 - legal[:, ::-1].argmax(axis=1))


def test_a_policy_that_is_shown_the_rules_sees_them():
    positions = played(3, 4, rules="held-out-v1")
    bot = as_bot(lambda scale, states: scale * states.observation[:, -48:], 2.0, show_rules=True)
    wanted = np.where(arrays.masks(positions), 2 * arrays.observe(positions, True)[:, -48:], -np.inf)
    assert bot.reads_rules and np.array_equal(bot.scores(positions), wanted)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: make_baseline_model("master"), "novice-v1, club-v1, expert-v1"),
        (lambda: make_baseline_model()(np.zeros((2, 32))), "112"),
        (lambda: as_bot(lambda states: states.observation, {"bias": 1.0}), "from weights and states"),
        (lambda: as_bot("expert"), "no policy"),
        (lambda: as_bot(lambda states: states.current_player).act(arrays.openings(1)), "one_hot"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_the_search_beats_the_values_that_it_searches_with(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["example"])
    runpy.run_path(str(ROOT / "examples/jax_mctx.py"), run_name="__main__")
    assert float(re.search(r"against novice-v1: .* interval (\S+) to", capsys.readouterr().out)[1]) > 10


def test_the_template_trains_two_seeds_at_once_and_leaves_their_bots(tmp_path, rj):
    code = f"""
import runpy, sys
runpy.run_path({str(ROOT / "examples/purejax_q_lambda.py")!r}, run_name="__main__")
assert not any(name.startswith("rj_training") for name in sys.modules)
"""
    arguments = "--task", "early", "--seeds", "0", "1", "--out", "mine"
    subprocess.run([sys.executable, "-c", code, *arguments], cwd=tmp_path, check=True)
    assert rj("compare", tmp_path / "mine", "--out", tmp_path / "report").status == 0
    runs = list(csv.DictReader((tmp_path / "report/runs.csv").read_text().splitlines()))
    assert [(run["steps"], run["steps_declared"], run["kept"]) for run in runs] == [("99328", "True", "True")] * 2
    assert min(float(run["halvings"]) for run in runs) > 1 and runs[0]["gap"] != runs[1]["gap"]


def test_the_python_in_the_docs_runs(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/jax.md").read_text(encoding="utf-8"), re.DOTALL)
    exec("\n".join(blocks), names := {})
    assert capsys.readouterr().out
    positions = played(5, 12)
    assert (load_bot("mine.safetensors").act(positions) == names["bot"].act(positions)).mean() > 0.99
