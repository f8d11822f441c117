"""Stages a loop's group-uniform loads in shared memory: the group fetches them for many iterations at once.

    for j in 0..n { f(a[j]) }    for first in 0..n step SIZE {
                                     tile[thread] = a[first + thread]; barrier();
                                     for k in 0..min(SIZE, n - first) { f(tile[k]) } barrier();
                                 }

A load under a guard is fetched too, since loads are total. Loads of fewer than 32 bits, and of arrays that the kernel
writes, are not staged.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kcc.analysis.accesses import Accesses, counter_of, trips
from kcc.analysis.liveness import Liveness
from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Buffer, Kernel, LoopOp, MemoryOp, Value
from kcc.ir.ops import OPS
from kcc.ir.types import I32, Type
from kcc.opt.unroll import cost
from kcc.schedule.copier import Copier
from kcc.schedule.plan import Tile
from kcc.schedule.uniformity import Uniformity, is_simple

_MOST_BYTES, _MOST_LOOPS = 64, 2
FEWEST_TRIPS = 32
_UNROLLED_COST = 256
_LEAST_SHARE = 0.02
"""A loop with a smaller share of the kernel's cost cannot repay the barriers and registers that staging takes."""


def find_staged(
    kernel: Kernel, tile: Tile, accesses: Accesses, uniformity: Uniformity
) -> dict[LoopOp, tuple[MemoryOp, ...]]:
    found: dict[LoopOp, tuple[MemoryOp, ...]] = {}
    least_cost = _LEAST_SHARE * cost(kernel.body)
    for loop in kernel.body.walk():
        if not (isinstance(loop, LoopOp) and is_simple(loop)) or trips(loop) < FEWEST_TRIPS:
            continue
        if (uniformity.tile.varies(loop.args[0]) and loop not in uniformity.aligned) or cost(loop.body) < least_cost:
            continue
        loads, room = [], _MOST_BYTES
        for load in _shared_loads(loop, accesses, uniformity):
            room -= load.result.type.size * (tile.coarsening if uniformity.coarsened.varies(load.result) else 1)
            loads += [load] * (room >= 0)
        if loads and len(found) < _MOST_LOOPS:
            found[loop] = tuple(loads)
    return found


def _shared_loads(loop: LoopOp, accesses: Accesses, uniformity: Uniformity) -> list[MemoryOp]:
    """The loop's loads that are the same in every thread, and whose addresses follow from its index alone."""
    unknown, loads = set(loop.carried), []
    for op in loop.body.walk():
        is_known = unknown.isdisjoint(op.args) and not any(map(uniformity.threads.varies, op.results))
        if isinstance(op, MemoryOp) and op.code == "load" and op.buffer.view:
            # An array of indices may be absent where its guard fails.
            is_known &= accesses[op].around[-1] is loop or (op.buffer.guarded and op.buffer.view.role != "index")
            if is_known and op.result.type.bits >= 32 and accesses[op].moves_with(counter_of(loop)):
                loads += [op] * (not accesses[op].is_rare)
        else:
            is_known &= OPS[op.code].effect == "pure" and (op.code != "assume" or op in loop.body.ops)
        unknown.update(() if is_known else op.results)
    return loads


class Stager:
    def __init__(self, b: Builder, uniformity: Uniformity, thread: Value, group_size: int) -> None:
        self._b, self._uniformity, self._thread, self._size = b, uniformity, thread, group_size
        self._tiles: dict[tuple[Type, int], Buffer] = {}

    @property
    def storage(self) -> list[Buffer]:
        return list(self._tiles.values())

    def is_worthwhile(self, start: Value, stop: Value) -> Value:
        b = self._b
        return b.and_(b.lt(start, stop), b.le(FEWEST_TRIPS, b.convert(b.sub(stop, start), stop.type.unsigned)))

    def loop(
        self,
        op: LoopOp,
        loads: Sequence[MemoryOp],
        points: Sequence[Copier],
        bounds: tuple[Value, Value],
        iterate: Callable[[Callable[[int], Value], int], None],
    ) -> None:
        """`iterate(prepare, count)` builds that many iterations in one block. `prepare(k)` gives the index of each."""
        b, (start, stop), words = self._b, bounds, self._lay_out(loads, points)
        with b.counted(start, stop, self._size) as tiles:
            length = b.convert(b.op("min", b.convert(b.sub(stop, tiles.index), stop.type.unsigned), self._size), I32)

            def index_at(place: Value) -> Value:
                return b.op("assume", b.add(tiles.index, b.convert(place, stop.type)), start, stop)

            def prepare(place: Value) -> Value:
                for load, readers, tile, width, word in words:
                    value = b.bitcast(b.load(tile, [b.add(b.mul(place, width), word)]), load.result.type)
                    for point in readers:
                        point.values[load.result] = value
                return index_at(place)

            with b.when(b.lt(self._thread, length)):
                fetched = self._fetch(op, loads, points, index_at(self._thread))
                for load, readers, tile, width, word in words:
                    bits = b.bitcast(fetched[readers[0]].value(load.result), tile.element)
                    b.store(tile, [b.add(b.mul(self._thread, width), word)], bits)
            b.barrier()
            for point in points:
                point.staged = frozenset(loads)
            count = next(k for k in (8, 4, 2, 1) if k == 1 or k * len(points) * cost(op.body) <= _UNROLLED_COST)
            with b.counted(0, b.op("shr_within", length, count.bit_length() - 1)) as whole:
                iterate(lambda k: prepare(b.add(b.mul(whole.index, count), k)), count)
            if count > 1:
                with b.counted(b.and_(length, -count), length) as rest:
                    iterate(lambda _: prepare(rest.index), 1)
            for point in points:
                point.staged = frozenset()
            b.barrier()

    def _lay_out(
        self, loads: Sequence[MemoryOp], points: Sequence[Copier]
    ) -> list[tuple[MemoryOp, Sequence[Copier], Buffer, int, int]]:
        """For each staged value: its load, its readers, its shared array, the words per iteration, and its offset."""
        words = []
        for type in dict.fromkeys(load.result.type.unsigned for load in loads):
            values = [
                (load, readers)
                for load in loads
                if load.result.type.unsigned is type
                for readers in (
                    [[each] for each in points] if self._uniformity.coarsened.varies(load.result) else [points]
                )
            ]
            # Pad each iteration's words, so that aligned vector loads can read them.
            width = len(values) if len(values) <= 2 else -(-len(values) // 4) * 4
            tile = self._tiles.setdefault((type, width), Buffer("tile", type, (self._size * width,), "shared"))
            words += [(load, readers, tile, width, word) for word, (load, readers) in enumerate(values)]
        return words

    def _fetch(
        self, op: LoopOp, loads: Sequence[MemoryOp], points: Sequence[Copier], index: Value
    ) -> dict[Copier, Copier]:
        plain = Block((), tuple(inner for inner in op.body.walk() if not inner.blocks), ())
        needed = Liveness(plain, through_memory=False).need(loads)
        fetch = Block(op.body.params[:1], tuple(inner for inner in plain.ops if inner in needed), ())
        fetchers = {point: point.fork() for point in points}
        for fetcher in fetchers.values():
            fetcher.block(fetch, [index])
        return fetchers
