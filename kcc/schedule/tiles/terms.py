"""A contraction's parts, as code for one cell: an operand, its range checks, and the epilogue.

Rows, columns and terms are each numbered along one axis, however many the source has. The numbers may be tiles.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce

from kcc.analysis.contractions import Contraction, Factor, Mask, Sum
from kcc.analysis.effects import accesses
from kcc.analysis.reductions import is_gradient
from kcc.ir.builder import Builder, Var
from kcc.ir.fold import made_by
from kcc.ir.idioms import all_of, digits, grid_indices
from kcc.ir.nodes import Const, Input, LoopOp, MemoryOp, Op, Value, const, input_value
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import BOOL, F32, U32, Type
from kcc.opt.recompute import Recomputer


class Terms:
    """Emits a contraction's parts for the launch's range of the grid, at one point of the batch."""

    def __init__(self, b: Builder, found: Contraction, adds_words: bool = False) -> None:
        self.b, self.found, self._kernel = b, found, found.kernel
        self.updates = dict(_updates(found)) if adds_words else {}
        """The stores that become atomic adds, which need not wait for a load, each with what it adds."""
        self._counts: list[Value] = [input_value(U32, "count", axis) for axis in range(len(found.kernel.grid))]
        self.extents = [self._size(axes) for axes in found.sides]
        self.batches = self._size(found.batch)
        self.depth: Value = const(found.kernel.index.unsigned, 0)
        self._batch: dict[Value, Value] = {}
        self._loops: list[tuple[Value, Value]] = []
        """The start and the unsigned length of each loop that is summed over."""

    def _size(self, axes: Sequence[int]) -> Value:
        return reduce(self.b.mul, [const(U32, 1), *(self._counts[axis] for axis in axes)])

    def _indices(self, axes: Sequence[int], number: Value) -> dict[Value, Value]:
        offsets = digits(self.b, number, [self._counts[axis] for axis in axes])
        return grid_indices(self.b, self._kernel, zip(axes, offsets, strict=True))

    def recomputer(self, known: Mapping[Value, Value]) -> Recomputer:
        return Recomputer(self.b, self.found.dependence.definitions, self._kernel.index, {**self._batch, **known})

    def enter(self, batch: Value) -> Value:
        """Moves to a point of the batch, and gives how many terms its sums have, unsigned."""
        b, self._batch, self._loops = self.b, self._indices(self.found.batch, batch), []
        shared, unsigned = self.recomputer({}), self._kernel.index.unsigned
        for loop in self.found.nest:
            start, stop = map(shared.of, loop.args[:2])
            length = b.convert(b.sub(b.op("max", stop, start), start), unsigned)
            self._loops.append((start, length))
            self._batch |= {loop.args[0]: start, loop.args[1]: stop}
        masks = [x for x in self.found.dependence.masks(self.found.nest[0]) if self._is_shared(x[0])]
        runs = all_of(
            b, [shared.of(condition) if holds else b.not_(shared.of(condition)) for condition, holds in masks]
        )
        self.depth = b.select(runs, reduce(b.mul, (length for _, length in self._loops)), 0)
        return self.depth

    def _is_shared(self, value: Value) -> bool:
        return self.found.fits(value, 0) and self.found.fits(value, 1)

    @property
    def is_needed(self) -> Value:
        """Whether the launch asks for anything that the kernel writes."""
        found = self.found
        effects = [op for op in accesses(self._kernel.body) if op.code != "load"]
        asked = (mask for mask in found.dependence.masks(found.nest[0]) if isinstance(mask[0], Input) and mask[1])
        return all_of(self.b, [x[0] for x in asked if all(x in found.dependence.masks(op) for op in effects)])

    @contextmanager
    def at(self, side: int, place: Value, term: Value) -> Iterator[Recomputer]:
        """Opens a branch on the row or column and the term being in range, and yields a `Recomputer` for them."""
        b, index = self.b, self._kernel.index
        with b.when(b.and_(b.lt(place, self.extents[side]), b.lt(term, self.depth))):
            known = self._indices(self.found.sides[side], place)
            parts = digits(b, term, [length for _, length in self._loops])
            for loop, (start, _), part in zip(self.found.nest, self._loops, parts, strict=True):
                stop = self._batch[loop.args[1]]
                known[loop.body.params[0]] = b.op("assume", b.add(start, b.convert(part, index)), start, stop)
            yield self.recomputer(known)

    def masked(self, side: int, place: Value, term: Value, masks: Sequence[Mask], values: Values, type: Type) -> Value:
        """The product of some values, or zero."""
        b, result = self.b, self.b.var(const(type, 0))
        with self.at(side, place, term) as own, own.under(masks):
            result.set(reduce(b.mul, map(own.of, values)) if values else const(type, 1))
        return result.get()

    def operand(self, side: int, factor: Factor, place: Value, term: Value, type: Type) -> Value:
        """Emits each load apart from the arithmetic on it, so that lowering can prefetch and vectorise it."""
        b, dependence, known = self.b, self.found.dependence, dict[Value, Value]()
        definitions = dependence.definitions

        def of(value: Value) -> Value:
            if value not in known:
                op, masks = definitions.ops.get(value), list(factor.masks)
                has_load = any(inner.code == "load" for inner in definitions.slice([value]))
                if op and OPS[op.code].effect == "pure" and has_load:
                    known[value] = b.op(op.code, *map(of, op.args), type=value.type)
                elif isinstance(value, Const):
                    known[value] = value
                else:
                    own = [mask for mask in (dependence.masks(op) if op else ()) if self.found.fits(mask[0], side)]
                    known[value] = self.masked(side, place, term, [*own, *masks], [value], value.type)
            return known[value]

        if not factor.values:
            return self.masked(side, place, term, factor.masks, (), type)
        result = reduce(b.mul, map(of, factor.values))
        steps = definitions.slice(factor.values, lambda value: definitions.ops[value].code == "load")
        if len(factor.values) == 1 and all(op.code == "convert" for op in steps):
            return result  # it is zero wherever its load is masked
        return b.select(self.masked(side, place, term, factor.masks, (), BOOL), result, 0)

    def check(self, side: int, place: Value, term: Value) -> None:
        for op in (op for op, own in self.found.checks if own == side):
            with self.at(side, place, term) as own, own.under(self.found.dependence.masks(op)):
                own.check(op)

    @contextmanager
    def cell(self, row: Value, column: Value) -> Iterator[dict[Value, Value]]:
        """Opens a branch on the cell being in range, and yields its grid indices."""
        b = self.b
        with b.when(b.and_(b.lt(row, self.extents[0]), b.lt(column, self.extents[1]))):
            yield self._batch | self._indices(self.found.sides[0], row) | self._indices(self.found.sides[1], column)

    @contextmanager
    def line(self, side: int, place: Value) -> Iterator[Recomputer]:
        with self.b.when(self.b.lt(place, self.extents[side])):
            yield self.recomputer(self._indices(self.found.sides[side], place))

    def first(self, product: int, row: Value, column: Value) -> Value:
        """What a product's sum starts from."""
        loop = self.found.nest[0]
        pairs = zip(self.found.sums, loop.initial, strict=True)
        initial = next((x for each, x in pairs if each.is_ordered and each.shares[0].product == product), None)
        if initial is None or isinstance(initial, Const):
            return initial or const(loop.results[0].type, 0)
        result = self.b.var(const(initial.type, 0))
        with self.cell(row, column) as indices:
            result.set(self.recomputer(indices).of(initial))
        return result.get()

    def epilogue(self, row: Value, column: Value, totals: Values, kept: Mapping[Op, Var] | None = None) -> None:
        """The rest of the kernel. The atomics in `kept` go to those variables."""
        with self.cell(row, column) as indices:
            _Epilogue(self, indices, totals, kept or {}).block(self._kernel.body)


