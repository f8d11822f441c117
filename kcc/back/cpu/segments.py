"""Index-set splitting: a second version of a body, for the segments of a row in which its indices are regular.

    if x > 0 { out[x] = u[min(x + 1, w - 1)] + v[(x + a) % w] }

becomes a head, which runs once for each segment, and a body whose lanes never diverge:

    head:  inside = first > 0;  q = (first + a) / w;  length = how far these stay so, with x + 1 <= w - 1
    body:  if inside { out[x] = u[x + 1] + v[x + a - q * w] }

Within a segment, each such comparison and quotient is constant, each range check passes, and each choice between an
index that varies along the row and a fixed one takes the former. A loop's counter is treated as its whole range.

It does not handle 64-bit indices, indices that are loaded, or counters of loops as long as the row.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kcc.back.cpu.division import Expanding
from kcc.back.cpu.intervals import Interval, Intervals
from kcc.ir import expr
from kcc.ir.builder import FALSE, TRUE
from kcc.ir.fold import made_by
from kcc.ir.nodes import Block, Const, Input, LoopOp, MemoryOp, Op, Value, const, input_value
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import BOOL, I32, I64, U32
from kcc.legalise.machine import Legalised
from kcc.opt.dead import prune_block

_SHORTEST_PERIOD = 64
"""A constant divisor below this would end a segment every few vectors."""


@dataclass(frozen=True)
class Segment:
    head: Block
    """Takes the first point's index and how many points the row has left. Its first yield is the segment's length."""
    body: Block


def split_rows(legal: Legalised, axis: int) -> Segment | None:
    """None if there is nothing to gain."""
    if legal.kernel.index is not I32:
        return None
    splitter = _Splitter(legal, axis)
    splitter.block(legal.kernel.body)
    if not splitter.gains:
        return None
    body, length = prune_block(splitter.b.finish()), splitter.intervals.length(splitter.params[1])
    # Folding may have made the body use any of the head's values, so the head yields all that it uses.
    made = {*splitter.params, *(result for op in splitter.head.finish().ops for result in op.results)}
    fixed = dict.fromkeys(value for value in body.uses() if value in made)
    return Segment(prune_block(splitter.head.finish(splitter.params, [length, *fixed])), body)


def _steering(body: Block) -> set[Value]:
    """The integers and conditions on which addresses, branches and loop bounds depend."""
    ops = list(body.walk())
    pending = [arg for op in ops if op.code in ("if", "for") for arg in op.args[:2]]
    pending += (op.args[0] for op in ops if isinstance(op, MemoryOp) and op.args)
    found = set()
    while pending:
        value = pending.pop()
        if value not in found and not value.type.is_float:
            found.add(value)
            if (op := value.op) and op.code == "if":
                pending += (arm.yields[op.results.index(value)] for arm in op.blocks)
            elif op and OPS[op.code].effect == "pure":
                pending += op.args
    return found


class _Splitter(Rewriter):
    def __init__(self, legal: Legalised, axis: int) -> None:
        super().__init__(Expanding())
        self.head, self.params = Expanding(), (Value(I32, "first"), Value(U32, "left"))
        self.intervals = Intervals(self.head)
        self.fixed: set[Value] = set()
        """The head's values."""
        self.gains = False
        self._steering, self._reached = _steering(legal.kernel.body), TRUE
        grid = legal.kernel.grid
        self._changing = {input_value(I32, "grid", number) for number in range(axis, len(grid))}
        self._known: dict[Value, Interval] = {input_value(I32, "grid", axis): self.intervals.point(self.params[0], 1)}
        for number, short in enumerate(grid[axis + 1 :], axis + 1):
            if isinstance(short.start, int) and isinstance(short.stop, int):
                ends = (self.intervals.point(const(I32, end)) for end in (short.start, short.stop))
                self._known[input_value(I32, "grid", number)] = self.intervals.between(*ends)
        extent = set(expr.leaves(grid[axis].stop))
        fields = (field for field in legal.block.fields if field.kind == "value")
        self._long = {legal.block.read(field) for field in fields if extent and extent <= set(expr.leaves(field.value))}

    def _is_fixed(self, new: Value) -> bool:
        return new in self.fixed or (isinstance(new, Const | Input) and new not in self._changing)

    def _fix(self, value: Value) -> Value:
        self.fixed.add(value)
        return value

    def _interval(self, old: Value) -> Interval | None:
        if old.type not in (I32, U32):
            return None
        return self.intervals.point(self.value(old)) if self._is_fixed(self.value(old)) else self._known.get(old)

    def _note(self, old: Value, interval: Interval | None) -> None:
        if interval and interval.is_tractable:
            self._known[old] = interval

    def _claim(self, interval: Interval, when: Value = TRUE) -> None:
        self.gains = True
        self.intervals.claim_not_negative(interval, self.head.and_(self._reached, when))

    # Arithmetic

    def compute(self, op: Op, args: Values) -> Value:
        if not op.result.type.is_float and all(map(self._is_fixed, args)):
            return self._fix(self.head.op(op.code, *args, type=op.result.type))
        if op.result in self._steering:
            if op.code == "select":
                return self._choice(op.result, args[0], *op.args[1:]) or super().compute(op, args)
            operands = [interval for arg in op.args if (interval := self._interval(arg))]
            if len(operands) == len(args):
                if regular := self._regular(op, args, *operands):
                    return regular
                self._note(op.result, self._bounds(op, args, *operands))
        return super().compute(op, args)

    def _bounds(self, op: Op, args: Values, x: Interval, y: Interval | None = None) -> Interval | None:
        intervals, type = self.intervals, op.result.type
        if not y:
            if op.code == "convert" and type in (I32, U32):
                return x
            return intervals.scaled(x, -1) if op.code == "neg" else None
        match op.code:
            case "add":
                return intervals.add(x, y)
            case "sub":
                return intervals.sub(x, y)
            case "mul" if isinstance(args[1], Const):
                return intervals.scaled(x, int(args[1].value))
            case "mul" if not x.step and not y.step:
                return intervals.product(x, y, I32)
            case "min" | "max" if x.step == y.step:
                return intervals.extreme(op.code, intervals.fitted(x, type), intervals.fitted(y, type))
            case "mod" | "urem" if not x.step and self._is_fixed(args[1]):
                divisor = intervals.fitted(intervals.shifted(y, -1), U32)
                return intervals.between(intervals.point(const(type, 0)), intervals.shifted(divisor, 1))
        return None

    def _regular(self, op: Op, args: Values, x: Interval, y: Interval | None = None) -> Value | None:
        """A simpler value that equals the op's result throughout a segment, or None."""
        if not y or x.step == y.step:
            return None
        type = args[0].type
        if op.code in ("floordiv", "mod", "udiv", "urem", "shr_within", "and"):
            return self._division(op, args, self.intervals.fitted(x, type)) if self._is_fixed(args[1]) else None
        x, y = self.intervals.fitted(x, type), self.intervals.fitted(y, type)
        if op.result.type is BOOL:
            return self._fix(self._comparison(op, x, y))
        if op.code in ("min", "max"):
            kept, lost = (x, y) if _is_likelier(x, y) else (y, x)
            self._claim(self.intervals.sub(*((lost, kept) if op.code == "min" else (kept, lost))))
            self._note(op.result, kept)
            return args[kept is y]
        return None

    def _comparison(self, op: Op, x: Interval, y: Interval) -> Value:
        head = self.head
        if op.code in ("eq", "ne"):
            differ = head.or_(self._less(x, y), self._less(y, x))
            return differ if op.code == "ne" else head.not_(differ)
        index, extent = (x, y) if op.code == "lt" else (y, x)
        if index.step and made_by(op.args[op.code == "le"], "convert") and op.args[0].type is U32:
            self._claim(self.intervals.shifted(self.intervals.sub(extent, index), -1))
            return TRUE if op.code == "lt" else FALSE
        return self._less(x, y) if op.code == "lt" else head.not_(self._less(y, x))

    def _less(self, x: Interval, y: Interval) -> Value:
        gap = self.intervals.shifted(self.intervals.sub(y, x), -1)
        holds = self.head.le(0, gap.low)
        self._claim(gap, holds)
        self._claim(self.intervals.sub(x, y), self.head.not_(holds))
        return holds

    def _division(self, op: Op, args: Values, x: Interval) -> Value | None:
        head, intervals, type, divisor = self.head, self.intervals, op.result.type, args[1]
        if op.code in ("shr_within", "and"):
            if not isinstance(divisor, Const):
                return None
            period = int(divisor.value) + 1 if op.code == "and" else 1 << int(divisor.value) % type.bits
            if period.bit_count() != 1 or period > type.highest:
                return None
            divisor = const(type, period)
        if isinstance(divisor, Const) and divisor.value < _SHORTEST_PERIOD * abs(x.step):
            return None
        quotient = head.op("floordiv" if type.is_signed else "udiv", head.convert(x.low, type), divisor)
        multiple = head.mul(head.convert(quotient, I64), head.convert(divisor, I64))
        rest = intervals.sub(x, Interval(multiple, multiple, size=1 << 33))
        self._claim(rest)
        self._claim(intervals.shifted(intervals.sub(intervals.point(divisor), rest), -1))
        if op.code in ("floordiv", "udiv", "shr_within"):
            return self._fix(quotient)
        self._note(op.result, rest)
        return self.b.sub(args[0], self._fix(head.convert(multiple, type)))

    def _choice(self, result: Value, condition: Value, *old: Value) -> Value | None:
        """A `select`. None if it stays as it is."""
        x, y = map(self._interval, old)
        if isinstance(condition, Const):
            self._note(result, x if condition.value else y)
        elif x and y and x.step == y.step:
            self._note(result, self.intervals.chosen(condition if self._is_fixed(condition) else None, x, y))
        elif x and y and (first := self._guess(condition, x, y)) is not None:
            self._note(result, x if first else y)
            return self.value(old[not first])
        return None

    def _guess(self, condition: Value, x: Interval, y: Interval) -> bool | None:
        """If the condition depends on the row's index, claim that it picks the likelier arm. True means `x`."""
        if condition not in self.fixed or not self._moves_with_the_row(condition):
            return None
        first = _is_likelier(x, y)
        self._claim(self.intervals.point(const(I32, -1)), self.head.not_(condition) if first else condition)
        return first

    def _moves_with_the_row(self, value: Value) -> bool:
        pending, seen = [value], set()
        while pending:
            if (value := pending.pop()) not in seen:
                seen.add(value)
                pending += value.op.args if value.op else ()
        return self.params[0] in seen

    # Control flow

    @contextmanager
    def conditional(self, condition: Value, holds: bool) -> Iterator[None]:
        """Makes the claims inside an arm apply only if the segment takes that arm."""
        outer = self._reached
        if self._is_fixed(condition):
            self._reached = self.head.and_(outer, condition if holds else self.head.not_(condition))
        yield
        self._reached = outer

    def branch(self, op: Op, condition: Value) -> Values:
        """A branch that only works out indices is a `select`."""
        arms = [inner for arm in op.blocks for inner in arm.ops]
        pairs = list(zip(op.results, *(arm.yields for arm in op.blocks), strict=True))
        if all(OPS[inner.code].effect == "pure" and not inner.result.type.is_float for inner in arms):
            for arm, holds in zip(op.blocks, (True, False), strict=True):
                self.arm(arm, condition, holds)
            return [self._merged(condition, *pair) for pair in pairs]
        results = super().branch(op, condition)
        if isinstance(condition, Const):
            for result, *old in pairs:
                self._note(result, self._interval(old[not condition.value]))
        return results

    def _merged(self, condition: Value, result: Value, *old: Value) -> Value:
        args = [condition, *map(self.value, old)]
        if not result.type.is_float and all(map(self._is_fixed, args)):
            return self._fix(self.head.select(*args))
        return (result in self._steering and self._choice(result, condition, *old)) or self.b.select(*args)

    def loop(self, op: LoopOp, args: Values) -> Values:
        """A loop whose two bounds have the same step has the same trip count in every lane."""
        bounds = [self._interval(bound) for bound in op.args[:2]] if op.counted else []
        ends = [self.intervals.fitted(bound, op.args[0].type) for bound in bounds if bound]
        if len(ends) < 2 or ends[0].step != ends[1].step or not self._long.isdisjoint(args[:2]):
            return super().loop(op, args)
        start, stop = ends
        if op.step > 0:
            self._note(op.body.params[0], self.intervals.between(start, stop))
        else:
            self._note(op.body.params[0], self.intervals.shifted(self.intervals.between(stop, start), 1))
        if not start.step or args[0].type is not I32 or any(end.low is not end.high for end in ends):
            return super().loop(op, args)
        distance = self.intervals.fitted(self.intervals.sub(stop, start), I32)
        self.intervals.rely_on(distance, self._reached)
        self.gains = True
        return super().loop(op, [const(I32, 0), self._fix(self.head.convert(distance.low, I32)), *args[2:]])

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        if op.counted and args[0] is not (start := self.value(op.args[0])):
            params = [self.b.add(start, params[0]), *params[1:]]
        return super().iteration(op, args, params)


def _is_likelier(x: Interval, y: Interval) -> bool:
    """Whether a `select` more likely picks `x`: a moving index beats a fixed one, and a rising one a falling one."""
    return (x.step != 0, x.step) > (y.step != 0, y.step)
