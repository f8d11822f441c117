"""The language's arithmetic in terms of what all hardware has, so that every target gives the same answers."""

from __future__ import annotations

import math
from collections.abc import Callable

from kcc.ir.builder import Builder
from kcc.ir.nodes import Const, Value, const
from kcc.ir.types import BOOL, F32, I32, U16, U32, U64, Type
from kcc.legalise import lengths

Expansion = Callable[..., Value]
"""`expansion(builder, result type, *operands)`"""


def _shr(b: Builder, x: Value, count: int) -> Value:
    return b.op("shr_within", x, count)


def _shl(b: Builder, x: Value, count: int) -> Value:
    return b.op("shl_within", x, count)


def _power_of_two(divisor: Value) -> int | None:
    if isinstance(divisor, Const) and divisor.value > 0 and int(divisor.value).bit_count() == 1:
        return int(divisor.value).bit_length() - 1
    return None


def _floordiv(b: Builder, type: Type, x: Value, y: Value) -> Value:
    if (count := _power_of_two(y)) is not None:
        return _shr(b, x, count)
    # Signed division is built from unsigned: some drivers get a negative operand's remainder wrong.
    top, bottom = (b.convert(b.select(b.lt(v, 0), b.neg(v), v), type.unsigned) if type.is_signed else v for v in (x, y))
    quotient = b.op("udiv", top, b.op("max", bottom, 1))
    if type.is_signed:
        inexact = b.convert(b.ne(b.mul(quotient, bottom), top), quotient.type)
        quotient = b.select(b.lt(b.op("xor", x, y), 0), b.neg(b.add(quotient, inexact)), quotient)
    return b.select(b.eq(y, 0), 0, b.convert(quotient, type))


def _mod(b: Builder, type: Type, x: Value, y: Value) -> Value:
    if (count := _power_of_two(y)) is not None:
        return b.and_(x, (1 << count) - 1)
    return b.select(b.eq(y, 0), 0, b.sub(x, b.mul(b.op("floordiv", x, y), y)))


def _shift(code: str) -> Expansion:
    def expand(b: Builder, type: Type, x: Value, count: Value) -> Value:
        unsigned = b.convert(count, type.unsigned)
        shifted = b.op(code, x, b.convert(b.op("min", unsigned, type.bits - 1), type))
        return shifted if code == "shr_within" and type.is_signed else b.select(b.lt(unsigned, type.bits), shifted, 0)

    return expand


def _saturate(b: Builder, type: Type, x: Value) -> Value:
    if type.bits < 32:
        return b.convert(b.op("clamp", b.convert(x, I32), type.lowest, type.highest), type)
    inside = b.select(b.lt(type.lowest, x), b.op("truncate", x, type=type), type.lowest)
    return b.select(b.op("isnan", x), 0, b.select(b.le(type.highest + 1, x), type.highest, inside))


def _copysign(b: Builder, type: Type, size: Value, sign: Value) -> Value:
    bit = 1 << type.bits - 1
    size, sign = (b.bitcast(value, type.unsigned) for value in (size, sign))
    return b.bitcast(b.or_(b.and_(size, bit - 1), b.and_(sign, bit)), type)


def _pack_f16(b: Builder, _: Type, x: Value) -> Value:
    bits = b.bitcast(x, U32)
    size = b.and_(bits, 0x7FFFFFFF)
    nearest_even = b.add(b.add(size, 0xFFF - 0x38000000), b.and_(_shr(b, size, 13), 1))
    normal = b.op("min", _shr(b, nearest_even, 13), 0x7C00)
    subnormal = b.op("truncate", b.op("round", b.mul(b.op("min", b.op("abs", x), 1), 2.0**24)), type=U32)
    half = b.select(b.lt(size, 0x38800000), subnormal, b.select(b.le(size, 0x7F800000), normal, 0x7E00))
    return b.convert(b.or_(half, b.and_(_shr(b, bits, 16), 0x8000)), U16)


