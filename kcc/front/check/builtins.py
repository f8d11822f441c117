"""The types of operators and built-in functions. Most work on each component, and are one row of a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kcc.diagnostics import CompileError, Position, error
from kcc.front import typed as t
from kcc.front.check import access, spelled_types, tiles
from kcc.front.check.literals import all_constant, as_value, coerce, common_scalar, settle, settle_alone, settle_widely
from kcc.front.check.scope import Scope
from kcc.front.syntax import written
from kcc.front.types import LOOSE, LOOSE_FLOAT, LOOSE_INT, NOTHING, Numeric, Tile, is_integer, is_loose, scalar_of
from kcc.ir.ops import ANY, BITS, FLOAT, GROUP_COMBINES, INTEGER, NUMBER, OPS
from kcc.ir.types import BOOL, I64, Type

Shape = tuple[int, ...]
_BOOL = frozenset({"bool"})
_DOMAINS = {FLOAT: "floats", INTEGER: "integers", BITS: "integers or bools", NUMBER: "numbers", _BOOL: "bools"}


def _broadcast(*shapes: Shape) -> Shape | None:
    distinct = set(shapes) - {()}
    return None if len(distinct) > 1 else next(iter(distinct), ())


def _product(left: Shape, right: Shape) -> Shape | None:
    return left[:-1] + right[1:] if left and right and left[-1] == right[0] else None


def _square(result: Callable[[Shape], Shape]) -> Callable[[Shape], Shape | None]:
    return lambda shape: result(shape) if len(shape) == 2 and shape[0] == shape[1] else None


@dataclass(frozen=True)
class _Row:
    arity: int
    domain: frozenset[str]
    shape: Callable[..., Shape | None] = _broadcast
    """The result's shape from the operands', or None if they do not fit."""
    needs: str = "operands of one shape, or scalars"
    gives_bool: bool = False


def _rows(names: str, row: _Row) -> dict[str, _Row]:
    return dict.fromkeys(names.split(), row)


_ROWS = {
    **_rows("+ - * / % ** min max pow", _Row(2, NUMBER)),
    **_rows("& | ^", _Row(2, BITS)),
    **_rows("<< >>", _Row(2, INTEGER)),
    **_rows("== !=", _Row(2, ANY, gives_bool=True)),
    **_rows("< <= > >=", _Row(2, NUMBER, gives_bool=True)),
    **_rows("negate abs sign", _Row(1, NUMBER)),
    **_rows("~ popcount clz", _Row(1, INTEGER)),
    **_rows("floor ceil round trunc fract sqrt rsqrt exp exp2 expm1 log log2 log1p", _Row(1, FLOAT)),
    **_rows("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", _Row(1, FLOAT)),
    **_rows("erf erfc lgamma cbrt log10 sigmoid softplus", _Row(1, FLOAT)),
    **_rows("isnan isinf isfinite", _Row(1, FLOAT, gives_bool=True)),
    **_rows("copysign atan2 hypot _kink _straight_through", _Row(2, FLOAT)),
    **_rows("lerp smoothstep fma mad", _Row(3, FLOAT)),
    **_rows("any all", _Row(1, _BOOL, lambda _: ())),
    **dict.fromkeys(GROUP_COMBINES, _Row(1, NUMBER)),
    "!": _Row(1, _BOOL),
    "detach": _Row(1, ANY),
    "clamp": _Row(3, NUMBER),
    "select": _Row(3, ANY),
    "normalize": _Row(1, FLOAT),
    "length": _Row(1, FLOAT, lambda _: ()),
    "sum": _Row(1, NUMBER, lambda _: ()),
    "@": _Row(2, NUMBER, _product, "vectors or matrices whose inner sizes agree"),
    "dot": _Row(2, NUMBER, lambda a, b: () if a == b else None, "two vectors of one size"),
    "cross": _Row(2, NUMBER, lambda a, b: {(3,): a, (2,): ()}.get(a) if a == b else None, "two vectors of 3 or of 2"),
    "outer": _Row(2, NUMBER, lambda a, b: a + b if len(a) == len(b) == 1 else None, "two vectors"),
    "transpose": _Row(1, ANY, lambda a: a[::-1] if len(a) == 2 else None, "a matrix"),
    "trace": _Row(1, NUMBER, _square(lambda _: ()), "a square matrix"),
    "determinant": _Row(1, NUMBER, _square(lambda _: ()), "a square matrix"),
    "inverse": _Row(1, FLOAT, _square(lambda a: a), "a square matrix"),
    "diag": _Row(1, ANY, lambda a: a + a if len(a) == 1 else (min(a),) if a else None, "a vector or a matrix"),
}
ATOMICS = frozenset({"atomic_sub", *(name for name in OPS if name.startswith("atomic_"))})
OF_LIBRARIES = frozenset({"mad", "_kink", "_straight_through", "_on_cpu", "_pullback"})
"""Only the files that ship with kcc can call these."""
_OTHERS = ("barrier", "assert", "print", "bitcast", "identity", "grad", "jacobian", "unsqueeze")
NAMES = frozenset({*filter(str.isidentifier, _ROWS), *ATOMICS, *_OTHERS}) - OF_LIBRARIES - {"negate"}


def count_arguments(name: str, wanted: int, found: int, at: Position, hint: str = "") -> None:
    if wanted != found:
        raise error(f"`{name}` takes {wanted or 'no'} argument{'s' * (wanted != 1)}, not {found}", at, hint)


def call(scope: Scope, name: str, at: Position, operands: list[t.Expr]) -> t.Expr:
    if name in ("assert", "print"):
        raise error(f"`{name}` is a statement, and has no value", at)
    if name in ATOMICS:
        return _atomic(name, at, operands)
    if name == "barrier":
        count_arguments(name, 0, len(operands), at)
        scope.body.effects.setdefault("group", at)
        return t.Apply(at, NOTHING, name, [])
    while name in ("min", "max") and len(operands) > 2:
        operands = [apply(scope, name, at, operands[:2]), *operands[2:]]
    count_arguments(name, _ROWS[name].arity, len(operands), at)
    return apply(scope, name, at, operands)


def apply(scope: Scope, name: str, at: Position, operands: Sequence[t.Expr]) -> t.Expr:
    row, what = _ROWS[name], "`-`" if name == "negate" else f"`{name}`"
    operands = [as_value(operand) for operand in operands]
    if any(isinstance(operand.type, Tile) for operand in operands):
        is_by_cell = row.shape is _broadcast and name not in (*GROUP_COMBINES, "normalize")
        return tiles.apply(scope, name, at, operands, is_by_cell)
    if scope.mixes_integers and len({each.type for each in operands if _is_firm_integer(each)}) > 1:
        operands = [_widened(each) if _is_firm_integer(each) else each for each in operands]
    types = [_numeric(operand, what) for operand in operands]
    shape = row.shape(*(type.shape for type in types))
    if shape is None:
        found = " and ".join(map(str, types))
        hint = "the matrix product is `@`" if name == "*" and _product(types[0].shape, types[1].shape) else ""
        raise error(
            f"{what} takes {row.needs}, not {found}",
            at,
            "to scale, write `*`" if name == "@" and not all(type.shape for type in types) else hint,
        )
    # The operands that share the result's scalar type are `operands[first:last]`.
    first, last = 0, len(operands)
    if name == "select":
        first, operands[0] = 1, coerce(operands[0], Numeric(BOOL, types[0].shape), " for the condition")
    elif name in ("<<", ">>") or (name == "**" and operands[1].constant and _is_firm_integer(operands[1])):
        _check_domain(what, INTEGER, types[1].element, operands[1])
        last, operands[1] = 1, settle_widely(operands[1])
    element = common_scalar(operands[first:last], what)
    if element is LOOSE_INT and row.domain == FLOAT:
        element = LOOSE_FLOAT
    _check_domain(
        what,
        row.domain,
        element,
        next((each for each in operands[first:last] if scalar_of(each.type) is element), operands[first]),
    )
    if element in LOOSE and (row.gives_bool or name in GROUP_COMBINES):
        element = _alone(element, operands, at)
    operands[first:last] = [settle(operand, element) for operand in operands[first:last]]
    if name in GROUP_COMBINES:
        scope.body.effects.setdefault("group", at)
    if name == "determinant" and not element.is_float and types[0].shape[0] > 4:
        raise error("the determinant of an integer matrix goes up to 4 rows", at, "convert it to floats")
    constant = name not in GROUP_COMBINES and all_constant(operands)
    result = spelled_types.shaped(Numeric(BOOL if row.gives_bool else element, shape), at)
    return t.Apply(at, result, name, operands, constant=constant)


def _alone(element: Type, operands: Sequence[t.Expr], at: Position) -> Type:
    """The type of literals that have only each other for context."""
    try:
        settled = settle_alone(t.Apply(at, Numeric(element), "", list(operands)))
    except CompileError:
        settled = settle_widely(t.Apply(at, Numeric(element), "", list(operands), constant=True))
    return _numeric(settled, "").element


def _is_firm_integer(operand: t.Expr) -> bool:
    return is_integer(operand.type) and not is_loose(operand.type)


def _widened(operand: t.Expr) -> t.Expr:
    return t.Apply(operand.at, Numeric(I64), "convert", [operand], constant=operand.constant)


def _numeric(operand: t.Expr, what: str) -> Numeric:
    if not isinstance(operand.type, Numeric):
        raise error(f"{what} takes scalars, vectors or matrices, not {operand.type}", operand.at, "work on its parts")
    return operand.type


def _check_domain(what: str, domain: frozenset[str], element: Type, operand: t.Expr) -> None:
    if element.kind in domain:
        return
    text, hint = written(operand.at), ""
    if what == "`^`":
        hint = "`^` is exclusive or; a power is `**`"
    elif what == "`~`" and element is BOOL:
        hint = "write `!`"
    elif domain == _BOOL:
        hint = f"compare it, as in `{text} {'==' if what == '`!`' else '!='} 0`"
    elif isinstance(operand.type, Numeric) and not operand.type.shape and not what.startswith("`atomic"):
        hint = f"convert it: `{'f32' if domain == FLOAT else 'i32'}({text})`"
    raise error(f"{what} takes {_DOMAINS[domain]}, not {operand.type}", operand.at, hint)


def _atomic(name: str, at: Position, operands: list[t.Expr]) -> t.Expr:
    count_arguments(
        name, 2 + (name == "atomic_cas"), len(operands), at, f"the cell comes first, as in `{name}(a[i], ...)`"
    )
    target = as_value(operands[0])
    access.require_atomic_target(target, name)
    type = _numeric(target, name)
    _check_domain(f"`{name}`", OPS[name.replace("sub", "add")].domain, type.element, target)
    values = [as_value(operand) for operand in operands[1:]]
    scalar = Numeric(type.element)
    values = [coerce(each, type if isinstance(each.type, Numeric) and each.type.shape else scalar) for each in values]
    return t.Atomic(at, type, name, target, values)
