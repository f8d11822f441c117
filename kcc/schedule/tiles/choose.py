"""Chooses the tilings of a contraction, or of a kernel with tiles, for each level of a target."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from kcc.analysis.contractions import Contraction
from kcc.analysis.tiles import Shapes
from kcc.diagnostics import error
from kcc.ir import expr
from kcc.ir.nodes import Kernel, TileOp
from kcc.schedule.plan import Bound, Condition
from kcc.schedule.tiles.contraction import with_tiles
from kcc.schedule.tiles.group import NoRoom
from kcc.schedule.tiles.layout import BLOCK, WARP
from kcc.schedule.tiles.plan import TiledSchedule, Tiling
from kcc.schedule.tiles.registers import lower_for_gpu
from kcc.schedule.tiles.units import WARPGROUP_WARPS
from kcc.target import FeatureLevel, MatrixUnit, Precision, Target


class _Row(NamedTuple):
    """A tiling for one product of 16-bit operands on a unit, or of 32-bit ones without; and the launches it is for."""

    rows: int
    columns: int
    depth: int
    warps: int
    stages: int
    fewest_tiles: int = 0
    fewest_terms: int = 0


_SMALL = _Row(64, 64, 16, 4, 2, 100), _Row(16, 32, 64, 2, 2)
_DEFAULTS = {
    "wgmma": (_Row(128, 256, 64, 8, 4, 120, 2048), _Row(128, 128, 64, 8, 3, 100), _Row(64, 64, 64, 4, 4)),
    "mma": (_Row(128, 128, 64, 8, 2, 120), _Row(64, 64, 64, 4, 3)),
    "cooperative": (_Row(128, 128, 64, 4, 1, 120), _Row(64, 64, 64, 4, 2)),
    "cuda": (_Row(128, 128, 16, 8, 2, 100), *_SMALL),
    "vulkan": _SMALL,
    "metal": _SMALL,
}
"""By the kind of unit, or else by the target. Best first."""
_FEWEST_CELLS, _MOST_TERMS = 64, 1 << 30
_MOST_SUMS = 128
"""The most accumulators that one thread holds."""


def precisions(kernel: Kernel, found: Contraction | None) -> set[Precision]:
    if found:
        return {each.precision for each in found.products}
    return {op.precision for op in kernel.body.walk() if isinstance(op, TileOp) and op.code == "tile_product"}


def _levels(
    kernel: Kernel, found: Contraction | None, target: Target, device: frozenset[str] | None
) -> Iterator[tuple[FeatureLevel, list[MatrixUnit]]]:
    """The levels with a matrix unit for the kernel, then the baseline. For one device, only the first it supports."""
    for level in target.levels:
        units = [unit for unit in level.units if unit.precision in precisions(kernel, found)]
        if units and (device is None or all(unit.feature in device for unit in units)):
            yield level, units
            if device is not None:
                return
    yield target.baseline, []


def _features(units: list[MatrixUnit]) -> tuple[str, ...]:
    return tuple(sorted({unit.feature for unit in units}))


def _fitted(row: _Row, found: Contraction, level: FeatureLevel, units: list[MatrixUnit], target: Target) -> Tiling:
    """Fits a table row to the contraction: wider operands reduce the depth, and more accumulators shrink the tile."""
    size = found.nest[0].results[0].type.size
    rows, columns, warps = row.rows, row.columns, row.warps
    depth = row.depth * min(unit.depth for unit in units) // BLOCK if units else max(row.depth * 4 // size, 8)
    most = _MOST_SUMS if units else _MOST_SUMS // 2
    while rows * columns * len(found.products) * size // 4 > most * WARP * warps:
        keeps_rows = columns >= rows or (units and units[0].instruction == "wgmma")
        rows, columns = (rows, columns // 2) if keeps_rows else (rows // 2, columns)
    while (
        not units
        and depth > 8
        and row.stages * depth * (rows + columns + 8) * size > level.shared_bytes - 4 * WARP * warps
    ):
        depth //= 2
    return Tiling(level, warps, row.stages, (rows, columns, depth), target.moves_words)


def worth_tiles(found: Contraction) -> Condition:
    """The launches that tiles serve better than a thread for each point does."""
    cells = expr.combine("*", found.extent(0), found.extent(1))
    when = Condition() & Bound(cells, "the number of results in each product", _FEWEST_CELLS)
    if len(found.nest) > 1 and found.depth is not None:
        when &= Bound(found.depth, "the number of terms", most=_MOST_TERMS)
    return when


def _condition(row: _Row, tiling: Tiling, found: Contraction) -> Condition:
    when, (rows, columns, _) = worth_tiles(found), tiling.sizes
    if row.fewest_tiles:
        when &= Bound(found.extent(0), "the number of rows", rows // 2 + 1)
        when &= Bound(found.extent(1), "the number of columns", columns // 2 + 1)
        when &= Bound(found.tiles(rows, columns), "the number of tiles", row.fewest_tiles)
    if row.fewest_terms and found.depth is not None:
        when &= Bound(found.depth, "the number of terms", row.fewest_terms)
    return when


def for_contraction(
    found: Contraction, target: Target, dense: bool, device: frozenset[str] | None
) -> list[TiledSchedule]:
    """Best first. Strided arrays, and devices that lack a matrix unit that would serve, get one mid-sized tiling."""
    schedules = []
    for level, units in _levels(found.kernel, found, target, device):
        rows = _DEFAULTS[units[0].instruction if units else target.name]
        if not dense or (
            not units and any(x.unit(each) for x in target.levels for each in precisions(found.kernel, found))
        ):
            rows = (rows[len(rows) - 2]._replace(fewest_tiles=1, fewest_terms=0),)
        for row in rows:
            tiling = _fitted(row, found, level, units, target)
            when = _condition(row, tiling, found)
            schedules += [TiledSchedule(found.kernel, target, tiling, _features(units), when, found)] * when.is_possible
    return schedules


def _warps(kernel: Kernel, units: list[MatrixUnit]) -> int:
    shapes = Shapes(kernel.body)
    cells = max((x * y for value in kernel.body.uses() for x, y in [shapes.of(value)]), default=1)
    rows = [op.sizes[0] for op in kernel.body.walk() if isinstance(op, TileOp) and op.code == "tile_product"]
    wanted = max(min(rows) // BLOCK, cells // (_MOST_SUMS * WARP)) if units else cells // (16 * WARP)
    least = WARPGROUP_WARPS if units and units[0].instruction == "wgmma" else 1
    return min(max(1 << max(wanted, 1).bit_length() >> 1, least), 8)


def for_tiles(kernel: Kernel, target: Target, device: frozenset[str] | None) -> list[TiledSchedule]:
    """Best first. They suit any strides."""
    products = sum(op.code == "tile_product" for op in kernel.body.walk())
    return [
        TiledSchedule(
            kernel, target, Tiling(level, _warps(kernel, units), stages, (), target.moves_words), _features(units)
        )
        for level, units in _levels(kernel, None, target, device)
        for stages in [3 if level.copies_async and products == 1 else 2]
    ]


def portable(kernel: Kernel, target: Target) -> TiledSchedule:
    """A tiling that every device can run, for a kernel with tiles."""
    level = replace(target.baseline, shared_bytes=16 << 10)
    return TiledSchedule(kernel, target, Tiling(level, min(_warps(kernel, []), 4), 0, (), moves_words=False), ())


def candidates(default: TiledSchedule) -> list[TiledSchedule]:
    """The tilings that are worth timing, at the same feature level as `default`."""
    tiling, found = default.tiling, default.contraction
    units = [unit for unit in tiling.level.units if unit.precision in precisions(default.kernel, found)]
    is_warpgroup = bool(units) and units[0].instruction == "wgmma"
    stages = (2, 3, 4) if tiling.level.copies_async else (1, 2)
    if not found:
        warps = [count for count in (1, 2, 4, 8, 16) if 1 / 2 <= count / tiling.warps <= 2]
        pairs = product(
            [count for count in warps if count >= WARPGROUP_WARPS or not is_warpgroup], sorted({1, *stages})
        )
        return [replace(default, tiling=replace(tiling, warps=count, stages=depth)) for count, depth in pairs]
    shapes = [(128, 256), (256, 128), (128, 128), (128, 64), (64, 128), (64, 64), (64, 32), (32, 64), (32, 32)]
    shapes += [(16, 32), (32, 16)] * (not units)
    depths = (64,) if is_warpgroup else (32, 64) if units else (8, 16, 32, 64)
    rows = [
        _Row(height, width, depth, warps, count)
        for (height, width), depth, warps, count in product(shapes, depths, (2, 4, 8), stages)
        if min(16, height * width // 64) <= height * width // (WARP * warps) <= _MOST_SUMS
        and (units or (count == 2 and (height + width) * depth <= 48 * WARP * warps))
        and (not is_warpgroup or 4 <= warps == min(height // BLOCK, 8))
    ]
    tilings = dict.fromkeys(_fitted(row, found, tiling.level, units, default.target) for row in rows)
    return [replace(default, tiling=each, when=worth_tiles(found)) for each in tilings]


def apply_tiling(schedule: TiledSchedule) -> Kernel:
    kernel, grains = with_tiles(schedule) if schedule.contraction else (schedule.kernel, {})
    subgroup = WARP if schedule.features else schedule.target.least_subgroup
    try:
        return lower_for_gpu(kernel, schedule.tiling, subgroup, grains)
    except NoRoom:
        message = f"the tiles of `{kernel.name}` need more shared memory than the {schedule.target.name} target has"
        raise error(message, kernel.position, "use smaller tiles") from None
