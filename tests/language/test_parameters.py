"""Generic structs and bundles, offset extents, names and defaults, and sizes that a keyword picks."""

import inspect

import numpy as np
import pytest

from language.programs import built, close, f32, i32, same, zeros

SOURCE = """
struct Pair<T, N> { key: i32, value: vec<T, N> }
bundle Csr<T> { start: i32[rows + 1], column: i32[count], value: T[count], scale: T = 1 }

fn doubled<T, N>(p: Pair<T, N>) -> Pair<T, N> { return Pair<T, N>(value = 2 * p.value, key = p.key + 1); }
fn entry<T>(a: Csr<T>, k: i32) -> T { return a.scale * a.value[k]; }

kernel pairs(p: mut Pair<f32, 2>[n]) for i in 0..n { p[i] = doubled(p[i]); }

kernel product<T: f32 | i32>(a: Csr<T>, x: T[_], y: mut T[a.rows]) for r in 0..a.rows {
    for k in a.start[r]..a.start[r + 1] { y[r] += entry(a, k) * x[a.column[k]]; }
}

kernel gaps(edges: f32[n + 1], out: mut f32[], weight: f32 = 0.5, shift: vec2 = vec2(1, 2)) for i in 0..n {
    out[] += weight * (edges[i + 1] - edges[i]) + shift.y;
}

fn blend(a: f32, b: f32 = 10, t: f32 = 0.25) -> f32 { return lerp(a, b, t); }

kernel named(out: mut f32[4], unit: mut mat2[]) {
    out = [blend(2), blend(2, t = 0.5), blend(t = 1, a = 0, b = 3), blend(2, 6)];
    unit[] = identity<f32, 2>();
}

kernel count<T: 8 | 32>(out: mut i32[]) for t in threads(T) { out[] += group_sum(1); }

// None of the newer words is reserved, and an item hides a built-in.
fn sigmoid(as: f32, yields: f32) -> f32 { var yield = as; yield += yields; return yield; }
fn grad(program: f32) -> f32 { let jacobian = program; return jacobian; }
kernel program(as: mut f32[]) { as[] = grad(sigmoid(1, 2)); }
"""


@pytest.fixture
def m(device):
    return built(SOURCE, device)


def test_a_generic_struct(m):
    p = np.array([(3, [1, 2])], [("key", np.int32), ("value", np.float32, 2)])
    m.pairs(p)
    assert (p["key"].tolist(), p["value"].tolist()) == ([4], [[2, 4]])


@pytest.mark.parametrize("make", [f32, i32])
def test_a_generic_bundle_with_an_offset_extent(m, make):
    a = {"start": i32([0, 2, 3]), "column": i32([0, 2, 1]), "value": make([1, 2, 3])}
    m.product(a, make([1, 10, 100]), y := make([0, 0]))
    m.product(a | {"scale": 2}, make([1, 10, 100]), y)
    same(y, [603, 90])
    with pytest.raises(ValueError, match="'y'"):
        m.product(a, make([1, 10, 100]), make([0, 0, 0]))


def test_an_offset_extent_cannot_make_a_dimension_negative(m):
    with pytest.raises(ValueError, match="'edges'"):
        m.gaps(zeros(0), zeros())


def test_defaults_reach_python(m):
    m.gaps(f32([0, 1, 4]), out := zeros())
    close(out, 6)
    m.gaps(f32([0, 1, 4]), out := zeros(), shift=[0, 0])
    close(out, 2)
    assert inspect.signature(m.gaps).parameters["weight"].default == 0.5


def test_named_arguments(m):
    m.named(out := zeros(4), unit := zeros(2, 2))
    same(out, [4, 6, 3, 3])
    same(unit, np.eye(2))


def test_a_keyword_picks_a_size(m):
    m.count(out := i32(0), T=8)
    m.count(out, T=32)
    assert out == 8**2 + 32**2
    with pytest.raises(ValueError, match="T = 8 or 32, not 16"):
        m.count(out, T=16)


def test_no_new_word_is_reserved(m):
    m.program(out := zeros())
    assert out == 3
