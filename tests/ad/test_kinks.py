"""A smooth whole has its true derivatives where its parts have kinks, and `--debug` says where conventions remain."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kcc
from language.programs import built

HEAD = """import "std/linalg.k"; import "std/quat.k";
fn square(x: f64) -> f64 { return x * x; }
fn rodrigues(w: dvec3, p: dvec3) -> dvec3 {
    let (angle, axis) = (length(w), normalize(w));
    return p * cos(angle) + cross(axis, p) * sin(angle) + axis * dot(axis, p) * (1 - cos(angle));
}
const P = dvec3(1, 2, 3);
"""
AT_ZERO = [
    "length(v) ** 2",
    "0.5 * 3 * length(v) * length(v) + v.x",
    "exp(-square(length(v) / 0.7))",
    "pow(length(2 * v), 2.0) + abs(v.x) * abs(v.x)",
    "square(sqrt(dot(v, v)))",
    "cos(length(v))",
    "dot(normalize(v) * length(v), P)",
    "dot(rodrigues(v, P), P.zxy)",
    "dot(quat_rotate(quat_from_axis_angle(v, 0.3 * length(v)), P), P.zxy)",
    "sum(quat_from_axis_angle(normalize(v), length(v)))",
    "sum(quat_to_rotation_vector(quat_mul(quat_from_rotation_vector(v), quat_from_rotation_vector(v.yzx))))",
]
AT_THE_IDENTITY = [
    "dot(stretch_invariants(m), P)",
    "dot(symmetric_sqrt(m) @ P, P.zxy)",
    "square(length(symmetric_log(transpose(m) @ m)))",
]


def derivatives(m, at):
    x, loss = kcc.array(at, device="cpu", requires_grad=True), kcc.zeros((), np.float64, "cpu")
    with kcc.Tape() as tape:
        m.f(x, loss)
    tape.backward(loss)
    direction = np.cos(np.arange(at.size)).reshape(at.shape)
    return x.grad.numpy(), tape.hvp(loss, {x: direction})[x].numpy()


@pytest.mark.parametrize("code", AT_ZERO + AT_THE_IDENTITY)
@pytest.mark.sampled(2)
def test_the_derivatives_are_the_limits_of_those_nearby(code):
    name, type, at = ("v", "dvec3", np.zeros(3)) if code in AT_ZERO else ("m", "dmat3", np.eye(3))
    source = HEAD + f"kernel f(x: {type}[], y: mut f64[]) {{ let {name} = x[]; y[] = {code}; }}"
    m = kcc.compile(source, second=True, device="cpu", optimise=len(code) % 2 == 0)
    nearby = at + 1e-6 * np.sin(np.arange(1, at.size + 1)).reshape(at.shape)
    assert_allclose(derivatives(m, at), derivatives(m, nearby), atol=1e-3)


def test_a_first_order_build_turns_about_a_zero_vector(device):
    source = """import "std/quat.k";
    kernel f(w: vec3[], q: mut vec4[]) { q[] = quat_from_axis_angle(w[], length(w[])); }"""
    grads = {"w": np.zeros(3, np.float32), "q": np.float32([1, 2, 3, 4])}
    kcc.compile(source, grad=True, device=device).f.grad(np.zeros(3, np.float32), np.zeros(4, np.float32), grads=grads)
    assert_allclose(grads["w"], [0.5, 1, 1.5])


def test_a_real_kink_keeps_its_convention():
    source = "kernel f(x: dvec3[], y: mut f64[]) { y[] = (length(x[]) - 1) ** 2 + normalize(x[]).x; }"
    assert not np.any(derivatives(kcc.compile(source, second=True, device="cpu"), np.zeros(3)))


REPORTED = """import "std/linalg.k";
kernel k(x: f32[n], y: mut f32[n], top: mut f32[]) for i in 0..n {
    let a = abs(x[i]) + 0 * abs(x[i] - 1);
    let b = max(x[i], 2) + length(vec2(x[i] - 1, x[i] - 1)) ** 2;
    let c = sqrt(x[i] + 1);
    let (u, s, v) = svd(mat2(x[i], 0, 0, 3));
    y[i] = a + b + 2 * c + u[0, 1] + s.x;
    atomic_max(top[], floor(x[i]) * x[i]);
}
"""


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([1, 5], []),
        ([0, 5], [(3, "a magnitude of zero")]),
        ([2, 2, 2, 5], [(4, "a tie")]),
        ([-1, -1, 5], [(5, "first becomes inf")]),
        ([3, 5], [(6, "values that are equal")]),
        ([5, 5], [(8, "values that are equal")]),
    ],
)
def test_debug_names_the_line_once(fast_device, x, expected):
    x, m = np.float32(x), built(REPORTED, fast_device, grad=True, debug=True)
    grads = {"x": 0 * x, "y": np.ones_like(x), "top": np.ones((), np.float32)}
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        m.k.grad(x, 0 * x, np.zeros((), np.float32), grads=grads)
    assert len(said) == len(expected)
    for warning, (line, words) in zip(said, expected, strict=True):
        assert f"<source>:{line}:" in str(warning.message) and words in str(warning.message)
