"""Finds what may be combined in any order: the values that a loop only reduces, and the atomics that only reduce."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cached_property

from kcc.analysis.effects import accesses, block_effects
from kcc.ir.nodes import Block, Buffer, Const, Kernel, LoopOp, MemoryOp, Op, Value, const
from kcc.ir.ops import ATOMIC_COMBINES, OPS
from kcc.ir.types import Type

_TERMS = {"add": (0, 1), "sub": (0,), "mad": (2,), "min": (0, 1), "max": (0, 1)}
"""For each op that can continue a reduction, the operands that may be the result so far."""
_DECIDES = frozenset({"eq", "ne", "lt", "le", "saturate", "bitcast", "floor", "ceil", "round", "trunc"})


def combiner(op: MemoryOp) -> str | None:
    """The op by which an atomic combines its operand with the cell."""
    return "add" if op.code == "accumulate" else ATOMIC_COMBINES.get(op.code)


def neutral(by: str, type: Type, fast: bool = False) -> Const:
    """The identity of a reduction. For float `min` and `max` it is NaN, or an infinity under fast math."""
    if type.is_float:
        return const(type, -0.0 if by == "add" else math.nan if not fast else math.inf if by == "min" else -math.inf)
    return const(type, {"min": type.highest, "max": type.lowest, "and": -1}.get(by, 0))


def reduced_buffers(body: Block) -> dict[Buffer, str]:
    """The global buffers that a block touches only with one kind of atomic, whose results it does not use."""
    used = set(body.uses())
    ways: dict[Buffer, set[str | None]] = defaultdict(set)
    for op in accesses(body):
        if op.buffer.space == "global":
            ways[op.buffer].add(combiner(op) if used.isdisjoint(op.results) else None)
    return {buffer: by for buffer, found in ways.items() if len(found) == 1 for by in found if by}


def is_gradient(buffer: Buffer) -> bool:
    return buffer.view is not None and buffer.view.role in ("grad", "grad_tangent")


def reduction(loop: LoopOp, place: int) -> str | None:
    """`add`, `min` or `max`, if that is all that a loop does with one carried value."""
    partial = {loop.carried[place]}
    ways: set[str] = set()
    if not _follow(loop.body, partial, ways) or len(ways) != 1:
        return None
    reached = [number for number, value in enumerate(loop.body.yields) if value in partial]
    return ways.pop() if reached == [1 + place] else None


def _follow(block: Block, partial: set[Value], ways: set[str]) -> bool:
    """Collects the partial results, and the ops that extend them. False if one has any other use."""
    for op in block.ops:
        places = [place for place, arg in enumerate(op.args) if arg in partial]
        if isinstance(op, LoopOp):
            # What an inner loop gets from outside it must come in as a carried value, or would count many times.
            inner = {op.carried[place - 2 * op.counted] for place in places if place >= 2 * op.counted}
            carried = [param in inner for param in op.carried]
            if len(inner) < len(places) or not partial.isdisjoint(op.body.uses()) or len(inner) > 1:
                return False
            if inner and not (
                _follow(op.body, inner, ways) and [x in inner for x in op.body.yields] == [False, *carried]
            ):
                return False
            partial.update(result for result, is_partial in zip(op.results, carried, strict=True) if is_partial)
        elif op.blocks:
            if places or not all(_follow(arm, partial, ways) for arm in op.blocks):
                return False
            for result, first, second in zip(op.results, *(arm.yields for arm in op.blocks), strict=True):
                if (first in partial) != (second in partial):
                    return False
                partial.update([result] * (first in partial))
        elif places:
            if op.code in _TERMS and len(places) == 1 and places[0] in _TERMS[op.code]:
                ways.add(op.code if op.code in ("min", "max") else "add")
            elif not (op.code == "select" and places == [1, 2]):
                return False
            partial.add(op.result)
    return True


class Reductions:
    """Which of a kernel's reductions may be reordered.

    Float sums in the source keep their order, unless the kernel has `@reorder`. An adjoint may reorder a sum that flows
    only into gradients, since that cannot make it branch differently from the primal.
    """

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        written = [buffer for buffer in block_effects(kernel.body).writes if buffer.space == "global"]
        self._is_adjoint = any(map(is_gradient, written)) and all(is_gradient(x) or x.is_scratch for x in written)

    def any_order(self, loop: LoopOp) -> list[str | None]:
        """For each carried value, the op that may combine its terms in any order."""
        found = [reduction(loop, place) for place in range(len(loop.carried))]
        return [by if by != "add" or self._may_reorder(loop, place) else None for place, by in enumerate(found)]

    def _may_reorder(self, loop: LoopOp, place: int) -> bool:
        result = loop.results[place]
        if self._kernel.reorder or not result.type.is_float:
            return True
        ends = self._ends(result)
        if self._is_adjoint:
            return all(isinstance(op, MemoryOp) and is_gradient(op.buffer) for op in ends)
        # A sum that the compiler made from atomic adds had no defined order to begin with.
        return _starts_empty(loop.initial[place]) and all(op.code in ("atomic_add", "accumulate") for op in ends)

    def _ends(self, value: Value) -> list[Op]:
        """The comparisons, roundings and ops with effects that use the value, or anything computed from it."""
        ends: list[Op] = []
        pending, seen = [value], {value}
        while pending:
            for user in self._users.get(pending.pop(), ()):
                if isinstance(user, Op):
                    ends.append(user)
                elif user not in seen:
                    seen.add(user)
                    pending.append(user)
        return ends

    @cached_property
    def _users(self) -> dict[Value, list[Value | Op]]:
        users: dict[Value, list[Value | Op]] = defaultdict(list)
        for op in self._kernel.body.walk():
            if isinstance(op, LoopOp):
                for first, param, following, result in zip(
                    op.initial, op.carried, op.following, op.results, strict=True
                ):
                    users[first].append(param)
                    users[following].append(param)
                    users[param].append(result)
            elif op.blocks:
                for arm in op.blocks:
                    for value, result in zip(arm.yields, op.results, strict=True):
                        users[value].append(result)
            else:
                passes_on = OPS[op.code].effect == "pure" and op.code not in _DECIDES
                for arg in op.args:
                    users[arg].append(op.result if passes_on else op)
        return users


def _starts_empty(value: Value) -> bool:
    """Whether a sum began as -0.0, as those do that the compiler makes."""
    while op := value.op:
        if isinstance(op, LoopOp):
            value = op.initial[op.results.index(value)] if value in op.results else value
        elif op.blocks:
            value = op.blocks[1].yields[op.results.index(value)]
        if value.op is op:
            return False
    return value is const(value.type, -0.0)
