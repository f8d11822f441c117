"""Interleaves the ops of a coarsened thread's points, and keeps threads converged wherever they communicate.

    if c { x = f(a[i]); shuffle(x) }        if any(c) { if c { v = a[i] } x = f(v); shuffle(x) }

A divergent branch or loop becomes a mask if something inside it, such as a shuffle, needs all the threads. Other
divergent control flow is copied unchanged, once for each point.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial, reduce

from kcc.analysis.accesses import Accesses
from kcc.analysis.effects import block_effects
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.nodes import Block, Buffer, Const, LoopOp, MemoryOp, Op, Value, const
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import I32
from kcc.opt.unroll import cost
from kcc.schedule.copier import Copier
from kcc.schedule.group_functions import GroupFunctions
from kcc.schedule.plan import Schedule
from kcc.schedule.reducer import Reducer, Term
from kcc.schedule.staging import Stager
from kcc.schedule.subgroup import Subgroup
from kcc.schedule.uniformity import Uniformity

_MOST_WAITING = 8
"""How many masked ops may wait to share one branch."""
_WORTH_SKIPPING, _MOST_SPECULATED = 48, 64

Rows = list[list[Value]]
"""A list of values for each of the thread's points."""


class Lockstep:
    def __init__(
        self, b: Builder, schedule: Schedule, accesses: Accesses, uniformity: Uniformity, thread: Value
    ) -> None:
        self.b, self._schedule, self._uniformity = b, schedule, uniformity
        self.reducer = Reducer(b, schedule, uniformity, thread)
        self._stager = Stager(b, uniformity, thread, schedule.tile.group_size)
        self._group_functions, self._subgroup = GroupFunctions(b, schedule, thread), Subgroup(b, thread)
        self._points: Sequence[Copier] = ()
        self._guard: Value = TRUE
        self._speculates = False
        """Whether the masks stand for a branch or a loop, and not only for the end of the grid."""

        body = schedule.kernel.body
        touched = block_effects(body)
        self._read_only = {buffer for buffer in touched.reads if buffer.space == "global"} - set(touched.writes)
        group_ops = {op for op in body.walk() if OPS[op.code].effect == "group" and uniformity.packs_points}
        by_lanes = {op for op, strategy in schedule.strategies.items() if strategy.lanes != "apart"}
        needs = {*group_ops, *by_lanes, *schedule.staged}
        self.cooperates = bool(needs)
        self._cooperative = _with_ancestors(body, needs)
        if schedule.tile.coarsening > 1:
            needs |= {each.op for each in accesses if each.loops and not each.is_rare and self._is_common(each.op)}
        self._together = _with_ancestors(body, needs) - (uniformity.aligned - self._cooperative)
        with_barriers = {*schedule.staged, *filter(_counts_up, uniformity.aligned & self._cooperative)}
        self._whole_group = _with_ancestors(
            body, with_barriers | (group_ops if self._group_functions.need_barriers else set())
        )

    @property
    def storage(self) -> list[Buffer]:
        return [*self.reducer.tables.storage, *self._stager.storage, *self._group_functions.storage]

    def run(self, points: Sequence[Copier], masks: Values) -> None:
        self._points = points
        with self.reducer.block():
            self._block(self._schedule.kernel.body, masks)

    def _is_common(self, op: MemoryOp) -> bool:
        return not any(map(self._uniformity.coarsened.varies, op.indices))

    def _values(self, olds: Values) -> Rows:
        return [[point.value(old) for old in olds] for point in self._points]

    def _each(self, old: Value) -> list[Value]:
        return [point.value(old) for point in self._points]

    def _define(self, olds: Values, rows: Rows) -> None:
        for point, row in zip(self._points, rows, strict=True):
            point.values.update(zip(olds, row, strict=True))

    # Straight code

    def _block(self, block: Block, masks: Values) -> Rows:
        waiting: list[Op] = []
        is_masked = any(mask is not TRUE for mask in masks)
        for op in block.ops:
            if op in self._points[0].staged:
                continue
            if is_masked and self._needs_mask(op):
                waiting.append(op)
                if len(waiting) == _MOST_WAITING:
                    self._masked(waiting, masks)
                continue
            awaited = {result for each in waiting for result in each.results}
            if waiting and (OPS[op.code].effect != "pure" or not awaited.isdisjoint(op.args)):
                self._masked(waiting, masks)
            self.b.position = op.position or self.b.position
            self._op(op, masks)
        self._masked(waiting, masks)
        return self._values(block.yields)

    def _needs_mask(self, op: Op) -> bool:
        if op.blocks:
            return not self._runs_together(op)
        return op not in self._schedule.strategies and not self._uniformity.is_harmless(op, self._speculates)

    def _runs_together(self, op: Op) -> bool:
        if op in self._together or not self._uniformity.diverges(op):
            return True
        # Without its small branches, an unrolled loop's iterations overlap.
        staged = self._points[0].staged
        inner = [each for arm in op.blocks for each in arm.walk()] if staged else []
        is_pure = all(OPS[each.code].effect == "pure" or each.code == "if" or each in staged for each in inner)
        return bool(staged) and is_pure and sum(map(cost, op.blocks)) <= _MOST_SPECULATED

    def _masked(self, ops: list[Op], masks: Values) -> None:
        """Emits the ops under each point's mask, and empties the list."""
        awaited = {result for op in ops for result in op.results}
        if common := [op for op in ops if awaited.isdisjoint(op.args) and self._is_one_load(op)]:
            found = self._under(reduce(self.b.or_, masks), self._points[0], common)
            for point in self._points:
                point.values.update(found)
        if own := [op for op in ops if op not in common]:
            for point, mask in zip(self._points, masks, strict=True):
                point.values.update(self._under(mask, point, own))
        ops.clear()

    def _is_one_load(self, op: Op) -> bool:
        """Whether all the points read one cell that nothing changes."""
        if not (isinstance(op, MemoryOp) and op.code == "load" and op.buffer in self._read_only):
            return False
        return len(self._points) > 1 and all(len(set(self._each(index))) == 1 for index in op.indices)

    def _under(self, mask: Value, point: Copier, ops: Sequence[Op]) -> dict[Value, Value]:
        olds = [result for op in ops for result in op.results]
        results = [self.b.var(const(old.type, 0)) for old in olds]
        with self.b.only_if(mask):
            point.is_masked = self._speculates
            assign(results, point.block(Block((), tuple(ops), tuple(olds))))
            point.is_masked = False
        return dict(zip(olds, read(results), strict=True))

    def _op(self, op: Op, masks: Values) -> None:
        effect, first = OPS[op.code].effect, self._points[0]
        if op.blocks and self._runs_together(op):
            self._loop(op, masks) if isinstance(op, LoopOp) else self._branch(op, masks)
        elif isinstance(op, MemoryOp) and op in self._schedule.strategies:
            rows = zip(self._values(op.args), masks, strict=True)
            self.reducer.add([Term(op, tuple(row[:-1]), row[-1], mask, self._guard) for row, mask in rows])
        elif effect == "group" and self._uniformity.packs_points:
            self._define(op.results, [[self._group_functions.function(op.code, *row)] for row in self._values(op.args)])
        elif op.code == "assume" and not self._uniformity.holds_everywhere(op, self._speculates):
            self._define(op.results, self._values(op.args[:1]))
        elif effect in ("pure", "read") and not self._uniformity.coarsened.varies(op.result):
            first.visit(op)
            self._define(op.results, [[first.value(op.result)]] * len(masks))
        else:
            if op.code == "barrier":
                self.reducer.flush()
            for point in self._points:
                point.visit(op)

    # Branches

    def _variables(self, rows: Rows) -> list[list[Var]]:
        return [[self.b.var(value) for value in row] for row in rows]

    def _zeros(self, olds: Values) -> list[list[Var]]:
        return self._variables([[const(old.type, 0) for old in olds] for _ in self._points])

    def _any(self, op: Op, masks: Values) -> Value:
        b, some = self.b, reduce(self.b.or_, masks)
        if isinstance(some, Const) or op not in self._cooperative:
            return some
        return b.ne(b.group("group_max", b.convert(some, I32)), 0) if op in self._whole_group else b.group("any", some)

    def _branch(self, op: Op, masks: Values) -> None:
        b, conditions = self.b, self._each(op.args[0])
        diverges = self._uniformity.diverges(op)
        if diverges and not self._can_branch(op, conditions):
            arms = [
                self._masked_arm(op, arm, [b.and_(mask, each) for mask, each in zip(masks, holds, strict=True)])
                for arm, holds in zip(op.blocks, (conditions, [b.not_(each) for each in conditions]), strict=True)
            ]
            pairs = zip(conditions, *arms, strict=True)
            self._define(op.results, [[b.select(c, *both) for both in zip(*rows, strict=True)] for c, *rows in pairs])
        elif not diverges and self._only_reduces(op):
            outer, self._guard = self._guard, b.and_(self._guard, conditions[0])
            self._block(op.blocks[0], masks)
            self._guard = outer
        else:
            if any(block_effects(arm).synchronises for arm in op.blocks):
                self.reducer.flush()
            results = self._zeros(op.results)
            with b.when(conditions[0]) as branch:
                for arm in op.blocks:
                    if arm is op.blocks[1]:
                        branch.otherwise()
                    with self.reducer.block():
                        _assign(results, self._block(arm, masks))
            self._define(op.results, _read(results))

    def _can_branch(self, op: Op, conditions: Values) -> bool:
        """Whether the thread's points agree, and need no other thread. Then they share the loads inside."""
        return (
            len(conditions) > 1 and len(set(conditions)) == 1 and op in self._together and op not in self._cooperative
        )

    def _only_reduces(self, op: Op) -> bool:
        """Whether the branch only holds aggregated atomics. As a guard, it lets them share shuffles with later ones."""
        first, second = op.blocks
        strategies = [self._schedule.strategies.get(inner) for inner in first.ops if OPS[inner.code].effect != "pure"]
        is_plain = not op.results and not second.ops and all(inner.code != "assume" for inner in first.ops)
        return is_plain and bool(strategies) and all(strategy and strategy.lanes != "apart" for strategy in strategies)

    def _masked_arm(self, op: Op, arm: Block, masks: Values) -> Rows:
        with self._speculating():
            if not (block_effects(arm).has_loop or (op in self._together and cost(arm) > _WORTH_SKIPPING)):
                return self._block(arm, masks)
            results = self._zeros(arm.yields)
            with self.b.only_if(self._any(op, masks)), self.reducer.block():
                _assign(results, self._block(arm, masks))
            return _read(results)

    @contextmanager
    def _speculating(self, now: bool = True) -> Iterator[None]:
        before, self._speculates = self._speculates, self._speculates or now
        yield
        self._speculates = before

    # Loops

    def _loop(self, op: LoopOp, masks: Values) -> None:
        b, diverges = self.b, self._uniformity.diverges(op)
        if block_effects(op.body).synchronises:
            self.reducer.flush()
        state = _State(b, op, self._values(op.initial), self._uniformity, diverges)
        bounds = self._values(op.bounds)
        if op in self._uniformity.aligned and not _counts_up(op):
            self._countdown(op, masks, bounds, state)
        elif op in self._schedule.staged or op in self._uniformity.aligned:
            self._simple_loop(op, masks, bounds, state)
        elif diverges:
            self._masked_loop(op, masks, bounds, state)
        else:
            name = op.body.params[0].name if op.counted else ""
            looping = b.counted(bounds[0][0], bounds[0][1], op.step, name, op.unroll) if op.counted else b.repeat()
            with looping as loop, self.reducer.block():
                loop.go = self._iteration(op, [loop.index] * len(masks), masks, state)[0]
        self._define(op.results, state.results())

    def _iteration(self, op: LoopOp, indices: Values, masks: Values, state: _State) -> list[Value]:
        """Emits one iteration, and gives each point's condition for continuing."""
        self._define(
            op.body.params, [[index] * op.counted + row for index, row in zip(indices, state.get(), strict=True)]
        )
        with self._speculating(self._uniformity.diverges(op)):
            rows = self._block(op.body, masks)
        state.set([row[1:] for row in rows], masks)
        return [row[0] for row in rows]

    def _simple_loop(self, op: LoopOp, masks: Values, bounds: Rows, state: _State) -> None:
        """The whole group runs every iteration that any of its points has."""
        b, varies = self.b, [self._uniformity.tile.varies(bound) for bound in op.args[:2]]

        def furthest(side: int) -> Value:
            if not varies[side]:
                return bounds[0][side]
            by, type = ("min", "max")[side], op.args[0].type
            own = (
                b.select(m, row[side], type.lowest if side else type.highest)
                for m, row in zip(masks, bounds, strict=True)
            )
            return b.group(f"group_{by}", reduce(lambda x, y: b.op(by, x, y), own))

        def iterate(prepare: Callable[[int], Value], count: int) -> None:
            with self.reducer.block():
                for index in map(prepare, range(count)):
                    active = [
                        b.and_(
                            b.and_(mask, b.le(low, index) if varies[0] else TRUE),
                            b.lt(index, high) if varies[1] else TRUE,
                        )
                        for mask, (low, high) in zip(masks, bounds, strict=True)
                    ]
                    self._iteration(op, [index] * len(masks), active, state)

        start, stop = furthest(0), furthest(1)
        loads = self._schedule.staged.get(op, ())
        is_staged = self._stager.is_worthwhile(start, stop) if loads else const(TRUE.type, False)
        with nullcontext() if isinstance(is_staged, Const) else b.when(is_staged) as branch:
            if branch or is_staged is TRUE:
                self._stager.loop(op, loads, self._points, (start, stop), iterate)
            if branch:
                branch.otherwise()
            if is_staged is not TRUE:
                with b.counted(start, stop, 1, op.body.params[0].name) as loop:
                    iterate(lambda _: loop.index, 1)

    def _countdown(self, op: LoopOp, masks: Values, bounds: Rows, state: _State) -> None:
        """Emits a descending loop from the highest of the points' starts. Each point is masked until its own start."""
        b, starts = self.b, [row[0] for row in bounds]
        own = reduce(partial(b.op, "max"), (b.select(m, x, x.type.lowest) for m, x in zip(masks, starts, strict=True)))
        first = b.group("group_max", own) if op in self._whole_group else self._subgroup.reduce("max", own)
        with b.counted(first, bounds[0][1], -1, op.body.params[0].name) as loop, self.reducer.block():
            active = [b.and_(mask, b.le(loop.index, start)) for mask, start in zip(masks, starts, strict=True)]
            self._iteration(op, [loop.index] * len(masks), active, state)

    def _masked_loop(self, op: LoopOp, masks: Values, bounds: Rows, state: _State) -> None:
        """Emits a divergent loop, which runs until every point has finished."""
        b = self.b
        starts = [row[0] if op.counted else const(I32, 0) for row in bounds]
        shared = {start: b.var(start) for start in starts}
        indices = [shared[start] for start in starts]
        runs = [b.lt(*row[:: 1 if op.step > 0 else -1]) if op.counted else TRUE for row in bounds]
        active = [b.var(b.and_(mask, each)) for mask, each in zip(masks, runs, strict=True)]
        with b.only_if(self._any(op, read(active))), b.repeat() as loop:
            now, here = read(active), read(indices)
            with self.reducer.block():
                goes = self._iteration(op, here, now, state)
            if op.counted:
                goes = [
                    b.and_(go, _has_next(b, op, at, row[1])) for go, at, row in zip(goes, here, bounds, strict=True)
                ]
                assign(indices, [b.add(index, op.step) for index in here])
            assign(active, [b.and_(mask, go) for mask, go in zip(now, goes, strict=True)])
            loop.go = self._any(op, read(active))


