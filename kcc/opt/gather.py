"""Turns affine scatters into gathers: each cell recomputes what would have been added to it, and sums that.

Before `gather`:

    kernel k grid(i = 0 to n) {
      %0 = load x[grid.0]
      %1 = atomic_add y[grid.0], %0
      %2 = add grid.0, 1
      %3 = atomic_add y[%2], %0
    }

After:

    kernel k_gather_y grid(i = 0 to (n + 1)) {
      ...
      %total.1 = load x[grid.0]
      ...
      %1 = add grid.0, -1
      %3 = load x[%1]
      %total.3 = add %total, %3
      ...
      %4 = atomic_add y[grid.0], %total.2
    }

Each cell then has one thread, so `remove_atomics` makes the last add plain. The gather is a kernel of its own. It runs
first, while the arrays that it reads are unchanged, or else last, on values that the kernel has saved for it. Gathers
that share their work are joined by `loop_fusion`.

It does not handle an index that is loaded, or a sum that would only read its arrays a second time. The schedule
aggregates those atomics instead.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce

from kcc.analysis.accesses import Accesses
from kcc.analysis.counters import Affine, Counter
from kcc.analysis.effects import accesses as accesses_of
from kcc.analysis.effects import block_effects, reloaded_buffers
from kcc.analysis.liveness import Liveness
from kcc.analysis.reductions import Reductions, is_gradient, neutral, reduced_buffers
from kcc.analysis.scatters import Family, Owner, Scatter, find_scatters
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.expr import Expr
from kcc.ir.idioms import all_of, range_tests
from kcc.ir.nodes import (
    Axis,
    Buffer,
    Input,
    Kernel,
    LoopOp,
    Op,
    Value,
    const,
    input_value,
    launch_value,
    scratch_buffer,
)
from kcc.ir.ops import ATOMIC_COMBINES
from kcc.ir.remarks import Remark, spoken
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.dead import keep_only, prune_kernel
from kcc.opt.invariants import hoist_invariants
from kcc.opt.loop_fusion import fuse_sums
from kcc.opt.parts import only_adds_sums
from kcc.opt.simplify import simplify_fully
from kcc.opt.slices import Slices

_COST_OF_AN_ATOMIC, _COST_OF_A_CONTENDED_ONE = 16, 100
"""How many instructions of recomputation it is worth to avoid one atomic."""
_MAX_SHIFTS, _MAX_STASHED = 128, 16

Cell = tuple[Buffer, tuple[Value | int, ...]]
"""A gathered cell: each index is a fixed value, or the number of the owner that gives it."""
Stashes = Mapping[Value, tuple[Buffer, Sequence[Counter]]]
"""For each value, its array, and the counters that index it."""


def gather(kernel: Kernel) -> list[Kernel]:
    def fused(gathers: list[Kernel]) -> list[Kernel]:
        return fuse_sums([hoist_invariants(simplify_fully(each)) for each in gathers])

    before, rest, after = _split(hoist_invariants(kernel))
    return [*fused(before), rest, *fused(after)]


def _split(kernel: Kernel) -> tuple[list[Kernel], Kernel, list[Kernel]]:
    """Returns the gathers that run first, the remaining kernel, and the gathers that run after it."""
    before: list[Kernel] = []
    after: list[Kernel] = []
    gathered: set[Op] = set()
    stashes: dict[Value, tuple[Buffer, Sequence[Counter]]] = {}
    accesses = Accesses(kernel)
    for family, scatters in find_scatters(kernel, accesses).items():
        by_shift: dict[tuple[int, ...], list[Scatter]] = defaultdict(list)
        for scatter in scatters:
            by_shift[scatter.shift].append(scatter)
        if len(by_shift) > _MAX_SHIFTS or not _pays(kernel, accesses, family, slices := Slices(kernel, by_shift)):
            continue
        for value, depth in slices.stashed.items():
            counters = family.counters[: len(kernel.grid) + depth]
            stash = scratch_buffer(f"kept_{value.name or 'value'}", value.type, tuple(each.length for each in counters))
            stashes.setdefault(value, (replace(stash, guarded=True), counters))
        name = f"{kernel.name}_gather_{scatters[0].op.buffer.name}"
        gather = _Gather(replace(kernel, name=name, remarks=_remarks(scatters)), family, slices, stashes).kernel()
        (after if slices.stashed else before).append(gather)
        gathered.update(scatter.op for scatter in scatters)
    if not gathered:
        return [], kernel, []
    rest = prune_kernel(_Remainder(gathered, stashes).run(kernel))
    if any(gather.reorder for gather in before) and (parts := _own_sums_apart(rest)):
        return [*before, parts[0]], parts[1], after
    return before, rest, after


def _own_sums_apart(kernel: Kernel) -> tuple[Kernel, Kernel] | None:
    """Splits off loops that only sum each point's own gradients into a kernel that can be treated as a gather."""
    reduced, reloaded = reduced_buffers(kernel.body), reloaded_buffers(kernel.body)
    adds = {op for op in accesses_of(kernel.body) if op.buffer in reduced and is_gradient(op.buffer)}
    needed = Liveness(kernel.body, through_memory=False).need(adds)
    sums, rest = keep_only(kernel, needed), prune_kernel(_Remainder(adds, {}).run(kernel))
    touched = block_effects(sums.body)
    if (
        not touched.has_loop
        or block_effects(rest.body).has_loop
        or touched.declares
        or not reloaded.isdisjoint(touched.reads)
    ):
        return None
    is_free = all(all(Reductions(kernel).any_order(op)) for op in kernel.body.walk() if isinstance(op, LoopOp))
    sums = replace(sums, name=f"{kernel.name}_sums", reorder=True, remarks=())
    return (sums, rest) if is_free and only_adds_sums(sums) else None


