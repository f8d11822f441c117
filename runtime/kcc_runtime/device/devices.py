"""Finds, ranks and opens devices. A target's driver is imported only when that target is asked for."""

from __future__ import annotations

import importlib
import itertools
import os
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from kcc_runtime.device.status import Status
from kcc_runtime.device.threads import current
from kcc_runtime.drivers.interface import Adapter, Memory
from kcc_runtime.errors import Error

TARGETS = ("cuda", "metal", "vulkan", "cpu")
"""In order of preference, where two of them reach the same hardware."""

_KINDS = ("discrete", "integrated", "cpu", "software")
_origins = itertools.count(1 << 64, 1 << 64)


class Device:
    """An open device. `get_device` gives the same one for the same name."""

    def __init__(self, name: str, adapter: Adapter) -> None:
        self.name = name
        self.target = name.partition(":")[0]
        self.adapter = adapter
        self.driver = adapter.open()
        self.features = self.driver.features
        self.lock = threading.RLock()
        self.status = Status(self.driver)
        self.origin = 0 if self.driver.shares_host_memory else next(_origins)
        """Added to addresses in overlap tests, to keep each device's memory distinct. It is 0 for host memory."""

    def __repr__(self) -> str:
        return f"<kcc device '{self.name}': {self.adapter.name}>"

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return get_device, (self.name,)

    def synchronize(self) -> None:
        """Wait for all work, print what kernels printed, and raise the first fault that one recorded."""
        self.refuse_capture("waiting for the device")
        with self.lock:
            self.driver.wait()
            self.status.report()

    def seconds(self, work: Callable[[], object]) -> float:
        """How long the device takes over what `work` launches, by its own clock where it has one."""
        self.refuse_capture("timing")

        def unlocked() -> None:  # `work` may wait for a framework's thread, which needs the lock to launch
            self.lock.release()
            try:
                work()
            finally:
                self.lock.acquire()

        with self.lock:
            seconds = self.driver.seconds(unlocked)
        self.synchronize()
        return seconds

    @property
    def capturing(self) -> bool:
        return current.graph is not None and current.graph.device is self

    def refuse_capture(self, what: str) -> None:
        if self.capturing:
            raise Error(f"{what} cannot be captured, since nothing runs until the replay: do it outside the capture")

    def allocate(self, size: int) -> Memory:
        with self.lock:
            return self.driver.allocate(size)

    def submit(self, action: Callable[..., object], *arguments: object) -> None:
        """Make a call to the driver now, or each time that the graph which is being captured is replayed."""
        graph = current.graph
        if graph is None:
            with self.lock:
                action(*arguments)
        elif graph.device is self:
            graph.append(action, arguments)
        else:
            raise Error(f"work on '{self}' cannot be part of a capture on '{graph.device}'")


@dataclass(frozen=True)
class Candidate:
    """A device that is present, whether or not it is open."""

    name: str
    """As `get_device` takes it."""
    target: str
    adapter: Adapter


@dataclass(frozen=True)
class Survey:
    devices: tuple[Candidate, ...]
    """Best first."""
    unavailable: dict[str, str]
    """For each target that has no device, the reason."""


_lock = threading.RLock()
_candidates: dict[str, list[Candidate]] = {}
_open: dict[str, Device] = {}
_best: dict[frozenset[str], Device] = {}


def survey(targets: Iterable[str] = TARGETS) -> Survey:
    """Rank the devices: discrete GPUs, then integrated ones, each by memory; then `cpu`; then software Vulkan."""
    found: list[Candidate] = []
    unavailable = {}
    for target in sorted(set(targets).intersection(TARGETS), key=TARGETS.index):
        try:
            found += _discover(target)
        except Error as error:
            unavailable[target] = str(error)

    def rank(candidate: Candidate) -> tuple[int, int]:
        # Two targets measure one card's memory differently, which must not decide between them.
        memory = max(other.adapter.memory for other in found if other.adapter.name == candidate.adapter.name)
        return _KINDS.index(candidate.adapter.kind), -memory

    return Survey(tuple(sorted(found, key=rank)), unavailable)


