"""Whether views share a cell. The answer is exact, so `x[::2]` and `x[1::2]` do not, though their spans do."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from kcc_runtime.memory.view import ArrayView, Layout, Shape, at_address

# The exact question is NP-hard. Strides that take more work than this are made on purpose, and count as overlapping.
_MOST_WORK = 1 << 22


def overlap(first: ArrayView, second: ArrayView) -> bool:
    a, b, shift = first.layout, second.layout, second.address - first.address
    if not (a.low < shift + b.high and shift + b.low < a.high and a.size and b.size):
        return False
    return (a.solid and b.solid) or _layouts_meet(a, b, shift)


@lru_cache(maxsize=1 << 15)
def _layouts_meet(a: Layout, b: Layout, shift: int) -> bool:
    return _meet((a.shape, a.strides, a.dtype.itemsize), (b.shape, b.strides, b.dtype.itemsize), shift)


def _meet(a: tuple[Shape, Shape, int], b: tuple[Shape, Shape, int], shift: int) -> bool:
    """NumPy solves this from the geometry alone: nothing is read at the made-up addresses."""
    base = 1 << 60
    most_work: Any = _MOST_WORK  # the stubs of some NumPy versions allow only -1 and 0
    try:
        return np.shares_memory(at_address(base, *a), at_address(base + shift, *b), most_work)
    except np.exceptions.TooHardError:
        return True


def overlaps_itself(layout: Layout) -> bool:
    return not layout.nested and _tangled(layout)


@lru_cache(maxsize=1024)
def _tangled(layout: Layout) -> bool:
    """If two elements overlap, so does a shifted pair with one at index 0 of the first axis on which they differ."""
    for axis, extent in enumerate(layout.shape):
        rest, strides, size = layout.shape[axis + 1 :], layout.strides[axis:], layout.dtype.itemsize
        if extent > 1 and _meet(((1, *rest), strides, size), ((extent - 1, *rest), strides, size), strides[0]):
            return True
    return False


def apart(views: Sequence[ArrayView]) -> bool:
    """A quick, conservative test that no two views overlap: each has its own allocation."""
    return len({view.storage for view in views if not view.layout.borrowed}) == len(views)


def overlapping_pairs(views: Sequence[ArrayView], written: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """Yields the indices, lower first, of each pair of views that share a cell and of which at least one is written."""
    open_views: dict[bool, list[int]] = {False: [], True: []}
    for place in sorted(range(len(views)), key=lambda place: views[place].low):
        view, low = views[place], views[place].low
        for kind in (True, False) if written[place] else (True,):
            open_views[kind] = [other for other in open_views[kind] if views[other].high > low]
            for other in open_views[kind]:
                if overlap(views[other], view):
                    yield min(other, place), max(other, place)
        open_views[written[place]].append(place)


class Spans:
    """A set of byte ranges. A view counts as its whole span, gaps included."""

    def __init__(self) -> None:
        self._edges: list[int] = []
        """Sorted: where each run starts, and where it ends."""

    def add(self, view: ArrayView, inside: bool = True) -> None:
        layout, edges = view.layout, self._edges
        low, high = view.address + layout.low, view.address + layout.high
        start = bisect_right(edges, low)
        if layout.size and not (inside and start % 2 and high <= edges[start]):
            start, stop = bisect_left(edges, low), bisect_right(edges, high)
            edges[start:stop] = [low] * (start % 2 != inside) + [high] * (stop % 2 != inside)

    def remove(self, view: ArrayView) -> None:
        self.add(view, inside=False)

    def touches(self, view: ArrayView) -> bool:
        layout, edges = view.layout, self._edges
        start = bisect_right(edges, view.address + layout.low)
        is_met = start % 2 == 1 or (start < len(edges) and edges[start] < view.address + layout.high)
        return is_met and layout.size > 0

    def covers(self, view: ArrayView) -> bool:
        start = bisect_right(self._edges, view.low)
        return start % 2 == 1 and view.high <= self._edges[start]
