"""Guards atomic adds whose terms are zero unless an earlier branch was taken, and the work that only they need.

Before `guard_zero_terms`:

    %d_v = if %7 {
      ...
    } else {
      yield -0.0
    }
    ...
    %8 = atomic_add d_x[%0, 3], %d_v
    %9 = atomic_add d_x[%0, 2], %d_v

After:

    %d_v = if %7 {
      ...
    }
    if %7 {
      ...
      %8 = atomic_add d_x[%0, 3], %d_v
      %9 = atomic_add d_x[%0, 2], %d_v
    }

An adjoint has this shape wherever the kernel computed something, and then tested whether to use it.

It does not handle a single add, or adds in a later loop, or in a later branch that does other work too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from kcc.ir.nodes import Block, Const, Kernel, Op, Value
from kcc.ir.ops import OPS

_LEAST_ADDS = 2
"""Fewer cannot repay another branch."""


def guard_zero_terms(kernel: Kernel) -> Kernel:
    return replace(kernel, body=_within(kernel.body, Counter(kernel.body.uses())))


def _within(block: Block, uses: Counter[Value]) -> Block:
    ops = [op.with_blocks(tuple(_within(x, uses) for x in op.blocks)) if op.blocks else op for op in block.ops]
    for branch in [op for op in ops if op.code == "if" and op.results]:
        for side, arm in enumerate(branch.blocks):
            zeros = {x for x, y in zip(branch.results, arm.yields, strict=True) if _is_zero(y) and x.type.is_float}
            start = ops.index(branch) + 1
            if zeros and (moved := _only_for_zeros(ops[start:], zeros, uses)):
                arms = [Block((), tuple(moved), ()), Block((), (), ())][:: 1 if side else -1]
                last, guarded = ops.index(moved[-1]), Op("if", branch.args, (), tuple(arms), branch.position)
                ops = [guarded if at == last else op for at, op in enumerate(ops) if at == last or op not in moved]
    return replace(block, ops=tuple(ops))


def _is_zero(value: Value) -> bool:
    return isinstance(value, Const) and not value.value


def _only_for_zeros(ops: Sequence[Op], zeros: set[Value], uses: Counter[Value]) -> list[Op]:
    """The first unbroken run of adds of zeros, and the pure ops before its end that nothing else uses."""
    adds: list[Op] = []
    for op in ops:
        if _adds_zeros(op, zeros):
            adds.append(op)
        elif adds and OPS[op.code].effect != "pure":
            break
    inside = [inner for op in adds for inner in (op, *(x for block in op.blocks for x in block.walk()))]
    if sum(op.code == "atomic_add" for op in inside) < _LEAST_ADDS or any(uses[x] for op in adds for x in op.results):
        return []
    moved, used = set(adds), Counter(arg for op in inside for arg in op.args)
    for op in reversed(ops[: ops.index(adds[-1])]):
        if OPS[op.code].effect == "pure" and used[op.result] == uses[op.result]:
            moved.add(op)
            used.update(op.args)
    return [op for op in ops if op in moved]


def _adds_zeros(op: Op, zeros: set[Value]) -> bool:
    """Whether the op only adds zeros to memory. If its result is known to be zero, that goes into `zeros`."""
    if op.code == "if" and not op.results:
        inner = [(x, _adds_zeros(x, zeros)) for arm in op.blocks for x in arm.ops]
        return any(adds for _, adds in inner) and all(adds or OPS[x.code].effect == "pure" for x, adds in inner)
    known = [arg in zeros or _is_zero(arg) for arg in op.args]
    is_finite_multiple = op.code == "mul" and any(isinstance(x, Const) and abs(x.value) < 1e30 for x in op.args)
    if (
        (op.code in ("neg", "add", "sub", "convert") and all(known))
        or (op.code == "scale" and known[0])
        or (is_finite_multiple and any(arg in zeros for arg in op.args))
    ):
        zeros.add(op.result)
    return op.code == "atomic_add" and op.args[-1] in zeros
