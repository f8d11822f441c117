"""Command queues, command buffers and encoders.

This GPU is as slow as one may be: nothing runs until the host waits for it. Encoding only records what to do, so a host
that reads too early sees old data, and one that frees or changes something too early is found out.
"""

import ctypes
import mmap
import time
import weakref
from collections import deque

from metal_double import constants
from metal_double.compiler import SLOTS
from metal_double.rules import NSError, autoreleased, require

INLINE_BYTES = 4096
OPEN_COMMAND_BUFFERS = 64
LARGEST_BLIT = 1 << 30
"""A larger one does nothing, in silence, as those of a few gigabytes are reported to."""


class _Fault(Exception):
    """Ends a command buffer with an error."""


class CommandQueue:
    def __init__(self, device):
        self.device = device
        self.committed = deque()

    def commandBuffer(self):
        require(len(self.committed) < OPEN_COMMAND_BUFFERS, "a queue blocks at 64 command buffers that have not ended")
        return autoreleased(CommandBuffer(self))


class CommandBuffer:
    def __init__(self, queue):
        self.queue = queue
        self.encoding = False
        self.passes = []
        self._used = weakref.WeakSet()
        self._status = constants.MTLCommandBufferStatusNotEnqueued
        self._error = None
        self._times = (0.0, 0.0)

    def computeCommandEncoder(self):
        return self._begin(ComputeEncoder)

    def blitCommandEncoder(self):
        return self._begin(BlitEncoder)

    def commit(self):
        self._require_open()
        self._status = constants.MTLCommandBufferStatusCommitted
        self.queue.committed.append(self)

    def waitUntilCompleted(self):
        require(self._status != constants.MTLCommandBufferStatusNotEnqueued, "waiting before `commit` never returns")
        while self._status == constants.MTLCommandBufferStatusCommitted:
            self.queue.committed.popleft().execute()

    def status(self):
        return self._status

    def error(self):
        return self._error

    def GPUStartTime(self):
        return self._times[0]

    def GPUEndTime(self):
        return self._times[1]

    def use(self, buffer):
        require(buffer.device is self.queue.device, "a buffer belongs to the device that made it")
        self._used.add(buffer)
        buffer.users.add(self)

    def execute(self):
        start = time.perf_counter()
        self._status = constants.MTLCommandBufferStatusCompleted
        try:
            for encoder in self.passes:
                encoder.execute()
        except _Fault as fault:
            self._status, self._error = constants.MTLCommandBufferStatusError, NSError(str(fault))
        self._times = (start, time.perf_counter())
        self.passes.clear()
        for buffer in self._used:
            buffer.users.discard(self)

    def _require_open(self):
        require(self._status == constants.MTLCommandBufferStatusNotEnqueued, "the command buffer is already committed")
        require(not self.encoding, "the command buffer's last encoder needs `endEncoding` first")

    def _begin(self, kind):
        self._require_open()
        encoder = autoreleased(kind(self))
        self.encoding = True
        self.passes.append(encoder)
        return encoder


class _Encoder:
    def __init__(self, commands):
        self._owner = commands
        self._steps = []

    @property
    def _commands(self):
        require(self._owner is not None, "the encoder was used after `endEncoding`")
        return self._owner

    def endEncoding(self):
        self._commands.encoding = False
        self._owner = None

    def execute(self):
        for step in self._steps:
            step()


class BlitEncoder(_Encoder):
    def copyFromBuffer_sourceOffset_toBuffer_destinationOffset_size_(self, source, start, target, to, size):
        self._use(source, start, size)
        self._use(target, to, size)
        require(source is not target or abs(start - to) >= size, "the ranges of a copy may not overlap")
        if size <= LARGEST_BLIT:
            self._steps.append(lambda: ctypes.memmove(target.pages.host + to, source.pages.host + start, size))

    def fillBuffer_range_value_(self, target, span, value):
        start, size = span
        self._use(target, start, size)
        if size <= LARGEST_BLIT:
            self._steps.append(lambda: ctypes.memset(target.pages.host + start, value, size))

    def _use(self, buffer, start, size):
        require(size and start % 4 == size % 4 == 0, "on macOS a blit is of whole, aligned 4-byte words, at least one")
        require(0 <= start <= buffer.length() - size, "a blit must stay inside its buffer")
        self._commands.use(buffer)


