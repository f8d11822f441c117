"""A reduction into a cell that the lanes share, kept in a register until the cell changes or the task ends."""

from __future__ import annotations

from collections.abc import Callable

from kcc.back.cpu.masks import Mask, across, neutral
from kcc.back.cpu.partials import is_changed, partial_type
from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import Function, Term, blank, i64
from kcc.ir.types import Type


class Sum:
    def __init__(self, f: Function, by: str, type: Type, lanes: int, pass_on: Callable[[Term, Term], None]) -> None:
        """`pass_on(key, total)` takes the result for the cell that an `i64` key stands for."""
        self._f, self._arithmetic, self._by, self._type, self._pass_on = f, Arithmetic(f, False), by, type, pass_on
        self._wide = partial_type(by, type)
        self._nothing = neutral(by, self._wide, blank(self._wide, lanes))
        self._total, self._key = f.alloca(self._nothing, initial=True), f.alloca(i64(0), initial=True)

    def update(self, key: Term, value: Term, mask: Mask, may_move: bool) -> None:
        f = self._f
        if may_move:
            f.choose(f.compare("icmp ne", key, f.load(key, self._key, 8)), self.flush, expect=False)
        term = f.cast("fpext", mask.padded(self._by, self._type, value), self._nothing.element)
        total = self._arithmetic.combine(self._by, self._wide, f.load(self._nothing, self._total, 1), term)
        f.store(total, self._total, 1)
        f.store(key, self._key, 8)

    def flush(self) -> None:
        f = self._f
        total = across(self._arithmetic, self._by, self._wide, f.load(self._nothing, self._total, 1))
        f.store(self._nothing, self._total, 1)
        f.choose(is_changed(f, self._by, self._wide, total), lambda: self._pass_on(f.load(i64(0), self._key, 8), total))
