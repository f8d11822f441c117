"""Where an array's cells are in memory. An `ArrayView` is an address and a layout.

Layouts are interned, so whatever depends only on a layout (argument checks, the kernel variant, the strides in an
argument block) is computed once and cached by the layout's identity.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from functools import lru_cache
from math import gcd, prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kcc_runtime.device import Device
from kcc_runtime.device.threads import current
from kcc_runtime.drivers.interface import Memory
from kcc_runtime.errors import Error
from kcc_runtime.package.dtypes import DType, Path, alignment, float_paths

if TYPE_CHECKING:
    from kcc_runtime.arrays.steps import Listener

Shape = tuple[int, ...]
WIDEST_LOAD = 16


class Borrowed(Memory):
    """Memory that lives for as long as its owner, which belongs to another library."""

    __slots__ = ("owner",)

    def __init__(self, address: int, size: int, owner: object) -> None:
        super().__init__(address, size)
        self.owner = owner


class Storage:
    """What all views of one allocation have in common."""

    __slots__ = ("__weakref__", "memory", "shared", "watchers")

    def __init__(self, memory: Memory, shared: bool = False) -> None:
        self.memory = memory
        self.shared = shared
        """Another library can reach it, and so change it unseen."""
        self.watchers: tuple[weakref.ref[Listener], ...] = ()
        """The tapes that must hear of a write to it."""


class Layout:
    """Everything about a view but its address. Strides are in bytes. `device` is None for a NumPy array."""

    def __init__(
        self,
        device: Device | None,
        dtype: DType,
        shape: Shape,
        strides: Shape,
        residue: int,
        writable: bool,
        borrowed: bool,
    ) -> None:
        """`residue` is the address modulo the widest load. It settles the alignment of a struct's members too."""
        self.device, self.dtype, self.shape, self.strides = device, dtype, shape, strides
        self.residue, self.writable, self.borrowed = residue, writable, borrowed
        self.size = prod(shape)
        self.nbytes, self.has_floats = self.size * dtype.itemsize, bool(float_paths(dtype))
        steps = [(extent, stride) for extent, stride in zip(shape, strides, strict=True) if extent > 1 and self.size]
        self.start_alignment = gcd(residue, WIDEST_LOAD)
        """The largest power of two, up to the widest load, that divides the address."""
        self.aligned = not gcd(self.start_alignment, *(stride for _, stride in steps)) % alignment(dtype)
        self.first = sum((extent - 1) * stride for extent, stride in steps if stride < 0)
        """The lowest cell's distance from element 0."""
        self.span = sum((extent - 1) * abs(stride) for extent, stride in steps) + dtype.itemsize if self.size else 0
        self.low = self.first + (device.origin if device else 0)
        self.high = self.low + self.span
        self.in_host_memory = device is None or device.origin == 0

        self.packed = 0
        """How many last axes are C-contiguous."""
        for extent, stride, dense in zip(shape[::-1], strides[::-1], c_strides(shape, dtype)[::-1], strict=True):
            if extent > 1 and self.size and stride != dense:
                break
            self.packed += 1
        self.contiguous = self.packed == len(shape)

        self.nested = True
        """Each axis steps over all that the finer ones reach, so no two elements can share a cell."""
        reach = dtype.itemsize
        for extent, stride in sorted(steps, key=lambda step: abs(step[1])):
            self.nested &= abs(stride) >= reach
            reach += (extent - 1) * abs(stride)
        self.solid = self.nested and self.span == self.nbytes
        """Its cells fill its span, in some order."""


_layout = lru_cache(maxsize=8192)(Layout)


def c_strides(shape: Shape, dtype: DType) -> Shape:
    strides, stride = [], dtype.itemsize
    for extent in reversed(shape):
        strides.append(stride)
        stride *= max(extent, 1)
    return tuple(reversed(strides))


