import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from rj_env import Bot, InputError, Pool, Position, Team, load_bot, play_match, solve
from rj_env.arena.regret import endgame_regret, read_endgames
from rj_env.bots import LADDER, PolicyBot, ValueBot, expectimax, save_bot
from rj_env.bots.ladder import expert_network
from rj_env.game import arrays
from rj_env.networks.rows import ROW_COUNT, RowsNetwork
from tests.positions import DATA, EMPTY_BOARD, EXAMPLE, always_roll, data, first_legal, played


def layers(*widths):
    random = np.random.default_rng(0)
    return [(random.normal(0, 0.2, (b, a)), random.normal(0, 0.2, b)) for a, b in itertools.pairwise(widths)]


def test_random_is_uniform_over_the_legal_actions_and_follows_its_seed():
    positions = arrays.pack([EXAMPLE] * 20_000)
    actions, counts = np.unique(load_bot("random", 1).act(positions), return_counts=True)
    assert actions.tolist() == Position.parse(EXAMPLE).legal_actions() and stats.chisquare(counts).pvalue > 0.001
    first, again, other = (load_bot("random", seed).act(positions[:50]).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_greedy_counts_the_bonus_and_breaks_ties_at_random():
    greedy = load_bot("greedy")
    assert greedy.choose("-,-,-,-,-,-/-,-,-,-,-,b 1/66 w") == 0
    assert {greedy.choose("-,-,-,-,-,wb/-,-,-,-,-,bb 166/22 w") for _ in range(40)} == {17, 29}


@pytest.mark.parametrize("name", [*LADDER[:-1], "expert-v2", "master-v2"])
def test_each_level_plays_legal_moves_with_every_number_of_dice(name):
    positions = np.concatenate([played(1, dice)[:: 40 if "master" in name else 1] for dice in range(1, 25)])
    assert arrays.masks(positions)[np.arange(len(positions)), load_bot(name).act(positions)].all()


@pytest.mark.parametrize("name", LADDER)
def test_a_bare_name_means_version_1(name):
    assert load_bot(name.upper()).name == load_bot(f"{name}-v1").name == f"{name}-v1"


def test_threads_can_ask_one_network_at_once():
    network, batches = expert_network(), [np.tile(played(5, dice), (10, 1)) for dice in (12, 13, 14, 15)]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(network.move_values, batches))
    assert all(map(np.array_equal, together, map(network.move_values, batches)))


def test_the_second_expert_beats_the_first():
    assert play_match("expert-v2", "expert-v1", 1000).low > 0


def test_the_shipped_weights_take_under_8_mb():
    sizes = [path.stat().st_size for path in Path(expectimax.__file__).with_name("weights").iterdir()]
    assert len(sizes) == 2 and sum(sizes) < 8e6


def test_each_level_beats_the_one_below():
    for weaker, stronger in itertools.pairwise(LADDER[:5]):
        assert play_match(stronger, weaker, 200).low > 0


@pytest.mark.parametrize(("name", "margin"), [("novice", -30), ("club", -10)])
def test_the_middle_levels_stand_where_they_should(name, margin):
    assert play_match(name, "expert", 600).margin == pytest.approx(margin, abs=2.5)


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("expert", 0.12),
        ("expert-v2", 0.08),
        pytest.param("master", 0.03, marks=pytest.mark.slow),
        pytest.param("master-v2", 0.01, marks=pytest.mark.slow),
    ],
)
def test_strong_levels_give_little_away_in_endgames_that_they_never_saw(name, most):
    assert endgame_regret(load_bot(name), *read_endgames(DATA / "solved.jsonl"), "solved").regret <= most


def test_a_value_bots_scores_are_final_margins():
    endgame = data("solved.jsonl")[2]
    exact = {int(action): value for action, value in endgame["actions"].items()}
    assert load_bot("perfect").analyse(endgame["position"]) == pytest.approx(exact, abs=1e-3)
    assert max(load_bot("expert").analyse(endgame["position"]).values()) == pytest.approx(endgame["value"], abs=2)
    assert load_bot("expert@exact=7").analyse(endgame["position"]) == pytest.approx(
        solve(endgame["position"]).actions, abs=1e-3
    )


def test_the_quick_look_ahead_equals_evaluating_each_next_position():
    network = RowsNetwork(np.random.default_rng(0).normal(0, 0.2, (ROW_COUNT, 21)), layers(21, 35, 5, 1))
    positions = np.concatenate([played(5, dice) for dice in (1, 12, 24)])
    legal = arrays.masks(positions)
    branches = arrays.branches(positions, legal)
    expected = np.where(legal, branches.averaged(-network.values(branches.children), len(positions)), -np.inf)
    assert network.move_values(positions) == pytest.approx(expected, abs=1e-4)


def test_search_without_pruning_is_plain_expectimax(monkeypatch):
    def value(position, depth):
        if position.is_over or depth == 0:
            return float(expert_network().values(position.array[None])[0])
        after_roll = max(depth - 2, 1) if depth > 1 else 0
        return max(
            -np.mean([value(position.play(action, pips), after_roll) for pips in range(1, 7)])
            if action >= 36
            else -value(position.play(action), depth - 1)
            for action in position.legal_actions()
        )

    monkeypatch.setattr(expectimax, "_BREADTHS", [(48, 1000)])
    position = Position.parse("-,-,-,-,ww,wb/-,-,-,-,-,bbw 56/5 b")
    assert max(load_bot("expert", depth=3, exact=0).analyse(position).values()) == pytest.approx(
        value(position, 3), abs=1e-4
    )


