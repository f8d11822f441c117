import gc
import pickle
import weakref

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_array_equal

import kcc
from kcc_runtime.memory.overlap import overlap, overlaps_itself
from kcc_runtime.memory.view import host_view

VIEWS = {
    "whole": lambda x: x,
    "offset": lambda x: x[1:],
    "strided": lambda x: x[:, ::2, 1::3],
    "reversed": lambda x: x[::-1, :, ::-1],
    "transposed": lambda x: x.transpose(2, 0, 1),
    "element": lambda x: x[1, -2, 3, ...],
    "new axis": lambda x: x[None, ..., 2],
    "empty": lambda x: x[:, 3:1],
    "merged": lambda x: x[:, :, ::2].reshape(-1, 2, 2),
    "six axes": lambda x: x.reshape(3, 2, 2, 2, 2, 2).T[::-1],
}


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, bfloat16, np.float32, np.int64])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_read_and_write_the_cells_that_numpy_does(array, view, dtype):
    data = (np.arange(96) % 61).reshape(3, 4, 8).astype(dtype)
    x = array(data)
    assert_array_equal(view(x).numpy(), view(data), strict=True)
    assert_array_equal(view(x).copy().numpy(), view(data))
    fresh = (np.arange(view(data).size) % 3).reshape(view(data).shape).astype(dtype)
    for write, value in (("fill", 1), ("assign", fresh), ("fill", 0), ("assign", array(fresh))):
        getattr(view(x), write)(value)
        view(data)[...] = np.asarray(value)
        assert_array_equal(x.numpy(), data)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_share_the_gradient(zeros, view):
    x, expected = zeros((3, 4, 8), np.float16, requires_grad=True), np.zeros((3, 4, 8), np.float32)
    view(x).grad.fill(3)
    view(expected)[...] = 3
    assert_array_equal(x.grad.numpy(), expected, strict=True)


def test_reshape_is_a_view_exactly_when_it_is_in_numpy():
    random, data = np.random.default_rng(0), np.arange(4 * 6 * 4).reshape(4, 6, 4)
    x, refused = kcc.array(data, device="cpu"), 0
    for _ in range(300):
        key = tuple(slice(None, None, int(random.choice([1, 1, -1, 2]))) for _ in range(3))
        order = tuple(random.permutation(3)) if random.random() < 0.3 else (0, 1, 2)
        shape = random.permutation([-1, *random.choice([1, 2], 2), *[3] * random.integers(2)]).tolist()
        expected = data[key].transpose(order).reshape(shape)
        if np.shares_memory(expected, data):
            assert_array_equal(x[key].transpose(order).reshape(shape).numpy(), expected)
        else:
            refused += 1
            with pytest.raises(ValueError, match="without a copy"):
                x[key].transpose(order).reshape(shape)
    assert 30 < refused < 270


def test_overlap_is_exact():
    random, memory = np.random.default_rng(1), np.zeros(400, np.uint16)

    def draw():
        shape, steps = random.integers(1, 4, 3), random.integers(-9, 10, 3)
        first = int(random.integers(190, 210))
        cells = first + np.tensordot(steps, np.indices(shape), 1).ravel()
        return host_view(np.lib.stride_tricks.as_strided(memory[first:], shape, 2 * steps)), cells

    for _ in range(500):
        (first, ours), (second, theirs) = draw(), draw()
        assert overlap(first, second) == bool(set(ours) & set(theirs))
        assert overlaps_itself(first.layout) == (len(set(ours)) < len(ours))


def test_assign_reads_an_overlapping_source_first_and_broadcasts(array):
    data = np.arange(16, dtype=np.float32).reshape(4, 4)
    x = array(data)
    for target, source in ((np.s_[1:], np.s_[:-1]), (np.s_[:], np.s_[::-1, ::-1]), (np.s_[:], np.s_[:, 2])):
        x[target] = x[source]
        data[target] = data[source].copy()
        assert_array_equal(x.numpy(), data)
    x.fill([1, 2, 3, 4])
    assert_array_equal(x.numpy(), [[1, 2, 3, 4]] * 4)


def test_a_sparse_view_of_a_large_array_is_gathered_on_the_device(array):
    data = np.arange(1 << 16, dtype=np.int32)
    assert_array_equal(array(data)[::-1000].numpy(), data[::-1000])


def test_struct_arrays_have_members_and_widened_gradients(m, zeros):
    bodies = zeros(4, m.types.Body, requires_grad=True)
    bodies["pos"][::2].fill([1, 2, 3])
    bodies[::-1][0].assign(np.array((True, [4, 5, 6], 0.5, 7), m.types.Body))
    assert_array_equal(bodies.numpy()["pos"], [[1, 2, 3], [0, 0, 0], [1, 2, 3], [4, 5, 6]])
    assert bodies["id"].numpy().tolist() == [0, 0, 0, 7]
    assert bodies.grad.dtype["charge"] == bodies["charge"].grad.dtype == np.float32
    assert bodies["id"].grad is None


