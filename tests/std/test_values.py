"""Rotations, transforms, small matrices and samples, against SciPy."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, ndimage, stats
from scipy.spatial.transform import Rotation, Slerp

from language.programs import close, f32, same, zeros
from std.drawing import check_derivatives, differentiable, floats, generators, seeded, wrapped

scales = st.sampled_from([1, 1, 1e-2, 1e-5, 1e-30, 0])
BORDERS = ["nearest", "grid-wrap", "reflect", "grid-constant"]


def alike(q, rotations):
    close(Rotation.from_quat(q).as_matrix(), rotations.as_matrix(), 1e-5)


@seeded
@given(generators, scales)
def test_rotations(device, random, scale):
    angles, q, t = floats(random, (20, 3)) * f32(2 * scale), floats(random, (20, 4)), f32(random.random(20))
    angles[:3, 1], angles[3:6], q[:, :3] = [np.pi / 2, -np.pi / 2, 0], np.pi * np.eye(3), q[:, :3] * scale
    wrapped("values", device, "rotations").rotations(angles, q, t, out := zeros(20, 5, 4), back := zeros(20, 3))
    turns = Rotation.from_euler("xyz", angles)
    alike(out[:, 0], turns)
    alike(out[:, 1], turns)
    alike(Rotation.from_euler("xyz", back).as_quat(), turns)
    assert np.abs(back[:, 1]).max() <= f32(np.pi / 2) and out[:, 1, 3].min() >= 0
    for i in range(6, 20):
        alike(out[i, 2], Slerp([0, 1], Rotation.from_quat([out[i, 0], q[i]]))(t[i]))
    size = np.linalg.norm(q[:, :3].astype(float), axis=1)
    for found, function in ((out[:, 3], np.exp), (out[:, 4], np.log)):
        z = function(q[:, 3] + 1j * size)
        close(np.linalg.norm(found[:, :3], axis=1), np.abs(z.imag))
        close(found[:, 3], z.real)
        close(found[:, :3] * size[:, None], q[:, :3] * z.imag[:, None])


def skew(v):
    return np.cross(np.eye(3), v)


def twist(motion):
    return np.block([[skew(motion[:3]), motion[3:, None]], [np.zeros((1, 4))]])


@seeded
@given(generators, scales)
def test_transforms(device, random, scale):
    a, b = f32(random.uniform(-1.7, 1.7, (2, 6)))
    a[:3] *= scale
    wrapped("values", device, "rigid").rigid(a[None], b[None], matrices := zeros(1, 4, 4, 4), out := zeros(1, 6, 6))
    x, y, zero = linalg.expm(twist(a)), linalg.expm(twist(b)), np.zeros((3, 3))
    close(matrices[0], [x, np.linalg.solve(x, y), linalg.expm(twist(a) / 4), x])
    frame = np.block([[x[:3, :3], zero], [skew(x[:3, 3]) @ x[:3, :3], x[:3, :3]]])
    crossing = np.block([[skew(a[:3]), zero], [skew(a[3:]), skew(a[:3])]])
    momentum = 2 * (b[3:] + np.cross(b[:3], a[3:]))
    momenta = [*([1, 2, 3] * b[:3] + np.cross(a[3:], momentum)), *momentum]
    close(out[0], [a, frame @ b, np.linalg.solve(frame.T, b), crossing @ b, -crossing.T @ b, momenta])


@seeded
@given(generators, st.sampled_from([1, 1e-25, 1e25]))
def test_qr(device, random, scale):
    a = floats(random, (8, 4, 3))
    a[0], a[1], a[2, :, 1], a[3, :2] = 0, np.eye(4, 3)[::-1], a[2, :, 0], 0
    wrapped("values", device, "factors").factors(a * f32(scale), q := zeros(8, 4, 3), r := zeros(8, 3, 3))
    close(q @ (r / scale), a)
    close(q.transpose(0, 2, 1) @ q, [np.eye(3)] * 8)
    assert not np.tril(r, -1).any() and np.einsum("nii->ni", r).min() >= 0


def with_values(random, gap):
    """Symmetric matrices, some of whose eigenvalues are this far apart."""
    v = Rotation.random(3, random).as_matrix()
    return (
        v
        * np.array([[1, 1 + gap, 1 + 2 * gap], [0.5, 0.5 + gap, 2], [0.5, 2, 2 + gap]])[:, None]
        @ v.transpose(0, 2, 1)
    )


@pytest.mark.sampled(3)
@pytest.mark.parametrize("gap", [0, 1e-6, 0.3])
def test_functions_of_a_matrix_and_their_gradients_in_f32(device, gap):
    m, random = wrapped("values", device, "maps", grad=True), np.random.default_rng(0)
    a, turn, seed = f32(with_values(random, gap)), Rotation.random(1, random).as_matrix(), floats(random, (3, 3, 3))
    m.maps(a, f32(1), out := zeros(3, 2, 3, 3), total := zeros(3))
    close(out[:, 0], expected := linalg.expm(a))
    m.maps(f32(turn @ a), f32(1), out, total)
    close(out[:, 1], turn @ expected, 2e-5)
    close(total, np.trace(expected, axis1=1, axis2=2))
    m.maps.grad(a, f32(1), out, total, grads={"a": (da := zeros(3, 3, 3)), "out": np.stack([seed, 0 * seed], 1)})
    whole = np.array([linalg.expm_frechet(*pair)[1] for pair in zip(a, seed, strict=True)])
    close(da, np.tril(whole) + np.tril(whole.transpose(0, 2, 1), -1), 1e-4)


def test_derivatives_where_values_meet():
    a = np.concatenate([with_values(np.random.default_rng(0), gap) for gap in (0, 1e-12, 1e-7, 1e-4, 1e-2)])
    inputs, outputs = {"a": a, "rate": 0.7}, {"out": np.zeros((15, 2, 3, 3)), "total": np.zeros(15)}
    check_derivatives(differentiable("values", "maps").maps, inputs, outputs, step=1e-4)


def test_other_derivatives():
    """Half of the points are at zero, or at the identity."""
    scale = np.array([[1], [1], [0], [0]])
    m, random = differentiable("values", "rotations", "rigid", "factors"), np.random.default_rng(0)
    a, b = random.uniform(-1, 1, (2, 4, 6)) * scale
    inputs = {"angles": a[:, :3], "q": b[:, :4] + np.eye(4)[3], "t": random.random(4)}
    check_derivatives(m.rotations, inputs, {"out": np.zeros((4, 5, 4)), "back": a[:, :3]})
    check_derivatives(m.rigid, {"a": a, "b": b}, {"matrices": np.zeros((4, 4, 4, 4)), "out": np.zeros((4, 6, 6))})
    a = np.eye(4, 3)[None, ::-1] + scale[..., None] * random.normal(size=(4, 4, 3))
    check_derivatives(m.factors, {"a": a}, {"q": a, "r": a[:, :3]})


def spline(x, at, mode):
    """Catmull-Rom, from Keys' kernel."""
    total = 0
    for offsets in itertools.product(range(-1, 3), repeat=x.ndim):
        cells = np.floor(at) + offsets
        d = np.abs(at - cells)
        weights = np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2).prod(1)
        total += weights * ndimage.map_coordinates(x, cells.T, order=0, mode=mode)
    return total


