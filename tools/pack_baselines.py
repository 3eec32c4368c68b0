"""Packs finished benchmarks and folders of `task.run` into one small file, as the baselines ship.

python tools/pack_baselines.py runs/suite runs/adapt results/cleanrl_ppo training/rj_training/reports/NAME.json

Entries with one name, settings and release become one, with all their tasks. `rj compare` knows each file in that
folder whose name starts with "published-".
"""

import argparse
from pathlib import Path

from rj_env.errors import InputError
from rj_env.files import write_whole
from rj_training.reports.comparison import read_sources
from rj_training.reports.pooling import pooled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", help="whatever rj compare takes")
    parser.add_argument("out", type=Path, help="a new file")
    parser.add_argument("--baseline", help="by default, the sources' own")
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists, and the baselines never change. Give the next version's name.")
    try:
        write_whole(
            arguments.out, pooled(read_sources(arguments.sources), arguments.baseline, every_task=True).packed()
        )
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
