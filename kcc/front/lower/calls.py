"""Lowers calls. A pure function of plain values becomes an IR function, and any other is inlined here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kcc.diagnostics import CompileError, error
from kcc.front import typed as t
from kcc.front.lower import arrays, expressions, statements, storage
from kcc.front.lower.arrays import ArrayView, Binding
from kcc.front.lower.emitter import Build, Emitter
from kcc.front.lower.storage import Place
from kcc.front.types import Array, Bundle, Fixed, Tuple, ValueType
from kcc.ir import idioms
from kcc.ir.nodes import Buffer, Const, Function, Value, const
from kcc.ir.types import I32


def call(caller: expressions.Activation, expr: t.Call) -> Place:
    b, callee = caller.b, expr.callee
    if b.build.has_errors:
        raise CompileError([])
    if callee.has_rule or _is_plain(callee):
        values = [value for argument in expr.arguments for value in caller.scalars(argument)]
        target = function(b.build, callee, b.wraps)
        b.position = expr.at
        b.grow(b.build.sizes[target])
        return storage.place_of(b.call(target, values), callee.result)
    changes_nothing = all(parameter.kind != "reference" for parameter in callee.parameters)
    bindings = []
    for argument, parameter in zip(expr.arguments, callee.parameters, strict=True):
        binding = caller.binding(argument)
        if isinstance(binding, tuple) and parameter.kind != "reference":
            is_view = isinstance(parameter.type, Fixed) and isinstance(binding[0], storage.Memory)
            if not (is_view and (changes_nothing or expressions.is_shared(binding[0]))):
                binding = storage.frozen(b, binding, expressions.type_of(parameter), "", parameter.indexed_at_run_time)
        bindings.append(binding)
    b.position = expr.at
    pairs = list(zip(callee.parameters, bindings, strict=True))
    written = {buffer for each, binding in pairs if each.kind == "reference" for buffer in arrays.buffers(binding)}
    bindings = [_by_value(b, each, binding, written) for each, binding in pairs]
    return _inline(expressions.Activation(b), callee, bindings)


def _by_value(b: Emitter, parameter: t.Variable, binding: Binding, written: set[Buffer]) -> Binding:
    """A view that stands for a value is copied if the call may change it."""
    if parameter.kind == "reference" or not parameter.is_fixed_array or written.isdisjoint(arrays.buffers(binding)):
        return binding
    if isinstance(binding, tuple):
        return storage.frozen(b, binding, expressions.type_of(parameter), "", parameter.indexed_at_run_time)
    assert isinstance(binding, ArrayView) and isinstance(parameter.type, Array)
    type = Fixed(parameter.type.element, tuple(extent or 0 for extent in parameter.type.shape))
    copy = storage.variable(b, parameter.name, type, arrays.contents(b, binding), is_indexed=True)
    return ArrayView(parameter.name, copy, tuple(const(b.index, extent) for extent in type.shape))


def _is_plain(callee: t.Instance) -> bool:
    """An IR function may be dropped or merged with an equal call, so one that can report is not plain."""
    if callee.effects or any(each.kind == "reference" for each in callee.parameters):
        return False
    types = [callee.result, *(parameter.type for parameter in callee.parameters)]
    return not any(isinstance(type, Array | Bundle) or any(leaf.in_array for leaf in type.leaves) for type in types)


def _inline(inner: expressions.Activation, callee: t.Instance, bindings: Sequence[Binding]) -> Place:
    b, at = inner.b, inner.b.position
    for parameter, binding, is_detached in zip(callee.parameters, bindings, callee.detached, strict=True):
        inner.bindings[parameter] = arrays.detach(b, binding) if is_detached else binding
    for extent in callee.extents:
        parameter, binding = callee.parameters[extent.parameter], bindings[extent.parameter]
        if isinstance(binding, ArrayView):
            actual = binding.extents[len(binding.indices) + extent.axis]
        else:
            assert isinstance(parameter.type, Fixed)
            actual = const(I32, parameter.type.shape[extent.axis])
        if isinstance(extent.meaning, t.Variable):
            type = expressions.type_of(extent.meaning)
            inner.bindings[extent.meaning] = storage.place_of([b.convert(actual, type.leaves[0].element)], type)
            continue
        actual, wanted = idioms.widest(b, actual, arrays.as_index(b, inner.scalar(extent.meaning)))
        b.position = at
        what = f"axis {extent.axis} of `{parameter.name}`"
        if isinstance(actual, Const) and isinstance(wanted, Const) and actual is not wanted:
            raise error(f"`{callee.name}` needs {what} to be {wanted.value} long, not {actual.value}", at)
        if actual is not wanted:
            statements.require(
                b, b.eq(actual, wanted), f"{what} does not have the extent that `{callee.name}` declares"
            )
    return statements.lower_body(inner, callee.body, callee.result)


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


def _split(values: Sequence[Value], types: Sequence[ValueType]) -> Iterator[Place]:
    start = 0
    for type in types:
        stop = start + sum(leaf.cells for leaf in type.leaves)
        yield storage.place_of(values[start:stop], type)
        start = stop


def _apply(b: Emitter, instance: t.Instance, values: Sequence[Value]) -> Place:
    b.position = instance.at
    types = [expressions.type_of(parameter) for parameter in instance.parameters]
    places = zip(_split(values, types), types, instance.parameters, strict=True)
    bindings = [storage.frozen(b, place, type, each.name, each.indexed_at_run_time) for place, type, each in places]
    return _inline(expressions.Activation(b), instance, bindings)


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