def test_constructors(device, array):
    assert (array([1.5]).dtype, array([[1]]).dtype, array(np.ones(1)).dtype) == (np.float32, np.int32, np.float64)
    assert array([1 << 40]).numpy().tolist() == [1 << 40]
    assert array(np.arange(3, dtype=">i4")).numpy().tolist() == [0, 1, 2]
    assert kcc.full((2,), -0.0, "bf16", device).numpy().tobytes() == b"\0\x80" * 2
    assert float(kcc.ones((), device=device)) == 1
    assert kcc.zeros_like(array([1, 2])).numpy().tolist() == [0, 0]
    assert kcc.array(kcc.array(array([1, 2])[::-1], device="cpu"), device=device).numpy().tolist() == [2, 1]
    copy = pickle.loads(pickle.dumps(array([1.0, 2.0], requires_grad=True)))
    assert repr(copy) == f"Array([1., 2.], shape=(2,), dtype=float32, device='{device}', requires_grad=True)"


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (lambda x: x[3], IndexError, "out of range"),
        (lambda x: x[0, 0, 0], IndexError, "too many"),
        (lambda x: x[[0, 1]], TypeError, "indexed"),
        (lambda x: x.reshape(4), ValueError, "cannot reshape"),
        (lambda x: x.transpose(0, 0), ValueError, "repeated axis"),
        (lambda x: x.assign(np.zeros(4)), ValueError, "broadcast"),
        (lambda x: x.assign(kcc.zeros((2, 3), np.int32, "cpu")), TypeError, "int32"),
        (lambda x: x[0].broadcast_to(2, 3).fill(1), ValueError, "share memory"),
        (lambda x: setattr(x[0], "requires_grad", True), ValueError, "a view shares"),
        (lambda x: setattr(x, "grad", x.T), ValueError, r"shape \(2, 3\)"),
        (lambda x: x.indexed([0.5]), TypeError, "integers"),
        (lambda x: x.indexed([0], [0], [0]), ValueError, "too many"),
        (lambda x: kcc.zeros(-1, device="cpu"), ValueError, "shape"),
        (lambda x: kcc.zeros(1, np.complex64, "cpu"), TypeError, "complex64"),
        (lambda x: kcc.zeros(1, np.int32, "cpu", requires_grad=True), TypeError, "only floats"),
    ],
)
def test_mistakes_are_named(action, error, words):
    with pytest.raises(error, match=words):
        action(kcc.zeros((2, 3), device="cpu"))


def test_a_failed_allocation_leaves_the_device_usable(device, array):
    for count in (1 << 48, 1 << 70):
        with pytest.raises(kcc.Error, match="memory"):
            kcc.empty(count, device=device)
    assert array([1, 2]).numpy().tolist() == [1, 2]


def test_dlpack_shares_memory_and_keeps_its_owner_alive():
    data = np.arange(12, dtype=np.float32).reshape(3, 4)
    x, owner = kcc.from_dlpack(data.T[::2], requires_grad=True), weakref.ref(data)
    x[1].fill(-1)
    assert data[:, 2].tolist() == [-1] * 3
    assert x.grad.shape == (2, 3)
    back = np.from_dlpack(x[0])
    data[0, 0] = 5
    del data, x
    assert back.tolist() == [5, 4, 8]
    del back
    gc.collect()
    assert owner() is None


class Tensor:
    """Another library's array, which has DLPack and nothing else."""

    def __init__(self, inner):
        self.__dlpack__, self.__dlpack_device__ = inner.__dlpack__, inner.__dlpack_device__


def test_dlpack_round_trip(m, array):
    x, y = array(np.arange(4).astype(bfloat16)), array(np.zeros(4, bfloat16))
    if m.device.target not in ("cpu", "cuda"):
        with pytest.raises(BufferError, match="numpy"):
            x.__dlpack__()
        return
    m.copy(Tensor(x[::-1]), Tensor(y))
    assert kcc.from_dlpack(Tensor(y)).numpy().tolist() == [3, 2, 1, 0]
    assert kcc.from_dlpack(Tensor(y[:0])).shape == (0,)
    m.copy(Tensor(y[::-1]), y)
    assert y.numpy().tolist() == [0, 1, 2, 3]


def test_a_read_only_tensor_stays_read_only(on_cpu):
    data = np.zeros(3, np.float32)
    data.flags.writeable = False
    with pytest.raises(ValueError, match=r"'y'.*read-only"):
        on_cpu.saxpy(1, data, kcc.from_dlpack(data))


def test_comparing_with_numbers(array):
    flag, row = array(0), array([1, 2])
    assert flag == 0 and (flag != 0) is np.False_ and 1.0 != flag  # noqa: SIM300
    assert (row == 2).tolist() == (row != [1, 0]).tolist() == [False, True]
    assert {flag: 1}[flag] == 1 and flag != flag.copy() and [flag, row].index(row) == 1
