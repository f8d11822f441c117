"""Fuses a product and a sum into one multiply-add.

Before `fuse_multiply_adds`:

    %1 = mul $a:f32, %0
    %2 = add %1, 1.0

After:

    %2 = mad $a:f32, %0, 1.0

This runs once, before differentiation, and nothing later fuses the source's arithmetic. So an adjoint that replays the
kernel rounds as the kernel did, and takes the same branches.

It does not handle a product that has another use.
"""

from __future__ import annotations

from collections import Counter

from kcc.ir.builder import Builder
from kcc.ir.fold import made_by
from kcc.ir.nodes import Kernel, Op, Value
from kcc.ir.rewrite import Rewriter, Values


class _Fuser(Rewriter):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(Builder(simplify=True))
        self._uses = Counter(kernel.body.uses())

    def compute(self, op: Op, args: Values) -> Value:
        if op.code in ("add", "sub") and op.result.type.is_float:
            for side in (1, 0):
                # A product with another use stays whole, so that it has one value everywhere.
                if self._uses[op.args[side]] == 1 and (factors := made_by(op.args[side], "mul")):
                    x, y, z = self.value(factors[0]), self.value(factors[1]), args[1 - side]
                    if op.code == "sub":
                        y, z = (self.b.neg(y), z) if side else (y, self.b.neg(z))
                    return self.b.op("mad", x, y, z)
        return super().compute(op, args)


def fuse_multiply_adds(kernel: Kernel) -> Kernel:
    return _Fuser(kernel).run(kernel)
