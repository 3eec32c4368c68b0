import numpy as np
import pytest
import safetensors.numpy

from rj_env import InputError, load_bot
from rj_env.bots import PolicyBot, bot_file, save_bot
from rj_env.networks.file import MAX_BYTES
from tests.positions import played

RANDOM = np.random.default_rng(0)
WEIGHT, BIAS = RANDOM.normal(size=(48, 112)).astype(np.float32), np.zeros(48, np.float32)
TENSORS = {"layers.0.weight": WEIGHT, "layers.0.bias": BIAS}
METADATA = {
    "format": "rj-bot",
    "format_version": "1",
    "observation_version": "0",
    "kind": "policy",
    "activation": "relu",
}


def file(tensors=None, **metadata):
    return safetensors.numpy.save(TENSORS | (tensors or {}), METADATA | metadata)


@pytest.mark.parametrize("bot", ["expert", PolicyBot([(WEIGHT, BIAS)], "tanh")])
def test_a_saved_bot_plays_the_same_and_always_has_the_same_bytes(bot, tmp_path):
    bot, positions = load_bot(bot), played(2, 12)
    save_bot(bot, tmp_path / "bot.safetensors", {"note": "é\n"})
    assert np.array_equal(load_bot(tmp_path).scores(positions), bot.scores(positions))
    assert bot_file.to_bytes(load_bot(tmp_path), {"note": "é\n"}) == (tmp_path / "bot.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "cut short"),
        (file()[:-9], "cut short"),
        (b"PK\x03\x04" + bytes(100), "not a safetensors file"),
        (safetensors.numpy.save(TENSORS), "not a Rough Justice bot"),
        (file(format_version="5"), "newer"),
        (file(observation_version="1"), "newer"),
        (file(kind="oracle"), "kind"),
        (file(kind="value"), "'rows' is missing"),
        (file({"layers.0.weight": WEIGHT[:, :100].copy()}), "wrong shape"),
        (file({"layers.0.bias": BIAS + np.nan}), "NaN"),
        (file({"layers.7.bias": BIAS}), "no place"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "bad.safetensors").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.safetensors.*{cause}"):
        load_bot(tmp_path / "bad.safetensors")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        load_bot(tmp_path / "huge")
