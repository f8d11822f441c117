"""The op table: one row for each op, with its types, effect, value and partial derivatives.

Folding, the interpreter, the verifier, and both modes of differentiation read this table and know no arithmetic of
their own. A partial is a linear map on one scalar, so the same rule pushes a tangent forwards and a gradient back.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from kcc.ir import arithmetic, slopes
from kcc.ir.arithmetic import ieee
from kcc.ir.nodes import Const, Value
from kcc.ir.types import BF16, BOOL, F16, F32, U16, U32, Number, Type

if TYPE_CHECKING:
    from kcc.ir.builder import Builder

FLOAT = frozenset({"float"})
UNSIGNED = frozenset({"unsigned"})
INTEGER = UNSIGNED | {"signed"}
BITS = INTEGER | {"bool"}
NUMBER = INTEGER | FLOAT
ANY = NUMBER | BITS

Effect = Literal["pure", "read", "write", "atomic", "declare", "report", "group", "control"]
Partial = Callable[..., Value]
"""`partial(builder, t, result, *operands)` is `t` times the result's derivative in one operand."""


class Kink(NamedTuple):
    """Where a derivative is only a convention."""

    words: str
    holds: Callable[..., Value]
    """`holds(builder, result, *operands)`"""


@dataclass(frozen=True)
class OpInfo:
    name: str
    effect: Effect
    arity: int | None = None
    """How many operands, not counting an access's indices; None when it varies."""
    domain: frozenset[str] = ANY
    """The kinds that the operands may have. They all have one type, but for the condition of `select`."""
    result: Type | Literal["same", "given", "none"] = "same"
    evaluate: Callable[..., Number] | None = None
    """`evaluate(operand type, result type, *operands)`, before rounding or wrapping. An atomic's are old and new."""
    partials: tuple[Partial | None, ...] = ()
    """One for each operand, or none if no result is a float. None carries no derivative. Where the arity varies, the
    last serves all the remaining operands, and takes the operand's place first."""
    commutes: bool = False
    library: bool = False
    """Computed by the math library, so its value here is only what the library approximates, and is never folded."""
    kink: Kink | None = None

    def partial(self, operand: int) -> Partial | None:
        if self.arity is None and operand >= len(self.partials) - 1:
            return self.partials[-1] and functools.partial(self.partials[-1], operand)
        return self.partials[operand] if self.partials else None


OPS: dict[str, OpInfo] = {}


def _typed(
    name: str,
    arity: int | None,
    domain: frozenset[str],
    evaluate: Callable[..., Number],
    *partials: Partial | None,
    result: Type | Literal["same", "given"] = "same",
    commutes: bool = False,
    library: bool = False,
) -> None:
    OPS[name] = OpInfo(name, "pure", arity, domain, result, evaluate, partials, commutes, library)


def _pure(
    name: str,
    arity: int,
    domain: frozenset[str],
    function: Callable[..., Number],
    *partials: Partial | None,
    result: Type | Literal["same", "given"] = "same",
    commutes: bool = False,
) -> None:
    _typed(
        name, arity, domain, lambda _, __, *operands: function(*operands), *partials, result=result, commutes=commutes
    )


def _library(name: str, function: Callable[..., float], *factors: Callable[..., Value]) -> None:
    quiet = ieee(function)
    _typed(name, len(factors), FLOAT, lambda _, __, *operands: quiet(*operands), *map(_by, factors), library=True)


def _by(slope: Callable[..., Value]) -> Partial:
    """The partial whose factor is `slope(builder, result, *operands)`."""
    return lambda b, t, *values: b.op("scale", t, slope(b, *values))


def _through(b: Builder, t: Value, *_: Value) -> Value:
    return t


def _negated(b: Builder, t: Value, *_: Value) -> Value:
    return b.neg(t)


def _factor(operand: int) -> Partial:
    return _by(lambda b, y, *operands: operands[operand])


def _winner(operand: int) -> Partial:
    def partial(b: Builder, t: Value, y: Value, *pair: Value) -> Value:
        own, other = pair[operand], pair[1 - operand]
        return b.select(b.eq(own, y), b.select(b.eq(other, y), b.mul(t, 0.5), t), 0)

    return partial


