"""How each element type is kept in memory that holds only integers, `f32` and `f64`.

Global memory keeps NumPy's sizes. Local and shared cells are widened to 32 bits. No target has atomics on fewer than
32 bits everywhere, so those become compare-and-swap on the word around the cell.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from kcc.ir.builder import Builder
from kcc.ir.expr import combine, product
from kcc.ir.nodes import Buffer, Const, Value
from kcc.ir.rewrite import Values
from kcc.ir.types import BF16, BOOL, F32, I64, U32, Type
from kcc.opt.memory import updated


def swap_until_done(b: Builder, buffer: Buffer, offset: Value, change: Callable[[Value], Value], lazy: bool) -> Value:
    """Atomically replace an integer cell with `change` of it, and give its old value.

    With `lazy`, a change that changes nothing is not written, which keeps a contended minimum or maximum quick.
    """
    seen = b.var(b.load(buffer, [offset]), "seen")
    with b.repeat() as loop:
        expected = seen.get()
        new = change(expected)
        if lazy:
            with b.when(b.ne(new, expected)):
                seen.set(b.atomic("atomic_cas", buffer, [offset], expected, new))
        else:
            seen.set(b.atomic("atomic_cas", buffer, [offset], expected, new))
        loop.go = b.ne(seen.get(), expected)
    return seen.get()


def is_extremum(code: str) -> bool:
    return code in ("atomic_min", "atomic_max")


@dataclass(frozen=True)
class Cells:
    """Cells that are stored as they are."""

    b: Builder
    storage: Buffer

    def access(self, code: str, offset: Value, operands: Values) -> Values:
        return self.b.access(code, self.storage, [offset], *operands).results


@dataclass(frozen=True)
class NarrowCells(Cells):
    """Booleans, half floats and short integers, each in the low bits of an unsigned integer of its own."""

    element: Type

    def encode(self, value: Value) -> Value:
        bits = self.b.op(f"pack_{self.element}", value) if self.element.is_float else value
        return self.b.convert(self.b.convert(bits, self.element.unsigned), self.storage.element)

    def decode(self, stored: Value) -> Value:
        bits = self.b.convert(stored, self.element.unsigned if self.element is not BOOL else stored.type)
        return (
            self.b.op(f"unpack_{self.element}", bits) if self.element.is_float else self.b.convert(bits, self.element)
        )

    def access(self, code: str, offset: Value, operands: Values) -> Values:
        b = self.b
        if code == "load":
            return [self.decode(b.load(self.storage, [offset]))]
        if code == "store":
            b.store(self.storage, [offset], self.encode(operands[0]))
            return ()

        def change(word: Value) -> Value:
            return self.encode(updated(b, code, self.decode(word), operands))

        return [self.decode(swap_until_done(b, self.storage, offset, change, is_extremum(code)))]


@dataclass(frozen=True)
class PackedCells(NarrowCells):
    """Narrow cells reached through the aligned words that hold them, which start `skew` bytes before the first."""

    skew: Value

    def access(self, code: str, offset: Value, operands: Values) -> Values:
        b = self.b
        byte = b.add(b.mul(b.convert(offset, I64), self.element.size), self.skew)
        word_offset = b.op("shr", byte, 2)
        shift = b.mul(b.and_(b.convert(byte, U32), 3), 8)
        mask = (1 << self.element.bits) - 1

        def cell(word: Value) -> Value:
            return self.decode(b.and_(b.op("shr_within", word, shift), mask))

        def change(word: Value) -> Value:
            new = operands[0] if code == "store" else updated(b, code, cell(word), operands)
            others = b.and_(word, b.not_(b.op("shl_within", mask, shift)))
            return b.or_(others, b.op("shl_within", self.encode(new), shift))

        if code == "load":
            return [cell(b.load(self.storage, [word_offset]))]
        old = swap_until_done(b, self.storage, word_offset, change, is_extremum(code))
        return () if code == "store" else [cell(old)]


@dataclass(frozen=True)
class WordCells(NarrowCells):
    """Vectors of narrow components that fill whole words, and are only read. An offset counts words."""

    @property
    def per_word(self) -> int:
        return 4 // self.element.size

    def component(self, word: Value, index: Value) -> Value:
        """Unpacks from `word` the component that has this index in its vector."""
        b = self.b
        shift = b.mul(b.and_(b.convert(index, U32), self.per_word - 1), self.element.bits)
        if self.element is BF16 and isinstance(shift, Const):
            return b.bitcast(b.and_(word, 0xFFFF0000) if shift.value else b.op("shl_within", word, 16), F32)
        return self.decode(b.and_(b.op("shr_within", word, shift), (1 << self.element.bits) - 1))

    def byte_as_float(self, word: Value, index: int) -> Value:
        """Puts the byte in a float's mantissa and subtracts the offset, which is far faster than a GPU's conversion."""
        b, shift = self.b, index % 2 * 8
        half = b.op("shr_within", word, 16) if index % 4 >= 2 else word
        zero = 2.0 ** (23 - shift) - self.element.lowest
        bits = b.op("xor", b.and_(half, 0xFF << shift), F32.to_bits(zero))
        return b.sub(b.bitcast(bits, F32), zero)


def fills_words(buffer: Buffer) -> bool:
    last = buffer.shape[-1] if buffer.packed else None
    return buffer.element.size < 4 and isinstance(last, int) and last * buffer.element.size % 4 == 0


def word_cells(b: Builder, buffer: Buffer, address: Value) -> WordCells:
    size = combine("/", product(buffer.shape), 4 // buffer.element.size)
    storage = Buffer(buffer.name, U32, (size,), buffer.space, buffer.view)
    b.access("bind", storage, (), address)
    return WordCells(b, storage, buffer.element)


def cells_of(b: Builder, buffer: Buffer, has_atomics: bool, address: Value | None) -> Cells:
    """Declare a local or shared buffer's storage, or bind a global one's to its address."""
    element = buffer.element
    is_plain = element.bits >= 32 or (element.is_integer and address is not None and not has_atomics)
    stored = element if is_plain else element.unsigned if address is not None and not has_atomics else U32
    size = product(buffer.shape) if address is not None else max(buffer.cells, 1)
    storage = Buffer(buffer.name, stored, (size,), buffer.space, buffer.view)
    if address is None:
        b.declare(storage)
    elif is_plain or not has_atomics:
        b.access("bind", storage, (), address)
    else:
        b.access("bind", storage, (), b.and_(address, ~3))
        return PackedCells(b, storage, element, b.convert(b.and_(address, 3), I64))
    return Cells(b, storage) if is_plain else NarrowCells(b, storage, element)
