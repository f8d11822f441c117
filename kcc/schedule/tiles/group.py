"""A GPU's group, as the code that moves tiles sees it: its threads, their cells, and a stack of shared memory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from kcc.analysis.tiles import Shape
from kcc.ir.builder import TRUE, Builder
from kcc.ir.nodes import Buffer, Value, const
from kcc.ir.ops import SQUARE_PITCH
from kcc.ir.rewrite import Values
from kcc.ir.types import I32, U32
from kcc.schedule.tiles.cells import ZERO, Cell
from kcc.schedule.tiles.layout import BLOCK, WARP, Layout
from kcc.target import FeatureLevel

Registers = list[list[Value]]
"""What a thread holds of a tile, row by row."""


class NoRoom(Exception):
    """The group has too little shared memory for this way of lowering."""


class Group:
    def __init__(
        self, b: Builder, thread: Value, layout: Layout, level: FeatureLevel, moves_words: bool, subgroup: int
    ) -> None:
        self.b, self.thread, self.layout, self.level = b, thread, layout, level
        self.moves_words, self.subgroup = moves_words, subgroup
        self.size = WARP * layout[0].warps * layout[1].warps
        # A device with no subgroups shuffles through a cell for each thread.
        self._limit = level.shared_bytes // 4 - self.size * (subgroup < WARP)
        self.shared = Buffer("tiles", U32, (self._limit,), "shared")
        self.top = self.peak = 0
        is_cooperative = any(unit.instruction == "cooperative" for unit in level.units)
        self.squares = self.take(self.size // WARP * BLOCK * SQUARE_PITCH * is_cooperative)

    def pinned(self, value: Value) -> Value:
        """The same value, but its uses cannot be hoisted above here. This saves registers around matrix units."""
        return self.b.tile("pin", [value], results=[value.type])[0] if self.level.copies_async else value

    # Cells

    def places(self, axis: int, extent: int) -> list[Value]:
        """The indices of this thread's cells along an axis. Some may lie past the end."""
        first = self.layout[axis].first(self.b, self.thread) if extent > 1 else ZERO
        return [self.b.add(first, offset) for offset in self.layout[axis].offsets(extent)]

    def cells(self, shape: Shape) -> list[list[Cell]]:
        """This thread's cells of a tile. A cell past the end is clamped to the last."""
        rows, columns = (
            [
                self.b.op("min", x, extent - 1) if extent % self.layout[axis].span else x
                for x in self.places(axis, extent)
            ]
            for axis, extent in enumerate(shape)
        )
        return [[Cell(row, column, (i, j)) for j, column in enumerate(columns)] for i, row in enumerate(rows)]

    def owns(self, axis: int, extent: int) -> list[Value]:
        """For each of `places`, whether it is in the tile. A broadcast cell is owned only by its first holder."""
        b, distribution = self.b, self.layout[axis]
        if extent == 1:
            return [b.eq(distribution.first(b, self.thread), 0)]
        return [b.lt(place, extent) if extent % distribution.span else TRUE for place in self.places(axis, extent)]

    # Shared memory, in words

    @property
    def room(self) -> int:
        return self._limit - self.top - -self.top % 4

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Frees the shared memory taken inside it. The next code to write there must first wait at a barrier."""
        top = self.top
        yield
        self.top = top

    def take(self, words: int, alignment: int = 4) -> int:
        start = self.top + -self.top % alignment
        self.top = start + words
        if self.top > self._limit:
            raise NoRoom
        self.peak = max(self.peak, self.top)
        return start

    def read(self, start: Value, count: int) -> list[Value]:
        """The start is a multiple of the count, or of 4."""
        b, step = self.b, min(count, 4)
        if step == 1 or not self.moves_words:
            return [b.load(self.shared, [b.add(start, k)]) for k in range(count)]
        pieces = (
            b.access("load_words", self.shared, [b.add(start, k)], const(I32, step)) for k in range(0, count, step)
        )
        return [word for piece in pieces for word in piece.results]

    def write(self, start: Value, words: Values) -> None:
        b, step = self.b, min(len(words), 4) if self.moves_words else 1
        for k in range(0, len(words), step):
            b.access("store" if step == 1 else "store_words", self.shared, [b.add(start, k)], *words[k : k + step])

    def address(self, word: Value) -> Value:
        return self.b.access("address", self.shared, [word]).result