def _clamped(operand: int) -> Partial:
    def partial(b: Builder, t: Value, y: Value, *operands: Value) -> Value:
        chosen = b.eq(operands[operand], y)
        for earlier in operands[:operand]:
            chosen = b.and_(chosen, b.ne(earlier, y))
        return b.select(chosen, t, 0)

    return partial


def _signed(b: Builder, t: Value, sign: Value) -> Value:
    return b.select(b.eq(sign, 0), 0, b.select(b.lt(sign, 0), b.neg(t), t))


def _quotient(b: Builder, x: Value, d: Value) -> Value:
    """`x * (1 / d)`, so partials can share `1 / d`. It is differentiated as `x / d`, as `1 / d**2` may overflow."""
    return b.op("straight_through", b.mul(x, b.div(1, d)), b.div(x, d))


def _over_radius_squared(b: Builder, top: Value, other: Value, vector: tuple[Value, Value]) -> Value:
    """`top / radius**2`, never forming the square, which may overflow. The derivative with respect to the radius may
    overflow too, so the derivatives with respect to the two components are given directly.
    """
    radius = b.op("length", *vector)
    own, across = (
        b.select(b.eq(radius, 0), 0, _quotient(b, _cosine(b, x, radius, vector), radius)) for x in (top, other)
    )
    # One factor at a time, since a product that overflows would spoil a zero.
    in_top = b.op("slope", b.op("slope", top, b.sub(across, own)), b.add(across, own))
    in_other = b.op("slope", b.op("slope", other, b.mul(own, -2)), across)
    return b.op("straight_through", own, b.add(in_top, in_other))


def _cosine(b: Builder, x: Value, length: Value, vector: tuple[Value, ...]) -> Value:
    return b.op("straight_through", b.op("direction_cosine", x, *vector), b.op("normalize", x, length, *vector))


def _along_length(operand: int, b: Builder, t: Value, y: Value, *vector: Value) -> Value:
    return b.op("scale", t, _cosine(b, vector[operand], y, vector))


def _of_normalize(in_length: bool) -> Partial:
    def partial(b: Builder, t: Value, y: Value, x: Value, length: Value, *_: Value) -> Value:
        slope = b.neg(b.mul(y, b.div(1, length))) if in_length else b.div(1, length)
        # The quotient is the same, but its derivative does not pass through the square of the reciprocal.
        quotient = b.div(b.neg(b.op("scale", t, y)) if in_length else t, length)
        term = b.op("scale", t, b.select(b.eq(length, 0), 0, slope))
        return b.op("straight_through", term, b.select(b.lt(0, length), quotient, 0))

    return partial


def _scaled(b: Builder, t: Value, _: Value, g: Value, __: Value) -> Value:
    """A zero in either factor wins. But a `t` that is zero may still have a derivative."""
    if isinstance(g, Const) and g.value:
        return b.mul(t, g)
    return b.op("straight_through", b.select(b.eq(t, 0), 0, product := b.op("scale", g, t)), product)


def _paired(half: Type, low: float, high: float) -> int:
    return half.to_bits(low) | half.to_bits(high) << 16


_pure("add", 2, NUMBER, operator.add, _through, _through, commutes=True)
_pure("sub", 2, NUMBER, operator.sub, _through, _negated)
_pure("mul", 2, NUMBER, operator.mul, _factor(1), _factor(0), commutes=True)
_pure("neg", 1, NUMBER, operator.neg, _negated)
_pure("min", 2, NUMBER, arithmetic.minimum, _winner(0), _winner(1))
_pure("max", 2, NUMBER, arithmetic.maximum, _winner(0), _winner(1))
_pure("clamp", 3, NUMBER, lambda x, lo, hi: arithmetic.minimum(arithmetic.maximum(x, lo), hi), *map(_clamped, range(3)))
_pure("select", 3, ANY, lambda c, a, b: a if c else b, None,
      lambda b, t, y, c, *_: b.select(c, t, 0), lambda b, t, y, c, *_: b.select(c, 0, t))  # fmt: skip

