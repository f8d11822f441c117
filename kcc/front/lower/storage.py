"""Where a value's scalars are kept, and how they are read, written and copied.

A `Place` has one store for each leaf of its type. A store is a list of SSA values or variables, or a buffer, together
with the indices that have been applied to it so far; or a slice of a store; or a program's array. Nothing is loaded
until it is read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import TypeAlias

from kcc.diagnostics import error
from kcc.front.lower.emitter import Emitter
from kcc.front.types import Fixed, Leaf, Record, Tile, Tuple, ValueType, indexed, parts_of
from kcc.ir import host, idioms
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.nodes import Buffer, Const, Input, Value, const
from kcc.ir.types import I32

_SELECTS = 4
"""A variable with more scalars than this is kept in a buffer if it is indexed at run time."""
_UNROLLED = 16
"""A fixed array with more scalars than this is kept in a buffer, and copied by a loop."""


@dataclass(frozen=True, slots=True)
class Cells:
    items: Sequence[Value | Var]
    shape: tuple[int, ...]
    indices: tuple[Value, ...] = ()
    is_detached: bool = False


@dataclass(frozen=True, slots=True)
class Memory:
    buffer: Buffer
    indices: tuple[Value, ...] = ()
    is_frozen: bool = False
    """Nothing writes it any more, so it can stand for a value without being copied."""
    is_detached: bool = False
    """What is read or written through it is a constant. What is only added to keeps its own gradient."""
    thread: tuple[Value, ...] = ()
    """The indices that come last, where each thread has its own part of the buffer."""


@dataclass(frozen=True, slots=True)
class Span:
    start: Value
    length: Value
    extent: Value
    """The extent of the axis that is sliced."""


@dataclass(frozen=True, slots=True)
class Window:
    """A slice. Its axes are its spans, and then those of its base that come after the cuts."""

    base: Store
    cuts: tuple[Value | Span, ...]
    is_detached: bool = False


@dataclass(frozen=True, slots=True)
class Device:
    array: Value
    inner: tuple[int, ...]
    """The extents of its last axes, which are an element's."""
    is_detached: bool = False


Store: TypeAlias = Cells | Memory | Window | Device
Place: TypeAlias = tuple[Store, ...]


def place_of(scalars: Sequence[Value], type: ValueType) -> Place:
    """The value whose scalars these are, leaf after leaf."""
    stores, start = [], 0
    for leaf in type.leaves:
        stores.append(Cells(scalars[start : start + leaf.cells], leaf.shape))
        start += leaf.cells
    return tuple(stores)


def part(place: Place, type: Record | Tuple, number: int) -> Place:
    parts = parts_of(type)
    start = sum(len(earlier.leaves) for earlier in parts[:number])
    return place[start : start + len(parts[number].leaves)]


def at(b: Emitter, store: Store, indices: Sequence[Value]) -> Store:
    if isinstance(store, Memory):
        return replace(store, indices=(*store.indices, *indices))
    if not isinstance(store, Cells):
        return sliced(b, store, indices)
    items, shape, pending = store.items, store.shape, [*store.indices, *indices]
    while pending and (number := _in_range(b, pending[0], shape[0])) is not None:
        size = prod(shape[1:])
        items, shape, pending = items[number * size : (number + 1) * size], shape[1:], pending[1:]
    values = [item for item in items if isinstance(item, Value)]
    if pending and len(values) == len(items) > _UNROLLED:
        return Memory(_table(b, values, shape), tuple(pending), is_frozen=True)
    return Cells(items, shape, tuple(pending), store.is_detached)


