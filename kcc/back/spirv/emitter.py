"""Translates one legalised kernel into a SPIR-V module, op by op.

Nothing is bound: every array is a device address, held as a plain `u64` in the argument block. A field is read, and
an address becomes a pointer, where it is first needed, so that a thousand arrays do not hold a thousand registers.
A target changes what it must by overriding a public method.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Literal

from kcc.back.spirv.grammar import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    Glsl,
    LoopControl,
    MemoryAccess,
    MemorySemantics,
    Opcode,
    Scope,
    StorageClass,
)
from kcc.back.spirv.instructions import INSTRUCTIONS, ROUNDING, Instruction, conversion
from kcc.back.spirv.memory import MemoryUse, atomic_type
from kcc.back.spirv.module import Id, Module
from kcc.ir.builder import TRUE
from kcc.ir.nodes import Block, Buffer, Const, Input, LoopOp, MemoryOp, Op, Value, input_value
from kcc.ir.ops import SUBGROUP_OPS
from kcc.ir.types import BOOL, I32, U32, U64, Type
from kcc.legalise.machine import Legalised
from kcc.target import MOST_SUBGROUP

_FLOAT_ADD_CAPABILITIES = {32: Capability.AtomicFloat32AddEXT, 64: Capability.AtomicFloat64AddEXT}
_SUBGROUP_CAPABILITIES = {Capability.GroupNonUniform, Capability.GroupNonUniformVote, Capability.GroupNonUniformShuffle}


class Emitter:
    inline_limit = 128
    """The largest block that goes in push constants; every Vulkan device has this many bytes of them."""
    unrolls = False
    """Whether to ask the driver to unroll the loops that are marked so."""
    device_scope, group_memory = Scope.Device, MemorySemantics.AcquireRelease | MemorySemantics.WorkgroupMemory

    def __init__(self, legalised: Legalised, entry: str) -> None:
        self.legalised, self.entry = legalised, entry
        self.module = Module()
        self.function = self.module.function(entry, self.module.type(Opcode.TypeVoid))
        self.memory = MemoryUse(legalised.kernel.body)
        self._values: dict[Value, Id] = {}
        self.arrays: dict[Buffer, Id] = {}
        self._in_scope: dict[Hashable, Id] = {}
        self._in_loop = False
        self._numbers: dict[BuiltIn, Id] = {}
        self.uses_subgroups = any(
            op.code in (*SUBGROUP_OPS, "fragment_cells") for op in legalised.kernel.body.walk()
        ) or any(isinstance(value, Input) and value.kind == "subgroup" for value in legalised.kernel.body.uses())
        if self.uses_subgroups:
            self.module.capabilities |= _SUBGROUP_CAPABILITIES

    @property
    def passing(self) -> Literal["inline", "address"]:
        return "inline" if self.legalised.block.size <= self.inline_limit else "address"

    def binary(self) -> bytes:
        """Emits the kernel and returns the module's bytes. Call it only once."""
        self._block(self.legalised.kernel.body)
        self.function.code.add(Opcode.Return)
        return self.module.binary(self.function, self.entry, self.execution_modes())

    def execution_modes(self) -> list[tuple[ExecutionMode, *tuple[int, ...]]]:
        return [(ExecutionMode.LocalSize, self.legalised.group_size, 1, 1)]

    # Values

    def compute(self, instruction: Instruction, type: Type, *operands: int) -> Id:
        return self.function.compute(instruction, self.module.scalar(type), *operands)

    def scoped(self, key: Hashable, make: Callable[[], Id]) -> Id:
        """The result of `make()`, cached under `key` for this block and the blocks nested in it."""
        if key not in self._in_scope:
            self._in_scope[key] = make()
        return self._in_scope[key]

    def value(self, value: Value) -> Id:
        if isinstance(value, Const):
            return self.module.constant(value.type, value.bits)
        if isinstance(value, Input):
            return self.scoped(value, lambda: self._input(value))
        return self._values[value]

    def _input(self, value: Input) -> Id:
        if value.kind == "field":
            return self.field(value.type, value.number)
        if value.kind == "subgroup":
            return self.compute(
                Glsl.UMin, U32, self._read(BuiltIn.SubgroupSize), self.module.number(U32, MOST_SUBGROUP)
            )
        if value.kind == "local_id" and self.uses_subgroups:
            # `LocalInvocationIndex` need not follow lane order, so number the threads by subgroup and lane.
            before = self.compute(Opcode.IMul, U32, self._read(BuiltIn.SubgroupId), self._read(BuiltIn.SubgroupSize))
            return self.compute(Opcode.IAdd, U32, before, self._read(BuiltIn.SubgroupLocalInvocationId))
        if value.kind == "local_id":
            return self._read(BuiltIn.LocalInvocationIndex)
        assert value.kind == "group_id", value
        return self.compute(Opcode.CompositeExtract, U32, self.function.compute(Opcode.Load, *self._group_id), 0)

    def _read(self, which: BuiltIn) -> Id:
        if which not in self._numbers:
            self._numbers[which] = self._built_in(which, self.module.scalar(U32))
        return self.compute(Opcode.Load, U32, self._numbers[which])

    @cached_property
    def _group_id(self) -> tuple[Id, Id]:
        type = self.module.type(Opcode.TypeVector, self.module.scalar(U32), 3)
        return type, self._built_in(BuiltIn.WorkgroupId, type)

    def _built_in(self, which: BuiltIn, type: Id) -> Id:
        variable = self.module.variable(StorageClass.Input, type, which.name)
        self.module.decorate(variable, Decoration.BuiltIn, which)
        return variable

    # The argument block

    @cached_property
    def _arguments(self) -> tuple[Id, dict[int, int]]:
        """The push constants, and the member at each offset."""
        offsets = self.legalised.block.offsets
        members = [(field.type, at) for field, at in offsets.items()] if self.passing == "inline" else [(U64, 0)]
        variable = self.module.variable(StorageClass.PushConstant, self.module.block("Arguments", members), "arguments")
        return variable, {offset: number for number, (_, offset) in enumerate(members)}

    def _pushed(self, type: Type, offset: int) -> Id:
        variable, members = self._arguments
        pointer = self.module.pointer(StorageClass.PushConstant, self.module.scalar(type))
        member = self.function.compute(Opcode.AccessChain, pointer, variable, self.module.number(U32, members[offset]))
        return self.compute(Opcode.Load, type, member)

    def block_address(self) -> Id:
        return self.scoped("block", lambda: self._pushed(U64, 0))

    def field(self, type: Type, offset: int) -> Id:
        if self.passing == "inline":
            return self._pushed(type, offset)
        # A large block is read as an array, since a struct may have only so many members.
        pointer = self.element(self.block_address(), type, self.module.number(U64, offset // type.size), read_only=True)
        return self.compute(Opcode.Load, type, pointer, MemoryAccess.Aligned, type.size)

    # Arithmetic

    def arithmetic(self, op: Op, args: Sequence[Id]) -> Id:
        source, target = op.args[-1].type, op.result.type
        match op.code:
            case "select":
                return self.compute(Opcode.Select, target, *args)
            case "convert" | "truncate":
                return self.convert(args[0], source, target)
            case "bitcast":
                return self.bitcast(args[0], source, target)
            case "clz":
                highest = self.compute(Glsl.FindUMsb, U32, *args)
                return self.compute(Opcode.ISub, U32, self.module.number(U32, 31), highest)
        result = self.compute(INSTRUCTIONS[source.kind][op.code], target, *args)
        return self.exact(result) if source.is_float and op.code in ROUNDING else result

    def exact(self, result: Id) -> Id:
        """Forbid fusing and reassociating, so that an adjoint's replay rounds as the forward run did."""
        self.module.decorate(result, Decoration.NoContraction)
        return result

    def convert(self, value: Id, source: Type, target: Type) -> Id:
        opcode = conversion(source, target)
        return self.compute(opcode, target, value) if opcode else value

    def bitcast(self, value: Id, source: Type, target: Type) -> Id:
        return value if source.is_float == target.is_float else self.compute(Opcode.Bitcast, target, value)

    # Memory

    def element(self, address: Id, type: Type, index: Id, read_only: bool) -> Id:
        """A pointer to element `index` (signed, 64 bits) of the array of scalars at a device address."""
        pointer = self.module.device_pointer(type)
        base = self.scoped((address, pointer), lambda: self.function.compute(Opcode.ConvertUToPtr, pointer, address))
        signed = self.function.compute(Opcode.Bitcast, self.module.type(Opcode.TypeInt, 64, 1), index)
        return self.function.compute(Opcode.PtrAccessChain, pointer, base, signed)

    def cell(self, op: MemoryOp, type: Type) -> Id:
        """A pointer to the cell that `op` accesses, as a `type`."""
        buffer, (index,) = op.buffer, op.indices
        if buffer.space == "global":
            address, wide = self.value(self.memory.addresses[buffer]), self.convert(self.value(index), index.type, U64)
            return self.element(address, type, wide, self.memory.is_read_only(buffer))
        assert type.is_float == self.memory.cell_type(buffer).is_float, f"{buffer.name} is swapped and added to"
        storage = StorageClass.Workgroup if buffer.space == "shared" else StorageClass.Function
        pointer = self.module.pointer(storage, self.module.scalar(type))
        narrow = self.convert(self.value(index), index.type, U32)
        return self.function.compute(Opcode.AccessChain, pointer, self.arrays[buffer], narrow)

    def declare(self, buffer: Buffer) -> None:
        type = self.module.array(self.memory.cell_type(buffer), buffer.cells)
        if buffer.space == "shared":
            self.arrays[buffer] = self.module.variable(StorageClass.Workgroup, type, f"shared{len(self.arrays)}")
        else:
            self.arrays[buffer] = self.function.variable(type)

    def memory_operands(self, buffer: Buffer) -> tuple[int, ...]:
        if buffer.space != "global":
            return ()
        return MemoryAccess.Aligned | MemoryAccess.Volatile * self.memory.is_volatile(buffer), buffer.element.size

    def load(self, op: MemoryOp) -> Id:
        type = self.memory.cell_type(op.buffer)
        loaded = self.compute(Opcode.Load, type, self.cell(op, type), *self.memory_operands(op.buffer))
        return self.bitcast(loaded, type, op.buffer.element)

    def store(self, op: MemoryOp) -> None:
        type = self.memory.cell_type(op.buffer)
        value = self.bitcast(self.value(op.operands[0]), op.buffer.element, type)
        self.function.code.add(Opcode.Store, self.cell(op, type), value, *self.memory_operands(op.buffer))

    def _atomic(self, op: MemoryOp) -> Id:
        type, element = atomic_type(op), op.buffer.element
        operands = [self.bitcast(self.value(operand), element, type) for operand in op.operands]
        return self.bitcast(self.atomic(op, type, self.cell(op, type), operands), type, element)

    def atomic(self, op: MemoryOp, type: Type, pointer: Id, operands: Sequence[Id]) -> Id:
        """The old value. The cell and the operands are already of `type`, which is a float only for an add."""
        if type.is_float:
            self.module.capabilities.add(_FLOAT_ADD_CAPABILITIES[type.bits])
            self.module.extensions.add("SPV_EXT_shader_atomic_float_add")
        elif type.bits == 64:
            self.module.capabilities.add(Capability.Int64Atomics)
        scope = self.module.number(U32, Scope.Workgroup if op.buffer.space == "shared" else self.device_scope)
        # Compare-and-swap takes an ordering for each outcome, and the new value before the expected one.
        orderings = [self.module.number(U32, MemorySemantics.Relaxed)] * len(operands)
        return self.compute(INSTRUCTIONS[type.kind][op.code], type, pointer, scope, *orderings, *reversed(operands))

    def barrier(self, orders_arguments: bool = True) -> None:
        scope = self.module.number(U32, Scope.Workgroup)
        semantics = self.module.number(U32, self.group_memory | MemorySemantics.UniformMemory * orders_arguments)
        self.function.code.add(Opcode.ControlBarrier, scope, scope, semantics)

    def _subgroup_op(self, op: Op) -> Id:
        scope, operands = self.module.number(U32, Scope.Subgroup), [self.value(arg) for arg in op.args]
        if op.code == "any":
            return self.compute(Opcode.GroupNonUniformAny, BOOL, scope, *operands)
        # The device's subgroup may be wider than the kernel's, so take the source lane's high bits from this lane.
        size, own = self.value(input_value(I32, "subgroup", 0)), self._read(BuiltIn.SubgroupLocalInvocationId)
        low = self.compute(Opcode.ISub, U32, size, self.module.number(U32, 1))
        high = self.compute(Opcode.BitwiseAnd, U32, own, self.compute(Opcode.Not, U32, low))
        lane = self.compute(Opcode.BitwiseOr, U32, high, self.compute(Opcode.BitwiseAnd, U32, operands[1], low))
        return self.shuffle(op.result.type, operands[0], lane)

    def shuffle(self, type: Type, value: Id, lane: Id) -> Id:
        return self.compute(Opcode.GroupNonUniformShuffle, type, self.module.number(U32, Scope.Subgroup), value, lane)

    # Control flow

    def _block(self, block: Block) -> list[Id]:
        known = len(self._in_scope)
        for op in block.ops:
            self._values.update(zip(op.results, self.op(op), strict=True))
        yields = [self.value(value) for value in block.yields]
        while len(self._in_scope) > known:
            self._in_scope.popitem()
        return yields

    def op(self, op: Op) -> Sequence[Id]:
        if isinstance(op, LoopOp):
            return self._loop(op)
        if isinstance(op, MemoryOp):
            if op.results:
                return [self.load(op) if op.code == "load" else self._atomic(op)]
            if op.code == "store":
                self.store(op)
            elif op.code == "declare":
                self.declare(op.buffer)
            return ()
        if op.code == "if":
            return self._branch(op)
        if op.code == "barrier":
            self.barrier()
            return ()
        if op.code in SUBGROUP_OPS:
            return [self._subgroup_op(op)]
        return [self.arithmetic(op, [self.value(arg) for arg in op.args])]

    def _branch(self, op: Op) -> list[Id]:
        function, merge = self.function, self.module.new_id()
        condition = self.value(op.args[0])
        labels = [self.module.new_id() if arm.ops or arm.yields or not k else merge for k, arm in enumerate(op.blocks)]
        function.code.add(Opcode.SelectionMerge, merge, 0)
        function.code.add(Opcode.BranchConditional, condition, *labels)
        incoming: list[list[int]] = [[] for _ in op.results]
        for label, arm in zip(labels, op.blocks, strict=True):
            if label != merge:
                function.begin(label)
                for pairs, value in zip(incoming, self._block(arm), strict=True):
                    pairs += (value, function.label)
                function.code.add(Opcode.Branch, merge)
        function.begin(merge)
        return [self.compute(Opcode.Phi, old.type, *pairs) for old, pairs in zip(op.results, incoming, strict=True)]

    def _loop(self, op: LoopOp) -> list[Id]:
        assert not op.counted, "a machine that emits SPIR-V does not keep `for`"
        function, code, nested = self.function, self.function.code, self._in_loop
        if not nested:
            self._read_inputs(op.body)
        waits = self.waits_for_the_top()
        initial = [(value.type, self.value(value)) for value in ((TRUE, *op.initial) if waits else op.initial)]
        before, (header, body, back, merge) = function.label, (self.module.new_id() for _ in range(4))
        code.add(Opcode.Branch, header)

        function.begin(header)
        phis, holes = [], []
        for type, first in initial:
            phis.append(self.compute(Opcode.Phi, type, first, before, 0, back))
            holes.append(len(code) - 2)
        enters = self.enters(phis.pop(0)) if waits else None
        self._values.update(zip(op.carried, phis, strict=True))
        code.add(Opcode.LoopMerge, merge, back, LoopControl.Unroll * (self.unrolls and bool(op.unroll)))
        if enters:
            code.add(Opcode.BranchConditional, enters, body, merge)
        else:
            code.add(Opcode.Branch, body)

        function.begin(body)
        self._in_loop = True
        go, *following = self._block(op.body)
        self._in_loop = nested
        for hole, value in zip(holes, (go, *following) if waits else following, strict=True):
            code[hole] = value
        repeats = self.compute(Opcode.LogicalOr, BOOL, waits, go) if waits else go
        code.add(Opcode.BranchConditional, repeats, back, merge)
        last = function.label
        function.begin(back)
        code.add(Opcode.Branch, header)

        function.begin(merge)
        return [
            self.compute(Opcode.Phi, result.type, value, last, *((phi, header) if waits else ()))
            for result, value, phi in zip(op.results, following, phis, strict=True)
        ]

    def waits_for_the_top(self) -> Id | None:
        """A boolean that, if true, makes loops exit from their header, not their body's end. None means false."""
        return None

    def enters(self, go: Id) -> Id:
        """For a loop that exits from its header: whether to enter the body, given the last iteration's `go`."""
        return go

    def _read_inputs(self, body: Block) -> None:
        """Hoist a loop's argument reads. A driver cannot always tell that its stores leave the argument block alone."""
        addresses = (self.memory.addresses[buffer] for buffer in body.buffers() if buffer.space == "global")
        for value in (*body.uses(), *addresses):
            if isinstance(value, Input):
                self.value(value)
