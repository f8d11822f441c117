"""The builder that lowering writes through: it knows how source types become IR types, and holds size to its limits.

An op on constants is folded even in a plain translation, since the language gives meaning to a constant exponent,
step or index, and a `const` is worked out by lowering it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

from kcc import limits
from kcc.diagnostics import Diagnostic, Position, error
from kcc.front.types import Members, Record
from kcc.ir.builder import Builder, Operand, Var
from kcc.ir.expr import Expr
from kcc.ir.fold import fold
from kcc.ir.nodes import Axis, Block, Buffer, Const, Function, MemoryOp, Op, Value, const
from kcc.ir.ops import OPS, apply
from kcc.ir.program import Bundle, Entry, Struct
from kcc.ir.types import F64, I32, Number, Type
from kcc.options import Options


@dataclass
class Build:
    """What all the kernels and functions of one build share."""

    options: Options
    has_errors: bool = False
    """The checker has found some, so it may have left a function's body unfinished."""
    warnings: list[Diagnostic] = field(default_factory=list)
    functions: dict[tuple[Hashable, bool], Function] = field(default_factory=dict)
    structs: dict[Record, Struct] = field(default_factory=dict)
    bundles: dict[Members, Bundle] = field(default_factory=dict)
    sizes: dict[Function, int] = field(default_factory=dict)
    entries: dict[Hashable, Entry] = field(default_factory=dict)
    """Each kernel is lowered once, however many programs launch it."""
    unnamed: dict[str, list[Position]] = field(default_factory=dict)
    """Where each program's kernels with no names are, which numbers them."""

    def stored(self, element: Type) -> Type:
        """The type that a scalar of the source has in memory."""
        return F64 if self.options.widen and element.is_float else element


class Emitter(Builder):
    is_host = False

    def __init__(self, build: Build, wraps: bool, folds_library: bool = False) -> None:
        super().__init__(simplify=False)
        self.build, self.wraps, self.checked = build, wraps, build.options.checked
        self.index, self.zeroes, self.tf32, self.has_tiles = I32, True, False, False
        self.group_shape: tuple[int, ...] = ()
        self.axes: list[tuple[Value, Axis]] | None = None
        """In a kernel, the index and the bounds of each axis of its grid and its group."""
        self.inputs: dict[Expr, Value] = {}
        self.size = 0
        self.prologue = Builder()
        """What must stand in the outermost block: shared buffers and tables of constants."""
        self.tables: dict[Hashable, Buffer] = {}
        self._folds_library = folds_library

    @classmethod
    def for_kernel(cls, build: Build, attributes: Collection[str]) -> Emitter:
        """The standard library marks `@_unchecked` what cannot leave its arrays. A debug build still checks that."""
        b = cls(build, wraps="nowrap" not in attributes)
        b.tf32 = "tf32" in attributes
        b.checked &= "_unchecked" not in attributes or build.options.debug
        return b

    def finish(self, params: Sequence[Value] = (), yields: Sequence[Value] = ()) -> Block:
        body = super().finish(params, yields)
        return Block(body.params, self.prologue.finish().ops + body.ops, body.yields)

    def literal(self, element: Type, number: Number) -> Value:
        stored = self.build.stored(element)
        rounded = stored.coerce(number)
        if stored.is_float and rounded != number and abs(rounded) in (0, math.inf):
            message = f"{number:g} rounds to {rounded:g} in {stored}"
            self.build.warnings.append(Diagnostic(message, self.position, "compute in a wider type", "warning"))
        return const(stored.computed, rounded)

    def op(self, code: str, *operands: Operand, type: Type | None = None) -> Value:
        values = [operand for operand in operands if isinstance(operand, Value)]
        if not all(isinstance(value, Const) for value in values) or (OPS[code].library and not self._folds_library):
            return super().op(code, *operands, type=type)
        self.grow(1)
        scratch = Builder()
        made = scratch.op(code, *operands, type=type)
        assert made.op is not None
        args = made.op.args
        numbers = [arg.value for arg in args if isinstance(arg, Const)]
        return fold(scratch, code, args, made.type) or const(made.type, apply(code, args[0].type, made.type, *numbers))

    def append(self, op: Op) -> None:
        self.grow(1)
        super().append(op)

    def grow(self, operations: int) -> None:
        self.size += operations
        if self.size > limits.OPERATIONS:
            raise error(
                f"inlined and unrolled, the code has more than the limit of {limits.OPERATIONS:,} operations",
                self.position,
                "use plain loops over arrays in place of `@unroll`, large matrices or repeated calls",
            )

    @property
    def depth(self) -> int:
        return len(self._frames) - 1

    @property
    def in_loop(self) -> bool:
        return any(frame.is_loop for frame in self._frames)

    def open(self, is_loop: bool = False) -> None:
        if self.depth >= limits.LOWERED_NESTING:
            raise error(
                f"branches and loops nest more than {limits.LOWERED_NESTING:,} deep, with calls inlined", self.position
            )
        super().open(is_loop)

    def outer_var(self, initial: Value, name: str, depth: int) -> Var:
        """A variable that has had this value since before the blocks below `depth` were opened."""
        var = Var(self, initial.type, name, depth)
        self._frames[depth].assigned[var] = initial
        return var

    def let_out(self) -> set[Op]:
        """Makes the innermost block's buffers and variables outlive it, and returns its ops."""
        outer, inner = self._frames[-2:]
        for var in inner.assigned:
            if var.depth == self.depth:
                var.depth -= 1
                outer.assigned[var] = const(var.type, 0)
        outer.ops += [op for op in inner.ops if isinstance(op, MemoryOp) and op.code == "declare"]
        inner.ops[:] = [op for op in inner.ops if op.code != "declare"]
        return set(inner.ops)


class HostEmitter(Emitter):
    """For a program. It shares equal ops, so that extents that are written alike are one value."""

    is_host = True

    def __init__(self, build: Build, dimensions: Collection[str]) -> None:
        super().__init__(build, wraps=True)
        self.simplify, self.dimensions = True, dimensions
        self.parameters: dict[Buffer, Value] = {}
        self.routine, self.is_nograd = "", False
        self.call_site: Position | None = None
        """Where the kernel or the program that is being inlined was called."""
        options = build.options
        self.modes = ["adjoint"] * (options.grad or options.second) + ["tangent"] * (options.forward or options.second)
        """The rules that a launch here may need."""
        self.rules: list[Hashable] = []
        """The rules that are being lowered."""
        self.numbers: dict[Value, int] = {}
        """The arrays that ops have given, in order."""

    def __setattr__(self, name: str, value: object) -> None:
        """Ignore positions in the standard library, so that its ops keep the position of the user's call."""
        if not (name == "position" and isinstance(value, Position) and value.source.name.startswith("std/")):
            super().__setattr__(name, value)

    def append(self, op: Op) -> None:
        super().append(op)
        self.numbers.update((result, len(self.numbers)) for result in op.results if result.type.kind == "array")
