"""Liveness of arrays in a program, and dead-code elimination."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from kcc.host.cells import deciders
from kcc.host.effects import uses
from kcc.ir import host
from kcc.ir.host import HostOp
from kcc.ir.nodes import Block, LoopOp, Op, ReportOp, Value
from kcc.opt.dead import sweep

Roots = frozenset[Value]


class Liveness:
    """An op is live if it writes a root that is read later. Subclasses say what else counts."""

    def __init__(self) -> None:
        self.ops: set[Op] = set()
        self.after: dict[Op, Roots] = {}
        self.at_start: dict[Op, Roots] = {}
        """For each loop, the roots that are live at the start of an iteration."""

    def is_kept(self, op: HostOp) -> bool:
        return False

    def reads(self, op: HostOp) -> Iterable[Value]:
        """The arrays that the op reads, which count only if the op is live."""
        return (array for array, use in uses(op) if use.reads)

    def needs(self, op: HostOp, is_after: bool) -> Iterable[Value]:
        """The arrays that must be live just before or just after the op, even if the op is dead."""
        return ()

    def before(self, ops: Iterable[Op], live: Roots) -> Roots:
        for op in reversed(list(ops)):
            if isinstance(op, HostOp):
                live = self._before_host(op, live)
            elif isinstance(op, LoopOp):
                while not (start := self.before(op.body.ops, live)) <= live:
                    live |= start
                self.at_start[op] = start | self.at_start.get(op, frozenset())
            elif op.blocks:
                live = frozenset().union(*(self.before(arm.ops, live) for arm in op.blocks))
        return live

    def _before_host(self, op: HostOp, live: Roots) -> Roots:
        live = live.union(map(host.root, self.needs(op, is_after=True)))
        self.after[op] = live | self.after.get(op, frozenset())
        if self.is_kept(op) or any(use.writes and host.root(array) in live for array, use in uses(op)):
            self.ops.add(op)
        if op in self.ops:
            live = live.difference(array for array, use in uses(op) if use.fills).union(map(host.root, self.reads(op)))
        return live.difference(op.results).union(map(host.root, self.needs(op, is_after=False)))


class _Visible(Liveness):
    def __init__(self, keeps_launches: bool) -> None:
        super().__init__()
        self._codes = {"read", "put", "duplicate", "derivative", *("launch", "rule") * keeps_launches}

    def is_kept(self, op: HostOp) -> bool:
        return op.code in self._codes


def prune(block: Block, keeps_launches: bool) -> Block:
    """Removes dead ops. With `keeps_launches`, an unused launch stays, since it may report a fault."""
    visible = _Visible(keeps_launches)
    visible.before(block.ops, frozenset(block.params))
    return keep_only(block, lambda op: op in visible.ops and op.code not in ("read", "duplicate"))


def keep_only(block: Block, is_kept: Callable[[HostOp], bool]) -> Block:
    """Keeps the ops that `is_kept` picks, every report, and whatever they need. The blocks of a rule stay whole."""
    needs: dict[Op | Value, list[Op | Value]] = defaultdict(list)
    pending: list[Op | Value] = []

    def link(ops: Collection[Op], parent: list[Op]) -> None:
        for op in ops:
            needs[op] += parent
            for result in op.results:
                needs[result].append(op)
            if isinstance(op, HostOp) or not op.blocks:
                inside = [each for inner in op.blocks for each in inner.walk()]
                needs[op] += (*op.args, *inside, *(x for each in inside for x in each.results))
                needs[op] += (x for inner in op.blocks for x in inner.uses())
                needs[op] += (x for each in inside if isinstance(each, LoopOp) for x in each.carried)
                pending.extend([op] * (is_kept(op) if isinstance(op, HostOp) else isinstance(op, ReportOp)))
                continue
            needs[op] += deciders(op)
            if isinstance(op, LoopOp):
                for first, param, following, result in zip(
                    op.initial, op.carried, op.following, op.results, strict=True
                ):
                    needs[param] += (first, following)
                    needs[result].append(param)
            for inner in op.blocks:
                link(inner.ops, [op])
                for result, value in zip(op.results, inner.yields, strict=True) if op.code == "if" else ():
                    needs[result].append(value)

    link(block.ops, [])
    live: set[Op | Value] = set()
    while pending:
        if (item := pending.pop()) not in live:
            live.add(item)
            pending += needs[item]
    return Block(block.params, sweep(block, live), ())
