"""Reverses a recurrence: a loop whose adjoint needs state that earlier iterations computed.

Iterations are grouped into chunks. The state at the start of a chunk is recovered from a checkpoint, and the chunk is
replayed, recording each iteration's state in local arrays. A large body has chunks of one iteration, and spends that
memory on more checkpoints.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial, reduce
from math import prod

from kcc.ad.footprints import small_shape
from kcc.ad.replay import Replay, WriteUndo
from kcc.ad.schedule import Recurrence, reverse_steps
from kcc.ad.storage import BoxCopies, CheckpointStorage, local_array
from kcc.ad.trips import divide_up, index_at, most_trips
from kcc.analysis.effects import block_effects
from kcc.ir import expr
from kcc.ir.builder import TRUE
from kcc.ir.expr import Expr
from kcc.ir.nodes import Buffer, LoopOp, MemoryOp, Value, const, launch_value
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import I32, I64, Type
from kcc.opt.unroll import cost

_CHUNK = 16
_RECORD_BYTES = 1024
_CHECKPOINT_BYTES = 2048
_MOST_SLOTS, _FEWEST_SLOTS = 64, 4
_LOG_SLOTS, _MOST_LOG_SLOTS = 8, 16
"""An undo log's slot is as large as its array, so it gets few: about log2 of the chunk count, if that is known."""
_SPARE_SCRATCH = 1 << 28
"""Shadow copies of slices get extra slots, as long as all the slots fit in this many bytes."""
_UNROLLED_COST = 48
"""A body this small has whole chunks unrolled, so that the record stays in registers."""
_LARGE_COST = 256
"""A body this large costs far more than finding its next checkpoint."""
SHORT = 8
"""An unrolled loop with at most this many iterations takes no checkpoints."""

Backward = Callable[[Values, Mapping[Value, Value]], None]
"""Reverses one iteration, given the body's parameters, and those of its values that are already known."""