def _updates(found: Contraction) -> Iterator[tuple[Op, Value]]:
    """Finds each `x[i] += v` that can be an atomic add, and its `v`. Only for gradients: atomics flush subnormals."""
    for op in accesses(found.kernel.body):
        is_gradient_store = op.code == "store" and is_gradient(op.buffer) and op.buffer.element is F32
        if is_gradient_store and (terms := made_by(op.operands[0], "add")):
            load, *others = (each for each in accesses(found.kernel.body) if each.buffer is op.buffer)
            if others == [op] and load.results == terms[:1] and load.indices == op.indices:
                yield op, terms[1]


class _Epilogue(Rewriter):
    def __init__(self, terms: Terms, indices: Mapping[Value, Value], totals: Values, kept: Mapping[Op, Var]) -> None:
        super().__init__(terms.b)
        self.values.update(indices)
        self._terms, self._totals, self._kept = terms, totals, kept

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op in self._terms.updates:
            self.b.access("atomic_add", op.buffer, indices, self.value(self._terms.updates[op]))
            return []
        if op not in self._kept:
            return super().access(op, indices, operands)
        self._kept[op].set(operands[0])
        return [const(op.result.type, 0)]

    def loop(self, op: LoopOp, args: Values) -> Values:
        b, found = self.b, self._terms.found
        if op is not found.nest[0]:
            return super().loop(op, args)
        results = [b.var(self._sum(each, first)) for each, first in zip(found.sums, args[2:], strict=True)]
        if found.makes_nans:
            with b.when(b.op("isnan", reduce(b.add, (result.get() for result in results)))):
                for result, value in zip(results, super().loop(op, args), strict=True):
                    result.set(value)
        return [result.get() for result in results]

    def _sum(self, each: Sum, first: Value) -> Value:
        b = self.b
        if each.is_ordered:
            (share,) = each.shares
            return self._weighed(self._totals[share.product], share.weight, first)
        total = first
        for share in each.shares:
            term = self._weighed(self._totals[share.product], share.weight, const(first.type, 0))
            total = b.sub(total, term) if share.is_negated else b.add(total, term)
        return b.op(each.rounding, total) if each.rounding else total

    def _weighed(self, total: Value, weight: Factor, otherwise: Value) -> Value:
        """What was loaded before the loop is not loaded again, since the point may have overwritten it."""
        result, own = self.b.var(otherwise), self._terms.recomputer(self.values)
        with own.under(weight.masks):
            result.set(reduce(self.b.mul, map(own.of, weight.values), total))
        return result.get()
