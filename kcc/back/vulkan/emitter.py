"""What Vulkan's modules add to plain SPIR-V.

Two specialisation constants tell a module about its device, which saves building a variant for each answer. The
driver's compiler folds them, and their defaults are right on any device.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

from kcc.back.spirv.emitter import Emitter
from kcc.back.spirv.grammar import Capability, Decoration, ExecutionMode, Glsl, MemoryAccess, Opcode, StorageClass
from kcc.back.spirv.instructions import INSTRUCTIONS
from kcc.back.spirv.module import Id
from kcc.back.vulkan.features import needed_features
from kcc.ir.nodes import Const, MemoryOp, Op, Value, input_value
from kcc.ir.types import BOOL, F32, F64, I64, U32, U64, Type
from kcc.layout import STATUS
from kcc.legalise.machine import WideLoad

LAVAPIPE, FUSES = 0, 1


class VulkanEmitter(Emitter):
    """What the portable and the direct module share."""

    def features(self) -> set[str]:
        return needed_features(self)

    def _device_trait(self, number: int, default: bool) -> Id:
        opcode = Opcode.SpecConstantTrue if default else Opcode.SpecConstantFalse
        constant = self.module.declare(opcode, self.module.scalar(BOOL))
        self.module.decorate(constant, Decoration.SpecId, number)
        return constant

    @cached_property
    def _fuses(self) -> Id:
        return self._device_trait(FUSES, False)

    @cached_property
    def _is_lavapipe(self) -> Id:
        return self._device_trait(LAVAPIPE, True)

    def _unseen_truth(self) -> Id:
        """True, though no compiler can tell. It comes from a push constant, since lavapipe reuses a load in a loop's
        header after the loop, where it is zero for each thread that left early."""
        is_pushed = self.passing == "inline"
        address = self.value(self.legalised.block.read(STATUS)) if is_pushed else self.block_address()
        return self.compute(Opcode.INotEqual, BOOL, address, self.module.number(U64, 0))

    def waits_for_the_top(self) -> Id:
        """lavapipe goes on computing for a thread that has left a loop, and protects only what the header carries."""
        return self._is_lavapipe

    def enters(self, go: Id) -> Id:
        """On lavapipe, hide `go` from the optimiser, and keep padding lanes out of the loop.

        lavapipe cuts long loops short. An optimiser that takes `go` to be false after a loop would drop the report of
        that. The lanes that pad a small group load zeros, and could loop until they use up the iteration limit.
        """
        size, none = (self.module.number(U32, count) for count in (self.legalised.group_size, 0))
        threads = self.compute(Opcode.Select, U32, self._unseen_truth(), size, none)
        is_thread = self.compute(Opcode.ULessThan, BOOL, self.value(input_value(U32, "local_id", 0)), threads)
        hidden = self.compute(Opcode.LogicalAnd, BOOL, go, is_thread)
        return self.compute(Opcode.Select, BOOL, self._is_lavapipe, hidden, self.module.number(BOOL, True))

    def value(self, value: Value) -> Id:
        if isinstance(value, Const) and value.type.is_float and value.bits == 0:
            return self.scoped(value, lambda: self._zero(value.type))
        return super().value(value)

    def _zero(self, type: Type) -> Id:
        """A zero hidden from lavapipe's optimiser, which folds `INF * 0` to zero and `1 / 0` to anything."""
        zero = self.module.number(type, 0)
        hidden = self.compute(Opcode.Select, type, self._unseen_truth(), zero, self.module.number(type, math.nan))
        return self.compute(Opcode.Select, type, self._is_lavapipe, hidden, zero)

    def arithmetic(self, op: Op, args: Sequence[Id]) -> Id:
        if op.code in ("trunc", "round") and op.result.type is F64:
            return self._whole(op.code, args[0])
        if op.code in ("lt", "le") and op.args[0].type is I64:
            return self._compare_wide(op.code, args)
        result = super().arithmetic(op, args)
        if op.code in ("div", "sqrt") and not self.legalised.kernel.fast:
            return self._corrected(op, args, result)
        return result

    def _compare_wide(self, code: str, args: Sequence[Id]) -> Id:
        """As unsigned numbers, since Mesa gets a widened `i32` wrong in a signed comparison with a constant."""
        biased = [self.compute(Opcode.BitwiseXor, U64, arg, self.module.constant(U64, 1 << 63)) for arg in args]
        return self.compute(INSTRUCTIONS["unsigned"][code], BOOL, *biased)

    def _whole(self, code: str, x: Id) -> Id:
        """lavapipe's own `Trunc` and `RoundEven` are wrong for `f64`."""
        size = self.compute(Glsl.FAbs, F64, x)
        if code == "trunc":
            whole = self.compute(Glsl.Floor, F64, size)
        else:
            unit = self.module.number(F64, 2.0**52)  # from here on, every `f64` is whole
            raised = self.exact(self.compute(Opcode.FAdd, F64, size, unit))
            nearest = self.exact(self.compute(Opcode.FSub, F64, raised, unit))
            whole = self.compute(Opcode.Select, F64, self.compute(Opcode.FOrdLessThan, BOOL, size, unit), nearest, size)
        sign = self.compute(Opcode.BitwiseAnd, U64, self.bitcast(x, F64, U64), self.module.constant(U64, 1 << 63))
        return self.bitcast(self.compute(Opcode.BitwiseOr, U64, self.bitcast(whole, F64, U64), sign), U64, F64)

    def _corrected(self, op: Op, args: Sequence[Id], estimate: Id) -> Id:
        """Vulkan lets a quotient or a root be a few ulp out. One Newton step on the exact residual corrects it."""
        type = op.result.type

        def exact(instruction: Opcode | Glsl, *operands: Id) -> Id:
            return self.exact(self.compute(instruction, type, *operands))

        if op.code == "div":
            factor, slope = args[1], exact(Opcode.FDiv, self.module.number(type, 1), args[1])
        else:
            inverse = self.compute(Glsl.InverseSqrt, type, args[0])
            factor, slope = estimate, exact(Opcode.FMul, inverse, self.module.number(type, 0.5))
        residual = exact(Glsl.Fma, exact(Opcode.FNegate, estimate), factor, args[0])
        better = exact(Glsl.Fma, residual, slope, estimate)
        # The step would spoil an infinity, and the sign of a zero.
        size = self.compute(Glsl.FAbs, type, better)
        usable = self._fuses
        for low, high in ((self.module.number(type, 0), size), (size, self.module.number(type, math.inf))):
            usable = self.compute(Opcode.LogicalAnd, BOOL, usable, self.compute(Opcode.FOrdLessThan, BOOL, low, high))
        return self.compute(Opcode.Select, type, usable, better, estimate)


