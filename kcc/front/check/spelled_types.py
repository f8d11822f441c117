"""Turns the spelling of a type into the type."""

from __future__ import annotations

from math import prod

from kcc import limits
from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import generics, names, parameters, tiles
from kcc.front.check.literals import escaping
from kcc.front.check.scope import Checker, Frame, Generics, Scope, already_reported
from kcc.front.files import redefinition
from kcc.front.types import (
    NOTHING,
    AnyType,
    Array,
    Bundle,
    Fixed,
    FunctionType,
    Numeric,
    Record,
    Tile,
    Title,
    Tuple,
    ValueType,
    byte_size,
)


def resolve(scope: Scope, spelled: s.Expr) -> AnyType:
    match spelled:
        case s.Name(text=text):
            meaning = names.find(scope, text, spelled.at, "type")
            if isinstance(meaning, s.Template):
                spelling = f"{text}<{', '.join(generic.name for generic in meaning.generics)}>"
                raise error(f"`{text}` is generic, so it needs its types", spelled.at, f"write `{spelling}`")
            if not isinstance(meaning, AnyType):
                raise names.unknown(scope, text, spelled.at, "type")
            return meaning
        case s.Instance(text="vec" | "mat"):
            return _shaped(scope, spelled)
        case s.Instance(text=text):
            template = names.find(scope, text, spelled.at, "type")
            if template is None and text == "tile":
                return tiles.spelled(scope, spelled)
            if template is None:
                raise names.unknown(scope, text, spelled.at, "type")
            if not isinstance(template, s.Template):
                raise error(f"`{text}` takes nothing in angle brackets", spelled.at)
            given = generics.explicit(scope, template, spelled.arguments, spelled.at)
            return instantiate(scope.checker, template, given, spelled.at)
        case s.FunctionType():
            return _function(scope, spelled)
        case s.Index(base=base, indices=extents):
            if not extents:
                raise error(
                    "only a parameter, or a program's `var`, can be an array with no axes",
                    spelled.at,
                    "give its size, as in `f32[8]`",
                )
            shape = tuple(_size(scope, extent, "the size of a fixed array") for extent in extents)
            return fixed_array(value_type(scope, base), shape, spelled.at)
        case s.Tuple(items=items):
            return limited(Tuple(tuple([value_type(scope, item) for item in items])), spelled.at)
    raise error(f"expected a type, found `{s.written(spelled.at)}`", spelled.at)


def instantiate(checker: Checker, template: s.Template, found: Generics, at: Position) -> AnyType:
    """The type of a generic struct or bundle, for one choice of its generics."""
    scope = checker.scope_of(template)
    chosen = generics.complete(scope, template, found, [], at)
    if (key := (template, *chosen.values())) not in checker.generic_types:
        if len(checker.frames) > limits.NESTING or any(
            frame.routine is template and frame.generics == chosen for frame in checker.frames
        ):
            raise error(f"`{template.name}` is defined in terms of itself", at)
        generics.define(scope, template, chosen)
        with checker.inside(Frame(template, chosen, at)):
            distinct(scope, template.generics)
            checker.generic_types[key] = names.declared_type(scope, template, tuple(chosen.values()))
    return checker.generic_types[key]


def _function(scope: Scope, spelled: s.FunctionType) -> FunctionType:
    """A function type's extents are only documentation. A call checks the extents of the function that was passed."""
    declared, is_sound = parameters.declare(scope.nested(), spelled.parameters, is_type=True)
    if not is_sound:
        raise already_reported()
    result = value_type(scope, spelled.result) if spelled.result else NOTHING
    return FunctionType(spelled.kind, declared.taken, result)


def value_type(scope: Scope, spelled: s.Expr) -> ValueType:
    type = resolve(scope, spelled)
    if isinstance(type, FunctionType):
        raise escaping(spelled.at)
    if isinstance(type, Bundle | Array):
        raise error(f"`{type}` is a bundle, which can only be a parameter", spelled.at, "for a value, use a `struct`")
    return type


