"""Sums in `f32` the few terms that a launch with no loops adds to a large half-precision array.

The kernel lists its terms. A hash table then finds one leader among those of each cell, and it adds their total.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from kcc.analysis.effects import accesses
from kcc.ir import expr, idioms
from kcc.ir.builder import Builder
from kcc.ir.expr import Expr
from kcc.ir.nodes import Axis, Buffer, Kernel, MemoryOp, Value, const, input_value, launch_value, scratch_buffer
from kcc.ir.program import Clear, Dispatch, Step
from kcc.ir.rewrite import Values
from kcc.ir.types import F32, I32, U32
from kcc.opt.atomics import rounded

_GOLDEN_RATIO = 0x9E3779B1


class SparseSums:
    def __init__(self, kernel: Kernel, buffer: Buffer, is_dense: Expr) -> None:
        """`is_dense` is 1 for a launch that uses dense sums instead, and otherwise 0."""
        self._kernel, self._buffer = kernel, buffer
        self._adds = [op for op in accesses(kernel.body) if op.buffer is buffer]
        self._count = expr.product([expr.combine("-", 1, is_dense), kernel.points, kernel.group_size * len(self._adds)])
        self._terms, self._totals = (
            scratch_buffer(f"{buffer.name}_{x}", F32, (self._count,)) for x in ("terms", "totals")
        )
        self._cells = scratch_buffer(f"{buffer.name}_cells", kernel.index, (self._count, len(buffer.shape)))
        self._leaders = scratch_buffer(f"{buffer.name}_leaders", I32, (expr.combine("*", self._count, 2),))
        """Each slot has 0, or a term's number plus 1."""

    def setup(self) -> list[Step]:
        return [Clear(self._terms), Clear(self._totals), Clear(self._leaders)]

    def note(self, b: Builder, op: MemoryOp, indices: Values, term: Value) -> None:
        kernel, buffer = self._kernel, self._buffer
        thread = b.convert(idioms.thread_number(b, kernel.group_shape, kernel.index), kernel.index)
        thread = b.add(b.mul(idioms.point_number(b, kernel), kernel.group_size), thread)
        number = b.add(b.mul(thread, len(self._adds)), self._adds.index(op))
        extents = [launch_value(kernel.index, extent) for extent in buffer.shape]
        cell = [idioms.wrapped(b, *pair) if buffer.wraps else pair[0] for pair in zip(indices, extents, strict=True)]
        with b.when(idioms.all_of(b, [idioms.within(b, *pair) for pair in zip(cell, extents, strict=True)])):
            b.store(self._terms, [number], term)
            for axis, index in enumerate(cell):
                b.store(self._cells, [number, axis], b.convert(index, kernel.index))

    def finish(self) -> list[Step]:
        return [
            self._each_term("group", self._terms, self._join_leader),
            self._each_term("add", self._totals, self._add),
        ]

    def _each_term(self, label: str, values: Buffer, body: Callable[[Builder, Value, Value], None]) -> Step:
        b, kernel = Builder(), self._kernel
        b.position, number = kernel.position, input_value(kernel.index, "grid", 0)
        with b.when(b.ne(value := b.load(values, [number]), 0)):
            body(b, number, value)
        name, grid = f"{kernel.name}_{label}_{self._terms.name}", (Axis("term", 0, self._count),)
        return Dispatch(
            replace(kernel, name=name, grid=grid, threads=(), body=b.finish(), remarks=(), is_corner_case=True)
        )

    def _cell(self, b: Builder, number: Value) -> list[Value]:
        return [b.load(self._cells, [number, axis]) for axis in range(len(self._buffer.shape))]

    def _join_leader(self, b: Builder, number: Value, term: Value) -> None:
        cell, own = self._cell(b, number), b.convert(number, I32)
        mixed: Value = const(U32, 0)
        for index in cell:
            mixed = b.mul(b.add(mixed, b.convert(index, U32)), _GOLDEN_RATIO)
            mixed = b.op("xor", mixed, b.op("shr", mixed, 15))
        slots = b.convert(launch_value(self._kernel.index, self._leaders.shape[0]), U32)
        slot, leader = b.var(b.op("mod", mixed, slots)), b.var(own)
        with b.repeat() as loop:
            held = b.atomic("atomic_cas", self._leaders, [b.convert(slot.get(), I32)], 0, b.add(own, 1))
            leader.set(b.select(b.eq(held, 0), own, b.sub(held, 1)))
            slot.set(b.op("mod", b.add(slot.get(), 1), slots))
            loop.go = b.not_(idioms.all_of(b, list(map(b.eq, self._cell(b, leader.get()), cell))))
        b.atomic("atomic_add", self._totals, [leader.get()], term)

    def _add(self, b: Builder, number: Value, total: Value) -> None:
        buffer, cell = self._buffer, self._cell(b, number)
        b.store(buffer, cell, rounded(b, buffer, b.add(b.load(buffer, cell), total)))
