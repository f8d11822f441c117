"""`kcc fmt`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from kcc.cli.console import show
from kcc.cli.flags import FILE
from kcc.diagnostics import CompileError, Diagnostic

_STANDARD_INPUT = Path("-")


@click.command()
@click.argument("paths", metavar="[PATH]...", type=FILE, nargs=-1)
@click.option("--check", is_flag=True, help="Change nothing. List the files that would change, and fail if any would.")
def fmt(paths: tuple[Path, ...], check: bool) -> None:
    """Format .k files in place, or all those in a folder. With `-` or no path, format standard input."""
    failed = False
    for path in _files(paths or [_STANDARD_INPUT]):
        try:
            failed |= not _format(path, check) and check
        except CompileError as failure:
            show(failure.diagnostics)
            failed = True
        except OSError as failure:
            show([Diagnostic(f"cannot format {path}: {failure.strerror}")])
            failed = True
    if failed:
        raise click.exceptions.Exit(1)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    from kcc.front.files import sources_under

    for path in paths:
        yield from sources_under(path) if path != _STANDARD_INPUT and path.is_dir() else [path]


def _format(path: Path, check: bool) -> bool:
    """Returns whether it was formatted already."""
    from kcc import limits
    from kcc.fmt import formatted
    from kcc.front.parse.source import decode
    from kcc.package.archive import write_whole

    name = "<stdin>" if path == _STANDARD_INPUT else str(path)
    with click.open_file(path, "rb") as file:
        data = file.read(limits.SOURCE_BYTES + 1)
    source = decode(data, name, name)
    text = formatted(source)
    result = (text.replace("\n", "\r\n") if b"\r\n" in data else text).encode()
    if check:
        click.echo(f"{name}\n" * (text != source.text), nl=False)
    elif path == _STANDARD_INPUT:
        click.echo(result, nl=False)
    elif text != source.text:
        write_whole(path, result)
    return text == source.text
