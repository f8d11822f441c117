"""Lowers a program's launches. A kernel with no name is outlined: what it uses of the program becomes its arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from kcc import limits
from kcc.analysis.effects import used_views
from kcc.diagnostics import Position, error
from kcc.front import typed as t
from kcc.front.lower import arrays, expressions, extents, kernels, programs, statements, storage
from kcc.front.lower.arrays import ArrayView, Binding, Closure, Environment
from kcc.front.lower.emitter import Emitter, HostEmitter
from kcc.front.lower.storage import Device, Place
from kcc.front.types import NOTHING, AnyType, Bundle, Members, Numeric, Reference
from kcc.ir import expr as launch
from kcc.ir import host
from kcc.ir.builder import FALSE
from kcc.ir.nodes import Axis, Const, Input, Kernel, Value, View, launch_value
from kcc.ir.program import Argument, DataType, Entry, Parameter, Signature
from kcc.ir.serial import serialise
from kcc.ir.types import I64, Type
from kcc_runtime.package.expression import offset_name

Given = Mapping[str, ArrayView | Sequence[Value]]
"""For each argument: an array, or a value's scalars in memory order."""


def named(a: expressions.Activation, statement: t.Dispatch) -> None:
    b, members = programs.host_of(a.b), statement.kernel.parameters
    given = dict(_flattened(b, members, {each.name: a.look_up(each) for each in statement.parameters}, ""))
    entry, b.position = kernels.lower(b.build, statement.kernel), b.call_site
    _launch(b, entry, given)


def _flattened(
    b: Emitter, members: Members, bindings: Mapping[str, Binding], prefix: str
) -> Iterator[tuple[str, ArrayView | Sequence[Value]]]:
    for name, member in members.members.items():
        match bindings[name], member.type:
            case dict(inner), Bundle(contents=contents):
                yield from _flattened(b, contents, inner, f"{prefix}{name}.")
            case ArrayView() as view, _:
                yield prefix + name, view
            case tuple() as place, type if not isinstance(type, Reference):
                yield prefix + name, storage.in_memory_order(b, place, type)


def _launch(b: HostEmitter, entry: Entry, given: Given) -> None:
    signature, ways = entry.signature, used_views(entry.kernel.body)
    operands: dict[host.Use, Value] = {}
    sizes, indexing, numbers = dict[str, tuple[Value, int]](), list[Value](), list[Value]()
    for argument in signature.arguments:
        if not isinstance(view := given[argument.name], ArrayView):
            numbers += view
            continue
        if view.remaps and not argument.indexed:
            message = f"`{view.name}` is `indexed`, and `{argument.name}` of `{signature.name}` is not"
            raise error(message, b.position, "declare that `indexed` too, or pass a copy")
        for extent, size in zip(argument.shape or (), view.extents, strict=True):
            if found := offset_name(extent):
                sizes.setdefault(found[0], (size, found[1]))
        leaves = (View(argument.name, "value", leaf.path) for leaf in argument.type.leaves())
        own = dict(zip(leaves, programs.device_arrays(b, view), strict=True))
        for axis, remap in enumerate(view.remaps):
            assert isinstance(remap.indices, Device)
            if host.type_of(remap.indices.array).element is not entry.kernel.index:
                raise error("an `indexed` array cannot pass between `@wide` code and other code", b.position)
            own[View(argument.name, "index", axis=axis)] = remap.indices.array
        operands |= {host.Use(*ways[x], argument.nograd, x): array for x, array in own.items() if x in ways}
        pairs = [(x.is_present, x.base_extent) for x in view.remaps] or [(FALSE, x) for x in view.extents]
        indexing += (
            each for is_present, size in pairs * argument.indexed for each in (is_present, b.convert(size, I64))
        )
    written: dict[Value, host.Use] = {}
    for use, array in operands.items():
        if use.writes and not indexing and (other := written.setdefault(array, use)) is not use:
            names = " and ".join(f"`{each.view.array}`" for each in (other, use) if each.view)
            raise error(
                f"`{signature.name}` writes both {names}, so they cannot be one array", b.position, "pass a copy"
            )
    dimensions = [b.sub(b.convert(sizes[name][0], I64), sizes[name][1]) for name in signature.dimensions]
    detail = host.Detail(signature.name, callee=entry, uses=tuple(operands), nograd=b.is_nograd or signature.nograd)
    host.emit(b, "launch", [*operands.values(), *dimensions, *indexing, *numbers], (), detail)
    for use, array in operands.items():
        if use.view and use.writes and use.nograd and host.has_floats(array):
            # An `indexed` argument is written only in some cells, and which ones is not known here.
            is_scattered = isinstance(view := given[use.view.array], ArrayView) and bool(view.remaps)
            host.emit(b, "cut", [array], (), host.Detail(signature.name, nograd=is_scattered))


