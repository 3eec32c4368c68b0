"""Plays pairs of games between two bots: the same opening from both seats, and then each game's own dice."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rj_env.bots import Bot
from rj_env.errors import whole_number
from rj_env.game import arrays, chance
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.rules import FACES, FIRST_ROLL, MOVER, Bytes

OnProgress = Callable[[float], None]  # is told the share of the work that is done

DEFAULT_GAMES = 2000
MAX_MATCH_GAMES = 8_000_000
_AT_ONCE = 2048  # games


class Moves(NamedTuple):
    """Every move of some games, in the order played."""

    games: Ints
    positions: Bytes  # before the move
    actions: Ints
    rolled: Ints  # 1 to 6; meaningless unless the action is a roll
    by_first: Flags


class Games(NamedTuple):
    """The first bot starts the even games, and the second the odd ones."""

    first_colours: Ints
    finals: Bytes
    margins: Ints  # the first bot's
    truncated: Flags
    moves: Moves


def pairs_for(games: object) -> int:
    """An odd number of games is rounded up."""
    return (whole_number("games", games, 1, MAX_MATCH_GAMES) + 1) // 2


def play_pairs(
    first: Bot,
    second: Bot,
    pairs: int,
    dice: Dice | DiceLike,
    seed: int,
    max_rolls: int,
    progress: OnProgress | None = None,
) -> Iterator[Games]:
    """The games, some thousands at a time. A longer match on the same seed begins with the same games."""
    dice = Dice.read(dice)
    openings = arrays.openings(pairs, dice.written, chance.derived_seed(seed, 0))
    streams = chance.streams(chance.derived_seed(seed, 1), 2 * pairs)
    for start in range(0, 2 * pairs, _AT_ONCE):
        positions = np.repeat(openings[start // 2 : (start + _AT_ONCE) // 2], 2, axis=0)
        if dice.is_handicap:  # the first bot keeps White's dice, and only the starter changes
            positions[:, MOVER] = np.arange(len(positions)) & 1

        def report(share: float, start: int = start, count: int = len(positions)) -> None:
            if progress:
                progress((start + share * count) / (2 * pairs))

        yield _play(first, second, positions, streams[start : start + _AT_ONCE], max_rolls, report)


def _play(
    first: Bot, second: Bot, positions: Bytes, streams: chance.Stream, max_rolls: int, report: OnProgress
) -> Games:
    live, rolls, plies = np.arange(len(positions)), np.zeros(len(positions), np.int64), []
    first_colours, dice = arrays.movers(positions) ^ (live & 1), arrays.loose_dice(positions).sum()
    while len(live):
        before, draws = positions[live], chance.draws(streams, live)
        by_first, actions = arrays.movers(before) == first_colours[live], np.empty(len(live), np.int64)
        for bot, turn in ((first, by_first), (second, ~by_first)):
            if turn.any():
                actions[turn] = bot.act(before[turn], draws[turn])
        rolled = 1 + (FACES * chance.draws(streams, live)).astype(np.int64)
        plies.append(Moves(live, before, actions, rolled, by_first))

        positions[live] = arrays.play(before, actions, rolled)
        rolls[live] = np.where(actions >= FIRST_ROLL, rolls[live] + 1, 0)
        live = live[~arrays.is_over(positions[live]) & (rolls[live] < max_rolls)]
        report(1 - arrays.loose_dice(positions[live]).sum() / dice)
    margins = np.where(arrays.movers(positions) == first_colours, 1, -1) * arrays.margins(positions)
    moves = Moves(*map(np.concatenate, zip(*plies, strict=True)))
    return Games(first_colours, positions, margins, ~arrays.is_over(positions), moves)
