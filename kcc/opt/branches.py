"""Joins neighbouring `if`s on one condition. It also has the if-conversion that other passes use.

Before `merge_branches`:

    if $c:bool {
      store y[0], 1.0
    }
    if $c:bool {
      store y[1], 2.0
    }

After:

    if $c:bool {
      store y[0], 1.0
      store y[1], 2.0
    }

It does not handle an `if` that has results, or two with another op between them.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from itertools import groupby

from kcc.ir.nodes import Block, Buffer, Kernel, MemoryOp, Op, Value
from kcc.ir.ops import OPS


def merge_branches(kernel: Kernel) -> Kernel:
    """Merges adjacent `if`s on one condition, so that a vector's components are accessed together."""
    return replace(kernel, body=_merge_within(kernel.body))


def _merge_within(block: Block) -> Block:
    ops = []
    for _, group in groupby(block.ops, lambda op: op.args[0] if op.code == "if" and not op.results else op):
        first, *others = group
        blocks = first.blocks
        if others:
            arms = zip(*(op.blocks for op in (first, *others)), strict=True)
            blocks = tuple(Block((), tuple(op for part in parts for op in part.ops), ()) for parts in arms)
        ops.append(first.with_blocks(tuple(map(_merge_within, blocks))) if blocks else first)
    return replace(block, ops=tuple(ops))


def can_speculate(op: Op, written: Container[Buffer]) -> bool:
    """Whether an op may run where its guard fails. An array of indices may be absent there."""
    if isinstance(op, MemoryOp) and op.code == "load":
        buffer = op.buffer
        return buffer.guarded and buffer not in written and buffer.view is not None and buffer.view.role != "index"
    return OPS[op.code].effect == "pure" and op.code != "assume"


def speculate_branches(block: Block, written: Container[Buffer]) -> Block:
    """Computes the results of a block's branches from both arms, with a select, where that can be done.

        y = if c { check(j); a[j] } else { 0 }        v = a[j]; if c { check(j) }; y = select(c, v, 0)

    The selects take over the branches' results without updating `Value.op`. So the block is only fit to be copied.
    """
    ops: list[Op] = []
    for op in block.ops:
        arms = [speculate_branches(arm, written) for arm in op.blocks] if op.code == "if" and op.results else []
        kept: list[list[Op]] = [[] for _ in arms]
        moved: list[Op] = []
        unknown: set[Value] = set()
        for arm, staying in zip(arms, kept, strict=True):
            for inner in arm.ops:
                moves = can_speculate(inner, written) and unknown.isdisjoint(inner.args)
                (moved if moves else staying).append(inner)
                unknown.update(() if moves else inner.results)
        if not arms or any(not unknown.isdisjoint(arm.yields) for arm in arms):
            ops.append(op)
            continue
        ops += moved
        if any(kept):
            ops.append(Op("if", op.args, (), tuple(Block((), tuple(staying), ()) for staying in kept), op.position))
        for result, *choices in zip(op.results, *(arm.yields for arm in arms), strict=True):
            ops.append(select := Op("select", (*op.args, *choices), position=op.position))
            select.results = (result,)
    return replace(block, ops=tuple(ops))
