"""What follows from the dice and rules that a bot learned: which game is played, and where it cannot be trusted."""

from collections.abc import Iterable
from typing import NamedTuple

from rj_env.bots.bot import Bot
from rj_env.bots.names import short_name
from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Family, RulesLike, codes_of, rules_among
from rj_env.game.rules import DEFAULT_DICE, PositionArray

_MOST_SPELLED_OUT = 3  # sets of rules in a message


class ChosenGame(NamedTuple):
    dice: DiceLike
    rules: Family
    note: str | None  # tells the user what came from a bot, unless that is the default anyway


def chosen_game(bots: Iterable[Bot | None], dice: DiceLike | None = None, rules: RulesLike = None) -> ChosenGame:
    """The dice and rules that the user named. What is None comes from the first bot that has a game of its own.

    `bots` are in the order of their seats, with None for a person. A bot keeps its own side of a handicap.
    """
    sources = (
        (seat, member)
        for seat, bot in enumerate(bots)
        for member in (bot.with_members() if bot else ())
        if member.learned.dice or member.learned.rules not in (None, Family())
    )
    seat, source = next(sources, (0, None))
    taken = []
    if source and dice is None and source.learned.dice not in (None, DEFAULT_DICE):
        sides = Dice.read(source.learned.dice)
        dice = (sides._replace(own=sides.others, others=sides.own) if seat else sides).written
        taken.append("1 die" if dice == 1 else f"{dice} dice")
    if source and rules is None and source.learned.rules not in (None, Family()):
        rules = source.learned.rules
        taken.append(_in_words(Family.read(rules)))
    dice = Dice.read(DEFAULT_DICE if dice is None else dice).written
    note = f"The game has {' and '.join(taken)}, as {short_name(source)} learned it." if source and taken else None
    return ChosenGame(dice, Family.read(rules, dice), note)


def unmet(bots: Iterable[Bot], rules: RulesLike) -> tuple[str, ...]:
    """The names of those among these bots and their members that never met some of these rules."""
    family, members = Family.read(rules), (member for bot in bots for member in bot.with_members())
    return tuple(sorted({short_name(each.origin.name or each) for each in members if not each.has_met(family)}))


def unmet_note(names: Iterable[str]) -> str:
    """Marks a game or a result in which such bots play."""
    return f"{', '.join(sorted(set(names)))} never met these rules in training, and may play them badly."


def why_no_judge(bot: Bot, rules: RulesLike, role: str = "judge") -> str | None:
    """Why its scores and values mean nothing under these rules, if that is so."""
    family = Family.read(rules)
    if unmet([bot], family):
        return f"{short_name(bot)} never met {_in_words(family)} in training, so it is no {role} there."
    if any(member.learned.has_several_rules and not member.show_rules for member in bot.with_members()):
        return f"{short_name(bot)} learned several sets of rules and is not shown which one holds, so it is no {role}."
    return None


def check_judge(bot: Bot, rules: RulesLike, role: str, remedy: str) -> None:
    """Any bot may play, but nothing is measured or advised by one that does not know the rules."""
    if reason := why_no_judge(bot, rules, role):
        raise InputError(f"{reason} {remedy}")


def refuse_other_rules(what: str, rules: RulesLike) -> None:
    """For whatever has the published rules built into it."""
    if not (family := Family.read(rules)).is_published:
        raise InputError(
            f"{what} has only the published rules, and not {_in_words(family)}. "
            "Other rules work in the environments and the terminal, with a run folder or a bot file."
        )


def check_published(what: str, positions: PositionArray) -> None:
    """`refuse_other_rules`, for the rules of these positions."""
    positions = arrays.checked(positions)
    if len(others := positions[codes_of(positions) != 0]):
        refuse_other_rules(what, rules_among(others[:1]))


def _in_words(family: Family) -> str:
    if family.is_published:
        return "the published rules"
    is_long = not family.name and len(family.sets) > _MOST_SPELLED_OUT
    return f"a list of {len(family.sets):,} sets of rules" if is_long else f"the rules {family.written}"
