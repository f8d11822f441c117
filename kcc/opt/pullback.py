"""Turns an adjoint into a pullback, which is what a framework's backward pass wants.

Before `pullback`:

    %0 = load d_y[grid.0]
    store d_y[grid.0], 0.0
    %1 = mul %0, 2.0
    %2 = load d_x[grid.0]
    %3 = add %2, %1
    store d_x[grid.0], %3

After:

    %0 = load d_y[grid.0]
    %1 = mul %0, 2.0
    ...
    store d_x[grid.0], %total

An adjoint adds to `f32` gradients, and clears its seeds. A pullback leaves the seeds alone and stores each gradient, so
the framework need not copy or clear anything. Those seeds and gradients have their array's own element type.

It does not handle a gradient whose cells are not visited exactly once each, or a seed that is read after it is written.
Those stay as in the adjoint.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import combinations

from kcc.analysis.coverage import Component, Cover, find_covers, wanted
from kcc.analysis.effects import accesses, block_effects
from kcc.analysis.iterations import CountedAxes
from kcc.analysis.liveness import Liveness
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.nodes import Block, Buffer, Kernel, LoopOp, MemoryOp, Op, ReportOp, Value, const
from kcc.ir.ops import OPS
from kcc.ir.program import Copy, Program, Signature
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import Type
from kcc.opt.atomics import rounded
from kcc.opt.dead import keep_only, prune_kernel, prune_program
from kcc.opt.simplify import simplify

_LIGHT = 200
"""Past this many ops, clearing `f32` gradients takes too little of an adjoint's time to be worth more code."""


def make_pullback(
    adjoint: Program, signature: Signature, written: Collection[str]
) -> tuple[Program | None, set[Buffer]]:
    """The pullback, or None if it gains nothing, and the gradients it fills. `written` names the kernel's outputs."""
    arrays = {each.name: each for each in signature.arguments if each.shape is not None}
    if not all(isinstance(each.type.base, Type) for each in arrays.values()):
        return None, set()  # no tensor holds structs
    own = {
        buffer: replace(buffer, element=element)
        for buffer in adjoint.buffers()
        if buffer.view
        and buffer.view.role == "grad"
        and isinstance(element := arrays[buffer.view.array].type.base, Type)
    }
    narrower = {buffer for buffer in own if own[buffer].element is not buffer.element}
    if not narrower and sum(1 for kernel in adjoint.kernels for _ in kernel.body.walk()) > _LIGHT:
        return None, set()
    seeds = _untouched_seeds(adjoint, {buffer for buffer in own if buffer.view and buffer.view.array in written})
    program = prune_program(adjoint.map_kernels(lambda kernel: keep_only(kernel, _needed(kernel, seeds))))
    users = {buffer: [x for x in program.kernels if buffer in block_effects(x.body).writes] for buffer in own}
    fresh: set[Buffer] = set()

    def rewrite(kernel: Kernel) -> Kernel:
        sums = [x for x in own if users[x] == [kernel] and x.view and x.view.array not in written]
        for buffer in sums:
            kernel = _in_one_loop(kernel, buffer)
        covers = find_covers(kernel, sums)
        fresh.update(covers)
        rewritten = _Filling(covers, {buffer: own[buffer] for buffer in (*covers, *seeds)}).run(kernel)
        return prune_kernel(simplify(replace(rewritten, name=kernel.name.replace("_adjoint", "_pullback")), False))

    program = program.map_kernels(rewrite)
    return program if fresh or seeds & narrower else None, {own[buffer] for buffer in fresh}


def _needed(kernel: Kernel, seeds: Collection[Buffer]) -> Liveness:
    """The liveness of a kernel whose writes to `seeds` are not needed."""
    others = [buffer for buffer in kernel.body.buffers() if buffer.space == "global" and buffer not in seeds]
    reports = [op for op in kernel.body.walk() if isinstance(op, ReportOp)]
    return Liveness(kernel.body).given(seeds).need([*others, *reports])


