"""The backward pass: runs the adjoints last to first, on private gradients, so that a failure changes no `.grad`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from kcc_runtime.arrays import Array
from kcc_runtime.arrays.steps import Copy, Linear
from kcc_runtime.device.threads import current
from kcc_runtime.errors import Error
from kcc_runtime.kernel.overload import Launch
from kcc_runtime.launch import numeric, transfer
from kcc_runtime.launch.signature import Key
from kcc_runtime.memory.overlap import overlap
from kcc_runtime.memory.view import ArrayView, Layout
from kcc_runtime.package.dtypes import float_paths, gradient_dtype
from kcc_runtime.tape.entry import Custom, Entry
from kcc_runtime.tape.flow import Flow, reach
from kcc_runtime.tape.history import History
from kcc_runtime.tape.mirror import Cluster, Mirror

Pairs = Sequence[tuple[ArrayView, ArrayView]]
"""Views, each with a derivative of the same shape."""


class Private(Mirror):
    """Private buffers for one kind of derivative (gradients, say) of every view on the tape."""

    def __init__(self, views: Iterable[ArrayView]) -> None:
        super().__init__(views, gradients=True)

    def parts(self, view: ArrayView) -> list[ArrayView]:
        return [self.of(view.member(path)) for path in float_paths(view.layout.dtype)]

    def clear(self, view: ArrayView) -> None:
        if (cluster := self.cluster(view)) and cluster.buffer:
            for part in self.parts(view):
                transfer.clear(part)

    def add(self, view: ArrayView, addend: ArrayView) -> None:
        for path in float_paths(view.layout.dtype):
            transfer.add(self.of(view.member(path)), addend.member(path))

    def add_to(self, target: ArrayView, view: ArrayView) -> None:
        for path in float_paths(view.layout.dtype):
            transfer.add(target.member(path), self.of(view.member(path)))

    def copied(self, view: ArrayView) -> ArrayView:
        layout = view.layout
        target = transfer.zeros(layout.device, gradient_dtype(layout.dtype), layout.shape)
        for path in float_paths(layout.dtype):
            transfer.copy(target.member(path), self.of(view.member(path)))
        return target

    def transpose(self, step: Linear) -> None:
        target, source = step.views
        shape = target.layout.shape if isinstance(step, Copy) else source.layout.shape
        for into, out_of in zip(self.parts(source.broadcast(shape)), self.parts(target), strict=True):
            moved = numeric.converted(out_of, into.layout.dtype)
            if overlap(into, moved):
                moved = transfer.duplicate(moved, moved.layout.device)
                transfer.clear(out_of)
                transfer.add(into, moved)
            else:
                transfer.add(into, moved.broadcast(into.layout.shape))
                transfer.clear(out_of)

    def operands(self, role: str, launch: Launch, flow: Flow) -> dict[Key, ArrayView]:
        found: dict[Key, ArrayView] = {}
        for place in (*flow.inputs, *flow.outputs):
            view = launch.views[place]
            if view.layout.dtype.names is None:
                found[role, place] = self.of(view)
            else:
                found |= {(role, place, *path): self.of(view.member(path)) for path in float_paths(view.layout.dtype)}
        return found


def refused(flow: Flow) -> Error:
    return Error(f"the gradient would have to pass through {flow.refusal}")


def backward(
    history: History,
    flows: Sequence[Flow],
    sources: Sequence[ArrayView],
    seeds: Pairs,
    retained: Sequence[tuple[int, ArrayView]],
    lent: Sequence[ArrayView],
) -> tuple[Private, list[ArrayView]]:
    """Returns the gradients, and the `sources` that they reach. Each `retained` pair is a step count and a view, which
    gets the gradient of its contents after that many steps. The rest of a `lent` root gets zero.
    """
    entries, seeded = history.entries, [view for view, _ in seeds]
    chosen, reached = reach(entries, flows, seeded)
    sources = [view for view in sources if reached.touches(view)]
    # Going back, each view's last use. A gradient's memory goes after that.
    used = {entries[number].step.views[at]: number for number, flow in chosen.items() for at in flow.with_gradients}
    used |= dict.fromkeys((*sources, *lent, *(view for _, view in retained)), -1)
    gradients, last_uses = Private([*used, *seeded]), dict[Cluster | None, int]()
    for view, number in used.items():
        cluster = gradients.cluster(view)
        last_uses[cluster] = min(number, last_uses.get(cluster, number))
    ending: dict[int, list[Cluster]] = {}
    for cluster, number in last_uses.items():
        ending.setdefault(number, []).extend(filter(None, [cluster]))
    if history.budget is None:
        gradients.share_slabs(last_uses)
    for view, seed in seeds:
        gradients.add(view, seed)

    pending, copies = sorted(retained, key=lambda each: each[0]), list[tuple[ArrayView, ArrayView]]()
    for number, values in history.backwards(chosen):
        while pending and pending[-1][0] > number:
            copies.append((view := pending.pop()[1], gradients.copied(view)))
        _reverse(entries[number], chosen[number], values, gradients)
        for cluster in ending.get(number, ()):
            cluster.release()
    copies += [(view, gradients.copied(view)) for _, view in pending]
    for view in lent:
        gradients.clear(view)
    for view, copy in copies:
        gradients.clear(view)
        gradients.add(view, copy)
    return gradients, sources


def _reverse(entry: Entry, flow: Flow, values: Mapping[int, ArrayView], gradients: Private) -> None:
    step = entry.step
    for place in flow.cut:
        gradients.clear(step.views[place])
    if flow.refusal:
        if any(_may_be_nonzero(part) for place in flow.outputs for part in gradients.parts(step.views[place])):
            raise refused(flow)
    elif isinstance(step, Launch) and flow.outputs:
        operands = gradients.operands("grad", step, flow)
        kind, numbers = ("adjoint", step.numbers) if step.kept is None else ("reverse", [*step.numbers, step.kept])
        for place, key in step.taken_by(kind):
            if place not in entry.values:
                raise Error("an array got requires_grad after the tape recorded its use: set it, or retain it, before")
            operands[key] = values[place]
        step.overload.program(kind).run(step.binding, operands, numbers)
    elif isinstance(step, Custom):
        _run_custom(step, values, gradients)
    elif isinstance(step, Linear) and flow.outputs:
        gradients.transpose(step)


def _may_be_nonzero(gradient: ArrayView) -> bool:
    """`reach` overestimates: a later launch may have overwritten every cell. So check the gradient's actual values."""
    device = gradient.layout.device
    return bool((device and device.capturing) or transfer.read(gradient).any())


