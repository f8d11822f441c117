"""Plans what a program's adjoint keeps from the forward run.

Each run of a *scope*, which is the whole program or one iteration of a loop, has two tables.

- Its **log** is filled by the first run, and holds what a replay does not recompute: scalars, which include branch
  conditions and trip counts; the results of launches that depend on the order of threads; and the slices read from an
  array such as `path[t]`, where each iteration touches a different slice.
- Its **saves** are the arrays that the adjoints of its ops read. Inside a loop they are made by a replay, from a
  checkpoint, and last for one segment of the loop.

An array that a scope does not write comes from the enclosing scope. An array that it allocates and does not overwrite
is saved by reference. Any other is copied, as late as possible, so that a GPU can batch several copies in one launch.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kcc.host import effects
from kcc.host.activity import is_active, refuse
from kcc.host.effects import host_ops, uses, written
from kcc.host.liveness import Liveness, Roots
from kcc.ir import host
from kcc.ir.host import HostOp
from kcc.ir.nodes import Block, Const, LoopOp, Op, Value


class Need(NamedTuple):
    """What an array holds just before an op, or just after it."""

    op: Op
    array: Value
    is_after: bool = False


class Save(NamedTuple):
    key: int
    array: Value
    is_copy: bool


@dataclass
class Loop:
    """The root arrays from outside a reversed loop that its replay or its adjoint uses."""

    working: list[Value]
    """A replay writes them."""
    state: list[Value]
    """The working arrays that an iteration needs from the one before, which a checkpoint holds."""
    constant: list[Value]
    """A replay or an adjoint reads them, and the loop never writes them."""


@dataclass
class _Nest(Liveness):
    """What a replay must run, in an outermost loop and the loops inside it."""

    sliced: Roots
    ops: set[Op] = field(default_factory=set)
    after: dict[Op, Roots] = field(default_factory=dict)
    at_start: dict[Op, Roots] = field(default_factory=dict)

    def reads(self, op: HostOp) -> Iterable[Value]:
        return () if op.detail.order_dependent else self._recomputed(super().reads(op))

    def needs(self, op: HostOp, is_after: bool) -> Iterable[Value]:
        return self._recomputed(need.array for need in adjoint_needs(op) if need.is_after == is_after)

    def _recomputed(self, arrays: Iterable[Value]) -> list[Value]:
        return [array for array in arrays if host.root(array) not in self.sliced]


def adjoint_needs(op: HostOp) -> list[Need]:
    if not op.detail.is_active:
        return []
    if op.code != "rule":
        return [Need(op, array) for array, use in uses(op) if use.is_needed]
    refuse(op, "adjoint")
    values, results, _ = effects.rule_parameters(op, "adjoint")
    rows = list(zip(op.args, op.detail.uses, values, results, strict=True))
    before = [Need(op, array) for array, use, value, result in rows if value or (result and not use.writes)]
    return before + [Need(op, array, True) for array, use, _, result in rows if result and use.writes]


class Plan:
    def __init__(self, block: Block, active: Collection[Value]) -> None:
        self._keys: dict[Hashable, int] = {}
        self.loops: dict[Op, Loop] = {}
        self.replayed: set[Op] = set()
        self.logged: dict[Op, list[Need]] = defaultdict(list)
        self.shaped: dict[Op | None, list[Value]] = defaultdict(list)
        """The arrays whose extents go in the log, at each op or at the start."""
        self.saves: dict[Op | Block, list[Save]] = defaultdict(list)
        """The saves that are made just before an op, or at the end of a block."""
        self.saved: dict[Need, int] = {}
        self.sliced: dict[Op, Roots] = defaultdict(frozenset)
        self.scalars: set[Value] = set()
        self.roots: set[Value] = set()
        """The scalars and the roots of all that is reversed or replayed."""
        self.blocks: set[Block] = {block}
        """The blocks that are reversed or replayed."""
        self._find_nests(block)
        changed = written(*block.ops)
        self.shaped[None] = [param for param in block.params if param in active and param in changed]
        self._plan_scope(block, frozenset(block.params).difference(changed))
        self._note_scalars(block)

    def key(self, *what: Hashable) -> int:
        return self._keys.setdefault(what, len(self._keys))

    def is_wanted(self, op: Op) -> bool:
        """Whether the op, or any op inside it, is reversed or replayed."""
        return is_active([op]) or not self.replayed.isdisjoint(host_ops(op))

    def _find_nests(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, LoopOp) and is_active([op]):
                self._plan_nest(op)
            elif op.code == "if":
                for arm in op.blocks:
                    self._find_nests(arm)

    def _plan_nest(self, loop: LoopOp) -> None:
        nest = _Nest(_sliced_roots(loop))
        nest.before([loop], frozenset())
        self.replayed |= nest.ops
        for op in host_ops(loop):
            self.sliced[op], is_replayed = nest.sliced, op in nest.ops
            logged = [need for need in adjoint_needs(op) if host.root(need.array) in nest.sliced]
            for array, use in uses(op) if is_replayed else ():
                if op.detail.order_dependent:
                    logged += [Need(op, array, True)] * (use.writes and host.root(array) in nest.after[op])
                elif host.root(array) in nest.sliced:
                    logged += [Need(op, array)] * use.reads
                    self.shaped[op] += [array] * use.writes
            self.logged[op] = list(dict.fromkeys(logged))
        for each in (op for op in (loop, *_own_ops(loop.body)) if isinstance(op, LoopOp) and is_active([op])):
            ops, changed = list(host_ops(each)), written(each)
            touched = [array for op in ops if op in nest.ops for array in (*nest.reads(op), *written(op))]
            touched += (need.array for op in ops for need in adjoint_needs(op))
            inside = {result for op in ops for result in op.results} | nest.sliced
            roots = [root for root in dict.fromkeys(map(host.root, touched)) if root not in inside]
            working = [root for root in roots if root in changed]
            state = [root for root in working if root in nest.at_start[each]]
            self.loops[each] = Loop(working, state, [root for root in roots if root not in changed])
            self.shaped[each] = working

    def _needs(self, op: Op) -> list[Need]:
        if op in self.loops:
            return [Need(op, root) for root in self.loops[op].constant]
        found = adjoint_needs(op) if isinstance(op, HostOp) else []
        return [need for need in found if host.root(need.array) not in self.sliced[op]]

    def _plan_scope(self, block: Block, around: Roots) -> None:
        own = frozenset(op.result for op in _own_ops(block, loops=False) if op.code == "new")
        self._plan_block(block, around, own)

    def _plan_block(self, block: Block, around: Roots, settled: Roots) -> None:
        """`settled` has the scope's own roots that nothing writes after this block."""
        afterwards = [settled]
        for op in reversed(block.ops):
            afterwards.append(afterwards[-1].difference(written(op)))
        afterwards.reverse()
        known, pending = dict[Value, int](), list[Save]()

        def save(need: Need, is_settled: Roots) -> None:
            if (root := host.root(need.array)) not in around:
                if need.array not in known:
                    known[need.array] = self.key(need)
                    pending.append(Save(known[need.array], need.array, root not in is_settled))
                self.saved[need] = known[need.array]

        for number, op in enumerate(block.ops):
            needs, changed = self._needs(op), written(op)
            for need in (need for need in needs if not need.is_after):
                save(need, afterwards[number])
            if any(host.root(each.array) in changed for each in pending):
                self.saves[op], pending[:] = pending[:], []
            for array in [array for array in known if host.root(array) in changed]:
                del known[array]
            for need in (need for need in needs if need.is_after):
                save(need, afterwards[number + 1])
            if isinstance(op, LoopOp) and op in self.loops:
                self._plan_scope(op.body, frozenset(self.loops[op].constant))
            elif op.code == "if":
                for arm in op.blocks:
                    self._plan_block(arm, around, afterwards[number + 1])
            elif isinstance(op, HostOp) and op.code == "rule" and op.detail.is_active:
                self.shaped[op] += op.args
        self.saves[block] = pending

    def _note_scalars(self, block: Block) -> None:
        for op in filter(self.is_wanted, block.ops):
            if isinstance(op, HostOp):
                self.scalars.update(op.args, *(inner.uses() for inner in op.blocks))
                for array in op.arrays:
                    self.roots.add(root := host.root(array))
                    made = root.op
                    self.scalars.update(made.args if made else (), *(view.args for view in host.views(array)))
                continue
            self.scalars.update(op.args if op.code == "if" else ())
            self.blocks.update(op.blocks)
            for inner in op.blocks:
                self._note_scalars(inner)

    def logged_scalars(self, block: Block) -> list[Value]:
        defined = (*block.params, *(result for op in block.ops for result in op.results))
        return [value for value in defined if value in self.scalars and not host.is_array(value)]


