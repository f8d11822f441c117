"""Rewrites differentiated `atomic_min` and `atomic_max` into atomic adds, which both modes can differentiate.

Before `linearise_extrema`:

    %1 = atomic_max y[], %0

After:

    kernel k_settle ...
      %1 = atomic_max y_final[], %0
    }
    kernel k_count ...
      %3 = atomic_add y_ties[], 1
    }
    kernel k grid(i = 0 to n) {
      %14 = slope %13, %8
      %15 = atomic_add y[], %14
    }

Which operand wins a cell is known only after the launch, so the kernel first runs twice on copies of its outputs: once
to find each cell's final value, and once to count the operands that tie for it. The real run starts from the final
value, and each winner adds a zero that carries its share of the derivative. The operand is recomputed inside the
winner's branch, so that the adjoint skips that work for losers.

A cell that is also loaded, stored or added to must belong to one thread. The first run marks such cells, and their
minima and maxima are applied in program order, with a running count of ties.

It does not handle shared arrays, which `shared_extrema` rewrites.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from kcc.ad import remarks
from kcc.ad.activity import Active
from kcc.ad.rules import scratch, share_of
from kcc.ad.sinking import Sinking
from kcc.analysis.effects import accesses, block_effects
from kcc.ir.builder import FALSE, Builder
from kcc.ir.nodes import Axis, Block, Buffer, Kernel, MemoryOp, ReportOp, Value, input_value
from kcc.ir.ops import ATOMIC_COMBINES
from kcc.ir.program import Clear, Copy, Dispatch, Step
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import I32

EXTREMES = ("atomic_min", "atomic_max")


@dataclass(frozen=True)
class _Contest:
    final: Buffer
    ties: Buffer
    owned: Buffer | None
    """Marks the cells that one thread owns; None if the buffer has no other kind of access."""
    run: Buffer
    """In an owned cell, how many values have tied with the one that it holds."""

    def is_owned(self, b: Builder, indices: Values) -> Value:
        return b.ne(b.load(self.owned, indices), 0) if self.owned else FALSE

    def wins(self, b: Builder, indices: Values, value: Value) -> Value:
        return b.eq(value, b.load(self.final, indices))

    def share(self, b: Builder, indices: Values) -> Value:
        return b.div(1, b.convert(b.op("max", b.load(self.ties, indices), 1), self.final.element.computed))


def linearise(kernel: Kernel, active: Active) -> tuple[list[Step], list[Kernel]]:
    """Returns steps that fill scratch buffers, and kernels that replace this one when run in order after them."""
    ops = [op for op in accesses(kernel.body) if op.buffer in active and op.buffer.space == "global"]
    mixed = {op.buffer for op in ops if op.code not in EXTREMES}
    contests = {
        buffer: _Contest(
            scratch(f"{buffer.name}_final", buffer),
            scratch(f"{buffer.name}_ties", buffer, I32),
            scratch(f"{buffer.name}_owned", buffer, I32) if buffer in mixed else None,
            scratch(f"{buffer.name}_run", buffer, I32),
        )
        for buffer in dict.fromkeys(op.buffer for op in ops if op.code in EXTREMES)
    }
    if not contests:
        return [], [kernel]
    # Each run compares its values with those of the first, so all must round alike.
    kernel = replace(kernel, reorder=False)
    setup: list[Step] = [
        Clear(counts) for each in contests.values() for counts in (each.ties, each.owned, each.run) if counts
    ]
    setup += _Settling(contests, {buffer: each.final for buffer, each in contests.items()}).rehearse(kernel, "settle")
    setup += _Counting(contests, {}).rehearse(kernel, "count")
    setup += (Dispatch(_each_cell(kernel, "count_old", buffer, each, _count_old)) for buffer, each in contests.items())
    starts = [_each_cell(kernel, "start", buffer, each, _start_from_final) for buffer, each in contests.items()]
    notes = dict.fromkeys(remarks.contest(op) for op in ops if op.code in EXTREMES)
    adding = _Adding(contests, Sinking(kernel, active)).run(kernel)
    return setup, [*starts, replace(adding, remarks=(*kernel.remarks, *notes))]


class _Rehearsal(Rewriter):
    """Rewrites the kernel into a dry run, which writes only copies of its buffers."""

    def __init__(self, contests: dict[Buffer, _Contest], copies: dict[Buffer, Buffer]) -> None:
        super().__init__(Builder())
        self.contests = contests
        self.buffers.update(copies)

    def rehearse(self, kernel: Kernel, label: str) -> Iterable[Step]:
        for buffer in block_effects(kernel.body).writes:
            if buffer.space == "shared":  # a separate buffer, so activity analysis sees no flow into the real run
                self.buffers[buffer] = replace(buffer)
            elif buffer.space == "global":
                yield Copy(buffer, self.buffers.setdefault(buffer, scratch(f"{buffer.name}_copy", buffer)))
        yield Dispatch(replace(self.run(kernel), name=f"{kernel.name}_{label}"))

    def report(self, op: ReportOp, args: Values) -> None:
        """Drops the report, since the real run makes it."""


class _Settling(_Rehearsal):
    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if (contest := self.contests.get(op.buffer)) and contest.owned and op.code not in EXTREMES:
            self.b.atomic("atomic_or", contest.owned, indices, 1)
        return super().access(op, indices, operands)


class _Counting(_Rehearsal):
    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if (contest := self.contests.get(op.buffer)) and op.code in EXTREMES:
            with self.b.when(contest.wins(self.b, indices, operands[0])):
                self.b.atomic("atomic_add", contest.ties, indices, 1)
        return super().access(op, indices, operands)


def _each_cell(
    kernel: Kernel,
    label: str,
    buffer: Buffer,
    contest: _Contest,
    body: Callable[[Builder, Buffer, _Contest, Values], None],
) -> Kernel:
    """A kernel over the contested cells that some thread won, or tied for."""
    b = Builder()
    b.position = kernel.position
    indices = [input_value(kernel.index, "grid", axis) for axis in range(len(buffer.shape))]
    with b.when(b.and_(b.ne(b.load(contest.ties, indices), 0), b.not_(contest.is_owned(b, indices)))):
        body(b, buffer, contest, indices)
    grid = tuple(Axis(f"i{axis}", 0, extent) for axis, extent in enumerate(buffer.shape))
    return replace(kernel, name=f"{kernel.name}_{label}_{buffer.name}", grid=grid, threads=(), body=b.finish())


def _count_old(b: Builder, buffer: Buffer, contest: _Contest, indices: Values) -> None:
    with b.when(contest.wins(b, indices, b.load(buffer, indices))):
        b.atomic("atomic_add", contest.ties, indices, 1)


def _start_from_final(b: Builder, buffer: Buffer, contest: _Contest, indices: Values) -> None:
    old = b.load(buffer, indices)
    final = b.op("detach", b.load(contest.final, indices))
    share = b.select(contest.wins(b, indices, old), contest.share(b, indices), 0)
    b.store(buffer, indices, b.add(final, b.op("slope", old, share)))


class _Adding(Rewriter):
    def __init__(self, contests: dict[Buffer, _Contest], sinking: Sinking) -> None:
        super().__init__(Builder())
        self._contests, self._sinking = contests, sinking

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        b, contest = self.b, self._contests.get(op.buffer)
        if contest is None or op.code not in EXTREMES:
            if contest and op.code != "load":
                b.atomic("atomic_and", contest.run, indices, 0)
            return super().access(op, indices, operands)
        (value,) = operands
        with b.when(b.not_(contest.is_owned(b, indices))) as branch:
            with b.when(contest.wins(b, indices, value)):
                again = Rewriter(b)
                again.values, again.buffers = dict(self.values), dict(self.buffers)
                (won,) = again.block(Block((), () if contest.owned else tuple(self._sinking.feeding(op)), op.operands))
                b.position = op.position
                b.atomic("atomic_add", op.buffer, indices, share_of(b, won, contest.share(b, indices)))
            if contest.owned:
                branch.otherwise()
                take_in_turn(b, op.code, op.buffer, contest.run, indices, value)
        return [value]


def take_in_turn(b: Builder, code: str, buffer: Buffer, run: Buffer, indices: Values, value: Value) -> None:
    """A minimum or maximum into a cell that no other thread is touching. `run` counts ties with the cell's value."""
    old, earlier = b.load(buffer, indices), b.load(run, indices)
    new = b.op("detach", b.op(ATOMIC_COMBINES[code], old, value))
    ties = b.select(b.ne(value, new), earlier, b.select(b.eq(old, new), b.add(earlier, 1), 0))
    share = b.select(b.eq(value, new), b.div(1, b.convert(b.add(ties, 1), value.type)), 0)
    b.store(run, indices, ties)
    b.store(buffer, indices, b.add(b.add(new, b.op("slope", old, b.sub(1, share))), share_of(b, value, share)))
