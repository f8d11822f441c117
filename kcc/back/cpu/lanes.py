"""Runs a kernel's body for several threads at once, one in each lane of a vector.

A value that the lanes agree on stays a scalar, and a branch or loop on one stays a branch or loop. Where they may
disagree, both arms run under a mask, and a loop runs until its last lane leaves. Code with side effects runs only
while at least one lane is active, so it may access a uniform address without testing the mask.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from kcc.analysis.divergence import find_divergence
from kcc.back.cpu import polling
from kcc.back.cpu.isa import Isa
from kcc.back.cpu.masks import Mask
from kcc.back.cpu.memory import spread
from kcc.back.cpu.strides import UNIFORM, Stride, keeps_stride, result_stride
from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.emitter import Emitter, Iteration
from kcc.back.llvm.text import ALWAYS, Function, Term, Terms, blank
from kcc.ir.fold import made_by, split_constant
from kcc.ir.nodes import Block, Const, LoopOp, Op, Value
from kcc.ir.ops import OPS
from kcc.legalise.machine import Legalised

_SHORT_ARM = 12
"""An arm of up to this many ops costs less than asking whether any lane takes it."""
_HUGE = 1 << 15


def _is_huge(condition: Value) -> bool:
    """Whether this tests that a float or its bits are huge, as `sin` does before its slow path. Such an arm is cold."""
    sides = made_by(condition, "lt")
    if not sides or not isinstance(sides[0], Const):
        return False
    return sides[0].value >= (_HUGE if sides[0].type.is_float else _HUGE**2)


class LaneEmitter(Emitter):
    """Values and control flow. With `lanes` of 0 it writes plain scalar code."""

    def __init__(self, f: Function, legal: Legalised, block: Term, isa: Isa, lanes: int, moving: Value | None):
        """`moving` is the input that increases by 1 from each lane to the next."""
        super().__init__(Arithmetic(f, isa.fused, legal.kernel.fast), legal, block)
        self.lanes = lanes
        self.mask = Mask(f, lanes)
        self.divergence = find_divergence(legal.kernel.body, lambda value: value is moving)
        self.strides: dict[Value, Stride | None] = {}
        self.likely: dict[Value, int] = {}
        self.displaced: dict[Term, tuple[Term, int]] = {}
        """Maps a scalar `root + constant` to both parts, so the positive constant can be an address displacement."""
        self.countdown = polling.Countdown(f, legal, isa)

    def varies(self, value: Value) -> bool:
        return self.lanes > 0 and self.divergence.varies(value)

    def stride(self, value: Value) -> Stride | None:
        return self.strides.get(value, UNIFORM)

    def vector(self, value: Value) -> Term:
        return spread(self.f, self.value(value), self.stride(value), self.lanes)

    def operand(self, value: Value) -> Term:
        """A scalar if the lanes agree on it, and otherwise a vector."""
        return self.value(value) if self.stride(value) == UNIFORM else self.vector(value)

    def define(self, value: Value, term: Term, stride: Stride | None = None) -> None:
        self.values[value] = term
        self.strides[value] = stride if stride or term.lanes else UNIFORM

    def passed(self, values: Sequence[Value], receivers: Sequence[Value]) -> list[Term]:
        return [
            self.vector(value) if self._is_vector(receiver) else self.value(value)
            for value, receiver in zip(values, receivers, strict=True)
        ]

    def _is_vector(self, receiver: Value) -> bool:
        stride = self.strides.get(receiver)
        return self.varies(receiver) and not (stride and stride.certain)

    def receive(self, receivers: Sequence[Value], terms: Terms) -> None:
        for receiver, term in zip(receivers, terms, strict=True):
            self.define(receiver, term, None if term.lanes else self.strides.get(receiver))

    @contextmanager
    def under(self, mask: Mask) -> Iterator[None]:
        outer, self.mask = self.mask, mask
        yield
        self.mask = outer

    def compute(self, op: Op) -> Term:
        stride = self.strides[op.result] = result_stride(op, [*map(self.stride, op.args)], self.lanes, self.likely)
        if stride and stride.certain:
            term = super().compute(op)
            root, constant = split_constant(op.result) if op.result.type.is_integer else (op.result, 0)
            if constant > 0:
                self.displaced[term] = self.value(root), constant
            return term
        args = [self.operand(op.args[0])] if op.code == "select" else []
        args += map(self.vector, op.args[len(args) :])
        return self.arithmetic.compute(op.code, op.args[-1].type, op.result.type, *args)

    def branch(self, op: Op) -> None:
        if self.stride(op.args[0]) == UNIFORM:
            super().branch(op)
        else:
            condition = self.vector(op.args[0])
            first = self._masked_arm(op.blocks[0], condition, _is_huge(op.args[0]))
            second = self._masked_arm(op.blocks[1], self.f.binary("xor", condition, -1), False)
            self.receive(op.results, [self.f.select(condition, *pair) for pair in zip(first, second, strict=True)])

    def _masked_arm(self, block: Block, condition: Term, is_rare: bool) -> list[Term]:
        def run() -> list[Term]:
            self.block(block)
            return [self.vector(value) for value in block.yields]

        if not block.ops:
            return run()
        mask = self.mask.restricted(condition)
        is_short = len(block.ops) <= _SHORT_ARM and not is_rare
        if is_short and all(OPS[op.code].effect in ("pure", "read") for op in block.ops):
            with self.under(replace(mask, may_be_empty=True)):
                return run()
        expect = False if is_rare or any(op.code == "fault" for op in block.ops) else None
        with self.under(mask):
            return self.f.choose(mask.any(), run, lambda: [blank(x.type, self.lanes) for x in block.yields], expect)

    def loop(self, op: LoopOp) -> None:
        for first, param, following in zip(op.initial, op.carried, op.following, strict=True):
            stride, step = self.stride(first), keeps_stride(param, following)
            steady = stride and stride.certain and step and not self.varies(step)
            self.strides[param] = Stride(stride.step) if stride and steady else None
        if op.counted:
            stride = self.stride(op.args[0])
            self.strides[op.body.params[0]] = stride and Stride(stride.step, stride.certain)
        if self.varies(op.go) or any(self.stride(bound) != UNIFORM for bound in op.bounds):
            self._masked_loop(op)
        else:
            super().loop(op)

    def iterate(self, op: LoopOp, bounds: Terms, initial: Terms, iteration: Iteration) -> list[Term]:
        def counting(index: Term | None, carried: Terms) -> Terms:
            self._count_iteration(op)
            return iteration(index, carried)

        return super().iterate(op, bounds, initial, iteration if self.countdown.is_light(op) else counting)

    def _count_iteration(self, op: LoopOp) -> None:
        if not self.countdown.is_brief(op):
            self.countdown.spend(self.countdown.operations(op.body))

    def run_counted(self, op: LoopOp, bounds: Terms, trips: Term, initial: Terms, iteration: Iteration) -> list[Term]:
        f, run = self.f, super().run_counted
        if not self.countdown.is_light(op):
            return run(op, bounds, trips, initial, iteration)
        if self.countdown.counts_ahead(op):
            most = f.cast("trunc", f.call(trips, "llvm.umin", trips, trips.like(polling.LONGEST)), "i32")
            self.countdown.spend(f.binary("mul", most, self.countdown.operations(op.body)))
            return run(op, bounds, trips, initial, iteration)

        def strip(carried: list[Term]) -> Terms:
            left, start, _, *state = carried
            count = f.call(left, "llvm.umin", left, left.like(polling.STRIP))
            self.countdown.spend(f.binary("mul", f.cast("trunc", count, "i32"), self.countdown.operations(op.body)))
            stop = f.binary("add", start, f.binary("mul", count, op.step))
            _, go, *state = run(op, [start, stop], count, state, iteration)
            left = f.binary("sub", left, count)
            return f.binary("and", go, f.compare("icmp ne", left, 0)), left, stop, go, *state

        return f.repeat([trips, bounds[0], ALWAYS, *initial], strip)[1:]

    def finish_loop(self, op: LoopOp, results: Terms) -> None:
        for result, param, term in zip(op.results, op.carried, results, strict=True):
            self.define(result, term, self.strides[param])

    def _masked_loop(self, op: LoopOp) -> None:
        """A lane that has exited keeps computing, so its values at the exit are carried in separate variables."""
        f, count = self.f, len(op.results)
        kept = [self.vector(value) for value in op.initial]
        mask, counters = self.mask, []
        if op.counted:
            runs, trips = self.trips(op, *map(self.vector, op.args[:2]))
            mask, counters = mask.restricted(runs), [self.value(op.args[0]), blank(op.args[0].type)]

        def iteration(carried: list[Term]) -> Terms:
            self._count_iteration(op)
            running, state = f.compare("icmp slt", carried[0], 0), carried[1:]
            self.receive(op.carried, state[count : 2 * count])
            if op.counted:
                self.values[op.body.params[0]] = state[-2]
            with self.under(Mask(f, self.lanes, running)):
                self.block(op.body)
                staying = self.mask if self.value(op.go) == ALWAYS else self.mask.restricted(self.value(op.go))
            following = [
                f.select(running, self.vector(new), old) for new, old in zip(op.following, state, strict=False)
            ]
            following += self.passed(op.following, op.carried)
            if op.counted:
                following += (f.binary("add", state[-2], op.step), f.binary("add", state[-1], 1))
                staying = staying.restricted(f.compare("icmp ne", f.splat(following[-1], self.lanes), trips))
            return staying.any(), f.cast("sext", staying.vector, "i32"), *following

        def run() -> Terms:
            # Carried as bits, a mask would be packed and unpacked in every iteration.
            initial = [f.cast("sext", mask.vector, "i32"), *kept, *self.passed(op.initial, op.carried), *counters]
            return f.repeat(initial, iteration)[1 : 1 + count]

        self.receive(op.results, f.choose(mask.any(), run, lambda: kept) if op.counted else run())
