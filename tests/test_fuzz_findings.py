"""Whatever our parsers are given, they return a sound result or raise InputError. First the cases that once did not."""

import contextlib
import json

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from rj_env import InputError, Position
from rj_env.arena.records import from_line
from rj_env.bots.bot_file import from_bytes
from rj_training.terminal.typed_moves import read_move

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

POSITION = Position.parse("wb,-,-,w,-,wbwb/-,b,-,-,-,bb 11223556/133446 w")
GAME = {
    "version": 1,
    "white": "first",
    "black": "second",
    "start": "-,-,-,-,-,-/-,-,-,-,-,- 1/3 w",
    "moves": [[36, 2], [7, None]],
    "final": "-,w,-,-,-,-/-,-,-,-,-,- -/3 w",
    "scores": [12, 0],
    "truncated": False,
}
METADATA = {
    "format": "rj-bot",
    "format_version": "1",
    "observation_version": "0",
    "kind": "policy",
    "activation": "relu",
}
TENSORS = {"layers.0.weight": np.ones((48, 112), np.float32), "layers.0.bias": np.zeros(48, np.float32)}


def bot_file(tensors=None, metadata=None):
    return safetensors.numpy.save(TENSORS | (tensors or {}), METADATA | (metadata or {}))


def test_the_samples_are_sound():
    assert from_line(json.dumps(GAME)).positions[-1].is_over
    assert from_bytes(bot_file()).choose(POSITION) in POSITION.legal_actions()


@pytest.mark.parametrize("weight", [np.float32(3e38), np.float32(-3e38), np.float64(1e300)])
def test_weights_that_would_overflow_are_refused(weight):
    with pytest.raises(InputError, match="damaged or diverged"):
        from_bytes(bot_file({"layers.0.weight": np.full((48, 112), weight)}))


def test_a_roll_written_as_a_float_reads_as_an_integer():
    assert repr(from_line(json.dumps(GAME | {"moves": [[36, 2.0], [7, None]]})).moves) == "((36, 2), (7, None))"


def test_an_illegal_move_in_a_saved_game_is_named_by_its_number():
    with pytest.raises(InputError, match=r"Move 2: Action 6 .* is illegal"):
        from_line(json.dumps(GAME | {"moves": [[36, 2], [6, None]]}))


@st.composite
def edits(draw, sample, pieces):
    """`sample` with a few short stretches replaced."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(sample)))
        sample = sample[:start] + draw(pieces) + sample[start + draw(st.integers(0, 3)) :]
    return sample


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 48) | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3),
)
words = st.sampled_from(["place", "stack", "roll", "my", "their", "white", "b", "on", "square", "1", "6", "99", "'s"])


@given(st.lists(words | st.text(max_size=2), max_size=6).map(" ".join))
def test_a_typed_move_is_legal_or_refused(text):
    with contextlib.suppress(InputError):
        assert read_move(text, POSITION) in POSITION.legal_actions()


@given(edits(str(POSITION), st.text("wbWB-,/ 1367\t\ufeff\u2013", max_size=3) | st.text(max_size=1)))
def test_a_position_has_a_clean_form_or_is_refused(text):
    try:
        position = Position.parse(text)
    except InputError as error:
        assert str(error).startswith("Bad position")
    else:
        assert Position.parse(str(position)) == position


@given(
    edits(json.dumps(GAME), st.text('[]{},:"019.-e', max_size=2))
    | st.dictionaries(st.sampled_from(list(GAME)), json_values, max_size=2).map(lambda new: json.dumps(GAME | new))
)
def test_a_saved_game_reaches_its_stated_scores_or_is_refused(line):
    with contextlib.suppress(InputError):
        assert list(from_line(line).positions[-1].scores) == json.loads(line)["scores"]


tensors = st.builds(
    lambda shape, value, kind: np.full(shape, value).astype(kind),
    st.sampled_from([(), (0,), (48,), (112,), (48, 0), (48, 112), (112, 48), (48, 48)]),
    st.sampled_from([0, -1, 1e4, np.nan, np.inf]),
    st.sampled_from(["float16", "float32", "float64", "bool"]),
)


@given(
    st.builds(
        bot_file,
        st.dictionaries(st.sampled_from([*TENSORS, "layers.1.weight", "layers.1.bias", "rows", "mean"]), tensors),
        st.dictionaries(st.sampled_from(list(METADATA)), st.sampled_from(["value", "tanh", "2", "\u00b2", ""])),
    )
    | edits(bot_file()[:320], st.binary(max_size=3)).map(lambda start: start + bot_file()[320:])
)
def test_a_bot_file_gives_finite_scores_or_is_refused(content):
    with contextlib.suppress(InputError):
        assert np.isfinite(list(from_bytes(content).analyse(POSITION).values())).all()
