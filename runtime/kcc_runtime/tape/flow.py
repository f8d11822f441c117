"""What each step does to gradients.

Going forward, memory is active while it may depend on an array that wants a gradient. Going back, it is reached while
it may have a gradient. Only a step between the two has any work to do, any value to save, or any reason to be refused.
Both sets know a view only by its span, so they may be too large, which costs work and never a gradient.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from kcc_runtime.dtypes import float_paths
from kcc_runtime.launch import Launch
from kcc_runtime.overlap import Spans
from kcc_runtime.steps import Copy, Opaque
from kcc_runtime.tape.entry import Custom, Entry
from kcc_runtime.view import View


@dataclass(frozen=True, slots=True)
class Flow:
    """By places in the step's views."""

    cut: Sequence[int] = ()
    """Their gradients end here."""
    outputs: Sequence[int] = ()
    """A gradient in any of these passes through the step."""
    inputs: Sequence[int] = ()
    """It may pass into these, and into the outputs."""
    refusal: str | None = None
    """Why it cannot, as words to follow "the gradient would have to pass through"."""


_NOTHING = Flow()


class Activity:
    def __init__(self, sources: Iterable[View] = ()) -> None:
        self._active = Spans()
        for view in sources:
            self.add(view)

    def add(self, source: View) -> None:
        self._active.add(source)

    def touches(self, view: View) -> bool:
        return self._active.touches(view)

    def advance(self, entry: Entry) -> Flow:
        views = entry.step.views
        flow = self._flow(entry)
        if entry.claimed:
            cut, outputs = (
                [each for each in places if each not in entry.claimed] for places in (flow.cut, flow.outputs)
            )
            flow = replace(flow, cut=cut, outputs=outputs)
        for place in flow.cut:
            if views[place].layout.solid:
                self._active.remove(views[place])
        for place in flow.outputs:
            self._active.add(views[place])
        return flow

    def _flow(self, entry: Entry) -> Flow:
        step = entry.step
        floats = [place for place, view in enumerate(step.views) if float_paths(view.layout.dtype)]
        if isinstance(step, Custom):
            return Flow((), [p for p in floats if p in step.results], [p for p in floats if p in step.read])
        active = [place for place in floats if self._active.touches(step.views[place])]
        if not active:
            return _NOTHING
        if isinstance(step, Launch):
            return _launch_flow(step, active, paused=entry.pause is not None)
        overwritten = [place for place in active if place in step.written]
        if isinstance(step, Opaque):
            outputs = overwritten if entry.pause else [place for place in floats if place in step.written]
            return Flow((), outputs, (), step.refusal)
        if isinstance(step, Copy) and 1 in active and entry.pause is None:
            return Flow((), (0,), (1,))
        return Flow(overwritten)


def _launch_flow(launch: Launch, active: list[int], paused: bool) -> Flow:
    overload = launch.overload
    name, arguments = overload.signature.name, overload.signature.arrays
    cut = [place for place in active if arguments[place].nograd and arguments[place].writes]
    active = [place for place in active if not arguments[place].nograd]
    outputs = [place for place in overload.signature.written if arguments[place].carries_gradient]
    absence = overload.absence("adjoint")
    if scattered := [place for place, _ in launch.binding.index_places if place in cut]:
        refusal = (
            f"the base of '{arguments[scattered[0]].name}', which kernel '{name}' writes as a nograd indexed view: "
            "drop the nograd, so that only the cells that it writes lose their gradient"
        )
        return Flow([place for place in cut if place not in scattered], [*scattered, *outputs], (), refusal)

    if paused:
        # What it stores is constant. Its adjoint finds the cells that it stored to, if no gradient can mix in.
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
    differentiated = overload.program("adjoint").differentiates
    for place in sources:
        what = f"argument '{arguments[place].name}' of kernel '{name}'"
        if launch.views[place].layout.device is None and arguments[place].reads:
            return Flow(cut, outputs, (), f"a NumPy array, {what}: keep that result in a kcc Array")
        if arguments[place].name not in differentiated:
            return Flow(cut, outputs, (), f"{what}, which --wrt left out: name it there, or mark it nograd")
    return Flow(cut, outputs, [place for place in sources if place not in launch.written])


def needed_places(entry: Entry, flow: Flow) -> Iterable[int]:
    """The places whose values the entry's derivatives will take."""
    step = entry.step
    if isinstance(step, Custom):
        return range(len(step.views))
    if not isinstance(step, Launch):
        return ()
    # `hvp` may be asked about any array, so with second derivatives built, every launch prepares for it.
    places = step.overload.values_for_hvp
    if flow.outputs and not flow.refusal:
        places = step.overload.values_for_adjoint | (places or frozenset())
    return () if places is None else places.union(step.binding.index_places.values())


def plan(entries: Sequence[Entry], sources: Iterable[View], seeds: Iterable[View]) -> tuple[dict[int, Flow], Spans]:
    """The flows that matter, by their entries' numbers and last first; and what the gradient reaches in the end."""
    activity, reached = Activity(sources), Spans()
    flows = [activity.advance(entry) for entry in entries]
    for view in seeds:
        reached.add(view)
    chosen = {}
    for number in reversed(range(len(entries))):
        step, flow = entries[number].step, flows[number]
        cut = [place for place in flow.cut if reached.touches(step.views[place])]
        passes = any(reached.touches(step.views[place]) for place in flow.outputs)
        passes |= isinstance(step, Custom) and not step.results
        for place in (*cut, *(step.replaced if passes else ())):
            if step.views[place].layout.solid:
                reached.remove(step.views[place])
        if passes:
            chosen[number] = replace(flow, cut=cut) if flow.cut else flow
            changed = [place for place in flow.outputs if place in step.read]
            for place in () if flow.refusal else (*flow.inputs, *changed):
                reached.add(step.views[place])
        elif cut:
            chosen[number] = Flow(cut)
    return chosen, reached
