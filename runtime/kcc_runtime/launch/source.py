"""Writes the small Python functions that launches run, since a general loop would cost more than the driver's call.

Their text holds only names and numbers made here, never anything from a package. All else is a constant of the closure,
so functions of one form share their compiled code.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any


class Source:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._constants: list[object] = []

    def name(self, constant: object) -> str:
        self._constants.append(constant)
        return f"c{len(self._constants) - 1}"

    def add(self, *lines: str) -> None:
        self._lines += lines

    def function(self, parameters: str) -> Callable[..., Any]:
        body = "".join(f"\n        {line}" for line in self._lines or ["pass"])
        constants = listed(f"c{number}" for number in range(len(self._constants)))
        function: Callable[..., Any] = _compile(
            f"def make({constants}):\n    def launch({parameters}):{body}\n    return launch"
        )(*self._constants)
        return function


@lru_cache(maxsize=1024)
def _compile(text: str) -> Any:
    names: dict[str, Any] = {}
    exec(compile(text, "<kcc launch>", "exec"), names)
    return names["make"]


def listed(items: Iterable[str]) -> str:
    return "".join(f"{item}, " for item in items)
