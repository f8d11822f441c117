from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import example, given

import kcc
from language.programs import close, f32, i32, same, zeros
from std.drawing import check_derivatives, differentiable, floats, generators, seeded, segments, sizes, wrapped


@seeded
@given(generators, sizes)
@example(np.random.default_rng(0), 70_001)
def test_reductions(device, random, n):
    x, v = floats(random, n), random.integers(-9, 9, (n, 2), np.int32)
    wrapped("scan", device, "reduce").reduce(x, v, out := np.ones(3, np.float32), ends := zeros(2, 2, dtype=np.int32))
    close(out, [x.sum(dtype=float), x.min(initial=np.inf), x.max(initial=-np.inf)], 1e-4)
    same(ends, [v.min(0, initial=2**31 - 1), v.max(0, initial=-(2**31))])


def test_a_sum_has_the_same_bits_on_every_device(device):
    x, ends = floats(np.random.default_rng(0), 70_001), zeros(2, 2, dtype=np.int32)
    for each, out in zip((device, device, kcc.get_device("cpu")), sums := zeros(3, 3), strict=True):
        wrapped("scan", each, "reduce").reduce(x, ends.copy(), out, ends)
    assert len(set(sums[:, 0])) == 1
    wrapped("scan", device, "reduce").reduce(f32([np.nan, 2, 1]), ends.copy(), sums[0], ends)
    same(sums[0], [np.nan, 1, 2])


@seeded
@given(generators, sizes)
def test_prefix_sums(device, random, n):
    x, counts = floats(random, n), random.integers(0, 2**40, n)
    x[n // 2 + 1 :: 999] = np.inf
    wrapped("scan", device, "prefix").prefix(x, counts, y := zeros(n), start := np.ones(n + 1, np.int64))
    close(y, np.cumsum(x, dtype=float), 1e-4)
    same(start, [0, *np.cumsum(counts)])


@pytest.mark.huge
def test_more_tiles_than_one_tile_holds(fast_device):
    counts = np.random.default_rng(0).integers(0, 9, 3328**2 + 5000)
    wrapped("scan", fast_device, "prefix").prefix(zeros(0), counts, zeros(0), start := np.ones(len(counts) + 1, int))
    same(start[1:], np.cumsum(counts))


@seeded
@given(generators, sizes)
def test_segments(device, random, n):
    x, start = floats(random, n), segments(random, n)
    wrapped("scan", device, "by_segment").by_segment(x, start, out := zeros(3, len(start) - 1), y := zeros(n))
    parts = [x[first:stop] for first, stop in pairwise(start)]
    expected = [(each.sum(), each.min(initial=np.inf), each.max(initial=-np.inf)) for each in parts]
    close(out.T, np.reshape(expected, (-1, 3)), 1e-3)
    close(y, np.concatenate([np.cumsum(each) for each in np.split(x, start)]), 1e-3)


@pytest.mark.parametrize("start", [[2, 1], [-1, 2], [0, 4]])
def test_wrong_segments_are_a_fault(start):
    with pytest.raises(IndexError, match=r"launched at <source>:\d+"):
        wrapped("scan", kcc.get_device("cpu"), "by_segment").by_segment(zeros(3), i32(start), zeros(3, 1), zeros(3))


@seeded
@given(generators, sizes)
def test_compaction(device, random, n):
    m, x, keep = wrapped("scan", device, "compact"), floats(random, n), random.random(n) < random.choice([0, 0.3, 1])
    m.compact(x, keep, out := np.full(keep.sum() + 1, 9, np.float32), count := i32(-1))
    same(out, [*x[keep], 9])
    assert count == keep.sum()
    if keep.any():
        with pytest.raises(IndexError, match="more results than the output has room for"):
            m.compact(x, keep, out[2:], count)


@seeded
@given(generators, sizes)
def test_run_lengths(device, random, n):
    x = random.choice(f32([0, -0.0, 1, np.nan]), n)
    runs = [(key, len(list(run))) for key, run in groupby(np.nan_to_num(x, nan=7))]
    values, lengths, count = zeros(len(runs)), zeros(len(runs), dtype=np.int32), i32(-1)
    wrapped("scan", device, "runs").runs(x, values, lengths, count)
    assert list(zip(np.nan_to_num(values, nan=7), lengths, strict=True)) == runs and count == len(runs)


def test_derivatives():
    m, x = differentiable("scan", "reduce", "prefix", "by_segment", "compact"), floats(np.random.default_rng(0), 200)
    none = np.zeros((2, 2), np.int32)
    check_derivatives(m.reduce, {"x": x}, {"out": np.ones(3)}, {"v": none, "ends": none.copy()})
    check_derivatives(m.prefix, {"x": x}, {"y": x}, {"counts": np.ones(0, int), "start": np.ones(1, int)})
    check_derivatives(m.by_segment, {"x": x}, {"out": np.ones((3, 2)), "y": x}, {"start": i32([3, 90, 150])})
    check_derivatives(m.compact, {"x": x}, {"out": x}, {"keep": x > 0, "count": i32(0)})


def test_the_gradient_of_a_prefix_sum_on_each_device(device):
    x, seed = floats(np.random.default_rng(0), (2, 8000))
    m = kcc.compile('import "std/scan.k"; program p(x: f32[n], y: mut f32[n]) { prefix_sum(x, y); }', True, device)
    m.p.grad(x, zeros(8000), grads={"x": (dx := zeros(8000)), "y": seed.copy()})
    close(dx, np.cumsum(seed[::-1])[::-1], 1e-3)


def test_a_plain_import_hides_no_built_in():
    m = kcc.compile('import "std/scan.k"; kernel k(y: mut f32[]) { y[] = min(sum(vec2(1)), 3); }', device="cpu")
    m.k(y := zeros())
    assert y == 2
