"""The syntax tree: a file as it was written, with the span of every part, and its comments.

Types are expressions here, since `f32` in `f32(i)` and `N` in `vec<T, N>` are only names until they are looked up.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Literal as OneOf

from kcc.diagnostics import Diagnostic, Position
from kcc.ir.types import Number

Kind = OneOf["fn", "iterator", "kernel"]
"""How a routine is used: for its value, in a `for`, or as a launch."""


@dataclass(eq=False, slots=True)
class Comment:
    at: Position
    starts_line: bool
    """No code stands before it on its line."""


@dataclass(eq=False, slots=True)
class Node:
    at: Position
    """What a diagnostic underlines: a whole expression, but only the name of an item or the head of a loop."""
    span: Position = field(init=False)
    """From its first token to its last."""

    def __post_init__(self) -> None:
        self.span = self.at

    def children(self) -> Iterator[Node]:
        return nodes_in([getattr(self, each.name) for each in fields(self)])


@dataclass(frozen=True)
class Tree:
    """A file, or as much of it as could be made out."""

    nodes: list[Node]
    """Its imports and items."""
    comments: list[Comment]
    diagnostics: list[Diagnostic]
    is_whole: bool = True
    """Nothing was skipped or guessed, except perhaps a `;`, so errors that the checker finds in it are real."""


class Expr(Node):
    __slots__ = ()


@dataclass(eq=False, slots=True)
class Name(Expr):
    text: str


@dataclass(eq=False, slots=True)
class Literal(Expr):
    value: Number
    is_bits: bool = False
    """Written in hexadecimal or binary, so it may set a signed type's sign bit."""


@dataclass(eq=False, slots=True)
class String(Expr):
    text: str


@dataclass(eq=False, slots=True)
class Operation(Expr):
    """A unary or binary operator."""

    symbol: str
    operands: list[Expr]


@dataclass(eq=False, slots=True)
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(eq=False, slots=True)
class Instance(Expr):
    """A name with angle brackets: `vec<f32, 3>` or `bitcast<u32>`."""

    text: str
    arguments: list[Expr]


@dataclass(eq=False, slots=True)
class Call(Expr):
    """Where a call or a type names a module's item, the name has dots."""

    callee: Expr
    arguments: list[Expr]

    @property
    def name(self) -> str:
        return self.callee.text if isinstance(self.callee, Name | Instance) else ""


@dataclass(eq=False, slots=True)
class Named(Expr):
    """An argument with a name."""

    name: Name
    value: Expr


@dataclass(eq=False, slots=True)
class Slice(Expr):
    start: Expr | None
    stop: Expr | None


@dataclass(eq=False, slots=True)
class FunctionType(Expr):
    kind: Kind
    parameters: list[Parameter]
    result: Expr | None


@dataclass(eq=False, slots=True)
class Lambda(Expr):
    """A function, an iterator, a kernel or a program with no name."""

    routine: Function | Kernel


@dataclass(eq=False, slots=True)
class Index(Expr):
    """An element, or an array type."""

    base: Expr
    indices: list[Expr]


@dataclass(eq=False, slots=True)
class Member(Expr):
    base: Expr
    name: Name


@dataclass(eq=False, slots=True)
class Tuple(Expr):
    items: list[Expr]


@dataclass(eq=False, slots=True)
class Array(Expr):
    items: list[Expr]


@dataclass(eq=False, slots=True)
class Block(Node):
    statements: list[Node]
    end: Position


@dataclass(eq=False, slots=True)
class Declaration(Node):
    keyword: str
    pattern: Expr
    type: Expr | None
    value: Expr | None


@dataclass(eq=False, slots=True)
class Assignment(Node):
    target: Expr
    symbol: str
    """The operator of a compound assignment; empty for `=`."""
    value: Expr


@dataclass(eq=False, slots=True)
class If(Node):
    arms: list[tuple[Expr, Block]]
    otherwise: Block | None


@dataclass(eq=False, slots=True)
class Range(Node):
    """`name in start..stop step step`. With no `stop`, `start` is whatever followed `in`, such as `threads(64)`."""

    name: Name
    start: Expr
    stop: Expr | None
    step: Expr | None


