"""Stages the operands of products in shared memory, as panels that their units can read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from math import gcd

from kcc.analysis.tiles import Shape
from kcc.ir.builder import TRUE, Builder
from kcc.ir.fold import split_constant
from kcc.ir.idioms import all_of, digits, within
from kcc.ir.nodes import Op, Value, const
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import I32, TYPES, U32, Type
from kcc.layout import WIDEST_LOAD
from kcc.schedule.tiles.alignment import Alignment
from kcc.schedule.tiles.cells import ZERO, Cell, Cells
from kcc.schedule.tiles.facts import MaskedLoad
from kcc.schedule.tiles.group import Group, Registers
from kcc.schedule.tiles.words import from_words, joined, to_words, widened
from kcc.target import Precision

SWIZZLE_WORDS, SWIZZLE_LINES = 32, 8
"""A swizzled panel is cut into strips this wide. The line's number permutes its 16-byte pieces, by XOR."""
_SKEW = 4
_BATCH = 4
"""How many runs a thread loads before it stores any, where nothing else hides the wait."""


@dataclass(frozen=True)
class Panel:
    """A tile, or a slice of it along one axis. Whatever is filled and lies past the tile's edge is zero."""

    source: Value
    shape: Shape
    extents: Shape
    """How far a unit may read."""
    filled: Shape
    inner: int
    """The axis along which its cells are neighbours."""
    precision: Precision
    is_swizzled: bool

    @property
    def element(self) -> Type:
        return widened(self.source.type) if self.precision in ("full", "tf32") else TYPES[self.precision]

    @property
    def lines(self) -> int:
        return self.extents[1 - self.inner]

    @property
    def pitch(self) -> int:
        words = self.extents[self.inner] * self.element.size // 4
        return words + -words % SWIZZLE_WORDS if self.is_swizzled else words + -words % 4 + _SKEW

    @property
    def words(self) -> int:
        return self.lines * self.pitch

    def take(self, group: Group, copies: int = 1) -> Value:
        return const(I32, group.take(copies * self.words, SWIZZLE_WORDS * SWIZZLE_LINES if self.is_swizzled else 4))

    def overhangs(self, axis: int) -> bool:
        return self.shape[axis] % self.filled[axis] != 0

    def word(self, b: Builder, start: Value, row: Value, column: Value) -> Value:
        """Where a cell that starts a word lies. Constants are added last, so that neighbours share the rest."""
        (line, lines), (cell, cells) = map(split_constant, (row, column) if self.inner else (column, row))
        (start, skipped), size = split_constant(start), self.element.size
        word = b.mul(cell, size // 4) if size >= 4 else b.op("shr_within", cell, (4 // size).bit_length() - 1)
        words = cells * size // 4
        if not self.is_swizzled:
            return b.add(b.add(start, b.add(b.mul(line, self.pitch), word)), skipped + lines * self.pitch + words)
        line, word = b.add(line, lines % SWIZZLE_LINES), b.add(word, words % SWIZZLE_WORDS)
        skipped += (lines - lines % SWIZZLE_LINES) * SWIZZLE_WORDS + (words - words % SWIZZLE_WORDS) * self.lines
        moved = b.op("xor", b.and_(word, SWIZZLE_WORDS - 1), b.mul(b.and_(line, SWIZZLE_LINES - 1), 4))
        strip = b.mul(b.and_(word, -SWIZZLE_WORDS), self.lines)
        return b.add(b.add(start, b.add(b.add(strip, b.mul(line, SWIZZLE_WORDS)), moved)), skipped)


Origin = tuple[Value, Value]
"""The tile's cell that is a panel's first."""
Run = Sequence[tuple[Value, Value]]


def _encoded(b: Builder, panel: Panel, values: Values) -> list[Value]:
    words = to_words(b, values, panel.element)
    if panel.precision != "tf32":
        return words
    # A matrix unit truncates to tf32, so add half a last place to round to nearest.
    return [b.select(b.op("isnan", x), word, b.add(word, 0x1000)) for x, word in zip(values, words, strict=True)]


def _write(group: Group, panel: Panel, start: Value, run: Run, axis: int, words: Values) -> None:
    pieces = 1 if axis == panel.inner else len(run)
    size = len(words) // pieces
    for number, cell in enumerate(run[:pieces]):
        group.write(panel.word(group.b, start, *cell), words[number * size : (number + 1) * size])


def _zeroed(b: Builder, panel: Panel, value: Value, cell: Sequence[Value]) -> Value:
    inside = [b.lt(place, panel.shape[axis]) for axis, place in enumerate(cell) if panel.overhangs(axis)]
    return b.select(all_of(b, inside), value, 0)


def put(group: Group, panel: Panel, start: Value, origin: Origin, tile: Registers) -> None:
    """Fills a panel from the cells that the threads hold."""
    b, length = group.b, group.layout[1].run
    rows, columns = (group.places(axis, panel.shape[axis]) for axis in (0, 1))

    def is_filled(axis: int, place: Value) -> Value:
        is_whole = panel.filled[axis] == group.layout[axis].padded(panel.shape[axis])
        return TRUE if is_whole else within(b, b.sub(place, origin[axis]), const(I32, panel.filled[axis]))

    for row, line in zip(rows, tile, strict=True):
        with b.only_if(is_filled(0, row)):
            for first in range(0, len(columns), length):
                own = list(zip(columns[first : first + length], line[first : first + length], strict=True))
                with b.only_if(is_filled(1, own[0][0])):
                    words = _encoded(b, panel, [_zeroed(b, panel, value, (row, column)) for column, value in own])
                    run = [(b.sub(row, origin[0]), b.sub(column, origin[1])) for column, _ in own]
                    _write(group, panel, start, run, 1, words)


class Fetch:
    """Fills a panel from a tile that any thread can compute. Lanes follow `axis`, along which it lies in memory."""

    def __init__(self, group: Group, cells: Cells, panel: Panel, axis: int, origin: Origin = (ZERO, ZERO)) -> None:
        self._group, self._b, self._cells, self._panel, self._origin = group, group.b, cells, panel, origin
        self._axis = axis if panel.element.size >= 4 else panel.inner
        self._thread, facts = group.thread, cells.facts
        found = ((op, facts.masked_load(op)) for op in loads_of(cells, panel.source))
        self._loads = {op: load for op, load in found if load}
        self._least = max(4 // panel.element.size, 1)
        length = WIDEST_LOAD // panel.element.size
        self._aligned = {op: Alignment(facts, self._axis, length) for op in self._loads}
        if group.moves_words and gcd(panel.shape[self._axis], panel.filled[self._axis]) % length == 0:
            for op, alignment in self._aligned.items():
                alignment.include(op)
        self._length = length if any(each.wide for each in self._aligned.values()) else self._least

    @property
    def _plain(self) -> Op | None:
        """The load whose words can be copied to the panel unchanged, if there is one."""
        panel, source = self._panel, self._cells.facts.definitions.ops.get(self._panel.source)
        if source and source.code == "convert" and panel.precision == "i8":
            source = self._cells.facts.definitions.ops.get(source.args[0])
        is_exact = panel.precision != "tf32" and not (panel.overhangs(0) or panel.overhangs(1))
        return (
            source
            if source in self._loads and is_exact and self._loads[source].load.buffer.element is panel.element
            else None
        )

    def _iterations(self, length: int) -> int:
        return -(-self._panel.filled[0] * self._panel.filled[1] // (length * self._group.size))

    def _runs(self, length: int, first: Value, iterations: int) -> Iterator[tuple[Value, Run]]:
        """This thread's runs of cells, each with the condition that it lies inside the panel."""
        b, size, filled, axis = self._b, self._group.size, self._panel.filled, self._axis
        count, total = filled[axis] // length, filled[0] * filled[1] // length
        base = b.add(self._thread, b.mul(first, size))
        for iteration in range(iterations):
            is_even = size % count == 0
            number = b.convert(base if is_even else b.add(base, iteration * size), U32)
            line, run = (b.convert(x, I32) for x in digits(b, number, [ZERO, const(U32, count)]))
            line = b.add(line, iteration * size // count * is_even)
            exists = b.lt(line, filled[1 - axis]) if total % (size * iterations) else TRUE
            along = [b.add(b.mul(run, length), k) for k in range(length)]
            yield exists, [(line, x) if axis else (x, line) for x in along]

    def _in_tile(self, cell: tuple[Value, Value]) -> list[Value]:
        return [self._b.add(start, place) for place, start in zip(cell, self._origin, strict=True)]

    def _source(self, cell: tuple[Value, Value], spare: int = 1) -> Cell:
        """The tile's cell for a panel's cell. Past the edge it is clamped to the last cell, or the last run's start."""
        panel, places = self._panel, self._in_tile(cell)
        ends = [extent - (spare if axis == self._axis else 1) for axis, extent in enumerate(panel.shape)]
        row, column = (self._b.op("min", places[k], ends[k]) if panel.overhangs(k) else places[k] for k in (0, 1))
        return Cell(row, column)

    def _located(self, masked: MaskedLoad, exists: Value, cell: Cell) -> tuple[Value, list[Value]]:
        conditions = [exists, *(self._cells.of(condition, cell) for condition in masked.conditions)]
        return all_of(self._b, conditions), [self._cells.of(index, cell) for index in masked.load.indices]

    def _words(self, masked: MaskedLoad, exists: Value, cell: Cell, count: int) -> list[Value]:
        b, buffer = self._b, masked.load.buffer
        step = min(count, WIDEST_LOAD // buffer.element.size)
        words = [b.var(const(U32, 0)) for _ in range(-(-count * buffer.element.size // 4))]
        inside, (*rows, last) = self._located(masked, exists, cell)
        with b.only_if(inside):
            pieces = (
                b.access("load_words", buffer, [*rows, b.add(last, k)], const(I32, step)) for k in range(0, count, step)
            )
            assign(words, [word for piece in pieces for word in piece.results])
        return read(words)

    def _ways(self, op: Op) -> Iterator[MaskedLoad | None]:
        """Yields each way to load inside its own branch: aligned and unmasked, aligned and masked, then None."""
        b, masked, cells = self._b, self._loads[op], self._cells
        is_aligned, last = cells.holds(self._aligned[op]), [const(I32, x - 1) for x in self._panel.filled]
        with ExitStack() as branches:
            if compared := cells.facts.compared(masked.conditions):
                # What holds at two opposite corners holds between them, unless a number wraps round on the way.
                ends = self._source((ZERO, ZERO)), self._source((last[0], last[1]))
                tests = [cells.of(x, end) for end in ends for x in masked.conditions]
                tests += [b.le(*(cells.of(x, end) for end in ends)) for x in compared]
                branch = branches.enter_context(b.when(all_of(b, [is_aligned, *tests])))
                yield masked._replace(conditions=())
                branch.otherwise()
                self._thread = self._group.pinned(self._thread)  # or these addresses would be held all round the loop
            if not compared or masked.load.buffer.element.size < 4:
                branch = branches.enter_context(b.when(is_aligned))
                yield masked
                branch.otherwise()
            yield None
        self._thread = self._group.thread

    def _load(self, op: Op, runs: Sequence[tuple[Value, Run]], may_be_aligned: bool) -> list[list[Value]] | None:
        """The words of each run. Nothing waits for them here."""
        b, masked, alignment = self._b, self._loads[op], self._aligned[op]
        element, length = masked.load.buffer.element, len(runs[0][1])
        if not (self._group.moves_words and self._cells.facts.moves_words(masked.load)) or length * element.size < 4:
            return None

        def apart() -> list[list[Value]]:
            cells = [
                [x for cell in run for x in self._words(masked, exists, self._source(cell), 1)] for exists, run in runs
            ]
            # Unless they are pinned, narrow cells would be packed one by one, each waiting for its load.
            return [joined(b, [*map(self._group.pinned, x)] if element.size < 4 else x, element) for x in cells]

        if not (may_be_aligned and alignment.wide):
            return apart()
        words = [[b.var(const(U32, 0)) for _ in range(length * element.size // 4)] for _ in runs]
        for way in self._ways(op):
            found = [self._words(way, x, self._source(run[0], length), length) for x, run in runs] if way else apart()
            for own, each in zip(words, found, strict=True):
                assign(own, each)
        return [read(own) for own in words]

    def _start(self, start: Value, runs: Sequence[tuple[Value, Run]], aligned: bool) -> Callable[[], None]:
        b, panel, kept = self._b, self._panel, dict[Op, tuple[bool, list[list[Value]]]]()
        for op in self._loads:
            with_words = self._load(op, runs, aligned)
            kept[op] = with_words is not None, with_words or [self._values(op, x, run) for x, run in runs]

        def finish() -> None:
            for number, (exists, run) in enumerate(runs):
                with b.only_if(exists):
                    if self._plain and kept[self._plain][0]:
                        words = kept[self._plain][1][number]
                    else:
                        words = _encoded(
                            b, panel, self._computed(run, {op: (x, y[number]) for op, (x, y) in kept.items()})
                        )
                    _write(self._group, panel, start, run, self._axis, words)

        return finish

    def _values(self, op: Op, exists: Value, run: Run) -> list[Value]:
        values = [self._b.var(const(op.result.type, 0)) for _ in run]
        with self._b.only_if(exists):
            assign(values, [self._cells.of(op.result, self._source(cell)) for cell in run])
        return read(values)

    def _computed(self, run: Run, loaded: dict[Op, tuple[bool, list[Value]]]) -> list[Value]:
        b, found = self._b, []
        known = {
            op.result: from_words(b, values, self._loads[op].load.buffer.element) if are_words else values
            for op, (are_words, values) in loaded.items()
        }
        for k, cell in enumerate(run):
            own = {value: values[k] for value, values in known.items()}
            value = self._cells.now(own).of(self._panel.source, self._source(cell))
            found.append(_zeroed(b, self._panel, value, self._in_tile(cell)))
        return found

    def _now(self, start: Value, length: int, batch: int, aligned: bool) -> None:
        iterations = self._iterations(length)
        if iterations <= batch:
            self._start(start, list(self._runs(length, ZERO, iterations)), aligned)()
            return
        with self._b.counted(0, iterations, batch) as loop:
            self._start(start, list(self._runs(length, loop.index, batch)), aligned)()

    @property
    def is_async(self) -> bool:
        is_whole = self._plain is not None and bool(self._aligned[self._plain].wide) and self._axis == self._panel.inner
        return is_whole and self._group.level.copies_async

    def _copy(self, start: Value) -> None:
        b, op = self._b, self._plain
        assert op is not None
        for way in self._ways(op):
            if not way:
                self._now(start, self._least, 2 * _BATCH, aligned=False)
                continue
            for exists, run in self._runs(self._length, ZERO, self._iterations(self._length)):
                with b.only_if(exists):
                    inside, indices = self._located(way, TRUE, self._source(run[0]))
                    address = b.access("address", self._loads[op].load.buffer, indices).result
                    b.access("copy_async", self._group.shared, [self._panel.word(b, start, *run[0])], address, inside)

    def now(self, start: Value) -> None:
        """Fills the panel now. Asynchronous copies are only started, and must be waited for."""
        if self.is_async:
            self._copy(start)
        else:
            self._now(start, self._length, _BATCH * (1 + (self._length == self._least)), aligned=True)

    def ahead(self, start: Value, when: Value) -> Callable[[], None]:
        """Starts the loads, and gives the action that stores their results. Asynchronous copies need `when` to hold."""
        if not self.is_async:
            return self._start(start, list(self._runs(self._length, ZERO, self._iterations(self._length))), True)
        with self._b.only_if(when):
            self._copy(start)
        return lambda: None


def loads_of(cells: Cells, source: Value) -> list[Op]:
    """The ops that load a tile's cells at their own places, outermost ones only."""
    facts, shape = cells.facts, cells.facts.shapes.of(source)

    def stops(value: Value) -> bool:
        op = facts.definitions.ops[value]
        return op.code == "tile_transpose" or facts.shapes.of(value) != shape or facts.masked_load(op) is not None

    ops = facts.definitions.slice([source], stops)
    values = dict.fromkeys((source, *(value for op in ops for value in facts.definitions.inputs(op))))
    found = (facts.definitions.ops.get(value) for value in values if facts.shapes.of(value) == shape)
    return [op for op in found if op and facts.masked_load(op)]
