"""The instruction sets that CPU code is built for, and which layouts each gets."""

from __future__ import annotations

from dataclasses import dataclass

from kcc.back.cpu.division import is_kept_division
from kcc.back.llvm.toolchain import Target
from kcc.ir.nodes import Kernel, Op
from kcc.ir.ops import OPS
from kcc.ir.types import F32
from kcc.legalise.machine import Layout, Machine

ATTRIBUTES = 'nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm"'
"""For every function: the image has no unwind table, and nothing to link `memset` or a stack probe against."""


def _keeps(op: Op, kernel: Kernel) -> bool:
    if is_kept_division(op):
        return True
    return op.code in ("for", "fault", "accumulate", "copysign") or OPS[op.code].effect in ("atomic", "group")


def _keeps_with_fma(op: Op, kernel: Kernel) -> bool:
    if op.code in ("pack_f16", "round_f16"):
        return op.args[0].type is F32
    return op.code in ("fma", "unpack_f16") or _keeps(op, kernel)


_WITHOUT_FMA, _WITH_FMA = Machine("cpu", False, _keeps), Machine("cpu", False, _keeps_with_fma)


@dataclass(frozen=True)
class Isa:
    name: str
    """The feature that a device needs, and the name of the image."""
    target: Target
    lanes: int
    layouts: tuple[Layout, ...]
    """The layouts to build. `strided` stands for a dispatch's last layout, even if that is its only one."""
    fused: bool = True
    masked_loads: int = 0
    """The narrowest element, in bytes, that it can load, gather and store under a mask; 0 if none."""
    masked_stores: bool = False
    """It scatters too, and a masked store is as quick as a plain one."""

    @property
    def machine(self) -> Machine:
        return _WITH_FMA if self.fused else _WITHOUT_FMA

    @property
    def registers(self) -> int:
        """How many vector registers it has."""
        return 16 if self.is_x86 and self.lanes < 16 else 32

    @property
    def is_x86(self) -> bool:
        return self.target.triple == _X86


_X86, _ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"

# Best first. A device with AVX-512 runs its strided launches with AVX2, which rounds the same.
ISAS = (
    Isa("x86-64-v4", Target(_X86, "x86-64-v4", "-prefer-256-bit"), 16, ("dense",), masked_loads=4, masked_stores=True),
    Isa("x86-64-v3", Target(_X86, "x86-64-v3", "+fast-gather"), 8, ("dense", "strided"), masked_loads=4),
    Isa("x86-64-v2", Target(_X86, "x86-64-v2"), 4, ("strided",), fused=False),
    # Apple's systems keep x18 for themselves.
    Isa("arm64", Target(_ARM, "generic", "+neon,+reserve-x18"), 4, ("dense", "strided")),
)
