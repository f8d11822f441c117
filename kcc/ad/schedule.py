"""Visits a recurrence's states last first, with a fixed number of checkpoints however long it is.

This is binomial checkpointing: with `s` slots, and each step computed at most `r` times, it reverses up to
`(s + r)! / (s! r!)` steps. The schedule is worked out by the thread as it goes, so the length may depend on data.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from kcc.ad.storage import FIRST_SLOT, local_array
from kcc.ir.builder import Builder
from kcc.ir.nodes import Value, const
from kcc.ir.types import F32, I32


class Recurrence(ABC):
    """Slots are numbered by `i32`."""

    @abstractmethod
    def save(self, slot: Value) -> None: ...

    @abstractmethod
    def restore(self, slot: Value) -> None: ...

    @abstractmethod
    def advance(self, first: Value, stop: Value, slot: Value) -> None:
        """Run some steps forwards, while `slot` is the top checkpoint."""

    @abstractmethod
    def reverse(self, step: Value) -> None:
        """Reverse the step whose starting state is the present one, leaving memory as it was."""


def reverse_steps(
    b: Builder, recurrence: Recurrence, final: Value, slots: Value, most_slots: int, saved: Value | None
) -> None:
    """Reverses steps `final` down to 0, in a counted loop. Slot `k` already holds step `k`, if `0 < k <= saved`."""
    marks = local_array(b, "checkpoint_step", final.type, most_slots)
    top = b.var(FIRST_SLOT, "top")
    with b.when(b.le(0, final)):
        b.store(marks, [0], 0)
        recurrence.save(FIRST_SLOT)
        if saved:
            # Drop one saved checkpoint for each step beyond the last slot, to free slots for those steps.
            highest = b.convert(b.sub(slots, 1), final.type)
            top.set(b.convert(b.op("max", b.op("min", saved, b.sub(b.add(highest, highest), final)), 0), I32))
            with b.counted(0, top.get()) as below:
                b.store(marks, [slot := b.add(below.index, 1)], b.convert(slot, final.type))
        with b.counted(final, -1, -1, "step") as steps:
            recurrence.restore(top.get())
            at, last = b.var(b.load(marks, [top.get()]), "at"), steps.index
            with b.when(b.lt(at.get(), last)), b.repeat() as climb:
                usable, ahead = b.sub(slots, top.get()), b.sub(last, at.get())
                stop = b.add(at.get(), b.op("min", _stride(b, ahead, usable), ahead))
                recurrence.advance(at.get(), stop, top.get())
                at.set(stop)
                climb.go = b.lt(stop, last)
                with b.when(b.and_(climb.go, b.lt(1, usable))):
                    top.set(b.add(top.get(), 1))
                    b.store(marks, [top.get()], stop)
                    recurrence.save(top.get())
            recurrence.reverse(last)
            top.set(b.select(b.eq(b.load(marks, [top.get()]), last), b.sub(top.get(), 1), top.get()))


def _stride(b: Builder, ahead: Value, slots: Value) -> Value:
    """Steps to the next checkpoint. The choice affects only how much is recomputed, so rounding is harmless."""
    stride = b.var(const(ahead.type, 1), "stride")
    with b.when(b.lt(b.convert(slots, ahead.type), ahead)):
        length, room = b.add(b.convert(ahead, F32), 1), b.convert(slots, F32)
        repeats, reach, shorter, shortest = (b.var(const(F32, value)) for value in (0, 1, 0, 0))
        with b.repeat() as loop:
            repeats.set(b.add(repeats.get(), 1))
            shortest.set(shorter.get())
            shorter.set(reach.get())
            reach.set(b.op("round", b.div(b.mul(reach.get(), b.add(room, repeats.get())), repeats.get())))
            loop.go = b.lt(reach.get(), length)
        must_skip = b.sub(length, b.sub(reach.get(), shorter.get()))
        stride.set(b.convert(b.op("max", b.op("max", must_skip, shortest.get()), 1), ahead.type))
    return stride.get()
