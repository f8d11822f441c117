"""Interval arithmetic on 32-bit integers, carried out at run time, for the segment of a row that starts at some point.

The bounds are `i64` values of a block that runs before the segment. A claim is a condition on an interval, such as
"not negative". The segment is shortened until every claim holds at all of its points.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from kcc.ir.builder import Builder
from kcc.ir.nodes import Value, const
from kcc.ir.types import I64, Type

_WORD = 1 << 32
_FAR = const(I64, _WORD)


@dataclass(frozen=True)
class Interval:
    """At `t` points into the segment, an integer is congruent to `step * t` plus a number from `low` to `high`."""

    low: Value
    high: Value
    step: int = 0
    size: int = _WORD
    """A compile-time limit on the magnitude of `low` and `high`."""
    premises: tuple[tuple[Value, int], ...] = ()
    """Pairs `(value, step)`. The interval is valid only while every `value + step * t` is non-negative."""
    equals: Type | None = None
    """A type in which the integer is known not to wrap, so that the congruence is an equality."""

    @property
    def is_tractable(self) -> bool:
        """Its bounds cannot overflow, and it moves slowly enough for a segment to be of use."""
        return self.size < 1 << 56 and abs(self.step) <= 64


class Intervals:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self._claims: dict[tuple[Value, int, Value], None] = {}

    def point(self, value: Value, step: int = 0) -> Interval:
        wide = self.b.convert(value, I64)
        return Interval(wide, wide, step, equals=value.type)

    def _made(self, low: Value, high: Value, step: int, size: int, *sources: Interval) -> Interval:
        return Interval(low, high, step, size, tuple(dict.fromkeys(p for x in sources for p in x.premises)))

    def add(self, x: Interval, y: Interval) -> Interval:
        b = self.b
        return self._made(b.add(x.low, y.low), b.add(x.high, y.high), x.step + y.step, x.size + y.size, x, y)

    def sub(self, x: Interval, y: Interval) -> Interval:
        return self.add(x, self.scaled(y, -1))

    def shifted(self, x: Interval, by: int) -> Interval:
        return self.add(x, self.point(const(I64, by)))

    def scaled(self, x: Interval, factor: int) -> Interval:
        low, high = (self.b.mul(bound, factor) for bound in (x.low, x.high)[:: -1 if factor < 0 else 1])
        return self._made(low, high, x.step * factor, x.size * abs(factor), x)

    def product(self, x: Interval, y: Interval, type: Type) -> Interval:
        """The product of two intervals whose steps are 0. `type` must be signed."""
        x, y = self.fitted(x, type), self.fitted(y, type)
        corners = [self.b.mul(p, q) for p in (x.low, x.high) for q in (y.low, y.high)]
        low, high = (reduce(lambda p, q: self.b.op(code, p, q), corners) for code in ("min", "max"))
        return self.fitted(self._made(low, high, 0, _WORD * _WORD, x, y), type)

    def extreme(self, code: str, x: Interval, y: Interval) -> Interval:
        """The `min` or `max` of two intervals that have been through `fitted` and have the same step."""
        low, high = self.b.op(code, x.low, y.low), self.b.op(code, x.high, y.high)
        return replace(self._made(low, high, x.step, _WORD, x, y), equals=x.equals)

    def chosen(self, condition: Value | None, x: Interval, y: Interval) -> Interval:
        """A `select` between two intervals with the same step. With no condition, an interval that covers both."""
        if condition:
            low, high = self.b.select(condition, x.low, y.low), self.b.select(condition, x.high, y.high)
        else:
            low, high = self.b.op("min", x.low, y.low), self.b.op("max", x.high, y.high)
        return self._made(low, high, x.step, max(x.size, y.size), x, y)

    def between(self, start: Interval, stop: Interval) -> Interval:
        """From one fitted interval up to just short of another, which has the same step."""
        return replace(
            self._made(start.low, self.b.sub(stop.high, 1), start.step, _WORD, start, stop), equals=start.equals
        )

    def fitted(self, x: Interval, type: Type) -> Interval:
        """`x` with the added premise that it lies in the range of `type`, and so has not wrapped around."""
        if x.equals is type:
            return x
        ends = (self.b.sub(x.low, type.lowest), x.step), (self.b.sub(type.highest, x.high), -x.step)
        return Interval(x.low, x.high, x.step, _WORD, (*x.premises, *ends), type)

    def rely_on(self, x: Interval, when: Value) -> None:
        self._claims.update(dict.fromkeys((low, step, when) for low, step in x.premises))

    def claim_not_negative(self, x: Interval, when: Value) -> None:
        self.rely_on(x, when)
        self._claims[x.low, x.step, when] = None

    def length(self, most: Value) -> Value:
        """For how many points every claim holds, up to `most`."""
        b = self.b
        signs: Value = const(I64, 0)
        length = b.convert(most, I64)
        for low, step, when in self._claims:
            slack = b.select(when, low, _FAR)
            signs = b.or_(signs, slack)
            if step < 0:
                points = b.op("udiv", b.convert(slack, I64.unsigned), -step)
                length = b.op("min", length, b.add(b.convert(points, I64), 1))
        return b.convert(b.select(b.lt(signs, 0), 0, length), most.type)
