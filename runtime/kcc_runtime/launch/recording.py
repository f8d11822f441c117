"""Records the driver calls that some work makes, so that they can be replayed without the work that prepared them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import groupby

import numpy as np

from kcc_runtime.device import Device
from kcc_runtime.drivers.abilities import Conditionals, Graphs
from kcc_runtime.drivers.interface import Driver, Memory
from kcc_runtime.memory.pool import Pool
from kcc_runtime.memory.view import ArrayView

Call = tuple[Callable[..., object], tuple[object, ...]]


class HostWork(partial[None]):
    """A call that waits for the device, and so cannot be part of the driver's own graph."""


def make_calls(calls: Sequence[Call]) -> None:
    for action, arguments in calls:
        action(*arguments)


class Recording:
    """It keeps alive all the memory that it uses."""

    def __init__(self, device: Device, pool: Pool) -> None:
        self.device, self.pool = device, pool
        self.calls: list[Call] = []

    def append(self, action: Callable[..., object], arguments: tuple[object, ...]) -> None:
        self.calls.append((action, arguments))

    def append_conditional(self, flag: ArrayView, calls: list[Call], repeats: bool) -> None:
        """The calls are made if an `i32` flag is set; or with `repeats`, once and then while it is."""
        if isinstance(driver := self.device.driver, Conditionals) and driver.has_conditionals():
            self.append(driver.conditional, (flag.storage.memory, flag.offset, partial(make_calls, calls), repeats))
            return
        body = Recording(self.device, self.pool)
        body.calls = calls
        self.append(HostWork(_steer, driver, flag.storage.memory, flag.offset, cache(body.replayer), repeats), ())

    def will_write(self, view: ArrayView) -> None:
        """A hook for `Graph`, which tells tapes about these writes at each replay."""

    def replayer(self) -> Callable[[], None]:
        """Call it with the device's lock held."""
        calls = self.calls
        if isinstance(driver := self.device.driver, Graphs):
            calls = []
            for waits, group in groupby(self.calls, lambda call: isinstance(call[0], HostWork)):
                run = list(group)
                with self.device.lock:
                    calls += run if waits else [(driver.record(partial(make_calls, run)), ())]
        # The driver's graph has only addresses, so the calls must outlive it.
        return partial(_replay, calls, self.calls)


def _replay(calls: Sequence[Call], _: object) -> None:
    make_calls(calls)


def _steer(
    driver: Driver, flag: Memory, offset: int, replayer: Callable[[], Callable[[], None]], repeats: bool
) -> None:
    def is_set() -> bool:
        driver.download(flag, offset, word := np.empty(4, np.uint8))
        return bool(word.any())

    if repeats or is_set():
        replayer()()
    while repeats and is_set():
        replayer()()
