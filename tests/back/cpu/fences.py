"""Memory that shows an access outside an array."""

import ctypes
import mmap

import numpy as np


def fenced(shape, dtype, at_end):
    """An array beside pages that must not be touched."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = size + -size % mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE), np.uint8)
    for fence in (0, mmap.PAGESIZE + room):
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(pages.ctypes.data + fence), mmap.PAGESIZE, 0)
    start = mmap.PAGESIZE + (room - size if at_end else 0)
    return pages[start : start + size].view(dtype).reshape(shape)
