"""Arguments that are passed by value. Each becomes Python numbers that its types hold exactly, in memory order."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from kcc_runtime.package import Package
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import DType, is_float, scalar_dtype
from kcc_runtime.package.expression import Fact

LARGEST_F32 = float(np.finfo(np.float32).max)

Nesting = Any
"""How a value nests: [] for a scalar, a list of nestings, a dict of them for a struct, or None for any sequence."""


def describe(value: Any) -> str:
    """What a caller gave, for an error."""
    if isinstance(value, np.ndarray) or hasattr(value, "_view"):
        noun = "a NumPy array" if isinstance(value, np.ndarray) else "an Array"
        return f"{noun} of {value.dtype} with shape {value.shape}"
    if isinstance(value, numbers.Number | np.generic | str):
        return f"the {type(value).__name__} {value!r:.40}"
    return "None" if value is None else f"a {type(value).__name__}"


class Value:
    """A by-value parameter."""

    def __init__(self, package: Package, argument: records.Argument) -> None:
        self.dtypes: list[DType] = []
        self.nesting = self._walk(package.manifest.structs, argument.type.base, argument.type.shape)
        self.converters = list(map(scalar_converter, self.dtypes))
        self.facts: list[Fact] = [argument.name]
        """What expressions call each of its numbers."""
        if self.nesting != []:
            self.facts = [("part", argument.name, number) for number in range(len(self.dtypes))]

    def _walk(self, structs: Mapping[str, records.StructType], base: str, shape: tuple[int, ...]) -> Nesting:
        if shape:
            return [self._walk(structs, base, shape[1:]) for _ in range(shape[0])]
        if base in structs:
            return {each.name: self._walk(structs, each.type.base, each.type.shape) for each in structs[base].fields}
        self.dtypes.append(scalar_dtype(base))
        return []

    def numbers(self, value: Any) -> list[Any]:
        return list(map(operator.call, self.converters, parts(value, self.nesting)))


def parts(value: Any, nesting: Nesting, plain: Callable[[Any], Any] | None = None) -> list[Any]:
    """A value's scalars, unchecked. `plain` unwraps a framework's own values. `torch.compile` traces this."""
    value = plain(value) if plain else value
    is_sequence = isinstance(value, (list, tuple, range)) or (isinstance(value, np.ndarray) and value.ndim > 0)
    if isinstance(nesting, dict):
        items = value if is_sequence and not hasattr(value, "_fields") else [_field(value, name) for name in nesting]
        nestings = list(nesting.values())
    elif is_sequence and nesting != []:
        items, nestings = value, nesting or [None] * len(value)
    elif nesting or is_sequence or value is None or isinstance(value, str):
        raise TypeError(f"got {describe(value)}" + (f" where a sequence of {len(nesting)} belongs" if nesting else ""))
    else:
        return [value]
    if len(items) != len(nestings):
        raise ValueError(f"got {len(items)} items where {len(nestings)} belong")
    return [part for place in range(len(items)) for part in parts(items[place], nestings[place], plain)]


def member(value: Any, name: str) -> Any:
    """Of a mapping, an object or a NumPy record; None if it has none."""
    if isinstance(value, Mapping):
        return value.get(name)
    if isinstance(value, (np.void, np.ndarray)):
        return value[name][()] if name in (value.dtype.names or ()) else None
    return None if value is None else getattr(value, name, None)


def _field(value: Any, name: str) -> Any:
    if (found := member(value, name)) is None:
        raise TypeError(f"got {describe(value)} with no member '{name}'")
    return found


@cache
def scalar_converter(dtype: DType) -> Callable[[Any], Any]:
    if is_float(dtype):
        return lambda value: _to_float(value, dtype)
    least, most = integer_range(dtype)

    def convert(value: Any) -> int:
        try:
            number = int(value) if isinstance(value, np.bool_) else operator.index(value)
        except TypeError:
            raise TypeError(f"got {describe(value)}") from None
        if not least <= number <= most:
            raise ValueError(f"got {number}, which is outside {least} to {most}")
        return number

    return convert


def integer_range(dtype: DType) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _to_float(value: Any, dtype: DType) -> float:
    if isinstance(value, np.ndarray | np.generic):
        real = value.shape == () and (value.dtype.kind in "biu" or is_float(value.dtype))
    else:
        real = isinstance(value, float | int | numbers.Real)
    if not real:
        raise TypeError(f"got {describe(value)}")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError("got an integer that no float can hold") from None
    if dtype.itemsize == 8 or (dtype.itemsize == 4 and abs(number) <= LARGEST_F32):
        return number
    with np.errstate(over="ignore"):
        return float(dtype.type(number))
