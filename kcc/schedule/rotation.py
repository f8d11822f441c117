"""Starts each group at a different iteration of a loop whose iterations may run in any order.

    for j in 0..n { y[j] += f(i, j); }        for k in 0..n { let j = (k + group) % n; y[j] += f(i, j); }

Atomics to one cache line are serialised, so groups that all walked an array in step would contend for each line.
"""

from __future__ import annotations

from collections.abc import Collection

from kcc.ir.builder import Builder
from kcc.ir.nodes import Kernel, LoopOp, input_value
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import U32

_SPACING = 37


def rotate_loops(kernel: Kernel, loops: Collection[LoopOp]) -> Kernel:
    return _Rotation(loops).run(kernel) if loops else kernel


class _Rotation(Rewriter):
    def __init__(self, loops: Collection[LoopOp]) -> None:
        super().__init__(Builder(simplify=True))
        self._loops = loops

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op in self._loops:  # built before the loop, and reused inside it
            self._offset(args)
        return super().loop(op, args)

    def _offset(self, args: Values) -> Values:
        """This group's offset into the loop, and the index at which it wraps round to the start."""
        b, (start, stop, *_) = self.b, args
        group = b.convert(b.mul(input_value(U32, "group_id", 0), _SPACING), start.type.unsigned)
        ahead = b.convert(b.op("urem", group, b.op("max", b.convert(b.sub(stop, start), group.type), 1)), start.type)
        return ahead, b.sub(stop, ahead)

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        if op not in self._loops:
            return super().iteration(op, args, params)
        b, (ahead, round_from), (start, stop, *_) = self.b, self._offset(args), args
        index = b.select(
            b.lt(params[0], round_from), b.add(params[0], ahead), b.add(b.sub(params[0], round_from), start)
        )
        return super().iteration(op, args, [b.op("assume", index, start, stop), *params[1:]])
