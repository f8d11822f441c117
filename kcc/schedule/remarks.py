"""Puts a schedule into words, with what is still slow in it and the edit that would help."""

from __future__ import annotations

import math
from collections.abc import Iterator

from kcc.analysis.accesses import Access, Accesses, counter_of
from kcc.analysis.effects import block_effects
from kcc.analysis.reductions import Reductions, reduced_buffers, reduction
from kcc.ir.nodes import Kernel, LoopOp, Value, input_value
from kcc.ir.ops import OPS
from kcc.ir.remarks import Remark, spoken
from kcc.schedule.plan import AtomicStrategy, Schedule
from kcc.target import LEAST_SUBGROUP, Target

_WHAT = {"atomic_min": "minima", "atomic_max": "maxima"}
_LANES = {"uniform": "combined across each subgroup", "runs": "combined where neighbouring lanes have one cell"}
_SINKS = {
    "register": "kept in a register, with one atomic for each group",
    "table": "kept in the group's own copy of the array if it has at most {:,} cells, and otherwise sent as atomics",
    "memory": "sent as atomics",
}


def remarks_on(source: Kernel, schedule: Schedule, target: Target, loops_are_short: bool) -> Iterator[Remark]:
    """`source` is the kernel before it was scheduled."""
    accesses = Accesses(schedule.kernel)
    yield from _lanes(source, schedule)
    for loads in schedule.staged.values():
        for load in loads:
            text = f"the group fetches {spoken(load.buffer)} into shared memory, for many iterations at once"
            yield Remark("load", load.position, text)
    for access in accesses:
        if strategy := schedule.strategies.get(access.op):
            yield _reduced(access, strategy, schedule)
    yield from unreduced_atomics(
        schedule.kernel, [access for access in accesses if access.op not in schedule.strategies]
    )
    # A pass that only fills scratch is not the user's to edit.
    if not loops_are_short and not all(buffer.is_scratch for buffer in block_effects(source.body).writes):
        yield from _scattered(schedule, accesses, target)
        yield from _serial_loops(source, schedule, target)


def _lanes(source: Kernel, schedule: Schedule) -> Iterator[Remark]:
    kernel, tile = schedule.kernel, schedule.tile
    followed = ", ".join(f"`{axis.name}`" for axis in kernel.grid[tile.row_axes :])
    if source.threads:
        text = f"lanes follow `{source.threads[-1].name}`, as the source says"
    elif kernel.threads and not tile.interleaves_points:
        text = f"{kernel.group_size} threads share each point, and lanes follow its loops"
    elif kernel.threads:
        text = f"lanes follow {followed}, and {kernel.group_size} threads share each point's loops"
    else:
        text = f"lanes follow {followed}" if followed else "one thread runs it"
    if tile.coarsening > 1:
        axis = kernel.grid[tile.row_axes * tile.coarsens_rows - 1]
        text += f"; each thread runs {tile.coarsening} points along `{axis.name}`"
    yield Remark("lanes", source.position, text)


def _reduced(access: Access, strategy: AtomicStrategy, schedule: Schedule) -> Remark:
    steps = [_LANES[strategy.lanes]] if strategy.lanes != "apart" else []
    steps.append(_SINKS[strategy.sink].format(schedule.table_bytes // access.buffer.element.size))
    what = _WHAT.get(access.op.code, "adds")
    return Remark("add", access.op.position, f"the {what} to {spoken(access.buffer)} are {', then '.join(steps)}")


def unreduced_atomics(kernel: Kernel, accesses: list[Access]) -> Iterator[Remark]:
    grid = [input_value(kernel.index, "grid", axis) for axis in range(len(kernel.grid))]
    reduced, used = reduced_buffers(kernel.body), set(kernel.body.uses())
    for access in accesses:
        op, name = access.op, spoken(access.buffer)
        if OPS[op.code].effect != "atomic" or access.buffer.space != "global":
            continue
        text = f"each thread issues its own atomic to {name}"
        if all(map(access.tells, grid)):
            yield Remark("add", op.position, f"{text}, and few threads meet at a cell")
        elif op.result in used:
            remedy = "if many threads meet at a cell, do without the old value, or spread them over more cells"
            yield Remark("add", op.position, f"{text}, because its old value is used", remedy)
        elif access.buffer not in reduced:
            remedy = "if many threads meet at a cell, give these atomics an array of their own"
            yield Remark("add", op.position, f"{text}, because the kernel also uses that array in another way", remedy)
        elif access.buffer.element.bits < 32:
            yield Remark("add", op.position, f"{text}, because its cells are narrow", "give the array 32-bit cells")
        else:
            yield Remark("add", op.position, text)


def _lane_of(schedule: Schedule, accesses: Accesses) -> Value | None:
    kernel = schedule.kernel
    if kernel.threads and not schedule.tile.interleaves_points:
        return input_value(kernel.index, "thread", len(kernel.threads) - 1)
    return accesses.grid[-1] if accesses.grid else None


def _scattered(schedule: Schedule, accesses: Accesses, target: Target) -> Iterator[Remark]:
    """Remarks on uncoalesced accesses. No layout helps a data-dependent one, and the user cannot lay out scratch."""
    lane = _lane_of(schedule, accesses)
    for access in (each for each in accesses.in_memory if lane and not each.buffer.is_scratch):
        stride = access.stride(lane) * access.buffer.element.size
        if not math.isnan(stride) and access.sectors(lane, target.sector_bytes) == 1 and not access.is_rare:
            text = f"neighbouring lanes are far apart in {spoken(access.buffer)}, so each moves a sector of its own"
            walks = any(access.stride(counter_of(loop)) == 1 for loop in access.loops)
            remedy = "store the array with the axis that lanes follow last"
            remedy += ", or give each row a group with `threads`" * walks
            yield Remark("load", access.op.position, text, remedy)


def _serial_loops(source: Kernel, schedule: Schedule, target: Target) -> Iterator[Remark]:
    """The outermost loops whose length only the launch knows, in a schedule that a short grid may get."""
    threads = schedule.kernel.group_size
    if source.threads or any(bound.value == source.points and bound.least for bound in schedule.when.bounds):
        return
    inner = {op for outer in source.body.walk() if isinstance(outer, LoopOp) for op in outer.body.walk()}
    loops = [op for op in source.body.walk() if isinstance(op, LoopOp) and op not in inner and op.counted]
    reductions, enough = Reductions(source), target.busy_threads // threads
    for loop in loops:
        if (buffers := list(loop.body.buffers())) and all(buffer.is_scratch for buffer in buffers):
            continue  # the compiler wrote this loop, so the user cannot change it
        orders = zip(reductions.any_order(loop), (reduction(loop, k) for k in range(len(loop.carried))), strict=True)
        ordered = [kind for free, kind in orders if not free]
        if ordered and all(ordered) and threads <= LEAST_SUBGROUP:
            text = f"this sum keeps the source's order, so a grid of fewer than {enough:,} points leaves the GPU idle"
            yield Remark("loop", loop.position, text, "if the grid is that short and the loop long, mark it `@reorder`")
        elif threads > LEAST_SUBGROUP and any(bound.value == source.points for bound in schedule.when.bounds):
            text = f"one group runs each point's loop, so a grid of fewer than {enough:,} points leaves the GPU idle"
            yield Remark(
                "loop", loop.position, text, "make the loop an axis of the grid, and add to the result with `+=`"
            )
        elif not source.grid and threads == 1:
            yield Remark(
                "loop", loop.position, "one thread runs this loop", "if it is long, make it an axis of the grid"
            )
