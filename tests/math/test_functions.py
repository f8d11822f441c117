"""The math functions' accuracy and special values, fused and unfused, on every device."""

from functools import cache

import numpy as np
import pytest

import kcc
from bench import ulp
from kcc.ir.arithmetic import fused
from kcc.ir.ops import OPS
from kcc.ir.types import TYPES

COUNT = 40_000
each_type = pytest.mark.parametrize("type", ulp.TYPES)


@cache
def functions(device, type):
    return ulp.compile_for(device, ulp.source(type))


def lacks(device, type):
    if device.target == "metal" and type == "f64":
        with pytest.raises(kcc.Error, match="f64"):
            kcc.compile("kernel k(x: mut f64[]) { x[] = sin(x[]); }", device=device)
        return True
    return False


def misses(module, type, target):
    rows = [ulp.cases(name, type, COUNT) for name in ulp.REFERENCES]
    found = []
    for name, row, got in zip(ulp.REFERENCES, rows, ulp.evaluate(module, rows), strict=True):
        errors = row.errors(got, flushes=target in ulp.FLUSHING)
        bound = 0 if name == "%" else ulp.VULKAN_BOUNDS.get(name, 4) if target == "vulkan" else 4
        if errors[worst := errors.argmax()] > bound:
            found.append(f"{name} of {row.x[worst]!r}, {row.y[worst]!r} is {got[worst]!r}, {errors[worst]:.1f} ulp off")
    return found


def evaluate(module, type, name, x, y=0):
    x, y = np.broadcast_arrays(np.asarray(x, ulp.TYPES[type]), np.asarray(y, ulp.TYPES[type]))
    rows = [ulp.Cases(x.ravel(), y.ravel(), None)] * len(ulp.REFERENCES)
    return ulp.evaluate(module, rows)[list(ulp.REFERENCES).index(name)].reshape(x.shape)


def test_every_library_op_is_measured():
    # These two slopes have no names in the language, so `tests/ranges` measures them.
    assert {"sech2", "sigmoid_slope", *("fmod" if name == "%" else name for name in ulp.REFERENCES)} == {
        name for name, info in OPS.items() if info.library
    }


@each_type
def test_accuracy_and_special_values(device, type):
    assert lacks(device, type) or misses(functions(device, type), type, device.target) == []


@each_type
def test_accuracy_without_optional_instructions(type):
    assert misses(functions("cpu-baseline", type), type, "cpu") == []


@each_type
def test_exact_answers_are_exact(device, type):
    if lacks(device, type):
        return
    module, whole = functions(device, type), np.arange(-120, 121)
    for name, x, expected in (
        ("exp2", whole, 2.0**whole),
        ("log2", 2.0**whole, whole),
        ("exp", [0], 1),
        ("cos", [0, 1e-9, np.pi], [1, 1, -1]),
        ("cosh", [0], 1),
        ("sin", [np.pi / 2], 1),
        ("tanh", [-50, 50], [-1, 1]),
        ("erf", [-7, 7], [-1, 1]),
        ("asin", [1], ulp.TYPES[type](np.pi / 2)),
        ("acos", [-1, 0], ulp.TYPES[type](np.pi) / [1, 2]),
    ):
        np.testing.assert_array_equal(evaluate(module, type, name, x), expected, name)
    base, power = np.meshgrid(np.arange(-15, 16), np.arange(7))
    np.testing.assert_array_equal(evaluate(module, type, "pow", base, power), base**power)


@each_type
def test_bounded_functions_stay_in_bounds(device, type):
    if lacks(device, type):
        return
    near = np.linspace(-1e-3, 1e-3, 2001)
    for name, x in (("sin", near + np.pi / 2), ("cos", near), ("tanh", 20 + 1e4 * near), ("erf", 5 + 2e3 * near)):
        assert evaluate(functions(device, type), type, name, x).max() <= 1, name


def test_fast_math_leaves_the_exact_steps_alone(device):
    module = kcc.compile(ulp.source("f32"), device=device, fast_math=True)
    x, y = np.float32(np.random.default_rng(0).uniform(0.1, 1, (2, 500)))
    for name, reference in ulp.REFERENCES.items():
        first = x if name in ("asin", "acos", "tan") else {"atanh": 0.9 * x, "acosh": 1 + x}.get(name, 3 * x)
        expected = reference(*[first.astype(float), y.astype(float)][: 1 + (name in ulp.BINARY)])
        np.testing.assert_allclose(evaluate(module, "f32", name, first, y), expected, 1e-3, 1e-3, err_msg=name)


def fma_arguments(type, count=3000):
    """Random triples, then ones that cancel, tie, underflow or overflow, then special values."""
    random, real = np.random.default_rng(1), ulp.TYPES[type]
    info = np.finfo(real)

    def scaled(low, high, bits=info.nmant + 1):
        digits = random.integers(-(2**bits), 2**bits, count)
        return np.ldexp(digits, random.integers(low, high, count) - bits).astype(real)

    with np.errstate(all="ignore"):
        a, b, half = scaled(-3, 3), scaled(-3, 3), info.nmant // 2 + 2
        least, most = info.minexp - info.nmant, info.maxexp
        triples = [
            (scaled(least, most), scaled(least, most), scaled(least, most)),
            (a, b, scaled(-120, 120)),
            (a, b, -a * b),
            (scaled(0, 1, half), scaled(0, 1, half), scaled(least, -60)),
            (scaled(least // 2 - 2, least // 2 + 60), scaled(least // 2, least // 2 + 2), scaled(least, least + 70)),
            (scaled(most - 1, most), scaled(0, 4), scaled(most - 1, most + 1)),
            np.stack(np.meshgrid(*[ulp.special_values(type)[::2]] * 3)).reshape(3, -1),
            np.stack(np.meshgrid(*[ulp.special_values(type)[1::2]] * 2, real([-0.0, 0, np.inf]))).reshape(3, -1),
        ]
    return [np.concatenate(column) for column in zip(*triples, strict=True)]


@each_type
@pytest.mark.parametrize("variant", ["cpu", "cpu-baseline"])
def test_fma_rounds_once(variant, type):
    module = ulp.compile_for(
        variant,
        f"kernel k(a: {type}[n], b: {type}[n], c: mut {type}[n]) for i in 0..n {{ c[i] = fma(a[i], b[i], c[i]); }}",
    )
    a, b, c = fma_arguments(type)
    rows = zip(a.tolist(), b.tolist(), c.tolist(), strict=True)
    expected = np.array([TYPES[type].coerce(fused(TYPES[type], *row)) for row in rows], c.dtype)
    module.k(a, b, c)
    np.testing.assert_array_equal(c, expected)
    np.testing.assert_array_equal(np.signbit(c[c == 0]), np.signbit(expected[c == 0]))
