"""The Vulkan driver, for any Vulkan 1.2 device with buffer device addresses and 64-bit integers."""

from __future__ import annotations

from functools import partial

from kcc_runtime.drivers.interface import Adapter
from kcc_runtime.drivers.vulkan.loader import import_bindings
from kcc_runtime.errors import Error


def discover() -> list[Adapter]:
    try:
        import_bindings()
        from kcc_runtime.drivers.vulkan.driver import VulkanDriver
        from kcc_runtime.drivers.vulkan.hardware import find_hardware
    except ImportError as error:
        raise Error(f"the Vulkan bindings are missing ({error}); run `pip install vulkan`") from error
    except OSError as error:
        advice = "Debian: libvulkan1; Homebrew: vulkan-loader and molten-vk; the Vulkan SDK: run its setup-env.sh"
        raise Error(f"the Vulkan loader is missing; install it ({advice})") from error
    return [Adapter(found.name, found.kind, found.memory, partial(VulkanDriver, found)) for found in find_hardware()]
