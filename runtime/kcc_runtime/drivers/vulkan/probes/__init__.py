"""Small kernels that find out, when a device opens, what Vulkan does not say of it."""

from __future__ import annotations

import hashlib
import struct
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kcc_runtime.drivers.interface import Code, Driver
from kcc_runtime.errors import Error


def probe(name: str, block_size: int) -> Code:
    spirv = files(__package__).joinpath(f"{name}.spv").read_bytes()
    return Code(spirv, hashlib.sha256(spirv).hexdigest(), name, "inline", block_size, 1, 1, 0)


def _run(driver: Driver, name: str, cells: NDArray[Any], places: tuple[int, ...], rest: bytes = b"") -> list[float]:
    """Runs a probe on `cells` and returns them. It is passed the addresses of the cells at `places`, then `rest`."""
    memory = driver.allocate(cells.nbytes)
    driver.upload(memory, 0, cells.view(np.uint8))
    block = b"".join(struct.pack("<Q", memory.address + place * cells.itemsize) for place in places) + rest
    driver.load(probe(name, len(block))).dispatch(block, 1, [memory])
    driver.download(memory, 0, cells.view(np.uint8))
    return [float(cell) for cell in cells]


def check_translation(driver: Driver, name: str) -> None:
    """Runs one step of an adjoint on a driver that translates SPIR-V again, and may do so wrongly in silence.

    The step uses the second address of its block, a negative index, a load that a store follows, and an atomic.
    """
    if _run(driver, "self_check", np.array([2, 3, 5], np.float32), (1, 2), struct.pack("<q", -1)) != [0, 3, 7]:
        raise Error(f"the Vulkan driver of {name} computes a wrong gradient; update it, or use the `metal` device")


def fuses(driver: Driver) -> bool:
    """Whether `Fma` rounds once, in each type. A driver must treat alike all those that are marked `NoContraction`."""
    # The square of 1 + e has a term e * e, which is lost if the product is rounded.
    cases = [("fma_f32", np.float32, 2.0**-15), *[("fma_f64", np.float64, 2.0**-30)] * ("f64" in driver.features)]
    return all(_run(driver, name, np.array([1 + e], dtype), (0,)) == [2 * e + e * e] for name, dtype, e in cases)
