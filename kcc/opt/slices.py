"""Splits the values that a gather needs into those that it recomputes, and those that the original kernel stashes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from kcc.analysis.effects import block_effects, reloaded_buffers
from kcc.analysis.liveness import Liveness
from kcc.analysis.scatters import Scatter
from kcc.ir.nodes import Block, Buffer, Kernel, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS
from kcc.opt.unroll import cost


class Slices:
    """For one family of adds, the ops that the adds of each shift need."""

    def __init__(self, kernel: Kernel, by_shift: dict[tuple[int, ...], list[Scatter]]) -> None:
        self._kernel, self.scatters = kernel, by_shift
        self._around = {op for each in by_shift.values() for scatter in each for op in scatter.around}
        self.depth = sum(isinstance(op, LoopOp) for op in self._around)
        self._cut(reloaded_buffers(kernel.body))
        if self.stashed:  # the gather then runs after the kernel, so it cannot reload anything that the kernel writes
            self._cut(block_effects(kernel.body).writes)

    def _cut(self, changed: Collection[Buffer]) -> None:
        dear: dict[Value, int] = {}
        self._find_dear(self._kernel.body, 0, changed, dear)
        self.live = {
            shift: Liveness(self._kernel.body, through_memory=False).given(dear).need(each.op for each in scatters)
            for shift, scatters in self.scatters.items()
        }
        self.stashed = {
            value: depth for value, depth in dear.items() if any(value in live for live in self.live.values())
        }
        """Maps each stashed value to its loop depth."""

    def _find_dear(self, block: Block, depth: int, changed: Collection[Buffer], dear: dict[Value, int]) -> None:
        """Finds the values that are impossible or costly to recompute, and their dependents in the same loop."""
        for op in block.ops:
            is_around = isinstance(op, LoopOp) and op in self._around
            if isinstance(op, LoopOp) and is_around:
                dear.update(dict.fromkeys(op.carried, depth + 1))
            for inner in op.blocks if is_around or op.code == "if" else ():
                self._find_dear(inner, depth + is_around, changed, dear)
            operands: Sequence[Value] = [*op.args, *(value for arm in op.blocks for value in arm.yields)]
            if self._is_dear(op, depth, changed) or any(dear.get(value) == depth for value in operands):
                dear.update(dict.fromkeys(op.results, depth))

    def _is_dear(self, op: Op, depth: int, changed: Collection[Buffer]) -> bool:
        if isinstance(op, MemoryOp):
            return op.code != "load" or op.buffer.space != "global" or op.buffer in changed
        return op.code != "if" and (OPS[op.code].effect != "pure" or (OPS[op.code].library and depth < self.depth))

    def ops(self) -> list[Op]:
        """The ops of all the slices. An op appears once for each slice that contains it."""
        everything = [op for op in self._kernel.body.walk() if not op.blocks]
        return [op for live in self.live.values() for op in everything if op in live]

    @property
    def cost(self) -> int:
        """The cost of the slices, without index arithmetic, which the atomic adds need too."""
        return cost(Block((), tuple(op for op in self.ops() if op.code == "load" or op.args[-1].type.is_float), ()))
