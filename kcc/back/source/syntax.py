"""The language's spelling: names that clash with nothing, and expressions with only the parentheses they need."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from kcc.ir.ops import OPS
from kcc.ir.types import TYPES, Type

LINE_WIDTH = 120

_LEVELS = ("?", "||", "&&", "== != < <= > >=", "|", "^", "&", "<< >>", "+ -", "* / %")
PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
UNARY, ATOM = len(_LEVELS), len(_LEVELS) + 1

_KEYWORDS = (
    "import const type struct bundle fn kernel let var shared if else for in while break continue return mut nograd "
    "indexed vec mat true false"
)
# Most built-ins are named as their ops are. A definition of the same name would hide one.
_RESERVED = frozenset(
    {*_KEYWORDS.split(), *TYPES, *OPS, "_", "INF", "NAN", "assert", "atomic_sub", "threads"}
    | {f"{kind}{size}" for kind in ("vec", "dvec", "ivec", "mat", "dmat") for size in (2, 3, 4)}
) - {"add", "sub", "mul", "div", "load", "store", "slope", "check", "loop"}


def identifier(hint: str) -> str:
    name = re.sub(r"\W+", "_", hint).rstrip("_")
    return name if name.isidentifier() else f"v{name}"


class Names:
    """Hands out identifiers. None shadows another, so a name means one thing wherever it can be seen."""

    def __init__(self) -> None:
        self._scopes: list[list[str]] = [[]]
        self._taken = set(_RESERVED)
        self._counts: Counter[str] = Counter()

    def claim(self, hint: str) -> str:
        """The hint itself if it is free; with no hint, a numbered temporary."""
        name = stem = identifier(hint) if hint.strip("_") else ""
        while not name or name in self._taken:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}" if stem else f"t{self._counts[stem]}"
        self._taken.add(name)
        self._scopes[-1].append(name)
        return name

    def open(self) -> None:
        self._scopes.append([])

    def close(self) -> list[str]:
        self._taken.difference_update(self._scopes[-1])
        return self._scopes.pop()


@dataclass(frozen=True)
class Text:
    """An expression as source."""

    text: str
    level: int = ATOM
    loose: Type | None = None
    """Its type, if it is made of literals and so takes whatever type its context gives."""
    parts: tuple[Text, str, Text] | None = None
    """The operands and operator, if it is a binary operation."""

    def __str__(self) -> str:
        return self.text

    def at_least(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"

    def anchored(self) -> Text:
        """This expression, wrapped in an explicit conversion if its type would otherwise come from the context."""
        return apply(str(self.loose), self) if self.loose else self


def apply(function: str, *arguments: Text) -> Text:
    return Text(f"{function}({', '.join(map(str, arguments))})")


def unary(symbol: str, operand: Text) -> Text:
    return Text(symbol + operand.at_least(ATOM), UNARY, operand.loose)


def binary(left: Text, symbol: str, right: Text) -> Text:
    level = PRECEDENCE[symbol]
    chains, regroups = level != PRECEDENCE["=="], symbol in ("&&", "||")
    text = f"{left.at_least(level + (not chains))} {symbol} {right.at_least(level + (not regroups))}"
    return Text(text, level, parts=(left, symbol, right))


def choice(condition: Text, first: Text, second: Text) -> Text:
    level = PRECEDENCE["?"]
    return Text(
        f"{condition.at_least(level + 1)} ? {first.at_least(level + 1)} : {second}", level, first.loose and second.loose
    )


def assignment(target: str, value: Text) -> str:
    if value.parts and PRECEDENCE[value.parts[1]] > PRECEDENCE["=="]:
        left, symbol, right = value.parts
        if left.text == target:
            return f"{target} {symbol}= {right};"
        if right.text == target and symbol in ("+", "*"):
            return f"{target} {symbol}= {left};"
    return f"{target} = {value};"


def string(text: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
    return '"' + "".join(escapes.get(character, character) for character in text) + '"'
