"""Finds the arrays whose cells a kernel visits exactly once each, so that it could fill them.

That holds when one block runs once for each cell, or for each element: every index of the grid, of the threads and of
the loops around the block walks along the whole of an axis, and constant indices make up the rest.

    for i in 0..n { for j in t..m step 256 { y[i, j, 0] = ...; y[i, j, 1] = ...; } }       // y: vec2[n, m]

It does not see through a guard such as `if i < n`, or an array that is filled in several pieces.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import prod

from kcc.analysis.chains import leaves
from kcc.analysis.effects import block_effects
from kcc.analysis.linear import Linear, number, unknown
from kcc.analysis.ownership import sharers
from kcc.analysis.ranges import Ranges
from kcc.ir import expr
from kcc.ir.builder import TRUE
from kcc.ir.expr import Expr
from kcc.ir.fold import made_by
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, LoopOp, MemoryOp, Op, Value, input_value, launch_value
from kcc.ir.program import Program
from kcc.ir.types import BOOL

_DEEPEST_INDEX = 6

Component = tuple[int, ...]
"""An access's constant indices."""


@dataclass(frozen=True)
class Cover:
    block: Block
    """The block that contains all the accesses. For a gradient, it may be skipped when the caller wants none."""
    components: dict[MemoryOp, Component]


@dataclass(frozen=True)
class _Walk:
    """The values that a counter takes, which are all from `low` up to `high`."""

    low: Linear
    high: Linear
    thread: Value | None = None
    """The thread index, if the group's threads divide these values among them."""


@dataclass(frozen=True)
class _Visit:
    block: Block
    axes: Hashable
    component: Component
    components: int


def wanted(buffer: Buffer) -> Value:
    assert buffer.view
    return launch_value(BOOL, expr.has_gradient(buffer.view.array))


def find_covers(kernel: Kernel, buffers: Sequence[Buffer]) -> dict[Buffer, Cover]:
    found = {}
    for buffer, visits in _Finder(kernel, buffers).visits.items():
        known = {op: visit for op, visit in visits.items() if visit}
        if len(known) < len(visits) or len({(visit.block, visit.axes) for visit in known.values()}) > 1:
            continue
        first, components = next(iter(known.values())), {op: visit.component for op, visit in known.items()}
        if len(set(components.values())) == first.components:
            found[buffer] = Cover(first.block, components)
    return found


def filled_buffers(program: Program) -> set[Buffer]:
    """The global buffers that one of its kernels stores every cell of, and that nothing else touches."""
    found, touched = set[Buffer](), Counter(x for step in program.steps for x in Program((step,)).buffers())
    for kernel in program.kernels:
        effects = block_effects(kernel.body)
        stored = [buffer for buffer in effects.writes if touched[buffer] == 1 and buffer not in effects.reads]
        for buffer, cover in find_covers(kernel, stored).items():
            found.update([buffer] * _surely_stored(cover.block, cover).issuperset(cover.components.values()))
    return found


def _surely_stored(block: Block, cover: Cover) -> set[Component]:
    found = {cover.components[op] for op in block.ops if isinstance(op, MemoryOp) and op in cover.components}
    for first, second in (op.blocks for op in block.ops if op.code == "if"):
        found |= _surely_stored(first, cover) & _surely_stored(second, cover)
    return found


