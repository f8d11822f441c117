"""Moves the cells of tiles between a group's threads, through shuffles or shared memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce

from kcc.analysis.effects import accesses
from kcc.analysis.reductions import neutral
from kcc.analysis.tiles import Shape
from kcc.ir.builder import TRUE, Var
from kcc.ir.idioms import digits, within
from kcc.ir.nodes import Block, Op, Value, const
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import I32, U32, Type
from kcc.layout import WIDEST_LOAD
from kcc.opt.unroll import cost
from kcc.schedule.tiles.alignment import Alignment
from kcc.schedule.tiles.cells import ZERO, Cell, Cells
from kcc.schedule.tiles.group import Group, NoRoom, Registers
from kcc.schedule.tiles.layout import digit
from kcc.schedule.tiles.words import from_words, narrowed, to_words, widened

_BAND_WORDS = 5 << 10
"""The shared memory for a band of rows. It takes more only if one row needs it, or the group already uses more."""
_SKEW = 8
"""Words of padding after each row, to avoid bank conflicts."""
_LONGEST_RUN, _MOST_COPIED = 8, 600


class _Band:
    """Some neighbouring rows of a tile, in shared memory."""

    def __init__(self, group: Group, shape: Shape, type: Type, rows: int) -> None:
        self._group, self._shape, self._type, self._rows = group, shape, type, rows
        self._pitch = _pitch(group, shape, type)
        self._start = group.take(rows * self._pitch)

    def _word(self, row: Value, column: Value) -> Value:
        b, size = self._group.b, widened(self._type).size // 4
        return b.add(b.add(b.mul(row, self._pitch), self._start), b.mul(column, size))

    def read(self, row: Value, column: Value, count: int) -> list[Value]:
        b, stored = self._group.b, widened(self._type)
        words = self._group.read(self._word(row, column), count * stored.size // 4)
        return [narrowed(b, value, self._type) for value in from_words(b, words, stored)]

    def write(self, row: Value, column: Value, values: Values) -> None:
        self._group.write(self._word(row, column), to_words(self._group.b, values, widened(self._type)))

    def _runs(self, first: Value, owned: bool) -> Iterator[tuple[int, slice, Value, Value]]:
        """Yields each run of this thread's cells, inside a branch that tests whether the run lies in the band."""
        group, b, (height, width) = self._group, self._group.b, self._shape
        columns, length = group.places(1, width), group.layout[1].run if width > 1 else 1
        is_first = group.owns(1, 1)[0] if owned and width == 1 else TRUE
        for number, (place, owns) in enumerate(zip(group.places(0, height), group.owns(0, height), strict=True)):
            row = b.sub(place, first)
            inside = within(b, row, const(I32, self._rows)) if self._rows < height else TRUE
            with b.only_if(b.and_(b.and_(inside, owns if owned or height > 1 else TRUE), is_first)):
                for start in range(0, len(columns), length):
                    yield number, slice(start, start + length), row, columns[start]

    def put(self, first: Value, tile: Registers) -> None:
        for number, run, row, column in self._runs(first, owned=True):
            self.write(row, column, tile[number][run])

    def get(self, first: Value, tile: Sequence[Sequence[Var]]) -> None:
        for number, run, row, column in self._runs(first, owned=False):
            assign(tile[number][run], self.read(row, column, run.stop - run.start))


def _pitch(group: Group, shape: Shape, type: Type) -> int:
    size = widened(type).size // 4
    return size if shape[1] == 1 else (width := group.layout[1].padded(shape[1]) * size) + -width % 4 + _SKEW


@contextmanager
def _bands(group: Group, shape: Shape, types: Sequence[Type]) -> Iterator[tuple[Value, int, list[_Band]]]:
    """A loop over bands of rows. It gives the first row, how many a band has, and the shared memory for each type."""
    b, rows, pitch = group.b, shape[0], sum(_pitch(group, shape, type) for type in types)
    room = min(group.room, max(group.peak - group.top, _BAND_WORDS, pitch + 4 * len(types))) - 4 * len(types)
    while rows * pitch > max(room, 0):
        rows = 1 << (rows - 1).bit_length() >> 1
    if not rows:
        raise NoRoom
    with group.scope():
        bands = [_Band(group, shape, type, rows) for type in types]
        if rows == shape[0]:
            yield ZERO, rows, bands
            return
        with b.counted(0, shape[0], rows, "band") as loop:
            yield loop.index, rows, bands


def _variables(group: Group, shape: Shape, type: Type) -> list[list[Var]]:
    return [[group.b.var(const(type, 0)) for _ in row] for row in group.cells(shape)]


