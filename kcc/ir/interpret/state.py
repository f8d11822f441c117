"""What the threads of an interpreted launch have in common: its reports, and who has touched which cell."""

from __future__ import annotations

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from kcc.ir.interpret.counts import Counts
from kcc.ir.nodes import Buffer, Op, ReportOp
from kcc.ir.types import BOOL, F64, Number, Type

Touch = Literal["read", "write", "atomic"]
_CONFLICTS: dict[Touch, tuple[Touch, ...]] = {
    "read": ("write", "atomic"),
    "write": ("read", "write", "atomic"),
    "atomic": ("read", "write"),
}
_SEVERAL = -1
_ADDRESS_BITS = 40


class InterpreterError(AssertionError):
    """The program did what no valid IR does, so a device might have done anything."""


class RaceError(InterpreterError):
    """Two threads touched one cell, with no barrier between, and not both by reading or both atomically."""


def garbage(type: Type, count: int) -> list[Number]:
    """Cells that nothing has written, made to spoil any result that uses them."""
    return [math.nan if type.is_float else type.coerce(0x5A5A_5A5A_5A5A_5A5B)] * count


@dataclass(frozen=True)
class Memory:
    buffer: Buffer
    cells: list[Number]
    address: int
    """A simulated address. It is 0 for shared memory, since only one shared array ever has its address taken."""


class State:
    def __init__(
        self, races: bool = False, most_trips: int = sys.maxsize, halts: bool = False, counts: Counts | None = None
    ) -> None:
        self.counts = counts
        self.races, self._most_trips, self._halts = races, most_trips, halts
        self.culprit: Op | None = None
        self.fault: str | None = None
        self.printed: list[str] = []
        self.group = self.phase = self.thread = 0
        self.copies: dict[int, list[list[Callable[[], None]]]] = defaultdict(lambda: [[]])
        """For each thread, the batches of asynchronous copies that have not arrived. The last is still open."""
        self.unfinished: dict[int, list[Any]] = {}
        """For each warp, the addresses that its matrix unit may still be reading."""
        self._memories: dict[int, Memory] = {}
        self._numbers: dict[Buffer, int] = {}
        self._is_scheduled = False
        self._touches: dict[Hashable, dict[tuple[int, Touch], tuple[int, int, int]]] = {}
        """For each written memory, cell and kind of touch: by which group, after how many barriers, by which thread."""

    def trips(self, op: Op) -> Iterator[int]:
        """Counts the iterations of a `loop`."""
        yield from range(self._most_trips)
        self.culprit = op
        raise TimeoutError(f"a loop{place(op)} was still running after {self._most_trips} iterations")

    def start_dispatch(self, written: Iterable[Hashable], is_scheduled: bool) -> None:
        """A barrier orders accesses to global memory only in a scheduled kernel."""
        self._is_scheduled = is_scheduled
        self._touches = {memory: {} for memory in written}

    def start_group(self, shared: Iterable[Buffer]) -> None:
        self.group += 1
        self._touches.update((buffer, {}) for buffer in shared)
        self.copies.clear()

    def memory(self, buffer: Buffer, cells: list[Number]) -> Memory:
        number = self._numbers.setdefault(buffer, len(self._numbers) + 1) if buffer.space == "global" else 0
        self._memories[number] = Memory(buffer, cells, number << _ADDRESS_BITS)
        return self._memories[number]

    def memory_at(self, address: int) -> Memory:
        return self._memories[address >> _ADDRESS_BITS]

    def touch_all(self, op: Op, memory: Memory, cells: Iterable[int], kind: Touch) -> None:
        for cell in cells if self.races else ():
            self.touch(op, memory.buffer, cell, kind)

    def touch(self, op: Op, buffer: Buffer, cell: int, kind: Touch) -> None:
        touches = self._touches.get(buffer.view or buffer)
        if touches is None:
            return
        current = self.phase if self._is_scheduled or buffer.space == "shared" else 0
        now = (self.group, current, self.thread)
        for other in _CONFLICTS[kind]:
            group, phase, thread = touches.get((cell, other), now)
            if group != self.group or (phase == current and thread != self.thread):
                self.culprit = op
                raise RaceError(f"{op.code} of cell {cell} of {buffer.name}{place(op)} races with a {other}")
        group, phase, thread = touches.get((cell, kind), now)
        touches[cell, kind] = (
            group if group == self.group else _SEVERAL,
            current,
            _SEVERAL if phase == current and thread != self.thread else self.thread,
        )

    def report(self, op: ReportOp, values: Sequence[Number]) -> None:
        site = op.site
        if op.code == "print":
            words = [*(_show(arg.type, value) for arg, value in zip(op.args, values, strict=True)), ""]
            self.printed.append("".join(text + word for text, word in zip(site.text, words, strict=True)))
        elif self.fault is None and site.kind == "index":
            indices, extents = list(values[: len(values) // 2]), tuple(values[len(values) // 2 :])
            self.fault = f"index {indices} is out of range for {site.text[0]}, of shape {extents}{place(op)}"
        elif self.fault is None:
            self.fault = f"{site.kind} failed{place(op)}: {' '.join([*site.text, *map(str, values)])}"
        if self.fault and self._halts:
            self.culprit = op
            raise IndexError(self.fault)


def place(op: Op) -> str:
    return f" at {op.position.source.name}:{op.position.line}" if op.position else ""


def _show(type: Type, value: Number) -> str:
    if type is BOOL:
        return str(value).lower()
    return str(np.float32(value) if type.is_float and type is not F64 else value)
