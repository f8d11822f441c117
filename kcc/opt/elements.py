"""Brings together the accesses to one vector or matrix: its loads first and its writes last, each in memory's order.

Before `order_components`:

    %0 = load x[grid.0, 1]
    store y[grid.0, 1], %0
    %1 = load x[grid.0, 0]
    store y[grid.0, 0], %1

After:

    %0 = load x[grid.0, 0]
    %1 = load x[grid.0, 1]
    store y[grid.0, 0], %0
    store y[grid.0, 1], %1

An adjoint visits components last first, and updates them one at a time. A back end can make them one wide access only
if they are in order.

It does not handle a component whose index is not a constant, and moves nothing past a loop or a branch.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import prod

from kcc.ir.nodes import Block, Buffer, Const, Kernel, MemoryOp, Op, Value
from kcc.ir.ops import OPS

_MOST_COMPONENTS = 16
"""The most components to combine, since each then holds a register for longer."""


def order_components(kernel: Kernel) -> Kernel:
    return replace(kernel, body=_order_within(kernel.body, set(kernel.body.uses())))


@dataclass
class _Visit:
    """Consecutive accesses to an array that all touch one element, and never load a cell after writing it."""

    element: tuple[Value, ...]
    loads: list[MemoryOp] = field(default_factory=list)
    writes: list[MemoryOp] = field(default_factory=list)

    def admits(self, op: MemoryOp) -> bool:
        is_stale = op.code == "load" and _component(op) in map(_component, self.writes)
        return _element(op) == self.element and not is_stale


def _order_within(block: Block, used: set[Value]) -> Block:
    visits: list[_Visit] = []
    current: dict[Buffer, _Visit] = {}
    for op in block.ops:
        if isinstance(op, MemoryOp) and _may_move(op, used):
            if op.buffer not in current or not current[op.buffer].admits(op):
                current[op.buffer] = _Visit(_element(op))
                visits.append(current[op.buffer])
            (current[op.buffer].loads if op.code == "load" else current[op.buffer].writes).append(op)
        elif isinstance(op, MemoryOp):
            current.pop(op.buffer, None)
        elif OPS[op.code].effect != "pure" and op.code != "check":
            current.clear()

    places = {op: place for place, op in enumerate(block.ops)}
    moved: dict[Op, tuple[int, int, tuple[int, ...]]] = {}
    for visit in visits:
        span = [places[op] for op in (*visit.loads, *visit.writes)]
        moved |= {op: (min(span), 0, _component(op)) for op in visit.loads}
        moved |= {op: (max(span), 1, _component(op)) for op in visit.writes}
    ops = sorted(block.ops, key=lambda op: moved.get(op) or (places[op], 0, ()))
    inner = (op.with_blocks(tuple(_order_within(arm, used) for arm in op.blocks)) if op.blocks else op for op in ops)
    return replace(block, ops=tuple(inner))


def _may_move(op: MemoryOp, used: set[Value]) -> bool:
    buffer = op.buffer
    if not buffer.packed or not (op.code in ("load", "store") or (op.code == "atomic_add" and op.result not in used)):
        return False
    extents = [extent for extent in buffer.shape[-buffer.packed :] if isinstance(extent, int)]
    cell = _component(op)
    return len(cell) == buffer.packed and min(cell) >= 0 and prod(extents) <= _MOST_COMPONENTS


def _element(op: MemoryOp) -> tuple[Value, ...]:
    return op.indices[: -op.buffer.packed]


def _component(op: MemoryOp) -> tuple[int, ...]:
    """The constants among the indices inside the element."""
    return tuple(int(index.value) for index in op.indices[-op.buffer.packed :] if isinstance(index, Const))
