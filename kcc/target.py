"""What a kind of GPU is, as far as choosing a schedule goes. `kcc.legalise.machine` says which ops it has."""

from __future__ import annotations

from dataclasses import dataclass

LEAST_SUBGROUP, MOST_SUBGROUP = 8, 32
"""Scheduled code is right for any power of two between these. A wider subgroup is used as several."""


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


CUDA = Target(
    "cuda", shared_bytes=48 << 10, registers=1 << 16, busy_threads=1 << 16, most_threads=1 << 20, least_subgroup=32
)
VULKAN = Target("vulkan", shared_bytes=32 << 10, registers=1 << 16, busy_threads=1 << 16, most_threads=1 << 20)
METAL = Target("metal", shared_bytes=32 << 10, registers=1 << 16, busy_threads=1 << 14, most_threads=1 << 18)
GPUS = {target.name: target for target in (CUDA, VULKAN, METAL)}
