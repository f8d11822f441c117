"""Scalar types, and how a Python number becomes a value of one.

SSA values never have type `f16` or `bf16`: those are only the element types of buffers. A half-precision number
travels as the `f32` that equals it, so its derivative is an `f32` with no special case.
"""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass
from typing import Literal

Number = bool | int | float
Kind = Literal["bool", "signed", "unsigned", "float", "array", "table", "fragment"]


@dataclass(frozen=True, eq=False, repr=False)
class Type:
    name: str
    kind: Kind
    bits: int

    def __repr__(self) -> str:
        return self.name

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def is_signed(self) -> bool:
        return self.kind == "signed"

    @property
    def lowest(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def highest(self) -> int:
        return 1 if self.kind == "bool" else (1 << self.bits - self.is_signed) - 1

    @property
    def computed(self) -> Type:
        """The type of the SSA value that a cell of this type loads as."""
        return F32 if self in (F16, BF16) else self

    @property
    def unsigned(self) -> Type:
        """The unsigned integer type of the same size."""
        return TYPES[f"u{self.bits}"]

    def coerce(self, number: Number) -> Number:
        """Wrap an integer, or round a float to nearest even, into this type."""
        if self.kind == "float":
            return _round_float(number, self)
        if self.kind == "bool":
            return bool(number)
        lowest = self.lowest
        return (int(number) - lowest & (1 << self.bits) - 1) + lowest

    def to_bits(self, number: Number) -> int:
        if not self.is_float:
            return int(number) & (1 << self.bits) - 1
        if self is BF16:
            return F32.to_bits(self.coerce(number)) >> 16
        return int.from_bytes(_CODECS[self].pack(self.coerce(number)), "little")

    def from_bits(self, bits: int) -> Number:
        if not self.is_float:
            return self.coerce(bits)
        if self is BF16:
            return F32.from_bits(bits << 16)
        return float(_CODECS[self].unpack(bits.to_bytes(self.size, "little"))[0])


BOOL = Type("bool", "bool", 8)
I8, I16, I32, I64 = (Type(f"i{bits}", "signed", bits) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (Type(f"u{bits}", "unsigned", bits) for bits in (8, 16, 32, 64))
F16, F32, F64 = (Type(f"f{bits}", "float", bits) for bits in (16, 32, 64))
BF16 = Type("bf16", "float", 16)
TYPES = {type.name: type for type in (BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64)}

FRAGMENTS = {element: Type(f"fragment_{element}", "fragment", 32) for element in (F32, I32)}
"""A subgroup's 16 by 16 sums, laid out as only the device knows. The one constant is all zeros."""

_CODECS = {F16: struct.Struct("<e"), F32: struct.Struct("<f"), F64: struct.Struct("<d")}


def _round_float(number: Number, type: Type) -> float:
    try:
        if type is F64:
            return float(number)
        wide = number if isinstance(number, float) else _round_to_odd(number)
        if type is not BF16:
            codec = _CODECS[type]
            return float(codec.unpack(codec.pack(wide))[0])
        if wide == 0 or not math.isfinite(wide):
            return wide
        quantum = max(math.frexp(wide)[1] - 8, -133)
        return _round_float(math.copysign(math.ldexp(round(math.ldexp(wide, -quantum)), quantum), wide), F32)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _round_to_odd(integer: int) -> float:
    """A double that rounds to any narrower float as the integer itself would."""
    size = abs(integer)
    excess = max(size.bit_length() - 53, 0)
    sticky = size & (1 << excess) - 1 != 0
    return math.ldexp(size >> excess | sticky, excess) * (-1 if integer < 0 else 1)