def _pays(kernel: Kernel, accesses: Accesses, family: Family, slices: Slices) -> bool:
    def spans(op: Op, counters: Sequence[Counter]) -> bool:
        return all(accesses[op].moves_with(counter.value) for counter in counters)

    for value, depth in slices.stashed.items():
        # Stash a value inside a loop only if a deeper loop reuses it, and the stash is no larger than some array.
        counters = family.counters[: len(kernel.grid) + depth]
        if depth and (
            depth == slices.depth or not value.op or not any(spans(x.op, counters) for x in accesses.in_memory)
        ):
            return False
    adds = sum(map(len, slices.scatters.values()))
    if all(counter.value not in accesses.grid for counter in family.summed):
        # A stash costs about as much as a few atomics that do not collide.
        pays_stash = len(slices.stashed) <= (_MAX_STASHED if slices.depth or block_effects(kernel.body).has_loop else 0)
        return pays_stash and slices.cost <= adds * _COST_OF_AN_ATOMIC
    streams = slices.depth in slices.stashed.values()
    streams |= any(op.code == "load" and spans(op, family.counters) for op in slices.ops())
    return len(slices.stashed) <= _MAX_STASHED and slices.cost <= adds * _COST_OF_A_CONTENDED_ONE and not streams


def _remarks(scatters: Sequence[Scatter]) -> tuple[Remark, ...]:
    text = "the atomics to {} are gathered: a pass of their own recomputes each cell's terms, and combines them"
    return tuple(Remark("add", each.op.position, text.format(spoken(each.op.buffer))) for each in scatters)


def _stash_place(b: Builder, counters: Sequence[Counter], indices: Values) -> list[Value]:
    return [b.sub(index, launch_value(index.type, each.start)) for index, each in zip(indices, counters, strict=True)]


