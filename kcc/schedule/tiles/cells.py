"""Computes chosen cells of a tile, as scalars. Nothing is computed until a cell of it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from kcc.analysis.tiles import SCALAR, Shape
from kcc.ir.builder import Builder
from kcc.ir.idioms import all_of
from kcc.ir.nodes import Buffer, Input, MemoryOp, Op, Value, const
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.ir.types import I32, U32
from kcc.layout import WIDEST_LOAD
from kcc.schedule.bounds import assume_in_range
from kcc.schedule.tiles.alignment import Alignment
from kcc.schedule.tiles.facts import Facts
from kcc.schedule.tiles.words import from_words, to_words

ZERO: Value = const(I32, 0)


class Cell(NamedTuple):
    row: Value = ZERO
    column: Value = ZERO
    register: tuple[int, int] | None = None
    """If the thread holds it, which of its own rows and columns this is."""

    def within(self, shape: Shape) -> Cell:
        """This cell in a tile of the given shape, whose axes of extent 1 are broadcast."""
        register = self.register and (self.register[0] * (shape[0] > 1), self.register[1] * (shape[1] > 1))
        return Cell(self.row if shape[0] > 1 else ZERO, self.column if shape[1] > 1 else ZERO, register)


Held = Callable[[Value, Cell], Value | None]
"""Looks up a cell of a tile that is already computed. Gives None for any other tile."""


class Cells:
    """`scalars` and `buffers` say what the kernel's scalars and local arrays have become."""

    def __init__(
        self, b: Builder, facts: Facts, scalars: Mapping[Value, Value], buffers: Mapping[Buffer, Buffer], held: Held
    ) -> None:
        self.b, self.facts, self._scalars, self._buffers, self._held = b, facts, scalars, buffers, held

    def now(self, also: Mapping[Value, Value]) -> Cells:
        """A snapshot of the scalars that are known so far, with `also` added."""
        return Cells(self.b, self.facts, {**self._scalars, **also}, self._buffers, self._held)

    def of(self, value: Value, cell: Cell) -> Value:
        if value in self._scalars:
            return self._scalars[value]
        shape, op = self.facts.shapes.of(value), self.facts.definitions.ops.get(value)
        if isinstance(value, Input) and shape != SCALAR:
            return cell.column if value.kind == "column" else cell.row
        if found := self._held(value, cell.within(shape)):
            return found
        if op is None:
            return value
        if op.code in ("tile_broadcast", "assume"):  # what is assumed holds only under the branches around it
            return self.of(op.args[0], cell)
        if op.code == "tile_transpose":
            return self.of(op.args[0], Cell(cell.column, cell.row))
        cell = cell.within(self.facts.shape(op))
        return self.b.reuse((self, op, cell), lambda: tuple(self.run(op, [cell])[0]))[op.results.index(value)]

    def run(
        self,
        op: Op,
        cells: Sequence[Cell],
        alignment: Alignment | None = None,
        given: Mapping[Value, Values] | None = None,
    ) -> list[Values]:
        """Runs an op for each cell, and gives each one's results. With `alignment` the cells are a run."""
        copiers, given = [_Copier(self.b, self.facts) for _ in cells], given or {}
        for number, (copier, cell) in enumerate(zip(copiers, cells, strict=True)):
            copier.buffers.update(self._buffers)
            for value in self.facts.definitions.inputs(op):
                copier.values[value] = given[value][number] if value in given else self.of(value, cell)
        self._together(op, copiers, alignment)
        return [[copier.value(result) for result in op.results] for copier in copiers]

    def _together(self, op: Op, copiers: Sequence[_Copier], alignment: Alignment | None) -> None:
        first = copiers[0]
        if alignment and isinstance(op, MemoryOp) and op in alignment.wide:
            self._wide(op, copiers)
        elif alignment and op.code == "if" and alignment.is_steady(op.args[0]):
            self._branch(op, copiers, alignment)
        elif alignment and OPS[op.code].effect == "pure" and alignment.is_steady(op.result):
            first.visit(op)
            for copier in copiers:
                copier.values[op.result] = first.value(op.result)
        else:
            for copier in copiers:
                copier.visit(op)

    def _branch(self, op: Op, copiers: Sequence[_Copier], alignment: Alignment) -> None:
        b = self.b
        results = [[b.var(const(result.type, 0)) for result in op.results] for _ in copiers]
        with b.when(copiers[0].value(op.args[0])) as branch:
            for arm in op.blocks:
                if arm is op.blocks[1]:
                    branch.otherwise()
                for inner in arm.ops:
                    self._together(inner, copiers, alignment)
                for copier, own in zip(copiers, results, strict=True):
                    assign(own, [copier.value(value) for value in arm.yields])
        for copier, own in zip(copiers, results, strict=True):
            copier.values.update(zip(op.results, read(own), strict=True))

    def _wide(self, op: MemoryOp, copiers: Sequence[_Copier]) -> None:
        b, buffer, element = self.b, op.buffer, op.buffer.element
        b.position, count = op.position, min(len(copiers), WIDEST_LOAD // element.size)
        *rows, last = map(copiers[0].value, op.indices)
        for start in range(0, len(copiers), count):
            some, cell = copiers[start : start + count], [*rows, b.add(last, start)]
            values = [copier.value(operand) for copier in some for operand in op.operands]
            if op.code == "load":
                values = from_words(b, b.access("load_words", buffer, cell, const(I32, count)).results, element)
            elif op.code == "store":
                b.access("store_words", buffer, cell, *to_words(b, values, element))
            else:
                b.access("add_words", buffer, cell, *values)
            for copier, value in zip(some, values, strict=True):
                copier.values.update(dict.fromkeys(op.results, value))

    def holds(self, alignment: Alignment) -> Value:
        """Emits the run-time test that an alignment needs."""
        b, tests = self.b, []
        for value, plus in sorted(alignment.multiples, key=lambda pair: (self.facts.order[pair[0]], pair[1])):
            tests.append(b.eq(b.and_(b.add(self.of(value, Cell()), plus), alignment.length - 1), 0))
        for buffer in alignment.buffers:
            rank, size = len(buffer.shape), buffer.element.size
            corners = [[int(axis == moved) for axis in range(rank)] for moved in range(-1, rank)]
            first, *others, beside = (b.access("address", buffer, corner).result for corner in corners)
            tests.append(b.eq(b.sub(beside, first), size))
            spare = min(WIDEST_LOAD, alignment.length * size) - 1
            tests += (b.eq(b.and_(b.convert(address, U32), spare), 0) for address in (first, *others))
        return all_of(b, tests)


class _Copier(Rewriter):
    def __init__(self, b: Builder, facts: Facts) -> None:
        super().__init__(b)
        self._facts = facts

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.buffer.space == "global" and op in self._facts.in_range:
            indices = assume_in_range(self.b, self._facts.kernel, op.buffer, indices)
        return super().access(op, indices, operands)
