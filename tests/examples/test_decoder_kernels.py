"""The decoder's general kernels against NumPy, on views, mixed dtypes and sizes at the edges of their tiles."""

from functools import cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

import kcc

SOURCE = Path(__file__).parents[2] / "examples" / "decoder" / "general.k"
DTYPES = {"f32": np.float32, "f16": np.float16, "bf16": bfloat16, "i8": np.int8}
VIEWS = ("whole", "offset", "window", "transposed", "reversed")
SIZES = [(0, 3), (3, 0), (1, 1), (5, 7), (33, 257)]


@cache
def build(device, left="f32", right="bf16"):
    return kcc.compile(SOURCE, device=device, defines={"left": left, "right": right})


@pytest.fixture
def m(fast_device):
    return build(fast_device)


def whole_numbers(shape, dtype, seed=0):
    """Every dtype holds them, and `f32` holds their sums, so that results are exact."""
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


class Placed:
    """Data as a view of a larger array on a device. `read` checks that nothing outside the view has changed."""

    def __init__(self, data, kind, device):
        padded, self._cut = {
            "whole": (data.shape, lambda x: x),
            "offset": (data.size + 2, lambda x: x[1:-1].reshape(data.shape)),
            "window": (tuple(n + 3 for n in data.shape), lambda x: x[(slice(1, -2),) * data.ndim]),
            "transposed": (tuple(n + 1 for n in data.shape[::-1]), lambda x: x[(slice(1, None),) * data.ndim].T),
            "reversed": (tuple(2 * n for n in data.shape), lambda x: x[(slice(None, None, -2),) * data.ndim]),
        }[kind]
        self._host = np.full(padded, 77, data.dtype)
        self._cut(self._host)[...] = data
        self._base = kcc.array(self._host, device=device)
        self.view = self._cut(self._base)

    def read(self):
        now = self._base.numpy()
        self._cut(self._host)[...] = self._cut(now)
        assert now.tobytes() == self._host.tobytes()
        return self._cut(now).astype(np.float32)


def launch(kernel, device, kinds, *arguments):
    """The inputs are views of the first kind, and the last argument of the second. Returns what that then holds."""
    *inputs, last = arguments
    output = Placed(last, kinds[1], device)
    kernel(*(Placed(x, kinds[0], device).view if np.ndim(x) else x for x in inputs), output.view)
    return output.read()


every_view = pytest.mark.parametrize("kinds", [*((kind, kind) for kind in VIEWS), *pairwise(VIEWS)], ids="-".join)


@every_view
def test_gather(m, kinds):
    for (n, width), dtype in product(SIZES, (np.float32, bfloat16, np.int8)):
        table, rows = whole_numbers((10, width), dtype), whole_numbers(n, np.int32)
        out = launch(m.gather, m.device, kinds, table, rows, np.ones((n, width), np.float32))
        assert_array_equal(out, table[rows].astype(np.float32))


@every_view
def test_scatter_add(m, kinds):
    for (n, width), dtype in product(SIZES, (np.float32, bfloat16)):
        values, rows = whole_numbers((n, width), dtype), whole_numbers(n, np.int32) // 3
        table = whole_numbers((4, width), np.float32, 1)
        out = launch(m.scatter_add, m.device, kinds, values, rows, table)
        np.add.at(table, rows, values.astype(np.float32))
        assert_array_equal(out, table)


@every_view
def test_copy_at(m, kinds):
    for (n, width), dtype, offset in product(SIZES, (np.float32, bfloat16), (0, 3)):
        source, target = whole_numbers((2, n, width), np.float32) / 7, whole_numbers((2, n + 3, width), dtype, 1)
        out = launch(m.copy_at, m.device, kinds, source, np.array(offset, np.int32), target)
        target[:, offset : offset + n] = source
        assert_array_equal(out, target.astype(np.float32))


def test_a_graph_reads_the_offset_at_each_replay(m):
    source, offset = kcc.ones((1, 2, 1), device=m.device), kcc.zeros((), np.int32, m.device)
    target = kcc.zeros((1, 7, 1), device=m.device)
    with kcc.capture(m.device) as graph:
        m.copy_at(source, offset, target)
    for start in (1, 5):
        offset.fill(start)
        graph.replay()
    assert target.numpy().ravel().tolist() == [0, 1, 1, 0, 0, 1, 1]


def test_a_row_or_an_offset_out_of_range_is_an_error(m):
    x, row = np.zeros((2, 3), np.float32), np.array([0, 2], np.int32)
    for kernel, arguments in [
        (m.gather, (x, row)),
        (m.scatter_add, (x, row)),
        (m.copy_at, (x[None], np.array(1, np.int32))),
        (m.copy_at, (x[None], np.array(-1, np.int32))),
    ]:
        with pytest.raises(IndexError, match=r"general\.k"):
            kernel(*arguments, np.zeros_like(arguments[0]))


@every_view
def test_power(m, kinds):
    bases = [0, -0.0, 1, -1, -2, 0.5, 3, 1e6, np.inf, -np.inf, np.nan]
    pairs = np.array(list(product(bases, [0, 1, -1, 2, 3, -3, 0.5, -0.984375, 200, np.inf, -np.inf, np.nan])))
    for n, dtype in product((0, 1, len(pairs)), (np.float32, bfloat16)):
        base, exponent = pairs[:n, 0].astype(dtype), pairs[:n, 1].astype(np.float32)
        with np.errstate(all="ignore"):
            expected = (base.astype(np.float64) ** exponent).astype(np.float32)
        assert_allclose(launch(m.power, m.device, kinds, base, exponent, np.ones(n, np.float32)), expected, rtol=1e-6)


@every_view
@pytest.mark.parametrize(("left", "right"), [("f32", "bf16"), ("f16", "i8")])
def test_matmul(fast_device, kinds, left, right):
    matmul, tile = build(fast_device, left, right).matmul, 64
    sizes = [(0, 2, 2), (2, 0, 2), (2, 3, 0), (1, 1, 1), (tile, tile - 1, 16), (3, tile + 1, 17), (tile + 1, 5, 47)]
    for (rows, columns, terms), accumulate in product(sizes, (False, True)):
        a, b = whole_numbers((rows, terms), DTYPES[left]), whole_numbers((columns, terms), DTYPES[right], 1)
        scale, old = whole_numbers(columns, np.float32, 2) / 4, whole_numbers((rows, columns), np.float32, 3)
        out = launch(matmul, fast_device, kinds, a, b, scale, accumulate, old if accumulate else old * np.nan)
        assert_array_equal(out, a.astype(float) @ b.astype(float).T * scale + old * accumulate)


def test_an_infinity_in_the_last_term_stays_in_its_own_row(m):
    a, out = np.array([[1, 1, np.inf], [1, 2, 3]], np.float32), np.zeros((2, 1), np.float32)
    m.matmul(a, np.ones((1, 3), bfloat16), np.ones(1, np.float32), False, out)
    assert out.tolist() == [[np.inf], [6]]
