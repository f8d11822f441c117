"""Puts a tiling into words, with the edit that would let it use a matrix unit."""

from __future__ import annotations

from collections.abc import Iterator

from kcc.analysis.contractions import Contraction
from kcc.analysis.precision import exact_in
from kcc.ir.nodes import TileOp
from kcc.ir.remarks import Remark
from kcc.schedule.tiles.plan import TiledSchedule


def describe(found: Contraction) -> str:
    rows, columns = (", ".join(f"`{found.kernel.grid[axis].name}`" for axis in axes) for axes in found.sides)
    return f"this is a matrix product, with rows along {rows} and columns along {columns}"


def remarks_on_tiles(schedule: TiledSchedule) -> Iterator[Remark]:
    kernel, tiling, found = schedule.kernel, schedule.tiling, schedule.contraction
    each = "tile of {} by {} results".format(*tiling.sizes) if found else "point"
    yield Remark("lanes", kernel.position, f"a group of {schedule.group_size} threads takes each {each}")
    ops = (op for op in kernel.body.walk() if isinstance(op, TileOp) and op.code == "tile_product")
    products = [(found.nest[0], x.precision) for x in found.products] if found else [(op, op.precision) for op in ops]
    if found:
        yield Remark("loop", found.nest[0].position, describe(found))
    for op, precision in products:
        if tiling.level.unit(precision):
            yield Remark("loop", op.position, f"the matrix units take it, as `{precision}`")
        else:
            yield Remark(
                "loop", op.position, "each thread multiplies a block of it", _remedy(found) * (precision == "full")
            )


def _remedy(found: Contraction | None) -> str:
    """Suggests `@reorder`, but only if a matrix unit's narrow types hold the operands exactly."""
    if not found or found.kernel.units != "none":
        return ""
    values = (value for each in found.products for value in (*each.left.values, *each.right.values))
    is_narrow = all(exact_in(value, found.dependence.definitions) for value in values)
    return "mark the kernel `@reorder`, to let matrix units take it" * is_narrow
