"""How much sooner a match ends with two workers, their start included. It needs two idle cores."""

import time

from rj_env import play_match

MATCHES = [("master", "expert", 60)]

if __name__ == "__main__":
    for bot, opponent, games in MATCHES:
        play_match(bot, opponent, 2)  # compiles
        seconds, results = [], []
        for workers in (1, 2):
            start = time.perf_counter()
            results.append(play_match(bot, opponent, games, workers=workers))
            seconds.append(time.perf_counter() - start)
        one, two = seconds
        print(f"{bot} against {opponent}, {games:,} games: {one:.1f} s with one worker and {two:.1f} s with two")
        print(f"  {one / two:.2f}× as fast, and the results are {'equal' if results[0] == results[1] else 'NOT equal'}")
