"""Branch coverage: which arms of the user's branches and loops a run reaches, and how near it comes to the others.

Each arm is instrumented with a branch distance: 0 if it is taken, and otherwise how far the condition is from taking
it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby

from kcc.diagnostics import Position
from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Const, LoopOp, Op, Value, const
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import BOOL, F64, Number

LEAST_GAP = 1e-300
_DEEPEST = 6
_MOST_LISTED = 6


@dataclass(frozen=True)
class Arm:
    """An arm of a branch or a loop's body. It is known by position, so inlined and unrolled copies are one arm."""

    position: Position
    number: int


Distances = Mapping[Arm, float]
"""An arm whose condition never ran is left out."""


def is_users(position: Position | None) -> bool:
    return position is not None and not position.source.name.startswith("std/")


class Coverage:
    def __init__(self, matters: Callable[[Op], bool]) -> None:
        self.arms: dict[Arm, Position | None] = {}
        """Arms with an op that `matters`, outermost first. Each maps to where its first unnested one is, or to None."""
        self.constants: set[float] = set()
        """What conditions compare with."""
        self.distances: dict[Arm, float] = {}
        self.matters, self.markers = matters, dict[Op, Arm]()

    def measured(self, block: Block) -> Block:
        copier = _Measuring(self)
        params = [Value(param.type, param.name) for param in block.params]
        yields = copier.block(block, params)
        return copier.b.finish(params, yields)

    def watch(self, op: Op) -> Callable[[Number], Number] | None:
        """For the interpreter."""
        if not (arm := self.markers.get(op)):
            return None

        def note(distance: Number) -> Number:
            if distance < self.distances.get(arm, math.inf):
                self.distances[arm] = distance
            return distance

        return note

    def lines(self, arms: Iterable[Arm]) -> str:
        missed = sorted({(at.source.name, at.line) for arm in arms if (at := self.arms[arm])})
        files = groupby(missed[:_MOST_LISTED], lambda line: line[0])
        listed = "; ".join(f"{name}:{', '.join(str(number) for _, number in lines)}" for name, lines in files)
        return listed + f" and {len(missed) - _MOST_LISTED} more lines" * (len(missed) > _MOST_LISTED)


class _Measuring(Rewriter):
    def __init__(self, coverage: Coverage) -> None:
        super().__init__(Builder())
        self._coverage = coverage
        self._gaps: dict[tuple[Value, bool], Value] = {}
        """For the results of `&&` and `||` that are branches: how far each is from being true, and false."""

    def op(self, op: Op, args: Values) -> Values:
        if isinstance(op, LoopOp) and op.counted:
            low, high = args[:2] if op.step > 0 else args[1::-1]
            self._mark(op, 0, op.body, self.b.lt(low, high))
        elif op.code == "if":
            for number, block in enumerate(op.blocks):
                self._mark(op, number, block, args[0])
        return super().op(op, args)

    def branch(self, op: Op, condition: Value) -> Values:
        if [result.type for result in op.results] != [BOOL]:
            return super().branch(op, condition)
        b = self.b
        result, gaps = b.var(const(BOOL, False)), {holds: b.var(const(F64, 0)) for holds in (True, False)}

        def arm(taken: bool) -> None:
            (value,) = self.block(op.blocks[0 if taken else 1])
            result.set(value)
            for holds, gap in gaps.items():
                own = self._distance(value, holds, _DEEPEST)
                is_hopeless = isinstance(value, Const) and bool(value.value) != holds
                gap.set(b.add(own, self._distance(condition, not taken, _DEEPEST)) if is_hopeless else own)

        with b.when(condition) as branch:
            arm(True)
            branch.otherwise()
            arm(False)
        self._gaps |= {(result.get(), holds): gap.get() for holds, gap in gaps.items()}
        return [result.get()]

    def _mark(self, op: Op, number: int, block: Block, condition: Value) -> None:
        coverage, b = self._coverage, self.b
        if not (op.position and is_users(op.position) and any(map(coverage.matters, block.walk()))):
            return
        own = (inner.position for inner in block.ops if not inner.blocks and coverage.matters(inner))
        first = next((at if is_users(at) else op.position for at in own), None)
        arm = Arm(op.position, number)
        coverage.arms[arm] = coverage.arms.get(arm) or first
        holds = number == 0
        gap = b.op("max", self._distance(condition, holds, _DEEPEST), LEAST_GAP)
        marker = b.select(b.eq(condition, holds), const(F64, 0), gap)
        assert marker.op
        coverage.markers[marker.op] = arm

    def _distance(self, condition: Value, holds: bool, depth: int) -> Value:
        b, op = self.b, condition.op
        if op and op.code == "if" and (condition, holds) in self._gaps:
            return self._gaps[condition, holds]
        if op and depth and op.code == "not":
            return self._distance(op.args[0], not holds, depth)
        if op and depth and op.code in ("and", "or"):
            parts = [self._distance(arg, holds, depth - 1) for arg in op.args]
            return b.op("add" if (op.code == "and") == holds else "min", *parts)
        gap: Value = const(F64, 1)
        if op and op.code in ("lt", "le", "eq", "ne") and op.args[0].type is not BOOL:
            self._coverage.constants.update(x.value for x in op.args if isinstance(x, Const) and math.isfinite(x.value))
            gap = b.op("max", b.op("abs", b.sub(*(b.convert(arg, F64) for arg in op.args))), LEAST_GAP)
        return b.select(b.eq(condition, holds), 0, gap)
