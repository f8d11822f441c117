"""A task's private cells for a reduction, which it updates with no lock."""

from __future__ import annotations

from dataclasses import dataclass

from kcc.back.cpu import helpers
from kcc.back.cpu.masks import Mask, neutral
from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import Function, Term, Terms, blank, element_of
from kcc.ir.types import F32, F64, Type


def partial_type(by: str, type: Type) -> Type:
    """A sum of `f32` is kept in `f64`, so that millions of terms lose nothing."""
    return F64 if type is F32 and by == "add" else type


def is_changed(f: Function, by: str, type: Type, partial: Term) -> Term:
    """Whether a partial result has anything to pass on. One that has not may have no cell to go to."""
    arithmetic = Arithmetic(f, False)
    if by == "add":
        return arithmetic.combine("ne", type, partial, partial.zero)
    return f.binary("xor", arithmetic.same_bits(type, partial, neutral(by, type, partial)), -1)


@dataclass(frozen=True)
class Partials:
    f: Function
    by: str
    type: Type
    origin: Term
    """Where index 0 would lie."""

    def update(self, index: Term, values: Terms) -> None:
        """Combine values into consecutive cells from a scalar index on. A vector covers a cell for each lane."""
        f, element = self.f, element_of(self.type)
        first = f.offset(self.origin, element, index)
        for number, value in enumerate(values):
            cell, wide = f.offset(first, element, number * (value.lanes or 1)), f.cast("fpext", value, element)
            f.store(Arithmetic(f, False).combine(self.by, self.type, f.load(wide, cell, 1), wide), cell, 1)

    def update_by_lanes(self, index: Term, values: Terms, bits: Term) -> None:
        """The same in each lane that runs, one after another, since they may share a cell."""
        f, wide = self.f, [self.f.cast("fpext", value, element_of(self.type)) for value in values]

        def some() -> None:
            helpers.each_lane(f, bits, [index, *wide], None, lambda at, *scalars: self.update(at, scalars))

        f.choose(f.compare("icmp eq", bits, Mask(f, index.lanes).bits()), lambda: self._every_lane(index, wide), some)

    def _every_lane(self, index: Term, values: Terms) -> None:
        """Each lane has its own instructions, and takes two components at a time."""
        f, lanes = self.f, index.lanes
        pairs = [values[first : first + 2] for first in range(0, len(values), 2)]
        zipped = [lane + side * lanes for lane in range(lanes) for side in (0, 1)]
        indices, *slots = (
            helpers.spilled(f, vector)
            for vector in (index, *(f.shuffle(pair[0], pair[1], zipped) if pair[1:] else pair[0] for pair in pairs))
        )
        likes = [blank(self.type, 2 if pair[1:] else 0) for pair in pairs]
        # Addresses come first, since a processor may hold a load until it knows where all earlier stores go.
        cells = [f.load(index._replace(lanes=0), f.offset(indices, index.element, lane), 1) for lane in range(lanes)]
        for lane, at in enumerate(cells):
            for number, (like, slot) in enumerate(zip(likes, slots, strict=True)):
                value = f.load(like, f.offset(slot, like.type, lane), 1)
                Partials(f, self.by, self.type, f.offset(self.origin, like.element, 2 * number)).update(at, [value])
