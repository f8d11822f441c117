"""What every GPU with Metal 3 has, and what none has."""

from __future__ import annotations

from kcc.back.spirv.instructions import APPROXIMATIONS
from kcc.diagnostics import error
from kcc.ir.nodes import Kernel, MemoryOp, Op
from kcc.ir.ops import OPS, SUBGROUP_OPS
from kcc.ir.types import F64
from kcc.legalise.machine import Machine

NESTING = 250
"""Metal's compiler is Clang, which takes braces 256 deep."""


def _keeps(op: Op, kernel: Kernel) -> bool:
    if isinstance(op, MemoryOp) and OPS[op.code].effect == "atomic":
        adds_in_device_memory = op.code == "atomic_add" and op.buffer.space == "global"
        return op.buffer.element.is_integer or op.code == "atomic_exchange" or adds_in_device_memory
    return op.code == "fma" or op.code in SUBGROUP_OPS or (kernel.fast and op.code in APPROXIMATIONS)


def _lacks(op: Op) -> str | None:
    if any(value.type is F64 for value in (*op.args, *op.results)):
        return "f64"
    if isinstance(op, MemoryOp) and op.buffer.element is F64:
        return "f64"
    is_atomic = OPS[op.code].effect == "atomic" or op.code == "accumulate"
    if isinstance(op, MemoryOp) and is_atomic and op.buffer.element.bits == 64:
        return "64-bit atomics"
    return None


MACHINE = Machine("metal", is_gpu=True, keeps=_keeps, lacks=_lacks)


def refuse_deep_nesting(legalised: Kernel) -> None:
    level = [op for op in legalised.body.ops if op.blocks]
    for _ in range(NESTING):
        level = [inner for op in level for block in op.blocks for inner in block.ops if inner.blocks]
    if level:
        raise error(
            f"the metal target takes branches and loops only {NESTING} deep, and a `for` counts as two",
            level[0].position or legalised.position,
            "leave `metal` out of the targets with -t, or nest less deeply",
        )
