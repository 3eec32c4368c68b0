"""Tree search with Gumbel's selection at the root: a few moves compete, and the worse half drops out until one is left.

After Danihelka et al., "Policy improvement by planning with Gumbel". One simulation adds one move to the tree, with
all its outcomes. So it asks the evaluator about one position, or about up to six if the move is a roll.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rj_env.bots import mcts_compiled
from rj_env.errors import InputError, quoted, whole_number
from rj_env.game import Position, arrays
from rj_env.game.arrays import Ints
from rj_env.game.observation import Floats
from rj_env.game.position import live_position
from rj_env.game.rules import ACTIONS, FACES, PositionArray
from rj_env.units import WIN, Unit

Evaluate = Callable[[PositionArray], tuple[ArrayLike | None, ArrayLike]]

MAX_SIMULATIONS = 65_536
_MEMORY = 256 * 10**6  # bytes, for the trees that grow at once
_AT_ONCE = 512  # trees; more would make the network no faster
_FEWEST_CANDIDATES = 4
_LARGEST_VALUE = 1e6


class Searched(NamedTuple):
    """What a search found in each of n positions. Values are the mover's, in the evaluator's unit.

    Attributes:
        actions: [n], the moves chosen.
        move_values: [n, 48]; -inf for a move that was not tried.
        outcomes: [n, 6], the chosen move's value by the face that comes up; all alike unless it is a roll.
        priors: [n, 48], the softmax of the legal moves' scores, with 1% spread evenly.
    """

    actions: Ints
    move_values: Floats
    outcomes: Floats
    priors: Floats


def checked_simulations(simulations: object) -> int:
    return whole_number("simulations", simulations, 1, MAX_SIMULATIONS)


def checked_evaluator(evaluate: Evaluate) -> Evaluate:
    if not callable(evaluate):
        raise InputError(
            f"An evaluator is a function from positions to (scores, values), not {quoted(evaluate)}. "
            "To give a bot tree search, use load_bot(bot, simulations=64)."
        )
    return evaluate


def tree_search(
    positions: PositionArray,
    evaluate: Evaluate,
    simulations: int,
    *,
    objective: str = "margin",
    noise: ArrayLike | None = None,
) -> Searched:
    """Search live positions, each in a tree of its own.

    `evaluate` takes live positions [m, 32] and gives `(scores, values)`: logits [m, 48], or None if all moves are
    alike, and the mover's expected final margin [m], or P(win) − P(loss) for the `objective` "win".
    `noise` [n, 48] is added to the roots' logits. With Gumbel noise the search explores, and without any it is certain.

    - The root uses Gumbel's selection. With N simulations, the √N moves with the highest priors get equal shares, and
      the worse half drops out until one is left. At least four start, if N allows.
    - Below it, PUCT selects. An untried move counts as being as good as its position.
    - A roll is worth the mean of its six outcomes, and a simulation goes on in the least visited.
    - A position is worth the mean of its tried moves, weighted by the improved policy and not by visits, so that a
      refuted move does not dilute it. The evaluator's own value counts as half a visit.
    - A move that ends the game has its exact value, and takes no simulation.
    - Positions share a node if they differ only in buried dice, in which square holds which column, or in the colours'
      names. A simulation never enters one twice: values go round a cycle of rolls one step with each visit.
    """
    positions, simulations = arrays.checked(positions), checked_simulations(simulations)
    evaluate = checked_evaluator(evaluate)
    win_points = 1 / WIN.point if Unit.of(objective) == WIN else 0.0
    for finished in positions[arrays.is_over(positions)][:1]:
        live_position(Position(finished))
    shape = len(positions), ACTIONS
    noise = np.zeros(shape, np.float32) if noise is None else _numbers("The noise", noise, shape, _LARGEST_VALUE)

    step = min(_AT_ONCE, _MEMORY // mcts_compiled.tree_bytes(simulations))
    parts = [
        _search(positions[start : start + step], noise[start : start + step], evaluate, simulations, win_points)
        for start in range(0, max(len(positions), 1), step)
    ]
    return Searched(*map(np.concatenate, zip(*parts, strict=True)))


def _phases(simulations: int) -> Iterator[tuple[int, int]]:
    """Sequential halving: how many candidates each phase has, and how many simulations they share."""
    width = min(simulations, ACTIONS, max(_FEWEST_CANDIDATES, math.isqrt(simulations)))
    share, left = simulations // max(1, math.ceil(math.log2(width))), simulations
    while left:
        turns = left if width <= 2 else min(left, width * max(1, share // width))
        yield width, turns
        width, left = (width + 1) // 2, left - turns


def _search(
    positions: PositionArray, noise: Floats, evaluate: Evaluate, simulations: int, win_points: float
) -> Searched:
    forest, rows = mcts_compiled.empty_trees(len(positions), simulations, win_points), np.arange(len(positions))
    outcomes = np.full((len(positions), ACTIONS, FACES), -np.inf, np.float32)

    def answer(asked: int) -> None:
        mcts_compiled.back_up(forest, *evaluated(evaluate, forest.asked[:asked].copy()))

    answer(mcts_compiled.set_roots(forest, positions))
    priors = forest.nodes["priors"][0].copy()
    logits = np.log(priors, out=np.full_like(priors, -np.inf), where=priors > 0) + noise
    running = forest.nodes["untried"][0, :, None] >> np.arange(ACTIONS) & 1 > 0
    endings = (priors > 0) & ~running

    ranks, done, visits = logits, 0, 0.0
    for width, turns in _phases(simulations):
        leaders = np.argsort(-np.where(running, ranks, -np.inf), axis=1, kind="stable")[:, :width]
        leading = np.zeros_like(running)
        leading[rows[:, None], leaders] = True
        running &= leading
        counts = running.sum(axis=1)  # fewer than `width` where the moves are few
        for turn in range(turns):
            answer(mcts_compiled.descend(forest, done + turn, leaders[rows, turn % counts]))
        done, visits = done + turns, visits + turns / width
        mcts_compiled.read_roots(forest, outcomes)
        values = np.einsum("naf->na", outcomes) / FACES
        scaled_values = mcts_compiled.VALUE_SCALE * math.sqrt(visits) * values
        ranks = logits + scaled_values

    # A move that ends the game has an exact value, and takes no simulation. No prior counts against it.
    exact = np.where(endings, logits.max(axis=1, keepdims=True) + scaled_values, -np.inf)
    actions, unit = np.where(running, ranks, exact).argmax(axis=1), win_points or 1
    return Searched(actions, values / unit, outcomes[rows, actions] / unit, priors)


def evaluated(evaluate: Evaluate, positions: PositionArray) -> tuple[Floats, Floats]:
    """The evaluator's answer, in the form that compiled code can trust."""
    count = len(positions)
    answer = evaluate(positions) if count else (None, ())
    if not (isinstance(answer, tuple | list) and len(answer) == 2):
        raise InputError(f"An evaluator must return (scores, values), not {quoted(answer)}.")
    scores = np.zeros((count, ACTIONS)) if answer[0] is None else answer[0]
    return (
        _numbers("The evaluator's scores", scores, (count, ACTIONS), np.inf),
        _numbers("The evaluator's values", answer[1], (count,), _LARGEST_VALUE),
    )


def _numbers(what: str, given: ArrayLike, shape: tuple[int, ...], largest: float) -> Floats:
    try:
        numbers = np.asarray(given, np.float32).copy()
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{what} must be an array of numbers: {error}") from None
    if numbers.shape != shape:
        raise InputError(f"{what} must have the shape {shape}, not {numbers.shape}.")
    if not (found := np.abs(numbers).max(initial=0)) <= largest:
        raise InputError(f"{what} must be numbers of ordinary size, not {found}.")
    return numbers
