"""Spreads a point's loops over several threads, which share out the iterations.

    for r in 0..rows {                          for r in 0..rows, t in threads(8) {
        for j in 0..n { s += x[r, j]; }             for j in t..n step 8 { s += x[r, j]; }
        y[r] = s;                                   s = group_sum(s); if t == 0 { y[r] = s; }
    }                                           }

A carried value that must keep its order stays a chain: each thread prepares the terms of its own iterations, and then
all of them follow the chain, passing the terms round by shuffles.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from kcc.analysis.effects import block_effects
from kcc.analysis.reductions import neutral
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.nodes import (
    Axis,
    Block,
    Const,
    Kernel,
    LoopOp,
    MemoryOp,
    Value,
    const,
    input_value,
    launch_expr,
)
from kcc.ir.ops import GROUP_REDUCTIONS
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.ir.types import I32
from kcc.opt.dead import prune_kernel
from kcc.opt.unroll import cost
from kcc.schedule.loops import Chain, SpreadLoop

_PREPARED_TOGETHER = 4
"""How many of its iterations a thread prepares before the chain, so that their loads are in flight together."""
_BLOCK = 16
_MOST_OVERLAPPED = 120

Partition = Literal["single", "overlapped", "blocks"]
"""How threads take iterations: one at a time; several, op by op; or a block of neighbouring ones."""


def spread_loops(kernel: Kernel, loops: dict[LoopOp, SpreadLoop], size: int, partition: Partition) -> Kernel:
    """A chain needs all of a point's threads to be in one subgroup."""
    spread = prune_kernel(_Spreader(kernel, loops, size, partition).run(kernel))
    return replace(spread, threads=(Axis("member", 0, size),))


def _can_overlap(loop: LoopOp) -> bool:
    """Drivers already overlap iterations that store nothing. A loop from a loaded start is seldom long enough."""
    inside = block_effects(loop.body)
    is_light = cost(loop.body) <= _MOST_OVERLAPPED and not inside.has_loop
    return is_light and bool(inside.writes) and launch_expr(loop.args[0]) is not None


