"""The process's thread pool. This sets it up; the code that runs it is in every image, and never needs the GIL.

Helpers are plain system threads that sleep on Python's own portable locks. They last as long as the process, so what
they touch is never freed. `docs/targets/cpu.md` describes the structures.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from ctypes import c_char, c_char_p, c_int32, c_uint32, c_uint64, c_ulong, c_void_p
from pathlib import Path

from kcc_runtime.drivers.cpu.image import Image
from kcc_runtime.drivers.cpu.system import system
from kcc_runtime.drivers.interface import Code, Memory, Routine
from kcc_runtime.errors import Error

_MOST_THREADS = 1024
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_HEADER = 64
"""Bytes before each workspace, where an entry finds how to poll."""
_LAUNCH = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_char_p, c_uint32)


def thread_count() -> int:
    """`KCC_THREADS`, or else how many cores this process may use."""
    if text := os.environ.get("KCC_THREADS"):
        if not (text.isascii() and text.isdigit() and len(text) < 9 and 1 <= int(text) <= _MOST_THREADS):
            raise Error(f"KCC_THREADS must be a whole number from 1 to {_MOST_THREADS:,}, not {text!r}")
        return int(text)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A container may see all the cores, but have the time of only a few.
    with suppress(OSError, ValueError, ZeroDivisionError):
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        return max(1, min(cores, -(-quota // period)))
    return cores


class _Shared(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("sleep", "wake", "give_way", "clock", "seats")),
        ("threads", c_uint32),
        ("clock_id", c_int32),
        ("launch", c_char * 32),
        ("interrupted", c_void_p),
        ("next_poll", c_uint64),
        ("stopping", c_int32),
        ("private", c_char * 156),
    )


class _Seat(ctypes.Structure):
    _fields_ = (("pool", c_void_p), ("workspace", c_void_p), ("lock", c_void_p), ("private", c_char * 104))


class _Entry(ctypes.Structure):
    _fields_ = (("entry", c_void_p), ("grain", c_uint32), ("private", c_uint32))


def _forever(thing: object) -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


def _python(name: str, result: type, *args: type) -> ctypes._CFunctionType:
    return ctypes.PYFUNCTYPE(result, *args)((name, ctypes.pythonapi))


class _Team:
    """The caller's seat, and those of the helpers once a launch could use them."""

    def __init__(self, image: Image, polls: bool) -> None:
        self._image = image
        self._seats = (_Seat * thread_count())()
        sleep = system.for_an_image(ctypes.pythonapi.PyThread_acquire_lock)
        wake = system.for_an_image(ctypes.pythonapi.PyThread_release_lock)
        clock, clock_id = system.clock()
        self._shared = _Shared(sleep, wake, system.give_way(), clock, ctypes.addressof(self._seats), 1, clock_id)
        self.address = ctypes.addressof(self._shared)
        self.launch = _LAUNCH(system.for_the_host(image.address("kcc_launch")))
        self.complete = len(self._seats) == 1
        self.workspace = -1
        self._seats[0].pool = self.address
        self._poll = image.address("kcc_poll") if polls else None
        self.interruption: BaseException | None = None
        if polls:
            next(handlers := self._run_signal_handlers())
            self._interrupted = ctypes.CFUNCTYPE(c_int32)(handlers.__next__)
            self._shared.interrupted = system.for_an_image(self._interrupted)
        _forever(self)

    def _run_signal_handlers(self) -> Iterator[bool]:
        """Each resumption lets Python run pending signal handlers. A generator resumes inside its `try`, so it can
        catch what they raise; a function could be interrupted before reaching its `try`.
        """
        while True:
            try:
                while True:
                    yield self.interruption is not None
            except GeneratorExit:
                return
            except BaseException as raised:
                self.interruption = raised

    def take_interruption(self) -> BaseException:
        raised, self.interruption, self._shared.stopping = self.interruption, None, 0
        assert raised
        return raised

    def start_helpers(self) -> None:
        """Starts the helper threads. If the system refuses one, the pool runs with those already started."""
        self.complete, serve = True, system.for_the_host(self._image.address("kcc_serve"))
        for seat in self._seats[1:]:
            seat.pool, seat.lock = self.address, _python("PyThread_allocate_lock", c_void_p)()
            if not seat.lock:
                return
            _python("PyThread_acquire_lock", c_int32, c_void_p, c_int32)(seat.lock, 1)
            start = _python("PyThread_start_new_thread", c_ulong, c_void_p, c_void_p)
            if start(serve, ctypes.addressof(seat)) == c_ulong(-1).value:
                return
            self._shared.threads += 1

    def grow_workspace(self, size: int) -> None:
        """Pages that no thread touches cost nothing."""
        size += _HEADER + -(size + _HEADER) % mmap.PAGESIZE
        try:
            self._pages = mmap.mmap(-1, size * len(self._seats), access=mmap.ACCESS_COPY)
        except (OSError, OverflowError):
            raise Error(
                f"the cpu device has no memory for a kernel's local arrays ({size:,} bytes for each of "
                f"{len(self._seats)} threads); make them smaller, or set KCC_THREADS lower"
            ) from None
        start = ctypes.addressof(c_char.from_buffer(self._pages))
        for number, seat in enumerate(self._seats):
            (c_void_p * 2).from_address(start + number * size)[:] = [self._poll, ctypes.addressof(seat)]
            seat.workspace = start + number * size + _HEADER
        self.workspace = size - _HEADER


class _Pool:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A forked child has none of its parent's threads, and starts its own when it needs them."""
        self.lock = threading.RLock()
        self.teams: dict[bool, _Team] = {}
        self.busy = False


POOL = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POOL.forget)


class CpuRoutine(Routine):
    max_points = (1 << 31) - 1

    def __init__(self, image: Image, code: Code) -> None:
        self._image, self._grain, self._workspace = image, max(code.group_points, 1), code.workspace
        self._polls = "kcc_poll" in image
        """Whether the image can poll. Older images cannot, and their entries would misread the poll flag."""
        self._entry = _Entry(image.address(code.entry), self._grain)
        self._address = ctypes.addressof(self._entry)

    def dispatch(self, block: bytes, points: int, memories: Sequence[Memory]) -> None:
        with POOL.lock:
            if POOL.busy:
                raise Error("a signal handler cannot launch on 'cpu' while it interrupts another launch there")
            team = POOL.teams.get(self._polls) or POOL.teams.setdefault(self._polls, _Team(self._image, self._polls))
            if self._workspace > team.workspace:
                team.grow_workspace(self._workspace)
            if not team.complete and points > self._grain:
                team.start_helpers()
            try:
                POOL.busy = True
                team.launch(team.address, self._address, block, points)
            finally:
                POOL.busy = False
                if team.interruption:
                    raise team.take_interruption()
