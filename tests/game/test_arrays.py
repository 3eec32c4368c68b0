import numpy as np
import pytest

from rj_env import InputError, Position
from rj_env.engine.large_batches import BufferPool
from rj_env.game import arrays, observation
from rj_env.game.numbering import Numbering
from tests.positions import EXAMPLE, played

VIEWS = [arrays.masks, arrays.observe, arrays.gains, arrays.margins, arrays.planes, arrays.is_over, arrays.movers]


def test_the_observation_is_laid_out_as_documented():
    blocks = arrays.observe(arrays.pack([EXAMPLE]))[0].reshape(7, 16).tolist()
    assert blocks[0] == [-1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0, 0, 0]
    assert blocks[5] == [0, 0, 0, 1, -1, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0]
    assert blocks[6] == [1, 0, 0, 0, 0, 0, 0, 0.75, 0, 0, 0, 0, 1, 0, -36 / 32, -0.5]


def test_everything_that_matters_can_be_recovered_from_the_observation():
    extremes = [
        "wwww,wwww,wwww,wwww,wwww,www/bw,-,-,-,-,- -/" + "6" * 23 + " b",
        "-,-,-,-,-,-/-,-,-,-,-,- 1/" + "6" * 24 + " w",
    ]
    positions = np.concatenate([played(30, 24), played(30, 12), arrays.pack(extremes)])
    observed = arrays.observe(positions)
    faces = observed[:, :96].reshape(-1, 6, 2, 2, 4).transpose(2, 0, 3, 1, 4)
    heights, others_on_top, loose = arrays.planes(positions).transpose(1, 0, 2, 3)
    assert np.array_equal(np.abs(faces[0]) @ [1, 1, 2, 4], heights)
    assert np.array_equal(faces[0, ..., 0] < 0, others_on_top * (heights < 4))
    assert np.array_equal(faces[1] @ [1, 1, 1, 4], loose)
    assert np.array_equal(observed[:, 110] * 32, (heights * (1 - 2 * others_on_top)).sum(axis=1) @ np.arange(1, 7))
    assert observation.LOW <= observed.min() <= observed.max() <= observation.HIGH
    assert not np.any(observed * 32 % 1)  # so half precision holds it, and a rescaled one can be told from it


@pytest.mark.parametrize("view", VIEWS)
def test_any_memory_layout_gives_the_same_answer(view):
    positions = played(3, 5)
    frozen = positions.copy()
    frozen.flags.writeable = False
    for same in (np.asfortranarray(positions), frozen, np.repeat(positions, 2, axis=0)[::2]):
        assert np.array_equal(view(same), view(positions))
    assert len(view(positions[:0])) == 0


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("bad", [None, [EXAMPLE], np.zeros((2, 32), np.int8), np.zeros(32, np.int8), np.ones((2, 32))])
def test_what_is_not_an_array_of_positions_is_refused(view, bad):
    with pytest.raises(InputError):
        view(bad)


def test_damaged_bytes_are_refused_unless_they_are_a_position_that_the_notation_can_write():
    random, accepted = np.random.default_rng(0), 0
    for row in random.choice(played(20, 12), 4000):
        row[random.integers(32)] = random.integers(-128, 128) if random.random() < 0.5 else random.integers(0, 80)
        try:
            position = Position(row)
        except InputError:
            continue
        accepted += 1
        assert np.array_equal(Position.parse(str(position)).array, row)
    assert 50 < accepted < 1000


@pytest.mark.parametrize(
    ("actions", "rolled"),
    [([0], None), ([48], None), ([-12], None), ([36], None), ([36], [7]), ([1.0], None), ([1, 1], None)],
)
def test_a_bad_move_in_an_array_is_refused(actions, rolled):
    with pytest.raises(InputError):
        arrays.play(arrays.pack([EXAMPLE]), actions, rolled)


def test_the_outcome_of_a_move_that_is_no_roll_is_not_read():
    assert Position(arrays.play(arrays.pack([EXAMPLE]), [1], [10**9])[0]) == Position.parse(EXAMPLE).play(1)


def test_equal_positions_and_only_those_share_a_number():
    positions, seen = played(300, 2), Numbering()
    numbers = np.concatenate([seen.add(part) for part in np.array_split(positions, 7)])
    assert np.array_equal(seen.positions[numbers], positions)
    assert len(seen.positions) == len(np.unique(positions, axis=0))
    assert seen.find(arrays.pack([EXAMPLE])).tolist() == [-1]


def test_memory_is_used_again_only_when_no_view_of_it_is_left():
    pool = BufferPool(1 << 16)
    corner = pool.take().reshape(256, 256)[0, :4]
    address = corner.ctypes.data
    assert pool.take().ctypes.data != address
    del corner
    assert address in [array.ctypes.data for array in (pool.take(), pool.take())]


def test_the_margin_is_the_movers_score_less_the_others():
    ended = ["-,-,-,-,w,-/-,-,-,-,-,- -/1 b", "-,-,-,-,wb,-/-,-,-,-,-,- 1/- b"]
    positions = np.concatenate([played(20, 12), arrays.pack(ended)])
    white, black = np.array([Position(row).scores for row in positions]).T
    assert np.array_equal(arrays.margins(positions), np.where(arrays.movers(positions), black - white, white - black))


def test_successors_are_every_outcome_of_every_legal_move():
    finished = arrays.pack(["w,-,-,-,-,-/-,-,-,-,-,- -/1 w"])
    positions = np.concatenate([finished, played(3, "5v7")])
    expected = [
        (row, action, 1 / 6 if rolled else 1, position.play(action, rolled))
        for row, position in enumerate(map(Position, positions))
        for action in position.legal_actions()
        for rolled in (range(1, 7) if action >= 36 else [None])
    ]
    rows, actions, chances, children = arrays.successors(positions)
    assert list(zip(rows, actions, chances, map(Position, children), strict=True)) == expected
    assert [len(part) for part in arrays.successors(finished) + arrays.successors(positions[:0])] == [0] * 8


def test_successors_can_be_limited_to_some_moves():
    positions = played(2, 4)
    every, only = arrays.successors(positions), np.tile(np.arange(48) % 5 == 0, (len(positions), 1))
    for some, part in zip(arrays.successors(positions, only), every, strict=True):
        assert np.array_equal(some, part[every.actions % 5 == 0])
    with pytest.raises(InputError, match="only must be a bool array"):
        arrays.successors(positions, only[1:])
