"""Makes arrays and bundles: a program's on the device, and a thread's in the launch's scratch memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from kcc.diagnostics import error
from kcc.front import typed as t
from kcc.front.lower import arrays, expressions, extents, kernels, programs, storage
from kcc.front.lower.arrays import ArrayView, Binding
from kcc.front.lower.storage import Device, Memory
from kcc.front.types import AnyType, Array, Bundle, Members, Reference
from kcc.ir import expr as launch
from kcc.ir import host
from kcc.ir.nodes import Buffer, Value, View, launch_value
from kcc_runtime.package.expression import offset_name


def lower(a: expressions.Activation, expr: t.Allocation | t.Duplicate | t.NewBundle) -> Binding:
    if isinstance(expr, t.Duplicate):
        source, a.b.position = a.binding(expr.source), expr.at
        return duplicate(a, source, expr.type)
    if isinstance(expr, t.NewBundle):
        return _bundle(a, expr)
    sizes, a.b.position = [arrays.as_index(a.b, a.scalar(extent)) for extent in expr.extents], expr.at
    assert isinstance(expr.type, Array)
    return (_zeros if a.b.is_host else _scratch)(a, expr.name, expr.type, sizes)


def _scratch(a: expressions.Activation, name: str, type: Array, sizes: Sequence[Value]) -> ArrayView:
    """The thread's indices come last, so that neighbours touch neighbouring cells."""
    b, shape = a.b, list[launch.Expr]()
    for size in map(extents.as_expression, sizes):
        if size is None or b.axes is None:
            hint = "use the kernel's dimensions, its integer parameters and constants"
            raise error(f"the size of `{name}` must be known before the launch", b.position, hint)
        shape.append(size)
    lengths = tuple(axis.length for _, axis in b.axes or ())
    thread = tuple(b.sub(x, launch_value(b.index, axis.start)) if axis.start else x for x, axis in b.axes or ())
    stores = []
    for leaf in type.element.leaves:
        label, element = f"{storage.leaf_name(name, leaf)}#{b.size}", b.build.stored(leaf.element).computed
        axes = (*shape, *leaf.shape, *lengths)
        stores.append(
            Memory(Buffer(label, element, axes, "global", View(label, "scratch"), 0, b.wraps, b.checked), thread=thread)
        )
        b.grow(1)
    view = ArrayView(name, tuple(stores), tuple(launch_value(b.index, size) for size in shape))
    with ExitStack() as loops:
        indices = [loops.enter_context(b.counted(0, extent)).index for extent in view.extents]
        for store, leaf in zip(stores, type.element.leaves, strict=True):
            storage.write(b, storage.at(b, store, indices), leaf.shape, [b.literal(leaf.element, 0)] * leaf.cells)
    return view


def _zeros(a: expressions.Activation, name: str, type: Array, sizes: Sequence[Value]) -> ArrayView:
    b, stores = a.b, []
    for size in sizes:
        extents.require_size(b, extents.exact(b, size), name)
    for leaf in type.element.leaves:
        shape: list[Value | int] = [*sizes, *leaf.shape]
        array = host.new(b, b.build.stored(leaf.element), shape, storage.leaf_name(name, leaf))
        host.emit(b, "clear", [array], (), host.Detail(is_optional=not b.zeroes))
        stores.append(Device(array, leaf.shape))
        if a.rule:
            a.rule.note_new(array, shape)
    return ArrayView(name, tuple(stores), tuple(sizes))


def duplicate(a: expressions.Activation, source: Binding, type: AnyType) -> Binding:
    if isinstance(source, dict) and isinstance(type, Bundle):
        types = {name: member.type for name, member in type.contents.members.items()}
        return source | {name: duplicate(a, source[name], inner) for name, inner in types.items()}
    if not isinstance(source, ArrayView) or not isinstance(type, Array):
        return source
    source = arrays.whole(a.b, source)
    copy = _zeros(a, source.name, type, source.extents)
    programs.copy_view(a, copy, source, type)
    return copy


def _bundle(a: expressions.Activation, expr: t.NewBundle) -> Binding:
    assert isinstance(expr.type, Bundle)
    b, contents = a.b, expr.type.contents
    members: dict[str, Binding] = {}
    for name, value in expr.given.items():
        if isinstance(value, t.Aggregate) and not value.parts:
            zero = storage.variable(b, name, expressions.type_of(value))
            members[name] = storage.frozen(b, zero, expressions.type_of(value))
        else:
            members[name] = a.binding(value) if isinstance(value.type, Reference) else a.value(value)
    b.position = expr.at
    for name, member in contents.members.items():
        if isinstance(view := members.get(name), ArrayView):
            members[name] = view = arrays.whole(b, view)
            for extent, size in zip(member.extents, view.extents, strict=True):
                if (found := offset_name(extent)) and found[0] in contents.dimensions:
                    members.setdefault(found[0], kernels.scalar(b.sub(size, found[1])))
    for name, member in contents.members.items():
        if not isinstance(member.type, Array):
            continue
        sizes = [extents.as_value(b, x, lambda fact: _fact(a, contents, members, fact)) for x in member.extents]
        if not isinstance(view := members.get(name), ArrayView):
            members[name] = _zeros(a, name, member.type, sizes)
            continue
        for axis, pair in enumerate(zip(view.extents, sizes, strict=True)):
            extents.require_equal(b, *pair, f"`{contents.title}`", f"axis {axis} of `{name}`")
        members[name] = replace(view, name=name)
    return members


def _fact(a: expressions.Activation, contents: Members, members: Mapping[str, Binding], fact: launch.Expr) -> Value:
    """The value of a name, or of one scalar of a member, that appears in a bundle's extents."""
    path, number = (fact, 0) if isinstance(fact, str) else fact[1:] if isinstance(fact, tuple) else ("", 0)
    assert isinstance(path, str) and isinstance(number, int)
    name, _, rest = path.partition(".")
    binding, member = members[name], contents.members.get(name)
    if isinstance(binding, dict) and member and isinstance(member.type, Bundle):
        return _fact(a, member.type.contents, binding, launch.part(rest, number))
    assert isinstance(binding, tuple)
    if not member or isinstance(member.type, Reference):
        return storage.read(a.b, binding[0], ())[0]
    return storage.in_memory_order(a.b, binding, member.type)[number]
