"""`kcc inspect`: what a package holds."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from kcc.cli.console import size_text, table
from kcc.cli.flags import FILE
from kcc.cli.stubs import stubs
from kcc.package.listing import script_lines, view_text
from kcc_runtime import Error
from kcc_runtime.package import Package
from kcc_runtime.package import manifest as records
from kcc_runtime.package.expression import spell


@click.command()
@click.argument("file", type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print the manifest.")
@click.option("--stubs", "as_stubs", is_flag=True, help="Print a .pyi file, so that an editor knows the kernels.")
@click.option("--extract", metavar="DIR", type=FILE, help="Write the package's files into this folder.")
def inspect(file: Path, as_json: bool, as_stubs: bool, extract: Path | None) -> None:
    """Show a package's signatures, layouts, targets, needed features, scratch memory and atomics."""
    if as_json and as_stubs:
        raise click.UsageError("--json and --stubs cannot be printed together")
    package = Package(file)
    if extract:
        _extract(package, extract)
    if as_json:
        click.echo(json.dumps(package.json(), indent=2))
    elif as_stubs:
        click.echo(stubs(package.manifest).encode(), nl=False)
    elif not extract:
        click.echo("\n".join(_describe(package)))


def _extract(package: Package, folder: Path) -> None:
    files = {**package.files, "manifest.json": json.dumps(package.json(), indent=2).encode()}
    paths = {name: folder / name for name in files}
    for name, path in paths.items():  # the loader allows only plain names, but the folder may hold links
        if folder.resolve() not in path.resolve().parents:
            raise Error(f"{package.name} has a file, {name!r}, that would land outside {folder}: nothing was extracted")
    for name, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[name])


def _describe(package: Package) -> Iterator[str]:
    manifest = package.manifest
    yield f"{package.name}: format {manifest.format}, built by kcc {manifest.compiler}"
    for target in manifest.targets:
        size = sum(len(data) for name, data in package.files.items() if name.startswith(f"{target}/"))
        yield f"target {target}: {size_text(size)}"
    yield from (f"const {name} = {json.dumps(value)}" for name, value in manifest.constants.items())
    for name, struct in manifest.structs.items():
        yield f"\nstruct {name}: {struct.size} bytes, aligned to {struct.align}"
        rows = [(f"{field.offset:>4}", field.name, _type_text(field.type)) for field in struct.fields]
        yield from table(rows, "  ")
    names = [kernel.name for kernel in (*manifest.kernels, *manifest.private)]
    for number, kernel in enumerate((*manifest.kernels, *manifest.private)):
        yield from _describe_kernel(kernel, names, is_private=number >= len(manifest.kernels))


def _type_text(type: records.Type) -> str:
    return f"{type.base}{list(type.shape) or ''}"


def _describe_kernel(kernel: records.Kernel, names: Sequence[str], is_private: bool) -> Iterator[str]:
    generics = ", ".join(f"{name} = {type}" for name, type in kernel.generics.items())
    marks = "private " * is_private + "@nograd " * kernel.nograd + "@wide " * (kernel.index == "i64")
    arguments = ", ".join(f"{argument.name}: {argument.declared}" for argument in kernel.arguments)
    yield f"\n{marks}{kernel.noun} {kernel.name}{generics and f'<{generics}>'}({arguments})"
    yield from (f"  /// {line}" for line in kernel.doc.splitlines())
    if kernel.order_dependent:
        yield "  depends on the order of threads"
    for kind, program in kernel.programs.built.items():
        if kind in ("record", "reverse"):  # the adjoint shows both
            continue
        yield f"  {kind}" + (f", for {', '.join(program.differentiates)}" if program.differentiates else "")
        if kernel.noun == "program":
            scripts = (step for step in program.steps if isinstance(step, records.Script))
            yield from (f"    {line}" for script in scripts for line in script_lines(script, program.views, names))
            continue
        arrays = [f"{each.name}: {each.element}[{', '.join(map(spell, each.shape))}]" for each in program.scratch]
        yield from (f"    scratch {text}" for text in arrays or ["none"])
        for step in (step for step in program.steps if not isinstance(step, records.Script)):
            yield from (f"    {line}" for line in _describe_step(step, program.views))


def _describe_step(
    step: records.Dispatch | records.Copy | records.Clear, views: Sequence[records.View]
) -> Iterator[str]:
    if not isinstance(step, records.Dispatch):
        doing = f"copy {view_text(views[step.source])} to" if isinstance(step, records.Copy) else "clear"
        yield f"{doing} {view_text(views[step.target])}"
        return
    grid = ", ".join(f"{spell(start)}..{spell(stop)}" for start, stop in step.grid) or "one point"
    yield f"dispatch {step.name} over {grid}; atomics: {step.atomics}"
    fields = ", ".join(f"{field.offset} {_field_text(field, views)}" for field in step.block.fields)
    yield f"  block of {step.block.size} bytes: {fields}"
    for target, variants in step.code.items():
        needs = dict.fromkeys(" + ".join(variant.features) or "nothing" for variant in variants)
        yield f"  {target} needs {', or '.join(needs)}"


def _field_text(field: records.Field, views: Sequence[records.View]) -> str:
    if field.kind == "value":
        return spell(field.value)
    of = f"{view_text(views[field.view])}." if field.view >= 0 else ""
    return f"{of}{field.kind}" + (f"[{field.axis}]" if field.axis >= 0 else "")
