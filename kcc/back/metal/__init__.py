"""The Metal back end: one MSL file for each variant, translated by SPIRV-Cross from the SPIR-V that Vulkan runs."""

from __future__ import annotations

from collections.abc import Sequence

from kcc.back.interface import Job, Output, Part, Variant, listed
from kcc.back.metal import cross
from kcc.back.metal.cross import available
from kcc.back.metal.emitter import MetalEmitter
from kcc.back.metal.machine import MACHINE, refuse_deep_nesting
from kcc.back.metal.workspace import with_workspace
from kcc.legalise.machine import Layout
from kcc.options import Options
from kcc.target import METAL

__all__ = ["available", "emit", "listing", "parts"]


def parts(layouts: Sequence[Layout], options: Options) -> list[Part]:
    cross.require()
    return [Part(layout) for layout in layouts]


def emit(job: Job, part: Part) -> Output:
    files, variants = dict[str, bytes](), list[Variant]()
    for scheduled in job.scheduled(METAL, part.layout):
        (code, workspace), entry = with_workspace(scheduled.legalise(MACHINE)), f"{job.symbol}_{scheduled.name}"
        refuse_deep_nesting(code.kernel)
        emitter, file = MetalEmitter(code, entry), f"metal/{entry}.metal"
        files[file] = cross.finish(cross.translate(emitter.binary()), entry, code.group_size, emitter.calls).encode()
        features = ("workspace",) if workspace else ()
        variants.append(scheduled.variant(file, entry, features, emitter.passing, workspace))
    return Output(files, variants)


def listing(jobs: Sequence[Job], options: Options) -> str:
    return listed(emit(job, part) for job in jobs for part in parts(job.layouts, options))
