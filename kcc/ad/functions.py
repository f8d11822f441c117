"""`grad` and `jacobian`: differentiates a block inside a kernel, and emits the derivative into that kernel.

The block is wrapped as a kernel of its own, which loads its parameters from arrays and stores its results to others.
Captured values become launch values, and captured buffers become read-only arrays. That kernel is differentiated like
any other, and then inlined. The result is plain IR, so it can be differentiated again with the enclosing kernel.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kcc import opt
from kcc.ad import differentiate, rules
from kcc.diagnostics import CompileError, error
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, MemoryOp, Role, Value, View, const, launch_value
from kcc.ir.program import Dispatch, Program
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import Type


def jacobian(b: Builder, block: Block, args: Values, index: Type, optimise: bool) -> list[list[Value]]:
    """A row for each yield, and a column for each parameter. The block writes only its own buffers."""
    wrapped = _Wrapped(block, index, optimise)
    # Forward mode takes a pass for each parameter, and reverse mode one for each result. A rule may allow only one.
    first, second = ("tangent", "adjoint") if len(args) <= len(block.yields) else ("adjoint", "tangent")
    try:
        kind, program = first, wrapped.derivative(first)
    except CompileError:
        kind, program = second, wrapped.derivative(second)
    if any(not isinstance(step, Dispatch) for step in program.steps) or len(program.steps) > 1:
        raise error("this function's derivative needs more than one pass", b.position, "write it without atomics")
    if kind == "adjoint":
        return [_run(b, wrapped, program, args, "grad", output, wrapped.inputs) for output in wrapped.outputs]
    columns = [_run(b, wrapped, program, args, "tangent", input, wrapped.outputs) for input in wrapped.inputs]
    return [list(row) for row in zip(*columns, strict=True)]


class _Wrapped(Rewriter):
    def __init__(self, block: Block, index: Type, optimise: bool) -> None:
        super().__init__(Builder())
        self.free: dict[Value, Value] = {}
        """Maps each placeholder launch value to the captured value that it replaces."""
        self.outer: dict[View | None, Buffer] = {}
        self.inputs = {f"#in{number}": value.type for number, value in enumerate(block.params)}
        self.outputs = {f"#out{number}": value.type for number, value in enumerate(block.yields)}
        params = [self.b.load(_cell(*pair), ()) for pair in self.inputs.items()]
        for pair, value in zip(self.outputs.items(), self.block(block, params), strict=True):
            self.b.store(_cell(*pair), (), value)
        self._kernel, self._optimise = opt.prepare(Kernel("grad", (), (), index, self.b.finish()), optimise), optimise

    def value(self, old: Value) -> Value:
        if old not in self.values and not isinstance(old, Const):
            self.values[old] = launch_value(old.type, f"#free{len(self.free)}")
            self.free[self.values[old]] = old
        return super().value(old)

    def buffer(self, old: Buffer) -> Buffer:
        if old not in self.buffers:
            view = View(f"#outer{len(self.outer)}")
            self.buffers[old], self.outer[view] = replace(old, space="global", view=view), old
        return super().buffer(old)

    def derivative(self, kind: str) -> Program:
        names = frozenset({*self.inputs, *self.outputs})
        return differentiate(self._kernel, names, {kind}, self._optimise, debug=False, twice=True)[kind]


def _cell(name: str, type: Type) -> Buffer:
    return Buffer(name, type, (), "global", View(name))


def _run(
    b: Builder, wrapped: _Wrapped, program: Program, args: Values, role: Role, seeded: str, wanted: Mapping[str, Type]
) -> list[Value]:
    types = wrapped.inputs | wrapped.outputs
    cells = {
        View(name, role): b.var(const(type, 1) if name == seeded else rules.zero(type)) for name, type in types.items()
    }
    cells |= {View(name): b.var(const(type, 0)) for name, type in wrapped.outputs.items()}
    cells |= {View(name): b.var(arg) for name, arg in zip(wrapped.inputs, args, strict=True)}
    for kernel in program.kernels:
        _Unwrapper(b, wrapped, cells).block(kernel.body)
    found = (cells[View(name, role)].get() for name in wanted)
    return [const(value.type, 0) if rules.is_zero(value) else value for value in found]


class _Unwrapper(Rewriter):
    def __init__(self, b: Builder, wrapped: _Wrapped, cells: Mapping[View, Var]) -> None:
        super().__init__(b)
        self.values.update(wrapped.free)
        self._outer, self._cells = wrapped.outer, cells

    def value(self, old: Value) -> Value:
        is_wanted = isinstance(old, Input) and isinstance(old.key, tuple) and old.key[0] == "wanted"
        return TRUE if is_wanted else super().value(old)

    def buffer(self, old: Buffer) -> Buffer:
        return self._outer.get(old.view) or super().buffer(old)

    def access(self, op: MemoryOp, indices: Values, operands: Sequence[Value]) -> Values:
        if not (op.buffer.view and (cell := self._cells.get(op.buffer.view))):
            return super().access(op, indices, operands)
        old = cell.get()
        if operands:
            cell.set(operands[0] if op.code == "store" else rules.plus(self.b, old, operands[0]))
        return [old][: len(op.results)]
