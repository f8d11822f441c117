"""Group functions over the `threads` of one point, when several points share a hardware group."""

from __future__ import annotations

from functools import reduce

from kcc.ir.builder import Builder
from kcc.ir.nodes import Buffer, Value
from kcc.ir.ops import GROUP_COMBINES
from kcc.ir.types import Type
from kcc.schedule.plan import Schedule
from kcc.schedule.subgroup import Subgroup


class GroupFunctions:
    def __init__(self, b: Builder, schedule: Schedule, thread: Value) -> None:
        self._b, self._schedule, self._thread = b, schedule, thread
        self._exchanges: dict[Type, Buffer] = {}
        self.need_barriers = schedule.tile.interleaves_points
        """When points are interleaved, the threads of one point are in different subgroups."""

    @property
    def storage(self) -> list[Buffer]:
        return list(self._exchanges.values())

    def function(self, code: str, value: Value, *source: Value) -> Value:
        b, size, lanes = self._b, self._schedule.kernel.group_size, self._schedule.lanes
        if code == "shuffle":
            return b.group(code, value, b.or_(b.and_(self._thread, -size), *source))
        by = GROUP_COMBINES[code]
        if not self.need_barriers:
            return Subgroup(b, self._thread).reduce(by, value, width=size)
        cells = self._exchanges.setdefault(value.type, Buffer("exchange", value.type, (size * lanes,), "shared"))
        b.store(cells, [self._thread], value)
        b.barrier()
        parts = [b.load(cells, [b.add(b.and_(self._thread, lanes - 1), other * lanes)]) for other in range(size)]
        b.barrier()
        return reduce(lambda total, part: b.op(by, total, part), parts)
