"""An open CUDA device."""

from __future__ import annotations

import ctypes
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from kcc_runtime.drivers.cuda import conditionals
from kcc_runtime.drivers.cuda.api import attribute, call, cu, failure
from kcc_runtime.drivers.interface import Bytes, Code, Driver, Memory, Routine
from kcc_runtime.errors import Error

_OLDEST_CAPABILITY = (7, 5)
_MOST_POINTS = 1 << 30
_LEGACY_STREAM = 1
_SMALL_UPLOAD = 1 << 16
_LOG_SIZE = 1 << 14


class _Allocation(Memory):
    __slots__ = ("released",)

    def __init__(self, address: int, size: int, released: deque[int]) -> None:
        super().__init__(address, size)
        self.released = released

    def __del__(self) -> None:
        self.released.append(self.address)


class _Token:
    """Stands for another library's memory while kcc uses it."""


class CudaDriver(Driver):
    """It has the abilities `Graphs`, `Conditionals` and `Streams`."""

    def __init__(self, device: object, name: str, memory: int) -> None:
        capability = attribute(device, "COMPUTE_CAPABILITY_MAJOR"), attribute(device, "COMPUTE_CAPABILITY_MINOR")
        if capability < _OLDEST_CAPABILITY:
            raise Error("{} has compute capability {}.{}, and kcc needs 7.5 or later".format(name, *capability))
        self._name, self._memory = name, memory
        # Code for `sm_90a` runs on that capability alone, and is in PTX 8.1, which came with CUDA 12.1.
        is_hopper = capability == (9, 0) and call("cuDriverGetVersion") >= 12010
        self.features = frozenset(["sm_80"] * (capability >= (8, 0)) + ["sm_90a"] * is_hopper)
        self._context = call("cuDevicePrimaryCtxRetain", device)
        self._context_handle = int(self._context)
        self._stream = cu.CUstream(_LEGACY_STREAM)
        self.work_stream = self._stream
        """The stream for launches, copies and clears. While a graph is recorded, it is the capturing stream."""
        self._recorded_blocks: list[Memory] | None = None
        # A finaliser may run at any moment, so it only queues its memory, and a later call to the driver frees it.
        self._released: deque[int] = deque()
        self._released_elsewhere: deque[int] = deque()
        """Memory that other streams may still be using."""
        self._retired: deque[tuple[str, object, object]] = deque()
        self._returned: deque[object] = deque()
        self._waiting: deque[tuple[object, list[object]]] = deque()
        self._visitors: list[weakref.ref[_Allocation]] | None = None
        """During a visit, what it has allocated."""
        self._has_visited = False
        self._watched: ctypes.c_uint32 | None = None
        """In pinned memory, which a stream can write while the host goes on."""
        self._setter: list[object] = []
        """The kernel that conditional nodes need, or None, once it has been looked for."""
        self._pool = None
        if attribute(device, "MEMORY_POOLS_SUPPORTED"):
            with self.current():
                self._pool = call("cuDeviceGetDefaultMemPool", device)
                self._keep_freed_memory(memory // 8)

    def _keep_freed_memory(self, size: int) -> None:
        """By default a pool gives everything back at each wait, and the next allocation is slow."""
        threshold = cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        if int(call("cuMemPoolGetAttribute", self._pool, threshold)) < size:
            call("cuMemPoolSetAttribute", self._pool, threshold, cu.cuuint64_t(size))

    @contextmanager
    def current(self) -> Iterator[None]:
        """Make our context the thread's. Another library's choice of device is put back afterwards."""
        before = int(call("cuCtxGetCurrent") or 0)
        if before == self._context_handle:
            yield
        elif not before:
            call("cuCtxSetCurrent", self._context)
            yield
        else:
            call("cuCtxPushCurrent", self._context)
            try:
                yield
            finally:
                call("cuCtxPopCurrent")

    def is_current(self) -> bool:
        return int(cu.cuCtxGetCurrent()[1] or 0) == self._context_handle

    def _run(self, name: str, *arguments: object) -> None:
        if self.is_current():
            call(name, *arguments)
            return
        with self.current():
            call(name, *arguments)

    def allocate(self, size: int) -> Memory:
        padded = max(size + -size % 16, 16)
        with self.current():
            self._collect()
            result, address = self._try_allocate(padded)
            if result == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
                self.wait()
                if self._pool is not None:
                    call("cuMemPoolTrimTo", self._pool, 0)
                result, address = self._try_allocate(padded)
        if result == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            raise Error(
                f"out of memory on {self._name}, asking for {size} bytes: free some arrays, or use smaller ones"
            )
        if result:
            raise failure(f"allocating {size} bytes", result)
        allocation = _Allocation(int(address), size, self._released)
        if self._visitors is not None:
            self._visitors.append(weakref.ref(allocation))
        return allocation

    def _try_allocate(self, size: int) -> Any:
        if size > self._memory:
            return cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY, None
        return cu.cuMemAlloc(size) if self._pool is None else cu.cuMemAllocAsync(size, self._stream)

    def _free(self, released: deque[int], count: int) -> None:
        if count and self._pool is None:
            call("cuStreamSynchronize", self._stream)
        for _ in range(count):
            if self._pool is None:
                call("cuMemFree", released.popleft())
            else:
                call("cuMemFreeAsync", released.popleft(), self._stream)

    def _collect(self) -> None:
        self._free(self._released, len(self._released))
        if self._visitors is not None:  # the rest needs our own stream, so it waits until the visit ends
            return
        if count := len(self._released_elsewhere):
            call("cuCtxSynchronize")
            self._free(self._released_elsewhere, count)
        if self._returned:
            owners = [self._returned.popleft() for _ in range(len(self._returned))]
            self._waiting.append((self._mark(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING), owners))
        while self._waiting and cu.cuEventQuery(self._waiting[0][0])[0] != cu.CUresult.CUDA_ERROR_NOT_READY:
            call("cuEventDestroy", self._waiting.popleft()[0])

    def _mark(self, flags: Any) -> object:
        """A new event, after the work so far."""
        event = call("cuEventCreate", int(flags))
        call("cuEventRecord", event, self._stream)
        return event

    def hold(self, owner: object) -> object:
        with self.current():
            self._collect()
        token = _Token()
        weakref.finalize(token, self._returned.append, owner).atexit = False
        return token

    def signal(self, stream: int) -> None:
        with self.current():
            event = self._mark(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING)
            call("cuStreamWaitEvent", cu.CUstream(stream), event, 0)
            call("cuEventDestroy", event)

    def expose(self, memory: Memory) -> None:
        if isinstance(memory, _Allocation):
            memory.released = self._released_elsewhere

    @property
    def alarm(self) -> bool:
        return bool(self._watched)

    def watch(self, word: Memory) -> None:
        if self._watched is None:
            with self.current():
                self._watched = ctypes.c_uint32.from_address(int(call("cuMemAllocHost", 4)))
            self._watched.value = 0
        self._run("cuMemcpyDtoHAsync", ctypes.addressof(self._watched), word.address, 4, self._stream)

    @property
    def is_visiting(self) -> bool:
        return self._visitors is not None

    @contextmanager
    def visit(self, stream: int) -> Iterator[None]:
        if stream in (0, _LEGACY_STREAM):
            yield
            return
        if not self._has_visited:  # the status record was cleared on our own stream
            self._run("cuStreamSynchronize", self._stream)
            self._has_visited = True
        home = self._stream, self.work_stream, self._released
        self._stream = self.work_stream = cu.CUstream(stream)
        visitors: list[weakref.ref[_Allocation]] = []
        released = self._released = deque()
        self._visitors = visitors
        try:
            yield
        finally:
            try:
                for reference in visitors:
                    if survivor := reference():
                        self.expose(survivor)
                if released:
                    with self.current():
                        self._collect()
            finally:
                (self._stream, self.work_stream, self._released), self._visitors = home, None

    def upload(self, target: Memory, offset: int, data: Bytes) -> None:
        if not data.size:
            return
        if self._visitors is not None and int(call("cuStreamIsCapturing", self._stream)):
            raise Error("another library's CUDA graph cannot capture a kernel whose arguments pass 4,096 bytes")
        # CUDA has read pageable memory by the time that it returns. The caller's own may be pinned.
        source = data.copy() if data.size <= _SMALL_UPLOAD else data
        self._run("cuMemcpyHtoDAsync", target.address + offset, source.ctypes.data, data.size, self._stream)
        if source is data:
            self._run("cuStreamSynchronize", self._stream)

    def download(self, source: Memory, offset: int, out: Bytes) -> None:
        if out.size:
            self._run("cuMemcpyDtoHAsync", out.ctypes.data, source.address + offset, out.size, self._stream)
            self._run("cuStreamSynchronize", self._stream)

    def copy(self, target: Memory, target_offset: int, source: Memory, source_offset: int, size: int) -> None:
        if size:
            addresses = target.address + target_offset, source.address + source_offset
            self._run("cuMemcpyDtoDAsync", *addresses, size, self.work_stream)

    def clear(self, target: Memory, offset: int, size: int) -> None:
        if size:
            self._run("cuMemsetD8Async", target.address + offset, 0, size, self.work_stream)

    def wait(self) -> None:
        with self.current():
            self._collect()
            retired = len(self._retired)
            if self._has_visited:
                call("cuCtxSynchronize")
            else:
                call("cuStreamSynchronize", self._stream)
            if self._watched is not None:
                self._watched.value = 0
            for _ in range(retired):
                call(*self._retired.popleft()[:2])
            self._collect()

    def seconds(self, work: Callable[[], object]) -> float:
        with self.current():
            start = self._mark(cu.CUevent_flags.CU_EVENT_DEFAULT)
            end = call("cuEventCreate", int(cu.CUevent_flags.CU_EVENT_DEFAULT))
            try:
                work()
                call("cuEventRecord", end, self._stream)
                call("cuEventSynchronize", end)
                return float(call("cuEventElapsedTime", start, end)) / 1000
            finally:
                call("cuEventDestroy", start)
                call("cuEventDestroy", end)

    def record(self, work: Callable[[], object]) -> Callable[[], object]:
        """The legacy stream cannot capture, so another does. What it recorded then runs on the legacy one."""
        blocks: list[Memory] = []
        with self.current():
            stream = call("cuStreamCreate", int(cu.CUstream_flags.CU_STREAM_NON_BLOCKING))
            try:
                call("cuStreamBeginCapture", stream, cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED)
                self.work_stream, self._recorded_blocks = stream, blocks
                try:
                    work()
                finally:
                    self.work_stream, self._recorded_blocks = self._stream, None
                    graph = call("cuStreamEndCapture", stream)
            finally:
                call("cuStreamDestroy", stream)
            try:
                executable = call("cuGraphInstantiate", graph, 0)
            finally:
                call("cuGraphDestroy", graph)
        replay = partial(self._run, "cuGraphLaunch", executable, self._stream)
        weakref.finalize(replay, self._retired.append, ("cuGraphExecDestroy", executable, blocks)).atexit = False
        return replay

    def has_conditionals(self) -> bool:
        if not self._setter:
            with self.current():
                self._setter.append(conditionals.load_setter())
        return self._setter[0] is not None

    def conditional(self, flag: Memory, offset: int, work: Callable[[], object], repeats: bool) -> None:
        outer = self.work_stream
        try:
            with conditionals.body(outer, self._context, self._setter[0], flag.address + offset, repeats) as inner:
                self.work_stream = inner
                work()
        finally:
            self.work_stream = outer

    def place(self, block: bytes) -> Memory:
        """A copy on the device of a block that is too large to be a parameter."""
        copy = self.allocate(len(block))
        self.upload(copy, 0, np.frombuffer(block, np.uint8))
        if self._recorded_blocks is not None:
            self._recorded_blocks.append(copy)
        return copy

    def load(self, code: Code) -> Routine:
        if self._retired and self._visitors is None:  # a visited stream may be capturing, so no wait there
            self.wait()
        with self.current():
            module = self._compile(code)
            try:
                routine = _Function(self, call("cuModuleGetFunction", module, code.entry.encode()), code)
            except Error:
                self._retired.append(("cuModuleUnload", module, None))
                raise
        weakref.finalize(routine, self._retired.append, ("cuModuleUnload", module, None)).atexit = False
        return routine

    def _compile(self, code: Code) -> object:
        text = ctypes.create_string_buffer(code.file)
        result, module = cu.cuModuleLoadData(ctypes.addressof(text))
        if not result:
            return module
        log = bytearray(_LOG_SIZE)
        options = [cu.CUjit_option.CU_JIT_ERROR_LOG_BUFFER, cu.CUjit_option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        again, module = cu.cuModuleLoadDataEx(ctypes.addressof(text), len(options), options, [log, len(log)])
        if not again:
            return module
        reason = log.partition(b"\0")[0].decode(errors="replace")
        raise Error(f"{failure(f'loading {code.entry}', result)}\n{reason}".strip())


class _Function(Routine):
    def __init__(self, driver: CudaDriver, function: object, code: Code) -> None:
        self._driver, self._function = driver, function
        self._threads, self._points, self._shared = code.group_size, code.group_points, code.workspace
        self._inline = code.passing == "inline"
        self.max_points = _MOST_POINTS
        if code.workspace:
            limit = cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            if cu.cuFuncSetAttribute(function, limit, code.workspace)[0]:
                raise Error(f"{code.entry} needs {code.workspace} bytes of shared memory, more than this GPU has")
        # A launch takes the address of a list of pointers to the parameters, and copies them before it returns.
        self._parameter = ctypes.create_string_buffer(code.block_size if self._inline else 8)
        self._pointers = (ctypes.c_void_p * 1)(ctypes.addressof(self._parameter))
        self._parameters = ctypes.addressof(self._pointers)

    def dispatch(self, block: bytes, points: int, memories: Sequence[Memory]) -> None:
        if not self._inline:
            copy = self._driver.place(block)
            block = copy.address.to_bytes(8, "little")
        self._parameter.raw = block
        groups, stream = -(-points // self._points), self._driver.work_stream
        launch = (self._function, groups, 1, 1, self._threads, 1, 1, self._shared, stream, self._parameters, 0)
        # The legacy stream is the current context's, and CUDA does not promise to refuse another context's function.
        if not self._driver.is_current():
            with self._driver.current():
                call("cuLaunchKernel", *launch)
        elif result := cu.cuLaunchKernel(*launch)[0]:
            raise failure("cuLaunchKernel", result)
