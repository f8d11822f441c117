"""The SPIR-V that becomes MSL: Vulkan's, less what SPIRV-Cross or Metal's compiler would spoil."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kcc.back.metal import helpers
from kcc.back.metal.helpers import Helper
from kcc.back.spirv.emitter import Emitter
from kcc.back.spirv.grammar import Capability, FunctionControl, MemoryAccess, Opcode, StorageClass
from kcc.back.spirv.module import Function, Id
from kcc.ir.nodes import MemoryOp, Op
from kcc.ir.ops import OPS
from kcc.ir.types import U32, U64, Type
from kcc.legalise.machine import Legalised

Typed = tuple[Id, Id]
"""A SPIR-V type and a value of it."""


class MetalEmitter(Emitter):
    inline_limit = 16_383 * 4
    """Push constants become the buffer in slot 0, so only SPIR-V's limit on a struct's members holds."""

    def __init__(self, legalised: Legalised, entry: str) -> None:
        super().__init__(legalised, entry)
        self.calls: Counter[Helper] = Counter()
        self._stubs: dict[Helper, Id] = {}

    def exact(self, result: Id) -> Id:
        """SPIRV-Cross would turn `NoContraction` into an unoptimised call. The MSL switches contraction off instead."""
        return result

    def arithmetic(self, op: Op, args: Sequence[Id]) -> Id:
        type = op.result.type
        if helper := helpers.FUNCTIONS.get(op.code):
            return self._call(helper, type, self._typed(type, args))
        if op.code == "mul" and type.bits == 16:
            # C++ would multiply two `ushort`s as `int`s, which can overflow.
            wide = [self.convert(arg, type.unsigned, U32) for arg in args]
            return self.convert(self.compute(Opcode.IMul, U32, *wide), U32, type)
        return super().arithmetic(op, args)

    def shuffle(self, type: Type, value: Id, lane: Id) -> Id:
        return self._call(helpers.shuffle(type), type, self._typed(type, [value]) + self._typed(U32, [lane]))

    def cell(self, op: MemoryOp, type: Type) -> Id:
        """For an atomic or volatile access to device memory, just the index: its helper adds the array's address."""
        is_atomic = OPS[op.code].effect == "atomic"
        if op.buffer.space != "global" or not (is_atomic or self.memory.is_volatile(op.buffer)):
            return super().cell(op, type)
        (index,) = op.indices
        return self.convert(self.value(index), index.type, U64)

    def load(self, op: MemoryOp) -> Id:
        if not self.memory.is_volatile(op.buffer):
            return super().load(op)
        type = op.buffer.element
        return self._call(helpers.volatile_load(type), type, self._place(op, type, self.cell(op, type)))

    def store(self, op: MemoryOp) -> None:
        if self.memory.is_volatile(op.buffer):
            type = op.buffer.element
            value = self._typed(type, [self.value(op.operands[0])])
            self._call(helpers.volatile_store(type), None, self._place(op, type, self.cell(op, type)) + value)
        else:
            super().store(op)

    def atomic(self, op: MemoryOp, type: Type, pointer: Id, operands: Sequence[Id]) -> Id:
        return self._call(helpers.atomic(op, type), type, self._place(op, type, pointer) + self._typed(type, operands))

    def _typed(self, type: Type, values: Sequence[Id]) -> list[Typed]:
        return [(self.module.scalar(type), value) for value in values]

    def _place(self, op: MemoryOp, type: Type, cell: Id) -> list[Typed]:
        if op.buffer.space == "shared":
            self.module.capabilities.add(Capability.VariablePointers)  # to pass a function the address of a cell
            return [(self.module.pointer(StorageClass.Workgroup, self.module.scalar(type)), cell)]
        return self._typed(U64, [self.value(self.memory.addresses[op.buffer]), cell])

    def _call(self, helper: Helper, result: Type | None, arguments: Sequence[Typed]) -> Id:
        result_type = self.module.scalar(result) if result else self.module.type(Opcode.TypeVoid)
        types, values = zip(*arguments, strict=True)
        if helper not in self._stubs:
            stub = self.module.function(helper.name, result_type, types, FunctionControl.DontInline)
            self.stub_effect(stub)
            if result:
                stub.code.add(Opcode.ReturnValue, self.module.constant(result, 0))
            else:
                stub.code.add(Opcode.Return)
            self._stubs[helper] = stub.id
        self.calls[helper] += 1
        return self.function.compute(Opcode.FunctionCall, result_type, self._stubs[helper], *values)

    def stub_effect(self, stub: Function) -> None:
        """Without a store, SPIRV-Cross takes a stub for pure, and drops a call whose result is not used."""
        module = self.module
        nowhere = stub.compute(Opcode.ConvertUToPtr, module.device_pointer(U32), module.number(U64, 0))
        stub.code.add(Opcode.Store, nowhere, module.number(U32, 0), MemoryAccess.Aligned, U32.size)
