"""The keywords. Some are told from names by what is around them, so that they stay usable as names.

A `fn` or a `kernel` that has no name is a terminal of its own too. So in error recovery, any other starts an item.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kcc.front.parse.tokens import Token

ITEMS = ("import", "const", "type", "struct", "bundle", "fn", "kernel")
STATEMENTS = ("let", "var", "shared", "if", "else", "for", "while", "return", "break", "continue")
QUALIFIERS = ("mut", "nograd", "indexed")
RESERVED = frozenset({*ITEMS, *STATEMENTS, *QUALIFIERS, "in", "vec", "mat", "true", "false"})
CONTEXTUAL = ("as", "program", "step", "threads", "yield", "yields")
"""Keywords only where one is expected."""
AMBIGUOUS = frozenset({"as", "program", "yields", "yield", "fn", "kernel"})
_AFTER_A_VARIABLE = frozenset(
    {"=", ".", ";"} | {f"{sign}=" for sign in ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]}
)


def terminal(tokens: Sequence[Token], accepts: Callable[[str], bool], in_iterator: bool) -> str:
    """The grammar terminal for `tokens[0]`, a word in `AMBIGUOUS`, judged by the tokens that follow it."""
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
