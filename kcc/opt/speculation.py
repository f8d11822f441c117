"""Loop versioning: runs a fast copy of code that has no effects, and the exact code only if the fast copy went wrong.

Before `speculate`:

    %1 = for %j = 0 to $m, %2 = -0.0 {
      %4 = scale %d_s, %3
      ...
    }

After:

    %1 = for %j = 0 to $m, %2 = -0.0 {
      %4 = mul %d_s, %3
      ...
    }
    %9 = isnan %1
    %10 = if %9 {
      %11 = for %j.1 = 0 to $m, %12 = -0.0 {
        %14 = scale %d_s, %13
        ...
      }
    }

`scale` is a product in which a zero gradient wins over a NaN or an infinity, so it differs from `mul` only where `mul`
gives NaN. If such a NaN must reach the results, then results with no NaN are already right. The straight-line code at
the start of a kernel is versioned too: its fast copy tests all its indices first, and then needs no wrapping and no
guards.

It does not handle a loop that writes memory, or code in which a NaN could vanish, as it does in a comparison.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import takewhile

from kcc.analysis.effects import effects
from kcc.analysis.liveness import Liveness
from kcc.ir.builder import FALSE, TRUE, Builder
from kcc.ir.fold import made_by
from kcc.ir.idioms import all_of, range_tests
from kcc.ir.nodes import Block, Kernel, LoopOp, Op, ReportOp, Value, const
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.opt.simplify import simplify
from kcc.opt.unroll import cost

_SPREADS_NAN = frozenset({"add", "sub", "neg", "mul", "mad", "scale", "select", "convert"})
_WORTHWHILE_SHARE = 0.08
"""Of a loop's instructions, how many must be `scale` for a second copy of it to be worth compiling."""
_WORTHWHILE_CHECKS, _LARGEST_OPENING = 12, 4000
_MOST_RESULTS = 96
"""All of an opening's results are live at once where its two copies join, and more would spill."""


def speculate(kernel: Kernel) -> Kernel:
    loops = {op for op in kernel.body.walk() if isinstance(op, LoopOp) and _suits(op)}
    opening = Block((), tuple(takewhile(_changes_nothing, kernel.body.ops)), ())
    rest = Block((), kernel.body.ops[len(opening.ops) :], ())
    later = set(rest.uses())
    opening = replace(opening, yields=tuple(x for op in opening.ops for x in op.results if x in later))
    checks = sum(op.code == "check" for op in opening.ops)
    if checks < _WORTHWHILE_CHECKS or cost(opening) > _LARGEST_OPENING or len(opening.yields) > _MOST_RESULTS:
        return _Speculator(kernel, loops).run(kernel) if loops else kernel
    speculator = _Speculator(kernel, loops)
    speculator.opening(opening)
    speculator.block(rest)
    return simplify(replace(kernel, body=speculator.b.finish(), has_rare_path=True), differentiable=False)


def _changes_nothing(op: Op) -> bool:
    touched = effects(op)
    reports = (inner.code for inner in Block((), (op,), ()).walk() if isinstance(inner, ReportOp))
    is_plain = not (touched.writes or touched.declares or touched.synchronises or touched.has_loop)
    return is_plain and all(code == "check" for code in reports)


def _suits(loop: LoopOp) -> bool:
    touched = effects(loop)
    if touched.writes or touched.synchronises:
        return False
    ops = [loop, *loop.body.walk()]
    scales = sum(op.code == "scale" for op in ops)
    if scales < max(2, _WORTHWHILE_SHARE * cost(loop.body)) or any(isinstance(op, ReportOp) for op in ops):
        return False
    return _cannot_hide_nan(ops)


def _cannot_hide_nan(ops: Sequence[Op]) -> bool:
    tainted, count = {op.result for op in ops if op.code == "scale"}, 0
    while count < len(tainted):
        count = len(tainted)
        if not all(_spread(op, tainted) for op in ops):
            return False
    return True


