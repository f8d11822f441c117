"""Calls to `cuda-bindings`, with their failures as errors."""

from __future__ import annotations

from typing import Any

from kcc_runtime.errors import Error

try:
    from cuda.bindings import driver as cu
except ImportError:
    cu = None

__all__ = ["attribute", "call", "cu", "failure"]


def call(name: str, *arguments: object) -> Any:
    result, *values = getattr(cu, name)(*arguments)
    if result:
        raise failure(name, result)
    return values[0] if values else None


def failure(doing: str, result: Any) -> Error:
    unknown, text = cu.cuGetErrorString(result)
    message = f"CUDA failed in {doing}: {result.name}" + ("" if unknown else f" ({text.decode()})")
    if result in (cu.CUresult.CUDA_ERROR_ILLEGAL_ADDRESS, cu.CUresult.CUDA_ERROR_MISALIGNED_ADDRESS):
        message += ". CUDA is unusable until the process ends. If the package was built with --unchecked, drop that"
    return Error(message)


def attribute(device: object, name: str) -> int:
    return int(call("cuDeviceGetAttribute", getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}"), device))
