"""A SPIR-V module under construction: ids, the sections in their required order, and types and constants made once.

Every integer type is declared unsigned. SPIR-V puts the sign in the instruction, so `i32` and `u32` need no cast
between them, and SPIRV-Cross prints arithmetic that wraps.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence

from kcc.back.spirv.grammar import (
    AddressingModel,
    Capability,
    CooperativeMatrixUse,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    Glsl,
    MemoryModel,
    Opcode,
    Scope,
    StorageClass,
)
from kcc.ir.types import BOOL, FRAGMENTS, U32, Number, Type

Id = int
_MAGIC, _VERSION_1_5 = 0x07230203, 0x00010500
_SUMS = {fragment: element for element, fragment in FRAGMENTS.items()}
_INTEGER_CAPABILITIES = {8: Capability.Int8, 16: Capability.Int16, 64: Capability.Int64}


def string(text: str) -> tuple[int, ...]:
    data = text.encode()
    count = len(data) // 4 + 1
    return struct.unpack(f"<{count}I", data.ljust(4 * count, b"\0"))


class Section(list[int]):
    def add(self, opcode: Opcode, *operands: int) -> None:
        self.append(len(operands) + 1 << 16 | opcode)
        self.extend(operands)


class Function:
    """A function's body. Instructions go at the end of the block `label`."""

    def __init__(self, module: Module, result: Id, parameters: Sequence[Id], control: int) -> None:
        self._module = module
        self.id, self.label = module.new_id(), module.new_id()
        self.parameters = [module.new_id() for _ in parameters]
        self._head, self.code = Section(), Section()
        self._head.add(Opcode.Function, result, self.id, control, module.type(Opcode.TypeFunction, result, *parameters))
        for type, parameter in zip(parameters, self.parameters, strict=True):
            self._head.add(Opcode.FunctionParameter, type, parameter)
        self._head.add(Opcode.Label, self.label)

    def variable(self, type: Id) -> Id:
        pointer, result = self._module.pointer(StorageClass.Function, type), self._module.new_id()
        self._head.add(Opcode.Variable, pointer, result, StorageClass.Function)
        return result

    def compute(self, instruction: Opcode | Glsl, type: Id, *operands: int) -> Id:
        result = self._module.new_id()
        if isinstance(instruction, Glsl):
            self.code.add(Opcode.ExtInst, type, result, self._module.glsl, instruction, *operands)
        else:
            self.code.add(instruction, type, result, *operands)
        return result

    def begin(self, label: Id) -> None:
        self.code.add(Opcode.Label, label)
        self.label = label

    def words(self) -> list[int]:
        end = Section()
        end.add(Opcode.FunctionEnd)
        return [*self._head, *self.code, *end]


