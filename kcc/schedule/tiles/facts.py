"""What lowering needs to know of each op of a kernel with tiles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from kcc.analysis.chains import leaves
from kcc.analysis.definitions import Definitions
from kcc.analysis.effects import accesses, block_effects, effects
from kcc.analysis.tiles import SCALAR, Shape, Shapes
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, LoopOp, MemoryOp, Op, ReportOp, Value
from kcc.ir.ops import OPS
from kcc.ir.types import BOOL
from kcc.schedule.bounds import accesses_in_range


class MaskedLoad(NamedTuple):
    """A load where all the conditions hold, and otherwise zero. They and its indices can be computed anywhere."""

    load: MemoryOp
    conditions: tuple[Value, ...]


class Facts:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.shapes, self.definitions = kernel, Shapes(kernel.body), Definitions(kernel.body)
        self.in_range = accesses_in_range(kernel)
        self.users: dict[Value, list[Op]] = defaultdict(list)
        """A loop or a branch uses what its blocks yield."""
        for op in kernel.body.walk():
            for value in (*op.args, *(value for block in op.blocks for value in block.yields)):
                self.users[value].append(op)
        self.order = {value: number for number, value in enumerate(self.users)}
        self._written = block_effects(kernel.body).writes
        self._lazy: dict[Op, bool] = {}
        self._recomputable: dict[Value, bool] = {}

    def shape(self, op: Op) -> Shape:
        """The shape of the cells that an op runs over."""
        inputs = () if op.code == "tile_transpose" else self.definitions.inputs(op)
        return self.shapes.joined((*inputs, *op.results))

    def is_lazy(self, op: Op) -> bool:
        """Whether the op is elementwise and has no effects, so that each cell can be computed on demand."""
        if op not in self._lazy:
            self._lazy[op] = self._is_lazy(op)
        return self._lazy[op]

    def _is_lazy(self, op: Op) -> bool:
        if op.code in ("tile_broadcast", "tile_transpose"):
            return op.code == "tile_broadcast" or self.is_recomputable(op.args[0])
        touched = effects(op)
        if touched.writes or touched.declares or touched.synchronises or touched.reads.keys() & self._written.keys():
            return False
        if any(isinstance(inner, ReportOp) for inner in Block((), (op,), ()).walk()):
            return False
        is_whole = not touched.has_loop and all(self.shapes.of(x) == self.shape(op) for x in op.results)
        return is_whole or self.shapes.control(op) != SCALAR

    def is_recomputable(self, value: Value) -> bool:
        """Whether any thread can compute any cell of the value, without data from other threads."""
        if value not in self._recomputable:
            op = self.definitions.ops.get(value)
            if self.shapes.of(value) == SCALAR or not op:
                found = self.shapes.of(value) == SCALAR or value not in self.definitions.owners
            else:
                found = self.is_lazy(op) and all(map(self.is_recomputable, self.definitions.inputs(op)))
            self._recomputable[value] = found
        return self._recomputable[value]

    def is_known_ahead(self, value: Value, loop: LoopOp) -> bool:
        """Whether a later iteration's value follows from that iteration's index alone."""
        ops = self.definitions.slice([value], lambda x: not self.definitions.is_inside(x, loop))
        inputs = {x for op in ops for x in self.definitions.inputs(op)}
        return self.is_recomputable(value) and all(map(self.is_lazy, ops)) and inputs.isdisjoint(loop.carried)

    def is_only_multiplied(self, value: Value) -> bool:
        """Whether the value is used only to compute the operands of products."""

        def passes_on(op: Op) -> bool:
            if op.code == "tile_product":
                return op.args[2] is not value
            is_passive = op.code == "tile_transpose" or (self.is_lazy(op) and self.is_recomputable(value))
            return is_passive and all(map(self.is_only_multiplied, op.results))

        return all(map(passes_on, self.users[value]))

    def compared(self, conditions: Iterable[Value]) -> list[Value] | None:
        """The rows and columns that some conditions compare with scalars, if that is all that they do."""
        found: list[Value] = []
        for leaf in (leaf for x in conditions for leaf in leaves(x, "and") if self.shapes.of(leaf) != SCALAR):
            op = self.definitions.ops.get(leaf)
            if not (op and op.code in ("lt", "le") and self._has_scalar(op) and any(map(self._is_counted, op.args))):
                return None
            found += filter(self._is_counted, op.args)
        return found

    def _has_scalar(self, op: Op) -> bool:
        return any(self.shapes.of(arg) == SCALAR for arg in op.args)

    def _is_counted(self, value: Value) -> bool:
        """Whether it is a cell's row or column, plus a scalar."""
        op = self.definitions.ops.get(value)
        if not op:
            return isinstance(value, Input) and self.shapes.of(value) != SCALAR
        if op.code == "assume" or (op.code == "convert" and value.type.is_integer and value.type.bits >= 32):
            return self._is_counted(op.args[0])
        return op.code == "add" and self._has_scalar(op) and any(map(self._is_counted, op.args))

    def masked_load(self, op: Op) -> MaskedLoad | None:
        if isinstance(op, MemoryOp):
            return MaskedLoad(op, ()) if op.code == "load" and op.buffer not in self._written else None
        if op.code != "if" or len(op.results) != 1:
            return None
        arm, other = op.blocks
        impure = [inner for inner in arm.ops if OPS[inner.code].effect != "pure"]
        is_zero = not other.ops and isinstance(other.yields[0], Const) and not other.yields[0].bits
        if not is_zero or len(impure) != 1 or impure[0].results != arm.yields:
            return None
        inner = self.masked_load(impure[0])
        return inner and MaskedLoad(inner.load, (op.args[0], *inner.conditions))

    def moves_words(self, op: MemoryOp) -> bool:
        """Whether an access may take its cells as they lie in memory, with no guard."""
        buffer = op.buffer
        is_plain = buffer.space == "global" and not buffer.packed and buffer.element is not BOOL
        return is_plain and op in self.in_range and (buffer.element.size >= 4 or buffer not in self._with_atomics)

    @cached_property
    def _with_atomics(self) -> set[Buffer]:
        return {op.buffer for op in accesses(self.kernel.body) if OPS[op.code].effect == "atomic"}

    @cached_property
    def contended(self) -> set[Buffer]:
        """The arrays in which one access may have to wait for another thread's earlier one."""
        found: dict[Buffer, list[MemoryOp]] = defaultdict(list)
        for op in accesses(self.kernel.body):
            if op.buffer in self._written and op.buffer.space == "global":
                found[op.buffer] += [op] * (1 + any(isinstance(x, LoopOp) for x, _ in self.definitions.around[op]))
        return {
            buffer
            for buffer, ops in found.items()
            if len(ops) > 1 and any(op.code != "atomic_add" or self.users[op.result] for op in ops)
        }
