"""Detects the processor's features through NumPy, which also checks which registers the system saves."""

from __future__ import annotations

import platform
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

# Each level needs those before it. NumPy's older releases do not report the bit-manipulation sets, which every
# processor with the rest of `x86-64-v3` has.
_X86_LEVELS = {
    "x86-64-v2": ("SSSE3", "SSE41", "SSE42", "POPCNT"),
    "x86-64-v3": ("AVX", "AVX2", "FMA3", "F16C"),
    "x86-64-v4": ("AVX512F", "AVX512BW", "AVX512CD", "AVX512DQ", "AVX512VL"),
}


def processor_features() -> frozenset[str]:
    """The instruction sets whose images this processor can run."""
    machine = platform.machine().lower()
    if sys.maxsize < 1 << 32:
        return frozenset()
    if machine in ("aarch64", "arm64"):
        return frozenset({"arm64"})
    has = import_module("numpy._core._multiarray_umath").__cpu_features__
    levels = []
    for level, needs in _X86_LEVELS.items():
        if not all(has.get(name) for name in needs):
            break
        levels.append(level)
    return frozenset(levels)


def processor_name() -> str:
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()
