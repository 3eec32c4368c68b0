"""The compiled loop behind every environment: moves, the opponent's replies, rewards, restarts and observations.

Each game is a record that runs until the caller is to move, or until it must wait for an opponent that lives in Python.
An episode is a series of games, by default of one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import lowest_bit
from rj_env.errors import whole_number
from rj_env.game import arrays, observation, rng, rules
from rj_env.game.arrays import Flags, Ints
from rj_env.game.families import Codes, draw_code
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, LEFT, LOOSE, MOVER, WHITE, PositionArray

Record = Any
Records = NDArray[np.void]
Results = NDArray[np.int32]  # [3, n]: the rows REWARD, ENDING and MARGIN

MAX_OPPONENTS = 256
RANDOM, GREEDY = -1, -2  # opponents that play in compiled code; the others are numbered from 0
REWARDS = ("margin", "dense", "win")
SEATS = ("random", "first", "second", "white", "black")
MARGIN_REWARD, DENSE_REWARD, WIN_REWARD = range(3)
ANY_SEAT, FIRST_SEAT, SECOND_SEAT, WHITE_SEAT, BLACK_SEAT = range(5)
# For each game that is given up. So low that even the last dense reward is below any that legal play can bring.
FORFEIT_MARGIN, FORFEIT_WIN = -400, -2

# Phases. A series starts from TO_DEAL or, at a given position, from TO_BEGIN. Its later games start from TO_CONTINUE.
CALLERS_TURN, FINISHED, TO_DEAL, TO_BEGIN, TO_CONTINUE, OPPONENT_OPENS, OPPONENT_REPLIES = range(7)
STEP, ANSWER, OBSERVE = range(3)  # calls: the caller moves; the waiting games get their opponent's move; nobody moves
REWARD, ENDING, MARGIN = range(3)  # the rows of the results
NOT_DONE, TRUNCATED, OVER, FORFEITED = range(4)  # endings, of a game and of a series

# A block of games is run in passes: the caller's moves, the opponent's, and the observations. So no game is read whole
# just after its bytes were written, which would stall the processor.
_BLOCK = 128
_INDEX = 2**31 - 1  # a mask that tells the compiler that an index is not negative

GAME = np.dtype(
    [
        ("position", np.int8, rules.SIZE),
        ("stream", np.uint64, (1,)),
        ("legal", np.int64),  # the mover's legal moves, brought up to date before each move is chosen
        ("rolls", np.int32),  # in a row
        ("opponent", np.int32),
        ("family", np.int32),  # which of the batch's families a series draws its rules from
        ("earlier", np.int32),  # the caller's margins in the earlier games of the series, summed up
        ("game", np.int16),  # its number in the series
        ("paid", np.int16),  # the dense rewards so far, for White
        ("seat", np.int8),  # the caller's colour
        ("phase", np.int8),
        ("dice", np.int8, 3),  # the `Dice` of the games that are dealt here
        ("final_seat", np.int8),  # the rest is of the game that ended last
        ("final_game", np.int16),
        ("final_opponent", np.int32),
        ("final_position", np.int8, rules.SIZE),
    ],
    align=True,
)
SETUP = np.dtype(
    [
        ("max_rolls", np.int64),
        ("reward", np.int64),
        ("seat", np.int64),
        ("series", np.int64),
        ("two_seats", np.bool_),
        ("same_step", np.bool_),
        ("forfeited", np.bool_),  # set by the first forfeit
        ("observation_size", np.int32),
        ("opponents", np.int32, MAX_OPPONENTS),
        ("thresholds", np.float64, MAX_OPPONENTS),  # their chances, summed up
    ],
    align=True,
)


@compiled
def advance(
    games: Records,
    setups: Records,
    families: Codes,
    call: int,
    actions: Ints,
    observations: Floats,
    masks: NDArray[np.int8],
    results: Results,
    start: int,
    stop: int,
) -> int:
    """Run games `start` to `stop` and fill in their part of the flat outputs. Returns how many of them now wait.

    The codes of family `f` are `families[families[f] : families[f + 1]]`.
    """
    setup, waiting = setups[0], 0
    size = setup.observation_size & _INDEX
    for first in range(start, stop, _BLOCK):
        block = range(first & _INDEX, min(first + _BLOCK, stop))
        for index in block:
            game = games[index]
            if call != ANSWER:
                results[REWARD, index] = results[ENDING, index] = results[MARGIN, index] = 0
            if call == STEP and game.phase == FINISHED:
                game.phase = TO_DEAL
            if call == STEP or game.phase >= TO_DEAL:
                _run(game, setup, families, actions[index], results, index)
        if not setup.two_seats:
            for index in block:
                game = games[index]
                while game.phase >= OPPONENT_OPENS and game.opponent < 0:
                    _run(game, setup, families, _opponents_move(game), results, index)
                waiting += game.phase >= OPPONENT_OPENS
        for index in block:
            game = games[index & _INDEX]
            game.legal = rules.legal_moves(game.position)
            viewer = game.position[MOVER] if setup.two_seats else game.seat
            observation.write_observation(game.position, viewer, observations, index * size)
            moves = last_mask(game.position, viewer) if game.phase == FINISHED else game.legal
            observation.write_mask(moves, masks, index * ACTIONS)
        if size > observation.SIZE:
            for index in block:
                observation.write_rules(games[index].position, observations, index * size)
    return waiting


@inlined
def _run(game: Record, setup: Record, families: Codes, action: int, results: Results, index: int) -> None:
    """Make the move that the game waits for, if any, and then begin a new game if one is due."""
    if not TO_DEAL <= game.phase <= TO_CONTINUE:
        if setup.two_seats:
            game.seat = game.position[MOVER]
        ending = _move(game, setup, action)
        if game.phase == OPPONENT_OPENS:
            # If a side has one die, this move can end the game, which is then dealt again.
            game.phase = CALLERS_TURN if ending != OVER else TO_CONTINUE if game.game else TO_DEAL
        elif ending == NOT_DONE and game.phase == CALLERS_TURN and not setup.two_seats:
            game.phase = OPPONENT_REPLIES
        else:
            _pay_reward(game, setup, ending, results, index)
    if TO_DEAL <= game.phase <= TO_CONTINUE:
        _begin(game, setup, families)


@inlined
def _opponents_move(game: Record) -> int:
    game.legal = rules.legal_moves(game.position)
    moves = game.legal if game.opponent == RANDOM else _greedy_moves(game.position, game.legal)
    return rng.any_move(moves, rng.uniform(game.stream))


@compiled
def _begin(game: Record, setup: Record, families: Codes) -> None:
    """Deal and pick the seat, unless a position was given. A series' first game draws its rules and its opponent."""
    is_first = game.phase != TO_CONTINUE
    if game.phase == TO_BEGIN:
        game.seat = game.position[MOVER]
    else:
        code = rules.code_of(game.position)
        own, others, spread = game.dice[0], game.dice[1], game.dice[2]
        rng.deal(game.position, game.stream, own, others, spread)
        if is_first:
            code = draw_code(game.stream, families[families[game.family] : families[game.family + 1]])
        rules.set_code(game.position, code)
        if setup.seat >= WHITE_SEAT:
            game.seat = setup.seat - WHITE_SEAT
        else:
            second = rng.below(game.stream, 2) if setup.seat == ANY_SEAT else setup.seat - FIRST_SEAT
            game.seat = game.position[MOVER] ^ second
        if own != others and game.seat != WHITE and not setup.two_seats:
            _exchange_hands(game.position)
    draw, drawn = rng.uniform(game.stream), 0  # in every game, so that a seed's dice do not depend on the series
    if is_first:
        while draw >= setup.thresholds[drawn]:
            drawn += 1
        game.opponent = setup.opponents[drawn]
        game.game = game.earlier = 0
    game.rolls = game.paid = 0
    game.phase = CALLERS_TURN if game.seat == game.position[MOVER] else OPPONENT_OPENS


