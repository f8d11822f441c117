"""Wide accesses, addresses and asynchronous copies."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from kcc.ir.interpret.state import InterpreterError, Memory, State, garbage, place
from kcc.ir.nodes import MemoryOp
from kcc.ir.types import U32, Number, Type

if TYPE_CHECKING:
    from kcc.ir.interpret.thread import Registers

_WIDEST = 16


def as_bytes(cells: Sequence[Number], element: Type) -> bytes:
    return b"".join(element.to_bits(cell).to_bytes(element.size, "little") for cell in cells)


def as_cells(data: bytes, element: Type) -> list[Any]:
    size = element.size
    return [element.from_bits(int.from_bytes(data[at : at + size], "little")) for at in range(0, len(data), size)]


def word_access(
    op: MemoryOp, state: State, slot: int, args: list[int], results: list[int]
) -> Callable[[Registers], None]:
    """`slot` is the buffer's, and the others are those of the op's values."""
    buffer, element, rank = op.buffer, op.buffer.element, len(op.buffer.shape)

    def step(r: Registers) -> None:
        indices, operands, first = [r[x] for x in args[:rank]], [r[x] for x in args[rank:]], 0
        for index, extent in zip(indices, r[slot + 1], strict=True):
            first = first * extent + index
        memory = state.memory(buffer, r[slot])
        if op.code == "address":
            r[results[0]] = op.result.type.coerce(memory.address + first * element.size)
            return
        counts = {"load_words": operands[0], "add_words": len(operands), "copy_async": 4}
        count = counts.get(op.code, 4 * len(operands) // element.size)
        ends = [*indices[:-1], indices[-1] + count - 1]
        if min(indices) < 0 or any(end >= extent for end, extent in zip(ends, r[slot + 1], strict=True)):
            raise InterpreterError(f"{op.code} of {buffer.name}{indices}, of shape {r[slot + 1]}{place(op)}")
        cells = _aligned(op, memory, first, count)
        if op.code == "load_words":
            state.touch_all(op, memory, cells, "read")
            words = as_cells(as_bytes(memory.cells[first : cells.stop], element), U32)
            for result, word in zip(results, words, strict=True):
                r[result] = word
        elif op.code == "add_words":
            state.touch_all(op, memory, cells, "atomic")
            memory.cells[first : cells.stop] = [
                element.coerce(memory.cells[k] + x) for k, x in zip(cells, operands, strict=True)
            ]
        elif op.code == "store_words":
            state.touch_all(op, memory, cells, "write")
            memory.cells[first : cells.stop] = as_cells(as_bytes(operands, U32), element)
        else:
            _start_copy(op, state, memory, cells, *operands)

    return step


def _aligned(op: MemoryOp, memory: Memory, first: int, count: int) -> range:
    size = memory.buffer.element.size
    if count * size > _WIDEST or (memory.address + first * size) % (count * size) or first + count > len(memory.cells):
        raise InterpreterError(f"{op.code} of {count} cells of {memory.buffer.name}, from {first}{place(op)}")
    return range(first, first + count)


def _start_copy(op: MemoryOp, state: State, target: Memory, cells: range, address: int, is_wanted: bool) -> None:
    """The cells are garbage until their thread has waited for them."""
    data = bytes(_WIDEST)
    if is_wanted:
        source, size = state.memory_at(address), state.memory_at(address).buffer.element.size
        found = _aligned(op, source, (address - source.address) // size, _WIDEST // size)
        data = as_bytes(source.cells[found.start : found.stop], source.buffer.element)

    def write(words: Sequence[Number]) -> None:
        state.touch_all(op, target, cells, "write")
        target.cells[cells.start : cells.stop] = words

    write(garbage(U32, len(cells)))
    state.copies[state.thread][-1].append(lambda: write(as_cells(data, U32)))
