"""Located messages about a user's program, and the exception that carries them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from unicodedata import combining, east_asian_width

from kcc_runtime.errors import Error

_CONTEXT = 160
"""How many characters of a long line are shown on each side of the place."""


@dataclass(frozen=True)
class Source:
    """A file's text. `path` is as the user spelled it; `name` is what a package records, the same in any folder."""

    path: str
    name: str
    text: str = field(repr=False, hash=False)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(frozen=True, slots=True)
class Position:
    """A span that starts at a 1-based line and column, and covers `length` characters of that line."""

    source: Source
    line: int
    column: int
    length: int = 1


@dataclass(frozen=True)
class Diagnostic:
    message: str
    position: Position | None = None
    hint: str = ""
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        at = self.position
        place = f"{at.source.path}:{at.line}:{at.column}" if at else "kcc"
        lines = [f"{place}: {self.severity}: {self.message}", *(_excerpt(at) if at else [])]
        return "\n".join([*lines, f"  help: {self.hint}"] if self.hint else lines)


def _excerpt(at: Position) -> list[str]:
    lines = at.source.lines
    if at.line > len(lines):
        return []
    skipped = max(0, at.column - 1 - _CONTEXT)
    whole = lines[at.line - 1]
    line = "".join(
        letter if letter.isprintable() or letter == "\t" else "\ufffd" for letter in whole[skipped:][: 2 * _CONTEXT]
    )
    lead, tail = "..." * (skipped > 0), "..." * (len(whole) > skipped + len(line))
    column = at.column - 1 - skipped
    before = (lead + line[:column]).expandtabs(4)
    marked = (lead + line[: column + at.length]).expandtabs(4)[len(before) :]
    gutter = f"{at.line:>5} | "
    marker = " " * _width(before) + "^" * max(1, _width(marked))
    return [gutter + (lead + line + tail).expandtabs(4), "| ".rjust(len(gutter)) + marker]


def _width(text: str) -> int:
    """In a terminal's columns."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text if not combining(letter))


class CompileError(Error):
    """A program that cannot be built. `diagnostics` holds everything that was found."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(dict.fromkeys(diagnostics))
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class MissingProgram(Error):
    """A target needs an outside program that is not installed."""


def error(message: str, position: Position | None, hint: str = "") -> CompileError:
    return CompileError([Diagnostic(message, position, hint)])
