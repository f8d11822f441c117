"""Times each program that runs: a kernel, or one of its derivatives."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from kcc_runtime.launch.plan import Plan, observers


class Row(NamedTuple):
    """All the runs of one program on one device."""

    name: str
    device: str
    launches: int
    seconds: float
    bytes: int

    @property
    def bandwidth(self) -> float:
        """In bytes a second."""
        return self.bytes / self.seconds if self.seconds else 0.0


class Profile:
    """What `profile` measured. Printing it shows its table."""

    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._runs: list[tuple[float, Row]] = []

    @property
    def rows(self) -> list[Row]:
        """The slowest first."""
        totals: dict[tuple[str, str], Row] = {}
        for _, run in self._runs:
            _, _, count, seconds, moved = totals.get(run[:2], Row("", "", 0, 0, 0))
            totals[run[:2]] = Row(*run[:2], count + 1, seconds + run.seconds, moved + run.bytes)
        return sorted(totals.values(), key=lambda row: -row.seconds)

    def table(self) -> str:
        width = max((len(row.name) for row in self.rows), default=0) + 6
        lines = [f"{'Kernel':{width}}{'Device':10}{'Count':>8}{'Total ms':>12}{'Mean ms':>12}{'GB/s':>10}"]
        for row in self.rows:
            times = f"{1e3 * row.seconds:12.3f}{1e3 * row.seconds / row.launches:12.4f}"
            lines.append(f"{row.name:{width}}{row.device:10}{row.launches:8}{times}{row.bandwidth / 1e9:10.1f}")
        return "\n".join(lines)

    __str__ = table

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write a file for Perfetto or `chrome://tracing`, with a track for each device."""
        tracks = {name: number for number, name in enumerate(dict.fromkeys(run.device for _, run in self._runs))}
        events = [{"ph": "M", "name": "thread_name", "tid": x, "args": {"name": name}} for name, x in tracks.items()]
        for start, run in self._runs:
            times = {"ts": 1e6 * (start - self._began), "dur": 1e6 * run.seconds}
            events.append(
                {"ph": "X", "name": run.name, "tid": tracks[run.device], "args": {"bytes": run.bytes}, **times}
            )
        Path(path).write_text(json.dumps({"traceEvents": [event | {"pid": os.getpid()} for event in events]}))


_KINDS = {"pullback": "adjoint", "record": "forward", "reverse": "adjoint"}
_open: list[Profile] = []
_opening = threading.Lock()


@contextmanager
def profile() -> Iterator[Profile]:
    """Time every kernel and derivative that any thread runs inside the block. Each is waited for."""
    with _opening:
        _open.append(measured := Profile())
        observers.append(_measure)
    try:
        yield measured
    finally:
        with _opening:
            _open.remove(measured)
            observers.pop()


def _measure(plan: Plan, run: Callable[[], object]) -> None:
    device, kind = plan.program.device, _KINDS.get(plan.program.kind, plan.program.kind)
    name = plan.program.signature.name + ("" if kind == "forward" else f" ({kind})")
    if device.capturing:
        run()
        return
    with device.lock, _range(name) if device.target == "cuda" else nullcontext():
        start, seconds = time.perf_counter(), device.driver.seconds(run)
    for measured in tuple(_open):
        measured._runs.append((start, Row(name, device.name, 1, seconds, plan.traffic)))


def _range(name: str) -> AbstractContextManager[object]:
    """For NVIDIA's profilers."""
    return import_module("nvtx").annotate(name, domain="kcc") if find_spec("nvtx") else nullcontext()
