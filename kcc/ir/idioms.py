"""Short pieces of IR that several stages emit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce

from kcc.ir.builder import TRUE, Builder
from kcc.ir.nodes import Buffer, Kernel, Value, const, input_value, launch_value
from kcc.ir.types import I32, I64, Type


def all_of(b: Builder, conditions: Sequence[Value]) -> Value:
    return reduce(b.and_, conditions) if conditions else TRUE


def widest(b: Builder, *indices: Value) -> list[Value]:
    """The indices, all as `i64` if any is."""
    type = I64 if any(index.type is I64 for index in indices) else I32
    return [b.convert(index, type) for index in indices]


def wrapped(b: Builder, index: Value, extent: Value) -> Value:
    """The index, counted from the end if it is negative."""
    index, extent = widest(b, index, extent)
    return b.select(b.lt(index, 0), b.add(index, extent), index)


def within(b: Builder, index: Value, extent: Value) -> Value:
    """Whether `0 <= index < extent`, in one comparison."""
    return b.lt(*(b.convert(value, value.type.unsigned) for value in widest(b, index, extent)))


def range_tests(b: Builder, index: Value, extent: Value, wraps: bool) -> tuple[Value, Value]:
    """Both hold if the index is in range. Unlike `within`, they are in a form that the range analysis reads."""
    index, extent = widest(b, index, extent)
    return b.le(b.neg(extent) if wraps else 0, index), b.lt(index, extent)


def flatten(b: Builder, indices: Sequence[Value], extents: Sequence[Value], type: Type) -> Value:
    """A cell's number in row-major order."""
    number: Value = const(type, 0)
    for axis, (index, extent) in enumerate(zip(indices, extents, strict=True)):
        index = b.convert(index, type)
        number = b.add(b.mul(number, b.convert(extent, type)), index) if axis else index
    return number


def unflatten(b: Builder, number: Value, extents: Sequence[Value]) -> list[Value]:
    """The indices of the cell with this row-major number."""
    indices = []
    for extent in reversed(extents[1:]):
        indices.append(b.op("mod", number, b.convert(extent, number.type)))
        number = b.op("floordiv", number, b.convert(extent, number.type))
    return [number, *reversed(indices)][: len(extents)]


def digits(b: Builder, number: Value, extents: Sequence[Value]) -> list[Value]:
    """As `unflatten`, for an unsigned number and extents that are not zero."""
    found = []
    for extent in reversed(extents[1:]):
        rest = b.op("udiv", number, extent)
        found.append(b.sub(number, b.mul(rest, extent)))
        number = rest
    return [number, *reversed(found)][: len(extents)]


def grid_indices(b: Builder, kernel: Kernel, offsets: Iterable[tuple[int, Value]]) -> dict[Value, Value]:
    """Maps grid inputs to their values, given each axis with an offset from the start of the launch's box."""
    found: dict[Value, Value] = {}
    for axis, offset in offsets:
        index = b.add(b.convert(offset, kernel.index), input_value(kernel.index, "start", axis))
        bounds = (launch_value(kernel.index, x) for x in (kernel.grid[axis].start, kernel.grid[axis].stop))
        found[input_value(kernel.index, "grid", axis)] = b.op("assume", index, *bounds)
    return found


def thread_number(b: Builder, group_shape: Sequence[int], index: Type) -> Value:
    """This thread's row-major number in its group, as an `i32`."""
    indices = [input_value(index, "thread", axis) for axis in range(len(group_shape))]
    return flatten(b, indices, [const(I32, extent) for extent in group_shape], I32)


def point_number(b: Builder, kernel: Kernel) -> Value:
    """This point's row-major number in the whole grid."""
    indices = [
        b.sub(input_value(kernel.index, "grid", number), launch_value(kernel.index, axis.start))
        for number, axis in enumerate(kernel.grid)
    ]
    return flatten(b, indices, [launch_value(kernel.index, axis.length) for axis in kernel.grid], kernel.index)


@contextmanager
def each_cell(b: Builder, shape: Sequence[int]) -> Iterator[list[Value]]:
    """Loops over every cell, giving its indices."""
    with ExitStack() as loops:
        yield [loops.enter_context(b.counted(0, extent)).index for extent in shape]


@contextmanager
def own_share(b: Builder, buffer: Buffer, thread: Value, group_size: int) -> Iterator[tuple[Value, list[Value]]]:
    """Deals a shared buffer's cells out among a group. Loops over this thread's, giving the round and the indices."""
    with b.counted(0, -(-buffer.cells // group_size)) as rounds:
        number = b.add(b.mul(rounds.index, group_size), thread)
        with b.when(b.lt(number, buffer.cells)):
            yield rounds.index, unflatten(b, number, [const(I32, extent) for extent in buffer.constant_shape])
