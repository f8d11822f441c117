"""Lowers tiles for a CPU: each tile that is kept lies in an array, and a group of one vector's lanes walks its rows.

With one lane the result is plain loops over local arrays, which is what the interpreter runs and `--emit k` prints.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from math import gcd

from kcc.analysis.effects import effects
from kcc.analysis.reductions import neutral
from kcc.analysis.tiles import SCALAR, Shape
from kcc.ir.builder import TRUE, Builder
from kcc.ir.fold import split_constant
from kcc.ir.nodes import Axis, Block, Buffer, Kernel, MemoryOp, Op, TileOp, Value, const, input_value
from kcc.ir.ops import GROUP_COMBINES, TILE_COMBINES
from kcc.ir.types import I32, Type
from kcc.opt.dead import prune_block
from kcc.schedule.tiles.cells import ZERO, Cell
from kcc.schedule.tiles.facts import Facts
from kcc.schedule.tiles.lowering import Lowering, Variable

Operand = Callable[[Value, Value], Value]
"""Reads the left operand at (row in the block, term), or the right operand at (term, first column of a vector)."""
Locator = Callable[[Value, Value], list[Value]]
"""The indices of a sum, from a block's row and a column."""


class Lanes:
    """A group that is one vector, and its arrays."""

    def __init__(self, b: Builder, count: int, index: Type) -> None:
        self.b, self.count, self._arrays = b, count, Builder()
        self.own = b.convert(input_value(index, "thread", 0), I32) if count > 1 else ZERO

    def array(self, name: str, element: Type, *shape: int) -> Buffer:
        return self._arrays.declare(Buffer(name, element, shape, "shared" if self.count > 1 else "local"))

    def column(self, first: Value) -> Value:
        """This lane's column, in the vector that starts at column `first`."""
        root, skipped = split_constant(first)
        return self.b.add(self.b.add(root, self.own), skipped)

    def barrier(self) -> None:
        if self.count > 1:
            self.b.barrier()

    def finish(self, kernel: Kernel) -> Kernel:
        body = Block((), self._arrays.finish().ops + self.b.finish().ops, ())
        body = prune_block(body, keeping=(op for op in body.walk() if op.code == "barrier"))
        return replace(kernel, threads=(Axis("lane", 0, self.count),) * (self.count > 1), body=body, has_tiles=False)

    def multiply(
        self,
        sums: Buffer,
        locate: Locator,
        left: Operand,
        right: Operand,
        first: Value,
        block: Shape,
        depth: Value | int,
    ) -> None:
        """Adds a product to `block` rows by vectors of `sums`, which stay in registers for all the terms."""
        b = self.b
        rows, columns = (
            [const(I32, k) for k in range(block[0])],
            [b.add(first, k * self.count) for k in range(block[1])],
        )
        cells = [locate(row, self.column(column)) for row in rows for column in columns]
        totals = [b.var(b.load(sums, cell), "total") for cell in cells]
        with b.counted(0, depth, name="term", unroll=False) as loop:
            ys = [right(loop.index, column) for column in columns]
            for number, row in enumerate(rows):
                x = left(row, loop.index)
                for total, y in zip(totals[number * len(ys) :], ys, strict=False):
                    total.set(b.op("mad", x, y, total.get()) if x.type.is_float else b.add(total.get(), b.mul(x, y)))
        for cell, total in zip(cells, totals, strict=True):
            b.store(sums, cell, total.get())


def lower_in_memory(kernel: Kernel, lanes: int = 1) -> Kernel:
    if not kernel.has_tiles:
        return kernel
    lowering = _Memory(Facts(kernel), lanes)
    lowering.block(kernel.body)
    return lowering.lanes.finish(kernel)


class _Tile:
    def __init__(self, lowering: _Memory, like: Value) -> None:
        self._lowering, self._shape = lowering, lowering.shapes.of(like)
        self._array = lowering.array(like, self._shape)

    def prepare(self, source: Value) -> Callable[[], None]:
        lowering, b = self._lowering, self._lowering.b
        copy = lowering.filled(source, self._shape)

        def commit() -> None:
            with lowering.cells_of(self._shape) as cell:
                b.store(self._array, cell[:2], b.load(copy, cell[:2]))

        return commit

    def bind(self, target: Value) -> None:
        self._lowering.arrays[target] = self._array


