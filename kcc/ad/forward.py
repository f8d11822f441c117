"""Forward mode: gives each active value and buffer a tangent, computed next to the primal.

Before `forward`:

    %0 = load x[grid.0]
    %1 = sin %0
    store y[grid.0], %1

After:

    %0 = load t_x[grid.0]
    %1 = load x[grid.0]
    %2 = sin %1
    %3 = cos %1
    %4 = scale %0, %3
    store t_y[grid.0], %4
    store y[grid.0], %2

The pass transforms whole programs, so the tangent of an adjoint gives second derivatives.

It does not handle `atomic_min` or `atomic_max` on active buffers: `extrema` and `shared_extrema` rewrite them first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from kcc.ad import rules, tiles
from kcc.ad.activity import Active, find_active
from kcc.analysis.effects import block_effects
from kcc.ir.builder import Builder, Var
from kcc.ir.nodes import Block, Buffer, CallOp, LoopOp, MemoryOp, Op, Role, TileOp, Value, const
from kcc.ir.program import Clear, Copy, Dispatch, Program, Step
from kcc.ir.rewrite import Rewriter, Values

TANGENT_ROLES: dict[Role, Role] = {"value": "tangent", "grad": "grad_tangent"}


def tangent(program: Program, is_differentiated: Callable[[Buffer], bool], suffix: str, optimise: bool) -> Program:
    seen = [buffer for buffer in program.buffers() if is_differentiated(buffer)]
    written = {buffer for kernel in program.kernels for buffer in block_effects(kernel.body).writes}
    active = find_active(program, seen, (buffer for buffer in seen if buffer in written))
    tangents = {
        buffer: rules.companion(buffer, "t", TANGENT_ROLES[buffer.view.role] if is_differentiated(buffer) else None)
        for buffer in program.buffers()
        if buffer in active and buffer.view
    }

    def steps() -> Iterator[Step]:
        for buffer, private in tangents.items():
            if buffer.view and buffer.view.role == "value" and not is_differentiated(buffer):
                yield Clear(private)
        for step in program.steps:
            if isinstance(step, Dispatch):
                kernel = Forward(active, tangents, Builder(optimise)).run(step.kernel)
                yield Dispatch(replace(kernel, name=f"{kernel.name}_{suffix}"))
                continue
            yield step
            if target := tangents.get(step.target):
                source = tangents.get(step.source) if isinstance(step, Copy) else None
                yield Copy(source, target) if source else Clear(target)

    return Program(tuple(steps()))


class Forward(Rewriter):
    def __init__(self, active: Active, buffers: Mapping[Buffer, Buffer], builder: Builder) -> None:
        super().__init__(builder)
        self._active = active
        self._tangent_buffers = dict(buffers)
        self._tangents: dict[Value, Value] = {}
        self._yielded: dict[Block, list[tuple[Var, Value]]] = {}
        """For a control op's block: each tangent that it passes on, and the value whose tangent that is."""

    def _tangent(self, old: Value) -> Value:
        return self._tangents.get(old) or const(old.type, 0)

    def _define(self, old: Value, tangent: Value) -> None:
        if old in self._active:
            self._tangents[old] = tangent
            if tangent.op and old.name and not tangent.name:
                tangent.name = f"t_{old.name}"

    def compute(self, op: Op, args: Values) -> Value:
        result = super().compute(op, args)
        if op.result in self._active:
            total = rules.zero(result.type)
            for operand, doubled in rules.active_operands(op, self._active):
                seed = self._tangent(op.args[operand])
                if term := rules.partial(
                    self.b, op.code, operand, self.b.add(seed, seed) if doubled else seed, result, args
                ):
                    total = rules.plus(self.b, total, self.b.convert(term, result.type))
            self._define(op.result, total)
        return result

    def declare(self, op: MemoryOp, args: Values) -> None:
        super().declare(op, args)
        if op.buffer in self._active:
            self._tangent_buffers[op.buffer] = self.b.declare(rules.companion(op.buffer, "t", None))

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        if buffer := self._tangent_buffers.get(op.buffer):
            assert op.code in ("load", "store", "atomic_add", "atomic_exchange"), op
            if op.code != "atomic_add" or not self._active.isdisjoint((*op.operands, op.result)):
                made = self.b.access(op.code, buffer, indices, *map(self._tangent, op.operands))
                for old, new in zip(op.results, made.results, strict=True):
                    self._define(old, new)
        return super().access(op, indices, operands)

    def group(self, op: Op, args: Values) -> Values:
        b, results = self.b, super().group(op, args)
        if isinstance(op, TileOp) and op.result in self._active:
            self.values[op.result] = results[0]
            self._define(op.result, tiles.pushed_forward(b, op, [*map(self._tangent, op.args)], self.value))
        elif results and op.result in self._active:
            own = self._tangent(op.args[0])
            if op.code in ("group_sum", "group_scan"):
                self._define(op.result, b.group(op.code, own))
            else:
                total = b.group("group_sum", b.select(b.eq(args[0], results[0]), own, 0))
                self._define(op.result, rules.share_of_extreme(b, args[0], results[0], total))
        return results

    def call(self, op: CallOp, args: Values) -> Values:
        if not self._active.isdisjoint(op.results):
            seeds = [self._tangent(arg) for arg in rules.floats(op.args)]
            for old, new in zip(
                rules.floats(op.results), rules.call_rule(self.b, op, "tangent", args, seeds), strict=True
            ):
                self._define(old, new)
        return super().call(op, args)

    def block(self, block: Block, params: Values = ()) -> list[Value]:
        results = super().block(block, params)
        for variable, old in self._yielded.pop(block, ()):
            variable.set(self._tangent(old))
        return results

    def branch(self, op: Op, condition: Value) -> Values:
        places = [place for place, result in enumerate(op.results) if result in self._active]
        variables = {place: self.b.var(const(op.results[place].type, 0)) for place in places}
        for arm in op.blocks:
            self._yielded[arm] = [(variable, arm.yields[place]) for place, variable in variables.items()]
        results = super().branch(op, condition)
        for place, variable in variables.items():
            self._define(op.results[place], variable.get())
        return results

    def loop(self, op: LoopOp, args: Values) -> Values:
        variables = {
            place: self.b.var(self._tangent(op.initial[place]), f"t_{param.name}" if param.name else "")
            for place, param in enumerate(op.carried)
            if param in self._active
        }
        self._yielded[op.body] = [(variable, op.following[place]) for place, variable in variables.items()]
        results = super().loop(op, args)
        for place, variable in variables.items():
            self._define(op.results[place], variable.get())
        return results

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        carried = (param for param in op.carried if param in self._active)
        for param, (variable, _) in zip(carried, self._yielded[op.body], strict=True):
            self._define(param, variable.get())
        return super().iteration(op, args, params)
