"""DLPack, both ways, for the CPU and CUDA.

To export, NumPy makes the capsule, since its deleter may run at any time and so must be native code. The capsule's
device and dtype are then patched. To import, kcc passes the stream that it works on: CUDA's legacy default stream.
"""

from __future__ import annotations

import ctypes
import sys
import weakref
from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from kcc_runtime.arrays.steps import watchers
from kcc_runtime.device import Device, get_device
from kcc_runtime.drivers.abilities import Streams
from kcc_runtime.memory.view import ArrayView, Borrowed, Storage, c_strides, view_of
from kcc_runtime.package.dtypes import DType, checked_dtype, scalar_dtype

CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_DEVICE_TYPES = {"cpu": CPU, "cuda": _CUDA, "vulkan": 7, "metal": 8}
_LEGACY_STREAM, _NO_STREAM = 1, -1
_OUR_STREAM = (None, 0, _LEGACY_STREAM)
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_BFLOAT = 4
_READ_ONLY = 1


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Managed(ctypes.Structure):
    _fields_ = (("tensor", _Tensor), ("context", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


# A capsule keeps the pointer to its name, so these strings must live for ever.
_CAPSULES: dict[bytes, tuple[type[ctypes.Structure], bytes]] = {
    b"dltensor": (_Managed, b"used_dltensor"),
    b"dltensor_versioned": (_Versioned, b"used_dltensor_versioned"),
}
_Deleter = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)
_get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_set_name = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))


def _contents(capsule: object) -> Any:
    name = _get_name(capsule)
    if name not in _CAPSULES:
        raise BufferError("this DLPack capsule has been used already")
    return _CAPSULES[name][0].from_address(_get_pointer(capsule, name))


def device_of(device: Device) -> tuple[int, int]:
    return _DEVICE_TYPES[device.target], int(device.name.partition(":")[2] or 0)


def export(view: ArrayView, stream: int | None, max_version: tuple[int, int] | None) -> object:
    layout, device = view.layout, view.layout.device
    if layout.dtype.names is not None:
        raise BufferError("DLPack has no structs: pass one member, as x['name']")
    if device is not None:
        if device.target not in ("cpu", "cuda"):
            raise BufferError(f"an array on '{device}' cannot be shared through DLPack: copy it with numpy()")
        device.refuse_capture("sharing an array")
        for tape in watchers(view.storage):
            tape.exposed(view)
        view.storage.shared = True
        if device.target == "cpu":
            device.synchronize()
        elif stream not in _OUR_STREAM:
            driver = cast(Streams, device.driver)
            device.submit(driver.expose, view.storage.memory)
            if stream != _NO_STREAM:
                device.submit(driver.signal, stream)

    is_bfloat = layout.dtype.name == "bfloat16"
    carrier: Any = view.ndarray().view(np.uint16) if is_bfloat else view.ndarray()
    carrier.flags.writeable = layout.writable
    capsule = _capsule(carrier, max_version) if max_version else carrier.__dlpack__()
    tensor = _contents(capsule).tensor
    if device is not None:
        tensor.device_type, tensor.device_id = device_of(device)
    if is_bfloat:
        tensor.code = _BFLOAT
    if not layout.size:
        tensor.data = None
    return capsule


def _capsule(producer: Any, max_version: tuple[int, int], **keywords: object) -> object:
    try:
        return producer.__dlpack__(max_version=max_version, **keywords)
    except TypeError:  # the producer predates versioned capsules
        return producer.__dlpack__(**keywords)


class _Lease:
    """Calls the producer's deleter when this object is freed."""

    def __init__(self, managed: Any) -> None:
        if managed.deleter:
            weakref.finalize(self, _Deleter(managed.deleter), ctypes.addressof(managed)).atexit = False


def borrow(producer: Any) -> ArrayView:
    if _is_from(producer, "torch", "Tensor") and producer.is_neg():  # its capsule would lose the sign
        raise BufferError("the tensor is lazily negated: use resolve_neg()")
    kind, number = map(int, producer.__dlpack_device__())
    if kind in (CPU, _CUDA_HOST):
        device, capsule = get_device("cpu"), _capsule(producer, (1, 0))
    elif kind in (_CUDA, _CUDA_MANAGED):
        device, capsule = get_device(f"cuda:{number}"), _capsule(producer, (1, 0), stream=_LEGACY_STREAM)
    else:
        raise BufferError(f"kcc shares memory only on the CPU and on CUDA, not on DLPack's device type {kind}")
    managed = _contents(capsule)
    if getattr(managed, "major", 1) != 1:
        raise BufferError(f"kcc does not know version {managed.major} of DLPack")
    tensor = managed.tensor
    dtype = _dtype(tensor)
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = c_strides(shape, dtype)
    if tensor.strides:
        strides = tuple(stride * dtype.itemsize for stride in tensor.strides[: tensor.ndim])
    address = (tensor.data or 0) + tensor.byte_offset
    writable = not getattr(managed, "flags", 0) & _READ_ONLY and not _is_from(producer, "jax", "Array")

    _set_name(capsule, _CAPSULES[_get_name(capsule)][1])
    owner: object = _Lease(managed)
    if device.target == "cuda":
        with device.lock:
            owner = cast(Streams, device.driver).hold(owner)
    memory = Borrowed(address, 0, owner)
    view = view_of(Storage(memory, shared=True), device, address, dtype, shape, strides, writable)
    memory.address, memory.size = address + view.layout.first, view.layout.span
    return view


def hand_back(device: Device, used: Iterable[Any]) -> None:
    """Makes other libraries' later work on the tensors in `used` wait for kcc's work so far.

    DLPack synchronises only on import. Here each library's stream waits, or the host does if that stream is unknown.
    """
    if device.target != "cuda" or device.capturing:
        return
    streams = set()
    for tensor in used:
        if _is_from(tensor, "torch", "Tensor"):
            streams.add(sys.modules["torch"].cuda.current_stream(tensor.device).cuda_stream if tensor.is_cuda else 0)
        elif hasattr(tensor, "__dlpack__") and not isinstance(tensor, np.ndarray) and not _is_ordered(tensor):
            streams.add(getattr(tensor, "__cuda_array_interface__", {}).get("stream") or _NO_STREAM)
    for stream in streams.difference(_OUR_STREAM):
        if stream == _NO_STREAM:
            device.submit(device.driver.wait)
        else:
            device.submit(cast(Streams, device.driver).signal, stream)


def _is_ordered(tensor: object) -> bool:
    """Our own arrays are on our stream, and JAX's never change."""
    return _is_from(tensor, "kcc_runtime", "Array") or _is_from(tensor, "jax", "Array")


def _is_from(tensor: object, library: str, name: str) -> bool:
    return isinstance(tensor, getattr(sys.modules.get(library), name, ()))


def _dtype(tensor: Any) -> DType:
    if tensor.lanes == 1 and (tensor.code, tensor.bits) == (_BFLOAT, 16):
        return scalar_dtype("bf16")
    if tensor.lanes != 1 or tensor.code not in _KINDS or tensor.bits % 8:
        raise TypeError(f"kcc has no arrays of DLPack's type {tensor.code} with {tensor.bits} bits")
    return checked_dtype(np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}"))
