"""Checks slices, and finds those whose length is a constant, as that of `x[3 * i..3 * i + 3]` is."""

from __future__ import annotations

from collections.abc import Hashable

from kcc.analysis.linear import Linear, number, unknown
from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import access, expressions, names
from kcc.front.check.literals import all_constant, settle_alone
from kcc.front.check.scope import Scope
from kcc.front.parse.quoting import quoted
from kcc.front.types import AnyType, Array, Fixed, Numeric, is_integer


def check(scope: Scope, expr: s.Index) -> t.Expr:
    base, label = expressions.infer(scope, expr.base), quoted(expr.base.at)
    type = base.type
    if not isinstance(type, Array | Fixed | Numeric) or not type.shape:
        raise error(f"`{label}` is {type}, which cannot be sliced", expr.at)
    cuts: list[t.Expr | t.Span] = []
    lengths: list[int | None] = []
    used, axis = list[t.Expr](), 0
    for spelled in expr.indices:
        if axis >= len(type.shape):
            raise access.wrong_count(expr, type, axis + len(expr.indices) - len(cuts))
        if isinstance(spelled, s.Slice):
            cuts.append(span := _span(scope, spelled, type.shape[axis], label))
            used += filter(None, (span.start, span.stop))
            lengths.append(span.length)
            axis += 1
        else:
            cuts.append(index := access.integers(scope, expressions.infer(scope, spelled)))
            access.check_constants(scope, [index], type.shape[axis:], label)
            used.append(index)
            axis += access.width(index)
    if axis > len(type.shape):
        raise access.wrong_count(expr, type, axis)
    if not all_constant(used) or any(names.numbers(scope, each)[0] < 0 for each in used):
        access.note_run_time_index(scope, base, expr.at)
    shape = (*lengths, *type.shape[axis:])
    base = settle_alone(base) if None in shape else base
    constant = all_constant((base, *used))
    return t.Slice(expr.at, _sliced_type(base, shape, expr.at), base, cuts, label, constant=constant)


def _sliced_type(base: t.Expr, shape: tuple[int | None, ...], at: Position) -> AnyType:
    type, known = base.type, tuple(length for length in shape if length)
    if isinstance(type, Array):
        return Array(type.element, shape, type.writable)
    assert isinstance(type, Fixed | Numeric)
    if known == shape:
        return Fixed(type.element, known) if isinstance(type, Fixed) else Numeric(type.element, known)
    if isinstance(type, Fixed):
        return Array(type.element, shape, access.is_writable(base))
    raise error(f"a slice of {type} needs a constant length, of at least 1", at, "write it as `k..k + 2`, say")


def _span(scope: Scope, spelled: s.Slice, extent: int | None, label: str) -> t.Span:
    start, stop = (_bound(scope, bound) if bound else None for bound in (spelled.start, spelled.stop))
    ends: list[Linear] = []
    for bound, otherwise in ((start, number(0)), (stop, unknown("extent") if extent is None else number(extent))):
        form = _linear(scope, bound) if bound else otherwise
        if bound and bound.constant and extent is not None and abs(form.constant) > extent:
            message = f"the bound {form.constant} is out of range for `{label}`, whose extent is {extent}"
            raise access.missing(scope, message, bound.at)
        if not form.terms and form.constant < 0:
            form += unknown("extent") if extent is None else extent
        ends.append(form)
    length = ends[1] - ends[0]
    return t.Span(start, stop, None if length.terms else max(length.constant, 0))


def _bound(scope: Scope, spelled: s.Expr) -> t.Expr:
    bound = expressions.infer(scope, spelled)
    if not is_integer(bound.type):
        raise error(f"a slice's bound must be an integer, not {bound.type}", spelled.at)
    return access.integers(scope, bound)


def _linear(scope: Scope, expr: t.Expr) -> Linear:
    if expr.constant:
        return number(names.numbers(scope, expr)[0])
    if isinstance(expr, t.Apply) and expr.name in ("+", "-", "*"):
        left, right = (_linear(scope, operand) for operand in expr.operands)
        if form := left + right if expr.name == "+" else left - right if expr.name == "-" else left.times(right):
            return form
    return unknown(_key(expr))


def _key(expr: t.Expr) -> Hashable:
    """Equal for two expressions that are written alike and call no function."""
    match expr:
        case t.Read(variable=key) | t.Literal(value=key) | t.Known(scalars=key):
            return key
        case t.Apply(name=name, operands=operands):
            return name, expr.type, *map(_key, operands)
        case t.Index(base=base, indices=indices):
            return "index", _key(base), *map(_key, indices)
        case t.Member(base=base, name=name) | t.Field(base=base, number=name):
            return "member", _key(base), name
    return expr
