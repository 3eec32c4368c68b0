"""Convolutions and pooling, in any number of dimensions. Tensors are [batch, channel, *places]."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rj_training.export.steps.program import Program, Tensor

Sizes = Sequence[int] | None


class Window(NamedTuple):
    """How a kernel slides, as ONNX's attributes say it."""

    kernel_shape: Sequence[int]
    strides: Sizes = None
    dilations: Sizes = None
    pads: Sizes = None  # before each axis, and then after each
    auto_pad: str = "NOTSET"
    ceil_mode: int = 0

    @property
    def reach(self) -> np.ndarray:
        return (np.array(self.kernel_shape) - 1) * (self.dilations or 1) + 1

    def padding(self, places: Sequence[int]) -> np.ndarray:
        """Before and after, [2, axes]."""
        if not self.auto_pad.startswith("SAME"):
            return np.reshape(self.pads or [0, 0] * len(places), (2, -1))
        missing = np.maximum(self.reach - 1 - (np.array(places) - 1) % (self.strides or 1), 0)
        before = (missing + (self.auto_pad == "SAME_LOWER")) // 2
        return np.array([before, missing - before])

    def padded(self, x: np.ndarray, padding: int, beyond: int) -> np.ndarray:
        """`x` amid `padding`. With `ceil_mode`, a last window that hangs over the end finds `beyond` there."""
        places, strides = np.array(x.shape[2:]), np.array(self.strides or 1)
        before, after = self.padding(x.shape[2:])
        x = np.pad(x, [(0, 0), (0, 0), *zip(before, after, strict=True)], constant_values=padding)
        overhang = (self.reach - x.shape[2:]) % strides * self.ceil_mode
        overhang *= x.shape[2:] + overhang - self.reach < before + places  # no window starts in the padding after
        return np.pad(x, [(0, 0), (0, 0), *((0, extra) for extra in overhang)], constant_values=beyond)

    def slid(self, padded: np.ndarray) -> np.ndarray:
        """[batch, channel, *outputs, *kernel]."""
        ones = [1] * len(self.kernel_shape)
        every = sliding_window_view(padded, tuple(self.reach), tuple(range(2, padded.ndim)))
        return every[:, :, *(slice(None, None, gap) for gap in (*(self.strides or ones), *(self.dilations or ones)))]

    @property
    def axes(self) -> list[int]:
        """The kernel's, in what `slid` gives."""
        return list(range(-len(self.kernel_shape), 0))


def by_channel(numbers: Tensor, like: Tensor) -> Tensor:
    return numbers.reshape(-1, *[1] * (like.ndim - 2))


def convolution(
    program: Program,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    group: int = 1,
    kernel_shape: Sizes = None,
    strides: Sizes = None,
    dilations: Sizes = None,
    pads: Sizes = None,
    auto_pad: str = "NOTSET",
) -> Tensor:
    axes, window = x.ndim - 2, Window(weight.shape[2:], strides, dilations, pads, auto_pad)
    seen = window.slid(program.even(window.padded(x, 0, 0)))
    # Both become [batch, group, the group's output channel, *outputs, the group's input channel, *kernel].
    seen = np.moveaxis(seen.reshape(len(x), group, 1, -1, *seen.shape[2:]), 3, 3 + axes)
    sums = program.dot(seen, weight.reshape(group, -1, *[1] * axes, *weight.shape[1:]), 1 + axes)
    sums = sums.reshape(len(x), -1, *sums.shape[3:])
    return sums if bias is None else program.map("Add", sums, by_channel(bias, x))


def transposed_convolution(
    program: Program,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    group: int = 1,
    kernel_shape: Sizes = None,
    strides: Sizes = None,
    dilations: Sizes = None,
    pads: Sizes = None,
    output_padding: Sizes = None,
) -> Tensor:
    """A convolution of `x`, spread out with zeros, by the mirrored kernel."""
    window, gaps = Window(weight.shape[2:], dilations=dilations, pads=pads), strides or [1] * (x.ndim - 2)
    spread = np.zeros((*x.shape[:2], *((np.array(x.shape[2:]) - 1) * gaps + 1 + (output_padding or 0))), np.int64)
    spread[:, :, *(slice(0, count * gap, gap) for count, gap in zip(x.shape[2:], gaps, strict=True))] = x
    mirrored = np.flip(weight, tuple(window.axes)).reshape(group, -1, *weight.shape[1:]).swapaxes(1, 2)
    mirrored, margins = np.concatenate(mirrored), np.tile(window.reach - 1, 2).tolist()
    full = convolution(program, spread, mirrored, bias, group=group, dilations=dilations, pads=margins)
    before, after = window.padding(x.shape[2:])
    return full[:, :, *map(slice, before, full.shape[2:] - after)]


def max_pool(
    program: Program,
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Sizes = None,
    dilations: Sizes = None,
    pads: Sizes = None,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
) -> Tensor:
    window, least = Window(kernel_shape, strides, dilations, pads, auto_pad, ceil_mode), program.constant(-math.inf)
    seen = window.slid(program.even(window.padded(x, int(least), int(least))))
    return program.fold("Max", seen, window.axes).squeeze(tuple(window.axes))


def average_pool(
    program: Program,
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Sizes = None,
    pads: Sizes = None,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
) -> Tensor:
    window = Window(kernel_shape, strides, None, pads, auto_pad, ceil_mode)
    sums = program.fold("Add", window.slid(program.even(window.padded(x, 0, 0))), window.axes)
    counted = window.slid(window.padded(np.ones_like(x[:1, :1]), count_include_pad, 0))
    return program.map("Div", sums.squeeze(tuple(window.axes)), program.constant(counted.sum(tuple(window.axes))))
