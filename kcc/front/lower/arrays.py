"""Array arguments, and their views and slices: gathers indices, checks them, and remaps those of `indexed` arrays.

A check only reports. What keeps a bad index from touching memory is the buffer's guard.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol, TypeAlias

from kcc.diagnostics import error
from kcc.front import typed as t
from kcc.front.lower import storage
from kcc.front.lower.emitter import Emitter
from kcc.front.lower.storage import Place, Span, Store
from kcc.ir import idioms
from kcc.ir.nodes import Buffer, Const, Site, Value, const
from kcc.ir.types import I32, I64, U32, U64

if TYPE_CHECKING:
    from kcc.front.lower.launch_rules import Region


@dataclass(frozen=True)
class Remap:
    """One axis of an `indexed` argument."""

    is_present: Value
    indices: Store
    base_extent: Value


@dataclass(frozen=True)
class ArrayView:
    name: str
    place: Place
    extents: tuple[Value, ...]
    remaps: tuple[Remap, ...] = ()
    indices: tuple[Value, ...] = ()
    """The indices applied so far, to the first axes."""


class Environment(Protocol):
    """What the names around a function or a kernel with no name stand for."""

    def look_up(self, variable: t.Variable) -> Binding: ...

    def companion(self, array: ArrayView, name: str) -> ArrayView: ...


@dataclass(frozen=True)
class Closure:
    instance: t.Instance
    around: Environment
    rule: Region | None
    derivatives: tuple[t.Derivative, ...] = ()
    """Innermost first."""


Binding: TypeAlias = Place | ArrayView | Closure | dict[str, "Binding"]
"""What a name stands for: a value, an array, a function, or a bundle's members and dimensions."""


def as_index(b: Emitter, index: Value) -> Value:
    """The same number as an `i32` or an `i64`, or else one that is just as far out of range."""
    if index.type is U64:
        index = b.op("min", index, I64.highest)
    return b.convert(index, I64 if index.type.bits == 64 or index.type is U32 else I32)


def check(b: Emitter, name: str, indices: Sequence[Value], extents: Sequence[Value]) -> None:
    if b.checked and not all(_is_sure(b, *pair) for pair in zip(indices, extents, strict=True)):
        b.report("check", Site("index", b.position, (name,), b.wraps), [*indices, *extents])


def _is_sure(b: Emitter, index: Value, extent: Value) -> bool:
    return (
        isinstance(index, Const) and isinstance(extent, Const) and -extent.value * b.wraps <= index.value < extent.value
    )


def index(b: Emitter, view: ArrayView, indices: Sequence[Value]) -> ArrayView | Place:
    """A narrower view, or with the last index, an element."""
    view = replace(view, indices=(*view.indices, *indices))
    return view if len(view.indices) < len(view.extents) else contents(b, view)


def contents(b: Emitter, view: ArrayView) -> Place:
    """The memory that a view covers."""
    indices: Sequence[Value] = view.indices
    check(b, view.name, indices, view.extents[: len(indices)])
    if view.remaps:
        if len(indices) < len(view.extents):
            raise error(
                f"`{view.name}` is `indexed`, so it cannot be used whole", b.position, "use one element at a time"
            )
        indices = _remapped(b, view)
    return tuple(storage.at(b, store, indices) for store in view.place)


def whole(b: Emitter, view: ArrayView) -> ArrayView:
    """The same view, with the indices that it has so far applied."""
    if view.remaps and not view.indices:
        return view
    return ArrayView(view.name, contents(b, view), view.extents[len(view.indices) :]) if view.indices else view


def span(b: Emitter, name: str, bounds: Sequence[Value | None], length: int | None, extent: Value) -> Span:
    """The part of an axis between two bounds, either of which may be left out. Only an empty one may lie outside."""
    first, last = bounds
    if not first and not last:
        return Span(const(extent.type, 0), extent, extent)
    first, last, wide = idioms.widest(b, first or const(I32, 0), last or extent, extent)
    start, stop = (_from_the_end(b, bound, wide) for bound in (first, last))
    size = b.op("max", b.sub(stop, start), 0) if length is None else const(wide.type, length)
    with b.only_if(b.lt(0, size)):
        check(b, name, [first], [wide])
        check(b, name, [b.add(start, b.sub(size, 1))], [wide])
    return Span(start, size, extent)


def _from_the_end(b: Emitter, bound: Value, extent: Value) -> Value:
    if not b.wraps or bound is extent or (isinstance(bound, Const) and bound.value >= 0):
        return bound
    return idioms.wrapped(b, bound, extent)


def _remapped(b: Emitter, view: ArrayView) -> list[Value]:
    mapped, inside = [], []
    for index, extent, remap in zip(view.indices, view.extents, view.remaps, strict=True):
        index, extent = idioms.widest(b, index, extent)
        result = b.var(index)
        with b.when(remap.is_present):
            result.set(b.convert(storage.read(b, storage.at(b, remap.indices, [index]), ())[0], index.type))
        mapped.append(result.get())
        if b.checked:
            inside.append(idioms.within(b, idioms.wrapped(b, index, extent) if b.wraps else index, extent))
    bases = [remap.base_extent for remap in view.remaps]
    check(b, view.name, mapped, bases)
    if inside:  # an index array reads as zero out of range, and cell zero must not be touched
        mapped[0] = b.select(idioms.all_of(b, inside), mapped[0], b.convert(bases[0], mapped[0].type))
    return mapped


def views(binding: Binding) -> Iterator[ArrayView]:
    if isinstance(binding, dict):
        for member in binding.values():
            yield from views(member)
    elif isinstance(binding, ArrayView):
        yield binding


def map_views(binding: Binding, change: Callable[[ArrayView], ArrayView]) -> Binding:
    if isinstance(binding, dict):
        return {name: map_views(member, change) for name, member in binding.items()}
    return change(binding) if isinstance(binding, ArrayView) else binding


def buffers(binding: Binding) -> set[Buffer]:
    places = [binding] if isinstance(binding, tuple) else [view.place for view in views(binding)]
    stores = (storage.underlying(store) for place in places for store in place)
    return {store.buffer for store in stores if isinstance(store, storage.Memory)}


def detach(b: Emitter, binding: Binding) -> Binding:
    """The same data, through which no gradient flows."""
    if isinstance(binding, dict):
        return {name: detach(b, member) for name, member in binding.items()}
    if isinstance(binding, ArrayView):
        return replace(binding, place=_detach_place(b, binding.place))
    return binding if isinstance(binding, Closure) else _detach_place(b, binding)


def _detach_place(b: Emitter, place: Place) -> Place:
    def detached(store: Store) -> Store:
        if not isinstance(store, storage.Cells) or not all(isinstance(item, Value) for item in store.items):
            return replace(store, is_detached=True)
        return replace(store, items=[storage.detached(b, item) for item in store.items if isinstance(item, Value)])

    return tuple(map(detached, place))
