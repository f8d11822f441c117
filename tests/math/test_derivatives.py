"""The standard library's derivatives, in both modes and to second order, against central differences in f64."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import kcc
from case_files import with_one_kernel

SOURCE = Path(__file__).parent / "derivatives.k"
each_kernel = pytest.mark.parametrize("name", ["svds", "polars", "eighs", "others"])
TURN = np.array([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]])
REPEATED = np.array([np.eye(3), TURN, 2 * TURN @ TURN, np.diag([2, 2, 1]), np.diag([3, 1, 1]), np.diag([2, 2, -1])])
SINGULAR = np.array([np.zeros((3, 3)), np.ones((3, 3)), np.diag([1, -1, 1]), np.diag([1, 0, 0])])


@cache
def wide(name, second=False):
    source = with_one_kernel(SOURCE, name)
    return kcc.compile(source, device="cpu", defines={"real": "f64"}, forward=True, second=second)[name]


@cache
def narrow(device, name):
    return kcc.compile(with_one_kernel(SOURCE, name), device=device, forward=True)[name]


def points(name):
    """Matrices whose singular values and eigenvalues are well apart, and for `polar` also some where they meet."""
    a = np.random.default_rng(0).normal(size=(400, 3, 3))
    blocks = (a, a[:, :2, :2])
    spectra = [-np.linalg.svd(m, compute_uv=False) for m in blocks] + [np.linalg.eigvalsh(m) for m in blocks]
    a = a[np.all([np.diff(values).min(axis=1) > 0.4 for values in spectra], axis=0) & (abs(np.linalg.det(a)) > 0.5)]
    assert len(a) > 30
    return np.concatenate([a, REPEATED]) if name == "polars" else a


def directions(a):
    return np.random.default_rng(1).normal(size=(2, *a.shape)).astype(a.dtype)


def value(kernel, a):
    out = np.zeros_like(a)
    kernel(a, out)
    return out


def tangent(kernel, a, direction):
    change = np.zeros_like(a)
    kernel.jvp(a, np.zeros_like(a), tangents={"a": direction, "out": change})
    return change


def gradient(kernel, a, seed):
    result = np.zeros_like(a)
    kernel.grad(a, np.zeros_like(a), grads={"a": result, "out": seed.copy()})
    return result


def difference(function, a, direction, step=1e-6):
    return (function(a + step * direction) - function(a - step * direction)) / (2 * step)


def check_first_order(kernel, name, real, tolerance):
    a = points(name).astype(real)
    direction, seed = directions(a)
    units = np.eye(9).reshape(3, 3, 3, 3)
    jacobian = np.array(
        [[difference(lambda x: value(wide(name), x), a.astype(float), unit) for unit in row] for row in units]
    )
    close = {"rtol": tolerance, "atol": 10 * tolerance}
    np.testing.assert_allclose(tangent(kernel, a, direction), np.einsum("ijnkl,nij->nkl", jacobian, direction), **close)
    np.testing.assert_allclose(gradient(kernel, a, seed), np.einsum("ijnkl,nkl->nij", jacobian, seed), **close)


@each_kernel
@pytest.mark.sampled(4)
def test_first_order(device, name):
    check_first_order(narrow(device, name), name, np.float32, 1e-4)


@each_kernel
@pytest.mark.sampled(4)
def test_first_order_in_f64(name):
    check_first_order(wide(name), name, np.float64, 1e-7)


@each_kernel
@pytest.mark.sampled(2)
def test_second_order(name):
    kernel, a = wide(name, second=True), points(name)
    direction, seed = directions(a)
    weigh = weigher()
    x, out, loss = (
        kcc.array(a, device="cpu", requires_grad=True),
        *(kcc.zeros(s, float, device="cpu") for s in (a.shape, ())),
    )
    with kcc.Tape() as tape:
        kernel(x, out)
        weigh(out, kcc.array(seed, device="cpu"), loss)
    product = tape.hvp(loss, {x: kcc.array(direction, device="cpu")})[x].numpy()
    expected = difference(lambda moved: gradient(kernel, moved, seed), a, direction)
    np.testing.assert_allclose(product, expected, rtol=1e-6, atol=1e-6)


@cache
def weigher():
    source = """kernel weigh(x: dmat3[n], w: nograd dmat3[n], loss: mut f64[]) for i in 0..n {
        loss[] += trace(transpose(x[i]) @ w[i]);
    }"""
    return kcc.compile(source, device="cpu", second=True).weigh


@pytest.mark.parametrize("name", ["svds", "polars", "eighs"])
@pytest.mark.sampled(4)
def test_derivatives_are_moderate_where_values_meet_or_vanish(device, name):
    a = np.concatenate([REPEATED, SINGULAR]).astype(np.float32)
    direction, seed = directions(a)
    for result in (tangent(narrow(device, name), a, direction), gradient(narrow(device, name), a, seed)):
        assert abs(result).max() < 1e3
