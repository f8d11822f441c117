"""Recomputes the primal inside an adjoint, and records how to undo its writes.

The backward sweep reruns each nested block just before reversing it, so memory must first be restored to what the block
originally saw. A single write is undone from the old value, kept in registers. A loop is undone from a checkpoint, or
one iteration at a time from a shadow copy.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from kcc.ad.footprints import Box, IterationBox, small_shape
from kcc.ad.needs import Needs
from kcc.ad.storage import FIRST_SLOT, BoxCopies, Cells, CheckpointStorage, ShadowCopy, StoragePool
from kcc.analysis.chains import Recursion, trampoline
from kcc.analysis.effects import accesses, effects
from kcc.analysis.liveness import Liveness
from kcc.analysis.ownership import private_buffers
from kcc.ir.builder import FALSE, TRUE, Builder, Var
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, LoopOp, MemoryOp, Op, ReportOp, Value, const
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values, assign


class Corner:
    """Holds a box's indices in variables, so that they outlive the block that computes them."""

    def __init__(self, b: Builder, box: Box) -> None:
        self._box = box
        self._noted = {x: b.var(const(x.type, 0)) for x in dict.fromkeys(box) if x and not isinstance(x, Const | Input)}
        self.variables = list(self._noted.values())

    def note(self, value: Callable[[Value], Value]) -> None:
        assign(self.variables, [value(old) for old in self._noted])

    def box(self) -> Box:
        return tuple(self._noted[index].get() if index in self._noted else index for index in self._box)


class Undo(ABC):
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.done = b.var(FALSE)

    def revert(self) -> None:
        done = self.done.get()
        if done is TRUE:
            self.put_back()
        elif done is not FALSE:
            with self.b.when(done):
                self.put_back()

    @abstractmethod
    def put_back(self) -> None: ...


class WriteUndo(Undo):
    def __init__(self, b: Builder, op: MemoryOp, cells: Cells) -> None:
        super().__init__(b)
        self._cells, buffer = cells, cells.buffer
        self._corner = Corner(b, op.indices)
        self._old = b.var(const(buffer.element.computed, 0), f"old_{buffer.name}")

    @property
    def variables(self) -> list[Var]:
        return [self.done, self._old, *self._corner.variables]

    def record(self, value: Callable[[Value], Value]) -> None:
        self._corner.note(value)
        assign([self.done, self._old], [TRUE, self._cells.peek(self._indices())])

    def put_back(self) -> None:
        self._cells.put(self._indices(), self._old.get())

    def _indices(self) -> Values:
        return list(filter(None, self._corner.box()))


class CheckpointUndo(Undo):
    def __init__(self, b: Builder) -> None:
        super().__init__(b)
        self.storages: dict[Buffer, CheckpointStorage] = {}
        self.corners: list[Corner] = []

    def record(self, value: Callable[[Value], Value]) -> None:
        self.done.set(TRUE)
        for corner in self.corners:
            corner.note(value)
        for storage in self.storages.values():
            storage.save(FIRST_SLOT)

    def put_back(self) -> None:
        for storage in self.storages.values():
            storage.restore(FIRST_SLOT)


class IterationUndo:
    """Undoes a loop one iteration at a time, where each writes cells of its own."""

    def __init__(self, replay: Rewriter, shadows: Sequence[tuple[ShadowCopy, IterationBox]]) -> None:
        self._replay, self._shadows = replay, shadows

    def save(self, index: Value) -> None:
        for shadow, iteration_box in self._shadows:
            shadow.save(self._box(iteration_box, index), FIRST_SLOT)

    def restore(self, index: Value) -> None:
        for shadow, iteration_box in self._shadows:
            shadow.restore(self._box(iteration_box, index), FIRST_SLOT)

    def _box(self, iteration_box: IterationBox, index: Value) -> Box:
        def now(old: Value) -> Recursion[Value]:
            if old not in iteration_box.moving:
                return self._replay.value(old)
            if not (op := old.op):
                return index
            return self._replay.b.op(op.code, (yield now(op.args[0])), (yield now(op.args[1])))

        return tuple(old and trampoline(now(old)) for old in iteration_box.box)


