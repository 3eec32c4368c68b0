"""An existing path wins over a team or an option."""

from pathlib import Path

import numpy as np
import pytest

from rj_env import InputError, Pool, Team, load_bot
from rj_env.bots import PolicyBot, ValueBot, loading, save_bot
from rj_env.bots.bot_file import to_bytes
from rj_env.bots.learned import unmet
from rj_env.bots.names import refuse_stored, short_name
from rj_env.errors import RunWarning
from rj_env.game import arrays
from rj_env.networks.rows import ROW_COUNT, RowsNetwork
from tests.positions import played


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("td", "td+expert", "lr=1e+3", "me@home"):
        (tmp_path / name).mkdir()
        bot = ValueBot(RowsNetwork(np.zeros((ROW_COUNT, 1)), [(np.zeros((1, 1)), np.zeros(1))]))
        save_bot(bot, tmp_path / name / "bot.safetensors")


@pytest.mark.parametrize("folder", ["td+expert", "lr=1e+3", "me@home"])
def test_a_folder_takes_options_and_joins_teams_whatever_its_name(folder, folders):
    bot = load_bot(f"{folder}@depth=2@exact=0")
    assert (type(bot), bot.depth, bot.name) == (ValueBot, 2, f"{folder}@depth=2@exact=0")
    for names in ([folder, "club-v1"], ["club-v1", f"{folder}@depth=2", "td"]):
        assert [member.name for member in load_bot("+".join(names)).members] == names


def test_without_such_a_folder_it_is_a_team(folders):
    team = load_bot("td+club@depth=2")
    assert isinstance(team, Team) and [member.depth for member in team.members] == [1, 2]


class Contrary(PolicyBot):
    def scores(self, positions):
        return np.where(arrays.masks(positions), -super().scores(positions), -np.inf)


class Named(PolicyBot):
    name = "mine"


def test_a_subclass_is_saved_only_if_it_plays_as_its_network_does():
    layers = [(np.ones((48, 112)), np.zeros(48))]
    with pytest.raises(InputError, match=r"its own scores.*PolicyBot\(bot.network\)"):
        to_bytes(Contrary(layers))
    assert to_bytes(Named(layers)) == to_bytes(PolicyBot(Contrary(layers).network)) == to_bytes(PolicyBot(layers))


def test_a_bot_says_what_it_was_loaded_from(folders):
    team = load_bot(f"lr=1e+3@depth=2+{__name__}:first_move+greedy")
    assert [bot.origin for bot in team.with_members()] == [
        (team.name, None, None),
        ("lr=1e+3@depth=2", Path("lr=1e+3/bot.safetensors"), None),
        (f"{__name__}:first_move", None, f"{__name__}:first_move"),
        ("greedy-v1", None, None),
    ]
    assert load_bot(load_bot("club").named("mine"), depth=2).origin.name == "club-v1@depth=2"
    assert load_bot(first_move).origin == (None, None, None)


def first_move(observations, masks):
    return masks.argmax(axis=1)


def test_the_trained_levels_know_only_the_published_rules():
    assert all(unmet([load_bot(name)], "bonus0") for name in ("novice", "master-v2", "greedy+club@depth=2"))
    assert not any(unmet([load_bot(name)], "bonus0") for name in ("random", "perfect", "greedy+random"))


def test_a_team_refuses_weights_and_puts_a_set_in_order():
    with pytest.raises(InputError, match=r"no weights.*twice"):
        Team({"greedy": 1, "club": 2})
    position = "-,-,-,-,-,-/-,-,-,-,-,- 1126/3455 w"
    assert Team(["greedy", "club", "club"]).analyse(position)[load_bot("club").choose(position)] >= 2
    assert Team({"random", "club", "greedy", "novice"}).name == "club-v1+greedy-v1+novice-v1+random-v1"


def test_a_run_without_its_last_bot_points_to_the_cautions_and_the_earlier_bots(folders):
    Path("td/run.json").write_text("{}")
    Path("td/bot.safetensors").rename("td/earlier-bot-1.safetensors")
    with pytest.raises(InputError, match=r"last bot was not kept.*cautions in td.run\.json") as error:
        load_bot("td")
    assert load_bot(str(error.value).split()[-1]).objective == "margin"


def test_the_bot_of_an_unfinished_run_says_so(folders):
    save_bot(load_bot("td"), "td/bot.safetensors", {"unfinished": "step 0 of 1,000"})
    with pytest.warns(RunWarning, match="the bot of step 0 of 1,000: its run has not finished"):
        load_bot("td@depth=2")


def test_a_team_scores_highest_a_move_that_it_plays():
    team, positions = load_bot("expert+club+novice"), played(10, 12)
    scores = team.scores(positions)
    assert (team.probabilities(positions)[np.arange(len(scores)), scores.argmax(axis=1)] > 0).all()
    assert np.array_equal(scores > -np.inf, arrays.masks(positions))


def test_a_short_name_holds_no_home_path_and_no_arguments(folders, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name, short in {
        f"{tmp_path}/lr=1e+3@depth=2+~/td+./td": "lr=1e+3@depth=2+td+./td",
        f"../{tmp_path.name}/me@home/": "me@home",
        "cmd=/home/me/engine --key=secret@sample": "cmd=engine",
        'cmd= "C:\\Users\\me\\my bot.exe" secret': "cmd=my bot.exe",
        "cmd=KEY=secret engine": "cmd=KEY",
    }.items():
        assert short_name(name) == short_name(load_bot(name)) == short
    assert short_name(Pool([tmp_path / "td", "cmd=engine secret"])) == "pool(td 50%, cmd=engine 50%)"
    assert short_name(load_bot(tmp_path / "td").named("mine/best")) == "mine/best"
    assert short_name("/home/me/model.zip@trusted@sample") == "model.zip@sample"


def test_pickles_open_only_by_a_word_of_trust_that_no_stored_name_may_hold(folders, monkeypatch):
    monkeypatch.setattr(loading, "_LOAD_SB3", f"{__name__}:any_bot")
    Path("model.zip").touch()
    for name in ("model.zip", "model.zip@trusted=false", "td@trusted+model.zip"):
        with pytest.raises(InputError, match=r"name it model\.zip@trusted"):
            load_bot(name)
    for name in ("model.zip@trusted", "td+model.zip@ Trusted = true"):
        assert load_bot(load_bot(name).with_members()[-1].origin.name).name == "model.zip"
        with pytest.raises(InputError, match="cannot grant trust"):
            refuse_stored(name)


def any_bot(path):
    return load_bot("greedy")
