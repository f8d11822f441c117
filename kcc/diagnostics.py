"""Located messages about a user's program, and the exception that carries them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Literal
from unicodedata import combining, east_asian_width

from kcc_runtime.errors import Error

_CONTEXT = 160
"""How many characters of a long line are shown on each side of the place."""
_END_LINES = 3
"""How many lines are shown at each end of a long span."""


@dataclass(frozen=True)
class Source:
    """A file's text. `path` is as the user spelled it; `name` is what a package records, the same in any folder."""

    path: str
    name: str
    text: str = field(repr=False, hash=False)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines[:-1]), initial=0))

    def offset(self, line: int, column: int) -> int:
        return self._line_starts[min(line, len(self.lines)) - 1] + column - 1

    def span(self, start: int, stop: int) -> Position:
        """The characters between two offsets."""
        line = bisect_right(self._line_starts, start)
        return Position(self, line, start - self._line_starts[line - 1] + 1, stop - start)


@dataclass(frozen=True, slots=True)
class Position:
    """A span that starts at a 1-based line and column, and covers `length` characters, line ends included."""

    source: Source
    line: int
    column: int
    length: int = 1

    @property
    def start(self) -> int:
        return self.source.offset(self.line, self.column)

    @property
    def stop(self) -> int:
        return self.start + self.length

    @property
    def end(self) -> Position:
        """The empty span just after this one."""
        return self.source.span(self.stop, self.stop)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.stop]

    @property
    def whole_line(self) -> str:
        return self.source.lines[self.line - 1]

    def through(self, last: Position) -> Position:
        """From the start of this span to the end of a later one."""
        length = last.column + last.length - self.column if last.line == self.line else last.stop - self.start
        return Position(self.source, self.line, self.column, length)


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
    """Each line of a span, underlined. The middle of a long one is left out."""
    if at.line > len(at.source.lines):
        return []
    first, *others = at.text.rstrip("\n").split("\n")
    parts = [Position(at.source, at.line, at.column, len(first))]
    for line, text in enumerate(others, at.line + 1):
        if marked := text.strip():
            parts.append(Position(at.source, line, text.index(marked) + 1, len(marked)))
    shown = [_underlined(part) for part in parts]
    if len(shown) > 2 * _END_LINES + 1:
        shown[_END_LINES:-_END_LINES] = [["  ... |"]]
    return [line for lines in shown for line in lines]


def _underlined(at: Position) -> list[str]:
    skipped = max(0, at.column - 1 - _CONTEXT)
    whole = at.whole_line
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
