"""What a result depends on: through operands, through control flow, and through memory.

Needing a load needs its buffer, and needing a buffer needs every write to it. Dead-code removal starts from what the
host can see; differentiation asks the same of single values.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable

from kcc.ir.nodes import Block, LoopOp, MemoryOp, Op
from kcc.ir.ops import OPS, WAITS

_BARRIERS = "barriers"


class Liveness:
    """A set of needed values, ops and buffers, which `need` grows."""

    def __init__(self, *blocks: Block, through_memory: bool = True) -> None:
        self._through_memory = through_memory
        self._needs: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._live: set[Hashable] = set()
        for block in blocks:
            self._visit(block, None)

    def __contains__(self, item: Hashable) -> bool:
        return item in self._live

    def link(self, item: Hashable, *needed: Hashable) -> None:
        """Whatever needs `item` needs these too. Links come before `need`."""
        self._needs[item] += needed

    def given(self, values: Iterable[Hashable]) -> Liveness:
        """Treats these values as inputs, which depend on nothing. Call this before `need`."""
        for value in values:
            self._needs.pop(value, None)
        return self

    def need(self, items: Iterable[Hashable]) -> Liveness:
        pending = list(items)
        while pending:
            if (item := pending.pop()) not in self._live:
                self._live.add(item)
                pending += self._needs.get(item, ())
        return self

    def _visit(self, block: Block, parent: Op | None) -> None:
        needs = self._needs
        for op in block.ops:
            needs[op] += () if parent is None else (parent,)
            for result in op.results:
                needs[result].append(op)
            if op.blocks:
                self._visit_control(op)
                continue
            needs[op] += op.args
            if op.code == "barrier" or op.code in WAITS:
                needs[_BARRIERS].append(op)
            if isinstance(op, MemoryOp):
                self._visit_access(op)

    def _visit_access(self, op: MemoryOp) -> None:
        effect, buffer = OPS[op.code].effect, op.buffer
        if effect == "declare":
            self.link((buffer, "exists"), op)
            return
        self.link(op, (buffer, "exists"), *[_BARRIERS] * (buffer.space == "shared"))
        if effect != "read" and self._through_memory:
            self.link(buffer, op)
        for result in op.results:
            self.link(result, buffer)

    def _visit_control(self, op: Op) -> None:
        if isinstance(op, LoopOp):
            self.link(op, op.go, *op.bounds)
            for first, param, following, result in zip(op.initial, op.carried, op.following, op.results, strict=True):
                self.link(result, param)
                self.link(param, first, following)
        else:
            self.link(op, *op.args)
            for result, *yielded in zip(op.results, *(arm.yields for arm in op.blocks), strict=True):
                self.link(result, *yielded)
        for block in op.blocks:
            self._visit(block, op)