def sliced(b: Emitter, store: Store, cuts: Sequence[Value | Span]) -> Store:
    if isinstance(store, Device):
        array, axis = store.array, 0
        for cut in cuts:
            if isinstance(cut, Value):
                array = host.view(b, "index", array, cut, axis=axis)
                continue
            if cut.length is not cut.extent:
                array = host.view(b, "slice", array, cut.start, cut.length, axis=axis)
            axis += 1
        kept = min(len(store.inner), host.type_of(store.array).rank - len(cuts))
        return Device(array, store.inner[len(store.inner) - kept :], store.is_detached)
    if isinstance(store, Window):
        rest = list(cuts)
        cuts = [_within(b, cut, rest.pop(0)) if isinstance(cut, Span) and rest else cut for cut in store.cuts] + rest
        store = replace(store.base, is_detached=store.is_detached)
    indices = [cut for cut in cuts if isinstance(cut, Value)]
    return at(b, store, indices) if len(indices) == len(cuts) else Window(store, tuple(cuts), store.is_detached)


def _within(b: Emitter, span: Span, cut: Value | Span) -> Value | Span:
    """An index outside a slice is put outside its base too, so that it touches nothing."""
    if isinstance(cut, Span):
        return Span(b.add(*idioms.widest(b, span.start, cut.start)), cut.length, span.extent)
    index, start, length, extent = idioms.widest(b, cut, span.start, span.length, span.extent)
    index = idioms.wrapped(b, index, length) if b.wraps else index
    inside = idioms.all_of(b, idioms.range_tests(b, index, length, wraps=False)) if b.checked else TRUE
    return b.add(start, index) if inside is TRUE else b.select(inside, b.add(start, index), extent)


def underlying(store: Store) -> Store:
    return store.base if isinstance(store, Window) else store


def map_values(store: Store, change: Callable[[Value], Value]) -> Store:
    if isinstance(store, Window):
        cuts = (
            Span(*map(change, (x.start, x.length, x.extent))) if isinstance(x, Span) else change(x) for x in store.cuts
        )
        return replace(store, base=map_values(store.base, change), cuts=tuple(cuts))
    if isinstance(store, Device):
        return replace(store, array=change(store.array))
    if isinstance(store, Cells):
        store = replace(store, items=[change(item) if isinstance(item, Value) else item for item in store.items])
    return replace(store, indices=tuple(map(change, store.indices)))


def memory_order(type: ValueType, first: int = 0) -> Iterator[int]:
    """For each scalar as it lies in memory, the number of its leaf."""
    if isinstance(type, Record):
        for member in type.fields.values():
            yield from memory_order(member, first)
            first += len(member.leaves)
    elif isinstance(type, Fixed):
        yield from list(memory_order(type.element, first)) * prod(type.shape)
    else:
        yield from [first] * type.leaves[0].cells


def pieces(b: Emitter, place: Place, type: ValueType) -> list[tuple[Place, ValueType]]:
    """The members of a struct or a tuple, or the items along anything else's first axis."""
    if isinstance(type, Record | Tuple):
        return [(part(place, type, number), inner) for number, inner in enumerate(parts_of(type))]
    assert not isinstance(type, Tile)
    item = indexed(type, 1)
    return [(tuple(at(b, store, [const(I32, k)]) for store in place), item) for k in range(type.shape[0])]


def _in_range(b: Emitter, index: Value, extent: int) -> int | None:
    if isinstance(index, Const) and (-extent if b.wraps else 0) <= index.value < extent:
        return int(index.value) % extent
    return None


def _table(b: Emitter, values: Sequence[Value], shape: tuple[int, ...]) -> Buffer:
    """A buffer of these values. One of constants or inputs is filled once, however many loops it is used in."""
    key = (tuple(values), shape)
    if key in b.tables:
        return b.tables[key]
    buffer = Buffer("table", values[0].type, shape, "local", wraps=b.wraps, guarded=b.checked)
    builder: Builder = b
    if all(isinstance(value, Const | Input) for value in values):
        builder, b.prologue.position, b.tables[key] = b.prologue, b.position, buffer
        b.grow(len(values))
    builder.declare(buffer)
    for indices, value in zip(_every_index(shape), values, strict=True):
        builder.store(buffer, indices, value)
    return buffer


