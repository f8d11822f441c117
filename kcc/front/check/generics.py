"""Infers generics, by laying the spelling of each parameter's type over its argument's type."""

from __future__ import annotations

from collections.abc import Sequence

from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import names, spelled_types
from kcc.front.check.scope import Generics, Scope
from kcc.front.types import (
    LOOSE_FLOAT,
    LOOSE_INT,
    AnyType,
    Array,
    Bundle,
    Fixed,
    FunctionType,
    Members,
    Numeric,
    Record,
    Reference,
    Tile,
    Tuple,
    ValueType,
    as_fixed,
    is_loose,
    scalar_of,
    with_scalar,
)
from kcc.ir.types import F32, I32


def argument(scope: Scope, spelled: s.Expr) -> ValueType | int:
    """What stands in angle brackets: a type or a size."""
    if isinstance(spelled, s.Instance) or (
        isinstance(spelled, s.Name) and not isinstance(names.find(scope, spelled.text, spelled.at), t.Expr | t.Variable)
    ):
        return spelled_types.value_type(scope, spelled)
    return names.whole_number(scope, spelled, "a generic size")


def explicit(scope: Scope, template: s.Template, spelled: Sequence[s.Expr], at: Position) -> Generics:
    if len(spelled) > len(template.generics):
        raise error(f"`{template.name}` has {len(template.generics) or 'no'} generics, not {len(spelled)}", at)
    return {generic.name: argument(scope, each) for generic, each in zip(template.generics, spelled, strict=False)}


def choices(scope: Scope, generic: s.Generic) -> list[ValueType | int]:
    return list(dict.fromkeys(argument(scope, choice) for choice in generic.choices))


def define(scope: Scope, routine: s.Template, chosen: Generics) -> None:
    scope.body.is_generic |= bool(chosen)
    for name, choice in chosen.items():
        scope.define(
            name,
            t.Literal(routine.at, Numeric(LOOSE_INT), choice, constant=True) if isinstance(choice, int) else choice,
        )


def infer(function: s.Template, given: Generics, types: Sequence[AnyType | None]) -> Generics:
    """Infer each generic from the arguments' types. A generic that only literals constrain gets a loose type."""
    found = dict(given)
    wanted = {generic.name for generic in function.generics} - set(given)

    def note(spelled: s.Expr, choice: ValueType | int | None) -> None:
        if isinstance(spelled, s.Name) and spelled.text in wanted and choice is not None:
            earlier = found.setdefault(spelled.text, choice)
            if (
                not isinstance(earlier, int)
                and not isinstance(choice, int)
                and is_loose(earlier)
                and scalar_of(choice) is not LOOSE_INT
            ):
                found[spelled.text] = choice

    def lay(spelled: s.Expr | None, type: AnyType | None) -> None:
        match spelled, type:
            case s.Instance(arguments=[element, *sizes]), Numeric() | Tile() if len(sizes) == len(type.shape):
                note(element, Numeric(type.element))
                for size, extent in zip(sizes, type.shape, strict=True):
                    note(size, extent)
            case s.Instance(), Record(title=title) | Bundle(contents=Members(title=title)):
                for part, choice in zip(spelled.arguments, title.arguments, strict=False):
                    note(part, choice) if isinstance(choice, int) else lay(part, choice)
            case s.FunctionType(), FunctionType(parameters=taken) if taken is not None:
                for parameter, given in zip(spelled.parameters, taken, strict=False):
                    lay(parameter.type, given.type)
                lay(spelled.result, type.result)
            case s.Index(), Array() | Fixed():
                lay(spelled.base, type.element)
                for size, known in zip(spelled.indices, type.shape, strict=False):
                    note(size, known)
            case s.Tuple(), Tuple():
                for part, item in zip(spelled.items, type.items, strict=False):
                    lay(part, item)
            case s.Name(), Array():
                note(spelled, as_fixed(type))
            case s.Name(), _ if not isinstance(type, Reference):
                note(spelled, type)

    for parameter, type in zip(function.parameters, types, strict=True):
        lay(parameter.type, type)
    return found


def complete(
    scope: Scope, function: s.Template, found: Generics, types: Sequence[AnyType | None], at: Position
) -> Generics:
    """Settles what is still loose, and holds each generic to its listed choices. `scope` is the function's own."""
    chosen: Generics = {}
    for generic in function.generics:
        allowed = choices(scope, generic)
        if generic.name not in found and not (allowed and is_keyword(function, generic)):
            raise _not_inferred(function, generic, types, at)
        choice = found[generic.name] if generic.name in found else allowed[0]
        if not isinstance(choice, int):
            choice = firm(choice, allowed)
        if allowed and choice not in allowed:
            listed = " or ".join(map(str, allowed))
            raise error(f"`{function.name}` needs {generic.name} to be {listed}, not {choice}", at)
        chosen[generic.name] = choice
    return chosen


def is_keyword(template: s.Template, generic: s.Generic) -> bool:
    """Whether this is a kernel's generic that no parameter mentions. A launch names it, or gets its first choice."""
    return isinstance(template, s.Kernel) and all(generic.name not in s.names_in(x.type) for x in template.parameters)


def firm(type: ValueType, allowed: Sequence[ValueType | int]) -> ValueType:
    """The type that literals get when nothing else decides: the usual one, or else the first that they can have."""
    if isinstance(type, Tuple):
        return Tuple(tuple(firm(item, ()) for item in type.items))
    if not is_loose(type):
        return type
    is_float = scalar_of(type) is LOOSE_FLOAT
    usual = with_scalar(type, F32 if is_float else I32)
    fitting = [
        each
        for each in allowed
        if isinstance(each, Numeric) and (each.element.is_float or (each.element.is_integer and not is_float))
    ]
    return usual if usual in allowed or not fitting else fitting[0]


def guess(scope: Scope, function: s.Template) -> Generics:
    """Likely choices for a function that nobody calls."""
    types = [parameter.type for parameter in function.parameters]
    types += [each.base for each in types if isinstance(each, s.Index)]
    sizes = [size for each in types if isinstance(each, s.Index) for size in each.indices]
    sizes += [
        size
        for each in types
        if isinstance(each, s.Instance) and each.text in ("vec", "mat")
        for size in each.arguments[1:]
    ]
    size_names = set().union(*map(s.names_in, sizes))
    return {
        generic.name: next(iter(choices(scope, generic)), 3 if generic.name in size_names else Numeric(F32))
        for generic in function.generics
    }


def _not_inferred(function: s.Template, generic: s.Generic, types: Sequence[AnyType | None], at: Position) -> Exception:
    for parameter, type in zip(function.parameters, types, strict=False):
        if type and generic.name in s.names_in(parameter.type):
            message = f"expected {s.written(parameter.type.at)} for `{parameter.name}`, found {type}"
            is_size = isinstance(type, Array) and None in type.shape
            return error(
                message, at, "a generic size is a constant; a dimension such as `n` may vary" if is_size else ""
            )
    spelled = ", ".join(each.name for each in function.generics)
    hint = f"give it: `{function.name}<{spelled}>{'(...)' * isinstance(function, s.Routine)}`"
    return error(f"the arguments do not say what {generic.name} is", at, hint)
