"""What a build is asked for. The command line's flags and the keywords of `kcc.compile` both end here."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from kcc.tuning import Choice

TARGETS = ("cpu", "cuda", "vulkan", "metal")
CPUS = ("x86-64-v4", "x86-64-v3", "x86-64-v2", "arm64")
STAGES = ("k", "ir", "llvm", "ptx", "spvasm", "msl", "manifest")


@dataclass(frozen=True)
class Options:
    targets: tuple[str, ...] = TARGETS
    defines: Mapping[str, str] = field(default_factory=dict)
    include: tuple[str, ...] = ()
    optimise: bool = True
    fast_math: bool = False
    reorder: bool = False
    checked: bool = True
    debug: bool = False
    grad: bool = False
    forward: bool = False
    second: bool = False
    kernels: tuple[str, ...] = ()
    """The kernels to differentiate; all of them when empty."""
    wrt: tuple[str, ...] = ()
    """The read-only arrays that get a gradient; all of them when empty."""
    pullbacks: bool = True
    """Whether to build the adjoints that only frameworks use."""
    features: frozenset[str] | None = None
    """The features of the one device that will run the code, so that no variant is built that it would not pick."""
    cpus: tuple[str, ...] = ()
    """The instruction sets to build `cpu` code for; all of them when empty."""
    tuning: tuple[Choice, ...] = ()
    processes: int = 1
    """How many processes may share the work."""
    cache: bool = False
    widen: bool = False
    """Compile every float type as `f64`, for comparing derivatives with differences."""

    def deciding(self) -> Options:
        """Without those that change only how long a build takes."""
        return replace(self, processes=1, cache=False)


def caches_by_default() -> bool:
    return os.environ.get("KCC_NO_CACHE", "0") in ("", "0")


def names(given: Iterable[str]) -> tuple[str, ...]:
    """Names given one by one, or with commas between them."""
    lists = [given] if isinstance(given, str) else given
    return tuple(name.strip() for listed in lists for name in listed.split(",") if name.strip())
