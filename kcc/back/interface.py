"""What the pipeline gives a back end, and what it gets back."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from kcc.analysis.contractions import Contraction, find_contraction
from kcc.diagnostics import error
from kcc.ir.expr import Expr
from kcc.ir.nodes import Kernel
from kcc.ir.tracing import traced
from kcc.layout import ArgumentBlock
from kcc.legalise.addressing import address
from kcc.legalise.launch import fit_to_machine, refuse_what_is_lacking
from kcc.legalise.machine import Layout, Legalised, Machine, SiteTable
from kcc.options import Options
from kcc.schedule import Condition, Schedule, apply_schedule, choose_schedules, fallback_schedule, plain_schedule
from kcc.schedule.choose import alternatives
from kcc.schedule.plan import Bound
from kcc.schedule.tiles.choose import apply_tiling, candidates, for_contraction, for_tiles, portable
from kcc.schedule.tiles.plan import TiledSchedule
from kcc.schedule.versions import lighter_version
from kcc.target import Target

Passing = Literal["inline", "address"]
AnySchedule = Schedule | TiledSchedule


def layouts_of(kernel: Kernel, optimise: bool) -> tuple[Layout, ...]:
    """The layouts to build, best first."""
    return ("dense", "strided") if optimise and not kernel.is_corner_case else ("strided",)


class Part(NamedTuple):
    """The unit in which a dispatch's code is built and cached."""

    layout: Layout
    features: frozenset[str] | None = None
    """The features of the devices that this part is for, if the code depends on them."""


@dataclass(frozen=True)
class Job:
    """One dispatch to compile."""

    symbol: str
    """Unique in the package, in ASCII letters, digits and underscores, and no target's keyword."""
    kernel: Kernel
    block: ArgumentBlock
    optimise: bool
    name: str = ""
    """What a tuning file calls it."""
    choices: dict[str, str] = field(default_factory=dict)
    """For each target, the name of the schedule that the tuning file chose."""
    _addressed: dict[tuple[Kernel, Layout], Kernel] = field(default_factory=dict, repr=False)
    legalised: dict[Hashable, Legalised] = field(default_factory=dict, repr=False)
    """A back end's cache of legalised kernels, shared by the job's parts."""

    @cached_property
    def sites(self) -> SiteTable:
        return SiteTable(self.kernel)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return layouts_of(self.kernel, self.optimise)

    @cached_property
    def lighter(self) -> tuple[Kernel, Bound] | None:
        return lighter_version(self.kernel)

    def legalise(self, machine: Machine, layout: Layout, version: Kernel | None = None) -> Legalised:
        """For a CPU, whose back end walks the grid itself."""
        refuse_what_is_lacking(self.kernel, machine)
        if (key := (version or self.kernel, layout)) not in self._addressed:
            self._addressed[key] = address(key[0], self.block, layout, self.optimise)
        legalised = fit_to_machine(self._addressed[key], self.block, self.sites, machine, layout, self.optimise)
        traced("legalise", key[0], legalised.kernel)
        return legalised

    @cached_property
    def contraction(self) -> Contraction | None:
        return find_contraction(self.kernel) if self.optimise else None

    def scheduled(self, target: Target, *layouts: Layout, device: frozenset[str] | None = None) -> list[Scheduled]:
        """For a GPU, best first. The default is every layout. Given a device's features, only what it could pick."""
        return [
            Scheduled(self, f"{layout}{number or ''}", layout, schedule)
            for layout in layouts or self.layouts
            for number, schedule in enumerate(self._schedules(target, layout, device))
        ]

    def _schedules(self, target: Target, layout: Layout, device: frozenset[str] | None) -> list[AnySchedule]:
        kernel = self.kernel
        if layout == "dense":
            return self._with_choice(self._defaults(target, device), target, device)
        if kernel.has_tiles:
            tiled = for_tiles(kernel, target, device) if self.optimise else []
            return [*(each for each in tiled if each.features), portable(kernel, target)]
        tiled = for_contraction(self.contraction, target, False, device) if self.contraction else []
        return [*tiled, fallback_schedule(kernel, target) if self.optimise else plain_schedule(kernel)]

    def _defaults(self, target: Target, device: frozenset[str] | None) -> list[AnySchedule]:
        if self.kernel.has_tiles:
            return [*for_tiles(self.kernel, target, device)]
        if self.contraction:
            return [*for_contraction(self.contraction, target, True, device)]
        return [*choose_schedules(self.kernel, target)]

    def candidates(self, target: Target, device: frozenset[str] | None) -> dict[str, AnySchedule]:
        """The schedules that are worth timing, by their names."""
        if not (self.kernel.has_tiles or self.contraction):
            return {each.name: each for each in alternatives(self.kernel, target)}
        levels = {x.tiling.level: x for x in self._defaults(target, device) if isinstance(x, TiledSchedule)}
        return {str(each.tiling): each for default in levels.values() for each in candidates(default)}

    def _with_choice(
        self, defaults: list[AnySchedule], target: Target, device: frozenset[str] | None
    ) -> list[AnySchedule]:
        """Applies the tuning file's choice.

        A tiling replaces the defaults of its feature level. Any other schedule replaces them all, unless it has a
        condition: then they follow it, for the launches that fail that condition.
        """
        if not (choice := self.choices.get(target.name)):
            return defaults
        if not (chosen := self.candidates(target, None).get(choice)):
            hint = "run `kcc tune` again with the flags of this build, or delete that line"
            raise error(f"the tuning file gives `{self.name}` a schedule that it cannot have: {choice}", None, hint)
        if isinstance(chosen, Schedule):
            return [chosen, *(defaults if chosen.when.bounds else ())]
        levels = [each.tiling.level if isinstance(each, TiledSchedule) else None for each in defaults]
        if chosen.tiling.level not in levels:
            return defaults
        first = levels.index(chosen.tiling.level)
        return [*defaults[:first], chosen, *defaults[first + levels.count(chosen.tiling.level) :]]


