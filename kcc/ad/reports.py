"""The warnings of a `--debug` adjoint: the first NaN or infinite gradient, and each line where one meets a kink."""

from __future__ import annotations

import math
from collections.abc import Hashable

from kcc.diagnostics import Position
from kcc.ir.builder import Builder
from kcc.ir.nodes import Site, Value, scratch_buffer
from kcc.ir.program import Clear, Step
from kcc.ir.types import I32

_MOST_FLAGS = 4096


class Reports:
    """Each warning has a flag, so that one thread gives it, once in a launch."""

    def __init__(self) -> None:
        self._flags = scratch_buffer("warned", I32, (_MOST_FLAGS,))
        self._places: dict[Hashable, int] = {}

    def setup(self) -> list[Step]:
        return [Clear(self._flags)]

    def not_finite(self, b: Builder, gradient: Value) -> None:
        """All lines share one flag, since what spreads from the first would set off the rest."""
        is_bad = b.not_(b.lt(b.op("abs", gradient), math.inf))
        self._warn(b, "not finite", is_bad, ("a gradient first becomes ", " here"), [gradient])

    def convention(self, b: Builder, words: str, holds: Value, gradient: Value) -> None:
        text = f"a gradient meets {words}, where the derivative is only a convention"
        self._warn(b, (words, _line(b.position)), b.and_(holds, b.ne(gradient, 0)), (text,), [])

    def _warn(self, b: Builder, key: Hashable, condition: Value, text: tuple[str, ...], values: list[Value]) -> None:
        flag = self._places.setdefault(key, len(self._places) % _MOST_FLAGS)
        with b.when(condition), b.when(b.eq(b.atomic("atomic_or", self._flags, [flag], 1), 0)):
            b.report("print", Site("warning", b.position, text), values)


def _line(position: Position | None) -> Hashable:
    return position and (position.source, position.line)
