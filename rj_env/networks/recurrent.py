"""A network with a memory, as an ONNX graph of one turn. onnxruntime runs it."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rj_env.engine.stepping import REWARDS
from rj_env.errors import InputError, one_of
from rj_env.game import observation
from rj_env.game.arrays import Flags
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS
from rj_env.networks.graph import INPUT, MAX_NODES, SCORES, GraphNetwork, take_graph
from rj_env.networks.layers import take
from rj_env.networks.network import CHUNK, Stored, Weights, padded

INPUTS = (INPUT, "rewards", "new_games", "states")
OUTPUTS = (SCORES, "next_states")


class RecurrentNetwork(Weights):
    """`content` is an ONNX model from the `INPUTS` to the `OUTPUTS`, all float32. It is told this `reward`."""

    KIND = "recurrent"

    def __init__(self, content: bytes, first_state: ArrayLike, reward: str, show_rules: bool) -> None:
        from rj_env.networks.onnx_session import Session, floats  # onnx is slow to import

        self.first_state = np.array(first_state, np.float32)
        if not (self.first_state.ndim and self.first_state.size and np.isfinite(self.first_state).all()):
            raise InputError("The first state must be an array of finite numbers.")
        self.reward, self.show_rules, state = one_of("reward", reward, REWARDS), show_rules, self.first_state.shape
        shapes = {INPUT: [observation.size(show_rules)], SCORES: [ACTIONS], INPUTS[-1]: state, OUTPUTS[-1]: state}
        inputs, outputs = ([floats(name, *shapes.get(name, ())) for name in names] for names in (INPUTS, OUTPUTS))
        self.session = Session(content, inputs, outputs, MAX_NODES)

    def run(self, observations: Floats, rewards: Floats, new_games: Flags, states: Floats) -> tuple[Floats, Floats]:
        """The scores, not masked, and the next states. No row's numbers depend on the others, even in rounding."""
        scores, next_states = np.empty((len(states), ACTIONS), np.float32), np.empty_like(states)
        inputs = observations, rewards, new_games.astype(np.float32), states
        for start in range(0, len(states), CHUNK):
            rows = slice(start, start + CHUNK)
            answers = self.session.run(*(padded(each[rows], GraphNetwork.rows_at_once) for each in inputs))
            scores[rows], next_states[rows] = (each[: len(states[rows])] for each in answers)
        return scores, next_states

    def onnx_bytes(self) -> bytes:
        return self.session.content

    def stored(self) -> Stored:
        graph = np.frombuffer(self.session.content, np.uint8)
        return Stored(self.KIND, {"reward": self.reward}, {"graph": graph, "first_state": self.first_state})

    @classmethod
    def from_stored(cls, words: Mapping[str, str], tensors: dict[str, np.ndarray]) -> Self:
        first_state = take(tensors, "first_state")
        return cls(take_graph(tensors), first_state, words.get("reward", ""), words["show_rules"] == "true")
