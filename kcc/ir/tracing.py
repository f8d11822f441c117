"""Lets a tool see the IR after each pass, in this process: to verify it, or to print it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from kcc.ir.nodes import Kernel
from kcc.ir.program import Program
from kcc.ir.verify import InvalidIR, verify

IR = TypeVar("IR", Kernel, Program)
Watcher = Callable[[str, Kernel | Program | None, Kernel | Program], None]
"""It is given a pass's name, its input and its output."""

_watchers: list[Watcher] = []


def traced(name: str, before: Kernel | Program | None, after: IR) -> IR:
    for watcher in _watchers:
        watcher(name, before, after)
    return after


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def verifier(name: str, before: Kernel | Program | None, after: Kernel | Program) -> None:
    """A watcher that checks each kernel that a pass has changed."""
    unchanged = set(_kernels(before))
    try:
        for kernel in _kernels(after):
            if kernel not in unchanged:
                verify(kernel)
    except InvalidIR as failure:
        raise InvalidIR(f"after the pass `{name}`, {failure}") from None


def _kernels(ir: Kernel | Program | None) -> list[Kernel]:
    return ir.kernels if isinstance(ir, Program) else [ir] if ir else []
