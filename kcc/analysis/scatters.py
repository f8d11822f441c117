"""Finds the atomic adds, minima and maxima with affine indices, which can be turned from scatters into gathers.

An atomic runs once for each value of some counters. If each index is fixed, or is one counter plus an offset, then the
cell determines those counters. A gather reduces over the remaining ones. An offset may depend on one of these, as `y +
a` does on the tap `a` of a convolution.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from kcc.analysis.accesses import Access, Accesses
from kcc.analysis.counters import Counter, affine, grid_counters, loop_counter, seldom_holds
from kcc.analysis.ranges import Ranges
from kcc.analysis.reductions import is_gradient, reduced_buffers
from kcc.ir.expr import Expr
from kcc.ir.nodes import Buffer, Kernel, LoopOp, MemoryOp, Op, launch_expr

_GATHERED = ("add", "min", "max")


@dataclass(frozen=True)
class Owner:
    """A counter that an index determines: the index is `sign * counter + offset`, plus a shift, plus the taps."""

    counter: Counter
    sign: int
    offset: Expr
    taps: tuple[tuple[Counter, int], ...] = ()
    """At most one counter that is summed over, with its sign."""


@dataclass(frozen=True)
class Scatter:
    op: MemoryOp
    axes: tuple[int, ...]
    """The buffer's axis for each owner."""
    shift: tuple[int, ...]
    around: tuple[Op, ...]
    """The loops and branches that it is in."""


@dataclass(frozen=True)
class Family:
    """Adds that run for the same counters, and read the same owners from their cells."""

    counters: tuple[Counter, ...]
    owners: tuple[Owner, ...]

    @property
    def summed(self) -> list[Counter]:
        return [counter for counter in self.counters if all(counter != owner.counter for owner in self.owners)]


def find_scatters(kernel: Kernel, accesses: Accesses) -> dict[Family, list[Scatter]]:
    """The scatters that may collide on a cell, in buffers that the kernel only reduces into."""
    targets = {
        buffer for buffer, by in reduced_buffers(kernel.body).items() if by in _GATHERED and buffer.element.bits >= 32
    }
    if not targets or kernel.threads:
        return {}
    grid, ranges = grid_counters(kernel), Ranges(kernel)
    families: dict[Family, list[Scatter]] = defaultdict(list)
    for op in ranges.walk(kernel.body):
        is_add = isinstance(op, MemoryOp) and op.buffer in targets and _runs_throughout(accesses[op], accesses, kernel)
        if is_add and (found := _read(accesses[op], grid, ranges, kernel)):
            families[found[0]].append(found[1])
    return {family: meeting for family, scatters in families.items() if (meeting := _meeting(family, scatters, grid))}


def _runs_throughout(access: Access, accesses: Accesses, kernel: Kernel) -> bool:
    """False if a rarely taken branch encloses the innermost loop, since a gather would run all its iterations."""
    inside = access.around.index(access.loops[-1]) if access.loops else 0
    outer = zip(access.around[:inside], access.holds, strict=False)
    return not any(op.code == "if" and seldom_holds(op, holds, accesses, kernel) for op, holds in outer)


def _meeting(family: Family, scatters: list[Scatter], grid: tuple[Counter, ...]) -> list[Scatter]:
    if any(counter in grid for counter in family.summed) or any(owner.taps for owner in family.owners):
        return scatters
    places = [place for place, owner in enumerate(family.owners) if owner.counter in grid]
    shifts: dict[Buffer, set[tuple[int, ...]]] = defaultdict(set)
    for scatter in scatters:
        shifts[scatter.op.buffer].add(tuple(scatter.shift[place] for place in places))
    # As in a layer's adjoint: one loop adds along the thread's own row of a gradient, and another loop repeats it.
    is_repeated = bool(family.summed) and len(places) < len(family.owners)
    return [x for x in scatters if len(shifts[x.op.buffer]) > 1 or (is_repeated and is_gradient(x.op.buffer))]


def _read(access: Access, grid: tuple[Counter, ...], ranges: Ranges, kernel: Kernel) -> tuple[Family, Scatter] | None:
    op, loops = access.op, [loop_counter(loop, kernel) for loop in access.around if isinstance(loop, LoopOp)]
    counters = (*grid, *filter(None, loops))
    if None in loops:
        return None
    unused: dict[Hashable, Counter] = {counter.value: counter for counter in counters}
    owners, axes, shift = [], [], []
    for axis, (index, extent) in enumerate(zip(op.indices, ranges.extents(op.buffer), strict=True)):
        if launch_expr(index) is not None:
            continue
        form = affine(index, unused, ranges, kernel)
        if not (form and form.factors and ranges.within(index, extent)):
            return None
        (owner, sign), *taps = sorted(form.factors.items(), key=lambda item: counters.index(item[0]))
        if any(abs(factor) != 1 for factor in form.factors.values()) or taps[1:]:
            return None
        if taps and (owner not in grid or taps[0][0] in grid):
            return None
        owners.append(Owner(owner, sign, form.offset, tuple(taps)))
        axes.append(axis)
        shift.append(form.constant)
        for counter in form.factors:
            del unused[counter.value]
    return (Family(counters, tuple(owners)), Scatter(op, tuple(axes), tuple(shift), access.around)) if owners else None
