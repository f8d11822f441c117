"""What `posix.py` gives, for Windows on x86-64.

Images follow System V's calling convention on every system, so each call across goes through a thunk. Their stack
probes are inline, and touch each page in turn, as Windows requires.
"""

from __future__ import annotations

import ctypes
import struct
import sys
import weakref
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from typing import Any

assert sys.platform == "win32"

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.VirtualAlloc.restype = c_void_p
_COMMIT_AND_RESERVE, _RELEASE, _READ_WRITE, _EXECUTE_READ = 0x3000, 0x8000, 0x04, 0x20
_THIS_PROCESS = c_void_p(-1)


class Executable:
    def __init__(self, contents: bytes) -> None:
        size = c_size_t(len(contents))
        self.address = _KERNEL.VirtualAlloc(None, size, _COMMIT_AND_RESERVE, _READ_WRITE)
        if not self.address:
            raise ctypes.WinError(ctypes.get_last_error())
        start = c_void_p(self.address)
        # The pool's helpers may still be running this code when Python exits.
        weakref.finalize(self, _KERNEL.VirtualFree, start, c_size_t(0), _RELEASE).atexit = False
        ctypes.memmove(start, contents, len(contents))
        if not _KERNEL.VirtualProtect(start, size, _EXECUTE_READ, byref(c_uint32())):
            raise ctypes.WinError(ctypes.get_last_error())
        _KERNEL.FlushInstructionCache(_THIS_PROCESS, start, size)


def physical_memory() -> int:
    status = (c_uint64 * 8)(64)  # MEMORYSTATUSEX, which starts with its own size
    _KERNEL.GlobalMemoryStatusEx(status)
    return status[1]


@cache
def _thunk(before: str, target: int, after: str) -> Executable:
    """Code in hexadecimal around `mov rax, target; call rax`. It lasts as long as the process, as the pool does."""
    code = Executable(bytes.fromhex(f"{before} 48b8 {struct.pack('<Q', target).hex()} ffd0 {after} c3"))
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(code))
    return code


def _move_vectors(opcode: str) -> str:
    """`movups` between xmm6 to xmm15 and the stack."""
    return " ".join(
        f"{'44' * (number > 7)} 0f{opcode} {0x84 | number % 8 << 3:02x}24 {16 * (number - 6):02x}000000"
        for number in range(6, 16)
    )


def _address(function: Any) -> int:
    return ctypes.cast(function, c_void_p).value or 0


def for_the_host(address: int) -> int:
    """A thunk that passes four arguments, and saves the registers that are callee-saved only on Windows."""
    save = f"57 56 4881eca8000000 {_move_vectors('11')}"  # push rdi; push rsi; sub rsp, 168
    arguments = "4889cf 4889d6 4c89c2 4c89c9"  # rdi, rsi, rdx, rcx = rcx, rdx, r8, r9
    restore = f"{_move_vectors('10')} 4881c4a8000000 5e 5f"
    return _thunk(f"{save} {arguments}", address, restore).address


def for_an_image(function: Any) -> int:
    """A thunk that passes two arguments, and gives the callee its 32 bytes of shadow space."""
    return _thunk("4889f9 4889f2 4883ec28", _address(function), "4883c428").address  # rcx, rdx = rdi, rsi


def give_way() -> int:
    return for_an_image(_KERNEL.SwitchToThread)


def clock() -> tuple[int, int]:
    """A `clock_gettime` that puts the whole time in `tv_nsec`. Its rounded tick is close enough to share out work."""
    _KERNEL.QueryPerformanceFrequency(byref(frequency := c_uint64()))
    tick = struct.pack("<I", max(1, round(1e9 / frequency.value))).hex()
    before = "53 4889f3 4883ec20 488d4e08"  # push rbx; mov rbx, rsi; sub rsp, 32; lea rcx, [rsi + 8]
    scale = f"48694308{tick} 48894308 48c70300000000"  # [rbx + 8] *= tick; [rbx] = 0
    return _thunk(before, _address(_KERNEL.QueryPerformanceCounter), f"{scale} 4883c420 5b").address, 0