def _untouched_seeds(adjoint: Program, seeds: set[Buffer]) -> set[Buffer]:
    """The seeds that no live op reads after the adjoint has written them."""
    seeds = seeds - {step.source for step in adjoint.steps if isinstance(step, Copy)}
    changed, reloaded = set[Buffer](), set[Buffer]()
    for kernel in adjoint.kernels:
        live = _needed(kernel, seeds)
        for op in (op for op in accesses(kernel.body) if op.buffer in seeds):
            if op in live and (op.code != "load" or op.buffer in changed):
                reloaded.add(op.buffer)
            changed.update([op.buffer] * (op.code != "load"))
        axes = CountedAxes(kernel)
        for loop in (op for op in kernel.body.walk() if isinstance(op, LoopOp)):
            for seed in seeds.intersection(block_effects(loop.body).writes):
                ops = [op for op in accesses(loop.body) if op.buffer is seed and (op in live or op.code != "load")]
                if any(op in live for op in ops) and not axes.of(loop, ops):
                    reloaded.add(seed)
    return _untouched_seeds(adjoint, seeds - reloaded) if reloaded else seeds


def _in_one_loop(kernel: Kernel, buffer: Buffer) -> Kernel:
    """Moves the adds of earlier loops into the last, where it can, so that a cell's sum never leaves its register.

    for j in 0..n { d_x[j] += a[j]; s += ...; }          for j in 0..n { s += ...; }
    for j in 0..n { d_x[j] += s * b[j]; }                for j in 0..n { d_x[j] += a[j]; d_x[j] += s * b[j]; }
    """
    users = [op for op in kernel.body.ops if any(buffer in block_effects(block).writes for block in op.blocks)]
    loops = [op for op in users if isinstance(op, LoopOp) and op.counted and op.go is TRUE]
    is_alike = all((a.args[:2], a.step) == (b.args[:2], b.step) for a, b in combinations(loops, 2))
    if len(users) < 2 or len(loops) < len(users) or not is_alike:
        return kernel
    parts, written = {}, block_effects(kernel.body).writes
    for loop in loops[:-1]:
        parts[loop] = live = Liveness(loop.body).need([buffer])
        ops = [op for op in loop.body.walk() if op in live]
        reads_changes = any(isinstance(op, MemoryOp) and op.buffer is not buffer and op.buffer in written for op in ops)
        if reads_changes or any(x in live for x in loop.carried) or any(OPS[op.code].effect == "group" for op in ops):
            return kernel
    moved = prune_kernel(_Moving(buffer, parts, loops[-1]).run(kernel))
    return moved if find_covers(moved, [buffer]) else kernel


class _Moving(Rewriter):
    def __init__(self, buffer: Buffer, parts: Mapping[LoopOp, Liveness], last: LoopOp) -> None:
        super().__init__(Builder())
        self._parts, self._last = parts, last
        self._left_out: Collection[Op] = {op for loop in parts for op in accesses(loop.body) if op.buffer is buffer}

    def visit(self, op: Op) -> None:
        if op in self._left_out:
            self.values.update((result, const(result.type, 0)) for result in op.results)
        else:
            super().visit(op)

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        for loop, live in self._parts.items() if op is self._last else ():
            self._left_out = {inner for inner in loop.body.walk() if inner not in live}
            self.block(loop.body, [params[0], *(const(param.type, 0) for param in loop.carried)])
        return super().iteration(op, args, params)


class _Filling(Rewriter):
    def __init__(self, covers: Mapping[Buffer, Cover], retyped: Mapping[Buffer, Buffer]) -> None:
        super().__init__(Builder())
        self.buffers.update(retyped)
        self._covers = covers
        self._totals: dict[tuple[Buffer, Component], Var] = {}

    def block(self, block: Block, params: Values = ()) -> list[Value]:
        covers = {buffer: cover for buffer, cover in self._covers.items() if cover.block is block}
        cells = {buffer: {at: op for op, at in cover.components.items()} for buffer, cover in covers.items()}
        for buffer, components in cells.items():
            self._totals.update(((buffer, at), self.b.var(const(buffer.element, 0), "total")) for at in components)
        yields = super().block(block, params)
        for buffer, components in cells.items():
            with self.b.when(wanted(buffer)):
                for at, op in sorted(components.items()):
                    total = rounded(self.b, self.buffer(buffer), self._totals[buffer, at].get())
                    self.b.store(self.buffer(buffer), [self._again(index) for index in op.indices], total)
        return yields

    def _again(self, index: Value) -> Value:
        return self.b.op(index.op.code, *map(self._again, index.op.args)) if index.op else self.value(index)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.buffer not in self._covers:
            return super().access(op, indices, operands)
        total = self._totals[op.buffer, self._covers[op.buffer].components[op]]
        old = total.get()
        if op.code != "load":
            total.set(operands[0] if op.code == "store" else self.b.add(old, operands[0]))
        return [old] if op.results else []
