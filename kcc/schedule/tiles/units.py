"""Multiplies panels: with each thread's own multiply-adds, or on a kind of matrix unit.

A unit keeps its sums as a flat list of values. For all but cooperative matrices these are the tile's registers.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from kcc.ir.fold import split_constant
from kcc.ir.nodes import TileOp, Value, const
from kcc.ir.ops import SQUARE_PITCH
from kcc.ir.rewrite import Values, read
from kcc.ir.types import FRAGMENTS, I32, TYPES, U32, U64
from kcc.schedule.tiles.cells import ZERO
from kcc.schedule.tiles.group import Group, Registers
from kcc.schedule.tiles.layout import BLOCK, digit
from kcc.schedule.tiles.panels import SWIZZLE_LINES, SWIZZLE_WORDS, Panel
from kcc.schedule.tiles.words import from_words, narrowed, to_words
from kcc.target import Precision

WARPGROUP_WARPS = 4
_WIDEST_WGMMA = 256
_UNROLLED = 16


class Staged(NamedTuple):
    panel: Panel
    start: Value
    depth_axis: int

    def word(self, group: Group, outer: Value, depth: Value) -> Value:
        return self.panel.word(group.b, self.start, *((outer, depth) if self.depth_axis else (depth, outer)))

    @property
    def is_transposed(self) -> bool:
        return self.panel.inner != self.depth_axis


Operand = Staged | Registers


@dataclass(frozen=True)
class Unit:
    """Each thread reads its rows and columns for one term, and adds their outer product to its sums."""

    group: Group
    op: TileOp
    precision: Precision = "full"
    depth: int = 8
    """Panels are padded to a multiple of it."""
    is_swizzled = False
    takes_registers = False

    def inner(self, depth_axis: int, in_memory: int) -> int:
        """The axis along which a panel's cells should be neighbours."""
        if self.precision in ("f16", "bf16"):
            return in_memory
        return 1 - depth_axis if self.precision == "full" else depth_axis

    def offsets(self, axis: int) -> list[int]:
        return self.group.layout[axis].offsets(self.op.sizes[axis])

    def blocks(self, axis: int) -> list[Value]:
        """Where each of the warp's squares starts."""
        along = self.group.layout[axis]
        corner = along.corner(self.group.b, self.group.thread)
        return [self.group.b.add(corner, start) for start in range(0, self.op.sizes[axis], along.span)]

    def begin(self, addend: Registers) -> list[Value]:
        return [value for row in addend for value in row]

    def end(self, sums: Values, addend: Registers, lags: bool) -> Registers:
        width = len(addend[0])
        return [list(sums[start : start + width]) for start in range(0, len(sums), width)]

    def multiply(self, sums: Values, left: Operand, right: Staged, depth: int, lags: bool) -> list[Value]:
        """With `lags`, the product is asynchronous: its sums may be incomplete until the next one has started."""
        assert isinstance(left, Staged)
        b, totals = self.group.b, [self.group.b.var(value) for value in sums]
        step = _UNROLLED if depth % _UNROLLED == 0 else self.depth
        with b.counted(0, depth, step) as outer, b.counted(0, step, unroll=True) as inner:
            term = b.add(outer.index, inner.index) if depth > step else inner.index
            xs, ys = self._read(left, 0, term), self._read(right, 1, term)
            for total, (x, y) in zip(totals, ((x, y) for x in xs for y in ys), strict=True):
                total.set(b.op("mad", x, y, total.get()) if x.type.is_float else b.add(total.get(), b.mul(x, y)))
        return read(totals)

    def _read(self, staged: Staged, axis: int, term: Value) -> list[Value]:
        group, run, element = self.group, self.group.layout[axis].run, staged.panel.element
        starts = (staged.word(group, place, term) for place in group.places(axis, self.op.sizes[axis])[::run])
        words = [word for start in starts for word in group.read(start, run * element.size // 4)]
        return [narrowed(group.b, x, self.op.result.type) for x in from_words(group.b, words, element)]

    def square(self, row: int, column: int, half: int) -> list[int]:
        """The places among the sums of half a square, in the order that `mma` has them."""
        width = len(self.offsets(1))
        return [(2 * row + i) * width + 4 * column + 2 * half + j for i in (0, 1) for j in (0, 1)]

    def fragment(self, left: Registers, row: int, term: int) -> list[Value]:
        """A square of a held tile, as the left operand."""
        first, element = 4 * term // BLOCK, TYPES[self.precision]
        pairs = (left[2 * row + i][first + j : first + j + 2] for j in (0, 2) for i in (0, 1))
        return [word for pair in pairs for word in to_words(self.group.b, pair, element)]


class Mma(Unit):
    """Each warp loads squares of both operands into its registers, and multiplies them."""

    takes_registers = True

    def _load(self, side: int, staged: Staged, corner: Value, term: int) -> Values:
        b, thread = self.group.b, self.group.thread
        line, lower, later = digit(b, thread, 1, 8), digit(b, thread, 8, 2), digit(b, thread, 16, 2)
        lower, later = (later, lower) if side else (lower, later)  # each half's words must be neighbouring registers
        outer, depth = b.mul(lower, 8), b.mul(later, self.depth // 2)
        outer, depth = (outer, b.add(depth, line)) if staged.is_transposed else (b.add(outer, line), depth)
        start, skipped = split_constant(corner)
        word = staged.word(self.group, b.add(b.add(start, outer), skipped), b.add(depth, term))
        return b.tile("load_matrices", [self.group.address(word)], [staged.is_transposed], results=[U32] * 4)

    def multiply(self, sums: Values, left: Operand, right: Staged, depth: int, lags: bool) -> list[Value]:
        b, sums = self.group.b, list(sums)
        for term in range(0, depth, self.depth):
            lefts = [
                self._load(0, left, corner, term) if isinstance(left, Staged) else self.fragment(left, row, term)
                for row, corner in enumerate(self.blocks(0))
            ]
            for column, corner in enumerate(self.blocks(1)):
                ys = self._load(1, right, corner, term)
                for row, half in ((row, half) for row in range(len(lefts)) for half in (0, 1)):
                    places = self.square(row, column, half)
                    args = [*lefts[row], *ys[2 * half : 2 * half + 2], *(sums[place] for place in places)]
                    found = b.tile("mma", args, (16, 8, self.depth), self.precision, [sums[0].type] * 4)
                    for place, value in zip(places, found, strict=True):
                        sums[place] = value
        return sums


class Wgmma(Unit):
    """Four warps multiply 64 rows by all the columns, straight from shared memory."""

    is_swizzled = takes_registers = True

    def _descriptor(self, staged: Staged, outer: Value, term: int) -> Value:
        b, panel = self.group.b, staged.panel
        first = self.group.address(staged.word(self.group, outer, ZERO))
        cells = 4 * SWIZZLE_WORDS // panel.element.size
        strip = 4 * SWIZZLE_WORDS * panel.lines
        skipped = (
            term * 4 * SWIZZLE_WORDS
            if staged.is_transposed
            else term // cells * strip + term % cells * panel.element.size
        )
        leading, stride = strip if staged.is_transposed else 16, 4 * SWIZZLE_WORDS * SWIZZLE_LINES
        fixed = (skipped >> 4) + (leading >> 4 << 16) + (stride >> 4 << 32) + (1 << 62)
        return b.add(b.convert(b.op("shr_within", first, 4), U64), fixed)

    def multiply(self, sums: Values, left: Operand, right: Staged, depth: int, lags: bool) -> list[Value]:
        b, sums, terms, columns = self.group.b, list(sums), range(0, depth, self.depth), len(self.blocks(1))
        turned = [isinstance(left, Staged) and left.is_transposed, right.is_transposed]
        warpgroup = b.mul(b.op("shr_within", self.group.thread, 7), BLOCK * WARPGROUP_WARPS)
        for row in range(len(self.blocks(0))):
            corner = b.add(warpgroup, row * self.group.layout[0].span)
            lefts = [
                [self._descriptor(left, corner, term)] if isinstance(left, Staged) else self.fragment(left, row, term)
                for term in terms
            ]
            for first in range(0, columns, _WIDEST_WGMMA // BLOCK):
                own = range(first, min(first + _WIDEST_WGMMA // BLOCK, columns))
                places = [place for column in own for half in (0, 1) for place in self.square(row, column, half)]
                rights = [self._descriptor(right, const(I32, first * BLOCK), term) for term in terms]
                args = [sums[place] for place in places] + [
                    x for xs, y in zip(lefts, rights, strict=True) for x in (*xs, y)
                ]
                sizes = (BLOCK * len(own), len(terms), *turned, lags)
                found = b.tile("wgmma", args, sizes, self.precision, [sums[0].type] * len(places))
                for place, value in zip(places, found, strict=True):
                    sums[place] = value
        return sums

    def end(self, sums: Values, addend: Registers, lags: bool) -> Registers:
        if lags:
            sums = self.group.b.tile("wait_wgmma", sums, results=[value.type for value in sums])
        return super().end(sums, addend, lags)


class Cooperative(Unit):
    """Vulkan does not say which thread has which cell of a matrix, so cells pass through shared memory."""

    takes_registers = True

    def _square(self) -> Value:
        b, group = self.group.b, self.group
        return group.address(b.add(b.mul(b.op("shr_within", group.thread, 5), BLOCK * SQUARE_PITCH), group.squares))

    def begin(self, addend: Registers) -> list[Value]:
        return [const(FRAGMENTS[self.op.result.type], 0)] * (len(self.blocks(0)) * len(self.blocks(1)))

    def _addresses(self, staged: Staged, axis: int, term: int) -> list[Value]:
        return [self.group.address(staged.word(self.group, corner, const(I32, term))) for corner in self.blocks(axis)]

    def multiply(self, sums: Values, left: Operand, right: Staged, depth: int, lags: bool) -> list[Value]:
        rows = range(len(self.blocks(0)))
        sizes = [len(rows), len(self.blocks(1)), self.depth]
        sizes += (4 * left.panel.pitch, left.is_transposed) if isinstance(left, Staged) else (0, False)
        sizes += 4 * right.panel.pitch, right.is_transposed
        for term in range(0, depth, self.depth):
            if isinstance(left, Staged):
                lefts = self._addresses(left, 0, term)
            else:
                lefts = [self._square(), *(word for row in rows for word in self.fragment(left, row, term))]
            args = [*sums, *self._addresses(right, 1, term), *lefts]
            sums = self.group.b.tile("cooperative_product", args, sizes, self.precision, [x.type for x in sums])
        return list(sums)

    def end(self, sums: Values, addend: Registers, lags: bool) -> Registers:
        b, cells = self.group.b, super().begin(addend)
        for number, fragment in enumerate(sums):
            found = b.tile("fragment_cells", [fragment, self._square()], results=[cells[0].type] * 8)
            places = [place for half in (0, 1) for place in self.square(*divmod(number, len(self.blocks(1))), half)]
            for place, value in zip(places, found, strict=True):
                cells[place] = value if cells[place] is const(value.type, 0) else b.add(cells[place], value)
        return super().end(cells, addend, lags)


_KINDS = {"mma": Mma, "wgmma": Wgmma, "cooperative": Cooperative}


def unit_for(group: Group, op: TileOp, may_be_narrow: bool) -> Unit:
    unit = group.level.unit(op.precision) if may_be_narrow else None
    return _KINDS[unit.instruction](group, op, unit.precision, unit.depth) if unit else Unit(group, op)
