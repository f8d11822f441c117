"""Checks indexing and members, and whether what they reach may be written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kcc.diagnostics import CompileError, Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import expressions, names, programs
from kcc.front.check.literals import all_constant, as_value, settle, settle_alone
from kcc.front.check.scope import Scope, already_reported
from kcc.front.parse.quoting import quoted
from kcc.front.spelling import did_you_mean
from kcc.front.types import AnyType, Array, Bundle, Fixed, Numeric, Record, Tuple, indexed, is_integer, scalar_of
from kcc.ir.types import BOOL, I32, I64

_COMPONENTS = "xyzw"


def index(scope: Scope, expr: s.Index) -> t.Expr:
    base, *indices = expressions.infer_all(scope, [expr.base, *expr.indices])
    type, label = base.type, quoted(expr.base.at)
    if isinstance(type, Tuple) and len(indices) == 1 and indices[0].constant and is_integer(indices[0].type):
        check_constants(scope, indices, [len(type.items)], label)
        whole = settle_alone(base)
        assert isinstance(whole.type, Tuple)
        number = names.numbers(scope, indices[0])[0] % len(type.items)
        return t.Field(expr.at, whole.type.items[number], whole, number, constant=base.constant)
    if not isinstance(type, Array | Fixed | Numeric) or (isinstance(type, Numeric) and not type.shape):
        hint = "take it apart with `let (a, b) = ...;`" if isinstance(type, Tuple) else ""
        raise error(f"`{label}` is {type}, which cannot be indexed", expr.at, hint)
    indices = [integers(scope, each) for each in indices]
    count = sum(map(width, indices))
    if count > len(type.shape) or (type.shape and not count):
        raise wrong_count(expr, type, count)
    is_sure = check_constants(scope, indices, type.shape, label)
    if not is_sure:
        note_run_time_index(scope, base, expr.at)
    constant = all_constant((base, *indices))
    return t.Index(expr.at, _after(type, count), base, indices, label, constant=constant)


def note_run_time_index(scope: Scope, base: t.Expr, at: Position) -> None:
    if not isinstance(base.type, Array):
        if scope.checker.options.checked:
            scope.body.effects.setdefault("check", at)
        if variable := t.root(base):
            variable.indexed_at_run_time = True


def _after(type: Array | Fixed | Numeric, count: int) -> AnyType:
    if not isinstance(type, Array):
        return indexed(type, count)
    return replace(type, shape=type.shape[count:]) if type.shape[count:] else type.element


def integers(scope: Scope, expr: t.Expr) -> t.Expr:
    type = as_value(expr).type
    if not isinstance(type, Numeric) or not type.element.is_integer or len(type.shape) > 1:
        hint = f"convert it: `i32({s.written(expr.at)})`" if isinstance(type, Numeric) and not type.shape else ""
        raise error(f"an index must be an integer or a vector of integers, not {type}", expr.at, hint)
    if scope.body.index is I64 and expr.constant and all(abs(n) <= I32.highest for n in names.numbers(scope, expr)):
        return settle(expr, I32)
    return settle(expr, scope.body.index)


def width(index: t.Expr) -> int:
    return index.type.shape[0] if isinstance(index.type, Numeric) and index.type.shape else 1


def wrong_count(expr: s.Index, type: Array | Fixed | Numeric, count: int) -> CompileError:
    label, rank = s.written(expr.base.at), len(type.shape)
    hint = f"write `{label}[]`" if not rank else ""
    if rank and count > rank and isinstance(type.element, Numeric) and type.element.shape:
        hint = f"index the element separately, as in `{label}[{', '.join('ijklmnop'[:rank])}][0]`"
    axes = f"{rank or 'no'} {'axis' if rank == 1 else 'axes'}"
    return error(
        f"`{label}` has {axes}, but {count or 'no'} {'index is' if count < 2 else 'indices are'} given", expr.at, hint
    )


def check_constants(scope: Scope, indices: Sequence[t.Expr], shape: Sequence[int | None], label: str) -> bool:
    """Refuse a constant index outside a constant extent. Returns whether all are constants that need no wrapping."""
    axis, is_sure = 0, True
    for index in indices:
        numbers = names.numbers(scope, index) if index.constant else []
        for number, extent in zip(numbers, shape[axis:], strict=False):
            if extent is not None and not -extent <= number < extent:
                raise missing(
                    scope, f"index {number} is out of range for `{label}`, whose extent is {extent}", index.at
                )
        is_sure &= bool(numbers) and min(numbers) >= 0
        axis += width(index)
    return is_sure


def missing(scope: Scope, message: str, at: Position, hint: str = "") -> CompileError:
    return already_reported() if scope.is_dead else error(message, at, hint)


def member(scope: Scope, expr: s.Member) -> t.Expr:
    base = expressions.infer(scope, expr.base)
    type, name, label = base.type, expr.name.text, quoted(expr.base.at)
    known: list[str] = []
    match type:
        case Record(fields=fields):
            if name in fields:
                return t.Field(expr.at, fields[name], base, list(fields).index(name), constant=base.constant)
            known = list(fields)
        case Bundle(contents=contents):
            if name in contents.members:
                inner = contents.members[name].type
                inner = replace(inner, writable=type.writable) if isinstance(inner, Array | Bundle) else inner
                return t.Member(expr.at, inner, base, name)
            if name in contents.dimensions:
                return t.Member(expr.at, Numeric(scope.body.index), base, name)
            known = [*contents.members, *contents.dimensions]
        case Numeric(element=element, shape=(size,)) if set(name) <= set(_COMPONENTS):
            components = [_COMPONENTS.index(letter) for letter in name]
            if max(components) >= size:
                raise missing(scope, f"{type} has no component `{_COMPONENTS[max(components)]}`", expr.name.at)
            if len(name) > 1:
                return t.Swizzle(expr.at, Numeric(element, (len(name),)), base, components, constant=base.constant)
            number = t.Literal(expr.name.at, Numeric(I32), components[0], constant=True)
            return t.Index(expr.at, Numeric(element), base, [number], label, constant=base.constant)
    if isinstance(type, Array | Bundle) and name in programs.COMPANIONS:
        return programs.companion(scope, base, expr)
    hint = did_you_mean(name, known) or _member_hint(type, name, label, known)
    raise error(f"`{label}` is {type}, which has no member `{name}`", expr.name.at, hint)


def _member_hint(type: AnyType, name: str, label: str, known: list[str]) -> str:
    if known:
        return f"it has {', '.join(f'`{each}`' for each in known[:8])}{', ...' if known[8:] else ''}"
    if name in ("shape", "size", "len", "length") and isinstance(type, Array | Fixed):
        return "name the extent in the parameter, as in `x: f32[n]`, and use `n`"
    if isinstance(type, Array | Fixed):
        return f"index it first: `{label}[{', '.join('ijklmnop'[: len(type.shape)])}].{name}`"
    if isinstance(type, Numeric) and len(type.shape) == 2:
        return f"write `transpose({label})`" if name == "T" else f"write `{label}[row, column]`"
    return "a vector's components are `x`, `y`, `z` and `w`" if isinstance(type, Numeric) and type.shape else ""


def require_writable(expr: t.Expr) -> None:
    target = expr
    while isinstance(expr, t.Field | t.Index | t.Slice | t.Whole) and not isinstance(expr.type, Array):
        expr = expr.base
    variable, text = t.root(expr), s.written(expr.at)
    if isinstance(expr.type, Array | Bundle):
        if not expr.type.writable:
            hint = "add `mut` to the parameter that it views"
            if isinstance(expr, t.Companion | t.Detached):
                hint = "copy it into a `var`"
            elif variable and variable.kind != "let":
                hint = f"add `mut` before the type of `{variable.name}`"
            raise error(f"`{text}` is read-only", target.at, hint)
    elif isinstance(expr, t.Swizzle):
        raise error("several components cannot be assigned at once", target.at, "assign each component by itself")
    elif isinstance(expr, t.Member):
        raise error(
            f"`{text}` is passed by value, so it cannot be changed", target.at, "make it an array, such as `f32[]`"
        )
    elif not variable:
        raise error(
            f"`{text}` is {'a constant' if expr.constant else 'not a variable'}, so it cannot be changed", target.at
        )
    elif variable.kind not in ("var", "shared", "reference"):
        what, hint = {
            "let": ("declared with `let`", "declare it with `var`"),
            "parameter": ("a read-only parameter", f"copy it first: `var {text} = {text};`"),
            "index": ("a loop or grid index", "copy it into a `var`, or use `while`"),
            "dimension": ("a dimension", "copy it into a `var`"),
        }[variable.kind]
        raise error(f"`{text}` is {what}, so it cannot be changed", target.at, hint)


def is_writable(expr: t.Expr) -> bool:
    try:
        require_writable(expr)
    except CompileError:
        return False
    return True


def require_atomic_target(expr: t.Expr, name: str) -> None:
    require_writable(expr)
    variable = t.root(expr)
    if variable and variable.kind == "var":
        hint = "only this thread sees a `var`, so plain assignment is enough"
        raise error(f"`{name}` works on a cell of an array argument or of `shared` memory", expr.at, hint)
    if not isinstance(expr.type, Numeric) or (
        scalar_of(expr.type) is BOOL and name[7:] in ("add", "sub", "min", "max")
    ):
        raise error(f"`{name}` does not work on {expr.type}", expr.at)
