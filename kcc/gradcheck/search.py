"""Changes arguments at random, and keeps each change that brings a run nearer to an arm that none has reached."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from kcc.gradcheck.coverage import LEAST_GAP, Arm, Coverage, Distances
from kcc.gradcheck.launch import Path, member

Start = TypeVar("Start")
Values = Mapping[str, Any]

_TRIES_FOR_AN_ARM, _MOST_FOUND = 400, 16


class Search(Generic[Start]):
    def __init__(
        self,
        coverage: Coverage,
        free: Sequence[tuple[str, Path]],
        run: Callable[[Start, Values], Distances | None],
        random: np.random.Generator,
    ) -> None:
        """`free` names what may change. `run` gives None for arguments that do not suit the code."""
        self._coverage, self._free, self._run, self._random = coverage, free, run, random
        self._nearest: dict[Arm, tuple[float, Start, Values]] = {}
        self._last: tuple[str, Path] = ("", ())
        self._helped = False
        """Whether changing the last argument has brought a run nearer."""

    def note(self, start: Start, values: Values, distances: Distances) -> None:
        """Records the branch distances of a run whose gradient will be checked."""
        for arm, distance in distances.items():
            if distance < self._distance(arm):
                self._nearest[arm] = distance, start, values

    def _distance(self, arm: Arm) -> float:
        return self._nearest[arm][0] if arm in self._nearest else math.inf

    @property
    def missed(self) -> list[Arm]:
        return [arm for arm in self._coverage.arms if self._distance(arm)]

    def finds(self, may_go_on: Callable[[], bool]) -> Iterator[tuple[Start, Values]]:
        """Arguments that each reach a new arm. Every arm gets a short try before any gets a long one."""
        found = 0
        for tries in (_TRIES_FOR_AN_ARM // 20, _TRIES_FOR_AN_ARM) if self._free else ():
            for arm in self._coverage.arms:
                if found < _MOST_FOUND and 0 < self._distance(arm) < math.inf and self._climb(arm, tries, may_go_on):
                    found += 1
                    yield self._nearest[arm][1:]

    def _climb(self, arm: Arm, tries: int, may_go_on: Callable[[], bool]) -> bool:
        for _ in range(tries):
            if not may_go_on():
                break
            distance, start, values = self._nearest[arm]
            changed = self._changed(values, distance)
            if (distances := self._run(start, changed)) is None or distances.get(arm, math.inf) >= distance:
                continue
            if not distances[arm]:
                self.note(start, changed, distances)
                return True
            self._nearest[arm], self._helped = (distances[arm], start, changed), True
        return False

    def _changed(self, values: Values, distance: float) -> Values:
        random, changed = self._random, dict(values)
        if distance <= LEAST_GAP:  # on the bound of a strict comparison
            distance = 10 ** random.uniform(-4, 0)
        # The same change to every float keeps their relations, as when all points must come close together.
        together = random.random() < 0.2
        factor, shift = (
            self._factor(),
            distance * random.choice([-1, 1]) * random.choice([1.001, random.uniform(0.3, 2)]),
        )
        if not self._helped or random.random() < 0.2:
            self._last, self._helped = self._free[int(random.integers(len(self._free)))], False
        for name, path in self._free if together else [self._last]:
            array = np.array(changed[name])
            cells = member(array, path)
            share = 1 if together or random.random() < 0.4 else random.choice([0.5, 1 / max(cells.size, 1)])
            if cells.dtype.kind == "f":
                drawn = cells * factor if together else self._floats(cells, factor, shift)
            else:
                drawn = cells if together else self._integers(cells, shift)
            cells[...] = np.where(random.random(cells.shape) <= share, drawn, cells)
            changed[name] = array if isinstance(values[name], np.ndarray) else array[()]
        return changed

    def _factor(self) -> float:
        return float(10 ** self._random.normal(0, self._random.choice([0.05, 0.5, 1.5])))

    def _constant(self) -> float:
        return float(self._random.choice(sorted({0, *self._coverage.constants})))

    def _floats(self, cells: Any, factor: float, shift: float) -> Any:
        noise = self._random.normal(size=cells.shape)
        with np.errstate(all="ignore"):
            ways = (cells * factor, -cells, cells + shift, cells + noise * shift, self._constant() + 0 * cells)
            # Near one constant, or between two.
            one, other = self._constant(), self._constant()
            near = (one * (1 + 0.1 * noise), one + (other - one) * self._random.random(cells.shape))
            return (*ways, *near)[self._random.integers(len(ways) + len(near))]

    def _integers(self, cells: Any, shift: float) -> Any:
        if cells.dtype.kind == "b":
            return ~cells
        step = self._random.integers(-1, 2)
        drawn = (
            cells + round(shift) + float(step) if self._random.random() < 0.5 else self._constant() + step + 0 * cells
        )
        limits = np.iinfo(cells.dtype)
        return np.clip(drawn, max(limits.min, -(1 << 20)), min(limits.max, 1 << 20)).astype(cells.dtype)
