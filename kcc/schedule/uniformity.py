"""Finds which values are uniform across a tile's threads, when they run in lockstep.

In lockstep, a thread that has no point, or did not take a branch, keeps running under a mask. It still executes the
harmless ops, so uniform values are right in it too. The results of the ops that it skips are garbage.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from kcc.analysis.accesses import Accesses
from kcc.analysis.divergence import Divergence, Spread
from kcc.analysis.effects import block_effects
from kcc.ir.builder import TRUE
from kcc.ir.nodes import Block, Buffer, Kernel, LoopOp, MemoryOp, Op, input_value
from kcc.ir.ops import OPS
from kcc.schedule.plan import Tile


class Uniformity:
    def __init__(self, kernel: Kernel, tile: Tile, accesses: Accesses) -> None:
        self._kernel, self._written = kernel, block_effects(kernel.body).writes
        self._blocks = {op: block for block in _blocks(kernel.body) for op in block.ops}
        self.packs_points = bool(kernel.threads) and tile.group_size > kernel.group_size
        points = accesses.grid[tile.row_axes :]
        thread_indices = [input_value(kernel.index, "thread", axis) for axis in range(len(kernel.threads))]
        coarsened = [] if tile.coarsening == 1 else [accesses.grid[tile.row_axes - 1]] if tile.coarsens_rows else points

        self.aligned: set[Op] = set()
        """Loops to a common stop from starts that differ: a triangle, or the adjoint of a loop with a `break`."""
        spread = self._spread()
        self.tile: Divergence = spread.of([*points, *thread_indices, *coarsened])
        """What may differ between any two of the tile's threads and points."""
        if not self.packs_points and (aligned := {op for op in self._blocks if self._aligns(op, accesses)}):
            self.aligned = aligned
            spread = self._spread()
            self.tile = spread.of([*points, *thread_indices, *coarsened])
        skipped = list(self._skipped())
        self._garbage = spread.of(skipped)
        self.threads = spread.of([*skipped, *points, *thread_indices])
        """What may differ between the group's threads."""
        self.points = spread.of([*skipped, *points]) if thread_indices else self.threads
        """What may differ between threads of different points that have the same `threads` index."""
        self.coarsened = spread.of([*skipped, *coarsened])
        """What may differ between one thread's points."""

    def _spread(self) -> Spread:
        spread = Spread(self._kernel.body, self._may_change, self.packs_points, self.aligned)
        for op, block in self._blocks.items():
            if isinstance(op, MemoryOp) and op.code == "load" and not op.buffer.guarded:
                spread.link(block, op.result)
        return spread

    def _may_change(self, buffer: Buffer) -> bool:
        return buffer.space != "local" and buffer in self._written

    def _aligns(self, op: Op, accesses: Accesses) -> bool:
        if not (isinstance(op, LoopOp) and op.counted and op.go is TRUE):
            return False
        start, stop = op.args[:2]
        if not self.tile.varies(start) or self.tile.varies(stop):
            return False
        if op.step == -1:  # lanes wait for the longest loop anyway, and in step they add to the same cells
            adds = (each for each in accesses.in_memory if op in each.loops and each.op.code == "atomic_add")
            return any(adds) and not block_effects(op.body).synchronises
        moves_slowly = all(abs(slope) <= 1 for slope in accesses.slopes(start).values())
        return is_simple(op) and moves_slowly and not self._kernel.threads

    def _skipped(self) -> Iterator[Hashable]:
        """The values and local arrays that a masked thread does not compute, and which so hold garbage."""
        for op, block in self._blocks.items():
            if op.blocks and self.diverges(op):
                yield from op.results
                yield from (param for param in op.carried if self.tile.varies(param)) if isinstance(op, LoopOp) else ()
            elif isinstance(op, MemoryOp) and op.buffer.space == "local" and self.tile.varies(op.buffer):
                yield op.buffer
            elif op.code == "load" and self.tile.is_partial(block) and self.tile.varies(op.result):
                yield op.result

    def diverges(self, op: Op) -> bool:
        """Whether the threads may disagree on a branch, or on a loop's length."""
        if not self.packs_points and any(block_effects(block).synchronises for block in op.blocks):
            return False
        deciders = (op.go, *op.bounds) if isinstance(op, LoopOp) else op.args
        return any(map(self.tile.varies, deciders))

    def holds_everywhere(self, op: Op, speculates: bool) -> bool:
        """Whether an op's operands are valid in every thread. A thread past the end repeats the last point."""
        return not speculates and not any(map(self._garbage.varies, op.args))

    def is_harmless(self, op: Op, speculates: bool) -> bool:
        """Whether a thread may run this op even when it is masked off. The op must have no blocks."""
        if OPS[op.code].effect in ("pure", "declare", "group"):
            return True
        if not isinstance(op, MemoryOp):
            return op.code == "check" and self.holds_everywhere(op, speculates)
        if self._may_change(op.buffer) or (speculates and (op.code != "load" or self.tile.varies(op.result))):
            return False
        return op.buffer.guarded or not any(map(self._garbage.varies, op.indices))


def is_simple(loop: LoopOp) -> bool:
    """Whether it is an innermost loop that counts up by one, and never leaves early."""
    inside = block_effects(loop.body)
    return loop.counted and loop.step == 1 and loop.go is TRUE and not (inside.has_loop or inside.synchronises)


def _blocks(body: Block) -> Iterator[Block]:
    yield body
    for op in body.walk():
        yield from op.blocks
