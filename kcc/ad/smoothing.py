"""Corrects the derivatives of expressions that are smooth at a zero vector although their subexpressions are not.

Before `smooth_kinks`:

    %2 = length %0, %1
    %3 = normalize %0, %2, %0, %1
    %4 = mul %3, %2

After:

    %4 = mul %3, %2
    %5 = straight_through %4, %0
    %6 = eq %2, 0.0
    %7 = select %6, %5, %4

So at zero, `normalize(v).x * length(v)` has the derivative of `v.x`. In the same way:

    length(v) * length(v)                   at zero, has the derivatives of  dot(v, v)
    normalize(v) * sin(0.5 * length(v))     at zero, has the derivatives of  0.5 * v

With `v = r * n` for a length `r` and a direction `n`, each value is expanded in `r` to second order. Where every term
is a polynomial in `v`, that polynomial gives the derivatives at `r = 0`. `abs` is the length of one number.

It does not handle a subexpression that leaves a branch or a loop, passes through memory, or is used as a divisor.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

from kcc.ir.builder import Builder
from kcc.ir.fold import made_by
from kcc.ir.nodes import Const, Kernel, Op, Value, const
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.dead import prune_kernel

Vector = tuple[Value, ...]
Term = tuple[int, tuple[int, ...]]
"""A power of the length, and the places of the components of the direction that multiply it."""
Series = dict[Term, Value]

_ONE: Term = (0, ())
_ORDER = 2
_TAYLOR = {
    **dict.fromkeys(("sin", "tan", "sinh", "tanh", "asin", "atan", "asinh", "atanh"), (0, 1.0, 0)),
    "erf": (0, 2 / math.sqrt(math.pi), 0),
    "erfc": (1, -2 / math.sqrt(math.pi), 0),
    "sigmoid": (0.5, 0.25, 0),
    "softplus": (math.log(2), 0.5, 0.125),
    "cos": (1, 0, -0.5),
    "cosh": (1, 0, 0.5),
    "exp": (1, 1, 0.5),
    "expm1": (0, 1, 0.5),
    "log1p": (0, 1, -0.5),
}
_UNCHANGED = frozenset({"round_f16", "round_bf16"})
_LONGEST = 16


def smooth_kinks(kernel: Kernel, second: bool) -> Kernel:
    """Without `second`, only what first derivatives need."""
    if not any(op.code in ("length", "abs", "sqrt") for op in kernel.body.walk()):
        return kernel
    smoothing = _Smoothing(second)
    smoothed = smoothing.run(kernel)
    return prune_kernel(smoothed) if smoothing.changed else kernel


@dataclass(frozen=True)
class _Expansion:
    vector: Vector
    length: Value
    series: Series

    @property
    def is_smooth(self) -> bool:
        return all(power >= len(places) and (power - len(places)) % 2 == 0 for power, places in self.series)


def _squared_components(value: Value) -> Vector:
    """The components `x, y, ...` if the value is `x * x + y * y + ...`, and otherwise empty."""
    if (pair := made_by(value, "mul")) and pair[0] is pair[1]:
        return pair[:1]
    vector: list[Value] = []
    while len(vector) < _LONGEST:
        if (fused := made_by(value, "mad")) and fused[0] is fused[1]:
            last, value = fused[0], fused[2]
        elif (terms := made_by(value, "add")) and (pair := made_by(terms[1], "mul")) and pair[0] is pair[1]:
            last, value = pair[0], terms[0]
        else:
            break
        vector.insert(0, last)
    pair = made_by(value, "mul")
    return (pair[0], *vector) if vector and pair and pair[0] is pair[1] else ()


class _Smoothing(Rewriter):
    def __init__(self, second: bool) -> None:
        super().__init__(Builder(simplify=True))
        self.changed, self._second = False, second
        self._expansions: dict[Value, _Expansion] = {}

    def compute(self, op: Op, args: Values) -> Value:
        value = super().compute(op, args)
        if not value.type.is_float or isinstance(value, Const) or not (expansion := self._expand(op.code, args, value)):
            return value
        has_kink = any(not each.is_smooth for arg in args if (each := self._expansions.get(arg)))
        if has_kink and expansion.is_smooth and (self._second or any(power == 1 for power, _ in expansion.series)):
            b, self.changed = self.b, True
            at_zero = b.op("straight_through", value, self._polynomial(expansion))
            value = b.select(b.eq(expansion.length, 0), at_zero, value)
        self._expansions.setdefault(value, expansion)  # an equal value from an outer block keeps what is in scope there
        return value

    def _expand(self, code: str, args: Values, value: Value) -> _Expansion | None:
        one = const(value.type, 1)
        if code == "normalize" and (length := self._expansions.get(args[1])):
            if length.series == {_ONE: one}:
                return self._expansions.get(args[0])
            if args[0] in length.vector:
                return _Expansion(length.vector, length.length, {(0, (length.vector.index(args[0]),)): one})
        if code in ("length", "abs", "sqrt"):
            vector = _squared_components(args[0]) if code == "sqrt" else tuple(args)
            if direction := self._direction(vector):
                return _Expansion(direction.vector, direction.length, {_ONE: one})
            return _Expansion(vector, value, {(1, ()): one}) if 0 < len(vector) <= _LONGEST else None
        known = [each for arg in args if (each := self._expansions.get(arg))]
        if not known:
            return None
        # An operand that is expanded in a different vector is treated as a plain coefficient.
        first = min(known, key=lambda each: each.is_smooth)
        operands = [
            each.series if (each := self._expansions.get(arg)) and each.vector == first.vector else {_ONE: arg}
            for arg in args
        ]
        series = self._apply(code, operands, args)
        if series is None or any(len(places) > _ORDER for _, places in series):
            return None
        return _Expansion(first.vector, first.length, series)

    def _direction(self, vector: Vector) -> _Expansion | None:
        """If `vector` is a whole normalized vector, and so has length 1, the expansion of its first component."""
        found = [self._expansions.get(x) for x in vector]
        first = found[0] if found else None
        if not first or len(vector) != len(first.vector):
            return None
        one = const(vector[0].type, 1)
        fits = all(x and x.vector == first.vector and x.series == {(0, (k,)): one} for k, x in enumerate(found))
        return first if fits else None

    def _apply(self, code: str, operands: Sequence[Series], args: Values) -> Series | None:
        b, first = self.b, operands[0]
        match code:
            case "add":
                return self._sum(first, operands[1])
            case "sub":
                return self._sum(first, {term: b.neg(x) for term, x in operands[1].items()})
            case "neg":
                return {term: b.neg(x) for term, x in first.items()}
            case "mul":
                return self._product(first, operands[1])
            case "mad" | "fma":
                return self._sum(self._product(first, operands[1]), operands[2])
            case "div" if operands[1] == {_ONE: args[1]}:
                return {term: b.div(x, args[1]) for term, x in first.items()}
            case "pow" if args[1] is const(args[1].type, 2):
                return self._product(first, first)
        if code in _TAYLOR and all(power for power, _ in first):
            powers: list[Series] = [{_ONE: const(args[0].type, 1)}, first, self._product(first, first)]
            factors: list[Series] = [{_ONE: const(args[0].type, factor)} for factor in _TAYLOR[code]]
            return reduce(self._sum, map(self._product, powers, factors))
        return first if code in _UNCHANGED else None

    def _sum(self, first: Series, second: Series) -> Series:
        total = dict(first)
        for term, x in second.items():
            total[term] = self.b.add(total[term], x) if term in total else x
        return {term: x for term, x in total.items() if not (isinstance(x, Const) and x.value == 0)}

    def _product(self, first: Series, second: Series) -> Series:
        total: Series = {}
        for ((p, left), x), ((q, right), y) in product(first.items(), second.items()):
            if p + q <= _ORDER and not any(isinstance(each, Const) and each.value == 0 for each in (x, y)):
                total = self._sum(total, {(p + q, tuple(sorted(left + right))): self.b.mul(x, y)})
        return total

    def _polynomial(self, expansion: _Expansion) -> Value:
        b, vector = self.b, expansion.vector
        total: Value = const(vector[0].type, -0.0)
        for (power, places), coefficient in expansion.series.items():
            factors = [vector[place] for place in places]
            if power > len(places):
                factors.append(reduce(b.add, (b.mul(x, x) for x in vector)))
            total = b.add(total, reduce(b.mul, factors, coefficient))
        return total
