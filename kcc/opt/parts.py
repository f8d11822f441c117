"""Cuts long sums into parts, along a new first axis of the grid, so that a short grid still fills a device.

Before `split_long_sums`:

    kernel k reorder {
      %s = for %j = 0 to $n, %s.1 = 0.0 {
        ...
      }
      %1 = atomic_add y[], %s
    }

After:

    kernel k grid(part = 0 to ...
      ...
      %s = for %j = %2 to %6, %s.1 = 0.0 {
        ...
      }
      %8 = atomic_add y[], %s
    }

The launch works out the number of parts, which is 1 if the grid is long enough.

It does not handle a sum that must keep its order, or a kernel that does more with a sum than add it to memory.
"""

from __future__ import annotations

from dataclasses import replace

from kcc.analysis.contractions import outermost_loops
from kcc.analysis.counters import Counter, loop_counter
from kcc.analysis.effects import block_effects
from kcc.analysis.reductions import reduced_buffers, reduction
from kcc.ir import expr
from kcc.ir.builder import Builder
from kcc.ir.expr import Expr
from kcc.ir.nodes import Axis, Block, Const, Kernel, LoopOp, MemoryOp, Value, input_value, launch_value
from kcc.ir.rewrite import Rewriter, Values

_ENOUGH_THREADS, _SHORTEST_PART = 1 << 18, 512


def split_long_sums(kernel: Kernel) -> Kernel:
    loops = {loop: loop_counter(loop, kernel) for loop in outermost_loops(kernel.body)}
    counters = {loop: counter for loop, counter in loops.items() if counter}
    if not kernel.reorder or kernel.threads or not loops or len(counters) < len(loops) or not only_adds_sums(kernel):
        return kernel
    loop, counter = next(iter(counters.items()))
    most = expr.combine("min", counter.length, expr.combine("/", _iterations(loop, kernel), _SHORTEST_PART))
    parts = expr.combine("max", expr.combine("min", most, expr.combine("/", _ENOUGH_THREADS, kernel.points)), 1)
    if parts == 1 or most in (0, 1):
        return kernel
    return cut(kernel, counters, parts)


def cut(kernel: Kernel, loops: dict[LoopOp, Counter], parts: Expr, multiple: int = 1) -> Kernel:
    """Adds a first grid axis that picks which part of these loops to run. Parts are aligned to `multiple`."""
    return replace(_Cutting(kernel, loops, parts, multiple).run(kernel), grid=(Axis("part", 0, parts), *kernel.grid))


def _iterations(loop: LoopOp, kernel: Kernel) -> Expr:
    """The product of the trip counts down a loop's first nest. A count that is unknown at launch is taken as 1."""
    counter, inner = loop_counter(loop, kernel), next(outermost_loops(loop.body), None)
    return expr.combine("*", counter.length if counter else 1, _iterations(inner, kernel) if inner else 1)


def only_adds_sums(kernel: Kernel) -> bool:
    """Whether all that the kernel writes is its outermost loops' sums, which start from zero, or their extrema."""
    reduced, sums = reduced_buffers(kernel.body), set[Value]()
    ways = {reduced.get(buffer) for buffer in block_effects(kernel.body).writes}
    by = ways.pop() if len(ways) == 1 else None

    def is_sum(value: Value) -> bool:
        # Every part repeats a constant, so it must be zero unless the reduction is idempotent.
        return value in sums or (isinstance(value, Const) and (value.value == 0 or by in ("min", "max", "and", "or")))

    def follow(block: Block) -> bool:
        for op in block.ops:
            if isinstance(op, LoopOp):
                adds_up = all(is_sum(x) and reduction(op, place) == by for place, x in enumerate(op.initial))
                if not adds_up or not sums.isdisjoint((*op.args[:2], *op.body.uses())):
                    return False
                sums.update(op.results)
            elif op.code == "if":
                if op.args[0] in sums or not all(map(follow, op.blocks)):
                    return False
                for result, *yielded in zip(op.results, *(arm.yields for arm in op.blocks), strict=True):
                    if not sums.isdisjoint(yielded) and not all(map(is_sum, yielded)):
                        return False
                    sums.update(() if sums.isdisjoint(yielded) else [result])
            elif isinstance(op, MemoryOp) and op.code == f"atomic_{by}":
                if not is_sum(op.operands[0]) or not sums.isdisjoint(op.indices):
                    return False
            elif not sums.isdisjoint(op.args):
                return False
        return True

    return by is not None and all(op.code != "print" for op in kernel.body.walk()) and follow(kernel.body)


class _Cutting(Rewriter):
    def __init__(self, kernel: Kernel, counters: dict[LoopOp, Counter], parts: Expr, multiple: int) -> None:
        super().__init__(Builder(simplify=True))
        self._counters, self._parts, self._multiple, self._index = counters, parts, multiple, kernel.index
        for axis in range(len(kernel.grid)):
            self.values[input_value(kernel.index, "grid", axis)] = input_value(kernel.index, "grid", axis + 1)

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op not in self._counters:
            return super().loop(op, args)
        b, (start, stop, *initial), length = self.b, args, self._counters[op].length
        steps = expr.combine("/", expr.combine("-", length, 1), expr.combine("*", self._parts, self._multiple))
        size = launch_value(self._index, expr.combine("*", expr.combine("+", steps, 1), self._multiple))
        skipped = b.op("min", b.mul(input_value(self._index, "grid", 0), size), launch_value(self._index, length))
        first = b.op("max", b.add(start, skipped), start)
        return super().loop(
            op, [first, b.op("min", b.add(first, b.op("min", size, b.sub(stop, first))), stop), *initial]
        )
