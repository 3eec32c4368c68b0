"""Each level's speed and regret, and how many games taking out the luck saves."""

import time

import numpy as np
from contestants import on_one_core
from solver import SOLVED

from rj_env import load_bot, play_match
from rj_env.arena import measure_regret
from rj_env.arena.pairs import Schedule
from rj_env.arena.regret import endgame_regret, read_endgames
from rj_env.bots import LADDER


def levels():
    expert = load_bot("expert")
    games = next(Schedule(expert, expert, 300, 12, 0, 200).play())
    positions = np.random.default_rng(0).permutation(games.moves.positions)
    for bot in map(load_bot, [*LADDER[:-1], "expert-v2", "master-v2"]):
        bot.act(positions[:50])
        start = time.perf_counter()
        for row in range(50, 550):
            bot.act(positions[row : row + 1])
        alone = (time.perf_counter() - start) / 500
        batch, start = positions[550:850] if bot.name.startswith("master") else positions, time.perf_counter()
        bot.act(batch)
        rate = len(batch) / (time.perf_counter() - start)
        print(f"{bot.name}: {1000 * alone:.2f} ms a move alone, {rate:,.0f} a second in a batch")
        for regret in (measure_regret(bot), endgame_regret(bot, *read_endgames(SOLVED), SOLVED.name)):
            print(
                f"  {regret.source}: {regret.regret:.4f} ({regret.low:.4f} to {regret.high:.4f}), "
                f"{regret.best_share:.1%} best"
            )


def luck():
    for first, second in [
        ("expert", "expert"),
        ("expert@depth=3@exact=0", "expert"),
        ("expert", "club"),
        ("expert", "greedy"),
        ("greedy", "random"),
        ("random", "random"),
    ]:
        match = play_match(first, second, 10_000)
        saved = match.final_margins.var(ddof=1) / (2 * match.samples.var(ddof=1))
        width = (match.high - match.low) / (match.plain_high - match.plain_low)
        print(
            f"{first} against {second}: factor {match.luck_factor:.2f}, "
            f"{saved:.1f}× fewer games, {width:.2f} of the raw width"
        )


if __name__ == "__main__":
    on_one_core()
    levels()
    luck()
