"""Turns a kernel's extents and grid bounds into launch expressions, which the host evaluates.

The host's integers have arbitrary precision, so the integer types in one expression need not agree.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from math import prod

from kcc import limits
from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import expressions, names
from kcc.front.check.literals import all_constant, settle_widely
from kcc.front.check.scope import Scope
from kcc.front.types import Fixed, Numeric, Record, ValueType, is_integer
from kcc.ir import expr as launch

_Sized = tuple[launch.Expr, int]
"""An expression, and how many terms it has when written out."""


def launch_expression(scope: Scope, expr: s.Expr, what: str) -> launch.Expr:
    value = expressions.infer(replace(scope, mixes_integers=True), expr)
    if not is_integer(value.type):
        raise error(f"{what} must be an integer, not {value.type}", expr.at)
    return _Translation(scope, what, expr.at).of(settle_widely(value), {})[0]


@dataclass(frozen=True)
class _Translation:
    scope: Scope
    what: str
    at: Position

    def of(self, expr: t.Expr, known: Mapping[t.Variable, _Sized]) -> _Sized:
        """`known` has the variables of the function that the expression stands in, if any."""
        if isinstance(expr.type, Numeric) and is_integer(expr.type):
            if expr.constant:
                return names.numbers(self.scope, expr)[0], 1
            if isinstance(expr, t.Read) and expr.variable in known:
                return known[expr.variable]
            if isinstance(expr, t.Apply) and (applied := self.apply(expr, expr.type, known)):
                return applied
            if isinstance(expr, t.Call) and (returned := self.call(expr, known)):
                return returned
            if place := _launch_place(self.scope, expr):
                return place[0] if isinstance(expr, t.Read | t.Member) else launch.part(*place), 1
        hint = "use dimensions, integer parameters and constants; for a bound that varies, write a `for` in the body"
        raise error(f"{self.what} must be known before the launch, and `{s.written(expr.at)}` is not", self.at, hint)

    def apply(self, expr: t.Apply, type: Numeric, known: Mapping[t.Variable, _Sized]) -> _Sized | None:
        if not all(is_integer(operand.type) for operand in expr.operands):
            return None
        zero = (0, 1)
        match expr.name, [self.of(operand, known) for operand in expr.operands]:
            case name, operands if name in launch.ARITHMETIC:
                return self.combine(name, *operands)
            case "construct" | "convert", [number] if type.element.bits >= 32:
                return number
            case "negate", [number]:
                return self.combine("-", zero, number)
            case "abs", [number]:
                return self.combine("max", number, self.combine("-", zero, number))
            case "clamp", [number, low, high]:
                return self.combine("min", self.combine("max", number, low), high)
            case "**", [number, (int(times), _)] if 0 <= times < 64:
                return self.combine("*", (1, 1), *[number] * times)
        return None

    def call(self, expr: t.Call, known: Mapping[t.Variable, _Sized]) -> _Sized | None:
        """A function of integers that only declares and returns, such as a division that rounds up."""
        pairs = zip(expr.callee.parameters, expr.arguments, strict=True)
        inner = {parameter: self.of(argument, known) for parameter, argument in pairs}
        for statement in expr.callee.body.statements:
            if isinstance(statement, t.Exit) and statement.value:
                return self.of(statement.value, inner)
            if not isinstance(statement, t.Declare) or not isinstance(statement.pattern, t.Variable):
                break
            inner[statement.pattern] = self.of(statement.value, inner)
        return None

    def combine(self, symbol: str, *operands: _Sized) -> _Sized:
        terms = sum(count for _, count in operands)
        if terms > limits.LAUNCH_TERMS:
            raise error(f"{self.what} has at most {limits.LAUNCH_TERMS} terms", self.at, "pass it as a parameter")
        return reduce(lambda left, right: launch.combine(symbol, left, right), [each for each, _ in operands]), terms


def _launch_place(scope: Scope, expr: t.Expr) -> tuple[str, int] | None:
    """The by-value argument that holds this, and how many scalars come before it there."""
    if isinstance(expr, t.Read):
        return None if expr.variable.kind == "index" else (expr.variable.name, 0)
    if not isinstance(expr, t.Part) or not (outer := _launch_place(scope, expr.base)):
        return None
    (name, number), whole = outer, expr.base.type
    if isinstance(expr, t.Member):
        return f"{name}.{expr.name}", 0
    if isinstance(expr, t.Field) and isinstance(whole, Record):
        return name, number + sum(map(_scalars, list(whole.fields.values())[: expr.number]))
    if isinstance(expr, t.Index) and isinstance(whole, Numeric | Fixed) and all_constant(expr.indices):
        indices = [index for each in expr.indices for index in names.numbers(scope, each)]
        for axis, index in enumerate(indices):
            number += index % whole.shape[axis] * _scalars(whole) // prod(whole.shape[: axis + 1])
        return name, number
    return None


def _scalars(type: ValueType) -> int:
    return sum(leaf.cells for leaf in type.leaves)
