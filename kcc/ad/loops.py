"""Chooses how to reverse a loop, and emits the adjoint loop.

If the iterations commute, the adjoint loop runs forwards. If it needs no loop-carried state, it just runs backwards. If
each iteration writes its own cells, it runs backwards and restores them from a shadow copy. Any other loop is a
recurrence, which needs checkpoints.
"""

from __future__ import annotations

from kcc.ad import remarks
from kcc.ad.recurrences import Backward, Chunks, Plan
from kcc.ad.replay import Replay
from kcc.ad.trips import ends_with_a_test, index_at, named, trip_count
from kcc.ir.builder import TRUE
from kcc.ir.nodes import LoopOp, const
from kcc.ir.remarks import Remark
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import Type


class LoopReversal:
    """Created before the forward sweep copies the loop, so that the copy can count trips and save state."""

    def __init__(self, replay: Replay, op: LoopOp, counter: Type) -> None:
        b, needs = replay.b, replay.needs
        self._replay, self._op, self._counter = replay, op, counter
        self._is_swept = op in replay.live
        self._iteration_boxes = replay.iteration_boxes(op)
        with replay.running(needs.of_iterations(op)):
            has_state = bool(replay.state_of(op) or needs.carried(op))
            self._plan = (
                Plan(replay, op) if has_state and not self._iteration_boxes and not needs.runs_forwards(op) else None
            )
        saves = self._is_swept and needs.is_recurrence_in_variables(op)
        self._trips = b.var(const(counter, 0), "trips") if saves or needs.counts_trips(op) else None
        self._save = self._plan.save_in_sweep(counter) if saves and self._plan else None
        if self._is_swept:
            replay.observers[op] = self._observe

    def _observe(self, params: Values) -> None:
        if self._trips:
            if self._save:
                self._save(self._trips.get(), params)
            self._trips.set(self._replay.b.add(self._trips.get(), 1))
        if self._iteration_boxes:
            self._iteration_boxes.save(params[0])

    def remark(self) -> Remark:
        if self._plan:
            return remarks.recurrence(self._op, self._plan, self._is_swept)
        overwritten = list(self._replay.needs.iteration_boxes(self._op))
        return remarks.plain_loop(self._op, self._replay.needs.runs_forwards(self._op), overwritten, self._is_swept)

    def run(self, args: Values, backward: Backward) -> None:
        """Leaves memory as it was before the loop. The caller has restored all of it but the iteration boxes."""
        replay, b, op, holding = self._replay, self._replay.b, self._op, self._replay.holding
        with replay.running(replay.needs.of_iterations(op)):
            if replay.needs.runs_forwards(op):
                self._forwards(args, backward)
                return
            if self._trips and replay.needs.counts_trips(op):
                trips = self._trips.get()
            else:
                trips = trip_count(b, op, args, self._counter)
            if ends_with_a_test(op):
                trips, replay.holding = b.sub(trips, 1), replay.holding | {op.go}
            if self._plan:
                with replay.storages.scope():
                    Chunks(replay, self._plan, args, trips, backward).run()
            elif op.counted and op.go is TRUE and abs(op.step) == 1:
                # Mirror the index within the original bounds, so that range analysis still knows its range.
                with b.counted(args[0], args[1], op.step, unroll=op.unroll) as loop:
                    self._undo([named(b.add(args[0], b.sub(b.sub(args[1], loop.index), op.step)), op)], backward)
            else:
                with b.counted(b.sub(trips, 1), -1, -1, unroll=op.unroll) as loop:
                    self._undo(index_at(b, op, args, loop.index), backward)
            replay.holding = holding

    def _undo(self, index: Values, backward: Backward) -> None:
        if self._iteration_boxes:
            self._iteration_boxes.restore(index[0])
        backward([*index, *(const(param.type, 0) for param in self._op.carried)], {})

    def _forwards(self, args: Values, backward: Backward) -> None:
        replay, b, op = self._replay, self._replay.b, self._op
        needed, initial = replay.needs.carried(op), args[2 * op.counted :]
        state = [b.var(initial[place], op.carried[place].name) for place in needed]
        name = op.body.params[0].name if op.counted else ""
        with b.counted(args[0], args[1], op.step, name, op.unroll) if op.counted else b.repeat() as loop:
            now = dict(zip(needed, read(state), strict=True))
            carried = (now.get(place) or const(param.type, 0) for place, param in enumerate(op.carried))
            backward(params := [*[loop.index][: op.counted], *carried], {})
            loop.go, *following = replay.block(op.body, params) if needed or op.go is not TRUE else [TRUE]
            assign(state, [following[place] for place in needed])
