"""Strided copies, sums, conversions and reductions in a GPU's memory, by the kernels of `bits.k` and `numbers.k`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from kcc_runtime.device import Device
from kcc_runtime.launch.dispatch import Dispatcher, Operand
from kcc_runtime.launch.signature import bind_dimensions
from kcc_runtime.launch.source import Source, listed
from kcc_runtime.memory.overlap import overlaps_itself
from kcc_runtime.memory.view import ArrayView, Layout
from kcc_runtime.package import Package
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import scalar_name
from kcc_runtime.package.expression import Fact

_RANK = 4
_RUNS = "abcdefgh"
_WORD = np.dtype(np.uint32)
_TYPES = ("bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64")
"""As `numbers.k` numbers them."""


def copy(target: ArrayView, source: ArrayView) -> None:
    for into, part in _blocks(*_as_bits(target, source)):
        _run("copy", {"source": part, "target": into})


def checksum(total: ArrayView, source: ArrayView) -> None:
    """Adds to the `u32` in `total`."""
    for number, (part, _) in enumerate(_blocks(*_as_bits(source, source))):
        _run("checksum", {"source": part, "total": total}, ("block", number))


def _as_bits(*views: ArrayView) -> list[ArrayView]:
    """Reinterpret each element as a last axis of unsigned integers, as wide as alignment allows, up to 4 bytes."""
    size = views[0].layout.dtype.itemsize
    numbers = [size, *(number for view in views for number in (view.address, *view.layout.strides))]
    width = next(width for width in (4, 2, 1) if not any(number % width for number in numbers))
    shape, piece = (*views[0].layout.shape, size // width), np.dtype(f"u{width}")
    return [view.restrided(shape, (*view.layout.strides, width), 0, piece) for view in views]


def copy_runs(pairs: Sequence[tuple[ArrayView, ArrayView]]) -> None:
    """Copy several targets from their sources at each launch. All are contiguous, whole words, apart and not empty."""
    runs = [[view.restrided((view.layout.nbytes // 4,), (4,), 0, _WORD) for view in pair] for pair in pairs]
    runs.sort(key=lambda run: -run[0].layout.size)
    unused = [view.restrided((length,), (4,)) for length, view in enumerate(runs[0])]
    for first in range(0, len(runs), len(_RUNS)):
        views = {}
        for name, (target, source) in itertools.zip_longest(_RUNS, runs[first : first + len(_RUNS)], fillvalue=unused):
            views[f"{name}.target"], views[f"{name}.source"] = target, source
        _run("copy_runs", views)


def add(target: ArrayView, source: ArrayView) -> None:
    """Both are aligned, and of `f32` or of `f64`."""
    size = target.layout.dtype.itemsize
    for into, part in _blocks(target, source):
        layout = into.layout
        if not overlaps_itself(layout):
            _run("add", {"source": part, "target": into})
            continue
        cells = into.restrided((layout.span // size,), (size,), layout.first)
        strides = ((("part", "strides", axis), stride // size) for axis, stride in enumerate(layout.strides))
        _run("scatter", {"source": part, "cells": cells}, ("first", -layout.first // size), *strides)


def convert(target: ArrayView, source: ArrayView, most: int) -> None:
    """Both are contiguous and aligned."""
    views, numbers = {}, list[tuple[Fact, int]]([("most", most)])
    for name, view in (("source", source), ("target", target)):
        type = scalar_name(view.layout.dtype)
        views[f"{name}.{type}s"] = view.restrided((view.layout.size,), (view.layout.dtype.itemsize,))
        numbers.append((f"{name}.kind", _TYPES.index(type)))
    _run("convert", views, *numbers)


def reduce(operation: str, target: ArrayView, source: ArrayView) -> None:
    """Shortens the second of three axes."""
    _run("reduce", {"source": source, "target": target}, ("operation", ("sum", "min", "max").index(operation)))


def _blocks(target: ArrayView, source: ArrayView) -> Iterator[tuple[ArrayView, ArrayView]]:
    """The same cells as pairs of views with four axes, in the order of the target's memory."""
    axes: list[tuple[int, int, int]] = []
    given = zip(target.layout.shape, target.layout.strides, source.layout.strides, strict=True)
    for extent, into, out_of in sorted((axis for axis in given if axis[0] > 1), key=lambda axis: -abs(axis[1])):
        if axes and axes[-1][1:] == (extent * into, extent * out_of):
            extent *= axes.pop()[0]
        axes.append((extent, into, out_of))
    axes = [(1, 0, 0)] * (_RANK - len(axes)) + axes
    looped = sorted(axes)[: len(axes) - _RANK]
    for axis in looped:
        axes.remove(axis)
    shape, target_strides, source_strides = zip(*axes, strict=True)
    for point in itertools.product(*(range(axis[0]) for axis in looped)):
        shifts = [sum(index * axis[side] for index, axis in zip(point, looped, strict=True)) for side in (1, 2)]
        yield target.restrided(shape, target_strides, shifts[0]), source.restrided(shape, source_strides, shifts[1])


def _run(name: str, views: Mapping[str, ArrayView], *numbers: tuple[Fact, int]) -> None:
    """Launches a support kernel. It must not access any array that `views` leaves out."""
    _launcher(name, tuple([(array, view.layout) for array, view in views.items()]), numbers)(*views.values())


@lru_cache(maxsize=1024)
def _launcher(
    name: str, arrays: Sequence[tuple[str, Layout]], numbers: Sequence[tuple[Fact, int]]
) -> Callable[..., None]:
    first, source = arrays[0][1], Source()
    is_wide = any(layout.dtype == np.float64 for _, layout in arrays)
    kernel, dispatcher = _dispatcher(
        first.device, "wide.kmod" if is_wide else "narrow.kmod", name, scalar_name(first.dtype)
    )
    operands = {array: Operand(f"v{number}", layout) for number, (array, layout) in enumerate(arrays)}
    scope = bind_dimensions(kernel, {array: layout.shape for array, layout in arrays}) | dict(numbers)
    dispatcher.write(source, scope, [operands.get(view.array) for view in kernel.programs.forward.views])
    return source.function(listed(operand.variable for operand in operands.values()))


@cache
def _package(file: str) -> Package:
    return Package(Path(__file__).with_name(file))


@cache
def _dispatcher(device: Device, file: str, name: str, type: str) -> tuple[records.Kernel, Dispatcher]:
    kernel = next(each for each in _package(file).manifest.builds[name] if each.generics.get("T", type) == type)
    (step,) = kernel.programs.forward.steps
    assert isinstance(step, records.Dispatch)
    return kernel, Dispatcher(_package(file), device, kernel, step, {})
