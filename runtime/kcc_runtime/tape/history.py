"""A tape's entries and the values that they need, checkpointed to stay within the memory budget.

Under a budget the entries are split into segments. A segment is replayed on private copies of the arrays. The values
that the replay must load, because the segment does not compute them, are the segment's checkpoint.

The last segment keeps both its checkpoint and the values that its adjoints need. When these outgrow the budget, the
values are dropped and a new segment begins. So segments shrink as checkpoints pile up, each just short enough to be
replayed in one pass. When checkpoints fill the budget, neighbouring segments merge. After the first few, a segment is
unlikely to be the last, so it only counts the size of its values and never copies them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

from kcc_runtime.arrays.steps import Fill, Step
from kcc_runtime.errors import Error
from kcc_runtime.kernel.overload import Launch
from kcc_runtime.memory.overlap import Spans, overlap
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.tape.entry import Entry
from kcc_runtime.tape.replay import Replay, overhead
from kcc_runtime.tape.saved import Contents, SavedValues, Value, ViewTable

_SEGMENTS_THAT_KEEP_VALUES = 2


class _Segment:
    """Consecutive entries, and which memory holds correct values once a replay has run them all."""

    def __init__(self, start: int, keeps_values: bool = True) -> None:
        self.start = self.stop = start
        self.keeps_values = keeps_values
        self.counted: set[Value] | None = None if keeps_values else set()
        """The values counted but not yet overwritten. None unless the segment counts values instead of keeping them."""
        self.owed = 0
        """The bytes of the counted values that have been destroyed, which a replay will have to copy."""
        self.workspace = 0
        """The bytes that a replay's copies of the arrays take."""
        self._known = ViewTable[bool]()
        self._computed, self._written = Spans(), Spans()

    def has(self, view: ArrayView) -> bool:
        return not view.storage.shared and (bool(self._known.get(view)) or self._computed.covers(view))

    def growth(self, entry: Entry) -> int:
        step = entry.step
        views = [step.views[place] for place in step.written if entry.replays and place not in entry.discarded]
        return sum(view.layout.span for view in views if not self._written.covers(view))

    def extend(self, entry: Entry) -> None:
        self.stop += 1
        self.workspace += self.growth(entry)
        views = entry.step.views
        for place in entry.uses:
            self._known.put(views[place], True)
            if views[place].layout.solid and self._written.touches(views[place]):
                self._computed.add(views[place])
        for place in entry.step.written:
            view = views[place]
            if not entry.replays or place in entry.discarded:
                self._known.take_overlapping(view)
                self._computed.remove(view)
                continue
            self._known.put(view, True)
            self._written.add(view)
            if view.layout.solid:
                self._computed.add(view)


