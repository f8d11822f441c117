"""Lowers a call of `grad(f)` or `jacobian(f)`: it lowers `f` apart, and emits its derivatives in place of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kcc.diagnostics import error
from kcc.front.lower import arithmetic, calls, storage
from kcc.front.lower.arrays import Binding, Closure
from kcc.front.lower.emitter import Emitter
from kcc.front.lower.storage import Place
from kcc.front.types import FunctionType, Reference
from kcc.ir.host import HostOp
from kcc.ir.nodes import Block, MemoryOp, Value, const
from kcc.ir.ops import OPS


def apply(b: Emitter, closure: Closure, arguments: Sequence[Binding]) -> Place:
    from kcc.ad.functions import jacobian  # imported late, since most cached builds never differentiate

    *inner, derivative = closure.derivatives
    own, function, at = derivative.type, derivative.function.type, b.position
    assert isinstance(own, FunctionType) and isinstance(function, FunctionType)
    types = [each.type for each in own.parameters or () if not isinstance(each.type, Reference)]
    places = [place for place in arguments if isinstance(place, tuple)]
    given = [value for place, type in zip(places, types, strict=True) for value in storage.scalars(b, place, type)]
    values = [Value(value.type, value.name) if value.type.is_float else value for value in given]
    refusal = error(f"`{derivative.name}` takes a function that only returns a value", at, "assign what it returns")
    with b.apart(refusal) as ops:
        result = calls.apply_closure(
            b, replace(closure, derivatives=tuple(inner)), list(calls.split(values, types)), types
        )
        results = storage.scalars(b, result, function.result)
    block = Block(tuple(value for value in values if value.type.is_float), tuple(ops), tuple(results))
    _refuse_effects(block, derivative.name)
    b.position = at
    rows = jacobian(b, block, [value for value in given if value.type.is_float], b.index, b.build.options.optimise)
    b.position, slopes = at, iter([slope for row in rows for slope in row])
    elements = [b.build.stored(leaf.element) for leaf in own.result.leaves for _ in range(leaf.cells)]
    scalars = [arithmetic.rounded(b, next(slopes), x) if x.is_float else const(x, 0) for x in elements]
    return storage.place_of(scalars, own.result)


def _refuse_effects(block: Block, name: str) -> None:
    own = {op.buffer for op in block.walk() if isinstance(op, MemoryOp) and op.code == "declare"}
    for op in block.walk():
        if isinstance(op, HostOp):
            raise error(f"in a program, `{name}` cannot read an array", op.position, "put it in a `kernel { ... }`")
        if OPS[op.code].effect == "group":
            raise error(f"a function under `{name}` cannot use its group", op.position, "move this to the caller")
        if isinstance(op, MemoryOp) and op.code != "load" and op.buffer not in own:
            hint = "give its array a constant size" if op.buffer.is_scratch else "return the value instead"
            raise error(f"a function under `{name}` may write only its own variables", op.position, hint)
