"""Any program as a bot, over the line protocol of `rj analyse - --json`."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rj_env.bots.bot import Bot, ExportSpec, Scores
from rj_env.bots.names import COMMAND
from rj_env.bots.program import Answer, Program
from rj_env.errors import InputError, prefixed
from rj_env.game import Position, arrays
from rj_env.game.arrays import Flags
from rj_env.game.families import Family, RulesLike
from rj_env.game.position import why_illegal
from rj_env.game.rules import ACTIONS, PositionArray

_MOST_ASKED = 16  # sets of rules, to learn whether it has met a family


class CommandBot(Bot):
    """Plays each answer's `best`. Its scores are the answer's `actions` if those agree, or else 1 for that move."""

    def __init__(self, name: str) -> None:
        self.name, self._program = name, Program(name.removeprefix(COMMAND))
        self._met: dict[Family, bool] = {}

    def has_met(self, rules: Family) -> bool:
        """Unless it adds a `caution` to its answer about an opening under these rules."""
        if rules not in self._met:
            sets: Sequence[RulesLike] = rules.sets[:_MOST_ASKED] or [rules] * _MOST_ASKED
            openings = [Position.opening(2, seed, each) for seed, each in enumerate(sets)]
            self._met[rules] = not any(self._ask(openings, lambda _, line: _parsed(line).get("caution")))
        return self._met[rules]

    def scores(self, positions: PositionArray) -> Scores:
        legal, live = arrays.masks(positions), ~arrays.is_over(positions)
        asked, masks = list(map(Position, positions[live])), legal[live]
        rows = self._ask(asked, lambda row, line: _scores(_parsed(line), asked[row], masks[row]))
        scores = np.full(legal.shape, -np.inf)
        scores[live] = np.reshape(rows, (-1, ACTIONS))
        return scores

    def _ask(self, positions: Sequence[Position], read: Callable[[int, str], Answer]) -> list[Answer]:
        with prefixed(f"Cannot play {self.name}."):
            return self._program.ask(list(map(str, positions)), read)

    def close(self) -> None:
        self._program.close()

    def export_spec(self) -> ExportSpec:
        raise InputError("It is another program. Export the run folder or the bot file behind it.")


def _parsed(line: str) -> dict[str, Any]:
    """Empty if the line is no JSON object."""
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}


def _scores(answer: dict[str, Any], position: Position, legal: Flags) -> Scores:
    if "error" in answer:
        raise InputError(f'It refused "{position}".')
    if type(best := answer.get("best")) is not int:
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
