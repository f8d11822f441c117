"""Each stage of the pipeline as text, for `--emit` and the golden files."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from kcc import front, pipeline
from kcc.back.source import format_source
from kcc.diagnostics import Source
from kcc.ir.program import Unit
from kcc.ir.text import format_program
from kcc.options import Options
from kcc.package.archive import manifest_text
from kcc.stack import deep

_TARGET_OF = {"llvm": "cpu", "ptx": "cuda", "spvasm": "vulkan", "msl": "metal"}


@deep
def render(
    source: Path | Source, options: Options, stage: str, say: Callable[[str], None] = pipeline.quietly
) -> tuple[Unit, str]:
    if stage == "manifest":
        unit = front.load(source, options)
        return unit, manifest_text(pipeline.build_unit(unit, options, say).manifest, indent=2)
    translation = pipeline.translate(source, options, say)
    if stage == "k":
        text = format_source(translation)
    elif stage == "ir":
        text = "\n".join(
            f"// {kernel.signature.name}: {name}\n{format_program(program)}"
            for kernel in translation.kernels
            for name, program in kernel.programs.items()
        )
    else:
        text = pipeline.backend(_TARGET_OF[stage]).listing(pipeline.jobs(translation, options), options)
    return translation.unit, text.rstrip("\n") + "\n"
