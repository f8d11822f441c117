"""Counts what a GPU would do for a scheduled kernel, so that its speed can be tested without one.

Thirty-two neighbouring threads issue an op together when they are in the same iteration of each loop around it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

from kcc.ir.nodes import Block, MemoryOp
from kcc.ir.ops import OPS

_LANES, _SECTOR_BYTES = 32, 32


class Counts:
    def __init__(self) -> None:
        self.operations = 0
        """Ops executed. An op counts once for all the threads that issue it together."""
        self.sectors = 0
        """Sectors of global memory touched. A sector counts once for an access that threads issue together."""
        self.atomics: Counter[Hashable] = Counter()
        """How many atomics each global cell has received."""
        self._iterations: dict[int, list[int]] = defaultdict(list)
        self._issued: set[Hashable] = set()

    @property
    def most_atomics(self) -> int:
        """The most atomics that any one cell has received."""
        return max(self.atomics.values(), default=0)

    def iterate(self, indices: Iterable[int], thread: int) -> Iterator[int]:
        iterations = self._iterations[thread]
        iterations.append(0)
        for index in indices:
            iterations[-1] += 1
            yield index

    def leave(self, thread: int) -> None:
        self._iterations[thread].pop()

    def _is_new(self, thread: int, *what: Hashable) -> bool:
        before = len(self._issued)
        self._issued.add((thread // _LANES, *self._iterations[thread], *what))
        return len(self._issued) > before

    def enter(self, block: Block, thread: int) -> None:
        self.operations += len(block.ops) * self._is_new(thread, block)

    def touch(self, op: MemoryOp, cell: int, thread: int) -> None:
        self.sectors += self._is_new(thread, op, cell * op.buffer.element.size // _SECTOR_BYTES)
        if OPS[op.code].effect == "atomic":
            self.atomics[op.buffer.view, cell] += 1

    def end_group(self) -> None:
        self._issued.clear()
