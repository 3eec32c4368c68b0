import copy
import io
import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from PIL import Image

from rj_env import Position
from tests.positions import EMPTY_BOARD, EXAMPLE, positions


@given(positions())
def test_the_notation_round_trips(position):
    assert Position.parse(str(position)) == position
    assert hash(Position.parse(str(position))) == hash(position)


@pytest.mark.parametrize(
    "typed",
    [
        EXAMPLE.upper(),
        f"\ufeff  {EXAMPLE}\r\n",
        f'"{EXAMPLE}"',
        "wb, -, -, w, -, wbwb / -, b, -, -, -, bb\t65532211 / 6 4 4 3 3 1   white",
        EXAMPLE.replace("-", "\u2013").replace(" ", "\u00a0"),
    ],
)
def test_a_position_as_people_type_it_reads_like_a_clean_one(typed):
    assert str(Position.parse(typed)) == EXAMPLE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the board, the loose dice and the side to move"),
        (f"{EMPTY_BOARD} 1/2 x", "side to move"),
        (f"{EMPTY_BOARD} 17/2 w", "White's loose dice"),
        (f"{EMPTY_BOARD} 12 w", "one /"),
        (f"{EMPTY_BOARD} 1/{'2' * 25} w", "Black has 25 dice"),
        (f"{EMPTY_BOARD} -/2 w", "White has 0 dice"),
        ("-,-,-,-,-/-,-,-,-,-,- 1/2 w", "5 squares"),
        ("b,-,-,-,-,-/-,-,-,-,-,- 1/2 w", "white die at the bottom"),
        ("wwwww,-,-,-,-,-/-,-,-,-,-,- 1/2 w", "5 dice high"),
        ("w,-,-,-,-,-/b,-,-,-,-,- -/- w", "neither side"),
        ("w" * 2000, "longer than"),
        (7, "text"),
    ],
)
def test_a_bad_position_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Position.parse(text)


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ((0,), "illegal"),
        ((-1,), "illegal"),
        ((10**30,), "illegal"),
        ((1.0,), "integer"),
        ((True,), "integer"),
        ((36,), "needs its outcome"),
        ((36, 7), "from 1 to 6"),
        ((1, 3), "no roll"),
    ],
)
def test_a_bad_move_is_refused_with_its_cause(move, cause):
    with pytest.raises(ValueError, match=cause):
        Position.parse(EXAMPLE).play(*move)


def test_a_position_cannot_be_changed_and_can_be_copied():
    position = Position.parse(EXAMPLE)
    position.array[:] = 0
    position.play(np.int8(1))
    with pytest.raises(AttributeError):
        position._bytes = b""
    assert str(position) == EXAMPLE
    assert pickle.loads(pickle.dumps(position)) == copy.deepcopy(position) == position


def test_moves_are_described_in_absolute_colours():
    position = Position.parse(f"{EMPTY_BOARD} 1/2 b")
    words = [
        "place a black 3",
        "stack a black 6 on White's square",
        "stack a white 1 on Black's square",
        "roll a white 2",
    ]
    assert [position.describe(action) for action in (2, 29, 18, 43)] == words


def test_a_notebook_shows_the_picture_that_an_environment_renders():
    env = gym.make("rj_env/RoughJustice-v0", render_mode="rgb_array")
    env.reset(seed=0)
    assert np.array_equal(Image.open(io.BytesIO(env.unwrapped.position._repr_png_())), env.render())
