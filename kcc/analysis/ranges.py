"""Proves inequalities between a kernel's integers, from its grid, its dimensions, its loops and its branches.

An integer is read as a linear form over unknowns: launch names, indices, and values that are not linear in others.
A fact says that a form is not negative, and is filed under its newest unknown. To prove a claim, cancel its newest
unknown against one such fact, and go on until only a number is left.

Arithmetic wraps, so a value is only congruent to its form. It equals the form once the form is proven to fit its type.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice

from kcc.analysis.linear import Linear, number, unknown
from kcc.ir import expr
from kcc.ir.expr import Expr
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, LoopOp, Op, Value, launch_expr, launch_value
from kcc.ir.types import Type

_EFFORT = 60
"""How many facts one proof may try."""
_DEEPEST_VALUE = 40
"""How far a query follows a chain of values. Each branch may repeat the query, so no limit means quadratic time."""
_DEEPEST_CONDITION = 40
_MAX_FACTS = 8
"""How many of an unknown's newest facts a proof looks at, besides its oldest."""

Digit = tuple[Linear, Expr]
"""An index along one axis of a flattened array, and that axis's extent."""


def consequences(condition: Value, holds: bool) -> Iterator[tuple[Value, bool]]:
    """The conditions that this one decides. A long chain of early exits gives only its latest."""

    def parts(value: Value, truth: bool, depth: int) -> Iterator[tuple[Value, bool]]:
        if value.op and depth and value.op.code in ("not", "and" if truth else "or"):
            for arg in value.op.args:
                yield from parts(arg, truth != (value.op.code == "not"), depth - 1)
        yield value, truth

    return islice(parts(condition, holds, _DEEPEST_CONDITION), 8 * _DEEPEST_CONDITION)


