"""The math functions, written in `.k` so that no target needs a library of its own.

Each algorithm is written once, for a type called `real`. Its `import "format.k"` is looked up in the `f32` or the `f64`
folder, which also holds the polynomials and the few pieces that differ. `docs/math.md` gives the methods.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kcc.front import load_functions
from kcc.ir.builder import Builder
from kcc.ir.nodes import Function, Value
from kcc.ir.types import Type

__all__ = ["expand"]

_FOLDER = Path(__file__).parent


class _Routine(NamedTuple):
    file: str
    function: str
    result: int = 0


# Two ops that call one function share its work, since equal calls are merged before they are inlined.
_ROUTINES = {
    "sin": _Routine("trig.k", "sin_cos"),
    "cos": _Routine("trig.k", "sin_cos", 1),
    "sinh": _Routine("hyperbolic.k", "sinh_cosh"),
    "cosh": _Routine("hyperbolic.k", "sinh_cosh", 1),
    "tanh": _Routine("hyperbolic.k", "tanh_sech2"),
    "sech2": _Routine("hyperbolic.k", "tanh_sech2", 1),
    "sigmoid": _Routine("logistic.k", "sigmoid_and_slope"),
    "sigmoid_slope": _Routine("logistic.k", "sigmoid_and_slope", 1),
} | {
    code: _Routine(file, f"{code}_of")
    for file, codes in {
        "trig.k": ("tan",),
        "arc.k": ("asin", "acos", "atan", "atan2"),
        "exp.k": ("exp", "exp2", "expm1"),
        "log.k": ("log", "log2", "log10", "log1p"),
        "area.k": ("asinh", "acosh", "atanh"),
        "logistic.k": ("softplus",),
        "special.k": ("cbrt", "erfc", "lgamma"),
        "pow.k": ("pow",),
        "hyperbolic.k": ("erf",),
        "fmod.k": ("fmod",),
        "{type}/fma.k": ("fma",),
    }.items()
    for code in codes
}


def expand(builder: Builder, code: str, args: Sequence[Value]) -> Value:
    """Emits a call that computes a `library` op, or `fma` for a machine that has no such instruction."""
    routine = _ROUTINES[code]
    return builder.call(_functions(routine.file, args[0].type)[routine.function], args)[routine.result]


@cache
def _functions(file: str, type: Type) -> Mapping[str, Function]:
    return load_functions(_FOLDER / file.format(type=type), include=[_FOLDER / type.name, _FOLDER])