class Plan:
    """What a recurrence's checkpoints hold, and how many there are. `replay.live` says what the iterations need."""

    def __init__(self, replay: Replay, op: LoopOp) -> None:
        self._replay, self.op, touched = replay, op, block_effects(op.body)
        self.places, self.reused = replay.needs.carried(op), replay.needs.reused(op)
        self.memory, self.together = replay.state_of(op), touched.synchronises
        boxes = ((buffer, replay.needs.footprints.box(op, buffer, each_iteration=True)) for buffer in self.memory)
        self.boxes = {buffer: box for buffer, box in boxes if box is not None}
        shapes = ((buffer, small_shape(buffer, box)) for buffer, box in self.boxes.items())
        self.small = {buffer: shape for buffer, shape in shapes if shape is not None}
        """The buffers in which the loop keeps writing the same few cells."""
        self.in_scratch = [
            x for x in self.memory if x not in self.small and replay.storages.needs_scratch(x, self.together)
        ]
        self.unrolls = replay.b.simplify and not (self.memory or touched.has_loop) and cost(op.body) <= _UNROLLED_COST
        self.chunk = self._choose_chunk()
        self.has_short_path = self.unrolls and self.chunk >= SHORT and op.counted and op.go is TRUE
        trips = most_trips(op)
        chunks = None if trips is None else divide_up(trips, self.chunk)
        self.is_one_chunk = isinstance(chunks, int) and chunks <= 1 < self.chunk
        self.most_slots, self.slots = self._choose_slots(chunks)
        if 0 < op.checkpoints < self.most_slots:
            self.most_slots, self.slots = op.checkpoints, expr.combine("min", self.slots, op.checkpoints)
        self.swept: list[Buffer] = []
        """The checkpoints of the variables, if the forward sweep takes them."""

    def _choose_chunk(self) -> int:
        body = self.op.body
        parts = [part for part, _ in self._replay.undoable_parts(body.ops, self.memory)]
        if not all(isinstance(part, MemoryOp) for part in parts) or (self.memory and self.together):
            return 1
        if not self.memory and (block_effects(body).has_loop or cost(body) > _LARGE_COST):
            return 1
        recorded = 4 * (len(self.places) + sum(len(part.args) + 1 for part in parts))
        return max(1, min(_CHUNK, _RECORD_BYTES // max(recorded, 1)))

    def _choose_slots(self, most_chunks: Expr | None) -> tuple[int, Expr]:
        storages = self._replay.storages
        size = sum(storages.bytes_for_each_slot(x, self.together) for x in self.memory if x not in self.small)
        size += sum(max(buffer.element.size, 4) * prod(shape) for buffer, shape in self.small.items())
        size += sum(self.op.carried[place].type.size for place in self.places)
        room = _CHECKPOINT_BYTES + _RECORD_BYTES * (self.chunk == 1)
        most = max(_FEWEST_SLOTS, min(_MOST_SLOTS, room // max(size, 1)))
        if isinstance(most_chunks, int):
            most = max(1, min(most, most_chunks))
        if not self.in_scratch:
            return most, most
        most = min(most, _MOST_LOG_SLOTS, max(1, most_chunks - 1) if isinstance(most_chunks, int) else most)
        slots = _LOG_SLOTS if most_chunks is None else expr.combine("digits", most_chunks, 2)
        if all(buffer in self.boxes and buffer.space == "global" for buffer in self.in_scratch):
            sizes = (expr.product([buffer.element.size, *buffer.shape]) for buffer in self.in_scratch)
            affordable = expr.combine("/", _SPARE_SCRATCH, reduce(partial(expr.combine, "+"), sizes))
            useful = affordable if most_chunks is None else expr.combine("min", affordable, most_chunks)
            slots = expr.combine("max", slots, useful)
        slots = expr.combine("min", expr.combine("max", slots, 1), most)
        return slots if isinstance(slots, int) else most, slots

    def declare_checkpoints(self) -> list[Buffer]:
        params = (self.op.carried[place] for place in self.places)
        return [local_array(self._replay.b, f"saved_{x.name or 'state'}", x.type, self.most_slots) for x in params]

    def save_in_sweep(self, counter: Type) -> Callable[[Value, Values], None] | None:
        """A callback with which the forward sweep fills the slots in order, given each trip and its parameters."""
        if self.is_one_chunk:
            return None
        b, self.swept = self._replay.b, self.declare_checkpoints()
        due = b.var(const(counter, self.chunk), "due")

        def save(trip: Value, params: Values) -> None:
            with b.when(b.eq(trip, due.get())), b.when(b.lt(trip, self.most_slots * self.chunk)):
                slot = b.op("floordiv", b.convert(trip, I32), self.chunk)
                for saved, place in zip(self.swept, self.places, strict=True):
                    b.store(saved, [slot], params[self.op.counted + place])
                due.set(b.add(trip, self.chunk))

        return save


class Chunks(Recurrence):
    def __init__(self, replay: Replay, plan: Plan, args: Values, trips: Value, backward: Backward) -> None:
        self._replay, self._b, self._plan, self._op = replay, replay.b, plan, plan.op
        self._args, self._trips, self._backward = args, trips, backward
        op, initial = plan.op, args[2 * plan.op.counted :]
        self._carried = {place: self._b.var(initial[place], op.carried[place].name) for place in plan.places}
        self._after = {place: self._b.var(initial[place]) for place in plan.reused}
        """The `plan.reused` values at the end of the iteration that is reversed next."""

    def run(self) -> None:
        b, plan = self._b, self._plan
        if plan.is_one_chunk:
            self.reverse(const(self._trips.type, 0))
        elif plan.has_short_path:
            # Test the trip count as a launch value if possible, so that scheduling sees a branch fixed at launch.
            known = most_trips(self._op)
            trips = self._trips if known is None else launch_value(I64, expr.combine("max", known, 0))
            with b.when(b.le(trips, SHORT)) as branch:
                self._reverse_from(0)
                branch.otherwise()
                self._reverse_with_checkpoints()
        else:
            self._reverse_with_checkpoints()

    def _reverse_from(self, number: int) -> None:
        """Nests the later iterations between this one's two sweeps, so that its values stay in registers."""
        trip = const(self._trips.type, number)
        with self._b.when(self._b.lt(trip, self._trips)):
            params = self._params(trip)
            if number + 1 < SHORT:
                self._iterate(trip)
                self._reverse_from(number + 1)
            self._backward(params, {})

    def _reverse_with_checkpoints(self) -> None:
        b, plan = self._b, self._plan
        self._saved = plan.swept or plan.declare_checkpoints()
        self._storages = {buffer: self._storage(buffer) for buffer in plan.memory}
        last = b.op("floordiv", b.sub(self._trips, 1), plan.chunk)
        final = self._trips if self._after else last
        reverse_steps(b, self, final, launch_value(I32, plan.slots), plan.most_slots, last if plan.swept else None)

    def _storage(self, buffer: Buffer) -> CheckpointStorage:
        replay, plan, working = self._replay, self._plan, self._replay.buffer(buffer)
        box = tuple(x and replay.value(x) for x in plan.boxes.get(buffer, ()))
        if buffer in plan.small:
            return replay.storages.small_box(working, plan.small[buffer], lambda: box, plan.most_slots)
        if buffer in plan.boxes and buffer.space == "global":
            return BoxCopies(replay.storages.shadow(working, slots=plan.slots), lambda: box)
        return replay.storages.make(working, plan.together, plan.most_slots, plan.slots)

    def save(self, slot: Value) -> None:
        for saved, variable in zip(self._saved, self._carried.values(), strict=True):
            self._b.store(saved, [slot], variable.get())
        for storage in self._storages.values():
            storage.save(slot)

    def restore(self, slot: Value) -> None:
        for saved, variable in zip(self._saved, self._carried.values(), strict=True):
            variable.set(self._b.load(saved, [slot]))
        for storage in self._storages.values():
            storage.restore(slot)

    def _params(self, trip: Value) -> list[Value]:
        carried = enumerate(self._op.carried)
        state = [
            self._carried[place].get() if place in self._carried else const(param.type, 0) for place, param in carried
        ]
        return [*index_at(self._b, self._op, self._args, trip), *state]

    def _iterate(self, trip: Value) -> None:
        _, *following = self._replay.block(self._op.body, self._params(trip))
        for place, variable in self._carried.items():
            variable.set(following[place])

    def _trip(self, chunk: Value, within: Value) -> Value:
        return self._b.add(self._b.mul(chunk, self._plan.chunk), self._b.convert(within, chunk.type))

    def advance(self, first: Value, stop: Value, slot: Value) -> None:
        b = self._b
        with self._replay.noting_writes(self._storages, slot), b.counted(first, stop, name="chunk") as chunks:  # noqa: SIM117
            with b.counted(0, self._plan.chunk) as within:
                self._iterate(self._trip(chunks.index, within.index))

    def reverse(self, step: Value) -> None:
        b, chunk = self._b, self._plan.chunk
        if self._after:
            # The first step visited is the loop's final state. It only sets `_after`, and has no iteration to reverse.
            with b.when(b.lt(step, self._trips)):
                self._backward(self._params(step), {self._op.following[k]: x.get() for k, x in self._after.items()})
            for place, variable in self._after.items():
                variable.set(self._carried[place].get())
            return
        if chunk == 1:
            self._backward(self._params(step), {})
            return
        length = b.convert(b.op("min", b.sub(self._trips, b.mul(step, chunk)), chunk), I32)
        if self._plan.unrolls:
            with b.when(b.eq(length, chunk)) as branch:
                self._reverse_chunk(step, const(I32, chunk), unroll=True)
                branch.otherwise()
                self._reverse_chunk(step, length, unroll=False)
        else:
            self._reverse_chunk(step, length, unroll=False)

    def _reverse_chunk(self, chunk: Value, length: Value, unroll: bool) -> None:
        b = self._b
        prepared = self._replay.prepare_undos(self._op.body.ops, self._plan.memory)
        undos = [undo for undo in prepared if isinstance(undo, WriteUndo)]
        before, after = list(self._carried.values()), [variable for undo in undos for variable in undo.variables]
        records = [local_array(b, f"{var.name or 'state'}_at", var.type, self._plan.chunk) for var in (*before, *after)]
        blank = read(after)
        with b.counted(0, length, unroll=unroll or None) as forwards:
            assign(after, blank)
            state = read(before)
            self._iterate(self._trip(chunk, forwards.index))
            for record, value in zip(records, (*state, *read(after)), strict=True):
                b.store(record, [forwards.index], value)
        with b.counted(b.sub(length, 1), -1, -1, unroll=unroll or None) as backwards:
            assign([*before, *after], [b.load(record, [backwards.index]) for record in records])
            for undo in reversed(undos):
                undo.revert()
            self._backward(self._params(self._trip(chunk, backwards.index)), {})
