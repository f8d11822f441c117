"""Rewrites differentiated `atomic_min` and `atomic_max` on shared arrays into adds, as `extrema` does for arguments.

Before `linearise_shared`:

    %2 = atomic_max s[], %1

After:

    %9 = atomic_max s_final[], %8
    barrier
    ...
    %14 = atomic_add s_ties[], %13
    barrier
    ...
    %46 = slope %45, %40
    %47 = atomic_add s[], %46

The two extra runs, which find the final values and count the ties, happen inside the kernel: the whole group runs them
just before each statement that contains such an atomic. Each cell keeps its count of ties between statements.

It does not handle a loop or branch without barriers that contains a contended atomic of this kind and also accesses the
same array in another way, or writes outer memory that the atomic depends on. Both are compile errors.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from kcc.ad import remarks
from kcc.ad.activity import Active
from kcc.ad.extrema import EXTREMES, take_in_turn
from kcc.ad.rules import share_of
from kcc.ad.slices import Slicer
from kcc.analysis.effects import accesses, block_effects, effects
from kcc.analysis.liveness import Liveness
from kcc.diagnostics import error
from kcc.ir import idioms
from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Buffer, Kernel, MemoryOp, Op, Value
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import I32


@dataclass(frozen=True)
class _Contest:
    final: Buffer
    ties: Buffer
    run: Buffer


def linearise_shared(kernel: Kernel, private: Collection[Buffer], active: Active) -> Kernel:
    contested = {op.buffer for op in accesses(kernel.body) if op.code in EXTREMES and op.buffer.space == "shared"}
    if not contested & active:
        return kernel
    notes = (
        remarks.contest(op) for op in accesses(kernel.body) if op.code in EXTREMES and op.buffer in contested & active
    )
    adding = _Adding(kernel, contested & active, private).run(kernel)
    return replace(adding, reorder=False, remarks=(*kernel.remarks, *dict.fromkeys(notes)))


class _Rehearsal(Slicer):
    def __init__(self, source: Rewriter, live: Liveness, contend: Callable[[MemoryOp, Values, Value], object]) -> None:
        super().__init__(source.b)
        self.continuing(source, live)
        self._contend = contend

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.code not in EXTREMES or op.buffer.space != "shared":
            return super().access(op, indices, operands)
        self._contend(op, indices, self.b.op("detach", operands[0]))
        return operands


class _Adding(Rewriter):
    def __init__(self, kernel: Kernel, contested: Collection[object], private: Collection[Buffer]) -> None:
        super().__init__(Builder())
        self._kernel, self._contested, self._private = kernel, contested, private
        self._contests: dict[Buffer, _Contest] = {}
        self._together = True

    def declare(self, op: MemoryOp, args: Values) -> None:
        super().declare(op, args)
        if (buffer := op.buffer) in self._contested:
            kinds = (("final", buffer.element), ("ties", I32), ("run", I32))
            arrays = (replace(buffer, name=f"{buffer.name}_{name}", element=element) for name, element in kinds)
            self._contests[buffer] = _Contest(*map(self.b.declare, arrays))

    def visit(self, op: Op) -> None:
        if not self._together or effects(op).synchronises:
            super().visit(op)
            return
        statement = Block((), (op,), ())
        contested = (each for each in accesses(statement) if each.buffer in self._contests and each.code in EXTREMES)
        if contenders := [each for each in contested if each.buffer not in self._private]:
            self._rehearse(statement, contenders)
        self._together = False
        super().visit(op)
        self._together = True

    def _rehearse(self, statement: Block, contenders: list[MemoryOp]) -> None:
        b, touched = self.b, block_effects(statement)
        live = Liveness(statement).need(contenders)
        buffers = list(dict.fromkeys(op.buffer for op in contenders))
        for op in accesses(statement):
            is_needed_write = op in live and op.code != "load" and op.buffer not in touched.declares
            if op not in contenders and (is_needed_write or op.buffer in buffers):
                raise error(
                    f"`{contenders[0].code}` on the shared array `{buffers[0].name}` cannot be differentiated in the "
                    f"same loop or branch as this use of `{op.buffer.name}`",
                    op.position,
                    "keep the running value in a variable, and combine it with `group_min` or `group_max`",
                )

        def settle(op: MemoryOp, indices: Values, value: Value) -> None:
            b.atomic(op.code, self._contests[op.buffer].final, indices, value)

        def count(op: MemoryOp, indices: Values, value: Value) -> None:
            contest = self._contests[op.buffer]
            b.atomic("atomic_add", contest.ties, indices, b.convert(b.eq(value, b.load(contest.final, indices)), I32))

        self._for_each_cell(buffers, self._open)
        _Rehearsal(self, live, settle).block(statement)
        b.barrier()
        _Rehearsal(self, live, count).block(statement)
        self._for_each_cell(buffers, self._start_from_final)

    def _for_each_cell(self, buffers: list[Buffer], work: Callable[[Buffer, _Contest, Values], None]) -> None:
        b, kernel = self.b, self._kernel
        thread = idioms.thread_number(b, kernel.group_shape, kernel.index)
        b.barrier()
        for buffer in buffers:
            with idioms.own_share(b, buffer, thread, kernel.group_size) as (_, indices):
                work(buffer, self._contests[buffer], indices)
        b.barrier()

    def _open(self, buffer: Buffer, contest: _Contest, indices: Values) -> None:
        self.b.store(contest.final, indices, self.b.op("detach", self.b.load(buffer, indices)))
        self.b.store(contest.ties, indices, 0)

    def _start_from_final(self, buffer: Buffer, contest: _Contest, indices: Values) -> None:
        b = self.b
        with b.when(b.ne(newcomers := b.load(contest.ties, indices), 0)):
            old, final = b.load(buffer, indices), b.load(contest.final, indices)
            holders = b.select(b.eq(old, final), b.add(b.load(contest.run, indices), 1), 0)
            winners = b.add(newcomers, holders)
            share = b.div(b.convert(holders, old.type), b.convert(winners, old.type))
            b.store(buffer, indices, b.add(final, b.op("slope", old, share)))
            b.store(contest.ties, indices, winners)
            b.store(contest.run, indices, b.sub(winners, 1))

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        b, contest = self.b, self._contests.get(op.buffer)
        if contest is None or op.code not in EXTREMES:
            if contest and op.code != "load":
                b.access("store" if op.code == "store" else "atomic_and", contest.run, indices, 0)
            return super().access(op, indices, operands)
        (value,) = operands
        if op.buffer in self._private:
            take_in_turn(b, op.code, op.buffer, contest.run, indices, value)
        else:
            each = b.div(1, b.convert(b.op("max", b.load(contest.ties, indices), 1), value.type))
            share = b.select(b.eq(value, b.load(contest.final, indices)), each, 0)
            b.atomic("atomic_add", op.buffer, indices, share_of(b, value, share))
        return operands
