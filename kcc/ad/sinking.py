"""Finds the ops whose derivative only one use needs, so that a pass can repeat them in a branch beside that use.

The backward sweep then skips them wherever the branch is not taken.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kcc.ad.activity import Active, Carrier, flows
from kcc.analysis.effects import block_effects, effects
from kcc.ir.nodes import Block, Kernel, LoopOp, Op


class Sinking:
    def __init__(self, kernel: Kernel, active: Active) -> None:
        self._written = block_effects(kernel.body).writes
        self._users: dict[Carrier, set[Op]] = defaultdict(set)
        self._before: dict[Op, tuple[Block, int, Op | None]] = {}
        self._note(kernel.body, None)
        for op in kernel.body.walk():
            for source, target in flows(op):
                if source in active and target in active:
                    self._users[source].add(op)

    def _note(self, block: Block, branch: Op | None) -> None:
        for place, op in enumerate(block.ops):
            self._before[op] = block, place, branch
            for inner in op.blocks:
                self._note(inner, None if isinstance(op, LoopOp) else op)

    def _earlier(self, op: Op) -> Iterator[Op]:
        """Nearest first, back to the start of the innermost loop's body."""
        block, place, branch = self._before[op]
        yield from reversed(block.ops[:place])
        yield from self._earlier(branch) if branch else ()

    def feeding(self, use: Op) -> Sequence[Op]:
        """The repeatable ops whose derivatives flow only into `use`, in program order."""
        found, inside = [], {use}
        for op in self._earlier(use):
            users = set().union(*(self._users[result] for result in op.results))
            if users and users <= inside and self._is_repeatable(op):
                found.append(op)
                inside.update(Block((), (op,), ()).walk())
        return found[::-1]

    def _is_repeatable(self, op: Op) -> bool:
        touched = effects(op)
        outside = (buffer for buffer in (*touched.reads, *touched.writes) if buffer not in touched.declares)
        return not touched.synchronises and self._written.keys().isdisjoint(outside)
