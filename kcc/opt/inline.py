"""Puts a function's body in place of each call.

Before `inline`:

    %1 = call twice(%0)

After:

    %1 = add %0, %0

Only `-O0` runs this by itself. Otherwise `simplify` inlines as it goes.

It does not handle a function with a derivative rule of its own until differentiation is over.
"""

from __future__ import annotations

from kcc.diagnostics import Position, error
from kcc.ir.builder import Builder
from kcc.ir.nodes import CallOp, Kernel, Op, Value, const
from kcc.ir.rewrite import Rewriter, Values
from kcc.limits import OPERATIONS

_MARKERS = frozenset({"detach", "slope", "straight_through", "kink"})


class Inliner(Rewriter):
    """While `differentiable`, it leaves what only derivatives care about: calls with rules, and `_MARKERS`."""

    def __init__(self, builder: Builder, differentiable: bool) -> None:
        super().__init__(builder)
        self.differentiable = differentiable
        self.visited = 0
        self._called_at: Position | None = None

    def visit(self, op: Op) -> None:
        self.visited += 1
        self.require_room(0, op)
        super().visit(op)

    def require_room(self, more: int, op: Op) -> None:
        if self.visited + more > OPERATIONS:
            raise error(
                f"this kernel grows past {OPERATIONS:,} operations when its calls are inlined and its loops unrolled",
                op.position or self.b.position,
                "drop an `@unroll`, or use a loop in place of repeated calls",
            )

    def call(self, op: CallOp, args: Values) -> Values:
        if self.differentiable and op.callee.has_rule:
            return super().call(op, args)
        outer, self._called_at = self._called_at, op.position
        results = self.b.reuse((op.callee, "inlined", tuple(args)), lambda: tuple(self.block(op.callee.body, args)))
        self._called_at = outer
        return results

    def compute(self, op: Op, args: Values) -> Value:
        if op.code == "kink":  # it is reported at the user's call, not in the library
            self.b.position = self._called_at or self.b.position
        if self.differentiable or op.code not in _MARKERS:
            return super().compute(op, args)
        return const(op.result.type, -0.0) if op.code == "slope" else args[0]


def inline(kernel: Kernel, differentiable: bool) -> Kernel:
    return Inliner(Builder(), differentiable).run(kernel)
