"""A dispatch's entry point: it runs one task, which is a range of the box's points in row-major order.

Each row along the lanes' axis runs as full vectors with no mask, and then what is left of it under one. Where a row
has `segments`, they run a simpler body. A kernel with `threads` runs its points one by one, with threads in the lanes.
Any other kernel that is not optimised is scalar.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import prod

from kcc.analysis.effects import block_effects
from kcc.back.cpu import polling
from kcc.back.cpu.division import expand_divisions
from kcc.back.cpu.effects import ALONE, BLOCK, WORKSPACE
from kcc.back.cpu.groups import GroupEmitter
from kcc.back.cpu.isa import ATTRIBUTES, Isa
from kcc.back.cpu.masks import Mask
from kcc.back.cpu.private import PrivateEmitter
from kcc.back.cpu.segments import Segment, split_rows
from kcc.back.cpu.strides import Stride
from kcc.back.cpu.widths import constant_extent, lane_axis, lane_count
from kcc.back.llvm.text import Function, Module, Term, Terms, i32, i64, series
from kcc.ir.nodes import Block, Value, input_value
from kcc.ir.types import U32
from kcc.layout import count_field, start_field, strided_axes
from kcc.legalise.machine import Layout, Legalised

_FIRST, _LAST = Term("i32", 0, "%first"), Term("i32", 0, "%last")
_TWO_COPIES = 400
"""The most ops in a body that is written twice, with a mask and without."""
_TWO_COPIES_OF_A_LOOP = 40
"""The same limit for a body with a loop, whose iterations amortise the cost of a mask."""
_SHORTEST_SEARCH = 32
"""The fewest points left in a row for which it pays to look for a segment."""
_MXCSR_DEFAULT = 0x1F80
_ALONE_FLAG, _POLL_FLAG = 1, 2
_SLICE = 1 << 22
"""The most points that run between two polls, where they are too light to count their operations."""
_HEAVY_POINT = 256


@dataclass(frozen=True)
class Task:
    workspace: int
    grain: int
    """How many points fill the lanes."""


def write_task(module: Module, entry: str, legal: Legalised, isa: Isa, layout: Layout, optimise: bool) -> Task:
    f, kernel = Function(module), legal.kernel
    walk = _Walk(f, legal, isa, layout, optimise)
    walk.run()
    walk.emitter.close()
    name = f"{entry}.task"
    memory = f"ptr noalias readonly align 8 dereferenceable({legal.block.size}) {BLOCK.text}"
    memory += f", ptr noalias align 64 {WORKSPACE.text}"
    module.definitions[name] = f.define(
        f"internal void @{name}({memory}, {_FIRST}, {_LAST}, {ALONE}, {polling.POLL}) noinline {ATTRIBUTES}"
    )
    module.definitions[entry] = _entry(Function(module), entry, name, isa)
    inner = prod(max(constant_extent(axis) or 1, 1) for axis in kernel.grid[walk.axis + 1 :])
    return Task(walk.emitter.workspace, (kernel.group_points or 1) if walk.axis < 0 else walk.emitter.lanes * inner)


def _entry(f: Function, entry: str, task: str, isa: Isa) -> str:
    """Calls the task with the default rounding and no traps, and puts the caller's settings and flags back."""
    flags = Term("i32", 0, "%flag")
    alone, polls = (f.compare("icmp ne", f.binary("and", flags, bit), 0) for bit in (_ALONE_FLAG, _POLL_FLAG))
    poll = f.select(polls, f.offset(WORKSPACE, "i8", -64), polling.POLL.zero)

    def one_slice(carried: list[Term]) -> Terms:
        (first,) = carried
        last = f.binary("add", first, f.call(first, "llvm.umin", f.binary("sub", _LAST, first), i32(_SLICE)))
        goes_on = f.binary("xor", polling.asks_to_stop(f, isa, poll), -1)
        f.choose(goes_on, lambda: f.invoke(task, BLOCK, WORKSPACE, first, last, alone, poll), expect=True)
        return f.compare("icmp ne", last, _LAST), last

    if isa.is_x86:
        saved = f.alloca(i32(0))
        f.invoke("llvm.x86.sse.stmxcsr", saved)
        f.invoke("llvm.x86.sse.ldmxcsr", f.alloca(i32(_MXCSR_DEFAULT), initial=True))
        f.repeat([_FIRST], one_slice)
        f.invoke("llvm.x86.sse.ldmxcsr", saved)
    else:
        zero = i64(0)
        registers = {name: f.call(zero, f"llvm.aarch64.get.{name}") for name in ("fpcr", "fpsr")}
        f.invoke("llvm.aarch64.set.fpcr", zero)
        f.repeat([_FIRST], one_slice)
        for name, value in registers.items():
            f.invoke(f"llvm.aarch64.set.{name}", value)
    return f.define(f"hidden void @{entry}({BLOCK}, {WORKSPACE}, {_FIRST}, {_LAST}, i32 %flag) {ATTRIBUTES}")