class _Memory(Lowering):
    def __init__(self, facts: Facts, lanes: int) -> None:
        super().__init__(facts)
        self.lanes = Lanes(self.b, lanes, facts.kernel.index)
        self.arrays: dict[Value, Buffer] = {}

    def barrier(self) -> None:
        self.lanes.barrier()

    def array(self, like: Value, shape: Shape) -> Buffer:
        return self.lanes.array(like.name or "tile", like.type, shape[0], shape[1] + -shape[1] % self.lanes.count)

    @contextmanager
    def cells_of(self, shape: Shape) -> Iterator[Cell]:
        """Loops over the cells, between barriers. Lanes follow the rows only where there is one column."""
        b, lanes, axis = self.b, self.lanes, int(shape[1] > 1)
        self.barrier()
        with ExitStack() as stack:
            line = stack.enter_context(b.counted(0, shape[0], name="row")).index if axis and shape[0] > 1 else ZERO
            first = stack.enter_context(b.counted(0, shape[axis], lanes.count)).index if shape != SCALAR else ZERO
            place = b.add(first, lanes.own)
            stack.enter_context(b.only_if(b.lt(place, shape[axis]) if shape[axis] % lanes.count else TRUE))
            yield Cell(line, place) if axis else Cell(place if shape != SCALAR else ZERO)
        self.barrier()

    def filled(self, value: Value, shape: Shape) -> Buffer:
        array = self.array(value, shape)
        with self.cells_of(shape) as cell:
            self.b.store(array, cell[:2], self.cells.of(value, cell))
        return array

    def _keep(self, value: Value, array: Buffer) -> None:
        if self.shapes.of(value) == SCALAR:
            self.values[value] = self.b.load(array, [0, 0])
        else:
            self.arrays[value] = array

    def held(self, value: Value, cell: Cell) -> Value | None:
        return self.b.load(self.arrays[value], cell[:2]) if value in self.arrays else None

    def tile_variable(self, like: Value) -> Variable:
        return _Tile(self, like)

    def wait(self, op: Op) -> None:
        """Computes the op into an array now if it reads memory or has a float result with several users."""
        if effects(op).reads or any(x.type.is_float and len(self.facts.users[x]) > 1 for x in op.results):
            self.each_cell(op)

    def each_cell(self, op: Op) -> None:
        shape = self.facts.shape(op)
        arrays = {result: self.array(result, shape) for result in op.results if self.facts.users[result]}
        with self.cells_of(shape) as cell:
            found = [self.cells.of(op.result, cell)] if isinstance(op, TileOp) else self.cells.run(op, [cell])[0]
            for result, value in zip(op.results, found, strict=True):
                if result in arrays:
                    self.b.store(arrays[result], cell[:2], value)
        for result, array in arrays.items():
            self._keep(result, array)

    def local(self, op: MemoryOp) -> None:
        b, shape = self.b, self.shapes.of(op.buffer)
        if op.code == "declare":
            self.buffers[op.buffer] = self.lanes.array(
                op.buffer.name, op.buffer.element, *op.buffer.constant_shape, *shape
            )
            return
        arrays = [self.array(result, shape) for result in op.results]
        with self.cells_of(shape) as cell:
            indices, operands = ([self.cells.of(x, cell) for x in some] for some in (op.indices, op.operands))
            found = b.access(op.code, self.buffers[op.buffer], [*indices, *cell[:2]], *operands).results
            for array, value in zip(arrays, found, strict=True):
                b.store(array, cell[:2], value)
        self.arrays.update(zip(op.results, arrays, strict=True))

    def reduce(self, op: TileOp) -> None:
        b, by, axis, shape = self.b, TILE_COMBINES[op.code], op.sizes[2], self.shapes.of(op.result)
        array, nothing = self.array(op.result, shape), neutral(by, op.result.type, self.facts.kernel.fast)
        if axis == 0 or self.lanes.count == 1:
            with self.cells_of(shape) as cell:
                total = b.var(nothing, "total")
                with b.counted(0, op.sizes[axis]) as loop:
                    own = Cell(cell.row, loop.index) if axis else Cell(loop.index, cell.column)
                    total.set(b.op(by, total.get(), self.cells.of(op.args[0], own)))
                b.store(array, cell[:2], total.get())
        else:
            self._across_lanes(op, array, nothing)
        self._keep(op.result, array)

    def _across_lanes(self, op: TileOp, array: Buffer, nothing: Value) -> None:
        b, by, lanes = self.b, TILE_COMBINES[op.code], self.lanes
        self.barrier()
        with b.counted(0, op.sizes[0], name="row") as row:
            total = b.var(nothing, "total")
            with b.counted(0, op.sizes[1], lanes.count) as loop:
                column = b.add(loop.index, lanes.own)
                with b.only_if(b.lt(column, op.sizes[1]) if op.sizes[1] % lanes.count else TRUE):
                    total.set(b.op(by, total.get(), self.cells.of(op.args[0], Cell(row.index, column))))
            whole = b.group(next(code for code, own in GROUP_COMBINES.items() if own == by), total.get())
            with b.when(b.eq(lanes.own, 0)):
                b.store(array, [row.index, 0], whole)
        self.barrier()

    def transpose(self, op: TileOp) -> None:
        """Emits nothing: the tile is in an array, so its users can read it with the indices swapped."""

    def product(self, op: TileOp) -> None:
        b, count, (rows, columns, depth) = self.b, self.lanes.count, op.sizes
        left, right = self.filled(op.args[0], (rows, depth)), self.filled(op.args[1], (depth, columns))
        sums, vectors = self.filled(op.args[2], (rows, columns)), -(-columns // count)
        block = (gcd(rows, 4), gcd(vectors, 4 if count > 8 else 2)) if count > 1 else SCALAR
        with b.counted(0, vectors * count, block[1] * count) as across, b.counted(0, rows, block[0]) as down:
            self.lanes.multiply(
                sums,
                lambda i, j: [b.add(down.index, i), j],
                lambda i, k: b.load(left, [b.add(down.index, i), k]),
                lambda k, j: b.load(right, [k, self.lanes.column(j)]),
                across.index,
                block,
                depth,
            )
        self.barrier()
        self.arrays[op.result] = sums
