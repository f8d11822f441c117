"""Goes between integer values and launch expressions, and compares extents."""

from __future__ import annotations

from collections.abc import Callable

from kcc.analysis.linear import Linear, number, unknown
from kcc.diagnostics import error
from kcc.front.lower import statements
from kcc.front.lower.emitter import Emitter
from kcc.ir import expr as launch
from kcc.ir import idioms
from kcc.ir.builder import TRUE
from kcc.ir.nodes import Site, Value, const, launch_expr
from kcc.ir.types import I64

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "floordiv": "/", "mod": "%", "min": "min", "max": "max"}
_CODES = {symbol: code for code, symbol in _SYMBOLS.items()} | {
    "<<": "shl",
    ">>": "shr",
    "&": "and",
    "|": "or",
    "^": "xor",
}
_DEEPEST = 7


def unwidened(value: Value) -> Value:
    """The value before any conversion that could not change it."""
    while value.op and value.op.code == "convert" and (source := value.op.args[0]).type.is_integer:
        if (
            not value.type.is_integer
            or not value.type.lowest <= source.type.lowest <= source.type.highest <= value.type.highest
        ):
            break
        value = source
    return value


def exact(b: Emitter, value: Value, depth: int = _DEEPEST) -> Value:
    """A size in 64 bits, so that its sums and products have not wrapped."""
    op = unwidened(value).op
    if op and depth and op.code in ("add", "sub", "mul") and op.result.type.is_signed:
        return b.op(op.code, *(exact(b, arg, depth - 1) for arg in op.args))
    return b.convert(value, I64)


def as_expression(value: Value, depth: int = _DEEPEST) -> launch.Expr | None:
    """The value as a launch expression, or None if it cannot be written as one."""
    value = unwidened(value)
    if not (op := value.op):
        return launch_expr(value)
    if op.code not in _SYMBOLS or not depth or not value.type.is_signed:
        return None
    left, right = (as_expression(arg, depth - 1) for arg in op.args)
    return None if left is None or right is None else launch.combine(_SYMBOLS[op.code], left, right)


def as_value(b: Emitter, expr: launch.Expr, look_up: Callable[[launch.Expr], Value]) -> Value:
    if parts := launch.operation(expr):
        return b.op(_CODES[parts[0]], as_value(b, parts[1], look_up), as_value(b, parts[2], look_up))
    return const(I64, expr) if isinstance(expr, int) else b.convert(look_up(expr), I64)


def linear(value: Value | launch.Expr, depth: int = _DEEPEST) -> Linear:
    parts: tuple[str, Value | launch.Expr, Value | launch.Expr] | None = None
    if isinstance(value, Value):
        value = unwidened(value)
        if (known := as_expression(value)) is not None:
            value = known
        elif value.op and value.op.code in _SYMBOLS:
            parts = _SYMBOLS[value.op.code], value.op.args[0], value.op.args[1]
    if isinstance(value, int):
        return number(value)
    parts = parts if isinstance(value, Value) else launch.operation(value)
    if parts and depth and parts[0] in ("+", "-", "*"):
        left, right = linear(parts[1], depth - 1), linear(parts[2], depth - 1)
        if form := left + right if parts[0] == "+" else left - right if parts[0] == "-" else left.times(right):
            return form
    return unknown(value)


def require_equal(b: Emitter, actual: Value, wanted: Value, owner: str, what: str) -> None:
    """An error now if the two are sure to differ, and otherwise a check, unless they are sure to agree."""
    actual, wanted = idioms.widest(b, actual, wanted)
    have, gap = linear(actual), linear(actual) - linear(wanted)
    if not gap.terms and gap.constant and not have.terms:
        raise error(f"{owner} needs {what} to be {have.constant - gap.constant} long, not {have.constant}", b.position)
    if not b.is_host:
        if actual is not wanted:
            statements.require(b, b.eq(actual, wanted), f"{what} does not have the extent that {owner} declares")
    elif gap.terms:
        _require(b, b.eq(actual, wanted), (f"{owner} needs {what} to be ", " long, not ", ""), wanted, actual)
    elif gap.constant:
        amount = f"{abs(gap.constant)} {'longer' if gap.constant > 0 else 'shorter'}"
        raise error(
            f"{what} is {amount} than {owner} needs", b.position, "declare it with that extent, or pass a slice"
        )


def require_size(b: Emitter, extent: Value, name: str) -> None:
    """Requires a new array's extent to be non-negative and to fit the program's index type."""
    fits = b.and_(b.le(0, extent), b.le(extent, min(b.index.highest, extent.type.highest)))
    _require(b, fits, (f"`{name}` cannot have an extent of ", ""), extent)


def _require(b: Emitter, condition: Value, text: tuple[str, ...], *values: Value) -> None:
    if condition is not TRUE:
        with b.when(b.not_(condition)):
            b.report("fault", Site("extent", b.position, text), values)
