"""Loads and stores for a vector of lanes: as one scalar, as whole vectors, or failing those, as a gather or scatter.

An idle lane writes nothing, and reads nothing outside the array.
A load with a stride also reads the cells between its lanes.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from kcc.back.cpu import helpers
from kcc.back.cpu.isa import Isa
from kcc.back.cpu.masks import Mask
from kcc.back.cpu.strides import UNIFORM, Stride
from kcc.back.llvm.text import Function, Term, Terms, blank, element_of, i32, series
from kcc.ir.types import Type

WIDEST_INTERLEAVE = 4


@dataclass(frozen=True)
class Place:
    """The cell that each lane accesses, as a base address and an index."""

    base: Term
    type: Type
    index: Term
    """Lane 0's when the stride is certain, and otherwise a vector."""
    stride: Stride | None
    read_only: bool = False


def is_scattered(stride: Stride | None) -> bool:
    """Whether the lanes' cells lie too far apart to be loaded as whole vectors."""
    return not stride or not -1 <= stride.step <= WIDEST_INTERLEAVE


def spread(f: Function, term: Term, stride: Stride | None, lanes: int) -> Term:
    """A value as a vector, from whichever form it has."""
    vector = f.splat(term, lanes)
    if term.lanes or not stride or not stride.step:
        return vector
    wrap = 1 << int(term.element[1:])
    return f.binary("add", vector, series(term.element, (lane * stride.step % wrap for lane in range(lanes))))


def interleaved(f: Function, vectors: Terms) -> Term:
    """Up to four vectors as one, with the first lane of each, then the second, and so on."""
    count, lanes = len(vectors), vectors[0].lanes
    if count == 1:
        return vectors[0]
    low, high = (f.shuffle(x, y, range(2 * lanes)) for x, y in (vectors[:2], vectors[-2:]))
    starts = [0, lanes, 2 * lanes, 3 * lanes] if count == 4 else [0, lanes, 3 * lanes][:count]
    return f.shuffle(low, high, (start + lane for lane in range(lanes) for start in starts))


def transposed(f: Function, rows: Terms) -> Terms:
    """Four vectors, with each square of four lanes transposed."""
    lanes = rows[0].lanes

    def mixed(x: Term, y: Term, *picks: int) -> Term:
        return f.shuffle(x, y, (start + pick for start in range(0, lanes, 4) for pick in picks))

    pairs = [[mixed(x, y, at, lanes + at, at + 1, lanes + at + 1) for x, y in (rows[:2], rows[2:])] for at in (0, 2)]
    return [mixed(x, y, at, at + 1, lanes + at, lanes + at + 1) for x, y in pairs for at in (0, 2)]


