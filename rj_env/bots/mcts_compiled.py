"""The trees of many searches, in compiled code: going down one to add a move, and bringing the values back up.

A node is a position. A move leads to one node, or a roll to six. Positions that differ only in buried dice, in which
square holds which column, or in the names of the colours, share a node. So a tree is really a graph, and rolls make
cycles in it. Every value is for the node's mover, in points.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import bit_count, lowest_bit
from rj_env.game import column_pairs, rules
from rj_env.game.arrays import Ints
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, LEFT, MOVER, PositionArray

Record = Any
Records = NDArray[np.void]

VALUE_SCALE = 2.0  # how many logits a point of value is worth after one visit; it grows with the root of the visits
_EXPLORATION = 3.0  # in points: the constant of PUCT
_PRIOR_OFFSET = 0.03  # added to every prior in PUCT, so that a refutation which the network overlooks is still found
_ESTIMATE_VISITS = 0.5  # how many visits the network's own value of a node counts as
_UNIFORM_SHARE = 0.01  # of the prior, spread over all legal moves so that none is 0

_NEGLIGIBLE = 20  # logits
_NONE = -1
_PAIR = column_pairs.UNBANKED.by_shapes
_ODD = 0x2545F4914F6CDD1D

NODE = np.dtype(
    [
        ("visits", np.int32),
        ("seen_in", np.int32),  # the last simulation that came through
        ("parent", np.int32),  # in that simulation
        ("estimate", np.float32),  # the network's value
        ("ending", np.float32),  # the exact value of the best move that ends the game, or -inf
        ("last_move", np.int32),  # the moves that were tried form a list from here
        ("next_action", np.int32),  # the untried one with the highest prior
        ("untried", np.int64),  # a bit for each action; those that end the game need no trying
        ("key", np.int64, 2),
        ("position", np.int8, rules.SIZE),
        ("priors", np.float32, ACTIONS),
    ],
    align=True,
)
MOVE = np.dtype(
    [
        ("action", np.int32),
        ("prior", np.float32),
        ("visits", np.int32),
        ("previous", np.int32),  # of the same node
        ("children", np.int32, FACES),  # by the face rolled; all alike if the move is no roll
    ],
    align=True,
)
GAME = np.dtype(
    [
        ("nodes", np.int32),  # how many there are
        ("valued", np.int32),  # how many of them the network has answered for
        ("leaf", np.int32),  # the last node that the latest simulation came through
    ]
)


class Trees(NamedTuple):
    """A tree in each row, or for `nodes` in each column. Its root is node 0, and simulation `i` adds move `i`."""

    games: Records
    nodes: Records
    values: Floats  # of the nodes; apart from them, since they are read far more often
    moves: Records
    slots: NDArray[np.int32]  # a hash table of the nodes
    asked: PositionArray  # the positions that await the network, of all trees in turn
    win_points: float  # what a sure win counts as, or 0 in a search for the margin


def tree_bytes(simulations: int) -> int:
    """The most memory that one tree takes. A node has a value and up to four slots."""
    return (FACES * simulations + 1) * (NODE.itemsize + 5 * 4) + simulations * MOVE.itemsize


def empty_trees(count: int, simulations: int, win_points: float) -> Trees:
    """Room for the largest trees that so many simulations can grow."""
    nodes = FACES * simulations + 1
    return Trees(
        np.zeros(count, GAME),
        np.empty((nodes, count), NODE),  # by node first, so that the unused room lies together and is never touched
        np.empty((count, nodes), np.float32),
        np.empty((count, simulations), MOVE),
        np.full((count, 2 << nodes.bit_length()), _NONE, np.int32),
        np.empty((count * FACES, rules.SIZE), np.int8),
        win_points,
    )


@compiled
def set_roots(trees: Trees, positions: PositionArray) -> int:
    """Make each live position the root of its tree. Returns how many positions are asked for."""
    for row in range(len(positions)):
        rules.copy(positions[row], trees.asked[row])
        _node_of(trees.asked[row], trees.games[row], trees.nodes[:, row], trees.slots[row])
        trees.games[row].leaf = _NONE
    return len(positions)


@compiled
def descend(trees: Trees, simulation: int, first_actions: Ints) -> int:
    """In each tree, play the given action and go on until a move is new. Returns how many positions are asked for."""
    asked = 0
    for row in range(len(first_actions)):
        game, nodes, values, moves = trees.games[row], trees.nodes[:, row], trees.values[row], trees.moves[row]
        game.leaf, index, action = _NONE, 0, first_actions[row]
        while index != _NONE:
            node = nodes[index]
            node.seen_in, node.parent, game.leaf = simulation, game.leaf, index
            node.visits += 1
            if index:
                action = _chosen_action(node, values[index], values, moves)
            if node.untried >> action & 1:
                asked = _add_move(trees, row, node, action, simulation, asked)
                break
            move = moves[_move_of(node, action, moves)]
            move.visits += 1
            index = _chosen_outcome(move, nodes, simulation)
    return asked


@compiled
def back_up(trees: Trees, scores: Floats, estimates: Floats) -> None:
    """Take the network's answers for the positions asked for, and update the values on the way back to each root."""
    answer = 0
    for row in range(len(trees.games)):
        game, nodes, values = trees.games[row], trees.nodes[:, row], trees.values[row]
        for index in range(game.valued, game.nodes):
            values[index] = _expand(nodes[index], scores[answer], estimates[answer], trees.win_points)
            answer += 1
        game.valued, index = game.nodes, game.leaf
        while index != _NONE:
            values[index] = _backed_up_value(nodes[index], values, trees.moves[row])
            index = nodes[index].parent


