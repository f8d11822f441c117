"""Shows that a loop's iterations touch different cells of an array, because its counter is their index on some axis."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from kcc.analysis.linear import unknown
from kcc.analysis.ranges import Digit, Ranges
from kcc.ir.nodes import Kernel, LoopOp, MemoryOp, Op


class CountedAxes:
    def __init__(self, kernel: Kernel) -> None:
        ranges = Ranges(kernel)
        self._from_the_front: set[Op] = set()
        self._digits: dict[Op, list[Digit]] = {}
        for op in ranges.walk(kernel.body):
            if isinstance(op, LoopOp) and op.counted:
                with ranges.inside(op, op.body):
                    self._from_the_front.update([op] * ranges.not_negative(op.body.params[0]))
            elif isinstance(op, MemoryOp) and len(op.indices) == 1 and isinstance(op.buffer.shape[0], tuple):
                self._digits[op] = ranges.digits(op.indices[0], op.buffer.shape[0])

    def of(self, loop: LoopOp, ops: Iterable[MemoryOp]) -> set[Hashable]:
        """The axes, flattened ones too, on which every one of these accesses to a buffer has the loop's counter."""
        return set.intersection(*(set(self._axes(loop, op)) for op in ops)) if loop.counted else set()

    def _axes(self, loop: LoopOp, op: MemoryOp) -> Iterator[Hashable]:
        counter, digits = loop.body.params[0], self._digits.get(op, ())
        if loop in self._from_the_front or not op.buffer.wraps:
            yield from (axis for axis, index in enumerate(op.indices) if index is counter)
        shape = tuple(extent for _, extent in digits)
        yield from ((shape, axis) for axis, (form, _) in enumerate(digits) if form == unknown(counter))
