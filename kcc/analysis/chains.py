"""Follows a chain of values without recursion, since one may be a million ops long."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, TypeAlias, TypeVar

from kcc.ir.nodes import Value

Result = TypeVar("Result")
Recursion: TypeAlias = Generator[Any, Result, Result]
"""A call of a recursive function, which yields each call that it makes, and is sent that call's result."""


def trampoline(call: Recursion[Result]) -> Result:
    calls: list[Recursion[Result]] = [call]
    result: Any = None
    while True:
        try:
            calls.append(calls[-1].send(result))
            result = None
        except StopIteration as returned:
            calls.pop()
            result = returned.value
            if not calls:
                return result  # type: ignore[no-any-return]


def postorder(value: Value, operands: Callable[[Value], Iterable[Value]]) -> Iterator[Value]:
    """Each value once, after its `operands`, which should leave out those whose answers the caller has kept."""
    seen, pending = {value}, [(value, iter(operands(value)))]
    while pending:
        for operand in pending[-1][1]:
            if operand not in seen:
                seen.add(operand)
                pending.append((operand, iter(operands(operand))))
                break
        else:
            yield pending.pop()[0]
