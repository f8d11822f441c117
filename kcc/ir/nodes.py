"""The IR's nodes: scalar values, buffers, ops, blocks, functions and kernels.

Control flow is structured: `if`, `for` and `loop` own blocks, and nothing jumps. A value is visible in the rest of its
block and in the blocks nested there. Constants and inputs belong to no block, and are visible everywhere.

Passes never change a node once it is built, apart from a value's `name`; they build a new body with `Rewriter`.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from math import prod
from typing import Literal, Self

from kcc.diagnostics import Position
from kcc.ir.expr import Expr, combine, product
from kcc.ir.remarks import Remark
from kcc.ir.types import I32, Number, Type
from kcc.target import Precision


class Value:
    """An op's result or a block's parameter. `name` is a hint from the source, and need not be unique."""

    __slots__ = ("name", "op", "type")

    def __init__(self, type: Type, name: str = "") -> None:
        self.type = type
        self.name = name
        self.op: Op | None = None

    def __repr__(self) -> str:
        return f"<{self.name or (self.op.code if self.op else 'parameter')}: {self.type}>"


class Const(Value):
    """Made by `const`, so equal constants are the same object."""

    __slots__ = ("bits", "value")

    def __init__(self, type: Type, bits: int) -> None:
        super().__init__(type)
        self.bits = bits
        self.value = type.from_bits(bits)

    def __repr__(self) -> str:
        return f"<{self.value}: {self.type}>"


@cache
def const_from_bits(type: Type, bits: int) -> Const:
    return Const(type, bits)


def const(type: Type, number: Number) -> Const:
    return const_from_bits(type, type.to_bits(type.coerce(number)))


InputKind = Literal[
    "launch", "target", "grid", "thread", "row", "column", "start", "count", "group_id", "subgroup", "field", "local_id"
]


class Input(Value):
    """A value that the launch supplies. Made by `input_value`, so equal inputs are the same object.

    | kind       | key         | meaning                                                    |
    | `launch`   | expression  | a launch expression                                        |
    | `grid`     | axis        | the index along a grid axis, between the axis's bounds     |
    | `thread`   | axis        | the index along a `threads` axis                           |
    | `row`      | extent      | in a tile of so many rows: each cell's row, an `i32`       |
    | `column`   | extent      | likewise, each cell's column                               |
    | `target`   | its name    | in a program: whether it runs on that target               |
    | `start`    | axis        | after scheduling: the first index of the box of the grid   |
    | `count`    | axis        | after scheduling: the length of that box, a `u32`          |
    | `group_id` | 0           | after scheduling: the hardware group, a `u32`              |
    | `subgroup` | 0           | after scheduling: its size, an `i32` that is 8, 16 or 32   |
    | `field`    | byte offset | after legalising: a field of the argument block            |
    | `local_id` | 0           | after legalising: the thread's number in its group, a `u32` |
    """

    __slots__ = ("key", "kind")

    def __init__(self, type: Type, kind: InputKind, key: Expr) -> None:
        super().__init__(type)
        self.kind = kind
        self.key = key

    def __repr__(self) -> str:
        return f"<{self.kind} {self.key}: {self.type}>"

    @property
    def number(self) -> int:
        """The key, for every kind but `launch` and `target`, whose keys are not integers."""
        assert isinstance(self.key, int)
        return self.key


@cache
def input_value(type: Type, kind: InputKind, key: Expr, /) -> Input:
    return Input(type, kind, key)


def launch_value(type: Type, expr: Expr) -> Value:
    return const(type, expr) if isinstance(expr, int) else input_value(type, "launch", expr)


def tile_index(axis: int, extent: int) -> Value:
    """Each cell's place along an axis of a tile."""
    return input_value(I32, "column" if axis else "row", extent) if extent > 1 else const(I32, 0)


def launch_expr(value: Value) -> Expr | None:
    """An integer as a launch expression, if it is fixed for the whole launch."""
    if isinstance(value, Const):
        return int(value.value)
    return value.key if isinstance(value, Input) and value.kind == "launch" else None


Role = Literal["value", "grad", "tangent", "grad_tangent", "index", "scratch"]