def _own_ops(block: Block, loops: bool = True) -> Iterator[Op]:
    """The ops of a block and of its branches, and with `loops`, of its loops. It does not look inside rules."""
    for op in block.ops:
        yield op
        for inner in op.blocks if op.code == "if" or (loops and isinstance(op, LoopOp)) else ():
            yield from _own_ops(inner, loops)


def _sliced_roots(loop: LoopOp) -> Roots:
    """The roots that the loop writes, and accesses only through views whose start moves with every enclosing loop."""
    still: set[Value] = set()

    def visit(ops: Sequence[Op], moving: Sequence[set[Value]]) -> None:
        for op in ops:
            if isinstance(op, HostOp):
                still.update(op.results)
                for array, _ in uses(op):
                    starts = {start for view in host.views(array) for start in view.args[1:2]}
                    still.update([host.root(array)] * any(each.isdisjoint(starts) for each in moving))
            for inner in () if isinstance(op, HostOp) else op.blocks:
                visit(inner.ops, [*moving, _moving(op)] if isinstance(op, LoopOp) else moving)

    visit([loop], [])
    return frozenset(written(loop)) - still


def _moving(loop: LoopOp) -> set[Value]:
    """The values computed by sums and products from the loop's index, or from an induction variable."""
    found = set(loop.body.params[: loop.counted])
    found.update(
        x for x, following in zip(loop.carried, loop.following, strict=True) if _counts_on(following, x, set())
    )
    for op in _own_ops(loop.body):
        if isinstance(op, LoopOp):
            found.update(op.body.params[:1] if op.counted and op.args[0] in found else ())
            found.update(param for param, first in zip(op.carried, op.initial, strict=True) if first in found)
        elif op.code in ("add", "sub", "mul", "neg", "convert"):
            found.update(() if found.isdisjoint(op.args) else op.results)
        elif op.code == "select" and found.issuperset(op.args[1:]):
            found.add(op.result)
    return found


def _counts_on(value: Value, start: Value, inner: set[Value]) -> bool:
    """Whether it is `start` with only constants added."""
    op = value.op
    if value is start or value in inner:
        return value.type.is_integer
    if op and op.code in ("add", "sub"):
        return isinstance(op.args[1], Const) and _counts_on(op.args[0], start, inner)
    if op and op.code == "select":
        return all(_counts_on(arg, start, inner) for arg in op.args[1:])
    if not op or not op.blocks:
        return False
    place = op.results.index(value)
    if isinstance(op, LoopOp):
        sources, inner = [op.initial[place], op.following[place]], inner | {op.carried[place]}
    else:
        sources = [arm.yields[place] for arm in op.blocks]
    return all(_counts_on(source, start, inner) for source in sources)
