import numpy as np
import pytest

from rj_env import InputError, Position, Rules, solve
from rj_env.game import arrays
from rj_env.solver import move_values, solutions, solve_opening
from rj_env.solver.table import ValueTable, estimate
from tests.positions import ROLLS, data, played, swapped

SOLVED = data("solved.jsonl")


def assert_matches(endgame):
    solution = solve(endgame["position"])
    assert solution.value == pytest.approx(endgame["value"], abs=1e-3)
    assert solution.actions == pytest.approx({int(key): value for key, value in endgame["actions"].items()}, abs=1e-3)


def endgames(dice, loose, count):
    positions = played(4 * count, dice, seed=dice)
    return [Position(row) for row in positions[arrays.loose_dice(positions) == loose][:count]]


@pytest.mark.parametrize(
    ("dice", "objective", "value"),
    [
        (1, "margin", 13.5),
        (2, "margin", 13.00893),
        (3, "margin", 12.21886),
        (4, "margin", 10.15024),
        (3, "win", 0.99425),
        (4, "win", 0.91796),
        pytest.param(5, "margin", 7.47957, marks=pytest.mark.slow),
        pytest.param(6, "margin", 5.04375, marks=pytest.mark.slow),
    ],
)
def test_openings_have_the_values_of_a_separate_solver(dice, objective, value):
    assert solve_opening(dice, objective) == pytest.approx(value, abs=1e-5)


def test_a_sample_of_endgames_have_the_values_of_a_separate_solver():
    for endgame in SOLVED[::20]:
        assert_matches(endgame)


@pytest.mark.slow
def test_all_endgames_have_the_values_of_a_separate_solver():
    for endgame in SOLVED:
        assert_matches(endgame)


@pytest.mark.parametrize("objective", ["margin", "win"])
@pytest.mark.parametrize("dice", [3, 12, 24])
def test_kept_values_satisfy_the_bellman_equation_of_the_games_own_moves(dice, objective):
    for position in endgames(dice, 5, 8):
        table = ValueTable(position.array, objective)
        moves = [
            [position.play(action, rolled) for rolled in (range(1, 7) if action >= ROLLS else [None])]
            for action in position.legal_actions()
        ]
        best = max(-table.values(arrays.pack(children)).mean() for children in moves)
        assert table.values(position.array[None])[0] == pytest.approx(best, abs=1e-4)


def test_a_kept_table_answers_as_a_fresh_one_does():
    solve_opening(3)
    for position in endgames(3, 4, 10):
        fresh = ValueTable(swapped(position).array, "margin").values(position.array[None])[0]
        assert solve(position).value == pytest.approx(fresh, abs=1e-4)


@pytest.mark.parametrize("objective", ["margin", "win"])
def test_a_batch_is_solved_as_each_of_its_positions_is(objective):
    positions = [*endgames(12, 3, 3), Position.parse("w,-,-,-,-,-/-,-,-,-,-,- -/1 b"), *endgames(3, 4, 3)]
    for position, values in zip(positions, move_values(arrays.pack(positions), objective), strict=True):
        legal = {action: value for action, value in enumerate(values) if value > -np.inf}
        assert legal == pytest.approx(solve(position, objective).actions, abs=1e-4)
    assert move_values(arrays.pack([]), objective).shape == (0, 48)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[Position.opening(2)]], "pack"),
        ([arrays.openings(1, 2), "points"], "objective"),
        ([arrays.pack([]), "margin", "lots"], "memory budget"),
        ([np.concatenate([arrays.openings(1, 2), arrays.openings(1, 12)])], "12 and 12 loose dice"),
    ],
)
def test_a_bad_batch_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        move_values(*arguments)


def test_a_finished_game_is_worth_its_margin():
    finished = "w,-,-,-,-,-/-,-,-,-,-,- -/1 b"
    assert (solve(finished).value, solve(finished, "win").value, solve(finished).actions) == (-11, -1, {})


@pytest.mark.parametrize("objective", ["margin", "win"])
def test_the_estimate_is_close_to_the_real_size(objective):
    for position in [Position.opening(3), *endgames(12, 6, 5)]:
        values, size = estimate(position.array, objective)
        table = ValueTable(position.array, objective)
        assert table.nbytes <= size
        assert values == pytest.approx(table.nbytes / 4, rel=0.3)


@pytest.mark.parametrize(("dice", "memory_gb"), [(7, 4), (12, 4), (24, 4), (5, 0.1)])
def test_what_will_not_fit_is_refused_with_its_size(dice, memory_gb):
    with pytest.raises(InputError, match=r"positions and [\d,.]+ GB.*budget"):
        solve(Position.opening(dice), memory_gb=memory_gb)


def test_kept_tables_are_bounded(monkeypatch):
    for position in endgames(12, 4, 10):
        solve(position)
    assert len(solutions._kept[Rules()]) == solutions.KEPT_TABLES
    monkeypatch.setattr(solutions, "KEPT_BYTES", 0)
    solve_opening(2)
    assert list(map(len, solutions._kept.values())) == [1]
    monkeypatch.setattr(solutions, "KEPT_BYTES", 10**9)
    monkeypatch.setattr(solutions, "KEPT_SETS", 3)
    move_values(arrays.openings(10, 1, rules="family-v1"))
    assert len(solutions._kept) == 3


def test_an_interrupted_solve_leaves_no_half_table():
    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    solutions._kept.clear()
    with pytest.raises(KeyboardInterrupt):
        solve_opening(3, progress=interrupt)
    assert not solutions._kept
    shares = []
    solve_opening(3, progress=shares.append)
    assert np.all(np.diff(shares) > 0) and shares[-1] == 1
