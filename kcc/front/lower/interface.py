"""Describes kernels, structs, bundles and constants as a host sees them, with bundles flattened into dotted names."""

from __future__ import annotations

from collections.abc import Iterator

from kcc.front import typed as t
from kcc.front.lower import expressions, storage
from kcc.front.lower.emitter import Build, Emitter
from kcc.front.types import Array, Bundle, Fixed, FunctionType, Members, Numeric, Record, Tuple, ValueType
from kcc.ir import expr as launch
from kcc.ir import program as ir
from kcc.ir.nodes import Const
from kcc.ir.types import Number


def data_type(build: Build, type: ValueType) -> ir.DataType:
    assert not isinstance(type, Tuple)
    if isinstance(type, Numeric):
        return ir.DataType(build.stored(type.element), type.shape)
    if isinstance(type, Record):
        return ir.DataType(struct(build, type))
    assert isinstance(type, Fixed)
    inner = data_type(build, type.element)
    return ir.DataType(inner.base, type.shape + inner.shape)


def struct(build: Build, record: Record) -> ir.Struct:
    if record not in build.structs:
        fields = tuple([(name, data_type(build, type)) for name, type in record.fields.items()])
        build.structs[record] = ir.Struct(record.title.exported, fields)
    return build.structs[record]


def bundle(build: Build, members: Members) -> str:
    """Notes it for the package, and gives its name there."""
    if members not in build.bundles:
        build.bundles[members] = _taken(build, members)
    return members.title.exported


def _taken(build: Build, members: Members) -> ir.Bundle:
    parameters = tuple(
        ir.Parameter(name, bundle(build, member.type.contents) if isinstance(member.type, Bundle) else None)
        for name, member in members.members.items()
    )
    return ir.Bundle(parameters, tuple(_arguments(build, members, "", frozenset())), tuple(_dimensions(members, "")))


def signature(build: Build, kernel: t.Kernel) -> ir.Signature:
    taken = _taken(build, kernel.parameters)
    return ir.Signature(
        kernel.name,
        taken.parameters,
        taken.arguments,
        taken.dimensions,
        kernel.generics,
        kernel.doc,
        "nograd" in kernel.attributes,
    )


def _arguments(build: Build, members: Members, prefix: str, inherited: frozenset[str]) -> Iterator[ir.Argument]:
    for name, member in members.members.items():
        type, qualifiers = member.type, inherited | member.qualifiers
        if isinstance(type, Bundle):
            yield from _arguments(build, type.contents, f"{prefix}{name}.", qualifiers)
            continue
        is_array = isinstance(type, Array)
        element = type.element if isinstance(type, Array) else type
        assert not isinstance(element, FunctionType)
        yield ir.Argument(
            prefix + name,
            data_type(build, element),
            str(Numeric(build.stored(element.element), element.shape) if isinstance(element, Numeric) else element),
            tuple(_qualified(extent, prefix) for extent in member.extents) if is_array else None,
            mut=is_array and "mut" in qualifiers,
            nograd="nograd" in qualifiers,
            indexed=bool(member.extents) and "indexed" in qualifiers,
            position=member.at,
            default=member.default and _tuples(constant(build, member.default)),
        )


def _tuples(value: object) -> object:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _dimensions(members: Members, prefix: str) -> Iterator[str]:
    yield from (prefix + name for name in members.dimensions)
    for name, member in members.members.items():
        if isinstance(member.type, Bundle):
            yield from _dimensions(member.type.contents, f"{prefix}{name}.")


def _qualified(expr: launch.Expr, prefix: str) -> launch.Expr:
    if parts := launch.operation(expr):
        return (parts[0], _qualified(parts[1], prefix), _qualified(parts[2], prefix))
    if isinstance(expr, tuple):
        return (expr[0], f"{prefix}{expr[1]}", *expr[2:])
    return prefix + expr if isinstance(expr, str) else expr


def constant(build: Build, value: t.Expr) -> Number | list[object]:
    """A number, or nested lists of them. A struct is the list of its members."""
    b = Emitter(build, wraps=True)
    return _nested(b, expressions.Activation(b).place(value), expressions.type_of(value))


def _nested(b: Emitter, place: storage.Place, type: ValueType) -> Number | list[object]:
    if isinstance(type, Numeric) and not type.shape:
        (value,) = storage.scalars(b, place, type)
        assert isinstance(value, Const)
        return value.value
    return [_nested(b, *pair) for pair in storage.pieces(b, place, type)]
