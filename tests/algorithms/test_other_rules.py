import shutil

import pytest
import yaml

from rj_env import InputError, Rules, load_bot
from rj_env.game import arrays, families
from rj_training import config
from rj_training.algorithms import prepare, train
from rj_training.runs import RunWarning
from rj_training.runs.checkpoint import read_checkpoint
from tests.small_runs import SMALL, stop_at

QUIET = {"checkpoint_seconds": 1000, "curves": {"opponents": ["greedy"], "points": 1, "games": 4}, "steps": 128}

pytestmark = pytest.mark.filterwarnings("ignore:.*The bot stalls")


@pytest.mark.parametrize("shown", [False, True])
@pytest.mark.parametrize("algorithm", ["pqn", "pqn_original", "ppo_two_seat", "alphazero"])
def test_a_learner_trains_and_resumes_on_a_family(algorithm, shown, tmp_path):
    values = SMALL[algorithm] | QUIET | {"rules": "family", "show_rules": shown}
    with pytest.raises(KeyboardInterrupt):
        train(values, tmp_path / "run", watch=stop_at(64))
    shutil.copy(tmp_path / "run/config.yaml", tmp_path)
    train(tmp_path / "config.yaml", tmp_path / "run", resume=True)
    train(values, tmp_path / "whole")
    assert (tmp_path / "run/bot.safetensors").read_bytes() == (tmp_path / "whole/bot.safetensors").read_bytes()

    stored = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert (stored["rules"], stored["version"], read_checkpoint(tmp_path / "run")["version"]) == ("family-v1", 2, 2)
    without, large = (arrays.openings(8, 3, rules=Rules(bonus=bonus)) for bonus in (0, 30))
    bot = load_bot(tmp_path / "run")
    assert (bot.scores(without) != bot.scores(large)).any() == shown


def test_the_games_of_a_run_have_its_rules():
    settings = prepare({"algorithm": "pqn", "dice": 3, "rules": [Rules(bonus=0), "height2"], "opponents": "greedy"})[0]
    for positions in (settings.games(64).positions, settings.openings(64)):
        assert set(families.rules_among(positions)) == {Rules(bonus=0), Rules(height=2)}


def test_rules_may_be_a_section_of_a_config():
    values = config.read("pqn", ["rules.bonus=0", "rules.points=[6, 5, 4, 3, 2, 1]"])
    assert prepare(values)[0].rules == "bonus0-height4-points654321"


def test_a_run_on_the_published_rules_is_stored_as_earlier_releases_read_it(tmp_path):
    train(SMALL["pqn"] | QUIET, tmp_path, {"rules": Rules()})
    stored = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert stored["version"] == read_checkpoint(tmp_path)["version"] == 1 and not {"rules", "show_rules"} & set(stored)


def test_a_run_says_when_a_trained_rung_plays_other_rules(tmp_path):
    with pytest.warns(RunWarning, match="only the published game: expert-v1\\.$"):
        train(SMALL["pqn"] | QUIET, tmp_path, ["rules=bonus0", "curves.opponents=greedy,expert", "steps=1"])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"algorithm": "td", "rules": "bonus0"}, "td plays only the published rules"),
        ({"algorithm": "td", "show_rules": True}, "takes no show_rules"),
        ({"algorithm": "tests.runs.players:idle", "rules": "family"}, "NetworkSettings"),
        ({"algorithm": "pqn", "rules": "bonus61"}, "bonus"),
        ({"algorithm": "pqn", "rules": "family", "dice": 13}, "at most 12 dice"),
    ],
)
def test_what_cannot_play_the_rules_refuses_them(values, cause):
    with pytest.raises(InputError, match=cause):
        prepare(values)
