"""Rematerialises loads: repeats one, instead of holding its value through a long stretch of code that ignores it.

An adjoint uses a layer's weights once in each sweep. With hundreds of them, holding means spilling, and a spill costs a
store and a load for each thread, where a weight is one load for a whole warp.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container

from kcc.ir.fold import split_constant
from kcc.ir.nodes import Block, Buffer, Const, LoopOp, MemoryOp, Op, Value

_FAR = 400
_MOST_HELD = 48


def find_reloads(body: Block, read_only: Container[Buffer], wide: Container[Op]) -> dict[Op, list[MemoryOp]]:
    """For each op, the loads to repeat before it. Their addresses differ by constants, and so hold few registers."""
    found: dict[Op, list[MemoryOp]] = defaultdict(list)
    for block in (body, *(inner for op in body.walk() for inner in op.blocks)):
        last_used: dict[Value, tuple[MemoryOp, int]] = {}
        repeats: list[tuple[Op, MemoryOp]] = []
        now = 0
        for op in block.ops:
            part = Block((), (op,), ())
            for value in dict.fromkeys(part.uses() if op.blocks else op.args):
                if value in last_used:
                    load, then = last_used[value]
                    repeats += [(op, load)] * (now - then > _FAR and not isinstance(op, LoopOp))
                    last_used[value] = load, now
            if isinstance(op, MemoryOp) and op.buffer in read_only and op not in wide and _is_cheap(op):
                last_used[op.result] = op, now
            now += sum(1 for _ in part.walk())
        for op, load in repeats if len(repeats) > _MOST_HELD else ():
            found[op].append(load)
    return found


def _is_cheap(op: MemoryOp) -> bool:
    is_word = op.code == "load" and op.buffer.element.bits >= 32
    return is_word and (isinstance(op.args[0], Const) or split_constant(op.args[0])[1] != 0)
