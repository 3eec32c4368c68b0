"""`rj play`: play a game at the terminal, or Rough Justice in a browser."""

import secrets
from typing import TYPE_CHECKING, Annotated

import typer

from rj_training.cli.odds import GAME_NAMES, Players, Series, Variant
from rj_training.cli.options import BOT_HELP, Rules, allow_only, count_option, dice_option, open_bot, whole
from rj_training.cli.output import note, print_text

if TYPE_CHECKING:
    from rj_env.game import Position
    from rj_training.terminal.rough_justice import Seats

ROUGH_JUSTICE = "rough-justice"
HUMAN, OPPONENT = "human", "expert"
ADVISER_GB = 0.5  # so that perfect, when it advises unasked, answers within seconds
_LARGE_GAME_ADVISER = "expert-v1@exact=8"
_DICE_HELP = (
    "Dice a side, a handicap (10v12, White's first) or a range (4..12)."
    "  [default: those that the bot learned, or 12; in bone-basketball, 8]"
)
_ADVISER_HELP = f"The bot that gives hints and finds the mistakes.  [default: perfect, or else {_LARGE_GAME_ADVISER}]"
_MEMORY_HELP = f"The solver's budget, where the adviser is perfect.  [default: {ADVISER_GB}; 4 with --adviser]"

# The parameters that apply to each way of playing.
_CHANCE = ("game", "dice", "seed", "names", "players", "series", "variant")
_TERMINAL = ("game", "dice", "seed", "bot", "white", "black", "adviser", "position", "max_rolls", "rules", "memory_gb")
_WEB = ("game", "dice", "rules", "bot", "web", "port", "no_browser")


def command(
    context: typer.Context,
    game: Annotated[str, typer.Argument(help=f"{ROUGH_JUSTICE}, {GAME_NAMES}.")] = ROUGH_JUSTICE,
    bot: Annotated[str | None, typer.Option(help=f"Your opponent. {BOT_HELP}  [default: {OPPONENT}]")] = None,
    white: Annotated[str | None, typer.Option(help=f"Who plays White: a bot, or {HUMAN}.")] = None,
    black: Annotated[str | None, typer.Option(help=f"Who plays Black: a bot, or {HUMAN}.")] = None,
    adviser: Annotated[str | None, typer.Option(help=_ADVISER_HELP)] = None,
    memory_gb: Annotated[float | None, typer.Option(metavar="GB", help=_MEMORY_HELP)] = None,
    dice: Annotated[str | None, dice_option(_DICE_HELP)] = None,
    rules: Rules = None,
    position: Annotated[str | None, typer.Option(help="Start from this position.")] = None,
    seed: Annotated[int | None, count_option("Seeds the dice and the bots.  [default: new each time]")] = None,
    max_rolls: Annotated[int | None, count_option("Stop after so many rolls in a row.  [default: 200]")] = None,
    web: Annotated[bool, typer.Option("--web", help="Play in a browser, served from this machine.")] = False,
    port: Annotated[int, count_option("The port for --web; 0 takes a free one.")] = 8000,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="With --web, only print the address.")] = False,
    names: Annotated[str | None, typer.Option(help='Who plays a game of chance: "Red, Blue".')] = None,
    players: Players = None,
    series: Series = 1,
    variant: Variant = False,
) -> None:
    """Play at the terminal, or in a browser."""
    from rj_env.chance_games import GAMES, new_game
    from rj_env.errors import InputError, checked_seed, one_of, quoted

    game = one_of("game", "-".join(game.replace("_", " ").split()), (ROUGH_JUSTICE, *GAMES))
    if game != ROUGH_JUSTICE:
        from rj_training.terminal.chance import play_chance, read_names

        allow_only(context, _CHANCE, game)
        named = None if names is None else read_names(names)
        if named and players is None:
            players = len(named)
        if dice is not None and not dice.removeprefix("-").isdecimal():
            raise InputError(f"In a game of chance --dice must be a whole number, not {quoted(dice)}.")
        count = None if dice is None else whole(dice)
        play_chance(new_game(game, players, dice=count, series=series, variant=variant), named, seed)
        return

    from rj_env.bots.learned import chosen_game, refuse_other_rules
    from rj_env.engine.batch import DEFAULT_MAX_ROLLS, checked_max_rolls
    from rj_env.game import Position
    from rj_env.game.dice import Dice
    from rj_env.game.position import live_position
    from rj_env.game.rule_set import decoded

    if web:
        from rj_training.export.serving import serve

        allow_only(context, _WEB, "--web")
        rival = open_bot(OPPONENT if bot is None else bot)
        chosen = chosen_game([None, rival], dice, rules)
        refuse_other_rules("The web page", chosen.rules)
        if chosen.note:
            note(chosen.note)
        serve(rival, port=port, dice=chosen.dice, open_browser=not no_browser)
        return

    from rj_training.terminal.rough_justice import play_rough_justice

    allow_only(context, _TERMINAL, "Rough Justice at the terminal")
    if position is not None:
        allow_only(context, [name for name in _TERMINAL if name not in ("dice", "rules")], "a game from a --position")
    if white is not None and black is not None:
        allow_only(context, [name for name in _TERMINAL if name != "bot"], "a game with both --white and --black")
    seed = secrets.randbelow(10**9) if seed is None else checked_seed(seed)
    max_rolls = checked_max_rolls(DEFAULT_MAX_ROLLS if max_rolls is None else max_rolls)
    seats, start = _seats(white, black, bot, seed), None if position is None else live_position(position)
    chosen = chosen_game([] if start else seats, dice, rules)
    sides, played_by = Dice.read(chosen.dice), start.rules if start else decoded(int(chosen.rules.draw(1, seed)[0]))
    if adviser is None:
        largest = start or Position.opening(chosen.dice if sides.is_handicap else sides.most, seed, played_by)
        memory_gb = ADVISER_GB if memory_gb is None else memory_gb
        adviser = _default_adviser(largest, memory_gb)
    judge = open_bot(adviser, seed, memory_gb)
    if chosen.note:
        print_text(chosen.note)
    play_rough_justice(seats, judge, start or sides, played_by, seed, max_rolls)


def _default_adviser(largest: "Position", memory_gb: float) -> str:
    """The solver wherever it can judge, so that a perfect move is never called a mistake there."""
    from rj_env.game.rule_set import PUBLISHED
    from rj_env.solver.solutions import fits

    return "perfect" if largest.rules != PUBLISHED or fits(largest.array, "margin", memory_gb) else _LARGE_GAME_ADVISER


def _seats(white: str | None, black: str | None, bot: str | None, seed: int) -> "Seats":
    """`bot` takes a seat that is left open. Without one, a person faces a bot, and the default opponent a person."""
    from rj_env.game.rng import derived_seed

    def is_human(name: str) -> bool:
        return name.strip().lower() == HUMAN

    def seat(name: str | None, other: str | None) -> str:
        if name is not None:
            return name
        if other is None:
            return HUMAN
        return bot if bot is not None else OPPONENT if is_human(other) else HUMAN

    white = seat(white, black)
    return [
        None if is_human(name) else open_bot(name, derived_seed(seed, colour))
        for colour, name in enumerate((white, seat(black, white)))
    ]
