"""What lanes do to memory: accesses, atomics and reports.

Local and shared arrays lie in the workspace, never on the stack. Where the lanes' copies of a local array may differ,
the copies of one cell lie side by side, so that a uniform index reaches them as one vector.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace

from kcc.analysis.effects import block_effects
from kcc.back.cpu import helpers
from kcc.back.cpu.components import adjoins, is_previous, load_runs
from kcc.back.cpu.isa import Isa
from kcc.back.cpu.lanes import LaneEmitter
from kcc.back.cpu.loops import changing_values
from kcc.back.cpu.masks import across
from kcc.back.cpu.memory import WIDEST_INTERLEAVE, Memory, Place, is_scattered
from kcc.back.cpu.reductions import TABLE_SIZE, Reduction, find_reductions
from kcc.back.cpu.spans import Spans
from kcc.back.cpu.strides import UNIFORM
from kcc.back.cpu.sums import Sum
from kcc.back.cpu.windows import Window, window_size
from kcc.back.llvm.text import ALWAYS, Function, Term, Terms, blank, series
from kcc.ir.nodes import Block, Buffer, Const, LoopOp, MemoryOp, Op, ReportOp, Value
from kcc.ir.ops import ATOMIC_COMBINES
from kcc.ir.types import F64
from kcc.layout import STATUS, TAG
from kcc.legalise.machine import Legalised

BLOCK, WORKSPACE, ALONE = Term("ptr", 0, "%block"), Term("ptr", 0, "%workspace"), Term("i1", 0, "%alone")
"""The parameters of a task."""

_LINE = 64
_MOST_SUMS = 32


class EffectEmitter(LaneEmitter):
    def __init__(self, f: Function, legal: Legalised, isa: Isa, lanes: int, moving: Value | None, quick: bool):
        super().__init__(f, legal, BLOCK, isa.fused, lanes, moving)
        self.memory = Memory(f, isa, lanes, f.alloca(blank(F64, WIDEST_INTERLEAVE), initial=True), quick)
        self.workspace = 0
        """The most bytes that were ever in use."""
        self._top = 0
        self._sums: dict[MemoryOp, Sum] = {}
        self._reductions: dict[tuple[Buffer, str], Reduction] = {}
        self._changing: Container[Value] = ()
        """What may differ in the next turn of the innermost loop."""

    def open(self, dense: bool, points: Term, inner_axes: Sequence[Value]) -> None:
        """At the start of a task of so many points, it makes room for its private sums."""
        f, kernel, self._spans = self.f, self.legal.kernel, Spans(self, dense)
        self._changing = changing_values(kernel.body, inner_axes, self.read_only) if inner_axes else ()
        found = find_reductions(kernel.body, self.used) if self.memory.quick and kernel.grid else []
        # A task that makes only a few adds should not clear a large table for them.
        is_brief = not kernel.threads and not block_effects(kernel.body).has_loop
        most = f.binary("mul", f.cast("zext", points, "i64"), 4) if is_brief else None
        for buffer, code in (pair for pair in found if pair[0] in self._spans):
            window, size = None, window_size(len(found))
            if code == "atomic_add":
                lanes = self.lanes or self.memory.isa.lanes
                window = Window(f, self.reserve(size), size, buffer.element, lanes, ALONE)
            reduction = Reduction(self.memory, code, buffer.element, self._spans.base(buffer), ALONE, window)
            if reduction.gains_from_a_table:
                reduction.open_table(self.reserve(TABLE_SIZE), *self._spans.offsets(buffer), most)
            self._reductions[buffer, code] = reduction

    def close(self) -> None:
        """At its end, they go to their arrays."""
        for total in self._sums.values():
            total.flush()
        for reduction in self._reductions.values():
            reduction.close()

    def reserve(self, size: int) -> Term:
        return self.f.offset(WORKSPACE, "i8", self.allocate(size))

    def allocate(self, size: int, fresh: bool = False) -> int:
        """The offset of bytes in the workspace that last until the current block ends, `fresh` if never used before."""
        offset = self.workspace if fresh else self._top
        self._top = offset + size + -size % _LINE
        self.workspace = max(self.workspace, self._top)
        return offset

    def block(self, block: Block) -> None:
        top = self._top
        self.sequence(block.ops)
        self._top = top

    def sequence(self, ops: Sequence[Op]) -> None:
        """The components of an element are read with the first of them, and written with the last."""
        waiting: dict[Buffer, list[MemoryOp]] = {}
        runs, loaded = load_runs(ops), set[Op]()
        for op in ops:
            if op in loaded:
                continue
            if op.blocks:
                while waiting:
                    self._write_components(waiting.popitem()[1])
            elif isinstance(op, MemoryOp) and op.buffer in waiting and not adjoins(waiting[op.buffer], op):
                self._write_components(waiting.pop(op.buffer))
            if isinstance(op, MemoryOp) and (components := self._components(op)):
                run = waiting.setdefault(op.buffer, [])
                run.insert(0 if run and is_previous(run, op) else len(run), op)
                if len(waiting[op.buffer]) == components:
                    self._write_components(waiting.pop(op.buffer))
            elif op in runs and is_scattered(self.stride(op.args[0])):
                columns = self.memory.gather_components(self._place(runs[op][0]), len(runs[op]), self.mask)
                self.receive([load.result for load in runs[op]], columns)
                loaded.update(runs[op])
            else:
                self.op(op)
        for writes in waiting.values():
            self._write_components(writes)

    def _components(self, op: MemoryOp) -> int:
        """How many writes like this one, to consecutive cells, are best done together; 0 if the op stands alone."""
        stride = self.stride(op.args[0]) if op.args else None
        if (op.buffer, op.code) in self._reductions:
            return 1 if stride and stride.step in (0, 1) else WIDEST_INTERLEAVE
        is_interleaved = op.code == "store" and op.buffer.space != "local" and stride and stride.step > 1
        return stride.step if stride and is_interleaved and stride.step <= WIDEST_INTERLEAVE else 0

    def _write_components(self, writes: Sequence[MemoryOp]) -> None:
        place, values = self._place(writes[0]), [self.operand(op.operands[0]) for op in writes]
        if writes[0].code == "store":
            self.memory.store(place, values, self.mask)
        else:
            self._reduce(writes[0], place, values)

    def is_private(self, buffer: Buffer) -> bool:
        """Whether each lane has its own copy."""
        return self.lanes > 0 and buffer.space == "local" and self.divergence.varies(buffer)

    def size(self, buffer: Buffer) -> int:
        return buffer.cells * buffer.element.size * (self.lanes if self.is_private(buffer) else 1)

    def access(self, op: MemoryOp) -> None:
        f, buffer = self.f, op.buffer
        if op.code == "bind":
            self.bases[buffer] = f.cast("inttoptr", self.value(op.args[0]), "ptr")
        elif op.code == "declare":
            self.bases[buffer] = self.reserve(self.size(buffer))
        elif op.code == "load":
            self.define(op.result, self._load(op))
        elif op.code == "store":
            self._store(op, self.operand(op.operands[0]))
        elif op.code == "accumulate":
            self._accumulate(op)
        elif buffer.space == "local":
            form = self.vector if self.is_private(buffer) else self.value
            self.define(op.result, self._load(op))
            self._store(
                op, self.arithmetic.updated(op.code, buffer.element, form(op.result), [*map(form, op.operands)])
            )
        else:
            self._atomic(op)

    def _place(self, op: MemoryOp) -> Place:
        buffer, index = op.buffer, op.args[0]
        place = Place(
            self.bases[buffer], buffer.element, self.value(index), self.stride(index), buffer in self.read_only
        )
        if not self.is_private(buffer):
            return place
        cells = self.f.cast("sext", self.vector(index), "i64") if self.size(buffer) >> 31 else self.vector(index)
        lane = series(cells.element, range(self.lanes))
        return replace(place, index=self.f.binary("add", self.f.binary("mul", cells, self.lanes), lane), stride=None)

    def _private_cell(self, op: MemoryOp) -> Term | None:
        """The address of every lane's copy of a cell, if they all mean the same one."""
        if not self.is_private(op.buffer) or self.stride(op.args[0]) != UNIFORM:
            return None
        pointer = self.f.offset(
            self.bases[op.buffer], blank(op.buffer.element, self.lanes).type, self.value(op.args[0])
        )
        guessed = self.mask.may_be_empty and not isinstance(op.args[0], Const)
        return self.f.select(self.mask.any(), pointer, self.bases[op.buffer]) if guessed else pointer

    def _load(self, op: MemoryOp) -> Term:
        if cell := self._private_cell(op):
            return self.f.load(blank(op.buffer.element, self.lanes), cell, 16)
        return self.memory.load(self._place(op), self.mask)

    def _store(self, op: MemoryOp, value: Term) -> None:
        f = self.f
        if cell := self._private_cell(op):
            value = f.splat(value, self.lanes)
            if self.mask.partial:
                value = f.select(self.mask.partial, value, f.load(value, cell, 16))
            self.memory.store_vector(value, cell, 16)
        else:
            self.memory.store(self._place(op), [value], self.mask)

    def _atomic(self, op: MemoryOp) -> None:
        f, code, place, type = self.f, op.code, self._place(op), op.buffer.element
        alone = ALWAYS if op.buffer.space == "shared" else ALONE
        returns = op.result in self.used
        old: Term | None = None
        if not self.lanes:
            old = helpers.atomic(f, code, type, self.memory.pointer(place), [*map(self.value, op.operands)], alone)
        elif place.stride == UNIFORM and code in ATOMIC_COMBINES and not returns:
            by = ATOMIC_COMBINES[code]
            total = across(self.arithmetic, by, type, self.mask.padded(by, type, self.vector(op.operands[0])))
            helpers.atomic(f, code, type, self.memory.pointer(place), [total], alone)
        else:
            vectors = [self.memory.indices(place), *map(self.vector, op.operands)]
            old = helpers.atomics(f, code, type, place.base, vectors, self.mask.bits(), alone, returns)
        if old and returns:
            self.define(op.result, old)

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
        """A register is of use where the lanes share a cell, and will again in the next turn."""
        reduction = self._reductions[op.buffer, op.code]
        is_steady = self.lanes and place.stride == UNIFORM and op.args[0] not in self._changing
        if is_steady and op not in self._sums and len(self._sums) < _MOST_SUMS:
            self._sums[op] = Sum(self.f, ATOMIC_COMBINES[op.code], place.type, self.lanes, reduction.update_cell)
        if op in self._sums:
            key = self.f.cast("sext", place.index, "i64")
            self._sums[op].update(key, values[0], self.mask, may_move=not isinstance(op.args[0], Const))
        else:
            reduction.update(self.memory, place, values, self.mask)

    def loop(self, op: LoopOp) -> None:
        outer, self._changing = self._changing, changing_values(op.body, op.body.params, self.read_only)
        super().loop(op)
        self._changing = outer

    def effect(self, op: Op) -> None:
        """The first lane that runs makes the report."""
        assert isinstance(op, ReportOp) and op.code == "fault", op
        f, words = self.f, []
        for value in op.args:
            term = f.extract(self.operand(value), self.mask.first()) if self.lanes else self.value(value)
            bits = f.cast("bitcast", term, f"i{value.type.bits}") if value.type.is_float else term
            words.append(f.cast("zext", bits, "i64"))
        status, tag = (self.value(self.legal.block.read(field)) for field in (STATUS, TAG))
        site = self.legal.sites.number(op.site, tuple(value.type for value in op.args))
        helpers.report(f, f.cast("inttoptr", status, "ptr"), tag, site, words)