@compiled
def read_roots(trees: Trees, outcomes: Floats) -> None:
    """Write the value of each face after each root move that was tried or ends the game into [n, 48, 6]."""
    for row in range(len(trees.games)):
        nodes, moves = trees.nodes[:, row], trees.moves[row]
        root, legal = nodes[0], rules.legal_moves(nodes[0].position)
        for action in range(ACTIONS):
            if (legal & ~root.untried) >> action & 1:
                index = _move_of(root, action, moves)
                for face in range(FACES):
                    outcomes[row, action, face] = (
                        _final_value(root.position, action, trees.win_points)
                        if index == _NONE
                        else -trees.values[row, moves[index].children[face]]
                    )


@inlined
def _move_of(node: Record, action: int, moves: Records) -> int:
    """The index of the move with that action, if it was tried."""
    index = node.last_move
    while index != _NONE and moves[index].action != action:
        index = moves[index].previous
    return index


@inlined
def _move_value(move: Record, values: Floats) -> float:
    """The outcomes count by their chances, however often each was visited."""
    total = np.float32(0)
    for face in range(FACES):
        total -= values[np.uint32(move.children[face])]
    return float(total) * (1 / FACES)


@inlined
def _chosen_action(node: Record, value: float, values: Floats, moves: Records) -> int:
    """PUCT. A move that has not been tried is taken to be as good as the position."""
    exploration, best, highest = _EXPLORATION * np.sqrt(node.visits), node.next_action, -np.inf
    if node.untried:
        highest = value + exploration * (node.priors[best] + _PRIOR_OFFSET)
    index = node.last_move
    while index != _NONE:
        move = moves[index]
        puct = _move_value(move, values) + exploration * (move.prior + _PRIOR_OFFSET) / (1 + move.visits)
        if puct > highest:
            best, highest = move.action, puct
        index = move.previous
    return best


@inlined
def _chosen_outcome(move: Record, nodes: Records, simulation: int) -> int:
    """The least visited, but never one that this simulation has been through: that would go round in a circle."""
    best = _NONE
    for child in move.children:
        if nodes[child].seen_in != simulation and (best == _NONE or nodes[child].visits < nodes[best].visits):
            best = child
    return best


@inlined
def _backed_up_value(node: Record, values: Floats, moves: Records) -> float:
    """The moves' values, weighted by the improved policy and not by visits, so that a refuted move does not count."""
    scale, highest, weights, total = VALUE_SCALE * np.sqrt(node.visits), -np.inf, 0.0, 0.0
    index = node.last_move
    while index != _NONE:
        move = moves[index]
        value = _move_value(move, values)
        # Weights are kept relative to the best value so far, so that they cannot overflow.
        gap = scale * abs(value - highest)
        weight, shrink = float(move.prior), np.exp(-gap) if gap < _NEGLIGIBLE else 0.0
        if value > highest:
            highest, weights, total = value, weights * shrink, total * shrink
        else:
            weight *= shrink
        weights, total, index = weights + weight, total + weight * value, move.previous
    searched = node.visits / (node.visits + _ESTIMATE_VISITS)
    return max(node.ending, searched * total / weights + (1 - searched) * node.estimate)


