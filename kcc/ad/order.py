"""Rejects atomics whose effect on a derivative depends on the order of threads, which a replay could not reproduce.

Before `remove_private_atomics`:

    %0 = atomic_add t[grid.0], 1.0

After:

    %0 = load t[grid.0]
    %1 = add %0, 1.0
    store t[grid.0], %1

Atomics on cells that one thread owns have a fixed order, and are rewritten instead.

It does not handle races between plain loads and stores: it looks only at atomics.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product

from kcc.ad.activity import Active
from kcc.analysis.effects import Pattern, accesses, distinct_cells, pattern
from kcc.analysis.liveness import Liveness
from kcc.diagnostics import CompileError, Diagnostic
from kcc.ir.builder import Builder
from kcc.ir.nodes import Buffer, Kernel, MemoryOp
from kcc.ir.ops import ATOMIC_COMBINES, OPS
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.atomics import make_plain, private_atomics

_HINT = "mark the array `nograd`, or the kernel `@nograd`, or move this into a kernel of its own"


class _ReadFirst(Rewriter):
    def __init__(self, ops: set[MemoryOp]) -> None:
        super().__init__(Builder())
        self._ops = ops

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        old = [self.b.load(self.buffer(op.buffer), indices)] if op in self._ops else []
        results = super().access(op, indices, operands)
        return old or results


def without_private_order(kernel: Kernel) -> tuple[Kernel, set[Buffer]]:
    """Rewrites atomics on thread-private cells so that no result of one is used. Also returns their buffers."""
    private = private_atomics(kernel)
    used = set(kernel.body.uses())
    # A minimum or maximum stays whole, since its ties are split differently from those of `min` and `max`.
    extremes = {op for op in private if op.code in ("atomic_min", "atomic_max") and op.buffer.space != "local"}
    if observed := {op for op in extremes if op.result in used}:
        return without_private_order(_ReadFirst(observed).run(kernel))
    plain = [op for op in private if op not in extremes and (op.code != "atomic_add" or op.result in used)]
    return make_plain(kernel, plain), {op.buffer for op in private}


def depends_on_order(kernel: Kernel) -> bool:
    kernel, private = without_private_order(kernel)
    atomics, used = _shared_atomics(kernel, private), set(kernel.body.uses())
    return any(op.result in used or op.code not in ATOMIC_COMBINES for op in atomics) or any(_mixes(atomics))


def refuse_order_dependence(kernel: Kernel, private: set[Buffer], active: Active) -> None:
    atomics = _shared_atomics(kernel, private)
    writes = (op for op in accesses(kernel.body) if op.code != "load" and op.buffer in active)
    live = Liveness(kernel.body).need(writes)
    differentiated = [op for op in atomics if op.buffer in active]
    found = [
        Diagnostic(
            f"what this atomic on `{op.buffer.name}` returns depends on the order of threads, and it steers a "
            "differentiated result, so the kernel has no derivative",
            op.position,
            "mark the kernel `@nograd`, or store the value in an integer array and use it in a later kernel",
        )
        for op in atomics
        if op.result in live
    ]
    found += (
        Diagnostic(
            f"`{op.code}` on `{op.buffer.name}` has no derivative: threads may share the cell, and which one writes "
            "last depends on their order",
            op.position,
            _HINT,
        )
        for op in differentiated
        if op.code not in ATOMIC_COMBINES and op.result not in live
    )
    found += (
        Diagnostic(
            f"`{second.code}` mixed with `{first.code}` on `{first.buffer.name}` has no derivative: threads may share "
            "the cell, and the result depends on their order",
            second.position,
            _HINT,
        )
        for first, second in _mixes([op for op in differentiated if op.code in ATOMIC_COMBINES])
    )
    if found:
        raise CompileError({diagnostic.position: diagnostic for diagnostic in reversed(found)}.values())


def _shared_atomics(kernel: Kernel, private: set[Buffer]) -> list[MemoryOp]:
    return [op for op in accesses(kernel.body) if OPS[op.code].effect == "atomic" and op.buffer not in private]


def _mixes(atomics: list[MemoryOp]) -> Iterator[tuple[MemoryOp, MemoryOp]]:
    """For each buffer and pair of kinds, two atomics that may meet on a cell."""
    kinds: dict[Buffer, dict[str, dict[Pattern, MemoryOp]]] = defaultdict(lambda: defaultdict(dict))
    for op in atomics:
        kinds[op.buffer][op.code].setdefault(pattern(op.indices), op)
    for by_code in kinds.values():
        for firsts, seconds in combinations(by_code.values(), 2):
            pairs = product(firsts.values(), seconds.values())
            if pair := next(((x, y) for x, y in pairs if not distinct_cells(x.indices, y.indices)), None):
                yield pair
