"""Activity analysis: how gradients pass through each step.

Going forward, memory is active if it may depend on an array that requires a gradient. Going back, it is reached if it
may have a gradient. A step needs its adjoint run, or can be refused, only if it lies between the two.
Both sets track a view by its whole byte range, so they may be too large. That costs work but never loses a gradient.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from kcc_runtime.arrays.steps import Linear, Opaque
from kcc_runtime.kernel.overload import Launch
from kcc_runtime.launch.signature import Binding
from kcc_runtime.memory.overlap import Spans
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.tape.entry import Custom, Entry


class Flow(NamedTuple):
    """How gradients pass through one step. A place is an index into the step's `views`."""

    cut: Sequence[int] = ()
    """Overwritten with constants, so their gradients are zeroed at this step."""
    outputs: Sequence[int] = ()
    """A gradient in any of these passes through the step."""
    inputs: Sequence[int] = ()
    """The gradient may pass into these, and into the outputs' earlier contents."""
    refusal: str | None = None
    """Why no gradient can pass, worded to follow "the gradient would have to pass through"."""
    needed: Collection[int] = ()
    """The step's derivatives read the values of these."""

    @property
    def with_gradients(self) -> tuple[int, ...]:
        return (*self.cut, *self.outputs, *self.inputs)


class Activity(Spans):
    def __init__(self) -> None:
        super().__init__()
        self._known: dict[tuple[Binding, tuple[bool, ...], bool], Flow] = {}

    def advance(self, entry: Entry) -> Flow:
        step = entry.step
        views = step.views
        active = tuple(map(self.touches, views))
        if not isinstance(step, Launch):
            flow = _flow(entry, active)
        elif (known := self._known.get(key := (step.binding, active, entry.pause is not None))) is None:
            flow = _launch_flow(
                step, [at for at, view in enumerate(views) if active[at] and view.layout.has_floats], key[2]
            )
            flow = self._known[key] = flow._replace(needed=_needed(step, flow))
        else:
            flow = known
        if entry.claimed:
            cut, outputs = ([each for each in places if each not in entry.claimed] for places in flow[:2])
            flow = flow._replace(cut=cut, outputs=outputs)
        for place in flow.cut:
            if views[place].layout.solid:
                self.remove(views[place])
        for place in flow.outputs:
            self.add(views[place])
        return flow


def _flow(entry: Entry, touched: Sequence[bool]) -> Flow:
    step = entry.step
    floats = [place for place, view in enumerate(step.views) if view.layout.has_floats]
    if isinstance(step, Custom):
        outputs, inputs = ([place for place in floats if place in some] for some in (step.results, step.read))
        return Flow((), outputs, inputs, needed=range(len(step.views)))
    if not (active := [place for place in floats if touched[place]]):
        return Flow()
    overwritten = [place for place in active if place in step.written]
    if isinstance(step, Opaque):
        outputs = overwritten if entry.pause else [place for place in floats if place in step.written]
        return Flow((), outputs, (), step.refusal)
    if isinstance(step, Linear) and 1 in active and 0 in floats and entry.pause is None:
        return Flow((), (0,), (1,))
    return Flow(overwritten)


def _launch_flow(launch: Launch, active: list[int], paused: bool) -> Flow:
    signature = launch.overload.signature
    name, arguments, absence = signature.name, signature.arrays, signature.absence("adjoint")
    cut = [place for place in active if arguments[place].nograd and arguments[place].writes]
    active = [place for place in active if not arguments[place].nograd]
    outputs = [place for place in signature.written if place in signature.differentiable]
    if scattered := [place for place in cut if place in launch.binding.indexed]:
        refusal = (
            f"the base of '{arguments[scattered[0]].name}', which kernel '{name}' writes as a nograd indexed view: "
            "drop the nograd, so that only the cells that it writes lose their gradient"
        )
        return Flow([place for place in cut if place not in scattered], [*scattered, *outputs], (), refusal)

    if paused:
        # A paused launch stores constants. Its adjoint zeroes those cells' gradients, if it never reads those arrays.
        overwritten = [place for place in active if arguments[place].overwrites]
        if not absence and not any(arguments[place].reads for place in overwritten):
            return Flow(cut, overwritten)
        refusal = (
            f"a paused launch of kernel '{name}', which overwrites it: record the launch, describe it with "
            "tape.record, or cut the gradient first with fill or assign"
        )
        return Flow(cut, overwritten, (), refusal)

    sources = [place for place in active if arguments[place].reads or arguments[place].overwrites]
    if not sources or not outputs:
        return Flow(cut)
    if absence:
        return Flow(cut, outputs, (), f"a launch that cannot be differentiated: {absence}")
    for place in sources:
        what = f"argument '{arguments[place].name}' of kernel '{name}'"
        if launch.views[place].layout.device is None and arguments[place].reads:
            return Flow(cut, outputs, (), f"a NumPy array, {what}: keep that result in a kcc Array")
        if arguments[place].name not in signature.programs["adjoint"].differentiates:
            return Flow(cut, outputs, (), f"{what}, which --wrt left out: name it there, or mark it nograd")
    return Flow(cut, outputs, [place for place in sources if place not in launch.written])


def _needed(launch: Launch, flow: Flow) -> set[int]:
    kinds = (
        launch.overload.signature.programs.keys() & {"adjoint", "reverse"} if flow.outputs and not flow.refusal else ()
    )
    needed = {place for kind in kinds for place, _ in launch.taken_by(kind)}
    # `hvp` may be asked about any array, so with second derivatives built, every launch prepares for it.
    if "second" in launch.overload.signature.programs:
        needed.update(launch.read, (place for place, _ in launch.taken_by("second")))
    return needed


def find_flows(entries: Sequence[Entry], sources: Iterable[tuple[int, ArrayView]]) -> list[Flow]:
    """Each source is active from just before the entry with its number."""
    activity, pending, flows = Activity(), sorted(sources, key=lambda source: -source[0]), list[Flow]()
    for number, entry in enumerate(entries):
        while pending and pending[-1][0] <= number:
            activity.add(pending.pop()[1])
        flows.append(activity.advance(entry))
    return flows


def reach(entries: Sequence[Entry], flows: Sequence[Flow], seeds: Iterable[ArrayView]) -> tuple[dict[int, Flow], Spans]:
    """The flows that the seeds reach, by entry number and last first, and the memory reached at the tape's start."""
    reached, chosen = Spans(), {}
    for view in seeds:
        reached.add(view)
    for number in reversed(range(len(entries))):
        step, flow = entries[number].step, flows[number]
        views = step.views
        cut = [place for place in flow.cut if reached.touches(views[place])] if flow.cut else ()
        passes = isinstance(step, Custom) and not step.results
        for place in flow.outputs:
            passes = passes or reached.touches(views[place])
        for place in (*cut, *step.replaced) if passes else cut:
            if views[place].layout.solid:
                reached.remove(views[place])
        if passes:
            chosen[number] = flow._replace(cut=cut) if flow.cut else flow
            for place in () if flow.refusal else flow.inputs:
                reached.add(views[place])
            for place in () if flow.refusal else flow.outputs:
                if place in step.read:
                    reached.add(views[place])
        elif cut:
            chosen[number] = Flow(cut)
    return chosen, reached
