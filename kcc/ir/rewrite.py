"""The base of every pass: copy a block through a builder, changing the ops that the pass cares about."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from kcc.ir.builder import Builder, Var
from kcc.ir.nodes import Block, Buffer, CallOp, Const, Kernel, LoopOp, MemoryOp, Op, ReportOp, TileOp, Value, const
from kcc.ir.ops import OPS

Values = Sequence[Value]


class Rewriter:
    """Each method gets an old op and its new operands, and returns the new results.

    A block may be copied many times: each copy gets fresh values and fresh local buffers.
    """

    def __init__(self, builder: Builder) -> None:
        self.b = builder
        self.values: dict[Value, Value] = {}
        self.buffers: dict[Buffer, Buffer] = {}

    def run(self, kernel: Kernel) -> Kernel:
        self.block(kernel.body)
        return replace(kernel, body=self.b.finish())

    def value(self, old: Value) -> Value:
        return self.values.get(old, old)

    def buffer(self, old: Buffer) -> Buffer:
        return self.buffers.get(old, old)

    def block(self, block: Block, params: Values = ()) -> list[Value]:
        """Copy the ops into the builder's current block, and return what they yield."""
        self.values.update(zip(block.params, params, strict=True))
        for op in block.ops:
            self.visit(op)
        return [self.value(value) for value in block.yields]

    def visit(self, op: Op) -> None:
        self.b.position = op.position or self.b.position
        for old, new in zip(op.results, self.op(op, [self.value(arg) for arg in op.args]), strict=True):
            self.values[old] = new
            if new.op and not new.name:
                new.name = old.name

    def op(self, op: Op, args: Values) -> Values:
        effect = OPS[op.code].effect
        if effect == "pure":
            return [self.compute(op, args)]
        if isinstance(op, MemoryOp):
            if effect == "declare":
                self.declare(op, args)
                return ()
            rank = len(op.buffer.shape)
            return self.access(op, args[:rank], args[rank:])
        if isinstance(op, LoopOp):
            return self.loop(op, args)
        if isinstance(op, CallOp):
            return self.call(op, args)
        if isinstance(op, ReportOp):
            self.report(op, args)
            return ()
        return self.branch(op, args[0]) if op.code == "if" else self.group(op, args)

    def compute(self, op: Op, args: Values) -> Value:
        return self.b.op(op.code, *args, type=op.result.type)

    def declare(self, op: MemoryOp, args: Values) -> None:
        if op.buffer.space == "local":
            self.buffers[op.buffer] = replace(op.buffer)
        self.b.access(op.code, self.buffer(op.buffer), args)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        return self.b.access(op.code, self.buffer(op.buffer), indices, *operands).results

    def report(self, op: ReportOp, args: Values) -> None:
        self.b.report(op.code, op.site, args)

    def group(self, op: Op, args: Values) -> Values:
        if isinstance(op, TileOp):
            return self.b.tile(op.code, args, op.sizes, op.precision, [result.type for result in op.results])
        if op.code == "barrier":
            self.b.barrier()
            return ()
        return [self.b.group(op.code, *args)]

    def call(self, op: CallOp, args: Values) -> Values:
        return self.b.call(op.callee, args)

    def branch(self, op: Op, condition: Value) -> Values:
        if self.b.simplify and isinstance(condition, Const):
            return self.block(op.blocks[0 if condition.value else 1])
        results = [self.b.var(const(result.type, 0), result.name) for result in op.results]
        with self.b.when(condition) as branch:
            assign(results, self.arm(op.blocks[0], condition, True))
            branch.otherwise()
            assign(results, self.arm(op.blocks[1], condition, False))
        return read(results)

    def arm(self, block: Block, condition: Value, holds: bool) -> Values:
        with self.conditional(condition, holds):
            return self.block(block)

    def conditional(self, condition: Value, holds: bool) -> AbstractContextManager[None]:
        """Surrounds the copying of code that runs only when the condition is as given."""
        return nullcontext()

    def loop(self, op: LoopOp, args: Values) -> Values:
        initial = args[2:] if op.counted else args
        state = [self.b.var(value, param.name) for value, param in zip(initial, op.carried, strict=True)]
        name = op.body.params[0].name if op.counted else ""
        with self.b.counted(args[0], args[1], op.step, name, op.unroll) if op.counted else self.b.repeat() as loop:
            loop.go, *following = self.iteration(op, args, [loop.index, *read(state)] if op.counted else read(state))
            loop.checkpoints = op.checkpoints
            assign(state, following)
        return read(state)

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        return self.block(op.body, params)


def read(variables: Sequence[Var]) -> list[Value]:
    return [variable.get() for variable in variables]


def assign(variables: Sequence[Var], values: Values) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.set(value)