_pure("div", 2, FLOAT, arithmetic.divide,
      _by(lambda b, y, _, d: b.div(1, d)), _by(lambda b, y, _, d: b.neg(_quotient(b, y, d))))  # fmt: skip
_pure("sqrt", 1, FLOAT, arithmetic.square_root, _by(lambda b, y, x: b.div(0.5, y)))
_pure("rsqrt", 1, FLOAT, lambda x: arithmetic.divide(1, arithmetic.square_root(x)),
      _by(lambda b, y, x: b.mul(b.mul(y, -0.5), b.mul(y, y))))  # fmt: skip
_pure("abs", 1, FLOAT, abs, lambda b, t, y, x: _signed(b, t, x))
_pure("copysign", 2, FLOAT, math.copysign, lambda b, t, y, x, s: _signed(b, _signed(b, t, x), y), None)
_pure("isnan", 1, FLOAT, math.isnan, result=BOOL)
for _name, _rounding in {"floor": np.floor, "ceil": np.ceil, "round": np.rint, "trunc": np.trunc}.items():
    _pure(_name, 1, FLOAT, ieee(_rounding), None)
# `fma` rounds once. `mad` does too where the device has the instruction, and otherwise rounds twice.
for _name in ("fma", "mad"):
    _typed(_name, 3, FLOAT, lambda type, _, *abc: arithmetic.fused(type, *abc), _factor(1), _factor(0), _through)
_typed("lerp", 3, FLOAT, lambda type, _, *operands: arithmetic.interpolate(type, *operands),
       _by(lambda b, y, x, z, t: b.sub(1, t)), _factor(2), _by(lambda b, y, x, z, t: b.sub(z, x)))  # fmt: skip

# These take a whole vector, and rescale it where its squares do not fit. `normalize x, length, vector...` is the
# component `x` over the vector's length, or zero. `direction_cosine x, vector...` is that by a reciprocal.
_typed("length", None, FLOAT, lambda type, _, *vector: arithmetic.length(type, vector), _along_length)
_typed("normalize", None, FLOAT, lambda type, _, x, length, *vector: arithmetic.over_length(type, x, vector),
       _of_normalize(in_length=False), _of_normalize(in_length=True), None)  # fmt: skip
_typed("direction_cosine", None, FLOAT, lambda type, _, x, *vector: arithmetic.over_length(type, x, vector, True), None)

_library("exp", np.exp, lambda b, y, x: y)
_library("exp2", np.exp2, lambda b, y, x: b.mul(y, math.log(2)))
_library("expm1", np.expm1, lambda b, y, x: b.op("exp", x))
_library("log", np.log, lambda b, y, x: b.div(1, x))
_library("log2", np.log2, lambda b, y, x: b.div(1 / math.log(2), x))
_library("log1p", np.log1p, lambda b, y, x: b.div(1, b.add(1, x)))
_library("pow", np.power, slopes.of_power_in_base, lambda b, y, x, p: b.select(b.eq(x, 0), 0, b.mul(y, b.op("log", x))))
_library("sin", np.sin, lambda b, y, x: b.op("cos", x))
_library("cos", np.cos, lambda b, y, x: b.neg(b.op("sin", x)))
_library("tan", np.tan, lambda b, y, x: b.op("mad", y, y, 1))
_library("asin", np.arcsin, lambda b, y, x: b.op("rsqrt", slopes.one_less_square(b, x)))
_library("acos", np.arccos, lambda b, y, x: b.neg(b.op("rsqrt", slopes.one_less_square(b, x))))
_library("atan", np.arctan, slopes.of_arctangent)
_library("atan2", np.arctan2, lambda b, _, y, x: _over_radius_squared(b, x, y, (x, y)),
         lambda b, _, y, x: b.neg(_over_radius_squared(b, y, x, (x, y))))  # fmt: skip
