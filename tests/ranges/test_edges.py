"""What the sweep's random points miss."""

import numpy as np
import pytest

from language.programs import built, f32, same, zeros

SOURCE = """
kernel size(v: vec2[n], y: mut f32[n], unit: mut vec2[n]) for i in 0..n {
    (y[i], unit[i]) = (length(v[i]), normalize(v[i]));
}
kernel mix(a: f32[n], b: f32[n], t: f32, y: mut f32[n]) for i in 0..n { y[i] = lerp(a[i], b[i], t); }
kernel det<N: 3 | 4 | 5>(a: mat<f32, N, N>[n], y: mut f32[n]) for i in 0..n { y[i] = determinant(a[i]); }
"""


def test_a_direction_survives_a_length_that_does_not_fit(device):
    m, v = built(SOURCE, device, grad=True), f32([[3e38, 3e38], [0, 0], [3e-38, 4e-38], [np.inf, 1]])
    m.size(v, y := zeros(4), unit := zeros(4, 2))
    m.size.grad(v, y, unit, grads={"v": (dv := zeros(4, 2)), "y": f32([1, 1, 1, 0])})
    np.testing.assert_allclose(y, [np.inf, 0, 5e-38, np.inf], rtol=1e-6)
    np.testing.assert_allclose([unit[:3], dv[:3]], [[[0.5**0.5] * 2, [0, 0], [0.6, 0.8]]] * 2, rtol=1e-6)


def test_lerp_is_exact_at_its_ends_and_between_equals(device):
    m, a, b = built(SOURCE, device, grad=True), f32([1e8, 0.7, -3e38, 0.3]), f32([1, 1e-9, 3e38, 0.3])
    for t, expected in ((0, a), (1, b)):
        m.mix(a, b, t, y := zeros(4))
        same(y, expected)
    m.mix(a, b, 0.75, y)
    assert y[2] == pytest.approx(1.5e38) and y[3] == a[3]


@pytest.mark.parametrize("size", [3, 4, 5])
def test_determinants_of_thin_singular_and_unevenly_scaled_matrices(device, size):
    v, whole = np.arange(1, size + 1) / size, np.arange(size * size).reshape(size, size) ** 2 % 7
    uneven = np.diag([1e30, 1e-25, 1e-25, 1, 1][:size])
    a = f32([np.outer(v, v) + 1e-4 * np.eye(size), whole, uneven, uneven[::-1], 0 * whole, np.ones((size, size))])
    built(SOURCE, device, grad=True).det(a, y := zeros(6))
    np.testing.assert_allclose(y, np.linalg.det(a.astype(float)), rtol=1e-2)


SUMS = """
kernel one(x: f16[n], y: mut f16[m]) for i in 0..n { y[0] += x[i]; }
kernel scattered(x: f16[n], y: mut f16[m]) for i in 0..n { y[i % 2 - 1] += x[i]; y[i % 2 * m] += x[i]; }
kernel owned(x: f16[n], y: mut f16[m]) { for k in 0..n { y[0] += x[k]; } }
kernel moving(x: f16[n], y: mut f16[m]) { y[1] = 8; for k in 0..n { y[k % 2] += x[k]; } y[2] = y[1]; }
kernel unrolled(x: f16[n], y: mut f16[m]) { y[0] = 2048; @unroll for k in 0..4 { y[0] += x[k]; } }
kernel counted(x: f16[n], y: mut f16[m]) for i in 0..n { if atomic_add(y[0], x[i]) < 0 { y[1] = 1; } }
kernel group(x: f16[n], y: mut f16[m]) for t in threads(8) {
    shared total: f16[1];
    for k in t..n step 8 { total[0] += x[k]; }
    barrier();
    if t == 0 { y[0] = total[0]; }
}
"""
TOTALS = {
    "one": [6000, 0, 0], "owned": [6000, 0, 0], "moving": [3000, 3008, 3008], "unrolled": [2052, 0, 0],
    "counted": [6000, 0, 0], "group": [6000, 0, 0],
}  # fmt: skip


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize("cells", [3, 1 << 21])
def test_sums_into_half_precision_cells_do_not_stall(device, optimise, cells):
    m, x = built(SUMS, device, optimise=optimise), np.ones(6000, np.float16)
    for name, expected in TOTALS.items():
        m[name](x, y := np.zeros(cells, np.float16))
        same(y[:3], expected, name)
    with pytest.raises(IndexError, match="out of range for 'y'"):
        m.scattered(x, y := np.zeros(cells, np.float16))
    assert (y[0], y[-1], np.count_nonzero(y)) == (6000, 3000, 2)


def test_many_cells_of_a_sliver(device):
    source = "kernel k(at: ivec2[n], y: mut f16[h, w]) for i in 0..n { y[at[i]] += 1; }"
    at = np.random.default_rng(0).integers(-20, 20, (5000, 2), np.int32)
    built(source, device).k(at, y := np.ones((2048, 1024), np.float16))
    np.add.at(expected := np.ones(y.shape), tuple(at.T), 1)
    same(y, expected)
