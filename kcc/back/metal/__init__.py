"""The Metal back end: one MSL file for each variant, translated by SPIRV-Cross from the SPIR-V that Vulkan runs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from kcc.back.interface import Job, Output, Variant
from kcc.back.metal import cross
from kcc.back.metal.cross import available
from kcc.back.metal.emitter import MetalEmitter
from kcc.back.metal.machine import MACHINE, refuse_deep_nesting, refuse_unfit_kernels
from kcc.back.metal.workspace import with_workspace
from kcc.options import Options
from kcc.target import METAL

__all__ = ["available", "emit", "listing"]


def emit(jobs: Sequence[Job], options: Options) -> Output:
    cross.require()
    refuse_unfit_kernels(job.kernel for job in jobs)
    sources: dict[str, Future[str]] = {}
    variants: dict[str, list[Variant]] = {job.symbol: [] for job in jobs}
    # SPIRV-Cross works on one module while the next is being legalised.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for job in jobs:
            for scheduled in job.scheduled(METAL):
                (code, workspace), entry = with_workspace(scheduled.legalise(MACHINE)), f"{job.symbol}_{scheduled.name}"
                refuse_deep_nesting(code.kernel)
                emitter, file = MetalEmitter(code, entry), f"metal/{entry}.metal"
                sources[file] = pool.submit(_source, emitter, emitter.binary())
                features = ("workspace",) if workspace else ()
                variants[job.symbol].append(scheduled.variant(file, entry, features, emitter.passing, workspace))
    return Output({file: source.result().encode() for file, source in sources.items()}, variants)


def listing(jobs: Sequence[Job], options: Options) -> str:
    return "\n".join(f"// {file}\n{source.decode()}" for file, source in emit(jobs, options).files.items())


def _source(emitter: MetalEmitter, spirv: bytes) -> str:
    return cross.finish(cross.translate(spirv), emitter.entry, emitter.legalised.group_size, emitter.calls)
