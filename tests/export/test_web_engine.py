"""The page's JavaScript engine against the Python one. Needs Node."""

import itertools
import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

from rj_env import Position, load_bot
from rj_env.bots import PolicyBot, ValueBot
from rj_env.bots.ladder import QUICK_LADDER
from rj_env.game import arrays
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import ROW_COUNT
from rj_training.export.web import export_web
from rj_training.networks import freeze
from rj_training.networks.faces import Faces
from tests.export.odd_modules import Scripted, Transformer, from_jax, rows_for_the_win

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "released"
DRAWS = [0.01, 0.35, 0.62, 0.99]  # as in web_engine.mjs


@pytest.fixture(scope="module")
def positions():
    """Every position of random games with 1 to 24 dice, and of some with a handicap and heaps of one face."""
    chooser, found = random.Random(0), []
    starts = [Position.opening(dice, seed=100 * game + dice) for dice in range(1, 25) for game in range(4)]
    starts += [Position.parse(f"-,-,-,-,-,-/-,-,-,-,-,- {pips * 24}/{pips * 9}12 b") for pips in "136"]
    for position in starts:
        found.append(position)
        while not position.is_over:
            action = chooser.choice(position.legal_actions())
            found.append(position := position.play(action, chooser.randint(1, 6) if action >= 36 else None))
    assert len(found) > 4000
    return found


@pytest.fixture
def ask(tmp_path):
    def answers(question, texts, bot="expert", dice=12):
        export_web(bot, tmp_path / "a site", dice)
        command = ["node", Path(__file__).with_name("web_engine.mjs"), tmp_path / "a site", question]
        sent = json.dumps([str(text) for text in texts]).encode()
        return json.loads(subprocess.run(command, input=sent, stdout=subprocess.PIPE, check=True).stdout)

    return answers


def test_rules_words_and_observations_agree(ask, positions):
    packed = arrays.pack(positions)
    rows = zip(positions, ask("rules", positions), arrays.gains(packed), arrays.observe(packed), strict=True)
    for position, answer, gains, observation in rows:
        text, moves = str(position), []
        for action in position.legal_actions():
            after = position.play(action, 1 + (action + len(text)) % 6 if action >= 36 else None)
            moves.append([action, position.describe(action), gains[action], str(after)])
        assert answer == {
            "over": position.is_over,
            "scores": list(position.scores),
            "moves": moves,
            "text": text,
            "observation": observation.tolist(),
        }


def test_both_parsers_accept_and_refuse_the_same_mistyped_positions(ask, positions):
    chooser = random.Random(1)
    pieces = ["", "", " ", "  ", "\t", "\r\n", "\ufeff", "\u2013", "\xa0", "hite", "lack", *"wbWB-,/'\"x01234567"]
    texts = ["", "w" * 2000, "-,-,-,-,-,-/-,-,-,-,-,- -/1 w", "w,-,-,-,-,-/b,-,-,-,-,- -/- w"]
    for position in positions * 2:
        text = str(position)
        for _ in range(chooser.randint(1, 2)):
            start = chooser.randrange(len(text) + 1)
            text = text[:start] + chooser.choice(pieces) + text[start + chooser.randint(0, 1) :]
        texts.append(chooser.choice(["{}", "{}", '"{}"', " ' {} '"]).format(text))

    def cleaned(text):
        try:
            return str(Position.parse(text))
        except ValueError:
            return None

    expected = list(map(cleaned, texts))
    assert 1000 < expected.count(None) < len(texts) - 1000
    texts += [f"{positions[0]} bonus10-height4", f"{positions[0]} bonus10-height3"]
    expected += [str(positions[0]), None]  # the page refuses other rules
    assert list(zip(texts, ask("notation", texts), strict=True)) == list(zip(texts, expected, strict=True))


def assert_plays_alike(bot, live, answers):
    packed = arrays.pack(live)
    expected, found = bot.scores(packed), np.full((len(live), 48), -np.inf)
    for row, answer in enumerate(answers):
        for action, score in answer["scores"]:
            found[row, action] = score
    np.testing.assert_allclose(found, expected, atol=2e-4, rtol=1e-5)

    # Rounding may settle a near tie, or a draw on the edge of two chances, the other way.
    choices = np.array([answer["choices"] for answer in answers])
    wanted = np.stack([bot.act(packed, np.full(len(live), draw)) for draw in DRAWS], axis=1)
    if isinstance(bot, ValueBot):
        np.testing.assert_allclose(*(np.take_along_axis(expected, moves, 1) for moves in (choices, wanted)), atol=5e-4)
    else:
        assert np.mean(choices != wanted) <= (1e-3 if isinstance(bot, PolicyBot) else 0)


