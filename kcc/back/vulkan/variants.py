"""Which modules to build for a dispatch, so that every device has one and a good device has a fast one.

For each schedule there is a module with native float adds, then with fewer of them, as far as that changes anything.
Last comes a portable one, which asks only for the types that the kernel itself uses, and has no subgroup op.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from kcc.back.interface import Job, Scheduled, Variant
from kcc.back.spirv.instructions import APPROXIMATIONS
from kcc.back.vulkan.emitter import DirectEmitter, PortableEmitter, VulkanEmitter
from kcc.back.vulkan.features import atomic_feature
from kcc.back.vulkan.tiles import MatrixEmitter, TileEmitter
from kcc.ir.nodes import Kernel, MemoryOp, Op
from kcc.ir.ops import SUBGROUP_OPS
from kcc.ir.types import F32
from kcc.legalise.machine import Layout, Legalised, Machine
from kcc.target import VULKAN

_F32_ADDS = frozenset({"atomic_add_f32", "shared_atomic_add_f32"})
_FLOAT_ADDS = _F32_ADDS | {"atomic_add_f64", "shared_atomic_add_f64"}
_SUBGROUPS = frozenset({"subgroups_32", "subgroups_64", "subgroups_128"})
_DIRECT = _SUBGROUPS | {"address_arithmetic", "ieee_f32", "ieee_f64"}
"""What the portable module does without."""
_FEW_BARRIERS = 32
"""With more, tuned code takes a software device far longer to compile than the plain code does."""


def _keeps(float_adds: frozenset[str], subgroups: bool, op: Op, kernel: Kernel) -> bool:
    if op.code in SUBGROUP_OPS:
        return subgroups
    if isinstance(op, MemoryOp) and op.code.startswith("atomic_"):
        if op.code == "atomic_add" and op.buffer.element.is_float:
            return atomic_feature(op) in float_adds
        # A shared array cannot be both floats to add to and bits to exchange.
        return op.buffer.element.is_integer or (op.code == "atomic_exchange" and op.buffer.space == "global")
    return op.code == "fma" or (kernel.fast and op.code in APPROXIMATIONS and op.result.type is F32)


def _legalise(scheduled: Scheduled, float_adds: frozenset[str], subgroups: bool) -> Legalised:
    keeps = partial(_keeps, float_adds, subgroups)
    return scheduled.legalise(Machine("vulkan", is_gpu=True, keeps=keeps, watches_loops=True))


def build_variants(job: Job, layout: Layout, device: frozenset[str] | None) -> Iterator[tuple[Variant, bytes]]:
    """Best first. Given a device's features, only those that it could pick."""
    files: dict[bytes, str] = {}
    for scheduled, emitter, spirv in _modules(job, layout, device):
        needs = emitter.features()
        barriers = sum(op.code == "barrier" for op in emitter.legalised.kernel.body.walk())
        if (
            scheduled.layout != "strided"
            and not job.kernel.threads
            and not scheduled.tiled
            and barriers > _FEW_BARRIERS
        ):
            needs.add("many_barriers")
        file = files.setdefault(spirv, f"vulkan/{job.symbol}.{layout}{len(files)}.spv")
        yield scheduled.variant(file, job.symbol, needs, emitter.passing), spirv


def _modules(
    job: Job, layout: Layout, device: frozenset[str] | None
) -> Iterator[tuple[Scheduled, VulkanEmitter, bytes]]:
    subgroups = job.optimise and (device is None or not device.isdisjoint(_SUBGROUPS))
    for scheduled in job.scheduled(VULKAN, layout, device=device):
        kind = DirectEmitter if not scheduled.tiled else MatrixEmitter if scheduled.tiled.features else TileEmitter
        used: set[str] | None = None
        for float_adds in (_FLOAT_ADDS, _F32_ADDS, frozenset[str]()) if device is None else (_FLOAT_ADDS & device,):
            if used is None or not used & _FLOAT_ADDS <= float_adds:
                direct = kind(_legalise(scheduled, float_adds, subgroups), job.symbol)
                spirv, used = direct.binary(), direct.features()
                suits = device is None or used & _DIRECT <= device
                if suits:
                    yield scheduled, direct, spirv
    if layout == "strided" and (device is None or not suits):
        differs = direct.features() & (_FLOAT_ADDS | _SUBGROUPS)
        code = _legalise(scheduled, frozenset(), False) if differs else direct.legalised
        portable = PortableEmitter(code, job.symbol)
        yield scheduled, portable, portable.binary()
