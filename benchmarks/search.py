"""What tree search gains and costs with a trained network: python benchmarks/search.py RUN [ENDGAMES]

Regret is on an even sample of `endgames-v1`. Times are CPU time, for those endgames searched together.
"""

import sys
import time

from rj_env import load_bot
from rj_env.arena.regret import endgame_regret, read_endgames
from rj_env.bots import TreeBot


class Metered:
    """A network as an evaluator that counts its positions and its time."""

    def __init__(self, network):
        self.network, self.positions, self.seconds = network, 0, 0.0

    def __call__(self, positions):
        started = time.process_time()
        answer = self.network.evaluate(positions)
        self.positions += len(positions)
        self.seconds += time.process_time() - started
        return answer


def main(run, count="400"):
    bare, every = load_bot(run), read_endgames()
    positions, values = (part[:: len(part) // int(count)] for part in every)
    load_bot(bare, simulations=2).act(positions)  # compiles
    print("| simulations | regret | best moves | positions evaluated | time a move | of that, the network |")
    for simulations in (0, 16, 256, 4096):
        metered, started = Metered(bare.network), time.process_time()
        found = endgame_regret(TreeBot(metered, simulations) if simulations else bare, positions, values, "endgames-v1")
        seconds = time.process_time() - started
        print(
            f"| {simulations:,} | {found.regret:.3f} ({found.low:.3f} to {found.high:.3f}) | {found.best_share:.1%} "
            f"| {metered.positions / len(positions):,.0f} | {1000 * seconds / len(positions):.3g} ms "
            f"| {metered.seconds / seconds:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
