"""One package on devices that lack things, made by switching off features of the device that is here."""

import numpy as np
import pytest

import kcc
from kcc import pipeline
from kcc.direct import source_of
from kcc.options import Options

FLOAT_ADDS = ("atomic_add_f32", "atomic_add_f64", "shared_atomic_add_f32", "shared_atomic_add_f64")
SOURCE = """
kernel histogram<T: f32 | f64>(x: T[n], at: i32[n], y: mut T[8]) for block in 0..(n + 63) / 64, t in threads(64) {
    shared bins: T[8];
    let i = block * 64 + t;
    if i < n { atomic_add(bins[at[i]], x[i]); }
    barrier();
    if t < 8 { y[t] += bins[t]; }
}
kernel tickets<T: f32 | f64 | u8 | u64>(next: mut T[1], got: mut T[n]) for i in 0..n {
    got[i] = atomic_add(next[0], 1);
}
kernel own_writes(at: i32[n], y: mut f32[n], seen: mut f32[n, 2]) for i in 0..n {
    y[at[i]] = 1;
    atomic_add(y[i], 2);
    seen[i, 0] = y[at[i]];
    y[at[i]] = 5;
    seen[i, 1] = atomic_exchange(y[i], 7);
}
kernel copy<T: f32 | f64 | u8 | i16>(x: T[n], y: mut T[n]) for i in 0..n { y[i] = x[i]; }
"""


@pytest.fixture(scope="module")
def package(hardware):
    return pipeline.build(source_of(SOURCE), Options(targets=("vulkan",))).package


@pytest.fixture(params=[(), FLOAT_ADDS, (*FLOAT_ADDS, "address_arithmetic")], ids=["best", "swapping", "portable"])
def module(request, package, without):
    return kcc.load_module(package, without(*request.param))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_adds_in_both_memories(module, dtype):
    x, at = np.arange(1000, dtype=dtype), np.arange(1000, dtype=np.int32) ** 2 % 7
    y = np.ones(8, dtype)
    module.histogram(x, at, y)
    assert y.tolist() == (1 + np.bincount(at, x, 8)).tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8, np.uint64])
def test_a_contended_add_gives_each_thread_its_own_old_value(module, dtype):
    counter, got = np.zeros(1, dtype), np.zeros(250, dtype)
    module.tickets(counter, got)
    assert (counter[0], sorted(got)) == (250, list(range(250)))


def test_a_thread_sees_its_own_writes_among_atomics(module):
    y, seen = np.zeros(40, np.float32), np.zeros((40, 2), np.float32)
    module.own_writes(np.arange(40, dtype=np.int32), y, seen)
    assert (y.tolist(), seen.tolist()) == ([7] * 40, [[3, 5]] * 40)


@pytest.mark.parametrize("dtype", [np.float64, np.uint8])
def test_reversed_views_index_below_their_address(module, dtype, request):
    if "address_arithmetic" not in module.device.features:
        request.getfixturevalue("wide_indexing")
    x, y = kcc.array(np.arange(100, dtype=dtype), device=module.device), kcc.zeros(50, dtype, device=module.device)
    module.copy(x[::-2], y[::-1])
    assert y.numpy().tolist() == list(range(1, 100, 2))


@pytest.mark.parametrize(
    ("feature", "dtype"),
    [("f64", np.float64), ("int8", np.uint8), ("storage8", np.uint8), ("int16", np.int16), ("storage16", np.int16)],
)
def test_a_missing_feature_is_named_and_stops_no_other_kernel(package, without, feature, dtype):
    module = kcc.load_module(package, without(feature))
    with pytest.raises(kcc.Error, match=f"needs {feature},"):
        module.copy(np.ones(3, dtype), np.zeros(3, dtype))
    y = np.zeros(3, np.float32)
    module.copy(np.ones(3, np.float32), y)
    assert y.tolist() == [1, 1, 1]


@pytest.mark.parametrize(("adds", "layouts"), [(16, set()), (17, {"dense"})])
def test_only_tuned_code_asks_for_many_barriers(adds, layouts):
    body = f"@unroll for j in 0..{adds} {{ y[j] += f32(at[i, j]); }}"
    source = source_of(f"kernel k(at: i32[n, {adds}], y: mut f32[m]) for i in 0..n {{ {body} }}")
    (kernel,) = pipeline.build(source, Options(targets=("vulkan",))).manifest["kernels"]
    variants = kernel["programs"]["forward"]["steps"][0]["code"]["vulkan"]
    assert {each["layout"] for each in variants if "many_barriers" in each["features"]} == layouts