class _Remainder(Rewriter):
    def __init__(self, gathered: Collection[Op], stashes: Stashes) -> None:
        super().__init__(Builder(simplify=True))
        self._gathered, self._stashes = gathered, stashes

    def visit(self, op: Op) -> None:
        if op in self._gathered:
            return
        super().visit(op)
        for result in (result for result in op.results if result in self._stashes):
            stash, counters = self._stashes[result]
            place = _stash_place(self.b, counters, [self.value(counter.value) for counter in counters])
            self.b.store(stash, place, self.value(result))


def _wanted(op: Op) -> Value | None:
    """The condition of an `if` that only asks whether a gradient is wanted."""
    condition = op.args[0] if op.code == "if" else None
    asks = isinstance(condition, Input) and isinstance(condition.key, tuple) and condition.key[0] == "wanted"
    return condition if asks and not op.blocks[1].ops and not op.results else None


def _cell(scatter: Scatter) -> Cell:
    indices = enumerate(scatter.op.indices)
    return scatter.op.buffer, tuple(
        scatter.axes.index(axis) if axis in scatter.axes else index for axis, index in indices
    )


class _Gather(Rewriter):
    def __init__(self, kernel: Kernel, family: Family, slices: Slices, stashes: Stashes) -> None:
        super().__init__(Builder(simplify=True))
        self._kernel, self._family, self._slices, self._stashes = kernel, family, slices, stashes
        self._axes = [self._axis(place, owner) for place, owner in enumerate(family.owners)]
        self._fixed: dict[Value, Value] = {}
        self._sums: dict[Cell, Var] = {}
        self._adds: dict[Op, Cell] = {}

    def _axis(self, place: int, owner: Owner) -> Axis:
        """The cells that some add may reach."""
        shifts = [shift[place] for shift in self._slices.scatters]
        factors = {owner.counter: owner.sign, **dict(owner.taps)}
        (low, _), (_, high) = (Affine(factors, owner.offset, shift).span() for shift in (min(shifts), max(shifts)))
        name = owner.counter.value.name or (
            self._kernel.grid[owner.counter.value.number].name if isinstance(owner.counter.value, Input) else ""
        )
        return Axis(name or f"cell{place}", low, high)

    def _launch(self, value: Expr) -> Value:
        return launch_value(self._kernel.index, value)

    def kernel(self) -> Kernel:
        b = self.b
        b.position = self._kernel.position
        place = [input_value(self._kernel.index, "grid", axis) for axis in range(len(self._axes))]
        scatters = [scatter for each in self._slices.scatters.values() for scatter in each]
        self._adds = {scatter.op: _cell(scatter) for scatter in scatters}
        wanted = {scatter.op.buffer: next(filter(None, map(_wanted, scatter.around)), TRUE) for scatter in scatters}
        with b.when(reduce(b.or_, wanted.values())):
            combiners = {cell: ATOMIC_COMBINES[op.code] for op, cell in self._adds.items()}
            fast = self._kernel.fast
            self._sums = {cell: b.var(neutral(by, cell[0].element, fast), "total") for cell, by in combiners.items()}
            self._collect_all(place)
            b.position = scatters[0].op.position
            for (buffer, indices), total in self._sums.items():
                cell = [place[index] if isinstance(index, int) else index for index in indices]
                # A cell that nothing reached may lie outside the array.
                tests = [
                    range_tests(b, x, self._launch(extent), False) for x, extent in zip(cell, buffer.shape, strict=True)
                ]
                with b.when(all_of(b, [wanted[buffer], *(x for pair in tests for x in pair if not buffer.guarded)])):
                    b.atomic(f"atomic_{combiners[buffer, indices]}", buffer, cell, total.get())
        sums_points = any(isinstance(counter.value, Input) for counter in self._family.summed)
        return replace(self._kernel, grid=tuple(self._axes), body=b.finish(), reorder=sums_points)

    def _collect_all(self, place: Values) -> None:
        """Each cell tries every tap, to avoid divergence. If taps outnumber senders, it tries only those in range."""
        b = self.b
        pairs = [(tap.length, owner.counter.length) for owner in self._family.owners for tap, _ in owner.taps]
        with b.when(all_of(b, [b.le(*map(self._launch, pair)) for pair in pairs])) as few_taps:
            self._collect(place, list(self._slices.scatters), narrows=False)
            few_taps.otherwise()
            for shift in self._slices.scatters if pairs else ():
                self._collect(place, [shift], narrows=True)

    def _send(self, owner: Owner, rest: Value) -> Value:
        """Solves for an owner's counter, given its index minus the offsets. Returns whether the counter is in range."""
        b, counter = self.b, owner.counter
        for tap, sign in owner.taps:
            rest = b.sub(rest, b.mul(self._fixed[tap.value], sign))
        sender = self._fixed[counter.value] = b.mul(rest, owner.sign)
        return b.and_(b.le(self._launch(counter.start), sender), b.lt(sender, self._launch(counter.stop)))

    def _collect(self, place: Values, shifts: Sequence[tuple[int, ...]], narrows: bool) -> None:
        """Runs the slices of these shifts for each sender: a point of the original kernel that adds to this cell."""
        b, owners, self._fixed = self.b, self._family.owners, {}
        tapped = {tap: owner for owner in owners for tap, _ in owner.taps}

        def rests(shift: tuple[int, ...]) -> dict[Owner, Value]:
            triples = zip(owners, place, shift, strict=True)
            return {owner: b.sub(b.sub(index, by), self._launch(owner.offset)) for owner, index, by in triples}

        with ExitStack() as loops:
            for counter in self._family.summed:
                start, stop = self._launch(counter.start), self._launch(counter.stop)
                if narrows and (owner := tapped.get(counter)):
                    start, stop = self._with_senders(owner, rests(shifts[0])[owner], start, stop)
                self._fixed[counter.value] = loops.enter_context(b.counted(start, stop, 1, counter.value.name)).index
            for shift in shifts:
                with b.when(all_of(b, [self._send(*pair) for pair in rests(shift).items()])):
                    self._run_slice(shift)

    def _run_slice(self, shift: tuple[int, ...]) -> None:
        b, self._live = self.b, self._slices.live[shift]
        self.values.update(self._fixed)
        b.position = self._slices.scatters[shift][0].op.position
        for value in (value for value in self._slices.stashed if value in self._live):
            stash, counters = self._stashes[value]
            self.values[value] = b.load(stash, _stash_place(b, counters, [self._fixed[x.value] for x in counters]))
        self.block(self._kernel.body)

    def _with_senders(self, owner: Owner, rest: Value, start: Value, stop: Value) -> tuple[Value, Value]:
        """The values of a tap for which the owner is in its range."""
        b, ((_, sign),) = self.b, owner.taps
        ends = (self._launch(owner.counter.start), b.sub(self._launch(owner.counter.stop), 1))
        first, last = (b.mul(b.sub(rest, b.mul(end, owner.sign)), sign) for end in ends)
        return b.op("max", start, b.op("min", first, last)), b.op("min", stop, b.add(b.op("max", first, last), 1))

    def visit(self, op: Op) -> None:
        stashed = {result: self.values.get(result, result) for result in op.results if result in self._slices.stashed}
        if op not in self._live or isinstance(op, LoopOp):
            self.values.update((result, const(result.type, 0)) for result in op.results)
        if op in self._live:
            self._recompute(op)
        self.values.update((result, value) for result, value in stashed.items() if result in self._live)

    def _recompute(self, op: Op) -> None:
        if op in self._adds:
            total = self._sums[self._adds[op]]
            total.set(self.b.op(ATOMIC_COMBINES[op.code], total.get(), self.value(op.args[-1])))
        elif isinstance(op, LoopOp):
            unneeded = [const(param.type, 0) for param in op.carried]
            self.block(op.body, [self._fixed[op.body.params[0]], *unneeded])
        elif _wanted(op):
            self.block(op.blocks[0])
        else:
            super().visit(op)
