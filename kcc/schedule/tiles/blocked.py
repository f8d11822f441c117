"""Runs a contraction on a CPU: packed panels that stay in the caches, and a block of sums that stays in registers.

A group is one vector's lanes. It finds its own tiles in the box that the host gives it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import reduce

from kcc.analysis.contractions import Contraction, Factor
from kcc.ir.builder import Builder
from kcc.ir.fold import split_constant
from kcc.ir.idioms import digits
from kcc.ir.nodes import Buffer, Kernel, Value, const, input_value
from kcc.ir.types import I32, U32, U64
from kcc.schedule.tiles.cells import Cell
from kcc.schedule.tiles.contraction import grain
from kcc.schedule.tiles.memory import Lanes, Operand
from kcc.schedule.tiles.terms import Terms

GROUP_POINTS = 1024
_BLOCK_ROWS = 6
_MOST, _LEAST = 384, 96
"""A tile's rows, and its columns."""
_PANEL_BYTES = 1024
"""Of each row or column at a time."""
_ENOUGH_TILES = 16


def blocked(found: Contraction, lanes: int, registers: int) -> Kernel:
    """For vectors of so many `f32`, and so many registers."""
    return _Blocker(found, lanes, registers).kernel()


class _Blocker:
    def __init__(self, found: Contraction, lanes: int, registers: int) -> None:
        self._found, self._b, self._type = found, Builder(simplify=True), found.nest[0].results[0].type
        self._lanes, self._terms = Lanes(self._b, lanes, found.kernel.index), Terms(self._b, found)
        self._vectors = max(registers // 8 * 4 // self._type.size, 1)
        self._step = _PANEL_BYTES // self._type.size
        self._sums = [self._lanes.array("sums", self._type, _MOST, _MOST + lanes) for _ in found.products]

    def kernel(self) -> Kernel:
        b, terms, kernel = self._b, self._terms, self._found.kernel
        b.position = kernel.position
        points = reduce(b.mul, terms.extents, terms.batches)
        edge: Value = const(U32, _LEAST)
        for size in (2 * _LEAST, _MOST):
            edge = b.select(b.le(_ENOUGH_TILES * size * size // 2, points), size, edge)
        height, width = (self._even(x, edge, k) for x, k in zip(terms.extents, (_BLOCK_ROWS, self._width), strict=True))
        down, across = self._parts(terms.extents[0], height), self._parts(terms.extents[1], width)
        tiles, groups = (
            b.convert(x, U64) for x in (b.mul(b.mul(down, across), terms.batches), self._parts(points, GROUP_POINTS))
        )
        group = b.convert(input_value(U32, "group_id", 0), U64)
        first, stop = (b.convert(b.op("udiv", b.mul(x, tiles), groups), U32) for x in (group, b.add(group, 1)))
        with b.only_if(terms.is_needed), b.counted(first, stop, name="tile") as loop:
            batch, column, row = digits(b, loop.index, [terms.batches, across, down])
            corner = b.mul(row, height), b.mul(column, width)
            sizes = [
                b.op("min", b.sub(x, at), size)
                for x, at, size in zip(terms.extents, corner, (height, width), strict=True)
            ]
            self._tile(batch, corner, [b.convert(size, I32) for size in sizes])
        return replace(self._lanes.finish(kernel), group_points=GROUP_POINTS)

    @property
    def _width(self) -> int:
        return self._vectors * self._lanes.count

    def _parts(self, length: Value, size: Value | int) -> Value:
        return self._b.op("udiv", self._b.sub(self._b.add(length, size), 1), size)

    def _even(self, extent: Value, most: Value, multiple: int) -> Value:
        """A size that cuts an extent into nearly equal tiles."""
        return self._b.mul(self._parts(self._parts(extent, self._parts(extent, most)), multiple), multiple)

    def _rounded(self, size: Value, multiple: int) -> Value:
        return self._b.convert(self._b.mul(self._parts(self._b.convert(size, U32), multiple), multiple), I32)

    @contextmanager
    def _each(self, lines: Value, cells: Value) -> Iterator[tuple[Value, Value]]:
        """Whole vectors, so the last may pass the end."""
        b, lanes = self._b, self._lanes
        with b.counted(0, lines, name="line") as line, b.counted(0, cells, lanes.count) as vector:
            yield line.index, b.add(vector.index, lanes.own)

    def _tile(self, batch: Value, corner: tuple[Value, Value], sizes: list[Value]) -> None:
        b, terms, lanes, found = self._b, self._terms, self._lanes, self._found
        depth, rows = terms.enter(batch), self._rounded(sizes[0], _BLOCK_ROWS)

        def cell(row: Value, column: Value) -> list[Value]:
            return [b.add(first, b.convert(x, U32)) for first, x in zip(corner, (row, column), strict=True)]

        lanes.barrier()
        with self._each(rows, sizes[1]) as place:
            for number, sums in enumerate(self._sums):
                b.store(sums, place, terms.first(number, *cell(*place)))
        with b.counted(0, depth, self._step, "terms") as loop:
            count = b.convert(b.op("min", b.sub(depth, loop.index), self._step), I32)
            lanes.barrier()
            factors = dict.fromkeys(pair for each in found.products for pair in enumerate((each.left, each.right)))
            extents = rows, sizes[1]
            panels = {
                (k, factor): self._pack(k, factor, corner[k], extents[k], loop.index, count) for k, factor in factors
            }
            lanes.barrier()
            for sums, product in zip(self._sums, found.products, strict=True):
                self._multiply(sums, panels[0, product.left], panels[1, product.right], sizes, count)
        lanes.barrier()
        with self._each(sizes[0], sizes[1]) as place:
            row, column = cell(*place)
            terms.epilogue(row, column, [b.load(sums, place) for sums in self._sums])

    def _pack(self, side: int, factor: Factor, start: Value, extent: Value, first: Value, count: Value) -> Operand:
        """Gives what reads the panel, by row and term, or by term and column."""
        b, spare, width, by_terms = self._b, self._lanes.count, self._width, grain(self._found, side, factor)
        shape = (
            (_MOST // width, self._step, width)
            if side
            else (_MOST, self._step + spare)
            if by_terms
            else (self._step, _MOST + spare)
        )
        panel = self._lanes.array("panel", self._type, *shape)

        def indices(place: Value, term: Value) -> list[Value]:
            return [place, term] if by_terms else [term, place]

        def put(at: list[Value], place: Value, term: Value) -> None:
            own, later = b.add(start, b.convert(place, U32)), b.add(first, b.convert(term, first.type))
            self._terms.check(side, own, later)
            b.store(panel, at, self._terms.operand(side, factor, own, later, self._type))

        if not side:
            with self._each(*((extent, count) if by_terms else (count, extent))) as (line, along):
                put([line, along], *indices(line, along))
            return lambda row, term: b.load(panel, indices(row, term))
        with ExitStack() as loops:
            # The innermost loop walks memory.
            bounds = [(extent, spare), (count, 1)][:: 1 if by_terms else -1]
            outer, inner = (loops.enter_context(b.counted(0, stop, step)).index for stop, step in bounds)
            vector, term = (outer, inner) if by_terms else (inner, outer)
            put(self._in_strips(vector, term), b.add(vector, self._lanes.own), term)
        return lambda term, column: b.load(panel, self._in_strips(column, term))

    def _in_strips(self, vector: Value, term: Value) -> list[Value]:
        """Each block's columns lie together, term after term."""
        b, (root, skipped) = self._b, split_constant(vector)
        inside = b.add(b.add(b.and_(root, self._width - 1), self._lanes.own), skipped)
        return [b.op("shr_within", root, self._width.bit_length() - 1), term, inside]

    def _multiply(self, sums: Buffer, left: Operand, right: Operand, sizes: list[Value], count: Value) -> None:
        b, lanes = self._b, self._lanes
        whole = b.and_(self._rounded(sizes[1], lanes.count), -self._width)
        for start, stop, vectors in ((const(I32, 0), whole, self._vectors), (whole, sizes[1], 1)):
            with b.counted(start, stop, vectors * lanes.count) as across, b.counted(0, sizes[0], _BLOCK_ROWS) as down:
                lanes.multiply(sums, left, right, Cell(down.index, across.index), (_BLOCK_ROWS, vectors), count)
