"""What an array's `repr` shows. Of a large array, only the corners leave the device."""

from __future__ import annotations

import numpy as np

from kcc_runtime.launch import transfer
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.package.dtypes import DType


def contents_text(view: ArrayView, prefix: str) -> str:
    layout, options = view.layout, np.get_printoptions()
    if layout.size <= options["threshold"]:
        return np.array2string(transfer.read(view), separator=", ", prefix=prefix)
    # A long axis becomes its two ends, each with one element more than NumPy prints, so that it puts dots between.
    end = options["edgeitems"] + 1
    shape, strides, joined = [], [], []
    for extent, stride in zip(layout.shape, layout.strides, strict=True):
        is_long = extent > 2 * end
        shape += [2, end] if is_long else [extent]
        strides += [(extent - end) * stride, stride] if is_long else [stride]
        joined.append(2 * end if is_long else extent)
    corners = transfer.read(view.restrided(tuple(shape), tuple(strides))).reshape(joined)
    return np.array2string(corners, separator=", ", prefix=prefix, threshold=0)


def dtype_text(dtype: DType) -> str:
    if dtype.names is None:
        return str(dtype)
    members = (f"{name}: {dtype_text(dtype[name].base)}{list(dtype[name].shape) or ''}" for name in dtype.names)
    return f"{{{', '.join(members)}}}"