def _every_index(shape: Sequence[int]) -> Iterator[tuple[Value, ...]]:
    return product(*([const(I32, number) for number in range(extent)] for extent in shape))


def _candidates(b: Emitter, cells: Cells) -> Iterator[tuple[Value, Sequence[Value | Var]]]:
    """Each run of items that run-time indices may pick, with the condition under which they do."""
    tests = []
    for index, extent in zip(cells.indices, cells.shape, strict=False):
        index = idioms.wrapped(b, index, const(index.type, extent)) if b.wraps else index
        tests.append([b.eq(index, number) for number in range(extent)])
    size = prod(cells.shape[len(tests) :])
    for number, conditions in enumerate(product(*tests)):
        if not any(isinstance(condition, Const) and not condition.value for condition in conditions):
            yield idioms.all_of(b, conditions), cells.items[number * size : (number + 1) * size]


def _get(item: Value | Var) -> Value:
    return item.get() if isinstance(item, Var) else item


def read(b: Emitter, store: Store, shape: Sequence[int]) -> list[Value]:
    return through(b, store, _read(b, store, shape))


def through(b: Emitter, store: Store, values: Sequence[Value]) -> list[Value]:
    """Values on their way into or out of the store."""
    return [detached(b, value) if store.is_detached else value for value in values]


def _read(b: Emitter, store: Store, shape: Sequence[int]) -> list[Value]:
    if isinstance(store, Memory):
        return [b.load(store.buffer, (*store.indices, *inner, *store.thread)) for inner in _every_index(shape)]
    if isinstance(store, Window):
        return [value for inner in _every_index(shape) for value in _read(b, at(b, store, inner), ())]
    if isinstance(store, Device):
        cells, type = (at(b, store, inner) for inner in _every_index(shape)), host.type_of(store.array).element.computed
        return [host.emit(b, "read", [cell.array], [type])[0] for cell in cells if isinstance(cell, Device)]
    if not store.indices:
        return [_get(item) for item in store.items]
    values: list[Value] = [const(store.items[0].type, 0)] * prod(shape)
    for picked, items in _candidates(b, store):
        values = [b.select(picked, _get(item), value) for item, value in zip(items, values, strict=True)]
    return values


def detached(b: Emitter, value: Value) -> Value:
    return b.op("detach", value) if value.type.is_float else value


def write(b: Emitter, store: Store, shape: Sequence[int], values: Sequence[Value]) -> None:
    if isinstance(store, Window):
        for inner, value in zip(_every_index(shape), values, strict=True):
            write(b, at(b, store, inner), (), [value])
        return
    if isinstance(store, Device):
        hint = "put the call in a kernel: `kernel { ... }`"
        raise error("the host runs this, and only a kernel can write to a program's array", b.position, hint)
    if store.is_frozen if isinstance(store, Memory) else not isinstance(store.items[0], Var):
        hint = "keep it on the device, as in `var total: f32[];`"
        raise error("a kernel gets a program's variables by value, so it cannot assign them", b.position, hint)
    values = through(b, store, values)
    if isinstance(store, Memory):
        for inner, value in zip(_every_index(shape), values, strict=True):
            b.store(store.buffer, (*store.indices, *inner, *store.thread), value)
        return
    for picked, items in _candidates(b, store) if store.indices else [(None, store.items)]:
        for var, value in zip(items, values, strict=True):
            assert isinstance(var, Var)
            var.set(b.select(picked, value, var.get()) if picked else value)


def atomically(b: Emitter, code: str, store: Store, shape: Sequence[int], *operands: Sequence[Value]) -> list[Value]:
    old = []
    for inner, *values in zip(_every_index(shape), *operands, strict=True):
        cell = at(b, store, inner)
        assert isinstance(cell, Memory)
        old.append(b.atomic(code, cell.buffer, cell.indices, *values))
    return old


def scalars(b: Emitter, place: Place, type: ValueType) -> list[Value]:
    return [value for store, leaf in zip(place, type.leaves, strict=True) for value in read(b, store, leaf.shape)]


