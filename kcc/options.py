"""What a build is asked for. The command line's flags and the keywords of `kcc.compile` both end here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

TARGETS = ("cpu", "cuda", "vulkan", "metal")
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
    features: frozenset[str] | None = None
    """The features of the one device that will run the code, so that no variant is built that it would not pick."""
    processes: int = 1
    """How many processes may generate code. More than one forks, which only the command line can safely do."""
    widen: bool = False
    """Compile every float type as `f64`, for comparing derivatives with differences."""


def names(given: Iterable[str]) -> tuple[str, ...]:
    """Names given one by one, or with commas between them."""
    lists = [given] if isinstance(given, str) else given
    return tuple(name.strip() for listed in lists for name in listed.split(",") if name.strip())
