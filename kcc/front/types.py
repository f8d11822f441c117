"""The language's types.

A value is a `Numeric` or a `Tile`, or a `Fixed` array, `Record` or `Tuple` of values. `Array` and `Bundle` refer to a
launch's memory, and a `FunctionType` to code that the build picks. An expression made only of literals has a *loose*
element type until its context settles it.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, TypeAlias

from kcc.diagnostics import Position
from kcc.front.syntax import Kind
from kcc.ir.expr import Expr
from kcc.ir.types import BOOL, F32, F64, I32, TYPES, Type

if TYPE_CHECKING:
    from kcc.front import typed

LOOSE_INT, LOOSE_FLOAT = Type("integer", "signed", 64), Type("float", "float", 64)
LOOSE = (LOOSE_INT, LOOSE_FLOAT)


@dataclass(frozen=True)
class Leaf:
    """One of the arrays of scalars that a value is made of. An array of structs is an array for each member."""

    element: Type
    shape: tuple[int, ...]
    path: tuple[str, ...] = ()
    in_array: bool = False

    @property
    def cells(self) -> int:
        return prod(self.shape)


@dataclass(frozen=True)
class Numeric:
    """A scalar, a vector or a matrix."""

    element: Type
    shape: tuple[int, ...] = ()

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return (Leaf(self.element, self.shape),)

    def __str__(self) -> str:
        if not self.shape:
            return self.element.name
        word = "vec" if len(self.shape) == 1 else "mat"
        return _SHORT_NAMES.get(self) or f"{word}<{self.element}, {', '.join(map(str, self.shape))}>"


@dataclass(frozen=True)
class Tile:
    """A matrix that a whole group holds. To lowering it is one scalar, which stands for each of its cells."""

    element: Type
    shape: tuple[int, int]

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return (Leaf(self.element, ()),)

    def __str__(self) -> str:
        return f"tile<{self.element}, {self.shape[0]}, {self.shape[1]}>"


@dataclass(frozen=True)
class Fixed:
    element: Numeric | Record
    shape: tuple[int, ...]

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple(Leaf(leaf.element, self.shape + leaf.shape, leaf.path, True) for leaf in self.element.leaves)

    def __str__(self) -> str:
        return f"{self.element}[{', '.join(map(str, self.shape))}]"


@dataclass(frozen=True)
class Title:
    """What a struct or a bundle is called."""

    name: str
    exported: str
    """In the package, where it must be one word, and unlike any other."""
    at: Position = field(compare=False)
    arguments: tuple[ValueType | int, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}<{', '.join(map(str, self.arguments))}>" if self.arguments else self.name


@dataclass(frozen=True, eq=False)
class Record:
    """A struct."""

    title: Title
    fields: dict[str, ValueType]
    defaults: dict[str, typed.Expr] = field(default_factory=dict)

    @cached_property
    def gradient(self) -> Record:
        fields = {name: gradient_type(type) for name, type in self.fields.items()}
        title = replace(self.title, exported=f"{self.title.exported}_gradient")
        return self if fields == self.fields else Record(title, fields)

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return _joined(self.fields)

    def __str__(self) -> str:
        return str(self.title)


@dataclass(frozen=True)
class Tuple:
    items: tuple[ValueType, ...]

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return _joined({str(number): item for number, item in enumerate(self.items)})

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))})" if self.items else "nothing"


@dataclass(frozen=True)
class Array:
    """An array argument, or a view of one. An extent is None unless it is a constant."""

    element: Numeric | Record
    shape: tuple[int | None, ...]
    writable: bool = False

    def __str__(self) -> str:
        return f"{self.element}[{', '.join('_' if extent is None else str(extent) for extent in self.shape)}]"


@dataclass(frozen=True)
class Member:
    """A parameter of a kernel, or a member of a bundle. Its extents name the members and dimensions beside it."""

    type: AnyType
    at: Position
    extents: tuple[Expr, ...] = ()
    qualifiers: frozenset[str] = frozenset()
    default: typed.Expr | None = None


@dataclass(frozen=True, eq=False)
class Members:
    """What a kernel takes, or a bundle holds."""

    title: Title
    members: dict[str, Member] = field(default_factory=dict)
    dimensions: list[str] = field(default_factory=list)

    @cached_property
    def count(self) -> int:
        """How many arguments a launch passes for these."""
        return sum(each.type.contents.count if isinstance(each.type, Bundle) else 1 for each in self.members.values())


@dataclass(frozen=True)
class Bundle:
    contents: Members
    writable: bool = False

    def __str__(self) -> str:
        return str(self.contents.title)


@dataclass(frozen=True)
class Parameter:
    type: AnyType
    is_mut: bool = False
    name: str = field(default="_", compare=False)


@dataclass(frozen=True)
class FunctionType:
    kind: Kind
    parameters: tuple[Parameter, ...] | None
    """None for a generic or a built-in, until its use settles them."""
    result: ValueType

    def __str__(self) -> str:
        if self.parameters is None:
            return "a function"
        listed = ", ".join("mut " * each.is_mut + str(each.type) for each in self.parameters)
        result = f" {'yields' if self.kind == 'iterator' else '->'} {self.result}" * (self.result != NOTHING)
        return f"{'kernel' if self.kind == 'kernel' else 'fn'}({listed}){result}"


ValueType: TypeAlias = Numeric | Tile | Fixed | Record | Tuple
Reference: TypeAlias = Array | Bundle | FunctionType
AnyType: TypeAlias = ValueType | Reference

BOOLEAN, NOTHING = Numeric(BOOL), Tuple(())
_PREFIXES = {"": F32, "d": F64, "i": I32}
NAMED_TYPES = {
    **{name: Numeric(type) for name, type in TYPES.items()},
    **{f"{prefix}vec{n}": Numeric(type, (n,)) for prefix, type in _PREFIXES.items() for n in (2, 3, 4)},
    **{f"{prefix}mat{n}": Numeric(_PREFIXES[prefix], (n, n)) for prefix in ("", "d") for n in (2, 3, 4)},
}
_SHORT_NAMES = {type: name for name, type in NAMED_TYPES.items()}


def _joined(members: dict[str, ValueType]) -> tuple[Leaf, ...]:
    return tuple(
        Leaf(leaf.element, leaf.shape, (name, *leaf.path), leaf.in_array)
        for name, member in members.items()
        for leaf in member.leaves
    )


def parts_of(type: Record | Tuple) -> tuple[ValueType, ...]:
    return tuple(type.fields.values()) if isinstance(type, Record) else type.items


def indexed(type: Numeric | Fixed, count: int) -> ValueType:
    """What is left after this many indices."""
    if isinstance(type, Numeric):
        return Numeric(type.element, type.shape[count:])
    return Fixed(type.element, type.shape[count:]) if type.shape[count:] else type.element


def scalar_of(type: AnyType) -> Type | None:
    """The type of every scalar in a scalar, vector or matrix, or in a fixed array of them."""
    inner = type.element if isinstance(type, Fixed) else type
    return inner.element if isinstance(inner, Numeric) else None


def with_scalar(type: AnyType, element: Type) -> Numeric | Fixed:
    if isinstance(type, Fixed):
        assert isinstance(type.element, Numeric)
        return Fixed(Numeric(element, type.element.shape), type.shape)
    assert isinstance(type, Numeric)
    return Numeric(element, type.shape)


def gradient_type(type: ValueType) -> ValueType:
    """The same, with `f32` in place of `f16` and `bf16`."""
    if isinstance(type, Numeric):
        return Numeric(type.element.computed, type.shape)
    if isinstance(type, Fixed):
        element = gradient_type(type.element)
        assert isinstance(element, Numeric | Record)
        return Fixed(element, type.shape)
    assert isinstance(type, Record)
    return type.gradient


def as_fixed(type: Array) -> Fixed | None:
    """The equivalent fixed array type, if the array has axes and all its extents are constants."""
    shape = tuple(extent for extent in type.shape if extent is not None)
    return Fixed(type.element, shape) if shape and shape == type.shape else None


def is_loose(type: AnyType) -> bool:
    return scalar_of(type) in LOOSE


def is_integer(type: AnyType) -> bool:
    return isinstance(type, Numeric) and not type.shape and type.element.is_integer


def has_tiles(type: AnyType) -> bool:
    return isinstance(type, Tile) or (isinstance(type, Tuple) and any(map(has_tiles, type.items)))


def has_floats(type: ValueType) -> bool:
    return any(leaf.element.is_float for leaf in type.leaves)


def byte_size(type: ValueType) -> int:
    return sum(leaf.cells * leaf.element.size for leaf in type.leaves)
