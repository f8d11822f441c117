"""Names what a module needs of a device. `docs/targets/vulkan.md` lists the names."""

from __future__ import annotations

from math import gcd

from kcc.back.spirv.emitter import Emitter
from kcc.back.spirv.grammar import Capability
from kcc.back.spirv.memory import atomic_type
from kcc.ir.nodes import Block, MemoryOp
from kcc.ir.ops import OPS
from kcc.layout import pack

_BY_CAPABILITY = {
    Capability.Float64: "f64",
    Capability.Int8: "int8",
    Capability.Int16: "int16",
    Capability.StorageBuffer8BitAccess: "storage8",
    Capability.StorageBuffer16BitAccess: "storage16",
}
# What every device has.
_BASIC_GROUP, _BASIC_SHARED_KIB = 128, 16
_BASIC_NESTING = 76
_WIDEST_SUBGROUP = 128


def atomic_feature(op: MemoryOp) -> str | None:
    """What the device needs in order to do this atomic in one instruction. On floats that can only be an add."""
    element, space = atomic_type(op), "shared_" if op.buffer.space == "shared" else ""
    if element.is_float:
        return f"{space}atomic_add_{element}"
    return f"{space}atomic64" if element.bits == 64 else None


def needed_features(emitter: Emitter) -> set[str]:
    """The device features that a module needs. Call it after the emitter has written the module."""
    body, group_size = emitter.legalised.kernel.body, emitter.legalised.group_size
    features = {name for capability, name in _BY_CAPABILITY.items() if capability in emitter.module.capabilities}
    for op in body.walk():
        if isinstance(op, MemoryOp) and OPS[op.code].effect == "atomic" and (feature := atomic_feature(op)):
            features.add(feature)
    if emitter.uses_subgroups:
        features.add(f"subgroups_{gcd(group_size, _WIDEST_SUBGROUP)}")
    if group_size > _BASIC_GROUP:
        features.add(f"group_{1 << (group_size - 1).bit_length()}")
    shared = [buffer for buffer in body.buffers() if buffer.space == "shared"]
    size = pack((buffer.cells * buffer.element.size, buffer.element.size) for buffer in shared).size
    if size > _BASIC_SHARED_KIB << 10:
        features.add(f"shared_{-(-size // (16 << 10)) * 16}k")
    if _nesting(body) > _BASIC_NESTING:
        features.add("deep_nesting")
    return features


def _nesting(block: Block) -> int:
    return max((1 + _nesting(inner) for op in block.ops for inner in op.blocks), default=0)
