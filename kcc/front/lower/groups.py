"""Shared memory, and the rule that all of a group's threads reach each barrier together."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from kcc.analysis.divergence import Divergence, find_divergence
from kcc.diagnostics import CompileError, Diagnostic
from kcc.front.lower.emitter import Emitter
from kcc.front.lower.storage import Memory, Place, leaf_name
from kcc.front.syntax import written
from kcc.front.types import ValueType
from kcc.ir import idioms
from kcc.ir.nodes import Block, Buffer, Kernel, MemoryOp, Op, const
from kcc.ir.ops import OPS


def shared(b: Emitter, name: str, type: ValueType) -> Place:
    """Declares a group's variable, and has the group zero it here."""
    b.prologue.position = b.position
    buffers = [
        b.prologue.declare(
            Buffer(
                leaf_name(name, leaf),
                b.build.stored(leaf.element),
                leaf.shape,
                "shared",
                wraps=b.wraps,
                guarded=b.checked,
            )
        )
        for leaf in type.leaves
    ]
    if b.in_loop:  # a slower thread may still be using the last iteration's contents
        b.barrier()
    if b.zeroes:
        thread = idioms.thread_number(b, b.group_shape, b.index)
        for buffer in buffers:
            with idioms.own_share(b, buffer, thread, prod(b.group_shape)) as (_, indices):
                b.store(buffer, indices, const(buffer.element.computed, 0))
        b.barrier()
    return tuple(Memory(buffer) for buffer in buffers)


def group_divergence(kernel: Kernel) -> Divergence:
    """What may differ among a group's threads. Memory that the kernel writes may change between their loads."""
    accesses = (op for op in kernel.body.walk() if isinstance(op, MemoryOp) and op.buffer.space != "local")
    changing = {op.buffer for op in accesses if OPS[op.code].effect != "read"}
    return find_divergence(kernel.body, lambda input: input.kind == "thread", changing.__contains__)


def check_uniform(kernel: Kernel, divergence: Divergence) -> None:
    if errors := list(_stranded(kernel.body, divergence, None)):
        raise CompileError(errors)


def _stranded(block: Block, divergence: Divergence, cause: Op | None) -> Iterator[Diagnostic]:
    """`cause` is the outermost branch or loop around the block in which the threads may part."""
    for op in block.ops:
        if cause and OPS[op.code].effect == "group":
            assert op.position and cause.position
            what = (
                "this `shared`"
                if written(op.position).startswith("shared")
                else "this barrier"
                if op.code == "barrier"
                else f"`{op.code}`"
            )
            where = f"line {cause.position.line}"
            if cause.position.source is not op.position.source:
                where = f"{cause.position.source.name}:{cause.position.line}"
            why = (
                f"the branch or exit at {where} depends"
                if cause.code == "if"
                else f"the length of the loop at {where} depends"
            )
            hint = (
                f"{why} on a value that may differ between threads; guard only the work, and let every thread get here"
            )
            yield Diagnostic(f"some threads of the group may not reach {what}", op.position, hint)
        for inner in op.blocks:
            yield from _stranded(inner, divergence, cause or (op if divergence.is_partial(inner) else None))
