"""Lowers what is done with tiles. A tile is one SSA value, so most of it is the arithmetic of scalars."""

from __future__ import annotations

from collections.abc import Sequence

from kcc.diagnostics import error
from kcc.front import typed as t
from kcc.front.lower import arithmetic, arrays, expressions, storage
from kcc.front.lower.emitter import Emitter
from kcc.front.types import Numeric, Tile
from kcc.ir import idioms
from kcc.ir.nodes import Value, const, tile_index
from kcc.ir.types import F32, Type
from kcc.target import Precision

Shape = tuple[int, int]
_NARROW: tuple[Precision, ...] = ("f16", "bf16", "i8")


def _shape(expr: t.Expr) -> Shape:
    return expr.type.shape if isinstance(expr.type, Tile) else (1, 1)


def _cell(expr: t.Expr) -> Numeric:
    assert isinstance(expr.type, Tile | Numeric)
    return Numeric(expr.type.element)


def lower(a: expressions.Activation, expr: t.OnTiles) -> list[Value]:
    b, name, shape = a.b, expr.name, _shape(expr)
    b.has_tiles = True
    if name in ("load", "store", "accumulate"):
        return _access(a, expr)
    values, shapes = [a.scalar(operand) for operand in expr.operands], [_shape(operand) for operand in expr.operands]
    b.position, stored = expr.at, b.build.stored(_cell(expr).element)
    if name in ("row_index", "column_index"):
        return [b.convert(tile_index(name == "column_index", max(shape)), stored)]
    if name == "transpose":
        return [_transposed(b, values[0], shapes[0])]
    if name == "@":
        return [
            _product(b, [b.convert(x, stored) for x in values], shapes, b.build.stored(_cell(expr.operands[0]).element))
        ]
    if name == "sum":
        total = _reduced(b, "tile_sum", _reduced(b, "tile_sum", values[0], shapes[0], 1), (shapes[0][0], 1), 0)
        return [arithmetic.rounded(b, total, stored)]
    if name.startswith(("row_", "column_")):
        line, by = name.split("_")
        return [arithmetic.rounded(b, _reduced(b, f"tile_{by}", values[0], shapes[0], int(line == "row")), stored)]
    cells = [[_broadcast(b, value, own, shape)] for value, own in zip(values, shapes, strict=True)]
    return arithmetic.apply(b, name, _cell(expr), [_cell(operand) for operand in expr.operands], cells)


def _broadcast(b: Emitter, value: Value, own: Shape, shape: Shape) -> Value:
    """Broadcasts a value to `shape`. Only a float needs an explicit op, so that its gradient is summed."""
    for axis, sizes in enumerate(((shape[0], own[1]), shape)):
        if own[axis] != shape[axis] and value.type.is_float:
            (value,) = b.tile("tile_broadcast", [value], (*sizes, axis))
    return value


def _transposed(b: Emitter, value: Value, shape: Shape) -> Value:
    return b.tile("tile_transpose", [value], shape)[0] if shape != (1, 1) else value


def _reduced(b: Emitter, code: str, value: Value, shape: Shape, axis: int) -> Value:
    return b.tile(code, [value], (*shape, axis))[0] if shape[axis] > 1 else value


def _product(b: Emitter, values: Sequence[Value], shapes: Sequence[Shape], element: Type) -> Value:
    (left, right), ((rows, depth), (_, columns)) = values, shapes
    if 1 not in (rows, depth, columns):
        precision = next(
            (name for name in _NARROW if name == element.name), "tf32" if b.tf32 and element is F32 else "full"
        )
        return b.tile("tile_product", [left, right, const(left.type, 0)], (rows, columns, depth), precision)[0]
    if depth == 1:
        return b.mul(*(_broadcast(b, x, own, (rows, columns)) for x, own in zip(values, shapes, strict=True)))
    if columns == 1:
        right = _broadcast(b, _transposed(b, right, shapes[1]), (1, depth), shapes[0])
        return _reduced(b, "tile_sum", b.mul(left, right), shapes[0], 1)
    left = _broadcast(b, _transposed(b, left, shapes[0]), (depth, 1), shapes[1])
    return _reduced(b, "tile_sum", b.mul(left, right), shapes[1], 0)


def _access(a: expressions.Activation, expr: t.OnTiles) -> list[Value]:
    b, view, is_load = a.b, a.binding(expr.operands[0]), expr.name == "load"
    if not isinstance(view, arrays.ArrayView) or not expressions.is_shared(view.place[0]):
        raise error(f"`{expr.name}` works on an array argument, and this is a local array", expr.at)
    values, tile = [a.scalar(operand) for operand in expr.operands[1:]], expr if is_load else expr.operands[-1]
    extents, shape, b.position = view.extents[len(view.indices) :], _shape(tile), expr.at
    axes = (0, 1) if len(extents) == 2 else (int(shape[1] > 1),)
    starts = (arrays.as_index(b, value) for value in values)
    indices = [
        b.add(*idioms.widest(b, start, tile_index(axis, shape[axis])))
        for axis, start in zip(axes, starts, strict=False)
    ]
    tests = (idioms.range_tests(b, index, extent, wraps=False) for index, extent in zip(indices, extents, strict=True))
    result = b.var(b.literal(_cell(tile).element, 0))
    if view.indices and not view.remaps:
        view = arrays.whole(b, view)
    with b.when(idioms.all_of(b, [test for pair in tests for test in pair])):
        place = arrays.index(b, view, indices)
        assert isinstance(place, tuple)
        if is_load:
            result.set(storage.read(b, place[0], ())[0])
        elif expr.name == "store":
            storage.write(b, place[0], (), values[-1:])
        else:
            a.atomic("atomic_add", place[0], _cell(tile), [values[-1:]])
    return [result.get()] * is_load
