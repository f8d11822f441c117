"""The type `tile<T, R, C>`, and the built-ins that take or give tiles."""

from __future__ import annotations

from collections.abc import Sequence

from kcc import limits
from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import access, builtins, generics
from kcc.front.check.literals import as_value, settle
from kcc.front.check.scope import Scope
from kcc.front.types import NOTHING, AnyType, Array, Numeric, Tile, is_integer
from kcc.ir.types import BF16, BOOL, F16, F32, I8, I32, Type

_REDUCTIONS = [f"{line}_{name}" for line in ("row", "column") for name in ("sum", "min", "max")]
_SIZED = {"load": "load<R, C>(array, row, column)", "row_index": "row_index<R>()", "column_index": "column_index<C>()"}
NAMES = frozenset({*_REDUCTIONS, *_SIZED, "store", "accumulate"})
_SUMS = {F16: F32, BF16: F32, I8: I32}


def _sized(element: Type, sizes: Sequence[object], at: Position) -> Tile:
    match sizes:
        case [int(rows), int(columns)] if rows > 0 and columns > 0:
            if rows * columns > limits.TILE_CELLS:
                raise error(f"a tile has at most {limits.TILE_CELLS:,} cells, not {rows} by {columns}", at)
            return Tile(element, (rows, columns))
    raise error("a tile's rows and columns must be constants of at least 1", at)


def spelled(scope: Scope, instance: s.Instance) -> Tile:
    match [generics.argument(scope, each) for each in instance.arguments]:
        case [Numeric(element, ()), *sizes] if len(sizes) == 2:
            return _sized(element, sizes, instance.at)
    raise error("a tile type is written `tile<T, R, C>`", instance.at, "as in `tile<f32, 64, 64>`")


def _made(scope: Scope, at: Position, type: AnyType, name: str, operands: Sequence[t.Expr]) -> t.Expr:
    if scope.body.is_program:
        raise error("only a kernel can hold a tile", at, "move this into a kernel")
    scope.body.effects.setdefault("tile", at)
    return t.OnTiles(at, type, name, list(operands))


def _tile(operand: t.Expr, what: str) -> Tile:
    if not isinstance(operand.type, Tile):
        raise error(f"`{what}` takes a tile, not {operand.type}", operand.at)
    return operand.type


def _joined(operands: Sequence[t.Expr], what: str, at: Position) -> tuple[int, int]:
    """An axis of length 1 is repeated, as a scalar is."""
    shapes = [each.type.shape for each in operands if isinstance(each.type, Tile)]
    rows, columns = ({shape[axis] for shape in shapes} - {1} for axis in (0, 1))
    if len(rows) > 1 or len(columns) > 1 or any(isinstance(x.type, Numeric) and x.type.shape for x in operands):
        found = " and ".join(str(each.type) for each in operands)
        raise error(f"{what} takes scalars, and tiles whose lengths agree or are 1, not {found}", at)
    return max(rows, default=1), max(columns, default=1)


def apply(scope: Scope, name: str, at: Position, operands: Sequence[t.Expr], is_by_cell: bool) -> t.Expr:
    """Any operator or built-in, where some operand is a tile."""
    what = "`-`" if name == "negate" else f"`{name}`"
    if name == "@":
        return _product(scope, at, operands)
    if name in ("transpose", "sum"):
        type = _tile(operands[0], name)
        result = Tile(type.element, type.shape[::-1]) if name == "transpose" else _summed(type, operands[0]).element
        return _made(scope, at, result if isinstance(result, Tile) else Numeric(result), name, operands)
    if not is_by_cell:
        raise error(f"{what} does not take tiles", at)
    shape = _joined(operands, what, at)
    # The rules for scalars settle the literals, and give the type of a cell.
    cells = [t.Expr(x.at, Numeric(x.type.element)) if isinstance(x.type, Tile) else x for x in operands]
    cell = builtins.apply(scope, name, at, cells)
    assert isinstance(cell, t.Apply) and isinstance(cell.type, Numeric)
    settled = [old if isinstance(old.type, Tile) else new for old, new in zip(operands, cell.operands, strict=True)]
    return _made(scope, at, _sized(cell.type.element, shape, at), name, settled)


def _summed(type: Tile, operand: t.Expr) -> Tile:
    if type.element.bits < 32 and not type.element.is_float:
        raise error(f"this takes floats, or integers of at least 32 bits, not {type}", operand.at, "convert it first")
    return type


