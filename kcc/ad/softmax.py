"""Turns the sums of an online softmax into plain sums, and detaches a maximum that the results do not depend on.

Before `flatten_softmax`:

    %s, %m = for %j = 0 to $n, ...
      %m2 = max %m.1, %0
      %1 = sub %m.1, %m2
      %2 = exp %1
      ...
      %s.2 = mad %s.1, %2, %4
    }

After:

    ...
    %m.2 = detach %m
    %s.3 = for %j.1 = 0 to $n, %s.4 = 0.0 {
      %6 = sub %5, %m.2
      %7 = exp %6
      %s.5 = add %s.4, %7
    }
    %s.6 = straight_through %s, %s.3

The loop rescales `s` by `exp(m - m2)` each time that the maximum grows. Those factors telescope, so `s` ends as if `m`
had held its final value throughout. The loop runs once to find that value, and the derivative comes from a second loop,
which needs no checkpoints.

The analysis in `offsets` proves that the factors telescope, so the source need not match this pattern.

It does not handle sums that are kept in memory, such as a local array with run-time indices, or a loop whose maximum
depends on memory that the loop changes, other than a tile that it refills.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from kcc.ad import remarks, rules
from kcc.ad.activity import Active, Carrier, dependents
from kcc.ad.offsets import Form, Kind, Offsets, Scaled, Shifted, cancels, offset
from kcc.ad.slices import Slicer, carried_liveness, detached, rewritten
from kcc.ad.temporaries import temporaries
from kcc.analysis.chains import Recursion, trampoline
from kcc.analysis.effects import block_effects
from kcc.analysis.liveness import Liveness
from kcc.analysis.tiles import Shapes
from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Kernel, LoopOp, MemoryOp, Op, Value, const
from kcc.ir.rewrite import Rewriter, Values

_EXPS = ("exp", "exp2")


@dataclass(frozen=True)
class _Softmax:
    top: int
    """The place of the carried value that is the offset."""
    sums: Mapping[int, Form]
    body: Offsets
    is_detached: bool


def flatten_softmax(kernel: Kernel, active: Active) -> Kernel:
    """Rewrites the first such loop, or returns the kernel itself."""
    compared = _compared(kernel.body) if _has_exp(kernel.body) else ()
    for loop in (op for op in kernel.body.walk() if isinstance(op, LoopOp)):
        for place, param in enumerate(loop.carried):
            if param in compared and (found := _analyse(kernel, loop, place, active)):
                note = remarks.softmax(loop, param, [loop.carried[k] for k in found.sums])
                return replace(_Flattening(loop, found).run(kernel), remarks=(*kernel.remarks, note))
    return kernel


def _has_exp(block: Block) -> bool:
    return any(op.code in _EXPS for op in block.walk())


def _compared(block: Block) -> set[Value]:
    """The floats that might be a running maximum. This filter only saves the time of analysing the others."""
    found: set[Value] = set()
    for op in reversed(list(block.walk())):
        if op.code in ("min", "max", "lt", "le") and op.args[0].type.is_float:
            found.update(op.args)
        elif isinstance(op, LoopOp):
            found.update(first for first, param in zip(op.initial, op.carried, strict=True) if param in found)
    return found


def _analyse(kernel: Kernel, loop: LoopOp, top: int, active: Active) -> _Softmax | None:
    param, written = loop.carried[top], block_effects(kernel.body).writes
    shapes = Shapes(kernel.body) if kernel.has_tiles else None
    probe, body = (Offsets(active, written, True, shapes, through_detach=param not in active) for _ in range(2))
    sums = _guess_scales(loop, top, probe) if _has_exp(loop.body) else {}
    kinds: list[Kind] = [Scaled(sums[k]) if k in sums else None for k in range(len(loop.carried))]
    kinds[top] = offset(param)
    if active.isdisjoint(loop.carried[k] for k in sums or [top]) or not body.keeps(loop, kinds) or body.escapes:
        return None
    if not _only_adds(
        loop, body, set().union(*dependents(loop.body, (loop.carried[k] for k in sums), active).values())
    ):
        return None
    in_exponents = {x for op, (kind, *_) in body.operands.items() if op.code in _EXPS and kind for x, _ in kind.form}
    if param not in active and not active.isdisjoint(in_exponents):
        return None  # a `detach` stands between two factors, so their derivatives do not cancel
    after = Offsets(active, written, False, shapes)
    after.given[loop] = body.passed(kinds, loop.carried, loop.results)
    if param in active:
        after.block(kernel.body)
    found = _Softmax(top, sums, body, not after.escapes)
    if not sums:
        return found if found.is_detached and not in_exponents else None
    if shapes and not (found.is_detached and all(rules.is_zero(loop.initial[k]) for k in sums) and not body.rescaled):
        return None  # these cases need rescaling factors, which would have the wrong tile shapes
    memory = rewritten(loop, _rehearsed(loop, found))
    is_repeatable = not memory or (found.is_detached and set(memory) <= set(temporaries(kernel).get(loop, ())))
    return found if is_repeatable else None


def _only_adds(loop: LoopOp, body: Offsets, partial_sums: Collection[Carrier]) -> bool:
    """Whether each term would go straight into the final sum.

    Scaled by the final offset, an early term may underflow. That is harmless in a sum, but not in a running ratio.
    """
    ones: set[Value] = set()
    for op in loop.body.walk():
        if _is_one(op, body) or (op.code in ("mul", "div", "tile_broadcast") and ones.issuperset(op.args)):
            ones.add(op.result)
        elif op.code in ("mul", "div", "mad", "fma", "tile_product"):
            left, right = factors = op.args[:2]
            scaled = {x for x in (left, right, op.result) if isinstance(body.kinds.get(x), Scaled)}
            if (scaled and op.result not in scaled) or (op.code == "div" and right in scaled - ones):
                return False
            if any(x in partial_sums for x in factors) and ones.isdisjoint(factors):
                return False
    return True


def _is_one(op: Op, body: Offsets) -> bool:
    """Whether this is a factor such as `exp(m - m2)`, which is 1 when both offsets are the last."""
    exponent = body.operands.get(op, [None])[0]
    return op.code in _EXPS and isinstance(exponent, Shifted) and exponent.is_bare and cancels(exponent.form)


def _rehearsed(loop: LoopOp, found: _Softmax) -> Liveness:
    return carried_liveness(loop).need([loop.go, *(loop.carried[place] for place in (found.top, *found.sums))])


def _guess_scales(loop: LoopOp, top: int, probe: Offsets) -> dict[int, Form]:
    """For each carried value that is multiplied by a power of the offset, the scale that this would undo."""
    param = loop.carried[top]
    probe.keeps(
        loop, [offset(x) if x is param else Scaled(offset(x).form) if x.type.is_float else None for x in loop.carried]
    )
    tops = {param}
    for inner in (op for op in loop.body.walk() if isinstance(op, LoopOp)):
        tops.update(x for first, x in zip(inner.initial, inner.carried, strict=True) if first in tops)
    found: dict[int, Form] = {}
    for form in (kind.form for kind in probe.kinds.values() if isinstance(kind, Scaled)):
        if scale := {(param, factors): -size for (name, factors), size in form.items() if name in tops}:
            for place in (loop.carried.index(x) for x, _ in form if x is not param and x in loop.carried):
                found.setdefault(place, scale)
    return found


class _Rehearsal(Slicer):
    """The loop that finds the final maximum. Its shared stores are detached, as the second loop repeats them."""

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        return super().access(op, indices, detached(self, operands) if op.buffer.space == "shared" else operands)


class _Flattening(Rewriter):
    def __init__(self, loop: LoopOp, found: _Softmax) -> None:
        super().__init__(Builder(simplify=True))
        self._loop, self._found = loop, found
        self._last: Value = const(loop.carried[found.top].type, 0)

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op is not self._loop:
            return super().loop(op, args)
        b, top, sums = self.b, self._found.top, self._found.sums
        if not sums:
            return [b.op("detach", x) if k == top else x for k, x in enumerate(super().loop(op, args))]
        rehearsal = _Rehearsal(b)
        rehearsal.continuing(self, _rehearsed(op, self._found))
        rehearsed = list(rehearsal.loop(op, args))
        if block_effects(op.body).synchronises:
            b.barrier()  # another thread may still be reading a tile
        if self._found.is_detached:
            rehearsed[top] = b.op("detach", rehearsed[top])
        bounds, initial, self._last = args[: 2 * op.counted], list(args[2 * op.counted :]), rehearsed[top]
        b.position = op.position
        first = initial[top] if op.carried[top] in self._found.body.active else b.op("detach", initial[top])
        for place, form in sums.items():
            if not rules.is_zero(initial[place]):
                initial[place] = b.mul(initial[place], self._scale(form, lambda _: first, initial[place]))
        initial[top] = b.op("detach", initial[top])
        results = list(super().loop(op, [*bounds, *initial]))
        for place in sums:
            results[place] = b.op("straight_through", rehearsed[place], results[place])
        return [self._last if place == top else result for place, result in enumerate(results)]

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        yields = list(super().iteration(op, args, params))
        if op is self._loop and self._found.sums:
            yields[1 + self._found.top] = self.b.op("detach", yields[1 + self._found.top])
        return yields

    def compute(self, op: Op, args: Values) -> Value:
        b, body = self.b, self._found.body
        if op.code in _EXPS and op in body.operands:
            return const(op.result.type, 1) if _is_one(op, body) else trampoline(self._at_last(op, {}))
        scales = body.rescaled.get(op, {})
        args = [b.mul(x, self._scale(scales[k], self.value, x)) if k in scales else x for k, x in enumerate(args)]
        return super().compute(op, args)

    def _at_last(self, op: Op, known: dict[Op, Value]) -> Recursion[Value]:
        """Re-emits an op on shifted values, with every offset replaced by the final one."""
        if op not in known:
            args = []
            for old, kind in zip(op.args, self._found.body.operands[op], strict=True):
                if kind == offset(old):
                    args.append(self.b.convert(self._last, old.type))
                else:
                    args.append((yield self._at_last(old.op, known)) if kind and old.op else self.value(old))
            known[op] = Rewriter(self.b).op(op, args)[0]
        return known[op]

    def _scale(self, form: Form, value: Callable[[Value], Value], like: Value) -> Value:
        """The factor that rescales a value of scale `form` from its own offset to the final offset."""
        b, exponent = self.b, rules.zero(like.type)
        for (name, factors), size in form.items():
            gap = b.sub(b.convert(value(name), like.type), b.convert(self._last, like.type))
            term = b.mul(b.select(b.op("isnan", gap), 0, gap), float(-size))  # both may be the same infinity
            for factor, power in factors:
                for _ in range(abs(power)):
                    term = b.op("mul" if power > 0 else "div", term, b.convert(self._fixed(factor), like.type))
            exponent = b.add(exponent, term)
        return b.op("exp", exponent)

    def _fixed(self, old: Value) -> Value:
        """A value that the launch fixes, wherever the source computes it."""
        return Rewriter(self.b).op(old.op, [self._fixed(arg) for arg in old.op.args])[0] if old.op else old
