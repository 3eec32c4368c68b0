"""Fits `Rows` to examples, in compiled code and on several threads."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from rj_env.compiled.machine import LANES
from rj_env.compiled.matrices import COLUMNS
from rj_env.compiled.optimisers import Rates
from rj_env.compiled.threads import run_all
from rj_env.game.observation import Floats
from rj_env.networks import rows_training
from rj_env.networks.layers import Layer, aligned_zeros, round_up
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import ROW_COUNT
from rj_env.networks.rows_games import Examples
from rj_env.networks.rows_quantised import Quantised, quantised
from rj_env.networks.rows_training import AT_ONCE, Dense
from rj_training.networks import muon
from rj_training.networks.outputs import check_weights
from rj_training.networks.rows import Rows

_HUGE = 1e12  # beside any gradient
_LEAST_SLICE, _MOST_SLICES = 512, 32  # a batch is cut into slices of examples, whatever the number of threads


class RowsTrainer:
    """Takes the steps that the `optimiser` would take on the mean squared error, be it Adam, RAdam or Muon.

    It works on its own copy of the weights and the averages, on the CPU. `write_back` brings theirs up to date.
    """

    def __init__(self, network: Rows, optimiser: torch.optim.Optimizer, threads: int = 1) -> None:
        self.network, self.optimiser, self.threads = network, optimiser, threads
        self.links, self.linears = network.links(), network.linears()
        self.inner = {each for group in optimiser.param_groups if group.get("muon") for each in group["params"]}
        self.updates = int(optimiser.state[network.joint].get("step", 0))

        self.width = self.linears[0].in_features
        sizes = [self.width, *(each.out_features for each in self.linears)]
        widths = np.array([round_up(each, COLUMNS) for each in sizes])
        size = sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(widths))
        muon_sizes = [muon.step_size(each.weight) * (each.weight in self.inner) for each in self.linears]
        self.dense = Dense(_zeros(3, size), _zeros(size), widths, np.array(muon_sizes, np.float32), network.for_win)
        self.room = _zeros(3, max((max(pair) + 1) * pair[1] for pair in itertools.pairwise(widths)))

        count = sum(each[..., 0].numel() for each in network.parts())
        by_part = np.zeros((3, count, widths[0]), np.float32)
        for tensor, copy in self._copies(by_part):
            copy[:] = tensor.numpy(force=True).reshape(copy.shape)
        self.blocks = _zeros(widths[0] // LANES, 4, count * LANES)  # the weights, both averages, and the whole rows
        self._by_part()[:] = by_part.reshape(3, count, -1, LANES)
        self.blocks[:, 3] = self.blocks[:, 0]
        for block in self.blocks:
            rows_training.build_rows(block[3], self.links)
        rows_training.transpose(self.dense)

    def fit(self, examples: Examples, batch_size: int) -> float:
        """Step once for each batch of `examples`, in their order. Give the mean squared error, in the targets' unit."""
        examples = examples._replace(targets=examples.targets * self.network.unit.scale)
        batches = [examples.at(slice(at, at + batch_size)) for at in range(0, len(examples.targets), batch_size)]
        size = len(batches[0].targets)
        slices = min(-(-size // _LEAST_SLICE), _MOST_SLICES)
        sums, losses = _zeros(len(self.blocks), size * LANES), np.zeros(slices)
        units, gradients = _zeros(slices, AT_ONCE * self.dense.widths.sum()), _zeros(slices, len(self.dense.transposed))
        blocks, run = list(zip(self.blocks, sums, strict=True)), partial(run_all, threads=self.threads)

        def differentiate(batch: Examples, index: int) -> None:
            start, stop = (len(batch.targets) * each // slices for each in (index, index + 1))
            loss = rows_training.dense_gradient(self.dense, sums, batch, start, stop, units[index], gradients[index])
            losses[index] += loss

        run([partial(rows_training.sum_rows, block[3], batches[0].picks, own) for block, own in blocks])
        for batch, following in itertools.pairwise([*batches, examples.at(slice(0))]):
            run([partial(differentiate, batch, index) for index in range(slices)])
            self.updates += 1
            rates, picks = self._rates(), (batch.picks, following.picks)
            of_rows = (partial(rows_training.update_block, *each, self.links, rates, *picks) for each in blocks)
            run([partial(rows_training.update_layers, self.dense, gradients, rates, self.room), *of_rows])
        return losses.sum() / len(batches) / self.network.unit.scale**2

    def quantised(self) -> Quantised:
        return quantised(self._rows(), self._bots_layers(), self.network.unit.estimated)

    def frozen(self) -> RowsNetwork:
        """Unless training has diverged."""
        rows = self._rows().swapaxes(0, 1).reshape(ROW_COUNT, -1)[:, : self.width]
        check_weights(torch.tensor([rows.min(), rows.max()]), torch.from_numpy(self.dense.state[0]))
        return RowsNetwork(rows, self._bots_layers(), self.network.unit.objective)

    @torch.no_grad()
    def write_back(self) -> None:
        by_part = self._by_part()
        for tensor, copy in self._copies(by_part.reshape(*by_part.shape[:2], -1)):
            tensor.copy_(torch.from_numpy(copy).reshape(tensor.shape))
        for state in self.optimiser.state.values():
            state["step"] = torch.tensor(float(self.updates))

    def _rates(self) -> Rates:
        group, step = self.optimiser.param_groups[0], self.updates
        first, second = group["betas"]
        root = math.sqrt(1 - second**step)
        rate, epsilon = group["lr"] / (1 - first**step) * root, group["eps"] * root
        if isinstance(self.optimiser, torch.optim.RAdam):
            most = 2 / (1 - second) - 1
            now = most - 2 * step * second**step / (1 - second**step)
            if now > 5:
                rate *= math.sqrt((now - 4) * (now - 2) * most / ((most - 4) * (most - 2) * now))
                epsilon = group["eps"]
            else:  # its first steps ignore the squares, as Adam's do if epsilon swamps them
                rate, epsilon = rate / root * _HUGE, _HUGE
        of_muon = muon.RATE * self.optimiser.param_groups[-1]["lr"], 1 - group.get("momentum", 0)
        return Rates(*np.array([rate, epsilon, 1 - first, 1 - second, *of_muon], np.float32))

    def _copies(self, by_part: Floats) -> Iterator[tuple[torch.Tensor, Floats]]:
        """Each of torch's weights and averages, and its place in the dense layers or `by_part`, [3, parts, width]."""
        parts = self.network.parts()
        stops = np.cumsum([each[..., 0].numel() for each in parts[:-1]])
        places = dict(zip(parts, np.split(by_part[..., : self.width], stops, axis=1), strict=True))
        for linear, layer in zip(self.linears, self._layers(), strict=True):
            places |= zip(linear.parameters(), layer, strict=True)
        for parameter, place in places.items():
            keys = ["momentum"] if parameter in self.inner else ["exp_avg", "exp_avg_sq"]
            averages = (self.optimiser.state[parameter].setdefault(key, torch.zeros_like(parameter)) for key in keys)
            yield from zip([parameter, *averages], place, strict=False)

    def _by_part(self) -> Floats:
        """A view of the weights and the averages, [3, parts, blocks, 16]."""
        return self.blocks.reshape(len(self.blocks), 4, -1, LANES)[:, :3].transpose(1, 2, 0, 3)

    def _rows(self) -> Floats:
        return self.blocks.reshape(len(self.blocks), 4, -1, LANES)[:, 3, :ROW_COUNT]

    def _layers(self) -> Iterator[Layer]:
        """Views in torch's shapes, behind an axis for the weights and the two averages."""
        start = 0
        for linear, (inputs, outputs) in zip(self.linears, itertools.pairwise(self.dense.widths), strict=True):
            matrix = self.dense.state[:, start : start + (inputs + 1) * outputs].reshape(3, -1, outputs)
            used = matrix[..., : linear.out_features]
            yield used[:, : linear.in_features].swapaxes(1, 2), used[:, -1]
            start += matrix[0].size

    def _bots_layers(self) -> list[Layer]:
        """They lead to points, or to the value for the win."""
        *layers, (weight, bias) = ((weight[0], bias[0]) for weight, bias in self._layers())
        return [*layers, (weight * self.network.output_scale, bias * self.network.output_scale)]


def _zeros(*shape: int) -> Floats:
    return aligned_zeros(math.prod(shape)).reshape(shape)
