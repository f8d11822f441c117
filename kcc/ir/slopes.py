"""The slopes that take more than a line. They are plain ops, so each can be differentiated again."""

from __future__ import annotations

import math
from functools import reduce
from typing import TYPE_CHECKING

from kcc.ir.nodes import Value
from kcc.ir.types import F64

if TYPE_CHECKING:
    from kcc.ir.builder import Builder

_DIGAMMA_SERIES = (1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760, 1 / 12, -3617 / 8160)


def one_less_square(b: Builder, x: Value) -> Value:
    """`1 - x*x` as `(1 - x) * (1 + x)`, accurate near 1. That form's derivative cancels near 0, so `-x*x` gives it."""
    return b.op("straight_through", b.mul(b.sub(1, x), b.add(1, x)), b.neg(b.mul(x, x)))


def of_arctangent(b: Builder, _: Value, x: Value) -> Value:
    slope, inverse = b.div(1, b.op("mad", x, x, 1)), b.div(1, x)
    square = b.mul(inverse, inverse)
    return b.op("straight_through", slope, b.select(b.lt(1, b.op("abs", x)), b.div(square, b.add(square, 1)), slope))


def of_erf(b: Builder, _: Value, x: Value) -> Value:
    return b.mul(b.op("exp", b.neg(b.mul(x, x))), 2 / math.sqrt(math.pi))


def of_power_in_base(b: Builder, y: Value, x: Value, p: Value) -> Value:
    """For a tiny power, the slope's own derivative fits where `x ** (p - 2)` does not."""
    slope = b.op("scale", p, b.op("pow", x, b.sub(p, 1)))
    is_tiny = b.and_(b.lt(b.op("abs", p), 2**-6), b.lt(0, x))
    return b.op("straight_through", slope, b.select(is_tiny, b.div(b.mul(p, b.op("pow", x, p)), x), slope))


def of_lgamma(b: Builder, _: Value, x: Value) -> Value:
    """The digamma function: reflect a negative argument, step up by the recurrence, and take the asymptotic series."""
    steps, terms = (10, 8) if x.type is F64 else (5, 4)
    is_negative = b.lt(x, 0)
    start = b.select(is_negative, b.sub(1, x), x)
    inverse = b.div(1, far := b.add(start, steps))
    square, series = b.mul(inverse, inverse), b.constant(x, 0)
    for coefficient in reversed(_DIGAMMA_SERIES[:terms]):
        series = b.mul(b.add(series, coefficient), square)
    passed = reduce(b.add, (b.div(1, b.add(start, step)) for step in reversed(range(steps))))
    value = b.sub(b.sub(b.op("log", far), b.op("mad", inverse, 0.5, series)), passed)
    pole = b.div(math.pi, b.op("tan", b.mul(b.sub(x, b.op("round", x)), math.pi)))
    return b.select(is_negative, b.sub(value, pole), value)
