"""Spells out the guards that the language would turn into errors.

In the IR an access out of range does nothing, and a separate check reports it. In source every access is checked. So
one that has been moved away from its check, as out of a loop that may not run, is put under a test of its indices.
"""

from __future__ import annotations

from collections.abc import Iterator

from kcc.analysis.ranges import Ranges
from kcc.ir import idioms
from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Kernel, MemoryOp, Op, Value, const
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.opt.dead import prune_kernel

Bounded = tuple[Value, Value]
"""An index and its extent."""


def guard_moved_accesses(kernel: Kernel) -> Kernel:
    ranges = Ranges(kernel)
    moved = dict(_unchecked(kernel.body, ranges, set(), {pair for op in kernel.body.walk() for pair in _checked(op)}))
    return prune_kernel(_Guarding(moved).run(kernel)) if moved else kernel


def _checked(op: Op) -> list[Bounded]:
    rank = len(op.args) // 2
    return list(zip(op.args[:rank], op.args[rank:], strict=True)) if op.code == "check" else []


def _unchecked(
    block: Block, ranges: Ranges, around: set[Bounded], anywhere: set[Bounded]
) -> Iterator[tuple[Op, list[Bounded]]]:
    """Each access with indices that may be out of range, and are checked somewhere but not in an enclosing block."""
    around = around.union(*map(_checked, block.ops))
    for op in block.ops:
        if isinstance(op, MemoryOp) and op.buffer.guarded and op.code != "declare":
            pairs = zip(op.indices, ranges.extents(op.buffer), strict=True)
            unsure = (pair for pair in pairs if pair in anywhere and pair not in around)
            if doubtful := [pair for pair in unsure if not ranges.within(*pair, op.buffer.wraps)]:
                yield op, doubtful
        for inner in op.blocks:
            with ranges.inside(op, inner):
                yield from _unchecked(inner, ranges, around, anywhere)


class _Guarding(Rewriter):
    def __init__(self, doubts: dict[Op, list[Bounded]]) -> None:
        super().__init__(Builder())
        self._doubts = doubts

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op not in self._doubts:
            return super().access(op, indices, operands)
        b, tests = self.b, list[Value]()
        for index, extent in self._doubts[op]:
            tests += idioms.range_tests(b, self.value(index), self.value(extent), op.buffer.wraps)
        results = [b.var(const(result.type, 0), result.name) for result in op.results]
        with b.when(idioms.all_of(b, tests)):
            assign(results, super().access(op, indices, operands))
        return read(results)