_library("sinh", np.sinh, lambda b, y, x: b.op("cosh", x))
_library("cosh", np.cosh, lambda b, y, x: b.op("sinh", x))
_library("tanh", np.tanh, lambda b, y, x: b.op("sech2", x))
_library("sech2", arithmetic.sech_squared, lambda b, y, x: b.mul(b.mul(y, -2), b.op("tanh", x)))
_library("erf", math.erf, slopes.of_erf)
_library("erfc", math.erfc, lambda b, y, x: b.neg(slopes.of_erf(b, y, x)))
_library("lgamma", arithmetic.log_gamma, slopes.of_lgamma)
_library("log10", np.log10, lambda b, y, x: b.div(1 / math.log(10), x))
_library("cbrt", np.cbrt, lambda b, y, x: b.div(1 / 3, b.mul(y, y)))
_library("asinh", np.arcsinh, lambda b, y, x: b.div(1, b.op("length", x, 1)))
_library("acosh", np.arccosh, lambda b, y, x: b.mul(b.op("rsqrt", b.sub(x, 1)), b.op("rsqrt", b.add(x, 1))))
_library("atanh", np.arctanh, lambda b, y, x: b.div(1, slopes.one_less_square(b, x)))
_library("softplus", lambda x: np.logaddexp(x, 0), lambda b, y, x: b.op("sigmoid", x))
_library("sigmoid", lambda x: np.exp(min(x, 0)) / (1 + np.exp(-abs(x))), lambda b, y, x: b.op("sigmoid_slope", x))
_library("sigmoid_slope", lambda x: arithmetic.sech_squared(x / 2) / 4,
         lambda b, y, x: b.mul(y, b.op("tanh", b.mul(x, -0.5))))  # fmt: skip
_library(
    "fmod", np.remainder, lambda b, y, x, d: b.constant(x, 1), lambda b, y, x, d: b.op("round", b.div(b.sub(y, x), d))
)

# `scale g, d` is the product in which a zero `g` beats an infinite or NaN `d`. It obeys the product rule.
_pure("scale", 2, FLOAT, lambda g, d: g * d if g else 0.0, _factor(1), _scaled)
# `slope x, w` adds nothing to a sum but a derivative: `w` times that of `x`.
_pure("slope", 2, FLOAT, lambda x, w: -0.0, lambda b, t, y, x, w: b.op("scale", w, t), None)
_pure("detach", 1, FLOAT, lambda x: x, None)
# `straight_through x, source` is `x`, with the derivative of `source`.
_pure("straight_through", 2, FLOAT, lambda x, source: x, None, _through)
# `kink x, flag` is `x`. It marks a convention of the compiler's or the standard library's, where `flag` is not zero.
_pure("kink", 2, FLOAT, lambda x, flag: x, _through, None)

for _name, _kink in {
    **dict.fromkeys(("abs", "copysign"), Kink("a magnitude of zero", lambda b, y, *_: b.eq(y, 0))),
    **dict.fromkeys(("min", "max"), Kink("a tie", lambda b, y, first, second: b.eq(first, second))),
    "clamp": Kink("a bound of `clamp`", lambda b, y, x, low, high: b.or_(b.eq(x, low), b.eq(x, high))),
    "length": Kink("the length of a zero vector", lambda b, y, *_: b.eq(y, 0)),
    "normalize": Kink("the direction of a zero vector", lambda b, y, x, length, *_: b.eq(length, 0)),
    "atan2": Kink("`atan2(0, 0)`", lambda b, _, y, x: b.and_(b.eq(y, 0), b.eq(x, 0))),
    "pow": Kink("`pow(0, 0)`", lambda b, y, x, p: b.and_(b.eq(x, 0), b.eq(p, 0))),
    "kink": Kink("values that are equal", lambda b, y, x, flag: b.ne(flag, 0)),
}.items():
    OPS[_name] = replace(OPS[_name], kink=_kink)

_pure("eq", 2, ANY, operator.eq, result=BOOL, commutes=True)
_pure("ne", 2, ANY, operator.ne, result=BOOL, commutes=True)
_pure("lt", 2, NUMBER, operator.lt, result=BOOL)
_pure("le", 2, NUMBER, operator.le, result=BOOL)

