"""Lowers a kernel: binds its parameters to buffers and launch values, lowers its body, and checks the result."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from kcc import limits
from kcc.diagnostics import Position, error
from kcc.front import typed as t
from kcc.front.lower import expressions, groups, halting, interface, statements, storage
from kcc.front.lower.arrays import ArrayView, Binding, Remap
from kcc.front.lower.emitter import Build, Emitter, HostEmitter
from kcc.front.lower.storage import Cells, Device, Memory, Place, Store
from kcc.front.types import NOTHING, Array, Bundle, FunctionType, Members, Numeric, ValueType
from kcc.ir import expr as launch
from kcc.ir import host
from kcc.ir.nodes import (
    Axis,
    Block,
    Buffer,
    CallOp,
    Function,
    InputKind,
    Kernel,
    MemoryOp,
    Value,
    View,
    input_value,
    launch_value,
)
from kcc.ir.program import Argument, Entry
from kcc.ir.types import BOOL, Type

Axes = Sequence[tuple[t.Variable, Axis]]


def lower(build: Build, source: t.Kernel) -> Entry:
    if source not in build.entries:
        assert source.body is not None
        signature, b = interface.signature(build, source), Emitter.for_kernel(build, source.attributes)
        b.index, activation = source.index, expressions.Activation(b)
        members = bind_members(b, source.parameters, "", {argument.name: argument for argument in signature.arguments})
        activation.bindings = {variable: members[name] for name, variable in source.inputs.items()}
        bind_grid(activation, source.grid, source.threads)
        statements.lower_body(activation, source.body, NOTHING)
        kernel = finish(b, source.name, source.at, source.attributes, frozenset(signature.dimensions))
        build.entries[source] = Entry(signature, kernel)
    return build.entries[source]


def bind_grid(activation: expressions.Activation, grid: Axes, threads: Axes) -> None:
    b, kinds = activation.b, dict[InputKind, Axes](grid=grid, thread=threads)
    b.group_shape, b.axes = tuple(axis.stop for _, axis in threads if isinstance(axis.stop, int)), []
    for kind, axes in kinds.items():
        for number, (variable, axis) in enumerate(axes):
            b.axes.append((index := input_value(b.index, kind, number), axis))
            activation.bindings[variable] = scalar(index)


def finish(b: Emitter, name: str, at: Position, attributes: Collection[str], dimensions: frozenset[str]) -> Kernel:
    fast, axes = "fast" in attributes or b.build.options.fast_math, tuple(axis for _, axis in b.axes or ())
    grid = axes[: len(axes) - len(b.group_shape)]
    reorder = fast or "reorder" in attributes or "tf32" in attributes or b.build.options.reorder
    kernel = Kernel(name, grid, axes[len(grid) :], b.index, b.finish(), dimensions, fast, at, reorder=reorder)
    kernel = replace(
        kernel, units="tf32" if "tf32" in attributes else "half" if reorder else "none", has_tiles=b.has_tiles
    )
    _check_memory(kernel.body, {"local": 0, "shared": 0}, {})
    divergence = groups.group_divergence(kernel) if kernel.threads else None
    if divergence:
        groups.check_uniform(kernel, divergence)
    return halting.end_faulting_threads(kernel, divergence)


def scalar(value: Value) -> Place:
    return (Cells([value], ()),)


def _input(b: Emitter, type: Type, fact: launch.Expr) -> Value:
    return b.inputs.setdefault(fact, launch_value(type, fact))


def bind_members(b: Emitter, members: Members, prefix: str, arguments: Mapping[str, Argument]) -> dict[str, Binding]:
    bound: dict[str, Binding] = {name: scalar(_input(b, b.index, prefix + name)) for name in members.dimensions}
    for name, member in members.members.items():
        if isinstance(member.type, Bundle):
            bound[name] = bind_members(b, member.type.contents, f"{prefix}{name}.", arguments)
        elif isinstance(member.type, Array):
            bound[name] = bind_array(b, arguments[prefix + name])
        elif not isinstance(member.type, FunctionType):
            bound[name] = _by_value(b, prefix + name, member.type)
    return bound


def bind_array(b: Emitter, argument: Argument) -> ArrayView:
    name, extents = argument.name, argument.shape or ()
    if any(isinstance(extent, int) and extent > b.index.highest for extent in extents):
        raise error(
            f"an extent of `{name}` does not fit in {b.index}", argument.position, "put `@wide` before the kernel"
        )

    def store(
        label: str, element: Type, axes: tuple[launch.Expr, ...], inner: tuple[int, ...], view: View, packed: int = 0
    ) -> Store:
        buffer = Buffer(label, element, axes + inner, "global", view, packed, b.wraps, b.checked)
        if not isinstance(b, HostEmitter):
            return Memory(buffer)
        b.parameters[buffer] = Value(host.array_type(element, len(buffer.shape)), label)
        return Device(b.parameters[buffer], inner)

    base = tuple(launch.base_extent(name, axis) for axis in range(len(extents))) if argument.indexed else extents
    place = tuple(
        store(".".join((name, *leaf.path)), leaf.element, base, leaf.shape, View(name, "value", leaf.path), leaf.packed)
        for leaf in argument.type.leaves()
    )
    remaps = tuple(
        Remap(
            launch_value(BOOL, launch.has_index(name, axis)),
            store(f"{name}.index{axis}", b.index, (extent,), (), View(name, "index", axis=axis)),
            launch_value(b.index, base[axis]),
        )
        for axis, extent in enumerate(extents if argument.indexed else ())
    )
    return ArrayView(name, place, tuple(launch_value(b.index, extent) for extent in extents), remaps)


def _by_value(b: Emitter, name: str, type: ValueType) -> Place:
    elements = [b.build.stored(leaf.element).computed for leaf in type.leaves]
    if isinstance(type, Numeric) and not type.shape:
        return scalar(_input(b, elements[0], name))
    cells: list[list[Value]] = [[] for _ in elements]
    for number, leaf in enumerate(storage.memory_order(type)):
        cells[leaf].append(_input(b, elements[leaf], launch.part(name, number)))
    return tuple(Cells(values, leaf.shape) for values, leaf in zip(cells, type.leaves, strict=True))


def _check_memory(block: Block, used: dict[str, int], seen: dict[Function, int]) -> None:
    """`used` has the bytes that are live around the block, and `seen` the most around a call of each function."""
    used = dict(used)
    for op in block.ops:
        if isinstance(op, MemoryOp) and op.code == "declare":
            space = op.buffer.space
            used[space] += op.buffer.cells * op.buffer.element.size
            owner, limit = ("thread", limits.LOCAL_BYTES) if space == "local" else ("group", limits.SHARED_BYTES)
            if used[space] > limit:
                message = (
                    f"this brings a {owner}'s {space} memory to {used[space]:,} bytes, over the limit of {limit:,}"
                )
                raise error(message, op.position, "use smaller arrays, or keep the data in an array argument")
        elif isinstance(op, CallOp) and seen.get(op.callee, -1) < used["local"]:
            seen[op.callee] = used["local"]
            _check_memory(op.callee.body, used, seen)
        for inner in op.blocks:
            _check_memory(inner, used, seen)
