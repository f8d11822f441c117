"""Finds the indices that slide a short window along an axis of the grid, as `i + u - 1` does in a convolution.

Several grid points then reach each cell. Iterating over the cells and solving for `i` turns the scatter into a sum.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kcc.analysis.contractions import Dependence, is_short
from kcc.analysis.counters import Affine, Counter, affine
from kcc.analysis.ranges import Ranges
from kcc.ir import expr
from kcc.ir.nodes import Kernel, MemoryOp

_WIDEST = 16
"""The widest window. A cell sums over all of a window, even where few of its taps fall on the grid."""


@dataclass(frozen=True)
class Window:
    cells: Counter
    """A counter over the cells that the window reaches. Its value is the array index."""
    index: Affine
    sliding: Counter
    """The counter that slides the window. Its coefficient in the index is 1 or -1."""


def find_windows(
    op: MemoryOp, counters: Sequence[Counter], ranges: Ranges, dependence: Dependence, kernel: Kernel
) -> Iterator[Window]:
    """The sliding windows among an access's indices. `ranges` must hold the facts in force at the access."""
    for index, extent, stop in zip(op.indices, ranges.extents(op.buffer), op.buffer.shape, strict=True):
        form = affine(index, {each.value: each for each in counters}, ranges, kernel)
        long = [x for x in form.factors if not (isinstance(x.length, int) and x.length <= _WIDEST)] if form else []
        if not form or len(form.factors) < 2 or len(long) > 1 or index.type is not kernel.index:
            continue
        sliding = long[0] if long else next(x for x in counters if x in form.factors)
        is_shared = sum(sliding.value in dependence.counters(other) for other in op.indices) > 1
        if abs(form.factors[sliding]) != 1 or is_shared or is_short(sliding.length) or not _overlaps(form, sliding):
            continue
        low, high = form.span()
        if ranges.within(index, extent):
            low, high = expr.combine("max", low, 0), expr.combine("min", high, stop)
        yield Window(Counter(index, low, high), form, sliding)


def _overlaps(form: Affine, sliding: Counter) -> bool:
    """Whether the windows overlap, which the row and column of a flattened index do not."""
    return not isinstance(sliding.length, int) or all(abs(x) < sliding.length for x in form.factors.values())
