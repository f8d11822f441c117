"""`kcc gradcheck`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from kcc.cli.arguments import read_values
from kcc.cli.flags import FILE, assignments, choice_flags, make_options, source_flags
from kcc.progress import progress


@click.command()
@click.argument("file", type=FILE)
@click.argument("given", metavar="[NAME=VALUE]...", nargs=-1, callback=assignments)
@source_flags
@choice_flags
@click.option("--seed", type=click.IntRange(0), default=0, help="For the random arguments.")
@click.option("--tolerance", type=click.FloatRange(0, min_open=True), default=1e-5, show_default=True)
@click.option("--strict", is_flag=True, help="Exit with status 1 if a verdict is inconclusive, too.")
def gradcheck(file: Path, given: dict[str, str], seed: int, tolerance: float, strict: bool, **flags: Any) -> None:
    """Compare each adjoint with central differences, with all floats widened to f64.

    Arguments and dimensions that are not given, as in `n=100`, `x=x.npy` or `bundle=members.npz`, are random.
    """
    from kcc import gradcheck as checker

    with progress() as say:
        results = checker.gradcheck(file, make_options(**flags), read_values(given), seed, tolerance, say)
    for result in results:
        click.echo(str(result))
    if any(result.status == "failed" or (strict and result.status == "inconclusive") for result in results):
        raise click.exceptions.Exit(1)
