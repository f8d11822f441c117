"""The manifest's launch expressions, which are data. `docs/package.md` gives their meaning."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Annotated, Any

from msgspec import Meta

Expr = Annotated[Any, Meta(extra_json_schema={"$ref": "#/$defs/Expression"})]
"""As JSON has it: a number, a name, or a list that starts with an operator or a question."""

Fact = str | tuple[Any, ...]
"""What an expression asks of a launch: a name, or a question such as `("base", "x", 0)`."""

Scope = dict[Fact, Any]


def _digits(number: int, base: int) -> int:
    count = 0
    while number > 0 and base > 1:
        number, count = number // base, count + 1
    return count


OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "min": min,
    "max": max,
    "/": lambda a, b: b and a // b,
    "%": lambda a, b: b and a % b,
    "<<": lambda a, b: a << b if b in range(64) else 0,
    ">>": lambda a, b: a >> b if b in range(64) else -(a < 0),
    "digits": _digits,
}


def is_well_formed(expr: object) -> bool:
    match expr:
        case ["wanted", str()]:
            return True
        case ["part" | "base" | "indexed", str(), number]:
            return type(number) is int and number >= 0
        case [str(symbol), left, right]:
            return symbol in OPERATORS and is_well_formed(left) and is_well_formed(right)
    return type(expr) in (int, str)


def as_fact(expr: Expr) -> Fact | None:
    """The fact that the whole expression is, if it is neither a number nor arithmetic."""
    if isinstance(expr, list):
        return None if expr[0] in OPERATORS else tuple(expr)
    return expr if isinstance(expr, str) else None


def offset_name(expr: object) -> tuple[str, int] | None:
    """An expression such as `n` or `rows + 1`, as its name and its constant."""
    match expr:
        case str(name):
            return name, 0
        case ["+" | "-" as symbol, str(name), int(offset)]:
            return name, offset if symbol == "+" else -offset
    return None


def facts(expr: Expr) -> Iterator[Fact]:
    if (fact := as_fact(expr)) is not None:
        yield fact
    elif isinstance(expr, list):
        yield from facts(expr[1])
        yield from facts(expr[2])


def evaluate(expr: Expr, scope: Scope) -> Any:
    """An integer, unless the scope has a framework's symbolic sizes."""
    if isinstance(expr, int):
        return expr
    if (fact := as_fact(expr)) is not None:
        return scope[fact]
    return OPERATORS[expr[0]](evaluate(expr[1], scope), evaluate(expr[2], scope))


def spell(expr: Expr, nested: bool = False) -> str:
    """The expression much as source would write it."""
    if not isinstance(expr, list):
        return "_" if "#" in str(expr) else str(expr)
    if expr[0] == "part":
        return f"{expr[1]}[{expr[2]}]"
    if expr[0].isalpha():
        return f"{expr[0]}({', '.join(map(spell, expr[1:]))})"
    text = f"{spell(expr[1], True)} {expr[0]} {spell(expr[2], True)}"
    return f"({text})" if nested else text
