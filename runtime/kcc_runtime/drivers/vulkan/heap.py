"""Hands out device memory: small arrays share slabs, and a large one has its own.

Commands run strictly in order, so a freed range can be given out again at once, even while earlier work still uses it.
Only giving a slab back to the system has to wait. A few empty slabs are kept, since allocating one is slow.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import deque
from dataclasses import dataclass

from kcc_runtime.drivers.interface import Memory
from kcc_runtime.drivers.vulkan.api import Handle, OutOfMemory
from kcc_runtime.drivers.vulkan.hardware import Hardware
from kcc_runtime.drivers.vulkan.queue import Queue
from kcc_runtime.drivers.vulkan.slab import Slab

ALIGNMENT = 256
SHARED_SLAB = 64 << 20
LARGEST_SHARED = SHARED_SLAB // 4


@dataclass(frozen=True, eq=False)
class _Arena:
    slab: Slab
    base: int
    """The address of the slab's first byte."""
    start: int
    """The first aligned address."""
    size: int


Range = tuple[_Arena, int, int]
"""An address and a size."""


class Allocation(Memory):
    __slots__ = ("_freed", "_range", "buffer", "offset")

    def __init__(self, range: Range, size: int, freed: deque[Range]) -> None:
        arena, address, _ = self._range = range
        self._freed = freed
        super().__init__(address, size)
        self.buffer: Handle = arena.slab.buffer
        self.offset = address - arena.base

    def __del__(self) -> None:
        self._freed.append(self._range)


class _Gaps:
    """The free ranges of the shared slabs, coalesced. Arenas are never adjacent, so no range spans two."""

    def __init__(self) -> None:
        self._by_size: list[tuple[int, int]] = []
        self._by_start: dict[int, Range] = {}
        self._by_end: dict[int, Range] = {}

    def add(self, arena: _Arena, address: int, size: int) -> None:
        self._by_start[address] = self._by_end[address + size] = (arena, address, size)
        insort(self._by_size, (size, address))

    def _remove(self, gap: Range) -> None:
        _, address, size = gap
        del self._by_start[address], self._by_end[address + size]
        del self._by_size[bisect_left(self._by_size, (size, address))]

    def take(self, size: int) -> Range | None:
        """From the smallest gap that fits."""
        place = bisect_left(self._by_size, (size, 0))
        if place == len(self._by_size):
            return None
        arena, address, room = gap = self._by_start[self._by_size[place][1]]
        self._remove(gap)
        if room > size:
            self.add(arena, address + size, room - size)
        return arena, address, size

    def absorb_neighbours(self, arena: _Arena, address: int, size: int) -> Range:
        for gap in (self._by_end.get(address), self._by_start.get(address + size)):
            if gap:
                self._remove(gap)
                address, size = min(address, gap[1]), size + gap[2]
        return arena, address, size


class Heap:
    def __init__(self, device: Handle, hardware: Hardware, queue: Queue) -> None:
        self._device, self._hardware, self._queue = device, hardware, queue
        self._largest = min(hardware.memory, hardware.max_buffer) - ALIGNMENT
        self._most_idle = hardware.memory // 8
        self._arenas: set[_Arena] = set()
        self._idle: list[_Arena] = []
        self._gaps = _Gaps()
        self._freed: deque[Range] = deque()

    @property
    def reserved(self) -> int:
        """How many bytes the slabs hold, in use or not."""
        return sum(arena.size for arena in self._arenas)

    def allocate(self, size: int) -> Allocation:
        self.collect()
        padded = max(size + -size % ALIGNMENT, ALIGNMENT)
        if padded > LARGEST_SHARED:
            arena = self._empty_arena(padded, padded + padded // 4)
            return Allocation((arena, arena.start, arena.size), size, self._freed)
        while not (range := self._gaps.take(padded)):
            arena = self._empty_arena(SHARED_SLAB, SHARED_SLAB)
            self._gaps.add(arena, arena.start, arena.size)
        return Allocation(range, size, self._freed)

    def collect(self) -> None:
        """Take back the allocations that have been dropped."""
        while self._freed:
            arena, address, size = self._gaps.absorb_neighbours(*self._freed.popleft())
            if size < arena.size:
                self._gaps.add(arena, address, size)
            else:
                self._idle.append(arena)
                self._keep_idle(self._most_idle)

    def _keep_idle(self, limit: int) -> None:
        excess = sum(arena.size for arena in self._idle) - limit
        while excess > 0:
            arena = self._idle.pop(0)
            excess -= arena.size
            self._arenas.remove(arena)
            self._queue.afterwards(arena.slab.destroy)

    def _empty_arena(self, least: int, most: int) -> _Arena:
        if fitting := [arena for arena in self._idle if least <= arena.size <= most]:
            self._idle.remove(arena := min(fitting, key=lambda arena: arena.size))
            return arena
        if least > self._largest:
            raise OutOfMemory(
                f"{self._hardware.name} has too little memory for an array of {least:,} bytes: its largest is "
                f"{self._largest:,}; use smaller arrays, or another device"
            )
        try:
            return self._new_arena(least)
        except OutOfMemory:
            self._keep_idle(0)
            self._queue.wait()
            return self._new_arena(least)

    def _new_arena(self, size: int) -> _Arena:
        # The extra bytes leave room to align the start, and at least one after the end.
        slab = Slab(self._device, self._hardware, size + ALIGNMENT)
        base = slab.address()
        self._arenas.add(arena := _Arena(slab, base, base + -base % ALIGNMENT, size))
        return arena

    def destroy(self) -> None:
        for arena in self._arenas:
            arena.slab.destroy()
