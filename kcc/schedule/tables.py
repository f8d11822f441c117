"""A group's private copies of small arrays, in shared memory, which take its atomics and are flushed once.

The launch's extents say which arrays fit. Room that is left goes to more copies, so that fewer lanes meet at a cell.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from kcc.analysis.reductions import neutral
from kcc.ir import idioms
from kcc.ir.builder import FALSE, Builder
from kcc.ir.nodes import Buffer, Kernel, Value, const, launch_value
from kcc.ir.types import I32, Type
from kcc.target import MOST_SUBGROUP


def changes(b: Builder, by: str, value: Value, fast: bool) -> Value:
    """Whether a term differs from the identity. An identity term must not touch memory: its array may be absent."""
    nothing = neutral(by, value.type, fast)
    return b.ne(value, nothing) if nothing.value == nothing.value else b.not_(b.op("isnan", value))


def constant_cells(buffer: Buffer) -> int | None:
    return buffer.cells if all(isinstance(extent, int) for extent in buffer.shape) else None


@dataclass
class _Pool:
    """The tables of one type that are combined by one op. A cell's copies lie side by side."""

    storage: Buffer
    by: str
    used: Value
    copies: Value


class Tables:
    def __init__(
        self, b: Builder, kernel: Kernel, thread: Value, group_size: int, buffers: Mapping[Buffer, str], room: int
    ) -> None:
        self._b, self._kernel, self._thread, self._group_size = b, kernel, thread, group_size
        self._places: dict[Buffer, tuple[_Pool, Value, Value, Value]] = {}
        """Each array's pool, whether it fits, its first cell there, and its size."""
        kinds: dict[tuple[Type, str], list[Buffer]] = defaultdict(list)
        for buffer in sorted(buffers, key=lambda buffer: constant_cells(buffer) is None):
            kinds[buffer.element, buffers[buffer]].append(buffer)
        self._pools = [self._pool(*kind, members, room // len(kinds)) for kind, members in kinds.items()]
        self.storage = [pool.storage for pool in self._pools]

    def _extents(self, buffer: Buffer) -> list[Value]:
        return [launch_value(self._kernel.index, extent) for extent in buffer.shape]

    def _pool(self, element: Type, by: str, members: list[Buffer], room: int) -> _Pool:
        b, capacity, sizes = self._b, room // element.size, [constant_cells(buffer) for buffer in members]
        if None not in sizes:
            capacity = max(1, min(capacity, MOST_SUBGROUP * sum(filter(None, sizes))))
        pool = _Pool(Buffer("table", element, (capacity,), "shared"), by, const(I32, 0), const(I32, 1))
        for buffer in members:
            size: Value = const(I32, 1)
            for extent in self._extents(buffer):
                size = b.op("min", b.mul(size, b.convert(b.op("min", extent, capacity + 1), I32)), capacity + 1)
            fits = b.le(b.add(pool.used, size), capacity)
            self._places[buffer] = pool, fits, pool.used, size
            pool.used = b.select(fits, b.add(pool.used, size), pool.used)
        for copies in (2, 4, 8, 16, MOST_SUBGROUP):
            pool.copies = b.select(b.le(pool.used, capacity // copies), copies, pool.copies)
        return pool

    def fits(self, buffer: Buffer) -> Value:
        return self._places[buffer][1] if buffer in self._places else FALSE

    def is_crowded(self, buffer: Buffer) -> Value:
        """Whether two lanes of a subgroup can meet at a cell."""
        pool, fits, *_ = self._places[buffer]
        return self._b.or_(self._b.not_(fits), self._b.lt(pool.copies, MOST_SUBGROUP))

    def clear(self) -> None:
        b = self._b
        for pool in self._pools:
            with b.counted(self._thread, b.mul(pool.used, pool.copies), self._group_size) as cell:
                b.store(pool.storage, [cell.index], neutral(pool.by, pool.storage.element, self._kernel.fast))
            b.barrier()

    def _place(self, buffer: Buffer, cell: Value, copy: Value) -> Value:
        b, (pool, _, first, _) = self._b, self._places[buffer]
        return b.add(b.mul(b.add(first, cell), pool.copies), b.and_(copy, b.sub(pool.copies, 1)))

    def add(self, buffer: Buffer, cell: Value, value: Value) -> None:
        b, pool = self._b, self._places[buffer][0]
        # The first lanes of different subgroups get different copies too.
        copy = b.add(self._thread, b.op("shr", self._thread, MOST_SUBGROUP.bit_length() - 1))
        b.atomic(f"atomic_{pool.by}", pool.storage, [self._place(buffer, cell, copy)], value)

    def flush(self) -> None:
        b, fast = self._b, self._kernel.fast
        for buffer, (pool, fits, _, size) in self._places.items():
            if buffer is next(iter(self._places)):
                b.barrier()
            with b.only_if(fits), b.counted(self._thread, size, self._group_size) as cell:
                total = b.var(neutral(pool.by, buffer.element, fast), "total")
                with b.counted(0, pool.copies) as copy:
                    # Each thread starts at a different copy, to avoid bank conflicts.
                    part = b.load(pool.storage, [self._place(buffer, cell.index, b.add(copy.index, self._thread))])
                    total.set(b.op(pool.by, total.get(), part))
                with b.when(changes(b, pool.by, total.get(), fast)):
                    indices = idioms.unflatten(b, cell.index, self._extents(buffer))
                    b.atomic(f"atomic_{pool.by}", buffer, indices, total.get())
