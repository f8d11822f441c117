"""Checkpoint storage for memory. Each kind has a stack of slots, and each slot can restore one buffer.

Storage cannot overflow: its size depends on the buffer's size, not on the number of writes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from kcc.ad import rules
from kcc.ad.footprints import Box
from kcc.ir import expr, idioms
from kcc.ir.builder import Builder
from kcc.ir.expr import Expr
from kcc.ir.nodes import Buffer, Kernel, Value, const, launch_value, scratch_buffer
from kcc.ir.program import Clear, Step
from kcc.ir.rewrite import Values
from kcc.ir.types import I32, Type


def local_array(b: Builder, name: str, element: Type, *shape: int) -> Buffer:
    return b.declare(Buffer(name, element, shape, "local"))


@dataclass(frozen=True)
class Cells:
    """Saves and restores single cells, atomically if other threads' atomics may touch the same cell.

    A contended cell is restored to garbage. That is harmless, since a race-free kernel does not read it meanwhile.
    """

    b: Builder
    buffer: Buffer
    contended: bool

    def peek(self, indices: Values) -> Value:
        if not self.contended:
            return self.b.load(self.buffer, indices)
        return self.b.atomic("atomic_add" if self.buffer.element.is_float else "atomic_or", self.buffer, indices, -0.0)

    def put(self, indices: Values, value: Value) -> None:
        self.b.access("atomic_exchange" if self.contended else "store", self.buffer, indices, value)


class CheckpointStorage(ABC):
    @abstractmethod
    def save(self, slot: Value) -> None:
        """Make this the top slot, holding the buffer as it is now."""

    @abstractmethod
    def restore(self, slot: Value) -> None:
        """Bring back the top slot. A slot is restored before it is given up."""

    def note_write(self, slot: Value, indices: Values) -> None:  # noqa: B027
        """Called before each write that is made while `slot` is on top."""


class LocalCopies(CheckpointStorage):
    def __init__(self, b: Builder, buffer: Buffer, slots: int) -> None:
        self._b, self._buffer = b, buffer
        self._copies = local_array(b, f"saved_{buffer.name}", buffer.element, slots, *buffer.constant_shape)

    @contextmanager
    def _cells(self) -> Iterator[tuple[Values, Values]]:
        """Loops over the cells that this thread keeps, giving each one's indices in the buffer and in a slot."""
        with idioms.each_cell(self._b, self._buffer.constant_shape) as indices:
            yield indices, indices

    def save(self, slot: Value) -> None:
        with self._cells() as (indices, place):
            self._b.store(self._copies, [slot, *place], self._b.load(self._buffer, indices))

    def restore(self, slot: Value) -> None:
        with self._cells() as (indices, place):
            self._b.store(self._buffer, indices, self._b.load(self._copies, [slot, *place]))


