"""Finds which values of a kernel with tiles are tiles, and of what shape.

A value has only the axes along which it may differ. So a constant is a scalar, whatever its type was in the source.
"""

from __future__ import annotations

from collections.abc import Iterable

from kcc.ir.nodes import Block, Buffer, Input, LoopOp, MemoryOp, Op, TileOp, Value
from kcc.ir.ops import TILE_COMBINES

Shape = tuple[int, int]
SCALAR: Shape = (1, 1)


def along(axis: int, extent: int, other: int = 1) -> Shape:
    return (other, extent) if axis else (extent, other)


class Shapes:
    def __init__(self, body: Block) -> None:
        self._known: dict[Value | Buffer, Shape] = {}
        self._grew = True
        while self._grew:
            self._grew = False
            self._visit(body, SCALAR)

    def of(self, item: Value | Buffer) -> Shape:
        """A local array has the shape of what is stored in it."""
        if isinstance(item, Input) and item.kind in ("row", "column"):
            return along(item.kind == "column", item.number)
        return self._known.get(item, SCALAR)

    def joined(self, items: Iterable[Value | Buffer]) -> Shape:
        shapes = [SCALAR, *map(self.of, items)]
        return max(rows for rows, _ in shapes), max(columns for _, columns in shapes)

    def control(self, op: Op) -> Shape:
        """The shape of the values that control a loop or a branch. Unless scalar, control flow differs by cell."""
        if isinstance(op, LoopOp):
            return self.joined((op.go, *op.bounds))
        return self.joined(op.args if op.blocks else ())

    def _grow(self, item: Value | Buffer, *shapes: Shape) -> None:
        old = self.of(item)
        new = max(old[0], *(shape[0] for shape in shapes)), max(old[1], *(shape[1] for shape in shapes))
        if new != old:
            self._known[item], self._grew = new, True

    def _visit(self, block: Block, control: Shape) -> None:
        for op in block.ops:
            if op.blocks:
                self._visit_control(op, control)
            elif isinstance(op, TileOp):
                self._grow(op.result, self._of_tile_op(op))
            else:
                shape = self.joined(op.args)
                if isinstance(op, MemoryOp) and op.buffer.space == "local":
                    self._grow(op.buffer, shape, control if op.operands else SCALAR)
                    shape = self.of(op.buffer)
                for result in op.results:
                    self._grow(result, shape, control if isinstance(op, MemoryOp) and op.operands else SCALAR)

    def _of_tile_op(self, op: TileOp) -> Shape:
        if op.code in TILE_COMBINES:
            return along(op.sizes[2], 1, op.sizes[1 - op.sizes[2]])
        rows, columns = self.of(op.args[0])
        if op.code == "tile_product":
            return op.sizes[0], op.sizes[1]
        return (columns, rows) if op.code == "tile_transpose" else (rows, columns)

    def _visit_control(self, op: Op, outer: Shape) -> None:
        control = self.control(op)
        for block in op.blocks:
            self._visit(block, (max(control[0], outer[0]), max(control[1], outer[1])))
        if not isinstance(op, LoopOp):
            for result, *yielded in zip(op.results, *(arm.yields for arm in op.blocks), strict=True):
                self._grow(result, control, self.joined(yielded))
            return
        if op.counted:
            self._grow(op.body.params[0], self.of(op.args[0]))
        for first, param, following, result in zip(op.initial, op.carried, op.following, op.results, strict=True):
            self._grow(param, self.joined((first, following)))
            self._grow(result, control, self.of(param))
