"""An open Vulkan device. Arrays reach the host only through the queue's staging."""

from __future__ import annotations

import atexit
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from types import TracebackType

import numpy as np

from kcc_runtime.drivers.interface import Bytes, Code, Driver, Memory, Routine
from kcc_runtime.drivers.vulkan import probes
from kcc_runtime.drivers.vulkan.api import NULL, DeviceLost, Handle, check, create, ffi, lib, vk
from kcc_runtime.drivers.vulkan.hardware import Hardware
from kcc_runtime.drivers.vulkan.heap import Allocation, Heap
from kcc_runtime.drivers.vulkan.instance import complaints, get_instance, raise_complaints
from kcc_runtime.drivers.vulkan.pipelines import Pipelines
from kcc_runtime.drivers.vulkan.queue import STAGING, Queue
from kcc_runtime.drivers.vulkan.recording import Recording
from kcc_runtime.errors import Error

LARGEST_TRANSFER = 1 << 30
"""Drivers keep a command's size in 32 bits."""
_MOST_THREADS = {"discrete": 1 << 26, "integrated": 1 << 22, "software": 1 << 26}
"""In one dispatch. A system's watchdog ends one that takes seconds, and an integrated GPU always has a display."""
_COMPUTE, _COMPUTE_STAGE = lib.VK_PIPELINE_BIND_POINT_COMPUTE, lib.VK_SHADER_STAGE_COMPUTE_BIT


class _Gate:
    """Surrounds every call. It locks out the `close` at exit, and refuses a device that is closed or lost."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.refusal = ""
        self.instance = get_instance()

    def __enter__(self) -> None:
        self.instance.require_usable()
        self.lock.acquire()
        if self.refusal:
            self.lock.release()
            raise Error(self.refusal)

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if isinstance(error, DeviceLost):
            self.refusal = str(error)
        self.lock.release()
        if complaints and not error:
            raise_complaints()


def _pieces(size: int, largest: int) -> Iterator[tuple[int, int]]:
    return ((start, min(largest, size - start)) for start in range(0, size, largest))


def _locate(memory: Memory, offset: int) -> tuple[Handle, int]:
    assert isinstance(memory, Allocation)
    return memory.buffer, memory.offset + offset


class VulkanDriver(Driver):
    """It has the ability `Graphs`."""

    def __init__(self, hardware: Hardware) -> None:
        self.hardware, self.features = hardware, hardware.features
        self.gate = _Gate()
        self._device = hardware.open()
        self.queue = Queue(self._device, hardware)
        self.commands: Queue | Recording = self.queue
        """Takes dispatches, copies and clears."""
        self._dropped: deque[Recording] = deque()
        self.heap = Heap(self._device, hardware, self.queue)
        self.pipelines = Pipelines(self._device, hardware)
        info = vk.VkQueryPoolCreateInfo(queryType=lib.VK_QUERY_TYPE_TIMESTAMP, queryCount=2)
        self._clock = create("VkQueryPool", lib.vkCreateQueryPool, self._device, info, "make a timer")
        self._region = ffi.new("VkBufferCopy*")
        atexit.register(self.close)
        try:
            if hardware.driver == lib.VK_DRIVER_ID_MOLTENVK:
                probes.check_translation(self, hardware.name)
            # A processor's quotients and roots need no correction.
            if hardware.kind != "software" and probes.fuses(self):
                self.pipelines.count_on_fusing()
        except Error:
            self.close()
            raise

    def close(self) -> None:
        """Finish the work, and give everything back. A driver's threads may crash if the process ends under them."""
        atexit.unregister(self.close)
        if self.gate.instance.process != os.getpid():
            return
        with self.gate.lock:
            if self.gate.refusal:
                return
            self.gate.refusal = "the Vulkan device has been closed"
            with suppress(Error):
                self.queue.wait()
                self.pipelines.save_cache()
                lib.vkDestroyQueryPool(self._device, self._clock, NULL)
                for part in (self.queue, self.pipelines, self.heap):
                    part.destroy()
                lib.vkDestroyDevice(self._device, NULL)
                self.gate.instance.devices.remove(self._device)

    def allocate(self, size: int) -> Memory:
        with self.gate:
            return self.heap.allocate(size)

    def upload(self, target: Memory, offset: int, data: Bytes) -> None:
        with self.gate:
            for start, size in _pieces(len(data), STAGING):
                staged = self.queue.stage(size)
                self.queue.mapped[staged : staged + size] = data[start : start + size]
                self._copy(self.queue, *_locate(target, offset + start), self.queue.staging.buffer, staged, size)

    def download(self, source: Memory, offset: int, out: Bytes) -> None:
        with self.gate:
            for start, size in _pieces(len(out), STAGING):
                staged = self.queue.stage(size)
                piece = self.queue.mapped[staged : staged + size]
                self.queue.afterwards(partial(np.copyto, out[start : start + size], piece))
                self._copy(self.queue, self.queue.staging.buffer, staged, *_locate(source, offset + start), size)
            self.wait()

    def copy(self, target: Memory, target_offset: int, source: Memory, source_offset: int, size: int) -> None:
        with self.gate:
            for start, length in _pieces(size, LARGEST_TRANSFER):
                ends = (*_locate(target, target_offset + start), *_locate(source, source_offset + start))
                self._copy(self.commands, *ends, length)

    def _copy(
        self, commands: Queue | Recording, target: Handle, at: int, source: Handle, start: int, size: int
    ) -> None:
        self._region[0] = (start, at, size)
        lib.vkCmdCopyBuffer(commands.command(), source, target, 1, self._region)
        commands.recorded(size)

    def place(self, data: bytes) -> Memory:
        """A copy on the device. One that a graph reads lasts as long as the graph."""
        copy = self.allocate(len(data))
        self.upload(copy, 0, np.frombuffer(data, np.uint8))
        if isinstance(self.commands, Recording):
            self.commands.constants.append(copy)
        return copy

    def record(self, work: Callable[[], object]) -> Callable[[], object]:
        recording = Recording(self.queue)

        def replay() -> None:
            with self.gate:
                recording.replay()

        weakref.finalize(replay, self._dropped.append, recording).atexit = False
        with self.gate:
            self._collect()
            self.commands = recording
            try:
                work()
            finally:
                self.commands = self.queue
            recording.end()
        return replay

    def clear(self, target: Memory, offset: int, size: int) -> None:
        # A fill covers whole words of its buffer, so the odd bytes at each end are copied.
        head = min(-_locate(target, offset)[1] % 4, size)
        tail = (size - head) % 4
        with self.gate:
            for start, length in _pieces(size - head - tail, LARGEST_TRANSFER):
                lib.vkCmdFillBuffer(self.commands.command(), *_locate(target, offset + head + start), length, 0)
                self.commands.recorded(length)
            for start, length in ((offset, head), (offset + size - tail, tail)):
                if length:
                    self.copy(target, start, self.place(bytes(length)), 0, length)

    def load(self, code: Code) -> Routine:
        with self.gate:
            # Pipelines are large, so those that were dropped go now, not hundreds of launches later.
            if self.pipelines.dropped and self.commands is self.queue:
                self.wait()
            self._collect()
            return _Routine(self, code)

    def wait(self) -> None:
        with self.gate:
            self._collect()
            self.queue.wait()

    def _collect(self) -> None:
        self.heap.collect()
        while self._dropped:
            self.queue.afterwards(self._dropped.popleft().destroy)
        while self.pipelines.dropped:
            self.queue.afterwards(partial(self.pipelines.release, self.pipelines.dropped.popleft()))

    def seconds(self, work: Callable[[], object]) -> float:
        if not self.hardware.timestamp_bits:
            return super().seconds(work)
        self.wait()
        # Keeping the work in one batch keeps the host's time between launches out of the measure.
        self.queue.eager = False
        try:
            self._stamp(0)
            work()
            self._stamp(1)
        finally:
            self.queue.eager = True
        stamps = ffi.new("uint64_t[2]")
        with self.gate:
            self.queue.wait()
            flags = lib.VK_QUERY_RESULT_64_BIT | lib.VK_QUERY_RESULT_WAIT_BIT
            check(lib.vkGetQueryPoolResults(self._device, self._clock, 0, 2, 16, stamps, 8, flags), "read its timer")
        ticks: int = (stamps[1] - stamps[0]) % (1 << self.hardware.timestamp_bits)
        return ticks * self.hardware.timestamp_seconds

    def _stamp(self, query: int) -> None:
        with self.gate:
            commands = self.queue.command()
            if query == 0:
                lib.vkCmdResetQueryPool(commands, self._clock, 0, 2)
            lib.vkCmdWriteTimestamp(commands, lib.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, self._clock, query)
            self.queue.recorded(0)


