"""One walk that inlines, unrolls, folds constants, shares equal ops and loads, and drops checks that must pass.

Before `simplify`:

    %s = load x[grid.0]
    %s.1 = for %_ = 0 to 2, %s.2 = %s {
      %0 = load x[grid.0]
      %s.3 = mul %s.2, %0
      yield true, %s.3
    }

After:

    %s = load x[grid.0]
    %s.1 = mul %s, %s
    %s.2 = mul %s.1, %s

It also keeps a local array in registers once all its indices are constants.

It does not handle rewrites that would change how the source's floats round, such as reassociating a sum.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from kcc.analysis.effects import block_effects, effects
from kcc.analysis.ranges import Ranges, consequences
from kcc.diagnostics import error
from kcc.ir.builder import FALSE, TRUE, Builder
from kcc.ir.nodes import Block, Buffer, Const, Kernel, LoopOp, MemoryOp, Op, ReportOp, Value, const
from kcc.ir.rewrite import Values
from kcc.ir.types import BOOL, I32
from kcc.limits import OPERATIONS
from kcc.opt.dead import prune_block, prune_kernel
from kcc.opt.inline import Inliner
from kcc.opt.memory import Contents, Promoted, promotable
from kcc.opt.unroll import (
    WORTH_REGISTERS_IN_DERIVATIVES,
    constant_indices,
    has_constant_bounds,
    unroll,
    worth_unrolling,
)

_MAX_ROUNDS = 6
_UNROLLING_BUDGET = 60_000
"""Past this many ops, only loops marked `@unroll` are unrolled."""


class Informed(Inliner):
    """A rewriter that knows the conditions and loops around the code that it is building."""

    def __init__(self, kernel: Kernel, builder: Builder, differentiable: bool) -> None:
        super().__init__(builder, differentiable)
        self.ranges = Ranges(kernel)
        self._decided: ChainMap[Value, Value] = ChainMap()

    def value(self, old: Value) -> Value:
        new = self.values.get(old, old)
        return self._decided.get(new, new) if new.type is BOOL else new

    @contextmanager
    def conditional(self, condition: Value, holds: bool) -> Iterator[None]:
        if not self.b.simplify:
            yield
            return
        before = self._decided
        self._decided = before.new_child({part: const(BOOL, truth) for part, truth in consequences(condition, holds)})
        with self.ranges.given(condition, holds):
            yield
        self._decided = before

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        informed = op.counted and self.b.simplify
        with self.ranges.counting(params[0], args[0], args[1], op.step) if informed else nullcontext():
            return super().iteration(op, args, params)


class Simplifier(Informed):
    def __init__(
        self, kernel: Kernel, differentiable: bool, most_unrolled: int, unrolling_budget: int = _UNROLLING_BUDGET
    ) -> None:
        super().__init__(kernel, Builder(simplify=True), differentiable)
        self._most_unrolled, self._unrolling_budget = most_unrolled, unrolling_budget
        touched = block_effects(kernel.body)
        self._read_only = {buffer for buffer in touched.reads if buffer not in touched.writes}
        self._promotable = promotable(kernel.body)
        self._promoted: dict[Buffer, Promoted] = {}
        self._contents = Contents()

    def compute(self, op: Op, args: Values) -> Value:
        if args[0].type.is_integer and (settled := self._settle(op.code, args)):
            return settled
        return super().compute(op, args)

    def _settle(self, code: str, args: Values) -> Value | None:
        below = self.ranges.below
        if code in ("lt", "le"):
            strict = int(code == "lt")
            return TRUE if below(args[0], args[1], strict) else FALSE if below(args[1], args[0], 1 - strict) else None
        if code in ("eq", "ne") and (below(args[0], args[1]) or below(args[1], args[0])):
            return const(BOOL, code == "ne")
        if code in ("min", "max"):
            for low, high in (args, args[::-1]):
                if below(low, high, 0):
                    return low if code == "min" else high
        if code in ("mod", "floordiv") and self.ranges.within(args[0], args[1]):
            return args[0] if code == "mod" else const(args[0].type, 0)
        return None

    def report(self, op: ReportOp, args: Values) -> None:
        rank = len(args) // 2
        if op.code != "check" or not all(
            self.ranges.within(args[k], args[rank + k], op.site.wraps) for k in range(rank)
        ):
            super().report(op, args)

    def declare(self, op: MemoryOp, args: Values) -> None:
        if op.buffer in self._promotable:
            self._promoted[op.buffer] = Promoted(self.b, op.buffer)
        else:
            super().declare(op, args)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if promoted := self._promoted.get(op.buffer):
            if op.code == "load":
                return [promoted.load(indices)]
            promoted.store(indices, operands[0])
            return ()
        buffer, cell = self.buffer(op.buffer), tuple(indices)
        if op.buffer in self._read_only:
            return self.b.reuse((buffer, cell), lambda: (self.b.load(buffer, cell),))
        if op.code == "load":
            value = self._contents.get(buffer, cell) or self.b.load(buffer, cell)
            self._contents.note(buffer, cell, value)
            return [value]
        self._contents.overwrite(buffer, cell)
        if op.code == "store" and self._in_range(buffer, cell):
            self._contents.note(buffer, cell, operands[0])
        return super().access(op, indices, operands)

    def _in_range(self, buffer: Buffer, indices: Values) -> bool:
        pairs = zip(indices, self.ranges.extents(buffer), strict=True)
        return not buffer.guarded or all(self.ranges.within(index, extent, buffer.wraps) for index, extent in pairs)

    def group(self, op: Op, args: Values) -> Values:
        self._contents.forget_shared()
        return super().group(op, args)

    @contextmanager
    def conditional(self, condition: Value, holds: bool) -> Iterator[None]:
        if isinstance(condition, Const):
            yield
            return
        with self._contents.scope(), super().conditional(condition, holds):
            yield

    def loop(self, op: LoopOp, args: Values) -> Values:
        indices, room = constant_indices(op, args), self._unrolling_budget - self.visited
        if indices is not None and (op.unroll or worth_unrolling(op, indices, room, self._most_unrolled, self.value)):
            self.require_room(len(indices[:OPERATIONS]) * max(1, len(op.body.ops)), op)
            return unroll(self, op, indices, args[2:])
        if op.counted and self.ranges.below(args[op.step > 0], args[op.step < 0], 0):
            return args[2:]
        if not op.counted and op.go is FALSE:
            return self.block(op.body, args)[1:]
        touched = effects(op)
        self._contents.forget(map(self.buffer, touched.writes))
        if touched.synchronises:
            self._contents.forget_shared()
        with self._contents.scope():
            return super().loop(op, args)


def simplify(kernel: Kernel, differentiable: bool, most_unrolled: int = WORTH_REGISTERS_IN_DERIVATIVES) -> Kernel:
    return Simplifier(kernel, differentiable, most_unrolled).run(kernel)


def simplify_fully(
    kernel: Kernel, differentiable: bool = False, most_unrolled: int = WORTH_REGISTERS_IN_DERIVATIVES
) -> Kernel:
    """Repeats until no array is left to put in registers, which may in turn make a loop's bounds constant."""
    loops = -1
    for _ in range(_MAX_ROUNDS):
        kernel = prune_kernel(simplify(kernel, differentiable, most_unrolled))
        before, loops = loops, sum(map(has_constant_bounds, kernel.body.walk()))
        if not promotable(kernel.body) and loops in (0, before):
            break
    return kernel


def simplify_function(body: Block) -> Block:
    """A library function's body, with calls inlined and tables in registers. Its loops stay, to keep it small."""
    for _ in range(2):
        simplifier = Simplifier(
            Kernel("", (), (), I32, body), differentiable=False, most_unrolled=0, unrolling_budget=0
        )
        yields = simplifier.block(body, body.params)
        body = prune_block(simplifier.b.finish(body.params, yields))
    return body


def refuse_rolled_loops(kernel: Kernel) -> None:
    for op in kernel.body.walk():
        if isinstance(op, LoopOp) and op.unroll:
            hint = "use constants or the indices of other unrolled loops, or drop `@unroll`"
            raise error("this loop cannot be unrolled, because its bounds are not constant", op.position, hint)
