"""CUDA, through the driver API of `cuda-bindings`.

Work goes to the legacy default stream of the device's primary context, which other libraries share, except during a
`visit` to one of theirs. Memory comes from the stream-ordered allocator, so that scratch costs no wait and a free
follows the work that uses it.
"""

from __future__ import annotations

from functools import partial

from kcc_runtime.drivers.cuda.api import attribute, call, cu
from kcc_runtime.drivers.cuda.driver import CudaDriver
from kcc_runtime.drivers.interface import Adapter
from kcc_runtime.errors import Error


def discover() -> list[Adapter]:
    if cu is None:
        raise Error("cuda-bindings is not installed: pip install cuda-bindings, or install the [cuda] extra")
    try:
        call("cuInit", 0)
    except (RuntimeError, OSError):  # the bindings could not load libcuda
        raise Error("NVIDIA's driver (libcuda) is not installed") from None
    adapters = []
    for number in range(call("cuDeviceGetCount")):
        device = call("cuDeviceGet", number)
        name = call("cuDeviceGetName", 256, device).partition(b"\0")[0].decode().strip()
        memory = int(call("cuDeviceTotalMem", device))
        opener = partial(CudaDriver, device, name, memory)
        adapters.append(Adapter(name, "integrated" if attribute(device, "INTEGRATED") else "discrete", memory, opener))
    return adapters
