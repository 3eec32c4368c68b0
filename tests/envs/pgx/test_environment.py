import base64
import io
import typing
from xml.etree import ElementTree

import jax
import jax.numpy as jnp
import numpy as np
import pgx
import pytest
from pgx.experimental import act_randomly, auto_reset
from PIL import Image
from scipy import stats

from rj_env import InputError, Position
from rj_env.envs import TwoSeatBatch
from rj_env.envs.pgx import RoughJustice, dealing, make_baseline_model
from rj_env.game import arrays
from rj_env.game.families import Family, codes_of, rules_among
from rj_env.game.picture import picture
from tests.positions import EMPTY_BOARD, EXAMPLE, EXTREMES, ROLLS, any_legal

pytestmark = pytest.mark.slow

KEY = jax.random.key(0)


def hands(positions):
    """How many loose dice show each face, [n, colour, face]."""
    loose = arrays.planes(positions)[:, 2]
    return np.where(arrays.movers(positions)[:, None, None], loose[:, ::-1], loose)


def dealt(count, **options):
    env = RoughJustice(**options)
    return env.to_positions(jax.jit(jax.vmap(env.init))(jax.random.split(KEY, count)))


def at_random(key, masks):
    return jax.random.categorical(key, jnp.where(masks, 0, -jnp.inf))


def assert_shows(states, positions, show_rules):
    over = arrays.is_over(positions)
    np.testing.assert_array_equal(RoughJustice.to_positions(states), positions)
    np.testing.assert_array_equal(states.observation, arrays.observe(positions, show_rules))
    np.testing.assert_array_equal(states.legal_action_mask, arrays.masks(positions) | over[:, None])
    np.testing.assert_array_equal(states.current_player, arrays.movers(positions))
    np.testing.assert_array_equal(states.terminated, over)


@pytest.mark.parametrize("show_rules", [False, True])
def test_it_agrees_with_the_compiled_rules_on_100_000_moves(show_rules):
    lopsided = arrays.pack([f"{EMPTY_BOARD} {face * 24}/{face * 24} {mover}" for face in "123456" for mover in "wb"])
    positions = np.concatenate([lopsided, *(arrays.openings(500, dice) for dice in (12, "1..24", "3v24", "24v23"))])
    others = [arrays.openings(500, "1..10", rules=rules) for rules in ("family-v1", EXTREMES)]
    positions = np.concatenate([positions, *others])
    env, random, moves = (
        RoughJustice(reward="dense", max_rolls=10_000, show_rules=show_rules),
        np.random.default_rng(0),
        0,
    )
    states, play = env.from_positions(positions), jax.jit(jax.vmap(env.play))
    while (live := ~arrays.is_over(positions)).any():
        actions, rolled = any_legal(np.asarray(states.legal_action_mask), random), random.integers(1, 7, len(live))
        gains = np.where(live, arrays.gains(positions)[np.arange(len(live)), actions], 0)
        whites = np.where(arrays.movers(positions), -gains, gains)
        positions[live] = arrays.play(positions[live], actions[live], rolled[live])
        states, moves = play(states, actions, rolled), moves + live.sum()
        assert_shows(states, positions, show_rules)
        assert_shows(env.from_positions(positions), positions, show_rules)
        np.testing.assert_array_equal(states.rewards, np.stack([whites, -whites], axis=1))
    assert states._step_count.sum() == moves > 100_000


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize("reward", ["margin", "dense", "win"])
def test_rewards_forfeits_and_the_limit_on_rolling_are_the_two_seat_batchs(reward):
    options = {"dice": 4, "reward": reward, "max_rolls": 4, "rules": "family-v1"}
    games, random = 2000, np.random.default_rng(0)
    env, batch, live, seen = RoughJustice(**options), TwoSeatBatch(games, **options), np.ones(games, bool), set()
    masks, play = batch.reset(0)[1], jax.jit(env.play)
    states = env.from_positions(batch.positions)
    while live.any():
        before, wild = batch.positions, random.random(games) < 0.03
        actions = np.where(wild, random.integers(-50, 100, games), any_legal(masks, random))
        _, masks, rewards, terminated, truncated = batch.step(actions)
        after = np.where((terminated | truncated)[:, None], batch.final_positions, batch.positions)
        landed = (hands(after) - hands(before)).sum(axis=1)
        earlier, states = states, play(states, actions, np.where(landed.any(axis=1), landed.argmax(1), actions % 6) + 1)

        movers = np.asarray(states.rewards)[np.arange(games), arrays.movers(before)]
        ours = movers, np.asarray(states.terminated), np.asarray(states.truncated), env.to_positions(states)
        for mine, theirs in zip(ours, (rewards, terminated, truncated, after), strict=True):
            np.testing.assert_array_equal(mine[live], theirs[live])
        assert not states.rewards.sum(axis=1).any() and np.asarray(states.legal_action_mask)[ours[1]].all()
        unpaid = earlier.replace(rewards=0 * earlier.rewards)
        for now, then in zip(jax.tree.leaves(states), jax.tree.leaves(unpaid), strict=True):
            np.testing.assert_array_equal(np.asarray(now)[~live], np.asarray(then)[~live])
        seen |= set(zip(terminated[live], truncated[live], arrays.is_over(after)[live], strict=True))
        live &= ~(terminated | truncated)
    assert len(seen) == 4  # going on, over, forfeited and truncated


