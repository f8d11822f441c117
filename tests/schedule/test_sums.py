"""Sums that many threads share are accurate, and the source's own keep their order."""

import numpy as np
import pytest

from language.programs import built, same, zeros

SHARED = """
kernel weights(x: f32[n], y: mut f32[m]) for i in 0..n {
    if x[i] < 0 { return; }
    for j in 0..m { y[j] += x[i] * f32(j + 1); }
}
kernel table(x: f32[n], y: mut f32[m]) for i in 0..n { y[i32(x[i] * f32(i % 7) * 10) % m] += x[i]; }
kernel rows(x: f32[m, n], y: mut f32[m]) for r in 0..m, i in 0..n { y[r] += x[r, i]; }
kernel columns(x: f32[n, m], y: mut f32[m]) for i in 0..n, c in 0..m { y[c] += x[i, c]; }
kernel halves(x: f32[n], y: mut f16[m]) for i in 0..n { y[i % m] += f16(x[i]); }
"""

ORDERED = """
kernel along(x: f32[rows, n], y: mut f32[rows]) for r in 0..rows { var s = 0.0; for j in 0..n { s += x[r, j]; } y[r] =
s; } kernel into(x: f32[rows, n], y: mut f32[rows]) for r in 0..rows { for j in 0..n { y[r] += x[r, j]; } } kernel
down(x: f32[n, rows], y: mut f32[rows]) for r in 0..rows { var s = 0.0; for j in 0..n { s += x[j, r]; } y[r] += s; }
@reorder kernel free(x: f32[rows, n], y: mut f32[rows]) for r in 0..rows { var s = 0.0; for j in 0..n { s += x[r, j]; }
y[r] = s;
}"""


@pytest.mark.parametrize("stride", [1, 2])
def test_sixteen_million_terms(fast_device, stride):
    """Added one by one, they would stop growing."""
    module, n, term = built(SHARED, fast_device), 1 << 24, np.float32(0.1)
    x, total = np.full(n * stride, term)[::stride], n * float(term)
    picked = (term * (np.arange(n) % 7).astype(np.float32) * np.float32(10)).astype(int) % 2
    for kernel, given, expected in [
        (module.weights, x, [total, 2 * total]),
        (module.table, x, np.bincount(picked) * float(term)),
        (module.rows, x.reshape(2, -1), [total / 2] * 2),
        (module.columns, x.reshape(-1, 2), [total / 2] * 2),
    ]:
        y = zeros(2)
        kernel(given, y)
        np.testing.assert_allclose(y, expected, rtol=1e-4)


def test_a_shared_sum_in_half_precision_is_taken_in_single(device):
    y = np.ones(2, np.float16)
    built(SHARED, device).halves(np.ones(8190, np.float32), y)
    same(y, 4096)


@pytest.mark.parametrize("n", [5, 24, 77, 300])
def test_a_forward_sum_keeps_its_order(device, n):
    random, module = np.random.default_rng(n), built(ORDERED, device)
    x = (random.normal(size=(19, n)) * 10.0 ** random.integers(-4, 5, (19, n))).astype(np.float32)
    for kernel, given in ((module.along, x), (module.into, x), (module.down, x.T.copy())):
        y = zeros(19)
        kernel(given, y)
        same(y, np.cumsum(x, 1)[:, -1])
    module.free(x, y)
    assert (np.abs(y - x.sum(1, float)) <= 1e-5 * np.abs(x).sum(1)).all()


@pytest.mark.parametrize("grid", ["", "for _ in 0..1"])
def test_a_single_point_is_run_only_once(device, grid):
    m = built(f"kernel k(x: f32[n], y: mut f32[1]) {grid} {{ for j in 0..n {{ y[0] += x[j]; }} }}", device)
    for length in (5, 200, 6000):
        m.k(np.ones(length, np.float32), y := np.ones(1, np.float32))
        assert y[0] == 1 + length


@pytest.mark.parametrize(
    ("by", "combine"),
    [("add", np.add), ("xor", np.bitwise_xor), ("or", np.bitwise_or), ("and", np.bitwise_and), ("max", np.maximum)],
)
def test_a_constant_counts_once_when_a_reduction_is_cut_into_parts(device, by, combine):
    body = f"atomic_{by}(y[0], 9); for j in 0..n {{ atomic_{by}(y[1], x[j]); }}"
    m = built(f"@reorder kernel k(x: i32[n], y: mut i32[2]) for _ in 0..1 {{ {body} }}", device)
    for length in (100, 1024, 1536):
        m.k(x := np.arange(length, dtype=np.int32) * 14 + 1, y := np.full(2, 5, np.int32))
        assert y.tolist() == [combine(5, 9), combine.reduce(x, initial=5)]
