"""The properties of each kind of GPU that guide scheduling. `kcc.legalise.machine` says which ops it has."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

LEAST_SUBGROUP, MOST_SUBGROUP = 8, 32
"""Scheduled code is right for any power of two between these. A wider subgroup is used as several."""

Precision = Literal["full", "tf32", "f16", "bf16", "i8"]
"""What a product's operands are, or may be rounded to. Its sums are `i32` for `i8`, and otherwise at least `f32`."""


@dataclass(frozen=True)
class MatrixUnit:
    """An instruction that multiplies small matrices, for a subgroup of 32 or for four of them."""

    instruction: Literal["mma", "wgmma", "cooperative"]
    precision: Precision
    depth: int
    """How many terms of each sum it takes at once."""
    feature: str
    """What the device must have."""


@dataclass(frozen=True)
class FeatureLevel:
    """What the better devices of a target add for tiles. Each level gets variants of its own."""

    name: str
    shared_bytes: int
    units: tuple[MatrixUnit, ...] = ()
    copies_async: bool = False
    """It fills shared memory from global memory with no registers between."""
    adds_words: bool = False
    """One atomic adds to four floats."""

    def unit(self, precision: Precision) -> MatrixUnit | None:
        return next((unit for unit in self.units if unit.precision == precision), None)


@dataclass(frozen=True)
class Target:
    name: str
    shared_bytes: int
    """The shared memory that a group can count on."""
    registers: int
    """The 32-bit registers that the threads of a group share."""
    busy_threads: int
    """About how many threads keep the device's arithmetic busy."""
    most_threads: int
    """Enough to fill the device several times over, so that it hardly idles while the last ones end."""
    least_subgroup: int = LEAST_SUBGROUP
    sector_bytes: int = 32
    """Memory moves, and takes atomics, in aligned pieces of this size."""
    moves_words: bool = True
    """Whether it has loads and stores of up to 16 bytes."""
    levels: tuple[FeatureLevel, ...] = ()
    """Best first."""

    @property
    def baseline(self) -> FeatureLevel:
        return FeatureLevel("plain", self.shared_bytes)


_HOPPER = FeatureLevel(
    "sm_90a",
    227 << 10,
    (
        MatrixUnit("wgmma", "bf16", 16, "sm_90a"),
        MatrixUnit("wgmma", "f16", 16, "sm_90a"),
        MatrixUnit("wgmma", "tf32", 8, "sm_90a"),
        MatrixUnit("wgmma", "i8", 32, "sm_90a"),
    ),
    copies_async=True,
    adds_words=True,
)
_AMPERE = FeatureLevel(
    "sm_80",
    99 << 10,
    (
        MatrixUnit("mma", "bf16", 16, "sm_80"),
        MatrixUnit("mma", "f16", 16, "sm_80"),
        MatrixUnit("mma", "tf32", 8, "sm_80"),
        MatrixUnit("mma", "i8", 32, "sm_80"),
    ),
    copies_async=True,
)
_COOPERATIVE = FeatureLevel(
    "cooperative",
    48 << 10,
    (
        MatrixUnit("cooperative", "bf16", 16, "matrix_bf16"),
        MatrixUnit("cooperative", "f16", 16, "matrix_f16"),
        MatrixUnit("cooperative", "i8", 32, "matrix_i8"),
    ),
)

CUDA = Target("cuda", 48 << 10, 1 << 16, 1 << 16, 1 << 20, least_subgroup=32, levels=(_HOPPER, _AMPERE))
VULKAN = Target("vulkan", 32 << 10, 1 << 16, 1 << 16, 1 << 20, levels=(_COOPERATIVE,))
METAL = Target("metal", 32 << 10, 1 << 16, 1 << 14, 1 << 18, moves_words=False)
GPUS = {target.name: target for target in (CUDA, VULKAN, METAL)}
