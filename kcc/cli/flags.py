"""The flags that several commands share, and how they become `Options`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from kcc.driver.workers import usable_processes
from kcc.options import CPUS, TARGETS, Options, caches_by_default, names
from kcc.tuning import file_for, read_choices
from kcc_runtime.drivers.cpu.processor import processor_features

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(path_type=Path, readable=False)
"""Not checked here: a file that cannot be read is a fault in the input, not a wrong call."""


def together(*flags: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


def assignments(_: click.Context, __: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in given]
    for (name, equals, value), text in zip(pairs, given, strict=True):
        if not (name.strip() and equals and value.strip()):
            raise click.BadParameter(f"`{text}` is not of the form NAME=VALUE")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _targets(_: click.Context, __: click.Parameter, given: Sequence[str]) -> tuple[str, ...]:
    chosen = names(given)
    for name in chosen or given:
        if name not in TARGETS:
            raise click.BadParameter(f"`{name}` is not a target; the targets are {', '.join(TARGETS)}")
    return tuple(target for target in TARGETS if target in chosen)


def _cpus(_: click.Context, __: click.Parameter, given: Sequence[str]) -> tuple[str, ...]:
    chosen = names(given)
    for name in chosen or given:
        if name not in ("native", *CPUS):
            raise click.BadParameter(f"`{name}` is not an instruction set; they are native, {', '.join(CPUS)}")
    native = [cpu for cpu in CPUS if cpu in processor_features()][:1] if "native" in chosen else []
    return tuple(cpu for cpu in CPUS if cpu in (*chosen, *native))


def cpu_flag(command: Command) -> Command:
    text = f"Build `cpu` code only for these: native, {', '.join(CPUS)}. The default is all."
    return click.option("--cpu", "cpus", metavar="SETS", multiple=True, callback=_cpus, help=text)(command)


def _listed(_: click.Context, __: click.Parameter, given: Sequence[str]) -> tuple[str, ...]:
    return names(given)


def source_flags(command: Command) -> Command:
    return together(
        click.option(
            "-D",
            "defines",
            metavar="NAME=VALUE",
            multiple=True,
            callback=assignments,
            help="Override a const or a type.",
        ),
        click.option("-I", "include", metavar="DIR", multiple=True, help="Look for imports in this folder too."),
    )(command)


def code_flags(command: Command) -> Command:
    return together(
        click.option("--fast-math", is_flag=True, help="Allow reassociation and approximate functions."),
        click.option("--reorder", is_flag=True, help="Allow sums to be taken in any order."),
        click.option("--unchecked", is_flag=True, help="Drop the range checks that cannot be proven."),
        click.option("--debug", is_flag=True, help="Report races, and run `print`."),
        click.option("--tuning", type=FILE, help="The file of `kcc tune`'s choices; the default is FILE with .tune."),
        click.option("--no-cache", is_flag=True, help="Neither read nor write the build cache."),
        click.option(
            "-O", "level", type=click.IntRange(0, 3), default=1, metavar="LEVEL", help="-O0 turns optimisation off."
        ),
    )(command)


def target_flag(command: Command) -> Command:
    text = f"Any of {', '.join(TARGETS)}, with commas. The default is all."
    return click.option("-t", "--target", "targets", metavar="TARGETS", multiple=True, callback=_targets, help=text)(
        command
    )


def choice_flags(command: Command) -> Command:
    return together(
        click.option(
            "--kernel",
            "kernels",
            metavar="NAME",
            multiple=True,
            callback=_listed,
            help="Differentiate only these kernels.",
        ),
        click.option(
            "--wrt",
            metavar="NAMES",
            multiple=True,
            callback=_listed,
            help="Of the read-only arrays, give only these a gradient.",
        ),
    )(command)


def make_options(
    file: Path | None = None, level: int = 1, unchecked: bool = False, no_cache: bool = False, **flags: Any
) -> Options:
    """With `file`, the tuning file beside it counts."""
    cache = caches_by_default() and not no_cache
    flags["tuning"] = read_choices(file_for(file, flags.get("tuning")))
    return Options(optimise=level > 0, checked=not unchecked, cache=cache, processes=usable_processes(), **flags)
