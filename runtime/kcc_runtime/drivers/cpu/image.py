"""Maps an image of native code. Its pages are written first and made executable afterwards, and are never both."""

from __future__ import annotations

import ctypes
import mmap
import os
import platform
import struct
import sys
from contextlib import suppress

from kcc_runtime.errors import Error

_MAGIC = b"KCCI"
_DAMAGED = "the package's cpu code is damaged; build it again"


class Image:
    """The code stays mapped for as long as this object lives."""

    def __init__(self, contents: bytes) -> None:
        self._offsets = _entries(contents)
        try:
            self._pages = mmap.mmap(-1, len(contents), flags=mmap.MAP_PRIVATE)
            self._pages.write(contents)
            self._start = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
            _make_executable(self._start, len(contents))
        except OSError as error:
            raise Error(
                f"cannot map the package's cpu code ({error.strerror}); this process must be allowed executable memory"
            ) from None

    def __contains__(self, entry: str) -> bool:
        return entry in self._offsets

    def address(self, entry: str) -> int:
        if entry not in self._offsets:
            raise Error(_DAMAGED)
        return self._start + self._offsets[entry]


def _entries(contents: bytes) -> dict[str, int]:
    try:
        magic, count = struct.unpack_from("<4sI", contents)
        table = struct.iter_unpack("<II", contents[8 : 8 + 8 * count])
        offsets = {contents[name : contents.index(0, name)].decode(): offset for name, offset in table}
    except (struct.error, ValueError):
        raise Error(_DAMAGED) from None
    if magic != _MAGIC or any(offset >= len(contents) for offset in offsets.values()):
        raise Error(_DAMAGED)
    return offsets


def _make_executable(start: int, size: int) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    address, length = ctypes.c_void_p(start), ctypes.c_size_t(size)
    if libc.mprotect(address, length, mmap.PROT_READ | mmap.PROT_EXEC):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    if sys.platform == "darwin":
        libc.sys_icache_invalidate(address, length)
    elif platform.machine() == "aarch64":
        # Linux itself flushes a page when it first becomes executable, so a system without libgcc is safe too.
        with suppress(OSError, AttributeError):
            ctypes.CDLL("libgcc_s.so.1")["__clear_cache"](address, ctypes.c_void_p(start + size))