class PortableEmitter(VulkanEmitter):
    """Writes a module that MoltenVK can translate."""

    def load(self, op: MemoryOp) -> Id:
        """SPIRV-Cross prints a load through an address where its value is used, even after a store to the same cell.

        It leaves a store to a variable in its place, and any driver's compiler removes that.
        """
        loaded, type = super().load(op), op.buffer.element
        if op.buffer.space != "global" or self.memory.is_read_only(op.buffer):
            return loaded
        variable = self.function.variable(self.module.scalar(type))
        self.function.code.add(Opcode.Store, variable, loaded)
        return self.compute(Opcode.Load, type, variable)


class DirectEmitter(VulkanEmitter):
    """Works out each cell's address itself, and asks the device to keep NaN, infinities and signed zeros."""

    @cached_property
    def _cell_types(self) -> dict[tuple[Type, bool], Id]:
        return {}

    def load(self, op: MemoryOp) -> Id:
        if not (wide := self.legalised.wide_loads.get(op)):
            return super().load(op)
        words = self.scoped(wide.first, lambda: self._load_wide(op, wide))
        return self.compute(Opcode.CompositeExtract, op.buffer.element, words, wide.word)

    def _load_wide(self, op: MemoryOp, wide: WideLoad) -> Id:
        module, (index,) = self.module, op.indices
        type = module.type(Opcode.TypeVector, module.scalar(op.buffer.element), wide.words)
        cells = self.convert(self.value(index), index.type, U64)
        offset = self.compute(Opcode.IMul, U64, cells, module.number(U64, 4))
        place = self.compute(Opcode.IAdd, U64, self.value(self.memory.addresses[op.buffer]), offset)
        if wide.word:
            place = self.compute(Opcode.ISub, U64, place, module.number(U64, 4 * wide.word))
        return self.function.compute(
            Opcode.Load, type, self.words_at(place, type, True), MemoryAccess.Aligned, 4 * wide.words
        )

    @cached_property
    def _wide_types(self) -> dict[tuple[Id, bool], Id]:
        return {}

    def words_at(self, address: Id, type: Id, read_only: bool) -> Id:
        module, device = self.module, StorageClass.PhysicalStorageBuffer
        if (type, read_only) not in self._wide_types:
            self._wide_types[type, read_only] = module.pointer(device, module.block("words", [(type, 0)], read_only))
        struct = self.function.compute(Opcode.ConvertUToPtr, self._wide_types[type, read_only], address)
        pointer = module.device_pointer(U32) if type == module.scalar(U32) else module.pointer(device, type)
        return self.function.compute(Opcode.AccessChain, pointer, struct, module.number(U32, 0))

    def element(self, address: Id, type: Type, index: Id, read_only: bool) -> Id:
        # A Vulkan driver may scale an access chain's index in 32 bits, which is wrong past 4 GiB and below zero.
        offset = self.compute(Opcode.IMul, U64, index, self.module.number(U64, type.size))
        if (type, read_only) not in self._cell_types:
            struct = self.module.block(f"{'read' if read_only else 'cell'}_{type}", [(type, 0)], read_only)
            self._cell_types[type, read_only] = self.module.pointer(StorageClass.PhysicalStorageBuffer, struct)
        place = self.compute(Opcode.IAdd, U64, address, offset)
        cell = self.function.compute(Opcode.ConvertUToPtr, self._cell_types[type, read_only], place)
        first = self.module.number(U32, 0)
        return self.function.compute(Opcode.AccessChain, self.module.device_pointer(type), cell, first)

    def _float_types(self) -> list[Type]:
        return [type for type in (F32, F64) if self.module.has_type(Opcode.TypeFloat, type.bits)]

    def execution_modes(self) -> list[tuple[ExecutionMode, *tuple[int, ...]]]:
        modes = super().execution_modes()
        for type in self._float_types():
            self.module.capabilities.add(Capability.SignedZeroInfNanPreserve)
            modes.append((ExecutionMode.SignedZeroInfNanPreserve, type.bits))
        return modes

    def features(self) -> set[str]:
        return super().features() | {"address_arithmetic", *(f"ieee_{type}" for type in self._float_types())}
