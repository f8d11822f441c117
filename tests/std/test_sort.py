from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given

from language.programs import DTYPES, i32, same, zeros
from std.drawing import check_derivatives, differentiable, floats, generators, seeded, segments, sizes, wrapped

pytestmark = pytest.mark.filterwarnings("ignore:invalid value")
KEYS = ["f32", "i64", "u32", "f64", "i32", "u64"]


def draw(random, n, key):
    """Any bits, or a few values that include the type's ends."""
    dtype = DTYPES[key]
    if random.random() < 0.5:
        keys = np.frombuffer(random.bytes(n * dtype.itemsize), dtype).copy()
        return np.where(np.abs(keys) < 1e-37, 0, keys).astype(dtype) if dtype.kind == "f" else keys
    few = (
        [np.nan, -np.nan, 0, -0.0, np.inf, -np.inf] if dtype.kind == "f" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    )
    return random.choice(np.array([*few, 1, 2], dtype)[random.integers(4) :], n)


@pytest.mark.sampled(3)
@pytest.mark.parametrize("key", KEYS)
@seeded
@given(random=generators, n=sizes)
@example(random=np.random.default_rng(1), n=40_000)
def test_pairs(device, key, random, n):
    if key == "f64" and device.target == "metal":
        pytest.skip("Metal has no f64")
    keys, values = draw(random, n, key), np.arange(n, dtype=np.int32)
    order, before = np.argsort(keys, kind="stable"), keys.copy()
    wrapped("sort", device, "pairs", defines={"key": key}).pairs(keys, values)
    same(values, order)
    assert keys.tobytes() == before[order].tobytes()


@pytest.mark.sampled(2)
def test_unchecked_kernels_stay_in_range(device):
    """A debug build checks the indices that the library vouches for."""
    m = wrapped("sort", device, "pairs", defines={"key": "i32"}, debug=True)
    for n in (1, 255, 3840, 3841, 9000):
        keys, values = draw(np.random.default_rng(n), n, "i32"), np.arange(n, dtype=np.int32)
        order = np.argsort(keys, kind="stable")
        m.pairs(keys, values)
        same(values, order)


@pytest.mark.sampled(3)
@pytest.mark.parametrize("block", [128, 64, 256])
def test_the_lowest_bits_and_other_groups(device, block):
    m = wrapped("sort", device, "pairs", defines={"key": "i32", "sort.BLOCK": block})
    for bits in (0, 3, 8, 13, 21):
        keys, values = draw(np.random.default_rng(2), 5000, "i32"), np.arange(5000, dtype=np.int32)
        order = np.argsort(keys % 2**bits, kind="stable")
        m.pairs(keys, values, bits)
        same(values, order)


@seeded
@given(generators, sizes)
def test_other_values(fast_device, random, n):
    m, keys = wrapped("sort", fast_device, "others"), draw(random, n, "f32")
    order, alone, items = np.argsort(keys, kind="stable"), keys.copy(), np.zeros(n, m.types.Item)
    items["place"] = range(n)
    m.others(keys, items, alone, places := zeros(n, dtype=np.int32))
    same(np.array([items["place"], places]), [order, order])
    same(alone, keys)


@seeded
@given(generators, sizes)
def test_segments(fast_device, random, n):
    keys, values, start = draw(random, n, "f32"), np.arange(n, dtype=np.float32), segments(random, n)
    order, before = np.arange(n), keys.copy()
    for first, stop in pairwise(start):
        order[first:stop] = first + np.argsort(keys[first:stop], kind="stable")
    m = wrapped("sort", fast_device, "by_segment", "only_keys")
    m.only_keys(alone := keys.copy(), start)
    m.by_segment(keys, values, start)
    same(np.array([values, keys, alone]), [order, before[order], before[order]])


@pytest.mark.parametrize("key", KEYS[:2])
@seeded
@given(random=generators, n=sizes)
def test_binary_search(device, key, random, n):
    ordered, keys = np.sort(draw(random, n, key)), draw(random, 40, key)
    wrapped("sort", device, "search", defines={"key": key}).search(
        ordered, keys, bounds := zeros(40, 2, dtype=np.int32)
    )
    same(bounds.T, [np.searchsorted(ordered, keys, side) for side in ("left", "right")])


def test_derivatives():
    m, (keys, values) = differentiable("sort", "by_segment", "with_floats"), floats(np.random.default_rng(0), (2, 30))
    both = {"keys": keys, "values": values}
    check_derivatives(m.with_floats, both, both)
    check_derivatives(m.by_segment, both, both, {"start": i32([2, 9, 25])})
