"""Checks parameter lists, and finds their dimensions."""

from __future__ import annotations

from dataclasses import dataclass, replace

from kcc import limits
from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import bounds, names, spelled_types
from kcc.front.check.literals import escaping
from kcc.front.check.scope import BROKEN, Scope, already_reported
from kcc.front.types import (
    AnyType,
    Array,
    Bundle,
    Fixed,
    FunctionType,
    Member,
    Members,
    Numeric,
    Parameter,
    Record,
    Reference,
    Tile,
    Title,
    Tuple,
)
from kcc.ir import expr as launch

_PLURALS: dict[type, str] = {Tuple: "tuples", Bundle: "bundles", FunctionType: "functions"}


@dataclass(frozen=True)
class Declared:
    """A parameter list as it is declared. Every array in it is an `Array`, whatever a call may pass there."""

    parameters: list[s.Parameter]
    types: list[AnyType]
    dimensions: dict[str, s.Name]
    binders: dict[s.Expr, tuple[str, int]]
    """The extent that each dimension is found from, and by how much that exceeds it."""
    defaults: list[t.Expr | None]

    @property
    def taken(self) -> tuple[Parameter, ...]:
        pairs = zip(self.parameters, self.types, strict=True)
        return tuple(Parameter(type, "mut" in each.qualifiers, each.name) for each, type in pairs)


def extents_of(parameter: s.Parameter) -> list[s.Expr]:
    return parameter.type.indices if isinstance(parameter.type, s.Index) else []


def is_wildcard(extent: s.Expr) -> bool:
    return isinstance(extent, s.Name) and extent.text == "_"


def declare(scope: Scope, parameters: list[s.Parameter], is_type: bool = False) -> tuple[Declared, bool]:
    """The parameters whose types are sound, and whether that is all of them. The others' names are marked broken."""
    if not is_type:
        spelled_types.distinct(scope, parameters)
    own = {parameter.name for parameter in parameters}
    own |= {name for name, meaning in scope.names.items() if isinstance(meaning, t.Variable)}
    extents = [extent for parameter in parameters for extent in extents_of(parameter)]
    dimensions, binders = dict[str, s.Name](), dict[s.Expr, tuple[str, int]]()

    def is_free(name: str, at: Position) -> bool:
        is_constant = isinstance(scope.names.get(name), t.Expr) or scope.file.find(name, at, (s.Const,))
        return not is_constant and name not in scope.file.modules

    for extent in sorted(extents, key=lambda extent: not isinstance(extent, s.Name)):
        free = {name for name in s.names_in(extent) if is_free(name, extent.at)} | (s.names_in(extent) & own)
        if is_type:
            own |= free
        elif len(free) == 1 and free.isdisjoint((*own, *dimensions, "_")):
            with scope.checker.recovering():
                if found := _offset_name(scope, extent, free):
                    dimensions[found[0].text], binders[extent] = found[0], (found[0].text, found[1])
    varying = {*own, *dimensions, "_"}
    sound, defaults = {}, {}
    for parameter in parameters:
        with scope.checker.recovering():
            sound[parameter] = _declared_type(scope, parameter, varying)
            defaults[parameter] = default_of(scope, parameter, sound[parameter])
    declared = Declared(list(sound), list(sound.values()), dimensions, binders, list(map(defaults.get, sound)))
    return declared, len(defaults) == len(parameters)


def _offset_name(scope: Scope, extent: s.Expr, free: set[str]) -> tuple[s.Name, int] | None:
    """An extent such as `rows + 1`, as its name and its constant."""
    if isinstance(extent, s.Name):
        return extent, 0
    if not isinstance(extent, s.Operation) or extent.symbol not in ("+", "-") or len(extent.operands) < 2:
        return None
    inner, other = extent.operands
    if extent.symbol == "+" and s.names_in(other) & free:
        inner, other = other, inner
    if s.names_in(other) & free or not (found := _offset_name(scope, inner, free)):
        return None
    offset = names.whole_number(scope, other, "an extent")
    return found[0], found[1] + (offset if extent.symbol == "+" else -offset)


def default_of(scope: Scope, parameter: s.Parameter, type: AnyType) -> t.Expr | None:
    if not parameter.default:
        return None
    if isinstance(type, Reference) or "mut" in parameter.qualifiers:
        raise error(f"`{parameter.name}` is not passed by value, so it cannot have a default", parameter.default.at)
    return names.constant(scope, s.Const(parameter.at, parameter.name, parameter.type, parameter.default))


