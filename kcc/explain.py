"""What the compiler decided for each kernel and derivative, at source lines, for `kcc explain`."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

from kcc import pipeline
from kcc.back.interface import Job
from kcc.diagnostics import Source
from kcc.ir.nodes import Kernel
from kcc.ir.remarks import Remark
from kcc.ir.translation import Translated, Translation
from kcc.options import Options
from kcc.schedule.remarks import remarks_on
from kcc.schedule.tiles.plan import TiledSchedule
from kcc.schedule.tiles.remarks import remarks_on_tiles
from kcc.stack import deep
from kcc.target import GPUS

OTHERWISE = "otherwise"


@dataclass(frozen=True)
class Pass:
    """One dispatch of a program."""

    kernel: str
    program: str
    name: str
    cases: dict[str, list[Remark]]
    """The remarks that always hold come first, under "". A launch then gets the first case that describes it."""


@deep
def explain(source: Path | Source, options: Options, target: str) -> list[Pass]:
    translation = pipeline.translate(source, options)
    jobs = {job.kernel: job for job in pipeline.jobs(translation, options)}
    launched = set(_launched(translation, options.kernels))
    return [
        Pass(each.signature.name, name, kernel.name, _cases(jobs[kernel], target))
        for each in translation.all_kernels
        for name, program in each.programs.items()
        if not options.kernels or each.signature.name in options.kernels or (each.kernel, name) in launched
        for kernel in program.kernels
        if not kernel.is_corner_case
    ]


def _launched(translation: Translation, names: Container[str]) -> Iterator[tuple[Kernel, str]]:
    """Each kernel that the named programs launch, with `forward` or the derivative of it that they run."""
    numbered = [*translation.public, *translation.private]
    for program in (each for each in translation.programs if each.entry.signature.name in names):
        for launch in program.launches():
            if launch.callee and isinstance(callee := numbered[program.numbers[launch.callee]], Translated):
                yield callee.kernel, launch.kind


def _cases(job: Job, target: str) -> dict[str, list[Remark]]:
    cases = dict(_on_gpu(job, target)) if target in GPUS else {OTHERWISE: list(_on_cpu(job))}
    always = [remark for remark in cases[next(iter(cases))] if all(remark in each for each in cases.values())]
    own = {when: [remark for remark in remarks if remark not in always] for when, remarks in cases.items()}
    found = {"": [*always, *job.kernel.remarks], **own}
    return {when: _in_order(remarks) for when, remarks in found.items() if remarks or not when}


def _on_gpu(job: Job, target: str) -> Iterator[tuple[str, list[Remark]]]:
    loops_are_short = False
    for scheduled in job.scheduled(GPUS[target]):
        schedule, is_last = scheduled.schedule, not scheduled.schedule.when.bounds
        if isinstance(schedule, TiledSchedule) and scheduled.layout == "strided":
            continue
        if isinstance(schedule, TiledSchedule):
            needs = [f"the device has `{feature}`" for feature in schedule.features]
            conditions = [*needs, *map(str, schedule.when.bounds)]
            yield f"if {', and '.join(conditions)}" if conditions else OTHERWISE, list(remarks_on_tiles(schedule))
            if not conditions:
                return
            continue
        remarks = remarks_on(job.kernel, schedule, GPUS[target], loops_are_short)
        yield OTHERWISE if is_last else f"if {schedule.when}", list(remarks)
        loops_are_short |= schedule.takes_long_loops
        if is_last:
            return


def _on_cpu(job: Job) -> Iterator[Remark]:
    from kcc.back.cpu.remarks import remarks_on_cpu  # a back end is slow to load

    return remarks_on_cpu(job)


def _in_order(remarks: list[Remark]) -> list[Remark]:
    """By line, and once for each line."""
    distinct = {(x.position and (x.position.source.path, x.position.line), x.text): x for x in remarks}
    return sorted(distinct.values(), key=lambda x: (x.topic != "lanes", x.position.line if x.position else 0))
