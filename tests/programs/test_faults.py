"""A program that goes wrong says where, and leaves the device usable."""

import numpy as np
import pytest

import kcc
from language.programs import built, f32, i32, same, zeros

SOURCE = """kernel shift(by: i32, x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = x[i + by]; }
program inner(by: i32, x: f32[n], y: mut f32[n]) {
    shift(0, x, y);
    shift(by, x, y);
}
program extents(steps: i32, x: f32[n], y: mut f32[m]) {
    y = 1;
    for t in 0..steps { shift(0, x[t..], y[..n - t]); }
    assert(steps != 1, "one step is too few");
}
program late(length: i32[], x: f32[n], y: mut f32[n]) {
    y = 1;
    var t: f32[length[]];
    shift(0, x, t);
}
program hungry(size: i32, y: mut f32[]) {
    for _ in 0..3 {
        var t: f32[size, size, size];
        t[0, 0] = 2;
        y[] += t[0, 0, 0];
    }
}
"""


@pytest.fixture
def m(device):
    return built(SOURCE, device)


def test_a_fault_names_the_kernel_and_its_launch(m):
    for _ in range(3):
        with pytest.raises(IndexError, match=r":1:72: kernel 'shift', launched at <source>:4:5 by .*: index 2"):
            m.inner(1, zeros(2), zeros(2))
    m.inner(-1, f32([1, 2]), y := zeros(2))
    same(y, [2, 1])


@pytest.mark.parametrize(
    ("steps", "size", "message"), [(2, 2, "<source>:8:"), (5, 3, "<source>:8:"), (1, 3, "too few")]
)
def test_what_needs_no_cell_is_checked_before_anything_runs(m, steps, size, message):
    y = kcc.zeros(size, device=m.device)
    with pytest.raises((IndexError, ValueError), match=message):
        m.extents(steps, zeros(3), y)
    assert not y.numpy().any()


def test_an_extent_from_a_cell_is_checked_when_it_is_known(m):
    m.late(i32(3), zeros(3), zeros(3))
    for length in (2, -1):
        with pytest.raises(ValueError, match=r"<source>:1[34]:"):
            m.late(i32(length), zeros(3), zeros(3))


@pytest.mark.parametrize("size", [1 << 16, 1 << 30])
def test_running_out_of_memory(m, size):
    """Past any address space, since a system that overcommits grants less, and then kills the process."""
    y = kcc.zeros((), device=m.device)
    with pytest.raises(kcc.Error, match="memory"):
        m.hungry(size, y)
    m.hungry(2, y)
    assert y.item() == 6


@pytest.mark.parametrize("calls", range(3))
def test_an_interruption(m, monkeypatch, calls):
    """The first call is interpreted, the second is recorded, and the third is replayed."""
    y = kcc.array(np.float32(0), device=m.device)
    for _ in range(calls):
        m.hungry(3, y)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("kcc_runtime.launch.recording.make_calls", interrupt)
        patch.setattr("kcc_runtime.launch.transfer.clear", interrupt)
        m.hungry(3, y)
    y.fill(0)
    for _ in range(3):
        m.hungry(3, y)
    assert y.item() == 18
