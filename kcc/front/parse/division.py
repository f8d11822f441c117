"""Python's `a // b` starts a comment here. That breaks a statement of one line, but not always a longer one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from kcc.diagnostics import Diagnostic
from kcc.front.parse.tokens import Token, just_after

_HINT = "to divide, write `/`, which floors for integers"
_COMMENT = re.compile(r"(\s*)//(?!/)(.*?)(//.*)?$")
_CODE = re.compile(r"=?\s*[-(\w][-+*/%<>=!&|?:.,;(){}\[\]\w\s]*")
_PROSE = re.compile(r"[\w)]\s+\w|\.\s*$")
_NAME = re.compile(r"\b[^\W\d]\w*")


def swallowed_divisors(tokens: Sequence[Token], names: set[str]) -> Iterator[tuple[Diagnostic, Token]]:
    """Each comment that follows an operand and reads as the rest of its expression, with the token after it."""
    for last, following in pairwise(tokens):
        is_operand = last.type in ("NAME", "INTEGER", "FLOAT") or last.text in (")", "]")
        if not is_operand or (following.at.line == last.at.line and following.text):
            continue
        end = just_after(last)
        if (comment := _COMMENT.match(end.whole_line, end.column - 1)) and _reads_as_code(comment[2], names):
            at = replace(end, column=end.column + len(comment[1]), length=2)
            yield Diagnostic("`//` starts a comment", at, _HINT), following


def _reads_as_code(text: str, names: set[str]) -> bool:
    if text.rstrip("} \t").endswith((";", "{")):
        return True
    return bool(_CODE.fullmatch(text)) and not _PROSE.search(text) and names.issuperset(_NAME.findall(text))


def warnings(tokens: Sequence[Token], names: set[str]) -> Iterator[Diagnostic]:
    """For a file that parses. A remark on the last item of a list, or on a member, is left alone."""
    for found, following in swallowed_divisors(tokens, names):
        if following.text not in ("]", "}"):
            yield replace(found, severity="warning", hint=f"{_HINT}; if this is a comment, write it in `/* */`")
