"""`pqn` with a memory, which finds out hidden rules in the course of a series of games.

Each seat has its own memory. It steps at that seat's turns, and is told what a `RecurrentBot` is told. An update
unrolls it over a seat's turns of the round, from the state with which the round began. Returns stop at a game's end.

To change it, copy this file and run `rj train pqn_recurrent algorithm=my_pqn:train`.
"""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor, nn

from rj_training import runs

FIRST_ROLL = 36  # the actions from here on are rolls
FACES, BLOCK, MARGIN = 6, 16, 110  # an observation has a block for each face, then the totals with the margin
BYTES_A_STEP = 1500


class Settings(runs.NetworkSettings):
    step_meaning: ClassVar[str] = "one move by either side or, against fixed opponents, by the learner"

    memory: runs.Whole = Field(32, ge=1, le=4096)  # numbers for each face
    parallel_games: runs.Whole = Field(128, ge=1, le=65_536)
    rollout_steps: runs.Whole = Field(48, ge=1, le=4096)  # in each game, between two updates
    batch_size: runs.Whole = Field(384, ge=2, le=2**20)  # turns, taken a whole seat at a time
    epochs: runs.Whole = Field(1, ge=1, le=100)
    learning_rate: runs.Real = Field(6e-3, gt=0)  # decays linearly to zero
    max_grad_norm: runs.Real = Field(1, gt=0)
    trace: runs.Real = Field(0.9, ge=0, le=1)  # λ
    roll_trace: runs.Real = Field(0.4, ge=0, le=1)  # λ through a roll, where most of the TD error is luck
    temperature: runs.Real = Field(0.5, ge=0)  # in points; moves are drawn by the softmax of Q
    random_moves: runs.Real = Field(0.02, ge=0, le=1)  # ε

    @classmethod
    def dependent_defaults(cls, chosen: Mapping[str, str]) -> dict[str, Any]:
        return {"hidden": [64, 128]}  # a face's state, and then each block's shared layer

    @field_validator("network")
    @classmethod
    def _its_own_network(cls, name: str) -> str:
        if name != "faces":
            raise ValueError("must be faces. For another network with a memory, copy pqn_recurrent.py and change it")
        return name

    def build_network(self) -> nn.Module:
        return RecurrentFaces(self.observation_size, self.hidden, self.memory, self.reward)

    def memory_needs(self) -> dict[str, float]:
        rollout = self.parallel_games * self.rollout_steps * BYTES_A_STEP
        return super().memory_needs() | {"parallel_games and rollout_steps": rollout}


