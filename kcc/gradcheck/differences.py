"""Central differences, with a test of whether they can be trusted.

Five points along a line give first and second differences at two step sizes. On a smooth function the two slopes agree,
and the second difference scales with the square of the step. A kink, a jump, chaos or rounding noise breaks one of
these.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kcc.ir.interpret.launch import Array

_STEPS = (1e-6, 1e-4, 1e-8)
_ROUNDING = 10 * float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["agrees", "differs", "unsure"]
    slope: float = math.nan
    error: float = math.nan
    """The gap between the claim and the slope beyond rounding, relative to the larger. Infinite for a claim of NaN."""


def judge(
    outputs: Callable[[float], Array], centre: Array, weights: Array, claimed: float, tolerance: float
) -> Verdict:
    """Whether `weights @ outputs(distance)` has the claimed slope at 0, where the outputs are `centre`.

    Agreement at one step is enough. To differ takes two steps, at both of which the differences have settled.
    """
    kept = weights != 0
    weights, centre = weights[kept], centre[kept]
    sizes = np.abs(weights * centre)
    refutations: list[Verdict] = []
    for step in _STEPS:
        changes = [outputs(offset * step)[kept] - centre for offset in (-1, 1)]
        if not np.isfinite(changes).all():
            continue
        left, right = (float(change @ weights) / step for change in changes)
        # A gradient that should cancel to zero leaves a residue, even if no output moved.
        noise = _ROUNDING * float(sizes[np.any(changes, axis=0)].sum() / step + 1e3 * sizes.max(initial=0))
        slope = (right - left) / 2
        if (error := _error(claimed, slope, noise)) <= tolerance:
            # Enough noise makes anything agree, so a noisy step cannot overrule an earlier refutation.
            if not refutations or noise < abs(claimed - refutations[0].slope) / 10:
                return Verdict("agrees", slope, error)
            continue
        with np.errstate(invalid="ignore"):
            near_left, near_right = (
                float((outputs(half * step)[kept] - centre) @ weights) / step for half in (-0.5, 0.5)
            )
        doubt = abs(slope - (near_right - near_left)) + abs(4 * (near_right + near_left) - (right + left))
        # An output that did not move may only have rounded its change away.
        hidden = _ROUNDING * float(sizes.sum()) / step
        if doubt <= 0.01 * abs(slope) + noise and not abs(claimed - slope) <= 10 * doubt + hidden:
            refutations.append(Verdict("differs", slope, error))
        if len(refutations) == 2:
            return refutations[0]
    return Verdict("unsure")


def _error(claimed: float, slope: float, noise: float) -> float:
    if not math.isfinite(claimed):
        return math.inf
    gap = abs(claimed - slope) - noise
    return gap / max(abs(claimed), abs(slope)) if gap > 0 else 0.0