def _run_custom(step: Custom, values: Mapping[int, ArrayView], gradients: Private) -> None:
    floats = [(place, view) for place, view in enumerate(step.views) if view.layout.has_floats]
    stand_ins: dict[tuple[int, Layout], ArrayView] = {}
    for place, view in reversed(floats):  # so that results come first
        if view.key not in stand_ins:
            layout = view.layout
            zeros = place not in step.results and transfer.zeros(
                layout.device, gradient_dtype(layout.dtype), layout.shape
            )
            stand_ins[view.key] = zeros or gradients.copied(view)
    for place, view in floats:
        if place in step.results:
            gradients.clear(view)

    then = [(view, values[place]) for place, view in enumerate(step.views) if view.layout.writable]
    then = [(view, value) for view, value in then if value.key != view.key]
    now = [(view, transfer.duplicate(view, view.layout.device)) for view, _ in then]
    outer, current.gradients = current.gradients, {step.arrays[p]: Array(stand_ins[view.key]) for p, view in floats}
    try:
        for view, value in then:
            transfer.copy(view, value)
        step.backward()
    finally:
        current.gradients = outer
        for view, value in now:
            transfer.copy(view, value)
    for key, view in {view.key: view for place, view in floats if place in step.read}.items():
        gradients.add(view, stand_ins[key])
