"""What the commands write to the terminal. Colour is used only on a terminal, and never under `NO_COLOR`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

import click

from kcc.diagnostics import Diagnostic

_MARKER = re.compile(r"^( +\| +)(\^+)$", re.MULTILINE)


def show(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        text = str(diagnostic)
        if not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
            colour = "red" if diagnostic.severity == "error" else "yellow"
            label = f"{diagnostic.severity}:"
            text = text.replace(f" {label} ", f" {click.style(label, fg=colour, bold=True)} ", 1)
            text = _MARKER.sub(r"\1" + click.style(r"\2", fg=colour, bold=True), text)
        click.echo(text, err=True)


def table(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def size_text(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB"):
        if size < 1024:
            return f"{size:.0f} {unit}"
        size /= 1024
    return f"{size:.1f} GiB"
