"""Takes the sums that threads share in a half-precision array in `f32`, in scratch, and adds them to it once.

    y[at[i]] += x[i];        clear(sums);  sums[at[i]] += x[i];  for each cell { y[cell] += sums[cell]; }

So they are accurate, and can be gathered or reduced like any others. A launch that adds to only a sliver of a large
array adds to it directly, since passing over the whole of it would cost far more than the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from kcc.analysis.accesses import Accesses
from kcc.analysis.ownership import private_buffers
from kcc.analysis.reductions import reduced_buffers
from kcc.ir import expr
from kcc.ir.builder import Builder
from kcc.ir.expr import Expr
from kcc.ir.nodes import Axis, Buffer, Kernel, MemoryOp, View, const, input_value, launch_value
from kcc.ir.program import Clear, Dispatch, Program, Step
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.atomics import rounded

_SMALL_ARRAY, _CELLS_FOR_A_POINT = 1 << 20, 64


def widen_half_sums(program: Program) -> Program:
    steps = (_widened(step.kernel) if isinstance(step, Dispatch) else [step] for step in program.steps)
    return Program(tuple(step for each in steps for step in each))


def _widened(kernel: Kernel) -> Iterator[Step]:
    reduced = reduced_buffers(kernel.body)
    halves = [buffer for buffer, by in reduced.items() if by == "add" and buffer.element.computed is not buffer.element]
    private = private_buffers(kernel) if halves else set()
    gates = {buffer: _gate(kernel, buffer) for buffer in halves if buffer not in private}
    if not gates:
        yield Dispatch(kernel)
        return
    sums = {buffer: _scratch(buffer, gate) for buffer, gate in gates.items()}
    yield from map(Clear, sums.values())
    yield Dispatch(_Widening(kernel, sums, gates).run(kernel))
    yield from (Dispatch(_adding(kernel, buffer, scratch)) for buffer, scratch in sums.items())


def _gate(kernel: Kernel, buffer: Buffer) -> Expr:
    """1 if the launch takes the sums in scratch, and otherwise 0."""
    cells = expr.product(buffer.shape)
    in_loop = any(access.loops for access in Accesses(kernel) if access.buffer is buffer)
    if in_loop or (isinstance(cells, int) and cells <= _SMALL_ARRAY):
        return 1
    most = expr.combine("+", expr.combine("*", kernel.points, _CELLS_FOR_A_POINT * kernel.group_size), _SMALL_ARRAY)
    return expr.combine("min", expr.combine("/", most, cells), 1)


def _scratch(buffer: Buffer, gate: Expr) -> Buffer:
    name = f"{buffer.name}_sums"
    shape = tuple(extent if axis else expr.combine("*", extent, gate) for axis, extent in enumerate(buffer.shape))
    return replace(
        buffer, name=name, element=buffer.element.computed, shape=shape, view=View(name, "scratch"), packed=0
    )


def _adding(kernel: Kernel, buffer: Buffer, sums: Buffer) -> Kernel:
    b, place = Builder(), [input_value(kernel.index, "grid", axis) for axis in range(len(sums.shape))]
    b.position = kernel.position
    total = b.load(sums, place)
    with b.when(b.ne(total, 0)):
        b.store(buffer, place, rounded(b, buffer, b.add(b.load(buffer, place), total)))
    grid = tuple(Axis(f"i{axis}", 0, extent) for axis, extent in enumerate(sums.shape))
    return replace(kernel, name=f"{kernel.name}_add_{buffer.name}", grid=grid, threads=(), body=b.finish(), remarks=())


class _Widening(Rewriter):
    def __init__(self, kernel: Kernel, sums: Mapping[Buffer, Buffer], gates: Mapping[Buffer, Expr]) -> None:
        super().__init__(Builder(simplify=True))
        self._sums = sums
        self._uses_sums = {buffer: self.b.ne(launch_value(kernel.index, gate), 0) for buffer, gate in gates.items()}

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.buffer not in self._sums:
            return super().access(op, indices, operands)
        with self.b.when(self._uses_sums[op.buffer]) as widens:
            self.b.atomic(op.code, self._sums[op.buffer], indices, *operands)
            widens.otherwise()
            super().access(op, indices, operands)
        return [const(op.result.type, 0)]
