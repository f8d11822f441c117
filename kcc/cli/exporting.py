"""`kcc export`: a package as C."""

from __future__ import annotations

import re
from pathlib import Path

import click

from kcc.cli.flags import FILE
from kcc.package.archive import write_whole
from kcc_runtime.package import Package


@click.command()
@click.argument("file", type=FILE)
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), default=".", help="The folder.")
@click.option("--name", help="Of the two files, and the prefix of every name in them. The default is the package's.")
def export(file: Path, output: Path, name: str | None) -> None:
    """Write a package as NAME.h and NAME.c, which run it with no Python."""
    from kcc.export import export

    files = export(Package(file), re.sub(r"[-. ]+", "_", file.stem) if name is None else name)
    output.mkdir(parents=True, exist_ok=True)
    for each, text in files.items():
        write_whole(output / each, text.encode())
