"""The typed tree: what the checker hands to lowering. Names are resolved, and every conversion is explicit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal as OneOf

from kcc.diagnostics import Position
from kcc.front.syntax import Kind
from kcc.front.types import AnyType, Array, Members, Parameter, ValueType
from kcc.ir.nodes import Axis, Value
from kcc.ir.types import Number, Type

VariableKind = OneOf["let", "var", "shared", "parameter", "reference", "index", "dimension"]


@dataclass(eq=False, slots=True)
class Variable:
    name: str
    type: AnyType
    kind: VariableKind
    at: Position
    indexed_at_run_time: bool = False
    is_fixed_array: bool = False
    """A parameter whose type is named, as by a generic. It behaves as that value even where it is given a view."""


@dataclass(eq=False, slots=True)
class Expr:
    at: Position
    type: AnyType
    constant: bool = field(default=False, kw_only=True)


@dataclass(eq=False, slots=True)
class Literal(Expr):
    value: Number
    is_bits: bool = False


@dataclass(eq=False, slots=True)
class Known(Expr):
    """A `const`, worked out: its scalars, leaf by leaf."""

    scalars: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Deferred(Expr):
    """An untyped `const`, or a generic call on literals, which `finish` checks once the scalar type is settled."""

    finish: Callable[[Type], Expr]


@dataclass(eq=False, slots=True)
class Read(Expr):
    variable: Variable


@dataclass(eq=False, slots=True)
class Apply(Expr):
    """An operator, a built-in function, `convert`, or `construct` for a vector or matrix."""

    name: str
    operands: list[Expr]


@dataclass(eq=False, slots=True)
class OnTiles(Expr):
    """An operator or a built-in function that takes or gives a tile."""

    name: str
    operands: list[Expr]


@dataclass(eq=False, slots=True)
class Aggregate(Expr):
    """A struct, a tuple or a fixed array, from its parts. With no parts, a value of any type that is all zeros."""

    parts: list[Expr]


@dataclass(eq=False, slots=True)
class Conditional(Expr):
    """`?:`, which `&&` and `||` become too."""

    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(eq=False, slots=True)
class Part(Expr):
    """Something inside `base`."""

    base: Expr


@dataclass(eq=False, slots=True)
class Field(Part):
    """Of a struct or a tuple."""

    number: int


@dataclass(eq=False, slots=True)
class Member(Part):
    """A member or a dimension of a bundle."""

    name: str


@dataclass(eq=False, slots=True)
class Swizzle(Part):
    components: list[int]


@dataclass(eq=False, slots=True)
class Index(Part):
    """An integer vector among the indices stands for several."""

    indices: list[Expr]
    label: str


@dataclass(frozen=True)
class Span:
    start: Expr | None
    stop: Expr | None
    length: int | None
    """None unless the length is a constant."""


@dataclass(eq=False, slots=True)
class Slice(Part):
    cuts: list[Expr | Span]
    label: str


@dataclass(eq=False, slots=True)
class Companion(Part):
    """In a kernel's rule: the `grad`, `tangent` or `result` of an array or a bundle."""

    name: str


@dataclass(eq=False, slots=True)
class Detached(Part):
    """An array or a bundle through which no gradient flows."""


@dataclass(eq=False, slots=True)
class Unsqueezed(Part):
    """A view of an array with one more axis in front, of length 1."""


@dataclass(eq=False, slots=True)
class Whole(Part):
    """An array or a view whose extents are constants, as a fixed array."""


@dataclass(eq=False, slots=True)
class Call(Expr):
    callee: Instance
    arguments: list[Expr]


@dataclass(eq=False, slots=True)
class Closure(Expr):
    """A function as a value. Its body may use the variables around it."""

    instance: Instance


@dataclass(eq=False, slots=True)
class Unresolved(Expr):
    """A function's name as a value. `resolve` makes its closure, given the types of a use; the result may be None."""

    resolve: Callable[[Kind, tuple[Parameter, ...], ValueType | None], Expr]


@dataclass(eq=False, slots=True)
class Derivative(Expr):
    """`grad` or `jacobian` of a function."""

    name: str
    function: Expr


@dataclass(eq=False, slots=True)
class Invoke(Expr):
    """A call through a function value."""

    function: Expr
    arguments: list[Expr]


@dataclass(eq=False, slots=True)
class Differentiate(Expr):
    """In a kernel's rule: `k.grad(...)` or `k.jvp(...)`, which runs the `adjoint` or the `tangent` of a launch."""

    mode: str
    launch: Expr


@dataclass(eq=False, slots=True)
class Pullback(Expr):
    """A launch and then its adjoint. `arrays` are its input, its output, and their gradients."""

    launch: Expr
    arrays: list[Expr]


@dataclass(eq=False, slots=True)
class OnTarget(Expr):
    """In a program: whether it is running on this target."""

    target: str


@dataclass(eq=False, slots=True)
class Allocation(Expr):
    """A new array of zeros: a program's, or in scratch memory, a thread's."""

    name: str
    extents: list[Expr]


@dataclass(eq=False, slots=True)
class Duplicate(Expr):
    """A program's copy of an array or a bundle."""

    source: Expr


