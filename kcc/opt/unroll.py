"""Decides which loops to unroll, and unrolls them.

The gain that matters is that indices become constants, so that a local array can live in registers.
"""

from __future__ import annotations

from contextlib import nullcontext

from kcc.analysis.effects import accesses
from kcc.ir.builder import FALSE, TRUE
from kcc.ir.nodes import Block, CallOp, Const, LoopOp, Value, const
from kcc.ir.ops import GROUP_COMBINES, OPS
from kcc.ir.rewrite import Rewriter, Values, assign, read

_SMALL = 160
WORTH_REGISTERS, WORTH_REGISTERS_IN_DERIVATIVES = 5000, 1500
"""The most that a loop may grow to. A derivative keeps more values alive, and past this they would spill."""
_MAX_TRIPS = 64
_LIBRARY_COST = 20
_GROUP_COST = 160
"""A group function may become a dozen barriers, which a driver is slow to compile."""
_GUESSED_TRIPS = 3


def constant_indices(op: LoopOp, args: Values) -> range | None:
    if op.counted and isinstance(args[0], Const) and isinstance(args[1], Const):
        return range(int(args[0].value), int(args[1].value), op.step)
    return None


def _trips(indices: range) -> int:
    return len(indices[: 1 << 30])


def cost(block: Block) -> int:
    """Roughly how many instructions a block becomes, with its short loops unrolled."""
    total = 0
    for op in block.ops:
        repeats = 1
        if isinstance(op, LoopOp):
            indices = constant_indices(op, op.args)
            repeats = _GUESSED_TRIPS if indices is None or _trips(indices) > _MAX_TRIPS else _trips(indices)
        inner = op.blocks if not isinstance(op, CallOp) else (op.callee.body,)
        own = _GROUP_COST if op.code in GROUP_COMBINES else _LIBRARY_COST if OPS[op.code].library else 1
        own += len(op.args) * (op.code in ("length", "lerp"))
        total += own + repeats * sum(map(cost, inner))
    return total


def worth_unrolling(op: LoopOp, indices: range, room: int, most: int) -> bool:
    trips = _trips(indices)
    if trips <= 1 or trips > _MAX_TRIPS:
        return trips <= 1
    size = trips * cost(op.body)
    if size <= min(room, _SMALL):
        return True
    return size <= min(max(room, _SMALL), most) and op.go is TRUE and _indexes_local_array(op)


def _indexes_local_array(op: LoopOp) -> bool:
    """Whether unrolling would make some index of a local array constant, or help to."""
    derived: set[Value] = {op.body.params[0]}
    for inner in op.body.walk():
        if OPS[inner.code].effect == "pure" and not derived.isdisjoint(inner.args):
            derived.update(inner.results)
        elif isinstance(inner, LoopOp) and inner.counted and not derived.isdisjoint(inner.args[:2]):
            derived.add(inner.body.params[0])
    return any(
        access.buffer.space == "local"
        and access.buffer.cells <= 4 * _MAX_TRIPS
        and not derived.isdisjoint(access.indices)
        for access in accesses(op.body)
    )


def unroll(rewriter: Rewriter, op: LoopOp, indices: range, initial: Values) -> Values:
    state = [rewriter.b.var(value) for value in (TRUE, *initial)]
    for index in indices:
        going = state[0].get()
        if going is FALSE:
            break
        with nullcontext() if going is TRUE else rewriter.b.when(going), rewriter.conditional(going, True):
            assign(state, rewriter.block(op.body, [const(op.args[0].type, index), *read(state[1:])]))
    return read(state[1:])
