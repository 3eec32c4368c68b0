"""Any program as a bot, over the line protocol of `rj analyse - --json`."""

import json
from typing import Any

import numpy as np

from rj_env.bots.bot import Bot, ExportSpec, Scores
from rj_env.bots.program import Program
from rj_env.errors import InputError, quoted
from rj_env.game import Position, arrays
from rj_env.game.arrays import Flags
from rj_env.game.position import why_illegal
from rj_env.game.rules import ACTIONS, PositionArray

PREFIX = "cmd="


def is_command(name: object) -> bool:
    return isinstance(name, str) and name.strip().startswith(PREFIX)


def refuse_command(name: object) -> None:
    """For any stored text that may name a bot: opening what someone sent must run nothing."""
    if is_command(name):
        raise InputError(
            f"{quoted(name)} is a command, which is run only as a bot's whole name on the command line or in Python. "
            f'Elsewhere, put `bot = rj_env.load_bot("{PREFIX}...")` in a module of yours, and name it module:bot.'
        )


class CommandBot(Bot):
    """Plays each answer's `best`. Its scores are the answer's `actions` if those agree, or else 1 for that move."""

    def __init__(self, name: str) -> None:
        self.name, self._program = name, Program(name.removeprefix(PREFIX))

    def scores(self, positions: PositionArray) -> Scores:
        legal, live = arrays.masks(positions), ~arrays.is_over(positions)
        asked, masks = list(map(Position, positions[live])), legal[live]
        scores = np.full(legal.shape, -np.inf)
        try:
            rows = self._program.ask(list(map(str, asked)), lambda row, line: _scores(line, asked[row], masks[row]))
        except InputError as error:
            raise InputError(f"Cannot play {self.name}. {error}") from None
        scores[live] = np.reshape(rows, (-1, ACTIONS))
        return scores

    def close(self) -> None:
        self._program.close()

    def export_spec(self) -> ExportSpec:
        raise InputError("It is another program. Export the run folder or the bot file behind it.")


def _scores(line: str, position: Position, legal: Flags) -> Scores:
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        answer = None
    if isinstance(answer, dict) and "error" in answer:
        raise InputError(f'It refused "{position}".')
    if not (isinstance(answer, dict) and type(best := answer.get("best")) is int):
        raise InputError(
            f'Its answer to "{position}" is not JSON such as {{"best": 5}}. Write all else to standard error.'
        )
    if answer.get("position", str(position)) != str(position):
        raise InputError(f'It answered for another position than "{position}". Write one line for each, in order.')
    if not (0 <= best < ACTIONS and legal[best]):
        rule = why_illegal(position, best) if 0 <= best < ACTIONS else f"The actions are 0 to {ACTIONS - 1}."
        raise InputError(f'It made an illegal move in "{position}". {rule}')
    given = _given_scores(answer.get("actions"), legal)
    if given is not None and given.argmax() == best and not np.isnan(given).any():
        return given
    return np.where(legal, np.arange(ACTIONS) == best, -np.inf)


def _given_scores(actions: Any, legal: Flags) -> Scores | None:
    scores = np.full(ACTIONS, -np.inf)
    try:
        scores[legal] = [actions[str(action)] for action in np.flatnonzero(legal)]
    except (TypeError, KeyError, ValueError, OverflowError):
        return None
    return scores
