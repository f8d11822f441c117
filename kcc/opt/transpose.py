"""Gives a kernel a transposed copy of an array that it reads many times with loads that are not coalesced.

Before `split_transposes`:

    %1 = load b[grid.1, %p]

After:

    kernel k_turn_b ...
      %2 = load b[grid.1, %0]
      store b_turned[%0, grid.1], %2
    }
    kernel k grid(i = 0 to m, j = 0 to n) {
      ...
      %1 = load b_turned[%p, grid.1]
    }

Neighbouring threads differ in the grid's last index. If that index picks the row while a loop walks along it, no two of
them share a cache line. Only the box that the kernel reads is copied, so the copy never costs much more than reading it
once.

It does not handle loads under a guard that might skip most of them.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

from kcc.analysis.accesses import Access, Accesses, counter_of, trips
from kcc.analysis.counters import Counter, affine, grid_counters, loop_counter, seldom_holds
from kcc.analysis.effects import block_effects
from kcc.analysis.ranges import Ranges
from kcc.ir import expr
from kcc.ir.builder import TRUE, Builder
from kcc.ir.nodes import Axis, Buffer, Kernel, MemoryOp, Op, input_value, launch_expr, launch_value, scratch_buffer
from kcc.ir.remarks import Remark, spoken
from kcc.ir.rewrite import Rewriter, Values

_FEWEST_READINGS = 4
_BLOCK = 8
"""How many neighbouring cells of a row one thread copies, so that it uses all of each sector that it reads."""


@dataclass(frozen=True)
class _Box:
    buffer: Buffer
    spans: tuple[Axis, ...]
    lane: int
    """The axis that becomes the last."""

    @property
    def order(self) -> list[int]:
        return [*(axis for axis in range(len(self.spans)) if axis != self.lane), self.lane]


def split_transposes(kernel: Kernel) -> list[Kernel]:
    """Kernels that, run in order, do what this one does."""
    boxes = _across_the_grain(kernel)
    if not boxes:
        return [kernel]
    turned = {
        box: scratch_buffer(
            f"{box.buffer.name}_turned", box.buffer.element, tuple(box.spans[k].length for k in box.order)
        )
        for box in boxes.values()
    }
    text = "{} is read across its rows many times, so an earlier pass makes a transposed copy of it"
    remarks = (Remark("load", op.position, text.format(spoken(box.buffer))) for op, box in boxes.items())
    reading = _Turning(boxes, turned).run(replace(kernel, remarks=(*kernel.remarks, *remarks)))
    return [*(_copying(kernel, box, copy) for box, copy in turned.items()), reading]


def _across_the_grain(kernel: Kernel) -> dict[Op, _Box]:
    touched = block_effects(kernel.body)
    if not kernel.grid or kernel.threads or not touched.has_loop:
        return {}
    accesses, ranges = Accesses(kernel), Ranges(kernel)
    found: dict[Op, _Box] = {}
    for op in ranges.walk(kernel.body):
        if isinstance(op, MemoryOp) and op.code == "load" and op.buffer.space == "global" and op.indices:
            is_plain = op.buffer not in touched.writes and not op.buffer.packed
            if is_plain and _is_reread(accesses[op], accesses, kernel) and (box := _box(accesses[op], ranges, kernel)):
                found[op] = box
    return found


def _is_reread(access: Access, accesses: Accesses, kernel: Kernel) -> bool:
    if accesses.grid[-1] in access.slopes[-1] or not any(
        counter_of(loop) in access.slopes[-1] for loop in access.loops
    ):
        return False
    branches = [(op, holds) for op, holds in zip(access.around, access.holds, strict=True) if op.code == "if"]
    if (branches and not access.buffer.guarded) or any(seldom_holds(*each, accesses, kernel) for each in branches):
        return False
    readings = [trips(loop) for loop in access.loops if not access.moves_with(counter_of(loop))]
    lengths = [
        axis.length for axis, index in zip(kernel.grid, accesses.grid, strict=True) if not access.moves_with(index)
    ]
    return any(not isinstance(count, int) or count >= _FEWEST_READINGS for count in (*readings, *lengths))


def _box(access: Access, ranges: Ranges, kernel: Kernel) -> _Box | None:
    grid = grid_counters(kernel)
    counters: dict[Hashable, Counter] = {counter.value: counter for counter in grid}
    for loop in access.loops:
        counter = loop_counter(loop, kernel)
        # Bound a triangular loop by its square, which is only twice as large.
        if not counter and loop.counted and loop.step == 1 and loop.go is TRUE and loop.args[1] in counters:
            start = launch_expr(loop.args[0])
            counter = None if start is None else Counter(loop.body.params[0], start, counters[loop.args[1]].stop)
        if not counter:
            return None
        counters[counter.value] = counter
    spans, lanes, unused = [], [], dict(counters)
    for axis, (index, extent) in enumerate(zip(access.op.indices, ranges.extents(access.buffer), strict=True)):
        form = affine(index, unused, ranges, kernel)
        if not form or not ranges.within(index, extent) or any(abs(factor) != 1 for factor in form.factors.values()):
            return None
        spans.append(Axis(f"i{axis}", *form.span()))
        lanes += [axis] * (grid[-1] in form.factors)
        unused = {name: counter for name, counter in unused.items() if counter not in form.factors}
    return _Box(access.buffer, tuple(spans), lanes[0]) if lanes else None


def _copying(kernel: Kernel, box: _Box, turned: Buffer) -> Kernel:
    b, last = Builder(simplify=True), len(box.spans) - 1
    b.position = kernel.position
    lengths = [span.length for span in box.spans]
    lengths[last] = expr.combine("/", expr.combine("+", lengths[last], _BLOCK - 1), _BLOCK)
    place = {axis: input_value(kernel.index, "grid", number) for number, axis in enumerate(box.order)}
    for step in range(_BLOCK):
        cell = [b.add(b.mul(place[axis], _BLOCK), step) if axis == last else place[axis] for axis in range(last + 1)]
        with b.when(b.lt(cell[last], launch_value(kernel.index, box.spans[last].length))):
            source = [
                b.add(index, launch_value(kernel.index, x.start)) for index, x in zip(cell, box.spans, strict=True)
            ]
            b.store(turned, [cell[axis] for axis in box.order], b.load(box.buffer, source))
    grid = tuple(Axis(box.spans[axis].name, 0, lengths[axis]) for axis in box.order)
    return replace(kernel, name=f"{kernel.name}_turn_{box.buffer.name}", grid=grid, body=b.finish(), remarks=())


class _Turning(Rewriter):
    def __init__(self, boxes: Mapping[Op, _Box], turned: Mapping[_Box, Buffer]) -> None:
        super().__init__(Builder(simplify=True))
        self._boxes, self._turned = boxes, turned

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if not (box := self._boxes.get(op)):
            return super().access(op, indices, operands)
        place = [self.b.sub(indices[k], launch_value(indices[k].type, box.spans[k].start)) for k in box.order]
        return [self.b.load(self._turned[box], place)]
