"""Copies, fills and sums between views, wherever they lie. No tape hears of them.

Host memory, which is the CPU device's too, goes through NumPy. A GPU's goes through its driver when the cells are one
run of bytes, and otherwise through the support kernels.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kcc_runtime.device import Device
from kcc_runtime.device.threads import current
from kcc_runtime.drivers.interface import Bytes
from kcc_runtime.launch import support
from kcc_runtime.memory.overlap import overlap, overlaps_itself
from kcc_runtime.memory.view import ArrayView, Shape, Storage, allocate, host_view
from kcc_runtime.package.dtypes import DType

Host = NDArray[Any]

_SMALL_CONSTANT = 64
_SHORT_COPY = 1 << 22
"""Up to this many bytes, a GPU takes longer to start a copy than to make it."""


def zeros(device: Device | None, dtype: DType, shape: Shape) -> ArrayView:
    view = allocate(device, dtype, shape)
    clear(view)
    return view


def duplicate(source: ArrayView, device: Device | None) -> ArrayView:
    """A C-contiguous copy on `device`, or on the host."""
    target = allocate(device, source.layout.dtype, source.layout.shape)
    copy(target, source)
    return target


def duplicates(sources: Sequence[ArrayView]) -> list[ArrayView]:
    """A C-contiguous copy of each, where it lies."""
    targets = [allocate(source.layout.device, source.layout.dtype, source.layout.shape) for source in sources]
    copy_all(list(zip(targets, sources, strict=True)))
    return targets


def copy_all(pairs: Sequence[tuple[ArrayView, ArrayView]]) -> None:
    """Each target is new, C-contiguous and on its source's device. Short copies on a GPU share a launch."""
    short: dict[Device, list[tuple[ArrayView, ArrayView]]] = {}
    for target, source in pairs:
        layout, device = source.layout, source.layout.device
        if not (device and layout.contiguous and layout.size):
            copy(target, source)
        elif (
            len(pairs) == 1
            or layout.in_host_memory
            or layout.nbytes > _SHORT_COPY
            or (source.address | layout.nbytes) % 4
        ):
            _copy_span(device, target, source)
        else:
            short.setdefault(device, []).append((target, source))
    for shared in short.values():
        support.copy_runs(shared)


def _copy_span(device: Device, target: ArrayView, source: ArrayView) -> None:
    into, out_of = target.storage.memory, source.storage.memory
    starts = target.address + target.layout.first - into.address, source.address + source.layout.first - out_of.address
    device.submit(device.driver.copy, into, starts[0], out_of, starts[1], target.layout.span)


def constant(device: Device, data: Host) -> ArrayView:
    """A copy of `data` that is made now, even in a capture, and that nothing may write."""
    if data.nbytes <= _SMALL_CONSTANT:
        return _small_constant(device, data.tobytes(), data.dtype, data.shape)
    return _upload_now(device, data)


@lru_cache(maxsize=256)
def _small_constant(device: Device, data: bytes, dtype: DType, shape: Shape) -> ArrayView:
    return _upload_now(device, np.frombuffer(data, dtype).reshape(shape))


def _upload_now(device: Device, data: Host) -> ArrayView:
    with current.replaced(current.tapes, None):
        return duplicate(host_view(data), device)


def read(source: ArrayView) -> Host:
    """A copy on the host, once the work before it has ended."""
    data = np.empty(source.layout.shape, source.layout.dtype)
    copy(host_view(data), source)
    return data


def clear(target: ArrayView) -> None:
    layout, device = target.layout, target.layout.device
    if not layout.size:
        return
    if device is None:
        target.ndarray()[...] = np.zeros((), layout.dtype)
    elif layout.solid:
        device.submit(device.driver.clear, target.storage.memory, target.offset, layout.span)
    else:
        copy(target, zeros(device, layout.dtype, ()).broadcast(layout.shape))


