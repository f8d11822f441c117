"""The Vulkan back end: one SPIR-V module for each variant of each dispatch."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from kcc.back.interface import Job, Output, Part, Variant
from kcc.back.vulkan import tools
from kcc.back.vulkan.variants import build_variants
from kcc.legalise.machine import Layout
from kcc.options import Options


def parts(layouts: Sequence[Layout], options: Options) -> list[Part]:
    return [Part(layout, options.features) for layout in layouts]


def emit(job: Job, part: Part) -> Output:
    built = list(build_variants(job, part.layout, part.features))
    files = {variant.file: spirv for variant, spirv in built}
    # Validation is slow, so skip it by default for code that is built on demand for one device.
    if part.features is None or os.environ.get("KCC_VALIDATE", "0") not in ("", "0"):
        tools.validate(files)
    return Output(files, [variant for variant, _ in built])


def listing(jobs: Sequence[Job], options: Options) -> str:
    """The best variant of each dispatch."""
    best = (next(_all_variants(job, options)) for job in jobs)
    return "\n".join(f"; {variant.file}\n{tools.disassemble(spirv)}" for variant, spirv in best)


def _all_variants(job: Job, options: Options) -> Iterator[tuple[Variant, bytes]]:
    return (built for layout in job.layouts for built in build_variants(job, layout, options.features))
