"""The compiler from top to bottom: text, SSA, derivatives, optimised programs, each target's code, a package."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol, TypeVar, cast

from kcc import ad, front, opt
from kcc.ad.order import depends_on_order
from kcc.back.interface import Job, MissingProgram, Output, Variant
from kcc.diagnostics import CompileError, Source
from kcc.ir.program import Dispatch, Entry, Program
from kcc.ir.scratch import with_distinct_scratch
from kcc.ir.translation import Translated, Translation
from kcc.layout import argument_block
from kcc.opt.unroll import cost
from kcc.options import Options
from kcc.package import archive
from kcc.package.manifest import make_manifest
from kcc.parallel import attempts
from kcc.races import detect_races
from kcc.stack import deep

Result = TypeVar("Result")
LLVM_TARGETS = ("cpu", "cuda")


class Backend(Protocol):
    def emit(self, jobs: Sequence[Job], options: Options) -> Output: ...

    def listing(self, jobs: Sequence[Job], options: Options) -> str: ...


@dataclass(frozen=True)
class Built:
    translation: Translation
    manifest: Mapping[str, object]
    files: Mapping[str, bytes]

    @property
    def package(self) -> bytes:
        return archive.pack(self.manifest, self.files)


def quietly(stage: str) -> None:
    """Progress that nobody is watching."""


@deep
def build(source: Path | Source, options: Options, say: Callable[[str], None] = quietly) -> Built:
    return assemble(translate(source, options, say), options, say)


@deep
def assemble(translation: Translation, options: Options, say: Callable[[str], None] = quietly) -> Built:
    work = jobs(translation, options)

    # The CPU's dispatches share one image; every other target's code is a file for each.
    tasks = [
        (target, part)
        for target in options.targets
        for part in ([work] if target == "cpu" else ([job] for job in work))
    ]
    tasks.sort(key=lambda task: -sum(cost(job.kernel.body) for job in task[1]))
    backends = {target: backend(target) for target in options.targets}

    def emit(number: int) -> Output:
        target, part = tasks[number]
        say(f"generating {target} code ({number + 1} of {len(tasks)})")
        return backends[target].emit(part, options)

    parts = _results(attempts(emit, len(tasks), options.processes))
    outputs = {
        target: _joined(part for task, part in zip(tasks, parts, strict=True) if task[0] == target)
        for target in options.targets
    }
    manifest = make_manifest(translation, work, outputs)
    return Built(
        translation, manifest, {name: data for output in outputs.values() for name, data in output.files.items()}
    )


def _joined(parts: Iterable[Output]) -> Output:
    files: dict[str, bytes] = {}
    variants: dict[str, Sequence[Variant]] = {}
    for part in parts:
        files |= part.files
        variants |= part.variants
    return Output(dict(sorted(files.items())), variants)


@deep
def translate(source: Path | Source, options: Options, say: Callable[[str], None] = quietly) -> Translation:
    unit = front.load(source, options)
    ad.refuse_unknown_choices(unit, options)

    def translate_kernel(number: int) -> Translated:
        entry = unit.entries[number]
        say(f"compiling {entry.signature.name}")
        return _translate_kernel(entry, options)

    return Translation(unit, tuple(_results(attempts(translate_kernel, len(unit.entries)))))


def _translate_kernel(entry: Entry, options: Options) -> Translated:
    kernel = opt.prepare(entry.kernel, options.optimise)
    forward = detect_races(kernel) if options.debug else Program((Dispatch(kernel),))
    differentiates = ad.differentiated_arguments(entry.signature, kernel, options)
    programs = {"forward": forward, **ad.derivatives(entry.signature, kernel, differentiates, options)}
    finished = {
        name: with_distinct_scratch(opt.finish(program, options.optimise, name != "forward"), entry.signature)
        for name, program in programs.items()
    }
    return Translated(entry.signature, kernel, finished, differentiates, depends_on_order(kernel))


def jobs(translation: Translation, options: Options) -> list[Job]:
    kernels = [
        kernel for each in translation.kernels for program in each.programs.values() for kernel in program.kernels
    ]
    return [
        Job(
            f"k{number}_{re.sub('[^A-Za-z0-9]+', '_', kernel.name)[:40].strip('_')}".rstrip("_"),
            kernel,
            argument_block(kernel),
            options.optimise,
        )
        for number, kernel in enumerate(kernels)
    ]


def backend(target: str) -> Backend:
    """Imported on first use, since a back end is slow to load."""
    if target in LLVM_TARGETS and not has_llvm():
        raise MissingProgram(
            f"the `{target}` target needs llvmlite 0.50, which an Intel Mac gets only from conda-forge or from its "
            f"source: install it, or leave out `{target}`"
        )
    return cast(Backend, import_module(f"kcc.back.{target}"))


def has_llvm() -> bool:
    return find_spec("llvmlite") is not None


def _results(outcomes: Sequence[Result | CompileError]) -> list[Result]:
    """One run reports every error."""
    if failures := [outcome for outcome in outcomes if isinstance(outcome, CompileError)]:
        raise CompileError(diagnostic for failure in failures for diagnostic in failure.diagnostics)
    return [outcome for outcome in outcomes if not isinstance(outcome, CompileError)]
