"""A schedule for a contraction or for a kernel with tiles, as a value."""

from __future__ import annotations

from dataclasses import dataclass, field

from kcc.analysis.contractions import Contraction
from kcc.ir.expr import Expr
from kcc.ir.nodes import Kernel
from kcc.schedule.plan import Condition
from kcc.schedule.tiles.layout import WARP
from kcc.target import FeatureLevel, Target


@dataclass(frozen=True)
class Tiling:
    level: FeatureLevel
    warps: int
    stages: int
    """How many iterations' operands a loop keeps in shared memory. With 0, a product stages its own, in slices."""
    sizes: tuple[int, ...] = ()
    """For a contraction: a tile's rows and columns, and how many terms it takes at a time."""
    moves_words: bool = True

    def __str__(self) -> str:
        sizes = [f"tile={'x'.join(map(str, self.sizes))}"] * bool(self.sizes)
        return " ".join([self.level.name, *sizes, f"warps={self.warps}", f"stages={self.stages}"])


@dataclass(frozen=True)
class TiledSchedule:
    kernel: Kernel
    target: Target
    tiling: Tiling
    features: tuple[str, ...]
    """What a device needs for its matrix units."""
    when: Condition = field(default_factory=Condition)
    contraction: Contraction | None = None

    @property
    def group_size(self) -> int:
        return WARP * self.tiling.warps

    @property
    def group_points(self) -> int:
        """The host launches one group per this many points: a group per tile, unless most tiles are nearly empty."""
        return max(self.tiling.sizes[0] * self.tiling.sizes[1] // 64, 16) if self.contraction else 1

    @property
    def groups(self) -> Expr | None:
        """How many groups have work."""
        return self.contraction.tiles(*self.tiling.sizes[:2]) if self.contraction else None

    def __str__(self) -> str:
        return "\n".join([f"when {self.when}"] * bool(self.when.bounds) + [str(self.tiling)])
