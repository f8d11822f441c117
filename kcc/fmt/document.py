"""A pretty printer after Wadler: text with places where a line may break, in groups that break all or none of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

_INDENT = 4


@dataclass(frozen=True)
class Line:
    flat: str | None
    """What stands here if the group is not broken. None always breaks."""


@dataclass(frozen=True)
class Indent:
    content: Document


@dataclass(frozen=True)
class IfBroken:
    text: str


@dataclass(frozen=True)
class TrailingComment:
    """It takes up no width, and lines up with those on the lines next to it. A break must follow."""

    text: str


class Group:
    def __init__(self, content: Document) -> None:
        self.content, self.must_break = content, _must_break(content)


Document: TypeAlias = "str | Line | Indent | IfBroken | TrailingComment | Group | Sequence[Document]"
SPACE_OR_BREAK, MAY_BREAK, BREAK = Line(" "), Line(""), Line(None)

_Pending: TypeAlias = "list[tuple[Document, int, bool]]"
"""A stack of what is left to print, with its indentation and whether its group is broken."""


def _must_break(document: Document) -> bool:
    match document:
        case Group():
            return document.must_break
        case Indent(content):
            return _must_break(content)
        case [*parts]:
            return any(map(_must_break, parts))
    return document == BREAK


def render(document: Document, width: int) -> str:
    rows, line, comment = list[tuple[str, str]](), "", ""
    pending: _Pending = [(document, 0, True)]
    while pending:
        part, indent, is_broken = pending.pop()
        match part:
            case str():
                line += part
            case Line(flat) if flat is not None and not is_broken:
                line += flat
            case Line():
                rows.append((line.rstrip(), comment))
                line, comment = " " * indent, ""
            case Indent(content):
                pending.append((content, indent + _INDENT, is_broken))
            case IfBroken(text):
                line += text * is_broken
            case TrailingComment(text):
                comment = text
            case Group():
                breaks = is_broken and (part.must_break or not _fits(part.content, pending, width - len(line)))
                pending.append((part.content, indent, breaks))
            case _:
                pending += ((each, indent, is_broken) for each in reversed(part))
    return "\n".join(_aligned([*rows, (line, comment)], width))


def _fits(content: Document, following: _Pending, room: int) -> bool:
    """Whether this fits unbroken, along with what follows it up to the next place where a line may break."""
    pending, rest = [(content, False)], reversed(following)
    while room >= 0:
        if not pending:
            next_part, _, next_is_broken = next(rest, (BREAK, 0, True))
            pending.append((next_part, next_is_broken))
        part, is_broken = pending.pop()
        match part:
            case str():
                room -= len(part)
            case Line(flat):
                if flat is None or is_broken:
                    return True
                room -= len(flat)
            case Indent() | Group():
                pending.append((part.content, is_broken))
            case IfBroken(text):
                room -= len(text) * is_broken
            case [*parts]:
                pending += ((each, is_broken) for each in reversed(parts))
    return False


def _aligned(rows: list[tuple[str, str]], width: int) -> Iterator[str]:
    for _, run in groupby(rows, lambda row: bool(row[1])):
        lines = list(run)
        column = max(len(code) for code, _ in lines)
        is_aligned = column + 2 + max(len(comment) for _, comment in lines) <= width
        for code, comment in lines:
            column = len(code) if code and not is_aligned else column  # a continued comment stays under its start
            yield f"{code.ljust(column)}  {comment}" if comment else code
