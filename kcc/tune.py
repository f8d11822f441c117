"""Times each pass of a kernel with each of its candidate schedules, on one device and with given arguments."""

from __future__ import annotations

import multiprocessing
import statistics
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from kcc import front, pipeline
from kcc.diagnostics import CompileError
from kcc.ir.program import Unit
from kcc.options import Options
from kcc.target import GPUS
from kcc.tuning import Choice
from kcc_runtime import Device, Module, load_module

_RUNS = 7
_WORTHWHILE = 0.98
"""A candidate must beat the compiler's own choice by more than noise."""


@dataclass(frozen=True)
class Timing:
    """In seconds, of the whole launch that a pass is part of."""

    dispatch: str
    default: float
    candidates: Mapping[str, float]

    @property
    def best(self) -> str | None:
        fastest = min(self.candidates, key=self.candidates.__getitem__, default=None)
        return fastest if fastest and self.candidates[fastest] < _WORTHWHILE * self.default else None


@dataclass(frozen=True)
class Subject:
    """A kernel or a program, with one choice of its generics if any is given."""

    source: Path
    name: str
    options: Options
    generics: Mapping[str, str] | None = None

    def unit(self) -> Unit:
        unit = front.load(self.source, self.options)
        named = [entry for entry in unit.entries if entry.signature.name == self.name]
        chosen = [entry for entry in named if self.generics in (None, dict(entry.signature.generics))]
        return replace(unit, entries=tuple(chosen)) if chosen else unit

    def package(self, *choices: Choice) -> bytes:
        return pipeline.build_unit(self.unit(), replace(self.options, tuning=choices)).package

    def attempt(self, choice: Choice) -> bytes | None:
        try:
            return replace(self, options=replace(self.options, processes=1)).package(choice)
        except CompileError:
            return None  # its tiles need more shared memory than there is


def timings(subject: Subject, device: Device, once: Callable[[Module], float]) -> Iterator[Timing]:
    """`once` launches the kernel from a module, and gives the seconds that the device took."""

    def seconds(package: bytes) -> float:
        module = load_module(package, device)
        return statistics.median([once(module) for _ in range(1 + _RUNS)][1:])

    options = subject.options
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn")) as pool:
        for job in pipeline.jobs(pipeline.translate_unit(subject.unit(), options), options):
            names = list(job.candidates(GPUS[device.target], device.features)) if "dense" in job.layouts else []
            packages = list(pool.map(subject.attempt, [Choice(device.target, job.name, name) for name in names]))
            found = {name: seconds(package) for name, package in zip(names, packages, strict=True) if package}
            yield Timing(job.name, seconds(subject.package()), found)
