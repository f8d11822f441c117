"""Loops in which each lane walks a row of its own."""

import re

import numpy as np
import pytest

import kcc
from back.cpu.fences import fenced
from back.cpu.shapes import dense_task

WALKS = {
    "along": "for j in 0..m { total += x[i, j]; out[i, j] = total; }",
    "backwards": "for j in m - 1..0 step -1 { out[i, j - 1] += out[i, j] % 7 + x[i, j]; }",
    "every other": "for j in 1..m step 2 { out[i, j] = x[i, j] - x[i, j - 1]; }",
    "guarded": "for j in 0..m { if x[i, j] % 3 == 0 { continue; } out[i, j] += 1; }",
    "early exit": "for j in 0..m { total += x[i, j]; if total > 300 { break; } out[i, j] = total; }",
    "triangle": "for j in 0..min(3 * i, m) { out[i, j] = x[i, j]; }",
    "chosen row": "let r = (7 * i + 1) % n; for j in 0..m { out[i, j] = x[r, j] + x[i, m - 1 - j]; }",
    "while": "var j = 0; while j < m { out[i, j] = x[i, j]; j += 1; }",
    "wraps": "let back = i * i % 7 % m; for j in 0..m { out[i, j - back] = out[i, j - back] + x[i, j - back]; }",
}
OTHERS = {
    "again": "for c in 0..n % 4 { for j in 0..m { out[i, j] += x[i, j] * x[c, j]; } }",
    "in place": "for j in 0..n { if j != i && m > 1 { out[i, 1] += x[i, 0] * j; } }",
    "two ends": "for j in 0..m { out[i, j] += out[i, m - 1 - j] % 5; }",
    "shared row": "if i < 2 { for j in 0..m / 2 { out[0, 2 * j + i] = x[i, j]; } }",
    "inner write": "for c in 0..3 + n % 2 { out[i, 0] += 1; for j in 1..m { out[i, j] += out[i, j - 1] % 3; } }",
}


def source(body):
    return f"kernel k(x: i32[n, m], out: mut i32[n, m]) for i in 0..n {{ var total = 0; {body} }}"


@pytest.mark.parametrize("name", WALKS)
def test_both_arrays_of_a_walk_have_a_tile(name):
    moves = set(re.findall(r"@tile\.move\.([a-z]+)", dense_task(source(WALKS[name]))))
    assert moves in ({"load", "store"}, {"load", "loadstore"})


@pytest.mark.parametrize("name", WALKS | OTHERS)
def test_tiles_agree_with_plain_code_and_stay_inside_their_arrays(name):
    text = source((WALKS | OTHERS)[name])
    tuned, plain = (kcc.compile(text, device="cpu", optimise=optimise).k for optimise in (True, False))
    for shape in (1, 1), (3, 2), (35, 9), (19, 53), (5, 200), (1, 1024):
        for at_end in False, True:
            x, found = fenced(shape, np.int32, at_end), fenced(shape, np.int32, at_end)
            x[:], found[:] = np.random.default_rng(0).integers(0, 20, (2, *shape))
            expected = found.copy()
            tuned(x, found)
            plain(x, expected)
            np.testing.assert_array_equal(found, expected, err_msg=str(shape))
