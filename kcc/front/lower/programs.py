"""Lowers programs. One that another calls is inlined, so that what remains is launches of kernels, copies and fills."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations

from kcc.diagnostics import error
from kcc.front import typed as t
from kcc.front.lower import (
    allocations,
    arrays,
    calls,
    expressions,
    extents,
    interface,
    kernels,
    launch_rules,
    launches,
    statements,
    storage,
)
from kcc.front.lower.arrays import ArrayView, Binding
from kcc.front.lower.emitter import Build, Emitter, HostEmitter
from kcc.front.lower.storage import Device
from kcc.front.types import NOTHING, AnyType, Array, Bundle
from kcc.ir import host
from kcc.ir.nodes import Value, const, input_value
from kcc.ir.types import BOOL


def lower(build: Build, source: t.Kernel, instance: t.Instance) -> host.HostEntry:
    signature = interface.signature(build, source)
    b = HostEmitter(build, signature.dimensions)
    b.index, b.position = source.index, source.at
    members = kernels.bind_members(b, source.parameters, "", {each.name: each for each in signature.arguments})
    call(expressions.Activation(b), instance, [members[name] for name in source.parameters.members])
    signature = replace(signature, nograd=signature.nograd and not instance.has_rule)
    return host.HostEntry(signature, b.finish(list(b.parameters.values())), tuple(b.parameters), b.index, source.at)


def host_of(b: Emitter) -> HostEmitter:
    assert isinstance(b, HostEmitter)
    return b


def call(inner: expressions.Activation, callee: t.Instance, bindings: Sequence[Binding]) -> None:
    b = host_of(inner.b)
    bindings = [arrays.map_views(binding, lambda view: arrays.whole(b, view)) for binding in bindings]
    is_kernel = any(isinstance(statement, t.Dispatch) for statement in callee.body.statements)
    if not is_kernel or callee.has_rule:
        bindings = _kept_apart(inner, callee, bindings)
    if modes := [mode for mode in b.modes if mode in callee.rules]:
        calls.bind(inner, callee, bindings)
        with _without_gradients(b, callee, bindings) as given:
            launch_rules.lower(b, callee, given, modes)
    elif is_kernel:
        run(inner, callee, bindings)
    else:
        with _without_gradients(b, callee, bindings) as given:
            run(inner, callee, given)


def run(inner: expressions.Activation, callee: t.Instance, bindings: Sequence[Binding]) -> None:
    b = host_of(inner.b)
    calls.bind(inner, callee, bindings)
    outer = b.routine, b.wraps, b.is_nograd, b.call_site
    b.wraps, b.is_nograd = "nowrap" not in callee.attributes, b.is_nograd or "nograd" in callee.attributes
    b.routine, b.call_site = b.routine if inner.around else callee.name, b.position
    statements.lower_body(inner, callee.body, NOTHING)
    b.position, (b.routine, b.wraps, b.is_nograd, b.call_site) = b.call_site, outer


def on_target(b: Emitter, target: str) -> Binding:
    targets = b.build.options.targets
    is_open = target in targets and len(targets) > 1
    return kernels.scalar(input_value(BOOL, "target", target) if is_open else const(BOOL, target in targets))


def unsqueezed(b: Emitter, view: ArrayView) -> ArrayView:
    if view.remaps:
        raise error(f"`{view.name}` is `indexed`, so it cannot get another axis", b.position, "pass a copy")
    view = arrays.whole(b, view)
    pairs = zip(device_arrays(b, view), view.place, strict=True)
    place = tuple(Device(host.view(b, "unsqueeze", x), store.inner) for x, store in pairs if isinstance(store, Device))
    return ArrayView(view.name, place, (const(b.index, 1), *view.extents))


def device_arrays(b: Emitter, view: ArrayView) -> list[Value]:
    """One for each leaf."""
    stores = [store for store in view.place if isinstance(store, Device)]
    if len(stores) < len(view.place):
        raise error(f"`{view.name}` is not on the device", b.position, "declare it as in `var table: f32[8];`")
    return [host.view(b, "detached", store.array) if store.is_detached else store.array for store in stores]


@contextmanager
def _without_gradients(b: Emitter, callee: t.Instance, bindings: Sequence[Binding]) -> Iterator[list[Binding]]:
    """A `nograd` array that is written carries a gradient inside the call, but none in or out."""
    cut: list[Value] = []

    def given(binding: Binding, type: AnyType, is_nograd: bool, is_mut: bool) -> Binding:
        if isinstance(binding, dict) and isinstance(type, Bundle):
            members = type.contents.members.items()
            return binding | {
                x: given(binding[x], y.type, is_nograd or "nograd" in y.qualifiers, is_mut) for x, y in members
            }
        if is_nograd and is_mut and isinstance(binding, ArrayView):
            cut.extend(filter(host.has_floats, device_arrays(b, binding)))
        return arrays.detach(b, binding) if is_nograd and not is_mut else binding

    rows = zip(bindings, callee.parameters, callee.detached, strict=True)
    inside = [given(binding, each.type, is_nograd, each.kind == "reference") for binding, each, is_nograd in rows]
    for array in cut:
        host.emit(b, "cut", [array])
    yield inside
    for array in cut:
        host.emit(b, "cut", [array])


def _kept_apart(a: expressions.Activation, callee: t.Instance, bindings: Sequence[Binding]) -> list[Binding]:
    """As in any launch, a read-only argument that overlaps a `mut` one is read as it was before."""
    pairs = list(zip(callee.parameters, bindings, strict=True))
    written = [(x, view) for x, binding in pairs if x.kind == "reference" for view in arrays.views(binding)]
    for (first, one), (second, other) in combinations(written, 2):
        if one.place == other.place and isinstance(first.type, Array) and isinstance(second.type, Array):
            message = f"`{callee.name}` writes both `{first.name}` and `{second.name}`, so they cannot be one array"
            raise error(message, a.b.position, "pass a copy for one of them")

    def is_shared(binding: Binding) -> bool:
        return any(_may_overlap(view, other) for view in arrays.views(binding) for _, other in written)

    return [
        allocations.duplicate(a, binding, x.type) if x.kind != "reference" and is_shared(binding) else binding
        for x, binding in pairs
    ]


def _may_overlap(first: ArrayView, second: ArrayView) -> bool:
    ones, others = ([store.array for store in view.place if isinstance(store, Device)] for view in (first, second))
    return any(host.root(x) is host.root(y) and not _are_other_rows(x, y) for x in ones for y in others)


def _are_other_rows(first: Value, second: Value) -> bool:
    for one, other in zip(list(host.views(first))[::-1], list(host.views(second))[::-1], strict=False):
        if one.code != "index" or other.code != "index" or one.detail.axis != other.detail.axis:
            break
        indices = [extents.linear(op.args[1]) for op in (one, other)]
        if not (gap := indices[0] - indices[1]).terms and gap.constant:
            return bool(indices[0].terms) or (indices[0].constant < 0) == (indices[1].constant < 0)
    return False


def copy(a: expressions.Activation, statement: t.Copy) -> None:
    b, type = a.b, statement.target.type
    source, target = (arrays.whole(b, a.view(each)) for each in (statement.source, statement.target))
    b.position = statement.at
    for axis, pair in enumerate(zip(source.extents, target.extents, strict=True)):
        extents.require_equal(b, *pair, f"a copy to `{target.name}`", f"axis {axis} of `{source.name}`")
    assert isinstance(type, Array)
    copy_view(a, target, source, type)


def copy_view(a: expressions.Activation, target: ArrayView, source: ArrayView, type: Array) -> None:
    b = a.b
    if not target.remaps and not source.remaps:
        for pair in zip(device_arrays(b, target), device_arrays(b, source), strict=True):
            host.emit(b, "copy", pair)
        return
    with launches.each_element(a, target) as (kernel, element):
        storage.copy(kernel.b, element(target), element(source), type.element)


def fill(a: expressions.Activation, statement: t.Fill) -> None:
    b, target, type = a.b, a.binding(statement.target), statement.target.type
    assert isinstance(target, ArrayView | tuple)
    view = arrays.whole(b, target) if isinstance(target, ArrayView) else ArrayView("", target, ())
    b.position = statement.at
    if not statement.value and not view.remaps:
        for array in device_arrays(b, view):
            host.emit(b, "clear", [array])
        return
    assert isinstance(type, Array)
    with launches.each_element(a, view) as (kernel, element):
        value = kernel.value(statement.value) if statement.value else storage.variable(kernel.b, "", type.element)
        storage.copy(kernel.b, element(view), value, type.element)
