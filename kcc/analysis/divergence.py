"""Which values may differ between threads that run side by side: a group's threads, or a vector's lanes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from dataclasses import dataclass

from kcc.ir.nodes import Block, Buffer, Input, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS


@dataclass(frozen=True)
class Divergence:
    _found: frozenset[Hashable]

    def varies(self, item: Value | Buffer) -> bool:
        """Whether the threads that compute this value, or hold this local buffer, may disagree on it."""
        return item in self._found

    def is_partial(self, block: Block) -> bool:
        """Whether some of the threads may enter this block without the others."""
        return block in self._found


def find_divergence(
    body: Block, input_varies: Callable[[Input], bool], load_varies: Callable[[Buffer], bool] = lambda _: False
) -> Divergence:
    """`load_varies` picks the buffers whose loads may differ even at the same indices."""
    inputs = (value for value in body.uses() if isinstance(value, Input) and input_varies(value))
    return Spread(body, load_varies).of(inputs)


class Spread:
    """The graph along which divergence propagates between values, local buffers and blocks.

    With `across_groups`, the threads belong to several groups, so a group function's result may diverge too. In an
    `aligned` loop all threads share one index, and each is idle until the index reaches its own start.
    """

    def __init__(
        self,
        body: Block,
        load_varies: Callable[[Buffer], bool],
        across_groups: bool = False,
        aligned: Container[Op] = (),
    ) -> None:
        self._load_varies, self._across_groups, self._aligned = load_varies, across_groups, aligned
        self._spreads: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._always: list[Hashable] = []
        self._visit(body)

    def link(self, cause: Hashable, *effects: Hashable) -> None:
        self._spreads[cause] += effects

    def of(self, sources: Iterable[Hashable]) -> Divergence:
        pending = [*self._always, *sources]
        found: set[Hashable] = set()
        while pending:
            if (item := pending.pop()) not in found:
                found.add(item)
                pending += self._spreads.get(item, ())
        return Divergence(frozenset(found))

    def _visit(self, block: Block) -> None:
        spreads = self._spreads
        for op in block.ops:
            effect = OPS[op.code].effect
            if isinstance(op, MemoryOp):
                if effect == "atomic" or (effect == "read" and self._load_varies(op.buffer)):
                    self._always += op.results
                if op.buffer.space == "local":
                    spreads[op.buffer] += op.results
                    for cause in (*op.args, block) if effect in ("write", "atomic") else ():
                        spreads[cause].append(op.buffer)
            if op.code in ("group_scan", "shuffle"):
                self._always += op.results
            elif op.blocks:
                self._visit_control(op, block)
            elif effect != "group" or self._across_groups:
                for arg in op.args[:1] if op.code == "assume" else op.args:
                    spreads[arg] += op.results

    def _visit_control(self, op: Op, outer: Block) -> None:
        spreads = self._spreads
        spreads[outer] += op.blocks
        if isinstance(op, LoopOp):
            deciders = [op.go, *op.bounds]
            if op in self._aligned:
                spreads[op.args[0]] += op.carried
            elif op.counted:
                spreads[op.args[0]].append(op.body.params[0])
            for first, param, following, result in zip(op.initial, op.carried, op.following, op.results, strict=True):
                spreads[first].append(param)
                spreads[following].append(param)
                spreads[param].append(result)
        else:
            deciders = list(op.args)
            for arm in op.blocks:
                for value, result in zip(arm.yields, op.results, strict=True):
                    spreads[value].append(result)
        for decider in deciders:
            spreads[decider] += (*op.blocks, *op.results)
        for inner in op.blocks:
            self._visit(inner)
