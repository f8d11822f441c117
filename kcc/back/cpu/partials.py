"""A task's private cells for a reduction, which it updates with no lock."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

from kcc.back.cpu import helpers
from kcc.back.cpu.masks import Mask, neutral
from kcc.back.cpu.memory import Memory, Place, interleaved
from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import Function, Term, Terms, element_of, i32
from kcc.ir.types import F32, F64, Type

_BITS = 32
"""The bytes of a queue's entry that say which lanes run, and keep the next one aligned."""


def partial_type(by: str, type: Type) -> Type:
    """A sum of `f32` is kept in `f64`, so that millions of terms lose nothing."""
    return F64 if type is F32 and by == "add" else type


def is_changed(f: Function, by: str, type: Type, partial: Term) -> Term:
    """Whether a partial result differs from the identity. If not, its index may be out of range: do not write it."""
    arithmetic = Arithmetic(f, False)
    if by == "add":
        return arithmetic.combine("ne", type, partial, partial.zero)
    return f.binary("xor", arithmetic.same_bits(type, partial, neutral(by, type, partial)), -1)


def in_a_row(
    memory: Memory,
    place: Place,
    vectors: Terms,
    mask: Mask,
    whole: Callable[[Term, Term, Term | None], None],
    apart: Callable[[], None],
) -> None:
    """Calls `whole(lane 0's index, one vector, which of its lanes run)` if the lanes' cells are consecutive."""
    f = memory.f

    def together(running: Term | None) -> None:
        first = f.extract(place.index, i32(0))
        whole(first, interleaved(f, vectors), running and interleaved(f, [running] * len(vectors)))

    if not place.stride or place.stride.step != len(vectors):
        apart()
    elif place.stride.certain:
        together(mask.partial)
    else:
        memory.either(place, mask, lambda: together(None), lambda _: apart())


@dataclass(frozen=True)
class Partials:
    f: Function
    by: str
    type: Type
    origin: Term
    """Where index 0 would lie."""

    def update(self, index: Term, value: Term, running: Term | None = None) -> None:
        """Combine a scalar or a vector into the cells from an index on. An idle lane's cell is written as it was."""
        f, element = self.f, element_of(self.type)
        cell, wide = f.offset(self.origin, element, index), f.cast("fpext", value, element)
        old = f.load(wide, cell, 1)
        new = Arithmetic(f, False).combine(self.by, self.type, old, wide)
        if running:
            f.do(f"store volatile {f.select(running, new, old)}, {cell}, align 1")  # see `Memory.store_vector`
        else:
            f.store(new, cell, 1)

    def packed(self, index: Term, values: Terms) -> list[Term]:
        """The lanes' indices, and then their values two components at a time, with each lane's side by side."""
        f, wide = self.f, [self.f.cast("fpext", value, element_of(self.type)) for value in values]
        return [index, *(interleaved(f, wide[first : first + 2]) for first in range(0, len(wide), 2))]

    def update_by_lanes(self, packed: Terms, slots: Terms, bits: Term) -> None:
        """Update in each lane that runs, one after another. `slots` point to vectors of the types in `packed`."""
        f, index = self.f, packed[0]

        def cell(lane: Term) -> Term:
            return f.load(index._replace(lanes=0), f.offset(slots[0], index.element, lane), 1)

        def update(lane: Term, at: Term) -> None:
            for number, (vector, slot) in enumerate(zip(packed[1:], slots[1:], strict=True)):
                like = vector._replace(lanes=2 if vector.lanes > index.lanes else 0)
                pair = replace(self, origin=f.offset(self.origin, like.element, 2 * number))
                pair.update(at, f.load(like, f.offset(slot, like.type, lane), 1))

        def every_lane() -> None:
            # Addresses come first, since a processor may hold a load until it knows where all earlier stores go.
            for lane, at in enumerate([cell(i32(lane)) for lane in range(index.lanes)]):
                update(i32(lane), at)

        everyone = f.compare("icmp eq", bits, Mask(f, index.lanes).bits())
        f.choose(everyone, every_lane, lambda: helpers.each_bit(f, bits, lambda lane: update(lane, cell(lane))))


class Queue:
    """Buffers scattered updates and applies them in batches, so that no load stalls on a store's unknown address."""

    SIZE = 8192

    def __init__(self, partials: Partials, pointer: Term) -> None:
        self._partials, self._pointer, self._used = partials, pointer, partials.f.alloca(i32(0), initial=True)
        self._packed: Terms = ()

    def add(self, index: Term, values: Terms, bits: Term) -> None:
        """Queue one update. Every call on a queue must pass the same types."""
        f = self._partials.f
        self._packed, used = self._partials.packed(index, values), f.load(i32(0), self._used, 4)
        for term, slot in zip((*self._packed, bits), self._slots(f, self._pointer, used), strict=True):
            f.store(term, slot, 1)
        used = f.binary("add", used, self._starts()[-1] + _BITS)
        f.store(used, self._used, 4)
        f.choose(f.compare("icmp ugt", used, self.SIZE - self._starts()[-1] - _BITS), self.drain, expect=False)

    def _starts(self) -> list[int]:
        index, *values = self._packed
        sizes = [index.lanes * int(index.element[1:]) // 8, *(each.lanes * self._partials.type.size for each in values)]
        return [0, *accumulate(sizes)]

    def _slots(self, f: Function, pointer: Term, used: Term) -> list[Term]:
        return [f.offset(f.offset(pointer, "i8", used), "i8", start) for start in self._starts()]

    def drain(self) -> None:
        def body(g: Function, origin: Term, pointer: Term, used: Term) -> None:
            def entry(at: Term) -> None:
                *slots, bits = self._slots(g, pointer, at)
                replace(partials, f=g, origin=origin).update_by_lanes(self._packed, slots, g.load(i32(0), bits, 4))

            g.count_if_any(i32(0), used, self._starts()[-1] + _BITS, entry)

        if not self._packed:
            return
        f, partials = self._partials.f, self._partials
        name = ".".join(["drain", partials.by, partials.type.name, *(f"{x.lanes}{x.element}" for x in self._packed)])
        helpers.out_of_line(f, name, (partials.origin, self._pointer, f.load(i32(0), self._used, 4)), None, body)
        f.store(i32(0), self._used, 4)
