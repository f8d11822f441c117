"""Recomputes the values of one segment without touching the user's arrays.

The backward pass needs them in reverse order. If they all fit in memory, one forward pass is enough. If not, the replay
checkpoints its workspace at binomial distances, as in Griewank's "revolve". With no room at all, it restarts from the
beginning of the segment for each step.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from math import comb

from kcc_runtime.arrays.steps import Copy, Step
from kcc_runtime.launch import transfer
from kcc_runtime.memory.view import ArrayView, Layout, allocate
from kcc_runtime.tape.entry import Entry
from kcc_runtime.tape.mirror import Mirror
from kcc_runtime.tape.saved import Contents, SavedValues, Value


def overhead(workspace: int, budget: int) -> int:
    """The bytes to reserve for a replay: its workspace, the gradients of that, and a capped share for temporaries."""
    return 2 * workspace + min(2 * workspace, budget // 20)


class Replay:
    def __init__(self, entries: Sequence[Entry], start: int, stop: int, wanted: Collection[int]) -> None:
        self._entries, self._start, self._stop, self._wanted = entries, start, stop, wanted
        part = entries[start:stop]
        written = [entry.step.views[place] for entry in part for place in _recomputed(entry)]
        used = [entry.step.views[place] for entry in part for place in entry.uses]
        self._mirror = Mirror(written + used, gradients=False)
        self._workspace = dict.fromkeys(cluster for view in written if (cluster := self._mirror.cluster(view)))

        # A view that the replay never writes needs no copy: it is read from the saved value last loaded for it.
        loaded: dict[tuple[int, Layout], Value] = {}
        self._outside: list[dict[int, Value]] = []
        for entry in part:
            views = entry.step.views
            loaded.update((value.view.key, value) for value in entry.loads.values())
            outside = [place for place in entry.uses if views[place].layout.size and not self._is_inside(views[place])]
            self._outside.append({place: loaded[views[place].key] for place in outside})

    def _is_inside(self, view: ArrayView) -> bool:
        return self._mirror.cluster(view) in self._workspace

    def forwards(self, perform: Callable[[Step], None]) -> Iterator[tuple[int, dict[int, ArrayView]]]:
        for number in range(self._start, self._stop):
            views = self._load(number, perform)
            if number in self._wanted:
                yield number, {place: views[place] for place in self._entries[number].values}
            if self._entries[number].replays:
                perform(_Again(self._entries[number], views))

    def backwards(self, budget: int, used: int) -> Iterator[tuple[int, dict[int, ArrayView]]]:
        size = sum(cluster.size for cluster in self._workspace)
        checkpoints: list[tuple[int, list[ArrayView]]] = [(self._start, [])]
        stop = self._stop
        while stop > self._start:
            while checkpoints[-1][0] >= stop:
                checkpoints.pop()
            at = checkpoints[-1][0]
            self._restore(checkpoints[-1][1])
            while True:
                room = budget - used - overhead(size, budget) - (len(checkpoints) - 1) * size
                first = self._earliest(at, stop, room)
                if not 0 < size <= room or first - at <= stop - first:
                    break
                further = at + min(_distance(stop - at, stop - first, (room + size) // (2 * size)), first - at)
                self._advance(at, further)
                at = further
                checkpoints.append((at, transfer.duplicates([cluster.allocated() for cluster in self._workspace])))
            self._advance(at, first)
            found = self._keep(first, stop)
            while found:
                number, values = found.popitem()
                yield number, Contents(values)
                values.clear()  # the caller may still refer to them while the next ones are made
            stop = first

    def _restore(self, checkpoint: list[ArrayView]) -> None:
        for cluster, saved in zip(self._workspace, checkpoint, strict=False):
            transfer.copy(cluster.allocated(), saved)

    def _earliest(self, start: int, stop: int, room: int) -> int:
        """The first entry from which all the values up to `stop` fit in `room`."""
        counted: set[Value] = set()
        for number in reversed(range(start, stop - 1)):
            for value in self._entries[number].values.values() if number in self._wanted else ():
                if value not in counted and not value.available and (value.destroyed_at or 0) < stop - 1:
                    counted.add(value)
                    room -= value.size
            if counted and room < 0:
                return number + 1
        return start

    def _load(self, number: int, perform: Callable[[Step], None]) -> list[ArrayView]:
        """Bring in what the entry needs from the checkpoint. Returns the views that stand in for its own."""
        entry, outside = self._entries[number], self._outside[number - self._start]
        views = list(entry.step.views)
        for place in {*entry.uses, *_recomputed(entry)}:
            views[place] = outside[place].contents() if place in outside else self._mirror.of(views[place])
        for place, value in entry.loads.items():
            if place not in outside:
                perform(Copy(views[place], value.contents()))
        return views

    def _advance(self, start: int, stop: int) -> None:
        for number in range(start, stop):
            views = self._load(number, _run)
            if self._entries[number].replays:
                _run(_Again(self._entries[number], views))

    def _keep(self, start: int, stop: int) -> dict[int, dict[int, Value]]:
        """Advance to just before the last of these entries, keeping the values of the wanted ones."""
        saved_values, found = SavedValues(), {}
        doomed: list[Value] = []

        def perform(step: Step) -> None:
            threatened = saved_values.threatened(step.views[place] for place in step.written)
            if any(value.holders and not value.copy for value in threatened):
                # Copies cost less together, so those that will be needed anyway are made now.
                saved_values.save([*threatened, *doomed])
                doomed.clear()
            saved_values.destroy(threatened, 0)
            _run(step)

        for number in range(start, stop):
            entry, views = self._entries[number], self._load(number, perform)
            if number in self._wanted:
                missing = {p: saved_values.value(views[p]) for p, value in entry.values.items() if not value.available}
                saved_values.hold(missing.values())
                doomed += (missing[p] for p in missing if (entry.values[p].destroyed_at or 0) < stop - 1)
                found[number] = entry.values | missing
            if entry.replays and number < stop - 1:
                perform(_Again(entry, views))
        return found


class _Again(Step):
    """An entry's step, on the workspace."""

    repeatable = True

    def __init__(self, entry: Entry, views: Sequence[ArrayView]) -> None:
        self._entry, self.views = entry, views
        self.read, self.written, self.replaced = entry.step.read, _recomputed(entry), entry.step.replaced

    def run(self, views: Sequence[ArrayView]) -> None:
        given = list(views)
        for place in self._entry.discarded:
            layout = views[place].layout
            given[place] = allocate(layout.device, layout.dtype, layout.shape)
        self._entry.step.run(given)


def _run(step: Step) -> None:
    step.run(step.views)


def _recomputed(entry: Entry) -> list[int]:
    return [place for place in entry.step.written if place not in entry.discarded] if entry.replays else []


def _distance(length: int, chunk: int, slots: int) -> int:
    """How far to go before the next checkpoint. With s slots and r passes, C(s + r, s) chunks can be reversed."""
    chunks = -(-length // chunk)
    slots, passes = min(slots, chunks - 1), 1
    while comb(slots + passes, slots) < chunks:
        passes += 1
    return max(length * passes // (slots + passes), 1)
