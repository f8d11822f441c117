"""Checks what looks like a call: a constructor, a conversion, a built-in, a function or a launch."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Literal

from kcc.diagnostics import CompileError, Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import (
    arguments,
    builtins,
    closures,
    expressions,
    functions,
    generics,
    names,
    programs,
    spelled_types,
    tiles,
)
from kcc.front.check.literals import all_constant, as_value, coerce, settle, settle_widely
from kcc.front.check.scope import Generics, Scope
from kcc.front.types import (
    LOOSE_FLOAT,
    AnyType,
    Array,
    Bundle,
    Fixed,
    FunctionType,
    Numeric,
    Record,
    Tile,
    is_integer,
    is_loose,
    scalar_of,
)
from kcc.ir.types import BOOL, F64, TYPES, Type

Use = Literal["value", "statement", "loop"]


def call(scope: Scope, expr: s.Call, use: Use = "value") -> t.Expr:
    result = _call(scope, expr, "launch" if use == "statement" and scope.body.is_program else "function")
    text, kind = s.written(expr.callee.at), kind_of(result)
    if kind == "iterator" and use != "loop":
        raise error(f"`{text}` is an iterator, so only a loop can call it", expr.at, f"write `for x in {text}(...)`")
    if kind == "kernel" and not scope.body.is_program:
        raise error(f"`{text}` is a kernel, which only the host or a program can launch", expr.at)
    return result


def kind_of(call: t.Expr) -> s.Kind:
    if isinstance(call, t.Invoke) and isinstance(call.function.type, FunctionType):
        return call.function.type.kind
    return call.callee.kind if isinstance(call, t.Call) else "fn"


def _call(scope: Scope, expr: s.Call, use: str) -> t.Expr:
    callee, name, at = expr.callee, expr.name, expr.at
    if isinstance(callee, s.Member):
        raise error("there are no methods", callee.name.at, f"call a function by its name: `{callee.name.text}(...)`")
    if not name:
        return closures.invoke(scope, expressions.infer(scope, callee), at, arguments.infer(scope, expr.arguments))
    if use == "launch" and (derivative := programs.derivative_launch(scope, expr)):
        return derivative
    explicit = callee.arguments if isinstance(callee, s.Instance) else []
    is_shaped = name in ("vec", "mat") or (name == "tile" and bool(explicit) and not names.find(scope, name, at, use))
    meaning = spelled_types.resolve(scope, callee) if is_shaped else names.find(scope, name, callee.at, use)
    if meaning is None and name in tiles.NAMES:
        return tiles.call(scope, name, at, explicit, arguments.unnamed(name, arguments.infer(scope, expr.arguments)))
    if meaning is None and name not in builtins.NAMES and not (name in builtins.OF_LIBRARIES and scope.file.is_library):
        with scope.checker.recovering():
            arguments.infer(scope, [each for each in expr.arguments if not isinstance(each, s.String)])
        raise names.unknown(scope, name, callee.at, "function")
    if isinstance(meaning, s.Template):
        return _template(scope, meaning, expr, generics.explicit(scope, meaning, explicit, at))
    given = arguments.infer(scope, expr.arguments)
    if meaning is None and name in ("bitcast", "identity"):
        return (_bitcast if name == "bitcast" else _identity)(scope, at, explicit, arguments.unnamed(name, given))
    if explicit and not is_shaped:
        raise error(f"`{name}` takes nothing in angle brackets", callee.at)
    if isinstance(meaning, t.Variable):
        return closures.invoke(scope, t.Read(callee.at, meaning.type, meaning), at, given)
    if isinstance(meaning, AnyType):
        return _construct(scope, meaning, at, given)
    operands = arguments.unnamed(name, given)
    if name in ("grad", "jacobian"):
        return closures.derivative(name, at, operands)
    if name in programs.BUILT_INS:
        return programs.BUILT_INS[name](scope, at, operands)
    if (
        name == "detach"
        and scope.body.is_program
        and len(operands) == 1
        and isinstance(operands[0].type, Array | Bundle)
    ):
        return programs.detached(at, operands[0])
    return builtins.call(scope, name, at, operands)


def _template(scope: Scope, template: s.Template, expr: s.Call, explicit: Generics) -> t.Expr:
    members = [parameter.name for parameter in template.parameters]
    keywords = {generic.name for generic in template.generics}.difference(members)
    picks = [each for each in expr.arguments if isinstance(each, s.Named) and each.name.text in keywords]
    explicit = explicit | {pick.name.text: generics.argument(scope, pick.value) for pick in picks}
    given = arguments.infer(scope, [each for each in expr.arguments if each not in picks])
    if isinstance(template, s.Routine):
        return functions.call(scope, template, expr.at, explicit, given)
    types = {name.text if name else member: x.type for member, (name, x) in zip(members, given, strict=False)}
    types |= {name.text: value.type for name, value in given if name}
    found = generics.infer(template, explicit, list(map(types.get, members)))
    return _construct(scope, spelled_types.instantiate(scope.checker, template, found, expr.at), expr.at, given)


def _construct(scope: Scope, type: AnyType, at: Position, given: Sequence[arguments.Argument]) -> t.Expr:
    if isinstance(type, Bundle):
        return programs.new_bundle(scope, type.contents, at, given)
    if isinstance(type, Tile) or (isinstance(type, Numeric) and any(isinstance(x.type, Tile) for _, x in given)):
        return tiles.construct(scope, type, at, arguments.unnamed(str(type), given))
    if not isinstance(type, Record):
        return _numeric(type, at, arguments.unnamed(str(type), given))
    hint = f"give {', '.join(type.fields)}, in that order"
    values = arguments.arrange(str(type), list(type.fields), type.defaults, given, at, hint)
    parts = [
        coerce(arguments.or_default(value, type.defaults.get(name), at), field, f" for `{name}`")
        for (name, field), value in zip(type.fields.items(), values, strict=True)
    ]
    return t.Aggregate(at, type, parts, constant=all_constant(parts))


def _numeric(type: AnyType, at: Position, arguments: list[t.Expr]) -> t.Expr:
    constant = all_constant(arguments)
    if not isinstance(type, Numeric):
        hint = "write its items in brackets: `[1, 2, 3]`" if isinstance(type, Fixed) else ""
        raise error(f"{type} has no constructor", at, hint)
    if not type.shape:
        builtins.count_arguments(str(type), 1, len(arguments), at)
    arguments = [_unpacked(as_value(argument)) for argument in arguments]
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


def _unpacked(argument: t.Expr) -> t.Expr:
    """A fixed array of scalars, such as a slice, may stand for a vector or a matrix."""
    type = argument.type
    if isinstance(type, Fixed) and isinstance(type.element, Numeric) and len(shape := type.leaves[0].shape) <= 2:
        return t.Whole(argument.at, Numeric(type.element.element, shape), argument, constant=argument.constant)
    return argument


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


def _identity(scope: Scope, at: Position, explicit: list[s.Expr], operands: list[t.Expr]) -> t.Expr:
    """Checks `identity`. Given only a size, it takes its scalar type from context, as a literal does."""
    sizes = [names.numbers(scope, each)[0] for each in operands if each.constant and is_integer(each.type)]
    match [*(generics.argument(scope, each) for each in explicit), *sizes] if len(sizes) == len(operands) else []:
        case [int(size)] if size > 0:
            element = LOOSE_FLOAT
        case [Numeric(element, ()), int(size)] if size > 0:
            pass
        case [Numeric(element, (size, columns))] if size == columns:
            pass
        case _:
            hint = "write `identity<mat3>()`, `identity<f64, 3>()` or `identity(3)`"
            raise error("`identity` needs a square matrix type, or a constant size", at, hint)
    one = t.Literal(at, Numeric(element), 1, constant=True)
    ones = t.Apply(at, Numeric(element, (size,)), "construct", [one], constant=True)
    return builtins.apply(scope, "diag", at, [ones])
