"""`rj dataset`: a bot's games, for offline learning."""

from typing import Annotated

import typer

from rj_training.cli.options import BotName, Rules, Seed, count_option, dice_option, open_bot
from rj_training.cli.output import note, print_text

_DICE_HELP = "Dice a side, a handicap such as 10v12, or a range, 4..12.  [default: the bot's own, or 12]"


def command(
    bot: BotName,
    dataset_id: Annotated[str, typer.Argument(metavar="ID", help="Such as rough-justice/expert-v0.")],
    games: Annotated[int, count_option("How many games.")] = 1000,
    opponent: Annotated[str, typer.Option(metavar="BOT", help="Who plays the other seat.")] = "expert",
    dice: Annotated[str | None, dice_option(_DICE_HELP)] = None,
    rules: Rules = None,
    show_rules: Annotated[bool, typer.Option("--show-rules", help="Add the rules to the observation.")] = False,
    reward: Annotated[str, typer.Option(metavar="margin|dense|win", help="What the steps pay.")] = "margin",
    seed: Seed = 0,
) -> None:
    """Write a bot's games as a Minari dataset."""
    from rj_env.bots.learned import chosen_game
    from rj_env.envs.minari import write_dataset

    player = open_bot(bot)
    game = chosen_game([player, open_bot(opponent)], dice, rules)
    if game.note:
        note(game.note)
    dataset = write_dataset(
        player,
        dataset_id,
        games,
        opponent=opponent,  # a name lets the dataset recover its environment
        dice=game.dice,
        reward=reward,
        seed=seed,
        rules=game.rules,
        show_rules=show_rules,
    )
    counts = f"{dataset.total_episodes:,} games of {dataset.total_steps:,} steps in all"
    print_text(f"Wrote {counts} to {dataset.storage.data_path}")
