"""Cuts source into the grammar's terminals.

Lark's own lexer stops at the first stray character and drops comments. This one hands strays to the parser, which
can then say what was meant and carry on, and it keeps each comment with the token that follows it.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from lark.lexer import TerminalDef

from kcc import limits
from kcc.diagnostics import Position, Source, error
from kcc.front.syntax import Comment

END, STRAY = "$END", "STRAY"
OPENERS = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(OPENERS.values())


@dataclass(slots=True)
class Token:
    type: str
    text: str
    at: Position
    comments: tuple[Comment, ...] = ()
    """Those between the last token and this one."""

    @property
    def span(self) -> Position:
        return self.at

    @property
    def doc(self) -> str:
        texts = (comment.at.text for comment in self.comments if comment.starts_line)
        return "\n".join(text[3:].removeprefix(" ").rstrip() for text in texts if re.match("///(?!/)", text))


class Lexer:
    def __init__(self, terminals: Iterable[TerminalDef]) -> None:
        ordered = sorted(terminals, key=lambda terminal: (-terminal.priority, -len(terminal.pattern.value)))
        self.fixed = {each.pattern.value: each.name for each in ordered if each.pattern.type == "str"}
        groups = [f"(?P<{each.name}>{each.pattern.value})" for each in ordered if each.pattern.type == "re"]
        symbols = "|".join(re.escape(text) for text in self.fixed if not text.isalpha())
        self._pattern = re.compile("|".join([*groups, f'(?P<{STRAY}>{symbols}|".*|.)']))

    def tokens(self, source: Source, start: int = 0, stop: int | None = None) -> list[Token]:
        """The tokens between two offsets, and then `END`."""
        found: list[Token] = []
        text, comments = source.text, list[Comment]()
        first = source.span(start, start)
        line, line_start, depth = first.line, start - first.column + 1, 0
        for match in self._pattern.finditer(text, start, len(text) if stop is None else stop):
            kind, word = match.lastgroup or STRAY, match.group()
            if kind != "SPACE":
                at = Position(source, line, match.start() - line_start + 1, len(word))
            if kind in ("SPACE", "COMMENT"):
                if word.startswith("/*") and not word[2:].endswith("*/"):
                    raise error("this comment is never closed", replace(at, length=2), "end it with `*/`")
                if kind == "COMMENT":
                    comments.append(Comment(at, starts_line=not found or found[-1].at.line < line))
                if "\n" in word:
                    line, line_start = line + word.count("\n"), match.start() + word.rindex("\n") + 1
                continue
            if len(found) >= limits.TOKENS:
                message = f"the file has more than the limit of {limits.TOKENS:,} names, numbers and symbols"
                raise error(message, at, "split it, and `import` the parts")
            if len(word) > limits.NAME_LENGTH and kind.endswith("NAME"):
                raise error(f"a name has at most {limits.NAME_LENGTH:,} characters", at)
            if not word.isascii() and kind.endswith("NAME"):
                kind, word = (kind, unicodedata.normalize("NFKC", word)) if word.isidentifier() else (STRAY, word)
            depth = max(depth + (word in OPENERS) - (word in CLOSERS), 0)
            if depth > limits.NESTING + 8:  # a kernel's own braces and a call or two do not count
                raise error(f"brackets and blocks nest more than {limits.NESTING} deep", at, "move a part into a `fn`")
            found.append(Token(self.fixed.get(word, kind), word, at, tuple(comments)))
            comments.clear()
        return [*found, Token(END, "", just_after(found[-1]) if found else Position(source, 1, 1), tuple(comments))]


def just_after(token: Token) -> Position:
    return Position(token.at.source, token.at.line, token.at.column + token.at.length)
