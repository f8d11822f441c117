"""Numbers as the `u32` words that wide accesses and shared memory hold them in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from kcc.ir.builder import Builder
from kcc.ir.fold import made_by
from kcc.ir.nodes import Value
from kcc.ir.rewrite import Values
from kcc.ir.types import BF16, BOOL, F32, U16, U32, U64, Type


def widened(type: Type) -> Type:
    """The type in which one unpacked value of this type is stored: at least a word."""
    return type if type.bits >= 32 else U32


def to_words(b: Builder, values: Values, element: Type) -> list[Value]:
    """The values fill whole words."""
    if element.bits == 64:
        wholes = [b.bitcast(value, U64) for value in values]
        return [b.convert(half, U32) for whole in wholes for half in (whole, b.op("shr_within", whole, 32))]
    if element.bits == 32:
        return [b.bitcast(x, U32) if x.type.bits == 32 else b.convert(x, U32) for x in values]
    if element.is_float:
        exact = [next(iter(made_by(value, f"round_{element}")), value) for value in values]
        exact = [new if new.type is F32 else old for new, old in zip(exact, values, strict=True)]
        return [b.op(f"pair_{element}", low, high) for low, high in zip(exact[::2], exact[1::2], strict=True)]
    return joined(b, [b.convert(b.convert(value, element.unsigned), U32) for value in values], element)


def joined(b: Builder, parts: Values, element: Type) -> list[Value]:
    """Packs cells into words. Each of `parts` has one cell in its low bits."""
    count = max(4 // element.size, 1)
    shifted = [b.op("shl_within", part, number % count * element.bits) for number, part in enumerate(parts)]
    return [reduce(b.or_, shifted[first : first + count]) for first in range(0, len(parts), count)]


def from_words(b: Builder, words: Sequence[Value], element: Type) -> list[Value]:
    if element.bits == 64:
        halves = [b.convert(word, U64) for word in words]
        pairs = zip(halves[::2], halves[1::2], strict=True)
        return [b.bitcast(b.or_(low, b.op("shl_within", high, 32)), element) for low, high in pairs]
    if element.bits == 32:
        return [b.bitcast(word, element) for word in words]
    if element is BF16:
        return [b.bitcast(x, F32) for word in words for x in (b.op("shl_within", word, 16), b.and_(word, 0xFFFF0000))]
    parts = [b.op("shr_within", word, shift) for word in words for shift in range(0, 32, element.bits)]
    if element.is_float:
        return [b.op(f"unpack_{element}", b.convert(part, U16)) for part in parts]
    return [b.convert(part, element) for part in parts]


def narrowed(b: Builder, value: Value, type: Type) -> Value:
    """Undoes `widened`."""
    return b.ne(value, 0) if type is BOOL else b.convert(value, type)
