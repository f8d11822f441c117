"""Runs a contraction on a CPU: packed panels that stay in the caches, and a block of sums that stays in registers.

A group is one vector's lanes. It computes its tiles from its group id and the launch's range on each grid axis.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial, reduce

from kcc.analysis.contractions import Contraction, Factor
from kcc.ir.builder import Builder
from kcc.ir.fold import split_constant
from kcc.ir.idioms import digits
from kcc.ir.nodes import Buffer, Kernel, Value, const, input_value
from kcc.ir.types import I32, U32, U64
from kcc.schedule.tiles.contraction import grain
from kcc.schedule.tiles.memory import Lanes, Locator, Operand
from kcc.schedule.tiles.terms import Terms

GROUP_POINTS = 1024
_BLOCK_ROWS = 6
_MOST, _LEAST = 384, 96
"""The limits on a square tile's edge. A tile with few rows is made wider, to keep its area."""
_WIDEST, _LOWEST = 1024, 24
_ENOUGH_TILES = 8
_MANY_CORES, _NARROWEST = 16, 256
_PANEL_BYTES = 192 << 10
_RUN_BYTES, _TRANSPOSED_RUN_BYTES = 4096, 1024
"""The most of each row that is packed at a time. Long runs spare the TLB and let the hardware prefetch."""
_LONG_SUM = 2048


def blocked(found: Contraction, lanes: int, registers: int) -> Kernel:
    """The kernel for a CPU with `registers` vector registers, each of `lanes` `f32` values."""
    return _Blocker(found, lanes, registers).kernel()


