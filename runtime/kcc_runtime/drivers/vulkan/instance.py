"""The process's one Vulkan instance, and what the validation layer says about its use."""

from __future__ import annotations

import atexit
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from kcc_runtime.drivers.vulkan.api import NULL, Handle, check, create, ffi, lib, listed, text, vk
from kcc_runtime.errors import Error

_VALIDATION_LAYER = "VK_LAYER_KHRONOS_validation"
INSTALL_A_DRIVER = "install the GPU's Vulkan driver, or a software one (Debian: mesa-vulkan-drivers)"

complaints: deque[str] = deque()
"""Messages from the validation layer that have not been raised yet."""


def version(major: int, minor: int) -> int:
    return int(vk.VK_MAKE_VERSION(major, minor, 0))


def raise_complaints() -> None:
    if complaints:
        messages = [complaints.popleft() for _ in range(len(complaints))]
        raise Error("the Vulkan validation layer reports a fault in kcc:\n" + "\n".join(dict.fromkeys(messages)))


def _complain(_severity: int, _types: int, data: Any, _user: Any) -> int:
    complaints.append(text(data.pMessage))
    return 0


_COMPLAIN = ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT", _complain)


@contextmanager
def _driver_settings() -> Iterator[None]:
    """What the loader and the drivers read from the environment as they start. The user's own settings win."""
    # MoltenVK compiles with fast math unless told not to.
    settings = {"MVK_CONFIG_FAST_MATH_ENABLED": "0"}
    if "XDG_RUNTIME_DIR" not in os.environ and "MESA_VK_DEVICE_SELECT" not in os.environ:
        # Mesa's layer that orders devices by display would look for one, and print that there is none.
        settings["NODEVICE_SELECT"] = "1"
    added = {name: value for name, value in settings.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def _has_validation_layer() -> bool:
    layers = listed("VkLayerProperties", lib.vkEnumerateInstanceLayerProperties)
    return any(text(layer.layerName) == _VALIDATION_LAYER for layer in layers)


class Instance:
    def __init__(self) -> None:
        validates = os.environ.get("KCC_VULKAN_VALIDATE", "0") not in ("", "0")
        if validates and not _has_validation_layer():
            raise Error("KCC_VULKAN_VALIDATE needs the Khronos validation layer (Debian: vulkan-validationlayers)")
        with _driver_settings():
            self.handle = _create_instance(validates)
        self._messenger = self._listen() if validates else None
        self.devices: set[Handle] = set()
        self.process = os.getpid()
        atexit.register(self._close)

    def extension_function(self, name: str) -> Any:
        return ffi.cast(f"PFN_{name}", lib.vkGetInstanceProcAddr(self.handle, name.encode()))

    def _listen(self) -> Handle:
        info = vk.VkDebugUtilsMessengerCreateInfoEXT(
            messageSeverity=lib.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | lib.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            # General messages are the loader's, about drivers for hardware that is absent.
            messageType=lib.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT
            | lib.VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        )
        info.pfnUserCallback = _COMPLAIN
        function = self.extension_function("vkCreateDebugUtilsMessengerEXT")
        return create("VkDebugUtilsMessengerEXT", function, self.handle, info, "listen to the validation layer")

    def _close(self) -> None:
        """Runs after each device has closed. It stops the drivers' threads before their code is unloaded."""
        if self.devices or self.process != os.getpid():
            return
        if self._messenger:
            self.extension_function("vkDestroyDebugUtilsMessengerEXT")(self.handle, self._messenger, NULL)
        lib.vkDestroyInstance(self.handle, NULL)
        self.handle = NULL

    def require_usable(self) -> None:
        if self.process != os.getpid():
            raise Error("Vulkan cannot be used after a fork; start processes with the `spawn` method")
        if not self.handle:
            raise Error("Vulkan cannot be used once the program is ending")


@cache
def get_instance() -> Instance:
    return Instance()


def _create_instance(validates: bool) -> Handle:
    offered = listed("VkExtensionProperties", lib.vkEnumerateInstanceExtensionProperties, NULL)
    # Without this extension and its flag, the loader hides MoltenVK.
    portability = vk.VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME
    extensions = [portability] if any(text(offer.extensionName) == portability for offer in offered) else []
    flags = lib.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if extensions else 0
    checks = None
    if validates:
        extensions += (vk.VK_EXT_DEBUG_UTILS_EXTENSION_NAME, vk.VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME)
        checks = vk.VkValidationFeaturesEXT(
            pEnabledValidationFeatures=[lib.VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT]
        )
    info = vk.VkInstanceCreateInfo(
        pNext=checks,
        flags=flags,
        pApplicationInfo=vk.VkApplicationInfo(pEngineName="kcc", apiVersion=version(1, 2)),
        ppEnabledLayerNames=[_VALIDATION_LAYER] if validates else None,
        ppEnabledExtensionNames=extensions,
    )
    instance = ffi.new("VkInstance*")
    result = lib.vkCreateInstance(ffi.addressof(info), NULL, instance)
    if result == lib.VK_ERROR_INCOMPATIBLE_DRIVER:
        raise Error(f"there is no Vulkan driver; {INSTALL_A_DRIVER}")
    check(result, "start")
    return instance[0]
