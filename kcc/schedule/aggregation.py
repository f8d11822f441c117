"""Atomic aggregation: chooses how each atomic add, minimum or maximum combines its terms before they reach memory.

Earlier passes handle cells that one thread owns, and scatters that can become gathers. A remaining atomic goes to a
register if its cell is the same at every point. Otherwise lanes that share a cell combine their terms, and a small
array is privatised in shared memory (a "table").
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from kcc.analysis.accesses import Access, Accesses
from kcc.analysis.reductions import reduced_buffers
from kcc.ir.fold import made_by
from kcc.ir.nodes import Buffer, Const, Input, Kernel, Op, Value, input_value
from kcc.ir.ops import OPS
from kcc.schedule.plan import AtomicStrategy, Lanes, Tile
from kcc.schedule.tables import constant_cells
from kcc.schedule.uniformity import Uniformity
from kcc.target import MOST_SUBGROUP

_MOST_REGISTERS = 16
"""The limit on fixed cells kept in registers, not counting `accumulate` ops."""
_MOST_RUNS = 320
"""With more `runs` atomics than this, none gets that strategy: drivers take too long to compile the shuffles."""
_DEEPEST_INDEX = 8


@dataclass(frozen=True)
class Allowed:
    runs: bool = True
    """Whether neighbouring lanes with the same cell may combine their terms. This needs contiguous arrays."""
    table_bytes: int = 0
    table_bits: int = 64
    untabled: frozenset[Buffer] = frozenset()


def reducible(kernel: Kernel, accesses: Accesses) -> list[Access]:
    """The atomics whose results nobody uses, on global arrays that the kernel does nothing else with."""
    reduced = reduced_buffers(kernel.body)
    return [access for access in accesses if access.buffer in reduced and access.buffer.element.bits >= 32]


def choose_strategies(
    kernel: Kernel, tile: Tile, accesses: Accesses, uniformity: Uniformity, allowed: Allowed
) -> dict[Op, AtomicStrategy]:
    chooser, strategies = _StrategyChooser(kernel, tile, accesses, uniformity, allowed), {}
    adds = reducible(kernel, accesses)
    others = [each.op for each in adds if each.op.code in ("atomic_add", "atomic_min", "atomic_max")]
    registers = {(op.buffer, op.indices) for op in others if all(map(_is_fixed, op.indices))}
    registers = registers if len(registers) <= _MOST_REGISTERS else set()
    for access in adds:
        op = access.op
        if op.code == "accumulate" or (op.buffer, op.indices) in registers:
            strategies[op] = AtomicStrategy("apart", "register")
        elif strategy := chooser.strategy(access):
            strategies[op] = strategy
    if sum(strategy.lanes == "runs" for strategy in strategies.values()) > _MOST_RUNS:
        strategies = {
            op: AtomicStrategy("apart", strategy.sink) if strategy.lanes == "runs" else strategy
            for op, strategy in strategies.items()
        }
    return strategies | dict.fromkeys(chooser.shared_sums(), AtomicStrategy("uniform", "memory"))


def _is_fixed(index: Value, depth: int = _DEEPEST_INDEX) -> bool:
    """Whether a thread has the same index at every point."""
    if isinstance(index, Const | Input):
        return not (isinstance(index, Input) and index.kind == "grid")
    op = index.op
    return bool(op and depth and OPS[op.code].effect == "pure" and all(_is_fixed(arg, depth - 1) for arg in op.args))


class _StrategyChooser:
    def __init__(
        self, kernel: Kernel, tile: Tile, accesses: Accesses, uniformity: Uniformity, allowed: Allowed
    ) -> None:
        self._kernel, self._tile, self._accesses = kernel, tile, accesses
        self._uniformity, self._allowed = uniformity, allowed
        self._has_subgroups = tile.group_size % MOST_SUBGROUP == 0
        self._across = uniformity.points if uniformity.packs_points else uniformity.threads
        thread_indices = [input_value(kernel.index, "thread", axis) for axis in range(len(kernel.threads))]
        self._lane = [None, *accesses.grid, *([] if tile.interleaves_points else thread_indices)][-1]

    def strategy(self, access: Access) -> AtomicStrategy | None:
        if self._lane is None:
            return None
        lanes, op = self._lanes(access), access.op
        has_table = self._may_fit(access.buffer) and not all(map(access.tells, self._accesses.grid))
        joins_points = self._tile.coarsening > 1 and not any(map(self._uniformity.coarsened.varies, op.indices))
        return (
            AtomicStrategy(lanes, "table" if has_table else "memory")
            if lanes != "apart" or has_table or joins_points
            else None
        )

    def _lanes(self, access: Access) -> Lanes:
        if not self._has_subgroups or (access.is_rare and self._is_one_lane(access)):
            return "apart"
        if not any(map(self._across.varies, access.op.indices)):
            return "uniform"
        stride = access.stride(self._lane)
        # Lanes that each walk their own list seldom meet, and would have to wait for each other.
        may_meet = stride < 1 or (math.isnan(stride) and not any(map(self._uniformity.diverges, access.loops)))
        return "runs" if self._allowed.runs and may_meet else "apart"

    def _is_one_lane(self, access: Access) -> bool:
        tests = (
            made_by(op.args[0], "eq")
            for op, holds in zip(access.around, access.holds, strict=True)
            if holds and op.args
        )
        return not self._uniformity.packs_points and any(self._lane in pair for pair in tests)

    def _may_fit(self, buffer: Buffer) -> bool:
        least = constant_cells(buffer) or math.prod(extent for extent in buffer.shape if isinstance(extent, int))
        fits = least * buffer.element.size <= self._allowed.table_bytes
        return (
            fits
            and buffer not in self._allowed.untabled
            and bool(self._kernel.grid)
            and buffer.element.bits <= self._allowed.table_bits
        )

    def shared_sums(self) -> Iterator[Op]:
        """Adds by every thread to one cell of a shared array. They can be deferred until the next barrier."""
        used, uniformity = set(self._kernel.body.uses()), self._uniformity
        for access in self._accesses if self._has_subgroups else ():
            op = access.op
            if op.buffer.space == "shared" and op.code == "atomic_add" and op.buffer.element.bits >= 32:
                is_uniform = not any(map(uniformity.threads.varies, op.indices))
                if is_uniform and op.result not in used and not any(map(uniformity.diverges, access.around)):
                    yield op
