"""Times this environment and its peers on one core: python benchmarks/peers.py [CHART.png]"""

import importlib.metadata
import sys

import contestants as make
import numpy as np
from matplotlib.figure import Figure
from pettingzoo.classic import connect_four_v3

from rj_env.envs.pettingzoo import env as aec_env

TWO_SEAT, VECTOR = "Rough Justice, two-seat batch", "Rough Justice, gym.make_vec"
SINGLE, AEC = "Rough Justice, gym.make", "Rough Justice, PettingZoo"
RATIOS = [
    (TWO_SEAT, "Pgx tic-tac-toe", 2),
    (VECTOR, "CartPole, gym.make_vec", 0.5),
    (SINGLE, "CartPole, gym.make", 1.5),
    (AEC, "PettingZoo Connect Four", 5),
]


def short(rate):
    return f"{rate / 1e6:.1f}M" if rate >= 1e6 else f"{rate / 1e3:.0f}k"


def chart(groups, medians, path):
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    panels = figure.subplots(2, height_ratios=[len(group) for group in groups.values()])
    for axes, (title, group) in zip(panels, groups.items(), strict=True):
        names = sorted(group, key=medians.get)
        colours = ["#1f6b47" if name.startswith("Rough") else "#a0a0a0" for name in names]
        bars = axes.barh(names, [medians[name] for name in names], color=colours)
        axes.bar_label(bars, [short(medians[name]) for name in names], padding=3)
        axes.set_title(f"{title}: steps a second on one core", loc="left", fontsize=11)
        axes.set_xticks([])
        axes.margins(x=0.1)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    make.on_one_core()
    groups = {
        "4,096 games": {
            TWO_SEAT: make.two_seat(),
            "Pgx tic-tac-toe": make.pgx("tic_tac_toe"),
            VECTOR: make.vector(make.ID),
            "CartPole, gym.make_vec": make.vector("CartPole-v1"),
            "Pgx Connect Four": make.pgx("connect_four", steps=100),
            "Pgx backgammon": make.pgx("backgammon", steps=3),
        },
        "One game": {
            SINGLE: make.single(make.ID),
            "CartPole, gym.make": make.single("CartPole-v1"),
            AEC: make.pettingzoo(aec_env(), 20_000),
            "PettingZoo Connect Four": make.pettingzoo(connect_four_v3.env(), 2000),
            "OpenSpiel backgammon": make.open_spiel("backgammon"),
        },
    }
    rates = make.in_turns({name: rate for group in groups.values() for name, rate in group.items()})
    medians = {name: np.median(each) for name, each in rates.items()}
    print(
        *(
            f"{name} {importlib.metadata.version(name)}"
            for name in ("pgx", "jax", "open_spiel", "pettingzoo", "gymnasium")
        ),
        sep=", ",
    )
    for name, each in rates.items():
        print(f"{name:32}{short(medians[name]):>7} steps/s  ({short(each.min())} to {short(each.max())})")
    for ours, peer, goal in RATIOS:
        ratios = rates[ours] / rates[peer]
        print(
            f"{ours} / {peer}: {np.median(ratios):.2f}× ({ratios.min():.2f} to {ratios.max():.2f}; the goal is {goal}×)"
        )
    if len(sys.argv) > 1:
        chart(groups, medians, sys.argv[1])


if __name__ == "__main__":
    main()
