"""The IR of programs: a kernel's scalars and control flow, with ops on whole arrays.

An array value refers to scalars on the device, so an array of structs is several values. The only constant array is
the *absent* one, used for an unwanted gradient. Its views are absent, it reads as zeros in a copy or a sum, and it
ignores writes.
A table is the host's own memory. It maps integers to values of any type, and gives zero or absent for any other key.

| Op           | Takes                   | Does                                                                |
| `new`        | extents                 | makes an array of garbage                                           |
| `index`      | array, index            | gives a view without `axis`                                         |
| `slice`      | array, start, length    | gives a view with part of `axis`                                    |
| `unsqueeze`  | array                   | gives a view with one more axis in front                            |
| `detached`   | array                   | gives a view through which no derivative flows                      |
| `extent`     | array                   | gives the length of `axis`                                          |
| `read`       | array with no axes      | waits for the device, and gives the scalar                          |
| `copy`       | target, source          | they may overlap                                                    |
| `add_to`     | target, source          | they may not                                                        |
| `clear`      | target                  | fills it with zeros                                                 |
| `cut`        | array                   | makes what it holds a constant to differentiation                   |
| `duplicate`  | arrays                  | gives a new copy of each                                            |
| `launch`     | arrays, scalars         | runs one of a kernel's programs                                     |
| `rule`       | arrays                  | runs its first block. The others stand for that block's derivatives |
| `derivative` | arrays, and derivatives | runs a derivative of its block                                      |
| `pullback`   | x, y, dx, dy, any others | runs its block, and then that block's adjoint from `dy` to `dx`    |
| `table`, `put`, `get`                  | make a table; take a table, a key and a value; take a table and key |

The blocks of `rule` and `derivative` use no array but their parameters. A rule's first block takes the op's arrays.
Each later block takes them as they were before the op, then as they are after it, and then their derivatives.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from kcc.diagnostics import Diagnostic, Position
from kcc.ir.builder import Builder, Operand
from kcc.ir.nodes import Block, Buffer, Op, Value, View, const
from kcc.ir.program import Entry, Signature
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import I64, Type

TABLE = Type("table", "table", 64)
VIEWS = frozenset({"index", "slice", "unsqueeze", "detached"})


@dataclass(frozen=True, eq=False, repr=False)
class ArrayType(Type):
    element: Type
    rank: int


@cache
def array_type(element: Type, rank: int) -> ArrayType:
    return ArrayType(f"{element}[{rank}]", "array", 64, element, rank)


@dataclass(frozen=True)
class Use:
    """What an op does with one of its arrays. `overwrites` is any write but an add."""

    reads: bool = False
    writes: bool = False
    overwrites: bool = False
    nograd: bool = False
    view: View | None = None
    """Which of a kernel's operands it is."""
    fills: bool = False
    """It writes every cell, and reads none first."""
    is_needed: bool = False
    """The op's adjoint reads what it held before."""
    is_active: bool = False
    """A derivative passes through it."""


@dataclass(frozen=True)
class Detail:
    name: str = ""
    """The name of a new array or of what a launch or a rule runs. For a `derivative`, its mode."""
    axis: int = 0
    callee: Entry | None = None
    kind: str = "forward"
    """Which of the callee's programs to run. It is `adjoint` for a `rule` made from a `pullback`."""
    uses: tuple[Use, ...] = ()
    """A launch's scalars come after these arrays: each dimension; for each axis of an `indexed` argument, whether it
    has an index array, and the extent under that; and the by-value arguments, in memory order."""
    modes: tuple[str, ...] = ()
    """What a rule's later blocks are: `adjoint` or `tangent`."""
    explicit: int = 0
    """How many of a rule's first arrays are explicit parameters. The rest are captured by kernels passed to it."""
    is_optional: bool = False
    """A `clear` of zeros that nothing will read. Analyses take it for a fill, and a script leaves it out."""
    nograd: bool = False
    order_dependent: bool = False
    is_active: bool = False
    """A derivative passes through the op, or through the array that it makes."""
    refusal: Diagnostic | None = None
    """Why the op has no correct derivative. It is raised only if one is taken."""


class HostOp(Op):
    __slots__ = ("detail",)
    detail: Detail

    @property
    def arrays(self) -> tuple[Value, ...]:
        return tuple(filter(is_array, self.args))

    @property
    def scalars(self) -> tuple[Value, ...]:
        return tuple(arg for arg in self.args if not is_array(arg))


@dataclass(frozen=True, eq=False)
class HostEntry:
    """A program as it was written. The body's parameters are the arguments' arrays, which `buffers` describe."""

    signature: Signature
    body: Block
    buffers: tuple[Buffer, ...]
    index: Type
    position: Position | None


def is_array(value: Value) -> bool:
    return value.type.kind == "array"


def type_of(array: Value) -> ArrayType:
    assert isinstance(array.type, ArrayType), array
    return array.type


def has_floats(value: Value) -> bool:
    return isinstance(value.type, ArrayType) and value.type.element.is_float