class ArrayView:
    """A strided view of a `Storage`: the memory behind an `Array`, or behind another library's tensor."""

    __slots__ = ("address", "layout", "storage")

    def __init__(self, storage: Storage, address: int, layout: Layout) -> None:
        self.storage = storage
        self.address = address
        """Of element 0."""
        self.layout = layout

    @property
    def low(self) -> int:
        """The start of its span, offset by `Device.origin` so that it can be compared across devices."""
        return self.address + self.layout.low

    @property
    def high(self) -> int:
        return self.address + self.layout.high

    @property
    def offset(self) -> int:
        """Where its span starts in its allocation."""
        return self.address + self.layout.first - self.storage.memory.address

    @property
    def key(self) -> tuple[int, Layout]:
        """Views with equal keys have the same cells in the same order."""
        return self.address, self.layout

    def restrided(self, shape: Shape, strides: Shape, shift: int = 0, dtype: DType | None = None) -> ArrayView:
        """Other cells of the same storage, from `shift` bytes further on."""
        old, address = self.layout, self.address + shift
        dtype = old.dtype if dtype is None else dtype
        layout = _layout(old.device, dtype, shape, strides, address % WIDEST_LOAD, old.writable, old.borrowed)
        return ArrayView(self.storage, address, layout)

    def member(self, path: Path) -> ArrayView:
        """What NumPy's `a[name]...` gives."""
        view = self
        for name in path:
            layout = view.layout
            assert layout.dtype.fields is not None
            dtype, shift = layout.dtype.fields[name][:2]
            strides = layout.strides + c_strides(dtype.shape, dtype.base)
            view = view.restrided(layout.shape + dtype.shape, strides, shift, dtype.base)
        return view

    def broadcast(self, shape: Shape) -> ArrayView:
        layout = self.layout
        if shape == layout.shape:
            return self
        added = len(shape) - len(layout.shape)
        if added < 0 or any(old not in (1, new) for old, new in zip(layout.shape, shape[added:], strict=True)):
            raise ValueError(f"cannot broadcast shape {layout.shape} to {shape}")
        kept = (stride if old != 1 else 0 for old, stride in zip(layout.shape, layout.strides, strict=True))
        return self.restrided(shape, (0,) * added + tuple(kept))

    def ndarray(self) -> NDArray[Any]:
        """The same cells as a NumPy array. Do not access it unless they are in host memory."""
        layout = self.layout
        if not layout.size:
            return np.empty(layout.shape, layout.dtype)
        return at_address(self.address, layout.shape, layout.strides, layout.dtype.itemsize, self).view(layout.dtype)


class _Exposed:
    def __init__(self, interface: dict[str, object], owner: object) -> None:
        self.__array_interface__, self.owner = interface, owner


def at_address(address: int, shape: Shape, strides: Shape, itemsize: int, owner: object = None) -> NDArray[np.void]:
    interface = {"version": 3, "data": (address, False), "shape": shape, "strides": strides, "typestr": f"V{itemsize}"}
    return np.asarray(_Exposed(interface, owner))


def view_of(
    storage: Storage,
    device: Device | None,
    address: int,
    dtype: DType,
    shape: Shape,
    strides: Shape,
    writable: bool = True,
) -> ArrayView:
    borrowed = isinstance(storage.memory, Borrowed)
    layout = _layout(device, dtype, shape, strides, address % WIDEST_LOAD, writable, borrowed)
    return ArrayView(storage, address, layout)


UNOWNED = Storage(Borrowed(0, 0, None))
"""For memory that a framework keeps alive, and for none at all."""


def stand_in(layout: Layout) -> ArrayView:
    """A view to work out other layouts from."""
    return ArrayView(UNOWNED, layout.residue, layout)


def host_view(array: NDArray[Any], shared: bool = True) -> ArrayView:
    address, read_only = array.__array_interface__["data"]
    layout = _layout(None, array.dtype, array.shape, array.strides, address % WIDEST_LOAD, not read_only, True)
    return ArrayView(Storage(Borrowed(address + layout.first, layout.span, array), shared), address, layout)


def allocate(device: Device | None, dtype: DType, shape: Sequence[int]) -> ArrayView:
    """A C-contiguous view of new memory, which holds garbage. With no device, it is the host's."""
    if device is None:
        return host_view(np.empty(shape, dtype), shared=False)
    layout = fresh_layout(device, dtype, tuple(shape))
    if layout.nbytes >= 1 << 56:
        raise Error(f"out of memory on '{device}': an array of shape {tuple(shape)} needs {layout.nbytes} bytes")
    pool = current.graph.pool if current.graph else current.pool
    storage = (
        pool.allocate(layout.nbytes) if pool and pool.device is device else Storage(device.allocate(layout.nbytes))
    )
    return ArrayView(storage, storage.memory.address, layout)


@lru_cache(maxsize=1024)
def fresh_layout(device: Device, dtype: DType, shape: Shape) -> Layout:
    return _layout(device, dtype, shape, c_strides(shape, dtype), 0, True, False)
