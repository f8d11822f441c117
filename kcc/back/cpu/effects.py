"""Emits the ops with side effects for a vector of lanes: loads, stores, atomics and fault reports.

Local and shared arrays lie in the workspace, never on the stack. Where the lanes' copies of a local array may differ,
the copies of one cell lie side by side, so that a uniform index reaches them as one vector.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kcc.back.cpu import helpers
from kcc.back.cpu.components import adjoins, is_previous, load_runs
from kcc.back.cpu.isa import Isa
from kcc.back.cpu.lanes import LaneEmitter
from kcc.back.cpu.masks import across
from kcc.back.cpu.memory import WIDEST_INTERLEAVE, Memory, Place, is_scattered
from kcc.back.cpu.strides import UNIFORM
from kcc.back.llvm.text import ALWAYS, Function, Term, blank, element_of, series
from kcc.ir.nodes import Block, Buffer, Const, MemoryOp, Op, ReportOp, Value
from kcc.ir.ops import ATOMIC_COMBINES
from kcc.ir.types import F64
from kcc.layout import STATUS, TAG
from kcc.legalise.machine import Legalised

BLOCK, WORKSPACE, ALONE = Term("ptr", 0, "%block"), Term("ptr", 0, "%workspace"), Term("i1", 0, "%alone")
"""The parameters of a task."""

_LINE = 64


class EffectEmitter(LaneEmitter):
    def __init__(self, f: Function, legal: Legalised, isa: Isa, lanes: int, moving: Value | None, quick: bool):
        super().__init__(f, legal, BLOCK, isa, lanes, moving)
        self.memory = Memory(f, isa, lanes, f.alloca(blank(F64, WIDEST_INTERLEAVE), initial=True), quick)
        self.workspace = 0
        """The most bytes that were ever in use."""
        self._top = 0

    def reserve(self, size: int) -> Term:
        return self.f.offset(WORKSPACE, "i8", self.allocate(size))

    def allocate(self, size: int, fresh: bool = False) -> int:
        """Reserve workspace until the current block ends, and return its offset. `fresh` avoids reusing freed bytes."""
        offset = self.workspace if fresh else self._top
        self._top = offset + size + -size % _LINE
        self.workspace = max(self.workspace, self._top)
        return offset

    def block(self, block: Block) -> None:
        top = self._top
        self.sequence(block.ops)
        self._top = top

    def sequence(self, ops: Sequence[Op]) -> None:
        """Emit ops, merging accesses to one element's components: loads at the first load, writes at the last write."""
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
            if self._stands_alone(op):
                self.op(op)
            elif isinstance(op, MemoryOp) and (components := self._components(op)):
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
        is_interleaved = op.code == "store" and op.buffer.space != "local" and stride and stride.step > 1
        return stride.step if stride and is_interleaved and stride.step <= WIDEST_INTERLEAVE else 0

    def _write_components(self, writes: Sequence[MemoryOp]) -> None:
        self.memory.store(self._place(writes[0]), [self.operand(op.operands[0]) for op in writes], self.mask)

    def _stands_alone(self, op: Op) -> bool:
        """Whether an access must not be joined to those of its element's other components."""
        return False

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
        if buffer.space == "shared" and place.index in self.displaced:
            root, constant = self.displaced[place.index]
            return replace(place, base=self.f.offset(place.base, element_of(buffer.element), constant), index=root)
        if not self.is_private(buffer):
            return place
        cells = self.f.cast("sext", self.vector(index), "i64") if self.size(buffer) >> 31 else self.vector(index)
        lane = series(cells.element, range(self.lanes))
        return replace(place, index=self.f.binary("add", self.f.binary("mul", cells, self.lanes), lane), stride=None)

    def _private_cell(self, op: MemoryOp) -> Term | None:
        """The address of the vector of all lanes' copies of a local cell, or None unless the index is uniform."""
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
