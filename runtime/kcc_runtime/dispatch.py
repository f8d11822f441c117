"""Turns a manifest's dispatch into driver calls.

Most of a block follows from the layouts of the views and from a few integers. That part is packed once, into a plan.
The rest is late: the addresses, and the arguments that pass straight through. So a launch is one `pack` and one call.
"""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, TypeVar

from kcc_runtime.device import Device
from kcc_runtime.drivers.interface import Code, Memory, Routine
from kcc_runtime.errors import Error
from kcc_runtime.expression import Fact, Scope, as_fact, evaluate, facts
from kcc_runtime.package import Package
from kcc_runtime.schema import Json
from kcc_runtime.view import View

_FORMATS = {"i32": "i", "u32": "I", "i64": "q", "u64": "Q", "f32": "f", "f64": "d"}
_RANGES = {"i32": (-1 << 31, 1 << 32), "u32": (0, 1 << 32), "i64": (-1 << 63, 1 << 64), "u64": (0, 1 << 64)}
_MOST_REMEMBERED = 1024
_MOST_BOXES = 1 << 20

Key = TypeVar("Key")
Item = TypeVar("Item")


def remember(table: dict[Key, Item], key: Key, item: Item) -> Item:
    """Add to a cache, which starts again when it is full."""
    if len(table) >= _MOST_REMEMBERED:
        table.clear()
    table[key] = item
    return item


def index_limit(kernel: Json) -> int:
    """The first number that is too large for the kernel's extents and grid."""
    return 1 << (31 if kernel["index"] == "i32" else 63)


def too_large(kernel: Json, what: str) -> ValueError:
    advice = ": mark the kernel @wide" if kernel["index"] == "i32" else ""
    return ValueError(f"kernel '{kernel['name']}': {what}, which does not fit an {kernel['index']}{advice}")


@dataclass(frozen=True)
class Plan:
    dispatch: Callable[[bytes, int, Sequence[Memory]], None]
    boxes: tuple[tuple[int, list[bytes]], ...]
    """For each box, the points to launch, and the bytes of its block before, between and after the late fields."""