class History:
    def __init__(self, budget: int | None, taken: int = 0) -> None:
        self.entries: list[Entry] = []
        self.saved_values = SavedValues(releases=budget is not None)
        self.budget = budget
        self._taken = taken
        """The part of the budget that something else is using."""
        self._segments = [] if budget is None else [_Segment(0)]
        """Entries before the first segment keep their values. `_catch_up` adds trailing entries to the last one."""
        self._seen = Spans()

    def append(self, entry: Entry, needed: Iterable[int]) -> None:
        """Save what the entry's step, which is about to run, will destroy."""
        saved_values, views, budget = self.saved_values, entry.step.views, self.budget
        for place in needed:
            entry.values[place] = saved_values.value(views[place])
        if budget is None:
            saved_values.hold(entry.values.values())
            saved_values.destroy(saved_values.threatened(map(views.__getitem__, entry.step.written)), len(self.entries))
            self.entries.append(entry)
            return
        self._catch_up()
        self._choose_replay(entry, budget)
        before = {place: saved_values.value(views[place]) for place in entry.uses}
        doomed = saved_values.threatened(views[place] for place in entry.step.written)
        try:
            self._fit(entry, before, doomed, budget)
            self.entries.append(entry)
        finally:
            saved_values.destroy(doomed, len(self.entries) - 1)

    def backwards(self, wanted: Collection[int]) -> Iterator[tuple[int, dict[int, ArrayView]]]:
        """The wanted entries' numbers and values, last first. Under a budget, each lasts only until the next."""
        stop, segments, budget = len(self.entries), self._segments, self.budget
        self._catch_up()
        while budget is not None:
            while len(segments) > 1 and self._is_cramped(stop, budget):
                self._merge(self._shortest_pair())
            start = segments[-1].start
            numbers = [number for number in range(start, stop) if number in wanted]
            if self._all_kept(numbers):
                yield from self._kept(reversed(numbers))
            else:
                yield from Replay(self.entries, start, numbers[-1] + 1, wanted).backwards(budget, self._used)
            stop = start
            if len(segments) == 1:
                break
            # The earlier segments were sized before this checkpoint existed, so their replays need its memory.
            self._drop_last_checkpoint()
        yield from self._kept(number for number in reversed(range(stop)) if number in wanted)

    def _is_cramped(self, stop: int, budget: int) -> bool:
        """Whether the last segment will take several passes, and checkpoints have more than a third of the room."""
        last = self._segments[-1]
        room = budget - self._used - overhead(last.workspace, budget)
        if room >= 2 * self.saved_values.stored:
            return False
        values = {value for entry in self.entries[last.start : stop] for value in entry.values.values()}
        return sum(value.size for value in values if not value.available) > 2 * max(room, last.workspace)

    def nested(self, wanted: Collection[int]) -> History:
        """A history for what will be done during `forwards`, with the rest of this one's budget."""
        self._catch_up()
        if self._all_kept(wanted):
            return History(self.budget, self._used)
        while len(self._segments) > 1:
            self._merge(0)
        # There is the replay's workspace, and as much again for what is derived from it.
        return History(self.budget, self._used + sum(2 * segment.workspace for segment in self._segments))

    def forwards(
        self, wanted: Collection[int], perform: Callable[[Step], None]
    ) -> Iterator[tuple[int, dict[int, ArrayView]]]:
        """As `backwards`, but first to last, after `nested`. Any steps that it takes to recompute go to `perform`."""
        stop = max(wanted, default=-1) + 1
        start = min(self._segments[0].start, stop) if self._segments and not self._all_kept(wanted) else stop
        yield from self._kept(number for number in range(start) if number in wanted)
        yield from Replay(self.entries, start, stop, wanted).forwards(perform)

    @property
    def _used(self) -> int:
        return self._taken + self.saved_values.stored

    def _all_kept(self, numbers: Iterable[int]) -> bool:
        return all(value.available for number in numbers for value in self.entries[number].values.values())

    def _kept(self, numbers: Iterable[int]) -> Iterator[tuple[int, dict[int, ArrayView]]]:
        for number in numbers:
            yield number, Contents(self.entries[number].values)

    def _choose_replay(self, entry: Entry, budget: int) -> None:
        """Decide whether a replay reruns the entry. Memory that is new to the tape is seldom written again, so a replay
        can load it in place, with no copy.
        """
        step = entry.step
        written = {place: step.views[place] for place in step.written}
        reused = {
            place
            for place, view in written.items()
            if (self._seen.touches(view) or isinstance(step, Fill)) and not view.storage.shared
        }
        entry.discarded = [place for place in written if place not in reused and place not in step.read]
        size = sum(view.layout.span for place, view in written.items() if place not in entry.discarded)
        entry.replays = step.repeatable and bool(reused) and 2 * size <= budget
        uses = set(entry.values)
        if entry.replays:
            uses.update(step.read, (place for place in reused if place not in step.replaced))
        entry.uses = uses
        for view in step.views:
            if 2 * view.layout.span <= budget:  # a whole trajectory, say, would make all its states look reused
                self._seen.add(view)

    def _fit(self, entry: Entry, before: dict[int, Value], doomed: list[Value], budget: int) -> None:
        """Add the entry to the last segment, or to a new one, dropping whatever has to go to make room."""

        def wanted(segment: _Segment) -> tuple[dict[int, Value], list[Value]]:
            loads = {place: value for place, value in before.items() if not segment.has(value.view)}
            return loads, [*loads.values(), *(entry.values.values() if segment.keeps_values else ())]

        def incoming(segment: _Segment) -> tuple[int, int]:
            """The bytes of the doomed values that will be copied, and of those that will be owed."""
            held, copied, owed = wanted(segment)[1], 0, 0
            for value in doomed:
                if value.holders or value in held:
                    copied += value.size
                elif segment.counted is not None and (value in segment.counted or value in entry.values.values()):
                    owed += value.size
            return copied, owed

        def excess(segment: _Segment, spare: bool = True) -> int:
            (copied, owed), workspace = incoming(segment), segment.workspace + segment.growth(entry)
            needed = segment.owed + owed + overhead(workspace, budget) if spare else workspace
            return self._used + copied + needed - budget

        self.saved_values.hold(kept := [value for value in before.values() if value.copy])
        try:
            segments = self._segments
            is_tight = excess(segments[-1]) > 0
            if is_tight and segments[-1].stop > segments[-1].start:
                self._close(budget)
            while is_tight and len(segments) > 1 and excess(segments[-1]) > 0:
                self._merge(self._shortest_pair())
            segment = segments[-1]
            if is_tight and excess(segment, spare=False) > 0 and segment.start == segment.stop:
                entry.replays, entry.uses = False, tuple(entry.values)
                before = entry.values
            if is_tight and excess(segment, spare=False) > 0:
                raise Error(
                    f"the tape passes memory={budget} at its step {len(self.entries)}: allow it more"
                    f"{self._what_is_kept(doomed)}"
                )
            if segment.counted is not None:
                segment.owed += incoming(segment)[1]
                segment.counted.update(entry.values.values())
                segment.counted.difference_update(doomed)
            entry.loads, held = wanted(segment)
            self.saved_values.hold(held)
            segment.extend(entry)
        finally:
            self.saved_values.release(kept)

    def _what_is_kept(self, doomed: list[Value]) -> str:
        """Why a budget cannot be met. No figure is given for it, since the steps still to come are unknown."""
        held = {value for entry in self.entries for value in (*entry.values.values(), *entry.loads.values())}
        sizes = Counter[str]()
        for value in (value for value in held if value.holders and (value.copy or value in doomed)):
            earlier = (entry.step for entry in reversed(self.entries[: value.destroyed_at]))
            writers = (step for step in earlier if any(overlap(step.views[at], value.view) for at in step.written))
            if origin := _why_not_recomputed(value, next(writers, None)):
                sizes[origin] += value.size
        if not sizes:
            return ", since that cannot hold one step's arrays and a checkpoint of them"
        kept = "; ".join(f"{size} bytes of {origin}" for origin, size in sizes.most_common())
        return f". It must keep what it cannot recompute, which grows with each such step. So far that is {kept}"

    def _close(self, budget: int) -> None:
        """Begin a new segment."""
        segments, last = self._segments, self._segments[-1]
        entries = self.entries[last.start :]
        loads = [value for entry in entries for value in entry.loads.values()]
        values = [value for entry in entries for value in entry.values.values()]
        if len(segments) == 1 and last.keeps_values and _freed(loads) > _freed(values):
            # So far a checkpoint costs more than the values that it could recompute.
            self.saved_values.release(loads)
            for entry in entries:
                entry.loads = {}
            segments.clear()
        else:
            self._drop_values(last)
        if self._used + overhead(last.workspace, budget) > budget * 7 // 8:
            for _ in range(len(segments) // 2):
                self._merge(self._shortest_pair())
        segments.append(_Segment(last.stop, keeps_values=len(segments) < _SEGMENTS_THAT_KEEP_VALUES))

    def _drop_values(self, segment: _Segment) -> None:
        segment.counted, segment.owed = None, 0
        if segment.keeps_values:
            segment.keeps_values = False
            for entry in self.entries[segment.start : segment.stop]:
                self.saved_values.release(entry.values.values())

    def _shortest_pair(self) -> int:
        segments = self._segments
        return min(range(len(segments) - 1), key=lambda first: segments[first + 1].stop - segments[first].start)

    def _merge(self, first: int) -> None:
        later = self._segments.pop(first + 1)
        self._drop_values(later)
        self._absorb(self._segments[first], later.stop)

    def _drop_last_checkpoint(self) -> None:
        """Free the last checkpoint by merging just enough of its segment. A full merge makes `backwards` quadratic."""
        later = self._segments.pop()
        self._drop_values(later)
        numbers = reversed(range(later.start, later.stop))
        loaders = (number for number in numbers if any(value.copy for value in self.entries[number].loads.values()))
        self._absorb(self._segments[-1], next(loaders, later.start) + 1)

    def _catch_up(self) -> None:
        if self._segments:
            self._absorb(self._segments[-1], len(self.entries))

    def _absorb(self, segment: _Segment, stop: int) -> None:
        for entry in self.entries[segment.stop : stop]:
            for place in [place for place, value in entry.loads.items() if segment.has(value.view)]:
                self.saved_values.release([entry.loads.pop(place)])
            segment.extend(entry)


def _why_not_recomputed(value: Value, writer: Step | None) -> str | None:
    if value.view.storage.shared:
        return "memory that NumPy or another library can change"
    if writer is None or writer.repeatable:
        return None
    if isinstance(writer, Launch):
        return f"results of kernel '{writer.overload.signature.name}', which depend on the order of threads"
    return "data that came from the host, or from a derivative"


def _freed(values: list[Value]) -> int:
    """The bytes that releasing these would free."""
    return sum(value.size for value, count in Counter(values).items() if value.copy and value.holders == count)
