import numpy as np
import pytest

from rj_env import InputError, Position, load_bot, solve
from rj_env.game import arrays
from rj_env.solver import move_values, solutions, solve_opening
from rj_env.solver.table import ValueTable, estimate
from tests.positions import EXTREMES, data, played

SOLVED = data("other-rules.jsonl")


@pytest.mark.parametrize("sample", [SOLVED[::9], pytest.param(SOLVED, marks=pytest.mark.slow)], ids=len)
def test_one_array_of_mixed_rules_has_the_values_of_a_separate_solver(sample):
    for solved, values in zip(sample, move_values(arrays.pack(each["position"] for each in sample)), strict=True):
        legal = {str(action): value for action, value in enumerate(values) if value > -np.inf}
        assert legal == pytest.approx(solved["actions"], abs=1e-4)
    assert solve(SOLVED[2]["position"]).value == pytest.approx(SOLVED[2]["value"], abs=1e-4)


@pytest.mark.parametrize(
    ("rules", "value"),
    [
        ("bonus0", 2.16373),
        ("bonus30", 29.57744),
        ("points654321", 10.15024),
        ("points333333", 9.64261),
        ("points111119", 8.71886),
        ("height3", 9.34572),
        ("height2", 4.89944),
        ("bonus0-height2-points915073", 2.58218),
    ],
)
def test_openings_have_the_values_of_a_separate_solver(rules, value):
    assert solve_opening(4, rules=rules) == pytest.approx(value, abs=2e-5)


def test_the_opening_of_several_sets_is_worth_their_mean():
    shares, each = [], [solve_opening(2, "win", rules=rules) for rules in ("bonus0", "height2")]
    assert solve_opening(2, "win", rules="bonus0,height2", progress=shares.append) == pytest.approx(np.mean(each))
    assert np.all(np.diff(shares) > 0) and shares[-1] == 1
    with pytest.raises(InputError, match="too many sets"):
        solve_opening(2, rules="family-v1")


@pytest.mark.parametrize("objective", ["margin", "win"])
def test_values_satisfy_the_bellman_equation_of_each_games_own_moves(objective):
    rows = np.concatenate([played(12, 10, rules=rules) for rules in (EXTREMES, "family-v1")])
    rows = rows[arrays.loose_dice(rows) <= 5][::3]
    legal = arrays.masks(rows)
    branches = arrays.branches(rows, legal)
    margins = arrays.margins(branches.children)
    ends = np.sign(margins) if objective == "win" else margins
    replies = np.where(arrays.is_over(branches.children), ends, move_values(branches.children, objective).max(axis=1))
    assert len(rows) > 20
    assert move_values(rows, objective)[legal] == pytest.approx(branches.averaged(-replies, len(rows))[legal], abs=1e-4)


@pytest.mark.parametrize("rules", ["height2", "height3"])
def test_the_estimate_is_close_to_the_real_size(rules):
    opening = Position.opening(3, rules=rules).array
    assert estimate(opening, "margin")[0] == pytest.approx(ValueTable(opening, "margin").nbytes / 4, rel=0.3)


def test_each_held_out_set_is_solved_once(monkeypatch):
    built, perfect, rows = [], load_bot("perfect"), played(200, 3, rules="held-out-v1")
    monkeypatch.setattr(solutions, "_kept", {})
    monkeypatch.setattr(solutions, "ValueTable", lambda *arguments: built.append(arguments) or ValueTable(*arguments))
    for part in np.split(rows, [200, 400, 800]):
        perfect.act(part)
    assert len(built) == 16
