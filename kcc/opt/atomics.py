"""Makes an atomic on a cell that one thread owns into a plain load and store.

Before `remove_atomics`:

    %0 = atomic_add y[grid.0], 1.0

After:

    %0 = load y[grid.0]
    %1 = add %0, 1.0
    store y[grid.0], %1

A thread's adds to a cell that is the same for the whole launch are summed in a register, and added once.

It does not handle other cells that threads share. The schedule aggregates those atomics.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from kcc.analysis.contractions import find_contraction
from kcc.analysis.effects import accesses
from kcc.analysis.ownership import private_buffers
from kcc.ir.builder import Builder, Var
from kcc.ir.nodes import Buffer, Kernel, MemoryOp, Value, const, launch_expr
from kcc.ir.ops import OPS
from kcc.ir.remarks import Remark, spoken
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.memory import updated
from kcc.opt.simplify import simplify

_MAX_SUMS = 32
"""Each sum holds a register for the whole kernel."""

Cell = tuple[Buffer, tuple[Value, ...]]


def remove_atomics(kernel: Kernel) -> Kernel:
    if not any(op.code.startswith("atomic") for op in accesses(kernel.body)):
        return kernel
    plain = make_plain(kernel, private_atomics(kernel))
    return plain if find_contraction(kernel) else simplify(_sum_uniform_adds(plain), differentiable=False)


def rounded(b: Builder, buffer: Buffer, value: Value) -> Value:
    return value if buffer.element is value.type else b.op(f"round_{buffer.element}", value)


class _Plain(Rewriter):
    def __init__(self, ops: Collection[MemoryOp]) -> None:
        super().__init__(Builder())
        self._ops = ops

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op not in self._ops:
            return super().access(op, indices, operands)
        buffer = self.buffer(op.buffer)
        old = self.b.load(buffer, indices)
        self.b.store(buffer, indices, rounded(self.b, buffer, updated(self.b, op.code, old, operands)))
        return [old]


def private_atomics(kernel: Kernel) -> list[MemoryOp]:
    atomics = [op for op in accesses(kernel.body) if OPS[op.code].effect == "atomic"]
    private = private_buffers(kernel) if atomics else set()
    return [op for op in atomics if op.buffer in private]


def make_plain(kernel: Kernel, atomics: Collection[MemoryOp]) -> Kernel:
    """Turn these atomics into a load and a store."""
    text = "one thread owns each cell of {}, so it needs no atomic"
    remarks = (Remark("add", op.position, text.format(spoken(op.buffer))) for op in atomics if op.buffer.view)
    return _Plain(set(atomics)).run(replace(kernel, remarks=(*kernel.remarks, *remarks))) if atomics else kernel


class _Summing(Rewriter):
    def __init__(self, cells: Collection[Cell]) -> None:
        super().__init__(Builder(simplify=True))
        self.sums: dict[Cell, Var] = {cell: self.b.var(const(cell[0].element, -0.0), "total") for cell in cells}

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if total := self.sums.get((op.buffer, op.indices)):
            total.set(self.b.add(total.get(), operands[0]))
            return [const(total.type, 0)]
        return super().access(op, indices, operands)


def _sum_uniform_adds(kernel: Kernel) -> Kernel:
    """Adds to a cell that the launch fixes are summed in a register, and added once at the kernel's end."""
    used = set(kernel.body.uses())
    ops = [op for op in accesses(kernel.body) if op.buffer.space == "global"]
    observed = {op.buffer for op in ops if op.code != "atomic_add" or op.result in used}
    cells = dict.fromkeys(
        (op.buffer, op.indices)
        for op in ops
        if op.buffer not in observed and op.buffer.element.bits >= 32 and None not in map(launch_expr, op.indices)
    )
    if not cells:
        return kernel
    summing = _Summing(list(cells)[:_MAX_SUMS])
    summing.block(kernel.body)
    positions = {(op.buffer, op.indices): op.position for op in ops}
    for (buffer, indices), total in summing.sums.items():
        summing.b.position = positions[buffer, indices]
        summing.b.access("accumulate", buffer, indices, total.get())
    return replace(kernel, body=summing.b.finish())
