"""Hoists a program's run-time checks to its start, where they do not depend on device memory.

The checks are a copy of the program without its launches, and without whatever depends on a value read from the device.
Extent checks are hoisted even out of branches and loops that such a value controls; asserts and index checks are not.
"""

from __future__ import annotations

from kcc.host.cells import deciders, from_cells, runs
from kcc.host.liveness import keep_only
from kcc.ir import host
from kcc.ir.builder import TRUE, Builder
from kcc.ir.host import HostOp, HostRewriter
from kcc.ir.nodes import Block, LoopOp, Op, ReportOp, Value
from kcc.ir.rewrite import Values


def early_checks(block: Block) -> Block:
    """The hoisted checks of a block that has no rules. They use no array."""
    copier = _Known(from_cells(block.ops))
    copier.block(Block((), block.ops, ()))
    checks = copier.b.finish()
    once = _Once(Builder(simplify=True))
    once.block(_pruned(checks))
    return _pruned(once.b.finish())


def _pruned(block: Block) -> Block:
    read = {op.args[0] for op in keep_only(block, lambda _: False).walk() if op.code == "get"}
    return keep_only(block, lambda op: op.code == "put" and bool(read))


class _Known(HostRewriter):
    def __init__(self, unknown: set[Value]) -> None:
        super().__init__(Builder(simplify=True))
        self._unknown, self._may_not_run = unknown, False

    def value(self, old: Value) -> Value:
        return host.absent(old.type) if old in self._unknown else super().value(old)

    def visit(self, op: Op) -> None:
        if not self._unknown.isdisjoint(deciders(op)):
            self._unsure(op)
        elif isinstance(op, ReportOp):
            if op.code != "print" and (op.site.kind == "extent" or not self._may_not_run):
                super().visit(op)
        elif not isinstance(op, HostOp) or op.code in ("table", "put", "get"):
            super().visit(op)

    def _unsure(self, op: Op) -> None:
        if op.code == "if" and [inner.code for arm in op.blocks for inner in arm.ops] == ["fault"]:
            return
        outer, self._may_not_run, may_run = self._may_not_run, True, TRUE
        if isinstance(op, LoopOp) and op.counted and self._unknown.isdisjoint(op.args[:2]):
            may_run = runs(self.b, op, list(map(self.value, op.args)))
        with self.b.only_if(may_run):
            for inner in (inner for block in op.blocks for inner in block.ops):
                self.visit(inner)
        self._may_not_run = outer


class _Once(HostRewriter):
    """A loop whose iterations are all alike needs only one."""

    def loop(self, op: LoopOp, args: Values) -> Values:
        if (
            not op.counted
            or op.carried
            or any(x.code == "put" for x in op.body.walk())
            or op.body.params[0] in op.body.uses()
        ):
            return super().loop(op, args)
        with self.b.only_if(runs(self.b, op, args)):
            self.block(op.body, args[:1])
        return ()
