"""Lowers a kernel: binds its parameters to buffers and launch values, lowers its body, and checks the result."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import prod

from kcc import limits
from kcc.diagnostics import error
from kcc.front import typed as t
from kcc.front.lower import expressions, groups, halting, interface, statements
from kcc.front.lower.arrays import ArrayView, Binding, Remap
from kcc.front.lower.emitter import Build, Emitter
from kcc.front.lower.storage import Cells, Memory, Place
from kcc.front.types import NOTHING, Array, Bundle, Fixed, Members, Numeric, Record, ValueType
from kcc.ir import expr as launch
from kcc.ir.nodes import Block, Buffer, CallOp, Function, Kernel, MemoryOp, Value, View, input_value, launch_value
from kcc.ir.program import Argument, Entry
from kcc.ir.types import BOOL, Type


def lower(build: Build, source: t.Kernel) -> Entry:
    signature = interface.signature(build, source)
    b = Emitter(build, wraps="nowrap" not in source.attributes)
    b.index, b.group_shape = source.index, tuple(axis.stop for _, axis in source.threads if isinstance(axis.stop, int))
    activation = expressions.Activation(b)
    members = _members(b, source.parameters, "", {argument.name: argument for argument in signature.arguments})
    activation.bindings = {variable: members[name] for name, variable in source.inputs.items()}
    for number, (variable, _) in enumerate(source.grid):
        activation.bindings[variable] = _scalar(input_value(source.index, "grid", number))
    for number, (variable, _) in enumerate(source.threads):
        activation.bindings[variable] = _scalar(input_value(source.index, "thread", number))
    statements.lower_body(activation, source.body, NOTHING)
    fast = "fast" in source.attributes or build.options.fast_math
    kernel = Kernel(
        source.name,
        tuple(axis for _, axis in source.grid),
        tuple(axis for _, axis in source.threads),
        source.index,
        b.finish(),
        frozenset(signature.dimensions),
        fast,
        source.at,
        reorder=fast or "reorder" in source.attributes or build.options.reorder,
    )
    _check_memory(kernel.body, {"local": 0, "shared": 0}, {})
    divergence = groups.group_divergence(kernel) if kernel.threads else None
    if divergence:
        groups.check_uniform(kernel, divergence)
    return Entry(signature, halting.end_faulting_threads(kernel, divergence))


def _scalar(value: Value) -> Place:
    return (Cells([value], ()),)


def _members(b: Emitter, members: Members, prefix: str, arguments: Mapping[str, Argument]) -> dict[str, Binding]:
    bound: dict[str, Binding] = {name: _scalar(launch_value(b.index, prefix + name)) for name in members.dimensions}
    for name, member in members.members.items():
        if isinstance(member.type, Bundle):
            bound[name] = _members(b, member.type.contents, f"{prefix}{name}.", arguments)
        elif isinstance(member.type, Array):
            bound[name] = _array(b, arguments[prefix + name])
        else:
            bound[name] = _by_value(b, prefix + name, member.type)
    return bound


def _array(b: Emitter, argument: Argument) -> ArrayView:
    name, extents = argument.name, argument.shape or ()
    if any(isinstance(extent, int) and extent > b.index.highest for extent in extents):
        raise error(
            f"an extent of `{name}` does not fit in {b.index}", argument.position, "put `@wide` before the kernel"
        )

    def buffer(label: str, element: Type, shape: tuple[launch.Expr, ...], view: View, packed: int = 0) -> Buffer:
        return Buffer(label, element, shape, "global", view, packed, b.wraps, b.checked)

    base = tuple(launch.base_extent(name, axis) for axis in range(len(extents))) if argument.indexed else extents
    place = tuple(
        Memory(
            buffer(
                ".".join((name, *leaf.path)),
                leaf.element,
                base + leaf.shape,
                View(name, "value", leaf.path),
                leaf.packed,
            )
        )
        for leaf in argument.type.leaves()
    )
    remaps = tuple(
        Remap(
            launch_value(BOOL, launch.has_index(name, axis)),
            buffer(f"{name}.index{axis}", b.index, (extent,), View(name, "index", axis=axis)),
            launch_value(b.index, base[axis]),
        )
        for axis, extent in enumerate(extents if argument.indexed else ())
    )
    return ArrayView(name, place, tuple(launch_value(b.index, extent) for extent in extents), remaps)


def _by_value(b: Emitter, name: str, type: ValueType) -> Place:
    elements = [b.build.stored(leaf.element).computed for leaf in type.leaves]
    if isinstance(type, Numeric) and not type.shape:
        return _scalar(launch_value(elements[0], name))
    cells: list[list[Value]] = [[] for _ in elements]
    for number, leaf in enumerate(_memory_order(type, 0)):
        cells[leaf].append(launch_value(elements[leaf], launch.part(name, number)))
    return tuple(Cells(values, leaf.shape) for values, leaf in zip(cells, type.leaves, strict=True))


def _memory_order(type: ValueType, first: int) -> Iterator[int]:
    """For each scalar as it lies in memory, the number of its leaf."""
    if isinstance(type, Record):
        for member in type.fields.values():
            yield from _memory_order(member, first)
            first += len(member.leaves)
    elif isinstance(type, Fixed):
        yield from list(_memory_order(type.element, first)) * prod(type.shape)
    else:
        yield from [first] * type.leaves[0].cells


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
