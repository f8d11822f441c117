"""Slices, and local arrays whose size is a dimension."""

import numpy as np
import pytest

from language.programs import built, close, f32, randoms, same, zeros

SOURCE = """
fn total(x: f32[n]) -> f32 { var sum = 0.0; for j in 0..n { sum += x[j]; } return sum; }
fn scale(x: mut f32[n], by: f32) { for j in 0..n { x[j] *= by; } }

kernel views(x: f32[h, w], a: i32, b: i32, out: mut f32[5], y: mut f32[h, w]) {
    let inner = x[1.., ..-1];
    out = [total(x[0, a..b]), total(x[.., a]), total(inner[.., -1]), total(x[1][b..a]), inner[0, 0]];
    scale(y[1..3, 2], 10);
}

kernel values(x: f32[_], m: mut mat3[n], v: mut vec4[n]) for i in 0..2 {
    let p = x[3 * i..3 * i + 3];
    m[i][.., 1] = vec3(p[0], p[1], p[2]);
    var w = vec4(1, 2, 3, 4);
    w[i..i + 2] = m[i][1.., 1];
    v[i] = w;
    v[i][2..] += m[i][..2, ..2] @ vec2(0, 1);
}

kernel cumulative(x: f32[n, d], y: mut f32[n, d]) for i in 0..n {
    var row: f32[d + 1];
    for j in 0..d { row[j + 1] = sin(row[j]) + x[i, j]; }
    for j in 0..d { y[i, j] = row[d - j] * total(row); }
}
"""


@pytest.fixture
def m(device):
    return built(SOURCE, device, grad=True)


def test_slices_of_arrays_are_views(m):
    x, y = randoms(3, 4), randoms(3, 4, seed=1)
    expected = y.copy()
    expected[1:3, 2] *= 10
    m.views(x, 1, 3, out := zeros(5), y)
    close(out, [x[0, 1:3].sum(), x[:, 1].sum(), x[1:, -2].sum(), 0, x[1, 0]])
    close(y, expected)
    m.views.grad(x, 1, 3, out, y, grads={"x": (dx := zeros(3, 4)), "out": f32([1, 10, 100, 1000, 10000])})
    same(dx, [[0, 11, 1, 0], [10000, 10, 100, 0], [0, 10, 100, 0]])


def test_a_slice_out_of_range_is_a_fault(m):
    with pytest.raises(IndexError, match=r"<source>:7:.*'x'|<source>:7:.*x\["):
        m.views(randoms(3, 4), 1, 5, zeros(5), zeros(3, 4))


def test_slices_of_vectors_and_matrices(m):
    m.values(f32([5, 6, 7, 8, 9, 10]), matrices := zeros(2, 3, 3), v := zeros(2, 4))
    same(matrices[:, :, 1], [[5, 6, 7], [8, 9, 10]])
    same(v, [[6, 7, 8, 10], [1, 9, 18, 13]])


def cumulative(x):
    row = np.zeros((len(x), x.shape[1] + 1))
    for j in range(x.shape[1]):
        row[:, j + 1] = np.sin(row[:, j]) + x[:, j]
    return row[:, :0:-1] * row.sum(1, keepdims=True)


@pytest.mark.parametrize("shape", [(3, 5), (70, 1), (2, 0)])
def test_a_local_array_sized_by_a_dimension(m, shape):
    x, seed, direction = randoms(*shape), randoms(*shape, seed=1), randoms(*shape, seed=2).astype(float)
    m.cumulative(x, y := zeros(*shape))
    close(y, cumulative(x))
    m.cumulative.grad(x, y, grads={"x": (dx := zeros(*shape)), "y": seed.copy()})
    slope = np.vdot(seed, cumulative(x + 1e-6 * direction) - cumulative(x - 1e-6 * direction)) / 2e-6
    close(np.vdot(dx, direction), slope, 1e-4)
