"""Each stage of the pipeline as text, for `--emit` and the golden files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from kcc import front, pipeline
from kcc.back.source import format_source
from kcc.diagnostics import Source
from kcc.ir.program import Unit
from kcc.ir.text import format_program
from kcc.ir.translation import Translation
from kcc.options import Options
from kcc.package.archive import manifest_text
from kcc.package.listing import script_lines
from kcc.package.scripts import describe_program
from kcc.stack import deep
from kcc_runtime.package import manifest as records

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
        text = "\n".join([*_programs(translation), format_source(translation)])
    elif stage == "ir":
        kernels = (
            f"// {kernel.signature.name}: {name}\n{format_program(program)}"
            for kernel in translation.all_kernels
            for name, program in kernel.programs.items()
        )
        text = "\n".join([*_programs(translation), *kernels])
    else:
        text = pipeline.backend(_TARGET_OF[stage]).listing(pipeline.jobs(translation, options), options)
    return translation.unit, text.rstrip("\n") + "\n"


def _programs(translation: Translation) -> Iterator[str]:
    """As comments, since the language has no words for much of what the host does."""
    names = [entry.signature.name for entry in (*translation.unit.entries, *translation.private)]
    for compiled in translation.programs:
        programs = msgspec.convert(describe_program(compiled)["programs"], dict[str, records.Program])
        for kind in (kind for kind in ("forward", "adjoint", "tangent", "second") if kind in programs):
            (script,), name = programs[kind].steps, compiled.entry.signature.name
            assert isinstance(script, records.Script)
            lines = [f"program {name}{f'_{kind}' * (kind != 'forward')} {{"]
            lines += (f"    {line}" for line in script_lines(script, programs[kind].views, names))
            yield "".join(f"// {line}\n" for line in [*lines, "}"])
