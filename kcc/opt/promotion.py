"""Scalar promotion: keeps a cell in a register while a loop updates it.

Before `promote_cells`:

    for %j = 0 to $m {
      %0 = load x[%j]
      %1 = atomic_add y[grid.0], %0
      ...
    }

After:

    %total = load y[grid.0]
    %total.1 = for %j = 0 to $m, %total.2 = %total {
      %0 = load x[%j]
      %total.3 = add %total.2, %0
      ...
    }
    store y[grid.0], %total.1

That form is for a cell that the thread owns, and keeps the order of the sum. For a gradient, or a cell that others add
to, the register starts empty, and is added to the cell after the loop.

It does not handle shared or local arrays, or a cell whose index changes in the loop.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from kcc.analysis.effects import block_effects, distinct_cells
from kcc.analysis.ownership import private_buffers
from kcc.analysis.ranges import Ranges
from kcc.analysis.reductions import is_gradient, neutral, reduced_buffers
from kcc.ir.builder import Builder, Var
from kcc.ir.idioms import all_of
from kcc.ir.nodes import Block, Buffer, Input, Kernel, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import ATOMIC_COMBINES, OPS
from kcc.ir.remarks import Remark, spoken
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.atomics import rounded

_MOST_CELLS = 32

Guards = tuple[tuple[Value, bool], ...]
"""The launch's conditions around an access, without which its array may be absent."""


@dataclass(frozen=True)
class _Cell:
    buffer: Buffer
    indices: tuple[Value, ...]
    guards: Guards
    by: str | None
    """The op that combines the register with the cell afterwards; or None if the register replaces it."""


def promote_cells(kernel: Kernel) -> Kernel:
    if not block_effects(kernel.body).has_loop:
        return kernel
    private = private_buffers(kernel)
    while cells := _Finder(kernel, private).cells:
        promoted = _Promoter(cells, kernel.fast).run(kernel)
        # A cell may be the thread's own only under the conditions that its accesses were in.
        replaced = {cell.buffer for each in cells.values() for cell in each.values() if not cell.by}
        if not (shared := replaced - private_buffers(promoted) if replaced else set()):
            text = "a cell of {} stays in a register while its loop runs"
            ops = (op for each in cells.values() for op in each if isinstance(op, MemoryOp))
            remarks = (Remark("add", op.position, text.format(spoken(op.buffer))) for op in ops)
            return replace(promoted, remarks=(*kernel.remarks, *remarks))
        private -= shared
    return kernel


def _guarded(block: Block, guards: Guards = ()) -> Iterator[tuple[MemoryOp, Guards]]:
    for op in block.ops:
        if isinstance(op, MemoryOp) and op.buffer.space == "global":
            yield op, guards
        for inner in op.blocks:
            asks_launch = op.code == "if" and isinstance(op.args[0], Input)
            yield from _guarded(inner, (*guards, (op.args[0], inner is op.blocks[0])) if asks_launch else guards)


