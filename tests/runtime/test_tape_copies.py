"""Each way to copy or export an array while a tape records passes the gradient, or raises."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kcc
from kcc_runtime.launch import transfer

X = np.array([1, 2, 3, 4], np.float32)


def square(m, x, out):
    m.product(x[None], x[None], out[None])


def written(y, write):
    write(new := kcc.zeros_like(y))
    return new


COPIES = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "in a bundle": lambda y: copy.deepcopy(SimpleNamespace(y=y)).y,
    "under indices": lambda y: copy.deepcopy(y.indexed([0])).base,
    "list": lambda y: kcc.array(list(y), device=y.device),
    "nested list": lambda y: kcc.array([y[:2], (y[2], y[3])], device=y.device).reshape(4),
    "assigned list": lambda y: written(y, lambda new: new.assign(list(y))),
    "filled list": lambda y: written(y, lambda new: new.fill(list(y))),
    "full": lambda y: kcc.full(4, list(y), device=y.device),
    "other device": lambda y: kcc.array(y, device="cpu"),
}


@pytest.mark.parametrize("how", COPIES)
def test_a_copy_passes_the_gradient(m, array, zeros, how):
    x, y = array(X, requires_grad=True), zeros(4)
    with kcc.Tape() as tape:
        square(m, x, y)
        twin = COPIES[how](y)
    tape.backward(grads={twin: X})
    assert_array_equal([twin, x.grad], [X * X, 2 * X * X])


def test_a_copy_keeps_requires_grad_and_a_conversion_is_refused():
    x = kcc.array(X, device="cpu", requires_grad=True)
    with kcc.Tape() as tape:
        twin, wide = copy.copy(x), kcc.array([x], np.float64, "cpu")
    tape.backward(grads={twin: 1})
    assert twin.requires_grad and x.grad.numpy().tolist() == [1] * 4
    with pytest.raises(kcc.Error, match="float32 became float64"):
        tape.backward(grads={wide: 1})


@pytest.fixture
def torch(device):
    torch = pytest.importorskip("torch")
    if device.target != "cpu" and not (device.target == "cuda" and torch.cuda.is_available()):
        pytest.skip("PyTorch cannot reach this device's memory")
    return torch


@pytest.mark.parametrize("exported", ["before", "inside"])
@pytest.mark.parametrize("when", ["between", "last"])
@pytest.mark.parametrize("memory", [None, 1000])
def test_a_write_by_another_library_is_refused(m, array, zeros, torch, exported, when, memory):
    x, y, z = array(X, requires_grad=True), zeros(4), zeros(4)
    theirs = torch.from_dlpack(y) if exported == "before" else None
    with kcc.Tape(memory) as tape:
        square(m, x, y)
        (torch.from_dlpack(y) if theirs is None else theirs)[2] = 7
        if when == "between":
            square(m, y, z)
    with pytest.raises(kcc.Error, match="another library wrote"):
        tape.backward(grads={z if when == "between" else y: 1})
    assert_array_equal(x.grad, 0 * X)


def test_another_library_may_read_and_may_write_what_no_gradient_passes(m, array, zeros, torch):
    x, y, z, staged = array(X, requires_grad=True), zeros(4), zeros(4), zeros(4)
    their_y, their_staged = torch.from_dlpack(y), torch.from_dlpack(staged)
    with kcc.Tape() as tape:
        square(m, x, y)
        their_y[:] = 0
        for factor in (2, 3):
            square(m, x, y)
            assert their_y.sum() == 30
            their_staged[:] = factor
            m.product(y[None], staged[None], y[None])
            m.saxpy(1, y, z)
    tape.backward(grads={z: 1})
    assert_array_equal(x.grad, 10 * X)


def test_a_hand_written_step_answers_for_another_librarys_write(m, array, zeros, torch):
    x, y, z = array(X, requires_grad=True), zeros(4), zeros(4)
    with kcc.Tape() as tape:
        square(m, x, y)
        torch.from_dlpack(y).mul_(3)
        tape.record(lambda: y.grad.assign(3 * y.grad.numpy()), reads=[y], writes=[y])
        m.saxpy(1, y, z)
    tape.backward(grads={z: 1})
    assert_array_equal(x.grad, 6 * X)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_checksum_sees_each_cell_and_its_place(array, dtype):
    data = np.arange(1, 25, dtype=dtype).reshape(4, 6)
    nudged, swapped, outside = data.copy(), data[[1, 0, 2, 3]], data.copy()
    nudged[3, 4], outside[3, 5] = np.nextafter(data[3, 4], dtype(0)), 0
    sums = [
        int(transfer.read(transfer.checksum(array(each)[:, ::2]._view))) for each in (data, outside, nudged, swapped)
    ]
    assert sums[0] == sums[1] and len(set(sums)) == 3
