"""The ops of ml.k: for each, its inputs and its form in PyTorch. Tensors are made on PyTorch's default device."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import randn
from torch.nn import functional


@dataclass
class Op:
    inputs: dict
    wrt: list[str]
    reference: Callable
    out: str = "y"
    rival: str = ""
    """A faster way to run the reference: `compiled` or `bf16`."""
    parts: tuple[str, ...] = ()
    """Some of `wrt`, joined by `+`, whose gradients are worth timing alone."""


def xent(small):
    rows, classes = (16, 1000) if small else (4096, 32000)
    target = torch.randint(classes, (rows,))
    target[::7] = -100

    def reference(logits, target):
        return functional.cross_entropy(logits, target, reduction="none")

    return Op({"logits": 3 * randn(rows, classes), "target": target}, ["logits"], reference, "loss", "compiled")


def rmsnorm(small):
    rows, d = (32, 300) if small else (16384, 4096)

    def reference(x, w):
        return functional.rms_norm(x, (d,), w, 1e-6)

    return Op({"x": randn(rows, d), "w": randn(d)}, ["x", "w"], reference, rival="compiled", parts=("x",))


def swiglu(small):
    shape = (32, 300) if small else (8192, 11008)
    return Op({"a": randn(shape), "b": randn(shape)}, ["a", "b"], lambda a, b: functional.silu(a) * b, rival="compiled")


def rms_swiglu(small):
    rows, d = (32, 300) if small else (16384, 4096)

    def reference(x, gate, w):
        return functional.rms_norm(x, (d,), w, 1e-6) * functional.silu(gate)

    inputs = {"x": randn(rows, d), "gate": randn(rows, d), "w": randn(d)}
    return Op(inputs, list(inputs), reference, rival="compiled")


def grid_sample(small):
    n, channels, side = (2, 3, 16) if small else (16, 32, 256)
    line = torch.linspace(-1, 1, side)
    grid = torch.stack(torch.meshgrid(line, line, indexing="xy"), -1) + 4 / side * randn(n, side, side, 2)
    inputs = {"x": randn(n, channels, side, side), "grid": grid.contiguous()}
    return Op(inputs, list(inputs), lambda x, grid: functional.grid_sample(x, grid, align_corners=False))


def hash_encode(small):
    n, cells = (200, 1 << 10) if small else (1 << 18, 1 << 19)
    corners = torch.tensor([[corner & 1, corner >> 1 & 1, corner >> 2] for corner in range(8)])
    base = (torch.arange(16) * cells)[:, None]

    def reference(x, table, res):
        scaled = x[:, None] * res[:, None]  # n, levels, 3
        fraction = (scaled - scaled.floor())[:, :, None]
        cell = scaled.floor().long()[:, :, None] + corners
        slot = ((cell[..., 0] ^ cell[..., 1] * 2654435761 ^ cell[..., 2] * 805459861) & (cells - 1)) + base
        weight = torch.where(corners == 1, fraction, 1 - fraction)
        found = table.view(-1, 2).index_select(0, slot.view(-1)).view(n, 16, 8, 2)
        return ((weight[..., 0] * weight[..., 1] * weight[..., 2])[..., None] * found).sum(2)

    inputs = {"x": torch.rand(n, 3), "table": randn(16, cells, 2), "res": (16 * 1.38 ** torch.arange(16.0)).floor()}
    return Op(inputs, ["table"], reference, rival="compiled")


def hash_mlp(small):
    encoding = hash_encode(small)

    def reference(x, table, res, w1, w2):
        return functional.relu(encoding.reference(x, table, res).flatten(1) @ w1.T) @ w2.T

    inputs = encoding.inputs | {"w1": 0.2 * randn(32, 32), "w2": 0.2 * randn(4, 32)}
    return Op(inputs, ["table", "w1", "w2"], reference, rival="compiled", parts=("table", "w1+w2"))


def dwconv(small):
    n, channels, side = (2, 4, 12) if small else (64, 96, 56)

    def reference(x, f):
        return functional.conv2d(x, f[:, None], padding=3, groups=channels)

    inputs = {"x": randn(n, channels, side, side), "f": 0.1 * randn(channels, 7, 7)}
    return Op(inputs, ["x", "f"], reference, rival="bf16", parts=("x", "f"))


def selective_scan(u, delta, A, B, C, skip):
    dt = functional.softplus(delta)
    decays, pushes = torch.exp(dt[..., None] * A), (dt * u)[..., None] * B[:, :, None]
    state, states = torch.zeros_like(decays[:, 0]), []
    for decay, push in zip(decays.unbind(1), pushes.unbind(1), strict=True):
        state = torch.addcmul(push, decay, state)
        states.append(state)
    return (torch.stack(states, 1) * C[:, :, None]).sum(-1) + skip * u


def scan(small):
    batch, n, d = (2, 40, 24) if small else (8, 1024, 1536)
    inputs = {"u": randn(batch, n, d), "delta": randn(batch, n, d) - 2, "A": -torch.rand(d, 16) * 4 - 0.1}
    inputs |= {"B": randn(batch, n, 16), "C": randn(batch, n, 16), "skip": randn(d)}
    return Op(inputs, list(inputs), selective_scan, parts=("u+delta",))


def conv3(small):
    n, channels, side = (2, 4, 12) if small else (32, 64, 56)
    inputs = {"x": randn(n, channels, side, side), "f": 0.05 * randn(channels, channels, 3, 3)}
    return Op(inputs, ["x", "f"], lambda x, f: functional.conv2d(x, f, padding=1), rival="bf16", parts=("x", "f"))


def flash(small):
    heads, n = (2, 100) if small else (64, 1024)

    def reference(q, k, v):
        return functional.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0]

    return Op({name: randn(heads, n, 64) for name in "qkv"}, list("qkv"), reference, "o", "bf16", ("q",))


OPS = {"xent": xent, "xent_online": xent} | {
    op.__name__: op
    for op in (rmsnorm, swiglu, rms_swiglu, grid_sample, hash_encode, hash_mlp, dwconv, scan, conv3, flash)
}
