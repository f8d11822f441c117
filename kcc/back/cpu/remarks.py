"""Puts into words how a kernel runs on a CPU."""

from __future__ import annotations

from collections.abc import Iterator

from kcc.analysis.accesses import Accesses
from kcc.analysis.effects import block_effects
from kcc.analysis.reductions import reduced_buffers
from kcc.back.cpu.widths import lane_axis
from kcc.back.interface import Job
from kcc.ir.remarks import Remark, spoken
from kcc.schedule.remarks import unreduced_atomics
from kcc.schedule.tiles.remarks import describe


def remarks_on_cpu(job: Job) -> Iterator[Remark]:
    kernel = job.kernel
    if found := job.contraction:
        yield Remark("loop", found.nest[0].position, f"{describe(found)}, and it runs from packed panels")
        return
    if kernel.has_tiles:
        yield Remark("lanes", kernel.position, "lanes follow the columns of each tile")
        return
    axis = lane_axis(kernel) if job.optimise else -1
    followed = kernel.threads[-1] if kernel.threads else kernel.grid[axis] if axis >= 0 else None
    yield Remark(
        "lanes", kernel.position, f"lanes follow `{followed.name}`" if followed else "points run one at a time"
    )
    if not kernel.grid and block_effects(kernel.body).has_loop:
        yield Remark("loop", kernel.position, "one core runs it", "if a loop is long, make it an axis of the grid")
    reduced = reduced_buffers(kernel.body) if job.optimise and kernel.grid else {}
    accesses = Accesses(kernel).in_memory
    private = [each for each in accesses if each.buffer in reduced and each.buffer.element.bits >= 32]
    for access in private:
        text = f"each task reduces into memory of its own, and passes that on to {spoken(access.buffer)}"
        is_sum = reduced[access.buffer] == "add"
        yield Remark("add", access.op.position, text if is_sum else f"{text}, if the array is small")
    yield from unreduced_atomics(kernel, [access for access in accesses if access not in private])
