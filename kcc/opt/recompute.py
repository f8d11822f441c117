"""Computes a kernel's values again somewhere else, from the indices that they depend on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from kcc.analysis.contractions import Mask
from kcc.analysis.definitions import Definitions
from kcc.ir.builder import Builder
from kcc.ir.idioms import all_of, range_tests
from kcc.ir.nodes import MemoryOp, ReportOp, Value, const, launch_value
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import Type


class Recomputer(Rewriter):
    """It copies an op when its result is asked for, without the branches around it. So it guards every load."""

    def __init__(self, b: Builder, definitions: Definitions, index: Type, known: Mapping[Value, Value]) -> None:
        super().__init__(b)
        self._definitions, self._index = definitions, index
        self.values.update(known)

    def of(self, value: Value) -> Value:
        if value not in self.values and (op := self._definitions.ops.get(value)):
            for each in self._definitions.inputs(op):
                self.of(each)
            self.visit(op)
        return self.value(value)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """For a block of the builder's, whose values are gone afterwards."""
        known = dict(self.values)
        yield
        self.values = known

    @contextmanager
    def under(self, masks: Iterable[Mask]) -> Iterator[None]:
        with self.scope(), ExitStack() as branches:
            for condition, holds in masks:
                branches.enter_context(self.b.only_if(self.of(condition) if holds else self.b.not_(self.of(condition))))
            yield

    def check(self, op: ReportOp) -> None:
        self.b.report(op.code, op.site, [self.of(arg) for arg in op.args])

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        b, buffer = self.b, op.buffer
        if buffer.guarded or buffer.space != "global":
            return super().access(op, indices, operands)
        pairs = zip(indices, buffer.shape, strict=True)
        tests = (range_tests(b, index, launch_value(self._index, extent), buffer.wraps) for index, extent in pairs)
        results = [b.var(const(result.type, 0)) for result in op.results]
        with b.only_if(all_of(b, [test for pair in tests for test in pair])):
            for result, value in zip(results, super().access(op, indices, operands), strict=True):
                result.set(value)
        return [result.get() for result in results]
