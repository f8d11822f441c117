"""Moves the local arrays that a thread's stack cannot hold into device memory, which the driver lends to each group."""

from __future__ import annotations

from dataclasses import replace

from kcc.ir.builder import Builder
from kcc.ir.nodes import Buffer, MemoryOp, Value, input_value
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import I64, U32
from kcc.layout import WORKSPACE, ArgumentBlock
from kcc.legalise.machine import Legalised

STACK_BYTES = 32 << 10
"""For arrays. Apple gives no figure; pipelines are reported to fail from about 80 KB, spilled registers included."""


def _size(buffer: Buffer) -> int:
    return buffer.cells * buffer.element.size


def with_workspace(code: Legalised) -> tuple[Legalised, int]:
    """The kernel with its largest local arrays moved, and the bytes that each group needs for them."""
    kept = sorted((buffer for buffer in code.kernel.body.buffers() if buffer.space == "local"), key=_size)
    moved = []
    while sum(map(_size, kept)) > STACK_BYTES:
        moved.append(kept.pop())
    if not moved:
        return code, 0
    block = ArgumentBlock((*code.block.fields, WORKSPACE))
    mover = _Mover(moved, block.read(WORKSPACE), code.group_size)
    return replace(code, kernel=mover.run(code.kernel), block=block, wide_loads={}), mover.group_bytes


class _Mover(Rewriter):
    """The threads' copies of a cell lie side by side, so that a SIMD-group's accesses are coalesced."""

    def __init__(self, moved: list[Buffer], address: Value, threads: int) -> None:
        super().__init__(Builder())
        b, self._threads = self.b, threads
        sizes = [(size := _size(buffer) * threads) + -size % 8 for buffer in moved]
        self.group_bytes = sum(sizes)
        group, thread = (b.convert(input_value(U32, kind, 0), I64) for kind in ("group_id", "local_id"))
        self._firsts: dict[Buffer, Value] = {}
        for number, buffer in enumerate(moved):
            self.buffers[buffer] = replace(buffer, space="global")
            b.access("bind", self.buffers[buffer], (), address)
            start, step = (size // buffer.element.size for size in (sum(sizes[:number]), self.group_bytes))
            self._firsts[buffer] = b.add(b.add(b.mul(group, step), start), thread)

    def declare(self, op: MemoryOp, args: Values) -> None:
        if op.buffer not in self._firsts:
            super().declare(op, args)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if first := self._firsts.get(op.buffer):
            indices = [self.b.add(first, self.b.mul(self.b.convert(indices[0], I64), self._threads))]
        return super().access(op, indices, operands)
