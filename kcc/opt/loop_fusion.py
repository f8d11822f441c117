"""Joins two sums over the same ranges into one loop, where they then share much of their work.

    for i { for j { a[i] += f(i, j); } }  for j { for i { b[j] += g(i, j); } }
    for p { for q { a[p] += f(p, q); b[p] += g(q, p); } }

That is the adjoint of an interaction between all pairs, in which each body plays both roles at one distance. It takes
only kernels of one loop, which add their sums to memory and write nothing else.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kcc.analysis.chains import leaves
from kcc.analysis.effects import block_effects, effects
from kcc.ir.builder import TRUE, Builder
from kcc.ir.fold import made_by
from kcc.ir.nodes import Block, Input, Kernel, LoopOp, MemoryOp, Op, Value, launch_expr
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.opt.branches import speculate_branches
from kcc.opt.dead import prune_kernel
from kcc.opt.unroll import cost

_WORTHWHILE = 0.9


@dataclass(frozen=True)
class _Nest:
    before: Block
    loop: LoopOp
    after: Block


def fuse_sums(kernels: Sequence[Kernel]) -> list[Kernel]:
    """The kernels must be free to run in any order."""
    fused: list[Kernel] = []
    for kernel in kernels:
        for place, earlier in enumerate(fused):
            if both := _fused(earlier, kernel):
                fused[place] = both
                break
        else:
            fused.append(kernel)
    return fused


def _nest(block: Block) -> _Nest | None:
    places = [place for place, op in enumerate(block.ops) if effects(op).has_loop]
    if len(places) != 1:
        return None
    before, op, after = block.ops[: places[0]], block.ops[places[0]], block.ops[places[0] + 1 :]
    if isinstance(op, LoopOp):
        is_plain = op.counted and op.go is TRUE and None not in map(launch_expr, op.args[:2])
        inside = block_effects(op.body)
        return _Nest(_block(before), op, _block(after)) if is_plain and not (inside.has_loop or inside.writes) else None
    # Each add asks again whether its gradient is wanted.
    inner = _nest(op.blocks[0]) if _asks_wanted(op.args[0]) and not op.results and not op.blocks[1].ops else None
    return inner and _Nest(_block((*before, *inner.before.ops)), inner.loop, _block((*inner.after.ops, *after)))


def _asks_wanted(condition: Value) -> bool:
    parts = leaves(condition, "or")
    return all(isinstance(x, Input) and isinstance(x.key, tuple) and x.key[0] == "wanted" for x in parts)


def _block(ops: Sequence[Op]) -> Block:
    return Block((), tuple(ops), ())


def _fused(first: Kernel, second: Kernel) -> Kernel | None:
    spans = [[(axis.start, axis.stop) for axis in kernel.grid] for kernel in (first, second)]
    nests = [nest for kernel in (first, second) if kernel.reorder and (nest := _nest(kernel.body))]
    if len(nests) < 2 or spans[0] != spans[1] or len({(*nest.loop.args[:2], nest.loop.step) for nest in nests}) > 1:
        return None
    b = Builder(simplify=True)
    copiers = [_Sharing(b, nest.loop) for nest in nests]
    for copier, nest in zip(copiers, nests, strict=True):
        copier.block(nest.before)
    states = [[b.var(x.value(each)) for each in nest.loop.initial] for x, nest in zip(copiers, nests, strict=True)]
    bodies = [speculate_branches(nest.loop.body, ()) for nest in nests]
    start, stop = nests[0].loop.args[:2]
    with b.counted(start, stop, nests[0].loop.step, unroll=nests[0].loop.unroll) as loop:
        for copier, body, state in zip(copiers, bodies, states, strict=True):
            assign(state, copier.block(body, [loop.index, *read(state)])[1:])
    for copier, nest, state in zip(copiers, nests, states, strict=True):
        copier.values.update(zip(nest.loop.results, read(state), strict=True))
        copier.block(nest.after)
    both = prune_kernel(replace(first, body=b.finish(), remarks=first.remarks + second.remarks))
    joined = _nest(both.body)
    return both if joined and cost(joined.loop.body) <= _WORTHWHILE * sum(map(cost, bodies)) else None


class _Sharing(Rewriter):
    """Knows that `y - x` is `-(x - y)`. Only the sign of a zero differs, which a square or a derivative cannot show."""

    def __init__(self, b: Builder, loop: LoopOp) -> None:
        super().__init__(b)
        self._users: dict[Value, list[Op]] = defaultdict(list)
        for op in loop.body.walk():
            for arg in op.args:
                self._users[arg].append(op)
        self._yielded = {value for op in (loop, *loop.body.walk()) for block in op.blocks for value in block.yields}

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.code != "load":
            return super().access(op, indices, operands)
        return self.b.reuse((op.buffer, tuple(indices)), lambda: (self.b.load(op.buffer, indices),))

    def _first_way(self, difference: Value) -> Value:
        operands = made_by(difference, "sub") or made_by(difference, "neg")
        if len(operands) == 1:
            return operands[0]
        return self.b.reuse(("difference", frozenset(operands)), lambda: (difference,))[0] if operands else difference

    def compute(self, op: Op, args: Values) -> Value:
        if _squares(op):
            return self.b.op(op.code, *[self._first_way(args[0])] * 2, *args[2:])
        result = super().compute(op, args)
        if op.code == "sub" and result.type.is_float and made_by(result, "sub"):
            uses = self._users[op.result]
            hides_sign = all(x.code == "scale" or (_squares(x) and op.result not in x.args[2:]) for x in uses)
            if (first := self._first_way(result)) is not result and hides_sign and op.result not in self._yielded:
                return self.b.neg(first)
        return result


def _squares(op: Op) -> bool:
    return op.code in ("mul", "mad") and op.args[0] is op.args[1] and op.result.type.is_float
