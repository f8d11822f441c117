"""An array seen through one list of indices for each axis, as `numpy.ix_` gives. The kernel does the looking up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kcc_runtime.device import Device
from kcc_runtime.launch import numeric, transfer
from kcc_runtime.memory.view import ArrayView, Shape
from kcc_runtime.package.dtypes import DType

if TYPE_CHECKING:
    from kcc_runtime.arrays.base import Array

Indices: TypeAlias = "Array | NDArray[Any] | None"


class Indexed:
    """What `Array.indexed` gives. Indices in an `Array` are read at each launch; any others were copied."""

    def __init__(self, base: Array, indices: Sequence[Array | ArrayLike | None]) -> None:
        if len(indices) > base.ndim:
            raise ValueError(f"{len(indices)} lists of indices are too many for an array of shape {base.shape}")
        self.base = base
        given = [_checked(each, base, axis) for axis, each in enumerate(indices)]
        self.indices: tuple[Indices, ...] = (*given, *[None] * (base.ndim - len(given)))
        self._uploaded: dict[tuple[int, DType], ArrayView] = {}

    @property
    def shape(self) -> Shape:
        pairs = zip(self.indices, self.base.shape, strict=True)
        return tuple(extent if indices is None else len(indices) for indices, extent in pairs)

    @property
    def dtype(self) -> DType:
        return self.base.dtype

    @property
    def device(self) -> Device:
        return self.base.device

    @property
    def grad(self) -> Indexed | None:
        """The base's gradient, through the same indices."""
        grad = self.base.grad
        return None if grad is None else Indexed(grad, self.indices)

    def numpy(self) -> NDArray[Any]:
        """A copy of the elements that the indices pick."""
        return np.asarray(self.base.numpy()[np.ix_(*self._positions())])

    def __reduce__(self) -> tuple[Any, ...]:
        return Indexed, (self.base, self.indices)

    def __repr__(self) -> str:
        return f"Indexed(shape={self.shape}, base_shape={self.base.shape}, dtype={self.dtype}, device='{self.device}')"

    def _positions(self) -> list[NDArray[Any]]:
        pairs = zip(self.indices, self.base.shape, strict=True)
        return [np.arange(extent) if indices is None else np.asarray(indices) for indices, extent in pairs]

    def _addresses(self) -> NDArray[np.int64]:
        """The addresses of the selected elements, skipping indices that are out of range."""
        found = np.array([self.base._view.address], np.int64)
        for indices, extent, stride in zip(self._positions(), self.base.shape, self.base.strides, strict=True):
            inside = indices[(indices >= -extent) & (indices < extent)].astype(np.int64)
            found = np.add.outer(found, np.unique(inside % max(extent, 1)) * stride).ravel()
        return found

    def _index_view(self, axis: int, dtype: DType) -> ArrayView | None:
        indices = self.indices[axis]
        if indices is None:
            return None
        if not isinstance(indices, np.ndarray):  # one that does not fit stays out of range
            return numeric.converted(indices._view, dtype, saturates=True)
        if (axis, dtype) not in self._uploaded:
            limits = np.iinfo(dtype)
            for index in map(int, (indices.min(initial=0), indices.max(initial=0))):
                if not limits.min <= index <= limits.max:
                    raise IndexError(f"index {index} is out of range for axis {axis} of shape {self.base.shape}")
            self._uploaded[axis, dtype] = transfer.constant(self.device, indices.astype(dtype))
        return self._uploaded[axis, dtype]


def _checked(given: Array | ArrayLike | None, base: Array, axis: int) -> Indices:
    if given is None:
        return None
    if isinstance(given, slice):
        given = np.arange(base.shape[axis])[given]
    indices = given if isinstance(given, type(base)) else np.array(given)
    if not isinstance(indices, np.ndarray):
        if indices.device is not base.device:
            raise ValueError(f"the indices for axis {axis} are on '{indices.device}', and the array on '{base.device}'")
    elif indices.dtype == bool and indices.shape == (base.shape[axis],):
        indices = np.flatnonzero(indices)
    elif not indices.size:
        indices = indices.astype(np.int64)
    if indices.dtype.kind not in "iu":
        raise TypeError(f"the indices for axis {axis} must be integers, not {indices.dtype}")
    if indices.ndim != 1:
        raise ValueError(f"the indices for axis {axis} must have one axis, not shape {indices.shape}")
    return indices


def share_a_cell(first: Indexed, second: Indexed) -> bool:
    """This waits for any indices that are on the device."""
    ours, theirs = np.sort(first._addresses()), second._addresses()
    after = np.searchsorted(ours, theirs - first.dtype.itemsize, "right")
    return bool(np.any(after < np.searchsorted(ours, theirs + second.dtype.itemsize, "left")))


def same_indices(first: Indexed, second: Indexed) -> bool:
    return first.base.ndim == second.base.ndim and all(
        ours is theirs or (ours is not None and theirs is not None and np.array_equal(ours, theirs))
        for ours, theirs in zip(first.indices, second.indices, strict=True)
    )
