"""Finds the loads that can be one wide load: those of neighbouring components of a vector or matrix.

Dense code may assume that such an array starts at a multiple of `layout.dense_alignment`, and so each element does.
"""

from __future__ import annotations

from collections import defaultdict
from math import gcd

from kcc import layout
from kcc.analysis.effects import block_effects
from kcc.ir.fold import made_by, split_constant
from kcc.ir.nodes import Block, Buffer, Const, MemoryOp, Op, Value
from kcc.layout import ArgumentBlock
from kcc.legalise.machine import WideLoad

_WORD = 4
_DEEPEST = 6


def find_wide_loads(body: Block, arguments: ArgumentBlock) -> dict[Op, WideLoad]:
    """Takes a legalised dense kernel. Only read-only arrays qualify, since widening moves loads earlier."""
    by_address = {
        arguments.read(layout.address_field(buffer)): layout.dense_alignment(buffer) for buffer in arguments.buffers
    }
    written = block_effects(body).writes
    alignments = {
        op.buffer: words
        for op in body.ops
        if isinstance(op, MemoryOp) and op.code == "bind" and op.buffer not in written
        if op.buffer.element.size == _WORD and (words := by_address.get(op.args[0], 0) // _WORD) > 1
    }
    found: dict[Op, WideLoad] = {}
    for block in (body, *(inner for op in body.walk() for inner in op.blocks)):
        for loads in _neighbours(block, alignments):
            found |= _share(loads)
    return found


def _neighbours(block: Block, alignments: dict[Buffer, int]) -> list[dict[MemoryOp, int]]:
    """The loads from each aligned stretch of memory, with the word of it that each reads."""
    stretches: dict[tuple[Buffer, Value | None, int], dict[MemoryOp, int]] = defaultdict(dict)
    for op in block.ops:
        if isinstance(op, MemoryOp) and op.code == "load" and op.buffer in alignments:
            (index,) = op.indices
            root, constant = (None, int(index.value)) if isinstance(index, Const) else split_constant(index)
            stretch, word = divmod(constant, gcd(alignments[op.buffer], _divisor(root, _DEEPEST) if root else 0))
            stretches[op.buffer, root, stretch][op] = word
    return [loads for loads in stretches.values() if len(set(loads.values())) > 1]


def _share(loads: dict[MemoryOp, int]) -> dict[Op, WideLoad]:
    """The narrowest aligned load that covers them all."""
    first, lowest = next(iter(loads)), min(loads.values())
    words = 1 << (lowest ^ max(loads.values())).bit_length()
    return {op: WideLoad(first, words, word % words) for op, word in loads.items()}


def _divisor(index: Value, depth: int) -> int:
    """A number that divides the index. Only its factors of two are reliable, since overflow preserves only those."""
    if isinstance(index, Const):
        return abs(int(index.value))
    if depth and (terms := made_by(index, "add") or made_by(index, "sub")):
        return gcd(*(_divisor(term, depth - 1) for term in terms))
    if depth and (factors := made_by(index, "mul")):
        return _divisor(factors[0], depth - 1) * _divisor(factors[1], depth - 1)
    return 1
