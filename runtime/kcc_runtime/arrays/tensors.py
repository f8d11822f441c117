"""PyTorch's tensors as views, read off their attributes, which is many times quicker than DLPack."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from kcc_runtime.arrays.base import Array
from kcc_runtime.device import Device
from kcc_runtime.memory.view import UNOWNED, WIDEST_LOAD, ArrayView, Layout, Shape, view_of
from kcc_runtime.package.dtypes import DType, checked_dtype


@cache
def tensor_dtype(dtype: Any) -> DType:
    name = str(dtype).removeprefix("torch.")
    try:
        return checked_dtype("bf16" if name == "bfloat16" else np.dtype(name))
    except TypeError:
        raise TypeError(f"got a tensor of {dtype}, and kcc has no such arrays") from None


def tensor_view(tensor: Any, device: Device) -> ArrayView:
    """A view of the tensor's memory. It neither synchronises with kcc's stream nor keeps the tensor alive."""
    address = tensor.data_ptr()
    return ArrayView(
        UNOWNED, address, _layout(device, tensor.dtype, tensor.shape, tensor.stride(), address % WIDEST_LOAD)
    )


@lru_cache(maxsize=4096)
def _layout(device: Device, their_dtype: Any, shape: Shape, steps: Shape, offset: int) -> Layout:
    dtype = tensor_dtype(their_dtype)
    return view_of(UNOWNED, device, offset, dtype, tuple(shape), tuple(step * dtype.itemsize for step in steps)).layout


def adopted(arguments: Sequence[Any], positions: Sequence[int], device: Device) -> Sequence[Any]:
    """The arguments with `Array`s for the plain tensors at these positions, if PyTorch is on kcc's own stream.

    If any tensor is unusual, all are left to DLPack, which synchronises streams and reports errors.
    """
    torch = sys.modules.get("torch")
    plain = getattr(torch, "Tensor", None)
    found = [position for position in positions if type(arguments[position]) is plain]
    if torch is None or not found or device.target not in ("cpu", "cuda"):
        return arguments
    where, flat = _their_device(device), list(arguments)
    for position in found:
        tensor = arguments[position]
        if tensor.device != where or tensor.requires_grad or tensor.layout is not torch.strided or tensor.is_neg():
            return arguments
        try:
            view = tensor_view(tensor, device)
        except (TypeError, RuntimeError):
            return arguments
        if not view.address:
            return arguments
        flat[position] = Array(view)
    return arguments if where.type == "cuda" and torch._C._cuda_getCurrentRawStream(where.index) else flat


@cache
def _their_device(device: Device) -> Any:
    return sys.modules["torch"].device("cuda:0" if device.name == "cuda" else device.name)
