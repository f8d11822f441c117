"""Privatised reductions: atomics on an array that the kernel never reads go to memory that only this task uses.

Adds go through a `Window`. For `f32` adds and for every other reduction, a small array gets a table instead, which is a
private copy of all of it. A reduction that has neither stays atomic.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

from kcc.analysis.effects import accesses
from kcc.back.cpu import helpers
from kcc.back.cpu.masks import Mask, across, neutral
from kcc.back.cpu.memory import WIDEST_INTERLEAVE, Memory, Place
from kcc.back.cpu.partials import Partials, Queue, in_a_row, is_changed, partial_type
from kcc.back.cpu.strides import UNIFORM, Stride
from kcc.back.cpu.windows import Window
from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import Term, Terms, blank, element_of, i64
from kcc.ir.nodes import Block, Buffer, Const, MemoryOp, Value
from kcc.ir.ops import ATOMIC_COMBINES
from kcc.ir.types import F32, Type

_TABLE_CELLS = 4096
_MARGIN = 1024
"""Bytes before a table, which idle lanes may reach. After it come its queues."""
TABLE_SIZE = _MARGIN + 8 * _TABLE_CELLS + WIDEST_INTERLEAVE * Queue.SIZE


def find_reductions(body: Block, used: Container[Value]) -> list[tuple[Buffer, str]]:
    """Each (array, atomic) pair that may be deferred. Different atomics do not commute, so they need disjoint cells."""
    found: dict[Buffer, list[MemoryOp]] = defaultdict(list)
    for op in accesses(body):
        if op.buffer.space == "global" and op.code != "accumulate":
            found[op.buffer].append(op)

    def may_wait(ops: list[MemoryOp]) -> bool:
        if any(op.code not in ATOMIC_COMBINES or op.result in used for op in ops):
            return False
        kinds = {op.args[0]: op.code for op in ops}
        are_apart = all(isinstance(op.args[0], Const) and kinds[op.args[0]] == op.code for op in ops)
        return are_apart or len({op.code for op in ops}) == 1

    return list(dict.fromkeys((buffer, op.code) for buffer, ops in found.items() if may_wait(ops) for op in ops))


class Reduction:
    """One kind of atomic on one array."""

    def __init__(self, memory: Memory, code: str, type: Type, base: Term, alone: Term, window: Window | None) -> None:
        self._f, self._memory, self._code, self._type, self._base = memory.f, memory, code, type, base
        self._alone, self._window, self._by = alone, window, ATOMIC_COMBINES[code]
        self._lanes = memory.lanes or memory.isa.lanes
        self._table: Partials | None = None
        self._queues: dict[int, Queue] = {}
        """A queue for each number of components that an update has."""

    @property
    def gains_from_a_table(self) -> bool:
        """A window is as fast and as accurate as a table, except for `f32`, which a table sums in `f64`."""
        return not self._window or self._type is F32

    def open_table(self, pointer: Term, low: Term, count: Term, most: Term | None) -> None:
        """Use a table for `count` offsets from `low`, if they are few, and no more than `most`."""
        f, wide, pointer = self._f, partial_type(self._by, self._type), self._f.offset(pointer, "i8", _MARGIN)
        most = f.call(most, "llvm.umin", most, i64(_TABLE_CELLS)) if most else i64(_TABLE_CELLS)
        self._is_small = f.compare("icmp ule", count, most)
        self._low, self._count = low, f.select(self._is_small, count, i64(0))
        self._table = Partials(f, self._by, wide, f.offset(pointer, element_of(wide), f.binary("sub", i64(0), low)))
        for extra in range(WIDEST_INTERLEAVE):
            self._queues[extra + 1] = Queue(self._table, f.offset(pointer, "i8", 8 * _TABLE_CELLS + extra * Queue.SIZE))
        nothing = neutral(self._by, wide, blank(wide, self._lanes))
        f.count_if_any(
            i64(0), self._count, self._lanes, lambda at: f.store(nothing, f.offset(pointer, nothing.element, at), 1)
        )

    def update(self, memory: Memory, place: Place, values: Terms, mask: Mask) -> None:
        """Combine values into consecutive cells from the place on."""
        f = self._f
        if place.stride == UNIFORM:
            padded = mask.padded(self._by, self._type, values[0])
            self.update_cell(place.index, across(Arithmetic(f, False), self._by, self._type, padded))
        elif table := self._table:
            f.choose(
                self._is_small,
                lambda: self._to_table(table, memory, place, values, mask),
                lambda: self._to_array(memory, place, values, mask),
            )
        else:
            self._to_array(memory, place, values, mask)

    def update_cell(self, index: Term, value: Term) -> None:
        """The value is a scalar, which may be as wide as a partial result."""
        f = self._f

        def to_array() -> None:
            rounded = f.cast("fptrunc", value, element_of(self._type))
            if self._window:
                self._window.add_to_cell(self._base, index, rounded)
            else:
                cell = f.offset(self._base, rounded.element, index)
                helpers.atomic(f, self._code, self._type, cell, [rounded], self._alone)

        if table := self._table:
            f.choose(self._is_small, lambda: table.update(index, value), to_array)
        else:
            to_array()

    def _to_table(self, table: Partials, memory: Memory, place: Place, values: Terms, mask: Mask) -> None:
        f, vectors = self._f, [self._f.splat(value, self._lanes) for value in values]

        def by_lanes() -> None:
            # An offset into a small array is small.
            self._queues[len(values)].add(f.cast("trunc", memory.indices(place), "i32"), vectors, mask.bits())

        in_a_row(memory, place, vectors, mask, table.update, by_lanes)

    def _to_array(self, memory: Memory, place: Place, values: Terms, mask: Mask) -> None:
        f = self._f
        if self._window:
            self._window.add(memory, place, values, mask)
            return
        for number, value in enumerate(values):
            vectors = [f.binary("add", memory.indices(place), number), f.splat(value, self._lanes)]
            helpers.atomics(f, self._code, self._type, place.base, vectors, mask.bits(), self._alone, returns=False)

    def close(self) -> None:
        for queue in self._queues.values():
            queue.drain()
        if table := self._table:
            self._f.count_if_any(i64(0), self._count, self._lanes, lambda at: self._flush(table, at))
        if self._window:
            self._window.close()

    def _flush(self, table: Partials, at: Term) -> None:
        f, like = self._f, blank(table.type, self._lanes)
        index = f.binary("add", self._low, at)
        partials = f.load(like, f.offset(table.origin, like.element, index), 1)
        mask = Mask(f, self._lanes, is_changed(f, self._by, table.type, partials))
        place = Place(self._base, self._type, index, Stride(1))
        values = [f.cast("fptrunc", partials, element_of(self._type))]
        f.choose(mask.any(), lambda: self._to_array(replace(self._memory, lanes=self._lanes), place, values, mask))
