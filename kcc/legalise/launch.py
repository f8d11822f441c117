"""Fits a kernel to a machine: inputs come from the argument block, and the ops that it lacks are expanded."""

from __future__ import annotations

from dataclasses import replace

from kcc.diagnostics import CompileError, Diagnostic
from kcc.ir.idioms import digits
from kcc.ir.nodes import Input, Kernel, MemoryOp, Op, Value, const, input_value
from kcc.ir.ops import WORD_OPS
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import I32, U32
from kcc.layout import ArgumentBlock, count_field, start_field, value_field
from kcc.legalise.emitter import LegalBuilder
from kcc.legalise.machine import Layout, Legalised, Machine, SiteTable
from kcc.legalise.widening import find_wide_loads
from kcc.opt.dead import prune_block


def refuse_what_is_lacking(kernel: Kernel, machine: Machine) -> None:
    first_uses = {feature: op for op in reversed(list(kernel.body.walk())) if (feature := machine.lacks(op))}
    hint = f"leave `{machine.name}` out of the targets with -t, or do without it"
    if first_uses:
        raise CompileError(
            Diagnostic(f"the {machine.name} target has no {feature}", op.position or kernel.position, hint)
            for feature, op in first_uses.items()
        )


def fit_to_machine(
    kernel: Kernel, block: ArgumentBlock, sites: SiteTable, machine: Machine, layout: Layout, optimise: bool
) -> Legalised:
    body = _Expander(LegalBuilder(kernel, block, sites, machine, optimise), kernel, block).run(kernel).body
    # From here on a barrier may order accesses to arguments too, and not only to shared arrays.
    legal = replace(kernel, body=prune_block(body, keeping=(op for op in body.walk() if op.code == "barrier")))
    wide_loads = find_wide_loads(legal.body, block) if machine.is_gpu and layout == "dense" else {}
    return Legalised(legal, block, sites, kernel.group_size, kernel.group_points or 1, wide_loads=wide_loads)


class _Expander(Rewriter):
    b: LegalBuilder

    def __init__(self, builder: LegalBuilder, kernel: Kernel, block: ArgumentBlock) -> None:
        super().__init__(builder)
        self._kernel, self._block = kernel, block
        extents = [const(U32, extent) for extent in kernel.group_shape]
        for axis, index in enumerate(digits(builder, input_value(U32, "local_id", 0), extents)):
            self.values[input_value(kernel.index, "thread", axis)] = builder.convert(index, kernel.index)
        self.values[input_value(I32, "subgroup", 0)] = builder.subgroup_size

    def value(self, old: Value) -> Value:
        if not isinstance(old, Input) or old.kind not in ("launch", "start", "count"):
            return self.values.get(old, old)
        if old.kind == "launch":
            return self.b.convert(self._block.read(value_field(old.type, old.key)), old.type)
        return self._block.read(
            start_field(self._kernel, old.number) if old.kind == "start" else count_field(old.number)
        )

    def visit(self, op: Op) -> None:
        if op.code == "assume":  # its bounds need not be in the argument block
            self.values[op.result] = self.value(op.args[0])
        else:
            super().visit(op)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if op.code in WORD_OPS:
            return super().access(op, indices, operands)
        if op.code != "accumulate":
            return self.b.touch(op.code, self.buffer(op.buffer), indices[0], operands)
        self.b.accumulate(op, indices[0], operands[0])
        return ()
