"""Follows a chain of values without recursion, since one may be a million ops long."""

from __future__ import annotations

from collections.abc import Generator, Iterator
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


def leaves(value: Value, code: str) -> Iterator[Value]:
    """Each value that a tree of one op starts from."""
    seen, pending = {value}, [value]
    while pending:
        if (op := (value := pending.pop()).op) and op.code == code:
            pending += (arg for arg in op.args if arg not in seen)
            seen.update(op.args)
        else:
            yield value
