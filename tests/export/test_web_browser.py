"""The page in real browsers. Needs Node, `npm install` in the repository, and Chromium and Firefox on PATH."""

import contextlib
import itertools
import json
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest

from rj_env import Position, load_bot
from rj_env.bots import PolicyBot
from rj_training.export.serving import PageServer
from rj_training.export.web import export_web, site
from tests.export.odd_modules import Transformer, overflowing_rows, rows_for_the_win

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def served(files):
    """From a subfolder, as on many static hosts."""
    with PageServer({f"games/dice/{name}": content for name, content in files.items()}, 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{server.address}games/dice/"
        finally:
            server.shutdown()


def in_node(script, *programs):
    browser = next(filter(None, map(shutil.which, programs)), None)
    assert browser, f"Put {programs[0]} on PATH."
    return ["node", Path(__file__).with_name(script), browser]


@pytest.fixture(scope="module")
def run_visit():
    """All visits share one Chromium. Its headless shell takes much less time than the whole browser."""
    command = in_node("web_browser.mjs", "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        def run(name, address):
            print(name, address, file=node.stdin, flush=True)
            answer = json.loads(node.stdout.readline())
            assert "error" not in answer, answer["error"]
            return answer.get("result")

        yield run


@pytest.fixture
def visit(run_visit):
    def run(name, bot="expert", dice=12):
        with served(site(bot, dice)) as address:
            return run_visit(name, address)

    return run


def policy(name):
    return PolicyBot([(np.random.default_rng(0).normal(size=(48, 112)), np.zeros(48))]).named(name)


def actions_between(before, after):
    return [
        action
        for action in before.legal_actions()
        if any(before.play(action, rolled) == after for rolled in (range(1, 7) if action >= 36 else [None]))
    ]


def check_game(game, bot, you, rival):
    """Every move was legal, the bot's were its best, and the page ended on the right result."""
    positions = list(map(Position.parse, game["positions"]))
    for before, after in itertools.pairwise(positions):
        actions = actions_between(before, after)
        assert actions, f"No move leads from {before} to {after}."
        if before.mover != you:
            scores = bot.analyse(before)
            assert max(scores[action] for action in actions) > max(scores.values()) - 1e-3
    assert positions[-1].is_over
    assert game["moves"] - (len(positions) - 1) in (0, 1)  # the bot may have begun

    yours, theirs = positions[-1].scores[you], positions[-1].scores[you ^ 1]
    assert game["totals"] == game["scores"] == [str(yours), str(theirs)]
    winner = "You win" if yours > theirs else f"{rival} wins"
    assert game["verdict"] == ("A draw" if yours == theirs else f"{winner} by {abs(yours - theirs)}")
    return positions


@pytest.mark.parametrize(
    ("way", "level", "you", "dice"),
    [("mouse", "expert", 0, 12), ("touch", "club", 0, 24), ("keys", "expert", 1, 10)],
)
def test_a_whole_game_follows_the_rules(way, level, you, dice, visit):
    last = check_game(visit(f"games.{way}"), load_bot(level), you, level.title())[-1]
    assert "".join(last.columns[0] + last.columns[1]).count("w") + len(last.loose[0]) == dice


def test_a_whole_game_in_firefox_with_dragging_and_dialogs_follows_the_rules():
    with served(site("expert")) as address:
        command = [*in_node("web_firefox.mjs", "firefox-esr", "firefox"), address]
        game = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    check_game(game, load_bot("club"), 1, "Club")


def test_a_policy_plays_under_a_name_that_stays_text(visit):
    name = "<img src=x onerror=f()> $& '\""
    bot = policy(name)
    game = visit("games.named", bot)
    assert game["name"] == name
    check_game(game, bot, 0, name)


def test_a_transformer_plays_a_whole_game_offline_and_the_next_keeps_the_handicap(visit):
    bot = load_bot(Transformer())
    game = visit("games.again", bot, "5v7")
    last = check_game(game, bot, 0, "Transformer")[-1]
    for position in (last, Position.parse(game["next"])):
        letters = "".join(position.columns[0] + position.columns[1])
        assert [letters.count(letter) + len(loose) for letter, loose in zip("wb", position.loose, strict=True)] == [
            5,
            7,
        ]


@pytest.mark.parametrize("bot", [lambda: "expert", rows_for_the_win], ids=["expert", "for the win"])
def test_a_hint_gives_every_move_the_worth_that_expert_gives_it_at_any_level(bot, visit):
    hint = visit("play.hints", bot())
    position = Position.parse(hint["position"])
    scores = load_bot("expert").analyse(position)
    shown = {
        words.lower(): float(worth.replace("−", "-")) for words, worth in (row.rsplit(" ", 1) for row in hint["rows"])
    }
    assert shown == pytest.approx({position.describe(action).lower(): scores[action] for action in scores}, abs=0.051)
    assert list(shown.values()) == sorted(shown.values(), reverse=True)

    best = max(scores, key=scores.get)
    assert position.describe(best) in hint["advice"]
    assert best in actions_between(position, Position.parse(hint["played"]))


@pytest.mark.parametrize(
    "name",
    [
        *(f"play.{name}" for name in ("undo", "animated", "accessibility", "explanations", "refusals")),
        *(f"ending.{name}" for name in ("repeats", "oneDialog", "focus")),
        *(f"address.{name}" for name in ("sharing", "flaws", "reload")),
        *(f"windows.{name}" for name in ("sizes", "notice", "scrolling")),
    ],
)
def test_a_visit_passes_its_own_checks(name, visit):
    visit(name)


def test_the_count_of_loose_dice_is_never_cut_short(visit):
    visit("windows.counts", policy("A name that is far too long"))


@pytest.mark.parametrize("fault", ["damaged", "stalled"])
def test_a_file_that_fails_is_named_and_the_other_levels_still_play(fault, visit):
    visit(f"files.{fault}", policy("Mine"))


def test_a_bot_whose_sums_overflow_leaves_the_player_a_way_on(visit):
    visit("play.stuck", overflowing_rows())


def test_a_page_that_is_opened_as_a_file_says_how_to_serve_it(tmp_path, run_visit):
    export_web("expert", tmp_path)
    assert "http.server" in run_visit("files.unserved", (tmp_path / "index.html").as_uri())
