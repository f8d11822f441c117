"""Turns SPIR-V into pipelines, with the driver's compiled code kept between runs in the user's cache folder.

Drivers crash on damaged cache data, so the file starts with its own checksum and is replaced whole. Nothing that goes
wrong with it is an error.
"""

from __future__ import annotations

import hashlib
import tempfile
from collections import deque
from contextlib import suppress
from pathlib import Path

from kcc_runtime.drivers.interface import Code
from kcc_runtime.drivers.vulkan.api import NULL, Handle, check, create, ffi, lib, vk
from kcc_runtime.drivers.vulkan.hardware import SUBGROUP_FEATURES, Hardware
from kcc_runtime.errors import Error
from kcc_runtime.folders import cache_folder

PUSH_CONSTANTS = 128
_LARGEST_CACHE = 64 << 20
_DIGEST = hashlib.sha256().digest_size
_MAGIC = (0x07230203).to_bytes(4, "little")


def cache_file(hardware: Hardware) -> Path:
    return cache_folder() / f"vulkan-{hardware.cache_key}"


class Pipelines:
    def __init__(self, device: Handle, hardware: Hardware) -> None:
        self._device, self._hardware = device, hardware
        pushed = vk.VkPushConstantRange(stageFlags=lib.VK_SHADER_STAGE_COMPUTE_BIT, size=PUSH_CONSTANTS)
        info = vk.VkPipelineLayoutCreateInfo(pPushConstantRanges=[pushed])
        self.layout = create("VkPipelineLayout", lib.vkCreatePipelineLayout, device, info, "make a pipeline layout")
        self._constants = ffi.new("VkBool32[]", (hardware.driver == lib.VK_DRIVER_ID_MESA_LLVMPIPE, False))
        """The specialisation constants: whether the device is lavapipe, and whether it fuses `Fma`."""
        self._specialisation = vk.VkSpecializationInfo(
            pMapEntries=[vk.VkSpecializationMapEntry(k, 4 * k, 4) for k in range(len(self._constants))],
            dataSize=ffi.sizeof(self._constants),
            pData=self._constants,
        )
        self._saved = self._read_cache()
        info = vk.VkPipelineCacheCreateInfo(initialDataSize=len(self._saved), pInitialData=ffi.from_buffer(self._saved))
        self._cache = create("VkPipelineCache", lib.vkCreatePipelineCache, device, info, "make a pipeline cache")
        self._live: set[Handle] = set()
        self.dropped: deque[Handle] = deque()
        """Pipelines that no routine holds, though work that uses them may still be running."""

    def count_on_fusing(self) -> None:
        self._constants[1] = True

    def build(self, code: Code) -> Handle:
        if len(code.file) % 4 or not code.file.startswith(_MAGIC):
            raise Error(f"the Vulkan code for {code.entry} is not SPIR-V; build the package again")
        action = f"compile {code.entry}"
        info = vk.VkShaderModuleCreateInfo(codeSize=len(code.file), pCode=code.file)
        module = create("VkShaderModule", lib.vkCreateShaderModule, self._device, info, action)
        uses_subgroups = not code.features.isdisjoint(SUBGROUP_FEATURES)
        stage = vk.VkPipelineShaderStageCreateInfo(
            flags=lib.VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT * uses_subgroups,
            stage=lib.VK_SHADER_STAGE_COMPUTE_BIT,
            module=module,
            pName=code.entry,
            pSpecializationInfo=self._specialisation,
        )
        info, made = vk.VkComputePipelineCreateInfo(stage=stage, layout=self.layout), ffi.new("VkPipeline*")
        result = lib.vkCreateComputePipelines(self._device, self._cache, 1, ffi.addressof(info), NULL, made)
        lib.vkDestroyShaderModule(self._device, module, NULL)
        check(result, action)
        self._live.add(made[0])
        return made[0]

    def release(self, pipeline: Handle) -> None:
        self._live.remove(pipeline)
        lib.vkDestroyPipeline(self._device, pipeline, NULL)

    def _read_cache(self) -> bytes:
        # RuntimeError is for a user with no home folder.
        with suppress(OSError, RuntimeError), cache_file(self._hardware).open("rb") as file:
            digest, data = file.read(_DIGEST), file.read(_LARGEST_CACHE)
            # A cache that has outgrown the limit fails this too, and so starts afresh.
            if hashlib.sha256(data).digest() == digest:
                return data
        return b""

    def save_cache(self) -> None:
        size = ffi.new("size_t*")
        if lib.vkGetPipelineCacheData(self._device, self._cache, size, NULL):
            return
        space = ffi.new("char[]", size[0])
        if lib.vkGetPipelineCacheData(self._device, self._cache, size, space):
            return
        if (data := ffi.unpack(space, size[0])) != self._saved:
            with suppress(OSError, RuntimeError):
                _replace(cache_file(self._hardware), hashlib.sha256(data).digest() + data)

    def destroy(self) -> None:
        for pipeline in list(self._live):
            self.release(pipeline)
        lib.vkDestroyPipelineCache(self._device, self._cache, NULL)
        lib.vkDestroyPipelineLayout(self._device, self.layout, NULL)


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(data)
        draft.replace(path)