def in_memory_order(b: Emitter, place: Place, type: ValueType) -> list[Value]:
    leaves = [iter(read(b, store, leaf.shape)) for store, leaf in zip(place, type.leaves, strict=True)]
    return [next(leaves[number]) for number in memory_order(type)]


def _is_large(leaf: Leaf) -> bool:
    return leaf.in_array and leaf.cells > _UNROLLED


def _copy_leaf(b: Emitter, target: Store, source: Store | None, leaf: Leaf) -> None:
    """Copies, or with no source fills with zeros."""
    shape = leaf.shape
    if _is_large(leaf) and all(isinstance(underlying(each), Memory) for each in (target, source) if each):
        with idioms.each_cell(b, shape) as indices:
            _copy_leaf(b, at(b, target, indices), source and at(b, source, indices), Leaf(leaf.element, ()))
    else:
        write(b, target, shape, read(b, source, shape) if source else [b.literal(leaf.element, 0)] * leaf.cells)


def copy(b: Emitter, target: Place, source: Place, type: ValueType) -> None:
    for into, store, leaf in zip(target, source, type.leaves, strict=True):
        _copy_leaf(b, into, store, leaf)


def leaf_name(name: str, leaf: Leaf) -> str:
    return "_".join((name, *leaf.path)) if name else ""


def cell_names(name: str, leaf: Leaf) -> list[str]:
    if not (name := leaf_name(name, leaf)) or not leaf.shape:
        return [name] * leaf.cells
    if len(leaf.shape) == 1 and leaf.cells <= 4 and not leaf.in_array:
        return [f"{name}_{letter}" for letter in "xyzw"[: leaf.cells]]
    return ["_".join((name, *map(str, indices))) for indices in product(*map(range, leaf.shape))]


def _local(b: Emitter, name: str, leaf: Leaf, source: Store | None) -> Memory:
    element = b.build.stored(leaf.element).computed
    store = Memory(
        b.declare(
            Buffer(leaf_name(name, leaf) or "copy", element, leaf.shape, "local", wraps=b.wraps, guarded=b.checked)
        )
    )
    if source or b.zeroes:
        _copy_leaf(b, store, source, leaf)
    return store


def variable(b: Emitter, name: str, type: ValueType, source: Place | None = None, is_indexed: bool = False) -> Place:
    """A new place that can be assigned, holding a copy of `source`, or zeros."""
    stores: list[Store] = []
    for number, leaf in enumerate(type.leaves):
        store = source[number] if source else None
        if _is_large(leaf) or (is_indexed and leaf.cells > _SELECTS):
            stores.append(_local(b, name, leaf, store))
        else:
            values = read(b, store, leaf.shape) if store else [b.literal(leaf.element, 0)] * leaf.cells
            stores.append(
                Cells([b.var(*pair) for pair in zip(values, cell_names(name, leaf), strict=True)], leaf.shape)
            )
    return tuple(stores)


def frozen(b: Emitter, place: Place, type: ValueType, name: str = "", is_indexed: bool = False) -> Place:
    """What the place holds now, out of the reach of later writes."""
    stores: list[Store] = []
    for store, leaf in zip(place, type.leaves, strict=True):
        if isinstance(base := underlying(store), Memory) and _is_large(leaf):
            stores.append(store if base.is_frozen else replace(_local(b, name, leaf, store), is_frozen=True))
            continue
        values = read(b, store, leaf.shape)
        for value, own in zip(values, cell_names(name, leaf), strict=True) if name else ():
            if value.op and not value.name:
                value.name = own
        cells = Cells(values, leaf.shape)
        if is_indexed and leaf.cells > _SELECTS and not all(isinstance(value, Const) for value in values):
            stores.append(replace(_local(b, name, leaf, cells), is_frozen=True))
        else:
            stores.append(cells)
    return tuple(stores)
