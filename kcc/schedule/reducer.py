"""Emits each atomic add, minimum or maximum with the aggregation strategy that its schedule gives it.

A thread's points first combine the terms that go to one cell. Then its subgroup does, and what is left goes to a
register, a table or memory. Terms are deferred to the end of their block, so that several can share shuffles.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise
from typing import TypeVar

from kcc.analysis.reductions import combiner, neutral
from kcc.ir import expr, idioms
from kcc.ir.builder import FALSE, TRUE, Builder, Var
from kcc.ir.fold import split_constant
from kcc.ir.nodes import Buffer, Const, MemoryOp, Value, const, launch_value
from kcc.ir.ops import GROUP_REDUCTIONS
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import I32
from kcc.schedule.bounds import assume_in_range
from kcc.schedule.plan import Schedule
from kcc.schedule.subgroup import NO_CELL, Subgroup, choose
from kcc.schedule.tables import Tables, changes
from kcc.schedule.uniformity import Uniformity

Key = TypeVar("Key")
_MOST_COMPONENTS, _MOST_ELEMENTS = 4, 2
_MOST_BYTES_HELD = 128
_ZERO = const(I32, 0)


@dataclass(frozen=True)
class Term:
    op: MemoryOp
    indices: tuple[Value, ...]
    value: Value
    mask: Value = TRUE
    guard: Value = TRUE
    """A condition that is the same for the whole group, such as whether a gradient is wanted."""
    in_range: bool = False
    """Whether its indices are known to be in range whenever the term has an effect."""

    @property
    def by(self) -> str:
        by = combiner(self.op)
        assert by is not None
        return by


@dataclass
class _Waiting:
    uniform: dict[Hashable, dict[Hashable, Term]] = field(default_factory=dict)
    """For each op and type, the term for each cell."""
    elements: dict[Hashable, dict[int, Term]] = field(default_factory=dict)
    """For each vector or other set of nearby cells, the term at each constant offset in the last index."""


class Reducer:
    def __init__(self, b: Builder, schedule: Schedule, uniformity: Uniformity, thread: Value) -> None:
        self._b, self._schedule, self._uniformity, self._thread = b, schedule, uniformity, thread
        self._fast, self._subgroup, self._waiting = schedule.kernel.fast, Subgroup(b, thread), _Waiting()
        self._flat: dict[Buffer, Buffer] = {}
        self._registers: dict[Hashable, tuple[MemoryOp, Var]] = {}
        tabled: dict[Buffer, str] = {}
        for op, strategy in schedule.strategies.items():
            assert isinstance(op, MemoryOp)
            by = combiner(op)
            assert by is not None
            if strategy.sink == "register" and (op.buffer, op.indices) not in self._registers:
                self._registers[op.buffer, op.indices] = op, b.var(neutral(by, op.buffer.element, self._fast), "total")
            elif strategy.sink == "table":
                tabled[op.buffer] = by
        self.tables = Tables(b, schedule.kernel, thread, schedule.tile.group_size, tabled, schedule.table_bytes)
        self.tables.clear()

    def finish(self, start: Rewriter) -> None:
        """Flushes the registers and tables. `start` knows the thread's indices."""
        b = self._b

        def rebuilt(index: Value) -> Value:
            op = index.op
            return b.op(op.code, *map(rebuilt, op.args), type=index.type) if op else start.value(index)

        for op, total in self._registers.values():
            term = Term(op, tuple(map(rebuilt, op.indices)), total.get())
            b.position = op.position
            if not any(map(self._uniformity.threads.varies, op.indices)):
                term = replace(term, value=b.group(GROUP_REDUCTIONS[term.by], term.value), mask=b.eq(self._thread, 0))
            with b.when(b.and_(term.mask, changes(b, term.by, term.value, self._fast))):
                self._to_memory(term)
        self.tables.flush()

    @contextmanager
    def block(self) -> Iterator[None]:
        """Surrounds the building of a block that the whole subgroup runs."""
        outer, self._waiting = self._waiting, _Waiting()
        yield
        self.flush()
        self._waiting = outer

    def flush(self) -> None:
        while self._waiting.uniform:
            self._reduce_uniform(next(iter(self._waiting.uniform)))
        while self._waiting.elements:
            self._reduce_runs(next(iter(self._waiting.elements)))

    def add(self, terms: Sequence[Term]) -> None:
        """One op's terms, from each of a thread's points."""
        b, strategy = self._b, self._schedule.strategies[terms[0].op]
        terms = [replace(term, in_range=term.op in self._schedule.in_range) for term in terms]
        if strategy.lanes == "runs":
            for term in terms:
                self._hold_component(term)
            return
        cells: dict[Hashable, Term] = {}
        for term in terms:
            value = b.select(term.mask, term.value, neutral(term.by, term.value.type, self._fast))
            self._join(cells, term.indices, replace(term, value=value, mask=TRUE))
        for term in cells.values():
            if strategy.lanes == "uniform":
                self._hold_uniform(term)
            elif strategy.sink == "register":
                _, total = self._registers[term.op.buffer, term.op.indices]
                with b.only_if(term.guard):
                    total.set(b.op(term.by, total.get(), term.value))
            else:
                self._sink(term)

    def _join(self, terms: dict[Key, Term], key: Key, term: Term) -> None:
        earlier = terms.get(key)
        terms[key] = replace(term, value=self._b.op(term.by, earlier.value, term.value)) if earlier else term

    # Terms whose cell is the same in every lane

    def _hold_uniform(self, term: Term) -> None:
        b, schedule, uniformity = self._b, self._schedule, self._uniformity
        if not schedule.tile.interleaves_points and any(map(uniformity.threads.varies, term.op.indices)):
            # Each of a point's threads has its own cell, which is the same for the subgroup's other points.
            per_point = schedule.kernel.group_size
            with b.only_if(term.guard):
                total = self._subgroup.reduce(term.by, term.value, nearest=per_point)
                self._sink(replace(term, value=total, mask=b.lt(self._subgroup.lane, per_point)))
            return
        kind = term.by, term.value.type
        cells = self._waiting.uniform.setdefault(kind, {})
        self._join(cells, (term.op.buffer, term.indices, term.guard), term)
        if len(cells) == min(schedule.least_subgroup, _MOST_BYTES_HELD // term.value.type.size):
            self._reduce_uniform(kind)

    def _reduce_uniform(self, kind: Hashable) -> None:
        b, lane = self._b, self._subgroup.lane
        by_target: dict[Hashable, list[Term]] = {}
        for term in self._waiting.uniform.pop(kind).values():
            by_target.setdefault((term.op.buffer, term.guard), []).append(term)
        terms = [term for each in by_target.values() for term in each]
        with b.only_if(reduce(b.or_, (term.guard for term in terms))):
            total, first = self._subgroup.reduce_several(terms[0].by, [term.value for term in terms]), 0
            for each in by_target.values():
                number = b.sub(lane, first)
                axes = zip(*(term.indices for term in each), strict=True)
                indices = tuple(self._choose_index(number, choices) for choices in axes)
                mask = idioms.within(b, number, const(I32, len(each)))
                in_range = all(term.in_range for term in each)
                self._sink(replace(each[0], indices=indices, value=total, mask=mask, in_range=in_range))
                first += len(each)

    def _choose_index(self, number: Value, choices: Values) -> Value:
        b, choices = self._b, idioms.widest(self._b, *choices)
        numbers = [int(choice.value) for choice in choices if isinstance(choice, Const)]
        if len(numbers) == len(choices) > 1 and len({y - x for x, y in pairwise(numbers)}) == 1:
            return b.add(b.mul(b.convert(number, choices[0].type), numbers[1] - numbers[0]), choices[0])
        return choose(b, number, choices)

    # Terms whose cells may be equal in neighbouring lanes

    def _hold_component(self, term: Term) -> None:
        *leading, last = term.indices
        root, component = (None, int(last.value)) if isinstance(last, Const) else split_constant(last)
        elements, key = self._waiting.elements, (term.op.buffer, *leading, root, term.guard)
        if (earlier := elements.get(key, {}).get(component)) and earlier.mask is not term.mask:
            self._reduce_runs(key)
        self._join(elements.setdefault(key, {}), component, term)
        if len(elements[key]) == _MOST_COMPONENTS:
            self._reduce_runs(key)
        elif len(elements) > _MOST_ELEMENTS * self._schedule.tile.coarsening:
            self._reduce_runs(next(iter(elements)))

    def _reduce_runs(self, key: Hashable) -> None:
        b, tables = self._b, self.tables
        terms = [term for _, term in sorted(self._waiting.elements.pop(key).items(), key=lambda item: item[0])]
        first, buffer = terms[0], terms[0].op.buffer
        b.position, fits = first.op.position, tables.fits(buffer)
        with b.only_if(first.guard):
            cells, steps, totals = self._merged(terms, TRUE if fits is FALSE else tables.is_crowded(buffer))
            for cell, step, total in zip(cells, steps, totals, strict=True) if fits is not FALSE else ():
                with b.when(b.and_(fits, b.ne(cell, NO_CELL))):
                    tables.add(buffer, b.add(cell, step), total)
            if fits is not TRUE:
                with b.only_if(b.not_(fits)):
                    for cell, number, total in self._subgroup.by_component(cells, totals):
                        place = b.add(cell, self._choose_index(number, steps))
                        with b.when(b.ne(cell, NO_CELL)):
                            b.atomic(f"atomic_{first.by}", self._flattened(buffer), [place], total)

    def _merged(self, terms: Sequence[Term], worthwhile: Value) -> tuple[list[Value], list[Value], list[Value]]:
        """For each term: a base cell or `NO_CELL`, an offset from it, and its run's total. A vector shares one base."""
        b, extent = self._b, terms[0].op.buffer.shape[-1]
        lasts = [term.indices[-1] for term in terms]
        is_vector = isinstance(extent, int) and all(isinstance(x, Const) and 0 <= x.value < extent for x in lasts)
        is_vector &= all(term.mask is terms[0].mask for term in terms)
        cells: list[Value] = []
        totals: list[Value] = []
        for each in [terms] if is_vector else ([term] for term in terms):
            head = each[0]
            cell, inside = self._locate(replace(head, indices=(*head.indices[:-1], _ZERO)) if is_vector else head)
            cell = b.select(b.and_(head.mask, inside), cell, NO_CELL)
            cell, found = self._subgroup.reduce_runs(head.by, cell, [term.value for term in each], worthwhile)
            cells, totals = cells + [cell] * len(each), totals + found
        return cells, [b.convert(last, I32) if is_vector else _ZERO for last in lasts], totals

    def _flattened(self, buffer: Buffer) -> Buffer:
        flat = Buffer(buffer.name, buffer.element, (expr.product(buffer.shape),), "global", buffer.view, base=buffer)
        return self._flat.setdefault(buffer, flat)

    # Sinks

    def _locate(self, term: Term) -> tuple[Value, Value]:
        """The flat index of a term's cell, and whether it is in range."""
        b, buffer = self._b, term.op.buffer
        extents = [launch_value(self._schedule.kernel.index, extent) for extent in buffer.shape]
        pairs = list(zip(term.indices, extents, strict=True))
        checks = buffer.guarded and not term.in_range
        if buffer.wraps and not term.in_range:
            pairs = [(idioms.wrapped(b, index, extent), extent) for index, extent in pairs]
        inside = idioms.all_of(b, [idioms.within(b, *pair) for pair in pairs if checks])
        return idioms.flatten(b, [index for index, _ in pairs], extents, I32), inside

    def _sink(self, term: Term) -> None:
        b, fits = self._b, self.tables.fits(term.op.buffer)
        b.position = term.op.position
        with b.when(idioms.all_of(b, [term.guard, term.mask, changes(b, term.by, term.value, self._fast)])):
            if fits is TRUE:
                self._to_table(term)
            elif fits is FALSE:
                self._to_memory(term)
            else:
                with b.when(fits) as branch:
                    self._to_table(term)
                    branch.otherwise()
                    self._to_memory(term)

    def _to_table(self, term: Term) -> None:
        cell, inside = self._locate(term)
        with self._b.only_if(inside):
            self.tables.add(term.op.buffer, cell, term.value)

    def _to_memory(self, term: Term) -> None:
        b, buffer = self._b, term.op.buffer
        indices = assume_in_range(b, self._schedule.kernel, buffer, term.indices) if term.in_range else term.indices
        b.atomic(f"atomic_{term.by}", buffer, indices, term.value)
