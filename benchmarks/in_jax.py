"""Times the Pgx environment beside Pgx's own games, on one core and by CPU time: python benchmarks/in_jax.py"""

import functools
import time

import contestants as make
import numpy as np

OURS = "Rough Justice"
PEERS = {"2048": (30, 1.3), "backgammon": (1, 80), "connect_four": (100, 1)}  # steps to time, and the goal


def main():
    make.on_one_core()  # before JAX starts its threads
    from rj_env.envs.pgx import RoughJustice

    games = {OURS: make.pgx(RoughJustice(), steps=100)}
    games |= {name: make.pgx(name, steps=steps) for name, (steps, _) in PEERS.items()}
    rates = make.in_turns({name: functools.partial(rate, time.process_time) for name, rate in games.items()})
    for name, each in rates.items():
        print(f"{name:16}{np.median(each):12,.0f} steps/s  ({each.min():,.0f} to {each.max():,.0f})")
    for name, (_, goal) in PEERS.items():
        ratios = rates[OURS] / rates[name]
        print(
            f"{OURS} / {name}: {np.median(ratios):.2f}× ({ratios.min():.2f} to {ratios.max():.2f}; the goal is {goal}×)"
        )


if __name__ == "__main__":
    main()