@pytest.mark.parametrize("reward", ["margin", "dense", "win"])
def test_a_series_is_games_under_one_set_of_rules_that_each_pay_as_a_single_one(reward):
    games, random = 300, np.random.default_rng(0)
    env, single = (RoughJustice("2..3", reward, rules="family-v1", series=series) for series in (3, 1))
    states, play, play_single = (
        jax.vmap(env.init)(jax.random.split(KEY, games)),
        jax.jit(env.play),
        jax.jit(single.play),
    )
    codes, ends, new_starters = codes_of(env.to_positions(states)), np.zeros(games, int), []
    for key in jax.random.split(KEY, 150):
        actions, rolled = any_legal(np.asarray(states.legal_action_mask), random), random.integers(1, 7, games)
        before, states, alone = states, play(states, actions, rolled, key), play_single(states, actions, rolled)
        ended = np.asarray(alone.terminated & ~before.terminated)
        ends += ended
        positions, dealt_anew = env.to_positions(states), ended & (ends < 3)
        np.testing.assert_array_equal(states.rewards, alone.rewards)
        np.testing.assert_array_equal(positions[~dealt_anew], env.to_positions(alone)[~dealt_anew])
        assert not arrays.planes(positions[dealt_anew])[:, 0].any() and (codes_of(positions) == codes).all()
        assert (states.game == np.minimum(ends, 2)).all() and (states.terminated == (ends == 3)).all()
        new_starters += list(arrays.movers(positions[dealt_anew]) == before.current_player[dealt_anew])
    assert (ends == 3).all() and stats.binomtest(int(sum(new_starters)), 2 * games).pvalue > 0.001


@pytest.mark.parametrize(("reward", "cost"), [("margin", -400), ("win", -2)])
def test_a_forfeit_ends_a_series_and_loses_the_games_that_are_left(reward, cost):
    env = RoughJustice(reward=reward, series=5)
    states = env.from_positions(arrays.pack([EXAMPLE] * 2)).replace(_game=jnp.array([0, 3]))
    states = jax.jit(env.step)(states, -1, KEY)
    assert states.terminated.all() and states.rewards[:, 0].tolist() == [5 * cost, 2 * cost]


def test_rules_are_drawn_as_the_family_says_and_leave_the_dice_alone():
    games = 100_000
    ours, theirs = dealt(games, dice=4, rules="family-v1"), arrays.openings(games, 4, rules="family-v1")
    for slot in range(112, 122):
        shown = np.stack([arrays.observe(each, True)[:, slot] for each in (ours, theirs)])
        counts = [(shown == value).sum(axis=1) for value in np.unique(shown)]
        assert stats.chi2_contingency(counts).pvalue > 0.0001
    np.testing.assert_array_equal(hands(ours), hands(dealt(games, dice=4)))
    assert set(rules_among(dealt(500, dice=4, rules="held-out-v1"))) == set(Family.read("held-out-v1").sets)


