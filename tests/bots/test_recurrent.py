"""Bots with a memory."""

import pickle

import gymnasium as gym
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from rj_env import Bot, InputError, Pool, Team, load_bot, play_match
from rj_env.bots import RecurrentBot, from_onnx, save_bot
from rj_env.game import arrays
from tests.positions import played

ONE = np.array([0])
TURN = """
<ir_version: 8, opset_import: ["": 17]>
turn (float[n, 112] seen, float[n] paid, float[n] begun, float[n, 24] before) => (float[n, 48] q, float[n, 24] after)
    <int64[1] last = {1}> {
    reward = Unsqueeze(paid, last)
    flag = Unsqueeze(begun, last)
    all = Concat<axis = 1>(seen, reward, flag, before)
    sums = MatMul(all, inward)
    after = Tanh(sums)
    q = MatMul(after, outward)
}
"""
RANDOM = np.random.default_rng(0)
INWARD, OUTWARD, FIRST = (RANDOM.normal(size=shape).astype("f4") / 4 for shape in ((138, 24), (24, 48), 24))


def network_bot(reward="dense"):
    model = onnx.parser.parse_model(TURN)
    model.graph.initializer.extend(map(numpy_helper.from_array, (INWARD, OUTWARD), ("inward", "outward")))
    return from_onnx(model, first_state=FIRST, reward=reward)


def by_hand(observations, masks, rewards, new_games, states):
    states = np.tanh(np.column_stack([observations, rewards, new_games, states]) @ INWARD)
    return np.where(masks, states @ OUTWARD, -np.inf).argmax(axis=1), states


def counting(observations, masks, rewards, new_games, states):
    return masks.argmax(axis=1), states + 1


class FirstLegal(Bot):
    """Notes the other side's margin whenever its move ends the game."""

    def scores(self, positions):
        after = arrays.play(positions, arrays.masks(positions).argmax(axis=1), [1])
        if arrays.is_over(after)[0]:
            self.others_margin = arrays.margins(after)
        return np.where(arrays.masks(positions), 0, -np.inf)


@pytest.mark.parametrize("reward", ["dense", "margin", "win"])
def test_it_is_told_what_an_agent_in_an_environment_is_told(reward):
    told, opponent = [], FirstLegal()

    def step(*arguments):
        told[:] = arguments
        return counting(*arguments)

    env = gym.make(
        "rj_env/RoughJustice-v0",
        opponent=opponent,
        dice=4,
        rules="family-v1",
        show_rules=True,
        series=3,
        reward=reward,
    )
    for seed in range(8):
        memory = RecurrentBot(step, 0, reward=reward, show_rules=True).new_memory(1)
        (seen, info), paid, game, turns, done = env.reset(seed=seed), 0, -1, 0, False
        while not done:
            position = env.unwrapped.position.array[None]
            action = memory.act(ONE, position)
            expected = seen, info["action_mask"], paid, info["game"] != game, turns
            assert all(np.array_equal(found[0], each) for found, each in zip(told, expected, strict=True))

            game, turns = info["game"], turns + 1
            seen, paid, done, _, info = env.step(action[0])
            if info["game"] != game:
                after = arrays.play(position, action, [1])
                margin = -arrays.margins(after) if arrays.is_over(after)[0] else opponent.others_margin
                memory.end_game(ONE, margin, np.array([False]))
        assert game == 2


def test_each_series_has_its_own_state_and_a_truncation_clears_it():
    told = []
    bot = RecurrentBot(lambda *given: (told.append((given[2].tolist(), given[4].tolist())), counting(*given))[1], [5])
    memory, positions = bot.new_memory(3), arrays.openings(3)
    memory.act(np.array([0, 2]), positions[:2])
    memory.end_game(np.array([0, 2]), np.array([7, 9]), np.array([False, True]))
    memory.act(np.arange(3), positions)
    assert told[-1] == ([7, 0, 0], [[6], [5], [5]])


def test_a_graph_plays_as_its_arithmetic_does_also_from_its_file(tmp_path):
    save_bot(network_bot("win"), tmp_path / "bot.safetensors", dice=3, rules="family-v1")
    loaded = load_bot(tmp_path)
    assert (loaded.reward, loaded.learned.dice, loaded.reads_rules) == ("win", 3, False)
    bots = RecurrentBot(by_hand, FIRST, reward="win"), network_bot("win"), loaded, pickle.loads(pickle.dumps(loaded))
    margins = {play_match(bot, "greedy", 36, 3, rules="bonus0", series=3, remove_luck=False).margin for bot in bots}
    assert len(margins) == 1


def test_a_graph_gives_each_row_the_same_bits_in_any_batch():
    network, observations = network_bot().network, arrays.observe(played(40, 6)[:600])
    batch = observations, *(RANDOM.normal(size=shape).astype("f4") for shape in (600, 600, (600, 24)))
    whole = network.run(*batch)
    for rows in (slice(1), slice(1, 3), slice(5, 12), slice(77, 600)):
        assert all(map(np.array_equal, network.run(*(each[rows] for each in batch)), (each[rows] for each in whole)))


@pytest.mark.parametrize(
    "use",
    [
        lambda bot: load_bot(bot, depth=2),
        lambda bot: load_bot(bot, simulations=8),
        lambda bot: load_bot(bot, sample=True),
        lambda bot: Team([bot, "greedy"]),
        lambda bot: Pool([bot]),
        lambda bot: Pool().add(bot),
        lambda bot: bot.choose("-,-,-,-,-,-/-,-,-,-,-,- 12/34 w"),
        lambda bot: bot.export_spec(),
    ],
)
def test_what_needs_a_function_of_the_position_refuses_it(use):
    with pytest.raises(InputError, match="position alone, and counting has a memory"):
        use(RecurrentBot(counting, 0))


@pytest.mark.parametrize(
    ("step", "first_state", "message"),
    [
        (lambda observations, masks: 0, 0, "five arguments"),
        (counting, {"h": 0}, "one array of numbers"),
        (counting, (np.zeros(2), np.zeros(3)), "one array of numbers"),
        (lambda *given: given[1].argmax(axis=1), 0, r"return \(actions, states\)"),
        (lambda *given: (given[1].argmin(axis=1), given[4]), 0, "bad move"),
        (lambda *given: (given[1].argmax(axis=1), given[4][0]), [0, 0], r"\(2, 2\), not \(2,\)"),
        (lambda *given: (given[1].argmax(axis=1), given[4] + 0.5), 0, "float64, and first_state is int64"),
    ],
)
def test_a_faulty_step_is_named(step, first_state, message):
    with pytest.raises(InputError, match=message):
        RecurrentBot(step, first_state).new_memory(2).act(np.arange(2), arrays.openings(2))


def test_a_step_in_python_cannot_be_saved(tmp_path):
    with pytest.raises(InputError, match="from_onnx"):
        save_bot(RecurrentBot(counting, 0), tmp_path / "bot.safetensors")