def test_every_level_plays_as_in_python(ask, positions):
    live = [position for position in positions if not position.is_over][::23]
    answers = ask("levels", live)
    assert tuple(answers[0]) == QUICK_LADDER
    for level in QUICK_LADDER:
        assert_plays_alike(load_bot(level), live, [answer[level] for answer in answers])


def layers(*sizes):
    draw = np.random.default_rng(len(sizes)).normal
    return [(draw(size=(m, n)) / n**0.5, draw(size=m) / 4) for n, m in itertools.pairwise(sizes)]


NETWORKS = {
    "value": lambda: ValueBot(RowsNetwork(np.random.default_rng(0).normal(size=(ROW_COUNT, 9)), layers(9, 7, 1))),
    "relu": lambda: PolicyBot(layers(112, 33, 20, 48)),
    "tanh": lambda: PolicyBot(layers(112, 64, 48), "tanh"),
    "win": rows_for_the_win,
    "sampling": lambda: PolicyBot(layers(112, 48), sample=True),
}


@pytest.mark.parametrize("kind", NETWORKS)
def test_an_exported_network_plays_as_the_original(kind, ask, positions):
    bot, live = NETWORKS[kind](), [position for position in positions if not position.is_over][::3]
    assert_plays_alike(bot, live, ask("exported", live, bot))


@pytest.mark.parametrize("name", ["1.0.0/normalised", "1.0.0/runs/dqn/bot", "1.0.0/runs/td/bot"])
def test_the_modules_read_an_older_bot_file(name, ask, positions):
    live, path = [position for position in positions if not position.is_over][::41], RELEASED / f"{name}.safetensors"
    assert_plays_alike(load_bot(path), live, ask(path, live))


def normalised_sb3_model():
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecNormalize

    from rj_training.sb3 import RoughJusticeVecEnv, as_bot

    options = {"activation_fn": torch.nn.GELU}
    env = VecNormalize(RoughJusticeVecEnv(8), clip_obs=2)
    return as_bot(MaskablePPO("MlpPolicy", env, n_steps=8, policy_kwargs=options, seed=0).learn(64))


GRAPHS = {
    "transformer": lambda: freeze(Transformer()),
    "sampling": lambda: load_bot(Transformer(), sample=True),
    "one move ahead": lambda: load_bot(Transformer(), depth=1),
    "one move ahead for the win": lambda: load_bot(freeze(Transformer(), objective="win"), depth=1),
    "faces": lambda: load_bot(Faces(), depth=1),
    "scripted": lambda: freeze(torch.jit.script(Scripted())),
    "jax": from_jax,
    "sb3": normalised_sb3_model,
}


@pytest.mark.parametrize("kind", GRAPHS)
def test_an_exported_graph_plays_as_the_original(kind, ask, positions):
    bot, live = GRAPHS[kind](), [position for position in positions if not position.is_over]
    live = live[:: 193 if isinstance(bot, ValueBot) else 11]
    assert bot.network.onnx_bytes()
    assert_plays_alike(bot, live, ask("exported", live, bot))


def load_in_node(folder):
    command = ["node", Path(__file__).with_name("web_engine.mjs"), folder, "opening"]
    return subprocess.run(command, input="[]", capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", ["value.bin", "bot.bin", "bot.json"])
def test_one_changed_bit_in_any_file_of_a_network_is_refused_by_name(name, tmp_path):
    export_web(torch.nn.Linear(112, 48), tmp_path)
    content = bytearray((tmp_path / name).read_bytes())
    content[content.rindex(b"2")] ^= 1  # which leaves JSON valid
    (tmp_path / name).write_bytes(content)
    assert f"{name} is cut short, damaged" in load_in_node(tmp_path).stderr


def test_settings_without_checksums_load_and_those_of_a_newer_version_do_not(tmp_path):
    export_web("club", tmp_path)
    settings = json.loads((tmp_path / "settings.json").read_text())
    del settings["crc32"]
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    assert load_in_node(tmp_path).returncode == 0
    (tmp_path / "settings.json").write_text(json.dumps(settings | {"format_version": 3}))
    assert "another version" in load_in_node(tmp_path).stderr


@pytest.mark.parametrize(
    ("dice", "dealt"), [(5, {(5, 5)}), ("10v12", {(10, 12)}), ("22..24", {(22, 22), (23, 23), (24, 24)})]
)
def test_a_first_game_has_the_dice_that_were_asked_for(dice, dealt, ask):
    openings = map(Position.parse, ask("opening", np.linspace(0, 0.99, 9), dice=dice))
    assert {tuple(map(len, opening.loose)) for opening in openings} == dealt
