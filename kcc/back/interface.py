"""What the pipeline gives a back end, and what it gets back.

A back end is a module with `emit(jobs, options) -> Output`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from kcc.ir.nodes import Kernel
from kcc.layout import ArgumentBlock
from kcc.legalise.addressing import address
from kcc.legalise.launch import fit_to_machine, refuse_what_is_lacking
from kcc.legalise.machine import Layout, Legalised, Machine, SiteTable
from kcc.schedule import Condition, Schedule, apply_schedule, choose_schedules, fallback_schedule, plain_schedule
from kcc.schedule.plan import Bound
from kcc.schedule.versions import lighter_version
from kcc.target import Target
from kcc_runtime.errors import Error

Passing = Literal["inline", "address"]


class MissingProgram(Error):
    """A target needs an outside program that is not installed."""


@dataclass(frozen=True)
class Job:
    """One dispatch to compile."""

    symbol: str
    """Unique in the package, in ASCII letters, digits and underscores, and no target's keyword."""
    kernel: Kernel
    block: ArgumentBlock
    optimise: bool
    _addressed: dict[tuple[Kernel, Layout], Kernel] = field(default_factory=dict, repr=False)

    @cached_property
    def sites(self) -> SiteTable:
        return SiteTable(self.kernel)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        """The layouts to build, best first."""
        return ("dense", "strided") if self.optimise and not self.kernel.is_corner_case else ("strided",)

    @cached_property
    def lighter(self) -> tuple[Kernel, Bound] | None:
        return lighter_version(self.kernel)

    def legalise(self, machine: Machine, layout: Layout, version: Kernel | None = None) -> Legalised:
        """For a CPU, whose back end walks the grid itself."""
        refuse_what_is_lacking(self.kernel, machine)
        if (key := (version or self.kernel, layout)) not in self._addressed:
            self._addressed[key] = address(key[0], self.block, layout, self.optimise)
        return fit_to_machine(self._addressed[key], self.block, self.sites, machine, layout, self.optimise)

    def scheduled(self, target: Target) -> list[Scheduled]:
        """For a GPU, best first."""
        dense = choose_schedules(self.kernel, target) if "dense" in self.layouts else []
        last = fallback_schedule(self.kernel, target) if self.optimise else plain_schedule(self.kernel)
        names = [f"dense{number or ''}" for number in range(len(dense))]
        tuned = (Scheduled(self, name, "dense", schedule) for name, schedule in zip(names, dense, strict=True))
        return [*tuned, Scheduled(self, "strided", "strided", last)]


@dataclass(frozen=True)
class Scheduled:
    """A job with one of its schedules."""

    job: Job
    name: str
    layout: Layout
    schedule: Schedule

    @cached_property
    def _addressed(self) -> Kernel:
        job = self.job
        return address(apply_schedule(self.schedule, job.optimise), job.block, self.layout, job.optimise)

    def legalise(self, machine: Machine) -> Legalised:
        job = self.job
        refuse_what_is_lacking(job.kernel, machine)
        return fit_to_machine(self._addressed, job.block, job.sites, machine, self.layout, job.optimise)

    def variant(
        self, file: str, entry: str, features: tuple[str, ...], passing: Passing, workspace: int = 0
    ) -> Variant:
        schedule = self.schedule
        sizes = schedule.tile.group_size, schedule.group_points, workspace
        return Variant(file, entry, self.layout, features, passing, *sizes, schedule.most_groups, schedule.when)


@dataclass(frozen=True)
class Variant:
    """One way to run a dispatch. A launch takes the first whose features and layout it has."""

    file: str
    entry: str
    layout: Layout
    features: tuple[str, ...]
    passing: Passing
    """Whether the entry takes the argument block itself, or the device address of a copy."""
    group_size: int
    group_points: int
    workspace: int = 0
    """Bytes that the launch supplies: for each call on a CPU, and for each group on CUDA and Metal."""
    most_groups: int = 0
    """If not 0, any more groups than this end at once."""
    when: Condition = field(default_factory=Condition)


@dataclass(frozen=True)
class Output:
    files: Mapping[str, bytes]
    """By their names in the package, each under a folder named after the target."""
    variants: Mapping[str, Sequence[Variant]]
    """For each job's symbol, best first."""
