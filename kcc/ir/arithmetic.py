"""The language's arithmetic on Python numbers, where Python's own would raise or differ."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce

import numpy as np

from kcc.ir.types import F32, F64, Type

LEAST_SQUARED_LENGTH = {F32: 2.0**-100, F64: 2.0**-960}
"""Below this, a square that underflowed may have mattered."""
LENGTH_SCALE = {F32: 2.0**100, F64: 2.0**600}
"""This or its inverse brings the squares of any other vector into range."""


def ieee(function: Callable[..., float]) -> Callable[..., float]:
    """A NumPy function on Python floats, giving infinities and NaN quietly."""

    def quiet(*operands: float) -> float:
        with np.errstate(all="ignore"):
            return float(function(*operands))

    return quiet


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def square_root(x: float) -> float:
    return math.sqrt(x) if x >= 0 else math.nan


def sech_squared(x: float) -> float:
    falling = math.exp(-2 * abs(x))
    return 4 * falling / (1 + falling) ** 2


def log_gamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):
        return math.inf


def minimum(a: float, b: float) -> float:
    return b if b < a or a != a else a


def maximum(a: float, b: float) -> float:
    return b if b > a or a != a else a


def fused(type: Type, a: float, b: float, c: float) -> float:
    """`a * b + c` as a double that rounds to `type` as the exact answer would."""
    if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
        return a * b + c
    if not math.isfinite(c):
        return c
    if type is F64:
        exact = Fraction(a) * Fraction(b) + Fraction(c)
        try:
            return float(exact)
        except OverflowError:
            return math.inf if exact > 0 else -math.inf
    total = a * b + c
    lost = math.fsum((a * b, c, -total))
    # Rounding to odd first makes the second rounding the only one that counts.
    return math.nextafter(total, math.copysign(math.inf, lost)) if lost and not F64.to_bits(total) & 1 else total


def interpolate(type: Type, low: float, high: float, t: float) -> float:
    """Interpolates from the nearer end, so both ends are exact. Uses a weighted sum if `high - low` is not finite."""
    if not math.isfinite(span := type.coerce(high - low)):
        return fused(type, t, high, type.coerce(type.coerce(1 - t) * low))
    return fused(type, t, span, low) if t < 0.5 else fused(type, type.coerce(t - 1), span, high)


def _scaled_length(type: Type, vector: Sequence[float]) -> tuple[float, float]:
    """A power of two, and the length of the vector times it."""

    def squared(scale: float) -> float:
        first, *rest = (type.coerce(x * scale) for x in vector)
        return reduce(lambda total, x: type.coerce(fused(type, x, x, total)), rest, type.coerce(first * first))

    scale, total = 1.0, squared(1)
    if not LEAST_SQUARED_LENGTH[type] <= total < math.inf:
        total = squared(scale := LENGTH_SCALE[type] ** (1 if total < 1 else -1))
    return scale, type.coerce(square_root(total))


def length(type: Type, vector: Sequence[float]) -> float:
    scale, size = _scaled_length(type, vector)
    return size / scale


def over_length(type: Type, x: float, vector: Sequence[float], by_reciprocal: bool = False) -> float:
    scale, size = _scaled_length(type, vector)
    x, size = type.coerce(x * scale), size or 1
    return x * type.coerce(1 / size) if by_reciprocal else x / size


def saturate(type: Type, x: float) -> int:
    return 0 if x != x else int(min(max(x, type.lowest), type.highest))


def shift_left(type: Type, a: int, count: int) -> int:
    return a << count if 0 <= count < type.bits else 0


def shift_right(type: Type, a: int, count: int) -> int:
    return a >> (count if 0 <= count < type.bits else type.bits)
