"""Conversions and reductions of views, where they lie. They round as a kernel does, on every device."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import prod

import numpy as np

from kcc_runtime.launch import support, transfer
from kcc_runtime.launch.transfer import Host
from kcc_runtime.memory import slicing
from kcc_runtime.memory.view import ArrayView, allocate
from kcc_runtime.package.dtypes import DType, gradient_dtype, is_float

_FAN_IN = 32
_UFUNCS: dict[str, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}


def converted(source: ArrayView, dtype: DType, saturates: bool = False) -> ArrayView:
    """`source` itself, if it has that dtype."""
    if source.layout.dtype == dtype:
        return source
    convert(target := allocate(source.layout.device, dtype, source.layout.shape), source, saturates)
    return target


def convert(target: ArrayView, source: ArrayView, saturates: bool = False) -> None:
    """`target` is contiguous. An integer that does not fit it wraps, unless it `saturates`."""
    if source.layout.in_host_memory:
        transfer.on_host(partial(_convert, saturates), target, source)
    elif source.layout.size:
        support.convert(target, _dense(source), np.iinfo(target.layout.dtype).max if saturates else 0)


def _convert(saturates: bool, target: Host, source: Host) -> None:
    with np.errstate(all="ignore"):
        if saturates:
            new, old = np.iinfo(target.dtype), np.iinfo(source.dtype)
            target[...] = source.clip(max(new.min, old.min), min(new.max, old.max))
        elif target.dtype.kind in "iu" and is_float(source.dtype):
            limits, wide = np.iinfo(target.dtype), np.nan_to_num(source.astype(np.float64))
            target[...] = wide.clip(limits.min, None)
            target[wide >= limits.max] = limits.max
        else:
            target[...] = source.astype(gradient_dtype(source.dtype), copy=False)


def wide_dtype(dtype: DType) -> DType:
    """What a reduction works in."""
    return gradient_dtype(dtype) if is_float(dtype) else np.dtype(np.uint64 if dtype.kind == "u" else np.int64)


def reduce(operation: str, target: ArrayView, source: ArrayView, axes: Sequence[int]) -> None:
    """`target` has the source's shape, but for 1 on these axes, which are in order."""
    device, shape, wide = source.layout.device, source.layout.shape, wide_dtype(source.layout.dtype)
    if not source.layout.size:
        transfer.clear(target)
    elif source.layout.in_host_memory:
        transfer.on_host(partial(_reduce, operation, tuple(axes)), target, source)
    else:
        first = axes[0] if axes else 0
        later = [axis for axis in range(first, len(shape)) if axis not in axes]
        source = _dense(converted(slicing.transpose(source, (*range(first), *axes, *later)), wide))
        outer, length, inner = prod(shape[:first]), prod(shape[axis] for axis in axes), prod(shape[x] for x in later)
        source = slicing.reshape(source, (outer, length, inner))
        while length > 1:
            parts = allocate(device, wide, (outer, length := -(-length // _FAN_IN), inner))
            support.reduce(operation, parts, source)
            source = parts
        transfer.copy(target, slicing.reshape(converted(source, target.layout.dtype), target.layout.shape))


def _reduce(operation: str, axes: tuple[int, ...], target: Host, source: Host) -> None:
    # NumPy sums in order along any axis but the last, which in `f32` would lose much of a long sum.
    wide = np.float64 if is_float(source.dtype) else wide_dtype(source.dtype)
    with np.errstate(all="ignore"):
        target[...] = _UFUNCS[operation].reduce(source, axes, wide, keepdims=True)


def _dense(view: ArrayView) -> ArrayView:
    return view if view.layout.contiguous and view.layout.aligned else transfer.duplicate(view, view.layout.device)
