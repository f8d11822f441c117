"""Finds the loops that can be spread over several threads per point, and the values that those threads must exchange.

A loop cannot be spread if it exits early, or if its iterations may conflict in memory.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from kcc.analysis.accesses import Accesses, trips
from kcc.analysis.effects import block_effects, effects
from kcc.analysis.iterations import CountedAxes
from kcc.analysis.liveness import Liveness
from kcc.analysis.reductions import Reductions, reduced_buffers
from kcc.ir.builder import TRUE
from kcc.ir.nodes import (
    Block,
    Buffer,
    Kernel,
    LoopOp,
    Op,
    ReportOp,
    Value,
)
from kcc.ir.ops import OPS
from kcc.opt.branches import speculate_branches
from kcc.opt.unroll import cost

_FEWEST_TRIPS = 16
_LONGEST_CHAIN, _MOST_TERMS = 64, 6


@dataclass(frozen=True)
class Chain:
    """A loop's body in three parts."""

    before: Block
    """The ops that need no carried value. The block yields every value that `links` and `after` use."""
    links: Block
    """The serial part: it takes the ordered values, then terms from `before`, and yields the next ordered values."""
    after: Block
    """The rest, which has the loop's parameters and yields."""


@dataclass(frozen=True)
class SpreadLoop:
    any_order: Sequence[str | None]
    """For each carried value, the op that combines the threads' parts; or None if it is ordered."""
    chain: Chain | None
    """None if no value is ordered."""


def find_spread(kernel: Kernel, accesses: Accesses) -> dict[LoopOp, SpreadLoop]:
    """The outermost loops that can be spread, or none if the rest of the kernel needs one thread per point."""
    if kernel.threads or any(isinstance(op, ReportOp) and op.code == "print" for op in kernel.body.walk()):
        return {}
    finder = _Finder(kernel, accesses)
    loops = dict(finder.within(kernel.body))
    return loops if loops and finder.keeps_threads_apart(loops) else {}


class _Finder:
    def __init__(self, kernel: Kernel, accesses: Accesses) -> None:
        self._kernel, self._accesses = kernel, accesses
        self._reductions, self._reduced = Reductions(kernel), reduced_buffers(kernel.body)
        self._counted = CountedAxes(kernel)

    def within(self, block: Block) -> Iterator[tuple[LoopOp, SpreadLoop]]:
        for op in block.ops:
            if isinstance(op, LoopOp) and (spread := self._spread(op)):
                yield op, spread
            else:
                for inner in op.blocks:
                    yield from self.within(inner)

    def _spread(self, loop: LoopOp) -> SpreadLoop | None:
        if not (loop.counted and loop.step == 1 and loop.go is TRUE and loop.args[0].type.bits >= 32):
            return None
        if trips(loop) < _FEWEST_TRIPS or not all(self._own_axes(loop, buffer) for buffer in self._changed(loop)):
            return None
        any_order = self._reductions.any_order(loop)
        if None not in any_order:
            return SpreadLoop(any_order, None)
        chain = _find_chain(loop, any_order, self._kernel)
        return SpreadLoop(any_order, chain) if chain else None

    def _changed(self, loop: LoopOp) -> list[Buffer]:
        inside = block_effects(loop.body)
        return [buffer for buffer in inside.writes if buffer not in inside.declares and buffer not in self._reduced]

    def _own_axes(self, loop: LoopOp, buffer: Buffer) -> set[Hashable]:
        ops = [access.op for access in self._accesses if access.buffer is buffer and loop in access.loops]
        return self._counted.of(loop, ops) if buffer.space == "global" else set()

    def keeps_threads_apart(self, loops: dict[LoopOp, SpreadLoop]) -> bool:
        """Whether each cell that is written belongs to one thread: the first, or the one that runs that iteration."""
        places: dict[Buffer, set[LoopOp | None]] = defaultdict(set)
        for access in self._accesses.in_memory:
            if access.buffer in block_effects(self._kernel.body).writes and access.buffer not in self._reduced:
                places[access.buffer].add(next((loop for loop in access.loops if loop in loops), None))
        for buffer, found in places.items():
            if inside := [loop for loop in found if loop]:
                agree = set.intersection(*(self._own_axes(loop, buffer) for loop in inside))
                starts = {loop.args[0] for loop in inside}
                # If the start varies with an outer loop, a cell would belong to different threads at different times.
                is_steady = all(start.op is None and not self._accesses.slopes(start) for start in starts)
                if None in found or not agree or len(starts) > 1 or not (is_steady or self._runs_once(inside)):
                    return False
        return True

    def _runs_once(self, loops: Sequence[LoopOp]) -> bool:
        inner = {op for outer in self._kernel.body.walk() if isinstance(outer, LoopOp) for op in outer.body.walk()}
        return inner.isdisjoint(loops)


def _find_chain(loop: LoopOp, any_order: Sequence[str | None], kernel: Kernel) -> Chain | None:
    body = speculate_branches(loop.body, block_effects(kernel.body).writes)
    if block_effects(body).declares:
        return None
    late: dict[Op, None] = {}
    late_values: set[Value] = set(loop.carried)
    touched, written = set[Buffer](), set[Buffer]()
    for op in body.ops:
        own = effects(op)
        meets = not (touched.isdisjoint(own.writes) and written.isdisjoint(own.reads))
        if meets or not late_values.isdisjoint(Block((), (op,), ()).uses()):
            late[op] = None
            late_values.update(op.results)
            touched.update(own.reads, own.writes)
            written.update(own.writes)
    after = Block(body.params, tuple(late), body.yields)
    early = tuple(op for op in body.ops if op not in late)
    made = [body.params[0], *(result for op in early for result in op.results)]
    ordered = [place for place, by in enumerate(any_order) if by is None]
    following = tuple(body.yields[1 + place] for place in ordered)
    needed = Liveness(after, through_memory=False).need(following)
    links = tuple(op for op in late if op in needed)
    terms = [value for value in made if value in needed]
    chain = Block((*(loop.carried[place] for place in ordered), *terms), links, following)
    if any(OPS[op.code].effect != "pure" for op in links) or cost(chain) > _LONGEST_CHAIN or len(terms) > _MOST_TERMS:
        return None
    used = set(after.uses())
    return Chain(Block(body.params[:1], early, tuple(value for value in made if value in used)), chain, after)
