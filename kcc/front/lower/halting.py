"""Makes a fault end its thread. Lowering emits a bare `fault`, wherever in a call or an expression it stands.

A lone thread then skips everything. A thread in a group must keep in step with the others, so it goes on computing,
but writes no argument, reports nothing, and leaves any loop that it can leave without stranding a barrier.
"""

from __future__ import annotations

from collections.abc import Sequence

from kcc.analysis.divergence import Divergence
from kcc.ir.builder import FALSE, TRUE, Builder
from kcc.ir.nodes import Block, Kernel, LoopOp, MemoryOp, Op, ReportOp, Value, const
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import I32


def end_faulting_threads(kernel: Kernel, divergence: Divergence | None) -> Kernel:
    faulting: set[Op] = set()
    if not _find_faulting(kernel.body, faulting):
        return kernel
    needs_step = divergence is not None and any(OPS[op.code].effect == "group" for op in kernel.body.walk())
    return (_InGroup(faulting, divergence) if divergence and needs_step else _Alone(faulting)).run(kernel)


def _find_faulting(block: Block, found: set[Op]) -> bool:
    """Collects the faults and the ops around them."""
    inside = [op for op in block.ops if op.code == "fault"]
    inside += [op for op in block.ops for inner in op.blocks if _find_faulting(inner, found)]
    found.update(inside)
    return bool(inside)


class _Halting(Rewriter):
    def __init__(self, faulting: set[Op]) -> None:
        super().__init__(Builder())
        self.faulting = faulting
        self.alive = self.b.var(TRUE, "alive")

    def report(self, op: ReportOp, args: Values) -> None:
        super().report(op, args)
        if op.code == "fault":
            self.alive.set(FALSE)

    def while_alive(self, ops: Sequence[Op], needed: Sequence[Value]) -> None:
        """Copies the ops under a guard. Their results that are `needed` are zero for a thread that has ended."""
        inside = set(ops)
        kept = {old: self.b.var(const(old.type, 0), old.name) for old in needed if old.op in inside}
        with self.b.when(self.alive.get()):
            for op in ops:
                Rewriter.visit(self, op)
            for old, var in kept.items():
                var.set(self.value(old))
        self.values.update({old: var.get() for old, var in kept.items()})


class _Alone(_Halting):
    """A thread enters a block only while it is alive."""

    def block(self, block: Block, params: Values = ()) -> list[Value]:
        faults = [number for number, op in enumerate(block.ops) if op in self.faulting]
        if not faults:
            return super().block(block, params)
        self.values.update(zip(block.params, params, strict=True))
        self.alive.set(TRUE)
        for number, op in enumerate(block.ops[: faults[-1] + 1]):
            if number <= faults[0] or OPS[op.code].effect in ("pure", "declare"):
                self.visit(op)
            else:
                self.while_alive([op], op.results)
        self.while_alive(block.ops[faults[-1] + 1 :], block.yields)
        return [self.value(value) for value in block.yields]

    def branch(self, op: Op, condition: Value) -> Values:
        results = super().branch(op, condition)
        if not op.blocks[0].ops and [inner.code for inner in op.blocks[1].ops] == ["fault"]:
            self.alive.set(condition)  # so that what follows is plainly under the asserted condition
        return results

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        go, *following = super().iteration(op, args, params)
        return [self.b.and_(go, self.alive.get()) if op in self.faulting else go, *following]


class _InGroup(_Halting):
    def __init__(self, faulting: set[Op], divergence: Divergence) -> None:
        super().__init__(faulting)
        self.divergence = divergence
        self.may_have_ended = False
        self.anyone_alive: dict[Op, Value] = {}

    def visit(self, op: Op) -> None:
        if self.may_have_ended and self._must_skip(op):
            self.while_alive([op], op.results)
        else:
            super().visit(op)
        self.may_have_ended |= op in self.faulting

    def _must_skip(self, op: Op) -> bool:
        if not isinstance(op, MemoryOp) or op.code == "declare":
            return isinstance(op, ReportOp)
        # With no bounds checks, the assertion may be all that kept an index in range.
        is_unsafe = not op.buffer.guarded and any(map(self.divergence.varies, op.indices))
        return is_unsafe or (op.buffer.space == "global" and op.code != "load")

    def loop(self, op: LoopOp, args: Values) -> Values:
        self.may_have_ended |= op in self.faulting
        if self.may_have_ended and op not in self.faulting and self._is_in_step(op):
            self.anyone_alive[op] = self._anyone_alive()
        return super().loop(op, args)

    def _is_in_step(self, op: LoopOp) -> bool:
        """Whether this is a `while` that all threads leave together. It may end early only once all have faulted."""
        return not op.counted and not self.divergence.is_partial(op.body)

    def _anyone_alive(self) -> Value:
        return self.b.ne(self.b.group("group_max", self.b.convert(self.alive.get(), I32)), 0)

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        go, *following = super().iteration(op, args, params)
        if self.may_have_ended and self._is_in_step(op):
            go = self.b.and_(go, self.anyone_alive.get(op) or self._anyone_alive())
        elif self.may_have_ended and not op.counted:
            go = self.b.and_(go, self.alive.get())
        return [go, *following]
