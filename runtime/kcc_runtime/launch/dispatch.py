"""Turns a manifest's dispatch into calls to a driver.

Most of a kernel's argument block depends only on the views' layouts and a few integers, so it is packed once ("early").
The rest is packed at each launch ("late"): the addresses, and the by-value arguments that are passed on unchanged.
So a launch costs one `pack` and one driver call.
"""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kcc_runtime.device import Device
from kcc_runtime.device.threads import current
from kcc_runtime.drivers.interface import Code, Routine
from kcc_runtime.errors import Error
from kcc_runtime.launch.source import Source, listed
from kcc_runtime.memory.view import Layout
from kcc_runtime.package import Package
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import DType, scalar_dtype
from kcc_runtime.package.expression import Fact, Scope, as_fact, evaluate, facts

_FORMATS = {"i32": "i", "u32": "I", "i64": "q", "u64": "Q", "f32": "f", "f64": "d"}
_MOST_BOXES = 1 << 20

Numbers = Mapping[Fact, tuple[str, DType]]
"""The variable and the type of each number that is given at every launch."""
Box = Sequence[tuple[int, int]]
"""A start and a count for each axis."""


_routines: WeakKeyDictionary[Package, dict[Device, dict[str, Routine]]] = WeakKeyDictionary()
"""A kernel's code is loaded once, however many programs launch it."""


def require_fit(kernel: records.Kernel, number: int, what: str) -> None:
    limit = 1 << (31 if kernel.index == "i32" else 63)
    if not -limit <= number < limit:
        advice = ": mark the kernel @wide" if kernel.index == "i32" else ""
        raise ValueError(f"kernel '{kernel.name}': {what}, which does not fit an {kernel.index}{advice}")


class Operand(NamedTuple):
    """A view as generated code has it."""

    variable: str
    layout: Layout
    shift: int = 0
    """The byte offset from the variable's address, for a member of a struct."""
    address: int | None = None
    """The variable's address, if that is the same at every launch."""
    member: str = ""
    """The source text to append to `variable` to get the member's view."""


