"""An open Metal device: memory, transfers and dispatches.

Where the GPU shares the host's memory, the host reads and writes buffers in place, once no work uses them. Otherwise
buffers are private to the GPU, and data passes through staging buffers.
"""

from __future__ import annotations

import struct
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, cast

import Metal
import numpy as np
import objc

from kcc_runtime.drivers.interface import Bytes, Code, Driver, Memory, Routine
from kcc_runtime.drivers.metal.pipelines import build_pipeline
from kcc_runtime.drivers.metal.stream import Buffer, Stream
from kcc_runtime.errors import Error

ALIGNMENT = 256
INLINE_BYTES = 4096
"""The most that `setBytes` takes."""
BLIT_UNIT = 4
"""On macOS, a blit's offsets and length are multiples of this."""
BLIT_BYTES = 1 << 30
"""A blit of several gigabytes can do nothing, and report no error."""
DISPATCH_THREADS = 1 << 26
STAGING_BYTES = 1 << 24
WORKSPACE_BYTES = 1 << 28
"""What the groups of one dispatch may have between them. It holds the largest group that the language allows."""

_MOVE_BLOCK = struct.Struct("<QQQ")
_MOVE_GROUP = 256
_MOVE_SOURCE = b"""
#include <metal_stdlib>
using namespace metal;

struct Move { ulong target; ulong source; ulong size; };

kernel void move_bytes(constant Move& job [[buffer(0)]], uint place [[thread_position_in_grid]])
{
    device uchar* target = reinterpret_cast<device uchar*>(job.target);
    device uchar* source = reinterpret_cast<device uchar*>(job.source);
    if (place < job.size)
        target[place] = job.source ? source[place] : uchar(0);
}
"""
_MOVE = Code(_MOVE_SOURCE, "", "move_bytes", "inline", _MOVE_BLOCK.size, _MOVE_GROUP, _MOVE_GROUP, 0)


