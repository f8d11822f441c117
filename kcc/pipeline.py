"""The compiler from top to bottom: text, SSA, derivatives, optimised programs, each target's code, a package."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from kcc import ad, front
from kcc.back.interface import Job, Variant
from kcc.diagnostics import CompileError, Diagnostic, Position, Source
from kcc.driver import tasks, tools
from kcc.driver.cache import Cache, key_of
from kcc.driver.tasks import Described, backend
from kcc.driver.workers import Task, Workers
from kcc.host.linking import link
from kcc.host.prepare import Facts
from kcc.ir.nodes import Kernel
from kcc.ir.program import Entry, Unit
from kcc.ir.serial import placed, placed_diagnostic, serialise
from kcc.ir.translation import Compiled, Translated, Translation
from kcc.layout import argument_block
from kcc.options import Options
from kcc.package import archive
from kcc.package.manifest import completed_kernel, make_manifest
from kcc.package.scripts import describe_program
from kcc.progress import quietly
from kcc.stack import deep

__all__ = ["Built", "assemble", "backend", "build", "build_unit", "jobs", "quietly", "translate", "translate_unit"]

_Placed = tuple[Described, Sequence[Position]]
"""With the positions that its placeholders stand for."""


@dataclass(frozen=True)
class Built:
    manifest: Mapping[str, object]
    files: Mapping[str, bytes]

    @property
    def package(self) -> bytes:
        return archive.pack(self.manifest, self.files)


def build(source: Path | Source, options: Options, say: Callable[[str], None] = quietly) -> Built:
    return build_unit(front.load(source, options), options, say)


@deep
def build_unit(unit: Unit, options: Options, say: Callable[[str], None] = quietly) -> Built:
    ad.refuse_unknown_choices(unit, options)
    with Workers(options.processes, Cache(options.cache), say) as workers:
        linked = link(unit, options, partial(_translate, workers), lambda placed: placed[0].facts)
        return _emit(unit, [*map(_described, linked.public), *linked.private], options, workers)


def _described(entry: _Placed | Compiled) -> _Placed:
    return (Described(describe_program(entry), (), Facts()), ()) if isinstance(entry, Compiled) else entry


def translate(source: Path | Source, options: Options, say: Callable[[str], None] = quietly) -> Translation:
    """In this process and with no cache, for the tools that read the IR."""
    return translate_unit(front.load(source, options), options, say)


@deep
def translate_unit(unit: Unit, options: Options, say: Callable[[str], None] = quietly) -> Translation:
    ad.refuse_unknown_choices(unit, options)
    linked = link(unit, options, partial(_translate_here, say), tasks.facts_of)
    kernels = tuple(each for each in linked.public if isinstance(each, Translated))
    return Translation(unit, kernels, tuple(x for x in linked.public if isinstance(x, Compiled)), tuple(linked.private))


def _translate_here(say: Callable[[str], None], entries: Sequence[tuple[Entry, Options]]) -> list[Translated]:
    kernels, diagnostics = [], list[Diagnostic]()
    for entry, options in entries:
        say(f"compiling {entry.signature.name}")
        try:
            kernels.append(tasks.translate_kernel(entry, options))
        except CompileError as failure:
            diagnostics += failure.diagnostics
    if diagnostics:
        raise CompileError(diagnostics)
    return kernels


@deep
def assemble(translation: Translation, options: Options, say: Callable[[str], None] = quietly) -> Built:
    kernels = [
        _described(each if isinstance(each, Compiled) else (tasks.describe(each, options.optimise), ()))
        for each in (*translation.public, *translation.private)
    ]
    with Workers(options.processes, Cache(options.cache), say) as workers:
        return _emit(translation.unit, kernels, options, workers)


def jobs(translation: Translation, options: Options) -> list[Job]:
    found: list[tuple[Kernel, str]] = []
    for each in translation.all_kernels:
        own = [kernel for program in each.programs.values() for kernel in program.kernels]
        found += zip(own, _pass_names((x.name for x in own), dict(each.signature.generics)), strict=True)
    return [
        Job(symbol, kernel, argument_block(kernel), options.optimise, name, _chosen(name, options))
        for symbol, (kernel, name) in zip(_symbols(kernel.name for kernel, _ in found), found, strict=True)
    ]


def _pass_names(names: Iterable[str], generics: Mapping[str, str]) -> Iterator[str]:
    """The name of each of a kernel's dispatches in a tuning file. A pullback uses its adjoint's name."""
    counts = Counter[str]()
    for name in names:
        counts[name] += 1
        choices = f"<{', '.join(generics.values())}>" * bool(generics)
        yield name.replace("_pullback", "_adjoint") + choices + f" #{counts[name]}" * (counts[name] > 1)


def _chosen(name: str, options: Options) -> dict[str, str]:
    return {each.target: each.schedule for each in options.tuning if each.dispatch == name and options.optimise}


def _symbols(names: Iterable[str]) -> Iterator[str]:
    """A number counts only earlier dispatches of the same name, so that adding a kernel renames no other."""
    counts = Counter[str]()
    for name in names:
        stem = re.sub("[^A-Za-z0-9]+", "_", name)[:40].strip("_")
        yield f"k{counts[stem]}_{stem}".rstrip("_")
        counts[stem] += 1


def _key(options: Options, *parts: object) -> str:
    return key_of(tools.compiler_identity(), *parts) if options.cache else ""


def _raise_errors(outcomes: Iterable[tuple[object, Sequence[Position]]]) -> None:
    """One run reports every error."""
    failures = ((outcome, positions) for outcome, positions in outcomes if isinstance(outcome, CompileError))
    if diagnostics := [placed_diagnostic(x, positions) for failure, positions in failures for x in failure.diagnostics]:
        raise CompileError(diagnostics)


def _translate(workers: Workers, entries: Sequence[tuple[Entry, Options]]) -> list[_Placed]:
    work, sizes = list[tuple[Task, list[Position]]](), dict[Task, int]()
    for entry, options in entries:
        # The front end has used some options up, and others are for the back ends.
        own = replace(options.deciding(), defines={}, include=(), targets=(), features=None, cpus=(), tuning=())
        text, positions = serialise(replace(entry, signature=replace(entry.signature, doc="")), lines=options.debug)
        key, doing = _key(options, asdict(own), text), f"compiling {entry.signature.name}"
        work.append((task := Task(key, doing, partial(tasks.translate_entry, text, own)), positions))
        sizes[task] = len(text)
    results = workers.run([[task] for task in sorted(sizes, key=lambda task: -sizes[task])])
    _raise_errors((results[task], positions) for task, positions in work)
    return [
        (replace(results[task], manifest=results[task].manifest | {"doc": entry.signature.doc}), positions)
        for (entry, _), (task, positions) in zip(entries, work, strict=True)
    ]


def _emit(unit: Unit, kernels: Sequence[_Placed], options: Options, workers: Workers) -> Built:
    backends = {target: (backend(target), tools.tool_identity(target)) for target in options.targets}
    dispatches = [(each, positions) for kernel, positions in kernels for each in kernel.dispatches]
    work: list[dict[Task, str]] = []
    names = [
        x for each, _ in kernels for x in _pass_names((d.name for d in each.dispatches), each.manifest["generics"])
    ]
    for symbol, name, (each, _) in zip(_symbols(each.name for each, _ in dispatches), names, dispatches, strict=True):
        work.append({})
        content = _key(options, symbol, each.text, options.optimise)
        for target, (back, tool) in backends.items():
            for part in back.parts(each.layouts, options) if each.is_for(target) else ():
                choice = _chosen(name, options).get(target, "")
                emit = partial(tasks.emit_part, symbol, each.text, options.optimise, target, part, name, choice)
                work[-1][
                    Task(_key(options, content, target, tool, part, choice), f"generating {target} code", emit)
                ] = target
    order = sorted(range(len(work)), key=lambda number: -dispatches[number][0].cost)
    results = workers.run([list(work[number]) for number in order])
    _raise_errors(
        (results[task], [placed(at, positions) or at for at in each.positions])
        for (each, positions), group in zip(dispatches, work, strict=True)
        for task in group
        if isinstance(results[task], CompileError)
    )

    pieces: dict[str, dict[str, list[bytes]]] = {target: {} for target in backends}
    code: list[dict[str, list[Variant]]] = [{target: [] for target in backends} for _ in work]
    for group, variants in zip(work, code, strict=True):
        for task, target in group.items():
            variants[target] += results[task].variants
            for name, data in results[task].files.items():
                pieces[target].setdefault(name, []).append(data)
    files = {
        name: _linked(back, name, pieces[target][name])
        for target, (back, _) in backends.items()
        for name in sorted(pieces[target])
    }
    remaining = iter(code)
    completed = [completed_kernel(kernel.manifest, positions, remaining) for kernel, positions in kernels]
    return Built(make_manifest(unit, completed, options.targets, files), files)


def _linked(back: Any, name: str, pieces: Sequence[bytes]) -> bytes:
    return bytes(back.link_file(name, pieces) if hasattr(back, "link_file") else pieces[0])
