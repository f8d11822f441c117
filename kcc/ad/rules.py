"""Derivative rules that both modes share: the op table's partials, a function's own rules, and group extremes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from kcc.ad.activity import Active
from kcc.diagnostics import error
from kcc.ir.builder import Builder
from kcc.ir.fold import made_by
from kcc.ir.idioms import all_of
from kcc.ir.nodes import Buffer, CallOp, Const, Op, Role, Value, View, const
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Values
from kcc.ir.types import Type


def zero(type: Type) -> Value:
    """-0.0, which is the only zero that leaves every float unchanged when added, so that the add folds away."""
    return const(type, -0.0)


def is_zero(value: Value) -> bool:
    return isinstance(value, Const) and not value.value


def plus(b: Builder, total: Value, term: Value) -> Value:
    """Adds a term of a derivative. It may be fused, since it is not the source's own arithmetic."""
    if is_zero(total):
        return term
    factors = made_by(term, "mul") if b.simplify else ()
    return b.op("mad", *factors, total) if factors else b.add(total, term)


def share_of(b: Builder, value: Value, share: Value) -> Value:
    """A zero whose derivative is `share` times that of `value`. A share strictly between 0 and 1 marks a tie."""
    is_tie = b.and_(b.lt(0, share), b.lt(share, 1))
    return b.op("slope", b.op("kink", value, b.convert(is_tie, value.type)), share)


def partial(b: Builder, code: str, operand: int, t: Value, result: Value, args: Values) -> Value | None:
    rule = OPS[code].partial(operand)
    return rule and rule(b, t, result, *args)


def active_operands(op: Op, active: Active) -> list[tuple[int, bool]]:
    """The operands that carry a derivative, and for each whether it counts twice, as the one factor of a square."""
    is_square = op.code in ("mul", "mad") and op.args[0] is op.args[1]
    operands = (operand for operand, arg in enumerate(op.args) if arg in active and not (is_square and operand == 1))
    return [(operand, is_square and operand == 0) for operand in operands]


def floats(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if value.type.is_float]


def call_rule(b: Builder, op: CallOp, mode: Literal["adjoint", "tangent"], args: Values, seeds: Values) -> list[Value]:
    rule = op.callee.adjoint if mode == "adjoint" else op.callee.tangent
    if rule is None:
        name, other = op.callee.name, "tangent" if mode == "adjoint" else "adjoint"
        raise error(
            f"`{name}` has an `@{other}` rule but no `@{mode}` rule, and this call needs one",
            op.position,
            f"write an `@{mode}({name})` function, or wrap the call in `detach`",
        )
    # With all seeds zero, the rule must give zero. Only a NaN is replaced, so that second derivatives stay right.
    unseeded = all_of(b, [b.eq(seed, 0) for seed in seeds])
    return [b.select(b.and_(unseeded, b.op("isnan", x)), 0, x) for x in b.call(rule, [*args, *seeds])]


def share_of_extreme(b: Builder, own: Value, extreme: Value, total: Value) -> Value:
    """`total` divided by how many of a group's threads tie for its minimum or maximum."""
    ties = b.group("group_sum", b.convert(b.eq(own, extreme), own.type))
    return b.div(total, b.op("max", ties, 1))


def scratch(name: str, like: Buffer, element: Type | None = None) -> Buffer:
    """Scratch that takes the same indices as a global buffer. Its name is made unique when the program is assembled."""
    return replace(like, name=name, element=element or like.element, view=View(name, "scratch"), packed=0)


def companion(buffer: Buffer, prefix: str, role: Role | None) -> Buffer:
    """The buffer that holds another's derivative: the caller's array of that role, or else private memory."""
    name, element = f"{prefix}_{buffer.name}", buffer.element.computed
    if buffer.view is None:
        return replace(buffer, name=name, element=element)
    if role is None:
        return scratch(name, buffer, element)
    return replace(buffer, name=name, element=element, view=replace(buffer.view, role=role))
