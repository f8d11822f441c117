"""Spaces the checkpoints of a loop whose trip count is not known in advance.

A checkpoint is taken every `stride` iterations. When the checkpoints number twice the steps between two of them, every
other one is dropped and the stride doubles. After `s` steps there are about √s checkpoints, about √s steps apart.
Iterations of inner loops count as steps, since a replay saves their arrays too.
"""

from __future__ import annotations

from collections.abc import Sequence

from kcc.ir import host
from kcc.ir.builder import Builder
from kcc.ir.nodes import Value, const
from kcc.ir.types import I64


def take(b: Builder, state: Sequence[Value]) -> Value:
    checkpoint = host.table(b, "checkpoint")
    for number, copy in enumerate(host.duplicate(b, state)):
        host.put(b, checkpoint, number, copy)
    return checkpoint


def contents(b: Builder, checkpoint: Value, like: Sequence[Value]) -> list[Value]:
    return [host.get(b, checkpoint, number, array.type, array.name) for number, array in enumerate(like)]


class Spacing:
    """Made before the loop. `table` has the checkpoints, by the numbers of their iterations."""

    def __init__(self, b: Builder, table: Value) -> None:
        self._b, self._table = b, table
        self.stride = b.var(const(I64, 1), "stride")

    def before(self, trip: Value, steps: Value, state: Sequence[Value]) -> None:
        """Before each iteration. There have been `steps` so far."""
        b, stride = self._b, self.stride.get()
        with b.when(b.eq(b.op("mod", trip, stride), 0)):
            count, double = b.op("floordiv", trip, stride), b.add(stride, stride)
            is_crowded = b.le(b.mul(steps, 2), b.mul(count, count))
            with b.when(b.and_(b.and_(is_crowded, b.lt(0, count)), b.eq(b.and_(count, 1), 0))):
                with b.counted(1, count, 2) as odd:
                    host.put(b, self._table, b.mul(odd.index, stride), host.absent(host.TABLE))
                self.stride.set(double)
            host.put(b, self._table, trip, take(b, state))


def keeps_every_step(b: Builder, steps: Value, in_all: Value) -> Value:
    """Whether a replay keeps an inner loop whole. Otherwise it takes checkpoints, and that loop runs a third time."""
    return b.le(b.mul(steps, steps), b.mul(in_all, 16))
