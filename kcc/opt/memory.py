"""Keeps memory in registers: local arrays with only constant indices, and cells that were just loaded or stored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from kcc.analysis.effects import accesses, block_effects, distinct_cells
from kcc.ir.builder import Builder, Var
from kcc.ir.nodes import Block, Buffer, Const, Value, const
from kcc.ir.ops import ATOMIC_COMBINES
from kcc.ir.rewrite import Values

_MAX_PROMOTED = 1024
_MAX_REMEMBERED = 32


def promotable(body: Block) -> set[Buffer]:
    found = {buffer for buffer in block_effects(body).declares if buffer.space == "local"}
    for op in accesses(body):
        if op.code not in ("load", "store") or not all(isinstance(index, Const) for index in op.indices):
            found.discard(op.buffer)
    return {buffer for buffer in found if buffer.cells <= _MAX_PROMOTED}


class Promoted:
    """A local array as one variable for each cell."""

    def __init__(self, b: Builder, buffer: Buffer) -> None:
        self._buffer = buffer
        self._zero = const(buffer.element.computed, 0)
        self._cells = [b.var(self._zero, buffer.name) for _ in range(buffer.cells)]

    def _cell(self, indices: Values) -> Var | None:
        number = 0
        for index, extent in zip(indices, self._buffer.constant_shape, strict=True):
            assert isinstance(index, Const)
            if not (-extent if self._buffer.wraps else 0) <= index.value < extent:
                return None
            number = number * extent + int(index.value) % extent
        return self._cells[number]

    def load(self, indices: Values) -> Value:
        cell = self._cell(indices)
        return cell.get() if cell else self._zero

    def store(self, indices: Values, value: Value) -> None:
        if cell := self._cell(indices):
            cell.set(value)


def updated(b: Builder, code: str, old: Value, operands: Values) -> Value:
    """What an atomic leaves in a cell, before any rounding to half precision."""
    if code in ATOMIC_COMBINES:
        return b.op(ATOMIC_COMBINES[code], old, *operands)
    if code == "atomic_exchange":
        return operands[0]
    found, expected = (b.bitcast(x, x.type.unsigned) if x.type.is_float else x for x in (old, operands[0]))
    return b.select(b.eq(found, expected), operands[1], old)


class Contents:
    """What some cells of written buffers are known to hold, at the point being built."""

    def __init__(self) -> None:
        self._known: dict[Buffer, dict[tuple[Value, ...], Value]] = {}

    def get(self, buffer: Buffer, indices: tuple[Value, ...]) -> Value | None:
        return self._known.get(buffer, {}).get(indices)

    def note(self, buffer: Buffer, indices: tuple[Value, ...], value: Value) -> None:
        recent = list(self._known.get(buffer, {}).items())[-_MAX_REMEMBERED:]
        self._known[buffer] = dict([*recent, (indices, value)])

    def overwrite(self, buffer: Buffer, indices: tuple[Value, ...]) -> None:
        cells = self._known.get(buffer, {})
        self._known[buffer] = {other: value for other, value in cells.items() if distinct_cells(other, indices)}

    def forget(self, buffers: Iterable[Buffer]) -> None:
        for buffer in buffers:
            self._known.pop(buffer, None)

    def forget_shared(self) -> None:
        self.forget([buffer for buffer in self._known if buffer.space != "local"])

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Afterwards, only what was known before is known, less the cells that were forgotten or changed inside."""
        before = dict(self._known)
        yield
        self._known = {
            buffer: {cell: value for cell, value in cells.items() if self.get(buffer, cell) is value}
            if self._known.get(buffer) is not cells
            else cells
            for buffer, cells in before.items()
        }