def _product(scope: Scope, at: Position, operands: Sequence[t.Expr]) -> t.Expr:
    left, right = (_tile(operand, "@") for operand in operands)
    if left.shape[1] != right.shape[0]:
        raise error(f"`@` takes tiles whose inner sizes agree, not {left} and {right}", at)
    if left.element is not right.element:
        hint = f"there are no implicit conversions: write `{right.element}({s.written(operands[0].at)})`"
        raise error(f"`@` cannot mix {left} and {right}", at, hint)
    type = _sized(_SUMS.get(left.element, left.element), (left.shape[0], right.shape[1]), at)
    return _made(scope, at, _summed(type, operands[0]), "@", operands)


def construct(scope: Scope, type: Tile | Numeric, at: Position, arguments: Sequence[t.Expr]) -> t.Expr:
    """A tile type fills or converts, and a scalar type converts each cell."""
    builtins.count_arguments(str(type), 1, len(arguments), at)
    value = as_value(arguments[0])
    if isinstance(type, Numeric):
        if type.shape:
            raise error(f"cannot make {type} from {value.type}", at)
        return _made(scope, at, Tile(type.element, _tile(value, str(type)).shape), "convert", [value])
    if not isinstance(value.type, Numeric | Tile) or _joined([t.Expr(at, type), value], f"`{type}`", at) != type.shape:
        raise error(f"cannot make {type} from {value.type}", at)
    return _made(scope, at, type, "convert", [settle(value, type.element)])


def call(scope: Scope, name: str, at: Position, explicit: Sequence[s.Expr], operands: list[t.Expr]) -> t.Expr:
    sizes = [generics.argument(scope, each) for each in explicit]
    if len(sizes) != (name in _SIZED) + (name == "load"):
        hint = f"write `{_SIZED[name]}`" if name in _SIZED else ""
        raise error(f"`{name}` takes {'its sizes' if hint else 'nothing'} in angle brackets", at, hint)
    if name in _REDUCTIONS:
        builtins.count_arguments(name, 1, len(operands), at)
        type = _summed(_tile(operands[0], name), operands[0])
        shape = (type.shape[0], 1) if name.startswith("row") else (1, type.shape[1])
        return _made(scope, at, Tile(type.element, shape), name, operands)
    if name.endswith("_index"):
        builtins.count_arguments(name, 0, len(operands), at)
        return _made(
            scope, at, _sized(scope.body.index, [*sizes, 1][:: 1 if name == "row_index" else -1], at), name, []
        )
    return _access(scope, name, at, sizes, operands)


def _access(scope: Scope, name: str, at: Position, sizes: Sequence[object], operands: list[t.Expr]) -> t.Expr:
    array = operands[0].type if operands else None
    element = array.element if isinstance(array, Array) else None
    if not (
        isinstance(array, Array) and len(array.shape) in (1, 2) and isinstance(element, Numeric) and not element.shape
    ):
        hint = "index its other axes first, as in `x[batch]`" if isinstance(array, Array) and array.shape[2:] else ""
        raise error(f"`{name}` takes an array of scalars with one or two axes first", at, hint)
    rank = len(array.shape)
    builtins.count_arguments(
        name, 1 + rank + (name != "load"), len(operands), at, "give where the tile starts, on each axis"
    )
    corner = [access.integers(scope, each) for each in operands[1 : 1 + rank]]
    if wrong := [each for each in corner if not is_integer(each.type)]:
        raise error(f"a tile starts at integers, not at {wrong[0].type}", wrong[0].at)
    type = _sized(element.element, sizes, at) if name == "load" else _tile(operands[-1], name)
    if rank == 1 and 1 not in type.shape:
        raise error(f"an array with one axis goes with a tile of one row or one column, not {type}", at)
    if name == "load":
        return _made(scope, at, type, name, [operands[0], *corner])
    access.require_writable(operands[0])
    if type.element is not element.element:
        hint = f"there are no implicit conversions: write `{element}({s.written(operands[-1].at)})`"
        raise error(f"expected a tile of {element}, found {type}", operands[-1].at, hint)
    if name == "accumulate" and type.element is BOOL:
        raise error(f"`accumulate` takes numbers, not {type}", at)
    return _made(scope, at, NOTHING, name, [operands[0], *corner, operands[-1]])