def _declared_type(scope: Scope, parameter: s.Parameter, varying: set[str]) -> AnyType:
    spelled, writable = parameter.type, "mut" in parameter.qualifiers
    type = spelled_types.resolve(scope, spelled.base if isinstance(spelled, s.Index) else spelled)
    if not isinstance(spelled, s.Index) and not isinstance(type, Fixed):
        if "indexed" in parameter.qualifiers and not isinstance(type, Bundle):
            raise error(f"`{parameter.name}` is not an array, so it cannot be `indexed`", parameter.at)
        return replace(type, writable=writable) if isinstance(type, Bundle) else type
    shape = [
        None if s.names_in(extent) & varying else _constant_extent(scope, extent) for extent in extents_of(parameter)
    ]
    if isinstance(type, Fixed):
        shape += type.shape
        type = type.element
    if not isinstance(type, Numeric | Record):
        raise error(
            f"an array cannot hold {_PLURALS[type.__class__]}",
            spelled.at,
            "declare a `struct`",
        )
    if len(shape) > limits.ARRAY_AXES:
        raise error(f"an array has at most {limits.ARRAY_AXES} axes, not {len(shape)}", spelled.at)
    return Array(type, tuple(shape), writable)


def _constant_extent(scope: Scope, extent: s.Expr) -> int:
    size = names.whole_number(scope, extent, "an extent")
    if size < 0:
        raise error(f"an extent cannot be negative, as {size} is", extent.at)
    return size


def define_dimensions(scope: Scope, declared: Declared) -> None:
    for name, first in declared.dimensions.items():
        scope.define(name, t.Variable(name, Numeric(scope.body.index), "dimension", first.at))


def launch_members(scope: Scope, owner: s.Template, title: Title) -> Members:
    """Checks what a kernel takes or a bundle holds, and defines those names and their dimensions."""
    declared, is_sound = declare(scope, owner.parameters)
    scope.names.update(dict.fromkeys((parameter.name for parameter in owner.parameters), BROKEN))
    define_dimensions(scope, declared)
    for parameter, type in zip(declared.parameters, declared.types, strict=True):
        scope.names[parameter.name] = t.Variable(parameter.name, type, "parameter", parameter.at)
        scope.checker.note_type(parameter.at, type)
    members = Members(title, {}, list(declared.dimensions))
    for parameter, type, default in zip(declared.parameters, declared.types, declared.defaults, strict=True):
        members.members[parameter.name] = Member(type, parameter.at)
        with scope.checker.recovering():
            if isinstance(type, FunctionType):
                raise escaping(parameter.type.at)
            check_launchable(owner, parameter, type)
            extents = _launch_extents(scope, parameter, type, members, declared) if isinstance(type, Array) else ()
            members.members[parameter.name] = Member(type, parameter.at, extents, parameter.qualifiers, default)
    if members.count > limits.ARGUMENTS:
        raise error(f"`{owner.name}` has more than the limit of {limits.ARGUMENTS:,} arguments", owner.at)
    if not is_sound and isinstance(owner, s.Bundle):
        raise already_reported()
    return members


def check_launchable(owner: s.Item, parameter: s.Parameter, type: AnyType) -> None:
    if isinstance(type, Tile):
        raise error("a launch cannot pass a tile", parameter.type.at, "pass an array, and `load` the tile from it")
    if isinstance(type, Tuple):
        raise error("a launch cannot pass a tuple", parameter.type.at, "declare a `struct`, or pass each part")
    if "mut" in parameter.qualifiers and isinstance(owner, s.Bundle):
        raise error(
            "a bundle's member cannot be `mut`", parameter.at, f"put it on the parameter: `name: mut {owner.name}`"
        )
    if "mut" in parameter.qualifiers and not isinstance(type, Array | Bundle):
        hint = f"to get a result back, declare it `mut {type}[]` and write `{parameter.name}[]`"
        raise error(f"`{parameter.name}` is passed by value, so it cannot be `mut`", parameter.at, hint)


def _launch_extents(
    scope: Scope, parameter: s.Parameter, type: Array, members: Members, declared: Declared
) -> tuple[launch.Expr, ...]:
    extents: list[launch.Expr] = []
    for axis, size in enumerate(type.shape):
        if size is not None:
            extents.append(size)
        elif is_wildcard(spelled := extents_of(parameter)[axis]):
            members.dimensions.append(f"{parameter.name}#{axis}")
            extents.append(members.dimensions[-1])
        elif spelled in declared.binders:
            extents.append(launch.combine("+", *declared.binders[spelled]))
        else:
            if unbound := sorted(name for name in s.names_in(spelled) if not names.find(scope, name, spelled.at)):
                hint = f"some array needs an extent such as `{unbound[0]}` or `{unbound[0]} + 1`"
                raise error(f"nothing gives `{unbound[0]}` a value", spelled.at, hint)
            extents.append(bounds.launch_expression(scope, spelled, "an extent"))
    return tuple(extents)