class Replay(Rewriter):
    """Copies only the ops in `live`. Writes go to working copies, or nowhere if no load could see them."""

    def __init__(self, b: Builder, kernel: Kernel, working_copies: Mapping[Buffer, Buffer], needs: Needs) -> None:
        super().__init__(b)
        self.buffers.update(working_copies)
        self.needs, self.live = needs, needs.of_block(kernel.body)
        self.observers: dict[LoopOp, Callable[[Values], None]] = {}
        """Callbacks that get a loop's parameters at the top of its body, the next time that the loop is copied."""
        self.holding: frozenset[Value] = frozenset()
        """The conditions of the `while` loops being reversed, which are true in every iteration that is replayed."""
        atomics = [op.buffer for op in accesses(kernel.body) if OPS[op.code].effect == "atomic"]
        self.storages = StoragePool(
            b, kernel, set(map(self.buffer, set(atomics) - private_buffers(kernel))) if atomics else ()
        )
        # Several threads' adds to one shared cell cannot be undone one by one, so each barrier takes a checkpoint.
        self._contended = dict.fromkeys(buffer for buffer in atomics if buffer.space == "shared")
        self._undos: dict[Op, Undo] = {}
        self._deferred: dict[Value, Op] = {}
        self._noting: tuple[Mapping[Buffer, CheckpointStorage], Value] = ({}, FIRST_SLOT)

    def value(self, old: Value) -> Value:
        return TRUE if old in self.holding else super().value(old)

    @contextmanager
    def running(self, live: Liveness) -> Iterator[None]:
        before, self.live = self.live, live
        yield
        self.live = before

    def state_of(self, op: Op) -> list[Buffer]:
        """The buffers that this op may change, and that the live code reads."""
        touched = effects(op)
        changed = touched.writes | (self._contended if touched.synchronises else {})
        own = {*touched.declares, *self.needs.temporaries.get(op, ())}
        return [x for x in changed if self.needs.is_replayed(x) and x in self.live and x not in own]

    def undoable_parts(self, ops: Sequence[Op], state: Collection[Buffer]) -> Iterator[tuple[Op, list[Buffer]]]:
        """The writes, loops and synchronising ops that change `state`, looking through plain `if`s."""
        for op in ops:
            if op in self.live and (changed := [buffer for buffer in self.state_of(op) if buffer in state]):
                if effects(op).synchronises:
                    yield op, changed
                elif op.code == "if":
                    yield from self.undoable_parts([inner for arm in op.blocks for inner in arm.ops], changed)
                else:
                    written = {x.buffer for x in accesses(Block((), (op,), ())) if x.code != "load" and x in self.live}
                    if not written.isdisjoint(changed):
                        yield op, [buffer for buffer in changed if buffer in written]

    def prepare_undos(self, ops: Sequence[Op], state: Collection[Buffer]) -> list[Undo]:
        """Have the next copy of these ops record how to undo them. Revert the undos last first."""
        undos: list[Undo] = []
        for op, changed in self.undoable_parts(ops, state):
            if isinstance(op, MemoryOp):
                undos.append(WriteUndo(self.b, op, self.storages.cells(self.buffer(op.buffer))))
            else:
                undos.append(self._checkpoint(op, changed))
            self._undos[op] = undos[-1]
        return undos

    def _checkpoint(self, op: Op, changed: Sequence[Buffer]) -> CheckpointUndo:
        undo = CheckpointUndo(self.b)
        for buffer in changed:
            if not isinstance(op, LoopOp) or (box := self.needs.footprints.box(op, buffer)) is None:
                undo.storages[buffer] = self.storages.make(self.buffer(buffer), effects(op).synchronises)
                continue
            undo.corners.append(corner := Corner(self.b, box))
            if (shape := small_shape(buffer, box)) is None:
                undo.storages[buffer] = BoxCopies(self._shadow(op, buffer), corner.box)
            else:
                undo.storages[buffer] = self.storages.small_box(self.buffer(buffer), shape, corner.box)
        return undo

    def iteration_boxes(self, loop: LoopOp) -> IterationUndo | None:
        """Allocates shadow copies for the loop's iteration boxes, if it has any."""
        shadows = [
            (self._shadow(loop, buffer), iteration_box)
            for buffer, iteration_box in self.needs.iteration_boxes(loop).items()
        ]
        return IterationUndo(self, shadows) if shadows else None

    def _shadow(self, loop: LoopOp, buffer: Buffer) -> ShadowCopy:
        is_untouched = self.needs.footprints.is_first_write(loop, buffer)
        return self.storages.shadow(self.buffer(buffer), buffer if is_untouched else None)

    @contextmanager
    def noting_writes(self, storages: Mapping[Buffer, CheckpointStorage], slot: Value) -> Iterator[None]:
        before, self._noting = self._noting, (storages, slot)
        yield
        self._noting = before

    def defer(self, op: Op) -> None:
        """Put off a pure op until its result is used, so that the result does not hold a register meanwhile."""
        self._deferred[op.result] = op

    def catch_up(self, op: Op) -> None:
        """Compute the deferred values that this op, or any inside it, uses."""
        pending = [*(value for block in op.blocks for value in block.uses()), *op.args, *op.results][::-1]
        while pending and self._deferred:
            waiting = self._deferred.get(pending[-1])
            missing = [arg for arg in waiting.args if arg in self._deferred] if waiting and waiting in self.live else []
            pending += reversed(missing)
            if not missing:
                pending.pop()
                if waiting:
                    self.visit(self._deferred.pop(waiting.result))

    @contextmanager
    def deferring(self) -> Iterator[None]:
        outer, self._deferred = self._deferred, {}
        yield
        self._deferred = outer

    def visit(self, op: Op) -> None:
        if op not in self.live:
            self.values.update((result, const(result.type, 0)) for result in op.results)
        elif isinstance(undo := self._undos.get(op), CheckpointUndo):
            self._undos.pop(op)
            undo.record(self.value)
            with self.noting_writes(undo.storages, FIRST_SLOT):
                super().visit(op)
        else:
            super().visit(op)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.code != "load":
            if not self.needs.is_replayed(op.buffer):
                return [const(result.type, 0) for result in op.results]
            if isinstance(undo := self._undos.pop(op, None), WriteUndo):
                undo.record(self.value)
            storages, slot = self._noting
            if storage := storages.get(op.buffer):
                storage.note_write(slot, indices)
        return super().access(op, indices, operands)

    def report(self, op: ReportOp, args: Values) -> None:
        """Drops the report: each check runs only once, in the forward sweep of its block."""

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        if observer := self.observers.pop(op, None):
            observer(params)
        return super().iteration(op, args, params)
