"""A schedule: every decision about how one variant of a dispatch runs, as a value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Literal

from kcc.ir import expr
from kcc.ir.expr import Expr
from kcc.ir.nodes import Kernel, LoopOp, MemoryOp, Op
from kcc.schedule.bounds import accesses_in_range
from kcc.target import LEAST_SUBGROUP

ENDLESS = (1 << 31) - 1
"""An upper bound that means "no limit"."""


@dataclass(frozen=True)
class Bound:
    value: Expr
    name: str
    """What the value is, in words."""
    least: int = 0
    most: int = ENDLESS

    def __str__(self) -> str:
        limits = [f"at least {self.least:,}"] * (self.least > 0) + [f"at most {self.most:,}"] * (self.most < ENDLESS)
        return f"{self.name} is {' and '.join(limits)}"


@dataclass(frozen=True)
class Condition:
    """The launches that a schedule is for."""

    bounds: tuple[Bound, ...] = ()

    def __and__(self, bound: Bound) -> Condition:
        holds = isinstance(bound.value, int) and bound.least <= min(bound.value, ENDLESS) <= bound.most
        return self if holds else Condition((*self.bounds, bound))

    @property
    def is_possible(self) -> bool:
        return not any(isinstance(bound.value, int) for bound in self.bounds)

    def as_one_bound(self) -> Bound | None:
        """A manifest can test only one closed range, so several bounds become "the smallest margin is at least 0"."""
        if not self.bounds or (len(self.bounds) == 1 and self.bounds[0].most < ENDLESS):
            return next(iter(self.bounds), None)
        margins = [expr.combine("-", bound.value, bound.least) for bound in self.bounds if bound.least]
        margins += [expr.combine("-", bound.most, bound.value) for bound in self.bounds if bound.most < ENDLESS]
        return Bound(reduce(lambda left, right: expr.combine("min", left, right), [*margins, 0]), "the margin", most=0)

    def __str__(self) -> str:
        return ", and ".join(map(str, self.bounds))


@dataclass(frozen=True)
class Tile:
    """The points that one hardware group runs at a time."""

    group_size: int
    row_axes: int = 0
    """How many leading grid axes are the same for the whole group. Its lanes follow the other axes, flattened."""
    coarsening: int = 1
    """The thread coarsening factor: how many points each thread runs, op by op."""
    coarsens_rows: bool = False
    """A thread's points are in neighbouring rows. Otherwise they are in one row, a group's width apart."""
    interleaves_points: bool = False
    """Neighbouring lanes run different points, instead of different `threads` of one point."""
    rows_first: bool = False
    """Neighbouring groups take different rows, so that those which run together add to different cells."""


Lanes = Literal["apart", "uniform", "runs"]
Sink = Literal["register", "table", "memory"]


@dataclass(frozen=True)
class AtomicStrategy:
    """How one atomic add, minimum or maximum is aggregated."""

    lanes: Lanes
    """`uniform` combines the whole subgroup's terms, and `runs` those of neighbouring lanes whose cells are equal."""
    sink: Sink
    """Where the result goes. A `table` is the group's copy of the array in shared memory, if the launch finds room."""


@dataclass(frozen=True)
class Schedule:
    kernel: Kernel
    """The kernel after any spreading of its loops over `threads`, and any caching of its rows in registers."""
    tile: Tile
    when: Condition = Condition()
    strategies: Mapping[Op, AtomicStrategy] = field(default_factory=dict)
    """Any other atomic stays as it is."""
    table_bytes: int = 0
    staged: Mapping[LoopOp, tuple[MemoryOp, ...]] = field(default_factory=dict)
    """For some loops, the loads that the group fetches into shared memory for many iterations at once."""
    most_groups: int = 0
    """If not 0, at most this many groups loop over all the tiles, so registers and tables are flushed less often."""
    least_subgroup: int = LEAST_SUBGROUP
    """The smallest subgroup that the target may have, which limits how many totals are reduced together."""

    @cached_property
    def in_range(self) -> frozenset[Op]:
        return accesses_in_range(self.kernel)

    @property
    def lanes(self) -> int:
        """How many points a group runs side by side, before coarsening."""
        return self.tile.group_size // self.kernel.group_size

    @property
    def group_size(self) -> int:
        return self.tile.group_size

    @property
    def group_points(self) -> int:
        return self.lanes * self.tile.coarsening

    @property
    def takes_long_loops(self) -> bool:
        """Whether several threads walk each row, which leaves only short rows to the schedules after this one."""
        return self.lanes > 1 and bool(self.kernel.threads) and not self.tile.interleaves_points

    @property
    def name(self) -> str:
        """Identifies this schedule among its kernel's others, in a tuning file."""
        tile, limits = self.tile, [bound.most for bound in self.when.bounds]
        numbers = {
            "group": tile.group_size,
            "threads_per_point": self.kernel.group_size,
            "rows": tile.row_axes,
            "coarsening": tile.coarsening,
        }
        flags = {"across": tile.coarsens_rows, "interleaved": tile.interleaves_points, "staged": self.staged}
        flags["tables"] = any(strategy.sink == "table" for strategy in self.strategies.values())
        words = [f"{key}={number}" for key, number in numbers.items()] + [f"longest={limit}" for limit in limits]
        return " ".join([*words, *(flag for flag, is_set in flags.items() if is_set)])

    def __str__(self) -> str:
        kernel, tile = self.kernel, self.tile
        lines = [f"when {self.when}"] * bool(self.when.bounds)
        lines.append(f"group of {tile.group_size}" + f", at most {self.most_groups} groups" * bool(self.most_groups))
        if self.lanes > 1:
            lines.append(f"lanes {', '.join(axis.name for axis in kernel.grid[tile.row_axes :])}")
        if kernel.threads:
            lines.append(f"{kernel.group_size} threads a point" + ", interleaved" * tile.interleaves_points)
        if tile.coarsening > 1:
            lines.append(
                f"{tile.coarsening} points a thread along {kernel.grid[tile.row_axes * tile.coarsens_rows - 1].name}"
            )
        lines += [f"stage {load.buffer.name}" for loads in self.staged.values() for load in loads]
        for op, strategy in self.strategies.items():
            assert isinstance(op, MemoryOp)
            lines.append(f"reduce {op.buffer.name}: lanes {strategy.lanes}, to {strategy.sink}")
        return "\n".join(dict.fromkeys(lines))
