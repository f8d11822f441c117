"""The part of a loop that computes some of its results, for passes that run that part a second time."""

from __future__ import annotations

from collections.abc import Iterable

from kcc.analysis.effects import block_effects
from kcc.analysis.liveness import Liveness
from kcc.ir.nodes import Buffer, LoopOp, Op, Value, const
from kcc.ir.rewrite import Rewriter


def carried_liveness(loop: LoopOp) -> Liveness:
    """Liveness of a loop's body, including the back edge: a live carried value makes its next value live."""
    live = Liveness(loop.body)
    for param, following in zip(loop.carried, loop.following, strict=True):
        live.link(param, following)
    return live


def rewritten(loop: LoopOp, live: Liveness) -> list[Buffer]:
    """The buffers from outside that a loop writes and that its live part reads."""
    touched = block_effects(loop.body)
    return [buffer for buffer in touched.writes if buffer in live and buffer not in touched.declares]


class Slicer(Rewriter):
    """Copies only the ops in `live`."""

    live: Liveness

    def continuing(self, source: Rewriter, live: Liveness) -> None:
        self.values, self.buffers, self.live = dict(source.values), dict(source.buffers), live

    def visit(self, op: Op) -> None:
        if op in self.live:
            super().visit(op)
        else:
            self.values.update((result, const(result.type, 0)) for result in op.results)


def detached(rewriter: Rewriter, values: Iterable[Value]) -> list[Value]:
    return [rewriter.b.op("detach", x) if x.type.is_float else x for x in values]
