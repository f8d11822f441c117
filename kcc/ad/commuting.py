"""Finds the loops whose iterations' adjoints commute, so that the adjoint loop can run forwards.

They commute when every active carried value is a plain sum, and no iteration reads an active cell that another writes.
A forward loop keeps the primal's access order, and its indices stay as easy to analyse. It also needs no checkpoints of
inactive carried values, such as a counter, since it recomputes them as it goes.
"""

from __future__ import annotations

from collections import Counter, defaultdict

from kcc.ad.activity import Active, active_uses
from kcc.analysis.chains import Recursion, trampoline
from kcc.analysis.effects import accesses, block_effects
from kcc.analysis.iterations import CountedAxes
from kcc.ir.nodes import Buffer, Kernel, LoopOp, MemoryOp, Op, Value

_ADDENDS = {"add": (0, 1), "sub": (0,), "mad": (2,)}


def commuting_loops(kernel: Kernel, active: Active) -> set[Op]:
    loops = [op for op in kernel.body.walk() if isinstance(op, LoopOp) and not block_effects(op.body).synchronises]
    if not loops:
        return set()
    counted = CountedAxes(kernel)
    return {loop for loop in loops if _only_sums(loop, active) and _cells_apart(loop, active, counted)}


def _cells_apart(loop: LoopOp, active: Active, counted: CountedAxes) -> bool:
    """Each buffer is only loaded, or only added to, or has the loop's index on one axis of every access."""
    by_buffer: dict[Buffer, list[MemoryOp]] = defaultdict(list)
    for op in accesses(loop.body):
        if op.buffer in active and op.buffer not in block_effects(loop.body).declares:
            by_buffer[op.buffer].append(op)
    return all(
        {op.code for op in ops} in ({"load"}, {"atomic_add"}) or counted.of(loop, ops) for ops in by_buffer.values()
    )


def _only_sums(loop: LoopOp, active: Active) -> bool:
    uses = active_uses(loop, active)
    definers = {result: op for op in loop.body.walk() for result in op.results}
    for param, following in zip(loop.carried, loop.following, strict=True):
        if param in active:
            chain = _Chain(param, definers)
            if not chain.follow(following) or any(uses[value] != count for value, count in chain.links.items()):
                return False
    return True


class _Chain:
    """The partial sums that lead from a carried value to its next value. `links` counts their uses in that chain."""

    def __init__(self, start: Value, definers: dict[Value, Op]) -> None:
        self._definers = definers
        self._reaches = {start: True}
        self.links: Counter[Value] = Counter()

    def follow(self, value: Value) -> bool:
        return trampoline(self._follow(value))

    def _follow(self, value: Value) -> Recursion[bool]:
        if value not in self._reaches:
            self._reaches[value] = value in self._definers and (yield self._is_partial_sum(value))
        if self._reaches[value]:
            self.links[value] += 1
        return self._reaches[value]

    def _is_partial_sum(self, value: Value) -> Recursion[bool]:
        op = self._definers[value]
        place = op.results.index(value)
        if isinstance(op, LoopOp):
            starts = self._reaches[op.carried[place]] = yield self._follow(op.initial[place])
            return starts and (yield self._follow(op.following[place])) and self._stays_within(op, place)
        if op.code in ("if", "select"):
            one, other = op.args[1:] or (arm.yields[place] for arm in op.blocks)
            return (yield self._follow(one)) and (yield self._follow(other))
        for operand in _ADDENDS.get(op.code, ()):
            if (yield self._follow(op.args[operand])):
                return True
        return False

    def _stays_within(self, loop: LoopOp, place: int) -> bool:
        """An inner loop's sum must continue its own carried value, not start again from an outer one."""
        return _Chain(loop.carried[place], self._definers).follow(loop.following[place])
