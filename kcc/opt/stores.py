"""Moves each store of a constant as late in its block as it can go.

Before `sink_constant_stores`:

    %v = load x[grid.0]
    store x[grid.0], 0.0
    %0 = sin %v

After:

    %v = load x[grid.0]
    %0 = sin %v
    ...
    store x[grid.0], 0.0

An adjoint loads a gradient and then clears it. A GPU stalls on a store to a cache line that it is still fetching, so
the clear is best left until the loaded value has been used.

It does not handle stores to scratch, and never moves a store past an access that may touch its cell.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from kcc.analysis.effects import accesses, distinct_cells
from kcc.ir.nodes import Block, Buffer, Const, Kernel, MemoryOp, Op

_MOST_WAITING = 64


def sink_constant_stores(kernel: Kernel) -> Kernel:
    return replace(kernel, body=_sink_within(kernel.body))


def _sink_within(block: Block) -> Block:
    ops: list[Op] = []
    waiting: dict[Buffer, list[MemoryOp]] = defaultdict(list)
    for op in block.ops:
        if op.blocks:
            op = op.with_blocks(tuple(map(_sink_within, op.blocks)))
        if isinstance(op, MemoryOp) and _is_constant_store(op) and len(waiting[op.buffer]) < _MOST_WAITING:
            waiting[op.buffer].append(op)
            continue
        for access in accesses(Block((), (op,), ())) if waiting else ():
            if not all(distinct_cells(access.indices, store.indices) for store in waiting.get(access.buffer, ())):
                ops += waiting.pop(access.buffer)
        ops.append(op)
    return replace(block, ops=(*ops, *(store for stores in waiting.values() for store in stores)))


def _is_constant_store(op: MemoryOp) -> bool:
    is_argument = op.buffer.space == "global" and not op.buffer.is_scratch
    return op.code == "store" and is_argument and isinstance(op.operands[0], Const)
