"""Views a flat array as the matrix that its indices treat it as, so that the passes between these two see its axes.

Before `view_as_matrices`:

    global y: f32[(n * m)] = value y ...
    %1 = mul grid.0, $m
    %2 = add %1, grid.1
    store y[%2], %0

After:

    global y: f32[n, m] = value y
    store y[grid.0, grid.1], %0

Before `flatten_matrices`:

    store y[grid.0, grid.1], %0

After:

    store y[%2], %0

It does not handle an array with an index whose row and column are not both known to be in range.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kcc.analysis.effects import block_effects
from kcc.analysis.linear import Linear
from kcc.analysis.ranges import Digit, Ranges
from kcc.ir import expr, idioms
from kcc.ir.builder import Builder
from kcc.ir.nodes import Buffer, Kernel, MemoryOp, Op, Value, const, launch_value
from kcc.ir.rewrite import Rewriter, Values


def view_as_matrices(kernel: Kernel) -> Kernel:
    flat = {x for x in kernel.body.buffers() if len(x.shape) == 1 and len(expr.factors(x.shape[0])) > 1}
    written = block_effects(kernel.body).writes
    ranges, digits = Ranges(kernel), dict[Op, Sequence[Digit]]()
    views: dict[Buffer, Buffer] = {}
    for op in ranges.walk(kernel.body) if flat else ():
        if isinstance(op, MemoryOp) and (buffer := op.buffer) in flat:
            digits[op] = ranges.digits(op.indices[0], buffer.shape[0])
            shape = tuple(extent for _, extent in digits[op])
            # Past the end of a row lies the next one, which may be read in vain, but must not be written.
            guarded = buffer.guarded and buffer not in written
            view = views.setdefault(buffer, replace(buffer, shape=shape, wraps=False, guarded=guarded, flat=buffer))
            if len(shape) < 2 or shape != view.shape:
                flat.remove(buffer)
    views = {buffer: view for buffer, view in views.items() if buffer in flat}
    return _Viewer(kernel, views, digits).run(kernel) if views else kernel


def flatten_matrices(kernel: Kernel) -> Kernel:
    bases = {buffer: buffer.flat for buffer in kernel.body.buffers() if buffer.flat}
    return _Flattener(kernel, bases).run(kernel) if bases else kernel


class _Viewer(Rewriter):
    def __init__(self, kernel: Kernel, views: Mapping[Buffer, Buffer], digits: Mapping[Op, Sequence[Digit]]) -> None:
        super().__init__(Builder(simplify=True))
        self._type, self._digits = kernel.index, digits
        self.buffers.update(views)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op in self._digits and op.buffer in self.buffers:
            indices = [self._built(form) for form, _ in self._digits[op]]
        return super().access(op, indices, operands)

    def _built(self, form: Linear) -> Value:
        b = self.b
        total: Value = const(self._type, 0)
        for name, factor in form.terms.items():
            assert isinstance(name, Value | str | tuple)
            term = self.value(name) if isinstance(name, Value) else launch_value(self._type, name)
            total = b.add(total, b.mul(b.convert(term, self._type), factor))
        return b.add(total, form.constant)


class _Flattener(Rewriter):
    def __init__(self, kernel: Kernel, bases: Mapping[Buffer, Buffer]) -> None:
        super().__init__(Builder(simplify=True))
        self._type, self._bases = kernel.index, bases
        self.buffers.update(bases)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.buffer in self._bases:
            extents = [launch_value(self._type, extent) for extent in op.buffer.shape]
            indices = [idioms.flatten(self.b, indices, extents, self._type)]
        return super().access(op, indices, operands)