class _State:
    """A loop's carried values. In a divergent loop each point keeps the results of its own last iteration. A uniform
    value also has a common copy that is updated without a mask, so that it stays uniform."""

    def __init__(self, b: Builder, op: LoopOp, initial: Rows, uniformity: Uniformity, diverges: bool) -> None:
        self._b, self._diverges = b, diverges
        self._results = [
            [b.var(value, old.name) for value, old in zip(row, op.carried, strict=True)] for row in initial
        ]
        self._common = {
            place: b.var(initial[0][place], param.name)
            for place, param in enumerate(op.carried)
            if not (uniformity.tile if diverges else uniformity.coarsened).varies(param)
        }

    def get(self) -> Rows:
        return [[self._common.get(place, own).get() for place, own in enumerate(row)] for row in self._results]

    def set(self, rows: Rows, masks: Values) -> None:
        for place, common in self._common.items():
            common.set(rows[0][place])
        for results, row, mask in zip(self._results, rows, masks, strict=True):
            for result, value in zip(results, row, strict=True):
                result.set(self._b.select(mask, value, result.get()) if self._diverges else value)

    def results(self) -> Rows:
        return _read(self._results) if self._diverges else self.get()


def _counts_up(op: Op) -> bool:
    return isinstance(op, LoopOp) and op.step > 0


def _has_next(b: Builder, op: LoopOp, index: Value, stop: Value) -> Value:
    """Compares the step with the distance to `stop`, since `index + step` may overflow."""
    left = b.convert(b.sub(stop, index) if op.step > 0 else b.sub(index, stop), index.type.unsigned)
    return b.lt(min(abs(op.step), left.type.highest), left)


def _assign(variables: Sequence[Sequence[Var]], rows: Rows) -> None:
    for each, row in zip(variables, rows, strict=True):
        assign(each, row)


def _read(variables: Sequence[Sequence[Var]]) -> Rows:
    return [read(each) for each in variables]


def _with_ancestors(block: Block, ops: set[Op]) -> set[Op]:
    found: set[Op] = set()
    for op in block.ops:
        inside = set().union(*(_with_ancestors(inner, ops) for inner in op.blocks))
        found |= inside | {op} if inside or op in ops else set()
    return found
