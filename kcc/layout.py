"""Where everything lies in memory: struct members, the argument block and the status record.

The emitters and the manifest both read their offsets from here.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import gcd, prod
from typing import Literal

from kcc.ir.expr import Expr
from kcc.ir.nodes import Buffer, Input, Kernel, Value, input_value
from kcc.ir.program import DataType, Struct
from kcc.ir.types import I32, I64, U32, U64, Type

# The status record, in bytes. `docs/package.md` describes it.
STATUS_SITE, STATUS_TAG, STATUS_VALUES = 0, 4, 8
STATUS_LOG_USED, STATUS_LOG, STATUS_SIZE = 504, 512, 1 << 20

WIDEST_LOAD = 16


@dataclass(frozen=True)
class Packing:
    offsets: tuple[int, ...]
    size: int
    align: int


def pack(members: Iterable[tuple[int, int]]) -> Packing:
    """Lay out (size, alignment) pairs in order, as C does."""
    offsets, end, widest = [], 0, 1
    for size, align in members:
        offsets.append(end + -end % align)
        end, widest = offsets[-1] + size, max(widest, align)
    return Packing(tuple(offsets), end + -end % widest, widest)


def struct_packing(struct: Struct) -> Packing:
    return pack(size_and_align(member) for _, member in struct.fields)


def size_and_align(data: DataType) -> tuple[int, int]:
    if isinstance(data.base, Type):
        return data.base.size * prod(data.shape), data.base.size
    packing = struct_packing(data.base)
    return packing.size * prod(data.shape), packing.align


FieldKind = Literal["status", "tag", "start", "count", "address", "stride", "value", "workspace"]


@dataclass(frozen=True)
class Field:
    """What one scalar of the argument block holds. `docs/package.md` describes each kind."""

    kind: FieldKind
    type: Type
    buffer: Buffer | None = None
    axis: int = 0
    value: Expr = 0


STATUS, TAG = Field("status", U64), Field("tag", U32)
WORKSPACE = Field("workspace", U64)
"""No manifest lists it. Metal's driver puts it after the block, for a variant that has a workspace."""


def start_field(kernel: Kernel, axis: int) -> Field:
    return Field("start", kernel.index, axis=axis)


def count_field(axis: int) -> Field:
    return Field("count", U32, axis=axis)


def address_field(buffer: Buffer) -> Field:
    return Field("address", U64, buffer)


def stride_field(buffer: Buffer, axis: int) -> Field:
    return Field("stride", I64, buffer, axis)


def value_field(type: Type, value: Expr) -> Field:
    """Narrow scalars travel as 32 bits, so that no target needs 8- or 16-bit storage for its arguments."""
    if type.bits < 32:
        type = I32 if type.is_signed else U32
    return Field("value", type, value=value)


def strided_axes(buffer: Buffer) -> range:
    """The axes whose strides the launch supplies. Scratch is always contiguous."""
    assert buffer.view is not None
    return range(0 if buffer.view.role == "scratch" else len(buffer.shape) - buffer.packed)


def dense_alignment(buffer: Buffer) -> int:
    """What dense code may assume that a global buffer's address is a multiple of, so as to load vectors whole."""
    size = buffer.element.size
    extents = (extent for extent in buffer.shape[len(buffer.shape) - buffer.packed :] if isinstance(extent, int))
    return size if size > 4 else gcd(size * prod(extents), WIDEST_LOAD)


@dataclass(frozen=True)
class ArgumentBlock:
    """One dispatch's arguments, the same on every target. Every field is a scalar of 4 or 8 bytes."""

    fields: tuple[Field, ...]

    @cached_property
    def packing(self) -> Packing:
        return pack((field.type.size, field.type.size) for field in self.fields)

    @cached_property
    def offsets(self) -> dict[Field, int]:
        return dict(zip(self.fields, self.packing.offsets, strict=True))

    @property
    def size(self) -> int:
        return self.packing.size

    @property
    def buffers(self) -> list[Buffer]:
        return [field.buffer for field in self.fields if field.kind == "address" and field.buffer]

    def read(self, field: Field) -> Value:
        return input_value(field.type, "field", self.offsets[field])


def argument_block(kernel: Kernel) -> ArgumentBlock:
    fields = [STATUS, TAG]
    for axis in range(len(kernel.grid)):
        fields += (start_field(kernel, axis), count_field(axis))
    for buffer in kernel.body.buffers():
        if buffer.space == "global":
            fields.append(address_field(buffer))
            fields += (stride_field(buffer, axis) for axis in strided_axes(buffer))
            fields += (value_field(kernel.index, extent) for extent in buffer.shape if not isinstance(extent, int))
    inputs = (value for value in kernel.body.uses() if isinstance(value, Input) and value.kind == "launch")
    fields += (value_field(value.type, value.key) for value in inputs)
    # Widest first, so that there is no padding between fields.
    return ArgumentBlock(tuple(sorted(dict.fromkeys(fields), key=lambda field: -field.type.size)))