def _discover(target: str) -> list[Candidate]:
    with _lock:
        if target not in _candidates:
            try:
                adapters = list(importlib.import_module(f"kcc_runtime.drivers.{target}").discover())
            except (ImportError, OSError) as error:
                raise Error(f"its bindings do not load ({error}): install the [{target}] extra") from None
            if not adapters:
                raise Error("its driver found no device")
            if target != "cuda":  # CUDA devices keep the numbers that other libraries use
                adapters.sort(key=lambda adapter: (_KINDS.index(adapter.kind), -adapter.memory))
            _candidates[target] = [
                Candidate(f"{target}:{number}" if number else target, target, adapter)
                for number, adapter in enumerate(adapters)
            ]
        return _candidates[target]


def get_device(name: str | Device = "auto") -> Device:
    """Open `"cpu"`, `"cuda"`, `"cuda:1"`, `"vulkan"`, `"metal"`, or `"auto"`: `KCC_DEVICE`, or else the best."""
    return choose_device(name, TARGETS, "the runtime")


def _default_name() -> str:
    return os.environ.get("KCC_DEVICE", "").strip() or "auto"


def is_automatic(name: str | Device) -> bool:
    """Whether the choice is left to kcc."""
    return name == _default_name() == "auto"


def choose_device(name: str | Device, targets: Iterable[str], owner: str) -> Device:
    """The device that `name` stands for, which must have one of the targets that `owner` has code for."""
    targets = frozenset(targets)
    if isinstance(name, Device):
        _require_target(name.target, targets, owner)
        return name
    if not isinstance(name, str):
        raise TypeError(f"a device is a name such as 'cpu', or a Device, not {type(name).__name__}")
    origin = ""
    if name == "auto":
        name, origin = _default_name(), " (from KCC_DEVICE)"
    if name == "auto":
        return _choose_best(targets, owner)
    parts = re.fullmatch(rf"({'|'.join(TARGETS)})(?::([0-9]{{1,6}}))?", name)
    if parts is None:
        raise _UnknownDevice(
            f"unknown device '{name}'{origin}: use 'auto', 'cpu', 'cuda', 'vulkan' or 'metal', "
            "with a number if there are several, as in 'cuda:1'"
        )
    target, number = parts[1], int(parts[2] or 0)
    _require_target(target, targets, owner)
    try:
        candidates = _discover(target)
    except Error as error:
        raise Error(f"the device '{name}'{origin} is unavailable: {error}") from None
    if number >= len(candidates):
        names = ", ".join(f"'{candidate.name}'" for candidate in candidates)
        raise Error(f"there is no device '{name}'{origin}: this machine has {names}")
    return _opened(candidates[number])


class _UnknownDevice(Error, ValueError):
    """It is both a wrong argument and a device that cannot be had."""


def _require_target(target: str, targets: frozenset[str], owner: str) -> None:
    if target not in targets:
        raise Error(
            f"{owner} has no code for {target}, only for {', '.join(sorted(targets))}: build it with -t {target}"
        )


def _choose_best(targets: frozenset[str], owner: str) -> Device:
    if targets not in _best:
        found = survey(targets)
        reasons = dict(found.unavailable)
        for candidate in found.devices:
            try:
                return _best.setdefault(targets, _opened(candidate))
            except Error as error:
                reasons[candidate.name] = str(error)
        lines = "".join(f"\n  {name}: {reason}" for name, reason in reasons.items())
        raise Error(f"no device here can run {owner}: build it with -t cpu too, or mend one of these:{lines}")
    return _best[targets]


def _opened(candidate: Candidate) -> Device:
    with _lock:
        if candidate.name not in _open:
            _open[candidate.name] = Device(candidate.name, candidate.adapter)
        return _open[candidate.name]


def _hold_locks() -> None:
    _lock.acquire()
    for device in _open.values():
        device.lock.acquire()


def _release_locks() -> None:
    for device in _open.values():
        device.lock.release()
    _lock.release()


if hasattr(os, "register_at_fork"):  # so that a child inherits no lock from a thread that it does not have
    os.register_at_fork(before=_hold_locks, after_in_parent=_release_locks, after_in_child=_release_locks)
