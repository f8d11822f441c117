"""A graph's commands, recorded once in secondary command buffers that each replay puts in the queue."""

from __future__ import annotations

from kcc_runtime.drivers.interface import Memory
from kcc_runtime.drivers.vulkan.api import Handle, check, ffi, lib, vk
from kcc_runtime.drivers.vulkan.queue import Queue, put_in_order

_MOST_WORK = 1 << 26
"""The threads or bytes after which another buffer starts, so that no submission is long enough for a watchdog."""

_INHERITANCE = ffi.new("VkCommandBufferInheritanceInfo*", vk.VkCommandBufferInheritanceInfo())
_BEGIN = ffi.new(
    "VkCommandBufferBeginInfo*",
    vk.VkCommandBufferBeginInfo(flags=lib.VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, pInheritanceInfo=_INHERITANCE),
)


class Recording:
    """Has `Queue`'s `command` and `recorded`, so that the driver can write commands to either."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._buffers: list[Handle] = []
        self._work: list[int] = []
        self.constants: list[Memory] = []
        """What the commands read in place of the queue's staging memory, which does not last."""

    def command(self) -> Handle:
        if not self._buffers or self._work[-1] >= _MOST_WORK:
            self.end()
            self._buffers.append(self._queue.allocate_commands(lib.VK_COMMAND_BUFFER_LEVEL_SECONDARY))
            self._work.append(0)
            check(lib.vkBeginCommandBuffer(self._buffers[-1][0], _BEGIN), "record a graph")
        put_in_order(self._buffers[-1][0])
        return self._buffers[-1][0]

    def recorded(self, work: int) -> None:
        self._work[-1] += work

    def end(self) -> None:
        if self._buffers:
            check(lib.vkEndCommandBuffer(self._buffers[-1][0]), "record a graph")

    def replay(self) -> None:
        for buffer, work in zip(self._buffers, self._work, strict=True):
            lib.vkCmdExecuteCommands(self._queue.command(), 1, buffer)
            self._queue.recorded(work)

    def destroy(self) -> None:
        for buffer in self._buffers:
            self._queue.free_commands(buffer)
