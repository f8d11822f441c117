"""Whether a kernel's points run as SIMD lanes, along which axis, and how many at a time."""

from __future__ import annotations

from kcc.analysis.divergence import find_divergence
from kcc.analysis.effects import accesses
from kcc.analysis.lists import walks_a_list
from kcc.back.cpu.isa import Isa
from kcc.ir.nodes import Axis, Kernel, LoopOp, input_value
from kcc.ir.types import F32, F64

_SHORT_AXIS = 4
_SMALL = 400
_ARITHMETIC = frozenset({"add", "sub", "mul", "mad", "fma", "div", "sqrt"})


def constant_extent(axis: Axis) -> int | None:
    return axis.stop - axis.start if isinstance(axis.start, int) and isinstance(axis.stop, int) else None


def lane_axis(kernel: Kernel) -> int:
    """The last axis that is not known to be short, or -1 if the grid's points are not the lanes."""
    long = [
        number for number, axis in enumerate(kernel.grid) if (constant_extent(axis) or _SHORT_AXIS + 1) > _SHORT_AXIS
    ]
    return long[-1] if long and not kernel.threads and not _mostly_walks_lists(kernel, long[-1]) else -1


def lane_count(kernel: Kernel, isa: Isa, axis: int) -> int:
    """The vector width: two registers if that hides the latency of a loop-carried `f32`, or of overlapping adds."""
    ops = list(kernel.body.walk())
    recurs = any(isinstance(op, LoopOp) and any(value.type is F32 for value in op.carried) for op in ops)
    is_narrow = not any(result.type is F64 for op in ops for result in op.results)
    is_small = len(ops) <= _SMALL and isa.lanes <= 8
    return isa.lanes * (2 if (recurs and is_narrow) or (is_small and _adds_overlap(kernel, axis)) else 1)


def _adds_overlap(kernel: Kernel, axis: int) -> bool:
    """Whether adds to one array may overlap, as in a stencil's adjoint. An add in a loop counts as two.

    A load that partly overlaps a recent store stalls. With two registers, both share one stall.
    """
    blocks = [kernel.body, *(op.body for op in kernel.body.walk() if isinstance(op, LoopOp))]
    adds = [op for block in blocks for op in accesses(block) if op.code == "atomic_add" and op.buffer.space == "global"]
    if len(adds) < 2:
        return False
    moving = input_value(kernel.index, "grid", axis)
    along = find_divergence(kernel.body, lambda value: value is moving)
    loaded = find_divergence(kernel.body, lambda _: False, lambda _: True)
    regular = [op.buffer for op in adds if along.varies(op.args[0]) and not loaded.varies(op.args[0])]
    return len(set(regular)) < len(regular)


def _mostly_walks_lists(kernel: Kernel, axis: int) -> bool:
    """Whether gathers in loops over per-lane lists outnumber the float ops. Vectorising then loses, since the lanes
    with short lists also wait for the longest."""
    moving = input_value(kernel.index, "grid", axis)
    divergence, ops = find_divergence(kernel.body, lambda value: value is moving), list(kernel.body.walk())
    inside = {op for loop in ops if walks_a_list(loop, divergence) for op in accesses(loop.blocks[0])}
    gathers = sum(op.buffer.space == "global" and divergence.varies(op.args[0]) for op in inside if op.args)
    return gathers > sum(op.code in _ARITHMETIC and op.result.type.is_float for op in ops)
