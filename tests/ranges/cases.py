"""Every built-in and every function of `std/` that takes floats, each beside its definition in mpmath."""

from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
import numpy as np


class Case(NamedTuple):
    code: str
    """An expression in `a`, `b` and `c`, or statements that end in one."""
    reference: Callable
    shapes: tuple[tuple[int, ...], ...] = ((),)
    result: tuple[int, ...] = ()
    draw: Callable | None = None
    """From a generator, the arguments before they are scaled."""
    scaled: tuple[int, ...] = (0, 1, 2)
    """The arguments that go over the whole range."""
    needs_ordinary_value: bool = False
    has_unit_vectors: bool = False
    """Its derivatives pass through those of unit vectors, which shrink as the argument grows."""


def _mp(function):
    """A function of mpmath's matrices as one of NumPy's arrays of its numbers."""
    return lambda a: np.array(function(mp.matrix(a.tolist())).tolist(), object)


def _length(v):
    return mp.sqrt((v * v).sum())


def _cross(u, v):
    return np.roll(u, -1) * np.roll(v, -2) - np.roll(u, -2) * np.roll(v, -1)


def _quat_mul(p, q):
    return np.append(q[:3] * p[3] + p[:3] * q[3] + _cross(p[:3], q[:3]), p[3] * q[3] - p[:3] @ q[:3])


def _turn(axis, angle):
    return np.append(axis / _length(axis) * mp.sin(angle / 2), mp.cos(angle / 2))


def _rotate(q, v):
    return v + _cross(q[:3], v) * (2 * q[3]) + 2 * _cross(q[:3], _cross(q[:3], v))


def _to_matrix(q):
    return np.array([_rotate(q, e) for e in np.eye(3, dtype=int)]).T


def _from_euler(angles):
    roll, pitch, yaw = (_turn(axis, angle) for axis, angle in zip(np.eye(3, dtype=object), angles, strict=True))
    return _quat_mul(yaw, _quat_mul(pitch, roll))


def _to_euler(q):
    m = _to_matrix(q / _length(q))
    return np.array([mp.atan2(m[2, 1], m[2, 2]), -mp.asin(m[2, 0]), mp.atan2(m[1, 0], m[0, 0])])


def _quat_log(q):
    return np.append(q[:3] / _length(q[:3]) * mp.atan2(_length(q[:3]), q[3]), mp.log(_length(q)))


def _slerp(a, b, t):
    a, b = a / _length(a), b / _length(b) * mp.sign(a @ b)
    angle = mp.acos(a @ b)
    return (a * mp.sin((1 - t) * angle) + b * mp.sin(t * angle)) / mp.sin(angle)


def _lower(a):
    return np.tril(a) + np.tril(a, -1).T


def _eigh(a):
    size = abs(a).max()
    values, vectors = mp.eigsy(mp.matrix((_lower(a) / size).tolist()))
    return np.array(list(values), object) * size, np.array(vectors.tolist(), object)


def _spectral(a, function):
    values, vectors = _eigh(a)
    return vectors * [function(each) for each in values] @ vectors.T


def _singular_values(a):
    return np.array([mp.sqrt(each) for each in _eigh(a.T @ a)[0][::-1]])


def _weighted_rotation(a, weights):
    values, vectors = _eigh(a.T @ a)
    return a @ vectors * [x / mp.sqrt(each) for x, each in zip(weights[::-1], values, strict=True)] @ vectors.T


def _determinant(a):
    return mp.det(mp.matrix((a / (size := abs(a).max())).tolist())) * size ** len(a)


def _inverse(a):
    return _mp(mp.inverse)(a / (size := abs(a).max())) / size


def _cholesky(a):
    return _mp(mp.cholesky)(_lower(a) / a[0, 0]) * mp.sqrt(a[0, 0])


def _general(n):
    """Well conditioned, with distinct singular values and a positive determinant."""
    return lambda random: [np.diag(np.arange(n, 0.0, -1)) + random.uniform(-0.2, 0.2, (n, n))]


def _definite(n):
    return lambda random: [_lower(*_general(n)(random))]


def _thin(n):
    return lambda random: [np.outer(v := random.uniform(0.5, 1, n), v) + 1e-3 * np.eye(n)]


def _unit(random):
    return (q := random.normal(size=4)) / np.linalg.norm(q)


def _smoothstep(operands):
    low, high, x = operands
    t = min(max((x - low) / (high - low), 0), 1)
    return t * t * (3 - 2 * t)


