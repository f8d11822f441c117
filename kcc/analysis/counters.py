"""Describes counters (grid and loop indices) by ranges known at launch, and array indices as affine in them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from kcc.analysis.accesses import Accesses
from kcc.analysis.ranges import Ranges, consequences
from kcc.ir import expr
from kcc.ir.builder import TRUE
from kcc.ir.expr import Expr
from kcc.ir.fold import split_constant
from kcc.ir.nodes import Axis, Const, Input, Kernel, LoopOp, Op, Value, input_value, launch_expr

_SYMBOLS = {"floordiv": "/", "mod": "%", "min": "min", "max": "max", "shr": ">>"}
"""The ops that cannot overflow, and so mean the same in a launch expression."""


@dataclass(frozen=True)
class Counter:
    value: Value
    start: Expr
    stop: Expr

    @property
    def length(self) -> Expr:
        return Axis("", self.start, self.stop).length


@dataclass(frozen=True)
class Affine:
    """An index: a multiple of each of some counters, plus an offset that the launch knows, plus a constant."""

    factors: Mapping[Counter, int]
    offset: Expr
    constant: int

    def span(self) -> tuple[Expr, Expr]:
        """Its least value, and one more than its greatest."""
        low = expr.combine("+", self.offset, self.constant)
        high = expr.combine("+", low, 1)
        for counter, factor in self.factors.items():
            ends = [expr.combine("*", end, factor) for end in (counter.start, expr.combine("-", counter.stop, 1))]
            low, high = (
                _plus(bound, end) for bound, end in zip((low, high), ends[:: 1 if factor > 0 else -1], strict=True)
            )
        return low, high


def _plus(left: Expr, right: Expr) -> Expr:
    return expr.combine("+", right, left) if isinstance(left, int) else expr.combine("+", left, right)


def grid_counters(kernel: Kernel) -> tuple[Counter, ...]:
    axes = enumerate(kernel.grid)
    return tuple(Counter(input_value(kernel.index, "grid", number), axis.start, axis.stop) for number, axis in axes)


def of_dimensions(item: Hashable, kernel: Kernel, depth: int = 8) -> Expr | None:
    """A value, or an unknown of the range analysis, as a launch expression in the kernel's dimensions alone."""
    if depth and isinstance(item, Value) and item.op and item.op.code in _SYMBOLS and item.type.is_integer:
        left, right = (of_dimensions(arg, kernel, depth - 1) for arg in item.op.args)
        return None if left is None or right is None else expr.combine(_SYMBOLS[item.op.code], left, right)
    found = launch_expr(item) if isinstance(item, Value) else item if isinstance(item, str) else None
    return found if found is not None and kernel.dimensions.issuperset(expr.leaves(found)) else None


def loop_counter(loop: LoopOp, kernel: Kernel) -> Counter | None:
    """The loop's counter, if it takes every value in a range that is known at launch."""
    if not (loop.counted and loop.step == 1 and loop.go is TRUE and loop.args[0].type is kernel.index):
        return None
    start, stop = (launch_expr(x) if isinstance(x, Const | Input) else of_dimensions(x, kernel) for x in loop.args[:2])
    return None if start is None or stop is None else Counter(loop.body.params[0], start, stop)


def affine(index: Value, counters: Mapping[Hashable, Counter], ranges: Ranges, kernel: Kernel) -> Affine | None:
    form, factors = ranges.of_index(index), {}
    terms: list[Expr] = []
    for name, factor in form.terms.items():
        if name in counters:
            factors[counters[name]] = factor
        elif (known := of_dimensions(name, kernel)) is not None:
            terms.append(expr.combine("*", known, factor))
        else:
            return None
    offset: Expr = 0
    for term in sorted(terms, key=repr):
        offset = expr.combine("+", offset, term)
    return Affine(factors, offset, form.constant)


def seldom_holds(branch: Op, holds: bool, accesses: Accesses, kernel: Kernel) -> bool:
    """Whether a branch might be taken for only a tiny share of the counters' values. A bounds test is not rare."""
    return bool(accesses.slopes(branch.args[0])) and not all(_is_common(branch.args[0], holds, accesses, kernel))


def _is_common(condition: Value, holds: bool, accesses: Accesses, kernel: Kernel) -> Iterator[bool]:
    for part, truth in consequences(condition, holds):
        op = part.op
        if not accesses.slopes(part) or (op and op.code in ("not", "and" if truth else "or")):
            continue
        if op is None or op.code not in ("eq", "ne", "lt", "le") or accesses.depends_on_data(part):
            yield False
        elif op.code in ("eq", "ne"):
            yield truth == (op.code == "ne")
        else:
            low, high = op.args if truth else op.args[::-1]
            is_extent = not isinstance(of_dimensions(split_constant(high)[0], kernel), int | None)
            yield bool(accesses.slopes(low) or isinstance(low, Const)) and (bool(accesses.slopes(high)) or is_extent)
