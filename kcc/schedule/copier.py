"""Copies a kernel's ops for one point of one thread."""

from __future__ import annotations

from collections.abc import Mapping

from kcc.analysis.effects import block_effects
from kcc.ir.builder import Builder
from kcc.ir.nodes import MemoryOp, Op, Value, const
from kcc.ir.rewrite import Rewriter, Values
from kcc.schedule.bounds import assume_in_range
from kcc.schedule.plan import Schedule
from kcc.schedule.reducer import Reducer, Term


class Copier(Rewriter):
    def __init__(self, b: Builder, schedule: Schedule, reducer: Reducer, known: Mapping[Value, Value]) -> None:
        super().__init__(b)
        self._schedule, self._reducer = schedule, reducer
        self._written = block_effects(schedule.kernel.body).writes
        self.values.update(known)
        self.staged: frozenset[Op] = frozenset()
        """The staged loads, whose values come from shared memory, and which are therefore not copied."""
        self.is_masked = False
        """Whether a mask has replaced the branches and loops around the op that is being copied."""

    def fork(self) -> Copier:
        return Copier(self.b, self._schedule, self._reducer, self.values)

    def visit(self, op: Op) -> None:
        if op not in self.staged:
            super().visit(op)

    def declare(self, op: MemoryOp, args: Values) -> None:
        if op.buffer.space == "local":  # a shared array is declared once, in the outermost block
            super().declare(op, args)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if self.is_masked and op.buffer.space == "global" and op in self._schedule.in_range:
            indices = assume_in_range(self.b, self._schedule.kernel, op.buffer, indices)
        if op.code == "load" and op.buffer.space == "global" and op.buffer not in self._written:
            return self.b.reuse((op.buffer, tuple(indices)), lambda: (self.b.load(op.buffer, indices),))
        if op not in self._schedule.strategies:
            return super().access(op, indices, operands)
        self._reducer.add([Term(op, tuple(indices), operands[0])])
        return [const(result.type, 0) for result in op.results]
