"""Rearranges a body the way a person would have written it, which is not always the way that runs best.

Checks go, since the language makes them again. Neighbouring `if`s with one condition become one, and a value that only
one arm needs is worked out in that arm.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace

from kcc.analysis.effects import block_effects
from kcc.ir.builder import FALSE, TRUE
from kcc.ir.fold import made_by
from kcc.ir.nodes import Block, Const, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS
from kcc.ir.types import BOOL

_EMPTY = Block((), (), ())


def tidy(body: Block) -> Block:
    written = {buffer.view or buffer for buffer in block_effects(body).writes}

    def is_movable(op: Op) -> bool:
        if isinstance(op, MemoryOp):
            return op.code == "load" and (op.buffer.view or op.buffer) not in written
        return OPS[op.code].effect == "pure"

    return _tidy(body, is_movable)


def _tidy(block: Block, is_movable: Callable[[Op], bool]) -> Block:
    ops = _merged((_conditional_sum(op) for op in block.ops if op.code != "check"), is_movable)
    only_arm: dict[Value, Block | None] = dict.fromkeys(block.yields)
    sunk: dict[Block | None, list[Op]] = defaultdict(list)

    def use(values: Iterable[Value], arm: Block | None) -> None:
        for value in values:
            only_arm[value] = arm if only_arm.get(value, arm) is arm else None

    for op in reversed(ops):
        if not is_movable(op) or op.result in only_arm:
            arm = only_arm[op.result] if is_movable(op) else None
            sunk[arm].append(op)
            use(op.args, arm)
            for inner in op.blocks:
                use(inner.uses(), inner if op.code == "if" else None)

    def tidied(op: Op) -> Op:
        blocks = [_tidy(replace(inner, ops=(*reversed(sunk[inner]), *inner.ops)), is_movable) for inner in op.blocks]
        return _with_blocks(op, *(map(_exit_decided_in_arms, blocks) if isinstance(op, LoopOp) else blocks))

    return replace(block, ops=tuple(tidied(op) if op.blocks else op for op in reversed(sunk[None])))


def _with_blocks(op: Op, *blocks: Block) -> Op:
    changed = copy(op)
    changed.blocks = blocks
    return changed


def _conditional_sum(op: Op) -> Op:
    """Rewrites an `accumulate` of `c ? v : 0` as one of `v` under `if c`, since adding zero touches nothing."""
    choice = made_by(op.args[-1], "select") if op.code == "accumulate" else ()
    if not (choice and isinstance(choice[2], Const) and choice[2].value == 0):
        return op
    add = copy(op)
    add.args = (*op.args[:-1], choice[1])
    return Op("if", choice[:1], (), (Block((), (add,), ()), _EMPTY))


def _merged(ops: Iterable[Op], is_movable: Callable[[Op], bool]) -> list[Op]:
    merged: list[Op] = []
    run: list[Op] = []
    """The `if`s waiting to be merged: they share a condition and have no results. Movable ops go ahead of them."""

    def flush() -> None:
        if run:
            arms = (Block((), tuple(op for each in run for op in each.blocks[arm].ops), ()) for arm in (0, 1))
            merged.append(_with_blocks(run[0], *arms))
            run.clear()

    for op in ops:
        can_merge = op.code == "if" and not op.results
        if not is_movable(op) and not (can_merge and run and run[0].args == op.args):
            flush()
        (run if can_merge else merged).append(op)
    flush()
    return merged


def _exit_decided_in_arms(body: Block) -> Block:
    """If the last `if` tests the loop's continue condition, make its arms yield that, so one can print a `break`."""
    last = body.ops[-1] if body.ops else None
    if not (last and last.code == "if" and last.args[0] is body.yields[0]):
        return body
    arms = (replace(arm, yields=(*arm.yields, go)) for arm, go in zip(last.blocks, (TRUE, FALSE), strict=True))
    last = _with_blocks(last, *arms)
    last.results = (*last.results, Value(BOOL))
    return Block(body.params, (*body.ops[:-1], last), (last.results[-1], *body.yields[1:]))
