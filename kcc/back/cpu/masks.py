"""Which lanes are running."""

from __future__ import annotations

from dataclasses import dataclass

from kcc.back.llvm.arithmetic import Arithmetic, identity
from kcc.back.llvm.text import ALWAYS, Function, Term, i32, literal
from kcc.ir.types import Type


@dataclass(frozen=True)
class Mask:
    f: Function
    lanes: int
    partial: Term | None = None
    """None when every lane is known to run."""
    may_be_empty: bool = False
    """Whether all lanes may be idle. True only in a short arm without side effects that is run speculatively."""

    @staticmethod
    def from_bits(f: Function, lanes: int, bits: Term) -> Mask:
        like = f.splat(ALWAYS, lanes)
        return Mask(f, lanes, f.emit(like, f"bitcast {f.cast('trunc', bits, f'i{lanes}')} to {like.type}"))

    @property
    def vector(self) -> Term:
        return self.partial or self.f.splat(ALWAYS, self.lanes)

    def restricted(self, condition: Term) -> Mask:
        condition = self.f.splat(condition, self.lanes)
        return Mask(self.f, self.lanes, self.f.binary("and", self.partial, condition) if self.partial else condition)

    def bits(self) -> Term:
        """An `i32` with a bit for each lane, lane 0 lowest."""
        if not self.partial:
            return i32((1 << self.lanes) - 1)
        word = Term(f"i{self.lanes}", 0, "")
        return self.f.cast("zext", self.f.emit(word, f"bitcast {self.partial} to {word.type}"), "i32")

    def any(self) -> Term:
        return self.f.call(ALWAYS, "llvm.vector.reduce.or", self.vector)

    def all(self) -> Term:
        return self.f.call(ALWAYS, "llvm.vector.reduce.and", self.vector)

    def first(self) -> Term:
        return self.f.call(i32(0), "llvm.cttz", self.bits(), "i1 true")

    def last(self) -> Term:
        return self.f.binary("sub", i32(31), self.f.call(i32(0), "llvm.ctlz", self.bits(), "i1 true"))

    def padded(self, code: str, type: Type, value: Term) -> Term:
        """The value in each lane that runs, and the identity of `code` in the others."""
        value = self.f.splat(value, self.lanes)
        return self.f.select(self.partial, value, neutral(code, type, value)) if self.partial else value


def neutral(code: str, type: Type, like: Term) -> Term:
    return like.like(literal(type, identity(code, type)).text)


def across(arithmetic: Arithmetic, code: str, type: Type, vector: Term) -> Term:
    """Combine all the lanes into a scalar, by halves."""
    f = arithmetic.f
    while vector.lanes > 1:
        half = vector.lanes // 2
        halves = (f.shuffle(vector, vector, range(start, start + half)) for start in (0, half))
        vector = arithmetic.combine(code, type, *halves)
    return f.extract(vector, i32(0))
