"""The language's arithmetic on Python numbers, for scripts. Each result is a value that its type holds exactly."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from ctypes import c_float
from typing import Any

import numpy as np

from kcc_runtime.package.dtypes import SCALARS, scalar_dtype

Function = Callable[..., Any]


def _rounding(function: Callable[[float], int]) -> Function:
    return lambda x: math.copysign(function(x), x) if math.isfinite(x) else x


_EXACT: dict[str, Function] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "abs": abs,
    "isnan": math.isnan,
    "copysign": math.copysign,
    "min": lambda a, b: b if b < a or a != a else a,
    "max": lambda a, b: b if b > a or a != a else a,
    "mod": lambda a, b: b and a % b,
    "select": lambda condition, a, b: a if condition else b,
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "round": _rounding(round),
    "trunc": _rounding(math.trunc),
}
_ROUNDED: dict[str, Function] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "floordiv": lambda a, b: b and a // b,
    "div": lambda a, b: a / b if b else a * math.copysign(math.inf, b),
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
}


def coercion(type: str) -> Function:
    """Wraps an integer, or rounds a float."""
    if type[0] not in "iu":
        return {"bool": bool, "f64": float}.get(type) or (lambda x: c_float(x).value)
    mask = (1 << 8 * SCALARS[type]) - 1
    half = (mask + 1) // 2 * (type[0] == "i")
    return lambda x: (x + half & mask) - half


def from_bits(type: str, bits: int) -> Any:
    return np.array(bits, f"u{SCALARS[type]}").view(scalar_dtype(type)).item()


def operation(op: str, operand: str, result: str) -> Function:
    """For operands and a result of these types."""
    if op in _EXACT:
        return _EXACT[op]
    coerce = coercion(result)
    if function := _ROUNDED.get(op) or _on_bits(op, operand):
        return lambda *operands: coerce(function(*operands))
    if op == "saturate":
        limits = np.iinfo(scalar_dtype(result))
        return lambda x: 0 if x != x else int(min(max(x, limits.min), limits.max))
    if op == "bitcast":
        return lambda x: np.array(x, scalar_dtype(operand)).view(scalar_dtype(result)).item()
    if result == "f32" and operand in ("i64", "u64"):  # through a double it would round twice
        return lambda x: np.array(x, scalar_dtype(operand)).astype(np.float32).item()
    return coerce


def _on_bits(op: str, type: str) -> Function | None:
    width = 8 * SCALARS[type]
    functions: dict[str, Function] = {
        "not": operator.not_ if type == "bool" else operator.invert,
        "shl": lambda x, count: x << count if 0 <= count < width else 0,
        "shr": lambda x, count: x >> (count if 0 <= count < width else width),
        "popcount": lambda x: (x % (1 << width)).bit_count(),
        "clz": lambda x: width - (x % (1 << width)).bit_length(),
    }
    return functions.get(op)
