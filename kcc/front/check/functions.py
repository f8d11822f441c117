"""Checks calls to functions, and each function's body once for every choice of generics and argument types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kcc import limits
from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import access, builtins, expressions, generics, parameters, rules, spelled_types, statements
from kcc.front.check.literals import all_constant, coerce, settle, settle_widely
from kcc.front.check.parameters import Declared
from kcc.front.check.scope import BROKEN, Broken, Frame, Generics, Program, Scope, already_reported
from kcc.front.types import (
    LOOSE_FLOAT,
    LOOSE_INT,
    NOTHING,
    AnyType,
    Array,
    Bundle,
    Fixed,
    Numeric,
    is_integer,
    is_loose,
    scalar_of,
    with_scalar,
)
from kcc.ir.types import F32, I32, Type


def call(scope: Scope, function: s.Function, at: Position, explicit: list[s.Expr], arguments: list[t.Expr]) -> t.Expr:
    listed = ", ".join(f"{each.name}: {s.written(each.type.at)}" for each in function.parameters)
    form = f"it is `{function.name}({listed})`"
    builtins.count_arguments(function.name, len(function.parameters), len(arguments), at, form)
    if len(explicit) > len(function.generics):
        raise error(f"`{function.name}` has {len(function.generics) or 'no'} generics, not {len(explicit)}", at)
    given = {
        generic.name: generics.argument(scope, each) for generic, each in zip(function.generics, explicit, strict=False)
    }
    found = generics.infer(function, given, [argument.type for argument in arguments])
    name = function.result.text if isinstance(function.result, s.Name) else ""
    if isinstance(loose := found.get(name), Numeric) and is_loose(loose):
        # Only literals speak for the result's type, so the context of the call may choose it.
        generic = next(each for each in function.generics if each.name == name)
        usual = generics.firm(loose, generics.choices(scope.program.scope_of(function), generic))
        if element := {F32: LOOSE_FLOAT, I32: LOOSE_INT}.get(usual.leaves[0].element):

            def finish(element: Type) -> t.Expr:
                return _call(scope, function, at, found | {name: with_scalar(loose, element)}, arguments)

            return t.Deferred(at, with_scalar(loose, element), finish)
    return _call(scope, function, at, found, arguments)


def _call(scope: Scope, function: s.Function, at: Position, found: Generics, arguments: list[t.Expr]) -> t.Expr:
    program, body = scope.program, scope.body
    chosen = generics.complete(program.scope_of(function), function, found, [each.type for each in arguments], at)
    frame = Frame(function, chosen, at)
    declared = signature(program, frame)
    passed = [_pass(*triple) for triple in zip(arguments, declared.parameters, declared.types, strict=True)]
    arguments = [argument for argument, _ in passed]
    instance = instantiate(program, frame, [type for _, type in passed], body.index)
    for argument, parameter in zip(arguments, instance.parameters, strict=True):
        if parameter.kind == "reference" and parameter.indexed_at_run_time and (variable := t.root(argument)):
            variable.indexed_at_run_time = True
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
    # The compiler runs a constant call, so it must be sure to end.
    constant = not instance.has_loops and not instance.effects and all_constant(arguments)
    return t.Call(at, instance.result, instance, arguments, constant=constant)


def _too_deep(at: Position | None) -> Exception:
    return error(f"calls nest more than {limits.NESTING} deep", at)


def signature(program: Program, frame: Frame) -> Declared:
    key = (frame.routine, *frame.generics.values())
    if key not in program.signatures:
        scope = program.scope_of(frame.routine)
        generics.define(scope, frame.routine, frame.generics)
        with program.inside(frame):
            spelled_types.distinct(scope, frame.routine.generics)
            declared, is_sound = parameters.declare(scope, frame.routine.parameters)
        if not is_sound:
            raise already_reported()
        program.signatures[key] = declared
    return program.signatures[key]


def _pass(argument: t.Expr, parameter: s.Parameter, wanted: AnyType) -> tuple[t.Expr, AnyType]:
    """The argument, and the type that the parameter has in this call."""
    role = f" for `{parameter.name}`"
    if isinstance(wanted, Array) and is_loose(argument.type) and (element := scalar_of(wanted.element)):
        argument = settle(argument, element)
    type = argument.type
    if isinstance(wanted, Array):
        fits = (
            isinstance(type, Array | Fixed) and type.element == wanted.element and len(type.shape) == len(wanted.shape)
        )
        pairs = list(zip(wanted.shape, type.shape, strict=True)) if fits and isinstance(type, Array | Fixed) else []
        if not fits or any(None not in pair and pair[0] != pair[1] for pair in pairs):
            raise error(f"expected {wanted}{role}, found {type}", argument.at)
        if isinstance(type, Array):
            type = replace(wanted, shape=tuple(given if own is None else own for own, given in pairs))
    elif isinstance(wanted, Bundle):
        if not isinstance(type, Bundle) or type.contents is not wanted.contents:
            raise error(f"expected {wanted}{role}, found {type}", argument.at)
        type = wanted
    else:
        argument, type = coerce(argument, wanted, role), wanted
    if "mut" in parameter.qualifiers:
        access.require_writable(argument)
    return argument, type


def instantiate(program: Program, frame: Frame, types: Sequence[AnyType], index: Type) -> t.Instance:
    function = frame.routine
    assert isinstance(function, s.Function)
    if callers := [number for number, outer in enumerate(program.frames) if outer.routine is function]:
        cycle = " calls ".join(f"`{each.routine.name}`" for each in [*program.frames[callers[0] :], frame])
        raise error(
            f"there is no recursion, but {cycle}", frame.called_at, "write a loop, with a fixed array as its stack"
        )
    key = (function, index, *frame.generics.values(), *types)
    if key not in program.instances:
        if len(program.frames) > limits.NESTING:
            raise _too_deep(frame.called_at)
        if len(program.instances) >= limits.INSTANCES:
            raise error(f"functions are called with more than {limits.INSTANCES:,} choices of types", frame.called_at)
        program.used.add(function)
        declared = signature(program, frame)
        with program.inside(frame):
            instance = _check(program.scope_of(function, index), function, frame.generics, declared, types)
        program.instances[key] = instance
        rules.attach_later(program, function, instance, index)
    return program.instances[key]


def _check(
    scope: Scope, function: s.Function, chosen: Generics, declared: Declared, types: Sequence[AnyType]
) -> t.Instance:
    program, body = scope.program, scope.body
    generics.define(scope, function, chosen)
    parameters.define_dimensions(scope, declared)
    variables = []
    for parameter, type in zip(declared.parameters, types, strict=True):
        kind: t.VariableKind = "reference" if "mut" in parameter.qualifiers else "parameter"
        is_fixed_array = isinstance(type, Array | Fixed) and not isinstance(parameter.type, s.Index)
        variables.append(t.Variable(parameter.name, type, kind, parameter.at, is_fixed_array=is_fixed_array))
        scope.define(parameter.name, variables[-1])
    extents: list[t.Extent] = []
    with program.recovering():
        extents = _extents(scope, declared)
    body.result = BROKEN
    with program.recovering():
        body.result = spelled_types.value_type(scope, function.result) if function.result else NOTHING
    block = statements.block(scope, function.body)
    if isinstance(body.result, Broken):
        raise already_reported()
    if body.result != NOTHING and not block.ends:
        with program.recovering():
            raise error(
                f"`{function.name}` can reach its end without returning {body.result}",
                function.body.end,
                "add a `return`",
            )
    detached = ["nograd" in parameter.qualifiers for parameter in declared.parameters]
    return t.Instance(
        function.name,
        function.at,
        variables,
        extents,
        detached,
        body.result,
        block,
        body.effects,
        body.has_loops,
        body.size,
        body.call_depth,
    )


def _extents(scope: Scope, declared: Declared) -> list[t.Extent]:
    """First those that bind a dimension, then those that are compared."""
    binding, compared, unbound = [], [], set(declared.dimensions)
    for number, (parameter, type) in enumerate(zip(declared.parameters, declared.types, strict=True)):
        for axis, size in enumerate(type.shape if isinstance(type, Array) else ()):
            if size is not None:
                compared.append(t.Extent(number, axis, t.Literal(parameter.at, Numeric(scope.body.index), size)))
            elif isinstance(spelled := parameters.extents_of(parameter)[axis], s.Name) and spelled.text in unbound:
                unbound.remove(spelled.text)
                dimension = scope.names[spelled.text]
                assert isinstance(dimension, t.Variable)
                binding.append(t.Extent(number, axis, dimension))
            elif not parameters.is_wildcard(spelled):
                value = settle_widely(expressions.infer(scope, spelled))
                if not is_integer(value.type):
                    raise error(f"an extent must be an integer, not {value.type}", spelled.at)
                compared.append(t.Extent(number, axis, value))
    return binding + compared


def check_alone(program: Program, function: s.Function, index: Type) -> t.Instance:
    """Checks a function for the types that it declares, and a guess at any generics."""
    frame = Frame(function, generics.guess(program.scope_of(function), function), None)
    return instantiate(program, frame, signature(program, frame).types, index)
