"""NumPy's ways to make one view of another without a copy."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from kcc_runtime.memory.view import ArrayView, Shape, c_strides


def as_shape(shape: int | Sequence[int]) -> Shape:
    extents: Any = shape if np.iterable(shape) else (shape,)
    return tuple(map(operator.index, extents))


def select(view: ArrayView, key: object) -> ArrayView:
    """`view[key]`, for integers, slices, `None`, `...` and a struct member's name."""
    layout = view.layout
    if isinstance(key, str):
        if key not in (layout.dtype.names or ()):
            raise KeyError(f"an array of {layout.dtype} has no member '{key}'")
        return view.member((key,))
    parts = key if isinstance(key, tuple) else (key,)
    ellipses = sum(part is ... for part in parts)
    spare = len(layout.shape) - sum(part is not None for part in parts) + ellipses
    if spare < 0 or ellipses > 1:
        raise IndexError(f"too many indices for an array of shape {layout.shape}")
    axes = iter(zip(layout.shape, layout.strides, strict=True))
    kept: list[tuple[int, int]] = []
    shift = 0
    for part in parts:
        if part is None:
            kept.append((1, 0))
        elif part is ...:
            kept += (next(axes) for _ in range(spare))
        elif isinstance(part, slice):
            extent, stride = next(axes)
            picked = range(extent)[part]
            kept.append((len(picked), stride * (picked.step if len(picked) > 1 else 1)))
            shift += stride * picked.start if picked else 0
        else:
            extent, stride = next(axes)
            shift += stride * _position(part, extent)
    kept += axes
    return view.restrided(tuple(extent for extent, _ in kept), tuple(stride for _, stride in kept), shift)


def _position(part: Any, extent: int) -> int:
    try:
        index = operator.index(None if isinstance(part, bool) else part)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(
            f"an Array is indexed by integers, slices, None and ..., not by {type(part).__name__}: "
            "for a list of indices, pass x.indexed(rows) to an `indexed` parameter"
        ) from None
    if not -extent <= index < extent:
        raise IndexError(f"index {index} is out of range for an axis of length {extent}")
    return index % extent


def transpose(view: ArrayView, axes: Shape) -> ArrayView:
    layout = view.layout
    rank = len(layout.shape)
    order = normalize_axis_tuple(axes, rank) if axes else range(rank)[::-1]
    if len(order) != rank:
        raise ValueError(f"the axes {axes} do not match an array of shape {layout.shape}")
    return view.restrided(tuple(layout.shape[axis] for axis in order), tuple(layout.strides[axis] for axis in order))


def reshape(view: ArrayView, wanted: Shape) -> ArrayView:
    layout = view.layout
    known = prod(extent for extent in wanted if extent != -1)
    shape = tuple(layout.size // known if extent == -1 and known else extent for extent in wanted)
    if wanted.count(-1) > 1 or min(shape, default=0) < 0 or prod(shape) != layout.size:
        raise ValueError(f"cannot reshape an array of shape {layout.shape} to {wanted}")
    if layout.contiguous:
        return view.restrided(shape, c_strides(shape, layout.dtype))

    # From the last axis on, each new axis takes its share of a run of evenly spaced elements.
    old = [axis for axis in zip(layout.shape, layout.strides, strict=True) if axis[0] > 1]
    strides: list[int] = []
    run, stride = 1, layout.dtype.itemsize
    for extent in reversed(shape):
        while run % extent:
            more, more_stride = old.pop()
            if run > 1 and more_stride != run * stride:
                raise ValueError(f"this view cannot have shape {shape} without a copy: use x.copy().reshape(...)")
            run, stride = run * more, more_stride if run == 1 else stride
        strides.append(stride)
        run, stride = run // extent, stride * extent
    return view.restrided(shape, tuple(reversed(strides)))
