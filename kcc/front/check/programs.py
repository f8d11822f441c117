"""Checks what only a program does: it makes arrays and bundles, copies and fills them, and launches kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from kcc import limits
from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import access, arguments, builtins, calls, closures, functions, names, spelled_types
from kcc.front.check.literals import as_value, coerce, settle_widely
from kcc.front.check.scope import Scope
from kcc.front.types import (
    BOOLEAN,
    NOTHING,
    AnyType,
    Array,
    Bundle,
    Fixed,
    Members,
    Numeric,
    Parameter,
    Record,
    Reference,
    gradient_type,
    has_floats,
    is_integer,
)
from kcc_runtime.package.expression import offset_name

COMPANIONS = {"grad": ("adjoint",), "tangent": ("tangent",), "result": ("adjoint", "tangent")}
"""Maps each companion of an array to the kinds of rule that may use it."""
DERIVATIVES = {"grad": "adjoint", "jvp": "tangent"}
"""Maps each method of a kernel to the kind of rule that may call it."""


def allocation(scope: Scope, name: str, spelled: s.Expr) -> t.Expr | None:
    """The array that `var name: spelled` makes, unless it is a value."""
    extents = spelled.indices if isinstance(spelled, s.Index) else []
    sizes = [functions.integer(replace(scope, mixes_integers=True), each, "an extent") for each in extents]
    if not scope.body.is_program and all(size.constant for size in sizes):
        return None
    element = spelled_types.value_type(scope, spelled.base if isinstance(spelled, s.Index) else spelled)
    if isinstance(element, Fixed):
        sizes += (t.Literal(spelled.at, Numeric(scope.body.index), size, constant=True) for size in element.shape)
        element = element.element
    elif not isinstance(spelled, s.Index):
        return None
    if not isinstance(element, Numeric | Record):
        raise error("an array cannot hold tuples", spelled.at, "declare a `struct`")
    shape = tuple(names.numbers(scope, size)[0] if size.constant else None for size in sizes)
    if len(shape) > limits.ARRAY_AXES:
        raise error(f"an array has at most {limits.ARRAY_AXES} axes, not {len(shape)}", spelled.at)
    if (least := min((size or 0 for size in shape), default=0)) < 0:
        raise error(f"an extent cannot be negative, as {least} is", spelled.at)
    scope.body.effects.setdefault("scratch", spelled.at)
    return t.Allocation(spelled.at, Array(element, shape, writable=True), name, sizes)


def own_copy(value: t.Expr) -> t.Expr:
    """What `var` makes of an array or a bundle."""
    assert isinstance(value.type, Array | Bundle)
    return value if isinstance(value, t.NewBundle) else t.Duplicate(value.at, replace(value.type, writable=True), value)


def assign(scope: Scope, at: Position, target: t.Expr, value: t.Expr) -> t.Statement:
    """Checks an assignment to an array or a bundle."""
    access.require_writable(target)
    type, is_zero = target.type, _is_zero(value)
    if isinstance(type, Bundle):
        return _assign_bundle(scope, at, target, value)
    assert isinstance(type, Array)
    if isinstance(value.type, Array):
        if not arguments.fits(value.type, type):
            is_alike = value.type.element == type.element
            hint = "slice one to the other's shape, as in `a[..n]`" if is_alike else "convert it in a `kernel for ...`"
            raise error(f"cannot copy {value.type} to {type}", value.at, hint)
        return t.Copy(at, target, value)
    if is_zero:
        return t.Fill(at, target, None)
    value = as_value(value)
    if isinstance(value.type, Fixed):
        whole = as_value(target)
        return on_device(scope, t.Assign(at, whole, "", coerce(value, whole.type)))
    if isinstance(type.element, Numeric) and isinstance(value.type, Numeric) and not value.type.shape:
        value = t.Apply(value.at, type.element, "construct", [coerce(value, Numeric(type.element.element))])
    return t.Fill(at, target, coerce(value, type.element))


def _is_zero(value: t.Expr) -> bool:
    return isinstance(value, t.Literal) and str(value.value) in ("0", "0.0", "False")


def _assign_bundle(scope: Scope, at: Position, target: t.Expr, value: t.Expr) -> t.Statement:
    assert isinstance(target.type, Bundle)
    contents, parts = target.type.contents, []
    if not _is_zero(value) and not (isinstance(value.type, Bundle) and value.type.contents is contents):
        raise error(f"expected {target.type} or 0, found {value.type}", value.at)
    for name, member in contents.members.items():
        if isinstance(member.type, Array | Bundle):
            own = t.Member(target.at, replace(member.type, writable=True), target, name)
            parts.append(
                assign(scope, at, own, value if _is_zero(value) else t.Member(value.at, member.type, value, name))
            )
        elif not _is_zero(value):
            message = f"`{name}` is passed by value, so a copy of {target.type} cannot change it"
            raise error(message, at, "copy each array by itself")
    return t.Block(at, parts)


def on_device(scope: Scope, statement: t.Assign) -> t.Statement:
    """A program's assignment to a cell is a kernel of one thread, so it waits for nothing and keeps its gradient."""
    if not statement.symbol and _is_zero(statement.value):
        return t.Fill(statement.at, statement.target, None)
    return t.Launch(
        statement.at, scope.body.attributes - {"nograd"}, scope.body.index, [], [], t.Block(statement.at, [statement])
    )


