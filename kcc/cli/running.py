"""`kcc run`: one launch, with arguments from the command line."""

from __future__ import annotations

import io
import statistics
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import numpy as np

import kcc_runtime
from kcc.cli.argument_inference import infer_arguments, is_output, nested
from kcc.cli.arguments import read_values
from kcc.cli.flags import FILE, assignments, code_flags, make_options, source_flags
from kcc.package.archive import write_whole
from kcc.progress import progress
from kcc_runtime import Error, Module
from kcc_runtime.package.manifest import Kernel

_TIMED_RUNS = 5


@click.command()
@click.argument("file", type=FILE)
@click.argument("kernel")
@click.argument("given", metavar="[NAME=VALUE]...", nargs=-1, callback=assignments)
@click.option("--device", default="auto", show_default=True)
@click.option(
    "--out", metavar="DIR", type=FILE, help="Save the mut arrays here as NAME.npy, in place of printing them."
)
@click.option("--time", "timed", is_flag=True, help="Also print the median time of a launch.")
@source_flags
@code_flags
def run(
    file: Path, kernel: str, given: dict[str, str], device: str, out: Path | None, timed: bool, **flags: Any
) -> None:
    """Run a kernel of a .k or .kmod file.

    A value is a number, a list, or a .npy file; a member of a bundle or struct is named as in `c.pos`. A mut array
    that is left out starts as zeros, and `n=100` gives it a dimension. The files that are given are never changed.
    """
    values = read_values(given)
    module = _load(file, device, flags)
    try:
        described, arguments = infer_arguments(module, kernel, values)
        placed = on_device(module, described, arguments)
        module[kernel](**nested(placed))
        module.device.synchronize()
        results = {each.name: placed[each.name].numpy() for each in described.arguments if is_output(each)}
    except (TypeError, ValueError, IndexError, OverflowError) as failure:
        raise Error(str(failure)) from None
    for name, result in results.items():
        click.echo(
            f"{name} = {np.array2string(result, prefix=f'{name} = ', separator=', ')}"
            if out is None
            else _save(out, name, result)
        )
    if timed:
        runs = (nested(on_device(module, described, arguments)) for _ in range(_TIMED_RUNS))
        seconds = [module.device.seconds(lambda fresh=fresh: module[kernel](**fresh)) for fresh in runs]  # type: ignore[misc]
        click.echo(
            f"{1e3 * statistics.median(seconds):.3f} ms on {module.device}, the median of {_TIMED_RUNS} launches"
        )


def _load(file: Path, device: str, flags: Mapping[str, Any]) -> Module:
    if file.suffix == ".kmod" or zipfile.is_zipfile(file):
        if make_options(**flags).deciding() != make_options().deciding():
            raise click.UsageError("a package is already built, so the compiler's flags cannot apply to it")
        return kcc_runtime.load_module(file, device)
    from kcc.direct import build_and_load

    with progress() as say, warnings.catch_warnings(record=True) as noted:
        module = build_and_load(file, make_options(file, **flags), device, say)
    for warning in noted:
        click.echo(str(warning.message), err=True)
    return module


def on_device(module: Module, kernel: Kernel, arguments: Mapping[str, Any]) -> dict[str, Any]:
    arrays = {argument.name for argument in kernel.arguments if argument.shape is not None}
    return {
        name: kcc_runtime.array(value, device=module.device) if name in arrays else value
        for name, value in arguments.items()
    }


def _save(folder: Path, name: str, result: np.ndarray[Any, Any]) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise Error(f"{name!r} cannot be the name of a file")
    data, path = io.BytesIO(), folder / f"{name}.npy"
    np.save(data, result)
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(path, data.getvalue())
    return f"wrote {path}"