def test_a_positions_scores_do_not_depend_on_its_batch():
    positions = played(1, 12)
    for bot in (ValueBot(expert_network(), 4, 0), PolicyBot(layers(112, 50, 48))):
        assert np.array_equal(bot.scores(positions), np.concatenate([bot.scores(row[None]) for row in positions]))


@pytest.mark.parametrize(("name", "function"), [("relu", lambda x: np.maximum(x, 0)), ("tanh", np.tanh)])
def test_a_policy_computes_its_network_and_samples_only_when_asked(name, function):
    (w1, b1), (w2, b2) = weights = layers(112, 37, 48)
    bot, positions = PolicyBot(weights, name), played(2, 12)
    logits = np.where(arrays.masks(positions), function(arrays.observe(positions) @ w1.T + b1) @ w2.T + b2, -np.inf)
    assert bot.scores(positions) == pytest.approx(logits, abs=1e-4)
    assert np.array_equal(bot.act(positions), logits.argmax(axis=1))
    softmax = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    assert load_bot(bot, sample=True).probabilities(positions) == pytest.approx(softmax, abs=1e-5)
    assert not bot.sample


def test_a_team_plays_the_move_with_the_most_votes_and_a_tie_goes_to_its_first_member():
    opening = f"{EMPTY_BOARD} 12/34 w"
    assert Team([first_legal, always_roll, always_roll]).choose(opening) == 36
    assert Team([first_legal, always_roll]).choose(opening) == 0
    assert load_bot("expert+club").name == "expert-v1+club-v1"


def test_a_users_callable_is_found_by_name():
    assert load_bot("tests.positions:always_roll").choose(EXAMPLE) == 36


def test_a_pool_mixes_the_newest_self_with_the_last_few():
    pool = Pool(["greedy"], size=3, newest=0.6)
    for index in range(6):
        pool.add(load_bot("random").named(str(index)), keep=index < 5)
    chances = {member.bot.name: chance for member, chance in pool.chances().items()}
    assert chances == pytest.approx({"greedy-v1": 0.1, "2": 0.1, "3": 0.1, "4": 0.1, "5": 0.6})


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("exprt", "Did you mean 'expert'"),
        ("expert-v9", "Unknown bot"),
        ("", "Unknown bot"),
        ("greedy@depth=2", "needs a value bot"),
        ("expert@depth=99", "from 1 to 12"),
        ("expert@dept=2", "Did you mean 'depth'"),
        ("expert@sample", "needs a policy"),
        ("no_such_module:policy", "Cannot import"),
        ("tests.positions:nothing", "has no 'nothing'"),
        (7, "is no bot"),
        (lambda observations: 0, "two arguments"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        load_bot(source)


@pytest.mark.parametrize("answer", [[0], [99], [1.0], [1, 1], None, "1"])
def test_a_policys_bad_answer_is_named(answer):
    with pytest.raises(InputError, match="policy <lambda> returned a bad move"):
        load_bot(lambda observations, masks: answer).choose(EXAMPLE)


@pytest.mark.parametrize(
    ("scores", "cause"), [(np.full((1, 48), np.nan), "NaN"), (np.zeros((1, 47)), "must be numbers")]
)
def test_a_subclasss_bad_scores_are_named(scores, cause):
    class Broken(Bot):
        def scores(self, positions):
            return scores

    with pytest.raises(InputError, match=cause):
        Broken().choose(EXAMPLE)


def test_a_run_folder_is_never_mistaken_for_the_level_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("club").mkdir()
    save_bot(PolicyBot(layers(112, 48)), "club/bot.safetensors")
    with pytest.raises(InputError, match=r"club-v1 or \./club"):
        load_bot("club")
    assert [type(load_bot(name)) for name in (Path("club"), "./club", "club-v1")] == [PolicyBot, PolicyBot, ValueBot]


def test_a_new_depth_keeps_the_exactness_that_the_name_states():
    assert [load_bot(name, depth=3).exact for name in ("expert", "expert@exact=8", "master@exact=0")] == [6, 8, 0]


def test_one_bot_stands_for_a_list_of_one():
    assert Team(load_bot("greedy")).name == Pool(load_bot("greedy")).fixed[0].bot.name == "greedy-v1"


@pytest.mark.parametrize(
    ("position", "draws", "cause"),
    [(EXAMPLE, [1.0], "below 1"), (EXAMPLE, [0, 0], "each position"), ("w,-,-,-,-,-/-,-,-,-,-,- -/1 b", None, "over")],
)
def test_acting_refuses_what_it_cannot_answer(position, draws, cause):
    with pytest.raises(InputError, match=cause):
        load_bot("expert").act(arrays.pack([position]), draws)


def test_a_bot_of_ones_own_says_by_a_flag_that_its_scores_are_margins():
    class Mine(Bot):
        def scores(self, positions):
            return load_bot("expert").scores(positions)

    class Judge(Mine):
        scores_are_margins = True

    for_the_win = Mine()
    for_the_win.scores_are_wins = True
    assert [bot.score_kind for bot in (Mine(), Judge(), for_the_win)] == ["preference", "margin", "win"]
    assert load_bot("expert").scores_are_margins and not (
        load_bot("greedy").scores_are_margins or Mine().scores_are_wins
    )
