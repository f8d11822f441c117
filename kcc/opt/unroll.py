"""Decides which loops to unroll, and unrolls them.

The gain that matters is that indices become constants, so that a local array can live in registers.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext

from kcc.analysis.effects import accesses, block_effects
from kcc.ir.builder import FALSE, TRUE, Builder
from kcc.ir.nodes import Block, CallOp, Const, LoopOp, MemoryOp, Op, Value, const
from kcc.ir.ops import GROUP_COMBINES, OPS
from kcc.ir.rewrite import Rewriter, Values, assign, read

_SMALL = 160
WORTH_REGISTERS, WORTH_REGISTERS_IN_DERIVATIVES = 5000, 1600
"""The most that a loop may grow to. A derivative keeps more values alive, and past this they would spill."""
_MAX_TRIPS = 64
_LIBRARY_COST = 20
_GROUP_COST = 160
"""A group function may become a dozen barriers, which a driver is slow to compile."""
_GUESSED_TRIPS = 3
_SUM_COST = 2
"""An adjoint has an atomic add for each load, and each target surrounds that with a sum of its own."""


def constant_indices(op: LoopOp, args: Values) -> range | None:
    if op.counted and isinstance(args[0], Const) and isinstance(args[1], Const):
        return range(int(args[0].value), int(args[1].value), op.step)
    return None


def _trips(indices: range) -> int:
    return len(indices[: 1 << 30])


def has_constant_bounds(op: Op) -> bool:
    return isinstance(op, LoopOp) and constant_indices(op, op.args) is not None


def cost(block: Block) -> int:
    """Roughly how many instructions a block becomes, with its short loops unrolled."""
    return _total(block, _own_cost, lambda op: constant_indices(op, op.args))


def _own_cost(op: Op) -> int:
    own = _GROUP_COST if op.code in GROUP_COMBINES else _LIBRARY_COST if OPS[op.code].library else 1
    return own + len(op.args) * (op.code in ("length", "lerp"))


def _total(block: Block, weight: Callable[[Op], int], indices_of: Callable[[LoopOp], range | None]) -> int:
    total = 0
    for op in block.ops:
        repeats = 1
        if isinstance(op, LoopOp):
            indices = indices_of(op)
            stays = indices is None or op.unroll is False or _trips(indices) > _MAX_TRIPS
            repeats = _GUESSED_TRIPS if indices is None or stays else _trips(indices)
        inner = op.blocks if not isinstance(op, CallOp) else (op.callee.body,)
        total += weight(op) + repeats * sum(_total(each, weight, indices_of) for each in inner)
    return total


def _in_middle_turn(op: LoopOp, indices: range, outer: Callable[[Value], Value]) -> tuple[dict[Op, range], set[Op]]:
    """Predicts from the middle iteration what unrolling gives: the inner loops' ranges, and the ops that fold away."""
    known: dict[Value, Value] = {}
    found: dict[Op, range] = {}
    b = Builder(simplify=True)
    for inner in (op, *op.body.walk()):
        args = [known.get(arg) or outer(arg) for arg in inner.args]
        if isinstance(inner, LoopOp) and (own := indices if inner is op else constant_indices(inner, args)):
            found[inner] = own
            known[inner.body.params[0]] = const(inner.args[0].type, own[_trips(own) // 2])
        elif OPS[inner.code].effect == "pure" and all(isinstance(x, Const) and x.type.is_integer for x in args):
            known[inner.result] = b.op(inner.code, *args, type=inner.result.type)
    return found, {value.op for value in known if value.op}


def worth_unrolling(op: LoopOp, indices: range, room: int, most: int, outer: Callable[[Value], Value]) -> bool:
    """`outer` gives what each value from outside the loop has become."""
    trips = _trips(indices)
    if trips <= 1 or trips > _MAX_TRIPS or op.unroll is False:
        return trips <= 1
    bounds, folded = _in_middle_turn(op, indices, outer) if block_effects(op.body).has_loop else ({}, set())

    def in_a_turn(weight: Callable[[Op], int]) -> int:
        return _total(op.body, weight, lambda inner: bounds.get(inner) or constant_indices(inner, inner.args))

    turn = in_a_turn(_own_cost)
    if trips * turn <= min(room, _SMALL):
        return True
    if op.go is not TRUE or not _indexes_local_array(op):
        return False
    if most <= WORTH_REGISTERS_IN_DERIVATIVES:
        turn += in_a_turn(lambda inner: _SUM_COST * _reads_floats(inner) - (inner in folded))
    return trips * turn <= min(max(room, _SMALL), most)


def _reads_floats(op: Op) -> bool:
    is_global = isinstance(op, MemoryOp) and op.buffer.space == "global"
    return is_global and any(result.type.is_float for result in op.results)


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
