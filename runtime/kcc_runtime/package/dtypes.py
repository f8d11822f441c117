"""kcc's types as NumPy dtypes, and the dtypes of their gradients."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from kcc_runtime.errors import Error

DType = np.dtype[Any]
Path = tuple[str, ...]
"""The names that lead from a struct to one of its arrays of scalars. It is empty for a scalar."""

_NUMPY_NAMES = {"bool": "bool", "bf16": "bfloat16"} | {
    f"{kind[0]}{bits}": f"{kind}{bits}"
    for kind, widths in (("int", (8, 16, 32, 64)), ("uint", (8, 16, 32, 64)), ("float", (16, 32, 64)))
    for bits in widths
}
SCALARS = {name: 1 if name == "bool" else int(name.lstrip("bfiu")) // 8 for name in _NUMPY_NAMES}
"""Each scalar type's size in bytes."""


@cache
def scalar_dtype(name: str) -> DType:
    if name != "bf16":
        return np.dtype(_NUMPY_NAMES[name])
    try:
        from ml_dtypes import bfloat16
    except ImportError:
        raise Error("bf16 needs the ml_dtypes package: pip install ml_dtypes") from None
    dtype: DType = np.dtype(bfloat16)
    return dtype


def scalar_name(dtype: DType) -> str:
    return next(name for name, theirs in _NUMPY_NAMES.items() if theirs == dtype.name)


@cache
def leaves(dtype: DType) -> tuple[tuple[Path, DType], ...]:
    """The path and scalar type of each array of scalars that `dtype` is made of."""
    if dtype.names is None:
        return (((), dtype),)
    return tuple(((name, *path), scalar) for name in dtype.names for path, scalar in leaves(dtype[name].base))


@cache
def is_float(scalar: DType) -> bool:
    return scalar.kind == "f" or scalar.name == "bfloat16"


@cache
def float_paths(dtype: DType) -> tuple[Path, ...]:
    """The parts of `dtype` that carry a gradient."""
    return tuple(path for path, scalar in leaves(dtype) if is_float(scalar))


@cache
def alignment(dtype: DType) -> int:
    return max((scalar.itemsize for _, scalar in leaves(dtype)), default=1)


@cache
def gradient_dtype(dtype: DType) -> DType:
    """The same, with `f32` in place of `f16` and `bf16`."""
    if not any(is_float(scalar) and scalar.itemsize == 2 for _, scalar in leaves(dtype)):
        return dtype
    if dtype.names is None:
        return np.dtype(np.float32)
    return np.dtype([(name, gradient_dtype(dtype[name].base), dtype[name].shape) for name in dtype.names], align=True)


def checked_dtype(wanted: DTypeLike) -> DType:
    """A dtype that an `Array` can have. kcc's own names for scalars, where NumPy has no such name, work too."""
    own_name = isinstance(wanted, str) and wanted in SCALARS.keys() - {"i8", "u8"}
    dtype = scalar_dtype(str(wanted)) if own_name else np.dtype(wanted)
    if not _is_supported(dtype):
        raise TypeError(
            f"kcc has no arrays of {dtype}: use bool, an integer or a float of up to 64 bits in native byte order, "
            "or a struct of those"
        )
    return dtype


@cache
def _is_supported(dtype: DType) -> bool:
    scalars = [scalar for _, scalar in leaves(dtype.base)]
    return dtype.itemsize > 0 and all(scalar.isnative and scalar.name in _NUMPY_NAMES.values() for scalar in scalars)
