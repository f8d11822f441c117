"""Turns a legalised kernel into LLVM IR, one thread at a time. A target adds its inputs, memory and groups."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import ALWAYS, Term, Terms, blank, literal
from kcc.ir.nodes import Block, Buffer, Const, Input, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS
from kcc.legalise.machine import Legalised

Iteration = Callable[[Term | None, Terms], Terms]


class Emitter(ABC):
    unrolls = False
    """Whether to ask LLVM to unroll the loops that are marked so."""

    def __init__(self, arithmetic: Arithmetic, legal: Legalised, block: Term) -> None:
        self.f = arithmetic.f
        self.legal = legal
        self.arguments = block
        self.arithmetic = arithmetic
        self.values: dict[Value, Term] = {}
        self.bases: dict[Buffer, Term] = {}
        self.used = set(legal.kernel.body.uses())
        accesses = [op for op in legal.kernel.body.walk() if isinstance(op, MemoryOp)]
        written = {op.buffer for op in accesses if OPS[op.code].effect in ("write", "atomic")}
        self.read_only = {op.buffer for op in accesses if op.code == "bind"} - written

    @abstractmethod
    def access(self, op: MemoryOp) -> None: ...

    @abstractmethod
    def effect(self, op: Op) -> None:
        """A report, a barrier or a group function."""

    def value(self, value: Value) -> Term:
        if isinstance(value, Const):
            return literal(value.type, value.value, value.bits)
        if isinstance(value, Input) and value.kind == "field":
            pointer = self.f.offset(self.arguments, "i8", value.number)
            return self.f.load(blank(value.type), pointer, value.type.size, invariant=True)
        return self.values[value]

    def passed(self, values: Sequence[Value], receivers: Sequence[Value]) -> list[Term]:
        """The terms to pass to these results or block parameters. A SIMD emitter broadcasts scalars as needed."""
        return [self.value(value) for value in values]

    def receive(self, receivers: Sequence[Value], terms: Terms) -> None:
        self.values.update(zip(receivers, terms, strict=True))

    def block(self, block: Block) -> None:
        for op in block.ops:
            self.op(op)

    def op(self, op: Op) -> None:
        self.f.end_long_block()
        if OPS[op.code].effect == "pure":
            self.values[op.result] = self.compute(op)
        elif isinstance(op, MemoryOp):
            self.access(op)
        elif isinstance(op, LoopOp):
            self.loop(op)
        elif op.code == "if":
            self.branch(op)
        else:
            self.effect(op)

    def compute(self, op: Op) -> Term:
        return self.arithmetic.compute(op.code, op.args[-1].type, op.result.type, *map(self.value, op.args))

    def arm(self, block: Block, results: Sequence[Value]) -> list[Term]:
        self.block(block)
        return self.passed(block.yields, results)

    def branch(self, op: Op) -> None:
        first, second = op.blocks
        faults = [any(inner.code == "fault" for inner in arm.ops) for arm in op.blocks]
        results = self.f.choose(
            self.value(op.args[0]),
            lambda: self.arm(first, op.results),
            lambda: self.arm(second, op.results),
            expect=faults[1] if any(faults) else None,
        )
        self.receive(op.results, results)

    def loop(self, op: LoopOp) -> None:
        def iteration(index: Term | None, carried: Terms) -> Terms:
            if index:
                self.values[op.body.params[0]] = index
            self.receive(op.carried, carried)
            self.block(op.body)
            return self.value(op.go), *self.passed(op.following, op.carried)

        bounds = [self.value(bound) for bound in op.bounds]
        self.finish_loop(op, self.iterate(op, bounds, self.passed(op.initial, op.carried), iteration))

    def finish_loop(self, op: LoopOp, results: Terms) -> None:
        self.receive(op.results, results)

    def iterate(self, op: LoopOp, bounds: Terms, initial: Terms, iteration: Iteration) -> list[Term]:
        """The control flow of a loop whose decisions are scalars. `iteration(index, carried)` gives the yields."""
        f = self.f
        if not op.counted:
            return f.repeat(initial, lambda carried: iteration(None, carried))
        runs, trips = self.trips(op, *bounds)
        return f.choose(runs, lambda: self.run_counted(op, bounds, trips, initial, iteration)[2:], lambda: initial)

    def run_counted(self, op: LoopOp, bounds: Terms, trips: Term, initial: Terms, iteration: Iteration) -> list[Term]:
        """Runs a `for` loop that is not empty. It gives the next index, the last `go`, and then the results."""
        f = self.f

        def counted(carried: list[Term]) -> Terms:
            go, *following = iteration(carried[1], carried[3:])
            # An index that would wrap is past the last, and so is never used.
            step = "add nsw" if op.args[0].type.is_signed and abs(op.step) <= op.args[0].type.highest else "add"
            index, left = f.binary(step, carried[1], op.step), f.binary("sub", carried[0], 1)
            more = f.compare("icmp ne", index, bounds[1]) if abs(op.step) == 1 else f.compare("icmp ne", left, 0)
            return more if go == ALWAYS else f.binary("and", more, go), left, index, go, *following

        return f.repeat([trips, bounds[0], ALWAYS, *initial], counted, self.unrolls and bool(op.unroll))[1:]

    def trips(self, op: LoopOp, start: Term, stop: Term) -> tuple[Term, Term]:
        """Whether a `for` loop runs, and if so how often, as an unsigned number."""
        f, type = self.f, op.args[0].type
        low, high = (start, stop) if op.step > 0 else (stop, start)
        step = min(abs(op.step), type.unsigned.highest)
        trips = f.binary("add", f.binary("udiv", f.binary("sub", f.binary("sub", high, low), 1), step), 1)
        return self.arithmetic.combine("lt", type, low, high), trips
