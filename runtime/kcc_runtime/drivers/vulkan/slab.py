"""A slab is one Vulkan allocation with one buffer over all of it: on the device for arrays, or mapped for staging."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from kcc_runtime.drivers.interface import Bytes
from kcc_runtime.drivers.vulkan.api import NULL, Handle, OutOfMemory, check, create, ffi, lib, vk
from kcc_runtime.drivers.vulkan.hardware import Hardware, MemoryType

_LOCAL, _CACHED = lib.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, lib.VK_MEMORY_PROPERTY_HOST_CACHED_BIT
_MAPPABLE = lib.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | lib.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_ORDINARY = _LOCAL | _CACHED | _MAPPABLE
"""Any other flag marks protected, lazily allocated or uncached memory."""
_TRANSFERS = lib.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | lib.VK_BUFFER_USAGE_TRANSFER_DST_BIT
_KERNELS = lib.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | lib.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT


def choose_types(types: Iterable[MemoryType], allowed: int, staging: bool) -> list[MemoryType]:
    """Best first, one for each heap. Vulkan promises every buffer a coherent type that the host can map."""
    usable = [type for type in types if allowed >> type.index & 1 and not type.flags & ~_ORDINARY]
    if staging:
        # The host reads uncached memory very slowly, and a card's own memory slower still.
        usable = [type for type in usable if type.flags & _MAPPABLE == _MAPPABLE]
        usable.sort(key=lambda type: (not type.flags & _CACHED, type.flags & _LOCAL))
    else:
        usable.sort(key=lambda type: (not type.flags & _LOCAL, -type.heap_size))
    best: dict[int, MemoryType] = {}
    for type in usable:
        best.setdefault(type.heap, type)
    return list(best.values())


class Slab:
    def __init__(self, device: Handle, hardware: Hardware, size: int, staging: bool = False) -> None:
        self._device, self.size = device, size
        self._memory = NULL
        action = f"allocate {size:,} bytes"
        info = vk.VkBufferCreateInfo(size=size, usage=_TRANSFERS if staging else _TRANSFERS | _KERNELS)
        self.buffer = create("VkBuffer", lib.vkCreateBuffer, device, info, action)
        try:
            needs = ffi.new("VkMemoryRequirements*")
            lib.vkGetBufferMemoryRequirements(device, self.buffer, needs)
            types = hardware.memory_types if staging else hardware.array_types
            flags = None if staging else vk.VkMemoryAllocateFlagsInfo(flags=lib.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)
            refusal = OutOfMemory(f"{hardware.name} has too little memory to {action}; use smaller arrays")
            for type in choose_types(types, needs.memoryTypeBits, staging):
                if needs.size <= type.heap_size:
                    info = vk.VkMemoryAllocateInfo(pNext=flags, allocationSize=needs.size, memoryTypeIndex=type.index)
                    try:
                        self._memory = create("VkDeviceMemory", lib.vkAllocateMemory, device, info, action)
                        break
                    except OutOfMemory as error:
                        refusal = error
            else:
                raise refusal
            check(lib.vkBindBufferMemory(device, self.buffer, self._memory, 0), action)
        except BaseException:
            self.destroy()
            raise

    def address(self) -> int:
        info = vk.VkBufferDeviceAddressInfo(buffer=self.buffer)
        return int(lib.vkGetBufferDeviceAddress(self._device, ffi.addressof(info)))

    def map(self) -> Bytes:
        pointer = ffi.new("void**")
        check(lib.vkMapMemory(self._device, self._memory, 0, self.size, 0, pointer), "map its staging memory")
        return np.frombuffer(ffi.buffer(pointer[0], self.size), np.uint8)

    def destroy(self) -> None:
        lib.vkDestroyBuffer(self._device, self.buffer, NULL)
        lib.vkFreeMemory(self._device, self._memory, NULL)
