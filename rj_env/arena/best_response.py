"""The best that any player can do against a given bot, exactly.

The solver's shortcuts do not apply, since a bot may treat equivalent positions differently. So this lists every
position, asks the bot for its chances in each, and solves the decision process that is left.
"""

import itertools

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.bot import Scores
from rj_env.errors import InputError
from rj_env.game import Position, arrays, tree
from rj_env.game.arrays import Flags, Ints
from rj_env.game.numbering import Numbering
from rj_env.game.position import checked_dice
from rj_env.game.rules import ACTIONS, FIRST_ROLL, Bytes

Values = NDArray[np.float64]

MAX_DICE = 3
_TOLERANCE = 1e-8
_MAX_SWEEPS = 5000
_AT_ONCE = 1 << 15


class BestResponse(Bot):
    """`margin` is what it wins a game from the bot, over all openings and both seats: that bot's exploitability."""

    scores_are_margins = True

    def __init__(self, name: str, margin: float, seen: Numbering, replied: Values) -> None:
        self.name, self.margin, self._seen, self._replied = f"best response to {name}", margin, seen, replied

    def scores(self, positions: Bytes) -> Scores:
        legal = arrays.masks(positions)
        branches = tree.branches(positions, legal)
        children = self._seen.find(branches.children)
        if np.any(children < 0):
            raise InputError(f"The {self.name} knows only games with the number of dice that it was computed for.")
        return np.where(legal, branches.averaged(self._replied[children], len(positions)).round(6), -np.inf)


def best_response(bot: BotLike, dice: int = MAX_DICE) -> BestResponse:
    """For up to 3 dice a side. A bot that plays at random must state its `probabilities`."""
    player, dice = load_bot(bot), checked_dice(dice)
    if dice > MAX_DICE:
        raise InputError(f"Exploitability lists every position, which is done for up to {MAX_DICE} dice, not {dice}.")
    seen = Numbering()
    openings = seen.add(_every_opening(dice))
    moves, outcomes = _explore(seen)
    positions, (states, actions) = seen.positions, np.divmod(moves, ACTIONS)
    live = np.flatnonzero(~arrays.is_over(positions))
    firsts = np.searchsorted(states, live)  # where each live position's moves begin

    chances = np.zeros((len(positions), ACTIONS))
    for start in range(0, len(live), _AT_ONCE):
        chances[live[start : start + _AT_ONCE]] = _steady_policy(player, positions[live[start : start + _AT_ONCE]])
    choices = sparse.csr_array((chances.ravel()[moves], (states, np.arange(len(moves)))), (len(positions), len(moves)))
    replies = (choices @ outcomes)[live]

    # Both arrays are the responder's final margin: with itself to move, and with the bot to move. Values rise from
    # below, and play that never ends is worth the board as it stands wherever the responder can keep it going.
    margins = arrays.margins(positions).astype(np.float64)
    endless = _can_roll_forever(live, firsts, outcomes, actions >= FIRST_ROLL, replies, chances)
    floor = np.where(endless[live], margins[live], -1000)
    moving, replied = margins.copy(), -margins
    moving[live] = floor
    for _ in range(_MAX_SWEEPS):
        replied[live] = replies @ moving
        before, moving[live] = moving[live], np.maximum(floor, np.maximum.reduceat(outcomes @ replied, firsts))
        if np.abs(moving[live] - before).max() < _TOLERANCE:
            return BestResponse(
                player.name, round(float(np.mean(moving[openings] + replied[openings]) / 2), 6) + 0, seen, replied
            )
    raise InputError(
        f"{player.name} rolls almost without end, so the best response did not settle. Try its best moves."
    )


def _every_opening(dice: int) -> Bytes:
    """Each throw of the dice with each starter, so that all rows are equally likely."""
    throws = ["".join(sorted(faces)) for faces in itertools.product("123456", repeat=dice)]
    hands, which = np.unique(throws, return_inverse=True)
    texts = (f"-,-,-,-,-,-/-,-,-,-,-,- {white}/{black} {mover}" for white in hands for black in hands for mover in "wb")
    distinct = arrays.pack(map(Position.parse, texts)).reshape(len(hands), len(hands), 2, -1)
    return distinct[which][:, which].reshape(-1, distinct.shape[-1])


def _explore(seen: Numbering) -> tuple[Ints, sparse.csr_array]:
    """Add all that follows to `seen`. Returns every legal move, as position × 48 + action, and their outcomes."""
    done, moves, chances, children = 0, [], [], []
    while len(positions := seen.positions[done : done + _AT_ONCE]):
        branches = tree.branches(positions, arrays.masks(positions))
        moves.append(branches.moves + done * ACTIONS)
        chances.append(branches.chances)
        children.append(seen.add(branches.children))
        done += len(positions)
    each = np.concatenate(moves)
    starts = np.flatnonzero(np.diff(each, prepend=-1))
    parts = np.concatenate(chances), np.concatenate(children), np.append(starts, len(each))
    return each[starts], sparse.csr_array(parts, (len(starts), done))


def _steady_policy(bot: Bot, positions: Bytes) -> Values:
    chances = bot.policy(positions)
    if not np.allclose(chances, bot.policy(positions), atol=1e-6):
        raise InputError(
            f"{bot.name} answers the same position in different ways, and exploitability needs its chances. "
            "Make it a Bot with `probabilities`, or save it as a bot file and name it with @sample."
        )
    return chances


def _can_roll_forever(
    live: Ints, firsts: Ints, outcomes: sparse.csr_array, is_roll: Flags, replies: sparse.csr_array, chances: Values
) -> Flags:
    """The positions from which the responder can make sure that both sides only ever roll."""
    bot_rolls, endless = ~chances[live, :FIRST_ROLL].any(axis=1), np.zeros(len(chances), bool)
    endless[live] = True
    while True:
        bot_stays, shrunk = np.zeros_like(endless), np.zeros_like(endless)
        bot_stays[live] = bot_rolls & (replies @ ~endless == 0)
        shrunk[live] = np.logical_or.reduceat(is_roll & (outcomes @ ~bot_stays == 0), firsts)
        if np.array_equal(shrunk, endless):
            return endless
        endless = shrunk
