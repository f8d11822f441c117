"""Records each step inside a tape's block, and each write outside the block to memory that those steps used."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence

import numpy as np

from kcc_runtime.arrays import Array, root_of
from kcc_runtime.arrays.steps import Constant, Opaque, Step, watch
from kcc_runtime.errors import Error
from kcc_runtime.kernel.overload import Launch
from kcc_runtime.launch.script import Kept
from kcc_runtime.memory.overlap import overlap
from kcc_runtime.memory.view import ArrayView, Layout, Storage
from kcc_runtime.tape.entry import Custom, Entry
from kcc_runtime.tape.flow import Activity, Flow, find_flows
from kcc_runtime.tape.foreign import Checksums
from kcc_runtime.tape.history import History


class Recorder:
    def __init__(self, memory: int | None) -> None:
        self.lock = threading.RLock()
        self.history = History(memory)
        self.roots: dict[Array, bool] = {}
        """The root arrays that steps have used, and whether each has been seen to require a gradient."""
        self.storages: dict[Storage, dict[tuple[int, Layout], ArrayView]] = {}
        """The storages that steps have used, and their views of each."""
        self.pause: object = None
        self._activity = Activity()
        self._outside: dict[tuple[int, Layout], ArrayView] = {}
        self._unwritten: list[ArrayView] = []
        self._checksums = Checksums()
        self._shared_results: dict[tuple[int, Layout], ArrayView] = {}
        self._has_second_derivatives = False
        self._flows: list[Flow] = []
        self._is_simple = True
        """No step has claimed another's work, no root came to want a gradient late, and no two roots can alias."""
        self.retained: dict[Array, int] = {}
        """The arrays passed to `retain`, and the number of entries at the time of each call."""
        self.lent: set[Array] = set()
        """The roots whose `requires_grad` was set by `retain`, not by the user."""

    def note(self, step: Step) -> None:
        with self.lock:
            if self._outside:
                written, self._outside = list(self._outside.values()), {}
                self._checksums.changed(written)
                refusal = "a write that the tape did not record: make it inside the block, or use a new tape"
                self._append(Entry(Opaque((), written, refusal)))
            shared = [view for view in step.views if view.storage.shared]
            if shared:
                self._note_foreign_writes(shared, [step.views[place] for place in step.written])
            entry, unwritten, self._unwritten = Entry(step, self.pause), self._unwritten, []
            if unwritten and _is_unrecorded(entry) and any(_places_written(entry, view) for view in unwritten):
                raise Error("call tape.record after the work that it describes, not before")
            if isinstance(step, Custom):
                self._is_simple = False
                self._unwritten = [step.views[place] for place in step.results if not self._claim(step.views[place])]
            self._append(entry)
            self._has_second_derivatives |= isinstance(step, Launch) and "second" in step.overload.signature.programs
            if shared:
                self._is_simple = False
                self._watch(shared)
                results = (step.views[place] for place in (step.results if isinstance(step, Custom) else step.written))
                self._shared_results.update((view.key, view) for view in results if view.storage.shared)

    def ran(self) -> None:
        if self._checksums.due:
            with self.lock:
                self._checksums.take()

    def close(self) -> None:
        """At the end of the block, check the results for foreign writes, since seeds apply to their final contents."""
        with self.lock:
            results, self._shared_results = self._shared_results, {}
            self._note_foreign_writes(results.values())

    def _watch(self, shared: Iterable[ArrayView]) -> None:
        """`hvp` may be asked about any array, whether or not it wants a gradient."""
        for view in shared:
            if self._has_second_derivatives or self._activity.touches(view):
                self._checksums.watch(view)

    def _note_foreign_writes(self, views: Iterable[ArrayView], written: Iterable[ArrayView] = ()) -> None:
        """Refuse gradients through all of a changed view: a write that stores the same value cannot be detected."""
        if changed := self._checksums.changed(views, written):
            refusal = (
                "an array that another library wrote: describe the write with tape.record, or make it with assign, "
                "which cuts the gradient of those cells"
            )
            # As paused work, it can be claimed by a hand-written step, with any paused launches just before it.
            pause = self.pause or self.history.entries[-1].pause or object()
            self._append(Entry(Opaque((), changed, refusal), pause))

    def _append(self, entry: Entry) -> None:
        roots, storages = self.roots, self.storages
        for root in map(root_of, entry.step.arrays):
            if root._grad is None:
                self._is_simple &= not roots.setdefault(root, False)
            elif not roots.get(root):
                self._is_simple &= root not in roots
                roots[root] = True
                self._activity.add(root._view)
        for view in entry.step.views:
            if (met := storages.get(view.storage)) is None:
                met = storages[view.storage] = {}
                watch(view.storage, self)
            met[view.address, view.layout] = view
        self.history.append(entry, (flow := self._activity.advance(entry)).needed)
        self._flows.append(flow)
        step = entry.step
        # A budget cannot count a program's intermediates, so under one a repeatable program recomputes them.
        may_keep = flow.outputs and (self.history.budget is None or not step.repeatable)
        if may_keep and isinstance(step, Launch) and "record" in step.overload.signature.programs:
            step.kept = Kept()

    def retain(self, array: Array) -> None:
        with self.lock:
            root = root_of(array)
            if root._grad is None:
                root.requires_grad = True
                self.lent.add(root)
            self.roots.setdefault(root, False)
            self.retained[array] = len(self.history.entries)
            self._activity.add(array._view)

    def retained_at(self) -> list[tuple[int, ArrayView]]:
        """Each retained view, with the number of entries up to and including the one that wrote its contents."""
        entries, found = self.history.entries, []
        for array, time in self.retained.items():
            numbers = (*reversed(range(time)), *reversed(range(time, len(entries))))
            writers = (number for number in numbers if _places_written(entries[number], array._view))
            found.append((next(writers, -1) + 1, array._view))
        return found

    def flows(self, sources: Sequence[tuple[int, ArrayView]]) -> list[Flow]:
        """Every entry's flow. The flows found while recording are reused if nothing can have changed them."""
        is_steady = all(wanted == (root._grad is not None) for root, wanted in self.roots.items())
        if is_steady and self._is_simple and not self.retained:
            return self._flows
        return find_flows(self.history.entries, sources)

    def _claim(self, result: ArrayView) -> bool:
        """Hand the work that made `result` to the hand-written step that follows it. Returns whether there was any."""
        writer = None
        for entry in reversed(self.history.entries):
            places = _places_written(entry, result)
            if not _is_unrecorded(entry) or (writer and not (entry.pause and entry.pause is writer.pause)):
                return bool(writer or places) or result.storage.shared
            if places:
                within = [place for place in places if _is_within(entry.step.views[place], result)]
                entry.claimed, writer = {*entry.claimed, *within}, entry
        return writer is not None or result.storage.shared

    def overwritten(self, view: ArrayView) -> None:
        with self.lock:
            saved_values = self.history.saved_values
            saved_values.destroy(saved_values.threatened([view]), len(self.history.entries), save=False)
            self._outside[view.key] = view

    def exposed(self, view: ArrayView) -> None:
        """Save the values in all of the view's storage, since another library may now write any of it unannounced."""
        with self.lock:
            saved_values, memory = self.history.saved_values, view.storage.memory
            whole = view.restrided((memory.size,), (1,), memory.address - view.address, np.dtype(np.uint8))
            saved_values.destroy(saved_values.threatened([whole]), len(self.history.entries))
            if not view.storage.shared:
                self._watch(met := self.storages[view.storage].values())
                self._shared_results.update((each.key, each) for each in met)
                self._checksums.take()


def _is_unrecorded(entry: Entry) -> bool:
    return (entry.pause is not None and not isinstance(entry.step, Custom)) or type(entry.step) is Constant


def _is_within(part: ArrayView, whole: ArrayView) -> bool:
    return part.key == whole.key or (whole.layout.solid and whole.low <= part.low and part.high <= whole.high)


def _places_written(entry: Entry, view: ArrayView) -> list[int]:
    return [place for place in entry.step.written if overlap(entry.step.views[place], view)]
