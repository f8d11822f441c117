"""Expands operators, conversions and built-in functions on scalars into the ops of the table.

An `f16` or `bf16` is carried as the `f32` that equals it, so each result is rounded back to its type.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from kcc.front.lower import matrices, storage
from kcc.front.lower.emitter import Emitter
from kcc.front.types import Numeric
from kcc.ir.nodes import Const, Value, const
from kcc.ir.ops import GROUP_COMBINES
from kcc.ir.types import BF16, F16, F32, F64, I32, U16, Type

_LONGEST_POWER = 1024
_ROUNDINGS = ("floor", "ceil", "round", "trunc")
_EXACT = {"negate", "abs", "sign", "min", "max", "clamp", "select", "copysign", "detach", "transpose", *_ROUNDINGS}


def apply(
    b: Emitter, name: str, result: Numeric, types: Sequence[Numeric], operands: Sequence[list[Value]]
) -> list[Value]:
    size = math.prod(result.shape)
    if name == "construct":
        joined = [value for operand in operands for value in operand]
        return spread(joined, size)
    stored = b.build.stored(result.element)
    if name == "convert":
        return [_convert(b, value, stored) for value in operands[0]]
    if name == "bitcast":
        return [_bitcast(b, value, types[0].element, result.element) for value in operands[0]]
    if name in matrices.FUNCTIONS:
        values = matrices.FUNCTIONS[name](b, *[matrices.rows(*pair) for pair in zip(operands, types, strict=True)])
    else:
        values = [_scalar(b, name, row) for row in zip(*[spread(operand, size) for operand in operands], strict=True)]
    return values if name in _EXACT else [rounded(b, value, stored) for value in values]


def spread(values: list[Value], size: int) -> list[Value]:
    return values * size if len(values) == 1 else values


def rounded(b: Emitter, value: Value, type: Type) -> Value:
    return b.op(f"round_{type}", value) if type in (F16, BF16) else value


def _scalar(b: Emitter, name: str, operands: Sequence[Value]) -> Value:
    if name in GROUP_COMBINES:
        return b.group(name, operands[0])
    if name in _EXPANSIONS:
        return _EXPANSIONS[name](b, *operands)
    return b.op(_CODES.get(name, name), *operands)


def _sign(b: Emitter, x: Value) -> Value:
    zero_or_nan = b.op("trunc", x) if x.type.is_float else const(x.type, 0)
    return b.select(b.lt(0, x), 1, b.select(b.lt(x, 0), -1, zero_or_nan))


def _abs(b: Emitter, x: Value) -> Value:
    return b.op("abs", x) if x.type.is_float else b.select(b.lt(x, 0), b.neg(x), x)


def _shift(b: Emitter, code: str, x: Value, count: Value) -> Value:
    if count.type.bits > x.type.bits:  # narrowing must not bring a large count back into range
        count = b.op("min", b.convert(count, count.type.unsigned), x.type.bits)
    return b.op(code, x, b.convert(count, x.type))


def _power(b: Emitter, x: Value, exponent: Value) -> Value:
    number = exponent.value if isinstance(exponent, Const) else math.nan
    if not (abs(number) <= _LONGEST_POWER and number == int(number)) or (number < 0 and x.type.is_integer):
        return _pow(b, x, b.convert(exponent, x.type))
    if number >= 0:
        return _by_squaring(b, x, int(number))
    # The power's own reciprocal rounds best, but its derivative would pass through that reciprocal's square.
    value = b.div(1, _by_squaring(b, x, -int(number)))
    return value if number == -1 else b.op("straight_through", value, _by_squaring(b, b.div(1, x), -int(number)))


def _by_squaring(b: Emitter, x: Value, exponent: int) -> Value:
    result = x if exponent else const(x.type, 1)
    for bit in f"{exponent:b}"[1:]:
        result = b.mul(result, result)
        result = b.mul(result, x) if bit == "1" else result
    return result


def _pow(b: Emitter, x: Value, exponent: Value) -> Value:
    """For integers, a negative exponent gives the true power truncated: 0, unless the base is 1 or -1."""
    if x.type.is_float:
        return b.op("pow", x, exponent)
    bits = b.convert(exponent, x.type.unsigned)
    if isinstance(x, Const) and isinstance(bits, Const):
        power: Value = const(x.type, pow(int(x.value), int(bits.value), 1 << x.type.bits))
    else:
        result, square, rest = b.var(const(x.type, 1)), b.var(x), b.var(bits)
        with b.repeat() as loop:
            result.set(b.select(b.eq(b.and_(rest.get(), 1), 0), result.get(), b.mul(result.get(), square.get())))
            square.set(b.mul(square.get(), square.get()))
            rest.set(b.op("shr", rest.get(), 1))
            loop.go = b.ne(rest.get(), 0)
        power = result.get()
    return b.select(b.and_(b.lt(exponent, 0), b.ne(_abs(b, x), 1)), 0, power) if x.type.is_signed else power


def _hypot(b: Emitter, x: Value, y: Value) -> Value:
    """As in C, an infinity beats a NaN."""
    return b.select(b.eq(b.op("max", b.op("abs", x), b.op("abs", y)), math.inf), math.inf, b.op("length", x, y))


def _smoothstep(b: Emitter, low: Value, high: Value, x: Value) -> Value:
    t = b.op("clamp", b.div(b.sub(x, low), b.sub(high, low)), 0, 1)
    return b.mul(b.mul(t, t), b.sub(3, b.add(t, t)))


_CODES = {
    "+": "add", "-": "sub", "*": "mul", "&": "and", "|": "or", "^": "xor", "~": "not", "!": "not", "negate": "neg",
    "==": "eq", "!=": "ne", "<": "lt", "<=": "le",
}  # fmt: skip
_EXPANSIONS: dict[str, Callable[..., Value]] = {
    "/": lambda b, x, y: b.op("div" if x.type.is_float else "floordiv", x, y),
    "%": lambda b, x, y: b.op("fmod" if x.type.is_float else "mod", x, y),
    ">": lambda b, x, y: b.lt(y, x),
    ">=": lambda b, x, y: b.le(y, x),
    "<<": lambda b, x, count: _shift(b, "shl", x, count),
    ">>": lambda b, x, count: _shift(b, "shr", x, count),
    "**": _power,
    "pow": _pow,
    "abs": _abs,
    "sign": _sign,
    "hypot": _hypot,
    "smoothstep": _smoothstep,
    "detach": storage.detached,
    "fract": lambda b, x: b.sub(x, b.op("floor", x)),
    "_kink": lambda b, x, flag: b.op("kink", x, flag) if b.build.options.debug else x,
    "_straight_through": lambda b, x, source: b.op("straight_through", x, source),
    "isinf": lambda b, x: b.eq(b.op("abs", x), math.inf),
    "isfinite": lambda b, x: b.lt(b.op("abs", x), math.inf),
}


def _convert(b: Emitter, x: Value, target: Type) -> Value:
    """On the way to a half, the `f32` in between is rounded to odd, so that only the last rounding counts."""
    if target not in (F16, BF16):
        return b.convert(x, target)
    if x.type is F64:
        x = _double_to_odd(b, x)
    elif x.type.is_integer and x.type.bits >= 32 and target is BF16:
        x = _integer_to_odd(b, x)
    return rounded(b, b.convert(x, F32), target)


def _double_to_odd(b: Emitter, x: Value) -> Value:
    near = b.convert(x, F32)
    back, bits = b.convert(near, F64), b.bitcast(near, I32)
    toward = b.select(b.lt(b.op("abs", back), b.op("abs", x)), b.add(bits, 1), b.sub(bits, 1))
    moves = b.and_(b.and_(b.ne(back, x), b.eq(b.and_(bits, 1), 0)), b.lt(b.op("abs", near), math.inf))
    # Adding the step, and not just taking the neighbour's bits, lets the derivative through.
    return b.select(moves, b.add(near, b.op("detach", b.sub(b.bitcast(toward, F32), near))), near)


def _integer_to_odd(b: Emitter, x: Value) -> Value:
    spare = x.type.bits - 23
    last = b.op("shl", 1, b.sub(spare, b.op("min", b.op("clz", _abs(b, x)), spare)))
    lost = b.and_(x, b.sub(last, 1))
    return b.select(b.eq(lost, 0), x, b.or_(b.sub(x, lost), last))


def _bitcast(b: Emitter, x: Value, source: Type, target: Type) -> Value:
    if source is target:
        return x
    if b.build.stored(source) is not source:
        x = _convert(b, x, source)
    if source in (F16, BF16):
        x = b.op(f"pack_{source}", x)
    x = b.op(f"unpack_{target}", b.bitcast(x, U16)) if target in (F16, BF16) else b.bitcast(x, target)
    return b.convert(x, b.build.stored(target).computed)
