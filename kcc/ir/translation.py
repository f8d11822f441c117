"""A file's kernels once they are differentiated and optimised, before any target sees them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from kcc.ir.nodes import Buffer, Kernel
from kcc.ir.program import Program, Signature, Unit


@dataclass(frozen=True)
class Translated:
    signature: Signature
    kernel: Kernel
    """What the programs were made from."""
    programs: Mapping[str, Program]
    """`forward`, and those of `adjoint`, `tangent` and `second` that were asked for."""
    differentiates: tuple[str, ...]
    order_dependent: bool
    pullback: Program | None = None
    """The adjoint again, for frameworks."""
    fresh: frozenset[Buffer] = frozenset()
    """What `forward` and the pullback fill without reading it."""

    @property
    def packaged(self) -> Mapping[str, Program]:
        return {**self.programs, "pullback": self.pullback} if self.pullback else self.programs


@dataclass(frozen=True)
class Translation:
    unit: Unit
    kernels: tuple[Translated, ...]
