"""The `cpu` back end: one position-independent image for each instruction set, with grid points as SIMD lanes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files

from kcc.back.cpu.guards import join_guards
from kcc.back.cpu.isa import ATTRIBUTES, ISAS, Isa
from kcc.back.cpu.link import link
from kcc.back.cpu.task import write_task
from kcc.back.interface import Job, Output, Part, Variant
from kcc.back.llvm.text import Module
from kcc.back.llvm.toolchain import Compilation
from kcc.ir.nodes import Kernel
from kcc.legalise.machine import Layout, Legalised, Machine
from kcc.options import Options
from kcc.schedule import Condition
from kcc.schedule.tiles.blocked import blocked
from kcc.schedule.tiles.choose import worth_tiles
from kcc.schedule.tiles.memory import lower_in_memory

__all__ = ["emit", "link_file", "listing", "parts"]

_LISTED = "x86-64-v3"
_HUGE = 12_000
"""Past this many ops, the time of LLVM's best register allocator grows much faster than the kernel."""


def parts(layouts: Sequence[Layout], options: Options) -> list[Part]:
    """For each layout, the best instruction set of each target processor, or all of them if none is named."""
    named = [
        frozenset(x.name for x in ISAS[ISAS.index(isa) :] if x.is_x86 == isa.is_x86)
        for isa in ISAS
        if isa.name in options.cpus
    ]
    processors = named if options.features is None else [options.features]
    chosen = set[tuple[Isa, Layout]]()
    for layout in layouts:
        isas = [isa for isa in ISAS if ("strided" if layout == layouts[-1] else layout) in isa.layouts]
        best = [isa for features in processors for isa in [x for x in isas if x.name in features][:1]]
        chosen |= {(isa, layout) for isa in (best if processors else isas)}
    return [Part(layout, frozenset({isa.name})) for isa in ISAS for layout in layouts if (isa, layout) in chosen]


def emit(job: Job, part: Part) -> Output:
    compilation, variants = _compile(job, part)
    return Output({variants[0].file: compilation.object()}, variants)


def link_file(name: str, objects: Sequence[bytes]) -> bytes:
    return link([_pool(next(isa for isa in ISAS if _file(isa) == name)), *objects])


def listing(jobs: Sequence[Job], options: Options) -> str:
    """The LLVM IR for the instruction sets in `options`, or else for AVX2."""
    options = replace(options, cpus=options.cpus or (_LISTED,))
    return "\n".join(_compile(job, part)[0].listing() for job in jobs for part in parts(job.layouts, options))


def _file(isa: Isa) -> str:
    return f"cpu/{isa.name}.bin"


def _versions(job: Job, layout: Layout, isa: Isa) -> Iterator[tuple[str, Kernel, Condition]]:
    if job.contraction:
        yield (
            f"{job.symbol}.{layout}.blocked",
            blocked(job.contraction, isa.lanes, isa.registers),
            worth_tiles(job.contraction),
        )
    elif layout == "dense" and not job.kernel.has_tiles and job.lighter:
        yield f"{job.symbol}.light", job.lighter[0], Condition() & job.lighter[1]
    yield f"{job.symbol}.{layout}", lower_in_memory(job.kernel, isa.lanes), Condition()


def _legalise(job: Job, machine: Machine, layout: Layout, version: Kernel) -> Legalised:
    if (key := (machine, layout, version)) not in job.legalised:
        legal = job.legalise(machine, layout, version)
        job.legalised[key] = replace(legal, kernel=join_guards(legal.kernel)) if layout == "dense" else legal
    return job.legalised[key]


def _compile(job: Job, part: Part) -> tuple[Compilation, list[Variant]]:
    (isa,) = (isa for isa in ISAS if isa.name in (part.features or ()))
    module, variants, is_huge = Module(), [], False
    for entry, version, when in _versions(job, part.layout, isa):
        legal = _legalise(job, isa.machine, part.layout, version)
        is_huge |= sum(1 for _ in legal.kernel.body.walk()) > _HUGE
        task = write_task(module, entry, legal, isa, part.layout, job.optimise)
        group = (legal.group_size, task.grain, task.workspace)
        variants.append(Variant(_file(isa), entry, part.layout, (isa.name,), "address", *group, when=when))
    return Compilation(str(module), isa.target, "least" if is_huge or not job.optimise else "normal"), variants


@cache
def _pool(isa: Isa) -> bytes:
    pause = "call void @llvm.x86.sse2.pause()" if isa.is_x86 else "call void @llvm.aarch64.hint(i32 1)"
    text = (files(__name__) / "pool.ll").read_text().replace("ATTRIBUTES", ATTRIBUTES).replace("PAUSE", pause)
    return Compilation(text, isa.target).object()