class RecurrentFaces(nn.Module):
    """One small network for all six faces, each of which has a memory of what its dice have been worth.

    A state is the seat's last observation, and then those memories. They are minimal GRUs (Feng et al., Were RNNs All
    We Needed?): a gate depends on the inputs alone, so that one sum is all that must go turn by turn.
    """

    def __init__(self, observation_size: int, hidden: list[int], memory: int, reward: str) -> None:
        super().__init__()
        self.observation_size, self.memory, self.reward = observation_size, memory, reward
        self.first_state = nn.Buffer(torch.zeros(observation_size + FACES * memory), persistent=False)
        (width, *shared), totals = hidden, observation_size - FACES * BLOCK
        self.face_news, self.other_news = nn.Linear(2 * BLOCK, width), nn.Linear(2 * totals + 5, width)
        self.all_news, self.context = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.gates, self.recall = nn.Linear(width, 2 * memory), nn.Linear(memory, 2 * width)
        self.face, self.totals = nn.Linear(BLOCK, width), nn.Linear(totals, width, bias=False)
        self.own = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in shared)
        self.shared = nn.ModuleList(nn.Sequential(nn.Linear(width, n), nn.ReLU(), nn.Linear(n, width)) for n in shared)
        self.scores, self.value = nn.Linear(width, 8), nn.Linear(width, 1)
        nn.init.constant_(self.gates.bias[:memory], -1)  # so that a memory begins by keeping most of itself
        for head in (self.scores, self.value):
            nn.init.normal_(head.weight, std=0.01)
            nn.init.zeros_(head.bias)

    def forward(self, observations: Tensor, rewards: Tensor, new_games: Tensor, states: Tensor) -> tuple[Tensor, ...]:
        """One turn, which is what `freeze` keeps."""
        q, states = self.unroll(observations[None], rewards[None], new_games[None], 0 * new_games[None], states)
        return q[0], states

    def unroll(
        self, observations: Tensor, rewards: Tensor, new_games: Tensor, new_series: Tensor, states: Tensor
    ) -> tuple[Tensor, Tensor]:
        """From turns [t, n, ...] and the states before them, to Q [t, n, 48] and the states after them."""
        last, memories = states.split([self.observation_size, FACES * self.memory], dim=1)
        kept = 1 - new_series[..., None]
        before = torch.cat([last[None], observations])[:-1] * kept
        (faces, totals), (faces_before, totals_before) = parts(observations), parts(before)

        # What has happened since the seat's last turn: to each face, and to the points.
        margins, changes = observations[..., MARGIN], (observations - before)[..., MARGIN] * (1 - new_games)
        endings = rewards * new_games / 8  # a game's last reward is as large as the bonus, whoever got it
        points = torch.stack([4 * margins, 4 * changes, endings, endings.abs(), new_games], dim=-1)  # each about 1
        news = self.face_news(torch.cat([faces, faces_before], dim=-1))
        context = self.other_news(torch.cat([totals, totals_before, points], dim=-1))
        context = self.context((context + self.all_news(news.relu().sum(1))).relu_())
        gates, written = self.gates(modulated(news, context[:, None])).chunk(2, dim=-1)

        gates, history = gates.sigmoid(), []
        memories = memories.reshape(-1, FACES, self.memory).transpose(0, 1)
        for share, added in zip(((1 - gates) * kept[:, None]).unbind(), (gates * written).unbind(), strict=True):
            history.append(memories := torch.addcmul(added, share, memories))

        # Each face as its memory sees it. The faces talk through their mean, and Q is dueling.
        recalled = self.recall(torch.stack(history))
        units = modulated(self.face(faces) + self.totals(totals)[:, None], recalled)
        for own, shared in zip(self.own, self.shared, strict=True):
            units = units + (own(units) + shared(units.sum(1, keepdim=True) / FACES)).relu_()
        q = self.value(units.sum(1) / FACES) + 0.3 * self.scores(units).permute(0, 2, 3, 1).flatten(2)
        return q, torch.cat([observations[-1], memories.transpose(0, 1).flatten(1)], dim=1)


def parts(observations: Tensor) -> tuple[Tensor, Tensor]:
    """The faces' blocks, [t, 6, n, 16], and the rest."""
    faces = observations[..., : FACES * BLOCK].unflatten(2, (FACES, BLOCK)).transpose(1, 2)
    return faces.contiguous(), observations[..., FACES * BLOCK :]


def modulated(units: Tensor, by: Tensor) -> Tensor:
    """A ReLU of the `units`, which one half of `by` scales and the other shifts."""
    scale, shift = by.chunk(2, dim=-1)
    return torch.addcmul(shift, units, 1 + scale).relu_()


class Rollout(NamedTuple):
    """Each is [steps, games, ...]. Rewards and Q are in the network's unit, for the side that moved."""

    seats: np.ndarray
    actions: np.ndarray
    max_q: np.ndarray  # over the legal moves
    chosen_q: np.ndarray
    rewards: np.ndarray
    dones: np.ndarray  # of games, not of series


