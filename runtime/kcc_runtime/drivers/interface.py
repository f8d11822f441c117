"""What the runtime asks of a device. A driver is a module with `discover() -> list[Adapter]`.

`discover` raises `Error`, saying what to install, when the target's bindings or system driver are missing.

There is one ordering rule: uploads, downloads, copies, clears and dispatches take effect in the order of the calls.
The runtime holds a lock around every call, but may call from any thread.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
"""Contiguous host memory, with one axis."""


@dataclass(frozen=True)
class Adapter:
    """A device that could be opened."""

    name: str
    kind: Literal["discrete", "integrated", "cpu", "software"]
    memory: int
    open: Callable[[], Driver]


class Memory:
    """An allocation, aligned to 256 bytes and padded to a multiple of 16.

    It is freed some time after the last reference goes, and never before the work that uses it has ended. That
    reference may go on any thread, without the runtime's lock, and in the middle of a call to the driver.
    """

    __slots__ = ("__weakref__", "address", "size")

    def __init__(self, address: int, size: int) -> None:
        self.address = address
        self.size = size


@dataclass(frozen=True)
class Code:
    """One variant of a dispatch, as the manifest describes it."""

    file: bytes
    checksum: str
    """Of the file, which several entries may share."""
    entry: str
    passing: Literal["inline", "address"]
    block_size: int
    group_size: int
    group_points: int
    workspace: int
    features: frozenset[str] = frozenset()


class Routine(ABC):
    """Code that is ready to run."""

    max_points: int
    """The most points of a grid that one dispatch may cover: less than 2^31, and within the device's limits."""

    @abstractmethod
    def dispatch(self, block: bytes, points: int, memories: Sequence[Memory]) -> None:
        """Run the box that `block` describes, which has `points` points, at least one.

        If the driver `binds_memory`, `memories` are all the allocations that the block points into.
        """


class Driver(ABC):
    """An open device. A failure, such as a lack of memory, is an `Error`, and leaves the device usable if it can be."""

    features: frozenset[str]
    """Those of the manifest's feature names that this device has."""
    shares_host_memory = False
    """An address is a host pointer, so a NumPy array can be used in place."""
    binds_memory = False
    """A dispatch must name its allocations."""

    @abstractmethod
    def allocate(self, size: int) -> Memory:
        """The contents are garbage. `size` may be 0."""

    @abstractmethod
    def upload(self, target: Memory, offset: int, data: Bytes) -> None:
        """The caller may change `data` as soon as this returns."""

    @abstractmethod
    def download(self, source: Memory, offset: int, out: Bytes) -> None:
        """Returns when `out` is filled."""

    @abstractmethod
    def copy(self, target: Memory, target_offset: int, source: Memory, source_offset: int, size: int) -> None:
        """The ranges do not overlap, and may have any alignment."""

    @abstractmethod
    def clear(self, target: Memory, offset: int, size: int) -> None:
        """Write zeros, at any alignment."""

    @abstractmethod
    def load(self, code: Code) -> Routine: ...

    @abstractmethod
    def wait(self) -> None:
        """Return when all work has ended."""

    def seconds(self, work: Callable[[], object]) -> float:
        """How long the device takes over what `work` asks of it. A GPU's driver uses the device's own clock."""
        self.wait()
        start = time.perf_counter()
        work()
        self.wait()
        return time.perf_counter() - start
