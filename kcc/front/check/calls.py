"""Checks what looks like a call: a constructor, a conversion, a built-in or a function."""

from __future__ import annotations

from math import prod

from kcc.diagnostics import CompileError, Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import builtins, expressions, functions, names, spelled_types
from kcc.front.check.literals import all_constant, as_value, coerce, settle, settle_widely
from kcc.front.check.scope import Scope
from kcc.front.types import LOOSE_FLOAT, AnyType, Fixed, Numeric, Record, is_loose, scalar_of
from kcc.ir.types import BOOL, F64, TYPES, Type


def call(scope: Scope, expr: s.Call) -> t.Expr:
    callee, name = expr.callee, expr.callee.text
    explicit = callee.arguments if isinstance(callee, s.Instance) else []
    if name in ("vec", "mat"):
        return _construct(spelled_types.resolve(scope, callee), expr.at, expressions.infer_all(scope, expr.arguments))
    meaning = names.find(scope, name, callee.at, "function")
    if meaning is None and name not in builtins.NAMES and not (name in builtins.OF_LIBRARIES and scope.file.is_library):
        with scope.program.recovering():
            expressions.infer_all(scope, [each for each in expr.arguments if not isinstance(each, s.String)])
        raise names.unknown(scope, name, callee.at, "function")
    arguments = expressions.infer_all(scope, expr.arguments)
    if isinstance(meaning, s.Function):
        return functions.call(scope, meaning, expr.at, explicit, arguments)
    if meaning is None and name == "bitcast":
        return _bitcast(scope, expr.at, explicit, arguments)
    if explicit:
        raise error(f"`{name}` takes nothing in angle brackets", callee.at)
    if isinstance(meaning, AnyType):
        return _construct(meaning, expr.at, arguments)
    return builtins.call(scope, name, expr.at, arguments)


def _construct(type: AnyType, at: Position, arguments: list[t.Expr]) -> t.Expr:
    constant = all_constant(arguments)
    if isinstance(type, Record):
        builtins.count_arguments(
            type.name, len(type.fields), len(arguments), at, f"give {', '.join(type.fields)}, in that order"
        )
        parts = [
            coerce(each, type.fields[name], f" for `{name}`") for name, each in zip(type.fields, arguments, strict=True)
        ]
        return t.Aggregate(at, type, parts, constant=constant)
    if not isinstance(type, Numeric):
        hint = "write its items in brackets: `[1, 2, 3]`" if isinstance(type, Fixed) else ""
        raise error(f"{type} has no constructor", at, hint)
    if not type.shape:
        builtins.count_arguments(str(type), 1, len(arguments), at)
    arguments = [as_value(argument) for argument in arguments]
    shapes = [_shape(argument, type) for argument in arguments]
    if len(arguments) == 1 and shapes[0] in ((), type.shape):
        return t.Apply(at, type, "construct", [_convert(arguments[0], type.element)], constant=constant)
    if not type.shape:
        raise error(
            f"cannot convert {arguments[0].type} to {type}", at, "pick one component, or name a type of the same shape"
        )
    if len(type.shape) == 2 and set(shapes) not in ({()}, {type.shape[1:]}, set()):
        raise error(f"{type} is made of {type.shape[0]} rows of {type.shape[1]}, or of {prod(type.shape)} scalars", at)
    if (count := sum(map(prod, shapes))) != prod(type.shape):
        raise error(f"{type} needs {prod(type.shape)} components, not {count}", at, f"`{type}(0)` sets them all")
    parts = [coerce(each, Numeric(type.element, shape)) for each, shape in zip(arguments, shapes, strict=True)]
    return t.Apply(at, type, "construct", parts, constant=constant)


def _shape(argument: t.Expr, wanted: Numeric) -> tuple[int, ...]:
    if not isinstance(argument.type, Numeric):
        raise error(f"cannot make {wanted} from {argument.type}", argument.at, "give the components one by one")
    return argument.type.shape


def _convert(expr: t.Expr, to: Type) -> t.Expr:
    if is_loose(expr.type):
        expr = _settle_for(expr, to)
    assert isinstance(expr.type, Numeric)
    if expr.type.element is to:
        return expr
    return t.Apply(expr.at, Numeric(to, expr.type.shape), "convert", [expr], constant=expr.constant)


def _settle_for(expr: t.Expr, to: Type) -> t.Expr:
    """A conversion is context for the literals in it, where they can have that type: `f64(0.1)`, but `u8(-1)`."""
    if scalar_of(expr.type) is LOOSE_FLOAT:
        return settle(expr, to if to.is_float else F64)
    try:
        return settle(expr, to)
    except CompileError:
        return settle_widely(expr)


def _bitcast(scope: Scope, at: Position, explicit: list[s.Expr], arguments: list[t.Expr]) -> t.Expr:
    if len(explicit) != 1:
        raise error("`bitcast` needs the type to give", at, "write `bitcast<u32>(x)`")
    builtins.count_arguments("bitcast", 1, len(arguments), at)
    to, value = spelled_types.resolve(scope, explicit[0]), as_value(arguments[0])
    if not isinstance(to, Numeric) or not isinstance(value.type, Numeric) or to.shape not in ((), value.type.shape):
        raise error(f"cannot bitcast {value.type} to {to}", at, "both must be scalars, or have the same shape")
    shape, bits = value.type.shape, to.element.bits
    if scalar_of(value.type) is LOOSE_FLOAT:
        value = settle(value, TYPES[f"f{max(bits, 16)}"])
    value = _convert(value, to.element.unsigned) if is_loose(value.type) else value
    element = scalar_of(value.type)
    if element is None or element.bits != bits or BOOL in (element, to.element):
        raise error(f"cannot bitcast {value.type} to {to}", at, "both must be numbers of the same size")
    return t.Apply(at, Numeric(to.element, shape), "bitcast", [value], constant=value.constant)
