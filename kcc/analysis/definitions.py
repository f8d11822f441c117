"""Where each value of a body is defined, and what its op takes from outside itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from kcc.ir.nodes import Block, Op, Value

Path = tuple[tuple[Op, bool], ...]
"""Loops and branches, outermost first, each with whether this is in its first block."""


class Definitions:
    """Maps values to their defining ops. `Value.op` may be stale: pruning leaves it at an old loop or branch."""

    def __init__(self, body: Block) -> None:
        self.ops: dict[Value, Op] = {}
        """The op that defines each result."""
        self.owners: dict[Value, Op] = {}
        """The loop that defines each block parameter."""
        self.around: dict[Op, Path] = {}
        self._inputs: dict[Op, list[Value]] = {}
        self._visit(body, ())

    def _visit(self, block: Block, around: Path) -> None:
        for op in block.ops:
            self.around[op] = around
            self.ops.update(dict.fromkeys(op.results, op))
            for inner in op.blocks:
                self.owners.update(dict.fromkeys(inner.params, op))
                self._visit(inner, (*around, (op, inner is op.blocks[0])))

    def is_inside(self, value: Value, outer: Op) -> bool:
        op = self.ops.get(value) or self.owners.get(value)
        return self.owners.get(value) is outer or (op is not None and any(x is outer for x, _ in self.around[op]))

    def inputs(self, op: Op) -> list[Value]:
        """Its operands, and the values from outside that its blocks use."""
        if op not in self._inputs:
            used = dict.fromkeys((*op.args, *(value for block in op.blocks for value in block.uses())))
            self._inputs[op] = [value for value in used if not (op.blocks and self.is_inside(value, op))]
        return self._inputs[op]

    def slice(self, values: Iterable[Value], stops: Callable[[Value], bool] = lambda _: False) -> list[Op]:
        """The ops that these values are computed by, back to those for which `stops` holds."""
        found: dict[Op, None] = {}
        pending = list(values)
        while pending:
            value = pending.pop()
            if (op := self.ops.get(value)) and op not in found and not stops(value):
                found[op] = None
                pending += self.inputs(op)
        return list(found)
