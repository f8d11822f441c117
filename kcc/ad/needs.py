"""Finds the primal values and memory that the backward sweep needs. Only these are recomputed or saved."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping
from functools import cache

from kcc.ad import rules, tiles
from kcc.ad.activity import Active
from kcc.ad.commuting import commuting_loops
from kcc.ad.footprints import Footprints, IterationBox, defined_in
from kcc.ad.slices import carried_liveness, rewritten
from kcc.ad.temporaries import temporaries
from kcc.analysis.effects import accesses, block_effects, effects
from kcc.analysis.liveness import Liveness
from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, LoopOp, MemoryOp, Op, TileOp, Value
from kcc.ir.ops import OPS
from kcc.ir.types import BOOL, F32
from kcc.opt.dead import keep_only


def differentiated_slice(kernel: Kernel, active: Active) -> Kernel:
    """What leads to a differentiated write, with the range checks on its indices."""
    live = Liveness(kernel.body).need(op for op in accesses(kernel.body) if op.code != "load" and op.buffer in active)

    def checks(block: Block) -> Iterator[Op]:
        for op in block.ops:
            if op.code == "check" and all(arg in live or isinstance(arg, Const | Input) for arg in op.args):
                yield op
            elif op in live:
                for inner in op.blocks:
                    yield from checks(inner)

    return keep_only(kernel, live.need(list(checks(kernel.body))))


class Needs:
    def __init__(self, kernel: Kernel, active: Active, reloaded: Collection[Buffer], reports: bool) -> None:
        """`reloaded` has the global buffers in which a load may see an earlier write.

        With `reports`, the operands and results of ops with kinks are needed too, for `--debug` warnings.
        """
        self._active, self._reloaded, self._reports = active, reloaded, reports
        self.footprints, self.temporaries = Footprints(kernel), temporaries(kernel)
        self._shares = any(buffer.space == "shared" for buffer in kernel.body.buffers())
        self._reversed: dict[Op, bool] = {}
        self._commuting = commuting_loops(kernel, active)
        self.of_block, self.of_iterations = cache(self._of_block), cache(self._of_iterations)
        self.of_reversing, self.iteration_boxes = cache(self._of_reversing), cache(self._iteration_boxes)
        self.runs_forwards = cache(self._runs_forwards)

    def is_reversed(self, op: Op) -> bool:
        """Whether the backward sweep has anything to do for this op."""
        if op not in self._reversed:
            if isinstance(op, MemoryOp) and op.code != "load":
                found = op.buffer in self._active
            else:
                found = not self._active.isdisjoint(op.results) or (op.code == "barrier" and self._shares)
                found = found or any(self.is_reversed(inner) for block in op.blocks for inner in block.ops)
            self._reversed[op] = found
        return self._reversed[op]

    def is_replayed(self, buffer: Buffer) -> bool:
        return buffer.space != "global" or buffer in self._reloaded

    def counts_trips(self, loop: LoopOp) -> bool:
        """Whether the loop must be run to learn how many iterations there are to reverse."""
        return not (loop.counted and isinstance(loop.go, Const)) and not self.runs_forwards(loop)

    def carried(self, loop: LoopOp) -> list[int]:
        """The places of the carried values that reversing the iterations needs."""
        return [place for place, param in enumerate(loop.carried) if param in self.of_iterations(loop)]

    def is_recurrence_in_variables(self, loop: LoopOp) -> bool:
        if not self.is_reversed(loop) or self.runs_forwards(loop) or block_effects(loop.body).synchronises:
            return False
        return bool(self.carried(loop)) and not self._memory(loop, self.of_iterations(loop))

    def reused(self, loop: LoopOp) -> list[int]:
        """The places of carried values that inner loops compute, and that the next iteration's checkpoint holds."""
        if not self.is_recurrence_in_variables(loop):
            return []
        makers = {result: op for op in loop.body.ops if effects(op).has_loop for result in op.results}
        known = {place: value for place in self.carried(loop) if (value := loop.following[place]) in makers}
        live = self.of_block(loop.body, frozenset(known.values())) if known else ()
        return [place for place, value in known.items() if value in live and makers[value] not in live]

    def _of_block(self, block: Block, given: frozenset[Value] = frozenset()) -> Liveness:
        """What a block's forward sweep must recompute. A write counts only if a needed load comes after it."""
        live = Liveness(block, through_memory=False).given(given)
        contents: dict[Buffer, Hashable] = {}
        roots: list[Hashable] = []
        for op in block.ops:
            for item in self.of_reversing(op):
                roots += (item, contents.get(item), (item, "exists")) if isinstance(item, Buffer) else (item,)
            parts = list(accesses(Block((), (op,), ())))
            for write in (each for each in parts if each.code != "load" and self.is_replayed(each.buffer)):
                if contents.get(write.buffer) != (after := (write.buffer, op)):
                    live.link(after, contents.get(write.buffer))
                    contents[write.buffer] = after
                # Barriers tie the order of shared accesses to other threads', so every write to those counts.
                live.link(write.buffer if write.buffer.space == "shared" else after, write)
            for each in parts:
                for result in each.results:
                    live.link(result, contents.get(each.buffer))
            if isinstance(op, LoopOp) and self.is_reversed(op):
                roots += (contents[buffer] for buffer in self.iteration_boxes(op))
            roots += self._own_roots(op)
        live.need(roots)
        # A recurrence that has to run anyway takes its checkpoints as it does.
        for op in reversed(block.ops):
            if isinstance(op, LoopOp) and op in live and self.is_recurrence_in_variables(op):
                live.need(op.carried[place] for place in self.carried(op))
        return live

    def _runs_forwards(self, loop: LoopOp) -> bool:
        """Whether the adjoint loop can run from the first iteration to the last."""
        return loop in self._commuting and not self._memory(loop, self._recurrence(loop).need([loop.go]))

    def _of_iterations(self, loop: LoopOp) -> Liveness:
        """What reversing a loop's iterations needs, and what earlier iterations must compute for that."""
        return self._recurrence(loop).need([loop.go] if self.runs_forwards(loop) else [])

    def _memory(self, loop: LoopOp, live: Liveness) -> list[Buffer]:
        return [x for x in rewritten(loop, live) if self.is_replayed(x) and x not in self.temporaries.get(loop, ())]

    def _recurrence(self, loop: LoopOp) -> Liveness:
        live, last = carried_liveness(loop), self.of_block(loop.body)
        return live.need([*_from_outside(loop.body, last), *(param for param in loop.carried if param in last)])

    def _of_reversing(self, op: Op) -> tuple[Value | Buffer, ...]:
        """The outer values and buffers that the adjoint of a branch or a loop reads, as they were before the op."""
        if not op.blocks or not self.is_reversed(op):
            return ()
        if not isinstance(op, LoopOp):
            return tuple(dict.fromkeys(x for arm in op.blocks for x in _from_outside(arm, self.of_block(arm))))
        live = self.of_iterations(op)
        initial = (first for first, param in zip(op.initial, op.carried, strict=True) if param in live)
        return (*_from_outside(op.body, live), *initial)

    def _iteration_boxes(self, loop: LoopOp) -> Mapping[Buffer, IterationBox]:
        """An iteration box for each buffer of loop-carried state. Empty unless boxes cover all the needed state."""
        if self.carried(loop):
            return {}
        state = self._memory(loop, self.of_iterations(loop))
        found = {
            buffer: iteration_box for buffer in state if (iteration_box := self.footprints.iteration_box(loop, buffer))
        }
        return found if len(found) == len(state) else {}

    def _own_roots(self, op: Op) -> Iterator[Hashable]:
        if op.code == "check":
            yield op
        elif not self.is_reversed(op):
            return
        elif OPS[op.code].effect == "pure":
            values = (op.result, *op.args)
            for operand, arg in enumerate(op.args):
                if arg in self._active:
                    yield from (values[place] for place in _read_by_partial(op.code, len(op.args), operand))
            if self._reports and OPS[op.code].kink:
                yield from values
        elif isinstance(op, MemoryOp):
            yield from op.indices
        elif isinstance(op, LoopOp):
            yield from [op] if self.counts_trips(op) else op.bounds
        elif op.blocks:
            yield op.args[0]
        elif isinstance(op, TileOp):
            yield from (x for k, arg in enumerate(op.args) if arg in self._active for x in tiles.reads(op, k))
        elif op.code in ("call", "group_min", "group_max"):
            yield from op.args if op.code == "call" else op.results


def _from_outside(block: Block, live: Liveness) -> list[Value | Buffer]:
    own: set[Value | Buffer] = {*defined_in(block), *block_effects(block).declares}
    used: list[Value | Buffer] = [*dict.fromkeys(block.uses()), *block_effects(block).reads]
    return [item for item in used if item in live and item not in own]


@cache
def _read_by_partial(code: str, arity: int, operand: int) -> tuple[int, ...]:
    """Which of an op's result (place 0) and operands a partial reads, found by trying it."""
    values = [Value(F32) for _ in range(arity + 1)]
    if code == "select":
        values[1] = Value(BOOL)
    b = Builder()
    rules.partial(b, code, operand, Value(F32), values[0], values[1:])
    used = set(b.finish().uses())
    return tuple(place for place, value in enumerate(values) if value in used)
