"""Folds into a product of tiles what a matrix unit does at no cost: adding to it, and transposing it.

Before `fold_into_products`:

    %3 = tile_product full [16, 16, 16] %t, %t, 0.0
    %4 = add %t, %3

After:

    %3 = tile_product full [16, 16, 16] %t, %t, %t

In the same way, `transpose(a @ b)` becomes `transpose(b) @ transpose(a)`.

It does not handle a product that has another use, or one in a different block from its use.
"""

from __future__ import annotations

from collections import Counter

from kcc.ir.builder import Builder
from kcc.ir.nodes import Const, Kernel, Op, TileOp, Value
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.dead import prune_kernel


def fold_into_products(kernel: Kernel) -> Kernel:
    """Folds twice, since folding a transpose can expose a product that an add then folds into."""
    for _ in range(2):
        kernel = prune_kernel(_Folder(kernel).run(kernel))
    return kernel


class _Folder(Rewriter):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(Builder(simplify=True))
        self._uses = Counter(kernel.body.uses())
        blocks = [kernel.body, *(block for op in kernel.body.walk() for block in op.blocks)]
        self._blocks = {op: block for block in blocks for op in block.ops}

    def _product(self, value: Value, user: Op) -> TileOp | None:
        """The `tile_product` that defines the value, if it starts from zero and has one use, in the same block."""
        op = value.op
        if not isinstance(op, TileOp) or op.code != "tile_product" or self._uses[value] > 1:
            return None
        is_bare = isinstance(op.args[2], Const) and not op.args[2].value
        return op if is_bare and self._blocks[op] is self._blocks[user] else None

    def compute(self, op: Op, args: Values) -> Value:
        for place in {"add": (1, 0), "mad": (2,)}.get(op.code, ()):
            if product := self._product(op.args[place], op):
                addend = self.b.mul(*args[:2]) if op.code == "mad" else args[1 - place]
                operands = [*map(self.value, product.args[:2]), addend]
                return self.b.tile("tile_product", operands, product.sizes, product.precision)[0]
        return super().compute(op, args)

    def group(self, op: Op, args: Values) -> Values:
        if op.code != "tile_transpose" or not (product := self._product(op.args[0], op)):
            return super().group(op, args)
        (left, right, zero), (rows, columns, depth) = map(self.value, product.args), product.sizes
        turned = self.b.tile(op.code, [right], (depth, columns)) + self.b.tile(op.code, [left], (rows, depth))
        return self.b.tile("tile_product", [*turned, zero], (columns, rows, depth), product.precision)
