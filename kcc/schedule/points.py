"""Applies a schedule: each group computes its points from its group id and the launch's range on each grid axis.

for i in 0..n { body }        for thread in threads(SIZE) { i = group * SIZE + thread; if i < n { body } }
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

from kcc.analysis.accesses import Accesses
from kcc.analysis.effects import block_effects
from kcc.ir import idioms
from kcc.ir.builder import TRUE, Builder
from kcc.ir.nodes import Axis, Block, Kernel, Value, const, input_value
from kcc.ir.rewrite import Values
from kcc.ir.types import U32
from kcc.opt.branches import merge_branches
from kcc.opt.dead import prune_block
from kcc.schedule.copier import Copier
from kcc.schedule.lockstep import Lockstep
from kcc.schedule.plan import Schedule
from kcc.schedule.uniformity import Uniformity

_GROUP = input_value(U32, "group_id", 0)


def apply_schedule(schedule: Schedule, optimise: bool = True) -> Kernel:
    return _Placer(schedule, Builder(optimise)).run()


class _Placer:
    def __init__(self, schedule: Schedule, b: Builder) -> None:
        self._schedule, self._b = schedule, b
        self._kernel, self._tile = kernel, tile = schedule.kernel, schedule.tile
        b.position = kernel.position
        self._threads = kernel.threads if schedule.lanes == 1 else (Axis("thread", 0, tile.group_size),)
        self._thread = idioms.thread_number(
            b, kernel.group_shape if schedule.lanes == 1 else [tile.group_size], kernel.index
        )
        self._lane, self._known = self._split_thread()

        counts: list[Value] = [input_value(U32, "count", axis) for axis in range(len(kernel.grid))]
        self._rows, self._columns = counts[: tile.row_axes], counts[tile.row_axes :]
        self._width = reduce(b.mul, self._columns) if self._columns else const(U32, 1)
        self._span = schedule.lanes if tile.coarsens_rows else schedule.group_points
        """How many points of a row a tile has."""
        self._tiles = [*self._rows, self._parts(self._width, self._span)]
        if tile.coarsens_rows:
            self._tiles[-2] = self._parts(self._rows[-1], tile.coarsening)

    def _parts(self, length: Value, size: int) -> Value:
        return self._b.op("udiv", self._b.add(length, size - 1), size)

    def _split_thread(self) -> tuple[Value, dict[Value, Value]]:
        """Which of the group's points this thread runs, and its index among that point's threads."""
        b, kernel, number = self._b, self._kernel, self._b.convert(self._thread, U32)
        if self._schedule.lanes == 1:
            return const(U32, 0), {}
        if not kernel.threads:
            return number, {}
        if self._tile.interleaves_points:
            thread, lane = idioms.digits(b, number, [const(U32, 0), const(U32, self._schedule.lanes)])
        else:
            lane, thread = idioms.digits(b, number, [const(U32, 0), const(U32, kernel.group_size)])
        index = b.op("assume", b.convert(thread, kernel.index), 0, kernel.group_size)
        return lane, {input_value(kernel.index, "thread", 0): index}

    def run(self) -> Kernel:
        b, schedule, kernel = self._b, self._schedule, self._kernel
        accesses, groups = Accesses(kernel), self._groups()
        with b.only_if(b.lt(_GROUP, groups) if schedule.most_groups else TRUE):
            self._lockstep = Lockstep(b, schedule, accesses, Uniformity(kernel, self._tile, accesses), self._thread)
            with self._each_tile(groups) as tile:
                self._run_tile(tile)
            self._lockstep.reducer.finish(self._copier())
        outermost = Builder()
        declared = [buffer for buffer in block_effects(kernel.body).declares if buffer.space == "shared"]
        for buffer in (*declared, *self._lockstep.storage):
            outermost.declare(buffer)
        body = Block((), outermost.finish().ops + b.finish().ops, ())
        if b.simplify:
            body = prune_block(body, keeping=(op for op in body.walk() if op.code == "barrier"))
        scheduled = replace(kernel, threads=self._threads, body=body, group_points=schedule.group_points)
        return merge_branches(scheduled) if self._lockstep.cooperates else scheduled

    def _groups(self) -> Value:
        """How many groups share the tiles. A host may launch more."""
        b, schedule = self._b, self._schedule
        launched = self._parts(reduce(b.mul, self._rows, self._width), schedule.group_points)
        return b.op("min", launched, schedule.most_groups) if schedule.most_groups else launched

    @contextmanager
    def _each_tile(self, groups: Value) -> Iterator[Value]:
        b, schedule = self._b, self._schedule
        # The tiles at the ends of rows are not full, so there may be more tiles than groups.
        if not schedule.most_groups and (not self._rows or schedule.group_points == 1):
            yield _GROUP
            return
        tile = b.var(_GROUP, "tile")
        with b.repeat() as loop:
            yield tile.get()
            if any(buffer.space == "shared" for buffer in block_effects(self._kernel.body).declares):
                b.barrier()
            tile.set(b.add(tile.get(), groups))
            loop.go = b.lt(tile.get(), reduce(b.mul, self._tiles))

    def _copier(self) -> Copier:
        return Copier(self._b, self._schedule, self._lockstep.reducer, self._known)

    def _at(self, row: Values, column: Value) -> Copier:
        point, offsets = self._copier(), [*row, *idioms.digits(self._b, column, self._columns)]
        point.values.update(idioms.grid_indices(self._b, self._kernel, enumerate(offsets)))
        return point

    def _run_tile(self, number: Value) -> None:
        b, tile, lanes, body = self._b, self._tile, self._schedule.lanes, self._kernel.body
        if not self._columns and lanes == 1:
            point = self._at(idioms.digits(b, number, self._rows), const(U32, 0))
            self._lockstep.run([point], [TRUE]) if self._lockstep.cooperates else point.block(body)
            return
        if tile.rows_first:
            part, *row = idioms.digits(b, number, [self._tiles[-1], *self._tiles[:-1]])
        else:
            *row, part = idioms.digits(b, number, self._tiles)
        first = b.mul(part, self._span)
        own = b.add(first, self._lane)
        if self._lockstep.cooperates or tile.coarsens_rows or (tile.coarsening > 1 and block_effects(body).has_loop):
            self._run_masked(row, own)
        elif tile.coarsening == 1:
            with b.when(b.lt(own, self._width)):
                self._at(row, own).block(body)
        else:
            with b.when(b.le(b.add(first, self._span), self._width)) as whole:
                self._lockstep.run(
                    [self._at(row, b.add(own, k * lanes)) for k in range(tile.coarsening)], [TRUE] * tile.coarsening
                )
                whole.otherwise()
                with b.counted(own, self._width, lanes) as rest:
                    self._at(row, rest.index).block(body)

    def _run_masked(self, row: Values, own: Value) -> None:
        """A point past the end is clamped to the last one, and masked off."""
        b, tile, points, masks = self._b, self._tile, [], []
        for k in range(tile.coarsening):
            column = own if tile.coarsens_rows else b.add(own, k * self._schedule.lanes)
            place, mask = list(row), b.lt(column, self._width)
            if tile.coarsens_rows:
                last = b.add(b.mul(row[-1], tile.coarsening), k)
                place[-1], mask = b.op("min", last, b.sub(self._rows[-1], 1)), b.and_(mask, b.lt(last, self._rows[-1]))
            points.append(self._at(place, b.op("min", column, b.sub(self._width, 1))))
            masks.append(mask)
        self._lockstep.run(points, masks)
