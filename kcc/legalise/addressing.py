"""Turns indices into offsets, and spells out the wrapping and range checks that could not be proven needless.

This half of legalising is the same for every target.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import replace
from functools import partial

from kcc import layout
from kcc.analysis.effects import accesses, block_effects
from kcc.analysis.liveness import Liveness
from kcc.ir import idioms
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.fold import made_by, split_constant
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, LoopOp, MemoryOp, Op, ReportOp, Value, const
from kcc.ir.ops import GROUP_COMBINES, OPS, WORD_OPS
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import F32, I8, I32, I64, U8, U32
from kcc.layout import ArgumentBlock
from kcc.legalise.cells import Cells, WordCells, cells_of, fills_words, word_cells
from kcc.legalise.machine import Layout
from kcc.opt.dead import keep_only, prune_block
from kcc.opt.simplify import Informed
from kcc.opt.unroll import cost

_MOST_REPEATED = 100


def address(kernel: Kernel, block: ArgumentBlock, memory_layout: Layout, optimise: bool) -> Kernel:
    addressed = _Addressing(kernel, block, memory_layout, optimise).run(kernel)
    # Scheduling has left only the barriers that it needs, and some order accesses to arguments.
    barriers = (op for op in addressed.body.walk() if op.code == "barrier" and kernel.group_points)
    return replace(addressed, body=prune_block(addressed.body, keeping=barriers))


def _repeatable_checks(kernel: Kernel) -> Block | None:
    """The kernel cut down to its range checks, if it reports nothing else and they can be repeated after it."""
    reports = [op for op in kernel.body.walk() if isinstance(op, ReportOp)]
    if not reports or any(op.code != "check" for op in reports):
        return None
    checks = keep_only(kernel, Liveness(kernel.body).need(reports)).body
    touched = block_effects(checks)
    is_cheap = cost(checks) <= _MOST_REPEATED + cost(kernel.body) // 2
    return checks if is_cheap and not touched.writes and not touched.synchronises else None


class _Addressing(Informed):
    def __init__(self, kernel: Kernel, block: ArgumentBlock, memory_layout: Layout, optimise: bool) -> None:
        super().__init__(kernel, Builder(optimise), differentiable=False)
        self._block, self._dense = block, memory_layout != "strided"
        self._all_inside: Var | None = None
        self._written = block_effects(kernel.body).writes
        self._atomic = {op.buffer for op in accesses(kernel.body) if OPS[op.code].effect == "atomic"}
        self._cells: dict[Buffer, Cells] = {buffer: self._bind(buffer) for buffer in block.buffers}
        self._cells |= {buffer: self._cells[buffer.base] for buffer in self._atomic if buffer.base}
        self._kernel, self._defers_checks = kernel, optimise and self._dense
        self._in_words: dict[Value, tuple[WordCells, Value, Value]] = {}
        self._is_fast = kernel.fast

    def _bind(self, buffer: Buffer) -> Cells:
        address = self._block.read(layout.address_field(buffer))
        if self._dense and buffer not in self._written and fills_words(buffer):
            return word_cells(self.b, buffer, address)
        return cells_of(self.b, buffer, buffer in self._atomic, address)

    def value(self, old: Value) -> Value:
        """Unpacks a narrow component only where it is used, so that the thread does not stall on its load early."""
        if old not in self._in_words:
            return super().value(old)
        cells, word, index = self._in_words[old]
        return cells.component(word, index)

    def run(self, kernel: Kernel) -> Kernel:
        """Where it can, the body only notes that a check failed, and the checks run again to say which.

        A kernel that overwrites what its indices came from cannot do that as a whole, but its loops often can.
        """
        if not (self._defers_checks and (checks := _repeatable_checks(kernel))):
            return super().run(kernel)
        self._check_afterwards(kernel.body, checks)
        return replace(kernel, body=self.b.finish())

    def visit(self, op: Op) -> None:
        part = Block((), (op,), ())
        may_defer = self._defers_checks and isinstance(op, LoopOp)
        if may_defer and (checks := _repeatable_checks(replace(self._kernel, body=part))):
            self._check_afterwards(part, checks)
        else:
            super().visit(op)

    def _check_afterwards(self, part: Block, checks: Block) -> None:
        self._defers_checks = False
        self._all_inside = all_inside = self.b.var(TRUE, "all_inside")
        self.block(part)
        self._all_inside = None
        results = {result: self.values[result] for op in part.ops if op.blocks for result in op.results}
        with self.b.when(self.b.not_(all_inside.get())):
            self.block(checks)
        self.values.update(results)
        self._defers_checks = True

    def block(self, block: Block, params: Values = ()) -> list[Value]:
        self.values.update(zip(block.params, params, strict=True))
        for run in _runs(block.ops, self._written):
            if isinstance(run[0], MemoryOp) and run[0].code not in ("declare", "bind", "accumulate", *WORD_OPS):
                self._guarded_run([op for op in run if isinstance(op, MemoryOp)])
            else:
                self.visit(run[0])
        return [self.value(value) for value in block.yields]

    def declare(self, op: MemoryOp, args: Values) -> None:
        self._cells[op.buffer] = cells_of(self.b, op.buffer, op.buffer in self._atomic, None)

    def _guarded_run(self, run: Sequence[MemoryOp]) -> None:
        """Accesses that differ only in constant components, such as a vector's, share one guard."""
        self.b.position = run[0].position or self.b.position
        located = [self._locate(op.buffer, [self.value(index) for index in op.indices]) for op in run]
        if any(inside is not located[0][1] for _, inside in located):
            for op in run:
                self._guarded_run([op])
            return
        if isinstance(cells := self._cells[run[0].buffer], WordCells):
            self._load_words(cells, run, [indices for indices, _ in located], located[0][1])
            return
        old_results = [result for op in run for result in op.results]
        results = [self.b.var(const(result.type, 0), result.name) for result in old_results]
        with self.b.only_if(located[0][1]):
            for op, (indices, _) in zip(run, located, strict=True):
                operands = [self.value(operand) for operand in op.operands]
                made = self._cells[op.buffer].access(op.code, self._offset(op.buffer, indices), operands)
                self.values.update(zip(op.results, made, strict=True))
            assign(results, [self.values[result] for result in old_results])
        self.values.update(zip(old_results, read(results), strict=True))

    def _load_words(self, cells: WordCells, run: Sequence[MemoryOp], places: Sequence[Values], inside: Value) -> None:
        b, shift = self.b, cells.per_word.bit_length() - 1
        *extents, length = self.ranges.extents(run[0].buffer)
        extents.append(b.op("shr_within", length, shift))
        offsets = [idioms.flatten(b, [*rest, b.op("shr_within", last, shift)], extents, I32) for *rest, last in places]
        words = {offset: b.var(const(U32, 0)) for offset in offsets}
        with self.b.only_if(inside):
            for offset, word in words.items():
                word.set(b.load(cells.storage, [offset]))
        for op, offset, place in zip(run, offsets, places, strict=True):
            self._in_words[op.result] = cells, words[offset].get(), place[-1]

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        """Word ops and `accumulate` get no guard. An `accumulate` out of range adds zero, which touches nothing."""
        if op.code in WORD_OPS:
            return Cells.access(self._cells[op.buffer], op.code, self._offset(op.buffer, indices), operands)
        indices, inside = self._locate(op.buffer, indices)
        value = self.b.select(inside, operands[0], 0)
        return self._cells[op.buffer].access(op.code, self._offset(op.buffer, indices), [value])

    def _proven(self, claim: Callable[..., bool], *values: Value) -> bool:
        return self.b.simplify and claim(*values)

    def _locate(self, buffer: Buffer, indices: Values) -> tuple[list[Value], Value]:
        return self._resolve(indices, self.ranges.extents(buffer), buffer.wraps, buffer.guarded)

    def _resolve(self, indices: Values, extents: Values, wraps: bool, guarded: bool) -> tuple[list[Value], Value]:
        """The indices counted from the start, and whether they are all in range."""
        resolved, conditions = [], []
        for index, extent in zip(indices, extents, strict=True):
            safe = not guarded or self._proven(lambda x, n: self.ranges.within(x, n, wraps), index, extent)
            if wraps and not self._proven(self.ranges.not_negative, index):
                index = idioms.wrapped(self.b, index, extent)
            resolved.append(index)
            conditions += [] if safe else [idioms.within(self.b, index, extent)]
        return resolved, idioms.all_of(self.b, conditions)

    def _offset(self, buffer: Buffer, indices: Values) -> Value:
        b = self.b
        extents = [const(I32, extent) for extent in buffer.constant_shape] if buffer.space != "global" else None
        if extents and buffer.space == "shared" and b.simplify:
            # With their constants added last, neighbouring cells share one address.
            roots, constants = zip(*(split_constant(b.convert(index, I32)) for index in indices), strict=True)
            parts = (idioms.flatten(b, each, extents, I32) for each in (roots, [const(I32, x) for x in constants]))
            return b.add(*parts)
        root, constant = split_constant(indices[-1]) if indices else (None, 0)
        if self._dense and constant > 0 and isinstance(root, Input) and root.kind == "thread":
            # The iterations of an unrolled loop along a row then share one address.
            return b.add(self._offset(buffer, [*indices[:-1], root]), constant)
        if extents is not None or self._dense:
            return idioms.flatten(b, indices, extents or self.ranges.extents(buffer), I32)
        strided = layout.strided_axes(buffer)
        packed = idioms.flatten(b, indices[len(strided) :], self.ranges.extents(buffer)[len(strided) :], I64)
        offset: Value = const(I64, 0)
        for axis in strided:
            stride = self._block.read(layout.stride_field(buffer, axis))
            offset = b.add(offset, b.mul(b.convert(indices[axis], I64), stride))
        return b.add(offset, packed)

    def report(self, op: ReportOp, args: Values) -> None:
        if op.code != "check":
            super().report(op, args)
            return
        rank = len(args) // 2
        if self._all_inside:
            for index, extent in zip(args[:rank], args[rank:], strict=True):
                _, inside = self._resolve([index], [extent], op.site.wraps, guarded=True)
                self.b.reuse(("noted", inside), partial(self._note, self._all_inside, inside))
            return
        _, inside = self._resolve(args[:rank], args[rank:], op.site.wraps, guarded=True)
        if inside is not TRUE:
            with self.b.when(self.b.not_(inside)):
                self.b.report("fault", op.site, args)

    def _note(self, all_inside: Var, inside: Value) -> tuple[Value, ...]:
        all_inside.set(self.b.and_(all_inside.get(), inside))
        return ()

    def group(self, op: Op, args: Values) -> Values:
        if op.code in GROUP_COMBINES and args[0].type.bits < 32:
            wide = self.b.convert(args[0], I32 if args[0].type.is_signed else U32)
            return [self.b.convert(self.b.group(op.code, wide), args[0].type)]
        return super().group(op, args)

    def compute(self, op: Op, args: Values) -> Value:
        b = self.b
        if op.code == "convert" and op.result.type is F32 and op.args[0] in self._in_words:
            cells, word, index = self._in_words[op.args[0]]
            # Fast math might reassociate the subtraction, and lose the byte.
            if cells.element in (I8, U8) and isinstance(index, Const) and not self._is_fast:
                return cells.byte_as_float(word, int(index.value))
        if op.code in ("floordiv", "mod") and self._proven(self._plain_division, *args):
            unsigned = [b.convert(arg, arg.type.unsigned) for arg in args]
            return b.convert(b.op("udiv" if op.code == "floordiv" else "urem", *unsigned), op.result.type)
        if op.code == "add" and b.simplify:
            # Only derivatives make `scale`, so fusing here cannot change the rounding of a replay.
            for total, term in (args, args[::-1]):
                if factors := made_by(term, "scale"):
                    return b.select(b.eq(factors[0], 0), total, b.op("mad", *factors, total))
        return super().compute(op, args)

    def _plain_division(self, dividend: Value, divisor: Value) -> bool:
        return self.ranges.not_negative(dividend) and self.ranges.below(const(divisor.type, 0), divisor)


def _runs(ops: Sequence[Op], written: Container[Buffer]) -> list[list[Op]]:
    """Groups neighbouring accesses of one kind to one element of an array. Any other op stands alone.

    Loads from an array that never changes need not be neighbours: they join the first.
    """
    runs: list[list[Op]] = []
    loads: dict[Hashable, list[Op]] = {}
    previous = None
    for op in ops:
        element = _element(op)
        if element in loads:
            loads[element].append(op)
            continue
        if element is None or element != previous:
            runs.append([])
        runs[-1].append(op)
        previous = element
        if element and isinstance(op, MemoryOp) and op.buffer not in written:
            loads[element] = runs[-1]
    return runs


def _element(op: Op) -> Hashable:
    """What is common to the accesses to each constant component of an element; None for any other op."""
    if not isinstance(op, MemoryOp) or op.code == "accumulate" or not op.buffer.packed:
        return None
    count = len(op.indices) - op.buffer.packed
    return (op.code, op.buffer, op.indices[:count]) if all(isinstance(x, Const) for x in op.indices[count:]) else None
