"""Finds arguments on which a kernel does something worth differentiating.

A signature does not say which integers are indices, or which floats must be positive. So several styles of argument
are tried. Where no one style suits all the integer arrays, those to blame for a fault are drawn again one at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import starmap
from math import prod
from typing import Any

import numpy as np

from kcc.gradcheck.coverage import Distances
from kcc.gradcheck.launch import Path, Sample, float_paths, member, numpy_dtype
from kcc.gradcheck.rehearsal import RACE, Outcome, Rehearsal
from kcc.gradcheck.search import Search
from kcc.ir.expr import Expr, evaluate
from kcc.ir.interpret.launch import Array, scalars
from kcc.ir.program import Argument, Signature
from kcc_runtime import Error, Module

_SAMPLES, _ATTEMPTS = 3, 170
_CLIMBS, _REPAIRS, _CLIMBING_SIZE = 6, 100, 4
_NO_CHANGE = "it changed no float"
_OPS_OF_A_SEARCH = 3_000_000
_MOST_CELLS = 1 << 24
FLOAT_RANGES = ((-1.5, 1.5), (0.1, 0.9), (1.1, 2.5))
_SIZES = (None, 5, None, 8, 32, 3, 2, 256)
"""One size for every dimension, or None for a different one each."""

# Each style takes a generator, how many integers are needed, and a size that no dimension is below.
_INTEGER_STYLES: tuple[Callable[[np.random.Generator, int, int], Array], ...] = (
    lambda random, count, size: random.integers(size, size=count),
    lambda random, count, size: random.permutation(count),
    lambda random, count, size: np.sort(random.integers(size + 1, size=count)),  # offsets of rows
    lambda random, count, size: random.integers(np.arange(count) + 1) - 1,  # parents in a tree
    lambda random, count, size: random.integers(1, 3, size=count),
    lambda random, count, size: random.integers(2, size=count),
    lambda random, count, size: np.zeros(count, int),
    lambda random, count, size: np.arange(count) * size // max(count - 1, 1),  # offsets of equal rows
)
_IN_RANGE, _OFFSETS = 0, 7


@dataclass(frozen=True)
class _Trial:
    """Some arguments, and how the kernel fared on them."""

    sample: Sample | None
    outcome: Outcome = field(default_factory=Outcome)
    flaw: str = ""
    """What is wrong with the results of a launch that did not fail."""
    finite: float = 0
    """The fraction of the results that are finite."""

    @property
    def is_good(self) -> bool:
        return not (self.outcome.failure or self.flaw)

    @property
    def progress(self) -> tuple[bool, float]:
        return (
            (False, len(self.outcome.reached))
            if self.outcome.failure
            else (True, self.finite if self.flaw != _NO_CHANGE else 0)
        )


def is_given(signature: Signature, written: Collection[str], given: Collection[str]) -> bool:
    """Whether the user gave every argument, except perhaps the initial contents of outputs that hold no integers."""
    rest = [each for each in signature.arguments if each.name not in given]
    are_results = all(each.name in written and not _has_integers(each) for each in rest)
    return are_results and len(rest) < len(signature.arguments)


def _names(extent: Expr) -> list[str]:
    if isinstance(extent, tuple):
        return [name for part in extent[1:] for name in _names(part)]
    return [extent] if isinstance(extent, str) else []


def _has_integers(argument: Argument) -> bool:
    return any(leaf.element.is_integer for leaf in argument.type.leaves())


class Sampler:
    def __init__(
        self,
        signature: Signature,
        rehearsal: Rehearsal,
        written: Collection[str],
        module: Module,
        given: Mapping[str, Any],
        random: np.random.Generator,
    ) -> None:
        self.notes: list[str] = []
        self.is_poor = False
        """No arguments were found on which the kernel writes something, and all of it finite."""
        self.is_partial = False
        """Some line that has a derivative was not reached."""
        self._signature, self._written, self._module, self._random = signature, written, module, random
        arguments = signature.arguments
        self._given = {each.name: self._convert(each, given[each.name]) for each in arguments if each.name in given}
        self._sizes = self._given_sizes(given)
        self._is_given = is_given(signature, written, given)
        self._rehearsal = rehearsal
        self._free = {x.name: x for x in arguments if x.shape is not None and x.name not in given and _has_integers(x)}

    def samples(self) -> Iterator[Sample]:
        best, good = None, list[Sample]()
        search = Search(self._rehearsal.coverage, self._changeable(), self._distances, self._random)
        for trial in self._trials(lambda: bool(good)):
            if trial.is_good and trial.sample:
                good.append(trial.sample)
                search.note(trial.sample, trial.sample.values, trial.outcome.distances)
                yield trial.sample
            elif best is None or trial.progress > best.progress:
                best = trial
            if len(good) == _SAMPLES:
                break
        if not good and best and best.sample and best.finite == 1:  # it changed nothing, but may in another branch
            search.note(best.sample, best.sample.values, best.outcome.distances)
        for sample in self._further(search):
            good.append(sample)
            yield sample
        if good and (missed := self._rehearsal.coverage.lines(search.missed)):
            self.is_partial = True
            self.notes.append(f"these arguments do not reach {missed}")
        if good or best is None:
            return
        self.is_poor, failure = True, best.outcome.failure
        if self._is_given and failure:
            raise Error(f"kernel {self._signature.name} cannot run on the given arguments: {failure}")
        advice = (
            "" if self._is_given else "; give arguments that suit it, as NAME=VALUE, NAME=FILE.npy or BUNDLE=FILE.npz"
        )
        self.notes.append((f"it runs on no random arguments ({failure})" if failure else best.flaw) + advice)
        if best.sample and not failure:
            yield best.sample

    def _changeable(self) -> list[tuple[str, Path]]:
        """What a search may change, which is not what shapes depend on."""
        arguments = [] if self._is_given else self._signature.arguments
        fixed = {*self._given, *(name for x in arguments for extent in x.shape or () for name in _names(extent))}
        return [(x.name, leaf.path) for x in arguments if x.name not in fixed for leaf in x.type.leaves()]

    def _distances(self, sample: Sample, values: Mapping[str, Any]) -> Distances | None:
        trial = self._try(replace(sample, values=values))
        return trial.outcome.distances if trial.finite == 1 else None

    def _further(self, search: Search[Sample]) -> Iterator[Sample]:
        """Samples that reach what the first did not: by changed values, and then by other sizes and styles."""
        last = self._rehearsal.all_ops + _OPS_OF_A_SEARCH

        def may_go_on() -> bool:
            return self._rehearsal.all_ops < last

        yield from (replace(sample, values=values) for sample, values in search.finds(may_go_on))
        for size in (1, *_SIZES * 3) if not self._is_given else ():
            if not (missed := search.missed) or not may_go_on():
                break
            trial = self._try_styles(size, self._random.integers(1 << 30, size=len(self._signature.arguments)).tolist())
            if trial.is_good and trial.sample and any(trial.outcome.distances.get(arm) == 0 for arm in missed):
                search.note(trial.sample, trial.sample.values, trial.outcome.distances)
                yield trial.sample

    def _trials(self, has_some: Callable[[], bool]) -> Iterator[_Trial]:
        """Rounds give all arguments one style, and mix styles, by turns. If the first two fail, repairs are tried."""
        count = len(FLOAT_RANGES) * len(_INTEGER_STYLES)
        for attempt in range(1 if self._is_given else _ATTEMPTS):
            if attempt == 2 * count and self._free and not has_some():
                yield from (self._climb(floats=-(climb + 1) % len(FLOAT_RANGES)) for climb in range(_CLIMBS))
                if has_some():
                    return
            rounds, style = divmod(attempt, count)
            mixed = self._random.integers(1 << 30, size=len(self._signature.arguments))
            styles = mixed if rounds % 2 else np.full_like(mixed, style)
            yield self._try_styles(_SIZES[rounds % len(_SIZES)], styles.tolist())

    def _climb(self, floats: int) -> _Trial:
        def style(integers: int) -> int:
            return integers * len(FLOAT_RANGES) + floats

        def first_style(argument: Argument) -> int:
            is_one_longer = any(isinstance(x, tuple) and x[::2] == ("+", 1) for x in argument.shape or ())
            return style(_OFFSETS if is_one_longer else _IN_RANGE)

        trial = self._try_styles(_CLIMBING_SIZE, list(map(first_style, self._signature.arguments)))
        repairs, met = self._repairs(trial), {trial.outcome.culprit}
        for _ in range(_REPAIRS):
            if trial.is_good or trial.sample is None or not repairs:
                break
            (argument, integers), values = repairs.pop(), trial.sample.values
            shape = values[argument.name].shape[: len(argument.shape or ())]
            drawn = self._fill(argument, list(shape), style(integers), _CLIMBING_SIZE)
            changed = self._try(replace(trial.sample, values={**values, argument.name: drawn}))
            # Avoiding one fault may lead to another after fewer ops, so a new culprit also counts as progress.
            is_new = changed.outcome.culprit not in met and trial.outcome.failure
            if changed.progress > trial.progress or (is_new and 2 * changed.progress[1] > trial.progress[1]):
                met.add(changed.outcome.culprit)
                trial, repairs = changed, self._repairs(changed)
        return trial

    def _repairs(self, trial: _Trial) -> list[tuple[Argument, int]]:
        """Arrays and styles to try, the likeliest last."""
        culprit = trial.outcome.culprit
        blame = self._rehearsal.blame(culprit) if culprit else {x: x not in self._written for x in self._free}
        pairs = [(x, style) for x in self._free.values() for style in range(len(_INTEGER_STYLES)) if x.name in blame]
        return sorted(pairs, key=lambda pair: blame[pair[0].name] + self._random.random())

    def _convert(self, argument: Argument, value: Any) -> Any:
        dtype, rank = numpy_dtype(argument.type.base), len(argument.shape or ())
        try:
            array = np.array(value, dtype)
            fits = array.ndim >= rank and array.shape[rank:] == argument.type.shape
            if fits and (dtype.kind not in "biu" or np.array_equal(array, value)):
                return array if argument.shape is not None else array[()]
        except (TypeError, ValueError, OverflowError):
            pass
        needed = argument.spelling if argument.shape is None else f"an array of {argument.spelling} with {rank} axes"
        got = f"{value.dtype} of shape {value.shape}" if isinstance(value, np.ndarray) else repr(value)
        raise Error(f"kernel {self._signature.name}: {argument.name} needs {needed}, but got {got}")

    def _given_sizes(self, given: Mapping[str, Any]) -> dict[Expr, int]:
        sizes: dict[Expr, int] = {}
        for name in set(given).intersection(self._signature.dimensions):
            if not isinstance(given[name], int | np.integer) or given[name] < 0:
                raise Error(f"the dimension {name} needs a whole number that is not negative, but got {given[name]!r}")
            sizes[name] = int(given[name])
        for argument in self._signature.arguments:
            if argument.shape and argument.name in self._given:
                for expr, extent in zip(argument.shape, self._given[argument.name].shape, strict=False):
                    match expr:
                        case str():
                            sizes.setdefault(expr, extent)
                        case ("+" | "-" as symbol, str(name), int(offset)):
                            sizes.setdefault(name, extent - offset if symbol == "+" else extent + offset)
        return sizes

    def _try_styles(self, size: int | None, styles: list[int]) -> _Trial:
        random, signature = self._random, self._signature
        known: dict[Expr, int] = {name: size or int(random.integers(4, 8)) for name in signature.dimensions}
        known |= self._sizes
        least = max(1, min(known.values(), default=3))
        values: dict[str, Any] = {}
        indices = {}
        styled = zip(signature.arguments, styles, strict=True)
        for argument, style in sorted(styled, key=lambda pair: pair[0].shape is not None):
            name, shape = argument.name, [evaluate(extent, known.__getitem__) for extent in argument.shape or ()]
            if name in self._given:
                values[name] = self._given[name]
            elif min(shape, default=0) < 0 or prod(shape) > _MOST_CELLS:
                return _Trial(None, Outcome(failure=f"{name} would have shape {tuple(shape)}"))
            else:
                if argument.indexed and shape:
                    # Cells that are written must not repeat. Half of the indices count from the end.
                    chosen = [random.choice(extent + 1, extent, replace=name not in self._written) for extent in shape]
                    indices[name] = [
                        (index - (len(index) + 1) * random.integers(2, size=len(index))).astype(np.int32)
                        for index in chosen
                    ]
                    shape = [extent + 1 for extent in shape]
                values[name] = self._fill(argument, shape, style, least)
                if name in self._sizes:
                    values[name] = values[name].dtype.type(self._sizes[name])
            if argument.shape is None:
                for number, scalar in enumerate(scalars(argument.type, values[name])):
                    known[name] = known["part", name, number] = scalar if isinstance(scalar, int) else 0
        return self._try(Sample(self._module, signature, values, indices))

    def _fill(self, argument: Argument, shape: list[int], style: int, least: int) -> Any:
        random, array = self._random, np.zeros((*shape, *argument.type.shape), numpy_dtype(argument.type.base))
        integers, floats = divmod(style, len(FLOAT_RANGES))
        for leaf in argument.type.leaves():
            cells = member(array, leaf.path)
            if leaf.element.is_float:
                cells[...] = random.uniform(*FLOAT_RANGES[floats], cells.shape)
                if floats == 2 and cells.ndim >= 2 and cells.shape[-1] == cells.shape[-2]:
                    cells[...] = (cells + cells.swapaxes(-1, -2)) / 10 + cells.shape[-1] * np.eye(cells.shape[-1])
            elif not leaf.element.is_integer:
                cells[...] = random.random(cells.shape) < 0.5
            elif argument.shape is None:
                cells[...] = 19 if style == 1 else (3, 2, 1, 0)[integers % 4]  # once, enough steps for a checkpoint
            else:
                drawn = _INTEGER_STYLES[integers % len(_INTEGER_STYLES)](random, cells.size, least)
                cells[...] = drawn.clip(leaf.element.lowest, min(leaf.element.highest, _MOST_CELLS)).reshape(
                    cells.shape
                )
        return array if argument.shape is not None else array[()]

    def _try(self, sample: Sample) -> _Trial:
        outcome = self._rehearsal.run(sample.values, sample.indices)
        if self._is_given and outcome.failure:
            # The user's arguments may exceed the interpreter's limits, so let the device judge all but races.
            outcome = outcome if outcome.failure == RACE else Outcome(distances=outcome.distances)
        if outcome.failure:
            return _Trial(sample, outcome)
        try:
            outputs = sample.forward(self._written)
        except (IndexError, ValueError, TypeError) as fault:
            return _Trial(sample, replace(outcome, failure=str(fault)))
        pairs = [
            (member(outputs[each.name], path), member(sample.values[each.name], path))
            for each in self._signature.arguments
            for path in float_paths(each.type)
            if each.name in self._written
        ]
        finite = np.concatenate([np.isfinite(after).ravel() for after, _ in pairs])
        if not finite.all():
            return _Trial(sample, outcome, "some results are NaN or infinite, and were left out", finite.mean())
        if all(starmap(np.array_equal, pairs)):
            return _Trial(sample, outcome, _NO_CHANGE, 1)
        return _Trial(sample, outcome, finite=1)