_UNARY = {
    **{name: getattr(mp, name) for name in ("sqrt", "exp", "expm1", "log", "log1p", "erf")},
    **{name: getattr(mp, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")},
    **{name: getattr(mp, name) for name in ("asinh", "acosh", "atanh", "log10", "sigmoid")},
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)), "softplus": lambda x: mp.log1p(mp.exp(x)),
    "erfc": lambda x: mp.erfc(max(min(x, 40), -40)),
    "lgamma": lambda x: mp.inf if x <= 0 and mp.isint(x) else mp.loggamma(x).real,
    "abs": abs, "rsqrt": lambda x: 1 / mp.sqrt(x), "exp2": lambda x: 2**x, "log2": lambda x: mp.log(x, 2),
    "sign": mp.sign, "floor": mp.floor, "ceil": mp.ceil, "round": mp.nint, "fract": mp.frac,
    "trunc": lambda x: mp.sign(x) * mp.floor(abs(x)),
}  # fmt: skip
_BINARY = {
    "a + b": lambda a, b: a + b, "a - b": lambda a, b: a - b, "a * b": lambda a, b: a * b, "a / b": lambda a, b: a / b,
    "a % b": lambda a, b: a - b * mp.floor(a / b), "pow(a, b)": lambda a, b: mp.exp(b * mp.log(a)),
    "atan2(a, b)": mp.atan2, "min(a, b)": min, "max(a, b)": max, "copysign(a, b)": lambda a, b: abs(a) * mp.sign(b),
}  # fmt: skip
_V2, _V3, _V4, _M3 = (2,), (3,), (4,), (3, 3)

BUILT_INS = [
    *(Case(f"{name}(a)", function) for name, function in _UNARY.items()),
    *(Case(code, function, ((), ())) for code, function in _BINARY.items()),
    *(Case(f"a ** {power}", lambda a, power=power: a**power) for power in (2, 3, 7, -1, -2, -3, -6, 1.5, -0.5)),
    Case("lerp(a, b, c)", lambda a, b, t: a + (b - a) * t, ((),) * 3, draw=lambda r: r.uniform(0, 1, 3), scaled=(0, 1)),
    Case("lerp(a, b, 1)", lambda a, b: b, ((), ())),
    Case("smoothstep(a.x, a.y, a.z)", _smoothstep, (_V3,), draw=lambda r: [r.uniform([-1, 1, 0], [-0.5, 2, 0.5])]),
    Case("hypot(a.x, a.y)", _length, (_V2,)),
    Case("fma(a, b, c)", lambda a, b, c: a * b + c, ((),) * 3),
    Case("clamp(a, b, c)", lambda x, low, high: min(max(x, low), high), ((),) * 3),
    *(Case("length(a)", _length, (shape,)) for shape in (_V2, _V3, (7,), (2, 2))),
    *(Case("normalize(a)", lambda v: v / _length(v), (shape,), shape) for shape in (_V2, _V3)),
    Case("dot(a, b)", np.dot, (_V3, _V3)),
    Case("cross(a, b)", _cross, (_V3, _V3), _V3),
    Case("outer(a, b)", np.outer, (_V2, _V2), (2, 2)),
    Case("sum(a)", np.sum, (_V3,)),
    Case("trace(transpose(a))", np.trace, (_M3,)),
    Case("diag(a) @ b", lambda d, m: d[:, None] * m, (_V2, (2, 2)), (2, 2)),
    *(
        Case("determinant(a)", _determinant, ((n, n),), (), _general(n), needs_ordinary_value=n > 4)
        for n in (2, 3, 4, 5)
    ),
    *(Case("determinant(a)", _determinant, ((n, n),), (), _thin(n)) for n in (3, 4)),
    *(Case("inverse(a)", _inverse, ((n, n),), (n, n), _general(n)) for n in (2, 3, 4, 5)),
    *(Case("inverse(a)", _inverse, ((n, n),), (n, n), _thin(n)) for n in (3, 4)),
]


