"""Lengths and directions. Only a vector whose squares overflow or underflow takes the branch that rescales it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce

from kcc.ir.arithmetic import LEAST_SQUARED_LENGTH, LENGTH_SCALE
from kcc.ir.builder import Builder
from kcc.ir.nodes import Value, const
from kcc.ir.rewrite import assign, read
from kcc.ir.types import Type


def _squared(b: Builder, vector: Sequence[Value]) -> Value:
    return reduce(lambda total, x: b.op("mad", x, x, total), vector[1:], b.mul(vector[0], vector[0]))


def _rescaled(b: Builder, vector: tuple[Value, ...]) -> tuple[Value, ...]:
    """The factor that undoes the scale, the scaled length, and the scaled vector. Zero gives 0, 1 and zeros."""

    def make() -> tuple[Value, ...]:
        type, squared = vector[0].type, _squared(b, vector)
        least, up = type.to_bits(LEAST_SQUARED_LENGTH[type]), LENGTH_SCALE[type]
        found = [b.var(value) for value in (const(type, 1), squared, *vector)]
        with b.when(b.lt(type.to_bits(math.inf) - 1 - least, b.sub(b.bitcast(squared, type.unsigned), least))):
            is_small = b.lt(squared, 1)
            scaled = [b.mul(x, b.select(is_small, const(type, up), 1 / up)) for x in vector]
            again = _squared(b, scaled)
            undo, is_zero = b.select(is_small, const(type, 1 / up), up), b.eq(again, 0)
            assign(found, [b.select(is_zero, 0, undo), b.select(is_zero, 1, again), *scaled])
        undo, squared, *scaled = read(found)
        return undo, b.op("sqrt", squared), *scaled

    return b.reuse(("rescaled", vector), make)


def _length(b: Builder, _: Type, *vector: Value) -> Value:
    undo, length, *_scaled = _rescaled(b, vector)
    return b.mul(length, undo)


def _component(b: Builder, x: Value, vector: tuple[Value, ...]) -> tuple[Value, Value]:
    """`x` and the length, both scaled."""
    undo, length, *scaled = _rescaled(b, vector)
    if x in vector:
        return scaled[vector.index(x)], length
    return b.select(b.eq(undo, 0), 0, b.div(x, undo)), length  # `x` is not in `vector`, so scale it here


def _direction_cosine(b: Builder, _: Type, x: Value, *vector: Value) -> Value:
    x, length = _component(b, x, vector)
    return b.mul(x, b.div(1, length))


EXPANSIONS: dict[str, Callable[..., Value]] = {
    "length": _length,
    "normalize": lambda b, _, x, length, *vector: b.div(*_component(b, x, vector)),
    "direction_cosine": _direction_cosine,
}
