"""Hessian-vector products: forward over reverse.

Tangents are pushed through the tape from first to last, in private memory. That run is itself kept in a `History`, so
that tangents are saved and checkpointed just as values are, and the second derivatives then go back through it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy

from kcc_runtime.arrays.steps import Copy, Fill, Linear, Step
from kcc_runtime.errors import Error
from kcc_runtime.kernel.overload import Launch
from kcc_runtime.launch import transfer
from kcc_runtime.memory.view import ArrayView, allocate
from kcc_runtime.tape.entry import Custom, Entry
from kcc_runtime.tape.flow import Flow, find_flows, reach
from kcc_runtime.tape.history import History
from kcc_runtime.tape.sweep import Pairs, Private, refused


class _Tangent(Step):
    """A launch's tangent. Its views are the launch's values, which it leaves as they are, and then the tangents."""

    repeatable = True

    def __init__(self, launch: Launch, flow: Flow, values: Mapping[int, ArrayView], tangents: Private) -> None:
        self._launch, known, moving = launch, flow.needed, tangents.operands("tangent", launch, flow)
        self._keys = [*launch.binding.keys, *moving]
        self.views = [values[place] if place in known else view for place, view in enumerate(launch.views)]
        self.views += moving.values()
        places = range(len(launch.views), len(self.views))
        self.read, self.written = {*known, *places}, [at for at in places if self._keys[at][1] in flow.outputs]
        taken = launch.overload.signature.operands["second"]
        self.needed = [*known, *(at for at in places if self._keys[at][:2] in taken)]

    def run(self, views: Sequence[ArrayView]) -> None:
        launch, operands = self._launch, dict(zip(self._keys, views, strict=True))
        for place in launch.written:
            layout = views[place].layout
            operands["value", place] = allocate(launch.overload.device, layout.dtype, layout.shape)
            if place in launch.read:
                transfer.copy(operands["value", place], views[place])
        launch.overload.program("tangent").run(launch.binding, operands, launch.numbers)

    def pull_back(self, views: Mapping[int, ArrayView], flow: Flow, mirrors: Mapping[str, Private]) -> None:
        launch, operands = self._launch, {self._keys[at]: views[at] for at in self.needed}
        for role, mirror in mirrors.items():
            operands |= mirror.operands(role, launch, flow)
        launch.overload.program("second").run(launch.binding, operands, launch.numbers)


def hessian_products(history: History, seeds: Pairs, directions: Pairs) -> list[ArrayView]:
    entries = history.entries
    flows, _ = reach(entries, find_flows(entries, [(0, view) for view, _ in directions]), [view for view, _ in seeds])
    for number, flow in flows.items():
        _check(entries[number], flow)
    views = [view for view, _ in (*seeds, *directions)]
    views += (entries[number].step.views[at] for number, flow in flows.items() for at in flow.with_gradients)
    pushed, numbers = _push_forward(history, flows, Private(views), directions)

    mirrors = {"grad": Private(views), "grad_tangent": Private(views)}
    for view, seed in seeds:
        mirrors["grad"].add(view, seed)
    saved = pushed.backwards(set(numbers.values()))
    for number, flow in flows.items():
        step = entries[number].step
        for mirror in mirrors.values():
            for place in flow.cut:
                mirror.clear(step.views[place])
            if flow.outputs and isinstance(step, Linear):
                mirror.transpose(step)
        if flow.outputs and isinstance(step, Launch):
            at, values = next(saved)
            tangent = pushed.entries[at].step
            assert isinstance(tangent, _Tangent)
            tangent.pull_back(values, flow, mirrors)
    return [mirrors["grad_tangent"].copied(view) for view, _ in directions]


def _check(entry: Entry, flow: Flow) -> None:
    """Raise if `hvp` cannot pass through the step. Unlike in `backward`, a zero gradient may still have a tangent."""
    step = entry.step
    if flow.refusal:
        raise refused(flow)
    if isinstance(step, Custom):
        raise Error("hvp cannot pass through a step of tape.record, which has no second derivative")
    if flow.outputs and isinstance(step, Launch):
        step.overload.program("second")
        step.overload.program("tangent")
        step.overload.signature.refuse_second_run("hvp")


def _push_forward(
    history: History, flows: Mapping[int, Flow], tangents: Private, directions: Pairs
) -> tuple[History, dict[int, int]]:
    """Run the tangents. Returns their history, and a map from each launch's entry number to its tangent's."""
    pushed, numbers = history.nested(flows), {}

    def perform(step: Step, needed: Iterable[int] = ()) -> None:
        pushed.append(Entry(step), needed)
        step.run(step.views)

    for view, direction in directions:
        tangents.add(view, direction)
    for number, values in history.forwards(flows, perform):
        step, flow = history.entries[number].step, flows[number]
        if flow.outputs and isinstance(step, Launch):
            numbers[number] = len(pushed.entries)
            tangent = _Tangent(step, flow, values, tangents)
            perform(tangent, tangent.needed)
        elif flow.outputs:
            target, source = step.views
            source = source.broadcast(target.layout.shape) if isinstance(step, Copy) else source
            for pair in zip(tangents.parts(target), tangents.parts(source), strict=True):
                (linear := copy(step)).views = pair
                perform(linear)
        for place in flow.cut:
            for part in tangents.parts(step.views[place]):
                perform(Fill(part, None))
    return pushed, numbers