def anonymous(a: expressions.Activation, statement: t.Launch) -> None:
    b = programs.host_of(a.b)
    bounds = [(a.scalar(start), a.scalar(stop)) for _, start, stop in statement.grid]
    outliner = _Outliner(b, statement.at, statement.index, statement.attributes)
    axes = [
        (x, Axis(x.name, *map(outliner.expression, ends))) for (x, *_), ends in zip(statement.grid, bounds, strict=True)
    ]
    kernel = outliner.start(a, axes, statement.threads)
    statements.lower_body(kernel, statement.body, NOTHING)
    outliner.launch()


@contextmanager
def each_element(
    a: expressions.Activation, like: ArrayView
) -> Iterator[tuple[expressions.Activation, Callable[[ArrayView], Place]]]:
    """A kernel over an array's elements. It gives a function from any array of that shape to this point's element."""
    b, at = programs.host_of(a.b), a.b.position
    assert at is not None
    outliner, looped = _Outliner(b, at, b.index, ()), max(len(like.extents) - limits.GRID_AXES, 0)
    sizes = list(map(outliner.expression, like.extents))
    axes = [(t.Variable("i", Numeric(b.index), "index", at), Axis("i", 0, size)) for size in sizes[looped:]]
    kernel = outliner.start(a, axes, ())
    with ExitStack() as loops:
        indices = [loops.enter_context(kernel.b.counted(0, launch_value(b.index, x))).index for x in sizes[:looped]]
        indices += (index for index, _ in kernel.b.axes or ())
        # Each view becomes a separate argument, so that reads see the old contents even if views alias.
        yield (
            kernel,
            lambda view: arrays.contents(kernel.b, replace(outliner.array(replace(view)), indices=tuple(indices))),
        )
    outliner.launch()


class _Captured:
    """A program's names, as one of its kernels sees them."""

    def __init__(self, outliner: _Outliner, around: Environment) -> None:
        self._outliner, self._around, self._bindings = outliner, around, dict[t.Variable, Binding]()

    def look_up(self, variable: t.Variable) -> Binding:
        if variable not in self._bindings:
            self._bindings[variable] = self._outliner.capture(
                self._around.look_up(variable), variable.type, variable.name
            )
        return self._bindings[variable]

    def companion(self, array: ArrayView, name: str) -> ArrayView:
        return self._outliner.companion(self._around, array, name)


