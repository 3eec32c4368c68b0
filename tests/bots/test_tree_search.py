import pickle

import numpy as np
import pytest

from rj_env import InputError, load_bot
from rj_env.arena.regret import read_endgames
from rj_env.bots import mcts, mcts_compiled, save_bot
from rj_env.bots.expectimax import ValueBot
from rj_env.bots.ladder import expert_network
from rj_env.bots.mcts import tree_search
from rj_env.bots.tree_bot import TreeBot
from rj_env.game import arrays
from rj_env.solver import move_values, solutions
from tests.positions import DATA, EMPTY_BOARD, ROLLS, played

GAMES = played(2, 12)


def board_alone(positions):
    """Knows nothing of what is still to come."""
    return None, arrays.margins(positions)


def expert_values(positions):
    return arrays.gains(positions) / 4, expert_network().values(positions)


def losses(values, actions):
    return values.max(axis=1) - values[np.arange(len(actions)), actions]


@pytest.mark.parametrize("objective", ["margin", "win"])
def test_a_blind_search_finds_the_exact_values_of_small_endgames(objective):
    def evaluate(positions):
        return None, np.zeros(len(positions))

    positions = played(12, 12, seed=1)
    positions = positions[arrays.loose_dice(positions) <= 3]
    exact, found = move_values(positions, objective), tree_search(positions, evaluate, 2048, objective=objective)
    near = 0.25 if objective == "margin" else 0.02
    assert len(positions) >= 10
    assert losses(exact, found.actions).max() < near
    assert found.outcomes.mean(axis=1) == pytest.approx(exact.max(axis=1), abs=near)


def test_rolls_that_lead_back_settle_on_the_exact_value():
    # Only rolls are legal. In the second game only a 6 gets out, and both colours' positions look alike.
    full = ",".join(["wwww"] * 5) + ",-/" + ",".join(["bbbb"] * 5) + ",-"
    positions = arrays.pack(["wwww,-,-,-,-,wb/bbbb,-,-,-,-,- 1/1 w", f"{full} 1/1 b"])
    exact, found = move_values(positions), tree_search(positions, board_alone, 2048)
    assert not arrays.masks(positions)[:, :ROLLS].any()
    assert found.move_values == pytest.approx(exact, abs=0.05)


def test_a_roll_is_worth_the_mean_of_its_six_outcomes():
    only_rolls = np.tile(100.0 * (np.arange(48) >= ROLLS), (len(GAMES), 1))
    early = arrays.loose_dice(GAMES) > 12
    found = tree_search(GAMES[early], expert_values, 1, noise=only_rolls[early])
    after = [arrays.play(GAMES[early], found.actions, np.full(early.sum(), face)) for face in range(1, 7)]
    outcomes = -np.stack([expert_network().values(each) for each in after], axis=1)
    assert (found.actions >= ROLLS).all()
    assert found.outcomes == pytest.approx(outcomes, abs=1e-4)
    assert found.move_values.max(axis=1) == pytest.approx(outcomes.mean(axis=1), abs=1e-4)


def test_a_move_that_ends_the_game_is_found_against_the_prior_without_a_simulation():
    def loves_rolls(positions):
        return np.tile(50.0 * (np.arange(48) >= ROLLS), (len(positions), 1)), np.zeros(len(positions))

    found = tree_search(arrays.pack([f"{EMPTY_BOARD} 6/1234 w"]), loves_rolls, 1)
    assert (found.actions[0], found.move_values[0, 5]) == (5, 16)


def test_one_simulation_with_gumbel_noise_draws_from_the_prior():
    def evaluate(positions):
        return arrays.gains(positions) / 3, np.zeros(len(positions))

    positions = np.repeat(GAMES[:1], 10_000, axis=0)
    found = tree_search(positions, evaluate, 1, noise=np.random.default_rng(0).gumbel(size=(len(positions), 48)))
    weights = np.exp(evaluate(GAMES[:1])[0][0])
    assert found.priors[0] == pytest.approx(weights / weights.sum(), abs=0.003)
    assert np.bincount(found.actions, minlength=48) / len(positions) == pytest.approx(found.priors[0], abs=0.015)


