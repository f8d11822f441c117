"""Checks what `kcc.legalise.machine` promises an emitter, on top of the IR's own invariants."""

from __future__ import annotations

from kcc.ir.nodes import Input, MemoryOp, Op, Value
from kcc.ir.ops import OPS, UNIT_OPS, WORD_OPS
from kcc.ir.types import BOOL, U32
from kcc.ir.verify import InvalidIR, verify
from kcc.legalise.machine import PRIMITIVES, Legalised, Machine


def verify_legalised(legalised: Legalised, machine: Machine) -> None:
    kernel = legalised.kernel

    def require(holds: bool, invariant: str, at: Op | Value) -> None:
        if not holds:
            place = at.code if isinstance(at, Op) else at
            raise InvalidIR(f"kernel {kernel.name} for {machine.name} breaks the rule that {invariant}, at {place}")

    verify(kernel)
    kinds = {"field", "group_id", "subgroup"} if machine.is_gpu else {"field", "grid", "group_id"}
    kinds |= {"local_id"} if machine.is_gpu or kernel.threads else set()
    fields = {offset: field.type for field, offset in legalised.block.offsets.items()}
    for value in kernel.body.uses():
        if isinstance(value, Input):
            require(value.kind in kinds, "an input is one that the machine has", value)
            require(value.kind != "field" or fields.get(value.number) is value.type, "a field is in the block", value)
    bound = set()
    for op in kernel.body.walk():
        require(
            op.code in PRIMITIVES or op.code in WORD_OPS or op.code in UNIT_OPS or machine.keeps(op, kernel),
            "each op is primitive or kept",
            op,
        )
        if op.code == "convert":
            require(BOOL not in (op.args[0].type, op.result.type), "convert is between numbers", op)
        elif op.code in ("popcount", "clz"):
            require(op.args[0].type is U32, "bits are counted in a u32", op)
        elif isinstance(op, MemoryOp):
            buffer, element = op.buffer, op.buffer.element
            if op.code == "bind":
                bound.add(buffer)
            require(buffer.space != "global" or buffer in bound, "a global buffer is bound before its use", op)
            require(len(buffer.shape) == 1, "a buffer has one axis", op)
            require(not buffer.guarded and not buffer.wraps, "a buffer is neither guarded nor wrapping", op)
            require(element is not BOOL and element.computed is element, "elements are integers, f32 or f64", op)
            narrow = buffer.space == "global" and OPS[op.code].effect != "atomic"
            require(narrow or element.bits >= 32, "atomics, and shared and local cells, have 32 or 64 bits", op)