class _Outliner:
    def __init__(self, outer: HostEmitter, at: Position, index: Type, attributes: Collection[str]) -> None:
        self._outer, self._at, self._attributes = outer, at, attributes
        self._b = Emitter.for_kernel(outer.build, attributes)
        self._b.index, self._b.position = index, at
        self._arguments: dict[str, Argument] = {}
        self._given: dict[str, ArrayView | Sequence[Value]] = {}
        self._scalars: dict[Value, str] = {}
        self._extents: set[str] = set()
        self._arrays: dict[tuple[int, str], tuple[ArrayView, ArrayView]] = {}
        """By the identity of the program's view, and any companion's name: that view, and the kernel's."""

    def start(
        self, around: expressions.Activation, grid: kernels.Axes, threads: kernels.Axes
    ) -> expressions.Activation:
        activation = expressions.Activation(self._b, around=_Captured(self, around))
        kernels.bind_grid(activation, grid, threads)
        return activation

    def _add(self, label: str, type: DataType, given: ArrayView | Sequence[Value]) -> str:
        name = re.sub(r"\W+", "_", label).strip("_")
        name = stem = name if name.isidentifier() else "value"
        while name in self._arguments:
            name = f"{stem}{len(self._arguments)}" if name == stem else f"{name}_"
        spelling = str(Numeric(type.base, type.shape)) if isinstance(type.base, Type) and len(type.shape) < 3 else ""
        self._arguments[name] = Argument(name, type, spelling or f"{type.base}{list(type.shape)}", position=self._at)
        self._given[name] = given
        return name

    def _scalar(self, value: Value, label: str = "") -> str:
        if value not in self._scalars:
            label = label or value.name or (str(value.key) if isinstance(value, Input) else "")
            self._scalars[value] = self._add(label, DataType(value.type), [value])
        return self._scalars[value]

    def expression(self, value: Value, label: str = "") -> launch.Expr:
        """Capture a value. An expression of dimensions stays symbolic, so the kernel can prove its indices in range."""
        value, outer = extents.unwidened(value), self._outer

        def renamed(expr: launch.Expr) -> launch.Expr:
            if parts := launch.operation(expr):
                return launch.combine(parts[0], renamed(parts[1]), renamed(parts[2]))
            if isinstance(expr, int):
                return expr
            self._extents.update([self._scalar(outer.inputs[expr])] * (expr in outer.dimensions))
            return self._scalar(outer.inputs[expr])

        expr = extents.as_expression(value)
        known = outer.dimensions if value.op else outer.inputs
        if expr is not None and all(leaf in known for leaf in launch.leaves(expr)):
            return renamed(expr)
        return self._scalar(value, label)

    def capture(self, binding: Binding, type: AnyType, label: str) -> Binding:
        if isinstance(binding, Closure):
            return replace(binding, around=_Captured(self, binding.around), rule=None)
        if isinstance(binding, ArrayView):
            return self.array(binding, label)
        if isinstance(binding, dict):
            assert isinstance(type, Bundle)
            types = {name: member.type for name, member in type.contents.members.items()}
            return {x: self.capture(y, types.get(x, Numeric(I64)), f"{label}.{x}") for x, y in binding.items()}
        assert not isinstance(type, Reference)
        return storage.place_of([self._value(x, label) for x in storage.scalars(self._outer, binding, type)], type)

    def _value(self, value: Value, label: str) -> Value:
        if isinstance(value, Const):
            return value
        return launch_value(
            value.type, self.expression(value, label) if value.type.is_integer else self._scalar(value, label)
        )

    def array(self, source: ArrayView, label: str = "", companion: str = "", key: int = 0) -> ArrayView:
        """Each leaf is an argument of its own."""
        if known := self._arrays.get((key or id(source), companion)):
            return known[1]
        view, label, leaves = arrays.whole(self._outer, source), label or source.name, []
        shape = tuple(map(self.expression, view.extents))
        self._extents.update(extent for extent in shape if isinstance(extent, str))
        for array, store in zip(programs.device_arrays(self._outer, view), view.place, strict=True):
            assert isinstance(store, Device)
            type = DataType(host.type_of(array).element, store.inner)
            name = self._add(label, type, replace(view, place=(Device(array, store.inner),)))
            self._arguments[name] = replace(self._arguments[name], shape=shape, indexed=bool(view.remaps))
            leaves.append(kernels.bind_array(self._b, self._arguments[name]))
        captured = replace(leaves[0], name=label, place=tuple(store for leaf in leaves for store in leaf.place))
        self._arrays[key or id(source), companion] = source, captured
        return captured

    def companion(self, around: Environment, array: ArrayView, name: str) -> ArrayView:
        for source, captured in list(self._arrays.values()):
            if captured.place == array.place:
                found = self.array(around.companion(source, name), f"{captured.name}.{name}", name, id(source))
                return replace(found, indices=array.indices)
        raise error(f"take `.{name}` of the whole array", self._b.position, "and then slice that")

    def launch(self) -> None:
        outer, build = self._outer, self._outer.build
        places = build.unnamed.setdefault(outer.routine, [])
        places += [self._at] * (self._at not in places)
        name = f"{outer.routine}_{places.index(self._at) + 1}"
        kernel = kernels.finish(self._b, name, self._at, self._attributes, frozenset())
        arguments = self._used(kernel)
        kernel = replace(kernel, dimensions=frozenset(each.name for each in arguments) & self._extents)
        parameters = tuple(Parameter(argument.name) for argument in arguments)
        entry = Entry(Signature(name, parameters, arguments, (), nograd="nograd" in self._attributes), kernel)
        text, positions = serialise(entry)
        outer.position = self._at
        _launch(outer, build.entries.setdefault((text, *positions), entry), self._given)

    def _used(self, kernel: Kernel) -> tuple[Argument, ...]:
        ways = used_views(kernel.body)
        exprs = [value.key for value in kernel.body.uses() if isinstance(value, Input) and value.kind == "launch"]
        exprs += (bound for axis in kernel.grid for bound in (axis.start, axis.stop))
        exprs += (extent for buffer in kernel.body.buffers() for extent in buffer.shape)
        names = {x[1] if isinstance(x, tuple) else x for expr in exprs for x in launch.leaves(expr)}
        names.update(view.array for view in ways)
        shapes = [each.shape or () for each in self._arguments.values() if each.name in names]
        names.update(leaf for shape in shapes for extent in shape for leaf in launch.leaves(extent))
        written = {view.array for view, (_, writes, _) in ways.items() if writes}
        return tuple(replace(x, mut=x.name in written) for x in self._arguments.values() if x.name in names)
