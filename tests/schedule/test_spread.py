"""Lists of awkward lengths, which a GPU walks with several threads per row."""

import numpy as np
import pytest

from language.programs import built, randoms, same, zeros

SPARSE = """
kernel product(start: i32[n + 1], column: i32[m], entry: f32[m], x: f32[k], out: mut f32[n]) for row in 0..n {
    var total = 0.0;
    for j in start[row]..start[row + 1] { total += entry[j] * x[column[j]]; }
    out[row] = total;
}
kernel count(first: i32[n], last: i32[n], visits: mut i32[m]) for row in 0..n {
    for j in first[row]..last[row] { visits[j % m] += 1; }
}"""


@pytest.mark.parametrize("rows", [1, 16, 101])
def test_the_adjoint_of_a_sparse_product(device, rows):
    random = np.random.default_rng(rows)
    lengths = random.choice([0, 1, 7, 8, 9, 40], rows) + (rows == 1)
    start, row = np.append(0, np.cumsum(lengths)).astype(np.int32), np.repeat(np.arange(rows), lengths)
    column = random.integers(-5, 5, len(row), np.int32)
    entry, x, seed = (np.round(4 * randoms(size, seed=size)) for size in (len(row), 5, rows))
    grads = {"entry": zeros(len(row)), "x": zeros(5), "out": seed.copy()}
    built(SPARSE, device, grad=True).product.grad(start, column, entry, x, zeros(rows), grads=grads)
    same(grads["entry"], seed[row] * x[column])
    same(grads["x"], np.bincount(column % 5, seed[row] * entry, 5))
    same(grads["out"], 0)


def test_any_thread_reports_a_bad_index(device):
    start, column = np.arange(0, 330, 10, dtype=np.int32), zeros(320, dtype=np.int32)
    column[45] = 77
    grads = {"x": zeros(5), "out": zeros(32) + 1}
    with pytest.raises(IndexError, match="77"):
        built(SPARSE, device, grad=True).product.grad(start, column, zeros(320), zeros(5), zeros(32), grads=grads)


def test_lists_that_are_backwards_or_end_at_the_largest_index(device):
    top = 2**31 - 1
    first, last = np.tile(np.int32([[top - 3, top], [top, top], [5, -top], [-top - 1, 9 - top], [top, 0]]), (8, 1)).T
    visits = zeros(7, dtype=np.int32)
    built(SPARSE, device, grad=True).count(first.copy(), last.copy(), visits)
    same(visits, 8 * np.bincount([j % 7 for j in (*range(top - 3, top), *range(-top - 1, 9 - top))]))