@inlined
def _add_move(trees: Trees, row: int, node: Record, action: int, simulation: int, asked: int) -> int:
    """Link the move to the nodes of all its outcomes. Those that are new join the `asked`, whose count is returned."""
    game, move = trees.games[row], trees.moves[row, simulation]
    move.action, move.prior, move.visits, move.previous = action, node.priors[action], 1, node.last_move
    node.last_move = simulation
    node.untried &= ~(1 << action)
    node.next_action = _likeliest(node.priors, node.untried)
    for face in range(FACES):
        if face == 0 or action >= FIRST_ROLL:
            known, position = game.nodes, trees.asked[asked]
            rules.copy(node.position, position)
            rules.play(position, action, face)
            child = _node_of(position, game, trees.nodes[:, row], trees.slots[row])
            asked += game.nodes - known
        move.children[face] = child
    return asked


@inlined
def _node_of(position: PositionArray, game: Record, nodes: Records, slots: NDArray[np.int32]) -> int:
    """The index of the position's node, which is added if there is none."""
    low, high = _half_key(position, 0), _half_key(position, FACES // 2)
    slot = ((low * _ODD ^ high) * _ODD) >> 40
    while True:
        slot = (slot + 1) & (len(slots) - 1)
        index = slots[slot]
        if index == _NONE:
            break
        if nodes[index].key[0] == low and nodes[index].key[1] == high:
            return index
    index = slots[slot] = game.nodes
    game.nodes += 1
    node = nodes[index]
    node.key[0], node.key[1], node.visits, node.seen_in, node.last_move = low, high, 0, _NONE, _NONE
    rules.copy(position, node.position)
    return index


@inlined
def _half_key(position: PositionArray, first_face: int) -> int:
    """All that matters about three faces, as the mover sees them, in 16 bits each."""
    mover, key = position[MOVER], 0
    for face in range(first_face, first_face + FACES // 2):
        key = key << 6 | _PAIR[column_pairs.shapes(position, mover, face)]
        key = key << 10 | rules.loose(position, mover, face) << 5 | rules.loose(position, mover ^ 1, face)
    return key


@inlined
def _expand(node: Record, scores: Floats, value: float, win_points: float) -> float:
    """Give a new node its priors. Returns its first value."""
    position, priors = node.position, node.priors
    legal = node.untried = rules.legal_moves(position)
    node.ending, top, total = -np.inf, scores[_likeliest(scores, legal)], 0.0
    rest = legal
    while rest:
        action, rest = lowest_bit(rest), rest & rest - 1
        priors[action] = 1 if scores[action] == top else np.exp(scores[action] - top)
        total += priors[action]
        if action < FIRST_ROLL and position[LEFT + rules.parts(position[MOVER], action)[0]] == 1:
            node.ending = max(node.ending, _final_value(position, action, win_points))
            node.untried &= ~(1 << action)
    factor, floor = (1 - _UNIFORM_SHARE) / total, _UNIFORM_SHARE / bit_count(legal)
    for action in range(ACTIONS):
        priors[action] = priors[action] * factor + floor if legal >> action & 1 else 0
    node.next_action = _likeliest(priors, node.untried)
    node.estimate = value * win_points if win_points else value
    return max(node.estimate, node.ending)


@inlined
def _final_value(position: PositionArray, action: int, win_points: float) -> float:
    """Of a move that ends the game."""
    margin = float(rules.margin(position, position[MOVER]) + rules.gain(position, action))
    return win_points * np.sign(margin) if win_points else margin


@inlined
def _likeliest(scores: Floats, actions: int) -> int:
    """Which of the set bits of `actions` has the highest score; of equals, the first."""
    best = _NONE
    while actions:
        action, actions = lowest_bit(actions), actions & actions - 1
        if best == _NONE or scores[action] > scores[best]:
            best = action
    return best