class GroupCopies(LocalCopies):
    """Checkpoints a shared array while the whole group is converged: each thread saves its share of the cells."""

    def __init__(self, b: Builder, buffer: Buffer, slots: int, kernel: Kernel) -> None:
        self._b, self._buffer, self._kernel = b, buffer, kernel
        share = -(-buffer.cells // kernel.group_size)
        self._copies = local_array(b, f"saved_{buffer.name}", buffer.element, slots, share)

    @contextmanager
    def _cells(self) -> Iterator[tuple[Values, Values]]:
        b, kernel = self._b, self._kernel
        thread = idioms.thread_number(b, kernel.group_shape, kernel.index)
        b.barrier()
        with idioms.own_share(b, self._buffer, thread, kernel.group_size) as (place, indices):
            yield indices, [place]
        b.barrier()


@contextmanager
def _each_cell_of(b: Builder, buffer: Buffer, box: Box, type: Type) -> Iterator[Values]:
    """Loops over a box's cells. A box outside its array is skipped, since writes to it have no effect."""
    axes = [(index, launch_value(type, extent)) for index, extent in zip(box, buffer.shape, strict=True)]
    tests = [test for index, extent in axes if index for test in idioms.range_tests(b, index, extent, buffer.wraps)]
    with b.when(idioms.all_of(b, tests)), ExitStack() as loops:
        yield [index or loops.enter_context(b.counted(0, extent)).index for index, extent in axes]


class SmallBoxCopies(LocalCopies):
    """Checkpoints a small box that this thread owns, in local memory. `box` gives its current indices."""

    def __init__(self, b: Builder, buffer: Buffer, copies: Buffer, box: Callable[[], Box], index: Type) -> None:
        self._b, self._buffer, self._copies, self._box, self._index = b, buffer, copies, box, index

    @contextmanager
    def _cells(self) -> Iterator[tuple[Values, Values]]:
        box = self._box()
        with _each_cell_of(self._b, self._buffer, box, self._index) as indices:
            yield indices, [index for index, fixed in zip(indices, box, strict=True) if not fixed]


@dataclass(frozen=True)
class ShadowCopy:
    """Old contents, at the same indices in an array of the same shape, or with one more axis for the slot."""

    b: Builder
    buffer: Buffer
    old: Buffer
    index: Type

    def save(self, box: Box, slot: Value) -> None:
        """Copies nothing if `old` is the original argument, which already holds the contents to keep."""
        if self.old.is_scratch or self.old.space == "local":
            with _each_cell_of(self.b, self.buffer, box, self.index) as indices:
                self.b.store(self.old, self._place(slot, indices), self.b.load(self.buffer, indices))

    def restore(self, box: Box, slot: Value) -> None:
        with _each_cell_of(self.b, self.buffer, box, self.index) as indices:
            self.b.store(self.buffer, indices, self.b.load(self.old, self._place(slot, indices)))

    def _place(self, slot: Value, indices: Values) -> Values:
        return [slot, *indices] if len(self.old.shape) > len(indices) else indices


@dataclass(frozen=True)
class BoxCopies(CheckpointStorage):
    """A box of any size that this thread owns."""

    shadow: ShadowCopy
    box: Callable[[], Box]

    def save(self, slot: Value) -> None:
        self.shadow.save(self.box(), slot)

    def restore(self, slot: Value) -> None:
        self.shadow.restore(self.box(), slot)


_UNLISTED, _END, _FIRST = 0, 1, 2
"""A link says that its cell is in no list, or is the last of one; or it is `_FIRST` plus the next cell's number."""


@dataclass(frozen=True)
class UndoLogScratch:
    old: Buffer
    links: Buffer


class UndoLog(CheckpointStorage):
    """Checkpoints an array that other threads write too, by logging only the cells that this thread writes.

    The first write to a cell while a slot is on top saves the old value, and links the cell into the thread's list for
    that slot. A cell is listed at most once per slot, so all threads' lists share scratch of the buffer's size.
    """

    def __init__(self, cells: Cells, slots: int, store: UndoLogScratch, kernel: Kernel) -> None:
        b, buffer = cells.b, cells.buffer
        self._b, self._buffer, self._cells, self._store = b, buffer, cells, store
        self._old = Cells(b, store.old, cells.contended)
        self._type = kernel.index
        self._extents = [launch_value(kernel.index, extent) for extent in buffer.shape]
        self._heads = local_array(b, f"{buffer.name}_log_heads", kernel.index, slots)
        self._group: Value = const(kernel.index, 0)
        if buffer.space == "shared":
            self._group = b.mul(idioms.point_number(b, kernel), buffer.cells)

    def _place(self, slot: Value, cell: Value) -> Values:
        return [slot, self._b.add(self._group, cell)]

    def save(self, slot: Value) -> None:
        self._b.store(self._heads, [slot], _END)

    def note_write(self, slot: Value, indices: Values) -> None:
        b, buffer, store = self._b, self._buffer, self._store
        pairs = list(zip(indices, self._extents, strict=True))
        plain = [idioms.wrapped(b, index, extent) if buffer.wraps else index for index, extent in pairs]
        inside = [idioms.within(b, index, extent) for index, extent in zip(plain, self._extents, strict=True)]
        with b.when(idioms.all_of(b, inside)):
            cell = idioms.flatten(b, plain, self._extents, self._type)
            place = self._place(slot, cell)
            # Threads may meet on a cell that they only add to. Its value is never read, but only one may list it.
            with b.when(
                b.eq(b.atomic("atomic_cas", store.links, place, _UNLISTED, b.load(self._heads, [slot])), _UNLISTED)
            ):
                self._old.put(place, self._cells.peek(plain))
                b.store(self._heads, [slot], b.add(cell, _FIRST))

    def restore(self, slot: Value) -> None:
        b, store = self._b, self._store
        link = b.var(b.load(self._heads, [slot]), "link")
        with b.when(b.ne(link.get(), _END)), b.repeat() as loop:
            cell = b.sub(link.get(), _FIRST)
            place = self._place(slot, cell)
            self._cells.put(idioms.unflatten(b, cell, self._extents), self._old.peek(place))
            link.set(b.atomic("atomic_exchange", store.links, place, _UNLISTED))
            loop.go = b.ne(link.get(), _END)
        self.save(slot)


class StoragePool:
    """Chooses the checkpoint storage for a kernel's buffers, and owns the scratch for undo logs and shadow copies."""

    def __init__(self, b: Builder, kernel: Kernel, contended: Collection[Buffer]) -> None:
        self._b, self._kernel, self._contended = b, kernel, contended
        self._stores: dict[Hashable, UndoLogScratch] = {}
        self._shadows: dict[Hashable, Buffer] = {}
        self._in_use: list[Hashable] = []

    def cells(self, buffer: Buffer) -> Cells:
        return Cells(self._b, buffer, buffer in self._contended)

    @staticmethod
    def needs_scratch(buffer: Buffer, together: bool) -> bool:
        return buffer.space == "global" or (buffer.space == "shared" and not together)

    def bytes_for_each_slot(self, buffer: Buffer, together: bool) -> int:
        """The bytes of each thread's local memory that one checkpoint of the buffer takes."""
        if self.needs_scratch(buffer, together):
            return self._kernel.index.size
        return max(buffer.element.size, 4) * -(
            -buffer.cells // (self._kernel.group_size if buffer.space == "shared" else 1)
        )

    def make(self, buffer: Buffer, together: bool, most_slots: int = 1, slots: Expr = 1) -> CheckpointStorage:
        """`together` says that the whole group saves and restores at once. A launch uses `slots` of `most_slots`."""
        if not self.needs_scratch(buffer, together):
            local = buffer.space == "local"
            return (
                LocalCopies(self._b, buffer, most_slots)
                if local
                else GroupCopies(self._b, buffer, most_slots, self._kernel)
            )
        key = self._take((buffer, slots))
        if key not in self._stores:
            cells = expr.product([*buffer.shape, self._kernel.points if buffer.space == "shared" else 1])
            old = scratch_buffer(f"{buffer.name}_old", buffer.element, (slots, cells))
            self._stores[key] = UndoLogScratch(
                old, scratch_buffer(f"{buffer.name}_links", self._kernel.index, old.shape)
            )
        return UndoLog(self.cells(buffer), most_slots, self._stores[key], self._kernel)

    def small_box(
        self, buffer: Buffer, shape: tuple[int, ...], box: Callable[[], Box], slots: int = 1
    ) -> CheckpointStorage:
        copies = local_array(self._b, f"saved_{buffer.name}", buffer.element, slots, *shape)
        return SmallBoxCopies(self._b, buffer, copies, box, self._kernel.index)

    def shadow(self, buffer: Buffer, original: Buffer | None = None, slots: Expr = 1) -> ShadowCopy:
        """`original` is an array that already holds the contents to keep, if there is one."""
        like = buffer if slots == 1 else replace(buffer, shape=(slots, *buffer.shape))
        if buffer.space == "local":
            old = self._b.declare(replace(like, name=f"old_{buffer.name}"))
        else:
            fresh = rules.scratch(f"{buffer.name}_old", like)
            old = original or self._shadows.setdefault(self._take(("shadow", buffer, slots)), fresh)
        return ShadowCopy(self._b, buffer, old, self._kernel.index)

    def _take(self, kind: Hashable) -> Hashable:
        """A key for some scratch of this kind that is free until the scope ends."""
        self._in_use.append(kind)
        return kind, self._in_use.count(kind)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Storage made inside the scope is dead at its end, so later storage may reuse the scratch."""
        count = len(self._in_use)
        yield
        del self._in_use[count:]

    def setup(self) -> list[Step]:
        return [Clear(store.links) for store in self._stores.values()]


FIRST_SLOT = const(I32, 0)
