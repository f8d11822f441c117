"""What goes between two tokens.

A comment always stays between the same two tokens, and keeps a line of its own if it had one. So the formatter's
output gives it the same choices again, which makes it idempotent.
"""

from __future__ import annotations

from kcc.diagnostics import Position
from kcc.fmt.document import BREAK, MAY_BREAK, SPACE_OR_BREAK, Document, TrailingComment
from kcc.front.parse.tokens import CLOSERS, OPENERS, Token


def comments_before(
    token: Token, usual: Document, first_blank: bool | None = False, keeps_blanks: bool = False
) -> tuple[list[Document], list[Document]]:
    """The comments before a token, and then what separates them from it, which is `usual` unless they need a break.

    `first_blank` says whether a blank line comes before the first new line, and None leaves that as it was.
    """
    parts: list[Document] = []
    blank, must_break = first_blank, False

    def new_line(at: Position) -> list[Document]:
        nonlocal blank
        is_blank, blank = _follows_blank_line(at) if blank is None else blank, None if keeps_blanks else False
        return [BREAK] * (1 + is_blank)

    trailing = None
    for comment in token.comments:
        at = comment.at
        text, before = at.text.rstrip(), _space_before(at)
        continues = keeps_blanks and trailing == (at.line - 1, at.column) and text.startswith("//")
        trailing = (at.line, at.column) if text.startswith("//") and (continues or not comment.starts_line) else None
        if continues and "\n" in before[1:]:
            parts += [BREAK, TrailingComment(text)]
        elif comment.starts_line and ("\n" in before[1:] or not parts):
            parts += [*new_line(at), _reindented(text, before[1:].rpartition("\n")[2])]
        elif text.startswith("//"):
            parts.append(TrailingComment(text))
        else:
            parts.append(text if before[0] in OPENERS and before[0] != "{" else f" {text}")
        must_break |= comment.starts_line or text.startswith("//") or "\n" in text
    if must_break or usual == BREAK:
        return parts, [BREAK] if token.text in CLOSERS else new_line(token.at)
    if parts and token.text not in (*CLOSERS, ",", ";"):
        return parts, [SPACE_OR_BREAK if usual == MAY_BREAK else usual or " "]
    return parts, [usual]


def _reindented(text: str, indentation: str) -> Document:
    """The later lines of a comment move with its first, unless one of them starts further left."""
    first, *rest = text.split("\n")
    if not all(line.startswith(indentation) or not line.strip() for line in rest):
        return text
    moved: list[Document] = [[BREAK, line.removeprefix(indentation)] for line in rest]
    return [first, moved]


def _space_before(at: Position) -> str:
    """The white space before a place, after the character before that."""
    text, start = at.source.text, at.start
    while start and text[start - 1].isspace():
        start -= 1
    return (text[start - 1] if start else "\n") + text[start : at.start]


def _follows_blank_line(at: Position) -> bool:
    return _space_before(at)[1:].count("\n") > 1
