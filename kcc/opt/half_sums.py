"""Takes sums into half-precision cells in `f32`, and rounds them once. Here `y` is `f16`.

Before `widen_half_sums`:

    %0 = atomic_add y[], 1.0

After:

    clear y_sums
    kernel k grid(i = 0 to 9) {
      %0 = atomic_add y_sums[], 1.0
    }
    kernel k_add_y {
      ...
      %4 = round_f16 %3
      store y[], %4
    }

That is for an array that is only added to. Its sums lie in scratch, where they can be gathered or reduced like any
others. If a launch adds to only a small part of it, `sparse_sums` avoids the pass over the whole array. Any other array
is replaced by an `f32` copy, whose cells are rounded as they are read.

It does not handle an array under `atomic_cas`, or a `shared` one whose copy would not fit.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from kcc.analysis.effects import accesses, distinct_cells
from kcc.analysis.ownership import private_buffers
from kcc.analysis.reductions import reduced_buffers
from kcc.ir import expr
from kcc.ir.builder import Builder
from kcc.ir.expr import Expr
from kcc.ir.nodes import Axis, Buffer, Kernel, LoopOp, MemoryOp, Value, View, const, input_value, launch_value
from kcc.ir.program import Clear, Copy, Dispatch, Program, Step
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import U32
from kcc.opt.atomics import rounded
from kcc.opt.promotion import promote_cells
from kcc.opt.sparse_sums import SparseSums
from kcc.target import GPUS

_SMALL_ARRAY, _CELLS_FOR_A_POINT = 1 << 20, 64
_SHARED_BYTES = min(target.shared_bytes for target in GPUS.values())
_MOST_COMPARED = 64


def widen_half_sums(program: Program, optimise: bool) -> Program:
    steps = (_widened(step.kernel, optimise) if isinstance(step, Dispatch) else [step] for step in program.steps)
    return Program(tuple(step for each in steps for step in each))


def _widened(kernel: Kernel, optimise: bool) -> Iterator[Step]:
    summed = _summed(kernel, optimise)
    if not summed:
        yield Dispatch(kernel)
        return
    reduced = reduced_buffers(kernel.body)
    gates = {buffer: _gate(kernel, buffer) for buffer in summed if buffer in reduced}
    wide = {buffer: _wide(buffer, gates.get(buffer, 1)) for buffer in summed}
    sparse = {buffer: SparseSums(kernel, buffer, gate) for buffer, gate in gates.items() if gate != 1}
    copied = (buffer for buffer in summed if buffer.space == "global" and buffer not in gates)
    originals = {buffer: replace(_wide(buffer, 1, "before"), element=buffer.element) for buffer in copied}

    yield from (Clear(wide[buffer]) for buffer in gates)
    yield from (step for each in sparse.values() for step in each.setup())
    for buffer, original in originals.items():
        yield from (Copy(buffer, original), _Pass(kernel, wide[buffer]).copy_in(buffer))
    yield Dispatch(_Widening(kernel, wide, gates, sparse).run(kernel))
    yield from (_Pass(kernel, wide[buffer]).add_to(buffer) for buffer in gates)
    yield from (step for each in sparse.values() for step in each.finish())
    yield from (_Pass(kernel, wide[buffer]).copy_out(buffer, original) for buffer, original in originals.items())


def _adds(kernel: Kernel) -> list[MemoryOp]:
    return [
        op
        for op in accesses(kernel.body)
        if op.code == "atomic_add" and op.buffer.element.computed is not op.buffer.element
    ]


def _in_loops(kernel: Kernel) -> set[MemoryOp]:
    return {op for loop in kernel.body.walk() if isinstance(loop, LoopOp) for op in accesses(loop.body)}


def _summed(kernel: Kernel, optimise: bool) -> list[Buffer]:
    """The half-precision arrays in which a cell may be added to twice, other than in a register."""
    if not (buffers := list(dict.fromkeys(op.buffer for op in _adds(kernel)))):
        return []
    private, promoted = private_buffers(kernel), promote_cells(kernel) if optimise else kernel
    swapped = {op.buffer for op in accesses(kernel.body) if op.code == "atomic_cas"}

    def repeats(adds: Sequence[MemoryOp]) -> bool:
        if len(adds) > _MOST_COMPARED or not _in_loops(promoted).isdisjoint(adds):
            return True
        return not all(distinct_cells(first.indices, second.indices) for first, second in combinations(adds, 2))

    found = [
        buffer
        for buffer in buffers
        if buffer not in swapped
        and (buffer not in private or repeats([op for op in _adds(promoted) if op.buffer is buffer]))
    ]
    shared = (buffer for buffer in kernel.body.buffers() if buffer.space == "shared")
    fits = sum(buffer.cells * buffer.element.size * (1 + (buffer in found)) for buffer in shared) <= _SHARED_BYTES
    return [buffer for buffer in found if fits or buffer.space != "shared"]


def _gate(kernel: Kernel, buffer: Buffer) -> Expr:
    """1 if the launch keeps an `f32` sum for every cell, and 0 if that would cost far more than the kernel."""
    cells = expr.product(buffer.shape)
    if any(op.buffer is buffer for op in _in_loops(kernel)) or (isinstance(cells, int) and cells <= _SMALL_ARRAY):
        return 1
    most = expr.combine("+", expr.combine("*", kernel.points, _CELLS_FOR_A_POINT * kernel.group_size), _SMALL_ARRAY)
    return expr.combine("min", expr.combine("/", most, expr.combine("max", cells, 1)), 1)


def _wide(buffer: Buffer, gate: Expr, suffix: str = "sums") -> Buffer:
    name = f"{buffer.name}_{suffix}"
    shape = tuple(extent if axis else expr.combine("*", extent, gate) for axis, extent in enumerate(buffer.shape))
    view = buffer.view and View(name, "scratch")
    return replace(buffer, name=name, element=buffer.element.computed, shape=shape, view=view, packed=0)


class _Pass:
    """A dispatch over every cell of an `f32` array. It writes only cells that changed, since views may share a base."""

    def __init__(self, kernel: Kernel, wide: Buffer) -> None:
        self._kernel, self._wide, self._b = kernel, wide, Builder()
        self._b.position = kernel.position
        self._place: list[Value] = [input_value(kernel.index, "grid", axis) for axis in range(len(wide.shape))]

    def add_to(self, buffer: Buffer) -> Step:
        b, total = self._b, self._b.load(self._wide, self._place)
        with b.when(b.ne(total, 0)):
            b.store(buffer, self._place, rounded(b, buffer, b.add(b.load(buffer, self._place), total)))
        return self._dispatch(f"add_{buffer.name}")

    def copy_in(self, buffer: Buffer) -> Step:
        self._b.store(self._wide, self._place, self._b.load(buffer, self._place))
        return self._dispatch(f"widen_{buffer.name}")

    def copy_out(self, buffer: Buffer, original: Buffer) -> Step:
        b, new = self._b, self._b.load(self._wide, self._place)
        with b.when(b.ne(b.bitcast(new, U32), b.bitcast(b.load(original, self._place), U32))):
            b.store(buffer, self._place, rounded(b, buffer, new))
        return self._dispatch(f"round_{buffer.name}")

    def _dispatch(self, label: str) -> Step:
        grid = tuple(Axis(f"i{axis}", 0, extent) for axis, extent in enumerate(self._wide.shape))
        name = f"{self._kernel.name}_{label}"
        return Dispatch(replace(self._kernel, name=name, grid=grid, threads=(), body=self._b.finish(), remarks=()))


class _Widening(Rewriter):
    def __init__(
        self,
        kernel: Kernel,
        wide: Mapping[Buffer, Buffer],
        gates: Mapping[Buffer, Expr],
        sparse: Mapping[Buffer, SparseSums],
    ) -> None:
        super().__init__(Builder())
        self.buffers.update(wide)
        self._wide, self._sparse, self._used = wide, sparse, set(kernel.body.uses())
        self._is_dense = {buffer: self.b.ne(launch_value(kernel.index, gates[buffer]), 0) for buffer in sparse}

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.buffer not in self._sparse:
            results = super().access(op, indices, operands)
            is_seen = op.buffer in self._wide and not self._used.isdisjoint(op.results)
            return [rounded(self.b, op.buffer, x) for x in results] if is_seen else results
        with self.b.when(self._is_dense[op.buffer]) as branch:
            super().access(op, indices, operands)
            branch.otherwise()
            self._sparse[op.buffer].note(self.b, op, indices, operands[0])
        return [const(op.result.type, 0)]
