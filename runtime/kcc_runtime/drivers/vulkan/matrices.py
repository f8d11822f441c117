"""Which of kcc's cooperative matrices a device has."""

from __future__ import annotations

from typing import Any

from kcc_runtime.drivers.vulkan.api import Handle, ffi, lib, vk
from kcc_runtime.drivers.vulkan.instance import get_instance

MATRICES, BFLOAT16 = vk.VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, "VK_KHR_shader_bfloat16"
_BFLOAT16_NUMBER = 1000141000
"""The enum value of both the extension's feature struct and its component type. The `vulkan` package lacks them."""
_SHAPES = {
    "matrix_f16": (16, lib.VK_COMPONENT_TYPE_FLOAT16_KHR, lib.VK_COMPONENT_TYPE_FLOAT32_KHR),
    "matrix_bf16": (16, _BFLOAT16_NUMBER, lib.VK_COMPONENT_TYPE_FLOAT32_KHR),
    "matrix_i8": (32, lib.VK_COMPONENT_TYPE_SINT8_KHR, lib.VK_COMPONENT_TYPE_SINT32_KHR),
}
"""Each has 16 rows and columns. These are its depth, and the types of its operands and its sums."""


class Bfloat16Features:
    """`VkPhysicalDeviceShaderBfloat16FeaturesKHR`, in the place of a struct that has as many booleans."""

    def __init__(self, following: Any) -> None:
        self.struct = vk.VkPhysicalDeviceMultiviewFeatures(sType=_BFLOAT16_NUMBER, pNext=following)

    @property
    def matrices(self) -> bool:
        """Both `shaderBFloat16Type` and `shaderBFloat16CooperativeMatrix`."""
        return bool(self.struct.multiview and self.struct.multiviewTessellationShader)

    @matrices.setter
    def matrices(self, enabled: bool) -> None:
        self.struct.multiview = self.struct.multiviewTessellationShader = enabled


def offered_matrices(handle: Handle) -> set[str]:
    ask = get_instance().extension_function("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    count = ffi.new("uint32_t*")
    ask(handle, count, ffi.NULL)
    offers = ffi.new("VkCooperativeMatrixPropertiesKHR[]", count[0])
    for offer in offers:
        offer.sType = lib.VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR
    ask(handle, count, offers)
    found = {
        (x.KSize, x.AType, x.CType)
        for x in offers
        if x.MSize == x.NSize == 16 and (x.AType, x.CType) == (x.BType, x.ResultType)
        if x.scope == lib.VK_SCOPE_SUBGROUP_KHR and not x.saturatingAccumulation
    }
    return {name for name, shape in _SHAPES.items() if shape in found}