def test_the_family_passes_over_just_the_held_out_sets(monkeypatch):
    family, (points, others, skips) = Family.read("family-v1"), dealing._family_v1()
    monkeypatch.setattr(jax.random, "randint", lambda number, *_: number)
    before, after = (np.asarray(jax.vmap(lambda n: dealing.draw_code(n, family))(skips + step)) for step in (-1, 0))
    cells = (points[:, None] | others).ravel()
    passed = skips + np.arange(len(skips))
    assert set(cells[passed]) == set(Family.read("held-out-v1").codes)
    assert (before == cells[passed - 1]).all() and (after == cells[passed + 1]).all()


def test_it_traces_in_jaxs_strict_modes():
    env = RoughJustice("3..4", "dense", rules="family-v1", show_rules=True, series=2)

    def move(key):
        first, second = jax.random.split(key)
        return env.step(env.init(first), jnp.int32(36), second)

    positions = arrays.openings(3)
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"), jax.debug_key_reuse(True):
        assert jax.jit(jax.vmap(move))(jax.random.split(KEY, 2)).observation.shape == (2, 128)
        np.testing.assert_array_equal(env.to_positions(env.from_positions(positions)), positions)
        assert jax.eval_shape(make_baseline_model(), arrays.observe(positions))[1].shape == (3,)


def test_an_outcome_is_read_only_for_a_roll_which_forfeits_without_a_real_one():
    env, place = RoughJustice(), Position.parse(EXAMPLE).legal_actions()[0]
    states = env.from_positions(arrays.pack([EXAMPLE] * 6))
    states = jax.jit(env.play)(states, np.repeat([place, ROLLS], 3), np.array([0, -5, 99, 0, 7, 6]))
    assert states.rewards[:, 0].tolist() == [0, 0, 0, -400, -400, 0]
    assert (env.to_positions(states)[:3] == Position.parse(EXAMPLE).play(place).array).all()


@pytest.mark.parametrize(
    ("dice", "counts"), [(1, [(1, 1)]), ("10v24", [(10, 24)]), ("4..8", [(n, n) for n in range(4, 9)])]
)
def test_every_form_of_dice_is_dealt_evenly_with_a_fair_starter(dice, counts):
    positions = dealt(20_000, dice=dice)
    found, times = np.unique(np.c_[hands(positions).sum(axis=2), arrays.movers(positions)], axis=0, return_counts=True)
    assert found.tolist() == [[*count, starter] for count in counts for starter in (0, 1)]
    assert stats.chisquare(times).pvalue > 0.001


def test_the_opening_throw_is_of_fair_and_independent_dice():
    games = 200_000
    positions = dealt(games)
    thrown = hands(positions).reshape(games, 12)
    expected = games * np.r_[stats.binom.pmf(range(7), 12, 1 / 6), stats.binom.sf(6, 12, 1 / 6)]
    for count in thrown.T:
        assert stats.chisquare(np.bincount(np.minimum(count, 7)), expected).pvalue > 0.0001
    correlations = np.eye(13)
    correlations[:12, :12] = np.kron(np.eye(2), np.where(np.eye(6), 1, -1 / 5))
    found = np.corrcoef(np.c_[thrown, arrays.movers(positions)].T)
    np.testing.assert_allclose(found, correlations, atol=4.5 / games**0.5)


def test_a_roll_is_fair_with_a_key_for_each_game_or_one_for_the_batch():
    env, games = RoughJustice(), 60_000
    states = env.from_positions(np.tile(arrays.pack([f"{EMPTY_BOARD} 1/1 w"]), (games, 1)))
    for step, key in ((jax.vmap(env.step), jax.random.split(KEY, games)), (env.step, KEY)):
        faces = hands(env.to_positions(jax.jit(step)(states, np.full(games, ROLLS), key)))[:, 0].sum(axis=0)
        assert faces.sum() == games and stats.chisquare(faces).pvalue > 0.001


