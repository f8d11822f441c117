"""Keeps a group's row in registers, in variants of the kernel for rows that are short enough.

Threads that stride along a row in several loops meet the same few cells each time. Once they are unrolled, each cell is
loaded once at the start and stored once at the end. Adds to cells that are the same for every row become sums, which a
group can carry from one row to the next. The adjoints of a softmax and of a layer norm have this shape.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from kcc.analysis.effects import block_effects
from kcc.diagnostics import Position
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.expr import Expr
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, LoopOp, MemoryOp, Op, Value, const, launch_expr
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.opt.unroll import cost
from kcc.target import Target

_ITERATIONS = (16, 8, 4)
_MOST_HELD, _OTHER_REGISTERS = 80, 40
_MOST_COST = 3000

Guards = tuple[tuple[Value, bool], ...]
"""The conditions around an access, each with whether it holds there."""


@dataclass(frozen=True)
class _Row:
    """The cells that a thread's accesses to one buffer reach. None stands for the loop's index."""

    indices: tuple[Value | None, ...]
    guards: Guards
    codes: frozenset[str]
    position: Position | None

    @property
    def is_sum(self) -> bool:
        return self.codes == {"atomic_add"}

    def at(self, index: Value) -> list[Value]:
        return [index if each is None else each for each in self.indices]


@dataclass(frozen=True)
class ShortRows:
    """A variant, which is right when `length` is between `least` and `most`."""

    length: Expr
    least: int
    most: int
    kernel: Kernel


def for_short_rows(kernel: Kernel, target: Target) -> list[ShortRows]:
    """The variants, if they would save a write to memory, or a second pass of loads too narrow to keep it busy."""
    strides = [op for op in kernel.body.ops if isinstance(op, LoopOp) and _strides_along_a_row(op)]
    if not strides or not kernel.grid:
        return []
    ((bounds, _),) = Counter((*loop.args[:2], loop.step) for loop in strides).most_common(1)
    loops = [loop for loop in strides if (*loop.args[:2], loop.step) == bounds]
    rows = _find_rows(kernel, loops)
    rewritten = Counter(buffer for loop in loops for buffer in block_effects(loop.body).writes)
    narrow = Counter(x for loop in loops for x in set(loop.body.buffers()) if x.element.size < 4)
    if not any(row.is_sum or rewritten[buffer] > 1 or narrow[buffer] > 1 for buffer, row in rows.items()):
        return []
    words = sum(max(1, buffer.element.size // 4) for buffer in rows)
    room = min(_MOST_HELD, target.registers // kernel.group_size - _OTHER_REGISTERS)
    work = sum(cost(loop.body) for loop in loops)
    length, step, variants = launch_expr(loops[0].args[1]), loops[0].step, []
    for iterations in _ITERATIONS:
        least, most = 0 if iterations == min(_ITERATIONS) else iterations // 2 * step + 1, iterations * step
        may_fit = not isinstance(length, int) or least <= length <= most
        if length is not None and may_fit and iterations * words <= room and iterations * work <= _MOST_COST:
            variants.append(
                ShortRows(length, least, most, _Holding(kernel, loops, rows, iterations, least).run(kernel))
            )
    return variants


def _strides_along_a_row(loop: LoopOp) -> bool:
    if not loop.counted or loop.go is not TRUE or not 0 < loop.step < 1 << 20:
        return False
    start, inside = loop.args[0], block_effects(loop.body)
    is_plain = not (inside.has_loop or inside.synchronises or inside.declares)
    return is_plain and isinstance(start, Input) and start.kind == "thread"


def _guarded_accesses(ops: Sequence[Op], guards: Guards = ()) -> Iterator[tuple[MemoryOp, Guards]]:
    for op in ops:
        if isinstance(op, MemoryOp):
            yield op, guards
        for arm, holds in zip(op.blocks, (True, False), strict=False):
            yield from _guarded_accesses(arm.ops, (*guards, (op.args[0], holds)))


def _find_rows(kernel: Kernel, loops: Sequence[LoopOp]) -> dict[Buffer, _Row]:
    """The buffers that are touched only in these loops, and always at the same indices."""
    used, elsewhere = set(kernel.body.uses()), Block((), tuple(op for op in kernel.body.ops if op not in loops), ())
    # Stores cannot stay in registers if one may be out of range, or if another thread may read it after a barrier.
    may_hold_writes = not any(op.code in ("check", "barrier") for op in kernel.body.walk())
    found: dict[Buffer, list[tuple[MemoryOp, tuple[Value | None, ...], Guards]]] = defaultdict(list)
    for loop in loops:
        for op, around in _guarded_accesses(loop.body.ops):
            found[op.buffer].append((op, tuple(None if x is loop.body.params[0] else x for x in op.indices), around))
    rows, others = {}, set(elsewhere.buffers())
    for buffer, uses in found.items():
        ops, indices, guards = (list(dict.fromkeys(column)) for column in zip(*uses, strict=True))
        row = _Row(indices[0], guards[0], frozenset(op.code for op in ops), ops[0].position)
        fixed = [index for index in row.indices if index is not None]
        if buffer.space != "global" or buffer in others or indices[1:] or len(fixed) == len(row.indices):
            continue
        if not all(isinstance(index, Input | Const) for index in fixed):
            continue
        moves = any(isinstance(index, Input) and index.kind == "grid" for index in fixed)
        is_exact = buffer.element.computed is buffer.element
        if row.is_sum:
            suits = not moves and buffer.element.bits >= 32 and used.isdisjoint(op.result for op in ops)
        else:
            suits = moves and not guards[1:] and all(isinstance(condition, Input) for condition, _ in row.guards)
            suits &= row.codes == {"load"} or (row.codes <= {"load", "store"} and may_hold_writes and is_exact)
        if suits:
            rows[buffer] = row
    return rows


class _Holding(Rewriter):
    def __init__(self, kernel: Kernel, loops: Sequence[LoopOp], rows: dict[Buffer, _Row], iterations: int, least: int):
        super().__init__(Builder(simplify=True))
        self._loops, self._rows, self._least, self._iteration = loops, rows, least, 0
        (start, self._stop), step = loops[0].args[:2], loops[0].step
        assert isinstance(start, Input)
        self._indices = [self.b.add(start, iteration * step) for iteration in range(iterations)]
        self._sure = len(range(kernel.group_shape[start.number] - 1, least, step))
        """How many iterations every thread runs."""
        self._cells: dict[Buffer, list[Var]] = {
            buffer: [self.b.var(const(buffer.element.computed, -0.0), buffer.name) for _ in range(iterations)]
            for buffer in rows
        }

    def run(self, kernel: Kernel) -> Kernel:
        for buffer, cell, indices in self._each_cell("load"):
            cell.set(self.b.load(buffer, indices))
        self.block(kernel.body)
        for buffer, cell, indices in self._each_cell("store"):
            self.b.store(buffer, indices, cell.get())
        for buffer, row in self._rows.items():
            self.b.position = row.position
            for index, cell in zip(self._indices, self._cells[buffer], strict=True) if row.is_sum else ():
                self.b.access("accumulate", buffer, row.at(index), cell.get())
        return replace(kernel, body=self.b.finish())

    def _each_iteration(self) -> Iterator[tuple[int, Value]]:
        """Each iteration and its index, under the condition that it runs."""
        iterations = list(enumerate(self._indices))
        # This always holds, and tells the range analysis that the first iterations need no guard.
        with self.b.when(self.b.le(self._least, self._stop)):
            yield from iterations[: self._sure]
            for iteration, index in iterations[self._sure :]:
                with self.b.when(self.b.lt(index, self._stop)):
                    yield iteration, index

    def _each_cell(self, code: str) -> Iterator[tuple[Buffer, Var, list[Value]]]:
        """Yields each cell of the rows that the kernel accesses with `code`, under the guards of those accesses."""
        for buffer, row in self._rows.items():
            if code in row.codes:
                with ExitStack() as guards:
                    for condition, holds in row.guards:
                        guards.enter_context(self.b.when(condition if holds else self.b.not_(condition)))
                    for iteration, index in self._each_iteration():
                        yield buffer, self._cells[buffer][iteration], row.at(index)

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op not in self._loops:
            return super().loop(op, args)
        state = [self.b.var(value, param.name) for value, param in zip(args[2:], op.carried, strict=True)]
        for iteration, index in self._each_iteration():
            self._iteration = iteration
            assign(state, self.block(op.body, [index, *read(state)])[1:])
        return read(state)

    def branch(self, op: Op, condition: Value) -> Values:
        """A held cell is stored only under its guards, so its updates need none."""

        def is_harmless(inner: Op) -> bool:
            row = self._rows.get(inner.buffer) if isinstance(inner, MemoryOp) else None
            return not row.is_sum if row else OPS[inner.code].effect == "pure"

        first, second = op.blocks
        if op.results or second.ops or not all(map(is_harmless, first.ops)):
            return super().branch(op, condition)
        return self.block(first)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.buffer not in self._rows:
            return super().access(op, indices, operands)
        cell = self._cells[op.buffer][self._iteration]
        old = cell.get()
        if op.code != "load":
            cell.set(operands[0] if op.code == "store" else self.b.add(old, operands[0]))
        return [old] if op.results else []
