"""Turns a `while` that only counts into a `for`, which is what the other passes understand.

Before `count_loops`:

    %j = loop %j.1 = 0 {
      %go = lt %j.1, $n
      %j.2 = if %go {
        store y[%j.1], 1.0
        %j.3 = add %j.1, 1
        ...
      }
      yield %go, %j.2
    }

After:

    for %j = 0 to $n {
      store y[%j], 1.0
      yield true
    }

It does not handle a loop that leaves early, or one whose counter might wrap.
"""

from __future__ import annotations

from dataclasses import dataclass

from kcc.analysis.effects import block_effects
from kcc.analysis.ranges import Ranges
from kcc.ir.builder import TRUE, Builder
from kcc.ir.nodes import Const, Kernel, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.opt.simplify import simplify_fully


@dataclass(frozen=True)
class _Induction:
    place: int
    """The counter's position among the carried values."""
    step: int
    bound: Value
    is_inclusive: bool


def count_loops(kernel: Kernel) -> Kernel:
    loops = [op for op in kernel.body.walk() if isinstance(op, LoopOp) and not op.counted and _tests_first(op, kernel)]
    ranges = Ranges(kernel)
    found = {loop: induction for loop in loops if (induction := _induction(loop, ranges))}
    return simplify_fully(_Counter(found).run(kernel), differentiable=True) if found else kernel


def _tests_first(loop: LoopOp, kernel: Kernel) -> bool:
    """Whether the loop is a `while`: one comparison, with otherwise invariant inputs, then a body under that test."""
    if not loop.body.ops or (branch := loop.body.ops[-1]).code != "if" or branch.args[0] is not loop.go:
        return False
    written, skipped = block_effects(kernel.body).writes, branch.blocks[1]

    def is_invariant(op: Op) -> bool:
        is_steady = op.buffer not in written if isinstance(op, MemoryOp) else OPS[op.code].effect == "pure"
        return (is_steady or op.code == "check") and {*loop.carried, loop.go}.isdisjoint(op.args)

    at_exit = dict(zip(branch.results, skipped.yields, strict=True))
    return (
        not skipped.ops
        and all(op is loop.go.op or is_invariant(op) for op in loop.body.ops[:-1])
        and all(at_exit.get(new, new) is old for new, old in zip(loop.following, loop.carried, strict=True))
    )


def _induction(loop: LoopOp, ranges: Ranges) -> _Induction | None:
    test, branch = loop.go.op, loop.body.ops[-1]
    if test is None or test.code not in ("lt", "le") or not test.args[0].type.is_integer or test.args[0].type.bits < 32:
        return None
    after_body = dict(zip(branch.results, branch.blocks[0].yields, strict=True))
    for direction, (counter, bound) in ((1, test.args), (-1, test.args[::-1])):
        if counter not in loop.carried or bound in loop.carried:
            continue
        place = loop.carried.index(counter)
        advance = after_body.get(loop.following[place], counter).op
        if not (advance and advance.code == "add" and advance.args[0] is counter):
            continue
        if isinstance(step := advance.args[1], Const) and step.value * direction > 0:
            furthest = ranges.exact(bound) + (int(step.value) - direction * (test.code == "lt"))
            if ranges.proves(-furthest + bound.type.highest if direction > 0 else furthest - bound.type.lowest):
                return _Induction(place, int(step.value), bound, test.code == "le")
    return None


class _Counter(Rewriter):
    def __init__(self, inductions: dict[LoopOp, _Induction]) -> None:
        super().__init__(Builder(simplify=True))
        self._inductions = inductions

    def loop(self, op: LoopOp, args: Values) -> Values:
        if not (induction := self._inductions.get(op)):
            return super().loop(op, args)
        b, (*header, branch), place = self.b, op.body.ops, induction.place
        for each in header:
            if each is not op.go.op:
                self.visit(each)
        stop = b.add(self.value(induction.bound), induction.is_inclusive * (1 if induction.step > 0 else -1))
        state = [b.var(value, param.name) for value, param in zip(args, op.carried, strict=True)]
        b.position = op.position
        with b.counted(args[place], stop, induction.step, op.carried[place].name) as loop:
            self.values.update(zip(op.carried, read(state), strict=True))
            self.values.update({op.carried[place]: loop.index, op.go: TRUE})
            self.values.update(zip(branch.results, self.block(branch.blocks[0]), strict=True))
            loop.checkpoints = op.checkpoints
            assign(state, [self.value(value) for value in op.following])
        return read(state)
