"""Loops, grids and arrays that are spelt out by hand take their usual forms, and give the answers that they gave."""

import numpy as np
import pytest

import kcc
from kcc.ir.expr import evaluate
from schedule.interpreted import translated

HEAD = "kernel k(a: i32, b: i32, x: f32[n], y: mut f32[n])"
FLAT = "kernel k(a: i32, b: i32, x: f32[a * b], y: mut f32[a * b])"
MOST, LEAST = 2**31 - 1, -(2**31)


def dispatches(source, program="forward"):
    return [kernel for kernel in translated(source).programs[program].kernels if not kernel.is_corner_case]


def codes(source, program="forward"):
    return [op.code for kernel in dispatches(source, program) for op in kernel.body.walk()]


def agrees_with_unoptimised(source, scalars, size=lambda a, b: 12):
    plain, optimised = (kcc.compile(source, grad=True, device="cpu", optimise=each).k for each in (False, True))
    for a, b in scalars:
        x, seed = np.random.default_rng(0).random((2, size(a, b)), np.float32)
        found = []
        for kernel in (plain, optimised):
            y, grads = np.zeros_like(x), {"x": np.zeros_like(x), "y": seed.copy()}
            kernel.grad(a, b, x, y, grads=grads)
            kernel(a, b, x, y)
            found.append([y, *grads.values()])
        np.testing.assert_allclose(found[1], found[0], rtol=1e-5, atol=1e-6, err_msg=f"a = {a}, b = {b}")


@pytest.mark.parametrize(
    ("test", "step", "is_counted", "scalars"),
    [
        ("j < b", "j += 1", True, [(0, 5), (5, 5), (7, 2), (-3, 2), (MOST - 2, MOST)]),
        ("j > b", "j -= 1", True, [(5, 0), (0, 5), (LEAST + 2, LEAST)]),
        ("j >= 0", "j -= 3", True, [(10, 0), (9, 0), (-1, 0)]),
        ("j <= n - 1", "j += 1", True, [(0, 0), (12, 0)]),
        ("j <= b", "j += 1", False, [(0, 5)]),
        ("j < b", "j += 2", False, [(0, 5)]),
        ("j < b", "j += 1; if s > 1 { break; }", False, [(0, 9)]),
        ("j < b - j", "j += 1", False, [(0, 9)]),
    ],
)
@pytest.mark.sampled(3)
def test_a_while_that_only_counts_is_a_for(test, step, is_counted, scalars):
    loop = f"while {test} {{ s = sin(s) + x[j % n]; {step}; }}".replace("};", "}")
    source = f"{HEAD} for i in 0..n {{ var s = x[i]; var j = a; {loop} y[i] = s * f32(j % 7); }}"
    assert ("loop" not in codes(source)) == is_counted
    agrees_with_unoptimised(source, scalars)


@pytest.mark.parametrize(
    ("body", "points"),
    [
        ("if i >= b { return; } y[i] = x[i] * x[i];", 7),
        ("if i <= b && i > a { y[i] = x[i] * x[i]; }", 5),
        ("if i < a || i >= b { return; } if x[i] > 0.5 { y[i] = x[i] * x[i]; }", 5),
        ("if i < b { y[i] = x[i] * x[i]; } else { y[i] = 1; }", 12),
        ("if i < b { y[i] = x[i] * x[i]; } assert(x[i] < 2);", 12),
        ("if i < b || x[i] > 0.5 { y[i] = x[i] * x[i]; }", 12),
    ],
)
def test_a_guard_around_all_that_a_kernel_does_narrows_its_grid(body, points):
    source = f"{HEAD} for i in 0..n {{ {body} }}"
    (kernel,) = dispatches(source)
    assert evaluate(kernel.points, {"a": 2, "b": 7, "n": 12}.get) == points
    agrees_with_unoptimised(source, [(2, 7), (7, 2), (-5, 40), (LEAST, MOST), (MOST, LEAST)])


@pytest.mark.parametrize("column", ["p % b", "p - r * b"])
def test_a_flat_grid_is_split_and_still_runs_when_both_its_factors_are_negative(column):
    body = f"let r = p / b; var s = 0.0; for t in 0..a * a {{ s += x[p] * f32(r + 3 * ({column}) + t); }} y[p] = s;"
    source = f"{FLAT} for p in 0..a * b {{ {body} }}"
    assert [len(kernel.grid) for kernel in dispatches(source)] == [2]
    assert not {"floordiv", "mod"} & set(codes(source))
    agrees_with_unoptimised(source, [(3, 5), (1, 1), (0, 4), (-3, -5)], lambda a, b: a * b)


@pytest.mark.parametrize(
    ("index", "is_proven"),
    [
        ("i * b + j", True),
        ("j * a + i", True),
        ("(i - 1) * b + j + b", True),
        ("i * b + j - 1", False),
        ("i * a", False),
    ],
)
def test_a_flat_index_is_in_range_if_its_row_and_column_are(index, is_proven):
    source = f"{FLAT} for i in 0..a, j in 0..b {{ y[i * b + j] = sin(x[{index}]); }}"
    assert ("check" not in codes(source)) == is_proven
    assert ("atomic_add" not in codes(source, "adjoint")) == is_proven
    agrees_with_unoptimised(source, [(3, 5), (1, 1), (-3, -5)], lambda a, b: a * b)


def test_a_flat_stencils_adjoint_is_a_gather():
    taps = "x[p - b] + x[p + b] + 2 * x[p - 1] + 3 * x[p + 1]"
    source = f"{FLAT} for i in 1..a - 1, j in 1..b - 1 {{ let p = i * b + j; y[p] = {taps}; }}"
    assert "atomic_add" not in codes(source, "adjoint")
    agrees_with_unoptimised(source, [(5, 7), (3, 3), (2, 9)], lambda a, b: a * b)