def _size(scope: Scope, spelled: s.Expr, what: str) -> int:
    size = names.whole_number(scope, spelled, what)
    if size < 1:
        raise error(f"{what} must be at least 1, not {size}", spelled.at)
    return size


def _shaped(scope: Scope, spelled: s.Instance) -> Numeric:
    form, what = ("vec<T, N>", "a vector") if spelled.text == "vec" else ("mat<T, R, C>", "a matrix")
    if len(spelled.arguments) != form.count(",") + 1 or isinstance(spelled.arguments[0], s.Literal):
        raise error(f"{what} type is written `{form}`", spelled.at, "the scalar type comes first, as in `vec<f32, 6>`")
    element = resolve(scope, spelled.arguments[0])
    if not isinstance(element, Numeric) or element.shape:
        raise error(f"{what} holds scalars, not {element}", spelled.arguments[0].at)
    shape = tuple(_size(scope, size, f"the size of {what}") for size in spelled.arguments[1:])
    return shaped(Numeric(element.element, shape), spelled.at)


def shaped(type: Numeric, at: Position) -> Numeric:
    if prod(type.shape) > limits.COMPONENTS:
        raise error(f"{type} has more than the limit of {limits.COMPONENTS:,} components", at, "use an array")
    return type


def fixed_array(element: ValueType, shape: tuple[int, ...], at: Position) -> ValueType:
    """An array of arrays is one array with the axes of both."""
    if isinstance(element, Tile):
        raise error("an array cannot hold tiles", at, "give each a variable of its own")
    if isinstance(element, Tuple):
        raise error("an array cannot hold tuples", at, "declare a `struct`")
    type = Fixed(element.element, shape + element.shape) if isinstance(element, Fixed) else Fixed(element, shape)
    if len(type.shape) > limits.ARRAY_AXES:
        raise error(f"an array has at most {limits.ARRAY_AXES} axes", at)
    return limited(type, at)


def limited(type: ValueType, at: Position) -> ValueType:
    if len(type.leaves) > limits.MEMBERS or any(len(leaf.path) > limits.NESTING for leaf in type.leaves):
        raise error(f"a value has at most {limits.MEMBERS:,} members, nested at most {limits.NESTING} deep", at)
    if byte_size(type) > limits.LOCAL_BYTES:
        message = f"{type} takes {byte_size(type):,} bytes, and a value may take at most {limits.LOCAL_BYTES:,}"
        raise error(message, at, "keep the data in an array argument")
    return type


def distinct(scope: Scope, items: list[s.Parameter] | list[s.Generic]) -> None:
    seen: dict[str, s.Item] = {}
    for item in items:
        if (earlier := seen.setdefault(item.name, item)) is not item:
            scope.checker.report(redefinition(item.name, item.at, earlier.at))


def struct(scope: Scope, item: s.Struct, title: Title) -> ValueType:
    if not item.parameters:
        raise error(f"struct `{item.name}` has no members", item.at, "give it at least one")
    distinct(scope, item.parameters)
    fields: dict[str, ValueType] = {}
    defaults: dict[str, t.Expr] = {}
    for member in item.parameters:
        with scope.checker.recovering():
            hint = "a struct is a plain value; to group a kernel's arrays, declare a `bundle`"
            if member.qualifiers:
                raise error(f"a struct's member cannot be `{min(member.qualifiers)}`", member.at, hint)
            for extent in member.type.indices if isinstance(member.type, s.Index) else ():
                if isinstance(extent, s.Name) and not names.find(scope, extent.text, extent.at):
                    raise error(
                        f"`{extent.text}` is not a constant, so it cannot size a struct's array", extent.at, hint
                    )
            type = value_type(scope, member.type)
            if isinstance(type, Tile):
                raise error("a struct cannot hold a tile", member.type.at, "use a tuple")
            if isinstance(type, Tuple):
                raise error("a struct cannot hold a tuple", member.type.at, "give each part its own member")
            fields[member.name] = type
            if default := parameters.default_of(scope, member, type):
                defaults[member.name] = default
    if len(fields) < len(item.parameters):
        raise already_reported()
    return limited(Record(title, fields, defaults), item.at)
