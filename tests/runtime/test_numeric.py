"""Conversions and reductions of arrays."""

import itertools

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

import kcc

DTYPES = [np.dtype(each) for each in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", bfloat16, "f4", "f8")]


def dtypes_on(device):
    return [dtype for dtype in DTYPES if dtype != np.float64 or device.target != "metal"]


def test_every_conversion_of_numbers_that_fit(device, array):
    for source, target in itertools.product(dtypes_on(device), repeat=2):
        data = np.array([[0, 1, 2.75], [100, 0.25, 7]]).astype(source)
        converted = array(data).T.astype(target)
        assert converted.dtype == target
        assert_array_equal(converted, data.T.astype(np.float64).astype(target), f"{source} to {target}")


def test_conversions_of_numbers_that_do_not_fit(array):
    floats = array(np.array([np.nan, np.inf, -np.inf, 3e38, -300.7, 2**24 + 2], np.float32))
    assert floats.astype(np.int8).numpy().tolist() == [0, 127, -128, 127, -128, 127]
    assert floats.astype(np.uint64).numpy().tolist() == [0, 2**64 - 1, 0, 2**64 - 1, 0, 2**24 + 2]
    assert floats.astype(np.int64).numpy().tolist() == [0, 2**63 - 1, -(2**63), 2**63 - 1, -300, 2**24 + 2]
    assert_array_equal(floats.astype("f16"), np.array([np.nan, np.inf, -np.inf, np.inf, -300.75, np.inf], np.float16))
    assert floats.astype(bool).numpy().all()
    integers = array(np.array([-1, 2**40 + 5, 300]))
    assert integers.astype(np.uint8).numpy().tolist() == [255, 5, 44]
    assert integers.astype(np.uint64).astype(np.float32).numpy().tolist() == [2.0**64, 2.0**40, 300]
    assert integers[:0].astype(np.float32).shape == (0,)


@pytest.mark.parametrize("operation", ["sum", "min", "max"])
def test_reductions_along_any_axes(array, operation):
    data = np.random.default_rng(0).integers(-99, 99, (3, 70, 4)).astype(np.float32)
    for axis, keepdims in itertools.product((None, 0, -1, 1, (0, 2), (1, 2), ()), (False, True)):
        found = getattr(array(data)[:, ::-1], operation)(axis, keepdims=keepdims)
        assert_array_equal(found.numpy(), getattr(data[:, ::-1], operation)(axis, keepdims=keepdims), strict=True)


def test_reductions_of_every_type(device, array):
    for dtype in dtypes_on(device):
        data = (np.arange(1, 301) % 5).astype(dtype)
        x, total = array(data), np.asarray(data.sum() if dtype.kind in "biu" else dtype.type(600))
        assert_array_equal(x.sum().numpy(), total, strict=True)
        assert (x.min().dtype, x.min().item(), x.max().item()) == (dtype, 0, data.max())
    assert array(np.array([1, 2**63 + 1], np.uint64)).max().item() == 2**63 + 1


def test_a_long_sum_is_accurate_and_a_nan_is_kept(fast_device):
    x = kcc.full((1 << 22, 2), 0.1, device=fast_device)
    assert_allclose(x.sum(0), [0.1 * (1 << 22)] * 2, rtol=1e-6)
    x[12345, 1] = np.nan
    assert_array_equal([x.min(0), x.max(0)], np.float32([[0.1, np.nan]] * 2))


def test_mistakes(on_cpu):
    x = kcc.zeros((0, 3), device="cpu")
    assert x.sum(0).numpy().tolist() == [0, 0, 0]
    with pytest.raises(ValueError, match="no max along an empty axis"):
        x.max()
    with pytest.raises(np.exceptions.AxisError):
        x.sum(2)
    with pytest.raises(TypeError, match="not a number"):
        kcc.zeros(2, [("a", "f4")], "cpu").astype(np.float32)


def test_numpys_own_functions_still_give_numbers_on_the_host():
    x = kcc.array([[1.0, 2.0], [3.0, 4.0]], device="cpu")
    assert (type(np.sum(x)), np.max(x), np.min(x, axis=0).tolist()) == (np.float32, 4, [1, 2])


def test_a_gradient_flows_through_conversions_and_sums(m, array, zeros):
    x, squares = array([[1.0, 2.0], [3.0, 4.0]], requires_grad=True), zeros((2, 2))
    with kcc.Tape() as tape:
        m.product(x.astype("f16").astype("f32"), x, squares)
        rows, whole, cut = squares.sum(1), x.T.sum(), x.astype(np.int32).astype(np.float32)
    tape.backward(grads={rows: np.float32([1, 10]), whole: 100, cut: 5})
    assert x.grad.numpy().tolist() == [[102, 104], [160, 180]]


def test_second_derivatives_flow_through_them_too():
    source = "kernel cube(x: f64[n], y: mut f64[n]) for i in 0..n { y[i] = x[i] * x[i] * x[i]; }"
    m, x = kcc.compile(source, second=True, device="cpu"), kcc.array([1.0, 2.0], device="cpu")
    y, loss = kcc.zeros(2, np.float64, "cpu"), kcc.zeros(1, np.float64, "cpu")
    with kcc.Tape() as tape:
        m.cube(x.astype(np.float64), y)
        m.cube(y.sum(keepdims=True), loss)
    slopes = np.array([3, 12])
    assert tape.hvp(loss, {x: np.float32([1, 0])})[x].numpy().tolist() == [*(6 * 9 * 3 * slopes + [3 * 81 * 6, 0])]


def test_an_extremum_refuses_a_gradient(array):
    x = array([1.0, 2.0], requires_grad=True)
    with kcc.Tape() as tape:
        largest, total = x.max(), x.sum()
    tape.backward(total)
    with pytest.raises(kcc.Error, match=r"Array\.max, which has no derivative"):
        tape.backward(largest)
    assert x.grad.numpy().tolist() == [1, 1]


def test_they_can_be_captured(device, array):
    x = array(np.arange(100, dtype=np.int32))
    with kcc.capture(device) as graph:
        total = x.astype(np.float32).sum()
    x.fill(2)
    graph.replay()
    assert total.item() == 200
