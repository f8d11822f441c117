"""Kernels that are hard to differentiate, each kind once: the adjoint and the tangent against central differences."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import kcc
from case_files import with_one_kernel
from kcc.diagnostics import Source
from kcc.direct import build_and_load
from kcc.options import Options

SOURCE = Path(__file__).with_name("hard.k")
ROWS, COLUMNS = 5, 6
STEPS = (0, 1, 17, 40, 333)


def arguments(dtype):
    random = np.random.default_rng(7)
    x, y = (random.uniform(0.2, 1, (ROWS, COLUMNS)).astype(np.float32).astype(dtype) for _ in range(2))
    return np.array(STEPS, np.int32), x, y


@cache
def jacobians(name):
    """Of `y` after the launch, in `x` and in `y` before it."""
    source = Source(name, name, with_one_kernel(SOURCE, name))
    found, reference = [], build_and_load(source, Options(optimise=False, widen=True), "cpu")[name]
    for place in (1, 2):
        columns = []
        for cell in np.ndindex(ROWS, COLUMNS):
            sides = []
            for step in (1e-7, -1e-7):
                args = arguments(float)
                args[place][cell] += step
                reference(*args)
                sides.append(args[2].ravel())
            columns.append((sides[0] - sides[1]) / 2e-7)
        found.append(np.stack(columns, 1))
    return found


NAMES = [line.split()[1].partition("(")[0] for line in SOURCE.read_text().splitlines() if line.startswith("kernel")]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.sampled(4)
def test_adjoint_and_tangent(name, device):
    kernel = kcc.compile(with_one_kernel(SOURCE, name), forward=True, device=device)[name]
    by_x, by_y = jacobians(name)
    assert np.abs(by_x).max() > 1e-3
    seed, along_x, along_y = np.random.default_rng(1).uniform(-1, 1, (3, ROWS, COLUMNS)).astype(np.float32)

    def assert_close(found, expected):
        np.testing.assert_allclose(found.ravel(), expected, atol=3e-4 * max(1, np.abs(expected).max()))

    args, grads = arguments(np.float32), {"x": np.ones_like(seed), "y": seed.copy()}
    kernel.grad(*args, grads=grads)
    assert_close(grads["x"], 1 + seed.ravel() @ by_x)
    assert_close(grads["y"], seed.ravel() @ by_y)
    for after, before in zip(args, arguments(np.float32), strict=True):
        np.testing.assert_array_equal(after, before)

    tangents = {"x": along_x, "y": along_y.copy()}
    kernel.jvp(*args, tangents=tangents)
    assert_close(tangents["y"], by_x @ along_x.ravel() + by_y @ along_y.ravel())
