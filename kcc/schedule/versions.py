"""Versions a kernel on a condition that the launch decides, where the other case is far heavier.

    if n <= 8 { in registers } else { with checkpoints }        in registers, for launches in which n <= 8

A thread has as many registers as its heaviest path needs, whichever it takes.
"""

from __future__ import annotations

from kcc.ir.builder import TRUE, Builder
from kcc.ir.fold import made_by
from kcc.ir.nodes import Block, Const, Kernel, Op, Value, launch_expr
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.dead import prune_kernel
from kcc.opt.unroll import cost
from kcc.schedule.plan import Bound

_HEAVIER = 4


def lighter_version(kernel: Kernel) -> tuple[Kernel, Bound] | None:
    for op in kernel.body.walk():
        value, most = made_by(op.args[0], "le") or (None, None) if op.code == "if" else (None, None)
        length = launch_expr(value) if value else None
        if (
            length is not None
            and isinstance(most, Const)
            and most.value >= 0
            and _size(op.blocks[1]) > _size(op.blocks[0])
        ):
            light = prune_kernel(_Assuming(op.args[0]).run(kernel))
            if _HEAVIER * cost(light.body) <= cost(kernel.body):
                return light, Bound(length, "the number of iterations", most=int(most.value))
    return None


def _size(block: Block) -> int:
    return sum(1 for _ in block.walk())


class _Assuming(Rewriter):
    def __init__(self, condition: Value) -> None:
        super().__init__(Builder(simplify=True))
        self._condition = condition

    def branch(self, op: Op, condition: Value) -> Values:
        return super().branch(op, TRUE if op.args[0] is self._condition else condition)