@dataclass(eq=False, slots=True)
class NewBundle(Expr):
    given: dict[str, Expr]
    """All of its values and bundles, and those of its arrays and dimensions that were given."""


@dataclass(eq=False, slots=True)
class Atomic(Expr):
    name: str
    target: Expr
    operands: list[Expr]


Exits = frozenset[str]
LEAVING: Exits = frozenset({"return", "yield"})
"""The exits that go past the loop around them."""
Pattern = Variable | list["Pattern"]


@dataclass(eq=False, slots=True)
class Statement:
    at: Position
    exits: Exits = field(default=frozenset(), kw_only=True)
    """Which of `break`, `continue`, `return` and `yield` may take control out of this statement."""
    ends: bool = field(default=False, kw_only=True)
    """Control never reaches whatever follows."""


@dataclass(eq=False, slots=True)
class Block(Statement):
    statements: list[Statement]


@dataclass(eq=False, slots=True)
class Declare(Statement):
    pattern: Pattern
    value: Expr
    is_unset: bool = False
    """In the standard library, `= _unset` leaves an array as garbage, where zeros would never be read."""


@dataclass(eq=False, slots=True)
class Assign(Statement):
    """The target may be an `Aggregate` tuple of targets."""

    target: Expr
    symbol: str
    value: Expr


@dataclass(eq=False, slots=True)
class Evaluate(Statement):
    value: Expr


@dataclass(eq=False, slots=True)
class If(Statement):
    arms: list[tuple[Expr, Block]]
    otherwise: Block


@dataclass(eq=False, slots=True)
class For(Statement):
    index: Variable
    start: Expr
    stop: Expr
    step: Expr | int
    unroll: bool | None
    body: Block
    checkpoints: int


@dataclass(eq=False, slots=True)
class Each(Statement):
    """A loop over an iterator."""

    pattern: Pattern
    source: Expr
    body: Block


@dataclass(eq=False, slots=True)
class Yield(Statement):
    """Counts as a possible exit, since the loop that consumes the value may end there."""

    value: Expr


@dataclass(eq=False, slots=True)
class While(Statement):
    condition: Expr
    body: Block
    checkpoints: int


@dataclass(eq=False, slots=True)
class Exit(Statement):
    keyword: str
    value: Expr | None


@dataclass(eq=False, slots=True)
class Assert(Statement):
    condition: Expr
    message: str


@dataclass(eq=False, slots=True)
class Print(Statement):
    items: list[Expr | str]


@dataclass(eq=False, slots=True)
class Copy(Statement):
    target: Expr
    source: Expr


@dataclass(eq=False, slots=True)
class Fill(Statement):
    """Sets each element of a program's array. With no value it clears the array, or one element."""

    target: Expr
    value: Expr | None


@dataclass(eq=False, slots=True)
class Launch(Statement):
    """A kernel with no name. The program works out its bounds."""

    attributes: frozenset[str]
    index: Type
    grid: list[tuple[Variable, Expr, Expr]]
    threads: list[tuple[Variable, Axis]]
    body: Block


@dataclass(eq=False, slots=True)
class Dispatch(Statement):
    """The body of a named kernel, as a program calls it."""

    kernel: Kernel
    parameters: list[Variable]


@dataclass(frozen=True)
class Extent:
    """One axis of a function's array parameter: it binds a dimension, or must equal an expression."""

    parameter: int
    axis: int
    meaning: Variable | Expr
    offset: int = 0
    """By how much the extent exceeds the dimension that it binds."""


@dataclass(frozen=True)
class Rule:
    """An `@adjoint` or `@tangent`. A function's takes the arguments and then derivatives, and returns derivatives."""

    instance: Instance
    returned: tuple[bool, ...]
    """For each part of its result, or for the whole if there is one entry: whether it is a derivative that is used."""


@dataclass(eq=False)
class Instance:
    """A function, an iterator or a kernel, checked for one choice of generics and argument types."""

    name: str
    at: Position
    parameters: list[Variable]
    extents: list[Extent]
    detached: list[bool]
    result: ValueType
    body: Block
    effects: dict[str, Position]
    """Where it first has each effect: `assert`, `print`, `group`, `tile`, `scratch` or `check`."""
    has_loops: bool
    size: int
    depth: int
    kind: Kind
    attributes: frozenset[str]
    has_rule: bool = False
    rules: dict[str, Rule] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    at: Position
    doc: str
    attributes: frozenset[str]
    generics: tuple[tuple[str, str], ...]
    index: Type
    parameters: Members
    inputs: dict[str, Variable]
    """The variable for each parameter and dimension."""
    grid: list[tuple[Variable, Axis]]
    threads: list[tuple[Variable, Axis]]
    body: Block | None
    """None for a program, whose `Instance` has its body."""


def in_memory(expr: Expr) -> bool:
    """Whether it is an array, or lies in one."""
    while isinstance(expr, Part) and not isinstance(expr.type, Array):
        expr = expr.base
    return isinstance(expr.type, Array)


def root(expr: Expr) -> Variable | None:
    """The variable that an expression is, or is a part of."""
    while isinstance(expr, Part):
        expr = expr.base
    return expr.variable if isinstance(expr, Read) else None
