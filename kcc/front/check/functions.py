"""Checks calls to functions, and each function's body once for every choice of generics and argument types.

A program calls a kernel, or another program, in the same way.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kcc import limits
from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import arguments, expressions, generics, kernels, parameters, rules, spelled_types, statements
from kcc.front.check.literals import all_constant, settle_widely
from kcc.front.check.scope import BROKEN, Body, Broken, Checker, Frame, Generics, Scope, already_reported
from kcc.front.types import (
    LOOSE_FLOAT,
    LOOSE_INT,
    NOTHING,
    AnyType,
    Array,
    Fixed,
    Numeric,
    ValueType,
    is_integer,
    is_loose,
    with_scalar,
)
from kcc.ir.types import F32, I32, Type


def call(
    scope: Scope, function: s.Routine, at: Position, explicit: Generics, given: Sequence[arguments.Argument]
) -> t.Expr:
    if isinstance(function, s.Kernel) and (mode := rules.mode_of(function)):
        raise error(f"`{function.name}` is an `@{mode}` rule, so it cannot be launched", at, "move its work elsewhere")
    listed = ", ".join(f"{each.name}: {s.written(each.type.at)}" for each in function.parameters)
    names, optional = [x.name for x in function.parameters], [x.name for x in function.parameters if x.default]
    values = arguments.arrange(function.name, names, optional, given, at, f"it is `{function.name}({listed})`")
    found = generics.infer(function, explicit, [value.type if value else None for value in values])
    name = function.result.text if isinstance(function.result, s.Name) and function.kind == "fn" else ""
    if isinstance(loose := found.get(name), Numeric) and is_loose(loose):
        # Only literals constrain the result's type, so the context of the call may choose it.
        generic = next(each for each in function.generics if each.name == name)
        usual = generics.firm(loose, generics.choices(scope.checker.scope_of(function), generic))
        if element := {F32: LOOSE_FLOAT, I32: LOOSE_INT}.get(usual.leaves[0].element):

            def finish(element: Type) -> t.Expr:
                return _call(scope, function, at, found | {name: with_scalar(loose, element)}, values)

            return t.Deferred(at, with_scalar(loose, element), finish)
    return _call(scope, function, at, found, values)


def _call(scope: Scope, function: s.Routine, at: Position, found: Generics, values: list[t.Expr | None]) -> t.Expr:
    checker = scope.checker
    chosen = generics.complete(checker.scope_of(function), function, found, [x.type if x else None for x in values], at)
    frame = Frame(function, chosen, at)
    declared = signature(checker, frame)
    passed = [
        arguments.passed(arguments.or_default(value, default, at), parameter, function.kind == "kernel")
        for value, default, parameter in zip(values, declared.defaults, declared.taken, strict=True)
    ]
    given = [argument for argument, _ in passed]
    instance = instantiate(checker, frame, [type for _, type in passed], scope.body.index)
    for argument, parameter in zip(given, instance.parameters, strict=True):
        if parameter.kind == "reference" and parameter.indexed_at_run_time and (variable := t.root(argument)):
            variable.indexed_at_run_time = True
    count_inlined(scope.body, instance, at)
    # The compiler runs a constant call, so it must be sure to end.
    constant = instance.kind == "fn" and not instance.has_loops and not instance.effects and all_constant(given)
    return t.Call(at, instance.result, instance, given, constant=constant)


def count_inlined(body: Body, instance: t.Instance, at: Position) -> None:
    if not instance.has_rule:
        body.effects = instance.effects | body.effects
    body.has_loops |= instance.has_loops
    body.size += instance.size
    body.call_depth = max(body.call_depth, instance.depth + 1)
    if body.call_depth > limits.NESTING:
        raise _too_deep(at)
    if body.size > limits.OPERATIONS:
        body.size = 0
        raise error(
            f"with its calls inlined, this has more than the limit of {limits.OPERATIONS:,} operations",
            at,
            "call it from a loop",
        )


def _too_deep(at: Position | None) -> Exception:
    return error(f"calls nest more than {limits.NESTING} deep", at)


def signature(checker: Checker, frame: Frame) -> parameters.Declared:
    key = (frame.routine, *frame.generics.values())
    if key not in checker.signatures:
        scope = checker.scope_of(frame.routine)
        generics.define(scope, frame.routine, frame.generics)
        with checker.inside(frame):
            spelled_types.distinct(scope, frame.routine.generics)
            declared, is_sound = parameters.declare(scope, frame.routine.parameters)
        if not is_sound:
            raise already_reported()
        checker.signatures[key] = declared
    return checker.signatures[key]


def instantiate(checker: Checker, frame: Frame, types: Sequence[AnyType], index: Type) -> t.Instance:
    function = frame.routine
    assert isinstance(function, s.Routine)
    index = kernels.index_of(function) if isinstance(function, s.Kernel) else index
    if callers := [number for number, outer in enumerate(checker.frames) if outer.routine is function]:
        cycle = " calls ".join(f"`{each.routine.name}`" for each in [*checker.frames[callers[0] :], frame])
        hint = "write a loop" + ", with a fixed array as its stack" * isinstance(function, s.Function)
        raise error(f"there is no recursion, but {cycle}", frame.called_at, hint)
    key = (function, index, *frame.generics.values(), *types)
    if key not in checker.instances:
        if len(checker.frames) > limits.NESTING:
            raise _too_deep(frame.called_at)
        if len(checker.instances) >= limits.INSTANCES:
            raise error(f"functions are called with more than {limits.INSTANCES:,} choices of types", frame.called_at)
        checker.used.add(function)
        declared = signature(checker, frame)
        with checker.inside(frame):
            scope = checker.scope_of(function, index)
            generics.define(scope, function, frame.generics)
            instance = check_body(scope, function, declared, types)
        checker.instances[key] = instance
        rules.attach_later(checker, frame, instance, index)
    return checker.instances[key]


def check_body(
    scope: Scope, function: s.Routine, declared: parameters.Declared, types: Sequence[AnyType]
) -> t.Instance:
    checker, body = scope.checker, scope.body
    parameters.define_dimensions(scope, declared)
    variables = []
    for parameter, type in zip(declared.parameters, types, strict=True):
        kind: t.VariableKind = "reference" if "mut" in parameter.qualifiers else "parameter"
        is_named = isinstance(type, Array | Fixed) and not isinstance(parameter.type, s.Index)
        is_fixed_array = is_named and function.kind != "kernel"
        variables.append(t.Variable(parameter.name, type, kind, parameter.at, is_fixed_array=is_fixed_array))
        scope.define(parameter.name, variables[-1])
    extents: list[t.Extent] = []
    with checker.recovering():
        extents = _extents(replace(scope, mixes_integers=function.kind == "kernel"), declared)
    body.result = BROKEN
    with checker.recovering():
        body.result = spelled_types.value_type(scope, function.result) if function.result else NOTHING
    result = body.result
    if function.kind == "iterator":
        body.result, body.yields = NOTHING, result
    if isinstance(function, s.Kernel):
        block = kernels.host_body(scope, function, declared, variables)
    else:
        block = statements.block(scope, function.body)
    if isinstance(result, Broken):
        raise already_reported()
    if body.result != NOTHING and not block.ends:
        with checker.recovering():
            message = f"`{function.name}` can reach its end without returning {result}"
            raise error(message, function.body.end, "add a `return`")
    detached = ["nograd" in parameter.qualifiers for parameter in declared.parameters]
    return instance_of(function.name, function.at, function.kind, body, variables, extents, detached, result, block)


def instance_of(
    name: str,
    at: Position,
    kind: s.Kind,
    body: Body,
    variables: list[t.Variable],
    extents: list[t.Extent],
    detached: list[bool],
    result: ValueType,
    block: t.Block,
) -> t.Instance:
    found = body.effects, body.has_loops, body.size, body.call_depth
    return t.Instance(name, at, variables, extents, detached, result, block, *found, kind, body.attributes)


def _extents(scope: Scope, declared: parameters.Declared) -> list[t.Extent]:
    """The extents of the array parameters: first those that bind a dimension, then those that are only checked."""
    binding, compared = [], []
    for number, (parameter, type) in enumerate(zip(declared.parameters, declared.types, strict=True)):
        for axis, size in enumerate(type.shape if isinstance(type, Array) else ()):
            if size is not None:
                compared.append(t.Extent(number, axis, t.Literal(parameter.at, Numeric(scope.body.index), size)))
            elif (spelled := parameters.extents_of(parameter)[axis]) in declared.binders:
                name, offset = declared.binders[spelled]
                dimension = scope.names[name]
                assert isinstance(dimension, t.Variable)
                binding.append(t.Extent(number, axis, dimension, offset))
            elif not parameters.is_wildcard(spelled):
                compared.append(t.Extent(number, axis, integer(scope, spelled, "an extent")))
    return binding + compared


def integer(scope: Scope, spelled: s.Expr, what: str) -> t.Expr:
    value = settle_widely(expressions.infer(scope, spelled))
    if not is_integer(value.type):
        raise error(f"{what} must be an integer, not {value.type}", spelled.at)
    return value


def check_alone(checker: Checker, function: s.Routine, index: Type) -> t.Instance:
    """Checks a function for the types that it declares, and a guess at any generics."""
    frame = Frame(function, generics.guess(checker.scope_of(function), function), None)
    return instantiate(checker, frame, signature(checker, frame).types, index)
