"""Which schedule a kernel gets. Other tests check that the answers stay the same."""

import numpy as np
import pytest

from schedule.interpreted import as_launched, schedules, translated
from schedule.kernels import KERNELS

HEAD = "kernel k(at: i32[n], x: f32[n], m: f32[n, n], v: vec3[n], y: mut f32[n], z: mut f32[n, n], few: mut f32[q])"


def chosen(body, marks=""):
    """For contiguous arrays, best first."""
    *_, kernel = translated(f"{marks}{HEAD} {body}", grad=False).programs["forward"].kernels
    return schedules(kernel)[:-1]


def test_a_schedule_is_printed():
    (schedule,) = chosen("for i in 0..n { y[i] = x[i]; few[0] += x[i]; }")
    assert str(schedule).splitlines() == [
        "group of 256, at most 4096 groups",
        "lanes i",
        "4 points a thread along i",
        "reduce few: lanes apart, to register",
    ]


@pytest.mark.parametrize(("trips", "size"), [(2, 256), (60, 64)])
def test_heavy_threads_form_small_groups(trips, size):
    (schedule,) = chosen(f"for i in 0..n {{ var s = x[i]; @unroll for j in 0..{trips} {{ s = sin(s); }} y[i] = s; }}")
    assert schedule.tile.group_size == size


@pytest.mark.parametrize(
    ("loop", "is_staged"),
    [
        ("for j in 0..n { s += x[j] * m[j, i]; }", True),
        ("for j in 0..n { if j != i && x[i] > 0 { s += x[j] * x[i]; } }", True),
        ("for j in 0..i { s += x[j] * x[i]; }", True),
        ("for j in i + 1..n { s += x[j] * x[i]; }", True),
        ("for j in 0..n { s += x[at[j]] * x[i]; }", True),
        ("for j in 0..n / 3 { s += x[3 * j + 1] * x[i]; }", True),
        ("for j in i..i + 40 { s += sin(x[j]); }", False),
        ("for j in 0..n { s += x[j]; } @unroll for _ in 0..40 { s = sin(s); }", False),
    ],
)
def test_loads_that_a_group_shares_are_staged(loop, is_staged):
    assert any(each.staged for each in chosen(f"for i in 0..n {{ var s = 0.0; {loop} y[i] = s; }}")) == is_staged


@pytest.mark.parametrize(
    ("body", "lanes", "sink"),
    [
        ("for i in 0..n { if x[i] > 0 { atomic_max(few[1], x[i]); } }", "apart", "register"),
        ("for i in 0..n { var s = x[i]; for j in 0..q { s = sin(s); few[j] += s; } }", "uniform", "table"),
        ("for i in 0..n { if x[i] < 0 { return; } few[at[i]] += x[i]; }", "runs", "table"),
        ("for i in 0..n, j in 0..n { y[i] += m[i, j]; }", "uniform", "table"),
        ("for i in 0..n, j in 0..n { y[j] += m[i, j]; }", "apart", "table"),
    ],
)
def test_an_atomic_gets_the_best_aggregation_strategy(body, lanes, sink):
    best = next(each for each in chosen(body) if not each.kernel.threads)
    assert [(strategy.lanes, strategy.sink) for strategy in best.strategies.values()] == [(lanes, sink)]


@pytest.mark.parametrize(
    ("body", "is_spread"),
    [
        ("for j in at[i]..at[i + 1] { y[at[j]] += x[j]; }", True),
        ("let s = z[i, 0]; for j in at[i]..at[i + 1] { y[at[j]] += s * x[j]; } z[i, 0] = 0;", True),
        ("for j in 0..n { z[i, j] = m[i, j]; }", True),
        ("var s = 0.0; for j in 0..n { s = s / 2 + m[i, j]; z[i, j] = s; }", True),
        ("for j in 0..at[i] { y[at[j]] += x[j]; }", False),
        ("for j in at[i]..at[i + 1] { y[at[j]] += x[j]; if x[j] > 0 { break; } }", False),
        ("for j in 1..n { z[i, j] = z[i, j - 1] + m[i, j]; }", False),
        ("for j in 0..n { z[i, j] = m[i, j]; } y[i] = z[i, 1];", False),
        ("var s = 0.0; for j in at[i]..at[i + 1] { s += x[j]; y[at[j]] += s; }", False),
    ],
)
def test_a_row_is_spread_only_if_its_threads_cannot_conflict(body, is_spread):
    assert any(each.takes_long_loops for each in chosen(f"for i in 0..n - 1 {{ {body} }}")) == is_spread


@pytest.mark.parametrize(("marks", "threads"), [("", 8), ("@reorder ", 512)])
def test_a_whole_group_shares_a_sum_only_if_it_may_be_reordered(marks, threads):
    body = "for i in 0..n { var s = 0.0; for j in 0..n { s += m[j, i]; } y[i] = s; }"
    assert max(each.kernel.group_size for each in chosen(body, marks)) == threads


def test_the_adjoint_of_a_loop_that_ends_early_combines_its_adds():
    (kernel,) = translated(KERNELS["a recurrence that ends early"][0]).programs["adjoint"].kernels
    strategies = schedules(kernel)[0].strategies
    assert {strategy.lanes for op, strategy in strategies.items() if op.buffer.view.array == "w"} == {"uniform"}


def test_short_lists_get_a_thread_each():
    source = """@reorder kernel k(start: i32[n + 1], x: f32[m], y: mut f32[n]) for i in 0..n {
        var s = 0.0;
        for j in start[i]..start[i + 1] { s += x[j]; }
        y[i] = s;
    }"""
    kernel = translated(source, grad=False)
    for length, threads in ((3, 128), (20, 128 // 8)):
        arguments = {"start": np.int32(length * np.arange(1001)), "x": np.zeros(1000 * length, np.float32)}
        launched = as_launched(kernel.programs["forward"], kernel.signature, arguments | {"y": arguments["x"][:1000]})
        assert launched.kernels[0].group_points == threads
