"""Judges whether copying a box of cells costs no more than code that runs anyway. A wrong answer costs only time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from kcc.analysis.effects import block_effects
from kcc.ir import expr
from kcc.ir.expr import Expr
from kcc.ir.nodes import Block, Const, LoopOp, Value, launch_expr

_SHORT = 16


class Work:
    def __init__(self) -> None:
        self._nests = cache(lambda block: list(_nests(block, {})))

    def covers(self, block: Block, extents: Iterable[Expr]) -> bool:
        """Whether the block has loops, one inside the next, that run along all these extents."""
        needed = Counter(size for extent in extents for size in _sizes(extent))
        return any(needed <= nest for nest in self._nests(block))


def _sizes(extent: Expr) -> set[Expr]:
    return {extent} if isinstance(extent, int) and extent > _SHORT else set(expr.leaves(extent))


def _nests(block: Block, indices: Mapping[Value, set[Expr]]) -> Iterator[Counter[Expr]]:
    yield Counter()
    for op in block.ops:
        along: set[Expr] = set()
        if isinstance(op, LoopOp) and op.counted:
            start, stop = (_grows_with(bound, indices) for bound in op.args[:2])
            along = start ^ stop
        for inner in op.blocks:
            if along or block_effects(inner).has_loop:
                known = {**indices, inner.params[0]: along} if along else indices
                yield from (nest + Counter(along) for nest in _nests(inner, known))


def _grows_with(bound: Value, indices: Mapping[Value, set[Expr]]) -> set[Expr]:
    """The sizes that a loop bound grows with. In a triangular nest, the inner loop counts as long as the outer."""
    while bound.op and bound.op.code in ("add", "sub") and isinstance(bound.op.args[1], Const):
        bound = bound.op.args[0]
    if (known := launch_expr(bound)) is not None:
        return _sizes(known)
    return indices.get(bound, set())
