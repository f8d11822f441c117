"""Turns a guard on a grid index into the grid's bounds, and an index that the source unflattens into two axes.

Before `narrow_grid`:

    kernel k grid(i = 0 to n) {
      %0 = lt grid.0, $count
      if %0 {
        store y[grid.0], 1.0
      }
    }

After:

    kernel k grid(i = 0 to min(n, count)) {
      store y[grid.0], 1.0
    }

Before `unflatten_grid`:

    kernel k grid(p = 0 to (n * m)) {
      %0 = floordiv grid.0, $m
      %1 = mod grid.0, $m
      %2 = load x[%0, %1]
      ...
    }

After:

    kernel k grid("row of p" = 0 to n, "column of p" = 0 to m) {
      %0 = load x[grid.0, grid.1]
      ...
    }

It does not handle a guard whose bound is loaded from memory, or a divisor that is not a factor of the axis's length.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeGuard

from kcc.analysis.ranges import Ranges, consequences
from kcc.ir import expr
from kcc.ir.builder import Builder
from kcc.ir.expr import Expr
from kcc.ir.nodes import (
    Axis,
    Block,
    Input,
    Kernel,
    LoopOp,
    MemoryOp,
    Op,
    ReportOp,
    Value,
    input_value,
    launch_expr,
    launch_value,
)
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.axes import order_axes
from kcc.opt.simplify import simplify_fully

_SHORTEST_AXIS = 16

Conditions = frozenset[tuple[Value, bool]]


def narrow_grid(kernel: Kernel) -> Kernel:
    narrowed = _narrowed(kernel)
    return kernel if narrowed is kernel else simplify_fully(narrowed)


def _narrowed(kernel: Kernel) -> Kernel:
    """Shrinks the grid to its guards on scalar arguments. A guard on a dimension costs less than a misaligned grid."""
    grid = list(kernel.grid)
    for condition, holds in sorted(_needed(kernel.body) or (), key=lambda pair: repr(pair[0].op and pair[0].op.args)):
        op = condition.op
        if op is None or op.code not in ("lt", "le") or op.args[0].type is not kernel.index:
            continue
        (low, high), gap = op.args if holds else op.args[::-1], int((op.code == "lt") == holds)
        if _is_grid_index(low) and (limit := _scalar(high, kernel)):
            axis = grid[low.number]
            grid[low.number] = replace(axis, stop=expr.combine("min", axis.stop, expr.combine("+", limit, 1 - gap)))
        elif _is_grid_index(high) and (limit := _scalar(low, kernel)):
            axis = grid[high.number]
            grid[high.number] = replace(axis, start=expr.combine("max", axis.start, expr.combine("+", limit, gap)))
    return kernel if tuple(grid) == kernel.grid else replace(kernel, grid=tuple(grid))


def _is_grid_index(value: Value) -> TypeGuard[Input]:
    return isinstance(value, Input) and value.kind == "grid"


def _scalar(value: Value, kernel: Kernel) -> str | None:
    name = launch_expr(value)
    return name if isinstance(name, str) and name not in kernel.dimensions else None


def _needed(block: Block) -> Conditions | None:
    """What must hold for a block to have any effect that can be seen; None if it never has one."""

    def each_way() -> Iterator[Conditions]:
        for op in block.ops:
            if isinstance(op, ReportOp) or (isinstance(op, MemoryOp) and op.operands and op.buffer.space == "global"):
                yield frozenset()
            for inner in op.blocks:
                if (inside := _needed(inner)) is not None:
                    yield inside.union(consequences(op.args[0], inner is op.blocks[0]) if op.code == "if" else ())

    ways = list(each_way())
    return frozenset.intersection(*ways) if ways else None


def unflatten_grid(kernel: Kernel) -> list[Kernel]:
    split, corner_cases = kernel, list[Kernel]()
    while (parts := _split_axis(split))[0] is not split:
        split = simplify_fully(parts[0])
        corner_cases += parts[1:]
    # Otherwise a flat grid runs as it is, with less arithmetic.
    gains = any(isinstance(op, LoopOp) or OPS[op.code].effect == "atomic" for op in kernel.body.walk())
    return [split, *corner_cases] if split is not kernel and (gains or order_axes(split) is not split) else [kernel]


def _split_axis(kernel: Kernel) -> list[Kernel]:
    """Splits one axis in two. Two negative factors have a positive product, so that case may need a second kernel."""
    for op in kernel.body.walk():
        if op.code in ("floordiv", "mod") and _is_grid_index(index := op.args[0]):
            axis, ranges = kernel.grid[index.number], Ranges(kernel)
            factors = expr.factors(axis.stop)
            forms = [ranges.exact(launch_value(kernel.index, factor)) for factor in factors]
            if axis.start != 0 or len(factors) < 2 or (divisor := ranges.exact(op.args[1])) not in forms:
                continue
            if divisor.terms or divisor.constant >= _SHORTEST_AXIS:
                width, rows = factors.pop(forms.index(divisor)), expr.product(factors)
                split = _Unflattener(kernel, index, op.args[1], rows, width).kernel()
                return [split, *_if_negative(kernel, index, rows, width)]
    return [kernel]


def _if_negative(kernel: Kernel, index: Input, *factors: Expr) -> Iterator[Kernel]:
    ranges, grid = Ranges(kernel), list(kernel.grid)
    if not any(ranges.not_negative(launch_value(kernel.index, factor)) for factor in factors):
        stop = expr.product(expr.combine("min", factor, 0) for factor in factors)
        grid[index.number] = replace(grid[index.number], stop=stop)
        yield replace(kernel, name=f"{kernel.name}_negative", grid=tuple(grid), is_corner_case=True)


class _Unflattener(Rewriter):
    def __init__(self, kernel: Kernel, index: Input, divisor: Value, rows: Expr, width: Expr) -> None:
        super().__init__(Builder(simplify=True))
        b, number, axis = self.b, index.number, kernel.grid[index.number]
        halves = Axis(f"row of {axis.name}", 0, rows), Axis(f"column of {axis.name}", 0, width)
        self._kernel = replace(kernel, grid=(*kernel.grid[:number], *halves, *kernel.grid[number + 1 :]))
        indices = [input_value(kernel.index, "grid", each) for each in range(len(self._kernel.grid))]
        self._row, self._column, self._width = indices[number], indices[number + 1], launch_value(kernel.index, width)
        self._divisor, self._start = divisor, b.mul(self._row, self._width)
        self._point = b.add(self._start, self._column)
        self.values.update(zip(indices[number:], [self._point, *indices[number + 2 :]], strict=False))

    def kernel(self) -> Kernel:
        return self.run(self._kernel)

    def value(self, old: Value) -> Value:
        return self._width if old is self._divisor else super().value(old)

    def compute(self, op: Op, args: Values) -> Value:
        if args[0] is self._point and op.code in ("floordiv", "mod", "sub"):
            divisor = args[1]
            if divisor is (self._start if op.code == "sub" else self._width):
                return self._row if op.code == "floordiv" else self._column
            if op.code == "floordiv" and divisor.op and divisor.op.code == "mul" and self._width in divisor.op.args:
                other = divisor.op.args[divisor.op.args[0] is self._width]
                if self._divides_grid(other):
                    return self.b.op("floordiv", self._row, other)
        return super().compute(op, args)

    def _divides_grid(self, factor: Value) -> bool:
        """Whether this is a dimension that divides the axis. Then it is positive, and `factor * width` cannot wrap."""
        name = launch_expr(factor)
        return name in self._kernel.dimensions and name in expr.factors(self._kernel.grid[self._row.number].stop)
