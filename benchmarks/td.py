"""The preset `td`: how strong it gets, where its time goes, and what threads gain. It needs idle cores.

    python benchmarks/td.py [SEED ...]

Start-up, compiling and scoring are not timed. The seeds 1, 2 and 3 were never used for tuning.
"""

import collections
import contextlib
import itertools
import sys
import time
import timeit
from unittest import mock

import numpy as np

from rj_env import play_match
from rj_env.compiled.matrices import forward
from rj_env.game import arrays
from rj_env.game.rules import FACES, FIRST_ROLL
from rj_env.networks import rows_training
from rj_env.networks.layers import aligned_zeros
from rj_env.networks.rows_quantised import HOPELESS
from rj_training import config
from rj_training.algorithms import prepare, td
from training import rounds

GAMES = 20_000
PARTS = {
    "self-play": (td, "self_play"),
    "the dense layers' gradient": (rows_training, "dense_gradient"),
    "the rows' sums, gradient and step": (rows_training, "update_block"),
    "the dense layers' step": (rows_training, "update_layers"),
}


@contextlib.contextmanager
def timing():
    """Gives the CPU seconds in each of the `PARTS`."""
    spent = collections.Counter()

    def timed(name, function):
        def wrapper(*arguments, **options):
            started = time.thread_time()
            result = function(*arguments, **options)
            if function_has_run[name]:  # the first call compiles
                spent[name] += time.thread_time() - started
            function_has_run[name] = True
            return result

        return wrapper

    function_has_run = dict.fromkeys(PARTS, False)
    with contextlib.ExitStack() as patches:
        for name, (module, attribute) in PARTS.items():
            patches.enter_context(mock.patch.object(module, attribute, timed(name, getattr(module, attribute))))
        yield spent


def last_round(command, seed, clock):
    return collections.deque(rounds(command, seed, clock), maxlen=1)[0][1:]


def peak(kind):
    """Multiplications a second, in a product that stays in the fastest cache. An int32 holds two numbers."""
    count, inputs, outputs = 512, 128, 32
    source, weights = (aligned_zeros(size * inputs).view(kind) for size in (count, outputs))
    arguments = source, weights, aligned_zeros(outputs), aligned_zeros(count * outputs), count, 0.0
    seconds = min(timeit.repeat(lambda: forward(*arguments), number=1, repeat=1000))
    return count * inputs * outputs * (2 if kind == np.int32 else 1) / seconds


def values_a_step(bot):
    """How many positions the look-ahead values at each move, in the bot's games against itself."""
    generator, positions, counts = np.random.default_rng(0), arrays.openings(200, seed=0), []
    while len(positions) > 1:
        values = bot.network.move_values(positions)
        has_hope = values[:, FIRST_ROLL:].max(axis=1) > values[:, :FIRST_ROLL].max(axis=1) - HOPELESS
        counts += list(1 + np.isfinite(values).sum(axis=1) + FACES * has_hope)
        positions = arrays.play(positions, values.argmax(axis=1), generator.integers(1, FACES + 1, len(positions)))
        positions = positions[~arrays.is_over(positions)]
    return np.mean(counts)


def profile(spent, seconds, bot):
    for name, part in [*spent.most_common(), ("the rest", seconds - spent.total())]:
        print(f"  {name:36}{part / seconds:4.0%}")
    settings, _ = prepare(config.read("td", []))
    first, *others = (inputs * outputs for inputs, outputs in itertools.pairwise([*settings.hidden, 1]))
    values, shorts, floats = values_a_step(bot), peak(np.int32), peak(np.float32)
    step = spent["self-play"] / settings.steps
    print(f"  A step of self-play values {values:.1f} positions in {step * 1e6:.2f} µs.")
    print(f"  The core multiplies {shorts / 1e9:.0f} billion int16 or {floats / 1e9:.0f} billion float32 a second.")
    print(f"  Self-play reaches {values * (first / shorts + sum(others) / floats) / step:.0%} of that.", flush=True)


def main(seeds):
    for seed in seeds:
        with timing() as spent:
            seconds, bot = last_round("td", seed, time.process_time)
        match = play_match(bot, "expert", GAMES, seed=seed)
        print(f"seed {seed}: {match.margin:+.2f} ± {match.high - match.margin:.2f} in {seconds:.1f} s", flush=True)
    profile(spent, seconds, bot)
    shared, twin = last_round("td threads=2", seed, time.perf_counter)
    is_same = np.array_equal(twin.network.rows, bot.network.rows)
    print(f"threads=2: {shared:.1f} s, {seconds / shared:.2f} times as quick; the same weights: {is_same}")


if __name__ == "__main__":
    main([int(each) for each in sys.argv[1:]] or [1, 2, 3])
