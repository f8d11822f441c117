"""What each physical device can do, in the manifest's feature names, and how to open one with just those features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from kcc_runtime.drivers.vulkan.api import NULL, Handle, create, ffi, lib, listed, text, vk
from kcc_runtime.drivers.vulkan.instance import INSTALL_A_DRIVER, get_instance, version
from kcc_runtime.drivers.vulkan.matrices import BFLOAT16, MATRICES, Bfloat16Features, offered_matrices
from kcc_runtime.errors import Error

Kind = Literal["discrete", "integrated", "software"]

_REQUIRED = (("core", "shaderInt64"), ("v12", "bufferDeviceAddress"))
_SWITCHES = {
    "f64": ("core", "shaderFloat64"),
    "int8": ("v12", "shaderInt8"),
    "int16": ("core", "shaderInt16"),
    "storage8": ("v12", "storageBuffer8BitAccess"),
    "storage16": ("v11", "storageBuffer16BitAccess"),
    "atomic64": ("v12", "shaderBufferInt64Atomics"),
    "shared_atomic64": ("v12", "shaderSharedInt64Atomics"),
    "atomic_add_f32": ("floats", "shaderBufferFloat32AtomicAdd"),
    "atomic_add_f64": ("floats", "shaderBufferFloat64AtomicAdd"),
    "shared_atomic_add_f32": ("floats", "shaderSharedFloat32AtomicAdd"),
    "shared_atomic_add_f64": ("floats", "shaderSharedFloat64AtomicAdd"),
}
"""The features that must be switched on, each with its struct in `_Switches` and its member there."""
_MEMORY_MODEL = (("v12", "vulkanMemoryModel"), ("v12", "vulkanMemoryModelDeviceScope"))
"""With `vulkanMemoryModel` on, device-scope atomics in any shader need `vulkanMemoryModelDeviceScope` too."""
_MATRIX_SWITCHES = {
    name: (("matrices", "cooperativeMatrix"), *_MEMORY_MODEL, own)
    for name, own in (
        ("matrix_f16", ("v12", "shaderFloat16")),
        ("matrix_bf16", ("bfloat16", "matrices")),
        ("matrix_i8", ("v12", "shaderInt8")),
    )
}

_FLOAT_ATOMICS = vk.VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME
_PORTABILITY = vk.VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME
_SIZE_CONTROL = vk.VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME
_SUBGROUP_OPS = (
    lib.VK_SUBGROUP_FEATURE_BASIC_BIT | lib.VK_SUBGROUP_FEATURE_VOTE_BIT | lib.VK_SUBGROUP_FEATURE_SHUFFLE_BIT
)
_LEAST_SUBGROUP = 8
SUBGROUP_FEATURES = {f"subgroups_{size}": size for size in (32, 64, 128)}
"""Each says that a group whose size is a multiple of this is made of full subgroups."""
_KINDS: dict[int, Kind] = {
    lib.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: "discrete",
    lib.VK_PHYSICAL_DEVICE_TYPE_CPU: "software",
}


class _Switches:
    """The chain of feature structs, for asking a device and for opening it."""

    def __init__(self, extensions: frozenset[str]) -> None:
        self.matrices = vk.VkPhysicalDeviceCooperativeMatrixFeaturesKHR()
        chain = self.matrices if MATRICES in extensions else None
        self.bfloat16 = Bfloat16Features(chain)
        chain = self.bfloat16.struct if BFLOAT16 in extensions else chain
        self.floats = vk.VkPhysicalDeviceShaderAtomicFloatFeaturesEXT(pNext=chain)
        self.v12 = vk.VkPhysicalDeviceVulkan12Features(pNext=self.floats if _FLOAT_ATOMICS in extensions else chain)
        self.v11 = vk.VkPhysicalDeviceVulkan11Features(pNext=self.v12)
        self.sizes = vk.VkPhysicalDeviceSubgroupSizeControlFeatures(pNext=self.v11)
        self.head = vk.VkPhysicalDeviceFeatures2(pNext=self.sizes if _SIZE_CONTROL in extensions else self.v11)
        self.core = self.head.features

    def has(self, struct: str, member: str) -> bool:
        return bool(getattr(getattr(self, struct), member))

    def enable(self, struct: str, member: str) -> None:
        setattr(getattr(self, struct), member, True)


@dataclass(frozen=True)
class MemoryType:
    index: int
    flags: int
    heap: int
    heap_size: int


@dataclass(frozen=True)
class Hardware:
    handle: Handle
    name: str
    kind: Kind
    features: frozenset[str]
    extensions: frozenset[str]
    driver: int
    """A `VkDriverId`."""
    cache_key: str
    memory_types: tuple[MemoryType, ...]
    max_buffer: int
    max_groups: int
    family: int
    """The index of the queue family."""
    timestamp_bits: int
    timestamp_seconds: float

    @property
    def array_types(self) -> list[MemoryType]:
        """A discrete GPU uses only its own memory, for speed. Others use any, since their local heap may be small."""
        local = lib.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
        return [type for type in self.memory_types if type.flags & local or self.kind != "discrete"]

    @property
    def memory(self) -> int:
        """The largest heap that arrays may use."""
        return max(type.heap_size for type in self.array_types)

    def open(self) -> Handle:
        get_instance().require_usable()
        switches = _Switches(self.extensions)
        for switch in (*_REQUIRED, *(_SWITCHES[name] for name in self.features & _SWITCHES.keys())):
            switches.enable(*switch)
        for switch in (each for name in self.features for each in _MATRIX_SWITCHES.get(name, ())):
            switches.enable(*switch)
        if not self.features.isdisjoint(SUBGROUP_FEATURES):
            switches.enable("sizes", "computeFullSubgroups")
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.family, queueCount=1, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(
            pNext=switches.head,
            pQueueCreateInfos=[queue],
            ppEnabledExtensionNames=sorted(
                self.extensions & {_FLOAT_ATOMICS, _PORTABILITY, _SIZE_CONTROL, MATRICES, BFLOAT16}
            ),
        )
        device = create("VkDevice", lib.vkCreateDevice, self.handle, info, f"open {self.name}")
        get_instance().devices.add(device)
        return device


def find_hardware() -> list[Hardware]:
    instance = get_instance()
    instance.require_usable()
    try:
        handles = list(listed("VkPhysicalDevice", lib.vkEnumeratePhysicalDevices, instance.handle))
    except Error as error:
        # This is how the loader says that no installed driver found its hardware.
        raise Error(f"no Vulkan driver found a device; {INSTALL_A_DRIVER}") from error
    found, reasons = [], []
    for handle in handles:
        try:
            found.append(_examine(handle))
        except Error as error:
            reasons.append(str(error))
    if not found:
        raise Error(f"{'; '.join(reasons) or 'there is no Vulkan device'}; {INSTALL_A_DRIVER}")
    return found


def _examine(handle: Handle) -> Hardware:
    basic = ffi.new("VkPhysicalDeviceProperties*")
    lib.vkGetPhysicalDeviceProperties(handle, basic)
    name = text(basic.deviceName)
    if basic.apiVersion < version(1, 2):
        raise Error(f"{name} has no Vulkan 1.2")
    offered = listed("VkExtensionProperties", lib.vkEnumerateDeviceExtensionProperties, handle, NULL)
    extensions = frozenset(text(offer.extensionName) for offer in offered)
    switches = _Switches(extensions)
    lib.vkGetPhysicalDeviceFeatures2(handle, ffi.addressof(switches.head))
    for struct, member in _REQUIRED:
        if not switches.has(struct, member):
            raise Error(f"{name} lacks {member}")

    sizes = vk.VkPhysicalDeviceMaintenance4Properties()
    v12 = vk.VkPhysicalDeviceVulkan12Properties(
        pNext=sizes if vk.VK_KHR_MAINTENANCE_4_EXTENSION_NAME in extensions else None
    )
    subgroups = vk.VkPhysicalDeviceSubgroupProperties(pNext=v12)
    head = vk.VkPhysicalDeviceProperties2(pNext=subgroups)
    lib.vkGetPhysicalDeviceProperties2(handle, ffi.addressof(head))
    switched = {feature for feature, switch in _SWITCHES.items() if switches.has(*switch)}
    if switches.has("sizes", "computeFullSubgroups"):
        switched |= _subgroup_features(subgroups)
    if MATRICES in extensions and "subgroups_32" in switched and subgroups.subgroupSize == 32:
        switched |= {x for x in offered_matrices(handle) if all(switches.has(*each) for each in _MATRIX_SWITCHES[x])}
    family, timestamp_bits = _choose_family(handle, name)
    return Hardware(
        handle=handle,
        name=name,
        kind=_KINDS.get(basic.deviceType, "integrated"),
        features=frozenset(switched | _inherent_features(basic.limits, v12)),
        extensions=extensions,
        driver=v12.driverID,
        cache_key=f"{basic.vendorID:x}-{basic.deviceID:x}-{basic.driverVersion:x}-{bytes(basic.pipelineCacheUUID).hex()}",
        memory_types=_memory_types(handle),
        # maxMemoryAllocationSize is no limit: a larger allocation may succeed, and on NVIDIA it does.
        max_buffer=sizes.maxBufferSize or 1 << 63,
        max_groups=basic.limits.maxComputeWorkGroupCount[0],
        family=family,
        timestamp_bits=timestamp_bits,
        timestamp_seconds=basic.limits.timestampPeriod * 1e-9,
    )


def _subgroup_features(subgroups: Any) -> set[str]:
    has_ops = subgroups.supportedOperations & _SUBGROUP_OPS == _SUBGROUP_OPS
    if not (has_ops and subgroups.supportedStages & lib.VK_SHADER_STAGE_COMPUTE_BIT):
        return set()
    return {name for name, size in SUBGROUP_FEATURES.items() if _LEAST_SUBGROUP <= subgroups.subgroupSize <= size}


def _inherent_features(limits: Any, v12: Any) -> set[str]:
    group = min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0])
    features = {f"group_{size}" for size in (256, 512, 1024) if size <= group}
    features |= {f"shared_{size}k" for size in range(32, limits.maxComputeSharedMemorySize // 1024 + 1, 16)}
    traits = {
        "ieee_f32": v12.shaderSignedZeroInfNanPreserveFloat32,
        "ieee_f64": v12.shaderSignedZeroInfNanPreserveFloat64,
        "address_arithmetic": v12.driverID != lib.VK_DRIVER_ID_MOLTENVK,
        "many_barriers": v12.driverID != lib.VK_DRIVER_ID_MESA_LLVMPIPE,
        "deep_nesting": v12.driverID != lib.VK_DRIVER_ID_MESA_LLVMPIPE,
    }
    return features | {name for name, present in traits.items() if present}


def _choose_family(handle: Handle, name: str) -> tuple[int, int]:
    """A queue that computes, with a clock if there is one, and that does not also draw the desktop."""
    families = listed("VkQueueFamilyProperties", lib.vkGetPhysicalDeviceQueueFamilyProperties, handle)
    ranked = [
        (not family.timestampValidBits, family.queueFlags & lib.VK_QUEUE_GRAPHICS_BIT, index)
        for index, family in enumerate(families)
        if family.queueFlags & lib.VK_QUEUE_COMPUTE_BIT
    ]
    if not ranked:
        raise Error(f"{name} has no compute queue")
    index = min(ranked)[-1]
    return index, families[index].timestampValidBits


def _memory_types(handle: Handle) -> tuple[MemoryType, ...]:
    memory = ffi.new("VkPhysicalDeviceMemoryProperties*")
    lib.vkGetPhysicalDeviceMemoryProperties(handle, memory)
    return tuple(
        MemoryType(index, type.propertyFlags, type.heapIndex, memory.memoryHeaps[type.heapIndex].size)
        for index, type in enumerate(memory.memoryTypes[0 : memory.memoryTypeCount])
    )