class _Finder:
    def __init__(self, kernel: Kernel, buffers: Sequence[Buffer]) -> None:
        self._kernel, self._buffers, self._ranges = kernel, set(buffers), Ranges(kernel)
        self.visits: dict[Buffer, dict[MemoryOp, _Visit | None]] = defaultdict(dict)
        self._walks: dict[Hashable, _Walk] = {
            input_value(kernel.index, kind, at): _Walk(self._form(axis.start), self._form(axis.stop))
            for kind, axes in (("grid", kernel.grid), ("thread", kernel.threads))
            for at, axis in enumerate(axes)
        }
        if buffers:
            self._visit(kernel.body, ())

    def _form(self, extent: Expr) -> Linear:
        return self._ranges.exact(launch_value(self._kernel.index, extent))

    def _visit(self, block: Block, around: tuple[tuple[Op, Block], ...]) -> None:
        for op in block.ops:
            if isinstance(op, MemoryOp) and op.buffer in self._buffers:
                self.visits[op.buffer][op] = self._describe(op, around)
            if isinstance(op, LoopOp) and op.counted and op.go is TRUE:
                self._note_walk(op)
            for inner in op.blocks:
                with self._ranges.inside(op, inner):
                    self._visit(inner, (*around, (op, inner)))

    def _note_walk(self, loop: LoopOp) -> None:
        counter, first, (start, stop) = loop.body.params[0], loop.args[0], map(self._ranges.exact, loop.args[:2])
        if abs(loop.step) == 1:
            self._walks[counter] = _Walk(start, stop) if loop.step > 0 else _Walk(stop + 1, start + 1)
        elif (
            isinstance(first, Input) and first.kind == "thread" and self._kernel.group_shape[first.number] == loop.step
        ):
            self._walks[counter] = _Walk(number(0), stop, first)

    def _axes(self, op: MemoryOp) -> Iterator[tuple[Linear, Expr]]:
        for index, extent in zip(op.indices, op.buffer.shape, strict=True):
            digits = self._ranges.digits(index, extent) if isinstance(extent, tuple) else ()
            yield from digits or [(self._ranges.exact(index), extent)]

    def _describe(self, op: MemoryOp, around: Sequence[tuple[Op, Block]]) -> _Visit | None:
        if op.code == "accumulate" or not all(map(_is_arithmetic, op.indices)):
            return None
        used: list[Hashable] = []
        axes: list[Hashable] = []
        constants: list[tuple[int, int]] = []
        for form, extent in self._axes(op):
            if not form.terms and isinstance(extent, int) and 0 <= form.constant < extent:
                constants.append((form.constant, extent))
                axes.append(None)
                continue
            counters = [name for name in form.terms if name in self._walks]
            if len(counters) != 1 or not self._spans(form, counters[0], extent):
                return None
            used += filter(None, (counters[0], self._walks[counters[0]].thread))
            axes.append((counters[0], form.terms[counters[0]]))
        block, is_blocked = self._kernel.body, False
        for outer, inner in around:
            is_first = inner is outer.blocks[0]
            thread = _fixed_thread(outer.args[0], self._kernel) if outer.code == "if" and is_first else None
            if thread or (isinstance(outer, LoopOp) and outer.counted and inner.params[0] in used):
                if is_blocked:
                    return None
                block = inner
                used += filter(None, [thread])
            else:
                is_blocked |= not (outer.code == "if" and is_first and _is_asked(op.buffer, outer.args[0]))
        if len(set(used)) < len(used) or not sharers(self._kernel, op.buffer).issubset(used):
            return None
        return _Visit(block, tuple(axes), tuple(at for at, _ in constants), prod(extent for _, extent in constants))

    def _spans(self, form: Linear, counter: Hashable, extent: Expr) -> bool:
        walk, factor = self._walks[counter], form.terms[counter]
        offset = form - unknown(counter) * factor
        low, high = (walk.low, walk.high) if factor > 0 else (-walk.high + 1, -walk.low + 1)
        # Compare the linear forms directly: a range proof might rely on a branch inside the block.
        return abs(factor) == 1 and (low + offset, high + offset) == (number(0), self._form(extent))


def _is_asked(buffer: Buffer, condition: Value) -> bool:
    """Whether the buffer is a gradient, and the condition is true whenever that gradient is wanted."""
    return buffer.view is not None and buffer.view.role == "grad" and wanted(buffer) in leaves(condition, "or")


def _fixed_thread(condition: Value, kernel: Kernel) -> Value | None:
    """The `t` of `t == 0`."""
    thread, chosen = made_by(condition, "eq") or (None, None)
    if isinstance(thread, Input) and thread.kind == "thread" and isinstance(chosen, Const):
        return thread if 0 <= chosen.value < kernel.group_shape[thread.number] else None
    return None


def _is_arithmetic(index: Value, depth: int = _DEEPEST_INDEX) -> bool:
    """Whether the index can be recomputed wherever its counters are known."""
    op = index.op
    return not op or (
        depth > 0 and op.code in ("add", "sub", "mul", "neg") and all(_is_arithmetic(x, depth - 1) for x in op.args)
    )