def derivative_type(array: Value) -> ArrayType:
    return array_type(type_of(array).element.computed, type_of(array).rank)


def absent(type: Type) -> Value:
    return const(type, 0)


def is_absent(array: Value) -> bool:
    return array is absent(array.type)


def views(array: Value) -> Iterator[HostOp]:
    """The ops that lead from its root to a view, last first."""
    while isinstance(op := array.op, HostOp) and op.code in VIEWS:
        yield op
        array = op.args[0]


def root(array: Value) -> Value:
    return next(reversed([op.args[0] for op in views(array)]), array)


def is_detached(array: Value) -> bool:
    return any(op.code == "detached" for op in views(array))


def emit(
    b: Builder,
    code: str,
    args: Sequence[Value],
    types: Sequence[Type] = (),
    detail: Detail = Detail(),
    blocks: Sequence[Block] = (),
) -> tuple[Value, ...]:
    op = HostOp(code, tuple(args), tuple(Value(type, detail.name) for type in types), tuple(blocks), b.position)
    op.detail = detail
    b.append(op)
    return op.results


def _wide(b: Builder, number: Operand) -> Value:
    return b.convert(number, I64) if isinstance(number, Value) else const(I64, number)


def new(b: Builder, element: Type, shape: Sequence[Operand], name: str, is_active: bool = False) -> Value:
    extents = [_wide(b, extent) for extent in shape]
    return emit(b, "new", extents, [array_type(element, len(shape))], Detail(name, is_active=is_active))[0]


def zeros(b: Builder, element: Type, shape: Sequence[Operand], name: str, is_active: bool = False) -> Value:
    emit(b, "clear", [array := new(b, element, shape, name, is_active)])
    return array


def duplicate(b: Builder, arrays: Sequence[Value]) -> tuple[Value, ...]:
    return emit(b, "duplicate", arrays, [array.type for array in arrays], Detail("copy")) if arrays else ()


def private(b: Builder, array: Value, shape: Sequence[Value], is_active: bool) -> Value:
    """A copy that may be written."""
    emit(b, "copy", [copy := new(b, type_of(array).element, shape, array.name, is_active), array])
    return copy


def rebuilt(b: Builder, array: Value, base: Value, scalar: Callable[[Value], Value]) -> Value:
    """Apply to `base` the view ops that lead from the root of `array` to `array`."""
    for op in reversed(list(views(array))):
        args = (base, *map(scalar, op.args[1:]))
        (base,) = b.reuse((op.code, op.detail.axis, args), lambda: (view(b, op.code, *args, axis=op.detail.axis),))  # noqa: B023
    return base


def shape_of(b: Builder, array: Value) -> list[Value]:
    return [emit(b, "extent", [array], [I64], Detail(axis=axis))[0] for axis in range(type_of(array).rank)]


def view(b: Builder, code: str, array: Value, *numbers: Operand, axis: int = 0) -> Value:
    type = array_type(type_of(array).element, type_of(array).rank - (code == "index") + (code == "unsqueeze"))
    if is_absent(array):
        return absent(type)
    return emit(b, code, [array, *(_wide(b, each) for each in numbers)], [type], Detail(array.name, axis))[0]


def table(b: Builder, name: str = "") -> Value:
    return emit(b, "table", (), [TABLE], Detail(name))[0]


def put(b: Builder, table: Value, key: Operand, value: Value) -> None:
    emit(b, "put", [table, _wide(b, key), value])


def get(b: Builder, table: Value, key: Operand, type: Type, name: str = "") -> Value:
    return emit(b, "get", [table, _wide(b, key)], [type], Detail(name))[0]


def free_arrays(*blocks: Block) -> list[Value]:
    """The arrays that the blocks use but do not define."""
    ops = [op for block in blocks for op in block.walk()]
    inner = (*blocks, *(block for op in ops for block in op.blocks))
    defined = {*(x for op in ops for x in op.results), *(x for block in inner for x in block.params)}
    used = (arg for op in ops for arg in op.args if is_array(arg) and not is_absent(arg))
    return [array for array in dict.fromkeys(used) if array not in defined]


class HostRewriter(Rewriter):
    def op(self, op: Op, args: Values) -> Values:
        return self.host(op, args) if isinstance(op, HostOp) else super().op(op, args)

    def host(self, op: HostOp, args: Values) -> Values:
        return self.like(op, args, op.detail)

    def like(self, op: HostOp, args: Values, detail: Detail) -> Values:
        position, blocks = self.b.position, [self.closed(block, block.params) for block in op.blocks]
        self.b.position = position
        return emit(self.b, op.code, args, [result.type for result in op.results], detail, blocks)

    def closed(self, block: Block, params: Values) -> Block:
        """A copy, with new parameters in place of these values."""
        fresh, outer = [Value(param.type, param.name) for param in params], dict(self.values)
        self.b.open()
        self.block(replace(block, params=tuple(params)), fresh)
        self.values = outer
        return Block(tuple(fresh), tuple(self.b.close().ops), ())