class ComputeEncoder(_Encoder):
    def __init__(self, commands):
        super().__init__(commands)
        self._device = commands.queue.device
        self._pipeline = None
        self._slots = {}
        """For each: an address, how many bytes lie there, and what keeps them alive."""
        self._resident = {}

    def setComputePipelineState_(self, pipeline):
        require(pipeline.device is self._commands.queue.device, "a pipeline belongs to the device that made it")
        self._pipeline = pipeline

    def setBytes_length_atIndex_(self, data, length, slot):
        require(0 < length <= INLINE_BYTES, f"`setBytes` takes at most {INLINE_BYTES} bytes")
        copy = (ctypes.c_uint8 * length).from_buffer_copy(data)
        self._bind(slot, ctypes.addressof(copy), length, copy)

    def setBuffer_offset_atIndex_(self, buffer, offset, slot):
        require((buffer.gpuAddress() + offset) % 16 == 0, "a bound buffer's offset must be aligned")
        self._bind(slot, buffer.gpuAddress() + offset, buffer.length() - offset, buffer)
        self._declare(buffer, mmap.PROT_READ | mmap.PROT_WRITE)

    def useResource_usage_(self, buffer, usage):
        require(buffer.tracked, "work on an untracked buffer is not ordered without a fence")
        self._declare(buffer, mmap.PROT_READ | mmap.PROT_WRITE * bool(usage & constants.MTLResourceUsageWrite))

    def useResources_count_usage_(self, buffers, count, usage):
        require(len(buffers) == count, "PyObjC takes an array with its count")
        for buffer in buffers:
            self.useResource_usage_(buffer, usage)

    def dispatchThreadgroups_threadsPerThreadgroup_(self, grid, group):
        require(self._commands and self._pipeline, "a dispatch needs a pipeline, in each encoder")
        (groups, *grid_rest), (group_size, *group_rest) = grid, group
        require(grid_rest == group_rest == [1, 1], "the double runs grids and groups along x only")
        require(0 < groups * group_size < 1 << 32, "a grid has at least one thread, and fewer than 2^32")
        require(group_size <= self._pipeline.maxTotalThreadsPerThreadgroup(), "the group is too large for its pipeline")
        function, slots = self._pipeline.function, dict(self._slots)
        for slot, size in function.slot_bytes.items():
            require(slot in slots and slots[slot][1] >= size, f"{function.name} needs {size} bytes in slot {slot}")
        self._steps.append(lambda: self._dispatch(function, slots, groups, group_size))

    def execute(self):
        try:
            super().execute()
        finally:
            for buffer in self._resident:
                buffer.pages.allow(0)
            self._steps.clear()

    def _bind(self, slot, address, size, keeper):
        require(self._commands and 0 <= slot < SLOTS, f"an encoder has {SLOTS} slots")
        self._slots[slot] = (address, size, keeper)

    def _declare(self, buffer, protection):
        self._commands.use(buffer)
        # Only a bound buffer is retained.
        reference = weakref.ref(buffer)
        self._steps.append(lambda: self._make_resident(reference(), protection))

    def _make_resident(self, buffer, protection):
        if buffer is None:
            raise _Fault("a buffer was freed before the work that uses it had ended")
        self._resident[buffer] = protection
        buffer.pages.allow(protection)

    def _dispatch(self, function, slots, groups, group_size):
        failure = function.run({slot: bound[0] for slot, bound in slots.items()}, groups, group_size)
        if failure:
            what, address = failure
            raise _Fault(f"{function.name}: {what}{'' if address is None else self._explain(address)}")

    def _explain(self, address):
        buffer = self._device.buffer_at(address)
        if buffer is None:
            return f" at {address:#x}, which is in no buffer"
        state = "was declared only for reading" if buffer in self._resident else "was not declared resident"
        return f" at byte {address - buffer.gpuAddress()} of a buffer that {state}"
