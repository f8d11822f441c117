"""Finds accesses to consecutive cells, such as a `vec3`'s, which SIMD code does best together."""

from __future__ import annotations

from collections.abc import Sequence

from kcc.back.cpu.memory import WIDEST_INTERLEAVE
from kcc.ir.fold import split_constant
from kcc.ir.nodes import Buffer, MemoryOp, Op


def is_next(earlier: Sequence[MemoryOp], op: MemoryOp) -> bool:
    """Whether `op` accesses the cell after those of `earlier`, and is a load or has the same opcode as they do."""
    root, first = split_constant(earlier[0].args[0])
    return op.code in ("load", earlier[0].code) and split_constant(op.args[0]) == (root, first + len(earlier))


def is_previous(later: Sequence[MemoryOp], op: MemoryOp) -> bool:
    """Whether the op is the same atomic as these, on the cell before them. An adjoint often goes backwards."""
    root, first = split_constant(later[0].args[0])
    return op.code == later[0].code != "store" and split_constant(op.args[0]) == (root, first - 1)


def adjoins(run: Sequence[MemoryOp], op: MemoryOp) -> bool:
    return is_next(run, op) or is_previous(run, op)


def load_runs(ops: Sequence[Op]) -> dict[Op, list[MemoryOp]]:
    """Runs of two or more loads of consecutive cells with no other access to the array between, keyed by first load."""
    runs: dict[Op, list[MemoryOp]] = {}
    growing: dict[Buffer, list[MemoryOp]] = {}
    for op in ops:
        if op.blocks:
            growing.clear()
        elif isinstance(op, MemoryOp) and op.buffer.space != "local":
            run = growing.pop(op.buffer, [])
            if run and len(run) < WIDEST_INTERLEAVE and is_next(run, op):
                run.append(op)
                runs[run[0]] = growing[op.buffer] = run
            elif op.code == "load":
                growing[op.buffer] = [op]
    return runs
