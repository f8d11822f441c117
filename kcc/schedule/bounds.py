"""Preserves the fact that an access is in bounds, when the loops and branches that proved it become masks."""

from __future__ import annotations

from kcc.analysis.ranges import Ranges
from kcc.ir import idioms
from kcc.ir.builder import Builder
from kcc.ir.nodes import Buffer, Kernel, MemoryOp, Op, launch_value
from kcc.ir.rewrite import Values


def accesses_in_range(kernel: Kernel) -> frozenset[Op]:
    ranges = Ranges(kernel)
    return frozenset(
        op
        for op in ranges.walk(kernel.body)
        if isinstance(op, MemoryOp) and op.indices and all(map(ranges.within, op.indices, ranges.extents(op.buffer)))
    )


def assume_in_range(b: Builder, kernel: Kernel, buffer: Buffer, indices: Values) -> Values:
    if not buffer.guarded:
        return indices
    extents = (launch_value(kernel.index, extent) for extent in buffer.shape)
    pairs = (idioms.widest(b, *pair) for pair in zip(indices, extents, strict=True))
    return [b.op("assume", index, 0, extent) for index, extent in pairs]
