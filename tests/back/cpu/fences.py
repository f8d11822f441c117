"""Memory that shows an access outside an array."""

import ctypes
import mmap

import numpy as np


def fenced(shape, dtype, at_end):
    """An array beside pages that must not be touched."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    pages = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE), np.uint8)
    for page in (0, 2):
        assert not ctypes.CDLL(None).mprotect(
            ctypes.c_void_p(pages.ctypes.data + page * mmap.PAGESIZE), mmap.PAGESIZE, 0
        )
    start = 2 * mmap.PAGESIZE - size if at_end else mmap.PAGESIZE
    return pages[start : start + size].view(dtype).reshape(shape)
