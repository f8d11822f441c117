"""What lowered tiles add to a module: wide accesses, and cooperative matrices."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from kcc.back.spirv.grammar import (
    Capability,
    CooperativeMatrixLayout,
    CooperativeMatrixOperands,
    CooperativeMatrixUse,
    FPEncoding,
    MemoryAccess,
    MemorySemantics,
    Opcode,
    Scope,
    StorageClass,
)
from kcc.back.spirv.module import Id
from kcc.back.vulkan.emitter import DirectEmitter
from kcc.ir.fold import split_constant
from kcc.ir.nodes import Buffer, Const, MemoryOp, Op, TileOp, Value, input_value
from kcc.ir.ops import SQUARE_PITCH, WORD_OPS
from kcc.ir.types import TYPES, U32, U64, Type
from kcc.legalise.machine import Legalised
from kcc.target import Precision

_SIDE = 16
_SHARED = MemoryAccess.NonPrivatePointer


class TileEmitter(DirectEmitter):
    """Tiles pass through shared memory that is an array of 16-byte vectors, which tells a driver its alignment."""

    unrolls = True

    def __init__(self, legalised: Legalised, entry: str) -> None:
        super().__init__(legalised, entry)
        words = (op for op in legalised.kernel.body.walk() if isinstance(op, MemoryOp) and op.code in WORD_OPS)
        self._tiles = next((op.buffer for op in words if op.buffer.space == "shared"), None)

    def _number(self, number: int) -> Id:
        return self.module.number(U32, number)

    def _vector(self, count: int) -> Id:
        word = self.module.scalar(U32)
        return self.module.type(Opcode.TypeVector, word, count) if count > 1 else word

    def declare(self, buffer: Buffer) -> None:
        if buffer is not self._tiles:
            super().declare(buffer)
            return
        type = self.module.type(Opcode.TypeArray, self._vector(4), self._number(buffer.cells // 4))
        self.arrays[buffer] = self.module.variable(StorageClass.Workgroup, type, "tiles")

    def shared(self, word: Id, skipped: int, count: int) -> list[Id]:
        """Pointers to `count` words at `word` plus the constant `skipped`: one each, or one vector pointer for four."""
        assert self._tiles is not None
        word = self._plus(word, skipped % 4)
        vector = self._plus(self.compute(Opcode.ShiftRightArithmetic, U32, word, self._number(2)), skipped // 4)
        places = [[vector]]
        if count < 4:
            first = self.compute(Opcode.BitwiseAnd, U32, word, self._number(4 - count))
            places = [[vector, self._plus(first, k)] for k in range(count)]
        type = self.module.pointer(StorageClass.Workgroup, self._vector(4 if count == 4 else 1))
        return [self.function.compute(Opcode.AccessChain, type, self.arrays[self._tiles], *each) for each in places]

    def _plus(self, value: Id, number: int) -> Id:
        return self.compute(Opcode.IAdd, U32, value, self._number(number)) if number else value

    def _split(self, index: Value) -> tuple[Id, int]:
        root, skipped = split_constant(index)
        return (self.value(root), skipped) if skipped > 0 else (self.value(index), 0)

    def cell(self, op: MemoryOp, type: Type) -> Id:
        return self.shared(*self._split(op.indices[0]), 1)[0] if op.buffer is self._tiles else super().cell(op, type)

    def _address(self, op: MemoryOp) -> Id:
        (index,), size = op.indices, op.buffer.element.size
        if op.buffer is self._tiles:
            return self.compute(Opcode.IMul, U32, self.value(index), self._number(size))
        offset = self.compute(
            Opcode.IMul, U64, self.convert(self.value(index), index.type, U64), self.module.number(U64, size)
        )
        return self.compute(Opcode.IAdd, U64, self.value(self.memory.addresses[op.buffer]), offset)

    def _pieces(self, op: MemoryOp, count: int) -> list[tuple[Id, int, tuple[int, ...]]]:
        """Splits an access of `count` words into pieces, each a pointer, a word count and the memory operands."""
        flags = self.memory_operands(op.buffer)
        if op.buffer is not self._tiles:
            pointer = self.words_at(self._address(op), self._vector(count), self.memory.is_read_only(op.buffer))
            return [(pointer, count, (flags[0], 4 * count))]
        return [(x, 4 if count == 4 else 1, flags) for x in self.shared(*self._split(op.indices[0]), count)]

    def op(self, op: Op) -> Sequence[Id]:
        if op.code in ("barrier", "order_arguments"):
            self.barrier(orders_arguments=op.code != "barrier" or not self._tiles)
            return ()
        if not isinstance(op, MemoryOp) or op.code not in WORD_OPS:
            return super().op(op)
        if op.code == "address":
            return [self._address(op)]
        if op.code == "load_words":
            return self._load_words(op)
        words = [self.value(operand) for operand in op.operands]
        for number, (pointer, count, flags) in enumerate(self._pieces(op, len(words))):
            whole = (
                self.function.compute(Opcode.CompositeConstruct, self._vector(count), *words)
                if count > 1
                else words[number]
            )
            self.function.code.add(Opcode.Store, pointer, whole, *flags)
        return ()

    def _load_words(self, op: MemoryOp) -> list[Id]:
        (cells,), element = op.operands, op.buffer.element
        if isinstance(cells, Const) and cells.value * element.size < 4:
            return [self.convert(self.load(op), element.unsigned, U32)]
        words = []
        for pointer, count, flags in self._pieces(op, len(op.results)):
            whole = self.function.compute(Opcode.Load, self._vector(count), pointer, *flags)
            words += (
                [self.compute(Opcode.CompositeExtract, U32, whole, k) for k in range(count)] if count > 1 else [whole]
            )
        return words


class MatrixEmitter(TileEmitter):
    """Cooperative matrices need Vulkan's own memory model, where a barrier orders only the accesses that ask."""

    device_scope = Scope.QueueFamily
    group_memory = TileEmitter.group_memory | MemorySemantics.MakeAvailable | MemorySemantics.MakeVisible

    def __init__(self, legalised: Legalised, entry: str) -> None:
        super().__init__(legalised, entry)
        self.module.capabilities |= {Capability.CooperativeMatrixKHR, Capability.VulkanMemoryModel}
        self.module.extensions.add("SPV_KHR_cooperative_matrix")

    def memory_operands(self, buffer: Buffer) -> tuple[int, ...]:
        flags, *alignment = super().memory_operands(buffer) or (0,)
        is_private = buffer.space == "local" or (buffer.space == "global" and self.memory.is_read_only(buffer))
        return flags | MemoryAccess.NonPrivatePointer * (not is_private), *alignment

    def op(self, op: Op) -> Sequence[Id]:
        if not isinstance(op, TileOp) or not op.results:
            return super().op(op)
        return self._product(op) if op.code == "cooperative_product" else self._cells(op)

    def _component(self, precision: Precision) -> Id:
        module = self.module
        if precision == "bf16":
            module.capabilities |= {Capability.BFloat16TypeKHR, Capability.BFloat16CooperativeMatrixKHR}
            module.extensions.add("SPV_KHR_bfloat16")
            return module.type(Opcode.TypeFloat, 16, FPEncoding.BFloat16KHR)
        module.capabilities |= {Capability.Float16} if precision == "f16" else set()
        return module.scalar(TYPES[precision])

    def _word(self, address: Value) -> Id:
        return self.compute(Opcode.ShiftRightLogical, U32, self.value(address), self._number(2))

    def _load(self, op: TileOp, side: int, word: Id, pitch: int, is_transposed: int) -> Id:
        shape = (op.sizes[2], _SIDE) if side else (_SIDE, op.sizes[2])
        type = self.module.matrix(self._component(op.precision), *shape, CooperativeMatrixUse(side))
        layout = self._number(CooperativeMatrixLayout(side ^ is_transposed)), self._number(pitch // 16)
        return self.function.compute(Opcode.CooperativeMatrixLoadKHR, type, *self.shared(word, 0, 4), *layout, _SHARED)

    def _from_words(self, op: TileOp, square: Value, words: Sequence[Value]) -> Id:
        pitch, start = SQUARE_PITCH // 2, self._word(square)
        own = self._own_word(start, pitch, 1)
        for word, skipped in zip(words, (0, 8 * pitch, 4, 8 * pitch + 4), strict=True):
            self.function.code.add(Opcode.Store, *self.shared(own, skipped, 1), self.value(word), _SHARED)
        self._subgroup_barrier()
        matrix = self._load(op, 0, start, 4 * pitch, False)
        self._subgroup_barrier()
        return matrix

    def _product(self, op: TileOp) -> list[Id]:
        rows, columns, _, *panels = op.sizes
        first, *words = left = op.args[(rows + 1) * columns :]
        if panels[0]:
            lefts = [self._load(op, 0, self._word(address), *panels[:2]) for address in left]
        else:
            lefts = [self._from_words(op, first, words[4 * row : 4 * row + 4]) for row in range(rows)]
        rights = [self._load(op, 1, self._word(x), *panels[2:]) for x in op.args[rows * columns :][:columns]]
        signs = [sum(CooperativeMatrixOperands)] * (op.precision == "i8")
        return [
            self.compute(Opcode.CooperativeMatrixMulAddKHR, sums.type, *pair, self.value(sums), *signs)
            for sums, pair in zip(op.args, product(lefts, rights), strict=False)
        ]

    def _subgroup_barrier(self) -> None:
        scope = self._number(Scope.Subgroup)
        self.function.code.add(Opcode.ControlBarrier, scope, scope, self._number(self.group_memory))

    def _own_word(self, start: Id, pitch: int, run: int) -> Id:
        """The index of this lane's first word in a matrix of 8 rows, where four lanes share each row."""
        thread = self.value(input_value(U32, "local_id", 0))
        for mask, factor in ((28, pitch // 4), (3, run)):
            part = self.compute(Opcode.BitwiseAnd, U32, thread, self._number(mask))
            start = self.compute(Opcode.IAdd, U32, start, self.compute(Opcode.IMul, U32, part, self._number(factor)))
        return start

    def _cells(self, op: TileOp) -> list[Id]:
        start, code = self._word(op.args[1]), self.function.code
        layout = self._number(CooperativeMatrixLayout.RowMajorKHR), self._number(SQUARE_PITCH // 4)
        code.add(Opcode.CooperativeMatrixStoreKHR, *self.shared(start, 0, 4), self.value(op.args[0]), *layout, _SHARED)
        self._subgroup_barrier()
        own = self._own_word(start, SQUARE_PITCH, 2)
        pointers = (x for half in (0, 8) for row in (0, 8) for x in self.shared(own, row * SQUARE_PITCH + half, 2))
        cells = [self.bitcast(self.compute(Opcode.Load, U32, x, _SHARED), U32, op.result.type) for x in pointers]
        self._subgroup_barrier()
        return cells
