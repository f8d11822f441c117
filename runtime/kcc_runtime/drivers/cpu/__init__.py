"""The `cpu` driver. Its memory is the host's, and every call has finished when it returns."""

from __future__ import annotations

import ctypes
import platform
import sys
import sysconfig
from weakref import WeakValueDictionary

import numpy as np

from kcc_runtime.drivers.cpu.image import Image
from kcc_runtime.drivers.cpu.pool import CpuRoutine, thread_count
from kcc_runtime.drivers.cpu.processor import processor_features, processor_name
from kcc_runtime.drivers.cpu.system import system
from kcc_runtime.drivers.interface import Adapter, Bytes, Code, Driver, Memory, Routine
from kcc_runtime.errors import Error

_ALIGNMENT = 256


def discover() -> list[Adapter]:
    if sys.platform == "win32" and sysconfig.get_platform() != "win-amd64":
        raise Error("on Windows, the cpu device needs a Python for x86-64")
    features = processor_features()
    if not features:
        raise Error(
            f"the cpu device needs a 64-bit Arm processor, or an x86-64 with SSE4.2; this is {platform.machine()}"
        )
    memory = system.physical_memory()
    threads = thread_count()
    name = f"{processor_name()}, {threads} thread{'s' * (threads != 1)}"
    return [Adapter(name, "cpu", memory, lambda: CpuDriver(features))]


class _HostMemory(Memory):
    __slots__ = ("_bytes",)

    def __init__(self, size: int) -> None:
        try:
            self._bytes = np.empty(size + _ALIGNMENT + 16, np.uint8)
        except (MemoryError, ValueError, OverflowError):
            raise Error(
                f"the cpu device has no memory for {size:,} more bytes; free some arrays, or use smaller ones"
            ) from None
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._bytes.data))
        super().__init__(start + -start % _ALIGNMENT, size)


class CpuDriver(Driver):
    shares_host_memory = True

    def __init__(self, features: frozenset[str]) -> None:
        self.features = features
        self._images: WeakValueDictionary[str, Image] = WeakValueDictionary()

    def allocate(self, size: int) -> Memory:
        return _HostMemory(size)

    def upload(self, target: Memory, offset: int, data: Bytes) -> None:
        ctypes.memmove(target.address + offset, data.ctypes.data, data.size)

    def download(self, source: Memory, offset: int, out: Bytes) -> None:
        ctypes.memmove(out.ctypes.data, source.address + offset, out.size)

    def copy(self, target: Memory, target_offset: int, source: Memory, source_offset: int, size: int) -> None:
        ctypes.memmove(target.address + target_offset, source.address + source_offset, size)

    def clear(self, target: Memory, offset: int, size: int) -> None:
        ctypes.memset(target.address + offset, 0, size)

    def load(self, code: Code) -> Routine:
        image = self._images.get(code.checksum)
        if image is None:
            image = self._images[code.checksum] = Image(code.file)
        return CpuRoutine(image, code)

    def wait(self) -> None:
        pass
