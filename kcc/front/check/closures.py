"""Checks functions as values: those with no name, names that are passed on, `grad` and `jacobian`, and their calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import arguments, builtins, calls, functions, literals, parameters, spelled_types
from kcc.front.check.scope import Frame, Scope, already_reported
from kcc.front.types import (
    LOOSE,
    NOTHING,
    AnyType,
    Array,
    FunctionType,
    Numeric,
    Parameter,
    Reference,
    Tuple,
    ValueType,
    as_fixed,
    has_floats,
    scalar_of,
)
from kcc.ir.types import F32

_OPEN = FunctionType("fn", None, NOTHING)
_USES: dict[s.Kind, calls.Use] = {"fn": "value", "iterator": "loop", "kernel": "statement"}


def anonymous(scope: Scope, expr: s.Lambda) -> t.Expr:
    inner, routine = scope.enclosed(), expr.routine
    if routine.kind == "kernel" and not scope.body.is_program:
        raise error("only a program can make a kernel", expr.at, "write `fn(...) { ... }` for code inside a kernel")
    for default in filter(None, (parameter.default for parameter in routine.parameters)):
        raise error("a function with no name has no defaults", default.at)
    declared, is_sound = parameters.declare(inner, routine.parameters)
    if not is_sound:
        raise already_reported()
    return _closure(scope, expr.at, functions.check_body(inner, routine, declared, declared.types), declared.taken)


def _closure(scope: Scope, at: Position, instance: t.Instance, taken: tuple[Parameter, ...]) -> t.Expr:
    functions.count_inlined(scope.body, instance, at)
    return t.Closure(at, FunctionType(instance.kind, taken, instance.result), instance)


def named(scope: Scope, name: s.Name, routine: s.Routine | None) -> t.Expr:
    """The name of a function, a kernel or a built-in. It stands for a function with no name that only calls it."""
    type = _OPEN
    if routine and not routine.generics:
        taken = functions.signature(scope.checker, Frame(routine, {}, name.at)).taken
        own = scope.checker.scope_of(routine)
        result = spelled_types.value_type(own, routine.result) if routine.result else NOTHING
        type = FunctionType(routine.kind, taken, result)
    return t.Unresolved(name.at, type, lambda *wanted: _forwarder(scope, name, *wanted))


def _forwarder(
    scope: Scope, name: s.Name, kind: s.Kind, taken: tuple[Parameter, ...], result: ValueType | None
) -> t.Expr:
    inner, at, variables = scope.enclosed(), name.at, []
    inner.body.is_program = kind == "kernel"
    for number, parameter in enumerate(taken):
        variables.append(
            t.Variable(parameter.name, parameter.type, "reference" if parameter.is_mut else "parameter", at)
        )
        inner.define(f"#{number}", variables[-1])
    call = s.Call(at, name, [s.Name(at, f"#{number}") for number in range(len(taken))])
    value = calls.call(inner, call, _USES[kind])
    if kind != calls.kind_of(value):
        raise error(f"expected {FunctionType(kind, taken, result or NOTHING)}, found `{name.text}`", at)
    if kind == "fn":
        value = literals.coerce(value, result) if result and result != NOTHING else literals.settle_alone(value)
    result, exits = literals.value_type(value), frozenset({"yield" if kind == "iterator" else "return"})
    statement: t.Statement = t.Exit(at, "return", value, exits=exits, ends=True)
    if kind == "iterator":
        item = t.Variable("item", result, "let", at)
        body = t.Block(at, [t.Yield(at, t.Read(at, result, item), exits=exits)], exits=exits)
        statement = t.Each(at, item, value, body, exits=exits)
    elif result == NOTHING:
        statement = t.Evaluate(at, value)
    block, detached = t.Block(at, [statement], exits=statement.exits), [False] * len(taken)
    instance = functions.instance_of(name.text, at, kind, inner.body, variables, [], detached, result, block)
    return _closure(scope, at, instance, taken)


def resolved(function: t.Expr) -> t.Expr:
    """Resolve a function value with the parameter and result types that it declares itself."""
    if not isinstance(function, t.Unresolved):
        return function
    assert isinstance(function.type, FunctionType)
    if function.type.parameters is None:
        text = s.written(function.at)
        hint = f"call it, or give it types: `fn(x: f32) -> f32 {{ return {text}(x); }}`"
        raise error(f"`{text}` is a function of many types, not a value", function.at, hint)
    return function.resolve(function.type.kind, function.type.parameters, function.type.result)


def coerce(function: t.Expr, wanted: FunctionType, role: str) -> t.Expr:
    assert wanted.parameters is not None
    if isinstance(function, t.Unresolved):
        function = function.resolve(wanted.kind, wanted.parameters, wanted.result)
    type = function.type
    if isinstance(type, FunctionType) and (type.kind, type.result) == (wanted.kind, wanted.result):
        own = type.parameters or ()
        if len(own) == len(wanted.parameters) and all(map(_takes, own, wanted.parameters)):
            return function
    raise error(f"expected {wanted}{role}, found {type}", function.at)


def _takes(own: Parameter, given: Parameter) -> bool:
    if isinstance(own.type, Array) and isinstance(given.type, Array):
        return arguments.fits(given.type, own.type) and given.is_mut >= own.is_mut
    return own == given


def invoke(scope: Scope, function: t.Expr, at: Position, given: Sequence[arguments.Argument]) -> t.Expr:
    text = s.written(function.at)
    if not isinstance(function.type, FunctionType):
        hint = f"to multiply, write `{text} * (...)`" * isinstance(function.type, Numeric)
        raise error(f"`{text}` is {function.type}, which cannot be called", at, hint)
    if isinstance(function, t.Unresolved):
        taken = function.type.parameters or _parameters_for(arguments.unnamed(text, given))
        function = function.resolve(function.type.kind, taken[: len(given)], None)
    type = function.type
    assert isinstance(type, FunctionType) and type.parameters is not None
    values = arguments.arrange(text, [each.name for each in type.parameters], (), given, at, f"it is `{type}`")
    pairs = zip(filter(None, values), type.parameters, strict=True)
    passed = [arguments.passed(value, parameter, type.kind == "kernel")[0] for value, parameter in pairs]
    return t.Invoke(at, type.result, function, passed)


def _parameters_for(values: Sequence[t.Expr]) -> tuple[Parameter, ...]:
    """A literal takes the type of a float beside it."""
    elements = (scalar_of(value.type) for value in values)
    element = next((each for each in elements if each and each.is_float and each not in LOOSE), F32)
    return tuple(Parameter(literals.settle(literals.as_value(value), element).type) for value in values)


def derivative(name: str, at: Position, operands: Sequence[t.Expr]) -> t.Expr:
    builtins.count_arguments(name, 1, len(operands), at, f"write `{name}(f)(x)`")
    (function,) = operands
    if not isinstance(function.type, FunctionType) or function.type.kind != "fn":
        raise error(f"`{name}` takes a function, not {function.type}", function.at, f"write `{name}(f)(x)`")
    type = _OPEN if function.type.parameters is None else _derivative_type(name, function.type, function.at)
    if isinstance(function, t.Unresolved):
        resolve = function.resolve
        return t.Unresolved(at, type, lambda _, taken, __: derivative(name, at, [resolve("fn", taken, None)]))
    return t.Derivative(at, type, name, function)


def _derivative_type(name: str, type: FunctionType, at: Position) -> FunctionType:
    assert type.parameters is not None
    values, result = [_value_type(name, parameter, at) for parameter in type.parameters], type.result
    taken = tuple(replace(parameter, type=value) for parameter, value in zip(type.parameters, values, strict=True))
    if name == "jacobian":
        match *values, result:
            case Numeric(element, (columns,)), Numeric(own, (rows,)) if element.is_float and own.is_float:
                return FunctionType("fn", taken, spelled_types.shaped(Numeric(element, (rows, columns)), at))
        raise error(f"`jacobian` takes a function from one vector of floats to another, not {type}", at)
    if not isinstance(result, Numeric) or result.shape or not result.element.is_float:
        raise error(f"`grad` takes a function that returns one float, not {type}", at, "for a vector, use `jacobian`")
    if not any(map(has_floats, values)):
        raise error(f"`grad` takes a function of floats, not {type}", at)
    return FunctionType("fn", taken, values[0] if len(values) == 1 else Tuple(tuple(values)))


def _value_type(name: str, parameter: Parameter, at: Position) -> ValueType:
    type: AnyType | None = as_fixed(parameter.type) if isinstance(parameter.type, Array) else parameter.type
    if type is None or isinstance(type, Reference) or parameter.is_mut:
        hint = f"pass the rest from around it: `{name}(fn(x: f32) -> f32 {{ return f(x, ...); }})`"
        raise error(f"`{name}` takes a function of values, and `{parameter.name}` is not one", at, hint)
    return type
