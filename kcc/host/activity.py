"""Activity analysis for programs: marks the ops and arrays that carry a derivative, and the ops that would drop one.

A root (an array that is not a view) is *varied* while it may depend on a differentiated argument, and *useful* while
its adjoint may be nonzero. An op is active where both hold. The analysis is flow-sensitive, so a temporary that is
refilled with constants becomes inactive again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from kcc.ad.activity import flows
from kcc.diagnostics import CompileError, Diagnostic, Position, error
from kcc.host.effects import host_ops, rule_parameters, uses
from kcc.host.liveness import Roots
from kcc.ir import host
from kcc.ir.builder import Builder
from kcc.ir.host import HostOp, HostRewriter, Use
from kcc.ir.nodes import Block, LoopOp, Op, Value
from kcc.ir.rewrite import Values


def mark_active(block: Block, inputs: Iterable[Value], outputs: Iterable[Value], is_draft: bool) -> tuple[Block, Roots]:
    """Returns the block with its active ops marked, and its active parameters."""
    marker = _Marker(_Activity(block, frozenset(inputs), frozenset(outputs), frozenset()), is_draft)
    marker.block(block, block.params)
    return marker.b.finish(block.params), marker.activity.roots.intersection(block.params)


def _floats(op: HostOp) -> list[tuple[Value, Value, Use]]:
    """The arrays that can carry a derivative, each with its root and its use."""
    found = ((array, use) for array, use in uses(op) if host.has_floats(array))
    return [(array, host.root(array), use) for array, use in found if not use.nograd and not host.is_detached(array)]


def _replaces(op: HostOp, array: Value, use: Use) -> bool:
    return (use.fills or op.code == "cut") and host.root(array) is array


class _Activity:
    def __init__(self, block: Block, inputs: Roots, outputs: Roots, always: Roots) -> None:
        self._always = always
        self.varied: dict[Op, Roots] = defaultdict(frozenset)
        """The varied roots just before each op."""
        self.reads: dict[Value, Position | None] = {}
        """The scalars that depend on a varied cell, each with where that was read."""
        self._onwards: dict[Value, list[Value]] = defaultdict(list)
        for op in block.walk():
            for source, target in _scalar_flows(op):
                self._onwards[source].append(target)
        self.ops: set[Op] = set()
        self._forwards(block.ops, inputs | always)
        self._backwards(block.ops, outputs | always)
        passed = (
            root
            for op in host_ops(*block.ops)
            if op in self.ops
            for _, root, use in _floats(op)
            if self._passes(op, root, use)
        )
        self.roots = frozenset(passed) | always

    def _passes(self, op: HostOp, root: Value, use: Use) -> bool:
        return root in self.varied[op] or (use.writes and self.is_driven(op))

    def is_driven(self, op: HostOp) -> bool:
        """Whether the op has a varied input, so that its outputs may be varied."""
        return any(use.reads and root in self.varied[op] for _, root, use in _floats(op)) or bool(self.cut_scalars(op))

    def cut_scalars(self, op: HostOp) -> list[Value]:
        if op.code not in ("launch", "rule", "derivative"):
            return []
        return [value for value in (*op.args, *(x for block in op.blocks for x in block.uses())) if value in self.reads]

    def _forwards(self, ops: Sequence[Op], varied: Roots) -> Roots:
        for op in ops:
            if isinstance(op, HostOp):
                varied = self._after(op, varied) | self._always
            elif isinstance(op, LoopOp):
                size = -1
                while size != (size := len(varied) + len(self.reads)):
                    varied |= self._forwards(op.body.ops, varied)
            elif op.blocks:
                varied = frozenset().union(*(self._forwards(arm.ops, varied) for arm in op.blocks))
        return varied

    def _after(self, op: HostOp, varied: Roots) -> Roots:
        self.varied[op] |= varied
        if op.code == "read" and self.is_driven(op):
            pending = [op.result]
            while pending:
                if (value := pending.pop()) not in self.reads:
                    self.reads[value] = op.position
                    pending += self._onwards[value]
        if self.is_driven(op):
            return varied.union(root for _, root, use in _floats(op) if use.writes)
        return varied.difference(op.results, (root for array, root, use in _floats(op) if _replaces(op, array, use)))

    def _backwards(self, ops: Sequence[Op], useful: Roots) -> Roots:
        for op in reversed(ops):
            if isinstance(op, HostOp):
                useful = self._before(op, useful) | self._always
            elif isinstance(op, LoopOp):
                while not (start := self._backwards(op.body.ops, useful)) <= useful:
                    useful |= start
            elif op.blocks:
                useful = frozenset().union(*(self._backwards(arm.ops, useful) for arm in op.blocks))
        return useful

    def _before(self, op: HostOp, useful: Roots) -> Roots:
        floats, is_driven = _floats(op), self.is_driven(op)
        for _, root, use in floats:
            ends = (use.overwrites or op.code == "cut") and root in self.varied[op]
            if root in useful and (ends or (use.writes and is_driven)):
                self.ops.add(op)
        if op not in self.ops:
            return useful.difference(op.results)
        useful = useful.difference(root for array, root, use in floats if _replaces(op, array, use))
        return useful.union(root for _, root, use in floats if use.reads and self._passes(op, root, use))


def _scalar_flows(op: Op) -> Iterable[tuple[Value, Value]]:
    if not isinstance(op, HostOp):
        return (
            (source, target)
            for source, target in flows(op)
            if isinstance(source, Value) and isinstance(target, Value) and target.type.is_float
        )
    if op.code == "put":
        return [(op.args[2], op.args[0])]
    return [(op.args[0], op.result)] if op.code == "get" and op.result.type.is_float else []


class _Marker(HostRewriter):
    def __init__(self, activity: _Activity, is_draft: bool) -> None:
        super().__init__(Builder())
        self.activity, self._is_draft = activity, is_draft

    def closed(self, block: Block, params: Values) -> Block:
        """Nothing is known of a rule's arrays, and they may overlap, so all count as active throughout."""
        outer, floats = self.activity, frozenset(filter(host.has_floats, block.params))
        self.activity = _Activity(block, frozenset(), frozenset(), floats)
        try:
            return super().closed(block, params)
        finally:
            self.activity = outer

    def host(self, op: HostOp, args: Values) -> Values:
        activity, detail = self.activity, op.detail
        if op.code == "new":
            return self.like(op, args, replace(detail, is_active=op.result in activity.roots))
        # A draft does not yet know which kernels overwrite whole arrays, so it may overestimate activity.
        if op not in activity.ops or (self._is_draft and detail.nograd):
            return super().host(op, args)
        passing = {
            (array, use)
            for array, root, use in _floats(op)
            if root in activity.roots and (use.writes or root in activity.varied[op])
        }
        if op.code == "launch" and not activity.is_driven(op) and all(use.fills for _, use in passing if use.writes):
            super().host(op, args)
            for array in (array for array, use in uses(op) if (array, use) in passing and use.writes):
                host.emit(self.b, "cut", [self.value(array)], (), host.Detail(is_active=True))
            return ()
        found = detail.uses or [use for _, use in uses(op)]
        marked = [replace(use, is_active=(array, use) in passing) for array, use in zip(op.arrays, found, strict=True)]
        detail = replace(detail, explicit=len(args)) if self._is_draft else replace(detail, refusal=self._refusal(op))
        return self.like(op, args, replace(detail, uses=tuple(marked), is_active=True))

    def _refusal(self, op: HostOp) -> Diagnostic | None:
        name = op.detail.name
        for value in self.activity.cut_scalars(op)[:1]:
            where = f"at line {at.line}" if (at := self.activity.reads[value]) else "earlier"
            return Diagnostic(
                f"this passes on a differentiated float that was read {where}, which would cut its gradient",
                op.position,
                "read the cell inside the kernel, or wrap the read in `detach`",
            )
        if op.detail.nograd and op.code == "cut":
            message = f"`{name}` writes a differentiated array through a `nograd indexed` parameter"
            return Diagnostic(message, op.position, "drop the `nograd`")
        if op.detail.nograd:
            message = f"a gradient would have to pass through `{name}`, which is under `@nograd`"
            return Diagnostic(message, op.position, "drop the `@nograd`, give it an `@adjoint`, or pass it `detach(x)`")
        return None


def is_active(ops: Collection[Op]) -> bool:
    return any(op.detail.is_active and op.code != "new" for op in host_ops(*ops))


def refuse(op: HostOp, mode: str) -> None:
    """Raises if this derivative of an active op would be wrong."""
    detail = op.detail
    if detail.refusal:
        raise CompileError([detail.refusal])
    if op.code == "rule" and detail.kind == "adjoint" and mode not in detail.modes:
        message = f"`{detail.name}` takes a gradient, so it cannot be differentiated"
        raise error(message, op.position, "put `@nograd` before the program that calls it")
    derivatives = rule_parameters(op, mode)[2] if mode in detail.modes else ()
    for array, use, derivative in list(zip(op.args, detail.uses, derivatives, strict=False))[detail.explicit :]:
        if use.is_active and not derivative:
            method = "grad" if mode == "adjoint" else "jvp"
            raise error(
                f"the `@{mode}` of `{detail.name}` would cut the derivative of `{array.name}`, which its kernel uses",
                op.position,
                f"differentiate that kernel in the rule, as in `apply.{method}(x, y);`, or use `detach({array.name})`",
            )
