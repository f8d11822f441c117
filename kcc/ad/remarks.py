"""What an adjoint checkpoints and recomputes, in words for `kcc explain`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import comb

from kcc.ad.recurrences import SHORT, Plan
from kcc.ad.trips import most_trips
from kcc.ir.nodes import Buffer, LoopOp, MemoryOp, Value
from kcc.ir.remarks import Remark

_MOST_NAMES = 4
_FEW_SLOTS = 8


def _names(items: Iterable[Value | Buffer]) -> str:
    names = [f"`{name}`" for name in dict.fromkeys(item.name for item in items) if name] or ["the loop's variables"]
    *others, last = names if len(names) <= _MOST_NAMES else [*names[:_MOST_NAMES], "others"]
    return f"{', '.join(others)} and {last}" if others else last


def contest(op: MemoryOp) -> Remark:
    text = f"the adjoint runs what leads to this `{op.code}` twice more, to find each cell's winners and count them"
    return Remark("recompute", op.position, text)


def winner(op: LoopOp, chosen: Sequence[Value]) -> Remark:
    text = f"the adjoint runs this loop once to find which iterations won or tied for {_names(chosen)}"
    return Remark("recompute", op.position, f"{text}, and then reverses only those")


def softmax(op: LoopOp, top: Value, sums: Sequence[Value]) -> Remark:
    if not sums:
        return Remark("recompute", op.position, f"no result depends on {_names([top])}, so it gets no gradient")
    text = f"the adjoint runs this loop once to find the last {_names([top])}, and then reverses {_names(sums)}"
    return Remark("recompute", op.position, f"{text} as {'plain sums' if len(sums) > 1 else 'a plain sum'}")


def plain_loop(op: LoopOp, forwards: bool, overwritten: Sequence[Buffer], is_swept: bool) -> Remark:
    text = f"the adjoint runs this loop {'once for its results, and then ' * is_swept}once "
    text += f"{'forwards' if forwards else 'backwards'} for its gradients, with no checkpoints"
    if overwritten:
        text += f", putting back the cells of {_names(overwritten)} that each iteration overwrote"
    return Remark("recompute", op.position, text)


def recurrence(op: LoopOp, plan: Plan, is_swept: bool) -> Remark:
    state = _names([*(op.carried[place] for place in plan.places), *plan.memory])
    text = f"each iteration's gradient needs {state} from the one before, so the adjoint "
    if plan.is_one_chunk:
        return Remark(
            "checkpoint", op.position, f"{text}records every iteration, and runs the body {2 + is_swept} times"
        )
    text += f"keeps up to {plan.most_slots} checkpoints in {'scratch' if plan.in_scratch else 'local'} memory"
    text += f", and replays {plan.chunk} iterations at a time" * (plan.chunk > 1)
    runs = 2 + (plan.chunk > 1) + (is_swept and not plan.swept)
    once, twice = (plan.chunk * comb(plan.most_slots + repeats, repeats) for repeats in (1, 2))
    text += ". It" if plan.slots == plan.most_slots else ". The launch's sizes decide how many; with all of them, it"
    text += f" runs the body {runs} times for up to {once:,} iterations"
    text += f", and {runs + 1 + bool(plan.swept)} times for up to {twice:,}"
    text += f". Up to {SHORT} iterations stay in registers, with no checkpoints" * plan.has_short_path
    return Remark("checkpoint", op.position, text, _remedy(plan))


def _remedy(plan: Plan) -> str:
    if unsliced := [x for x in plan.in_scratch if x not in plan.boxes and x.space == "global"]:
        return (
            f"every write to {_names(unsliced)} is logged. Keep the changing cells in variables, or give each thread a "
            "slice that it sweeps, as in `a[k, i]` with `i` a grid index"
        )
    if plan.in_scratch:
        return f"keep {_names(plan.in_scratch)} in variables or a local array of constant size while the loop runs"
    if plan.most_slots < _FEW_SLOTS and not isinstance(most_trips(plan.op), int):
        return "carry less from one iteration to the next, or launch the kernel once for each few iterations"
    return ""
