"""Lowers calls. A pure function of plain values becomes an IR function, and any other is inlined here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kcc.diagnostics import CompileError
from kcc.front import typed as t
from kcc.front.lower import arrays, derivatives, expressions, extents, programs, statements, storage
from kcc.front.lower.arrays import ArrayView, Binding, Closure
from kcc.front.lower.emitter import Build, Emitter
from kcc.front.lower.storage import Place
from kcc.front.types import NOTHING, AnyType, Array, Fixed, FunctionType, Reference, Tuple, ValueType, as_fixed
from kcc.ir.nodes import Buffer, Const, Function, Value, const
from kcc.ir.types import I32


def call(caller: expressions.Activation, expr: t.Call, consumer: statements.Consumer | None = None) -> Place:
    b, callee = caller.b, expr.callee
    if b.build.has_errors:
        raise CompileError([])
    if callee.kind == "fn" and (callee.has_rule or _is_plain(callee)):
        values = [value for argument in expr.arguments for value in caller.scalars(argument)]
        target = function(b.build, callee, b.wraps)
        b.position = expr.at
        b.grow(b.build.sizes[target])
        return storage.place_of(b.call(target, values), callee.result)
    has_effects = callee.kind != "fn" or any(isinstance(each.type, FunctionType) for each in callee.parameters)
    bindings = _bindings(caller, expr, callee.parameters, has_effects)
    return _run(expressions.Activation(b), callee, bindings, consumer)


def invoke(caller: expressions.Activation, expr: t.Invoke, consumer: statements.Consumer | None = None) -> Place:
    closure = caller.binding(expr.function)
    assert isinstance(closure, Closure)
    if closure.derivatives:
        bindings: list[Binding] = [caller.value(argument) for argument in expr.arguments]
        caller.b.position = expr.at
    else:
        bindings = _bindings(caller, expr, closure.instance.parameters, has_effects=True)
    return apply_closure(caller.b, closure, bindings, [argument.type for argument in expr.arguments], consumer)


def apply_closure(
    b: Emitter,
    closure: Closure,
    bindings: Sequence[Binding],
    types: Sequence[AnyType],
    consumer: statements.Consumer | None = None,
) -> Place:
    if closure.derivatives:
        return derivatives.apply(b, closure, bindings)
    # The closure was checked with array parameters, so fixed arrays are passed to it as views.
    bindings = [
        ArrayView(parameter.name, binding, tuple(const(I32, extent) for extent in type.shape))
        if isinstance(parameter.type, Array) and isinstance(binding, tuple) and isinstance(type, Fixed)
        else binding
        for parameter, binding, type in zip(closure.instance.parameters, bindings, types, strict=True)
    ]
    inner = expressions.Activation(b, around=closure.around, rule=closure.rule)
    return _run(inner, closure.instance, bindings, consumer)


def _run(
    inner: expressions.Activation, callee: t.Instance, bindings: Sequence[Binding], consumer: statements.Consumer | None
) -> Place:
    if callee.kind != "kernel":
        return inline(inner, callee, bindings, consumer)
    programs.call(inner, callee, bindings)
    return ()


def _bindings(
    caller: expressions.Activation, expr: t.Call | t.Invoke, parameters: Sequence[t.Variable], has_effects: bool
) -> list[Binding]:
    """With `has_effects`, other code runs during the call, and may change anything."""
    b, bindings = caller.b, []
    changes_nothing = not has_effects and all(parameter.kind != "reference" for parameter in parameters)
    for argument, parameter in zip(expr.arguments, parameters, strict=True):
        binding = caller.binding(argument)
        if isinstance(binding, tuple) and parameter.kind != "reference":
            type = expressions.type_of(argument)
            is_view = isinstance(type, Fixed) and isinstance(storage.underlying(binding[0]), storage.Memory)
            if not (is_view and (changes_nothing or expressions.is_shared(binding[0]))):
                binding = storage.frozen(b, binding, type, "", parameter.indexed_at_run_time)
        bindings.append(binding)
    b.position = expr.at
    pairs = list(zip(parameters, bindings, strict=True))
    written = {x for each, binding in pairs if each.kind == "reference" or has_effects for x in arrays.buffers(binding)}
    return [_by_value(b, each, binding, written) for each, binding in pairs]


def _by_value(b: Emitter, parameter: t.Variable, binding: Binding, written: set[Buffer]) -> Binding:
    """A view that stands for a value is copied if the call may change it."""
    if parameter.kind == "reference" or not parameter.is_fixed_array or written.isdisjoint(arrays.buffers(binding)):
        return binding
    type = as_fixed(parameter.type) if isinstance(parameter.type, Array) else parameter.type
    assert isinstance(type, Fixed)
    if isinstance(binding, tuple):
        return storage.frozen(b, binding, type, "", parameter.indexed_at_run_time)
    assert isinstance(binding, ArrayView)
    copy = storage.variable(b, parameter.name, type, arrays.contents(b, binding), is_indexed=True)
    return ArrayView(parameter.name, copy, tuple(const(b.index, extent) for extent in type.shape))


def _is_plain(callee: t.Instance) -> bool:
    """An IR function may be dropped or merged with an equal call, so one that can report is not plain."""
    if callee.effects or any(each.kind == "reference" for each in callee.parameters):
        return False
    types = [callee.result, *(parameter.type for parameter in callee.parameters)]
    return not any(isinstance(type, Reference) or any(leaf.in_array for leaf in type.leaves) for type in types)


def inline(
    inner: expressions.Activation,
    callee: t.Instance,
    bindings: Sequence[Binding],
    consumer: statements.Consumer | None = None,
) -> Place:
    bind(inner, callee, bindings)
    for parameter, is_detached in zip(callee.parameters, callee.detached, strict=True):
        if is_detached:
            inner.bindings[parameter] = arrays.detach(inner.b, inner.bindings[parameter])
    return statements.lower_body(inner, callee.body, NOTHING if consumer else callee.result, consumer)


def bind(inner: expressions.Activation, callee: t.Instance, bindings: Sequence[Binding]) -> None:
    """Bind the callee's parameters and dimensions, and check the extents that do not define a dimension."""
    b, at = inner.b, inner.b.position
    inner.bindings.update(zip(callee.parameters, bindings, strict=True))
    for extent in callee.extents:
        parameter, binding = callee.parameters[extent.parameter], bindings[extent.parameter]
        if isinstance(binding, ArrayView):
            actual = binding.extents[len(binding.indices) + extent.axis]
        else:
            assert isinstance(parameter.type, Fixed)
            actual = const(I32, parameter.type.shape[extent.axis])
        if isinstance(extent.meaning, t.Variable):
            type, actual = expressions.type_of(extent.meaning), extents.unwidened(actual)
            size = b.convert(b.sub(actual, extent.offset) if extent.offset else actual, type.leaves[0].element)
            inner.bindings[extent.meaning] = storage.place_of([size], type)
            continue
        wanted, b.position = arrays.as_index(b, inner.scalar(extent.meaning)), at
        extents.require_equal(b, actual, wanted, f"`{callee.name}`", f"axis {extent.axis} of `{parameter.name}`")
    b.position = at


