"""Loop-invariant code motion: moves out of a loop what is the same in every iteration.

Before `hoist_invariants`:

    for %j = 0 to $n {
      %0 = sin $a:f32
      store y[%j], %0
      ...
    }

After:

    %0 = sin $a:f32
    for %j = 0 to $n {
      store y[%j], %0
      ...
    }

Arithmetic and guarded loads never trap, so they may run even when the loop, or a branch in it, does not.

It does not handle whole loops or branches, or loads from shared memory or from a buffer that the loop writes.
"""

from __future__ import annotations

from dataclasses import replace

from kcc.analysis.effects import effects
from kcc.ir.nodes import Block, Kernel, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS
from kcc.opt.branches import can_speculate

_MOST_SPECULATED = 32
"""The most ops to hoist out of a loop's branches. Each holds a register, even if its branch is seldom taken."""


def hoist_invariants(kernel: Kernel) -> Kernel:
    return replace(kernel, body=_hoist_within(kernel.body))


def _hoist_within(block: Block) -> Block:
    ops: list[Op] = []
    for op in block.ops:
        if op.blocks:
            op = op.with_blocks(tuple(map(_hoist_within, op.blocks)))
        if isinstance(op, LoopOp):
            ops += _take_invariants(op)
        ops.append(op)
    return replace(block, ops=tuple(ops))


def _take_invariants(loop: LoopOp) -> list[Op]:
    touched = effects(loop)
    varying: set[Value] = set(loop.body.params)
    taken: list[Op] = []
    speculated: list[Op] = []

    def may_move(op: Op) -> bool:
        if isinstance(op, MemoryOp):
            buffer = op.buffer
            unchanged = buffer not in touched.writes and buffer not in touched.declares
            return op.code == "load" and buffer.guarded and unchanged and buffer.space != "shared"
        return OPS[op.code].effect == "pure"

    def without_invariants(block: Block, is_guarded: bool = False) -> Block:
        kept = []
        for op in block.ops:
            may_speculate = not is_guarded or (len(speculated) < _MOST_SPECULATED and can_speculate(op, touched.writes))
            if may_speculate and may_move(op) and varying.isdisjoint(op.args):
                taken.append(op)
                speculated.extend([op] * is_guarded)
                continue
            # A `while` loop's work is all under its condition.
            if op.code == "if" and not loop.counted and block is loop.body and op.args[0] is loop.go:
                op = op.with_blocks((without_invariants(op.blocks[0]), op.blocks[1]))
            elif op.code == "if" and op.args[0] in varying:
                op = op.with_blocks(tuple(without_invariants(arm, is_guarded=True) for arm in op.blocks))
            varying.update(op.results)
            kept.append(op)
        return replace(block, ops=tuple(kept))

    loop.blocks = (without_invariants(loop.body),)
    return taken
