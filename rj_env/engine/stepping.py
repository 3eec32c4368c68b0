"""The compiled loop behind every environment: moves, the opponent's replies, rewards, restarts and observations.

Each game is a record that runs until the caller is to move, or until it must wait for an opponent that lives in Python.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import lowest_bit
from rj_env.game import observation, rng, rules
from rj_env.game.arrays import Ints
from rj_env.game.families import MAX_SETS, draw_code
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, LEFT, LOOSE, MOVER, WHITE, PositionArray

Record = Any
Records = NDArray[np.void]

MAX_OPPONENTS = 256
RANDOM, GREEDY = -1, -2  # opponents that play in compiled code; the others are numbered from 0
REWARDS = ("margin", "dense", "win")
SEATS = ("random", "first", "second", "white", "black")
MARGIN_REWARD, DENSE_REWARD, WIN_REWARD = range(3)
ANY_SEAT, FIRST_SEAT, SECOND_SEAT, WHITE_SEAT, BLACK_SEAT = range(5)
# So low that, under any rules, even the last dense reward is below any that legal play can bring.
FORFEIT_MARGIN, FORFEIT_WIN = -400, -2

CALLERS_TURN, FINISHED, TO_DEAL, TO_BEGIN, OPPONENT_OPENS, OPPONENT_REPLIES = range(6)  # phases
STEP, ANSWER, OBSERVE = range(3)  # calls: the caller moves; the waiting games get their opponent's move; nobody moves
REWARD, ENDING, MARGIN = range(3)  # the rows of the results
NOT_DONE, TRUNCATED, OVER, FORFEITED = range(4)  # endings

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
        ("paid", np.int16),  # the dense rewards so far, for White
        ("seat", np.int8),  # the caller's colour
        ("phase", np.int8),
        ("dice", np.int8, 3),  # the `Dice` of the games that are dealt here
        ("final_seat", np.int8),  # the rest is of the game that ended last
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
        ("two_seats", np.bool_),
        ("same_step", np.bool_),
        ("observation_size", np.int32),
        ("rule_sets", np.int32),  # how many of the codes are in use
        ("opponents", np.int32, MAX_OPPONENTS),
        ("thresholds", np.float64, MAX_OPPONENTS),  # their chances, summed up
        ("codes", np.uint32, MAX_SETS),  # a `Family`'s
    ],
    align=True,
)


@compiled
def advance(
    games: Records,
    setups: Records,
    call: int,
    actions: Ints,
    observations: Floats,
    masks: NDArray[np.int8],
    results: NDArray[np.int16],
    start: int,
    stop: int,
) -> int:
    """Run games `start` to `stop` and fill in their part of the flat outputs. Returns how many of them now wait."""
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
                _run(game, setup, actions[index], results, index)
        if not setup.two_seats:
            for index in block:
                game = games[index]
                while game.phase >= OPPONENT_OPENS and game.opponent < 0:
                    _run(game, setup, _opponents_move(game), results, index)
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
def _run(game: Record, setup: Record, action: int, results: NDArray[np.int16], index: int) -> None:
    """Make the move that the game waits for, if any, and then begin a new game if one is due."""
    if game.phase != TO_DEAL and game.phase != TO_BEGIN:
        if setup.two_seats:
            game.seat = game.position[MOVER]
        ending = _move(game, setup, action)
        if game.phase == OPPONENT_OPENS:
            game.phase = TO_DEAL if ending == OVER else CALLERS_TURN  # if a side has one die, this can end the game
        elif ending == NOT_DONE and game.phase == CALLERS_TURN and not setup.two_seats:
            game.phase = OPPONENT_REPLIES
        else:
            _pay_reward(game, setup, ending, results, index)
    if game.phase == TO_DEAL or game.phase == TO_BEGIN:
        _begin(game, setup)


@inlined
def _opponents_move(game: Record) -> int:
    game.legal = rules.legal_moves(game.position)
    moves = game.legal if game.opponent == RANDOM else _greedy_moves(game.position, game.legal)
    return rng.any_move(moves, rng.uniform(game.stream))


@compiled
def _begin(game: Record, setup: Record) -> None:
    """Deal and draw the rules, unless a position was given; then pick the seat and the opponent."""
    if game.phase == TO_BEGIN:
        game.seat = game.position[MOVER]
    else:
        own, others, spread = game.dice[0], game.dice[1], game.dice[2]
        rng.deal(game.position, game.stream, own, others, spread)
        rules.set_code(game.position, draw_code(game.stream, setup.codes[: setup.rule_sets]))
        if setup.seat >= WHITE_SEAT:
            game.seat = setup.seat - WHITE_SEAT
        else:
            second = rng.below(game.stream, 2) if setup.seat == ANY_SEAT else setup.seat - FIRST_SEAT
            game.seat = game.position[MOVER] ^ second
        if own != others and game.seat != WHITE and not setup.two_seats:
            _exchange_hands(game.position)
    draw, drawn = rng.uniform(game.stream), 0
    while draw >= setup.thresholds[drawn]:
        drawn += 1
    game.opponent = setup.opponents[drawn]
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
def _pay_reward(game: Record, setup: Record, ending: int, results: NDArray[np.int16], index: int) -> None:
    """Pay the caller for the step, whoever moved last."""
    game.phase = CALLERS_TURN
    if ending == NOT_DONE and setup.reward != DENSE_REWARD:
        return
    margin = FORFEIT_MARGIN if ending == FORFEITED else rules.margin(game.position, game.seat)
    if setup.reward == DENSE_REWARD:
        sign = 1 if game.seat == WHITE else -1
        results[REWARD, index] = margin - sign * game.paid
        game.paid = sign * margin
    elif ending != TRUNCATED:
        won = FORFEIT_WIN if ending == FORFEITED else (margin > 0) - (margin < 0)
        results[REWARD, index] = margin if setup.reward == MARGIN_REWARD else won
    if ending != NOT_DONE:
        results[ENDING, index], results[MARGIN, index] = ending, margin
        rules.copy(game.position, game.final_position)
        game.final_seat, game.final_opponent = game.seat, game.opponent
        game.phase = TO_DEAL if setup.same_step else FINISHED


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
