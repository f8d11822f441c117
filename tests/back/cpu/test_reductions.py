"""Atomics that a task gathers in private: in a register, a table or a window."""

import ctypes
import re

import numpy as np
import pytest

import kcc
from back.cpu.fences import fenced
from back.cpu.shapes import dense_task, legalised
from kcc.back.cpu.guards import join_guards

UPDATES = {
    "table": "out[at[i] % 7, 1] += x[i]; out[at[i] % 7, 0] -= 2 * x[i];",
    "rows": "if x[i] < 0 { return; } out[at[r] % 5, 0] += x[i];",
    "columns": "if x[i] > -2 { out[at[r] % 2, i % m] += x[i]; }",
    "shifted": "if x[i] > -2 && i > 0 && i < m - 1 { out[r % 2, i - 1] += x[i]; out[r % 2, i + 1] += 1; }",
    "in a loop": "for j in 0..k % 9 { if x[i] > j { break; } out[j, 1] += x[i]; out[at[r] % 3, 0] += 1; }",
    "largest": "if i % 3 > 0 { atomic_max(out[at[r] % 5, 0], x[i] * at[i]); } atomic_max(out[at[i] % k, 1], x[i]);",
    "bounds": "atomic_min(out[0, 0], x[i] * at[i]); atomic_max(out[0, 1], x[i] * at[i]);",
}
MANY = 1 << 24


def source(type, body):
    body = body.replace("* at[i]", f"* {type}(at[i])").replace("> j", f"> {type}(j)")
    return f"kernel k(at: i32[n], x: {type}[n], out: mut {type}[k, m]) for r in 0..n / 40, i in 0..n {{ {body} }}"


@pytest.mark.parametrize(("name", "type"), [*((name, "f32") for name in UPDATES), ("rows", "f64"), ("largest", "i32")])
def test_private_results_reach_their_cells(tasks, name, type):
    text, dtype = source(type, UPDATES[name]), {"f32": np.float32, "f64": np.float64, "i32": np.int32}[type]
    tuned, plain = (kcc.compile(text, device="cpu", optimise=optimise).k for optimise in (True, False))
    random = np.random.default_rng(0)
    at, x = random.integers(0, 9000, 333, np.int32), random.integers(-4, 9, 333).astype(dtype)
    for shape in (17, 2), (8, 37), (2048, 2), (4103, 3), (15, 300):
        for view in np.s_[:], np.s_[::-1], np.s_[:, ::-1]:
            found, expected = np.ones(shape, dtype), np.ones(shape, dtype)
            tuned(at, x, found[view])
            plain(at, x, expected[view])
            np.testing.assert_array_equal(found, expected, err_msg=f"{shape}, {view}")


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("n", [21, 3001])
def test_whole_vectors_of_adds_stay_inside_their_array(request, alone, n):
    if not alone:
        request.getfixturevalue("tasks")
    text = """kernel k(at: i32[n], v: vec3[n], out: mut vec3[n]) for i in 0..n {
        if i > 2 && v[i].x > 0 { out[i - 3] += v[i]; }
        out[at[i]].y += 1;
    }"""
    v = np.random.default_rng(0).integers(-1, 5, (n, 3)).astype(np.float32)
    expected = np.roll(v * (v[:, :1] > 0) * (np.arange(n) > 2)[:, None], -3, 0) + np.array([0, 1, 0])
    module = kcc.compile(text, device="cpu")
    for at_end in False, True:
        out = fenced((n, 3), np.float32, at_end)
        module.k(np.arange(n, dtype=np.int32), v, out)
        np.testing.assert_array_equal(out, expected)


def test_a_minimum_and_a_maximum_of_one_cell_keep_their_order():
    text = """kernel k(n: i32, out: mut f32[m]) for i in 0..n {
        atomic_min(out[n % m], 3);
        atomic_max(out[0], 9);
        atomic_min(out[0], 5);
    }"""
    out = np.zeros(1, np.float32)
    kcc.compile(text, device="cpu").k(100, out)
    assert out[0] == 5


@pytest.mark.parametrize(
    ("body", "cells"),
    [
        ("if i < 0 || at[1] > 5 { return; } out[at[0]] += 0.1;", 100_000),
        ("for j in 0..at[1] { out[j] += 0.1; }", 3),
        ("out[at[i % 2] / 2] += 0.1;", 3),
    ],
)
def test_sixteen_million_terms_lose_nothing_in_one_task(monkeypatch, body, cells):
    def dispatch(routine, block, points, memories):
        entry = routine._entry.entry
        call = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, *[ctypes.c_uint32] * 3)(entry)
        workspace = np.empty(routine._workspace + 64, np.uint8)
        call(block, workspace.ctypes.data + -workspace.ctypes.data % 64, 0, points, 1)

    monkeypatch.setattr("kcc_runtime.drivers.cpu.CpuRoutine.dispatch", dispatch)
    module = kcc.compile(f"kernel k(n: i32, at: i32[2], out: mut f32[m]) for i in 0..n {{ {body} }}", device="cpu")
    out = np.zeros(cells, np.float32)
    module.k(MANY, np.array([0, 1], np.int32), out)
    assert out[0] == pytest.approx(0.1 * MANY, rel=1e-6)


def test_a_table_takes_the_components_of_an_element_together():
    text = source("f32", UPDATES["table"]).replace("[k, m]", "[k, 2]")
    assert set(re.findall(r"@drain\.add\.f64\.(\w+\.\w+)", dense_task(text))) == {"8i32.16double"}


def test_a_guard_does_not_move_past_a_write_that_it_reads():
    text = """kernel k(at: i32[n], x: mut f32[n, 2], y: mut f32[n]) for i in 0..n {
        if at[i] > 0 { y[i] = x[i, 1]; }
        x[i, at[i] & 1] = 7;
        if at[i] > 0 { y[i] += x[i, 1]; }
    }"""
    assert join_guards(kernel := legalised(text).kernel) is kernel
    x, y = np.ones((20, 2), np.float32), np.zeros(20, np.float32)
    kcc.compile(text, device="cpu").k(np.arange(20, dtype=np.int32), x, y)
    assert y.tolist() == [0, *[8, 2] * 9, 8]
