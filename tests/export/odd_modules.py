"""Torch modules that between them use every operator that the page has, in the ways that torch writes them."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as f

from rj_env.bots import ValueBot, from_onnx
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import ROW_COUNT


class Module(nn.Module):
    """`forward(x, *parts)`, whose results are flattened and joined, so that none can hide behind another."""

    def __init__(self, forward, *parts):
        super().__init__()
        self.function, self.parts = forward, nn.ModuleList(parts)

    def forward(self, x):
        results = self.function(x, *self.parts)
        results = [results] if isinstance(results, torch.Tensor) else results
        return torch.cat([result.reshape(x.shape[0], -1).float() for result in results], 1)


def each(shape, *parts):
    """Every part, side by side on the same mixture of the observation."""
    mixing = nn.Linear(112, torch.Size(shape).numel())
    return Module(lambda x, mix, *others: [part(4 * mix(x).view(-1, *shape)) for part in others], mixing, *parts)


def on(shape, function, *parts):
    return each(shape, Module(function, *parts))


def counts(x):
    return (x[:, [96, 103]] * 8).round().long()  # each side's loose dice


def attention(x, self_attention, other_attention):
    later = torch.ones(6, 6, dtype=torch.bool).triu(1)
    heads = x.view(-1, 6, 2, 4).transpose(1, 2)
    return [
        *self_attention(x, x, x, attn_mask=later),
        self_attention(x, x, x, key_padding_mask=(x[..., 0] > 0) & later[0], need_weights=False)[0],
        other_attention(x[:, :2], x[..., :5], x[..., 5:])[0],
        f.scaled_dot_product_attention(heads, heads, heads, is_causal=True),
        f.scaled_dot_product_attention(heads, heads, heads, attn_mask=~later, scale=0.3),
    ]


def assigned(x):
    y = x.new_zeros(x.shape[0], 4, 8)
    y[:, 1:3] = x[:, :2]
    y[:, :, 0] += x[:, 2, :4]
    return y, x.scatter(2, torch.tensor([[[3, 1]]]).expand(x.shape[0], 6, 2), -x[..., :2])


def encoder(**options):
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, **options)
    return nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)


class Transformer(nn.Module):
    """A whole network, as a researcher might bring it."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.reading = nn.Sequential(nn.Conv1d(16, 8, 3, padding=1), nn.BatchNorm1d(8), nn.GELU(), nn.Dropout())
        self.places, self.encoder, self.norm = nn.Embedding(7, 8), encoder(), nn.RMSNorm(8)
        self.head = nn.Linear(56, 49)

    def forward(self, x):
        tokens = self.reading(x.unflatten(1, (7, 16)).transpose(1, 2)).transpose(1, 2) + self.places(torch.arange(7))
        outputs = self.head(self.norm(self.encoder(tokens)).flatten(1))
        return 4 * outputs[:, :48], outputs[:, 48:].tanh().squeeze(-1)


