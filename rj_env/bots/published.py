"""The refusal of whatever has the published rules built into it."""

from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.families import Family, RulesLike, codes_of, rules_among
from rj_env.game.rules import PositionArray


def refuse_other_rules(what: str, rules: RulesLike) -> None:
    if written := Family.read(rules).written:
        raise InputError(
            f"{what} has only the published rules, and not {written[:80]}. "
            "Other rules work in the Gymnasium environments and the terminal, with a run folder or a bot file."
        )


def check_published(what: str, positions: PositionArray) -> None:
    positions = arrays.checked(positions)
    if len(others := positions[codes_of(positions) != 0]):
        refuse_other_rules(what, rules_among(others[:1]))
