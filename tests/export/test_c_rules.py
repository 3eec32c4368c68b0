"""rules.c against the plain rules. Needs a C compiler."""

import ctypes
import random
import subprocess

import numpy as np
import pytest

from rj_env import Position
from rj_env.game import arrays
from rj_env.game import plain_rules as plain
from rj_training.export.c_code import export_c

pytestmark = pytest.mark.slow

GAME_BYTES, TEXT_BYTES = 73, 80


@pytest.fixture(scope="module")
def c(tmp_path_factory):
    """Any index out of bounds, or other undefined behaviour, ends the process."""
    export_c("expert", folder := tmp_path_factory.mktemp("rules"))
    traps = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
    subprocess.run(["cc", *traps, "-shared", "-fPIC", "rules.c", "-o", "rules.so"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "rules.so"))


def dealt(c, dice, state):
    c.rj_deal(game := ctypes.create_string_buffer(GAME_BYTES), dice, ctypes.byref(state))
    return game


def notation(c, game):
    c.rj_format(game, text := ctypes.create_string_buffer(2 * TEXT_BYTES))
    assert len(text.value) < TEXT_BYTES
    return text.value.decode()


def written(game):
    """The notation of a game of the plain rules."""
    columns = ["".join("wb"[die] for die in column) or "-" for column in game.columns.values()]
    loose = ["".join(str(die.face) for die in game.loose if die.colour == colour) or "-" for colour in plain.COLOURS]
    return f"{','.join(columns[:6])}/{','.join(columns[6:])} {'/'.join(loose)} {'wb'[game.mover]}"


@pytest.fixture(scope="module")
def texts(c):
    """Every position of random games with 1 to 24 dice, in which each step of the C is held to the plain rules."""
    chooser, state, found = random.Random(0), ctypes.c_uint64(0), []
    for dice in [*range(1, 25)] * 6:
        start = Position.parse(notation(c, game := dealt(c, dice, state)))
        thrown = [plain.Die(colour, face) for colour in plain.COLOURS for face in start.loose[colour]]
        expected = plain.opening(thrown, start.mover)
        while True:
            found.append(notation(c, game))
            moves = {plain.action(expected, move): move for move in plain.legal_moves(expected)}
            assert found[-1] == written(expected)
            assert [action for action in range(-3, 52) if c.rj_is_legal(game, action)] == sorted(moves)
            assert all(c.rj_points(game, colour) == plain.score(expected, colour) for colour in plain.COLOURS)
            assert c.rj_is_over(game) == plain.is_over(expected)
            if not moves:
                break
            action, rolled = chooser.choice(sorted(moves)), chooser.randint(1, 6)
            assert c.rj_play(game, action, rolled) == 1
            expected = plain.play(expected, moves[action], rolled)
    return found


def test_thousands_of_positions_read_back_and_are_seen_as_bots_see_them(c, texts):
    game, views = ctypes.create_string_buffer(GAME_BYTES), np.empty((len(texts), 3, 2, 6), np.int8)
    for text, view in zip(texts, views, strict=True):
        assert c.rj_parse(text.encode(), game) == 1 and notation(c, game) == text
        c.rj_view(game, view.ctypes)
    assert len(texts) > 5000 and np.array_equal(views, arrays.planes(arrays.pack(texts)))


def test_an_illegal_move_or_an_impossible_roll_changes_nothing(c, texts):
    game = ctypes.create_string_buffer(GAME_BYTES)
    for text in texts[::7]:
        c.rj_parse(text.encode(), game)
        before, legal = game.raw, Position.parse(text).legal_actions()
        tries = [(action, 1) for action in (-(2**31), 2**31 - 1, *range(-1, 50)) if action not in legal]
        tries += [(action, rolled) for action in legal if action >= 36 for rolled in (-1, 0, 7)]
        assert not any(c.rj_play(game, *move) for move in tries) and game.raw == before


def test_mistyped_text_is_read_as_python_reads_it_or_changes_nothing(c, texts):
    chooser, game = random.Random(1), dealt(c, 3, ctypes.c_uint64(0))
    pieces = ["", "", " ", "  ", "\t", "\r\n", "é", "hite", "LACK", "1" * 300, "wwww", *"wbWB-,/x01234567"]
    typed = ["", "w" * 2000, "-,-,-,-,-,-/-,-,-,-,-,- -/1 w", "w,-,-,-,-,-/b,-,-,-,-,- -/- w"]
    for text in texts * 2:
        for _ in range(chooser.randint(1, 2)):
            start = chooser.randrange(len(text) + 1)
            text = text[:start] + chooser.choice(pieces) + text[start + chooser.randint(0, 1) :]
        typed.append(text)
    typed += [texts[-9][:length] for length in range(len(texts[-9]))]

    refused = 0
    for text in typed:
        before = game.raw
        try:
            clean = str(Position.parse(text))
        except ValueError:
            assert c.rj_parse(text.encode(), game) == 0 and game.raw == before, text
            refused += 1
        else:
            assert c.rj_parse(text.encode(), game) == 1 and notation(c, game) == clean, text
    assert 1000 < refused < len(typed) - 1000
    assert c.rj_parse(f"{texts[0]} bonus3".encode(), game) == c.rj_parse(None, game) == 0


def test_a_seed_deals_what_python_deals_and_the_dice_are_fair(c):
    for seed, dice in enumerate(range(1, 25)):
        assert notation(c, dealt(c, dice, ctypes.c_uint64(seed))) == str(Position.opening(dice, seed))
    state = ctypes.c_uint64(0)
    for dice, counted in ((-1, 1), (0, 1), (300, 24)):
        assert list(map(len, Position.parse(notation(c, dealt(c, dice, state))).loose)) == [counted] * 2
    counts = np.bincount([c.rj_throw(ctypes.byref(state)) for _ in range(60_000)])
    assert counts.tolist() == pytest.approx([0] + [10_000] * 6, abs=400)
