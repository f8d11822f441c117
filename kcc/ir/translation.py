"""A file's kernels and programs once they are differentiated and optimised, before any target sees them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from kcc.ir.host import Detail, HostEntry, HostOp, Use
from kcc.ir.nodes import Block, Buffer, Kernel, Value, View
from kcc.ir.program import Entry, Program, Signature, Unit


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
    """A version of the adjoint for frameworks, which need only the gradients of read-only arguments."""
    fresh: frozenset[Buffer] = frozenset()
    """What `forward` and the pullback fill without reading it."""
    targets: tuple[str, ...] = ()

    @property
    def packaged(self) -> Mapping[str, Program]:
        return {**self.programs, "pullback": self.pullback} if self.pullback else self.programs


@dataclass(frozen=True)
class Script:
    """What the host does for a program, or for one of its derivatives."""

    body: Block
    buffers: Mapping[Value, Buffer]
    """The buffer of each array parameter. A table parameter, which `record` fills for `reverse`, has none."""
    written: frozenset[Value]


@dataclass(frozen=True)
class Compiled:
    entry: HostEntry
    scripts: Mapping[str, Script]
    """Keyed like a kernel's programs. An adjoint also has its two halves here, `record` and `reverse`."""
    differentiates: tuple[str, ...]
    order_dependent: bool
    uses: Mapping[View, Use]
    numbers: Mapping[Entry, int] = field(default_factory=dict)
    """The place of each kernel that it launches, among the package's own and then its private ones."""

    def launches(self) -> Iterator[Detail]:
        ops = (op for script in self.scripts.values() for op in script.body.walk())
        return (op.detail for op in ops if isinstance(op, HostOp) and op.code == "launch")


@dataclass(frozen=True)
class Translation:
    unit: Unit
    kernels: tuple[Translated, ...]
    programs: tuple[Compiled, ...] = ()
    private: tuple[Translated, ...] = ()
    """The kernels that only programs launch."""

    @property
    def all_kernels(self) -> tuple[Translated, ...]:
        return self.kernels + self.private

    @property
    def public(self) -> list[Translated | Compiled]:
        """One for each of the unit's entries."""
        kernels, programs = iter(self.kernels), iter(self.programs)
        return [next(kernels) if isinstance(entry, Entry) else next(programs) for entry in self.unit.entries]
