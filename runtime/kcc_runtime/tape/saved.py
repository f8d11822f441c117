"""Copy on write. A value stays in its array, at no cost, until something is about to write one of its cells."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Generic, TypeVar

import numpy as np

from kcc_runtime.errors import Error
from kcc_runtime.launch import transfer
from kcc_runtime.memory.overlap import overlap
from kcc_runtime.memory.view import WIDEST_LOAD, ArrayView, Layout, allocate, c_strides

Item = TypeVar("Item")
_SMALL_COPY, _SLOTS = 1 << 14, 64


class ViewTable(Generic[Item]):
    """A map keyed by views, with fast overlap queries: views are bucketed by span and sorted by start address."""

    def __init__(self) -> None:
        self._items: dict[tuple[int, Layout], Item] = {}
        self._sorted: dict[int, tuple[list[int], list[ArrayView]]] = defaultdict(lambda: ([], []))
        """For each bit length of the span: the sorted start addresses, and the views in the same order."""

    def get(self, view: ArrayView) -> Item | None:
        return self._items.get((view.address, view.layout))

    def put(self, view: ArrayView, item: Item) -> None:
        if (key := (view.address, layout := view.layout)) not in self._items:
            starts, views = self._sorted[layout.span.bit_length()]
            starts.insert(place := bisect_left(starts, low := view.address + layout.low), low)
            views.insert(place, view)
        self._items[key] = item

    def take_overlapping(self, view: ArrayView) -> list[Item]:
        taken, low, high = [], view.address + view.layout.low, view.address + view.layout.high
        for bits, (starts, views) in self._sorted.items():
            place, earliest = bisect_left(starts, high), low - (1 << bits)
            while (place := place - 1) >= 0 and starts[place] >= earliest:
                if (other := views[place]) is view or overlap(other, view):
                    del starts[place], views[place]
                    taken.append(self._items.pop((other.address, other.layout)))
        return taken


class Value:
    """What a view held at some time."""

    __slots__ = ("copy", "destroyed_at", "holders", "size", "view")

    def __init__(self, view: ArrayView) -> None:
        self.view, self.holders = view, 0
        self.size = (view if view.layout.nested else _without_repeats(view)).layout.nbytes
        self.copy: ArrayView | None = None
        self.destroyed_at: int | None = None
        """The number of the step at which it was overwritten, or None while it is still in its array."""

    @property
    def available(self) -> bool:
        return self.destroyed_at is None or self.copy is not None

    def contents(self) -> ArrayView:
        if not self.available:
            layout = self.view.layout
            raise Error(
                f"an array that the tape needs ({layout.dtype}, shape {layout.shape}) was overwritten outside the "
                "tape's block: call backward before changing it, or make the change inside the block"
            )
        return self.copy or self.view


class Contents(dict[int, ArrayView]):
    """Values by place, looked up lazily, so that losing a value that only `hvp` needs does not fail `backward`."""

    def __init__(self, values: dict[int, Value]) -> None:
        self._values = values

    def __missing__(self, place: int) -> ArrayView:
        return self._values[place].contents()


def _without_repeats(view: ArrayView) -> ArrayView:
    layout = view.layout
    if layout.nested:
        return view
    shape = tuple(extent if stride else 1 for extent, stride in zip(layout.shape, layout.strides, strict=True))
    return view.restrided(shape, layout.strides)


class SavedValues:
    """Tracks the values in arrays, and copies any that has a holder just before it is overwritten."""

    def __init__(self, releases: bool = True) -> None:
        """With `releases` false, copies are never freed singly, so small ones can share an allocation."""
        self._slots: dict[Layout, list[ArrayView]] | None = None if releases else {}
        self.stored = 0
        """The bytes in its copies."""
        self._live = ViewTable[Value]()
        self._unwatched: dict[tuple[int, Layout], Value] = {}
        self._last_copies: dict[tuple[int, Layout], Value] = {}

    def value(self, view: ArrayView) -> Value:
        """The current value of `view`. It survives an overwrite only if `hold` is called on it first."""
        if not view.storage.shared:
            value = self._live.get(view)
            if value is None:
                self._live.put(view, value := Value(view))
            return value
        # Another library may change it at any time, so it is copied at once, unless the last copy is still right.
        if view.key not in self._unwatched:
            last = self._last_copies.get(view.key)
            if last and last.copy and _same_bytes(view, last.copy):
                return last
            self._unwatched[view.key] = self._last_copies[view.key] = Value(view)
        return self._unwatched[view.key]

    def hold(self, values: Iterable[Value]) -> None:
        for value in values:
            value.holders += 1

    def release(self, values: Iterable[Value]) -> None:
        for value in values:
            value.holders -= 1
            if not value.holders and value.copy:
                value.copy = None
                self.stored -= value.size

    def threatened(self, written: Iterable[ArrayView]) -> list[Value]:
        """Stop tracking the values that these writes or another library may overwrite. Pass them on to `destroy`."""
        values: list[Value] = []
        for view in written:
            values += self._live.take_overlapping(view)
        while self._unwatched:
            values.append(self._unwatched.popitem()[1])
        return values

    def destroy(self, values: Collection[Value], time: int, save: bool = True) -> None:
        for value in values:
            value.destroyed_at = time
        if save and values:
            self.save(values)

    def save(self, values: Iterable[Value]) -> None:
        """Copy those that are held, which must still be in their arrays."""
        pairs, copies = [], {}
        for value in values:
            if value.holders and not value.copy and value not in copies:
                source = _without_repeats(value.view)
                pairs.append((target := self._room(source.layout), source))
                copies[value] = target if source is value.view else target.broadcast(value.view.layout.shape)
        transfer.copy_all(pairs)
        for value, copy in copies.items():
            value.copy, self.stored = copy, self.stored + value.size

    def _room(self, like: Layout) -> ArrayView:
        if self._slots is None or not 0 < like.nbytes <= _SMALL_COPY:
            return allocate(like.device, like.dtype, like.shape)
        if not (slots := self._slots.get(like)):
            step = like.nbytes + -like.nbytes % WIDEST_LOAD
            whole = allocate(like.device, np.dtype(np.uint8), (step * min(1 + self.stored // step, _SLOTS),))
            first = whole.restrided(like.shape, c_strides(like.shape, like.dtype), 0, like.dtype)
            addresses = range(whole.address, whole.address + whole.layout.size, step)
            slots = self._slots[like] = [ArrayView(whole.storage, address, first.layout) for address in addresses]
        return slots.pop()


def _same_bytes(view: ArrayView, copy: ArrayView) -> bool:
    device = view.layout.device
    if not view.layout.in_host_memory or (device and device.capturing):
        return False
    if device:
        device.submit(device.driver.wait)
    bits = np.dtype(f"V{view.layout.dtype.itemsize}")
    bits = np.dtype(f"u{bits.itemsize}") if bits.itemsize in (1, 2, 4, 8) else bits
    return bool(np.array_equal(view.ndarray().view(bits), copy.ndarray().view(bits)))