class Module:
    def __init__(self) -> None:
        self.capabilities = {Capability.Shader, Capability.Int64, Capability.PhysicalStorageBufferAddresses}
        self.extensions: set[str] = set()
        self._bound = 1
        self.glsl = self.new_id()
        self._names, self._decorations, self._globals = Section(), Section(), Section()
        self._functions: list[Function] = []
        self._variables: list[Id] = []
        self._known: dict[tuple[int, ...], Id] = {}

    def new_id(self) -> Id:
        self._bound += 1
        return self._bound - 1

    def name(self, target: Id, text: str) -> None:
        self._names.add(Opcode.Name, target, *string(text))

    def decorate(self, target: Id, decoration: Decoration, *operands: int) -> None:
        self._decorations.add(Opcode.Decorate, target, decoration, *operands)

    # Types

    def type(self, opcode: Opcode, *operands: int) -> Id:
        key = (opcode, *operands)
        if key not in self._known:
            self._known[key] = self.new_id()
            self._globals.add(opcode, self._known[key], *operands)
        return self._known[key]

    def has_type(self, opcode: Opcode, *operands: int) -> bool:
        return (opcode, *operands) in self._known

    def scalar(self, type: Type) -> Id:
        if type is BOOL:
            return self.type(Opcode.TypeBool)
        if type.kind == "fragment":
            return self.matrix(self.scalar(_SUMS[type]), 16, 16, CooperativeMatrixUse.MatrixAccumulatorKHR)
        if type.is_float:
            if type.bits == 64:
                self.capabilities.add(Capability.Float64)
            return self.type(Opcode.TypeFloat, type.bits)
        if type.bits != 32:
            self.capabilities.add(_INTEGER_CAPABILITIES[type.bits])
        return self.type(Opcode.TypeInt, type.bits, 0)

    def matrix(self, component: Id, rows: int, columns: int, use: CooperativeMatrixUse) -> Id:
        numbers = [self.number(U32, x) for x in (Scope.Subgroup, rows, columns, use)]
        return self.type(Opcode.TypeCooperativeMatrixKHR, component, *numbers)

    def array(self, element: Type, cells: int) -> Id:
        return self.type(Opcode.TypeArray, self.scalar(element), self.number(U32, max(cells, 1)))

    def pointer(self, storage: StorageClass, pointee: Id) -> Id:
        return self.type(Opcode.TypePointer, storage, pointee)

    def device_pointer(self, element: Type) -> Id:
        """The type of a device address of scalars, which can be indexed."""
        scalar = self.scalar(element)
        is_new = not self.has_type(Opcode.TypePointer, StorageClass.PhysicalStorageBuffer, scalar)
        pointer = self.pointer(StorageClass.PhysicalStorageBuffer, scalar)
        if is_new:
            self.decorate(pointer, Decoration.ArrayStride, element.size)
        if element.bits < 32:
            narrow = Capability.StorageBuffer8BitAccess if element.bits == 8 else Capability.StorageBuffer16BitAccess
            self.capabilities.add(narrow)
        return pointer

    def block(self, name: str, members: Sequence[tuple[Type | Id, int]], read_only: bool = False) -> Id:
        """A new struct of scalars, or of SPIR-V types, at these offsets."""
        types = [self.scalar(type) if isinstance(type, Type) else type for type, _ in members]
        result = self.new_id()
        self._globals.add(Opcode.TypeStruct, result, *types)
        self.name(result, name)
        self.decorate(result, Decoration.Block)
        for number, (_, offset) in enumerate(members):
            self._names.add(Opcode.MemberName, result, number, *string(f"at{offset}"))
            self._decorations.add(Opcode.MemberDecorate, result, number, Decoration.Offset, offset)
            if read_only:
                self._decorations.add(Opcode.MemberDecorate, result, number, Decoration.NonWritable)
        return result

    # Values

    def declare(self, opcode: Opcode, type: Id, *operands: int) -> Id:
        """A new value outside any function."""
        result = self.new_id()
        self._globals.add(opcode, type, result, *operands)
        return result

    def constant(self, type: Type, bits: int) -> Id:
        if type is BOOL:
            opcode, words = Opcode.ConstantTrue if bits else Opcode.ConstantFalse, []
        elif type.kind == "fragment":
            opcode, words = Opcode.ConstantComposite, [self.constant(_SUMS[type], 0)]
        else:
            opcode, words = Opcode.Constant, [bits & 0xFFFFFFFF, bits >> 32] if type.bits == 64 else [bits]
        key = (opcode, self.scalar(type), *words)
        if key not in self._known:
            self._known[key] = self.declare(opcode, *key[1:])
        return self._known[key]

    def number(self, type: Type, number: Number) -> Id:
        return self.constant(type, type.to_bits(number))

    def variable(self, storage: StorageClass, type: Id, name: str) -> Id:
        result = self.declare(Opcode.Variable, self.pointer(storage, type), storage)
        self._variables.append(result)
        self.name(result, name)
        return result

    def function(self, name: str, result: Id, parameters: Sequence[Id] = (), control: int = 0) -> Function:
        """Starts a function. The caller must end its last block with `Return` or `ReturnValue`."""
        self._functions.append(function := Function(self, result, parameters, control))
        self.name(function.id, name)
        return function

    def binary(self, entry: Function, name: str, modes: Sequence[tuple[ExecutionMode, *tuple[int, ...]]]) -> bytes:
        head = Section([_MAGIC, _VERSION_1_5, 0, self._bound, 0])
        for capability in sorted(self.capabilities):
            head.add(Opcode.Capability, capability)
        for extension in sorted(self.extensions):
            head.add(Opcode.Extension, *string(extension))
        head.add(Opcode.ExtInstImport, self.glsl, *string("GLSL.std.450"))
        model = MemoryModel.Vulkan if Capability.VulkanMemoryModel in self.capabilities else MemoryModel.GLSL450
        head.add(Opcode.MemoryModel, AddressingModel.PhysicalStorageBuffer64, model)
        head.add(Opcode.EntryPoint, ExecutionModel.GLCompute, entry.id, *string(name), *self._variables)
        for mode in modes:
            head.add(Opcode.ExecutionMode, entry.id, *mode)
        words = [*head, *self._names, *self._decorations, *self._globals]
        for function in self._functions:
            words += function.words()
        return struct.pack(f"<{len(words)}I", *words)