def copy(target: ArrayView, source: ArrayView) -> None:
    """They have the same shape and dtype, and may overlap."""
    into, out_of = target.layout, source.layout
    if not into.size:
        return
    if into.device is not out_of.device and (end := into.device or out_of.device):
        end.refuse_capture("a copy to or from the host or another device")
    if overlap(target, source):
        source = duplicate(source, out_of.device)
        out_of = source.layout
    device = into.device
    same_order = (into.contiguous and out_of.contiguous) or (into.solid and into.strides == out_of.strides)
    if device and device is out_of.device and same_order:
        _copy_span(device, target, source)
    elif into.in_host_memory and out_of.in_host_memory:
        on_host(np.copyto, target, source)
    elif device is out_of.device:
        support.copy(target, source)
    elif into.in_host_memory:
        _download(target, source)
    else:
        _upload(target, source if out_of.in_host_memory else duplicate(source, None))


def add(target: ArrayView, source: ArrayView) -> None:
    """Both are of one float type, and they do not overlap. Elements of `target` that share a cell all add to it."""
    into, out_of = target.layout, source.layout
    if not into.size:
        return
    if into.in_host_memory:
        on_host(
            _add_shared if overlaps_itself(into) else _add,
            target,
            source if out_of.in_host_memory else duplicate(source, None),
        )
    elif not into.aligned:
        aligned = duplicate(target, into.device)
        add(aligned, source)
        copy(target, aligned)
    else:
        support.add(
            target, source if out_of.device is into.device and out_of.aligned else duplicate(source, into.device)
        )


def checksum(source: ArrayView) -> ArrayView:
    """One `u32` from the bits of its cells. A GPU keeps it, so nothing waits there until it is read."""
    device = source.layout.device
    if not source.layout.in_host_memory:
        support.checksum(total := zeros(device, np.dtype(np.uint32), ()), source)
        return total
    if device:
        device.submit(device.driver.wait)
    cells = np.ascontiguousarray(source.ndarray()).view(np.uint8)
    return host_view(np.array(zlib.crc32(cells.data), np.uint32), shared=False)


def _add(target: Host, source: Host) -> None:
    with np.errstate(all="ignore"):
        target += source


def _add_shared(target: Host, source: Host) -> None:
    with np.errstate(all="ignore"):
        np.add.at(target[np.newaxis], (0, *np.indices(target.shape, sparse=True)), source)


def on_host(action: Callable[[Host, Host], object], target: ArrayView, source: ArrayView) -> None:
    device = target.layout.device or source.layout.device
    if device is None:
        action(target.ndarray(), source.ndarray())
    else:
        device.submit(_after_work, device, action, _pinned(target), _pinned(source))


def _pinned(view: ArrayView) -> Host:
    """A NumPy array that keeps the memory alive but not its `Storage`, so that a capture's pool can still reuse it."""
    return ArrayView(Storage(view.storage.memory), view.address, view.layout).ndarray()


def _after_work(device: Device, action: Callable[[Host, Host], object], target: Host, source: Host) -> None:
    device.driver.wait()
    action(target, source)


def _bytes(view: ArrayView) -> Bytes:
    return view.restrided((view.layout.span,), (1,), view.layout.first, np.dtype(np.uint8)).ndarray()


def _upload(target: ArrayView, source: ArrayView) -> None:
    device = target.layout.device
    assert device is not None
    if not target.layout.contiguous:
        support.copy(target, duplicate(source, device))
        return
    if source.layout.device or not source.layout.contiguous:
        source = duplicate(source, None)
    device.submit(device.driver.upload, target.storage.memory, target.offset, _bytes(source))


def _download(target: ArrayView, source: ArrayView) -> None:
    layout, device = source.layout, source.layout.device
    assert device is not None
    if layout.contiguous and target.layout.contiguous and target.layout.device is None:
        device.submit(device.driver.download, source.storage.memory, source.offset, _bytes(target))
    elif layout.span <= max(2 * layout.nbytes, 1 << 16):  # the gaps cost less than a launch would
        span = allocate(None, np.dtype(np.uint8), (layout.span,))
        device.submit(device.driver.download, source.storage.memory, source.offset, _bytes(span))
        copy(target, span.restrided(layout.shape, layout.strides, -layout.first, layout.dtype))
    else:
        _download(target, duplicate(source, device))