@dataclass(frozen=True)
class View:
    """Which memory of the launch a global buffer is: an argument, one of its companions, or scratch."""

    array: str
    role: Role = "value"
    field: tuple[str, ...] = ()
    """The path to a scalar, vector, matrix or fixed-array member, in an array of structs."""
    axis: int = 0
    """The axis that an `index` array serves."""


Space = Literal["global", "shared", "local"]


@dataclass(frozen=True, eq=False)
class Buffer:
    """An array of scalars. A `vec3[n]` has shape `(n, 3)`; an array of structs is one buffer for each member.

    A buffer that is written overlaps no other. Shared and local buffers have constant shapes, and live from their
    `declare` to the end of its block.
    """

    name: str
    element: Type
    shape: tuple[Expr, ...]
    space: Space
    view: View | None = None
    packed: int = 0
    """How many last axes of a global buffer are contiguous, with constant extents. The launch gives other strides."""
    wraps: bool = False
    """A negative index counts from the end."""
    guarded: bool = False
    """An access out of range touches nothing, and gives zero. Without this, every index must be in range."""
    base: Buffer | None = None
    """After scheduling: the contiguous global buffer whose cells this one lays along one axis."""
    flat: Buffer | None = None
    """While the passes view a buffer of one axis as a matrix: that buffer."""

    @property
    def is_scratch(self) -> bool:
        return self.view is not None and self.view.role == "scratch"

    @property
    def cells(self) -> int:
        """The size of a buffer whose shape is constant."""
        return prod(self.constant_shape)

    @property
    def constant_shape(self) -> tuple[int, ...]:
        extents = tuple(extent for extent in self.shape if isinstance(extent, int))
        assert len(extents) == len(self.shape), self
        return extents


def scratch_buffer(name: str, element: Type, shape: tuple[Expr, ...]) -> Buffer:
    """Global memory that lasts for one launch. Its name is made unique when the program is finished."""
    return Buffer(name, element, shape, "global", View(name, "scratch"))


SiteKind = Literal["index", "assert", "print", "warning", "race", "loop_limit", "extent"]


@dataclass(frozen=True)
class Site:
    """A place that can report to the host."""

    kind: SiteKind
    position: Position | None
    text: tuple[str, ...] = ()
    """The array's name; an assertion's message; or for `print` and `extent`, the text around the values."""
    wraps: bool = False
    """For `check`: a negative index counts from the end."""


class Op:
    """One instruction. `kcc.ir.ops` says what each code means; subclasses add what some codes need."""

    __slots__ = ("args", "blocks", "code", "position", "results")

    def __init__(
        self,
        code: str,
        args: tuple[Value, ...],
        results: tuple[Value, ...] = (),
        blocks: tuple[Block, ...] = (),
        position: Position | None = None,
    ) -> None:
        self.code = code
        self.args = args
        self.results = results
        self.blocks = blocks
        self.position = position
        for result in results:
            result.op = self

    def __repr__(self) -> str:
        return f"<op {self.code}>"

    @property
    def result(self) -> Value:
        return self.results[0]

    def with_blocks(self, blocks: tuple[Block, ...]) -> Self:
        """A copy that defines the same values."""
        clone = copy(self)
        clone.blocks = blocks
        return clone


class MemoryOp(Op):
    """An access, whose arguments are one index for each axis and then its operands; or `declare` or `bind`."""

    __slots__ = ("buffer",)
    buffer: Buffer

    @property
    def indices(self) -> tuple[Value, ...]:
        return self.args[: len(self.buffer.shape)]

    @property
    def operands(self) -> tuple[Value, ...]:
        return self.args[len(self.buffer.shape) :]


class ReportOp(Op):
    __slots__ = ("site",)
    site: Site


class CallOp(Op):
    __slots__ = ("callee",)
    callee: Function


class TileOp(Op):
    """An op that relates the cells of a tile, or an instruction of a matrix unit."""

    __slots__ = ("precision", "sizes")
    sizes: tuple[int, ...]
    precision: Precision


