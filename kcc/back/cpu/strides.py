"""How an integer steps from one lane to the next, which is what turns a gather into one vector load.

A value whose stride is certain is kept as the scalar in lane 0, so its arithmetic is scalar and its address is at hand.
Where the stride is only likely, as after the `select` that wraps a negative index, the value is a vector, and an access
tests it at run time.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kcc.ir.nodes import Const, Op, Value


@dataclass(frozen=True)
class Stride:
    step: int
    certain: bool = True
    aligned: bool = False
    """The step is 1, and lane 0 holds a multiple of the number of lanes."""
    unwrapped: bool = False
    """It does not wrap around between lane 0 and an active lane, so it keeps its step when widened."""


UNIFORM = Stride(0)


def result_stride(op: Op, strides: Sequence[Stride | None], lanes: int, likely: Mapping[Value, int]) -> Stride | None:
    """The stride of a pure op's result, from its operands'. `likely` holds what some uniform values usually are."""
    if all(stride == UNIFORM for stride in strides):
        return UNIFORM
    if not op.result.type.is_integer or not op.args[-1].type.is_integer:
        return None
    known = [stride for stride in strides[op.code == "select" :] if stride]
    if len(known) < len(strides[op.code == "select" :]):
        return None
    x, y, certain = known[0], known[-1], all(stride.certain for stride in known)
    constant = int(op.args[-1].value) if isinstance(op.args[-1], Const) else None
    half = 1 << op.result.type.bits - 1

    def stepping(step: int, holds: bool = True) -> Stride:
        return Stride((step + half) % (2 * half) - half, certain and holds)

    match op.code:
        case "add":
            return stepping(x.step + y.step)
        case "sub":
            return stepping(x.step - y.step)
        case "neg" | "not":
            return stepping(-x.step)
        case "mul":
            for factor, other in ((op.args[1], x), (op.args[0], y)):
                if isinstance(factor, Const):
                    return stepping(other.step * int(factor.value))
                if factor in likely:
                    return stepping(other.step * likely[factor], holds=False)
        case "shl_within" if constant is not None:
            return stepping(x.step << constant % op.result.type.bits)
        case "convert" | "bitcast":
            source, target = op.args[0].type, op.result.type
            if x.unwrapped and target.bits >= source.bits and (x.aligned or source.kind == target.kind):
                return x
            return stepping(x.step, x.unwrapped or target.bits <= source.bits)
        case "select" if x.step == y.step:
            return stepping(x.step, strides[0] == UNIFORM)
        case "select" | "min" | "max" if UNIFORM in (x, y):
            return stepping(x.step + y.step, holds=False)
        case "udiv" | "urem" | "shr_within" | "and" if x.aligned and constant is not None and constant >= 0:
            divisor = {"shr_within": 1 << constant % op.result.type.bits, "and": constant + 1}.get(op.code, constant)
            if divisor and divisor % lanes == 0:
                return UNIFORM if op.code in ("udiv", "shr_within") else x
    return None


def keeps_stride(param: Value, following: Value) -> Value | None:
    """The value that each iteration adds to or subtracts from a carried integer, or None for any other update."""
    op = following.op
    if op and param.type.is_integer and op.code in ("add", "sub") and op.args[0] is param:
        return op.args[1]
    return None