def _unpack_f16(b: Builder, _: Type, half: Value) -> Value:
    bits = b.convert(half, U32)
    size = b.and_(bits, 0x7FFF)
    rebias = b.select(b.lt(size, 0x7C00), const(U32, 0x38000000), 0x70000000)
    subnormal = b.bitcast(b.mul(b.convert(size, F32), 2.0**-24), U32)
    wide = b.select(b.lt(size, 0x400), subnormal, b.add(_shl(b, size, 13), rebias))
    return b.bitcast(b.or_(wide, _shl(b, b.and_(bits, 0x8000), 16)), F32)


def _pack_bf16(b: Builder, _: Type, x: Value) -> Value:
    bits = b.bitcast(x, U32)
    nearest_even = b.add(b.add(bits, 0x7FFF), b.and_(_shr(b, bits, 16), 1))
    return b.convert(_shr(b, b.select(b.op("isnan", x), b.or_(bits, 0x400000), nearest_even), 16), U16)


def _pair(half: str) -> Expansion:
    def expand(b: Builder, _: Type, *pair: Value) -> Value:
        low, high = (b.convert(b.op(f"pack_{half}", x), U32) for x in pair)
        return b.or_(low, _shl(b, high, 16))

    return expand


def _halves(b: Builder, x: Value) -> tuple[Value, Value]:
    return b.convert(_shr(b, b.convert(x, U64), 32), U32), b.convert(x, U32)


def _popcount(b: Builder, type: Type, x: Value) -> Value:
    if type.bits == 64:
        return b.convert(b.add(*(b.op("popcount", half) for half in _halves(b, x))), type)
    return b.convert(b.op("popcount", b.convert(b.convert(x, type.unsigned), U32)), type)


def _clz(b: Builder, type: Type, x: Value) -> Value:
    if type.bits == 64:
        high, low = _halves(b, x)
        return b.convert(b.select(b.eq(high, 0), b.add(b.op("clz", low), 32), b.op("clz", high)), type)
    return b.convert(b.sub(b.op("clz", b.convert(b.convert(x, type.unsigned), U32)), 32 - type.bits), type)


def _convert_bool(b: Builder, type: Type, x: Value) -> Value:
    return b.ne(x, 0) if type is BOOL else b.select(x, const(type, 1), 0)


def _lerp(b: Builder, _: Type, low: Value, high: Value, t: Value) -> Value:
    span, is_near = b.sub(high, low), b.lt(t, 0.5)
    from_an_end = b.op("mad", b.select(is_near, t, b.sub(t, 1)), span, b.select(is_near, low, high))
    return b.select(b.lt(b.op("abs", span), math.inf), from_an_end, b.op("mad", t, high, b.mul(b.sub(1, t), low)))


EXPANSIONS: dict[str, Expansion] = {
    **lengths.EXPANSIONS,
    "lerp": _lerp,
    "floordiv": _floordiv,
    "mod": _mod,
    "shl": _shift("shl_within"),
    "shr": _shift("shr_within"),
    "saturate": _saturate,
    "copysign": _copysign,
    "clamp": lambda b, _, x, low, high: b.op("min", b.op("max", x, low), high),
    "scale": lambda b, _, g, d: b.select(b.eq(g, 0), 0, b.mul(g, d)),
    "round_f16": lambda b, _, x: b.op("unpack_f16", b.op("pack_f16", x)),
    "round_bf16": lambda b, _, x: b.op("unpack_bf16", b.op("pack_bf16", x)),
    "pair_f16": _pair("f16"),
    "pair_bf16": _pair("bf16"),
    "pack_f16": _pack_f16,
    "unpack_f16": _unpack_f16,
    "pack_bf16": _pack_bf16,
    "unpack_bf16": lambda b, _, half: b.bitcast(_shl(b, b.convert(half, U32), 16), F32),
}


def narrowing(code: str, operand: Type, result: Type) -> Expansion | None:
    """The expansion of an op that is primitive only at other types, if it needs one at these."""
    if code == "convert" and BOOL in (operand, result):
        return _convert_bool
    return {"popcount": _popcount, "clz": _clz}.get(code) if operand is not U32 else None
