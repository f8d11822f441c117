"""What the `cpu` driver needs of Linux and macOS, whose calling convention is the images' own."""

from __future__ import annotations

import ctypes
import mmap
import os
import platform
import sys
import time
from contextlib import suppress
from typing import Any


class Executable:
    """A copy of some code, mapped for as long as this object lives."""

    def __init__(self, contents: bytes) -> None:
        self._pages = mmap.mmap(-1, len(contents), flags=mmap.MAP_PRIVATE)
        self._pages.write(contents)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        libc = ctypes.CDLL(None, use_errno=True)
        start, length = ctypes.c_void_p(self.address), ctypes.c_size_t(len(contents))
        if libc.mprotect(start, length, mmap.PROT_READ | mmap.PROT_EXEC):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        if sys.platform == "darwin":
            libc.sys_icache_invalidate(start, length)
        elif platform.machine() == "aarch64":
            # Linux itself flushes a page when it first becomes executable, so a system without libgcc is safe too.
            with suppress(OSError, AttributeError):
                ctypes.CDLL("libgcc_s.so.1")["__clear_cache"](start, ctypes.c_void_p(self.address + len(contents)))


def physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def for_the_host(address: int) -> int:
    """The address through which the host calls an image's function."""
    return address


def for_an_image(function: Any) -> int:
    """The address through which an image calls a host function."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def give_way() -> int:
    """The address of the function that an image calls to yield to another thread."""
    return for_an_image(ctypes.CDLL(None).sched_yield)


def clock() -> tuple[int, int]:
    """The address of `clock_gettime` for an image to call, and the id of the clock to pass."""
    return for_an_image(ctypes.CDLL(None).clock_gettime), time.CLOCK_MONOTONIC