def new_bundle(scope: Scope, contents: Members, at: Position, given: Sequence[arguments.Argument]) -> t.Expr:
    if not scope.body.is_program:
        raise error(f"only a program can make a bundle such as {contents.title}", at, "for a value, use a `struct`")
    known = [*contents.members, *(name for name in contents.dimensions if "#" not in name)]
    values = arguments.arrange(str(contents.title), known, known, given, at, f"it has {', '.join(known)}")
    found = {name: value for name, value in zip(known, values, strict=True) if value}
    bound = set(found)
    for name, member in contents.members.items():
        if name in found:
            found[name] = arguments.passed(found[name], Parameter(member.type, name=name), is_launch=True)[0]
            bound.update(form[0] for form in map(offset_name, member.extents) if form)
        elif isinstance(member.type, Bundle):
            found[name] = new_bundle(scope, member.type.contents, at, [])
        elif not isinstance(member.type, Reference):
            found[name] = member.default or t.Aggregate(at, member.type, [])
    for name in contents.dimensions:
        if name not in bound:
            needed = name.partition("#")[0]
            raise error(f"{contents.title} needs `{needed}`", at, f"add `{needed} = ...`")
        if name in found and not is_integer(found[name].type):
            raise error(f"a dimension must be an integer, not {found[name].type}", found[name].at)
    found |= {name: settle_widely(found[name]) for name in contents.dimensions if name in found}
    return t.NewBundle(at, Bundle(contents, writable=True), found)


def detached(at: Position, array: t.Expr) -> t.Expr:
    assert isinstance(array.type, Array | Bundle)
    return t.Detached(at, replace(array.type, writable=False), array)


def companion(scope: Scope, base: t.Expr, expr: s.Member) -> t.Expr:
    name, text, type = expr.name.text, s.written(base.at), base.type
    assert isinstance(type, Array | Bundle)
    if scope.body.rule not in COMPANIONS[name]:
        rules = " or ".join(f"`@{mode}`" for mode in COMPANIONS[name])
        raise error(f"`.{name}` exists only in the {rules} rule of a kernel or a program", expr.name.at)
    if name == "result":
        if not type.writable:
            raise error(f"`{text}` is not `mut`, so it has no result", expr.name.at, f"use `{text}` itself")
        return t.Companion(expr.at, replace(type, writable=False), base, name)
    if isinstance(type, Bundle):
        if any(gradient_type(element) != element for element in _elements(type)):
            raise error(
                f"`{text}` has half-precision arrays, whose derivatives are f32", expr.at, "take each by itself"
            )
        return t.Companion(expr.at, replace(type, writable=True), base, name)
    element = gradient_type(type.element)
    if not has_floats(element):
        raise error(f"`{text}` holds no floats, so it has no `.{name}`", expr.name.at)
    assert isinstance(element, Numeric | Record)
    return t.Companion(expr.at, Array(element, type.shape, writable=True), base, name)


def _elements(type: AnyType) -> list[Numeric | Record]:
    if isinstance(type, Bundle):
        return [element for member in type.contents.members.values() for element in _elements(member.type)]
    return [type.element] if isinstance(type, Array) else []


def derivative_launch(scope: Scope, expr: s.Call) -> t.Expr | None:
    """`k.grad(...)` or `k.jvp(...)`."""
    owner, _, method = expr.name.rpartition(".")
    if method not in DERIVATIVES or not owner or not names.find(scope, owner, expr.at, "launch"):
        return None
    if scope.body.rule != (mode := DERIVATIVES[method]):
        raise error(f"`.{method}` exists only in the `@{mode}` rule of a kernel or a program", expr.callee.at)
    launch = calls.call(scope, s.Call(expr.at, s.Name(expr.callee.at, owner), expr.arguments), "statement")
    if calls.kind_of(launch) != "kernel":
        raise error(f"`{owner}` is not a kernel or a program", expr.callee.at, f"for a function, use `grad({owner})`")
    return t.Differentiate(expr.at, NOTHING, mode, launch)


def _unsqueezed(scope: Scope, at: Position, operands: list[t.Expr]) -> t.Expr:
    builtins.count_arguments("unsqueeze", 1, len(operands), at)
    if not scope.body.is_program or not isinstance(type := operands[0].type, Array):
        raise error("`unsqueeze` takes an array, in a program", at)
    if len(type.shape) == limits.ARRAY_AXES:
        raise error(f"an array has at most {limits.ARRAY_AXES} axes", at)
    return t.Unsqueezed(at, replace(type, shape=(1, *type.shape)), operands[0])


def _pullback(scope: Scope, at: Position, operands: list[t.Expr]) -> t.Expr:
    """`_pullback(f, x, y, dx, dy)` launches `f(x, y)`, and then its adjoint for those two arrays alone."""
    function, *arrays = operands
    launch = closures.invoke(scope, function, at, [arguments.Argument(None, each) for each in arrays[:2]])
    return t.Pullback(at, NOTHING, launch, arrays)


BUILT_INS: dict[str, Callable[[Scope, Position, list[t.Expr]], t.Expr]] = {
    "unsqueeze": _unsqueezed,
    "_pullback": _pullback,
    "_on_cpu": lambda scope, at, _: t.OnTarget(at, BOOLEAN, "cpu"),
}