@seeded
@given(generators, st.tuples(*[st.integers(1, 5)] * 3), st.integers(0, 3))
def test_interpolation(device, random, shape, border):
    x, v, at = floats(random, shape), floats(random, (4, 2)), f32(random.integers(-100, 150, (30, 3)) / 16)
    wrapped("values", device, "between").between(x, v, at, border, out := zeros(30, 8))
    cases = [(x[0, 0], BORDERS[border]), (x[0], BORDERS[border]), (x, BORDERS[border]), (v[:, 1], "nearest")]
    close(out.T[[0, 1, 2, 6]], [ndimage.map_coordinates(y, at.T[: y.ndim], order=1, mode=mode) for y, mode in cases])
    close(out.T[[3, 4, 5, 7]], [spline(y, at[:, : y.ndim], mode) for y, mode in cases])


def test_positions_that_are_far_or_not_numbers(device):
    between, x = wrapped("values", device, "between").between, f32([[[1, 2, 3, 4]]])
    at = f32([[1e30], [-np.inf], [np.nan]]).repeat(3, 1)
    for border, expected in ((0, [4, 1, np.nan]), (3, [0, 0, np.nan])):
        between(x, zeros(1, 2), at, border, out := zeros(3, 8))
        same(out[:, [0, 3]].T, [expected] * 2)
    with pytest.raises(IndexError, match="four borders"):
        between(x, zeros(1, 2), at, 4, out)


def test_the_derivatives_of_samples():
    m, random = differentiable("values", "between"), np.random.default_rng(0)
    inputs = {"x": random.normal(size=(3, 4, 5)), "v": random.normal(size=(4, 2)), "at": random.uniform(-2, 6, (20, 3))}
    check_derivatives(m.between, inputs, {"out": np.zeros((20, 8))}, {"border": 2})


def test_noise(device):
    def noise(at, seed=1, period=0):
        wrapped("values", device, "noise").noise(
            seed, period, f32(at), out := zeros(len(at), 3), flows := zeros(len(at), 3)
        )
        return out, flows

    at = np.random.default_rng(0).integers(-6000, 6000, (4000, 3)) / 128
    out, flows = noise(at)
    assert np.abs(out[:, :2]).max() < 1 and np.abs(out[:, :2].mean(0)).max() < 0.02 and out[:, :2].std(0).min() > 0.1
    assert abs(np.corrcoef(out[:, 0], noise(at, 1 + 2**32)[0][:, 0])[0, 1]) < 0.05 and flows.std() > 0.3
    assert not noise(np.floor(at))[0][:, :2].any()
    close(noise(at + np.array([5, -10, 0]), period=5)[1], noise(at, period=5)[1])
    close(out[:, 2], 0, 1e-4)
    slopes = [(noise(at + step)[1] - noise(at - step)[1]) * 256 for step in np.eye(3) / 512]
    assert np.abs(np.einsum("ini->n", slopes)).max() < 0.01 < 1 < np.abs(slopes).max()


def test_random_points(device):
    wrapped("values", device, "points").points(7, out := zeros(5, 5000, 3))
    circle, disc, sphere, ball, weights = out
    radii = np.linalg.norm(out, axis=2)
    close([radii[0], radii[2], weights.sum(1)], 1)
    turns = [np.arctan2(each[:, 1], each[:, 0]) / (2 * np.pi) + 0.5 for each in (circle, disc, sphere, ball)]
    heights = [sphere[:, 0] / 2 + 0.5, ball[:, 2] / radii[3] / 2 + 0.5]
    for uniform in (*turns, *heights, radii[1] ** 2, radii[3] ** 3, *((1 - weights.T) ** 2)):
        assert stats.kstest(uniform, "uniform").pvalue > 1e-3
