"""Chooses the schedules of a dispatch, from the description of its accesses and of the target.

Where only the launch's sizes can decide, there is a schedule for each case, with its condition, best first.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from functools import reduce
from itertools import product

from kcc.analysis.accesses import Access, Accesses, counter_of
from kcc.analysis.effects import block_effects
from kcc.ir import expr
from kcc.ir.expr import Expr
from kcc.ir.nodes import Axis, Block, Buffer, Kernel, LoopOp, MemoryOp, launch_expr
from kcc.ir.ops import OPS
from kcc.ir.remarks import spoken
from kcc.opt.unroll import cost
from kcc.schedule.aggregation import Allowed, choose_strategies, reducible
from kcc.schedule.loops import SpreadLoop, find_spread
from kcc.schedule.plan import ENDLESS, AtomicStrategy, Bound, Condition, Schedule, Tile
from kcc.schedule.rotation import rotate_loops
from kcc.schedule.rows import for_short_rows
from kcc.schedule.spread import Partition, spread_loops
from kcc.schedule.staging import FEWEST_TRIPS, find_staged
from kcc.schedule.tables import constant_cells
from kcc.schedule.uniformity import Uniformity
from kcc.schedule.versions import lighter_version
from kcc.target import LEAST_SUBGROUP, MOST_SUBGROUP, Target

_GROUP_SIZE = 256
_LOOPING_GROUP_SIZE = 128
"""Threads that loop are often few and slow, and smaller groups spread them over more of the device."""
_HEAVY, _HEAVY_GROUP_SIZE = 1000, 64
"""Threads this costly keep the device busy even in small groups. Their kernel gets few schedules, to build quickly."""

_COARSENING = 4
_MOST_COARSENED_COST, _MOST_COARSENED_LOADS, _FEW_LOADS = 160, 16, 4
_MOST_COARSENED_LOOPS_COST, _TINY_LOOP = 240, 10

_MOST_TABLE_BYTES, _SMALL_TABLE_BYTES, _PORTABLE_TABLE_BYTES = 16 << 10, 1 << 10, 8 << 10
_SHORTEST_ROW = 96
"""A group stays within one row of the grid only if rows are about this long. Shorter ones leave lanes idle."""

_POINT_THREADS = LEAST_SUBGROUP
_FEWEST_BYTES_TO_SPREAD, _SHORTEST_FOR_A_GROUP = 64, 256
_FEW_POINTS, _LARGE_GROUP_SIZE = 512, 512

_LENGTH, _POINTS = "the loop's length", "the number of points"


def plain_schedule(kernel: Kernel) -> Schedule:
    """A thread for each point, and nothing else."""
    sums = {op: AtomicStrategy("apart", "register") for op in kernel.body.ops if op.code == "accumulate"}
    return Schedule(kernel, _plain_tile(kernel), strategies=sums)


def fallback_schedule(kernel: Kernel, target: Target) -> Schedule:
    """For arrays of any strides, on any device. It still reduces its atomics, since their accuracy depends on that."""
    is_light = cost(kernel.body) < _HEAVY and not kernel.threads
    allowed = Allowed(runs=False, table_bytes=_PORTABLE_TABLE_BYTES * is_light, table_bits=32)
    return _Chooser(kernel, target).complete(_plain_tile(kernel), Condition(), allowed, stages=False)


def choose_schedules(kernel: Kernel, target: Target) -> list[Schedule]:
    """The schedules for contiguous arrays, best first. A launch that matches none takes the fallback."""
    found: list[Schedule] = []
    if lighter := lighter_version(kernel):
        light, bound = lighter
        found = [replace(each, when=each.when & bound) for each in choose_schedules(light, target) if not each.staged]
    for schedule in _Chooser(kernel, target).candidates():
        found += [schedule] * schedule.when.is_possible
        if not schedule.when.bounds:
            break
    return found


def alternatives(kernel: Kernel, target: Target) -> list[Schedule]:
    """The candidates for tuning: every schedule that some launch would get, and variants with other tiles."""
    chooser = _Chooser(kernel, target)
    found = [each for each in chooser.candidates() if each.when.is_possible]
    if kernel.grid and not kernel.threads:
        found += chooser.resized({each.tile for each in found if each.kernel is kernel})
    # Keep only the bounds that correctness needs: the range of lengths for which a row is held in registers.
    needed = ([x for x in each.when.bounds if x.name == _LENGTH and x.most < ENDLESS] for each in found)
    return [replace(each, when=Condition(tuple(bounds))) for each, bounds in zip(found, needed, strict=True)]


def _plain_tile(kernel: Kernel) -> Tile:
    if kernel.threads or not kernel.grid:
        return Tile(kernel.group_size, len(kernel.grid))
    return Tile(_LOOPING_GROUP_SIZE if block_effects(kernel.body).has_loop else _GROUP_SIZE)


def _cooperates(schedule: Schedule) -> bool:
    return bool(schedule.staged) or any(each.lanes == "uniform" for each in schedule.strategies.values())


def _along(axes: Sequence[Axis], least: int) -> Bound:
    name = f"the number of points along {' and '.join(f'`{axis.name}`' for axis in axes)}"
    return Bound(expr.product(axis.length for axis in axes), name, least)


class _Chooser:
    def __init__(self, kernel: Kernel, target: Target) -> None:
        self._kernel, self._target, self._cost = kernel, target, cost(kernel.body)
        self._accesses = Accesses(kernel)
        self._adds = [access for access in reducible(kernel, self._accesses) if access.op.code != "accumulate"]
        self._table_bytes = min(_MOST_TABLE_BYTES, target.shared_bytes // 2)
        self._has_loop = block_effects(kernel.body).has_loop

    def complete(self, tile: Tile, when: Condition, allowed: Allowed | None = None, stages: bool = True) -> Schedule:
        """The schedule that follows from a tile."""
        kernel, accesses = self._kernel, self._accesses
        uniformity, allowed = Uniformity(kernel, tile, accesses), allowed or self._allowed(tile)
        strategies = choose_strategies(kernel, tile, accesses, uniformity, allowed)
        staged = (
            find_staged(kernel, tile, accesses, uniformity) if stages and kernel.grid and not kernel.threads else {}
        )
        if tile.row_axes and not kernel.threads and any(each.lanes == "uniform" for each in strategies.values()):
            tile = replace(tile, rows_first=True)
        # Every group flushes its partial results. Use fewer groups if each thread has its own cell to flush.
        kept = [op for op, strategy in strategies.items() if strategy.sink != "memory"]
        own = any(
            strategies[op].sink == "register" and any(map(uniformity.threads.varies, op.args[:-1])) for op in kept
        )
        groups = self._target.most_threads // max(tile.group_size, _HEAVY_GROUP_SIZE) // (1 + own)
        return Schedule(
            kernel,
            tile,
            when,
            strategies,
            allowed.table_bytes,
            staged,
            groups if kept and kernel.grid else 0,
            self._target.least_subgroup,
        )

    def _allowed(self, tile: Tile, scatters: bool = False) -> Allowed:
        declared = [buffer for buffer in block_effects(self._kernel.body).declares if buffer.space == "shared"]
        if declared or not self._accesses.grid:
            return Allowed()
        # Adds made once per row, or once after a loop, contend only in a small array, so a small table is enough.
        lane = self._accesses.grid[-1]
        is_busy = any(
            add.loops or math.isnan(add.stride(lane)) or (add.moves_with(lane) and not self._has_loop)
            for add in self._adds
        )
        room = self._table_bytes * min(max(tile.group_size, _LOOPING_GROUP_SIZE), _GROUP_SIZE) // _GROUP_SIZE
        untabled = frozenset() if scatters else frozenset(self._scattered)
        return Allowed(table_bytes=room if is_busy else _SMALL_TABLE_BYTES, untabled=untabled)

    @property
    def _scattered(self) -> list[Buffer]:
        """The arrays of unknown size that are added to at data-dependent indices."""
        adds = [add for add in self._adds if not all(map(add.tells, self._accesses.grid))]
        picked = (add.buffer for add in adds if any(map(self._accesses.depends_on_data, add.op.indices)))
        return [buffer for buffer in dict.fromkeys(picked) if constant_cells(buffer) is None]

    def _with_small_scatters(self) -> Iterator[Schedule]:
        """A schedule with tables, only for launches where a scattered array fits: tables shrink the L1 cache."""
        kernel = self._kernel
        if self._scattered and self._cost < _HEAVY:
            sizes = (expr.product(buffer.shape) for buffer in self._scattered)
            smallest = reduce(lambda left, right: expr.combine("min", left, right), sizes)
            most = self._table_bytes // max(buffer.element.size for buffer in self._scattered)
            coarsening = 1 if self._has_loop else self._points_in_flight()
            tile = _plain_tile(kernel) if kernel.threads else Tile(_GROUP_SIZE, coarsening=coarsening)
            names = " or ".join(dict.fromkeys(map(spoken, self._scattered)))
            when = Condition() & Bound(smallest, f"the size of {names}", most=most)
            yield self.complete(tile, when, self._allowed(tile, scatters=True))

    def candidates(self) -> Iterator[Schedule]:
        kernel = self._kernel
        if kernel.threads:
            yield from self._with_small_scatters()
            yield from self._of_groups(Condition())
            return
        spread = find_spread(kernel, self._accesses) if self._has_loop and self._cost < _HEAVY else {}
        walks_rows = bool(spread) and self._walks_rows(spread)
        if spread and not walks_rows:
            yield from self._for_short_grids(spread)
        yield from self._with_small_scatters()
        if walks_rows:
            yield from self._along_rows(spread)
        if walks_rows or not kernel.grid:
            yield self.complete(_plain_tile(kernel), Condition())
        else:
            yield from self._rotated()._by_points()

    def _rotated(self) -> _Chooser:
        """A chooser for the kernel after rotating each loop in which all lanes add to the same cell."""
        summing = {loop for add in self._adds for loop in add.loops if add.moves_with(counter_of(loop))}
        summing &= {loop for add in self._adds if not add.moves_with(self._accesses.grid[-1]) for loop in add.loops}
        free = find_spread(self._kernel, self._accesses) if summing else {}
        loops = [x for x in free if x in summing and not free[x].chain and None not in map(launch_expr, x.args[:2])]
        return _Chooser(rotate_loops(self._kernel, loops), self._target) if loops else self

    def _by_points(self) -> Iterator[Schedule]:
        if self._cost >= _HEAVY and not (self._has_loop and self._can_coarsen_loops()):
            return self._heavy()
        return self._with_loops() if self._has_loop else self._without_loops()

    def resized(self, tiles: Collection[Tile]) -> Iterator[Schedule]:
        can_coarsen = self._can_coarsen_loops() and self._cost < _HEAVY
        for tile in sorted(tiles, key=astuple):
            for size, coarsening in product((64, 128, 256), (1, 2, _COARSENING) if can_coarsen else (1,)):
                other = replace(
                    tile, group_size=size, coarsening=coarsening, coarsens_rows=tile.coarsens_rows and coarsening > 1
                )
                yield self.complete(other, Condition(), stages=coarsening == 1 or other.coarsens_rows)

    # Kernels with `threads`

    def _of_groups(self, when: Condition) -> Iterator[Schedule]:
        kernel = self._kernel
        for rows in for_short_rows(kernel, self._target):
            held = _Chooser(rows.kernel, self._target)
            least = max([rows.least, *(bound.least for bound in when.bounds if bound.value == rows.length)])
            others = Condition(tuple(bound for bound in when.bounds if bound.value != rows.length))
            yield held.complete(_plain_tile(kernel), others & Bound(rows.length, _LENGTH, least, rows.most))
        yield self.complete(_plain_tile(kernel), when)

    # Loops that are spread over threads

    def _walks_rows(self, spread: dict[LoopOp, SpreadLoop]) -> bool:
        """Whether lanes that follow the loops would take far fewer sectors than lanes that follow the grid."""
        if not self._accesses.grid:
            return False
        by_point = by_loop = 0.0
        sector, lane = self._target.sector_bytes, self._accesses.grid[-1]
        for access in self._accesses.in_memory:
            loop = next((loop for loop in access.loops if loop in spread), None)
            least = access.buffer.element.size / sector
            by_point += access.frequency * max(access.sectors(lane, sector), least)
            # A subgroup's points share a sector if their addresses agree. Outside the loops, each takes its own.
            own = access.sectors(counter_of(loop), sector) if loop else 1
            by_loop += access.frequency * max(own / (1 if access.moves_with(lane) else 4), least)
        chains = [each.chain for loop, each in spread.items() if each.chain and self._is_list(loop)]
        return by_loop <= 0.7 * by_point and not chains

    def _is_list(self, loop: LoopOp) -> bool:
        return any(map(self._accesses.depends_on_data, loop.args[:2]))

    def _length(self, loops: Iterable[LoopOp], least: int) -> Condition:
        """The condition that the longest loop has at least `least` iterations, if the launch can tell."""
        lengths: list[Expr] = []
        for loop in loops:
            start, stop = map(launch_expr, loop.args[:2])
            if start is None or stop is None:
                return Condition()
            lengths.append(expr.combine("-", stop, start))
        longest = reduce(lambda left, right: expr.combine("max", left, right), dict.fromkeys(lengths))
        return Condition() & Bound(longest, _LENGTH, least)

    def _spread_over(self, spread: dict[LoopOp, SpreadLoop], size: int, partition: Partition = "single") -> _Chooser:
        return _Chooser(spread_loops(self._kernel, spread, size, partition), self._target)

    def _along_rows(self, spread: dict[LoopOp, SpreadLoop]) -> Iterator[Schedule]:
        if not any(each.chain for each in spread.values()):
            is_long = self._length(spread, _SHORTEST_FOR_A_GROUP)
            knows_length = all(launch_expr(bound) is not None for loop in spread for bound in loop.args[:2])
            # On a large grid, a group per row pays only if several loops reuse the row, or there are atomics.
            if knows_length and len(spread) == 1 and not self._adds:
                is_long &= Bound(self._kernel.points, _POINTS, most=self._target.busy_threads // _POINT_THREADS)
            if knows_length and is_long.is_possible:
                yield from self._spread_over(spread, _GROUP_SIZE)._of_groups(is_long)
            elif not knows_length:
                yield from self._for_few_points(spread)
        widest = max((each.buffer.element.size for each in self._accesses.in_memory if each.loops), default=4)
        when = self._length(spread, max(_POINT_THREADS, _FEWEST_BYTES_TO_SPREAD // widest))
        if len(means := [self._mean_length(loop) for loop in spread]) == 1 and means[0] is not None:
            when &= Bound(means[0], "the lists' mean length", _POINT_THREADS)
        yield self._spread_over(spread, _POINT_THREADS, "overlapped").complete(Tile(_LOOPING_GROUP_SIZE), when)

    def _mean_length(self, loop: LoopOp) -> Expr | None:
        """The mean trip count of a CSR-style loop: the number of items divided by the number of offsets."""
        ends = loop.args[1].op
        walked = (each.buffer for each in self._accesses.in_memory if each.op.indices[:1] == loop.body.params[:1])
        if not (isinstance(ends, MemoryOp) and len(ends.buffer.shape) == 1 and (items := next(walked, None))):
            return None
        return expr.combine("/", items.shape[0], ends.buffer.shape[0])

    def _for_few_points(self, spread: dict[LoopOp, SpreadLoop]) -> Iterator[Schedule]:
        when = self._length(spread, 2 * _LARGE_GROUP_SIZE) & Bound(self._kernel.points, _POINTS, most=_FEW_POINTS)
        if when.is_possible:
            chooser = self._spread_over(spread, _LARGE_GROUP_SIZE, "overlapped")
            yield chooser.complete(Tile(_LARGE_GROUP_SIZE, len(self._kernel.grid)), when)

    def _streams(self, loop: LoopOp) -> bool:
        """Whether each point reads cells of its own in each iteration, and so waits for memory."""
        counters = [*self._accesses.grid, counter_of(loop)]
        return any(each.op.code == "load" and all(map(each.tells, counters)) for each in self._accesses.in_memory)

    def _for_short_grids(self, spread: dict[LoopOp, SpreadLoop]) -> Iterator[Schedule]:
        if any(self._is_list(loop) or self._accesses.slopes(loop.args[0]) for loop in spread):
            return
        if any(launch_expr(loop.args[1]) is None and not self._is_triangular(loop) for loop in spread):
            return
        is_long, most, streams = (
            self._length(spread, 16 * _POINT_THREADS),
            self._target.busy_threads,
            all(map(self._streams, spread)),
        )
        if any(each.chain for each in spread.values()):
            # The chain is serial, but several threads per point keep many more loads in flight.
            if streams and (when := is_long & Bound(self._kernel.points, _POINTS, most=most // 2)).is_possible:
                yield self._spread_over(spread, _POINT_THREADS, "overlapped").complete(Tile(_LOOPING_GROUP_SIZE), when)
            return
        yield from self._for_few_points(spread)
        # The lanes stay with the grid, which suits the loads, and each subgroup takes a share of the iterations.
        # Unless the loop waits for memory or for subgroup sums, staging does as well on all but the smallest grids.
        sums_lanes = any(self._is_shared(add, 0) and add.loops for add in self._adds)
        when = is_long & Bound(
            self._kernel.points, _POINTS, most=most if streams or sums_lanes else most // _POINT_THREADS
        )
        if when.is_possible and self._kernel.grid:
            coarsening = _COARSENING if sums_lanes and not streams and self._can_coarsen_loops() else 1
            chooser = self._spread_over(
                spread, _POINT_THREADS, "blocks" if sums_lanes and not streams else "overlapped"
            )
            yield chooser.complete(
                Tile(_POINT_THREADS * MOST_SUBGROUP, coarsening=coarsening, interleaves_points=True), when
            )

    def _is_triangular(self, loop: LoopOp) -> bool:
        return any(self._accesses.slopes(loop.args[1]) == {axis: 1} for axis in self._accesses.grid)

    # A thread for each point

    @property
    def _shareable(self) -> list[Access]:
        """The accesses that cost less if threads, or a thread's points, have them in common."""
        written = block_effects(self._kernel.body).writes
        loads = [access for access in self._accesses.in_memory if access.loops and access.buffer not in written]
        return [access for access in (*loads, *self._adds) if not access.is_rare]

    def _is_shared(self, access: Access, row_axes: int) -> bool:
        """Whether all the lanes of a tile have one address."""
        return not any(map(access.moves_with, self._accesses.grid[row_axes:]))

    def _is_in_common(self, access: Access, row_axes: int) -> bool:
        """Whether points in neighbouring rows have one address, though the lanes do not."""
        axis = self._accesses.grid[row_axes - 1]
        return row_axes > 0 and not access.moves_with(axis) and not self._is_shared(access, row_axes)

    def _gain(self, access: Access) -> float:
        return access.frequency * (1 if access.op.code == "load" else 4)

    def _rows(self, coarsens_rows: bool) -> tuple[int, bool]:
        """The fewest axes that a tile should keep fixed, and whether a thread's points should lie across rows."""

        def gains(row_axes: int) -> tuple[float, float]:
            shared = sum(self._gain(access) for access in self._shareable if self._is_shared(access, row_axes))
            common = sum(self._gain(access) for access in self._shareable if self._is_in_common(access, row_axes))
            return shared, common * coarsens_rows * (1 - 1 / _COARSENING)

        best = max(range(len(self._kernel.grid)), key=lambda row_axes: (sum(gains(row_axes)), -row_axes))
        shared, common = gains(best)
        return best, common > 0 and common >= shared / 2

    def _long_rows(self, row_axes: int, least: int = _SHORTEST_ROW) -> Condition:
        return Condition() & _along(self._kernel.grid[row_axes:], least) if row_axes else Condition()

    def _can_coarsen(self) -> bool:
        """Whether every atomic is a reduction. With others, one interleaved point might wait forever for another."""
        adds = {access.op for access in reducible(self._kernel, self._accesses)}
        atomics = [access for access in self._accesses if OPS[access.op.code].effect == "atomic"]
        return all(access.op in adds for access in atomics)

    def _can_coarsen_loops(self) -> bool:
        size = cost(Block((), tuple(op for op in self._kernel.body.walk() if not op.blocks), ()))
        fits = size <= _MOST_COARSENED_LOOPS_COST and not block_effects(self._kernel.body).declares
        return fits and self._can_coarsen()

    def _heavy(self) -> Iterator[Schedule]:
        row_axes, _ = self._rows(coarsens_rows=False)
        for axes in dict.fromkeys((row_axes, 0)):
            schedule = self.complete(Tile(_LOOPING_GROUP_SIZE, axes), self._long_rows(axes))
            if _cooperates(schedule) or (
                not axes and any(each.sink == "table" for each in schedule.strategies.values())
            ):
                yield schedule
            elif not axes:
                yield self.complete(Tile(_HEAVY_GROUP_SIZE), Condition())

    def _with_loops(self) -> Iterator[Schedule]:
        row_axes, across = self._rows(coarsens_rows=True)
        if self._can_coarsen_loops() and self._gains_by_coarsening(row_axes, across):
            tile = Tile(_LOOPING_GROUP_SIZE, row_axes, _COARSENING, across)
            when = self._long_rows(row_axes, _SHORTEST_ROW // 2 if across else _SHORTEST_ROW * _COARSENING)
            if across:
                when &= _along([self._kernel.grid[row_axes - 1]], _COARSENING)
            when &= Bound(self._kernel.points, _POINTS, _COARSENING * self._target.busy_threads)
            yield self.complete(tile, when, stages=across)
        row_axes, _ = self._rows(coarsens_rows=False)
        in_rows = self.complete(Tile(_LOOPING_GROUP_SIZE, row_axes), self._long_rows(row_axes))
        if any(each.lanes == "uniform" for each in in_rows.strategies.values()):
            yield in_rows
        elif in_rows.staged:
            # Staging costs registers, and so occupancy, which only a long loop repays.
            is_long = self._length(in_rows.staged, FEWEST_TRIPS)
            yield replace(in_rows, when=Condition(in_rows.when.bounds + is_long.bounds))
        yield self.complete(Tile(_LOOPING_GROUP_SIZE), Condition(), stages=bool(row_axes))

    def _gains_by_coarsening(self, row_axes: int, across: bool) -> bool:
        """Whether it pays for a thread's points to share their common accesses and their loop overhead."""
        is_common = self._is_in_common if across else self._is_shared
        shared = [access for access in self._shareable if is_common(access, row_axes)]
        if any(access.op.code != "load" for access in shared):
            return True
        own = [access for access in self._shareable if access.op.code == "load" and access not in shared]
        # A thread that reads its own row over and over needs all the cache that it has.
        if any(not access.moves_with(counter_of(access.loops[0])) for access in own):
            return False
        # Along a row, staging saves as many loads. So coarsening pays only in a tiny loop with no divergent guard.
        is_guarded = any(self._accesses.slopes(op.args[0]) for each in own for op in each.around if op.code == "if")
        return any(across or (cost(access.loops[-1].body) <= _TINY_LOOP and not is_guarded) for access in shared)

    def _without_loops(self) -> Iterator[Schedule]:
        coarsening = self._points_in_flight()
        row_axes, across = self._rows(coarsens_rows=coarsening > 1)
        if row_axes:
            tile = Tile(_GROUP_SIZE, row_axes, 2 * coarsening if across else coarsening, across)
            yield self.complete(tile, self._long_rows(row_axes, _GROUP_SIZE * (1 if across else coarsening) // 2))
        elif coarsening > 1 and self._is_narrow and (row_axes := len(self._kernel.grid) - 1):
            # A point moves so few bytes that the division to find its row would cost more than its accesses.
            size = _GROUP_SIZE // 2
            yield self.complete(Tile(size, row_axes, coarsening), self._long_rows(row_axes, size * coarsening))
        scatters = any(math.isnan(add.stride(self._accesses.grid[-1])) for add in self._adds)
        # A costly scatter needs many registers, which are allocated by the group, so smaller groups pack better.
        size = _LOOPING_GROUP_SIZE if scatters and self._cost > _MOST_COARSENED_COST else _GROUP_SIZE
        yield self.complete(Tile(size, coarsening=1 if scatters and self._scattered else coarsening), Condition())

    @property
    def _is_narrow(self) -> bool:
        return max((each.buffer.element.size for each in self._accesses.in_memory), default=4) < 4

    def _points_in_flight(self) -> int:
        """The coarsening factor. A short kernel needs several points per thread to keep enough loads in flight."""
        touched, loads = block_effects(self._kernel.body), sum(each.op.code == "load" for each in self._accesses)
        if (
            touched.declares
            or not self._can_coarsen()
            or self._cost > _MOST_COARSENED_COST
            or loads > _MOST_COARSENED_LOADS
        ):
            return 1
        # Lanes that each read a row of their own need the cache to keep it.
        lane = self._accesses.grid[-1]
        if any(
            each.stride(lane) * each.buffer.element.size > self._target.sector_bytes
            for each in self._accesses.in_memory
        ):
            return 1
        # Updates in place slow down when many lines are in flight, since a store waits for its neighbours' loads.
        loaded = {access.buffer for access in self._accesses if access.op.code == "load"}
        coarsening = _COARSENING // 2 if loads > _FEW_LOADS and not loaded.isdisjoint(touched.writes) else _COARSENING
        return 2 * coarsening if self._is_narrow and not self._adds else coarsening
