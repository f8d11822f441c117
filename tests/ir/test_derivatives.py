"""Every op that can give a float has its derivatives tested, forward, reverse and second, in `f64`.

The tests are made from the op table, so a new op fails here until it is given points, a convention or a kernel.
"""

import math

import numpy as np
import pytest

from kcc import ad, pipeline
from kcc.direct import source_of
from kcc.ir.interpret import run
from kcc.ir.ops import GROUP_COMBINES, OPS, UNIT_OPS, WORD_OPS
from kcc.ir.program import Argument, DataType, Dispatch, Program, Signature
from kcc.ir.text import parse_kernel
from kcc.ir.types import F64, Type
from kcc.ir.verify import verify_program
from kcc.options import Options
from kcc.schedule.tiles.memory import lower_in_memory

ANYWHERE, POSITIVE, INSIDE = [(0.7,), (-1.3,)], [(0.4,), (2.6,)], [(0.3,), (-0.8,)]
PAIRS = [(0.7, 1.9), (-1.3, 0.4), (2.2, -0.6), (-0.5, -1.1)]
TRIPLES = [(0.7, -1.9, 0.9), (-1.3, 0.4, 2.1), (2.2, -0.6, 1.5)]

# Where each pure op is smooth, so that differences give the answer.
POINTS = {
    **dict.fromkeys(["neg", "abs", "floor", "ceil", "round", "trunc", "convert", "exp", "exp2", "expm1"], ANYWHERE),
    **dict.fromkeys(["sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "sech2", "erf"], ANYWHERE),
    **dict.fromkeys(["sqrt", "rsqrt", "log", "log2", "log10", "log1p"], POSITIVE),
    **dict.fromkeys(["asinh", "cbrt", "erfc", "lgamma", "sigmoid", "sigmoid_slope", "softplus"], ANYWHERE),
    **dict.fromkeys(["asin", "acos", "atanh"], INSIDE),
    "acosh": [(1.2,), (2.6,)],
    **dict.fromkeys(["add", "sub", "mul", "div", "min", "max", "copysign", "atan2", "fmod", "select"], PAIRS),
    **dict.fromkeys(["clamp", "fma", "mad", "lerp", "length", "normalize"], TRIPLES),
    "pow": [(0.7, 1.9), (2.2, -0.6), (1.4, 1.0), (1.4, 0.0)],
    "scale": [*PAIRS, (0.0, 1.7)],
}

# Where the gradient is a convention: each row has the operands, then their gradients for a seed of 1.
CONVENTIONS = {
    "abs": [((0,), (0,))],
    "min": [((2, 2), (0.5, 0.5)), ((math.nan, 2), (0, 1))],
    "max": [((2, 2), (0.5, 0.5)), ((2, math.nan), (1, 0))],
    "clamp": [((0, 0, 1), (1, 0, 0)), ((1, 0, 1), (1, 0, 0))],
    "pow": [((0, 2), (0, 0)), ((0, 0), (0, 0))],
    "atan2": [((0, 0), (0, 0))],
    "detach": [((0.7,), (0,))],
    "straight_through": [((0.7, 3), (0, 1))],
    "kink": [((0.7, 1), (1, 0))],
    "length": [((0, 0), (0, 0))],
    "normalize": [((0, 0, 0), (0, 0, 0))],
    "direction_cosine": [((3, 3, 4), (0, 0, 0))],
    "slope": [((0.7, 3), (3, 0))],
    "round_f16": [((0.7,), (1,))],
    "round_bf16": [((0.7,), (1,))],
    "bitcast": [((0.7,), (0,))],
    "unpack_f16": [((0.7,), (0,))],
    "unpack_bf16": [((0.7,), (0,))],
}

# How `%r` is made from `%0`, `%1`, ..., where that is not the op applied to them.
RECIPES = {
    "select": "%c: bool = lt %0, %1\n%r: f64 = select %c, %0, %1",
    "normalize": "%l: f64 = length %0, %1, %2\n%r: f64 = normalize %1, %l, %0, %1, %2",
    "bitcast": "%u: u64 = bitcast %0\n%r: f64 = bitcast %u",
    **{
        f"unpack_{half}": f"%s: f32 = convert %0\n%u: u16 = pack_{half} %s\n"
        f"%h: f32 = unpack_{half} %u\n%r: f64 = convert %h"
        for half in ("f16", "bf16")
    },
}

# The ops with effects or blocks. Each of three threads has `%v`, the square of its own cell of `x`.
KERNELS = {
    "load": "%o: f64 = load y[thread.0]\n%r: f64 = mul %o, %v\nstore y[thread.0], %r",
    "store": "store y[thread.0], %x\nstore y[thread.0], %v",
    **{code: f"%o: f64 = {code} y[0], %v" for code in ("atomic_add", "atomic_min", "atomic_max")},
    "atomic_exchange": "%o: f64 = atomic_exchange y[thread.0], %v",
    "atomic_cas": "%e: f64 = load y[thread.0]\n%o: f64 = atomic_cas y[thread.0], %e, %v",
    **{code: f"%g: f64 = {code} %v\n%r: f64 = mul %g, %x\nstore y[thread.0], %r" for code in GROUP_COMBINES},
    "if": "%c: bool = lt %x, 0.0:f64\n"
    "%r: f64 = if %c { %m: f64 = mul %v, %x\nyield %m } else { yield %v }\nstore y[thread.0], %r",
    "for": "%r: f64 = for %j: i32 = 0 to $n, %p: f64 = %x { %m: f64 = mul %p, %v\nyield true, %m }\n"
    "store y[thread.0], %r",
    "loop": "%r: f64 = loop %p: f64 = %v { %m: f64 = mad %p, %p, 1.0:f64\n"
    "%c: bool = lt %m, 3.0:f64\nyield %c, %m }\nstore y[thread.0], %r",
    "call": "%r: f64 = call square(%v)\nstore y[thread.0], %r",
}  # fmt: skip

# Each is a tile of one row and three columns, made from `t`, which holds the squares of `x`.
TILES = {
    "tile_sum": "row_sum(t) * t",
    "tile_min": "row_min(t) * t",
    "tile_max": "column_max(transpose(t)) * t",
    "tile_broadcast": "x[1] * t",
    "tile_transpose": "column_sum(sin(transpose(t) * t))",
    "tile_product": "t @ sin(transpose(t) @ (t + 1))",
}

HEADER = """global x: f64[n] = value x
global y: f64[n] = value y
fn square(%x: f64) adjoint twice tangent twice { %r: f64 = mul %x, %x\n yield %r }
fn twice(%x: f64, %g: f64) { %d: f64 = add %x, %x\n %r: f64 = mul %d, %g\n yield %r }
"""
SIGNATURE = Signature(
    "k", (), tuple(Argument(name, DataType(F64), "f64", ("n",), mut=name == "y") for name in "xy"), ("n",)
)


def carries_floats(info):
    # The first two give integers, and the others are made only after differentiating.
    if info.name in ("saturate", "truncate", "accumulate", "shuffle", *WORD_OPS, *UNIT_OPS):
        return False
    if isinstance(info.result, Type):
        return info.result.is_float
    return "float" in info.domain and (info.result != "none" or info.effect == "write")


@pytest.mark.parametrize("code", [code for code, info in OPS.items() if carries_floats(info)])
def test_the_op_has_partials_and_a_test(code):
    info = OPS[code]
    if info.effect == "pure" and info.arity:
        assert len(info.partials) == info.arity, f"give {code} a partial, or None, for each operand"
    assert code in POINTS | CONVENTIONS | KERNELS | TILES, f"add {code} to POINTS, CONVENTIONS, KERNELS or TILES"


class Programs:
    """A kernel as a function from the cells of `x` and `y` to those of `y`, with its derivatives."""

    def __init__(self, kernel):
        kernel = parse_kernel(HEADER + kernel) if isinstance(kernel, str) else kernel
        self.programs = ad.derivatives(SIGNATURE, kernel, ("x", "y"), Options(grad=True, forward=True, second=True))
        self.programs["forward"] = Program((Dispatch(kernel),))
        for program in self.programs.values():
            verify_program(program)

    def __call__(self, kind, role, **given):
        """Each of `given`, and the result, is a pair of rows: one for `x`, and one for `y`."""
        rows = {name: np.array(value, float) for name, value in given.items()}
        named = {name: {"x": value[0], "y": value[1]} for name, value in rows.items()}
        run(self.programs[kind].map_kernels(lower_in_memory), SIGNATURE, named.pop("values"), **named)
        return rows[role]


def pure(code, count):
    loads = "".join(f"%{k}: f64 = load x[{k}]\n" for k in range(count))
    recipe = RECIPES.get(code, f"%r: f64 = {code} " + ", ".join(f"%{k}" for k in range(count)))
    return Programs(f"kernel k {{\n{loads}{recipe}\nstore y[0], %r\n}}")


def difference(function, step=1e-5):
    return (function(step) - function(-step)) / (2 * step)


def assert_derivatives_agree(programs, values):
    seed = np.array([np.zeros(values.shape[1]), np.linspace(0.6, -1.7, values.shape[1])])
    gradient = programs("adjoint", "grads", values=values, grads=seed)
    for cell in np.ndindex(values.shape):
        unit = np.zeros(values.shape)
        unit[cell] = 1
        slope = difference(lambda h, unit=unit: programs("forward", "values", values=values + h * unit))[1]
        assert programs("tangent", "tangents", values=values, tangents=unit)[1] == pytest.approx(slope, 1e-7, 1e-8)
        assert gradient[cell] == pytest.approx(seed[1] @ slope, 1e-7, 1e-8)
        bend = difference(lambda h, unit=unit: programs("adjoint", "grads", values=values + h * unit, grads=seed))
        second = programs("second", "grad_tangents", values=values, grads=seed, tangents=unit, grad_tangents=0 * seed)
        assert second == pytest.approx(bend, 1e-7, 1e-8)


@pytest.mark.parametrize("code", POINTS)
def test_a_pure_op_against_differences(code):
    programs = pure(code, len(POINTS[code][0]))
    for point in POINTS[code]:
        assert_derivatives_agree(programs, np.array([point, np.ones(len(point))]))


@pytest.mark.parametrize("code", KERNELS)
def test_an_effect_against_differences(code):
    start = "kernel k threads(t = 0 to 3) dimensions(n) {\n%x: f64 = load x[thread.0]\n%v: f64 = mul %x, %x\n"
    assert_derivatives_agree(Programs(f"{start}{KERNELS[code]}\n}}"), np.array([[0.9, -1.2, 0.5], [0.6, -0.3, 1.1]]))


@pytest.mark.parametrize("code", TILES)
def test_an_op_on_tiles_against_differences(code):
    source = f"kernel k(x: f64[n], y: mut f64[n]) {{ let t = load<1, 3>(x, 0) ** 2; store(y, 0, {TILES[code]}); }}"
    (dispatch,) = pipeline.translate(source_of(source), Options()).kernels[0].programs["forward"].steps
    assert_derivatives_agree(Programs(dispatch.kernel), np.array([[0.9, -1.2, 0.5], [0.6, -0.3, 1.1]]))


@pytest.mark.parametrize(
    ("code", "point", "expected"), [(code, *row) for code, rows in CONVENTIONS.items() for row in rows]
)
def test_a_convention(code, point, expected):
    programs, units, zeros = pure(code, len(point)), np.eye(len(point)), np.zeros(len(point))
    assert programs("adjoint", "grads", values=[point, zeros], grads=[zeros, units[0]])[0].tolist() == list(expected)
    assert [
        programs("tangent", "tangents", values=[point, zeros], tangents=[unit, zeros])[1, 0] for unit in units
    ] == list(expected)


@pytest.mark.parametrize(
    ("code", "point"), [("sqrt", [0]), ("rsqrt", [0]), ("log", [0]), ("pow", [0, 0.5]), ("div", [1, 0])]
)
def test_a_zero_seed_beats_an_infinite_derivative(code, point):
    programs, zeros = pure(code, len(point)), np.zeros((2, len(point)))
    assert not programs("adjoint", "grads", values=[point, zeros[0]], grads=zeros).any()
    assert not programs("tangent", "tangents", values=[point, zeros[0]], tangents=zeros).any()