@dataclass(frozen=True)
class Memory:
    f: Function
    isa: Isa
    lanes: int
    spare: Term
    """Memory that may always be read, as wide as an element."""
    quick: bool
    """Whether to spend code on run-time tests for when a whole-vector access can replace a gather or scatter."""

    def indices(self, place: Place) -> Term:
        return spread(self.f, place.index, place.stride, self.lanes)

    def pointer(self, place: Place, step: int = 0) -> Term:
        """The lowest cell's address. A negative `step` is applied to the index, so that it wraps as the lanes' do."""
        first = self.f.extract(place.index, i32(0))
        lowest = self.f.binary("add", first, step * (self.lanes - 1)) if step < 0 else first
        return self.f.offset(place.base, element_of(place.type), lowest)

    def load(self, place: Place, mask: Mask) -> Term:
        f, stride = self.f, place.stride
        if stride == UNIFORM:
            pointer = self.pointer(place)
            if mask.may_be_empty:
                return f.load(blank(place.type), f.select(mask.any(), pointer, self.spare), place.type.size)
            return f.load(blank(place.type), pointer, place.type.size, place.read_only)
        if stride and stride.certain and stride.step == 1 and mask.partial and self._masks(place):
            zero = blank(place.type, self.lanes)
            return f.call(zero, "llvm.masked.load", self._aligned(self.pointer(place), place), mask.partial, zero)
        if not stride or is_scattered(stride):
            return self._gather(place, mask)
        return self.either(
            place, mask, lambda: [self._load_whole(place, stride.step)], lambda _: [self._gather(place, mask)]
        )[0]

    def store(self, place: Place, values: Terms, mask: Mask) -> None:
        """Store to consecutive cells from the place on: one value, or as many as the place's stride."""
        f, stride = self.f, place.stride
        if stride == UNIFORM:
            value = f.extract(values[0], mask.last()) if values[0].lanes else values[0]
            f.store(value, self.pointer(place), place.type.size)
            return
        vectors = [f.splat(value, self.lanes) for value in values]

        def apart(rare: bool) -> None:
            if stride and stride.certain and stride.step == 1 and self._masks(place):
                f.invoke("llvm.masked.store", vectors[0], self._aligned(self.pointer(place), place), mask.vector)
                return
            for offset, vector in enumerate(vectors):
                self._scatter(place, f.binary("add", self.indices(place), offset), vector, mask, rare)

        if (
            not stride
            or stride.step not in (-1, len(values))
            or (mask.partial and self.isa.masked_stores and stride.certain and stride.step == 1 and self._masks(place))
        ):
            apart(False)
        else:
            self.either(place, mask, lambda: self._store_whole(place, vectors, stride.step), apart)

    def either(
        self, place: Place, mask: Mask, whole: Callable[[], Terms | None], apart: Callable[[bool], Terms | None]
    ) -> Terms:
        """Use whole vectors if every lane runs and the stride holds."""
        f, stride = self.f, place.stride
        assert stride
        if stride.certain and not mask.partial:
            return whole() or ()
        if not self.quick:
            return apart(False) or ()
        if not stride.certain:
            expected = spread(f, f.extract(place.index, i32(0)), stride, self.lanes)
            mask = mask.restricted(f.compare("icmp eq", place.index, expected))
        return f.choose(mask.all(), whole, lambda: apart(True), expect=True)

    def _masks(self, place: Place) -> bool:
        return 0 < self.isa.masked_loads <= place.type.size

    def _aligned(self, pointer: Term, place: Place) -> str:
        return f"{pointer.type} align {place.type.size} {pointer.text}"

    def _load_whole(self, place: Place, step: int) -> Term:
        f, lanes, size = self.f, self.lanes, place.type.size
        pointer, like = self.pointer(place, step), blank(place.type, lanes)
        if step == 0:
            return f.splat(f.load(blank(place.type), pointer, size), lanes)
        result = f.load(like, pointer, size, place.read_only)
        if step == 1:
            return result
        if step == -1:
            return f.shuffle(result, result, reversed(range(lanes)))
        result = f.shuffle(result, result, (min(lane * step, lanes - 1) for lane in range(lanes)))
        for number in range(1, step):
            # The last piece ends at the last lane's cell, which may be the array's last.
            start = min(number * lanes, (lanes - 1) * (step - 1))
            piece = f.load(like, f.offset(pointer, like.element, start), size, place.read_only)
            picks = (lanes + lane * step - start if lane * step // lanes == number else lane for lane in range(lanes))
            result = f.shuffle(result, piece, picks)
        return result

    def _store_whole(self, place: Place, vectors: Terms, step: int) -> None:
        f, whole = self.f, interleaved(self.f, vectors)
        if step < 0:
            whole = f.shuffle(whole, whole, reversed(range(self.lanes)))
        self.store_vector(whole, self.pointer(place, step), place.type.size)

    def store_vector(self, vector: Term, pointer: Term, align: int) -> None:
        """LLVM turns a blend with the old value into a masked store, unless it is volatile. AVX2's can be very slow."""
        is_slow = self.isa.masked_loads and not self.isa.masked_stores
        self.f.do(f"store {'volatile ' if is_slow else ''}{vector}, {pointer}, align {align}")

    def _rows(self, place: Place, like: Term, mask: Mask) -> Terms:
        """One load for each lane. An idle one reads the first element, which exists if any lane runs."""
        f, index = self.f, self.indices(place)
        base = f.select(mask.any(), place.base, self.spare) if mask.may_be_empty else place.base
        index = f.select(mask.partial, index, index.zero) if mask.partial else index
        pointers = (f.offset(base, like.element, f.extract(index, i32(lane))) for lane in range(self.lanes))
        return [f.load(like, pointer, place.type.size) for pointer in pointers]

    def _gather(self, place: Place, mask: Mask) -> Term:
        f, result = self.f, blank(place.type, self.lanes)
        if self._masks(place):
            pointers = self._aligned(f.offset(place.base, result.element, self.indices(place)), place)
            return f.call(result, "llvm.masked.gather", pointers, mask.vector, result)
        for lane, cell in enumerate(self._rows(place, blank(place.type), mask)):
            result = f.emit(result, f"insertelement {result}, {cell}, i32 {lane}")
        return result

    def gather_components(self, place: Place, count: int, mask: Mask) -> Terms:
        """Load two to four consecutive cells in each lane as a row, and transpose the rows, four at a time."""
        f = self.f
        rows = [
            f.shuffle(row, row._replace(text="poison"), [*range(count), *[count] * (4 - count)])
            for row in self._rows(place, blank(place.type, count), mask)
        ]

        def joined(rows: Terms) -> Term:
            if len(rows) == 1:
                return rows[0]
            low, high = joined(rows[: len(rows) // 2]), joined(rows[len(rows) // 2 :])
            return f.shuffle(low, high, range(2 * low.lanes))

        return transposed(f, [joined(rows[first::4]) for first in range(4)])[:count]

    def _scatter(self, place: Place, index: Term, vector: Term, mask: Mask, rare: bool) -> None:
        f = self.f
        if (self.isa.masked_stores and self._masks(place)) or not (mask.partial or rare):
            pointers = f.offset(place.base, vector.element, index)
            f.invoke("llvm.masked.scatter", vector, self._aligned(pointers, place), mask.vector)
        else:
            helpers.scatter(f, place.base, index, vector, mask.bits())
