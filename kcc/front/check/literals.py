"""Gives literals the type that their context needs, and makes operands agree.

An expression of literals and untyped constants is checked with a loose scalar type. `settle` then pushes the real one
down to every literal in it, which is why `x * (1 / 2)` is half of a float `x`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from kcc.diagnostics import CompileError, Position, error
from kcc.front import typed as t
from kcc.front.syntax import written
from kcc.front.types import (
    LOOSE,
    LOOSE_FLOAT,
    LOOSE_INT,
    NOTHING,
    AnyType,
    Array,
    Bundle,
    FunctionType,
    Numeric,
    Reference,
    Tuple,
    ValueType,
    as_fixed,
    is_loose,
    scalar_of,
    with_scalar,
)
from kcc.ir.types import BOOL, F32, I32, I64, U64, Type

_ON_BITS = frozenset({"&", "|", "^", "~", "<<", ">>", "popcount", "clz"})


def settle(expr: t.Expr, element: Type) -> t.Expr:
    """The expression with this scalar type, if its own is loose."""
    loose = scalar_of(expr.type)
    if loose not in LOOSE or element in LOOSE:
        return expr
    if element is BOOL:
        raise error(f"expected bool, found the number `{written(expr.at)}`", expr.at, "write `true` or `false`")
    if loose is LOOSE_FLOAT and not element.is_float:
        hint = "there are no implicit conversions: write `f32(...)` around the integer, or use a whole number here"
        raise error(f"expected {element}, found the float `{written(expr.at)}`", expr.at, hint)
    type = with_scalar(expr.type, element)
    match expr:
        case t.Literal():
            _check_fit(expr, element)
            return replace(expr, type=type)
        case t.Deferred():
            return expr.finish(element)
        case t.Apply() if element.is_float and expr.name in _ON_BITS:
            return t.Apply(expr.at, type, "convert", [settle_widely(expr)], constant=expr.constant)
        case t.Apply():
            operands = [settle(operand, element) for operand in expr.operands]
            return t.Apply(expr.at, type, expr.name, operands, constant=all_constant(operands))
        case t.Aggregate():
            parts = [settle(part, element) for part in expr.parts]
            return t.Aggregate(expr.at, type, parts, constant=all_constant(parts))
        case t.Conditional():
            parts = [expr.condition, settle(expr.then, element), settle(expr.otherwise, element)]
            return t.Conditional(expr.at, type, *parts, constant=all_constant(parts))
    assert isinstance(expr, t.Part), expr
    return replace(expr, type=type, base=settle(expr.base, element))


def all_constant(exprs: Sequence[t.Expr]) -> bool:
    return all(expr.constant for expr in exprs)


def _check_fit(literal: t.Literal, type: Type) -> None:
    if type.is_float:
        if isinstance(literal.value, int) and math.isinf(type.coerce(literal.value)):
            hint = "compute in a wider type, and convert the result" if type.bits < 64 else ""
            raise error(f"{literal.value} does not fit in {type}", literal.at, hint)
        return
    highest = type.unsigned.highest if literal.is_bits else type.highest
    if not type.lowest <= literal.value <= highest:
        hint = f"{type} runs from {type.lowest} to {type.highest}; name a wider type, as in `i64({literal.value})`"
        raise error(f"{literal.value} does not fit in {type}", literal.at, hint if type.bits < 64 else "")


def settle_alone(expr: t.Expr) -> t.Expr:
    """With no context, an integer is `i32` and a float is `f32`."""
    if isinstance(expr, t.Aggregate) and isinstance(expr.type, Tuple):
        return make_tuple(expr.at, [settle_alone(part) for part in expr.parts])
    if isinstance(expr, t.Literal):
        expr = replace(expr, is_bits=False)
    return settle(expr, F32 if scalar_of(expr.type) is LOOSE_FLOAT else I32)


def settle_widely(expr: t.Expr) -> t.Expr:
    """For a constant that is only converted, compared or counted with, and so may be any size."""
    if scalar_of(expr.type) is not LOOSE_INT or not expr.constant:
        return settle_alone(expr)
    try:
        return settle(replace(expr, is_bits=False) if isinstance(expr, t.Literal) else expr, I64)
    except CompileError:
        return settle(expr, U64)


def make_tuple(at: Position, parts: list[t.Expr]) -> t.Expr:
    type = Tuple(tuple([value_type(part) for part in parts]))
    return t.Aggregate(at, type, parts, constant=all_constant(parts))


def as_value(expr: t.Expr) -> t.Expr:
    """Refuses what is not a value. An array whose extents are all constants is read as a fixed array."""
    type, text = expr.type, written(expr.at)
    if isinstance(type, Array):
        if fixed := as_fixed(type):
            return t.Whole(expr.at, fixed, expr)
        example = f"{text}[{', '.join('ijklmnop'[: len(type.shape)])}]"
        raise error(f"`{text}` is an array, not a value", expr.at, f"index it, as in `{example}`")
    if isinstance(type, Bundle):
        raise error(f"`{text}` is a bundle, not a value", expr.at, "use one of its members")
    if isinstance(expr, t.Unresolved):
        raise error(f"`{text}` is a function, not a value", expr.at, f"call it: `{text}(...)`")
    if isinstance(type, FunctionType):
        raise escaping(expr.at)
    if type == NOTHING:
        raise error(f"`{text}` returns nothing", expr.at, "a function gives a value only if it has `-> type`")
    return expr


def escaping(at: Position) -> CompileError:
    message = "a function is chosen at build time, so it cannot be stored, returned or computed with"
    return error(message, at, "call it, name it with `let`, or pass it on as an argument")


def value_type(expr: t.Expr) -> ValueType:
    assert not isinstance(expr.type, Reference), expr
    return expr.type


def coerce(expr: t.Expr, wanted: AnyType, role: str = "") -> t.Expr:
    """The expression as a value of exactly this type. `role` says what it is for, as in " for `x`"."""
    expr = as_value(expr)
    if isinstance(expr, t.Aggregate) and isinstance(expr.type, Tuple) and isinstance(wanted, Tuple):
        if len(expr.parts) == len(wanted.items):
            return make_tuple(
                expr.at, [coerce(part, item, role) for part, item in zip(expr.parts, wanted.items, strict=True)]
            )
    elif is_loose(expr.type) and (element := scalar_of(wanted)) and with_scalar(expr.type, element) == wanted:
        return settle(expr, element)
    if expr.type != wanted:
        raise error(f"expected {wanted}{role}, found {expr.type}", expr.at, _how_to_convert(expr, wanted))
    return expr


def _how_to_convert(expr: t.Expr, wanted: AnyType) -> str:
    found, text = expr.type, written(expr.at)
    if not isinstance(found, Numeric) or not isinstance(wanted, Numeric):
        return ""
    if wanted == Numeric(BOOL):
        if found.element is BOOL:
            return "reduce it with `any(...)` or `all(...)`"
        return "" if found.shape else f"compare it, as in `{text} != 0`"
    if found.shape == wanted.shape:
        return f"there are no implicit conversions: write `{wanted}({text})`"
    return "" if found.shape else f"to fill every component, write `{wanted}({text})`"


def common_scalar(operands: Sequence[t.Expr], what: str) -> Type:
    """The one scalar type that these have, which is loose only if all of theirs are."""
    elements = [scalar_of(operand.type) for operand in operands]
    firm = [
        (element, each) for element, each in zip(elements, operands, strict=True) if element and element not in LOOSE
    ]
    if not firm:
        return LOOSE_FLOAT if LOOSE_FLOAT in elements else LOOSE_INT
    element, first = firm[0]
    for other, operand in firm[1:]:
        if other is not element:
            to, culprit = (other, first) if _rank(other) > _rank(element) else (element, operand)
            hint = f"there are no implicit conversions: write `{with_scalar(culprit.type, to)}({written(culprit.at)})`"
            raise error(f"{what} cannot mix {first.type} and {operand.type}", culprit.at, hint)
    return element


def _rank(type: Type) -> tuple[bool, bool, int]:
    return type.is_float, type is not BOOL, type.bits


def agree(operands: Sequence[t.Expr], what: str) -> list[t.Expr]:
    """Values that must all have one type: the arms of `?:`, or the items of an array."""
    operands = [as_value(operand) for operand in operands]
    if all(scalar_of(operand.type) for operand in operands):
        element = common_scalar(operands, what)
        wanted = with_scalar(operands[0].type, element)
        for operand in operands:
            if with_scalar(operand.type, element) != wanted:
                raise error(f"{what} cannot mix {operands[0].type} and {operand.type}", operand.at)
        return [settle(operand, element) for operand in operands]
    firm = settle_alone(
        min(operands, key=lambda operand: sum(leaf.element in LOOSE for leaf in value_type(operand).leaves))
    )
    return [coerce(operand, firm.type) for operand in operands]


def loosest(operands: Sequence[t.Expr]) -> ValueType:
    """The type of values that `agree`."""
    return value_type(next((each for each in operands if scalar_of(each.type) is LOOSE_FLOAT), operands[0]))