class _Routine(Routine):
    _pipeline: Handle = None

    def __init__(self, driver: VulkanDriver, code: Code) -> None:
        self._driver, self._group_points, self._group_size = driver, code.group_points, code.group_size
        groups = min(driver.hardware.max_groups, _MOST_THREADS[driver.hardware.kind] // code.group_size)
        self.max_points = min(groups * code.group_points, (1 << 31) - 1)
        # Commands run in order, so each launch can overwrite the one copy of a large block.
        self._block = driver.heap.allocate(code.block_size) if code.passing == "address" else None
        self._pipeline = driver.pipelines.build(code)

    def __del__(self) -> None:
        if self._pipeline:
            self._driver.pipelines.dropped.append(self._pipeline)

    def dispatch(self, block: bytes, points: int, memories: Sequence[Memory]) -> None:
        driver = self._driver
        with driver.gate:
            if self._block and driver.commands is not driver.queue:
                block = driver.place(block).address.to_bytes(8, "little")
            elif self._block:
                driver.upload(self._block, 0, np.frombuffer(block, np.uint8))
                block = self._block.address.to_bytes(8, "little")
            commands = driver.commands.command()
            lib.vkCmdBindPipeline(commands, _COMPUTE, self._pipeline)
            lib.vkCmdPushConstants(commands, driver.pipelines.layout, _COMPUTE_STAGE, 0, len(block), block)
            groups = -(-points // self._group_points)
            lib.vkCmdDispatch(commands, groups, 1, 1)
            driver.commands.recorded(groups * self._group_size)
