"""Group functions and subgroup ops, from what a machine has: shuffles, or only shared memory and barriers.

`cells` has one cell for each thread, and is free again afterwards.
"""

from __future__ import annotations

from kcc.ir.builder import Builder
from kcc.ir.nodes import Buffer, Value
from kcc.ir.ops import GROUP_COMBINES
from kcc.ir.types import I32, U32, U64
from kcc.schedule.subgroup import Subgroup
from kcc.target import LEAST_SUBGROUP


def shuffle_in_halves(b: Builder, value: Value, source: Value) -> Value:
    bits = b.bitcast(value, U64)
    low, high = (b.group("shuffle", b.convert(half, U32), source) for half in (bits, b.op("shr_within", bits, 32)))
    return b.bitcast(b.or_(b.convert(low, U64), b.op("shl_within", b.convert(high, U64), 32)), value.type)


def shuffle_through_shared_memory(b: Builder, value: Value, source: Value, cells: Buffer, thread: Value) -> Value:
    b.store(cells, [thread], value)
    b.barrier()
    theirs = b.load(cells, [b.or_(b.and_(thread, -LEAST_SUBGROUP), b.and_(source, LEAST_SUBGROUP - 1))])
    b.barrier()
    return theirs


def any_through_shared_memory(b: Builder, condition: Value, cells: Buffer, thread: Value) -> Value:
    """Votes over the whole group, not a subgroup, since code that branches on the result may have barriers."""
    with b.when(b.eq(thread, 0)):
        b.store(cells, [0], 0)
    b.barrier()
    with b.when(condition):
        b.atomic("atomic_or", cells, [0], 1)
    b.barrier()
    found = b.load(cells, [0])
    b.barrier()
    return b.ne(found, 0)


def through_subgroups(b: Builder, code: str, value: Value, cells: Buffer, thread: Value, size: Value) -> Value:
    """Each subgroup leaves its total in a cell, and then every thread combines those in the same order."""
    subgroup, by, scans = Subgroup(b, thread, size), GROUP_COMBINES[code], code == "group_scan"
    own = subgroup.scan(by, value) if scans else subgroup.reduce(by, value)
    place = b.convert(b.op("udiv", b.convert(thread, U32), b.convert(size, U32)), I32)
    with b.when(b.eq(subgroup.lane, b.sub(size, 1))):
        b.store(cells, [place], own)
    b.barrier()
    total = b.var(b.load(cells, [0]))
    for width in (32, 16, 8):
        # Add the totals of the extra subgroups that exist only when subgroups are this narrow.
        with b.only_if(b.le(size, width)):
            for number in range(1 if width == 32 else cells.cells // (2 * width), cells.cells // width):
                more = b.op(by, total.get(), b.load(cells, [number]))
                total.set(b.select(b.lt(number, place), more, total.get()) if scans else more)
    b.barrier()
    return b.select(b.eq(place, 0), own, b.op(by, total.get(), own)) if scans else total.get()


def through_shared_memory(b: Builder, code: str, value: Value, cells: Buffer, thread: Value) -> Value:
    size, combine = cells.cells, GROUP_COMBINES[code]
    distances = [1 << level for level in range((size - 1).bit_length())]
    own = b.var(value)
    b.store(cells, [thread], value)
    b.barrier()
    if code == "group_scan":
        for distance in distances:
            with b.when(b.le(distance, thread)):
                own.set(b.op(combine, b.load(cells, [b.sub(thread, distance)]), own.get()))
            b.barrier()
            b.store(cells, [thread], own.get())
            b.barrier()
        return own.get()
    for distance in reversed(distances):
        with b.when(b.lt(thread, min(distance, size - distance))):
            own.set(b.op(combine, own.get(), b.load(cells, [b.add(thread, distance)])))
            b.store(cells, [thread], own.get())
        b.barrier()
    total = b.load(cells, [0])
    b.barrier()
    return total