class Ranges:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._facts: dict[tuple[Hashable, bool], list[Linear]] = defaultdict(list)
        self._age: dict[Hashable, int] = {}
        self._forms: dict[Value, Linear] = {}
        self._exact: dict[Value, Linear] = {}
        self._stepped: dict[Value, Linear] = {}
        self._undo: list[Callable[[], object]] = []
        self._effort = self._depth = 0
        for axis in kernel.grid:
            start, stop = (self.exact(launch_value(kernel.index, bound)) for bound in (axis.start, axis.stop))
            self._assume(stop - start - 1)
            # A grid of `(n + 7) / 8` tiles says that `n` is not 0.
            symbol, *operands = expr.operation(axis.stop) or ("",)
            if symbol == "/" and isinstance(operands[1], int) and operands[1] > 0:
                self._assume(self._read_expr(operands[0]) - (start + 1) * operands[1])
        # An extent such as `3 * n` fits the index type, which keeps the indices below it from wrapping.
        for extent in dict.fromkeys(
            x for buffer in kernel.body.buffers() for x in buffer.shape if not buffer.is_scratch
        ):
            self.exact(launch_value(kernel.index, extent))

    # Questions

    def proves(self, form: Linear) -> bool:
        """Whether the form is surely not negative."""
        self._effort = _EFFORT
        return self._prove(form)

    def below(self, x: Value, y: Value, gap: int = 1) -> bool:
        """Whether `x + gap <= y`."""
        return self.proves(self.exact(y) - self.exact(x) - gap)

    def not_negative(self, x: Value) -> bool:
        return self.proves(self.exact(x))

    def within(self, index: Value, extent: Value, wraps: bool = False) -> bool:
        """Whether an index is surely in range."""
        low = self.not_negative(index) or (wraps and self.proves(self.exact(index) + self.exact(extent)))
        if low and self.below(index, extent):
            return True
        size = launch_expr(extent)
        return isinstance(size, tuple) and bool(self.digits(index, size))

    def digits(self, index: Value, extent: Expr) -> list[Digit]:
        """Splits index `i * m + j` of extent `n * m` into (`i`, `n`) and (`j`, `m`). Empty unless provably in range."""
        return self._digits(self._congruent(index), expr.factors(extent)) if index.type is self._kernel.index else []

    def _digits(self, form: Linear, factors: list[Expr]) -> list[Digit]:
        if len(factors) == 1:
            is_within = self.proves(form) and self.proves(self._read_expr(factors[0]) - form - 1)
            return [(form, factors[0])] if is_within else []
        for place, factor in enumerate(factors):
            rows, column = self._divided(form, self._read_expr(factor))
            others = factors[:place] + factors[place + 1 :]
            if rows.terms and (last := self._digits(column, [factor])) and (first := self._digits(rows, others)):
                return first + last
        return []

    def _divided(self, form: Linear, width: Linear) -> tuple[Linear, Linear]:
        """The multiples of a width that a form has, and the rest of it."""
        rows, rest = number(0), form
        for name, size in form.terms.items():
            op = name.op if isinstance(name, Value) and name.type is self._kernel.index else None
            sides = [self._congruent(arg) for arg in op.args] if op and op.code == "mul" else []
            if unknown(name) == width:
                sides = [width, number(1)]
            if width in sides:
                rows, rest = rows + sides[sides[0] == width] * size, rest - unknown(name) * size
        return rows, rest

    def extents(self, buffer: Buffer) -> list[Value]:
        return [launch_value(self._kernel.index, extent) for extent in buffer.shape]

    def exact(self, value: Value) -> Linear:
        """A form that equals the value."""
        if (known := self._exact.get(value)) is None:
            known = self._congruent(value)
            if not (self.proves(known - value.type.lowest) and self.proves(-known + value.type.highest)):
                known = self._opaque(value)
            self._remember(self._exact, value, known)
        return known

    def of_index(self, value: Value) -> Linear:
        """Like `exact`, but keeps a sum that could overflow only to a negative value, if the value is not negative."""
        form = self._congruent(value)
        fits = self.proves(form - value.type.lowest) and self.proves(-form + value.type.unsigned.highest)
        return form if fits and self.not_negative(value) else self.exact(value)

    def in_steps(self, form: Linear) -> Linear:
        """The form, with the index of each strided loop rewritten as `start + trip * step`."""
        for name, size in form.terms.items():
            if isinstance(name, Value) and name in self._stepped:
                return self.in_steps(form + (self._stepped[name] - unknown(name)) * size)
        return form

    def is_launch_name(self, name: Hashable) -> bool:
        return self._age[name] < 0

    # Scopes

    @contextmanager
    def _scope(self) -> Iterator[None]:
        depth = len(self._undo)
        try:
            yield
        finally:
            while len(self._undo) > depth:
                self._undo.pop()()

    @contextmanager
    def given(self, condition: Value, holds: bool) -> Iterator[None]:
        with self._scope():
            for part, truth in consequences(condition, holds):
                self._assume_comparison(part, truth)
            yield

    @contextmanager
    def counting(self, index: Value, start: Value, stop: Value, step: int) -> Iterator[None]:
        with self._scope():
            first, last, direction = self.exact(start), self.exact(stop), 1 if step > 0 else -1
            own = self.exact(index)
            self._assume((own - first) * direction)
            self._assume((last - own) * direction - 1)
            if abs(step) > 1:
                trip = (index, "trip")
                self._age.setdefault(trip, len(self._age))
                self._assume(unknown(trip))
                self._remember(self._stepped, index, first + unknown(trip) * step)
            yield

    def inside(self, op: Op, block: Block) -> AbstractContextManager[None]:
        if not isinstance(op, LoopOp):
            return self.given(op.args[0], block is op.blocks[0])
        return self.counting(block.params[0], op.args[0], op.args[1], op.step) if op.counted else nullcontext()

    def walk(self, block: Block) -> Iterator[Op]:
        """As `Block.walk`, with the facts that hold at each op in force while it is looked at."""
        for op in block.ops:
            yield op
            for inner in op.blocks:
                with self.inside(op, inner):
                    yield from self.walk(inner)

    # Facts

    def _remember(self, table: dict[Value, Linear], value: Value, form: Linear) -> None:
        table[value] = form
        self._undo.append(lambda: table.pop(value, None))

    def _newest(self, form: Linear) -> Hashable:
        return max(form.terms, key=self._age.__getitem__)

    def _assume(self, form: Linear, lasting: bool = False) -> None:
        if form.terms:
            newest = self._newest(form)
            facts = self._facts[newest, form.terms[newest] > 0]
            if form in facts[-_MAX_FACTS:]:
                return
            facts.insert(0 if lasting else len(facts), form)
            if not lasting:
                self._undo.append(facts.pop)

    def _assume_between(self, form: Linear, lowest: int, highest: int, lasting: bool = False) -> None:
        self._assume(form - lowest, lasting)
        self._assume(-form + highest, lasting)

    def _assume_comparison(self, condition: Value, holds: bool) -> None:
        op = condition.op
        if op and op.code in ("lt", "le", "eq", "ne") and op.args[0].type.is_integer:
            gap = -self.exact(op.args[0]) + self.exact(op.args[1])
            if op.code in ("lt", "le"):
                self._assume(gap - (op.code == "lt") if holds else -gap - (op.code == "le"))
            elif holds == (op.code == "eq"):
                self._assume_between(gap, 0, 0)
            else:
                for side in (gap, -gap):
                    if self.proves(side):
                        self._assume(side - 1)

    def _prove(self, claim: Linear) -> bool:
        if not claim.terms:
            return claim.constant >= 0
        newest = self._newest(claim)
        wanted = claim.terms[newest]
        facts = self._facts[newest, wanted > 0]
        for fact in reversed(facts if len(facts) <= _MAX_FACTS else [facts[0], *facts[-_MAX_FACTS:]]):
            self._effort -= 1
            if self._effort < 0:
                return False
            size = abs(fact.terms[newest])
            # The claim is a whole number, so it is enough that `size` times it is above `-size`.
            if self._prove(claim * size - fact * abs(wanted) + (size - 1)):
                return True
        return False

    # Reading values

    def _opaque(self, value: Value) -> Linear:
        form = unknown(value)
        if value not in self._age:
            self._age[value] = len(self._age)
            self._assume_between(form, value.type.lowest, value.type.highest, lasting=True)
        return form

    def _congruent(self, value: Value) -> Linear:
        if isinstance(value, Const):
            return number(int(value.value))
        if value not in self._forms:
            self._depth += 1
            if isinstance(value, Input):
                known = self._read_input(value)
            else:
                known = self._read_result(value) if self._depth <= _DEEPEST_VALUE else self._opaque(value)
            self._depth -= 1
            self._remember(self._forms, value, self._opaque(value) if known.is_unwieldy else known)
        return self._forms[value]

    def _read_input(self, value: Input) -> Linear:
        if value.kind == "launch":
            form = self._read_expr(value.key)
            self._assume_between(form, value.type.lowest, value.type.highest)
            return form
        if value.kind in ("row", "column"):
            self._assume_between(self._opaque(value), 0, value.number - 1)
        if value.kind not in ("grid", "thread"):
            return self._opaque(value)
        axis = (self._kernel.grid if value.kind == "grid" else self._kernel.threads)[value.number]
        start, stop = (self.exact(launch_value(value.type, bound)) for bound in (axis.start, axis.stop))
        form = self._opaque(value)
        self._assume(form - start)
        self._assume(stop - form - 1)
        return form

    def _read_expr(self, launch: Expr) -> Linear:
        if isinstance(launch, int):
            return number(launch)
        symbol, *operands = expr.operation(launch) or ("",)
        forms = [self._read_expr(operand) for operand in operands]
        if symbol in ("+", "-"):
            return forms[0] + forms[1] * (1 if symbol == "+" else -1)
        if symbol == "*" and (product := forms[0].times(forms[1])):
            return product
        form = unknown(launch)
        if launch not in self._age:
            self._age[launch] = len(self._age) - (1 << 60)
            if launch in self._kernel.dimensions:
                self._assume_between(form, 0, self._kernel.index.highest, lasting=True)
        if symbol == "/" and not forms[1].terms and (divisor := forms[1].constant) > 0:
            self._assume_between(forms[0] - form * divisor, 0, divisor - 1)
        for operand in forms if symbol in ("min", "max") else ():
            self._assume((form - operand) * (1 if symbol == "max" else -1))
        return form

    def _read_result(self, value: Value) -> Linear:
        op = value.op
        if op is None or not _is_readable(op):
            return self._opaque(value)
        if op.code == "convert":
            widens = value.type.bits > op.args[0].type.bits
            return self.exact(op.args[0]) if widens else self._congruent(op.args[0])
        if op.code == "assume":
            low, high = map(self.exact, op.args[1:])
            form = self._opaque(value)
            self._assume(form - low)
            self._assume(high - form - 1)
            return form
        if op.code in ("add", "sub", "neg", "mul"):
            x, *rest = map(self._congruent, op.args)
            match op.code:
                case "add":
                    return x + rest[0]
                case "sub":
                    return x - rest[0]
                case "neg":
                    return -x
            return x.times(rest[0]) or self._opaque(value)
        operands = [self.exact(arg) for arg in op.args]
        form = self._opaque(value)
        for fact in self._bounds(op.code, value.type, form, *operands):
            self._assume(fact)
        return form

    def _bounds(self, code: str, type: Type, result: Linear, x: Linear, y: Linear, *top: Linear) -> list[Linear]:
        """Forms that are known to be non-negative, given that `result` is this op of `x` and `y`."""
        if code in ("min", "max"):
            side = 1 if code == "max" else -1
            facts = [(result - x) * side, (result - y) * side]
            for bound in (x, y, *self._simple_bounds(x, y, side)):
                if all(self.proves((bound - operand) * side) for operand in (x, y)):
                    facts.append((bound - result) * side)
            return facts
        if code == "clamp":
            return [top[0] - result, *([result - y] if self.proves(top[0] - y) else [])]
        if code in ("mod", "urem"):
            return [result, y - result - 1] if self.proves(y - 1) else []
        if code == "and":
            return [fact for mask in (x, y) if self.proves(mask) for fact in (result, mask - result)]
        if code == "shr" and not y.terms and 0 <= y.constant < type.bits:
            y = number(1 << y.constant)
        elif code == "shr":
            return []
        if not y.terms and y.constant > 0:
            return [x - result * y.constant, result * y.constant - x + (y.constant - 1)]
        return [result, x - result] if self.proves(x) and self.proves(y) else []

    def _simple_bounds(self, x: Linear, y: Linear, side: int) -> list[Linear]:
        """Candidate bounds: zero below a `min`, and above a `max` the upper bound of an operand's newest unknown."""
        if side < 0:
            return [number(0)]
        guesses = []
        for operand in (x, y):
            if operand.terms and operand.terms[newest := self._newest(operand)] == 1:
                guesses += [
                    fact + unknown(newest) for fact in self._facts[newest, False][-1:] if fact.terms[newest] == -1
                ]
        return guesses


_READABLE = frozenset(
    {"add", "sub", "neg", "mul", "convert", "min", "max", "clamp", "mod", "urem", "and", "shr", "floordiv", "udiv"}
    | {"assume"}
)


def _is_readable(op: Op) -> bool:
    return op.code in _READABLE and op.args[0].type.is_integer
