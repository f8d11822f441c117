"""Adds without locks, to an array that the kernel only ever adds to.

A task adds into a private window onto the array, and adds the window to the array when it ends. The window starts
empty. An add that misses it is atomic and earns credit, and growing or moving the window spends credit. So adds that
are too sparse to gain from a window cost little more than plain atomics. With the launch on one core, the window is
the array itself.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from kcc.back.cpu import helpers
from kcc.back.cpu.masks import Mask, across
from kcc.back.cpu.memory import Memory, Place
from kcc.back.cpu.partials import Partials, in_a_row
from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import ALWAYS, NEVER, Function, Term, Terms, blank, i32, i64, series
from kcc.ir.types import I64, Type

_FIELDS = ("low", "count", "origin", "array", "anchor", "credit", "lowest", "span")
"""The window covers `count` cells from index `low`. Index 0 would lie at `origin`, and its storage starts at index
`anchor`. The array has `span` offsets from `lowest`."""
_HEADER = 64
_MARGIN = 256
"""How many cells it grows by, beyond those that were missed. Its ends are multiples of this."""
_CREDIT = 32
"""About how many cells can be cleared and looked through in the time of one locked add."""
_WIDEST_SWAP = 16
"""The bytes that one compare-and-swap covers, on every instruction set."""


def window_size(count: int) -> int:
    """The bytes for each of a kernel's windows. Only what a window grows to cover is ever touched."""
    return _HEADER + max(16, min(4096, 32768 // count)) * 1024


@dataclass(frozen=True)
class Window:
    f: Function
    pointer: Term
    size: int
    type: Type
    lanes: int
    alone: Term

    def open(self, lowest: Term, span: Term) -> None:
        self._set(count=i64(0), credit=i64(0), lowest=lowest, span=span)

    def close(self) -> None:
        self.f.choose(self.alone, lambda: None, self._flush)

    def add(self, memory: Memory, place: Place, values: Terms, mask: Mask) -> None:
        """Add to consecutive cells from the place on."""
        f, vectors = self.f, [self.f.splat(value, self.lanes) for value in values]

        def by_lanes() -> None:
            self._by_lanes(place.base, memory.indices(place), vectors, mask.bits())

        def at_once(first: Term, vector: Term, running: Term | None) -> None:
            covered = self._covers(first, vector.lanes)
            f.choose(covered, lambda: self._partials().update(first, vector, running), by_lanes, expect=True)

        in_a_row(memory, place, vectors, mask, at_once, by_lanes)

    def add_to_cell(self, array: Term, index: Term, value: Term) -> None:
        f = self.f
        f.choose(
            self._covers(index, 1),
            lambda: self._partials().update(index, value),
            lambda: self._by_lanes(array, f.splat(index, self.lanes), [f.splat(value, self.lanes)], i32(1)),
            expect=True,
        )

    def _partials(self) -> Partials:
        return Partials(self.f, "add", self.type, self._get("origin"))

    def _field(self, name: str) -> Term:
        return self.f.offset(self.pointer, "i64", _FIELDS.index(name))

    def _get(self, name: str) -> Term:
        return self.f.load(self.pointer if name in ("origin", "array") else i64(0), self._field(name), 8)

    def _set(self, **values: Term) -> None:
        for name, value in values.items():
            self.f.store(value, self._field(name), 8)

    def _inside(self, g: Function, pointer: Term) -> Window:
        return replace(self, f=g, pointer=pointer)

    def _covers(self, index: Term, width: int) -> Term:
        """Whether the window has `width` cells from `index` on. For an `i32` index, 32 bits of the bounds suffice."""
        f = self.f
        room = f.call(i64(0), "llvm.usub.sat", self._get("count"), i64(width - 1))
        low, room = (f.splat(f.cast("trunc", bound, index.element), index.lanes) for bound in (self._get("low"), room))
        return f.compare("icmp ult", f.binary("sub", index, low), room)

    def _by_lanes(self, array: Term, index: Term, values: Terms, bits: Term) -> None:
        def body(g: Function, pointer: Term, array: Term, bits: Term, alone: Term, index: Term, *values: Term) -> None:
            window = self._inside(g, pointer)

            def unlocked() -> None:
                partials = window._partials()
                packed = partials.packed(index, values)
                partials.update_by_lanes(packed, [helpers.spilled(g, vector) for vector in packed], bits)

            def locked() -> None:
                for number, value in enumerate(values):
                    vectors = [g.binary("add", index, number), value]
                    helpers.atomics(g, "atomic_add", self.type, array, vectors, bits, NEVER, returns=False)

            def reach() -> Terms:
                mask, arithmetic = Mask.from_bits(g, self.lanes, bits), Arithmetic(g, False)
                wide = g.cast("sext", index, "i64")
                low, last = (across(arithmetic, by, I64, mask.padded(by, I64, wide)) for by in ("min", "max"))
                adds = g.binary("mul", g.cast("zext", g.call(bits, "llvm.ctpop", bits), "i64"), len(values))
                return [window._reach(array, low, g.binary("add", last, len(values)), adds, alone)]

            inside = g.binary("and", Mask(g, self.lanes, window._covers(index, len(values))).bits(), bits)
            (covered,) = g.choose(g.compare("icmp eq", inside, bits), lambda: [ALWAYS], reach, expect=True)
            g.choose(covered, unlocked, locked)

        args = (self.pointer, array, bits, self.alone, index, *values)
        helpers.out_of_line(self.f, f"window.add.{self.type}.{self.size}", args, None, body)

    def _reach(self, array: Term, low: Term, high: Term, adds: Term, alone: Term) -> Term:
        """Try to cover the cells from `low` up to `high`, which `adds` adds have missed."""

        def body(g: Function, pointer: Term, array: Term, low: Term, high: Term, adds: Term, alone: Term) -> Term:
            window = self._inside(g, pointer)

            def everything() -> Terms:
                window._set(low=window._get("lowest"), count=window._get("span"), origin=array)
                return [ALWAYS]

            low = g.binary("and", g.binary("sub", low, _MARGIN), -_MARGIN)
            high = g.binary("and", g.binary("add", high, 2 * _MARGIN), -_MARGIN)
            return g.choose(alone, everything, lambda: [window._grow(array, low, high, adds)])[0]

        name, args = f"window.reach.{self.type}.{self.size}.{self.lanes}", (self.pointer, array, low, high, adds, alone)
        return helpers.out_of_line(self.f, name, args, ALWAYS, body) or ALWAYS

    def _grow(self, array: Term, low: Term, high: Term, adds: Term) -> Term:
        f, capacity, element = self.f, (self.size - _HEADER) // self.type.size, blank(self.type).element
        old_low, count, anchor = (self._get(name) for name in ("low", "count", "anchor"))
        old_high = f.binary("add", old_low, count)
        fits = f.binary(
            "and", f.compare("icmp sge", low, anchor), f.compare("icmp sle", f.binary("sub", high, anchor), capacity)
        )
        stays = f.select(f.compare("icmp ne", count, 0), fits, NEVER)
        old_low, old_high = f.select(stays, old_low, low), f.select(stays, old_high, low)
        low, high = f.call(low, "llvm.smin", low, old_low), f.call(high, "llvm.smax", high, old_high)
        count = f.binary("sub", high, low)
        credit = f.binary("add", self._get("credit"), f.binary("mul", adds, _CREDIT))
        left = f.binary("sub", credit, f.binary("sub", count, f.binary("sub", old_high, old_low)))
        affordable = f.binary("and", f.compare("icmp sge", left, 0), f.compare("icmp sle", count, capacity))

        def move() -> None:
            self._flush()
            anchor = f.binary("sub", low, f.binary("lshr", f.binary("sub", i64(capacity), count), 1))
            origin = f.offset(f.offset(self.pointer, "i8", _HEADER), element, f.binary("sub", i64(0), anchor))
            self._set(anchor=anchor, origin=origin, array=array)

        def grow() -> None:
            f.choose(stays, lambda: None, move)
            self._clear(low, old_low)
            self._clear(old_high, high)
            self._set(low=low, count=count, credit=left)

        f.choose(affordable, grow, lambda: self._set(credit=credit))
        return affordable

    def _clear(self, low: Term, high: Term) -> None:
        f, zero, count = self.f, blank(self.type, self.lanes), self.f.binary("sub", high, low)
        first = f.offset(self._get("origin"), zero.element, low)
        f.count_if_any(i64(0), count, self.lanes, lambda at: f.store(zero, f.offset(first, zero.element, at), 1))

    def _flush(self) -> None:
        """A cell that is still zero may lie outside the array, and is left alone."""

        def body(g: Function, pointer: Term) -> None:
            window, zero = self._inside(g, pointer), blank(self.type, _WIDEST_SWAP // self.type.size)
            low, origin, array = (window._get(name) for name in ("low", "origin", "array"))

            def vector(at: Term) -> None:
                index = g.binary("add", low, at)
                sums = g.load(zero, g.offset(origin, zero.element, index), 1)
                mask = Mask(g, zero.lanes, Arithmetic(g, False).combine("ne", self.type, sums, zero))
                cells = g.offset(array, zero.element, index)

                def one_by_one() -> None:
                    vectors = [series("i32", range(zero.lanes)), sums]
                    helpers.atomics(g, "atomic_add", self.type, cells, vectors, mask.bits(), NEVER, returns=False)

                def add() -> None:
                    g.choose(is_aligned, lambda: window._swap_in(cells, sums, mask.vector), one_by_one)

                g.choose(mask.any(), add)

            is_aligned = g.compare("icmp eq", g.binary("and", g.cast("ptrtoint", array, "i64"), _WIDEST_SWAP - 1), 0)
            g.count_if_any(i64(0), window._get("count"), zero.lanes, vector)

        helpers.out_of_line(self.f, f"window.flush.{self.type}", [self.pointer], None, body)

    def _swap_in(self, cells: Term, sums: Term, changing: Term) -> None:
        """Add to several cells in one compare-and-swap. Masked cells keep their bits, so may be outside the array."""
        f, word = self.f, Term(f"i{8 * _WIDEST_SWAP}", 0, "")

        def recast(value: Term, like: Term) -> Term:
            return f.emit(like, f"bitcast {value} to {like.type}")

        def attempt(carried: list[Term]) -> Terms:
            old = recast(carried[0], sums)
            new = recast(f.select(changing, Arithmetic(f, False).combine("add", self.type, old, sums), old), word)
            swap = f"cmpxchg {cells}, {carried[0]}, {new} monotonic monotonic, align {_WIDEST_SWAP}"
            pair = f.emit(Term(f"{{{word.type}, i1}}", 0, ""), swap)
            return f.binary("xor", f.emit(ALWAYS, f"extractvalue {pair}, 1"), -1), f.emit(
                word, f"extractvalue {pair}, 0"
            )

        f.repeat([f.load(word, cells, _WIDEST_SWAP)], attempt)
