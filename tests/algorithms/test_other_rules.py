import shutil

import pytest
import yaml

from rj_env import InputError, Pool, Rules, load_bot
from rj_env.game import arrays, families
from rj_training import config
from rj_training.algorithms import prepare, train
from rj_training.runs import RunWarning
from rj_training.sb3.self_play import training_games
from tests.small_runs import SMALL, stop_at

QUIET = {"checkpoint_seconds": 1000, "curves": {"opponents": ["greedy"], "points": 1, "games": 4}, "steps": 128}

pytestmark = pytest.mark.filterwarnings("ignore:.*The bot stalls")


@pytest.mark.parametrize(
    ("algorithm", "shown"),
    [("pqn", False), *((name, True) for name in ("pqn", "pqn_original", "ppo_two_seat", "alphazero", "ppo", "dqn"))],
)
def test_a_learner_trains_and_resumes_on_series_of_a_family(algorithm, shown, tmp_path):
    values = SMALL[algorithm] | QUIET | {"rules": "family", "show_rules": shown, "series": 2}
    with pytest.raises(KeyboardInterrupt):
        train(values, tmp_path / "run", watch=stop_at(64))
    shutil.copy(tmp_path / "run/config.yaml", tmp_path)
    train(tmp_path / "config.yaml", tmp_path / "run", resume=True)
    train(values, tmp_path / "whole")
    assert (tmp_path / "run/bot.safetensors").read_bytes() == (tmp_path / "whole/bot.safetensors").read_bytes()

    assert yaml.safe_load((tmp_path / "config.yaml").read_text())["rules"] == "family-v1"
    without, large = (arrays.openings(8, 3, rules=Rules(bonus=bonus)) for bonus in (0, 30))
    bot = load_bot(tmp_path / "run")
    assert (bot.scores(without) != bot.scores(large)).any() == shown


def test_the_games_of_a_run_have_its_rules():
    settings = prepare({"algorithm": "pqn", "dice": 3, "rules": [Rules(bonus=0), "height2"], "opponents": "greedy"})[0]
    for positions in (settings.games(64).positions, settings.openings(64)):
        assert set(families.rules_among(positions)) == {Rules(bonus=0), Rules(height=2)}
    ppo = prepare({"algorithm": "ppo", "dice": 3, "rules": "bonus0", "show_rules": True})[0]
    observations = training_games(ppo, Pool("greedy")).reset()
    assert (observations[:, 112:] == arrays.observe(arrays.openings(1, rules="bonus0"), True)[:, 112:]).all()


def test_rules_may_be_a_section_of_a_config():
    values = config.read("pqn", ["rules.bonus=0", "rules.points=[6, 5, 4, 3, 2, 1]"])
    assert prepare(values)[0].rules == "bonus0-height4-points654321"


def test_a_run_says_when_a_trained_level_plays_other_rules(tmp_path):
    with pytest.warns(RunWarning, match="expert-v1 never met"):
        train(SMALL["pqn"] | QUIET, tmp_path, ["rules=bonus0", "curves.opponents=greedy,expert", "steps=1"])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"algorithm": "td", "rules": "bonus0"}, "takes no rules"),
        ({"algorithm": "td", "show_rules": True}, "takes no show_rules"),
        ({"algorithm": "tests.runs.players:idle", "rules": "family"}, "takes no rules"),
        ({"algorithm": "td", "series": 5}, "takes no series"),
        ({"algorithm": "pqn", "series": 0}, "series"),
        ({"algorithm": "pqn", "rules": "bonus61"}, "bonus"),
        ({"algorithm": "pqn", "rules": "family", "dice": 13}, "at most 12 dice"),
    ],
)
def test_what_cannot_play_the_rules_refuses_them(values, cause):
    with pytest.raises(InputError, match=cause):
        prepare(values)
