"""Matches a call's arguments, in order or by name, with what it takes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import access, builtins, closures, expressions
from kcc.front.check.literals import coerce, settle
from kcc.front.check.scope import Scope
from kcc.front.spelling import did_you_mean
from kcc.front.types import AnyType, Array, Bundle, Fixed, FunctionType, Parameter, is_loose, scalar_of


class Argument(NamedTuple):
    name: s.Name | None
    value: t.Expr


def infer(scope: Scope, spelled: Sequence[s.Expr]) -> list[Argument]:
    values = expressions.infer_all(scope, [each.value if isinstance(each, s.Named) else each for each in spelled])
    return [Argument(x.name if isinstance(x, s.Named) else None, y) for x, y in zip(spelled, values, strict=True)]


def unnamed(callee: str, given: Sequence[Argument]) -> list[t.Expr]:
    for name in filter(None, (each.name for each in given)):
        raise error(f"the arguments of `{callee}` have no names", name.at, "give them in order")
    return [each.value for each in given]


def arrange(
    callee: str, names: Sequence[str], optional: Collection[str], given: Sequence[Argument], at: Position, hint: str
) -> list[t.Expr | None]:
    """An argument for each name. Those that are left out are None, and must be `optional`."""
    found: dict[int, t.Expr] = {}
    for place, (name, value) in enumerate(given):
        if not name and place and given[place - 1].name:
            raise error("an argument with no name cannot follow one that has a name", value.at, "name it too")
        if name and name.text not in names:
            raise error(f"`{callee}` has no `{name.text}`", name.at, did_you_mean(name.text, names) or hint)
        if found.setdefault(names.index(name.text) if name else place, value) is not value:
            raise error(f"`{name and name.text}` is given twice", name.at if name else at)
    if len(given) > len(names) or not (optional or any(each.name for each in given)):
        builtins.count_arguments(callee, len(names), len(given), at, hint)
    for missing in (name for place, name in enumerate(names) if place not in found and name not in optional):
        raise error(f"`{callee}` needs `{missing}`", at, hint)
    return [found.get(place) for place in range(len(names))]


def or_default(argument: t.Expr | None, default: t.Expr | None, at: Position) -> t.Expr:
    if argument:
        return argument
    assert default is not None
    return replace(default, at=at)


def passed(argument: t.Expr, parameter: Parameter, is_launch: bool) -> tuple[t.Expr, AnyType]:
    """The argument, and the type that the parameter has in this call."""
    role, wanted = f" for `{parameter.name}`" * (parameter.name != "_"), parameter.type
    if isinstance(wanted, Array):
        argument, wanted = _array(argument, wanted, role, is_launch)
    elif isinstance(wanted, Bundle):
        if not isinstance(argument.type, Bundle) or argument.type.contents is not wanted.contents:
            raise error(f"expected {wanted}{role}, found {argument.type}", argument.at)
    elif isinstance(wanted, FunctionType):
        argument = closures.coerce(argument, wanted, role)
    else:
        argument = coerce(argument, wanted, role)
    if parameter.is_mut:
        access.require_writable(argument)
    return argument, wanted


def _array(argument: t.Expr, wanted: Array, role: str, is_launch: bool) -> tuple[t.Expr, AnyType]:
    if is_loose(argument.type) and (element := scalar_of(wanted.element)):
        argument = settle(argument, element)
    type = argument.type
    if is_launch and not wanted.shape and type == wanted.element and t.in_memory(argument):
        return t.Slice(argument.at, replace(wanted, writable=access.is_writable(argument)), argument, [], ""), wanted
    if not isinstance(type, Array | Fixed) or not fits(type, wanted):
        raise error(f"expected {wanted}{role}, found {type}", argument.at)
    if isinstance(type, Array):
        pairs = zip(wanted.shape, type.shape, strict=True)
        return argument, replace(wanted, shape=tuple(given if own is None else own for own, given in pairs))
    if is_launch:
        hint = f"put it on the device first: `var table: {type} = {s.written(argument.at)};`"
        raise error(f"expected an array on the device{role}, found the value {type}", argument.at, hint)
    return argument, type


def fits(type: Array | Fixed, wanted: Array) -> bool:
    if type.element != wanted.element or len(type.shape) != len(wanted.shape):
        return False
    return all(None in pair or pair[0] == pair[1] for pair in zip(wanted.shape, type.shape, strict=True))
