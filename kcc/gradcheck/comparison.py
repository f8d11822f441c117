"""Compares one adjoint launch with differences, cell by cell.

A large array is probed in random directions over runs of its cells, so that none is left out, and a run that does not
agree is halved until one cell is left.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kcc.gradcheck.differences import Verdict, judge
from kcc.gradcheck.launch import Path, Sample, float_paths, member
from kcc.ir.interpret.launch import Array
from kcc.ir.program import Argument
from kcc_runtime import Module

_FEWEST_RUNS, _MOST_RUNS, _RUNS_IN_ALL, _SPLITS = 4, 64, 384, 200


@dataclass(frozen=True)
class Cell:
    argument: str
    index: tuple[int, ...]
    member: Path
    """The path to it, in an array of structs."""
    adjoint: float
    difference: float
    error: float
    """The gap between the two beyond rounding, relative to the larger; infinite if the adjoint is not finite."""

    def __str__(self) -> str:
        name = ".".join([self.argument, *self.member])
        return (
            f"the gradient of {name}[{', '.join(map(str, self.index))}] is {self.adjoint:.9g} by the adjoint "
            f"and {self.difference:.9g} by differences (relative error {self.error:.1e})"
        )


class Comparison:
    """Gathers the findings over several samples."""

    def __init__(
        self, arrays: Sequence[Argument], written: Collection[str], tolerance: float, random: np.random.Generator
    ) -> None:
        self.checked = self.unsure = 0
        self.wrong: list[Cell] = []
        self.wrong_tangents: dict[str, None] = {}
        self.worst: Cell | None = None
        """Among the cells that agree."""
        self._arrays, self._written, self._tolerance, self._random = arrays, written, tolerance, random
        self._runs = max(_FEWEST_RUNS, min(_MOST_RUNS, _RUNS_IN_ALL // len(arrays)))
        self._moved: set[str] = set()
        self._settled: set[str] = set()
        self._unsettled: dict[str, None] = {}

    @property
    def never_checked(self) -> list[str]:
        return [name for name in self._unsettled if name not in self._settled]

    def notes(self) -> list[str]:
        notes = []
        if self.unsure:
            notes.append(
                f"{self.unsure} cells were left out, in {', '.join(self._unsettled)}: differences do not settle there "
                "(a kink, a jump, a NaN or chaos)"
            )
        idle = [x.name for x in self._arrays if x.name not in {*self._written, *self._moved, *self._unsettled}]
        if idle and self.checked:
            notes.append(f"on these arguments, nothing depends on {', '.join(idle)}")
        return notes

    def add(self, sample: Sample, moving: Module | None) -> None:
        """If there is a `moving` module, its tangent is compared too."""
        probe = _Probe(sample, self._arrays, self._written, self._random)
        for argument in self._arrays:
            for path in float_paths(argument.type):
                self._compare(probe, argument.name, path)
                if moving:
                    self._compare_tangent(probe, moving, argument.name, path)

    def _compare_tangent(self, probe: _Probe, moving: Module, name: str, path: Path) -> None:
        directions = {each.name: np.zeros_like(probe.sample.values[each.name]) for each in self._arrays}
        cells = member(directions[name], path)
        cells[...] = self._random.uniform(-1, 1, cells.shape)
        claimed = probe.weighted(replace(probe.sample, module=moving).tangent(directions))
        if probe.judge(name, path, np.arange(cells.size), cells.ravel(), claimed, self._tolerance).outcome == "differs":
            self.wrong_tangents[name] = None

    def _compare(self, probe: _Probe, name: str, path: Path) -> None:
        gradient, values = member(probe.gradients[name], path), member(probe.sample.values[name], path).ravel()
        cells = np.flatnonzero(np.isfinite(values))
        scales = np.maximum(np.abs(values), np.abs(values[cells]).mean() if cells.size and values[cells].any() else 1)
        # Cells with a zero adjoint share one run: it has no large gradient that could hide an error.
        is_still = gradient.ravel()[cells] == 0
        runs = [cells[is_still], *np.array_split(cells[~is_still], self._runs)]
        pending, splits = [run for run in runs if run.size], 0
        while pending:
            run = pending.pop()
            weights = (
                self._random.uniform(0.5, 1, run.size) * self._random.choice([-1, 1], run.size) if run.size > 1 else 1
            )
            direction = scales[run] * weights
            claimed = float(gradient.flat[run] @ direction)
            verdict = probe.judge(name, path, run, direction, claimed, self._tolerance)
            agrees = verdict.outcome == "agrees"
            if not agrees and run.size > 1 and splits < _SPLITS:
                pending += np.array_split(run, 2)
                splits += 1
            elif verdict.outcome == "unsure" or (not agrees and run.size > 1):
                self.unsure += run.size
                self._unsettled[name] = None
            else:
                self.checked += run.size
                self._settled.add(name)
                if claimed or verdict.slope:
                    self._moved.add(name)
                if run.size == 1:
                    index = tuple(map(int, np.unravel_index(run[0], gradient.shape)))
                    cell = Cell(name, index, path, gradient[index], verdict.slope / direction[0], verdict.error)
                    if not agrees:
                        self.wrong.append(cell)
                    elif cell.error > (self.worst.error if self.worst else 0):
                        self.worst = cell


class _Probe:
    """One sample's outputs, summed with random weights, as a function of its inputs."""

    def __init__(
        self, sample: Sample, arrays: Sequence[Argument], written: Collection[str], random: np.random.Generator
    ) -> None:
        self.sample, self._written = sample, written
        self._outputs = [
            (each.name, path) for each in arrays if each.name in written for path in float_paths(each.type)
        ]
        after = sample.forward(written)
        seeds = {each.name: np.zeros_like(sample.values[each.name]) for each in arrays}
        for name, path in self._outputs:
            sizes = np.abs(member(after[name], path))
            weights = random.uniform(0.5, 1.5, sizes.shape) * random.choice([-1, 1], sizes.shape)
            # A huge output's rounding would otherwise drown the others.
            member(seeds[name], path)[...] = np.where(np.isfinite(sizes), weights / np.maximum(sizes, 1), 0)
        self._weights, self._centre = self._flat(seeds), self._flat(after)
        self.gradients = sample.adjoint(seeds)

    def _flat(self, arrays: Mapping[str, Array]) -> Array:
        return np.concatenate([member(arrays[name], path).ravel() for name, path in self._outputs])

    def weighted(self, arrays: Mapping[str, Array]) -> float:
        return float((self._flat(arrays) * self._weights)[self._weights != 0].sum())

    def judge(self, name: str, path: Path, run: Array, direction: Array, claimed: float, tolerance: float) -> Verdict:
        def outputs(distance: float) -> Array:
            moved = self.sample.values[name].copy()
            member(moved, path).flat[run] += distance * direction
            try:
                return self._flat(
                    replace(self.sample, values={**self.sample.values, name: moved}).forward(self._written)
                )
            except IndexError:
                return np.full_like(self._centre, np.nan)

        return judge(outputs, self._centre, self._weights, claimed, tolerance)