class Scripted(nn.Module):
    """With the loops and lists that `torch.jit.script` keeps, and tracing does not."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers, self.head = nn.ModuleList([nn.Linear(16, 16), nn.LayerNorm(16)]), nn.Linear(56, 49)

    def forward(self, x):
        x = x.view(x.shape[0], 7, 16)
        for _ in range(2):
            for layer in self.layers:
                x = x + layer(x).relu()
        gate, rest = x.chunk(2, -1)
        scores, values = self.head((gate.sigmoid() * rest).flatten(1)).split([48, 1], 1)
        return scores, values.squeeze(-1)


def rows_for_the_win():
    draw = np.random.default_rng(0).normal
    layers = [(draw(size=(7, 9)) / 6, draw(size=7)), (draw(size=(2, 7)) / 6, draw(size=2) / 4)]
    return ValueBot(RowsNetwork(draw(size=(ROW_COUNT, 9)), layers, "win"))


def overflowing_rows():
    layers = [(np.full((2, 1), 3e38), np.zeros(2)), (np.array([[1.0, -1.0]]), np.zeros(1))]
    return ValueBot(RowsNetwork(np.ones((ROW_COUNT, 1)), layers))


def from_jax():
    """jax2onnx writes operators that torch does not."""
    import jax
    from jax2onnx import to_onnx

    draw = np.random.default_rng(0).normal
    first, last = (draw(size=shape).astype(np.float32) / 8 for shape in ((16, 8), (56, 49)))

    def policy(observations):
        units = jax.nn.standardize(observations.reshape(observations.shape[0], 7, 16) @ first)
        units = jax.nn.gelu(units) + jax.nn.soft_sign(units) + jax.nn.logsumexp(units, 1, keepdims=True)
        outputs = units.reshape(observations.shape[0], 56) @ last
        return outputs[:, :48], outputs[:, 48]

    return from_onnx(to_onnx(policy, [("batch", 112)]), objective="margin")


ACTIVATIONS = "ReLU ReLU6 LeakyReLU PReLU ELU CELU SELU GELU SiLU Mish Tanh Sigmoid LogSigmoid Hardtanh Hardsigmoid"
ACTIVATIONS += " Hardswish Softplus Softsign Tanhshrink Softshrink Hardshrink GLU Dropout"

MODULES = {
    "activations": lambda: each(
        (4, 6),
        *(getattr(nn, name)() for name in ACTIVATIONS.split()),
        *(nn.GELU("tanh"), nn.ELU(0.4), nn.CELU(2.0), nn.LeakyReLU(0.3), nn.PReLU(4), nn.Softplus(3)),
        *(nn.Softmax(1), nn.Softmin(2), nn.LogSoftmax(1), nn.LogSoftmax(-1)),
    ),
    "arithmetic": lambda: on(
        (3, 4),
        lambda x: [
            *(x.sin(), x.cos(), x.atan(), x.exp(), x.erf(), x.abs().log1p(), (x * x + 1).rsqrt(), x**3, x.sign()),
            *((x.abs() + 1).reciprocal(), x.clamp(min=0.2), x.clamp(max=0.1), x.maximum(-x), x.minimum(x[:, :1])),
            *(x.masked_fill(x < 0, -torch.inf).isinf(), x.sqrt().isnan(), x.sqrt().nan_to_num(3.0)),
        ],
    ),
    "integers and comparisons": lambda: Module(
        lambda x: [
            *((x * 4).round(), (x * 3).floor(), (x * 3).ceil(), (x * 3).long(), x.bool(), x % 0.75, x.fmod(0.75)),
            *((counts(x) - 9) // 4, (counts(x) - 9).div(4, rounding_mode="trunc"), (counts(x) - 9) % 4, counts(x) / 5),
            *((counts(x) * 1_000_003 * 4099).sum(1) % 97, x * 8 / 10 >= 0.3, (x <= 0) ^ (x != 1), (x > 0) | (x == -1)),
            *(torch.where(x > 0, x, x - 2), (x > 0).sum(1), (x > 1).any(1), x.double().mul(0.1)),
        ]
    ),
    "reductions": lambda: on(
        (3, 4, 5),
        lambda x: [
            *(x.sum(1), x.sum((1, 3), keepdim=True), x.mean(-1), x.mean((2, 3)), x.amax((1, 2)), x.amin(2)),
            *(*x.max(2), *x.min(-1, keepdim=True), x.prod(1), x.logsumexp(2), x.std(3), x.var((1, 2), correction=0)),
            *(x.norm(dim=2), x.norm(p=1, dim=1), f.normalize(x, dim=-1), x.cumsum(2), x.relu().argmin(1)),
        ],
    ),
    "products": lambda: on(
        (4, 4),
        lambda x, plain: [
            *(
                x @ x.transpose(1, 2),
                x[:, None] @ x[:, :, :, None],
                x @ plain.weight[0],
                plain.weight[1] @ x,
                plain(x[:, 0]),
            ),
            torch.addmm(x[:, 1], x[:, 0], plain.weight, beta=0.5, alpha=2),
            *(torch.einsum("bij,bkj->bki", x, x), torch.einsum("...i,oi->...o", x, plain.weight)),
            *(torch.einsum("bi,ij,bk->bjk", x[:, 0], plain.weight, x[:, 1]), torch.einsum("bii->b", x)),
            *(torch.einsum("...ij,...jk", x, x), torch.einsum("bi,bj->bij", x[:, 0], x[:, 1])),
        ],
        nn.Linear(4, 4, bias=False),
    ),
    "moving": lambda: on(
        (6, 8),
        lambda x: [
            *(
                x.transpose(1, 2).reshape(-1, 6, 8) * x,
                x[:, 1::2, -3:],
                x.flip(1),
                x.roll(2, 2),
                x[:, [4, 0, 1]],
                x.repeat(1, 2, 1),
            ),
            *(*x.chunk(3, 2), *x.split([1, 5], 1), torch.stack(x.unbind(1)[::-1], 2), x.tril(), x[:, :0].sum(1)),
            *(f.pad(x, (1, 2)), f.pad(x, (-1, 1, 1, 0), value=3), f.pad(x, (2, 1), "reflect"), *assigned(x)),
            *(f.pad(x, (1, 1), "circular"), x.repeat_interleave(2, 1), f.interpolate(x, scale_factor=2)),
            *(x.view(x.shape[0], -1, 48).squeeze(1), f.pixel_shuffle(x.view(-1, 4, 3, 4), 2), x[:, [0, 2], [1, 5]]),
        ],
    ),
    "look-ups": lambda: Module(
        lambda x, table: [
            *(table(counts(x)), table(counts(x)[:, 0]), table(torch.arange(6)) * x[:, :5, None].transpose(1, 2)),
            *(f.one_hot(counts(x), 25), x.gather(1, counts(x)), table.weight.T[:, counts(x) - 9].transpose(0, 1)),
            (x[:, :6] > 0).long().gather(1, (x[:, :6] > 0).long()),
            x.view(-1, 4, 28).gather(2, counts(x)[:, :, None]),
        ],
        nn.Embedding(25, 5),
    ),
    "normalisation": lambda: each(
        (6, 4),
        *(nn.LayerNorm(4), nn.LayerNorm((6, 4), 0.1, bias=False), nn.LayerNorm(4, elementwise_affine=False)),
        *(nn.BatchNorm1d(6), nn.GroupNorm(2, 6), nn.InstanceNorm1d(6, affine=True)),
        nn.Sequential(nn.Flatten(), nn.BatchNorm1d(24, 0.1)),
        Module(lambda x: x * (x.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt()),
    ),
    "in one dimension": lambda: each(
        (4, 7),
        *(nn.Conv1d(4, 5, 1), nn.Conv1d(4, 6, 3, 2, 2, 2, 2, bias=False), nn.Conv1d(4, 3, 4, padding="same")),
        *(nn.Conv1d(4, 4, 3, padding=1, groups=4, padding_mode="circular"), nn.ConvTranspose1d(4, 6, 3, 2, 1, 1, 2)),
        *(nn.MaxPool1d(2), nn.MaxPool1d(2, 2, 1, ceil_mode=True), nn.MaxPool1d(3, 3, ceil_mode=True)),
        *(nn.AvgPool1d(3, 2, 1), nn.AvgPool1d(2, ceil_mode=True), nn.AvgPool1d(4, 3, 1, True, False)),
        *(nn.AdaptiveAvgPool1d(1), nn.AdaptiveMaxPool1d(1)),
    ),
    "in two and three": lambda: each(
        (4, 4, 6),
        *(nn.Conv2d(4, 5, 3, padding=1), nn.Conv2d(4, 6, (2, 3), (1, 2), (1, 0), (2, 1), 2)),
        nn.Sequential(nn.Conv2d(4, 3, 2, padding="same"), nn.BatchNorm2d(3), nn.ReLU(), nn.BatchNorm2d(3)),
        *(nn.ConvTranspose2d(4, 2, (2, 3), (2, 1), dilation=(1, 2)), nn.MaxPool2d(2, 1, 1, (1, 2)), nn.AvgPool2d(2)),
        *(nn.AdaptiveAvgPool2d(1), nn.AdaptiveMaxPool2d(1)),
        nn.Sequential(nn.Unflatten(1, (1, 4)), nn.Conv3d(1, 2, 2, padding=1)),
    ),
    "attention": lambda: on(
        (6, 8),
        attention,
        nn.MultiheadAttention(8, 2, batch_first=True),
        nn.MultiheadAttention(8, 4, kdim=5, vdim=3, add_bias_kv=True, batch_first=True),
    ),
    "transformers": lambda: each((6, 8), encoder(), encoder(norm_first=True, activation="gelu")),
}
