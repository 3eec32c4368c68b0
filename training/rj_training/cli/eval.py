"""`rj eval`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rj_training.cli.options import (
    BotName,
    Dice,
    Json,
    MemoryGb,
    Rules,
    Seed,
    SeriesLength,
    Workers,
    allow_only,
    count_option,
    open_bot,
)
from rj_training.cli.output import note, print_json, print_page, progress_bar

if TYPE_CHECKING:
    from rj_env.arena import Match

_WORST_LOSSES = 5


def command(
    context: typer.Context,
    bot: BotName,
    opponents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OPPONENT]...", help="By default the levels to expert; under other rules, to greedy."),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Score it on a task, such as early or adapt."),
    ] = None,
    games: Annotated[int | None, count_option("Games against each opponent.  [default: 2000]")] = None,
    dice: Dice = None,
    rules: Rules = None,
    series: SeriesLength = 1,
    seed: Seed = 0,
    precision: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Play as many games as an interval of ± this needs.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Give the raw margin, with the luck left in.")] = False,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the games to a new JSON Lines file.")] = None,
    workers: Workers = 1,
    losses: Annotated[
        bool, typer.Option("--losses", help="Where the points go, in whole games against expert or one opponent.")
    ] = False,
    judge: Annotated[
        str | None,
        typer.Option(metavar="BOT", help="Who judges the moves. Implies --losses.  [default: perfect, or else expert]"),
    ] = None,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the losses in a .png, .pdf or .svg. Implies --losses.")
    ] = None,
    regret: Annotated[bool, typer.Option("--regret", help="What a decision loses against exact play.")] = False,
    objective: Annotated[
        str | None, typer.Option(metavar="margin|win", help="What regret is for. Implies --regret.  [default: margin]")
    ] = None,
    worst: Annotated[
        int | None, count_option("List this many of the worst mistakes. Without --losses, implies --regret.")
    ] = None,
    exploitability: Annotated[
        bool, typer.Option("--exploitability", help="What a best response wins, for up to 3 dice.")
    ] = False,
    memory_gb: MemoryGb = 4.0,
    as_json: Json = False,
) -> None:
    """Score a bot in matches, on a task, by a judge, or against perfect play."""
    if task is not None:
        allow_only(context, ("bot", "task", "as_json"), "a --task, which decides its own games")
        _score_on_task(bot, task, as_json)
        return

    from rj_env.arena import Losses, Regret, best_response, measure_losses, measure_regret, play_match
    from rj_env.arena.display import Page, footnotes, game_in_words, versioned
    from rj_env.arena.losses import default_judge
    from rj_env.arena.match import matches_page
    from rj_env.arena.pairs import DEFAULT_GAMES
    from rj_env.arena.records import GamesFile
    from rj_env.arena.workers import worker_pool
    from rj_env.bots.ladder import QUICK_LADDER
    from rj_env.bots.learned import chosen_game, unmet
    from rj_env.bots.names import short_name
    from rj_env.errors import InputError
    from rj_env.game.dice import Dice as Sides

    losses = losses or judge is not None or chart is not None
    regret = regret or objective is not None or (bool(worst) and not losses)
    on_ladder = not (opponents or losses or regret or exploitability)
    names = opponents or ["expert-v1"] * losses
    if losses and len(names) > 1:
        raise InputError(f"--losses takes one opponent, not {len(names)}. Run it once for each.")
    if not (names or on_ladder) and (save or plain or precision is not None):
        raise InputError("--save, --plain and --precision apply to matches: name an opponent too.")
    check_targets(save, chart)
    player, rivals = open_bot(bot, seed, memory_gb), [open_bot(name, seed, memory_gb) for name in names]
    sides, family, whose_game = chosen_game([player, *rivals], dice, rules)
    if whose_game:
        note(whose_game)
    if on_ladder:
        rivals = [open_bot(f"{level}-v1", seed) for level in QUICK_LADDER[: None if family.is_published else 2]]
    game: dict[str, Any] = {"dice": sides, "seed": seed, "rules": family, "series": series}
    judging: dict[str, Any] = {"worst": _WORST_LOSSES if worst is None else worst}
    if losses:
        judge = default_judge(sides, family, memory_gb) if judge is None else judge
        judging["judge"] = open_bot(judge, seed, memory_gb)

    judged: Losses | None = None
    lost: Regret | None = None
    matches = []
    with worker_pool(workers) as processes, GamesFile(save) if save else contextlib.nullcontext() as file:
        exploited = best_response(player, sides, rules=family).margin if exploitability else None
        if regret:
            how: dict[str, Any] = {"objective": "margin" if objective is None else objective, "worst": worst or 0}
            with progress_bar("Regret") as show:
                count = DEFAULT_GAMES if games is None else games
                lost = measure_regret(player, count, **game, **how, memory_gb=memory_gb, progress=show)
            if lost.games is None and (sides != lost.dice or games is not None):
                note(f"{sides} dice are too many to solve, so regret is measured on fixed endgames of 12-dice games.")
        options: dict[str, Any] = {"remove_luck": not plain, "precision": precision, "save": file, "workers": processes}
        for rival in rivals:
            with progress_bar(f"Against {rival.name}") as show:
                if losses:
                    judged = measure_losses(player, rival, games, **game, **options, **judging, progress=show)
                    matches.append(judged.match)
                else:
                    matches.append(play_match(player, rival, games, **game, **options, progress=show))

    name, marked = short_name(player), unmet([player, *rivals], family)
    if as_json:
        results = [match.to_dict() for match in matches]
        about = {"bot": name, "dice": sides, "rules": family.written, "series": series, "published_only": marked}
        measures = {
            "losses": judged and judged.to_dict(),
            "regret": lost and lost.to_dict(),
            "exploitability": None if exploited is None else {"dice": sides, "margin": exploited},
        }
        print_json(versioned(about | {"matches": results} | measures) if any(measures.values()) else results)
    else:
        on_endgames = lost and lost.games is None and not matches
        page: Page = [name + ("" if on_endgames else f", {game_in_words(sides, family.written, series)}, seed {seed}")]
        page += matches_page(matches) if matches else []
        if on_ladder and family.is_published and not Sides.read(sides).is_handicap:
            page.append(f"On the ladder: {_standing(matches)}.")
        for result in (judged, lost):
            if result:
                page += [part for part in result.page() if part not in footnotes(result.published_only)]
        if exploited is not None:
            page.append(
                f"Exploitability: a best response wins {exploited:.4f} points a game, averaged over both seats."
            )
        print_page(page + footnotes(marked))
    if judged and chart:  # last, so that a file that cannot be written costs nothing else
        from rj_training.charts.losses import draw_losses

        draw_losses(judged, chart)
    if file and file.failure:
        raise file.failure


def check_targets(save: Path | None, chart: Path | None) -> None:
    """Before any game is played."""
    from rj_env.errors import InputError

    if save and save.exists():
        raise InputError(f"{save} exists already. Give --save a new file.")
    if chart:
        from rj_training.charts.style import check_target

        check_target(chart)
        if not chart.parent.is_dir():
            raise InputError(f"Cannot draw {chart}: there is no folder {chart.parent}.")
        if save and save.resolve() == chart.resolve():
            raise InputError("--save and --chart need a file each.")


def _score_on_task(name: str, task_name: str, as_json: bool) -> None:
    from rj_env.bots import load_bot
    from rj_env.bots.names import short_name
    from rj_env.tasks import load_task

    task = load_task(task_name)
    bot = load_bot(name, task.seed, show_rules=task.options["show_rules"])
    with progress_bar(task.name) as show:
        score = task.score(bot, show)
    if as_json:
        print_json(score.to_dict() | {"bot": short_name(bot), "task": task.name})
    else:
        print_page([f"{short_name(bot)} on {task.name}", *score.page()])


def _standing(matches: list["Match"]) -> str:
    from rj_env.arena.display import starred

    groups = {
        "above": [match for match in matches if match.low > 0],
        "not told apart from": [match for match in matches if match.low <= 0 <= match.high],
        "below": [match for match in matches if match.high < 0],
    }
    return "; ".join(
        f"{words} {', '.join(starred(match.opponent, match.caution) for match in group)}"
        for words, group in groups.items()
        if group
    )
