"""Race detection for `--debug`: each cell that the kernel may write has marks for reads, writes and atomics.

A mark holds nobody, one thread's number, or "several". A thread sets the mark for its access before it reads the other
two, so if two threads race, at least one sees the other. A barrier wipes the marks of shared cells.
"""

from __future__ import annotations

from dataclasses import replace

from kcc.analysis.effects import block_effects
from kcc.ir import idioms
from kcc.ir.builder import Builder
from kcc.ir.nodes import Buffer, Kernel, MemoryOp, Op, Site, Value, View, const
from kcc.ir.ops import OPS
from kcc.ir.program import Clear, Dispatch, Program
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import BOOL, I32

_NOBODY, _SEVERAL = 0, -1
_WAYS = ("read", "write", "atomic")


def detect_races(kernel: Kernel) -> Program:
    watcher = _Watcher(kernel)
    return Program((*map(Clear, watcher.marks.values()), Dispatch(watcher.run(kernel))))


class _Watcher(Rewriter):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(Builder())
        b, self._kernel = self.b, kernel
        self._point = idioms.point_number(b, kernel)
        self._thread = idioms.thread_number(b, kernel.group_shape, kernel.index)
        number = b.add(b.mul(b.convert(self._point, I32), kernel.group_size), self._thread)
        self._own = b.add(b.and_(number, (1 << 30) - 1), 1)
        written = (buffer for buffer in block_effects(kernel.body).writes if buffer.space != "local")
        self.marks = {buffer: self._marks_of(buffer, number) for number, buffer in enumerate(written)}

    def _marks_of(self, buffer: Buffer, number: int) -> Buffer:
        name = f"{buffer.name}#marks{number}"
        shape = (len(_WAYS), self._kernel.points if buffer.space == "shared" else 1, *buffer.shape)
        return replace(
            buffer, name=name, element=I32, shape=shape, space="global", view=View(name, "scratch"), packed=0
        )

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if marks := self.marks.get(op.buffer):
            b, way = self.b, _WAYS.index(OPS[op.code].effect)
            cell = [self._point if op.buffer.space == "shared" else const(I32, 0), *indices]
            shared = self._is_another(b.atomic("atomic_cas", marks, [way, *cell], _NOBODY, self._own))
            with b.when(shared):
                b.atomic("atomic_exchange", marks, [way, *cell], _SEVERAL)
            races = shared if _WAYS[way] == "write" else const(BOOL, False)
            for other in set(range(len(_WAYS))) - {way}:
                races = b.or_(races, self._is_another(b.atomic("atomic_or", marks, [other, *cell], 0)))
            with b.when(races):
                b.report(
                    "fault", Site("race", op.position, (op.buffer.name,)), indices[: len(indices) - op.buffer.packed]
                )
        return super().access(op, indices, operands)

    def _is_another(self, mark: Value) -> Value:
        return self.b.and_(self.b.ne(mark, _NOBODY), self.b.ne(mark, self._own))

    def group(self, op: Op, args: Values) -> Values:
        if op.code == "barrier":
            self.b.barrier()
            for buffer in (buffer for buffer in self.marks if buffer.space == "shared"):
                with idioms.own_share(self.b, buffer, self._thread, self._kernel.group_size) as (_, indices):
                    for way in range(len(_WAYS)):
                        self.b.store(self.marks[buffer], [way, self._point, *indices], _NOBODY)
        return super().group(op, args)
