"""Which offsets an array covers, worked out at run time from its extents and strides."""

from __future__ import annotations

from kcc.back.llvm.emitter import Emitter
from kcc.back.llvm.text import Term, i64
from kcc.ir.nodes import Buffer, MemoryOp
from kcc.layout import Field, address_field, stride_field, strided_axes, value_field


class Spans:
    def __init__(self, emitter: Emitter, dense: bool) -> None:
        self._emitter, self.dense, block = emitter, dense, emitter.legal.block
        arrays = {block.read(address_field(array)): array for array in block.buffers}
        binds = (op for op in emitter.legal.kernel.body.ops if isinstance(op, MemoryOp) and op.code == "bind")
        pairs = ((op.buffer, arrays.get(op.args[0])) for op in binds)
        self._arrays = {buffer: array for buffer, array in pairs if array and array.element.size == buffer.element.size}

    def __contains__(self, buffer: Buffer) -> bool:
        """An array of narrow elements that is reached by whole words is left out."""
        return buffer in self._arrays

    def _read(self, field: Field) -> Term:
        return self._emitter.f.cast("sext", self._emitter.value(self._emitter.legal.block.read(field)), "i64")

    def base(self, buffer: Buffer) -> Term:
        return self._emitter.f.cast("inttoptr", self._read(address_field(self._arrays[buffer])), "ptr")

    def offsets(self, buffer: Buffer) -> tuple[Term, Term]:
        """The array's lowest offset, and the number of offsets from the lowest to the highest."""
        f, array, index = self._emitter.f, self._arrays[buffer], self._emitter.legal.kernel.index
        strided = range(0) if self.dense else strided_axes(array)
        extents = [i64(size) if isinstance(size, int) else self._read(value_field(index, size)) for size in array.shape]
        low, count = i64(0), i64(1)
        for extent in extents[len(strided) :]:
            count = f.binary("mul", count, extent)
        for axis in strided:
            reach = f.binary("mul", f.binary("sub", extents[axis], 1), self._read(stride_field(array, axis)))
            low = f.binary("add", low, f.call(reach, "llvm.smin", reach, i64(0)))
            count = f.binary("add", count, f.call(reach, "llvm.abs", reach, "i1 false"))
        return low, count
