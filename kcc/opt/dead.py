"""Dead-code elimination: removes unused values, and memory that is written but never read.

Before `prune`:

    %unused = sin $a:f32
    store y[], $a:f32

After:

    store y[], $a:f32

It does not handle a store to an argument that a later store overwrites, and it never removes a check.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

from kcc.analysis.liveness import Liveness
from kcc.ir.nodes import Block, Kernel, LoopOp, Op, ReportOp, Value
from kcc.ir.program import Copy, Dispatch, Program


def prune_block(block: Block, keeping: Iterable[Op] = ()) -> Block:
    """Keeps every write to a global buffer, since a later step may read it."""
    outside = [buffer for buffer in block.buffers() if buffer.space == "global"]
    live = Liveness(block).need([*outside, *_reports(block), *block.yields, *keeping])
    return Block(block.params, sweep(block, live), block.yields)


def keep_only(kernel: Kernel, live: Liveness) -> Kernel:
    return replace(kernel, body=Block((), sweep(kernel.body, live), ()))


def prune_kernel(kernel: Kernel) -> Kernel:
    return replace(kernel, body=prune_block(kernel.body))


def prune_program(program: Program) -> Program:
    """Also removes the scratch that no step reads, and the steps that only wrote it."""
    bodies = [kernel.body for kernel in program.kernels]
    live = Liveness(*bodies)
    for step in program.steps:
        if isinstance(step, Copy):
            live.link(step.target, step.source)
    live.need(buffer for buffer in program.buffers() if not buffer.is_scratch)
    live.need(op for body in bodies for op in _reports(body))
    swept = program.map_kernels(lambda kernel: keep_only(kernel, live))
    return Program(
        tuple(
            step
            for step in swept.steps
            if (step.kernel.body.ops if isinstance(step, Dispatch) else step.target in live)
        )
    )


def _reports(block: Block) -> Iterator[Op]:
    return (op for op in block.walk() if isinstance(op, ReportOp))


def sweep(block: Block, live: Container[Op | Value]) -> tuple[Op, ...]:
    return tuple([_sweep_control(op, live) if op.blocks else op for op in block.ops if op in live])


def _sweep_control(op: Op, live: Container[Op | Value]) -> Op:
    kept = [value in live for value in (op.carried if isinstance(op, LoopOp) else op.results)]

    def only_live(values: tuple[Value, ...]) -> tuple[Value, ...]:
        """Drops the dead ones from the carried values or results, which always come last."""
        fixed = len(values) - len(kept)
        return (*values[:fixed], *(value for value, keep in zip(values[fixed:], kept, strict=True) if keep))

    swept = op.with_blocks(
        tuple(Block(block.params, sweep(block, live), only_live(block.yields)) for block in op.blocks)
    )
    swept.results = only_live(op.results)
    if isinstance(swept, LoopOp):
        swept.args = only_live(op.args)
        swept.blocks = (replace(swept.body, params=only_live(swept.body.params)),)
    return swept