@dataclass(eq=False, slots=True)
class Attribute(Node):
    name: str
    argument: Expr | None


@dataclass(eq=False, slots=True)
class For(Node):
    attributes: list[Attribute]
    range: Range
    body: Block


@dataclass(eq=False, slots=True)
class Each(Node):
    """A `for` over anything but a range."""

    attributes: list[Attribute]
    pattern: Expr
    source: Expr
    body: Block


@dataclass(eq=False, slots=True)
class Launch(Node):
    """A kernel with no name, as a statement of a program."""

    attributes: list[Attribute]
    grid: list[Range]
    body: Block


@dataclass(eq=False, slots=True)
class While(Node):
    attributes: list[Attribute]
    condition: Expr
    body: Block


@dataclass(eq=False, slots=True)
class Exit(Node):
    keyword: str
    value: Expr | None


@dataclass(eq=False, slots=True)
class Import(Node):
    path: str
    alias: Name | None


@dataclass(eq=False, slots=True)
class Item(Node):
    """Something with a name, which `at` points to."""

    name: str
    doc: str = field(default="", kw_only=True)
    """The `///` comments before it."""


@dataclass(eq=False, slots=True)
class Parameter(Item):
    """Also a member of a struct or a bundle."""

    qualifiers: frozenset[str]
    type: Expr
    default: Expr | None = None


@dataclass(eq=False, slots=True)
class Generic(Item):
    choices: list[Expr]


@dataclass(eq=False, slots=True)
class Const(Item):
    type: Expr | None
    value: Expr


@dataclass(eq=False, slots=True)
class Alias(Item):
    type: Expr


@dataclass(eq=False, slots=True)
class Template(Item):
    """An item that may have generics. A struct's or a bundle's parameters are its members."""

    generics: list[Generic]
    parameters: list[Parameter]


class Struct(Template):
    __slots__ = ()


class Bundle(Template):
    __slots__ = ()


@dataclass(eq=False, slots=True)
class Routine(Template):
    attributes: list[Attribute]
    body: Block
    kind: Kind
    result: Expr | None
    """For an iterator, what it yields."""


class Function(Routine):
    __slots__ = ()


@dataclass(eq=False, slots=True)
class Kernel(Routine):
    """Or a program, which to its caller is the same."""

    grid: list[Range] | None
    """None for a program."""

    @property
    def noun(self) -> str:
        return "program" if self.grid is None else "kernel"

    @property
    def takes_functions(self) -> bool:
        return any(isinstance(parameter.type, FunctionType) for parameter in self.parameters)


def dotted(expr: Expr) -> Name | None:
    """`a.b.c` as one name."""
    if isinstance(expr, Member) and (base := dotted(expr.base)):
        return Name(expr.at, f"{base.text}.{expr.name.text}")
    return expr if isinstance(expr, Name) else None


def nodes_in(parts: object) -> Iterator[Node]:
    """Those in a list or a tuple, at any depth."""
    if isinstance(parts, Node):
        yield parts
    elif isinstance(parts, list | tuple):
        for part in parts:
            yield from nodes_in(part)


def written(at: Position) -> str:
    """The source text at a position, on one line, and shortened to fit in a message."""
    return shortened(re.sub(r"\s*\n\s*", " ", at.source.text[at.start : at.start + min(at.length, 1000)]))


def shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


def names_in(expr: Expr) -> set[str]:
    """The names that an expression or a type looks up."""
    found, pending = set(), [expr]
    while pending:
        match pending.pop():
            case Name(text=text):
                found.add(text)
            case Operation(operands=inner) | Instance(arguments=inner) | Tuple(items=inner) | Array(items=inner):
                pending += inner
            case Call(arguments=inner):
                pending += inner
            case Index(base=base, indices=inner):
                pending += (base, *inner)
            case Member(base=base) | Named(value=base):
                pending.append(base)
            case FunctionType(parameters=parameters, result=result):
                pending += filter(None, (result, *(parameter.type for parameter in parameters)))
            case Conditional(condition=condition, then=then, otherwise=otherwise):
                pending += (condition, then, otherwise)
    return found