class _Walk:
    def __init__(self, f: Function, legal: Legalised, isa: Isa, layout: Layout, optimise: bool) -> None:
        self.f, self.legal, self.kernel = f, legal, legal.kernel
        self.axis = lane_axis(self.kernel) if optimise else -1
        size, has_loop = sum(1 for _ in self.kernel.body.walk()), block_effects(self.kernel.body).has_loop
        is_small = size <= _TWO_COPIES
        self.twice = layout == "dense" and size <= (_TWO_COPIES_OF_A_LOOP if has_loop else _TWO_COPIES)
        self.segment = split_rows(legal, self.axis) if layout == "dense" and is_small and self.axis >= 0 else None
        self.body = expand_divisions(self.kernel.body)
        # The emitter analyses every version of the body at once.
        versions = [self.body, self.segment.head, self.segment.body] if self.segment else [self.body]
        everything = Block((), tuple(op for block in versions for op in block.ops), ())
        legal = replace(legal, kernel=replace(self.kernel, body=everything))
        self.emitter: PrivateEmitter
        if self.kernel.threads:
            self.emitter = GroupEmitter(f, legal, isa, isa.lanes, optimise)
        elif self.axis < 0:
            self.emitter = PrivateEmitter(f, legal, isa, 0, None, optimise)
        else:
            lanes = lane_count(self.kernel, isa, self.axis)
            self.emitter = PrivateEmitter(f, legal, isa, lanes, self._index(self.axis), optimise)
        inner = [self._index(axis) for axis in range(self.axis + 1, len(self.kernel.grid))]
        self.emitter.open(layout == "dense", _FIRST, _LAST, inner)
        for field in legal.block.fields:
            if field.kind == "stride" and field.buffer and field.axis == strided_axes(field.buffer)[-1]:
                packed = field.buffer.shape[field.axis + 1 :]
                self.emitter.likely[legal.block.read(field)] = prod(size for size in packed if isinstance(size, int))

    def _index(self, axis: int) -> Value:
        return input_value(self.kernel.index, "grid", axis)

    def _count(self, axis: int) -> Term:
        return self.emitter.value(self.legal.block.read(count_field(axis)))

    def _move(self, axis: int, offset: Term) -> None:
        """Go to an offset from the start of the box."""
        start = self.emitter.value(self.legal.block.read(start_field(self.kernel, axis)))
        index = self.f.binary("add", start, self.f.cast("zext", offset, start.element))
        self.emitter.define(self._index(axis), index, Stride(1, unwrapped=True) if axis == self.axis else None)

    def _locate(self, number: Term, axes: Sequence[int]) -> None:
        """Go to the point with this row-major number along some axes."""
        for axis in reversed(axes[1:]):
            count = self._count(axis)
            self._move(axis, self.f.binary("urem", number, count))
            number = self.f.binary("udiv", number, count)
        if axes:
            self._move(axes[0], number)

    def run(self) -> None:
        f = self.f
        if points := self.kernel.group_points:
            # A task has the groups whose first points are in its range.
            first, last = (f.binary("udiv", f.binary("add", end, points - 1), points) for end in (_FIRST, _LAST))
            f.count_if_any(first, last, 1, self._group)
            return
        if self.axis < 0:
            f.count_if_any(_FIRST, _LAST, 1, self._point)
            return
        # The short inner axes are never split: a task takes each of their blocks that starts in its range.
        inner = self._inner_points()
        first, last = (
            f.binary("udiv", f.binary("add", end, f.binary("sub", inner, 1)), inner) for end in (_FIRST, _LAST)
        )

        def rows() -> None:
            count = self._count(self.axis)
            position = [f.binary(part, first, count) for part in ("udiv", "urem")] if self.axis else [i32(0), first]
            f.repeat([*position, f.binary("sub", last, first)], lambda carried: self._row(*carried))

        f.choose(f.compare("icmp ult", first, last), rows)

    def _inner_points(self) -> Term:
        counts = map(self._count, range(self.axis + 1, len(self.kernel.grid)))
        return reduce(lambda x, y: self.f.binary("mul", x, y), counts, i32(1))

    def _group(self, number: Term) -> None:
        assert isinstance(self.emitter, GroupEmitter)
        self.emitter.define(input_value(U32, "group_id", 0), number)
        self.emitter.together(self.body)

    def _point(self, number: Term) -> None:
        self._locate(number, range(len(self.kernel.grid)))
        self._count_point(self.body)
        if isinstance(self.emitter, GroupEmitter):
            self.emitter.together(self.body)
        else:
            self.emitter.block(self.body)

    def _count_point(self, body: Block) -> None:
        if (operations := self.emitter.countdown.operations(body) * self.kernel.group_size) >= _HEAVY_POINT:
            self.emitter.countdown.spend(min(operations, 1 << 30))

    def _row(self, row: Term, start: Term, left: Term) -> Terms:
        """Run a row from `start`, or as much of it as the task has `left`."""
        f, emitter, lanes = self.f, self.emitter, self.emitter.lanes
        self._locate(row, range(self.axis))
        length = f.call(left, "llvm.umin", f.binary("sub", self._count(self.axis), start), left)
        stop = f.binary("add", start, length)

        rest = f.binary("add", start, f.binary("and", length, -lanes)) if self.twice else stop
        if segment := self.segment:
            f.repeat([start, i32(lanes)], lambda carried: self._segment(segment, rest, *carried))
        else:
            self._vectors(start, rest)
        if self.twice:
            emitter.memory = replace(emitter.memory, quick=False)
            f.choose(f.compare("icmp ne", rest, stop), lambda: self._masked(rest, stop))
        left = f.binary("sub", left, length)
        return f.compare("icmp ne", left, 0), f.binary("add", row, 1), i32(0), left

    def _segment(self, segment: Segment, stop: Term, start: Term, gap: Term) -> Terms:
        """Run a segment from `start`, and then the `gap` after it. Gaps double while no segment is found."""
        f, emitter, lanes = self.f, self.emitter, self.emitter.lanes
        left = f.binary("sub", stop, start)

        def regular() -> Terms:
            self._move(self.axis, start)
            emitter.receive(segment.head.params, [emitter.value(self._index(self.axis)), left])
            emitter.block(segment.head)
            end = f.binary("add", start, f.binary("and", emitter.value(segment.head.yields[0]), -lanes))
            f.count_if_any(start, end, lanes, lambda offset: self._vector(segment.body, offset))
            return [end]

        (end,) = f.choose(f.compare("icmp uge", left, _SHORTEST_SEARCH), regular, lambda: [start])
        is_empty = f.compare("icmp eq", start, end)
        gap = f.call(gap, "llvm.umin", f.select(is_empty, gap, i32(lanes)), f.binary("sub", stop, end))
        resume = f.binary("add", end, gap)
        self._vectors(end, resume)
        return f.compare("icmp ne", resume, stop), resume, f.select(is_empty, f.binary("shl", gap, 1), gap)

    def _vectors(self, start: Term, stop: Term) -> None:
        """Run the points from `start` to `stop` as vectors: unmasked if the body is emitted twice, and else masked."""

        def run(offset: Term) -> None:
            self._vector(self.body, offset) if self.twice else self._masked(offset, stop)

        self.f.count_if_any(start, stop, self.emitter.lanes, run)

    def _masked(self, offset: Term, stop: Term) -> None:
        f, lanes = self.f, self.emitter.lanes
        running = f.splat(f.binary("sub", stop, offset), lanes)
        with self.emitter.under(Mask(f, lanes, f.compare("icmp slt", series("i32", range(lanes)), running))):
            self._vector(self.body, offset)

    def _vector(self, body: Block, offset: Term) -> None:
        def point(number: Term) -> None:
            self._locate(number, inner)
            self.emitter.block(body)

        self._move(self.axis, offset)
        self._count_point(body)
        if inner := range(self.axis + 1, len(self.kernel.grid)):
            self.f.count(i32(0), self._inner_points(), 1, point)
        else:
            self.emitter.block(body)