class _Blocker:
    def __init__(self, found: Contraction, lanes: int, registers: int) -> None:
        self._found, self._b, self._type = found, Builder(simplify=True), found.nest[0].results[0].type
        self._lanes, self._terms = Lanes(self._b, lanes, found.kernel.index), Terms(self._b, found)
        self._vectors = max(registers // 8 * 4 // self._type.size, 1)
        self._sums = [self._lanes.array("sums", self._type, 2 * _MOST * _MOST) for _ in found.products]
        self._by_rows = [x.left for x in found.products if not grain(found, 0, x.left)]
        self._longest = (_TRANSPOSED_RUN_BYTES if self._by_rows else _RUN_BYTES) // self._type.size

    def _tile_sizes(self, points: Value) -> tuple[Value, Value]:
        b, (rows, columns) = self._b, self._terms.extents
        edge: Value = const(U32, _LEAST)
        for size in (2 * _LEAST, _MOST):
            edge = b.select(b.le(_ENOUGH_TILES * size * size, points), size, edge)
        widest = b.op("min", b.op("max", edge, b.op("udiv", b.mul(edge, edge), rows)), _WIDEST)
        is_long = b.le(_LONG_SUM, self._terms.enter(const(U32, 0)))
        # A few rows of a long sum are much work, which needs a tile for each of many cores.
        shared = b.op("max", b.op("udiv", columns, _MANY_CORES), b.op("max", edge, _NARROWEST))
        widest = b.select(is_long, b.op("min", widest, shared), widest)
        edge = b.select(b.and_(is_long, b.lt(points, 2 * _LEAST * _LEAST)), _LOWEST, edge)
        return self._even(rows, edge, _BLOCK_ROWS), self._even(columns, widest, self._width)

    def kernel(self) -> Kernel:
        b, terms, kernel = self._b, self._terms, self._found.kernel
        b.position = kernel.position
        points = reduce(b.mul, terms.extents, terms.batches)
        height, width = self._tile_sizes(points)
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
        """Loops over each line's cells a vector at a time. The last vector may reach past the end of the line."""
        b, lanes = self._b, self._lanes
        with b.counted(0, lines, name="line") as line, b.counted(0, cells, lanes.count) as vector:
            yield line.index, b.add(vector.index, lanes.own)

    def _tile(self, batch: Value, corner: tuple[Value, Value], sizes: list[Value]) -> None:
        """Each block of rows is packed, multiplied and finished while it is in the nearest cache."""
        b, terms, lanes, found = self._b, self._terms, self._lanes, self._found
        depth, block = terms.enter(batch), const(I32, _BLOCK_ROWS)
        lefts, rights = (dict.fromkeys((each.left, each.right)[k] for each in found.products) for k in (0, 1))
        width = self._rounded(sizes[1], self._width)
        most = b.op("udiv", const(U32, _PANEL_BYTES // self._type.size), b.convert(width, U32))
        step = b.convert(b.op("min", b.sub(most, b.op("urem", most, lanes.count)), self._longest), depth.type)
        pitch, done = b.add(width, lanes.count), b.var(const(depth.type, 0), "terms")
        with b.repeat() as loop:
            left_over = b.sub(depth, done.get())
            span = done.get(), b.convert(b.op("min", left_over, step), I32)
            lanes.barrier()
            columns = {factor: self._pack_columns(factor, corner[1], sizes[1], *span) for factor in rights}
            by_rows = [factor for factor in lefts if factor in self._by_rows]
            whole = {x: self._pack_rows(x, corner[0], self._rounded(sizes[0], _BLOCK_ROWS), *span) for x in by_rows}
            with b.counted(0, sizes[0], _BLOCK_ROWS, "row") as down:
                top, kept = _moved(b, corner[0], down.index), b.select(b.le(depth, step), 0, down.index)
                cell = partial(_cell, b, kept, pitch)
                rows = {x: self._pack_rows(x, top, block, *span) for x in lefts if x not in whole}
                rows |= {x: lambda row, term, x=x: whole[x](b.add(down.index, row), term) for x in whole}
                with b.when(b.eq(span[0], 0)), self._each(block, sizes[1]) as (row, column):
                    for number, sums in enumerate(self._sums):
                        first = terms.first(number, _moved(b, top, row), _moved(b, corner[1], column))
                        b.store(sums, cell(row, column), first)
                lanes.barrier()
                for sums, product in zip(self._sums, found.products, strict=True):
                    self._multiply(sums, cell, rows[product.left], columns[product.right], sizes[1], span[1])
                lanes.barrier()
                height = b.op("min", b.sub(sizes[0], down.index), block)
                with b.when(b.le(left_over, step)), self._each(height, sizes[1]) as (row, column):
                    totals = [b.load(sums, cell(row, column)) for sums in self._sums]
                    terms.epilogue(_moved(b, top, row), _moved(b, corner[1], column), totals)
                lanes.barrier()
            loop.go = b.lt(step, left_over)
            done.set(b.add(span[0], step))

    def _operand(self, side: int, factor: Factor, place: Value, term: Value) -> Value:
        self._terms.check(side, place, term)
        return self._terms.operand(side, factor, place, term, self._type)

    def _pack_rows(self, factor: Factor, start: Value, extent: Value, first: Value, count: Value) -> Operand:
        b, spare, order = self._b, self._lanes.count, 1 if grain(self._found, 0, factor) else -1
        lines, cells = (_BLOCK_ROWS, self._longest) if order > 0 else (self._longest, _MOST)
        panel = self._lanes.array("rows", self._type, lines, cells + spare)
        with self._each(*(extent, count)[::order]) as cell:
            row, term = cell[::order]
            b.store(panel, cell, self._operand(0, factor, _moved(b, start, row), _moved(b, first, term)))
        return lambda row, term: b.load(panel, [row, term][::order])

    def _pack_columns(self, factor: Factor, start: Value, extent: Value, first: Value, count: Value) -> Operand:
        b, lanes, order = self._b, self._lanes, 1 if grain(self._found, 1, factor) else -1
        panel = lanes.array("columns", self._type, _PANEL_BYTES // self._type.size // self._width, self._width)
        with ExitStack() as loops:
            # The innermost loop walks memory.
            bounds = [(extent, lanes.count), (count, 1)][::order]
            vector, term = [loops.enter_context(b.counted(0, stop, step)).index for stop, step in bounds][::order]
            value = self._operand(1, factor, _moved(b, start, lanes.column(vector)), _moved(b, first, term))
            b.store(panel, self._in_strips(vector, term, count), value)
        return lambda term, column: b.load(panel, self._in_strips(column, term, count))

    def _in_strips(self, vector: Value, term: Value, count: Value) -> list[Value]:
        """Each block's columns lie together, term after term."""
        b, (root, skipped) = self._b, split_constant(vector)
        inside = b.add(b.add(b.and_(root, self._width - 1), self._lanes.own), skipped)
        return [b.add(b.mul(b.op("shr_within", root, self._width.bit_length() - 1), count), term), inside]

    def _multiply(self, sums: Buffer, cell: Locator, left: Operand, right: Operand, width: Value, count: Value) -> None:
        b, lanes = self._b, self._lanes
        whole = b.and_(self._rounded(width, lanes.count), -self._width)
        for start, stop, vectors in ((const(I32, 0), whole, self._vectors), (whole, width, 1)):
            with b.counted(start, stop, vectors * lanes.count) as across:
                lanes.multiply(sums, cell, left, right, across.index, (_BLOCK_ROWS, vectors), count)


def _moved(b: Builder, start: Value, distance: Value) -> Value:
    return b.add(start, b.convert(distance, start.type))


def _cell(b: Builder, top: Value, pitch: Value, row: Value, column: Value) -> list[Value]:
    root, skipped = split_constant(column)
    return [b.add(b.add(b.mul(b.add(top, row), pitch), root), skipped)]
