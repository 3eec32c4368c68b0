import numpy as np
import pytest
import torch

from rj_env import InputError, load_bot, play_match
from rj_env.bots import RecurrentBot
from rj_env.game import arrays
from rj_training.algorithms import pqn_recurrent, prepare, train
from tests.small_runs import SMALL, stop_at

TINY = SMALL["pqn_recurrent"] | {"checkpoint_seconds": 1000, "curves": {"opponents": [], "points": 1, "games": 4}}

pytestmark = pytest.mark.filterwarnings("ignore::rj_training.runs.RunWarning")


def test_unrolling_is_playing_turn_by_turn_and_a_new_series_forgets():
    torch.manual_seed(0)
    network = pqn_recurrent.RecurrentFaces(112, [16, 16], 4, "dense")
    observations = torch.from_numpy(arrays.observe(arrays.openings(12, 4))).reshape(4, 3, -1)
    rewards, new_games, new_series = torch.randn(4, 3), torch.zeros(4, 3), torch.zeros(4, 3)
    new_series[2, 0] = 1
    states = first = network.first_state.repeat(3, 1)
    unrolled, last = network.unroll(observations, rewards, new_games, new_series, first)
    for turn in range(4):
        states = torch.where(new_series[turn, :, None] > 0, first, states)
        q, states = network(observations[turn], rewards[turn], new_games[turn], states)
        assert torch.allclose(q, unrolled[turn], atol=1e-6)
    assert torch.allclose(states, last, atol=1e-6)
    assert not torch.allclose(network(observations[3], rewards[3], new_games[3], first)[0], q, atol=1e-5)


@pytest.mark.parametrize("opponents", [[], ["greedy"]])
def test_an_update_sees_the_q_that_chose_each_move(opponents, monkeypatch):
    """With those as its targets it has no error, so each seat's turns and first state were put together rightly."""
    monkeypatch.setattr(pqn_recurrent, "lambda_returns", lambda rollout, *_: rollout.chosen_q)
    settings, _ = prepare(TINY | {"rules": "family", "opponents": opponents, "learning_rate": 1e-12})
    rounds = pqn_recurrent.train(settings, None)
    next(rounds).bot.value.weight.data.normal_()
    assert max(next(rounds).curves["train/error_points"] for _ in range(4)) < 1e-3


def test_its_run_folder_is_a_bot_with_a_memory_and_resumes_exactly(tmp_path):
    config = TINY | {"rules": "family", "reward": "win", "opponents": "greedy"}
    bot = train(config, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "broken", watch=stop_at(192))
    train(config, tmp_path / "broken", resume=True)
    assert (tmp_path / "whole/bot.safetensors").read_bytes() == (tmp_path / "broken/bot.safetensors").read_bytes()
    loaded = load_bot(tmp_path / "whole")
    assert isinstance(loaded, RecurrentBot) and (loaded.reward, loaded.reads_rules) == ("win", False)
    first, second = (play_match(each, "greedy", 16, series=2) for each in (bot, loaded))
    assert np.array_equal(first.by_game, second.by_game)


def test_a_network_without_a_memory_is_refused():
    with pytest.raises(InputError, match=r"copy pqn_recurrent\.py"):
        prepare(TINY | {"network": "mlp"})