@pytest.mark.parametrize("simulations", [1, 2, 3, 5, 16, 100, 4096, mcts.MAX_SIMULATIONS])
def test_halving_spends_every_simulation_and_tries_every_candidate(simulations):
    widths, turns = zip(*mcts._phases(simulations), strict=True)
    assert sum(turns) == simulations and turns[0] >= widths[0]
    assert list(widths) == sorted(widths, reverse=True) and (simulations < 16 or widths[-1] == 2)


def test_the_evaluator_is_asked_in_batches_and_once_for_each_live_position():
    asked = []

    def evaluate(positions):
        asked.append(positions)
        return expert_values(positions)

    tree_search(GAMES, evaluate, 20)
    assert len(asked) == 21 and not arrays.is_over(np.concatenate(asked)).any()
    asked.clear()
    tree_search(GAMES[20:21], evaluate, 300)
    seen = arrays.observe(np.concatenate(asked))
    assert 300 < len(np.unique(seen, axis=0)) == len(seen) <= 6 * 300 + 1


def test_a_search_depends_on_its_position_alone(monkeypatch):
    together = tree_search(GAMES, expert_values, 40)
    monkeypatch.setattr(mcts, "_MEMORY", 7 * mcts_compiled.tree_bytes(40))
    for whole, in_sevens in zip(together, tree_search(GAMES[::-1], expert_values, 40), strict=True):
        assert np.array_equal(whole, in_sevens[::-1])


def test_the_largest_tree_fits_in_the_stated_memory():
    forest = mcts_compiled.empty_trees(1, mcts.MAX_SIMULATIONS, 0)
    assert sum(part.nbytes for part in forest[:5]) <= mcts_compiled.tree_bytes(mcts.MAX_SIMULATIONS) <= mcts._MEMORY


@pytest.mark.parametrize(
    ("loose", "ladder"), [(5, (4, 32, 512)), pytest.param(8, (16, 256, 4096), marks=pytest.mark.slow)]
)
def test_regret_falls_with_more_simulations_and_no_solver(loose, ladder, monkeypatch):
    def short_sighted(positions):
        return arrays.gains(positions) / 4, expert_network(0.66).values(positions)

    monkeypatch.setattr(solutions, "ValueTable", None)
    monkeypatch.setattr(solutions, "_kept", [])
    every = read_endgames(DATA / "solved.jsonl")
    positions, values = (part[arrays.loose_dice(every[0]) <= loose] for part in every)
    few, more, most = (losses(values, TreeBot(short_sighted, each).act(positions)).mean() for each in ladder)
    assert more < 0.8 * few and most < 0.8 * more


def test_exact_hands_the_endgame_to_the_solver():
    positions = GAMES[arrays.loose_dice(GAMES) <= 9]
    solved = arrays.loose_dice(positions) <= 5
    scores = TreeBot(board_alone, 4, exact=5).scores(positions)
    assert solved.any() and scores[solved] == pytest.approx(move_values(positions[solved]), abs=1e-4)
    assert np.array_equal(scores[~solved], TreeBot(board_alone, 4).scores(positions[~solved]))


@pytest.mark.parametrize("dice", [1, 12, 24])
def test_the_bot_scores_every_legal_move_and_plays_the_one_that_the_search_chose(dice):
    positions, bot = played(2, dice), TreeBot(expert_values, 12)
    assert np.array_equal(np.isfinite(bot.scores(positions)), arrays.masks(positions))
    assert np.array_equal(bot.act(positions), tree_search(positions, expert_values, 12).actions)
    assert bot.values(positions) == pytest.approx(expert_network().values(positions))
    assert bot.scores(positions[:0]).shape == (0, 48)


