"""A step as one tape keeps it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from kcc_runtime.arrays import Array
from kcc_runtime.arrays.steps import Step
from kcc_runtime.tape.saved import Value


class Custom(Step):
    """A step from `tape.record`. It follows the work that it describes, whose writes were recorded as other steps."""

    def __init__(self, backward: Callable[[], object], reads: Sequence[Array], writes: Sequence[Array]) -> None:
        self.backward, self.arrays = backward, (*reads, *writes)
        self.views = [array._view for array in self.arrays]
        self.read, self.results = range(len(reads)), range(len(reads), len(self.views))


@dataclass(slots=True, eq=False)
class Entry:
    step: Step
    pause: object = None
    """Identifies the `pause` block that the step ran in, if any."""
    claimed: Collection[int] = ()
    """The written places whose gradients a later `Custom` step handles instead."""
    values: dict[int, Value] = field(default_factory=dict)
    """The values that the step's derivatives need, as they were before it ran, by place."""

    # Under a budget:
    replays: bool = False
    """Whether a replay reruns the step. If not, its outputs are loaded from saved values when they are next used."""
    discarded: Collection[int] = ()
    """The written places whose results a replay throws away. These too are loaded when they are next used."""
    uses: Collection[int] = ()
    """The places that must hold correct values when a replay reaches this entry."""
    loads: dict[int, Value] = field(default_factory=dict)
    """The `uses` that earlier entries of the segment do not provide, so a replay loads them from saved values."""
