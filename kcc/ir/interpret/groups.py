"""Runs the threads of one group, and does the ops for which they wait for each other."""

from __future__ import annotations

from collections.abc import Sequence

from kcc.ir.interpret.state import InterpreterError, State
from kcc.ir.interpret.thread import Code, Registers
from kcc.ir.nodes import Op
from kcc.ir.ops import GROUP_COMBINES, SUBGROUP_OPS, apply


def run_group(code: Code, group: Sequence[Registers], turns: Sequence[int], subgroup_size: int, state: State) -> None:
    """Runs each thread up to its next group op, does that op for all of them, and goes on."""
    threads = [code.start(registers) for registers in group]
    subgroups: dict[int, list[int]] = {}
    for thread in turns:
        subgroups.setdefault(thread // subgroup_size, []).append(thread)

    def advance(number: int) -> set[Op | None]:
        """Up to the ops that involve the whole group."""
        while True:
            reached = set()
            for state.thread in subgroups[number]:
                reached.add(next(threads[state.thread], None))
            op = next(iter(reached))
            if len(reached) > 1 or op is None or op.code not in SUBGROUP_OPS:
                return reached
            _subgroup_op(op, code, group[number * subgroup_size : (number + 1) * subgroup_size])

    while True:
        reached = set().union(*map(advance, subgroups))
        if len(reached) > 1:
            raise InterpreterError("the threads of a group did not reach a barrier or a group function together")
        if (op := reached.pop()) is None:
            break
        if op.code == "barrier":
            state.phase += 1
        else:
            _group_function(op, code, group)
    if state.counts:
        state.counts.end_group()


def _subgroup_op(op: Op, code: Code, lanes: Sequence[Registers]) -> None:
    offered = [registers[code.slots[op.args[0]]] for registers in lanes]
    for registers in lanes:
        found = any(offered) if op.code == "any" else offered[registers[code.slots[op.args[1]]] % len(lanes)]
        registers[code.slots[op.result]] = found


def _group_function(op: Op, code: Code, group: Sequence[Registers]) -> None:
    type, source, target = op.result.type, code.slots[op.args[0]], code.slots[op.result]
    totals = [group[0][source]]
    for registers in group[1:]:
        totals.append(apply(GROUP_COMBINES[op.code], type, type, totals[-1], registers[source]))
    for registers, total in zip(group, totals, strict=True):
        registers[target] = total if op.code == "group_scan" else totals[-1]
