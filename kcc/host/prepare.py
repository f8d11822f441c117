"""Prepares a program for analysis.

Calls are inlined, `@unroll` loops are unrolled, and local arrays on the host become tables. A call with no custom rule
for the mode is replaced by its primal body. Each launch is annotated with the `Facts` of its kernel.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from kcc.diagnostics import error
from kcc.host import effects
from kcc.host.activity import mark_active
from kcc.host.forward import Tangent
from kcc.host.reverse import Adjoint
from kcc.ir import host, idioms
from kcc.ir.builder import TRUE, Builder
from kcc.ir.host import HostOp, HostRewriter, Use
from kcc.ir.nodes import Block, Buffer, CallOp, LoopOp, MemoryOp, Value, View, const
from kcc.ir.program import Entry
from kcc.ir.rewrite import Values
from kcc.ir.types import I32, I64
from kcc.opt.inline import Inliner
from kcc.opt.unroll import constant_indices, unroll


@dataclass(frozen=True)
class Facts:
    """What translating a kernel found."""

    order_dependent: bool = False
    filled: Collection[View | None] = ()
    views: Mapping[str, Collection[View | None]] = field(default_factory=dict)
    """The views that each of the kernel's programs takes."""

    def needs(self, kind: str, view: View | None) -> bool:
        taken = self.views.get(kind, ())
        return view in taken or (view is not None and replace(view, role="tangent") in taken)


class Tables(HostRewriter, Inliner):
    """Inlines, and keeps each local buffer in a table, by the numbers of its cells."""

    def __init__(self, differentiable: bool) -> None:
        super().__init__(Builder(simplify=True), differentiable)
        self._tables: dict[Buffer, Value] = {}

    def whole(self, block: Block) -> Block:
        self.block(block, block.params)
        return self.b.finish(block.params)

    def declare(self, op: MemoryOp, args: Values) -> None:
        self._tables[op.buffer] = host.table(self.b, op.buffer.name)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        b, buffer, inside = self.b, op.buffer, TRUE
        extents = [const(I32, extent) for extent in buffer.constant_shape]
        if buffer.wraps:
            indices = [idioms.wrapped(b, *pair) for pair in zip(indices, extents, strict=True)]
        if buffer.guarded:
            inside = idioms.all_of(b, [idioms.within(b, *pair) for pair in zip(indices, extents, strict=True)])
        key = b.select(inside, idioms.flatten(b, indices, extents, I64), -1)
        if op.code == "load":
            return [host.get(b, self._tables[buffer], key, op.result.type)]
        with b.only_if(inside):
            host.put(b, self._tables[buffer], key, operands[0])
        return ()

    def call(self, op: CallOp, args: Values) -> Values:
        """A function's rule has nothing to differentiate on the host."""
        return self.block(op.callee.body, args)


Learn = Callable[[Entry], Facts] | None
"""None in a draft."""


def prepare(block: Block, mode: str, needing: str, facts: Learn) -> Block:
    """Keeps the custom rules for `mode`, and marks the arrays that each kernel's `needing` derivative takes."""
    return _Prepare(mode, needing, facts).whole(block)


class _Prepare(Tables):
    def __init__(self, mode: str, needing: str, facts: Learn) -> None:
        super().__init__(differentiable=True)
        self._mode: str | None = mode
        self._needing, self._facts = needing, facts

    def loop(self, op: LoopOp, args: Values) -> Values:
        if not op.unroll:
            return super().loop(op, args)
        if (indices := constant_indices(op, args)) is None:
            raise error("`@unroll` needs a loop whose bounds are constants", op.position, "drop the `@unroll`")
        self.require_room(len(indices[: 1 << 30]), op)
        return unroll(self, op, indices, args[2:])

    def host(self, op: HostOp, args: Values) -> Values:
        detail = op.detail
        if detail.callee:
            facts = self._facts(detail.callee) if self._facts else Facts()
            uses = [
                replace(use, fills=use.view in facts.filled, is_needed=facts.needs(self._needing, use.view))
                for use in detail.uses
            ]
            return self.like(op, args, replace(detail, uses=tuple(uses), order_dependent=facts.order_dependent))
        if not op.blocks:
            return super().host(op, args)
        if op.code == "pullback":
            return self._pullback(op, args)
        if op.code == "rule" and self._mode is not None and self._mode not in detail.modes:
            return self.block(op.blocks[0], args)
        # Keep the rules nested in a rule, since a tangent of the whole program may still need them.
        outer, position, self._mode = self._mode, self.b.position, detail.name if op.code == "derivative" else None
        blocks = [self.closed(block, block.params) for block in op.blocks]
        self._mode, self.b.position, uses = outer, position, effects.summary(blocks[0])
        if op.code == "derivative":
            changes = Use(reads=True, writes=True, overwrites=True)
            derivatives = [
                changes if use.writes else effects.READ if detail.name == "tangent" else effects.ADD for use in uses
            ]
            uses = [changes if use.writes and detail.name == "tangent" else effects.READ for use in uses] + derivatives
        is_random = effects.is_order_dependent(blocks[0])
        return host.emit(
            self.b, op.code, args, (), replace(detail, uses=tuple(uses), order_dependent=is_random), blocks
        )

    def _pullback(self, op: HostOp, args: Values) -> Values:
        """Turns a `pullback` into a `rule` op, whose blocks are the adjoint and, if needed, the adjoint's tangent."""
        modes, position = op.detail.modes * (self._needing == "second"), self.b.position
        blocks = [self._with_adjoint(op, "adjoint")]
        if modes:
            whole, b = self._with_adjoint(op, "second"), Builder(simplify=True)
            values, results = ([Value(param.type, param.name) for param in whole.params] for _ in range(2))
            tangents = [Value(host.derivative_type(param)) for param in whole.params]
            Tangent(b).run_block(whole, values, tangents)
            blocks.append(b.finish([*values, *results, *tangents]))
        is_random = effects.is_order_dependent(blocks[0])
        uses, self.b.position = tuple(effects.summary(blocks[0])), position
        detail = replace(op.detail, uses=uses, modes=modes, explicit=len(args), order_dependent=is_random)
        return host.emit(self.b, "rule", args, (), detail, blocks)

    def _with_adjoint(self, op: HostOp, needing: str) -> Block:
        """A block that runs the launch and then its adjoint. For `second`, every float array counts as active."""
        outer, (self._mode, self._needing) = (self._mode, self._needing), ("adjoint", needing)
        block = self.closed(op.blocks[0], op.blocks[0].params)
        (self._mode, self._needing), (x, y, dx, dy, *others) = outer, block.params
        inputs = [x, *filter(host.has_floats, others * (needing == "second"))]
        adjoint = Adjoint(*mark_active(block, inputs, [y], is_draft=not self._facts), {})
        kept = host.table(b := Builder(simplify=True), "kept")
        adjoint.record(b, block.params, kept)
        adjoint.reverse(b, block.params, {x: dx, y: dy}, kept)
        return b.finish(block.params)