class Dispatcher:
    def __init__(self, package: Package, device: Device, kernel: Json, step: Json) -> None:
        self._package, self._device, self._kernel, self._step = package, device, kernel, step
        self._variants = self._usable_variants()
        self._routines: dict[int, Routine] = {}
        self._plans: dict[tuple[Any, ...], Plan | None] = {}
        with device.lock:
            self._tag = device.status.tag(kernel["name"], step["sites"])

        fields = sorted(step["block"]["fields"], key=lambda field: field["offset"])
        late = [field for field in fields if field["kind"] == "address" or self._passes_through(field)]
        self.late: list[int | Fact] = [_late(field) for field in late]
        """In the block's order: the place of a view, for its address, or a fact."""
        self._late_types = [field["type"] for field in late]
        self.pack = _block_format(late, step["block"]["size"]).pack
        self.values_format = _block_format([each for each in late if each["kind"] == "value"], step["block"]["size"])
        """For a block whose addresses are settled too."""
        self._runs: list[tuple[int, list[Json]]] = [(0, [])]
        for field in fields:
            if len(self._runs) <= len(late) and field is late[len(self._runs) - 1]:
                self._runs.append((field["offset"] + field["size"], []))
            else:
                self._runs[-1][1].append(field)

        early = [field["value"] for _, run in self._runs for field in run if field["kind"] == "value"]
        early += [bound for axis in step["grid"] for bound in axis]
        early += [variant["when"]["value"] for variant in self._variants if "when" in variant]
        self.facts = tuple(dict.fromkeys(fact for expr in early for fact in facts(expr)))
        """What a plan depends on, besides the layouts."""
        self._addressed = [late for late in self.late if isinstance(late, int)]
        self._alignments = [(each["view"], each.get("dense_align", 1)) for each in late if each["kind"] == "address"]
        self._used = sorted({field["view"] for field in fields if field["kind"] in ("address", "stride")})

    def _passes_through(self, field: Json) -> bool:
        """Whether the field is a by-value argument, or a part of one."""
        fact = as_fact(field["value"]) if field["kind"] == "value" else None
        if isinstance(fact, tuple):
            return bool(fact[0] == "part")
        return fact is not None and fact not in self._kernel["dimensions"]

    def _usable_variants(self) -> list[Json]:
        device, name = self._device, self._kernel["name"]
        variants: list[Json] = self._step["code"].get(device.target, [])
        usable = [variant for variant in variants if device.features.issuperset(variant["features"])]
        if any(variant["layout"] == "strided" for variant in usable):
            return usable
        lacking = [sorted(set(each["features"]) - device.features) for each in variants if each["layout"] == "strided"]
        if not lacking:
            raise Error(f"kernel '{name}' has no code for {device.target}: build it with -t {device.target}")
        fewest = min(lacking, key=len)
        raise Error(
            f"kernel '{name}' needs {', '.join(fewest)}, which '{device}' ({device.adapter.name}) "
            "lacks: use another device. The module's other kernels are not affected"
        )

    def plan(self, scope: Scope, views: Sequence[View | None]) -> Plan | None:
        """None if the grid is empty."""
        key = (*[(view := views[place]) and view.layout for place in self._used], *[scope[fact] for fact in self.facts])
        try:
            return self._plans[key]
        except KeyError:
            return remember(self._plans, key, self._make_plan(scope, views))

    def run(self, scope: Scope, views: Sequence[View | None]) -> None:
        plan = self.plan(scope, views)
        if plan is None:
            return
        memories = [view.storage.memory for place in self._addressed if (view := views[place])]
        memories.append(self._device.status.memory)
        parts: list[Any] = [None] * (2 * len(self.late) + 1)
        parts[1::2] = [
            _address(views[late]) if isinstance(late, int) else _as_field(scope[late], type)
            for late, type in zip(self.late, self._late_types, strict=True)
        ]
        for points, early in plan.boxes:
            parts[::2] = early
            self._device.submit(plan.dispatch, self.pack(*parts), points, memories)

    def _make_plan(self, scope: Scope, views: Sequence[View | None]) -> Plan | None:
        grid = [(evaluate(start, scope), evaluate(stop, scope)) for start, stop in self._step["grid"]]
        if any(stop <= start for start, stop in grid):
            return None
        limit = index_limit(self._kernel)
        for start, stop in grid:
            if start < -limit or stop >= limit:
                raise too_large(self._kernel, f"its grid has the axis {start}..{stop}")
        dense = all(_is_dense(views[place], align) for place, align in self._alignments)
        place, variant = next(each for each in enumerate(self._variants) if _fits(each[1], scope, dense))
        routine = self._routine(place, variant)
        if (points := prod(stop - start for start, stop in grid)) > _MOST_BOXES * max(routine.max_points, 1 << 24):
            raise ValueError(f"kernel '{self._kernel['name']}': a grid of {points} points would never end")
        boxes = tuple(
            (_launched(variant, box), [self._pack_run(*run, scope, views, box) for run in self._runs])
            for box in cut_into_boxes(grid, routine.max_points)
        )
        return Plan(routine.dispatch, boxes)

    def _routine(self, place: int, variant: Json) -> Routine:
        with self._device.lock:
            if place not in self._routines:
                code = Code(
                    file=self._package.files[variant["file"]],
                    checksum=self._package.manifest["files"][variant["file"]]["sha256"],
                    block_size=self._step["block"]["size"],
                    features=frozenset(variant["features"]),
                    **{key: variant[key] for key in ("entry", "passing", "group_size", "group_points", "workspace")},
                )
                self._routines[place] = self._device.driver.load(code)
            return self._routines[place]

    def _pack_run(
        self, start: int, fields: list[Json], scope: Scope, views: Sequence[View | None], box: Sequence[tuple[int, int]]
    ) -> bytes:
        data = b""
        for field in fields:
            match field["kind"]:
                case "status":
                    number = self._device.status.memory.address
                case "tag":
                    number = self._tag
                case "start" | "count":
                    number = box[field["axis"]][field["kind"] == "count"]
                case "stride":
                    view = views[field["view"]]
                    number = view.layout.strides[field["axis"]] // view.layout.dtype.itemsize if view else 0
                case _:
                    number = evaluate(field["value"], scope)
            packed = struct.pack(f"<{_FORMATS[field['type']]}", _as_field(number, field["type"]))
            data = data.ljust(field["offset"] - start, b"\0") + packed
        return data


def _fits(variant: Json, scope: Scope, dense: bool) -> bool:
    when = variant.get("when")
    holds = not when or when["least"] <= evaluate(when["value"], scope) <= when["most"]
    return holds and (dense or variant["layout"] == "strided")


def _launched(variant: Json, box: Sequence[tuple[int, int]]) -> int:
    """How many points to launch groups for. Past `most_groups`, the groups that there are share the rest."""
    points = prod(count for _, count in box)
    return min(points, variant.get("most_groups", points) * int(variant["group_points"]))


def _is_dense(view: View | None, alignment: int) -> bool:
    if view is None:
        return True
    return view.layout.contiguous and view.layout.size < 1 << 31 and view.layout.start_alignment >= alignment


def _late(field: Json) -> int | Fact:
    fact = as_fact(field["value"]) if field["kind"] == "value" else None
    return int(field["view"]) if fact is None else fact


def _block_format(fields: Sequence[Json], size: int) -> struct.Struct:
    """A block as these fields, with a run of bytes before each and after the last."""
    format, end = "<", 0
    for field in fields:
        format += f"{field['offset'] - end}s{_FORMATS[field['type']]}"
        end = field["offset"] + field["size"]
    return struct.Struct(f"{format}{size - end}s")


def _as_field(number: Any, type: str) -> Any:
    """Integers wrap, as they would have in the kernel."""
    if type not in _RANGES:
        return number
    least, count = _RANGES[type]
    return (number - least) % count + least


def _address(view: View | None) -> int:
    return view.address if view else 0


def cut_into_boxes(grid: Sequence[tuple[int, int]], most: int) -> Iterator[tuple[tuple[int, int], ...]]:
    """The start and count on each axis, of boxes of at most `most` points. The last axes stay whole if they can."""
    pieces: list[list[tuple[int, int]]] = []
    for start, stop in reversed(grid):
        length = min(stop - start, most)
        pieces.append([(first, min(length, stop - first)) for first in range(start, stop, length)])
        most = most // length if length == stop - start else 1
    return itertools.product(*reversed(pieces))