_pure("and", 2, BITS, operator.and_, commutes=True)
_pure("or", 2, BITS, operator.or_, commutes=True)
_pure("xor", 2, BITS, operator.xor, commutes=True)
_typed("not", 1, BITS, lambda type, _, x: not x if type is BOOL else ~x)
_typed("popcount", 1, INTEGER, lambda type, _, x: int(type.to_bits(x).bit_count()))
_typed("clz", 1, INTEGER, lambda type, _, x: int(type.bits - type.to_bits(x).bit_length()))
_pure("floordiv", 2, INTEGER, lambda a, b: a // b if b else 0)
_pure("mod", 2, INTEGER, lambda a, b: a % b if b else 0)
_typed("shl", 2, INTEGER, lambda type, _, a, count: arithmetic.shift_left(type, a, count))
_typed("shr", 2, INTEGER, lambda type, _, a, count: arithmetic.shift_right(type, a, count))

# Any conversion but from a float to an integer. Integers wrap, and anything but zero is true.
_pure("convert", 1, ANY, lambda x: x, _through, result="given")
_typed("saturate", 1, FLOAT, lambda _, to, x: arithmetic.saturate(to, x), result="given")
_typed("bitcast", 1, NUMBER, lambda type, to, x: to.from_bits(type.to_bits(x)), None, result="given")
for _half in (F16, BF16):
    _pure(f"round_{_half}", 1, FLOAT, _half.coerce, _through)
    _pure(f"pack_{_half}", 1, FLOAT, _half.to_bits, result=U16)
    _pure(f"pair_{_half}", 2, FLOAT, functools.partial(_paired, _half), result=U32)
    _pure(f"unpack_{_half}", 1, UNSIGNED, _half.from_bits, None, result=F32)

# What hardware offers, made by legalising. A divisor is never zero and a count is always below the width. A float
# outside the integer's range gives some value, which is not used.
_pure("udiv", 2, UNSIGNED, lambda a, b: a // b if b else 0)
_pure("urem", 2, UNSIGNED, lambda a, b: a % b if b else 0)
_typed("shl_within", 2, INTEGER, lambda type, _, a, count: arithmetic.shift_left(type, a, count))
_typed("shr_within", 2, INTEGER, lambda type, _, a, count: arithmetic.shift_right(type, a, count))
_typed("truncate", 1, FLOAT, lambda _, to, x: arithmetic.saturate(to, x), result="given")

# `assume x, low, high` is `x`. It tells the range analysis that `low <= x < high`, which scheduling would hide.
_pure("assume", 3, INTEGER, lambda x, low, high: x)

# An atomic returns the old value. `atomic_cas` takes the expected value, then the new one, and compares bits.
ATOMIC_COMBINES = {f"atomic_{name}": name for name in ("add", "min", "max", "and", "or", "xor")}
SUBGROUP_OPS = frozenset({"shuffle", "any"})
GROUP_REDUCTIONS = {"add": "group_sum", "min": "group_min", "max": "group_max"}
GROUP_COMBINES = {"group_sum": "add", "group_min": "min", "group_max": "max", "group_scan": "add"}

for _info in (
    *(OpInfo(name, "atomic", 1, OPS[by].domain, evaluate=OPS[by].evaluate) for name, by in ATOMIC_COMBINES.items()),
    OpInfo("atomic_exchange", "atomic", 1, evaluate=lambda _, __, old, new: new),
    OpInfo("atomic_cas", "atomic", 2,
           evaluate=lambda type, _, old, expected, new: new if type.to_bits(old) == type.to_bits(expected) else old),
    OpInfo("load", "read", 0),
    OpInfo("store", "write", 1, result="none"),
    # An atomic add to a cell that is the same at every point of the grid, and that nothing else in the kernel touches
    # but other adds. It stands in the kernel's outermost block, so a target may sum many points' values first.
    # A sum of zero must touch nothing: the cell may be absent.
    OpInfo("accumulate", "write", 1, NUMBER, result="none"),
    # Starts the life of a local or shared buffer, whose cells hold garbage. Shared ones stand in the outermost block.
    OpInfo("declare", "declare", 0, result="none"),
    # After legalising: gives a global buffer its `u64` address, in the kernel's outermost block.
    OpInfo("bind", "declare", 1, UNSIGNED, result="none"),
    # `check indices..., extents...` reports when an index is out of range. Only a launch's first report is kept.
    OpInfo("check", "report", result="none"),
    OpInfo("fault", "report", result="none"),
    OpInfo("print", "report", result="none"),
    # Every thread of a group reaches these together. A barrier orders the group's accesses to shared memory. The
    # optimiser may move a global access past one, or drop one that no shared access needs.
    OpInfo("barrier", "group", 0, result="none"),
    *(OpInfo(name, "group", 1, NUMBER) for name in GROUP_COMBINES),
    # Made by scheduling. A subgroup is a run of a group's threads, which all reach these together. `shuffle x, thread`
    # is the `x` of that thread, numbered modulo the subgroup's size. `any c` is true if `c` is in some thread of the
    # subgroup. A target may ask more of the group's threads, so it serves only to skip work that nobody needs.
    OpInfo("shuffle", "group", 2, NUMBER),
    OpInfo("any", "group", 1, BITS),
    # `if condition` has two blocks without parameters, and its results are what the chosen one yields.
    *(OpInfo(name, "control", result="given") for name in ("if", "for", "loop", "call")),
):  # fmt: skip
    OPS[_info.name] = _info

# Every other op works on each cell of a tile. The `sizes` of these start with rows and columns.
TILE_COMBINES = {"tile_sum": "add", "tile_min": "min", "tile_max": "max"}
for _info in (
    # The sizes are the operand's, and then the axis to combine along.
    *(OpInfo(name, "group", 1, NUMBER) for name in TILE_COMBINES),
    # The sizes are the result's, and then the axis to repeat along. It is there for its derivative, which is a sum.
    OpInfo("tile_broadcast", "group", 1),
    OpInfo("tile_transpose", "group", 1),
    # `tile_product a, b, c` is `a @ b + c`. The third size is the depth. The operands may be rounded to `precision`.
    OpInfo("tile_product", "group", 3, NUMBER),
):
    OPS[_info.name] = _info

# Made by lowering tiles. These are never guarded, and each is aligned to its own size, which is at most 16 bytes.
WORD_OPS = {
    # `load_words cell, count` gives the bits of so many cells, in as few `u32` as hold them.
    "load_words": OpInfo("load_words", "read", result="given"),
    "store_words": OpInfo("store_words", "write", result="none"),
    # An atomic add to each of some neighbouring `f32` cells.
    "add_words": OpInfo("add_words", "write", result="none"),
    # In bytes: a `u64` for a global cell, which need not exist, and a `u32` for a shared one.
    "address": OpInfo("address", "read", result="given"),
    # `copy_async cell, address, condition` starts to fill 16 shared bytes from the address, or else with zeros.
    "copy_async": OpInfo("copy_async", "write", result="none"),
}
# `kcc.ir.interpret.units` says what each of these does.
WAITS = frozenset({"commit_copies", "wait_copies", "fence_copies", "order_arguments"})
"""In tiles that move words, a barrier orders accesses to arguments only if `order_arguments` comes just before it."""
SQUARE_PITCH = 24
"""The pitch, in words, of the 16 shared rows that stage a cooperative matrix. The padding avoids bank conflicts."""
UNIT_OPS = WAITS | {"load_matrices", "mma", "wgmma", "wait_wgmma", "cooperative_product", "fragment_cells", "pin"}
OPS |= WORD_OPS | {name: OpInfo(name, "group", result="given") for name in sorted(UNIT_OPS)}


def apply(code: str, operand_type: Type, result_type: Type, *operands: Number) -> Number:
    """The value of a pure op, or of the cell after an atomic."""
    evaluate = OPS[code].evaluate
    assert evaluate is not None, code
    return result_type.coerce(evaluate(operand_type, result_type, *operands))
