"""Collects like terms in the sums that differentiation makes. Here the kernel was `y = a * x * x`, and `%1` is `d_y`.

Before `collect_like_terms`:

    %2 = mul $a:f32, %0
    %3 = scale %1, %0
    %4 = scale %1, %2
    %5 = scale %3, $a:f32
    %6 = add %4, %5

After:

    %2 = mul $a:f32, %0
    %3 = scale %1, %2
    %4 = mul %3, 2.0

The product rule gives one term for each time that a value is a factor. The pass keeps one of those terms and multiplies
it by their number, so it makes no product that was not made before.

It does not handle the source's own arithmetic, which must round as it was written. Only derivatives have `scale`.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from kcc.ir.builder import Builder
from kcc.ir.fold import made_by
from kcc.ir.nodes import Const, Kernel, Op, Value
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.dead import prune_kernel

_DEEPEST, _LARGEST_MULTIPLE = 6, 64


@dataclass(frozen=True)
class _Term:
    """`multiple` times `scale g, d`."""

    multiple: int
    g: Value
    d: Value
    factors: Counter[Value]
    """The factors of `g` and `d` together."""


def collect_like_terms(kernel: Kernel) -> Kernel:
    if not any(op.code == "scale" for op in kernel.body.walk()):
        return kernel
    collector = _Collector()
    collected = collector.run(kernel)
    return prune_kernel(collected) if collector.found_any else kernel


def _factors(value: Value, depth: int = _DEEPEST) -> Counter[Value]:
    operands = made_by(value, "mul") or made_by(value, "scale") if depth else ()
    return _factors(operands[0], depth - 1) + _factors(operands[1], depth - 1) if operands else Counter([value])


class _Collector(Rewriter):
    def __init__(self) -> None:
        super().__init__(Builder(simplify=True))
        self._terms: dict[Value, _Term] = {}
        self.found_any = False

    def compute(self, op: Op, args: Values) -> Value:
        first, second = self._terms.get(args[0]), self._terms.get(args[-1])
        if op.code == "scale":
            # A multiple of the gradient moves out, where it can meet a constant in a later factor.
            multiple, g = (first.multiple, self.b.op("scale", first.g, first.d)) if first else (1, args[0])
            return self._made(_Term(multiple, g, args[1], _factors(g) + _factors(args[1])), args)
        if op.code == "add" and first and second and first.factors == second.factors:
            total = first.multiple + second.multiple
            if total <= _LARGEST_MULTIPLE:
                self.found_any = True
                return self._made(_Term(total, first.g, first.d, first.factors), None)
        return super().compute(op, args)

    def _made(self, term: _Term, plainly: Values | None) -> Value:
        """Emits the term. `plainly`, if given, holds the operands of an equal `scale` that costs no more."""
        b = self.b
        if term.multiple > 1 and (factor := self._times(term.d, term.multiple)):
            value = b.op("scale", term.g, factor)
        elif plainly:
            value = b.op("scale", *plainly)
        else:
            value = b.mul(b.op("scale", term.g, term.d), term.multiple)
        self._terms.setdefault(value, term)
        return value

    def _times(self, product: Value, multiple: int, depth: int = 2) -> Value | None:
        """A product times a number, if it has a constant factor that can take it."""
        operands = made_by(product, "mul") if depth else ()
        if operands and isinstance(operands[1], Const):
            return self.b.mul(operands[0], operands[1].value * multiple)
        for side, operand in enumerate(operands):
            if changed := self._times(operand, multiple, depth - 1):
                return self.b.mul(changed, operands[1 - side])
        return None
