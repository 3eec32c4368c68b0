import numpy as np
import pytest

from rj_env import InputError, load_bot
from rj_env.bots import bot_file
from rj_env.networks.file import read_notes
from rj_training.algorithms import train
from rj_training.runs import DivergedError, RunWarning, curves, read_curves, saving_bots
from rj_training.runs.folder import RunFolder, read_cautions
from tests.positions import EXAMPLE
from tests.runs.players import config
from tests.small_runs import SMALL

pytestmark = pytest.mark.filterwarnings("ignore:.*(The bot stalls|its run has not finished)")


@pytest.mark.parametrize(("reward", "objective"), [("margin", "margin"), ("win", "win")])
def test_a_module_makes_the_folder_a_bot(reward, objective, tmp_path):
    bot = train(config("yields_a_module", reward=reward), tmp_path)
    assert load_bot(tmp_path).analyse(EXAMPLE) == pytest.approx(bot.analyse(EXAMPLE), abs=1e-4)
    assert load_bot(tmp_path).network.objective == objective


def test_a_module_is_frozen_only_when_needed_and_a_slow_write_waits(tmp_path, monkeypatch):
    frozen, written = [], []
    loaded = saving_bots.BotSaver._frozen
    monkeypatch.setattr(saving_bots.BotSaver, "_frozen", lambda *arguments: frozen.append(1) or loaded(*arguments))
    monkeypatch.setattr(bot_file, "to_bytes", lambda bot, notes: written.append(notes["steps"]) or b"")
    train(config("yields_a_module", steps=100, checkpoint_seconds=1e6), tmp_path / "seldom")
    assert (len(frozen), written) == (3, [0, 100])

    monkeypatch.setattr(saving_bots, "_SLOW", -1)
    monkeypatch.setattr(saving_bots, "_SHARE", 1e-12)
    train(config("yields_a_module", checkpoint_seconds=0), tmp_path / "often")
    assert written[2:] == [0, 4]


@pytest.mark.parametrize("trouble", ["loss", "weights"])
def test_a_module_that_diverges_leaves_its_last_good_copy(trouble, tmp_path):
    with pytest.raises(DivergedError, match="last good bot, from step 2"):
        train(config("yields_a_module", trouble=trouble), tmp_path)
    assert read_notes(RunFolder(tmp_path).bot)["steps"] == "2"
    assert np.isfinite(list(load_bot(tmp_path).analyse(EXAMPLE).values())).all()


def test_an_agent_that_cannot_be_kept_is_reported_and_no_earlier_bot_stands_for_it(tmp_path):
    with pytest.warns(RunWarning, match="cannot be kept") as warned:
        train(config("ends_as_a_function", checkpoint_seconds=0), tmp_path)
    assert len(warned) == 1 and list(read_cautions(tmp_path)) == ["not_kept"]
    assert load_bot(tmp_path / "earlier-bot-1.safetensors").analyse(EXAMPLE)
    with pytest.raises(InputError):
        load_bot(tmp_path)


def test_if_our_own_learners_last_bot_cannot_be_kept_its_first_does_not_stand_for_it(tmp_path, monkeypatch):
    def refuse(*_):
        raise InputError("Its graph disagrees.")

    with pytest.warns(RunWarning, match="cannot be kept.*Its graph disagrees"):
        train(SMALL["td"], tmp_path, watch=lambda *_: monkeypatch.setattr(bot_file, "to_bytes", refuse))
    with pytest.raises(InputError, match="earlier-bot"):
        load_bot(tmp_path)


@pytest.mark.parametrize("algorithm", ["alphazero", "pqn", "ppo_two_seat"])
def test_outputs_that_overflow_while_the_weights_look_sound_are_divergence(algorithm, tmp_path):
    with pytest.raises(DivergedError, match="last good bot"):
        train(SMALL[algorithm], tmp_path, {"learning_rate": 300, "hidden": [16] * 12, "checkpoint_seconds": 1000})
    assert np.isfinite(list(load_bot(tmp_path).analyse(EXAMPLE).values())).all()


def test_a_pool_is_scored_by_its_weights_and_reported_as_not_kept(tmp_path):
    with pytest.warns(RunWarning, match="cannot be kept"):
        train(config("mixes_in_more_of_random"), tmp_path, ["curves.opponents=perfect", "curves.games=1000"])
    perfect, half, random = (point["margin/perfect-v1"] for point in read_curves(tmp_path))
    assert random < -15 and [perfect, half] == pytest.approx([0, random / 2], abs=2)


def test_our_own_learner_is_refused_before_it_plays_if_its_bot_is_too_large(tmp_path, monkeypatch):
    def refuse(*_):
        raise InputError("It is larger than the limit.")

    monkeypatch.setattr(bot_file, "to_bytes", refuse)
    monkeypatch.setattr(curves, "play_match", lambda *_: pytest.fail("scored"))
    with pytest.raises(InputError, match=r"end with no bot\. It is larger"):
        train(SMALL["td"], tmp_path)
    assert not list(tmp_path.glob("[!.]*"))


def test_a_state_that_could_not_be_read_back_is_reported_at_once(tmp_path):
    with pytest.warns(RunWarning, match=r"cannot resume: its state holds collections\.deque"):
        train(config("keeps_a_deque"), tmp_path)
