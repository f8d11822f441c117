"""How a kernel uses its buffers, which decides how each is declared and accessed."""

from __future__ import annotations

from collections import defaultdict

from kcc.ir.nodes import Block, Buffer, MemoryOp, Value
from kcc.ir.types import Type

_ON_BITS = frozenset({"atomic_cas", "atomic_exchange"})


def atomic_type(op: MemoryOp) -> Type:
    """The type that an atomic works on. SPIR-V compares and swaps only integers."""
    element = op.buffer.element
    return element.unsigned if element.is_float and op.code in _ON_BITS else element


class MemoryUse:
    def __init__(self, body: Block) -> None:
        self.addresses: dict[Buffer, Value] = {}
        self._codes: dict[Buffer | Value, set[str]] = defaultdict(set)
        self._has_barrier = False
        for op in body.walk():
            if op.code == "barrier":
                self._has_barrier = True
            elif isinstance(op, MemoryOp):
                if op.code == "bind":
                    self.addresses[op.buffer] = op.args[0]
                elif op.code not in ("declare", "address"):
                    self._accesses(op.buffer).add(op.code.removesuffix("_words"))

    def _accesses(self, buffer: Buffer) -> set[str]:
        """The codes of all accesses to this buffer's memory, through it or another at the same address."""
        return self._codes[self.addresses.get(buffer, buffer)]

    def is_read_only(self, buffer: Buffer) -> bool:
        return self._accesses(buffer) <= {"load"}

    def is_volatile(self, buffer: Buffer) -> bool:
        """Whether plain accesses must bypass what a thread has cached, to agree with atomics or with its group."""
        if buffer.space != "global" or self.is_read_only(buffer):
            return False
        codes = self._accesses(buffer)
        return (self._has_barrier and "load" in codes) or not codes <= {"load", "store"}

    def cell_type(self, buffer: Buffer) -> Type:
        """The declared element type. Shared floats that take an exchange or a compare-and-swap become integers."""
        swapped = buffer.space == "shared" and self._accesses(buffer) & _ON_BITS
        return buffer.element.unsigned if swapped and buffer.element.is_float else buffer.element