def test_pgxs_own_test_passes_with_our_id_among_its_own(monkeypatch):
    monkeypatch.setattr("pgx._src.api_test.EnvId", typing.Literal[(*typing.get_args(pgx.EnvId), "rough_justice")])
    # Its random player assumes a batch, which JAX 0.10 refuses for a single game, Pgx's own included.
    monkeypatch.setattr("pgx._src.api_test.act_randomly", jax.jit(at_random))
    env = RoughJustice()
    pgx.api_test(env, 3)
    assert (env.num_actions, env.observation_shape, env.num_players, env.version) == (48, (112,), 2, "v0")


@pytest.mark.parametrize("x64", [False, True])
def test_games_restart_inside_a_scan_without_a_callback(x64):
    env, games = RoughJustice(dice="2..3", reward="win"), 64

    def move(states, key):
        choice, dice = jax.random.split(key)
        actions = act_randomly(choice, states.legal_action_mask)
        return (jax.vmap(auto_reset(env.step, env.init))(states, actions, jax.random.split(dice, games)),) * 2

    def run(key):
        return jax.lax.scan(move, jax.vmap(env.init)(jax.random.split(key, games)), jax.random.split(key, 100))[1]

    with jax.enable_x64(x64):
        lowered = jax.jit(run).lower(KEY)
        states = jax.tree.map(np.asarray, lowered.compile()(KEY))
    assert "callback" not in lowered.as_text()
    assert {leaf.dtype.name for leaf in jax.tree.leaves(states)} == {"bool", "int32", "uint32", "float32"}
    assert states.terminated.sum(axis=0).min() > 3 and not states._step_count[states.terminated].any()
    assert states.rewards[states.terminated].any() and not states.rewards[~states.terminated].any()
    positions = env.to_positions(states).reshape(-1, 32)
    np.testing.assert_array_equal(states.observation.reshape(-1, 112), arrays.observe(positions))


def test_either_player_can_be_shown_its_own_side():
    env = RoughJustice()
    states = jax.jit(env.from_positions)(arrays.pack([EXAMPLE]))
    with pytest.deprecated_call():
        seen = jax.jit(env.observe)(states, jnp.int32(1))
    np.testing.assert_array_equal(seen, arrays.observe(arrays.pack([EXAMPLE[:-1] + "b"])))


def test_a_batch_is_drawn_as_its_first_games(tmp_path):
    positions = arrays.openings(17)
    RoughJustice.from_positions(positions).save_svg(tmp_path / "games.svg", scale=0.5)
    images = ElementTree.parse(tmp_path / "games.svg").getroot()
    last = Image.open(io.BytesIO(base64.b64decode(images[-1].get("href").split(",")[1])))
    assert len(images) == 16 and (np.array(last) == picture(Position(positions[15]))).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda env, states: RoughJustice(dice=25), "from 1 to 24"),
        (lambda env, states: RoughJustice(reward="wins"), "Did you mean 'win'"),
        (lambda env, states: RoughJustice(max_rolls=0), "max_rolls"),
        (lambda env, states: RoughJustice(13, rules="height2"), "at most 12 dice"),
        (lambda env, states: RoughJustice(series=0), "series"),
        (lambda env, states: env.step(states, 0), "needs a key"),
        (lambda env, states: RoughJustice(series=2).play(states, 0, 1), "needs a key"),
        (lambda env, states: env.play(states, 1.5, 1), "action must be integers"),
        (lambda env, states: env.play(states, np.zeros((1, 1), int), 1), r"shape \(1,\)"),
        (lambda env, states: env.from_positions(np.zeros((1, 32), np.int8)), "not a position"),
        (lambda env, states: jax.jit(env.from_positions)(states.observation), "int8"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call(RoughJustice(), RoughJustice.from_positions(arrays.pack([EXAMPLE])))