def train(settings: Settings, state: runs.State | None) -> Iterator[runs.Progress]:
    network: Any = settings.new_network(state)
    optimiser = settings.new_optimiser(network, state, momentum=0.85, betas=(0.9, 0.99))
    games = settings.recurrent_games(settings.parallel_games, state)
    states = state["states"].to(settings.device) if state else network.first_state.repeat(len(games), 2, 1)
    steps, unit, rows = state["steps"] if state else 0, settings.unit, np.arange(len(games))
    curves: dict[str, float] = {}

    def save() -> runs.State:
        weights = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        return weights | {"steps": steps, "games": games.state(), "states": states}

    def floats(numbers: np.ndarray) -> Tensor:
        return torch.from_numpy(numbers).to(settings.device, torch.float32)

    @torch.no_grad()
    def legal_q(turn: tuple[np.ndarray, ...], seats: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """And the movers' states after this turn."""
        q, following = network.unroll(*(floats(part[None]) for part in turn), states[rows, seats])
        return np.where(games.masks, q[0].cpu().numpy(), -np.inf), following

    def play(random: np.random.Generator) -> tuple[list[np.ndarray], Rollout]:
        """What the movers were told, and what came of it."""
        network.eval()
        turns, moves = [], []
        for _ in range(settings.rollout_steps):
            turn, seats = games.turn, games.seats
            q, states[rows, seats] = legal_q(turn, seats)
            actions = explore(q, games.masks, settings.temperature * unit.point, settings.random_moves, random)
            _, _, rewards, terminated, truncated = games.step(actions)
            turns.append(turn)
            moves.append(
                (seats, actions, q.max(axis=1), q[rows, actions], rewards * unit.scale, terminated | truncated)
            )
        return list(map(np.stack, zip(*turns, strict=True))), Rollout(*map(np.stack, zip(*moves, strict=True)))

    def update(first_states: Tensor, turns: list[np.ndarray], rollout: Rollout, returns: np.ndarray) -> float:
        """Some epochs on returns that stay fixed. Returns the mean squared error."""
        network.train()
        is_its_turn = rollout.seats[:, :, None] == np.arange(2)
        order, counts = np.argsort(~is_its_turn, axis=0, kind="stable"), is_its_turn.sum(axis=0)  # its turns first
        movers, losses = np.argwhere(counts), []
        for _ in range(settings.epochs):
            batches = min(len(movers), max(1, returns.size // settings.batch_size))
            for batch in torch.randperm(len(movers)).tensor_split(batches):
                game, seat = movers[batch.numpy()].T
                times = order[: counts[game, seat].max(), game, seat]  # a seat with fewer turns is padded at the end
                q, _ = network.unroll(*(floats(part[times, game]) for part in turns), first_states[game, seat])
                actions = torch.from_numpy(rollout.actions[times, game, None]).to(settings.device)
                errors = q.gather(2, actions).squeeze(2) - floats(returns[times, game])
                counted = floats(is_its_turn[times, game, seat])
                loss = (errors.square() * counted).sum() / counted.sum()
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), settings.max_grad_norm)
                optimiser.step()
                losses.append(loss.detach())
        return torch.stack(losses).mean().item()

    while True:
        yield runs.Progress(steps, network, curves, save)

        first_states = states.clone()
        turns, rollout = play(settings.begin_round(steps, optimiser))
        lambdas = np.where(rollout.actions >= FIRST_ROLL, settings.roll_trace, settings.trace)
        returns = lambda_returns(rollout, legal_q(games.turn, games.seats)[0].max(axis=1), games.sign, lambdas)
        curves = {f"train/error_{unit.name}": update(first_states, turns, rollout, returns) ** 0.5 / unit.scale}
        steps += returns.size


def explore(
    q: np.ndarray, masks: np.ndarray, temperature: float, epsilon: float, random: np.random.Generator
) -> np.ndarray:
    """A move by the softmax of `q` or, with the chance `epsilon`, any legal one."""
    weights = np.exp((q - q.max(axis=1, keepdims=True)) / np.float32(max(temperature, 1e-9)))
    at_random = random.random(len(q)) < epsilon
    weights[at_random] = masks[at_random]
    summed = weights.cumsum(axis=1)
    return (summed > random.random((len(q), 1)) * summed[:, -1:]).argmax(axis=1)


def lambda_returns(rollout: Rollout, last_max_q: np.ndarray, sign: int, lambdas: np.ndarray) -> np.ndarray:
    """As in Q*(λ): the reward, and then the next position's best Q, corrected by the error of the move made there.

    `sign` is -1 if the next position is seen from the other side.
    """
    returns, following = np.empty_like(rollout.max_q), last_max_q
    for step in reversed(range(len(returns))):
        returns[step] = rollout.rewards[step] + sign * ~rollout.dones[step] * following
        following = rollout.max_q[step] + lambdas[step] * (returns[step] - rollout.chosen_q[step])
    return returns
