"""Launch expressions: numbers that the host works out before a kernel starts.

Array extents, grid bounds, scratch sizes and by-value arguments are all of this kind. They go into the manifest as
they are, with tuples as JSON arrays; `docs/package.md` gives the meaning of each form.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import TypeAlias

Expr: TypeAlias = "int | str | tuple[Expr, ...]"

ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a // b if b else 0,
    "%": lambda a, b: a % b if b else 0,
    "<<": lambda a, b: a << b if 0 <= b < 64 else 0,
    ">>": lambda a, b: a >> b if 0 <= b < 64 else -(a < 0),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "min": min,
    "max": max,
    "digits": lambda a, b: 0 if a <= 0 or b < 2 else 1 + ARITHMETIC["digits"](a // b, b),
}


def combine(symbol: str, left: Expr, right: Expr) -> Expr:
    if isinstance(left, int) and isinstance(right, int):
        return ARITHMETIC[symbol](left, right)
    if (symbol, right) in (("+", 0), ("-", 0), ("*", 1), ("/", 1)):
        return left
    if (symbol, left) in (("+", 0), ("*", 1)):
        return right
    if symbol in ("+", "-") and isinstance(right, int):
        step = right if symbol == "+" else -right
        if (inner := operation(left)) and inner[0] in ("+", "-") and isinstance(inner[2], int):
            return combine("+", inner[1], step + ARITHMETIC[inner[0]](0, inner[2]))
        return ("+", left, step) if step > 0 else ("-", left, -step)
    return (symbol, left, right)


def product(factors: Iterable[Expr]) -> Expr:
    one: Expr = 1
    return reduce(lambda left, right: combine("*", left, right), factors, one)


def factors(expr: Expr) -> list[Expr]:
    parts = operation(expr)
    return [*factors(parts[1]), *factors(parts[2])] if parts and parts[0] == "*" else [expr]


def part(argument: str, number: int) -> Expr:
    """One scalar of a by-value vector, matrix or struct, counted in memory order."""
    return ("part", argument, number)


def base_extent(argument: str, axis: int) -> Expr:
    """An extent of the array under an `indexed` view."""
    return ("base", argument, axis)


def has_index(argument: str, axis: int) -> Expr:
    """Whether an `indexed` argument came with an index array for this axis."""
    return ("indexed", argument, axis)


def has_gradient(argument: str) -> Expr:
    """Whether the caller wants this read-only argument's gradient."""
    return ("wanted", argument)


def operation(expr: Expr) -> tuple[str, Expr, Expr] | None:
    """The symbol and operands of an arithmetic expression; None for a number, a name or a question to the launch."""
    if isinstance(expr, tuple) and isinstance(expr[0], str) and expr[0] in ARITHMETIC:
        return expr[0], expr[1], expr[2]
    return None


def leaves(expr: Expr) -> Iterator[Expr]:
    """The names and questions to the launch that an expression depends on."""
    if parts := operation(expr):
        yield from leaves(parts[1])
        yield from leaves(parts[2])
    elif not isinstance(expr, int):
        yield expr


def evaluate(expr: Expr, look_up: Callable[[Expr], int]) -> int:
    if parts := operation(expr):
        return ARITHMETIC[parts[0]](evaluate(parts[1], look_up), evaluate(parts[2], look_up))
    return expr if isinstance(expr, int) else look_up(expr)