def function(build: Build, instance: t.Instance, wraps: bool) -> Function:
    key = (instance, wraps)
    if key not in build.functions:
        b, params = Emitter(build, wraps), _parameters(build, instance)
        results = storage.scalars(b, _apply(b, instance, params), instance.result)
        made = Function(instance.name, b.finish(params, results), instance.at)
        build.functions[key], build.sizes[made] = made, b.size
        made.adjoint, made.tangent = (
            _rule(build, instance.rules[mode], len(params), wraps) if mode in instance.rules else None
            for mode in ("adjoint", "tangent")
        )
    return build.functions[key]


def _parameters(build: Build, instance: t.Instance) -> list[Value]:
    return [
        Value(build.stored(leaf.element).computed, name)
        for parameter in instance.parameters
        for leaf in expressions.type_of(parameter).leaves
        for name in storage.cell_names(parameter.name, leaf)
    ]


def split(values: Sequence[Value], types: Sequence[ValueType]) -> Iterator[Place]:
    start = 0
    for type in types:
        stop = start + sum(leaf.cells for leaf in type.leaves)
        yield storage.place_of(values[start:stop], type)
        start = stop


def _apply(b: Emitter, instance: t.Instance, values: Sequence[Value]) -> Place:
    b.position = instance.at
    types = [expressions.type_of(parameter) for parameter in instance.parameters]
    places = zip(split(values, types), types, instance.parameters, strict=True)
    bindings = [storage.frozen(b, place, type, each.name, each.indexed_at_run_time) for place, type, each in places]
    return inline(expressions.Activation(b), instance, bindings)


def _rule(build: Build, rule: t.Rule, arguments: int, wraps: bool) -> Function:
    """In the IR, a rule takes and returns derivatives for floats alone."""
    b, instance = Emitter(build, wraps), rule.instance
    params = _parameters(build, instance)
    values = [each if k < arguments or each.type.is_float else const(each.type, 0) for k, each in enumerate(params)]
    place, type = _apply(b, instance, values), instance.result
    results = []
    for number, is_used in enumerate(rule.returned):
        if is_used and len(rule.returned) > 1 and isinstance(type, Tuple):
            results += storage.scalars(b, storage.part(place, type, number), type.items[number])
        elif is_used:
            results += storage.scalars(b, place, type)
    body = b.finish(
        [each for each in values if not isinstance(each, Const)], [each for each in results if each.type.is_float]
    )
    return Function(instance.name, body, instance.at)
