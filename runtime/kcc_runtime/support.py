"""Strided copies and sums in a GPU's memory, by the kernels of `support.k`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from kcc_runtime.device import Device
from kcc_runtime.dispatch import Dispatcher
from kcc_runtime.expression import Scope
from kcc_runtime.overlap import overlaps_itself
from kcc_runtime.package import Package
from kcc_runtime.view import View

_RANK = 4
_RUNS = "abcdefgh"
_WORD = np.dtype(np.uint32)


def copy(target: View, source: View) -> None:
    piece, (target, source) = _as_bits(target, source)
    for into, part in _blocks(target, source):
        _run("support", "copy", piece, {}, source=part, target=into)


def checksum(total: View, source: View) -> None:
    """Adds to the `u32` in `total`."""
    piece, (source,) = _as_bits(source)
    for number, (part, _) in enumerate(_blocks(source, source)):
        _run("support", "checksum", piece, {"block": number}, source=part, total=total)


def _as_bits(*views: View) -> tuple[str, list[View]]:
    """Elements as a last axis of the widest unsigned type whose size every address is a multiple of, and its name."""
    size = views[0].layout.dtype.itemsize
    numbers = [size, *(number for view in views for number in (view.address, *view.layout.strides))]
    width = next(width for width in (4, 2, 1) if not any(number % width for number in numbers))
    shape, piece = (*views[0].layout.shape, size // width), np.dtype(f"u{width}")
    return f"u{8 * width}", [view.restrided(shape, (*view.layout.strides, width), 0, piece) for view in views]


def copy_runs(device: Device, pairs: Sequence[tuple[View, View]]) -> None:
    """Copy several targets from their sources at each launch. All are contiguous, whole words, apart and not empty."""
    dispatcher, order = _dispatcher(device, "support", "copy_runs", None)
    runs = [[view.restrided((view.layout.nbytes // 4,), (4,), 0, _WORD) for view in pair] for pair in pairs]
    runs.sort(key=lambda run: -run[0].layout.size)
    unused = [view.restrided((length,), (4,)) for length, view in enumerate(runs[0])]
    for first in range(0, len(runs), len(_RUNS)):
        scope: Scope = {}
        views = {}
        for name, (target, source) in itertools.zip_longest(_RUNS, runs[first : first + len(_RUNS)], fillvalue=unused):
            scope[f"{name}.m"], scope[f"{name}.n"] = target.layout.size, source.layout.size
            views[f"{name}.target"], views[f"{name}.source"] = target, source
        dispatcher.run(scope, [views[array] for array in order])


def add(target: View, source: View) -> None:
    """Both are aligned, and of `f32` or of `f64`."""
    size = target.layout.dtype.itemsize
    package = "support" if size == 4 else "support64"
    for into, part in _blocks(target, source):
        layout = into.layout
        if not overlaps_itself(layout):
            _run(package, "add", None, {}, source=part, target=into)
            continue
        cells = into.restrided((layout.span // size,), (size,), layout.first)
        scope: Scope = {("part", "strides", axis): stride // size for axis, stride in enumerate(layout.strides)}
        scope |= {"first": -layout.first // size, "n": layout.span // size}
        _run(package, "scatter", None, scope, source=part, cells=cells)


def convert_indices(target: View, source: View) -> None:
    """From `i64` to `i32`, or the other way."""
    _run("support", "narrow" if target.layout.dtype == np.int32 else "widen", None, {}, source=source, target=target)


def _blocks(target: View, source: View) -> Iterator[tuple[View, View]]:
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


def _run(package: str, name: str, generic: str | None, scope: Scope, **views: View) -> None:
    layout = views["source"].layout
    assert layout.device is not None
    dispatcher, order = _dispatcher(layout.device, package, name, generic)
    dispatcher.run(scope | dict(zip("abcd", layout.shape, strict=False)), [views[array] for array in order])


@cache
def _package(name: str) -> Package:
    return Package(Path(__file__).with_name(f"{name}.kmod"))


@cache
def _dispatcher(device: Device, package: str, name: str, generic: str | None) -> tuple[Dispatcher, list[str]]:
    kernels = _package(package).manifest["kernels"]
    kernel = next(each for each in kernels if each["name"] == name and each["generics"].get("T") == generic)
    program = kernel["programs"]["forward"]
    (step,) = program["steps"]
    return Dispatcher(_package(package), device, kernel, step), [view["array"] for view in program["views"]]
