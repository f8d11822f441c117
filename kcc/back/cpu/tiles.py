"""A cache for a loop in which each lane walks its own row: the next cells of every row, transposed.

A hit is one vector access in place of a gather or a scatter. A miss moves the tile, and doubles its length if the new
position is near the old. Only the cells that a lane stored to are written back, since the others may belong to another
thread.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

from kcc.back.cpu import helpers
from kcc.back.cpu.masks import Mask
from kcc.back.cpu.memory import Memory, Place, transposed
from kcc.back.cpu.rows import Row
from kcc.back.llvm.text import NEVER, Function, Term, Terms, blank, i32, i64
from kcc.ir.nodes import MemoryOp
from kcc.ir.types import I32, Type

_LONGEST, _BLOCK = 64, 8
"""The most cells of a row in a tile, and how many are transposed at a time, for four rows."""
_LENGTH, _STARTS, _DIRTY, _CELLS = 0, 64, 256, 512
"""Byte offsets: how many cells of each row it holds; each lane's first index; for each cell, a bit for each lane that
stored to it; the cells."""


def tile_size(type: Type, lanes: int) -> int:
    return _CELLS + _LONGEST * lanes * type.size


@dataclass(frozen=True)
class Tile:
    f: Function
    pointer: Term
    row: Row
    lanes: int
    array: Term
    count: Term
    """How many cells the array has, as an `i64`."""
    pays: Term
    """Whether the loop is long enough to use it."""

    def open(self) -> None:
        self.f.store(i32(0), self._at(_LENGTH), 4)

    def close(self) -> None:
        def write_back() -> None:
            self._out_of_line("close", [], None, Tile._write_back)

        if self._has("store"):
            self.f.choose(self.f.compare("icmp ne", self._word(_LENGTH), 0), write_back)

    def load(self, memory: Memory, op: MemoryOp, place: Place, mask: Mask) -> Term:
        return self.f.load(blank(place.type, self.lanes), self._cell(self._find(memory, op, place, mask)), 1)

    def store(self, memory: Memory, op: MemoryOp, place: Place, value: Term, mask: Mask) -> None:
        f, slot = self.f, self._find(memory, op, place, mask)
        cell, dirty, value = self._cell(slot), self._at(_DIRTY, slot), f.splat(value, self.lanes)
        memory.store_vector(f.select(mask.partial, value, f.load(value, cell, 1)) if mask.partial else value, cell, 1)
        f.store(f.binary("or", f.load(i32(0), dirty, 4), mask.bits()), dirty, 4)

    def _has(self, code: str) -> bool:
        return any(op.code == code for op in self.row.offsets)

    def _at(self, offset: int, word: Term | int = 0) -> Term:
        return self.f.offset(self.f.offset(self.pointer, "i8", offset), "i32", word)

    def _word(self, offset: int, word: Term | int = 0) -> Term:
        return self.f.load(i32(0), self._at(offset, word), 4)

    def _cell(self, slot: Term, lane: Term | int = 0) -> Term:
        like = blank(self.row.buffer.element, self.lanes)
        return self.f.offset(self.f.offset(self._at(_CELLS), like.type, slot), like.element, lane)

    def _out_of_line(self, job: str, args: Terms, result: Term | None, body: Callable[..., Term | None]) -> Term | None:
        def inside(g: Function, pointer: Term, array: Term, count: Term, *args: Term) -> Term | None:
            return body(replace(self, f=g, pointer=pointer, array=array, count=count), *args)

        kind = "".join(code for code in ("load", "store") if self._has(code)) + ".back" * self.row.is_backwards
        name = f"tile.{job}.{kind}.{self.row.buffer.element}.{self.lanes}"
        return helpers.out_of_line(self.f, name, (self.pointer, self.array, self.count, *args), result, inside)

    def _find(self, memory: Memory, op: MemoryOp, place: Place, mask: Mask) -> Term:
        """The slot of an access. In a rigid row lane 0 decides, even if it is idle."""
        f, offset = self.f, self.row.offsets[op]
        slot = f.binary("sub", f.extract(place.index, i32(0)), self._word(_STARTS))

        def move() -> Terms:
            args = [f.binary("sub", memory.indices(place), offset), i32(max(self.row.offsets.values()) + 1)]
            lowest = self._out_of_line("move", args, slot, Tile._move)
            assert lowest
            return [f.binary("add", lowest, offset)]

        def miss() -> Terms:
            return f.choose(mask.any(), move, lambda: [i32(0)]) if mask.may_be_empty else move()

        hits = f.compare("icmp ult", slot, self._word(_LENGTH))
        if not self.row.is_rigid:
            starts = f.load(blank(I32, self.lanes), self._at(_STARTS), 4)
            strays = f.compare("icmp ne", memory.indices(place), f.binary("add", starts, f.splat(slot, self.lanes)))
            hits = f.select(mask.restricted(strays).any(), NEVER, hits)
        return f.choose(hits, lambda: [slot], miss, expect=True)[0]

    def _move(self, index: Term, width: Term) -> Term:
        """Cover `width` cells from the indices on, and return the slot of the first."""
        f = self.f
        self.close()
        doubled = f.binary("shl", self._word(_LENGTH), 1)
        distance = f.binary("sub", f.extract(index, i32(0)), self._word(_STARTS))
        is_near = f.compare("icmp ult", f.call(distance, "llvm.abs", distance, "i1 false"), doubled)
        least = f.binary("and", f.binary("add", width, _BLOCK - 1), -_BLOCK)
        length = f.select(is_near, f.call(doubled, "llvm.umin", doubled, i32(_LONGEST)), least)
        slot = f.binary("sub", length, width) if self.row.is_backwards else i32(0)
        f.store(length, self._at(_LENGTH), 4)
        f.store(f.binary("sub", index, f.splat(slot, self.lanes)), self._at(_STARTS), 4)
        if self._has("store"):
            f.count(i32(0), length, _BLOCK, lambda at: f.store(blank(I32, _BLOCK), self._at(_DIRTY, at), 4))
        if self._has("load"):
            f.count(i32(0), i32(self.lanes), 4, lambda lane: self._fill(lane, length))
        return slot

    def _starts(self, lane: Term) -> list[Term]:
        return [self.f.cast("sext", self._word(_STARTS + 4 * row, lane), "i64") for row in range(4)]

    def _in_array(self, start: Term, slot: Term) -> Term:
        element = blank(self.row.buffer.element).element
        return self.f.offset(self.f.offset(self.array, element, start), element, slot)

    def _fill(self, lane: Term, length: Term) -> None:
        """Load the rows of four lanes. A row wholly outside the array is never used, so it loads from index 0."""
        f, type, wide = self.f, self.row.buffer.element, self.f.cast("zext", length, "i64")
        starts, are_inside = [], []
        for start in self._starts(lane):
            overlaps = f.compare("icmp ult", f.binary("add", start, wide), f.binary("add", self.count, wide))
            starts.append(f.select(overlaps, start, i64(0)))
            are_inside.append(f.compare("icmp sge", starts[-1], 0))
            are_inside.append(f.compare("icmp sle", f.binary("add", starts[-1], wide), self.count))

        def block(slot: Term) -> None:
            rows = [f.load(blank(type, _BLOCK), self._in_array(start, slot), 1) for start in starts]
            for number, pair in enumerate(transposed(f, rows)):
                for half in (0, 4):
                    cell = self._cell(f.binary("add", slot, number + half), lane)
                    f.store(f.shuffle(pair, pair, range(half, half + 4)), cell, 1)

        def clamped(slot: Term) -> None:
            for row, start in enumerate(starts):
                index = f.binary("add", start, f.cast("zext", slot, "i64"))
                index = f.select(f.compare("icmp ult", index, self.count), index, i64(0))
                value = f.load(blank(type), self._in_array(index, i32(0)), 1)
                f.store(value, self._cell(slot, f.binary("add", lane, row)), 1)

        f.choose(
            reduce(lambda x, y: f.binary("and", x, y), are_inside),
            lambda: f.count(i32(0), length, _BLOCK, block),
            lambda: f.count(i32(0), length, 1, clamped),
        )

    def _write_back(self) -> None:
        f, length = self.f, self._word(_LENGTH)

        def rows(lane: Term) -> None:
            starts = self._starts(lane)
            f.count(i32(0), length, _BLOCK, lambda slot: self._write_block(lane, starts, slot))

        f.count(i32(0), i32(self.lanes), 4, rows)

    def _write_block(self, lane: Term, starts: Terms, slot: Term) -> None:
        f, type = self.f, self.row.buffer.element
        dirty = f.load(blank(I32, _BLOCK), self._at(_DIRTY, slot), 4)
        dirty = f.binary("and", f.binary("lshr", dirty, f.splat(lane, _BLOCK)), 15)

        def whole() -> None:
            cells = [f.load(blank(type, 4), self._cell(f.binary("add", slot, at), lane), 1) for at in range(_BLOCK)]
            pairs = [f.shuffle(cells[at], cells[at + 4], range(_BLOCK)) for at in range(4)]
            for start, row in zip(starts, transposed(f, pairs), strict=True):
                f.store(row, self._in_array(start, slot), 1)

        def copy(row: Term, at: Term) -> None:
            start = f.cast("sext", self._word(_STARTS, row), "i64")
            f.store(f.load(blank(type), self._cell(at, row), 1), self._in_array(start, at), 1)

        def apart(row: Term) -> None:
            stored = f.binary("and", f.binary("lshr", dirty, f.splat(row, _BLOCK)), 1)
            bits, own = Mask(f, _BLOCK, f.compare("icmp ne", stored, 0)).bits(), f.binary("add", lane, row)
            helpers.each_bit(f, bits, lambda at: copy(own, f.binary("add", slot, at)))

        def some() -> None:
            f.choose(Mask(f, _BLOCK, f.compare("icmp ne", dirty, 0)).any(), lambda: f.count(i32(0), i32(4), 1, apart))

        f.choose(Mask(f, _BLOCK, f.compare("icmp eq", dirty, 15)).all(), whole, some)
