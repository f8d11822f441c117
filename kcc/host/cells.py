"""Finds the scalars that depend on what a program reads from the device."""

from __future__ import annotations

from collections.abc import Sequence

from kcc.ir.builder import Builder
from kcc.ir.nodes import LoopOp, Op, Value
from kcc.ir.rewrite import Values


def deciders(op: Op) -> Sequence[Value]:
    """The op's operands, or for a loop, its bounds and its condition."""
    return (*op.bounds, op.go) if isinstance(op, LoopOp) else op.args


def runs(b: Builder, op: LoopOp, args: Values) -> Value:
    """Whether a counted loop has any iteration."""
    return b.lt(args[op.step < 0], args[op.step > 0])


def from_cells(ops: Sequence[Op]) -> set[Value]:
    """The scalars with a data or control dependence on a `read` from the device."""
    found: set[Value] = set()
    size = -1
    while size != (size := len(found)):
        _spread(ops, found, is_steered=False)
    return found


def _spread(ops: Sequence[Op], found: set[Value], is_steered: bool) -> None:
    for op in ops:
        depends = not found.isdisjoint(deciders(op))
        if depends or op.code == "read":
            found.update(op.results, *(block.params for block in op.blocks))
        if op.code == "put" and (depends or is_steered):
            found.add(op.args[0])
        if isinstance(op, LoopOp):
            for values in zip(op.initial, op.carried, op.following, op.results, strict=True):
                found.update(() if found.isdisjoint(values) else values[1::2])
        for block in op.blocks:
            _spread(block.ops, found, is_steered or depends)
            pairs = zip(op.results, block.yields, strict=True) if op.code == "if" else ()
            found.update(result for result, value in pairs if value in found)
