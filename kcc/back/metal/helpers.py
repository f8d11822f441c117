"""Small MSL functions for what SPIRV-Cross prints wrongly or leaves to a compiler option.

The SPIR-V calls a stub, and the definition here takes the stub's place in the MSL. SPIRV-Cross prints a pointer
parameter as a pointer or as a reference, by its version, so a helper takes a cell of threadgroup memory either way. One
of device memory is passed as its array's address and an index. The address is made a pointer first and indexed after:
Metal has been seen to drop a store through a pointer that was made by integer arithmetic.
"""

from __future__ import annotations

from dataclasses import dataclass

from kcc.back.spirv.instructions import APPROXIMATIONS
from kcc.ir.nodes import MemoryOp
from kcc.ir.types import F32, I32, U8, U16, U32, U64, Type

_SPELLINGS = {U8: "uchar", U16: "ushort", U32: "uint", U64: "ulong", F32: "float"}
_RELAXED = "memory_order_relaxed"
_DEVICE_CELL = "ulong address, ulong index"


@dataclass(frozen=True)
class Helper:
    name: str
    definition: str


def _spelling(type: Type) -> str:
    return _SPELLINGS[type if type.is_float else type.unsigned]


def _helper(result: str, name: str, parameters: str, *lines: str) -> Helper:
    body = "".join(f"    {line}\n" for line in lines)
    return Helper(name, f"static inline {result} {name}({parameters})\n{{\n{body}}}\n")


def _float_function(code: str, variant: str) -> Helper:
    return _helper("float", f"kcc_{code}", "float x", f"return {variant}::{code}(x);")


FUNCTIONS = {
    "clz": _helper("uint", "kcc_clz", "uint x", "return clz(x);"),
    **{code: _float_function(code, "precise") for code in ("sqrt", "rsqrt")},
    **{code: _float_function(code, "fast") for code in APPROXIMATIONS},
}
"""By the code of the op that each computes."""


def atomic(op: MemoryOp, type: Type) -> Helper:
    """`type` is the cell's."""
    helper, plain = _atomic(op, type), _spelling(type)
    if op.buffer.space == "global":
        return helper
    operands = ("expected", "value") if op.code == "atomic_cas" else ("value",)
    parameters = ", ".join([f"threadgroup {plain}& place", *(f"{plain} {operand}" for operand in operands)])
    by_reference = _helper(plain, helper.name, parameters, f"return {helper.name}(&place, {', '.join(operands)});")
    return Helper(helper.name, helper.definition + by_reference.definition)


def _atomic(op: MemoryOp, type: Type) -> Helper:
    """Only a minimum or a maximum cares about the cell's sign."""
    action = op.code.removeprefix("atomic_")
    plain = _spelling(type)
    held = "int" if type is I32 and action in ("min", "max") else plain
    if op.buffer.space == "global":
        space, place, pointer = "device", _DEVICE_CELL, _device_pointer(f"atomic_{held}")
    else:
        space, place = "threadgroup", f"threadgroup {plain}* place"
        pointer = f"reinterpret_cast<threadgroup atomic_{held}*>(place)"
    name, cell = f"kcc_{space}_{action}_{held}", f"{space} atomic_{held}* cell = {pointer};"
    if action == "cas":
        return _helper(
            plain,
            name,
            f"{place}, {plain} expected, {plain} value",
            cell,
            f"{plain} found = expected;",
            "// The weak form is all there is, and it may fail although the values match.",
            f"while (!atomic_compare_exchange_weak_explicit(cell, &found, value, {_RELAXED}, {_RELAXED})",
            "       && found == expected) {}",
            "return found;",
        )
    function = "atomic_exchange_explicit" if action == "exchange" else f"atomic_fetch_{action}_explicit"
    call = (
        f"{function}(cell, value, {_RELAXED})" if held == plain else f"uint({function}(cell, int(value), {_RELAXED}))"
    )
    return _helper(plain, name, f"{place}, {plain} value", cell, f"return {call};")


def shuffle(type: Type) -> Helper:
    """SPIRV-Cross's own comes with overloads for types that kcc never shuffles, which differ between its versions."""
    plain = _spelling(type)
    return _helper(plain, f"kcc_shuffle_{plain}", f"{plain} x, uint lane", "return simd_shuffle(x, ushort(lane));")


def volatile_load(type: Type) -> Helper:
    """SPIRV-Cross ignores an access's `Volatile` operand."""
    plain = _spelling(type)
    return _helper(plain, f"kcc_load_{plain}", _DEVICE_CELL, f"return *({_device_pointer(f'volatile {plain}')});")


def volatile_store(type: Type) -> Helper:
    plain = _spelling(type)
    store = f"*({_device_pointer(f'volatile {plain}')}) = value;"
    return _helper("void", f"kcc_store_{plain}", f"{_DEVICE_CELL}, {plain} value", store)


def _device_pointer(type: str) -> str:
    return f"reinterpret_cast<device {type}*>(address) + long(index)"
