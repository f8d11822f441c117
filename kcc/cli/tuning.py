"""`kcc tune`: finds the fastest schedules for one launch, and saves them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kcc_runtime
from kcc.cli.argument_inference import infer_arguments, nested, random_array
from kcc.cli.arguments import read_values
from kcc.cli.flags import FILE, assignments, code_flags, make_options, source_flags
from kcc.cli.running import on_device
from kcc.package.archive import write_whole
from kcc.target import GPUS
from kcc.tuning import Choice, beside, format_choices, read_choices
from kcc_runtime import Array, Error, Module
from kcc_runtime.package.dtypes import gradient_dtype
from kcc_runtime.package.manifest import Kernel

if TYPE_CHECKING:
    from kcc.tune import Timing


@click.command()
@click.argument("file", type=FILE)
@click.argument("kernel")
@click.argument("given", metavar="[NAME=VALUE]...", nargs=-1, callback=assignments)
@click.option("--device", default="auto", show_default=True)
@click.option("--grad", is_flag=True, help="Time the adjoint too.")
@click.option("--all", "lists_all", is_flag=True, help="Print every candidate's time.")
@source_flags
@code_flags
def tune(file: Path, kernel: str, given: dict[str, str], device: str, lists_all: bool, **flags: Any) -> None:
    """Time a kernel's candidate schedules on a GPU, and save the best in FILE with .tune, which builds then read.

    Arguments are as for `kcc run`. An array that is left out gets random floats, or zeros.
    """
    from kcc.tune import Subject, timings

    path, chosen = flags.pop("tuning") or beside(file), kcc_runtime.get_device(device)
    if chosen.target not in GPUS:
        raise Error(f"only a GPU has schedules to choose from, and `{chosen}` is not one: name one with --device")
    choices = read_choices(path if path.exists() else None)
    options = replace(make_options(**flags), targets=(chosen.target,), features=chosen.features, pullbacks=False)
    subject = Subject(file, kernel, options)
    module = kcc_runtime.load_module(subject.package(), chosen)
    try:
        described, arguments = infer_arguments(module, kernel, read_values(given), random_array)
        once = _stopwatch(described, on_device(module, described, arguments), options.grad)
        for timing in timings(replace(subject, generics=described.generics), chosen, once):
            choices = tuple(each for each in choices if each[:2] != (chosen.target, timing.dispatch))
            choices += (Choice(chosen.target, timing.dispatch, timing.best),) if timing.best else ()
            _show(timing, lists_all)
    except (TypeError, ValueError, IndexError, OverflowError) as failure:
        raise Error(str(failure)) from None
    write_whole(path, format_choices(choices).encode())
    click.echo(f"wrote {path}")


def _stopwatch(kernel: Kernel, arguments: Mapping[str, Any], with_adjoint: bool) -> Callable[[Module], float]:
    """Each launch finds the arrays as they were given. An array's own numbers serve as its gradient."""
    arrays = {name: value for name, value in arguments.items() if isinstance(value, Array)}
    wanted = kernel.programs.adjoint.differentiates if with_adjoint and kernel.programs.adjoint else ()
    grads = {
        name: kcc_runtime.array(arrays[name].numpy(), gradient_dtype(arrays[name].dtype), arrays[name].device)
        for name in wanted
    }
    saved = [(array, array.copy()) for array in (*arrays.values(), *grads.values())]

    def once(module: Module) -> float:
        def launch() -> None:
            if wanted:
                module[kernel.name].grad(**nested(arguments), grads=grads)
            module[kernel.name](**nested(arguments))

        for array, original in saved:
            array.assign(original)
        return module.device.seconds(launch)

    return once


def _show(timing: Timing, lists_all: bool) -> None:
    best = f"{1e3 * timing.candidates[timing.best]:.3f} ms with {timing.best}" if timing.best else "none is faster"
    click.echo(f"{timing.dispatch}: {1e3 * timing.default:.3f} ms; of {len(timing.candidates)} candidates, {best}")
    for name in sorted(timing.candidates, key=timing.candidates.__getitem__) if lists_all else ():
        click.echo(f"    {1e3 * timing.candidates[name]:9.3f} ms  {name}")
