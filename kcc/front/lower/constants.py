"""Works out a constant expression by lowering it, so that it has exactly the arithmetic of running code."""

from __future__ import annotations

from dataclasses import replace

from kcc.diagnostics import Diagnostic, error
from kcc.front import typed as t
from kcc.front.lower.emitter import Build, Emitter
from kcc.front.lower.expressions import Activation
from kcc.ir.nodes import Const, Function, const
from kcc.options import Options


def evaluate(expr: t.Expr, options: Options, has_errors: bool, warnings: list[Diagnostic]) -> list[Const]:
    """Its scalars, leaf by leaf."""
    b = Emitter(Build(replace(options, checked=True), has_errors, warnings), wraps=True, folds_library=True)
    values = Activation(b).scalars(expr)
    if len(constants := [value for value in values if isinstance(value, Const)]) == len(values):
        return constants
    from kcc.ir import interpret  # only a call is left unfolded, and few programs have one here

    try:
        (numbers,) = interpret.call(Function("constant", b.finish((), values)), [()])
    except IndexError as fault:
        raise error(f"this constant cannot be worked out: {fault}", expr.at) from None
    return [const(value.type, number) for value, number in zip(values, numbers, strict=True)]