def _decompositions(n):
    """Vectors are weighted and multiplied together, since their signs are free."""
    square, weights = (n, n), [3, -1, 2][:n]
    spread = f"diag(vec<real, {n}>({str(weights)[1:-1]}))"
    general, definite = {"shapes": (square,), "draw": _general(n)}, {"shapes": (square,), "draw": _definite(n)}
    rotated, spectral = ({**each, "has_unit_vectors": True} for each in (general, definite))

    def weighted_basis(a):
        return (vectors := _eigh(a)[1]) * weights @ vectors.T

    def with_vector(random):
        return [*_general(n)(random), random.uniform(0.5, 1, n)]

    return [
        Case("let (u, s, v) = svd(a); s", _singular_values, result=(n,), **general),
        Case(f"let (u, s, v) = svd(a); u @ {spread} @ transpose(v)", lambda a: _weighted_rotation(a, weights),
             result=square, **general),
        Case("let (r, p) = polar(a); r", lambda a: _weighted_rotation(a, [1] * n), result=square, **general),
        Case("let (r, p) = polar(a); p", lambda a: _spectral(a.T @ a, mp.sqrt), result=square, **general),
        Case("let (w, v) = eigh(a); w", lambda a: _eigh(a)[0], result=(n,), **definite),
        Case(f"let (w, v) = eigh(a); v @ {spread} @ transpose(v)", weighted_basis, result=square, **definite),
        Case("solve(a, b)", lambda a, b: _inverse(a) @ b, (square, (n,)), (n,), with_vector),
        Case("cholesky(a)", _cholesky, result=square, **definite),
        Case("stretch_invariants(a).x", lambda a: _singular_values(a).sum(), **general),
        Case("symmetric_sqrt(a)", lambda a: _spectral(a, mp.sqrt), result=square, **definite),
        Case("symmetric_log(a)", lambda a: _spectral(a, mp.log), result=square, **definite),
        Case("let (q, r) = qr(a); q", lambda a: a @ _inverse(_cholesky(a.T @ a).T), result=square, **general),
        Case("let (q, r) = qr(a); r", lambda a: _cholesky(a.T @ a).T, result=square, **rotated),
        Case("symmetric_map(root, a)", lambda a: _spectral(a, mp.sqrt), result=square, **spectral),
        Case("singular_map(root, a)", lambda a: _weighted_rotation(a, list(map(mp.sqrt, _singular_values(a)))),
             result=square, **rotated),
        Case("singular_sum(root, a)", lambda a: sum(map(mp.sqrt, _singular_values(a))), **rotated),
    ]  # fmt: skip


STANDARD = [
    Case("quat_mul(a, b)", _quat_mul, (_V4, _V4), _V4),
    Case("quat_rotate(a, b)", _rotate, (_V4, _V3), _V3, lambda r: [_unit(r), r.uniform(0.5, 1, 3)], (1,)),
    Case("quat_inverse(a)", lambda q: q * [-1, -1, -1, 1] / (q @ q), (_V4,), _V4),
    Case("quat_from_axis_angle(a, b).xyz", lambda *both: _turn(*both)[:3], (_V3, ()), _V3),
    Case("quat_to_matrix(a)", _to_matrix, (_V4,), _M3, lambda random: [_unit(random)], ()),
    Case("quat_from_rotation_vector(a)", lambda w: _turn(w, _length(w)), (_V3,), _V4),
    Case("quat_to_rotation_vector(vec<real, 4>(a, b))", lambda v, w: v / _length(v) * 2 * mp.atan(_length(v) / w),
         (_V3, ()), _V3, scaled=(0,)),
    Case("matrix_exp(a)", lambda a: _mp(mp.expm)(a) if abs(a).max() < 1e3 else a * mp.nan, ((2, 2),), (2, 2)),
    *_decompositions(2),
    *_decompositions(3),
    Case("quat_from_euler(a)", _from_euler, (_V3,), _V4),
    Case("quat_to_euler(a)", _to_euler, (_V4,), _V3, lambda random: [_unit(random)], ()),
    Case("quat_from_matrix(quat_to_matrix(normalize(a)))", lambda q: q / _length(q) * mp.sign(q[3]), (_V4,), _V4,
         lambda random: [_unit(random)], ()),
    Case("quat_slerp(normalize(a), normalize(b), c)", _slerp, (_V4, _V4, ()), _V4,
         lambda random: [_unit(random), _unit(random), random.uniform(0, 1)], ()),
    Case("quat_exp(vec<real, 4>(a, b))", lambda v, w: _turn(v, 2 * _length(v)) * mp.exp(w), (_V3, ()), _V4,
         scaled=(0,)),
    Case("quat_log(a)", _quat_log, (_V4,), _V4),
]  # fmt: skip
CASES = BUILT_INS + STANDARD