def test_a_network_with_values_alone_gains_from_search():
    positions, values = read_endgames(DATA / "solved.jsonl")
    bot = pickle.loads(pickle.dumps(load_bot("expert@simulations=32")))
    assert losses(values, bot.act(positions)).mean() < losses(values, load_bot("expert").act(positions)).mean() / 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda n: np.zeros((n, 48)), r"\(scores, values\)"),
        (lambda n: (np.zeros((n, 47)), np.zeros(n)), "scores must have the shape"),
        (lambda n: (None, np.zeros(n + 1)), "values must have the shape"),
        (lambda n: (None, None), "values must have the shape"),
        (lambda n: (np.full((n, 48), np.nan), np.zeros(n)), "scores .* not nan"),
        (lambda n: (None, np.full(n, np.inf)), "values .* not inf"),
        (lambda n: (None, ["good"] * n), "array of numbers"),
    ],
)
def test_a_bad_answer_is_refused(answer, message):
    with pytest.raises(InputError, match=message):
        tree_search(GAMES[:2], lambda positions: answer(len(positions)), 4)


@pytest.mark.parametrize("score", [-np.inf, np.inf, 1e38])
def test_extreme_scores_still_give_legal_moves(score):
    def evaluate(positions):
        return np.where(np.arange(48) % 5, score, -abs(score)) * np.ones((len(positions), 1)), arrays.margins(positions)

    assert arrays.masks(GAMES)[np.arange(len(GAMES)), tree_search(GAMES, evaluate, 16).actions].all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TreeBot(board_alone, 0), "from 1 to 65,536"),
        (lambda: TreeBot(board_alone, 65_537), "from 1 to 65,536"),
        (lambda: TreeBot(board_alone, 4, exact=11), "exact"),
        (lambda: TreeBot("expert", 4), "load_bot"),
        (lambda: TreeBot(board_alone, 4, objective="points"), "objective"),
        (lambda: tree_search(GAMES, board_alone, 4, noise=np.zeros(48)), "noise"),
        (lambda: tree_search(arrays.pack(["w,-,-,-,-,-/-,-,-,-,-,- -/1 b"]), board_alone, 4), "over"),
    ],
)
def test_a_bad_request_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_name_gives_the_search_and_later_options_keep_it():
    bot = load_bot("club@simulations=8")
    assert (bot.name, bot.simulations, bot.exact) == ("club-v1@simulations=8", 8, 0)
    assert load_bot(bot, exact=4).options == {"simulations": 8, "exact": 4}
    assert load_bot("master@simulations=8").exact == 0


def test_an_evaluator_cannot_be_saved(tmp_path):
    with pytest.raises(InputError):
        save_bot(TreeBot(board_alone, 4), tmp_path / "bot.safetensors")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("objective", ["margin", "win"])
def test_a_search_on_exact_values_stays_exact_under_mixed_rules(objective):
    def evaluate(positions):
        values = move_values(positions, objective)
        return np.maximum(1000 * values, -1e6), values.max(axis=1)

    positions = played(8, 8, seed=1, rules="held-out-v1")
    positions = positions[arrays.loose_dice(positions) <= 4]
    exact, found = move_values(positions, objective), tree_search(positions, evaluate, 4, objective=objective)
    tried = found.move_values > -np.inf
    assert len(positions) >= 10 and not (tried & ~arrays.masks(positions)).any()
    assert losses(exact, found.actions).max() < 0.01
    assert found.move_values[tried] == pytest.approx(exact[tried], abs=0.01)


def test_expectimax_on_exact_values_stays_exact_under_mixed_rules():
    def exact_values(positions):
        return None, move_values(positions).max(axis=1)

    positions = played(12, 2, rules="held-out-v1")
    scores = ValueBot(TreeBot(exact_values, 1).network, depth=3, exact=0).scores(positions)
    assert scores == pytest.approx(move_values(positions), abs=1e-3)