@inlined
def _exchange_hands(position: PositionArray) -> None:
    """Give each colour the other's loose dice."""
    position[LEFT], position[LEFT + 1] = position[LEFT + 1], position[LEFT]
    for slot in range(LOOSE, LOOSE + FACES):
        position[slot], position[slot + FACES] = position[slot + FACES], position[slot]


@inlined
def _move(game: Record, setup: Record, action: int) -> int:
    """Play any action, and return the ending that it leads to."""
    if not (0 <= action < ACTIONS and game.legal >> action & 1):
        return FORFEITED
    game.rolls = (game.rolls + 1) * (action >= FIRST_ROLL)
    rules.play(game.position, action, rng.below(game.stream, FACES))
    return OVER if rules.is_over(game.position) else TRUNCATED if game.rolls >= setup.max_rolls else NOT_DONE


@inlined
def _pay_reward(game: Record, setup: Record, ending: int, results: Results, index: int) -> None:
    """Pay the caller for the step, whoever moved last."""
    game.phase = CALLERS_TURN
    if ending == NOT_DONE and setup.reward != DENSE_REWARD:
        return
    games_left = setup.series - game.game
    margin = FORFEIT_MARGIN * games_left if ending == FORFEITED else rules.margin(game.position, game.seat)
    if setup.reward == DENSE_REWARD:
        sign = 1 if game.seat == WHITE else -1
        results[REWARD, index] = margin - sign * game.paid
        game.paid = sign * margin
    elif ending != TRUNCATED:
        won = FORFEIT_WIN * games_left if ending == FORFEITED else (margin > 0) - (margin < 0)
        results[REWARD, index] = margin if setup.reward == MARGIN_REWARD else won
    if ending != NOT_DONE:
        _end_game(game, setup, ending, margin, results, index)


