"""Runs the threads of one group, and does the ops for which they wait for each other."""

from __future__ import annotations

from collections.abc import Sequence

from kcc.ir.interpret.state import InterpreterError, State
from kcc.ir.interpret.thread import Code, Registers
from kcc.ir.interpret.units import run_unit_op
from kcc.ir.nodes import Op, TileOp
from kcc.ir.ops import GROUP_COMBINES, SUBGROUP_OPS, UNIT_OPS, apply


def run_group(code: Code, group: Sequence[Registers], turns: Sequence[int], subgroup_size: int, state: State) -> None:
    """Runs each thread up to its next group op, does that op for all of them, and goes on."""
    threads = [code.start(registers) for registers in group]
    subgroups: dict[int, list[int]] = {}
    for thread in turns:
        subgroups.setdefault(thread // subgroup_size, []).append(thread)

    def advance(number: int) -> set[Op | None]:
        """Runs one subgroup until it ends or reaches an op for the whole group. Returns where its threads stopped."""
        while True:
            reached = set()
            for state.thread in subgroups[number]:
                reached.add(next(threads[state.thread], None))
            op = next(iter(reached))
            if len(reached) > 1 or op is None or not (op.code in SUBGROUP_OPS or op.code in UNIT_OPS):
                return reached
            lanes = group[number * subgroup_size : (number + 1) * subgroup_size]
            _unit_op(op, code, lanes, state, number) if isinstance(op, TileOp) else _subgroup_op(op, code, lanes)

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


def _unit_op(op: TileOp, code: Code, lanes: Sequence[Registers], state: State, warp: int) -> None:
    args, results = ([code.slots[value] for value in values] for values in (op.args, op.results))
    found = run_unit_op(op, state, warp, [[registers[slot] for slot in args] for registers in lanes])
    for registers, values in zip(lanes, found, strict=True):
        for slot, value in zip(results, values, strict=True):
            registers[slot] = value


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
