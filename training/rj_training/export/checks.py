"""What every format checks before it writes, and says when it cannot take a bot."""

import contextlib
from collections.abc import Iterator

import numpy as np

from rj_env.bots import Bot, BotLike, load_bot
from rj_env.errors import InputError
from rj_env.networks import agreement


def opened_bot(bot: BotLike) -> Bot:
    """As it plays now. Who exports an SB3 `.zip` trusts it."""
    return load_bot(bot, trusted=True)._snapshot()


@contextlib.contextmanager
def exporting(bot: Bot, form: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        engine = "Any bot can run as an engine, with `rj analyse - --json --bot BOT`."
        raise InputError(f"Cannot export {bot.name} as {form}. {error} {engine}") from error.__cause__


def check_agreement(found: np.ndarray, expected: np.ndarray) -> None:
    """Both have a row for each of the `sample_positions`."""
    advice = "Keep the network's steps finite and in float32."
    agreement.check_agreement(
        found, expected, agreement.sample_positions(), "The export disagrees with the original", advice
    )
