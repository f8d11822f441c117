"""Finds the values that may change from one iteration of a loop to the next."""

from __future__ import annotations

from collections.abc import Container, Iterable

from kcc.ir.nodes import Block, Buffer, MemoryOp, Value
from kcc.ir.ops import OPS


def changing_values(body: Block, sources: Iterable[Value], read_only: Container[Buffer]) -> set[Value]:
    """The `sources`, and every value in `body` that may depend on them or on writable memory."""
    found = set(sources)

    def visit(block: Block) -> None:
        for op in block.ops:
            for inner in op.blocks:
                found.update(inner.params)
                visit(inner)
            is_steady = op.buffer in read_only if isinstance(op, MemoryOp) else OPS[op.code].effect == "pure"
            inputs = (*op.args, *(value for inner in op.blocks for value in inner.yields))
            if not (is_steady or op.code == "if") or not found.isdisjoint(inputs):
                found.update(op.results)

    visit(body)
    return found