class _Spreader(Rewriter):
    def __init__(self, kernel: Kernel, loops: dict[LoopOp, SpreadLoop], size: int, partition: Partition) -> None:
        super().__init__(Builder(simplify=True))
        self._loops, self._size, self._partition, self._inside = loops, size, partition, False
        self._written, self._used = block_effects(kernel.body).writes, set(kernel.body.uses())
        self._thread = input_value(kernel.index, "thread", 0)

    @property
    def _is_first(self) -> Value:
        return self.b.eq(self._thread, 0)

    def _passed(self, code: str, value: Value, *thread: Value) -> Value:
        """Applies a group function, widening a narrow value first, since they take only 32 or 64 bits."""
        b = self.b
        wide = value if value.type.bits >= 32 else b.convert(value, I32)
        return b.convert(b.group(code, wide, *thread), value.type)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        """Outside the loops, only the first thread accesses an array that is written, and broadcasts the result."""
        b = self.b
        if self._inside or op.buffer.space == "local" or op.buffer not in self._written:
            return super().access(op, indices, operands)
        if op.code == "accumulate":
            return super().access(op, indices, [b.select(self._is_first, operands[0], 0)])
        found = [b.var(const(result.type, 0)) for result in op.results]
        with b.when(self._is_first):
            assign(found, super().access(op, indices, operands))
        if self._used.isdisjoint(op.results):
            return read(found)
        value = found[0].get()
        bits = b.bitcast(value, value.type.unsigned) if value.type.is_float else value
        total = self._passed("group_sum", bits)
        return [b.bitcast(total, value.type) if value.type.is_float else total]

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op not in self._loops:
            return super().loop(op, args)
        b, spread, (start, stop, *initial) = self.b, self._loops[op], args
        state = [
            b.var(b.select(self._is_first, value, neutral(by, value.type)) if by == "add" else value, param.name)
            for value, by, param in zip(initial, spread.any_order, op.carried, strict=True)
        ]
        self._inside = True
        if spread.chain:
            self._chained(spread, spread.chain, start, stop, state)
        elif self._partition == "blocks":
            self._in_blocks(op, start, stop, state)
        elif self._partition == "overlapped" and _can_overlap(op):
            self._cyclic(op, self._overlapped(op, start, stop, state), stop, state)
        else:
            self._cyclic(op, start, stop, state)
        self._inside = False
        pairs = zip(read(state), spread.any_order, strict=True)
        return [self._passed(GROUP_REDUCTIONS[by], value) if by else value for value, by in pairs]

    def _length(self, start: Value, stop: Value) -> Value:
        b = self.b
        return b.select(b.lt(start, stop), b.convert(b.sub(stop, start), start.type.unsigned), 0)

    def _cyclic(self, op: LoopOp, start: Value, stop: Value, state: Sequence[Var]) -> None:
        b = self.b
        is_safe = isinstance(start, Const) and start.value < start.type.highest - self._size
        skipped = b.convert(self._thread, start.type if is_safe else start.type.unsigned)
        if not is_safe:  # the first iteration's index might wrap
            skipped = b.op("min", skipped, self._length(start, stop))
        first = b.add(b.convert(skipped, start.type), start)
        with b.counted(first, stop, self._size, op.body.params[0].name) as loop:
            index = loop.index if is_safe else b.op("assume", loop.index, start, stop)
            assign(state, self.block(op.body, [index, *read(state)])[1:])

    def _in_blocks(self, op: LoopOp, start: Value, stop: Value, state: Sequence[Var]) -> None:
        """Gives each thread blocks of consecutive iterations, so that the threads add to different cache lines."""
        b, length = self.b, self._length(start, stop)
        with b.counted(b.mul(b.convert(self._thread, length.type), _BLOCK), length, _BLOCK * self._size) as block:
            end = b.add(block.index, b.op("min", b.sub(length, block.index), _BLOCK))
            with b.counted(block.index, end) as loop:
                index = b.op("assume", b.add(b.convert(loop.index, start.type), start), start, stop)
                assign(state, self.block(op.body, [index, *read(state)])[1:])

    @contextmanager
    def _whole_rounds(self, start: Value, stop: Value) -> Iterator[list[Value]]:
        """Gives this thread's indices in each round that is full."""
        b, step = self.b, _PREPARED_TOGETHER * self._size
        whole = self._whole(start, stop)
        with b.counted(const(whole.type, 0), whole, step) as rounds:
            yield [self._index(b.add(rounds.index, first), start, stop) for first in range(0, step, self._size)]

    def _whole(self, start: Value, stop: Value) -> Value:
        return self.b.and_(self._length(start, stop), -_PREPARED_TOGETHER * self._size)

    def _op_by_op(self, block: Block, params: Sequence[Values]) -> list[list[Value]]:
        """Interleaves the ops of independent iterations, so that their loads are in flight together."""
        copies = [Rewriter(self.b) for _ in params]
        for copy, own in zip(copies, params, strict=True):
            copy.values, copy.buffers = self.values | dict(zip(block.params, own, strict=True)), dict(self.buffers)
        for op in block.ops:
            for copy in copies:
                copy.visit(op)
        return [[copy.value(value) for value in block.yields] for copy in copies]

    def _overlapped(self, op: LoopOp, start: Value, stop: Value, state: Sequence[Var]) -> Value:
        """Runs the full rounds, and gives the index after them. Each iteration of a round has its own partial sums."""
        b, ways = self.b, self._loops[op].any_order
        with self._whole_rounds(start, stop) as indices:
            fresh = [neutral("add", x.type) if by == "add" else x for x, by in zip(read(state), ways, strict=True)]
            for _, *parts in self._op_by_op(op.body, [[index, *fresh] for index in indices]):
                assign(state, [b.op(by or "add", *pair) for by, *pair in zip(ways, read(state), parts, strict=True)])
        return b.add(start, b.convert(self._whole(start, stop), start.type))

    def _chained(self, spread: SpreadLoop, chain: Chain, start: Value, stop: Value, state: Sequence[Var]) -> None:
        b, length = self.b, self._length(start, stop)
        with self._whole_rounds(start, stop) as indices:
            for index, values in zip(indices, self._op_by_op(chain.before, [[x] for x in indices]), strict=True):
                self._follow(spread, chain, index, values, state, None)
        with b.counted(self._whole(start, stop), length, self._size) as rest:
            left, index = b.sub(length, rest.index), self._index(rest.index, start, None)
            results = [b.var(const(value.type, 0)) for value in chain.before.yields]
            with b.when(b.lt(b.convert(self._thread, left.type), left)):
                assign(results, self.block(chain.before, [index]))
            self._follow(spread, chain, index, read(results), state, left)

    def _index(self, first: Value, start: Value, stop: Value | None) -> Value:
        b = self.b
        index = b.add(b.add(b.convert(first, start.type), b.convert(self._thread, start.type)), start)
        return b.op("assume", index, start, stop) if stop else index

    def _follow(
        self, spread: SpreadLoop, chain: Chain, index: Value, prepared: Values, state: Sequence[Var], left: Value | None
    ) -> None:
        """Advances the chain through one iteration of each thread in turn, or of the first `left` threads."""
        b, known = self.b, dict(zip(chain.before.yields, prepared, strict=True))
        ordered = [variable for variable, by in zip(state, spread.any_order, strict=True) if by is None]
        terms = [known[term] for term in chain.links.params[len(ordered) :]]
        own = dict(zip(ordered, read(ordered), strict=True))
        for thread in range(self._size):
            is_own = b.eq(self._thread, thread)
            own = {variable: b.select(is_own, variable.get(), value) for variable, value in own.items()}
            passed = [self._passed("shuffle", term, const(I32, thread)) for term in terms]
            following = self.block(chain.links, [*read(ordered), *passed])
            runs = b.lt(thread, left) if left else TRUE
            assign(ordered, [b.select(runs, new, old) for new, old in zip(following, read(ordered), strict=True)])
        self.values.update(known)
        with b.only_if(b.lt(b.convert(self._thread, left.type), left) if left else TRUE):
            _, *following = self.block(
                chain.after, [index, *(own.get(variable) or variable.get() for variable in state)]
            )
            for variable, value in zip(state, following, strict=True):
                if variable not in own:
                    variable.set(value)