class LoopOp(Op):
    """`for` or `loop`. The body yields whether to go on, then the next carried values, and the last are the results.

    `for start, stop, carried...` gives its body the index, then the carried values. The index moves by the constant
    `step` while it is short of `stop`, and never wraps. `loop carried...` runs its body at least once.
    """

    __slots__ = ("checkpoints", "step", "unroll")
    step: int
    unroll: bool | None
    """Whether it must be unrolled, or must not be. None leaves that to the optimiser."""
    checkpoints: int
    """The most that its adjoint may keep, or 0 to leave that to the compiler."""

    @property
    def counted(self) -> bool:
        return self.code == "for"

    @property
    def body(self) -> Block:
        return self.blocks[0]

    @property
    def bounds(self) -> tuple[Value, ...]:
        return self.args[:2] if self.counted else ()

    @property
    def initial(self) -> tuple[Value, ...]:
        return self.args[2:] if self.counted else self.args

    @property
    def carried(self) -> tuple[Value, ...]:
        return self.body.params[1:] if self.counted else self.body.params

    @property
    def go(self) -> Value:
        return self.body.yields[0]

    @property
    def following(self) -> tuple[Value, ...]:
        return self.body.yields[1:]


@dataclass(frozen=True, eq=False)
class Block:
    params: tuple[Value, ...]
    ops: tuple[Op, ...]
    yields: tuple[Value, ...]

    def walk(self) -> Iterator[Op]:
        """Every op here and in nested blocks, in program order, each before the ops inside it."""
        pending = list(reversed(self.ops))
        while pending:
            op = pending.pop()
            yield op
            for block in reversed(op.blocks):
                pending.extend(reversed(block.ops))

    def uses(self) -> Iterator[Value]:
        """Every use of a value here and in nested blocks."""
        for op in self.walk():
            yield from op.args
            for block in op.blocks:
                yield from block.yields
        yield from self.yields

    def buffers(self) -> list[Buffer]:
        return list(dict.fromkeys(op.buffer for op in self.walk() if isinstance(op, MemoryOp)))


@dataclass(eq=False)
class Function:
    """A pure function of scalars, whose body uses no input and only local buffers. Its results are the body's yields.

    A call is inlined before differentiation unless the function has a rule of its own. `adjoint` takes the arguments
    and then a gradient for each float result, and returns one for each float argument. `tangent` takes the arguments
    and then a tangent for each float argument, and returns one for each float result. A rule may call its function.
    """

    name: str
    body: Block
    position: Position | None = None
    adjoint: Function | None = field(default=None, repr=False)
    tangent: Function | None = field(default=None, repr=False)

    @property
    def has_rule(self) -> bool:
        return self.adjoint is not None or self.tangent is not None


@dataclass(frozen=True)
class Axis:
    name: str
    start: Expr
    stop: Expr

    @property
    def length(self) -> Expr:
        return combine("max", combine("-", self.stop, self.start), 0)


@dataclass(frozen=True, eq=False)
class Kernel:
    """A body that runs once for each point of `grid`, and at each point once for each point of `threads`."""

    name: str
    grid: tuple[Axis, ...]
    threads: tuple[Axis, ...]
    """Each runs from 0 to a constant."""
    index: Type
    """The type of dimensions and of grid and thread indices: `i32`, or `i64` under `@wide`."""
    body: Block
    dimensions: frozenset[str] = frozenset()
    """The launch names that are array extents, and so never negative."""
    fast: bool = False
    position: Position | None = None
    has_rare_path: bool = False
    """Its heaviest code seldom runs, and should not decide how many registers a thread gets."""
    is_corner_case: bool = False
    """Hardly any launch gives it points, so it is neither tuned nor explained."""
    reorder: bool = False
    """The source's own sums may be taken in any order. Sums of derivatives always may."""
    units: Literal["none", "half", "tf32"] = "none"
    """Which of the source's sums of floats matrix units may take: those of `f16` and `bf16`, or of `f32` too."""
    has_tiles: bool = False
    """A group runs each point. A value that depends on a `row` or a `column` is a tile, with a number in each cell."""
    remarks: tuple[Remark, ...] = ()
    group_points: int = 0
    """After scheduling, the body finds its own points, and runs in one group of `threads` for each so many of them."""

    @property
    def points(self) -> Expr:
        return product(axis.length for axis in self.grid)

    @property
    def group_shape(self) -> tuple[int, ...]:
        return tuple(axis.stop for axis in self.threads if isinstance(axis.stop, int))

    @property
    def group_size(self) -> int:
        return prod(self.group_shape)