def run_in_memory_order(group: Group, cells: Cells, op: Op, given: Mapping[Value, Registers]) -> dict[Value, Registers]:
    """Runs an op for each cell in a loop, with neighbouring threads at neighbouring cells. Gives the used results."""
    b, facts, shape = group.b, cells.facts, cells.facts.shape(op)
    results = {x: _variables(group, shape, x.type) for x in op.results if facts.users[x]}
    with _bands(group, shape, [value.type for value in (*given, *results)]) as (first, rows, bands):
        stored = dict(zip((*given, *results), bands, strict=True))

        def each_run(length: int, alignment: Alignment | None) -> None:
            count = shape[1] // length
            total = b.mul(b.op("min", b.sub(shape[0], first), rows), count) if shape[0] % rows else rows * count
            with b.counted(group.thread, total, group.size) as loop:
                row, run = (b.convert(x, I32) for x in digits(b, b.convert(loop.index, U32), [ZERO, const(U32, count)]))
                column = b.mul(run, length)
                own = [Cell(b.add(first, row), b.add(column, k)) for k in range(length)]
                found = cells.run(op, own, alignment, {x: stored[x].read(row, column, length) for x in given})
                for value in results:
                    stored[value].write(row, column, [each[op.results.index(value)] for each in found])

        if bands:
            b.barrier()
        for value, tile in given.items():
            stored[value].put(first, tile)
        if given:
            b.barrier()
        alignment = _alignment(group, cells, op)
        if alignment.wide:
            with b.when(cells.holds(alignment)) as branch:
                each_run(alignment.length, alignment)
                branch.otherwise()
                each_run(1, None)
        else:
            each_run(1, None)
        if results:
            b.barrier()
        for value, variables in results.items():
            stored[value].get(first, variables)
    return {value: [read(row) for row in variables] for value, variables in results.items()}


def _alignment(group: Group, cells: Cells, op: Op) -> Alignment:
    block, width = Block((), (op,), ()), cells.facts.shape(op)[1]
    narrowest = min((each.buffer.element.size for each in accesses(block) if each.code != "load"), default=0)
    narrowest = narrowest or min((each.buffer.element.size for each in accesses(block)), default=WIDEST_LOAD)
    alignment = Alignment(cells.facts, 1, min(WIDEST_LOAD // narrowest, _LONGEST_RUN), group.level.adds_words)
    if group.moves_words and width % alignment.length == 0 and cost(block) <= _MOST_COPIED:
        alignment.include(op)
    return alignment


def transposed(group: Group, tile: Registers, shape: Shape) -> Registers:
    b, type, turned = group.b, tile[0][0].type, (shape[1], shape[0])
    result, cells = _variables(group, turned, type), group.cells(turned)
    with _bands(group, shape, [type]) as (first, rows, (band,)):
        b.barrier()
        band.put(first, tile)
        b.barrier()
        for j, top in enumerate(cells[0]):
            row = b.sub(top.column, first)
            with b.only_if(within(b, row, const(I32, rows)) if rows < shape[0] else TRUE):
                for own, line in zip(result, cells, strict=True):
                    own[j].set(band.read(row, line[j].row, 1)[0])
    return [read(row) for row in result]


def reduced(group: Group, tile: Registers, shape: Shape, axis: int, by: str, fast: bool) -> Registers:
    """Every thread that holds a cell of the result gets the same bits."""
    b, type, along = group.b, tile[0][0].type, group.layout[axis]

    def combined(values: Values) -> Value:
        return reduce(lambda x, y: b.op(by, x, y), values)

    lines = tile if axis else [list(column) for column in zip(*tile, strict=True)]
    owned, nothing = group.owns(axis, shape[axis]), neutral(by, type, fast)
    totals = [combined([b.select(own, x, nothing) for own, x in zip(owned, line, strict=True)]) for line in lines]
    near = max(min(along.lanes, group.subgroup // along.lane_step), 1)
    for distance in (along.lane_step << bit for bit in range(near.bit_length() - 1)):
        totals = [b.op(by, x, b.group("shuffle", x, b.op("xor", group.thread, distance))) for x in totals]
    if (parts := along.lanes // near * along.warps) > 1:
        far = digit(b, group.thread, along.lane_step * near, along.lanes // near)
        part = b.add(b.mul(along.warp(b, group.thread), along.lanes // near), far)
        is_first = b.eq(digit(b, group.thread, along.lane_step, near), 0)
        other, extent, size = 1 - axis, shape[1 - axis], type.size // 4
        places, width = group.places(other, extent), group.layout[other].padded(extent) if extent > 1 else 1
        with group.scope():
            start = group.take(parts * width * size)
            words = [b.add(b.mul(place, size), start) for place in places]
            b.barrier()
            with b.when(b.and_(is_first, group.owns(other, 1)[0] if extent == 1 else TRUE)):
                for word, total in zip(words, totals, strict=True):
                    group.write(b.add(word, b.mul(part, width * size)), to_words(b, [total], type))
            b.barrier()
            sums = [b.var(nothing) for _ in words]
            with b.counted(0, parts * width * size, width * size, unroll=True) as loop:
                for word, own in zip(words, sums, strict=True):
                    own.set(b.op(by, own.get(), *from_words(b, group.read(b.add(word, loop.index), size), type)))
            totals = read(sums)
    return [[total] for total in totals] if axis else [totals]
