"""What the library's tests share: seeded properties, awkward inputs, and a check of derivatives."""

import os
from functools import cache
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

import kcc

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100 if os.environ.get("KCC_ALL") else 20,
    suppress_health_check=list(HealthCheck),
)
generators = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.sampled_from([0, 1, 2, 31, 32, 33, 257, 1025, 3328, 3329, 3839, 3840, 3841, 8200]) | st.integers(0, 300)
"""Around the ends of the library's tiles and levels."""
_modules = {}


def wrapped(name, device, *only, **options):
    """`NAME.k` beside this file, or its first paragraph and those that have these items."""
    key = name, str(device), only, str(options)
    if key not in _modules:
        head, *items = Path(__file__).with_name(f"{name}.k").read_text().split("\n\n")
        kept = [item for item in items if not only or any(f" {each}(" in item or f" {each}<" in item for each in only)]
        _modules[key] = kcc.compile("\n".join([head, *kept]), device=device, **options)
    return _modules[key]


def floats(random, shape, dtype=np.float32):
    return random.normal(size=shape).astype(dtype)


def segments(random, n):
    """Some are empty, and they need not cover the array."""
    return np.sort(random.integers(0, n + 1, random.integers(1, 12))).astype(np.int32)


def check_derivatives(kernel, inputs, outputs, others=None, step=1e-6, tolerance=1e-6):
    """The tangent and the adjoint against differences, and the second derivative against differences of the adjoint."""
    random, device = np.random.default_rng(1), kernel.device
    moves, seeds = ({x: floats(random, np.shape(y), float) for x, y in each.items()} for each in (inputs, outputs))

    def arrays(values):
        return {x: kcc.array(np.array(y, float), device=device, requires_grad=True) for x, y in values.items()}

    def run(distance):
        given = arrays(outputs | {name: value + distance * moves[name] for name, value in inputs.items()})
        weights, total = arrays(seeds), kcc.zeros((), float, device)
        with kcc.Tape() as tape:
            kernel(**given, **others or {})
            for name in outputs:
                _weighted(device)(given[name].reshape(-1), weights[name].reshape(-1), total)
        tape.backward(total)
        return total.item(), {name: given[name].grad.numpy() for name in inputs}, (tape, total, given)

    def agree(found, expected, what):
        np.testing.assert_allclose(found, expected, 0, tolerance * (1 + np.abs(expected).max(initial=0)), err_msg=what)

    (ahead, later, _), (behind, earlier, _), (_, gradient, (tape, total, given)) = map(run, (step, -step, 0))
    slope = (ahead - behind) / (2 * step)
    agree(sum(np.vdot(gradient[name], moves[name]) for name in inputs), slope, "the adjoint")
    tangents = arrays({name: 0 * value for name, value in seeds.items()} | moves)
    kernel.jvp(**arrays(outputs | inputs), **others or {}, tangents=tangents)
    agree(sum(np.vdot(tangents[name].numpy(), seeds[name]) for name in outputs), slope, "the tangent")
    products = tape.hvp(total, {given[name]: moves[name] for name in inputs})
    for name in inputs:
        agree(products[given[name]].numpy(), (later[name] - earlier[name]) / (2 * step), f"second order in {name}")


@cache
def _weighted(device):
    source = "kernel k(a: f64[n], w: nograd f64[n], out: mut f64[]) for i in 0..n { out[] += a[i] * w[i]; }"
    return kcc.compile(source, second=True, device=device, optimise=False).k


def differentiable(name, *only):
    """In `f64` on the CPU, with every derivative."""
    return wrapped(name, "cpu", *only, second=True, optimise=False, defines={"real": "f64"})