@dataclass(frozen=True)
class Scheduled:
    """A job with one of its schedules."""

    job: Job
    name: str
    layout: Layout
    schedule: AnySchedule

    @property
    def tiled(self) -> TiledSchedule | None:
        return self.schedule if isinstance(self.schedule, TiledSchedule) else None

    @cached_property
    def kernel(self) -> Kernel:
        if isinstance(self.schedule, TiledSchedule):
            return traced("schedule", self.job.kernel, apply_tiling(self.schedule))
        return traced("schedule", self.job.kernel, apply_schedule(self.schedule, self.job.optimise))

    @cached_property
    def _addressed(self) -> Kernel:
        return address(self.kernel, self.job.block, self.layout, self.job.optimise)

    def legalise(self, machine: Machine) -> Legalised:
        job = self.job
        refuse_what_is_lacking(job.kernel, machine)
        legalised = fit_to_machine(self._addressed, job.block, job.sites, machine, self.layout, job.optimise)
        traced("legalise", self.kernel, legalised.kernel)
        return legalised

    def variant(self, file: str, entry: str, features: Iterable[str], passing: Passing, workspace: int = 0) -> Variant:
        schedule, tiled = self.schedule, self.tiled
        needs = tuple(sorted({*features, *(tiled.features if tiled else ())}))
        sizes = schedule.group_size, schedule.group_points, workspace
        if isinstance(schedule, TiledSchedule):
            return Variant(file, entry, self.layout, needs, passing, *sizes, 0, schedule.when, schedule.groups)
        return Variant(file, entry, self.layout, needs, passing, *sizes, schedule.most_groups, schedule.when)


@dataclass(frozen=True)
class Variant:
    """One way to run a dispatch. A launch takes the first whose features, layout and `when` all suit it."""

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
    """If not 0, only this many groups have work, and any others exit at once."""
    when: Condition = field(default_factory=Condition)
    groups: Expr | None = None
    """As `most_groups`, where only the launch knows the number."""


@dataclass(frozen=True)
class Output:
    files: Mapping[str, bytes]
    """File contents by path in the package. Each path is under a folder named after the target."""
    variants: Sequence[Variant]
    """Best first."""


class Backend(Protocol):
    """A back end's module. If its parts emit files of the same name, it merges them in `link_file(name, pieces)`."""

    def parts(self, layouts: Sequence[Layout], options: Options) -> Sequence[Part]:
        """Best first."""

    def emit(self, job: Job, part: Part) -> Output: ...

    def listing(self, jobs: Sequence[Job], options: Options) -> str: ...


def listed(outputs: Iterable[Output]) -> str:
    """Files of text, each under its name."""
    return "\n".join(f"// {name}\n{text.decode()}" for output in outputs for name, text in output.files.items())