class Dispatcher:
    def __init__(
        self,
        package: Package,
        device: Device,
        kernel: records.Kernel,
        step: records.Dispatch,
        numbers: Numbers,
        caller: str = "",
    ) -> None:
        self._package, self._device, self._kernel, self._step = package, device, kernel, step
        self._variants = self._usable_variants()
        self._routines: dict[str, Routine] = _routines.setdefault(package, {}).setdefault(device, {})
        self._fields = sorted(step.block.fields, key=lambda field: field.offset)
        values = [field for field in self._fields if field.kind == "value"]
        self._late = {
            field.offset: number[0]
            for field in values
            if (number := numbers.get(as_fact(field.value) or "")) and np.can_cast(number[1], scalar_dtype(field.type))
        }
        with device.lock:
            self._tag = device.status.tag(f"kernel '{kernel.name}'{caller}", step.sites)
        early = [field.value for field in values if field.offset not in self._late]
        early += [bound for axis in step.grid for bound in axis]
        early += [variant.when.value for variant in self._variants if variant.when]
        early += [variant.groups for variant in self._variants if variant.groups]
        self.facts = [fact for expr in early for fact in facts(expr)]
        """What `write` needs of its scope."""

    def _usable_variants(self) -> list[records.Variant]:
        device, name = self._device, self._kernel.name
        variants = self._step.code.get(device.target, ())
        general = [variant for variant in variants if variant.layout == "strided" and not variant.when]
        usable = [variant for variant in variants if device.features.issuperset(variant.features)]
        if any(variant in usable for variant in general):
            return usable
        lacking = [sorted(set(each.features) - device.features) for each in general]
        if not lacking:
            raise Error(f"kernel '{name}' has no code for {device.target}: build it with -t {device.target}")
        fewest = min(lacking, key=len)
        raise Error(
            f"kernel '{name}' needs {', '.join(fewest)}, which '{device}' ({device.adapter.name}) "
            "lacks: use another device. The module's other kernels are not affected"
        )

    def write(self, source: Source, scope: Scope, operands: Sequence[Operand | None]) -> None:
        """Adds the lines that run it. There is an operand, or None, for each of the program's views."""
        grid = [(evaluate(start, scope), evaluate(stop, scope)) for start, stop in self._step.grid]
        if any(stop <= start for start, stop in grid):
            return
        for start, stop in grid:
            require_fit(self._kernel, max(~start, stop), f"its grid has the axis {start}..{stop}")
        addressed = [
            (field, each) for field in self._fields if field.kind == "address" and (each := operands[field.view])
        ]
        dense = all(_is_dense(operand.layout, field.dense_align) for field, operand in addressed)
        variant = next(each for each in self._variants if _fits(each, scope, dense))
        routine, device = self._routine(variant), self._device
        if (points := prod(stop - start for start, stop in grid)) > _MOST_BOXES * max(routine.max_points, 1 << 24):
            raise ValueError(f"kernel '{self._kernel.name}': a grid of {points} points would never end")

        form, arguments, runs, end = "<", "", list[slice](), 0
        for field in (*self._fields, None):
            late = self._late_text(field, operands, source) if field else ""
            if late is None:
                continue
            if (start := field.offset if field else self._step.block.size) > end:
                form, arguments = f"{form}{start - end}s", f"{arguments}r{len(runs)}, "
                runs.append(slice(end, start))
            if field:
                form, arguments, end = form + _FORMATS[field.type], f"{arguments}{late}, ", start + field.size
        blocks = ((box, self._early_block(scope, operands, box)) for box in cut_into_boxes(grid, routine.max_points))
        boxes = [(_launched(variant, box, scope), *(block[run] for run in runs)) for box, block in blocks]
        memories = listed(dict.fromkeys(f"{operand.variable}.storage.memory" for _, operand in addressed))
        memories, dispatch = f"({source.name(device.status.memory)}, {memories})", source.name(routine.dispatch)
        pack = source.name(struct.Struct(form).pack)
        names = f"points, {listed(f'r{number}' for number in range(len(runs)))}"
        lines = (
            f"block = {pack}({arguments})",
            f"if {source.name(current)}.graph:",
            f"    {source.name(device.submit)}({dispatch}, block, points, {memories})",
            "else:",
            f"    with {source.name(device.lock)}:",
            f"        {dispatch}(block, points, {memories if device.driver.binds_memory else ()})",
        )
        if len(boxes) == 1:
            source.add(f"{names} = {source.name(boxes[0])}", *lines)
        else:
            source.add(f"for {names} in {source.name(boxes)}:", *(f"    {line}" for line in lines))

    def _late_text(self, field: records.Field, operands: Sequence[Operand | None], source: Source) -> str | None:
        if field.kind == "address" and (operand := operands[field.view]) and operand.address is None:
            return f"{operand.variable}.address" + (f" + {source.name(operand.shift)}" if operand.shift else "")
        return self._late.get(field.offset)

    def _early_block(self, scope: Scope, operands: Sequence[Operand | None], box: Box) -> bytes:
        block = bytearray(self._step.block.size)
        for field in self._fields:
            number, operand = 0, operands[field.view] if field.kind in ("address", "stride") else None
            if field.kind in ("status", "tag"):
                number = self._tag if field.kind == "tag" else self._device.status.memory.address
            elif field.kind in ("start", "count"):
                number = box[field.axis][field.kind == "count"]
            elif field.kind == "value" and field.offset not in self._late:
                number = evaluate(field.value, scope)
            elif operand and field.kind == "stride":
                number = operand.layout.strides[field.axis] // operand.layout.dtype.itemsize
            elif operand and operand.address is not None:
                number = operand.address + operand.shift
            # Integers wrap, as they would have in the kernel.
            block[field.offset : field.offset + field.size] = (number % 256**field.size).to_bytes(field.size, "little")
        return bytes(block)

    def _routine(self, variant: records.Variant) -> Routine:
        with self._device.lock:
            if (key := f"{variant.file}:{variant.entry}") not in self._routines:
                code = Code(
                    self._package.files[variant.file],
                    self._package.manifest.files[variant.file].sha256,
                    variant.entry,
                    variant.passing,
                    self._step.block.size,
                    variant.group_size,
                    variant.group_points,
                    variant.workspace,
                    frozenset(variant.features),
                )
                self._routines[key] = self._device.driver.load(code)
            return self._routines[key]


def _fits(variant: records.Variant, scope: Scope, dense: bool) -> bool:
    when = variant.when
    return (dense or variant.layout == "strided") and (
        not when or when.least <= evaluate(when.value, scope) <= when.most
    )


def _launched(variant: records.Variant, box: Box, scope: Scope) -> int:
    """How many points to launch groups for. If the variant caps its groups, they share the remaining points."""
    points = prod(count for _, count in box)
    groups = max(evaluate(variant.groups, scope), 1) if variant.groups else variant.most_groups
    return min(points, (groups or points) * variant.group_points)


def _is_dense(layout: Layout, alignment: int) -> bool:
    return layout.contiguous and layout.size < 1 << 31 and layout.start_alignment >= alignment


def cut_into_boxes(grid: Sequence[tuple[int, int]], most: int) -> Iterator[Box]:
    """Each has at most `most` points. The last axes stay whole if they can."""
    pieces: list[list[tuple[int, int]]] = []
    for start, stop in reversed(grid):
        length = min(stop - start, most)
        pieces.append([(first, min(length, stop - first)) for first in range(start, stop, length)])
        most = most // length if length == stop - start else 1
    return itertools.product(*reversed(pieces))
