"""Rough Justice at the terminal, with a person or a bot in each seat."""

from collections.abc import Sequence

import numpy as np

from rj_env.bots import Bot
from rj_env.bots.learned import check_judge, unmet, unmet_note
from rj_env.chance_games import throw_for_order
from rj_env.errors import InputError
from rj_env.game import Position, Rules
from rj_env.game.dice import Dice
from rj_env.game.notation import NAMES
from rj_env.game.rule_set import PUBLISHED
from rj_env.game.rules import BLACK, FACES, FIRST_ROLL, MOVER, WHITE
from rj_env.text import printable, printable_lines
from rj_training.terminal.analysis import SCALES, Turn, decimals, ranking, review, score_meaning
from rj_training.terminal.narration import move_text, result_text, say, show_board
from rj_training.terminal.prompt import Quit, ask, pause
from rj_training.terminal.typed_moves import COMMANDS, EXAMPLES, listed, move_list, read_move

Seats = Sequence[Bot | None]  # White's and Black's; None is a person

HINTS = 3
_ALIASES = {"h": "hint", "m": "moves", "list": "moves", "": "moves", "?": "help", "rules": "help"}


def _help(rules: Rules) -> str:
    points = "face" if rules.points == PUBLISHED.points else f"its face's points ({', '.join(map(str, rules.points))})"
    return f"""\
A turn is one move with one loose die, of either colour:
  place   it on the square of its colour and face, if that is empty
  stack   it on a column of its face, on either side, up to {rules.height} high
  roll    it; it stays loose
A column scores {points} times height for the colour on top. The game ends when all
dice of one colour are on the board, and that colour gets {rules.bonus} more points.

Type a move's number, or {EXAMPLES}.
Other commands: {", ".join(COMMANDS)}."""


def play_rough_justice(
    seats: Seats, adviser: Bot, start: Position | Dice, rules: Rules, seed: int, max_rolls: int
) -> None:
    """Play by `rules` from a position, or a new game with the dice `start`. `adviser` gives hints and the review."""
    adviser.check_no_memory("Advising")
    check_judge(adviser, rules, "adviser", "Leave out --adviser, and perfect advises wherever it can solve.")
    if adviser.score_kind not in SCALES:
        raise InputError(
            f"An adviser must estimate margins, as expert, master and perfect do, or the chance of winning. "
            f"{adviser.name} cannot. For a network that has values, add @depth=1."
        )
    cup, watching = np.random.default_rng(seed), None not in seats
    white, black = ("a person" if bot is None else printable(bot.name) for bot in seats)
    say(f"Rough Justice, seed {seed}. White is {white}, and Black is {black}.")
    if rules != PUBLISHED:
        say(f"The rules are {rules}, and the adviser is {printable(adviser.name)}.")
    if marked := unmet(filter(None, seats), rules):
        say(printable(unmet_note(marked)))
    say("Enter shows the next move, 'all' plays to the end, 'quit' stops." if watching else _help(rules), "")
    position = start if isinstance(start, Position) else _throw_opening(start, rules, cup)

    turns: list[Turn] = []
    rolls, pausing, memories = 0, watching, [bot.new_memory(1) if bot else None for bot in seats]
    try:
        while not position.is_over and rolls < max_rolls:
            memory = memories[position.mover]
            if memory is None or watching or not turns:
                show_board(position)
            pausing = pausing and pause("Next")
            if memory is None:
                action = _ask_move(position, adviser)
            else:
                action = int(memory.act(np.array([0]), position.array[None])[0])
            rolled = _throw(cup) if action >= FIRST_ROLL else None
            turns.append(Turn(len(turns) + 1, position, action))
            say(move_text(*turns[-1], rolled))
            position, rolls = position.play(action, rolled), 0 if rolled is None else rolls + 1
    except Quit:
        say("Stopped before the end. To go on from here, add:", f'  --position "{position}"')
    else:
        show_board(position)
        if not position.is_over:
            say(f"The limit is {max_rolls} rolls in a row, so the board is scored as it stands, with no bonus.")
        say(result_text(position))
    if reviewed := [turn for turn in turns if watching or seats[turn.position.mover] is None]:
        say("", review(adviser, reviewed))


def _throw(cup: np.random.Generator) -> int:
    return int(cup.integers(1, FACES + 1))


def _throw_opening(dice: Dice, rules: Rules, cup: np.random.Generator) -> Position:
    def throw(colour: int) -> int:
        pips = _throw(cup)
        say(f"{NAMES[colour]} throws a {pips} for the start.")
        return pips

    opening = Position.opening(dice.written, int(cup.integers(2**63)), rules).array
    opening[MOVER] = throw_for_order((WHITE, BLACK), throw)[0]
    say(f"{NAMES[opening[MOVER]]} begins.")
    return Position(opening)


def _ask_move(position: Position, adviser: Bot) -> int:
    say(move_list(position))
    while (answer := ask(NAMES[position.mover])) is not None:
        try:
            match _ALIASES.get(answer, answer):
                case "hint":
                    best = ranking(adviser, position)[:HINTS]
                    say(score_meaning(adviser, position))
                    say(*(f"{score:+z7.{decimals(adviser)}f} {listed(position, action)}" for action, score in best))
                case "moves":
                    say(move_list(position))
                case "board":
                    show_board(position)
                    say(str(position))
                case "help":
                    say(_help(position.rules))
                case _:
                    return read_move(answer, position)
        except InputError as error:
            say(printable_lines(str(error)))
    raise Quit
