"""Recognises loops over a list that differs for each grid point, such as a sparse row or a particle's neighbours."""

from __future__ import annotations

from kcc.analysis.chains import leaves
from kcc.analysis.divergence import Divergence
from kcc.ir.nodes import LoopOp, Op, Value


def walks_a_list(op: Op, divergence: Divergence) -> bool:
    """Whether it is a loop from a start that each point loads, so that neighbouring points reach far-apart cells."""
    return isinstance(op, LoopOp) and op.counted and divergence.varies(op.args[0]) and _is_loaded(op.args[0])


def _is_loaded(value: Value) -> bool:
    """A load that needs a guard comes out of an `if`."""
    return all(source.op and source.op.code in ("load", "if") for source in leaves(value, "convert"))