@inlined
def _end_game(game: Record, setup: Record, ending: int, margin: int, results: Results, index: int) -> None:
    """Go on to the next game of the series, or else end the episode."""
    rules.copy(game.position, game.final_position)
    game.final_seat, game.final_opponent, game.final_game = game.seat, game.opponent, game.game
    if ending == OVER and game.game + 1 < setup.series:
        game.game += 1
        game.earlier += margin
        game.phase = TO_CONTINUE
    else:
        results[ENDING, index], results[MARGIN, index] = ending, game.earlier + margin
        game.phase = TO_DEAL if setup.same_step else FINISHED
        if ending == FORFEITED:
            setup.forfeited = True


@compiled
def _greedy_moves(position: PositionArray, legal: int) -> int:
    """The legal moves with the greatest gain."""
    best, most = 0, -rules.MAX_MARGIN_OF_ANY_RULES
    while legal:
        action = lowest_bit(legal)
        gain = rules.gain(position, action)
        if gain >= most:
            best, most = (best if gain == most else 0) | 1 << action, gain
        legal &= legal - 1
    return best


@compiled
def last_mask(position: PositionArray, viewer: int) -> int:
    """The mask that goes with an episode's last observation: the viewer's moves or, as none may be empty, all."""
    mover, position[MOVER] = position[MOVER], viewer
    moves = rules.legal_moves(position)
    position[MOVER] = mover
    return moves if moves else (1 << ACTIONS) - 1


@compiled
def write_final_observations(games: Records, indices: Ints, observations: Floats, masks: NDArray[np.int8]) -> None:
    """The last observation and mask of the game that ended most recently in each of these places."""
    for row in range(len(indices)):
        game = games[indices[row]]
        observation.fill(game.final_position, game.final_seat, observations[row])
        observation.write_mask(last_mask(game.final_position, game.final_seat), masks[row], 0)


class TimeLimit:
    """A limit on the caller's moves in an episode. It stands outside the compiled loop, which then costs no more."""

    def __init__(self, count: int, most: int) -> None:
        self.most = whole_number("max_episode_steps", most, 1, 2**62)
        self.steps = np.zeros(count, np.int64)
        self.reached = np.zeros(count, bool)  # in the last step, even by a game that ended there anyway

    def apply(self, games: Records, moved: Flags, results: Results, same_step: bool) -> bool:
        """Count a step of the games that `moved`, and truncate those that are out of time. Were there any?"""
        self.steps += moved
        self.reached = self.steps >= self.most
        cut = np.flatnonzero(self.reached & (results[ENDING] == NOT_DONE))
        results[ENDING, cut] = TRUNCATED
        results[MARGIN, cut] = games["earlier"][cut] + arrays.margins(games["position"][cut])
        for field in ("position", "seat", "opponent", "game"):
            games[f"final_{field}"][cut] = games[field][cut]
        games["phase"][cut] = TO_DEAL if same_step else FINISHED
        self.steps[results[ENDING] != NOT_DONE] = 0
        return len(cut) > 0