class MetalDriver(Driver):
    features = frozenset({"workspace"})
    binds_memory = True

    def __init__(self, gpu: Any) -> None:
        self._gpu = gpu
        with objc.autorelease_pool():
            self._stream = Stream(gpu)
        self._unified = bool(gpu.hasUnifiedMemory())
        self._largest = gpu.maxBufferLength()
        self._working_set = gpu.recommendedMaxWorkingSetSize()
        self._workspace: Buffer | None = None
        # Metal aborts the process if an encoder is released before it is ended.
        weakref.finalize(self, _close, self._stream)

    def allocate(self, size: int) -> Memory:
        with objc.autorelease_pool():
            return self._allocate(size, self._unified)

    def upload(self, target: Memory, offset: int, data: Bytes) -> None:
        assert isinstance(target, Buffer)
        with objc.autorelease_pool():
            if target.on_host and data.size >= STAGING_BYTES:
                self._stream.drain()
            if target.on_host and not self._stream.is_busy(target):
                _host_view(target, offset, data.size)[:] = data
                return
            for done in range(0, data.size, STAGING_BYTES):
                piece = data[done : done + STAGING_BYTES]
                self._move(target, offset + done, self.staged(piece), 0, piece.size)

    def download(self, source: Memory, offset: int, out: Bytes) -> None:
        assert isinstance(source, Buffer)
        with objc.autorelease_pool():
            if source.on_host:
                self._stream.wait()
                out[:] = _host_view(source, offset, out.size)
                return
            staging = self._allocate(min(out.size, STAGING_BYTES), on_host=True)
            for done in range(0, out.size, STAGING_BYTES):
                piece = out[done : done + STAGING_BYTES]
                self._move(staging, 0, source, offset + done, piece.size)
                self._stream.wait()
                piece[:] = _host_view(staging, 0, piece.size)

    def copy(self, target: Memory, target_offset: int, source: Memory, source_offset: int, size: int) -> None:
        assert isinstance(target, Buffer) and isinstance(source, Buffer)
        with objc.autorelease_pool():
            self._move(target, target_offset, source, source_offset, size)

    def clear(self, target: Memory, offset: int, size: int) -> None:
        assert isinstance(target, Buffer)
        with objc.autorelease_pool():
            self._move(target, offset, None, 0, size)

    def load(self, code: Code) -> Routine:
        with objc.autorelease_pool():
            return _Routine(self, build_pipeline(self._gpu, code), code)

    def wait(self) -> None:
        with objc.autorelease_pool():
            self._stream.wait()

    def seconds(self, work: Callable[[], object]) -> float:
        self.wait()
        times: list[float] = []
        self._stream.times = times
        try:
            work()
            self.wait()
        finally:
            self._stream.times = None
        return max(times, default=0.0) - min(times, default=0.0)

    def run(self, pipeline: Any, block: bytes, groups: int, group_size: int, buffers: Sequence[Buffer]) -> None:
        """Encode one dispatch, with `block` in slot 0."""
        staged = self.staged(np.frombuffer(block, np.uint8)) if len(block) > INLINE_BYTES else None
        encoder = self._stream.compute(buffers)
        encoder.setComputePipelineState_(pipeline)
        if staged is None:
            encoder.setBytes_length_atIndex_(block, len(block), 0)
        else:
            encoder.setBuffer_offset_atIndex_(staged.handle, staged.start, 0)
        encoder.dispatchThreadgroups_threadsPerThreadgroup_((groups, 1, 1), (group_size, 1, 1))
        self._stream.encoded(groups * group_size)

    def _allocate(self, size: int, on_host: bool) -> Buffer:
        # Metal does not say how it aligns a buffer, so there is room to start later.
        length = size + -size % 16 + ALIGNMENT
        if length > self._largest:
            raise Error(
                f"out of memory: {size:,} bytes are more than the {self._largest - ALIGNMENT:,} that "
                f"{self._gpu.name()} allows in one buffer; split the array"
            )
        storage = Metal.MTLResourceStorageModeShared if on_host else Metal.MTLResourceStorageModePrivate
        options = storage | Metal.MTLResourceHazardTrackingModeTracked
        handle = None
        if self._gpu.currentAllocatedSize() + length <= self._working_set:
            handle = self._gpu.newBufferWithLength_options_(length, options)
        if handle is None:
            # Work in flight may be all that keeps some buffers alive.
            self._stream.drain()
            handle = self._gpu.newBufferWithLength_options_(length, options)
        if handle is None:
            raise Error(f"out of memory: {self._gpu.name()} has no room for {size:,} bytes; free some arrays")
        return Buffer(handle, -handle.gpuAddress() % ALIGNMENT, size, on_host)

    def workspace(self, size: int) -> Buffer:
        """Dispatches run one after another, so all share one."""
        if self._workspace is None or self._workspace.size < size:
            self._workspace = self._allocate(size, on_host=False)
        return self._workspace

    def staged(self, data: Bytes) -> Buffer:
        staging = self._allocate(data.size, on_host=True)
        _host_view(staging, 0, data.size)[:] = data
        return staging

    def _move(self, target: Buffer, to: int, source: Buffer | None, start: int, size: int) -> None:
        """Copy, or with no source clear. A blit takes the aligned bulk, and a kernel what is left."""
        buffers = [target] if source is None else [target, source]
        bulk = 0 if to % BLIT_UNIT or start % BLIT_UNIT else size - size % BLIT_UNIT
        for done in range(0, bulk, BLIT_BYTES):
            blit, count = self._stream.blit(buffers), min(bulk - done, BLIT_BYTES)
            if source is None:
                blit.fillBuffer_range_value_(target.handle, (target.start + to + done, count), 0)
            else:
                blit.copyFromBuffer_sourceOffset_toBuffer_destinationOffset_size_(
                    source.handle, source.start + start + done, target.handle, target.start + to + done, count
                )
            self._stream.encoded()
        for done in range(bulk, size, DISPATCH_THREADS):
            count = min(size - done, DISPATCH_THREADS)
            block = _MOVE_BLOCK.pack(target.address + to + done, source.address + start + done if source else 0, count)
            self.run(self._mover, block, -(-count // _MOVE_GROUP), _MOVE_GROUP, buffers)

    @cached_property
    def _mover(self) -> Any:
        return build_pipeline(self._gpu, _MOVE)


class _Routine(Routine):
    def __init__(self, driver: MetalDriver, pipeline: Any, code: Code) -> None:
        self._driver = driver
        self._pipeline = pipeline
        self._code = code
        groups = min(DISPATCH_THREADS // code.group_size, max(WORKSPACE_BYTES // max(code.workspace, 1), 1))
        self.max_points = min(groups * code.group_points, (1 << 31) - 1)

    def dispatch(self, block: bytes, points: int, memories: Sequence[Memory]) -> None:
        code, buffers = self._code, cast("Sequence[Buffer]", memories)
        groups = -(-points // code.group_points)
        with objc.autorelease_pool():
            if code.workspace:
                workspace = self._driver.workspace(groups * code.workspace)
                block, buffers = block + workspace.address.to_bytes(8, "little"), [*buffers, workspace]
            if code.passing == "address":
                staged = self._driver.staged(np.frombuffer(block, np.uint8))
                block, buffers = staged.address.to_bytes(8, "little"), [*buffers, staged]
            self._driver.run(self._pipeline, block, groups, code.group_size, buffers)


def _host_view(buffer: Buffer, offset: int, size: int) -> Bytes:
    first = buffer.start + offset
    return np.frombuffer(buffer.handle.contents().as_buffer(first + size), np.uint8)[first:]


def _close(stream: Stream) -> None:
    with objc.autorelease_pool():
        stream.drain()