class _Finder:
    def __init__(self, kernel: Kernel, private: Collection[Buffer]) -> None:
        self._kernel, self._private, self._ranges = kernel, private, Ranges(kernel)
        self._reduced, self._used = reduced_buffers(kernel.body), set(kernel.body.uses())
        self.cells: dict[LoopOp, dict[Op, _Cell]] = {}
        taken: set[Op] = set()
        for loop in self._ranges.walk(kernel.body):
            if isinstance(loop, LoopOp) and (found := self._within(loop, taken)):
                self.cells[loop] = found
                taken.update(found)

    def _within(self, loop: LoopOp, taken: Collection[Op]) -> dict[Op, _Cell]:
        ops = list(loop.body.walk())
        varying = {
            *loop.body.params,
            *(x for op in ops for x in (*op.results, *(y for b in op.blocks for y in b.params))),
        }
        uses: dict[Buffer, list[tuple[MemoryOp, Guards]]] = defaultdict(list)
        for op, guards in _guarded(loop.body):
            if op.buffer in block_effects(loop.body).writes and op.buffer.guarded and op not in taken:
                uses[op.buffer].append((op, guards))
        found: dict[Op, _Cell] = {}
        for buffer, each in uses.items():
            steady = [(op, guards) for op, guards in each if varying.isdisjoint(op.indices)]
            is_ordered = buffer in self._private and not (is_gradient(buffer) or self._kernel.reorder)
            by = None if is_ordered or buffer.element.bits < 32 else self._reduced.get(buffer)
            if by or (len(steady) == len(each) and self._can_replace(buffer, each)):
                cells: dict[Op, _Cell] = {op: _Cell(buffer, op.indices, guards, by) for op, guards in steady}
                found |= cells if len({*found.values(), *cells.values()}) <= _MOST_CELLS else {}
        return found

    def _can_replace(self, buffer: Buffer, uses: list[tuple[MemoryOp, Guards]]) -> bool:
        cells = {(op.indices, guards) for op, guards in uses}
        if buffer not in self._private or len(cells) > _MOST_CELLS:
            return False
        if not all(distinct_cells(first, second) for (first, _), (second, _) in combinations(cells, 2)):
            return False
        if any(OPS[op.code].effect == "atomic" and op.code not in ATOMIC_COMBINES for op, _ in uses):
            return False
        # An out-of-range store is dropped, but a register would keep the value for a later load.
        pairs = [pair for indices, _ in cells for pair in zip(indices, self._ranges.extents(buffer), strict=True)]
        is_seen = any(not self._used.isdisjoint(op.results) for op, _ in uses)
        return not is_seen or all(self._ranges.within(*pair, buffer.wraps) for pair in pairs)


class _Promoter(Rewriter):
    def __init__(self, cells: dict[LoopOp, dict[Op, _Cell]], fast: bool) -> None:
        super().__init__(Builder(simplify=True))
        self._cells, self._fast = cells, fast
        self._registers: dict[Hashable, Var] = {}

    def loop(self, op: LoopOp, args: Values) -> Values:
        b, cells = self.b, self._cells.get(op, {})
        registers = {
            cell: b.var(neutral(cell.by or "add", cell.buffer.element.computed, self._fast), "total")
            for cell in cells.values()
        }
        self._registers.update((inner, registers[cell]) for inner, cell in cells.items())
        for cell, indices in self._each([cell for cell in registers if not cell.by]):
            registers[cell].set(b.load(cell.buffer, indices))
        results = super().loop(op, args)
        positions = {cell: inner.position for inner, cell in cells.items()}
        for cell, indices in self._each(registers):
            b.position = positions[cell]
            if cell.by:
                b.atomic(f"atomic_{cell.by}", cell.buffer, indices, registers[cell].get())
            else:
                b.store(cell.buffer, indices, rounded(b, cell.buffer, registers[cell].get()))
        return results

    def _each(self, cells: Collection[_Cell]) -> Iterator[tuple[_Cell, list[Value]]]:
        b = self.b
        for cell in cells:
            with b.only_if(all_of(b, [condition if holds else b.not_(condition) for condition, holds in cell.guards])):
                yield cell, [self.value(index) for index in cell.indices]

    def branch(self, op: Op, condition: Value) -> Values:
        """A register is flushed only under its guards, so its updates need none."""
        first, second = op.blocks
        is_harmless = all(inner in self._registers or OPS[inner.code].effect == "pure" for inner in first.ops)
        if isinstance(condition, Input) and is_harmless and not op.results and not second.ops:
            return self.block(first)
        return super().branch(op, condition)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if not (register := self._registers.get(op)):
            return super().access(op, indices, operands)
        old = register.get()
        if op.code != "load":
            register.set(operands[0] if op.code == "store" else self.b.op(ATOMIC_COMBINES[op.code], old, *operands))
        return [rounded(self.b, op.buffer, old)] if op.results else []
