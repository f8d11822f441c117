"""Makes a launch's arguments from what `kcc run` was given: lists become arrays, and missing outputs zeros."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kcc_runtime import Error, Module
from kcc_runtime.kernel.parameters import defaults
from kcc_runtime.launch.signature import bind_dimensions, shape_of
from kcc_runtime.launch.values import Value
from kcc_runtime.package import Package
from kcc_runtime.package.dtypes import DType, is_float
from kcc_runtime.package.expression import Scope
from kcc_runtime.package.manifest import Argument, Kernel

Make = Callable[[NDArray[Any]], NDArray[Any]]


def infer_arguments(
    module: Module, name: str, values: Mapping[str, Any], make: Make | None = None
) -> tuple[Kernel, dict[str, Any]]:
    """The manifest's entry for the kernel, and each of its arguments. Of a generic one, the first build that fits.

    With `make`, any array may be left out, and is made from zeros of its shape.
    """
    if name not in module:
        raise Error(_unknown("kernel", name, list(module)))
    package, builds = module[name]._package, module[name]._builds

    def mismatches(kernel: Kernel) -> int:
        arrays = ((each, values.get(each.name)) for each in kernel.arguments)
        return sum(
            isinstance(value, np.ndarray) and value.dtype != package.dtype(each.type.base) for each, value in arrays
        )

    failures = []
    picks = {x: values[x] for x in module[name]._generics.keywords if x in values}
    chosen = [each for each in builds if all(each.generics[x] == str(pick) for x, pick in picks.items())]
    for kernel in sorted(chosen or builds, key=mismatches):
        given = defaults([kernel]) | {name: value for name, value in values.items() if name not in picks}
        try:
            return kernel, _arguments(package, kernel, given, make) | picks
        except Error as failure:
            failures.append(failure)
    raise failures[0]


def is_output(argument: Argument) -> bool:
    return argument.mut and argument.shape is not None


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """With a dict for each dot in the names."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        *holders, member = name.split(".")
        holder = found
        for each in holders:
            holder = holder.setdefault(each, {})
        holder[member] = value
    return found


def _unknown(kind: str, name: str, known: list[str]) -> str:
    close = get_close_matches(name, known, 1)
    advice = f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(known) or 'none'}"
    return f"there is no {kind} named `{name}`; {advice}"


def _arguments(package: Package, kernel: Kernel, values: Mapping[str, Any], make: Make | None) -> dict[str, Any]:
    described = {argument.name: argument for argument in kernel.arguments}
    arguments = {name: value for name, value in values.items() if name in described}
    others = {name: value for name, value in values.items() if name not in described}
    for name, argument in described.items():
        members = [key for key in others if key.startswith(f"{name}.")]
        if members and name not in arguments and argument.shape is None and package.dtype(argument.type.base).names:
            arguments[name] = nested({key[len(name) + 1 :]: others.pop(key) for key in members})
    known: Scope = {}
    for name, size in others.items():
        if name not in kernel.dimensions:
            raise Error(_unknown(f"parameter of {kernel.name}", name, list(described)))
        if type(size) is not int or size < 0:
            raise Error(f"the dimension `{name}` must be a whole number, 0 or more")
        known[name] = size

    for name, argument in described.items():
        if name not in arguments and not is_output(argument) and not (make and argument.shape is not None):
            raise Error(f"{kernel.name} needs `{name}` ({argument.declared}): give it as {name}=VALUE")
        if argument.shape is None:
            known |= _numbers(package, argument, arguments[name])
        elif name in arguments:
            arguments[name] = array = _array(package, argument, arguments[name])
            for extent, size in bind_dimensions(kernel, {name: array.shape}).items():
                if known.setdefault(extent, size) != size and extent in others:
                    raise Error(f"{extent}={known[extent]} was given, but `{name}` has shape {array.shape}")
    missing = {name: _zeros(package, each, known) for name, each in described.items() if name not in arguments}
    return arguments | {name: make(zeros) if make else zeros for name, zeros in missing.items()}


def random_array(zeros: NDArray[Any]) -> NDArray[Any]:
    """Only of floats, since an integer may be an index."""
    return np.random.default_rng(0).standard_normal(zeros.shape).astype(zeros.dtype) if is_float(zeros.dtype) else zeros


def _numbers(package: Package, argument: Argument, given: Any) -> Scope:
    value = Value(package, argument)
    try:
        return dict(zip(value.facts, value.numbers(given), strict=True))
    except (TypeError, ValueError) as failure:
        raise Error(f"`{argument.name}` needs a value of type {argument.spelling}, but {failure}") from None


def _array(package: Package, argument: Argument, value: Any) -> NDArray[Any]:
    dtype, element = package.dtype(argument.type.base), argument.type.shape
    rank = len(argument.shape or ()) + len(element)
    array = value if isinstance(value, np.ndarray) else _from_list(value, dtype, rank)
    if array is not None and array.shape == (0,) and argument.shape:
        array = array.reshape((0,) * len(argument.shape) + element)
    if array is None or array.ndim != rank:
        got = "this value is not one" if array is None else f"got shape {array.shape}"
        raise Error(f"`{argument.name}` needs an array of type {argument.declared}, but {got}")
    return array


def _from_list(value: Any, dtype: DType, rank: int) -> NDArray[Any] | None:
    def records(value: Any, depth: int) -> Any:
        return [records(item, depth - 1) for item in value] if depth else _record(value, dtype)

    try:
        array = np.array(records(value, rank) if dtype.names else value, dtype)
        exact = dtype.names is not None or is_float(dtype) or np.array_equal(array, np.array(value))
    except (TypeError, ValueError, OverflowError, LookupError):
        return None
    return array if exact else None


def _record(value: Any, dtype: DType) -> Any:
    """A struct, given as a list or by its members' names."""
    names = dtype.names or ()
    items = [value[name] for name in names] if isinstance(value, dict) else value
    fields = [
        _from_list(item, dtype[name].base, len(dtype[name].shape)) for name, item in zip(names, items, strict=True)
    ]
    if any(field is None or field.shape != dtype[name].shape for name, field in zip(names, fields, strict=True)):
        raise ValueError
    return tuple(fields)


def _zeros(package: Package, argument: Argument, known: Scope) -> NDArray[Any]:
    try:
        return np.zeros([max(extent, 0) for extent in shape_of(argument, known)], package.dtype(argument.type.base))
    except KeyError as lack:
        other = "" if "#" in lack.args[0] else f", or {lack.args[0]}=SIZE"
        raise Error(f"the size of `{argument.name}` is not known: give {argument.name}=FILE.npy{other}") from None
