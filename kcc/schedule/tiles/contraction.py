"""Rewrites a contraction as a kernel with tiles, in which each group computes its tiles from its group id.

for i, j { for p { t += a[i, p] * b[p, j]; }      for each tile { for p in steps { t += a[rows, ps] @ b[ps, columns]; }
           c[i, j] = f(t); }                                      c[rows, columns] = f(t); }
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import reduce

from kcc.analysis.accesses import Accesses
from kcc.analysis.contractions import Contraction, Factor, is_short
from kcc.analysis.counters import loop_counter
from kcc.analysis.effects import accesses
from kcc.analysis.reductions import neutral, reduced_buffers
from kcc.ir.builder import Builder
from kcc.ir.idioms import digits
from kcc.ir.nodes import Kernel, LoopOp, MemoryOp, Op, Value, input_value, tile_index
from kcc.ir.ops import ATOMIC_COMBINES, TILE_COMBINES
from kcc.ir.rewrite import read
from kcc.ir.types import U32
from kcc.opt.dead import prune_kernel
from kcc.schedule.tiles.plan import TiledSchedule
from kcc.schedule.tiles.terms import Terms

_NEIGHBOURS = 8
"""Groups walk this many rows of tiles column by column, so that concurrent groups share operands in the cache."""


def with_tiles(schedule: TiledSchedule) -> tuple[Kernel, dict[Value, int]]:
    """The kernel with tiles, and for each operand the axis along which it is contiguous in memory."""
    assert schedule.contraction
    writer = _Writer(schedule, schedule.contraction)
    return writer.kernel(), writer.grains


def grain(found: Contraction, side: int, factor: Factor) -> bool:
    """Whether an operand is contiguous along the summed axis, rather than along its rows or columns."""
    kernel, described = found.kernel, Accesses(found.kernel)
    loads = [described[op] for op in found.dependence.definitions.slice(factor.values) if isinstance(op, MemoryOp)]

    def distance(index: Value, length: object) -> tuple[float, bool]:
        strides = (load.stride(index) for load in loads if load.moves_with(index))
        return min((math.inf if math.isnan(x) else x for x in strides), default=math.inf), is_short(length)

    axis, counter = found.sides[side][-1], loop_counter(found.nest[-1], kernel)
    term = distance(found.nest[-1].body.params[0], counter and counter.length)
    return term < distance(input_value(kernel.index, "grid", axis), kernel.grid[axis].length)


class _Writer:
    def __init__(self, schedule: TiledSchedule, found: Contraction) -> None:
        self._schedule, self._found, self._b = schedule, found, Builder(simplify=True)
        self._terms, self._sizes = Terms(self._b, found, schedule.tiling.level.adds_words), schedule.tiling.sizes
        self.grains: dict[Value, int] = {}

    def kernel(self) -> Kernel:
        b, terms, kernel, points = self._b, self._terms, self._found.kernel, self._schedule.group_points
        b.position = kernel.position
        down, across = (
            b.op("udiv", b.add(x, size - 1), size) for x, size in zip(terms.extents, self._sizes, strict=False)
        )
        tiles = b.mul(b.mul(down, across), terms.batches)
        launched = b.op("udiv", b.add(reduce(b.mul, terms.extents, terms.batches), points - 1), points)
        with b.only_if(terms.is_needed), self._each_tile(tiles, b.op("min", launched, tiles)) as number:
            batch, rest = digits(b, number, [tiles, b.mul(down, across)])
            band, rest = digits(b, rest, [tiles, b.mul(across, _NEIGHBOURS)])
            height = b.op("min", b.sub(down, b.mul(band, _NEIGHBOURS)), _NEIGHBOURS)
            column, row = digits(b, rest, [tiles, height])
            self._tile(
                batch, b.mul(b.add(b.mul(band, _NEIGHBOURS), row), self._sizes[0]), b.mul(column, self._sizes[1])
            )
        return prune_kernel(replace(kernel, body=b.finish(), group_points=points, has_tiles=True))

    @contextmanager
    def _each_tile(self, tiles: Value, groups: Value) -> Iterator[Value]:
        b = self._b
        number = b.var(input_value(U32, "group_id", 0), "tile")
        with b.when(b.lt(number.get(), groups)), b.repeat() as loop:
            yield number.get()
            number.set(b.add(number.get(), groups))
            loop.go = b.lt(number.get(), tiles)

    def _numbers(self, first: Value, axis: int, extent: int) -> Value:
        return self._b.add(first, self._b.convert(tile_index(axis, extent), first.type))

    def _tile(self, batch: Value, top: Value, left: Value) -> None:
        b, terms, found, (height, width, step) = self._b, self._terms, self._found, self._sizes
        depth, type = terms.enter(batch), found.nest[0].results[0].type
        places = self._numbers(top, 0, height), self._numbers(left, 1, width)
        for side in sorted({side for _, side in found.checks}):
            with b.when(b.eq((left, top)[side], 0)), b.counted(0, depth, step) as loop:
                terms.check(side, places[side], self._numbers(loop.index, 1 - side, step))
        totals = [b.var(terms.first(number, *places), "total") for number in range(len(found.products))]
        b.position = found.nest[0].position
        with b.counted(0, depth, step, "term") as loop:
            operands: dict[tuple[int, Factor], Value] = {}
            for total, product in zip(totals, found.products, strict=True):
                for side, factor in enumerate((product.left, product.right)):
                    if (side, factor) not in operands:
                        term = self._numbers(loop.index, 1 - side, step)
                        value = operands[side, factor] = terms.operand(side, factor, places[side], term, type)
                        self.grains[value] = 1 - side if grain(found, side, factor) else side
                args = [operands[0, product.left], operands[1, product.right], total.get()]
                total.set(*b.tile("tile_product", args, self._sizes, product.precision))
        contended = self._contended()
        kept = {op: b.var(neutral(ATOMIC_COMBINES[op.code], op.result.type, found.kernel.fast)) for op in contended}
        terms.epilogue(*places, read(totals), kept)
        for op, sides in contended.items():
            self._combine(op, kept[op].get(), sides, places)

    def _contended(self) -> dict[Op, list[int]]:
        """The atomics whose cells are the same all along a tile's rows or its columns, with the sides that they fit."""
        found, reduced, contended = self._found, reduced_buffers(self._found.kernel.body), dict[Op, list[int]]()
        for op in accesses(found.kernel.body):
            in_loop = any(isinstance(outer, LoopOp) for outer, _ in found.dependence.definitions.around[op])
            sides = [side for side in (0, 1) if all(found.fits(index, side) for index in op.indices)]
            if reduced.get(op.buffer) in TILE_COMBINES.values() and op.result.type.bits >= 32 and sides and not in_loop:
                contended[op] = sides
        return contended

    def _combine(self, op: Op, value: Value, sides: list[int], places: tuple[Value, Value]) -> None:
        assert isinstance(op, MemoryOp)
        b, by, shape = self._b, ATOMIC_COMBINES[op.code], list(self._sizes[:2])
        code = next(code for code, own in TILE_COMBINES.items() if own == by)
        for side in sides:
            (value,) = b.tile(code, [value], (*shape, 1 - side))
            shape[1 - side] = 1
        nothing = neutral(by, value.type, self._found.kernel.fast)
        is_something = b.not_(b.op("isnan", value)) if nothing.value != nothing.value else b.ne(value, nothing)
        with (
            b.when(is_something),
            nullcontext() if len(sides) > 1 else self._terms.line(sides[0], places[sides[0]]) as own,
        ):
            own = own or self._terms.recomputer({})
            own.access(op, [own.of(index) for index in op.indices], [value])
