"""Which cells of a tile each thread of a group holds.

The rows that a thread holds depend only on how many the tile has, and likewise the columns. So a tile with one column
lines up with any other of as many rows, and is held by all the threads that hold those rows.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from kcc.analysis.tiles import Shape
from kcc.ir.builder import Builder
from kcc.ir.nodes import Value

WARP = 32
BLOCK = 16
"""A matrix unit's sums come in squares of this size."""


@dataclass(frozen=True)
class Distribution:
    """Along one axis: each lane has `repeats` runs of `run` cells. The pattern recurs every `span` cells."""

    run: int
    lanes: int
    repeats: int
    warps: int
    lane_step: int
    warp_step: int
    """The difference in thread number between neighbouring warps along this axis. `lane_step` is that for lanes."""

    @property
    def span(self) -> int:
        return self.run * self.lanes * self.repeats * self.warps

    def padded(self, extent: int) -> int:
        return extent + -extent % self.span

    def offsets(self, extent: int) -> list[int]:
        """The offsets of a thread's cells from its first. The last may lie past the end."""
        repeats = range(0, self.repeats * self.lanes * self.run, self.lanes * self.run)
        cells = [
            start + repeat + k for start in range(0, extent, self.span) for repeat in repeats for k in range(self.run)
        ]
        return cells if extent > 1 else [0]

    def lane(self, b: Builder, thread: Value) -> Value:
        return digit(b, thread, self.lane_step, self.lanes)

    def warp(self, b: Builder, thread: Value) -> Value:
        return digit(b, thread, self.warp_step, self.warps)

    def corner(self, b: Builder, thread: Value) -> Value:
        """The first cell of the thread's warp."""
        return b.mul(self.warp(b, thread), self.span // self.warps)

    def first(self, b: Builder, thread: Value) -> Value:
        return b.add(self.corner(b, thread), b.mul(self.lane(b, thread), self.run))


Layout = tuple[Distribution, Distribution]


def digit(b: Builder, number: Value, step: int, count: int) -> Value:
    """`number / step % count`, where `step` and `count` are powers of two."""
    return b.and_(b.op("shr_within", number, step.bit_length() - 1), count - 1)


def _layout(rows: tuple[int, int, int], columns: tuple[int, int, int], warps_down: int, warps: int) -> Layout:
    return (
        Distribution(*rows, warps_down, columns[1], WARP),
        Distribution(*columns, warps // warps_down, 1, WARP * warps_down),
    )


def for_units(warps_down: int, warps: int) -> Layout:
    """The layout in which `mma` and `wgmma` hold their accumulators."""
    return _layout((1, 8, 2), (2, 4, 2), warps_down, warps)


def registers(layout: Layout, shape: Shape) -> int:
    return len(layout[0].offsets(shape[0])) * len(layout[1].offsets(shape[1]))


def best_layout(shapes: Collection[Shape], warps: int, on_units: bool) -> Layout:
    """The layout with the fewest registers, and then the fewest operands to read for a product."""
    downs = [1 << power for power in reversed(range(warps.bit_length()))]
    lanes = [((4, 4, 1), (4, 8, 1)), ((2, 4, 1), (4, 8, 1)), ((1, 4, 1), (4, 8, 1)), ((1, 1, 1), (4, WARP, 1))]
    lanes += [((1, 8, 1), (1, 4, 1)), ((1, WARP, 1), (1, 1, 1))]
    options = [for_units(down, warps) for down in downs if on_units]
    options = options or [_layout(rows, columns, down, warps) for rows, columns in lanes for down in downs]

    def cost(layout: Layout) -> tuple[int, int]:
        def reads(each: Distribution, extent: int) -> int:
            return each.padded(extent) // each.warps if on_units else len(each.offsets(extent)) // each.run

        return sum(registers(layout, x) for x in shapes), sum(reads(layout[k], x[k]) for x in shapes for k in (0, 1))

    return min(options, key=cost)
