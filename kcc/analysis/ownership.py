"""Finds the buffers in which no cell can be reached by two threads.

That holds when a cell's indices determine the thread: each grid and thread index can be recovered from them, by the
same formula for every access. For `a[3 * i + k]` with `0 <= k < 3`, dividing by 3 recovers `i`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from kcc.analysis.linear import Linear, unknown
from kcc.analysis.ranges import Ranges
from kcc.ir.nodes import Buffer, Input, Kernel, MemoryOp, input_value
from kcc.ir.ops import OPS

Reading = tuple[Input, Hashable]
"""A thread's index, and the way that it is read from a cell."""


def private_buffers(kernel: Kernel) -> set[Buffer]:
    ranges = Ranges(kernel)
    agreed: dict[Buffer, set[Reading]] = {}
    for op in ranges.walk(kernel.body):
        if isinstance(op, MemoryOp) and OPS[op.code].effect != "declare":
            if op.buffer.space == "local":
                agreed[op.buffer] = set()
            elif op.buffer not in agreed:
                agreed[op.buffer] = set(_readings(op, kernel, ranges))
            elif agreed[op.buffer]:
                agreed[op.buffer] &= set(_readings(op, kernel, ranges))
    return {
        buffer for buffer, readings in agreed.items() if sharers(kernel, buffer) <= {index for index, _ in readings}
    }


def sharers(kernel: Kernel, buffer: Buffer) -> set[Input]:
    """The indices that tell apart the threads that can see this buffer."""
    grid = kernel.grid if buffer.space == "global" else ()
    threads = kernel.threads if buffer.space != "local" else ()
    return {
        input_value(kernel.index, kind, number)
        for kind, axes in (("grid", grid), ("thread", threads))
        for number, axis in enumerate(axes)
        if (axis.start, axis.stop) != (0, 1)
    }


def _readings(op: MemoryOp, kernel: Kernel, ranges: Ranges) -> Iterator[Reading]:
    for axis, index in enumerate(op.indices):
        from_end = op.buffer.wraps and not ranges.not_negative(index)
        if from_end and not ranges.proves(-ranges.exact(index) - 1):
            continue
        form = ranges.in_steps(ranges.exact(index))
        offset = {name: size for name, size in form.terms.items() if ranges.is_launch_name(name)}
        rest = form - Linear(offset)
        way: Hashable = (axis, from_end, frozenset(offset.items()))
        digits = [name for name in rest.terms if isinstance(name, Input) and name.kind in ("grid", "thread")]
        for digit in digits:
            if digit.kind == "thread" and form.terms[digit] == 1:
                # As in `for j in t..n step 256`: all else moves by whole groups, so the remainder is the thread.
                size = kernel.group_shape[digit.number]
                if all(step % size == 0 for name, step in rest.terms.items() if name is not digit):
                    yield digit, (way, "remainder", rest.constant % size)
        for digit in sorted(digits, key=lambda name: -abs(form.terms[name])):
            size = form.terms[digit]
            whole = rest.constant // abs(size) * abs(size)
            rest = rest - unknown(digit) * size - whole
            if not (ranges.proves(rest) and ranges.proves(-rest + (abs(size) - 1))):
                break
            way = (way, digit, size, whole)
            yield digit, way
