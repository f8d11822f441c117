"""Each stage of the pipeline as text, for `--emit`, `--print-after` and the golden files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from kcc import ad, front, pipeline
from kcc.back.source import format_source
from kcc.diagnostics import Source, error
from kcc.ir.nodes import Kernel
from kcc.ir.program import Program, Unit
from kcc.ir.text import format_kernel, format_program
from kcc.ir.tracing import watching
from kcc.ir.translation import Translation
from kcc.opt.passes import PASSES
from kcc.options import Options
from kcc.package.archive import manifest_text
from kcc.package.listing import script_lines
from kcc.package.scripts import describe_program
from kcc.stack import deep
from kcc_runtime.package import manifest as records

_TARGET_OF = {"llvm": "cpu", "ptx": "cuda", "spvasm": "vulkan", "msl": "metal"}
_BACK_END_PASSES = ("schedule", "legalise")
PASS_NAMES = tuple(dict.fromkeys(["lower", *(each.name for each in PASSES), *ad.PASSES, "pullback", *_BACK_END_PASSES]))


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


@deep
def after_pass(
    source: Path | Source, options: Options, name: str, say: Callable[[str], None] = pipeline.quietly
) -> tuple[Unit, str]:
    """The IR each time that a pass has run."""
    if name not in PASS_NAMES:
        raise error(f"there is no pass `{name}`", None, f"the passes are {', '.join(PASS_NAMES)}")
    texts = []

    def note(ran: str, before: object, after: Kernel | Program) -> None:
        if ran == name:
            texts.append(f"; after {name}\n{format_ir(after)}")

    with watching(note):
        translation = pipeline.translate(source, options, say)
        if name in _BACK_END_PASSES:
            pipeline.assemble(translation, replace(options, processes=1, cache=False), say)
    return translation.unit, "\n".join(texts)


def format_ir(ir: Kernel | Program) -> str:
    return format_kernel(ir) if isinstance(ir, Kernel) else format_program(ir)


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
