"""The `cpu` back end: one position-independent image for each instruction set, with grid points as SIMD lanes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files

from kcc.back.cpu.guards import join_guards
from kcc.back.cpu.isa import ATTRIBUTES, ISAS, Isa
from kcc.back.cpu.link import link
from kcc.back.cpu.task import write_task
from kcc.back.interface import Job, Output, Variant
from kcc.back.llvm.text import Module
from kcc.back.llvm.toolchain import Compilation, Effort
from kcc.ir.nodes import Kernel
from kcc.legalise.machine import Layout, Legalised, Machine
from kcc.options import Options
from kcc.schedule import Condition

__all__ = ["emit", "listing"]

_LISTED = frozenset({"x86-64-v3"})
_HUGE = 12_000
"""Past this many ops, the time of LLVM's best register allocator grows much faster than the kernel."""


def emit(jobs: Sequence[Job], options: Options) -> Output:
    variants: dict[str, list[Variant]] = {job.symbol: [] for job in jobs}
    images = {
        _file(isa): link([_pool(isa), *(compilation.object() for compilation in compilations)])
        for isa, compilations in _compile(jobs, options.features, variants)
    }
    return Output(images, variants)


def listing(jobs: Sequence[Job], options: Options) -> str:
    """The LLVM IR for the device in `options`, or else for AVX2."""
    compiled = _compile(jobs, options.features or _LISTED, {job.symbol: [] for job in jobs})
    return "\n".join(compilation.listing() for _, compilations in compiled for compilation in compilations)


def _file(isa: Isa) -> str:
    return f"cpu/{isa.name}.bin"


def _choices(job: Job, features: frozenset[str] | None) -> Iterator[tuple[Isa, Layout]]:
    """What to build of a job. One device needs only the best for each layout."""
    for layout in job.layouts:
        wanted = "strided" if layout == job.layouts[-1] else layout
        isas = [isa for isa in ISAS if wanted in isa.layouts and (features is None or isa.name in features)]
        yield from ((isa, layout) for isa in (isas if features is None else isas[:1]))


def _versions(job: Job, isa: Isa, features: frozenset[str] | None) -> Iterator[tuple[str, Layout, Kernel, Condition]]:
    for layout in (layout for choice, layout in _choices(job, features) if choice is isa):
        if layout == "dense" and job.lighter:
            yield f"{job.symbol}.light", layout, job.lighter[0], Condition() & job.lighter[1]
        yield f"{job.symbol}.{layout}", layout, job.kernel, Condition()


def _legalise(job: Job, machine: Machine, layout: Layout, version: Kernel) -> Legalised:
    legal = job.legalise(machine, layout, version)
    return replace(legal, kernel=join_guards(legal.kernel)) if layout == "dense" else legal


def _compile(
    jobs: Sequence[Job], features: frozenset[str] | None, variants: dict[str, list[Variant]]
) -> Iterator[tuple[Isa, list[Compilation]]]:
    legalised: dict[tuple[str, Machine], Legalised] = {}
    for isa in ISAS:
        modules: dict[Effort, Module] = defaultdict(Module)
        for job in jobs:
            for entry, layout, version, when in _versions(job, isa, features):
                key = entry, isa.machine
                legal = legalised[key] = legalised.get(key) or _legalise(job, isa.machine, layout, version)
                is_huge = sum(1 for _ in legal.kernel.body.walk()) > _HUGE
                module = modules["least" if is_huge or not job.optimise else "normal"]
                task = write_task(module, entry, legal, isa, layout, job.optimise)
                group = (legal.group_size, task.grain, task.workspace)
                variants[job.symbol].append(
                    Variant(_file(isa), entry, layout, (isa.name,), "address", *group, when=when)
                )
        if modules:
            yield isa, [Compilation(str(module), isa.target, effort) for effort, module in modules.items()]


@cache
def _pool(isa: Isa) -> bytes:
    pause = "call void @llvm.x86.sse2.pause()" if isa.is_x86 else "call void @llvm.aarch64.hint(i32 1)"
    text = (files(__name__) / "pool.ll").read_text().replace("ATTRIBUTES", ATTRIBUTES).replace("PAUSE", pause)
    return Compilation(text, isa.target).object()
