"""Derivatives of tile products, reductions, broadcasts and transposes, as tile ops that use the same matrix units."""

from __future__ import annotations

from collections.abc import Callable

from kcc.ad.rules import is_zero
from kcc.analysis.effects import accesses, reloaded_buffers
from kcc.diagnostics import error
from kcc.ir.builder import Builder
from kcc.ir.nodes import Kernel, TileOp, Value, const
from kcc.target import Precision


def refuse_reloads(kernel: Kernel) -> None:
    """Refuses a tile kernel that may read its own writes: a replay restores memory per thread, but tiles overlap."""
    reloaded = reloaded_buffers(kernel.body) if kernel.has_tiles else set()
    for op in reversed([op for op in accesses(kernel.body) if op.code == "load" and op.buffer in reloaded]):
        message = f"a kernel with tiles may read `{op.buffer.name}` here after writing it, so it has no adjoint"
        raise error(message, op.position, "keep the value in a variable, or read it in another kernel")


def reads(op: TileOp, operand: int) -> tuple[Value, ...]:
    """The values that the derivative in one operand needs."""
    if op.code == "tile_product":
        return op.args[1 - operand : 2 - operand] if operand < 2 else ()
    return (op.result, *op.args) if op.code in ("tile_min", "tile_max") else ()


def _precision(op: TileOp) -> Precision:
    """A derivative may be far too small for `f16`."""
    return "tf32" if op.precision == "f16" else op.precision


def _product(b: Builder, op: TileOp, left: Value, right: Value, sizes: tuple[int, ...]) -> Value:
    return b.tile("tile_product", [left, right, const(left.type, 0)], sizes, _precision(op))[0]


def _share(b: Builder, op: TileOp, value: Callable[[Value], Value]) -> Value:
    """Each cell's share of the derivative of a minimum or maximum. Cells that tie split it equally."""
    wins = b.convert(b.eq(value(op.args[0]), value(op.result)), op.result.type)
    return b.op("detach", b.div(wins, b.op("max", *b.tile("tile_sum", [wins], op.sizes), 1)))


def pulled_back(b: Builder, op: TileOp, operand: int, gradient: Value, value: Callable[[Value], Value]) -> Value:
    rows, columns, *_ = op.sizes
    if op.code == "tile_broadcast":
        return b.tile("tile_sum", [gradient], op.sizes)[0]
    if op.code == "tile_transpose":
        return b.tile("tile_transpose", [gradient], (columns, rows))[0]
    if op.code != "tile_product" or operand == 2:
        return b.op("scale", _share(b, op, value), gradient) if reads(op, operand) else gradient
    depth = op.sizes[2]
    if operand == 0:
        (turned,) = b.tile("tile_transpose", [value(op.args[1])], (depth, columns))
        return _product(b, op, gradient, turned, (rows, depth, columns))
    (turned,) = b.tile("tile_transpose", [value(op.args[0])], (rows, depth))
    return _product(b, op, turned, gradient, (depth, columns, rows))


def pushed_forward(b: Builder, op: TileOp, tangents: list[Value], value: Callable[[Value], Value]) -> Value:
    if op.code in ("tile_min", "tile_max"):
        return b.tile("tile_sum", [b.op("scale", _share(b, op, value), tangents[0])], op.sizes)[0]
    if op.code != "tile_product":
        return b.tile(op.code, tangents, op.sizes)[0]
    total = tangents[2]
    for left, right in ((tangents[0], value(op.args[1])), (value(op.args[0]), tangents[1])):
        if not (is_zero(left) or is_zero(right)):
            total = b.add(total, _product(b, op, left, right, op.sizes))
    return total
