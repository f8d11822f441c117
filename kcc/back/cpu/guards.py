"""Joins nearby branches on one condition, so that the accesses which it guards can be made together.

    a = if inside { w[2 * k] };  x = u[i];  b = if inside { w[2 * k + 1] }

becomes

    a, b = if inside { w[2 * k], w[2 * k + 1] };  x = u[i]

It does not move a branch that has a loop or a report, nor join two if the second uses a result of the first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kcc.analysis.effects import effects
from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Kernel, Op, ReportOp
from kcc.ir.rewrite import Rewriter

_FURTHEST = 32
"""How many ops a branch may move past."""


def join_guards(kernel: Kernel) -> Kernel:
    body = _join_within(kernel.body)
    return kernel if body is kernel.body else Rewriter(Builder(simplify=True)).run(replace(kernel, body=body))


def _join_within(block: Block) -> Block:
    """The same block if nothing changes."""
    ops: list[Op] = []
    for op in block.ops:
        if op.code != "if" or not _join_to_earlier(ops, op):
            ops.append(op)
    for number, op in enumerate(ops):
        if (blocks := tuple(map(_join_within, op.blocks))) != op.blocks:
            ops[number] = op.with_blocks(blocks)
    return block if tuple(ops) == block.ops else replace(block, ops=tuple(ops))


def _join_to_earlier(ops: list[Op], second: Op) -> bool:
    nearby = reversed(range(max(len(ops) - _FURTHEST, 0), len(ops)))
    at = next((at for at in nearby if ops[at].code == "if" and ops[at].args == second.args), None)
    if at is None:
        return False
    first, between = ops[at], ops[at + 1 :]
    if not _is_plain(first) or not _is_plain(second) or _feeds([first], [second]):
        return False
    rises = _may_swap(between, [second])
    if not rises and not _may_swap([first], between):
        return False
    joined = first.with_blocks(
        tuple(Block((), x.ops + y.ops, x.yields + y.yields) for x, y in zip(first.blocks, second.blocks, strict=True))
    )
    joined.results = first.results + second.results
    ops[at:] = [joined, *between] if rises else [*between, joined]
    return True


def _is_plain(op: Op) -> bool:
    touched, inside = effects(op), Block((), (op,), ()).walk()
    return not (touched.has_loop or touched.synchronises or any(isinstance(inner, ReportOp) for inner in inside))


def _feeds(earlier: Sequence[Op], later: Sequence[Op]) -> bool:
    return not {value for op in earlier for value in op.results}.isdisjoint(Block((), tuple(later), ()).uses())


def _may_swap(earlier: Sequence[Op], later: Sequence[Op]) -> bool:
    x, y = effects(*earlier), effects(*later)
    clash = (x.writes | x.declares).keys() & (y.reads | y.writes).keys() or x.reads.keys() & y.writes.keys()
    return not (clash or x.synchronises or y.synchronises or _feeds(earlier, later))
