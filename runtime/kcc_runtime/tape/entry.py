"""A step as one tape keeps it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from kcc_runtime.arrays import Array
from kcc_runtime.arrays.steps import Step
from kcc_runtime.tape.saved import Value


class Custom(Step):
    """A hand-written step. It stands after its work, whose writes were steps of their own."""

    def __init__(self, backward: Callable[[], object], reads: Sequence[Array], writes: Sequence[Array]) -> None:
        self.backward, self.arrays = backward, (*reads, *writes)
        self.views = [array._view for array in self.arrays]
        self.read, self.results = range(len(reads)), range(len(reads), len(self.views))


@dataclass(slots=True, eq=False)
class Entry:
    step: Step
    pause: object = None
    """Stands for the `pause` block that it ran in, if any."""
    claimed: Collection[int] = ()
    """The written places whose gradients a later hand-written step answers for."""
    values: dict[int, Value] = field(default_factory=dict)
    """What its derivatives need, from before it ran."""

    # Under a budget:
    replays: bool = False
    """A replay runs it again. Otherwise whatever it wrote is loaded when it is next used."""
    discarded: Collection[int] = ()
    """The written places of which that is so although it replays."""
    uses: Collection[int] = ()
    """The places that a replay must have right before it."""
    loads: dict[int, Value] = field(default_factory=dict)
    """Those of them that a replay cannot have from the earlier entries of its segment."""
