"""Sends accesses to a task's private memory, where they need no lock, gather or scatter."""

from __future__ import annotations

from collections.abc import Container, Sequence

from kcc.analysis.effects import block_effects
from kcc.back.cpu import helpers
from kcc.back.cpu.effects import ALONE, EffectEmitter
from kcc.back.cpu.isa import Isa
from kcc.back.cpu.loops import changing_values
from kcc.back.cpu.memory import WIDEST_INTERLEAVE, Place
from kcc.back.cpu.reductions import TABLE_SIZE, Reduction, find_reductions
from kcc.back.cpu.rows import Row, find_rows
from kcc.back.cpu.spans import Spans
from kcc.back.cpu.strides import UNIFORM
from kcc.back.cpu.sums import Sum
from kcc.back.cpu.tiles import Tile, tile_size
from kcc.back.cpu.windows import Window, window_size
from kcc.back.llvm.text import ALWAYS, Function, Term, Terms, blank
from kcc.ir.nodes import Buffer, Const, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import ATOMIC_COMBINES
from kcc.ir.types import I32
from kcc.legalise.machine import Legalised

_MOST_SUMS, _MOST_TILES = 32, 16
_FEWEST_TRIPS = 8


class PrivateEmitter(EffectEmitter):
    def __init__(self, f: Function, legal: Legalised, isa: Isa, lanes: int, moving: Value | None, quick: bool):
        super().__init__(f, legal, isa, lanes, moving, quick)
        self._sums: dict[MemoryOp, Sum] = {}
        self._reductions: dict[tuple[Buffer, str], Reduction] = {}
        self._changing: Container[Value] = ()
        """The values that may differ in the next iteration of the innermost loop."""
        self._tiles: dict[Op, Tile] = {}
        self._is_used: dict[Term, bool] = {}
        """Whether each tile is used, keyed by its address. The lane stride of its row's first access decides."""

    def open(self, dense: bool, first: Term, last: Term, inner_axes: Sequence[Value]) -> None:
        """At the start of a task, set up the private memory for its reductions."""
        f, kernel, self._spans = self.f, self.legal.kernel, Spans(self, dense)
        self._changing = changing_values(kernel.body, inner_axes, self.read_only) if inner_axes else ()
        found = find_reductions(kernel.body, self.used) if self.memory.quick and kernel.grid else []
        if not found:
            return
        # A task that makes only a few adds should not clear a large table for them.
        is_brief = not kernel.threads and not block_effects(kernel.body).has_loop
        most = f.binary("mul", f.cast("zext", f.binary("sub", last, first), "i64"), 4) if is_brief else None
        for buffer, code in (pair for pair in found if pair[0] in self._spans):
            window, size = None, window_size(len(found))
            if code == "atomic_add":
                lanes = self.lanes or self.memory.isa.lanes
                window = Window(f, self.reserve(size), size, buffer.element, lanes, ALONE)
                window.open(*self._spans.offsets(buffer))
            reduction = Reduction(self.memory, code, buffer.element, self._spans.base(buffer), ALONE, window)
            if reduction.gains_from_a_table:
                reduction.open_table(self.reserve(TABLE_SIZE), *self._spans.offsets(buffer), most)
            self._reductions[buffer, code] = reduction

    def close(self) -> None:
        """At the end of a task, flush its private reductions to their arrays."""
        for total in self._sums.values():
            total.flush()
        for reduction in self._reductions.values():
            reduction.close()

    def loop(self, op: LoopOp) -> None:
        top, outer = self._top, self._changing
        self._changing = changing_values(op.body, op.body.params, self.read_only) if self._reductions else ()
        tiles = [self._open_tile(row, op) for row in self._rows(op)]
        super().loop(op)
        for tile in tiles:
            self._close_tile(tile)
        self._top, self._changing = top, outer

    def access(self, op: MemoryOp) -> None:
        if op.code == "accumulate":
            self._accumulate(op)
        elif not self._stands_alone(op):
            super().access(op)
        else:
            self._through_tile(op, self._tiles[op], self._place(op))

    # Reductions

    def _components(self, op: MemoryOp) -> int:
        if (op.buffer, op.code) not in self._reductions:
            return super()._components(op)
        stride = self.stride(op.args[0])
        return 1 if stride and stride.step in (0, 1) else WIDEST_INTERLEAVE

    def _write_components(self, writes: Sequence[MemoryOp]) -> None:
        if writes[0].code == "store":
            super()._write_components(writes)
        else:
            self._reduce(writes[0], self._place(writes[0]), [self.operand(op.operands[0]) for op in writes])

    def _accumulate(self, op: MemoryOp) -> None:
        f, type = self.f, op.buffer.element

        def add(address: Term, total: Term) -> None:
            rounded = f.cast("fptrunc", total, blank(type).element)
            helpers.atomic(f, "atomic_add", type, f.cast("inttoptr", address, "ptr"), [rounded], ALONE)

        if op not in self._sums:
            self._sums[op] = Sum(f, "add", type, self.lanes, add)
        address = f.cast("ptrtoint", self.memory.pointer(self._place(op)), "i64")
        self._sums[op].update(address, self.vector(op.operands[0]), self.mask, may_move=False)

    def _reduce(self, op: MemoryOp, place: Place, values: Terms) -> None:
        """Accumulate in a register if the index is uniform and loop-invariant, and otherwise in private memory."""
        reduction = self._reductions[op.buffer, op.code]
        is_steady = self.lanes and place.stride == UNIFORM and op.args[0] not in self._changing
        if is_steady and op not in self._sums and len(self._sums) < _MOST_SUMS:
            self._sums[op] = Sum(self.f, ATOMIC_COMBINES[op.code], place.type, self.lanes, reduction.update_cell)
        if op in self._sums:
            key = self.f.cast("sext", place.index, "i64")
            self._sums[op].update(key, values[0], self.mask, may_move=not isinstance(op.args[0], Const))
        else:
            reduction.update(self.memory, place, values, self.mask)

    # Tiles

    def _rows(self, loop: LoopOp) -> list[Row]:
        if not (self.lanes and self._spans.dense and self.legal.kernel.index is I32):
            return []
        return [row for row in find_rows(loop, self.varies, self._tiles) if row.buffer in self._spans][:_MOST_TILES]

    def _open_tile(self, row: Row, loop: LoopOp) -> Tile:
        pointer, (_, count) = self.reserve(tile_size(row.buffer.element, self.lanes)), self._spans.offsets(row.buffer)
        tile = Tile(self.f, pointer, row, self.lanes, self.bases[row.buffer], count, self._is_long(loop))
        tile.open()
        self._tiles.update(dict.fromkeys(row.offsets, tile))
        return tile

    def _is_long(self, loop: LoopOp) -> Term:
        """Whether the loop is long enough for a tile. Assumed, unless it is an innermost `for` with uniform bounds."""
        if not loop.counted or block_effects(loop.body).has_loop or any(map(self.varies, loop.args[:2])):
            return ALWAYS
        _, trips = self.trips(loop, *map(self.value, loop.args[:2]))
        return self.f.compare("icmp uge", trips, _FEWEST_TRIPS)

    def _through_tile(self, op: MemoryOp, tile: Tile, place: Place) -> None:
        f, memory, mask = self.f, self.memory, self.mask
        if op.code == "load":
            (value,) = f.choose(
                tile.pays,
                lambda: [tile.load(memory, op, place, mask)],
                lambda: [f.splat(memory.load(place, mask), self.lanes)],
                expect=True,
            )
            self.define(op.result, value)
        else:
            value = self.operand(op.operands[0])
            f.choose(
                tile.pays,
                lambda: tile.store(memory, op, place, value, mask),
                lambda: memory.store(place, [value], mask),
                expect=True,
            )

    def _close_tile(self, tile: Tile) -> None:
        if self._is_used.pop(tile.pointer, False):
            tile.close()
        for op in tile.row.offsets:
            del self._tiles[op]

    def _stands_alone(self, op: Op) -> bool:
        """Whether the access uses a tile. A lane stride of -1, 0 or 1 needs none. A row's first access decides."""
        if op not in self._tiles:
            return False
        stride = self.stride(op.args[0])
        return self._is_used.setdefault(self._tiles[op].pointer, not stride or abs(stride.step) > 1)
