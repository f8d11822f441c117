"""Whatever changes an array is a step. It is announced before it runs, so that tapes can save what it destroys."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Protocol

from kcc_runtime.device.threads import current
from kcc_runtime.launch import numeric, transfer
from kcc_runtime.memory.view import ArrayView, Storage

if TYPE_CHECKING:
    from kcc_runtime.arrays.base import Array

_watching = threading.Lock()


class Step:
    """An operation that a tape can record. `written`, `read` and `replaced` hold places: indices into `views`."""

    views: Sequence[ArrayView]
    arrays: Sequence[Array] = ()
    """The arrays that the views came from, through which a tape finds those that want a gradient."""
    written: Collection[int] = ()
    read: Collection[int] = ()
    replaced: Collection[int] = ()
    """Written in full, so that nothing is left of what they held."""
    repeatable = False
    """Whether `run` would give the same results again."""

    def run(self, views: Sequence[ArrayView]) -> None:
        """Run the step on `views`, which take the place of `self.views`."""
        raise NotImplementedError


class Linear(Step):
    """Gives the first view a linear function of the second, so the same step on their tangents is its derivative."""

    written = replaced = (0,)
    read = (1,)
    repeatable = True

    def __init__(self, target: ArrayView, source: ArrayView, arrays: Sequence[Array] = ()) -> None:
        self.views, self.arrays = (target, source), arrays


class Copy(Linear):
    def run(self, views: Sequence[ArrayView]) -> None:
        target, source = views
        if target.layout.dtype != source.layout.dtype:
            numeric.convert(target, source)
        else:
            transfer.copy(target, source.broadcast(target.layout.shape))


class Reduction(Linear):
    """Only a sum is linear, so tapes see `min` and `max` as `Opaque`. Reduced axes have length 1 in the target."""

    def __init__(
        self, operation: str, axes: Sequence[int], target: ArrayView, source: ArrayView, arrays: Sequence[Array]
    ) -> None:
        super().__init__(target, source, arrays)
        self._operation, self._axes = operation, axes

    def run(self, views: Sequence[ArrayView]) -> None:
        numeric.reduce(self._operation, views[0], views[1], self._axes)


class Constant(Step):
    """Writes data that depends on no array. It can be repeated only if that is a `Fill`."""

    written = replaced = (0,)

    def __init__(self, target: ArrayView, arrays: Sequence[Array]) -> None:
        self.views, self.arrays = (target,), arrays


class Fill(Constant):
    repeatable = True

    def __init__(self, target: ArrayView, pattern: ArrayView | None, arrays: Sequence[Array] = ()) -> None:
        super().__init__(target, arrays)
        self._pattern = pattern

    def run(self, views: Sequence[ArrayView]) -> None:
        if self._pattern is None:
            transfer.clear(views[0])
        else:
            transfer.copy(views[0], self._pattern)


class Opaque(Step):
    """Work that no gradient can pass through. `refusal` names it, and says what to do instead."""

    def __init__(
        self, read: Sequence[ArrayView], written: Sequence[ArrayView], refusal: str, arrays: Sequence[Array] = ()
    ) -> None:
        self.views, self.refusal, self.arrays = (*read, *written), refusal, arrays
        self.read, self.written = range(len(read)), range(len(read), len(self.views))


class Listener(Protocol):
    def note(self, step: Step) -> None:
        """`step` is about to run, inside the tape's block."""

    def ran(self) -> None:
        """The step that it noted last has been run."""

    def overwritten(self, view: ArrayView) -> None:
        """`view` is about to be written, outside the tape's block."""

    def exposed(self, view: ArrayView) -> None:
        """Another library is about to be able to write `view`."""


def announce(step: Step) -> None:
    tapes, graph = current.tapes, current.graph
    for tape in tapes:
        tape.note(step)
    for place in step.written:
        view = step.views[place]
        if graph:
            graph.will_write(view)
        if len(view.storage.watchers) > len(tapes):  # recording tapes all watch it, so any more are other tapes
            tell_watchers(view)


def perform(step: Step) -> None:
    announce(step)
    step.run(step.views)
    conclude()


def conclude() -> None:
    """The step that was announced has been run."""
    for tape in current.tapes:
        tape.ran()


def watch(storage: Storage, *tapes: Listener) -> None:
    """Add watchers, and drop those that have gone."""
    with _watching:
        alive = [reference for reference in storage.watchers if reference() is not None]
        storage.watchers = (*alive, *map(weakref.ref, tapes))


def watchers(storage: Storage) -> list[Listener]:
    alive = [tape for reference in storage.watchers if (tape := reference()) is not None]
    if len(alive) < len(storage.watchers):
        watch(storage)
    return alive


def tell_watchers(view: ArrayView, informed: Collection[Listener] = ()) -> None:
    """Report a write to the tapes that watch `view`, except those that are recording it or are `informed`."""
    for tape in watchers(view.storage):
        if tape not in current.tapes and tape not in informed:
            tape.overwritten(view)
