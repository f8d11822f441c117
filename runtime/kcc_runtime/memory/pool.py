"""Reuses memory once nothing refers to it. That is safe because a device runs its work in order."""

from __future__ import annotations

from collections import deque
from heapq import heapify, heappop, heappush

from kcc_runtime.device import Device
from kcc_runtime.drivers.interface import Memory
from kcc_runtime.memory.view import Storage

_MOST_WASTE, _SMALL, _PATIENCE = 4, 256, 8
_Block = tuple[int, int, Memory]
"""A block's serial number, the round in which it was last used, and its memory."""


class _Lent(Storage):
    __slots__ = ("block", "returned")

    def __init__(self, block: _Block, returned: deque[_Block]) -> None:
        super().__init__(block[2])
        self.block, self.returned = block, returned

    def __del__(self) -> None:
        self.returned.append(self.block)


class Pool:
    """Lends the oldest block that fits, so that a repeated sequence of requests gets the same blocks."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._free: dict[int, list[_Block]] = {}
        self._returned: deque[_Block] = deque()
        self._count = self._round = 0

    def allocate(self, size: int) -> Storage:
        self._collect()
        most = max(_MOST_WASTE * size, _SMALL)
        if fitting := [blocks for length, blocks in self._free.items() if blocks and size <= length <= most]:
            number, _, memory = heappop(min(fitting, key=lambda blocks: blocks[0][0]))
        else:
            number, memory, self._count = self._count, self.device.allocate(size), self._count + 1
        return _Lent((number, self._round, memory), self._returned)

    def _collect(self) -> None:
        while self._returned:
            block = self._returned.popleft()
            heappush(self._free.setdefault(block[2].size, []), block)

    def end_round(self) -> None:
        """Gives back the blocks that the last few rounds have not needed."""
        self._collect()
        self._round += 1
        if self._round % _PATIENCE == 0:
            for blocks in self._free.values():
                blocks[:] = [block for block in blocks if block[1] >= self._round - _PATIENCE]
                heapify(blocks)
            self._free = {size: blocks for size, blocks in self._free.items() if blocks}

    def clear(self) -> None:
        """Gives back all that is free, and the rest once none of it is in use."""
        self._returned.clear()
        self._free, self._returned = {}, deque()
