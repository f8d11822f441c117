"""Bounds the cells that a loop may write by a box that one thread owns, so that a copy of the box can undo the loop.

A loop over links or rows usually writes different cells in each iteration. One shadow copy then holds what every
iteration overwrote, and the loop is reversed with no checkpoints.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod

from kcc.ad.work import Work
from kcc.analysis.effects import accesses, block_effects
from kcc.analysis.ownership import private_buffers, sharers
from kcc.analysis.ranges import Ranges
from kcc.ir.nodes import Block, Buffer, Kernel, LoopOp, MemoryOp, Op, Value

_SMALL_BOX = 16

Box = tuple[Value | None, ...]
"""For each axis, one index, or None for all of the axis."""


@dataclass(frozen=True)
class IterationBox:
    """The box that one iteration may write. No two iterations' boxes meet."""

    box: Box
    moving: frozenset[Value]
    """The loop's index, and each value that is the index plus or minus a loop invariant."""


def small_shape(buffer: Buffer, box: Box) -> tuple[int, ...] | None:
    """The extents of a box's whole axes, if it is small enough for local memory."""
    extents = [extent for extent, index in zip(buffer.shape, box, strict=True) if index is None]
    shape = tuple(extent for extent in extents if isinstance(extent, int))
    return shape if len(shape) == len(extents) and prod(shape) <= _SMALL_BOX else None


def defined_in(block: Block) -> set[Value]:
    inside = (value for op in block.walk() for each in (op.results, *(x.params for x in op.blocks)) for value in each)
    return {*block.params, *inside}


class Footprints:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._work = Work()
        loops = [op for op in kernel.body.walk() if isinstance(op, LoopOp)]
        self._outer = {op: loop for loop in loops for op in _outside_loops(loop.body) if isinstance(op, LoopOp)}

    def box(self, loop: LoopOp, buffer: Buffer, each_iteration: bool = False) -> Box | None:
        """The box that the whole loop may write, if it is safe and cheap to copy: once, or for `each_iteration`."""
        if not self._is_owned(buffer):
            return None
        inside = defined_in(loop.body)
        box = tuple(None if x in inside else x for x in _common_indices(loop, buffer))
        return box if self._is_cheap(loop if each_iteration else self._outer.get(loop), buffer, box) else None

    def iteration_box(self, loop: LoopOp, buffer: Buffer) -> IterationBox | None:
        if not loop.counted or block_effects(loop.body).synchronises or not self._is_owned(buffer):
            return None
        inside, indices = defined_in(loop.body), _common_indices(loop, buffer)
        moving = _moving(loop, inside)
        if not any(x in moving and (not buffer.wraps or x in self._never_negative[loop]) for x in indices):
            return None
        box = tuple(x if x in moving or x not in inside else None for x in indices)
        is_cheap = buffer.space == "local" or self._is_cheap(loop, buffer, box) or self.box(loop, buffer) is not None
        return IterationBox(box, moving) if is_cheap else None

    def is_first_write(self, loop: LoopOp, buffer: Buffer) -> bool:
        """Whether the buffer is an argument that nothing can have written before this loop."""
        return buffer.space == "global" and self._first_writers[buffer] is loop

    def _is_cheap(self, repeated_by: LoopOp | None, buffer: Buffer, box: Box) -> bool:
        extents = (extent for extent, index in zip(buffer.shape, box, strict=True) if index is None)
        return repeated_by is None or self._work.covers(repeated_by.body, extents)

    def _is_owned(self, buffer: Buffer) -> bool:
        return buffer.space == "local" or buffer in self._sliced

    @cached_property
    def _sliced(self) -> set[Buffer]:
        """The arguments that every access indexes directly by the thread's indices, so that it owns a whole slice."""
        by_buffer: dict[Buffer, list[MemoryOp]] = defaultdict(list)
        for op in accesses(self._kernel.body):
            by_buffer[op.buffer].append(op)
        return {
            buffer
            for buffer in private_buffers(self._kernel)
            if buffer.space == "global" and sharers(self._kernel, buffer) <= set(_agreed(by_buffer[buffer]))
        }

    @cached_property
    def _never_negative(self) -> Mapping[LoopOp, set[Value]]:
        """For each loop, the indices that move with it and cannot wrap round onto another iteration's."""
        ranges, found = Ranges(self._kernel), {}
        for op in ranges.walk(self._kernel.body):
            if isinstance(op, LoopOp) and op.counted and block_effects(op.body).writes:
                with ranges.inside(op, op.body):
                    found[op] = set(filter(ranges.not_negative, _moving(op, defined_in(op.body))))
        return found

    @cached_property
    def _first_writers(self) -> Mapping[Buffer, Op]:
        found: dict[Buffer, Op] = {}
        for op in _outside_loops(self._kernel.body):
            if isinstance(op, LoopOp):
                found = dict.fromkeys(block_effects(op.body).writes, op) | found
            elif isinstance(op, MemoryOp) and op.code != "load":
                found.setdefault(op.buffer, op)
        return found


def _outside_loops(block: Block) -> Iterator[Op]:
    pending = list(reversed(block.ops))
    while pending:
        yield (op := pending.pop())
        if op.code == "if":
            pending += (inner for arm in reversed(op.blocks) for inner in reversed(arm.ops))


def _agreed(ops: list[MemoryOp]) -> Box:
    return tuple(axis[0] if len(set(axis)) == 1 else None for axis in zip(*(op.indices for op in ops), strict=True))


def _common_indices(loop: LoopOp, buffer: Buffer) -> Box:
    return _agreed([op for op in accesses(loop.body) if op.buffer is buffer and op.code != "load"])


def _moving(loop: LoopOp, inside: set[Value]) -> frozenset[Value]:
    """Values that differ in each iteration: the index, plus or minus what the loop does not change."""
    found = {loop.body.params[0]}
    for op in loop.body.walk():
        if op.code in ("add", "sub") and len(own := [x for x in op.args if x in inside]) == 1 and own[0] in found:
            found.add(op.result)
    return frozenset(found)
