"""`kcc build`, `kcc grad` and `kcc check`. The compiler is imported late, so that other commands start quickly."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kcc.cli.console import show
from kcc.cli.depfile import make_rule
from kcc.cli.flags import (
    FILE,
    Command,
    choice_flags,
    code_flags,
    cpu_flag,
    make_options,
    source_flags,
    target_flag,
    together,
)
from kcc.diagnostics import CompileError, Diagnostic, error
from kcc.driver import tools
from kcc.options import STAGES, TARGETS, Options
from kcc.progress import progress
from kcc.tuning import file_for

if TYPE_CHECKING:
    from kcc.ir.program import Unit


def _build_flags(command: Command) -> Command:
    return together(
        click.argument("file", type=FILE),
        target_flag,
        cpu_flag,
        source_flags,
        code_flags,
        click.option("-o", "--output", type=FILE, help="Where to write; the default is FILE with .kmod."),
        click.option("--emit", type=click.Choice(STAGES), help="Print this stage in place of a package."),
        click.option("--print-after", metavar="PASS", help="Print the IR after this pass, in place of a package."),
        click.option("--verify-ir", is_flag=True, help="Check the IR after every pass, to find a fault in kcc."),
        click.option("--depfile", type=FILE, help="Write a Make rule that lists the files that were read."),
    )(command)


@click.command()
@_build_flags
def build(**flags: Any) -> None:
    """Compile a .k file into a .kmod package."""
    _build(**flags)


@click.command()
@_build_flags
@choice_flags
@click.option("--forward", is_flag=True, help="Add tangents, for `kernel.jvp`.")
@click.option("--second", is_flag=True, help="Add what `Tape.hvp` needs.")
def grad(**flags: Any) -> None:
    """Compile a .k file into a package that has each kernel's adjoint too."""
    _build(grad=True, **flags)


def _build(
    file: Path, output: Path | None, emit: str | None, print_after: str | None, depfile: Path | None, **flags: Any
) -> None:
    if emit and print_after:
        raise click.UsageError("give either --emit or --print-after")
    unit, data = _compile(file, emit, print_after, **flags)
    output = output or (None if emit or print_after else file.with_suffix(".kmod"))
    show(unit.warnings)
    if not unit.entries:
        show([Diagnostic(f"{file} has no kernels", severity="warning")])
    sources = (*unit.files, *map(str, filter(None, [file_for(file, flags["tuning"])])))
    if output is not None and output.is_dir():
        output /= file.with_suffix(f".{emit or ('ir' if print_after else 'kmod')}").name
    if depfile:
        _write(depfile, os.fsencode(make_rule(str(output or file.with_suffix(".kmod")), sources)), sources)
    if output is None:
        click.echo(data, nl=False)
    else:
        _write(output, data, sources)


def _compile(
    file: Path, emit: str | None, print_after: str | None, verify_ir: bool, **flags: Any
) -> tuple[Unit, bytes]:
    from kcc.builds import build_package
    from kcc.ir.tracing import verifier, watching

    options = make_options(file, **flags)
    if not options.targets and emit in (None, "manifest"):
        options = replace(options, targets=_default_targets())
    if verify_ir:  # every pass must run, and in this process
        options = replace(options, processes=1, cache=False)
    with progress() as say, watching(verifier) if verify_ir else nullcontext():
        if not (shown := emit or print_after):
            return build_package(file, options, say)
        from kcc import stages

        unit, text = (stages.render if emit else stages.after_pass)(file, options, shown, say)
    if print_after and not text:
        hint = "some passes run only under `kcc grad`, at -O0, or on kernels of one kind"
        show([Diagnostic(f"the pass `{print_after}` did not run", hint=hint, severity="warning")])
    return unit, text.encode()


def _default_targets() -> tuple[str, ...]:
    lacking = [target for target in TARGETS if tools.tool_identity(target) is None]
    for tool in dict.fromkeys(tools.NEEDS[target] for target in lacking):
        needing = " or ".join(target for target in lacking if tools.NEEDS[target] == tool)
        hint = f"install {tool}, or choose the targets with -t"
        show([Diagnostic(f"{tool} is missing, so the package has no {needing} code", hint=hint, severity="warning")])
    return tuple(target for target in TARGETS if target not in lacking)


def _write(path: Path, data: bytes, sources: Iterable[str]) -> None:
    from kcc.package.archive import write_whole

    try:
        if path.exists() and any(path.samefile(source) for source in sources):
            raise error(f"{path} is a source file of this build, so it is not overwritten", None, "choose another path")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data)
    except OSError as failure:
        raise error(f"cannot write {path}: {failure.strerror}", None) from None


@click.command()
@click.argument("files", metavar="FILE...", type=FILE, nargs=-1, required=True)
@source_flags
@click.option("--grad", is_flag=True, help="Also report what cannot be differentiated.")
@click.option("--json", "as_json", is_flag=True, help="Print the diagnostics as a JSON list, for editors.")
def check(files: tuple[Path, ...], as_json: bool, **flags: Any) -> None:
    """Report errors and warnings, and build nothing."""
    options = make_options(**flags)
    found = {diagnostic: file for file in files for diagnostic in _diagnose(file, options)}
    if as_json:
        click.echo(json.dumps([_as_json(*each) for each in found.items()], indent=2))
    else:
        show(found)
    if any(diagnostic.severity == "error" for diagnostic in found):
        raise click.exceptions.Exit(1)


def _diagnose(file: Path, options: Options) -> tuple[Diagnostic, ...]:
    from kcc import pipeline

    try:
        with progress() as say:
            return pipeline.translate(file, options, say).unit.warnings
    except CompileError as failure:
        return failure.diagnostics


def _as_json(diagnostic: Diagnostic, checked: Path) -> dict[str, object]:
    at = diagnostic.position
    return {
        "file": at.source.path if at else str(checked),
        "line": at and at.line,
        "column": at and at.column,
        "length": at and at.length,
        "end_line": at and at.end.line,
        "end_column": at and at.end.column,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "hint": diagnostic.hint or None,
    }
