"""How small a float can be, as far as sums of squares and constants tell."""

from __future__ import annotations

from kcc.ir.nodes import Const, Value

_SMALLEST_NORMAL = 2.0**-126
_DEPTH = 12


def is_never_subnormal(value: Value) -> bool:
    floor = _floor(value, _DEPTH)
    return floor is not None and floor >= _SMALLEST_NORMAL


def _floor(value: Value, depth: int) -> float | None:
    """A non-negative lower bound on the value, if one is known. The value may still be NaN."""
    if isinstance(value, Const):
        return value.value if value.value >= 0 else None
    op = value.op
    if op is None or not depth:
        return None
    is_square = op.code in ("mul", "mad") and op.args[0] is op.args[1]
    if op.code == "abs" or (is_square and op.code == "mul"):
        return 0
    terms = op.args[2:] if is_square else op.args if op.code == "add" else ()
    floors = [floor for term in terms if (floor := _floor(term, depth - 1)) is not None]
    return max(floors) if terms and len(floors) == len(terms) else None