def _spread(op: Op, tainted: set[Value]) -> bool:
    """Adds the op's results to `tainted` if they may be a spurious NaN. False if the op could hide such a NaN."""
    if isinstance(op, LoopOp):
        for first, param, following, result in zip(op.initial, op.carried, op.following, op.results, strict=True):
            tainted.update((param, result) if first in tainted or following in tainted else ())
    elif op.code == "if":
        for arm in op.blocks:
            tainted.update(result for value, result in zip(arm.yields, op.results, strict=True) if value in tainted)
    elif not tainted.isdisjoint(op.args):
        tainted.update(op.results)
        return op.code in _SPREADS_NAN and op.result.type.is_float
    return True


class _Speculator(Rewriter):
    def __init__(self, kernel: Kernel, loops: set[LoopOp]) -> None:
        super().__init__(Builder(simplify=True))
        self._loops, self._uses = loops, Counter(kernel.body.uses())
        self._inside = self._plain = False

    def compute(self, op: Op, args: Values) -> Value:
        if self._plain and op.code == "scale":
            return self.b.mul(*args)
        if self._plain and op.code in ("add", "sub"):
            for side in (1, 0) if op.code == "add" else (1,):
                if self._is_sum_of_products(op.args[side]):
                    return self._add_products(args[1 - side], op.args[side], op.code == "sub")
        return super().compute(op, args)

    def _is_sum_of_products(self, old: Value) -> bool:
        """Only derivatives make `scale`, so these sums are not the source's, and may be taken in any order."""
        terms = made_by(old, "add") if self._uses[old] == 1 else ()
        return bool(made_by(old, "scale") or (terms and all(made_by(term, "scale") for term in terms)))

    def _add_products(self, total: Value, old: Value, negated: bool) -> Value:
        for product in made_by(old, "add") or [old]:
            g, d = map(self.value, made_by(product, "scale"))
            total = self.b.op("mad", self.b.neg(g) if negated else g, d, total)
        return total

    def _any_nan(self, values: Values) -> Value:
        """A sum is NaN if any term is, and one test is cheaper than many."""
        by_type = {value.type: [x for x in values if x.type is value.type] for value in values if value.type.is_float}
        return reduce(self.b.or_, (self.b.op("isnan", reduce(self.b.add, each)) for each in by_type.values()), FALSE)

    def loop(self, op: LoopOp, args: Values) -> Values:
        if self._inside or op not in self._loops:
            return super().loop(op, args)
        self._inside = self._plain = True
        results = [self.b.var(result) for result in super().loop(op, args)]
        self._plain = False
        with self.b.when(self._any_nan(read(results))):
            assign(results, super().loop(op, args))
        self._inside = False
        return read(results)

    def opening(self, block: Block) -> None:
        """Versions the opening code. `simplify` then finds that the fast copy's checks hold, and drops them."""
        b = self.b
        checks = [op for op in block.ops if op.code == "check"]
        live = Liveness(block).need(arg for op in checks for arg in op.args)
        self.block(Block((), tuple(op for op in block.ops if op in live), ()))
        halves = ((op.args[: len(op.args) // 2], op.args[len(op.args) // 2 :]) for op in checks)
        pairs = dict.fromkeys(pair for indices, extents in halves for pair in zip(indices, extents, strict=True))
        tests = (range_tests(b, self.value(index), self.value(extent), wraps=False) for index, extent in pairs)
        ordinary = all_of(b, [test for both in tests for test in both])
        results, redo = [b.var(const(value.type, 0), value.name) for value in block.yields], b.var(TRUE)
        with b.when(ordinary):
            self._plain = _cannot_hide_nan(list(block.walk()))
            assign(results, self.block(block))
            redo.set(
                self._any_nan(read(results))
                if self._plain and any(op.code == "scale" for op in block.walk())
                else FALSE
            )
            self._plain = False
        with b.when(redo.get()):
            assign(results, self.block(block))
        self.values.update(zip(block.yields, read(results), strict=True))
