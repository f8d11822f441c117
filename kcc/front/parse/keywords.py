"""Tells what a word is from what is around it, so that `program`, `as`, `yields` and `yield` stay usable names.

A `fn` or a `kernel` that has no name is a terminal of its own too. Recovery can then take any other for a new item.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kcc.front.parse.tokens import Token

WORDS = frozenset({"as", "program", "yields", "yield", "fn", "kernel"})
_AFTER_A_VARIABLE = frozenset(
    {"=", ".", ";"} | {f"{sign}=" for sign in ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]}
)


def terminal(tokens: Sequence[Token], accepts: Callable[[str], bool], in_iterator: bool) -> str:
    """Of the first of these tokens, which is one of `WORDS`."""
    token, following = tokens[0], [each.text for each in tokens[1:]]
    match token.text, following:
        case "fn" | "kernel", ["(", *_]:
            kind = f"{token.text.upper()}_VALUE"
        case "kernel", ["for" | "{", *_]:
            kind = "KERNEL_STATEMENT"
        case "program", ["(", _, ":"]:
            kind = "PROGRAM_VALUE"
        case "as" | "program" | "yields", _:
            kind = token.text.upper()
        case "yield", [word, *_] if word not in _AFTER_A_VARIABLE and (in_iterator or word[:1].isalnum()):
            kind = "YIELD"
        case _:
            return token.type
    return kind if accepts(kind) else token.type
