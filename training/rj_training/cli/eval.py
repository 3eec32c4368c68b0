"""`rj eval`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rj_training.cli.options import BotName, Dice, Json, MemoryGb, Seed, count_option, open_bot
from rj_training.cli.output import interval, note, print_json, print_table, progress_bar
from rj_training.text import printable

if TYPE_CHECKING:
    from rj_env.arena import Match, Regret


def command(
    bot: BotName,
    opponents: Annotated[
        list[str] | None, typer.Argument(metavar="[OPPONENT]...", help="By default the ladder, up to expert.")
    ] = None,
    games: Annotated[int | None, count_option("Games against each opponent.  [default: 2000]")] = None,
    dice: Dice = 12,
    seed: Seed = 0,
    precision: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Play as many games as an interval of ± this needs.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Leave the luck of the dice in the margin.")] = False,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the games to a new JSON Lines file.")] = None,
    regret: Annotated[bool, typer.Option("--regret", help="Points lost per decision against exact play.")] = False,
    worst: Annotated[int, count_option("List this many of the worst mistakes. Implies --regret.")] = 0,
    exploitability: Annotated[
        bool, typer.Option("--exploitability", help="What a best response wins, for up to 3 dice.")
    ] = False,
    memory_gb: MemoryGb = 4.0,
    as_json: Json = False,
) -> None:
    """Score a bot in matches, or against perfect play."""
    from rj_env.arena import best_response, measure_regret, play_match
    from rj_env.arena.match import RESULT_VERSION
    from rj_env.arena.pairs import DEFAULT_GAMES
    from rj_env.bots.ladder import QUICK_LADDER
    from rj_env.errors import InputError
    from rj_env.files import replacing

    regret = regret or worst != 0
    on_ladder = not (opponents or regret or exploitability)
    names = [f"{rung}-v1" for rung in QUICK_LADDER] if on_ladder else opponents or []
    player, *rivals = (open_bot(name, seed, memory_gb) for name in (bot, *names))
    if not rivals and (save or plain or precision is not None):
        raise InputError("--save, --plain and --precision apply to matches: name an opponent too.")
    if save and save.exists():
        raise InputError(f"{save} exists already. Give --save a new file.")

    exploited = best_response(player, dice).margin if exploitability else None
    lost, matches = None, []
    if regret:
        with progress_bar("Regret") as show:
            count = DEFAULT_GAMES if games is None else games
            lost = measure_regret(player, count, dice, seed, worst=worst, memory_gb=memory_gb, progress=show)
        if lost.games is None and (dice != lost.dice or games is not None):
            note(f"{dice} dice are too many to solve. Regret is measured on fixed endgames of 12-dice games instead.")
    with replacing(save) if save else contextlib.nullcontext() as file:
        options: dict[str, Any] = {"remove_luck": not plain, "precision": precision, "save": file}
        for rival in rivals:
            with progress_bar(f"Against {rival.name}") as show:
                matches.append(play_match(player, rival, games, dice, seed, progress=show, **options))

    if as_json:
        results = [match.to_dict() for match in matches]
        measures = {
            "regret": lost and lost.to_dict(),
            "exploitability": None if exploited is None else {"dice": dice, "margin": exploited},
        }
        whole = {"version": RESULT_VERSION, "bot": player.name, "matches": results} | measures
        print_json(whole if regret or exploitability else results)
        return
    setting = f", {dice} {'die' if dice == 1 else 'dice'} a side, seed {seed}"
    print(printable(player.name) + ("" if lost and lost.games is None and not matches else setting))
    if matches:
        _print_matches(matches, plain)
    if on_ladder:
        print(f"\nOn the ladder: {_standing(matches)}.")
    if lost:
        _print_regret(lost)
    if exploited is not None:
        print(f"\nExploitability: a best response wins {exploited:.4f} points a game, averaged over both seats.")


def _print_matches(matches: list["Match"], plain: bool) -> None:
    print()
    header = [
        "opponent",
        "games",
        "margin",
        "95% interval",
        "plain margin",
        "wins",
        "95% interval",
        "draws",
        "truncated",
    ]
    print_table(
        header,
        (
            [
                match.opponent,
                f"{match.games:,}",
                f"{match.margin:+.2f}",
                interval(match.low, match.high),
                f"{match.plain_margin:+.2f} ± {_reach(match):.2f}",
                f"{match.win_rate:.1%}",
                interval(match.win_low, match.win_high, ".1%"),
                f"{match.draws:,}",
                f"{match.truncated:,}",
            ]
            for match in matches
        ),
    )
    if not plain:
        print("\nThe margin is in points a game, with the luck of the rolls taken out. The plain margin leaves it in.")


def _reach(match: "Match") -> float:
    """To the farther end of the plain interval, which is lopsided where it meets the widest possible margin."""
    return max(match.plain_high - match.plain_margin, match.plain_margin - match.plain_low)


def _standing(matches: list["Match"]) -> str:
    groups = {
        "above": [match.opponent for match in matches if match.low > 0],
        "not told apart from": [match.opponent for match in matches if match.low <= 0 <= match.high],
        "below": [match.opponent for match in matches if match.high < 0],
    }
    return "; ".join(f"{words} {', '.join(names)}" for words, names in groups.items() if names)


def _print_regret(lost: "Regret") -> None:
    from rj_env import Position

    own = lost.per_game is not None
    title = f"Regret in {lost.games:,} games against perfect" if own else f"Endgame regret on {lost.source} (12 dice)"
    print(f"\n{title}, {lost.decisions:,} decisions")
    print(f"  {lost.regret:.4f} points lost a decision (95% interval {interval(lost.low, lost.high, '.4f')})")
    if lost.per_game_low is not None and lost.per_game_high is not None:
        print(f"  {lost.per_game:.3f} a game ({interval(lost.per_game_low, lost.per_game_high, '.3f')})")
    print(f"  {lost.best_share:.1%} best moves")
    if lost.few_mistakes:
        print("  It made too few mistakes to show what its rare ones cost, so the interval may be too narrow.")
    if lost.worst:
        print()
        rows = (
            [each.position, *map(Position.parse(each.position).describe, (each.played, each.best)), f"{each.loss:.2f}"]
            for each in lost.worst
        )
        print_table(["position", "played", "best", "loss"], rows, text_columns=3)
