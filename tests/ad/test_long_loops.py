"""Loops far longer than any checkpoint store."""

import numpy as np
import pytest

import kcc

ORBIT = """
kernel orbit(steps: i32, start: vec3[n], spin: f32[], end: mut vec3[n]) for i in 0..n {
    var p = start[i];
    for _ in 0..steps { p += spin[] * vec3(-p.y, p.x, 0); }
    end[i] = p;
}
"""
IN_F64 = """
kernel grow(rate: f64[], goal: f64, end: mut f64[], steps: mut i32[]) {
    var size: f64 = 1;
    var count = 0;
    while size < goal { size *= rate[]; count += 1; }
    end[] = size;
    steps[] = count;
}

kernel decay(steps: i32[], rate: f64[], cells: mut f64[m]) {
    for k in 0..steps[] { cells[k % m] *= rate[]; }
}
"""


@pytest.fixture(scope="module")
def module(fast_device):
    if fast_device.target == "metal":
        pytest.skip("Metal has no f64")
    return kcc.compile(IN_F64, grad=True, device=fast_device)


@pytest.mark.parametrize("count", [3000, pytest.param(10**6, marks=pytest.mark.huge)])
def test_a_recurrence_needs_no_scratch(fast_device, count):
    module = kcc.compile(ORBIT, grad=True, device=fast_device)
    steps, spin = 10_000, 1e-4
    (orbit,) = (kernel for kernel in module.manifest["kernels"] if kernel["name"] == "orbit")
    assert orbit["programs"]["adjoint"]["scratch"] == []
    start = np.tile(np.float32([1, 0, 0]), (count, 1))
    grads = {"start": np.zeros_like(start), "spin": np.zeros((), np.float32), "end": start.copy()}
    module.orbit.grad(steps, start, np.array(spin, np.float32), np.zeros_like(start), grads=grads)
    turn = (1 + 1j * spin) ** steps
    np.testing.assert_allclose(grads["start"], np.tile([turn.real, -turn.imag, 0], (count, 1)), atol=1e-3)
    assert grads["spin"] == pytest.approx(count * steps * (1j * turn / (1 + 1j * spin)).real, rel=2e-3)


def test_ten_million_steps_that_depend_on_data(module):
    rate, end, steps = np.array(1 + 1e-7), np.zeros(()), np.zeros((), np.int32)
    module.grow(rate, 2.72, end, steps)
    assert steps > 10**7
    grads = {"rate": np.zeros(()), "end": np.ones(())}
    module.grow.grad(rate, 2.72, end, steps, grads=grads)
    assert grads["rate"] == pytest.approx(steps * end / rate, rel=1e-8)


def test_many_overwrites_of_an_argument(module):
    steps, rate, cells = 90_000, np.array(1 - 1e-5), np.array([1.0, 2, 3])
    grads = {"rate": np.zeros(()), "cells": np.ones(3)}
    module.decay.grad(np.array(steps, np.int32), rate, cells, grads=grads)
    np.testing.assert_allclose(grads["cells"], rate ** (steps // 3), rtol=1e-9)
    assert grads["rate"] == pytest.approx(6 * (steps // 3) * rate ** (steps // 3 - 1), rel=1e-9)
