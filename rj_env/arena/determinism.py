"""Whether a bot's answer depends on the position alone, and not on its batch, its process or its own randomness."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rj_env.arena.workers import NotCopied, OnProgress, Workers
from rj_env.bots import Bot
from rj_env.bots.ladder import PerfectBot
from rj_env.game.arrays import Ints
from rj_env.game.rules import PositionArray

AT_ONCE = 1 << 15  # positions

_ALONE = 256  # positions that are asked one at a time
_ROUNDING = 1e-4  # in a chance, and in the share of positions: a network's near ties may fall either way in a new batch


def deterministic_answers(ask: Callable[[Ints], NDArray[Any]], count: int) -> NDArray[Any] | None:
    """What `ask` says to the rows 0 to `count` − 1, or None if it says otherwise in another order and other batches."""
    answers = np.concatenate([ask(rows) for rows in np.split(np.arange(count), range(AT_ONCE, count, AT_ONCE))])
    sizes = [1] * min(_ALONE, count // 8) + [1 << power for power in range(1, 15)] + [AT_ONCE] * (count // AT_ONCE)
    ends, changed = np.cumsum(sizes), 0
    for rows in np.split(np.random.default_rng(0).permutation(count), ends[ends < count]):
        again = ask(rows)
        differing = np.count_nonzero((np.abs(again - answers[rows]) > _ROUNDING).reshape(len(rows), -1).any(axis=1))
        changed += int(differing)
        if changed > _ROUNDING * count or (differing and not np.array_equal(again, ask(rows))):
            return None
    return answers


def why_not_shared(bots: list[Bot], positions: PositionArray, workers: Workers) -> str | None:
    """None if the workers' copies play as the bots do, in any batch. The copies go first, as a bot may have state."""
    draws, every = np.random.default_rng(0).random(len(positions)), np.arange(len(positions))

    def moves(bot: Bot, rows: Ints) -> Ints:
        return bot.new_memory(len(every)).act(rows, positions[rows], draws[rows])

    def moves_of_copy(index: int, _: OnProgress) -> Ints | None:
        return deterministic_answers(lambda rows: moves(bots[index], rows), len(every))

    try:
        answers = list(workers.map(moves_of_copy, range(len(bots))))
    except NotCopied as error:
        return str(error)
    for bot, answer in zip(bots, answers, strict=True):
        if answer is None:
            remedy = "Keep its random numbers in its state" if bot.has_memory else "Make it a Bot with `probabilities`"
            return f"{bot.name} answers the same position in different ways. {remedy}."
    for bot, answer in zip(bots, answers, strict=True):
        if not solves(bot) and np.any(answer != moves(bot, every)):  # it would take the solver's memory here too
            return f"A copy of {bot.name} plays other moves. Keep its weights in the bot, or in a bot file."
    return None


def solves(bot: Bot) -> bool:
    """Whether it solves whole games."""
    return any(isinstance(member, PerfectBot) for member in bot.with_members())
