"""Finds the narrow types that hold a value exactly, which is what lets a matrix unit take it."""

from __future__ import annotations

from kcc.analysis.definitions import Definitions
from kcc.ir.nodes import Const, MemoryOp, Value
from kcc.ir.types import BOOL, F32, I8, I32, TYPES, U8
from kcc.target import Precision

_HALVES: tuple[Precision, ...] = ("f16", "bf16")


def exact_in(value: Value, definitions: Definitions) -> set[Precision]:
    if value.type not in (F32, I32):
        return set()
    if isinstance(value, Const):
        narrow: tuple[Precision, ...] = _HALVES if value.type is F32 else ("i8",)
        return {name for name in narrow if TYPES[name].coerce(value.value) == value.value}
    if (op := definitions.ops.get(value)) is None:
        return set()
    if op.code == "convert":
        source = op.args[0].type
        if value.type is I32:
            return {"i8"} if source in (I8, BOOL) else set()
        return set(_HALVES) if source in (I8, U8, BOOL) or exact_in(op.args[0], definitions) == {"i8"} else set()
    if op.code == "if":
        choices = [arm.yields[op.results.index(value)] for arm in op.blocks]
    elif op.code in ("min", "max", "select") or (op.code in ("neg", "abs", "detach") and value.type is F32):
        choices = list(op.args[op.code == "select" :])
    else:
        name = op.buffer.element.name if isinstance(op, MemoryOp) and op.code == "load" else op.code
        return {half for half in _HALVES if name in (half, f"round_{half}")}
    return set.intersection(*(exact_in(choice, definitions) for choice in choices))
