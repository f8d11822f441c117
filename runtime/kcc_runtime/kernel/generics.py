"""Picks among the builds of a generic kernel: by keywords, then by arrays' dtypes and shapes, then by values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from kcc_runtime.arrays.dlpack import borrow
from kcc_runtime.errors import Error
from kcc_runtime.package import Package
from kcc_runtime.package.manifest import Argument, Kernel

# The types that suit each kind of Python number, best first, by how their names start.
_SUITED = {bool: ("bool",), int: ("i32", "i64", "u64", "u32", "i", "u", "f"), float: ("f32", "f64", "f", "bf")}


class Generics:
    def __init__(self, package: Package, builds: Sequence[Kernel]) -> None:
        self._package, self._name, self._count = package, builds[0].name, len(builds)
        self.array_positions = [at for at, each in enumerate(builds[0].arguments) if each.shape is not None]
        columns = enumerate(zip(*(build.arguments for build in builds), strict=True))
        varying = [(at, choices) for at, choices in columns if len({(x.type, str(x.shape)) for x in choices}) > 1]
        self._varying = sorted(varying, key=lambda each: each[1][0].shape is None)
        kinds = {str([(x.type, x.shape) for x in build.arguments if x.shape is not None]) for build in builds}
        self.chosen_by_arrays = len(kinds) == len(builds)
        """Whether the arrays' types and shapes alone identify the build."""
        self._builds, taken = builds, {*builds[0].dimensions, *(each.name for each in builds[0].parameters)}
        self.keywords = [name for name in builds[0].generics if name not in taken]
        """The generics that a launch may name."""

    def choose(self, given: Sequence[Any], picks: Mapping[str, Any]) -> int:
        left = list(range(self._count))
        for name, pick in picks.items():
            built = [self._builds[number].generics.get(name, "") for number in left]
            if not (left := [number for number, choice in zip(left, built, strict=True) if choice == str(pick)]):
                listed = " or ".join(dict.fromkeys(built))
                raise ValueError(f"kernel '{self._name}' was built with {name} = {listed}, not {pick!r}")
        for position, choices in self._varying:
            narrow = self._by_value if choices[0].shape is None else self._by_array
            left = narrow(given[position], choices, left)
        return left[0]

    def _by_array(self, value: Any, choices: Sequence[Argument], left: list[int]) -> list[int]:
        if not isinstance(getattr(value, "dtype", None), np.dtype):
            if not hasattr(value, "__dlpack__"):
                return left
            value = borrow(value).layout
        typed = [number for number in left if self._has_dtype(choices[number], value.dtype)]
        fitting = [number for number in typed if _fits(choices[number], value.shape)]
        if fitting or len(typed) == 1:
            return fitting or typed
        needed = " or ".join(dict.fromkeys(choices[number].declared for number in left))
        raise (ValueError if typed else TypeError)(
            f"kernel '{self._name}': argument '{choices[0].name}' needs {needed}, "
            f"but got {value.dtype} with shape {value.shape}"
        )

    def _by_value(self, value: Any, choices: Sequence[Argument], left: list[int]) -> list[int]:
        shape: tuple[int, ...] = ()
        while isinstance(value, list | tuple) and value:
            shape, value = (*shape, len(value)), value[0]
        shape += getattr(value, "shape", ())

        def those(test: Callable[[Argument], bool]) -> list[int]:
            return [number for number in left if test(choices[number])]

        left = those(lambda choice: _fits(choice, shape)) or left
        if isinstance(getattr(value, "dtype", None), np.dtype):
            return those(lambda choice: self._has_dtype(choice, value.dtype)) or left
        for start in _SUITED.get(type(value), ()):
            if suited := [number for number in left if choices[number].type.base.startswith(start)]:
                return suited
        return left

    def _has_dtype(self, argument: Argument, dtype: object) -> bool:
        try:
            return self._package.dtype(argument.type.base) == dtype
        except Error:  # bf16 without its package, which the caller then cannot have passed
            return False


def _fits(argument: Argument, shape: tuple[int, ...]) -> bool:
    """Whether the rank and the constant extents are right."""
    extents = [*(argument.shape or ()), *argument.type.shape]
    return len(extents) == len(shape) and all(
        extent == length for extent, length in zip(extents, shape, strict=True) if isinstance(extent, int)
    )
