"""Builds IR in program order, with assignable variables that become SSA as the code is written.

    total = b.var(const(F32, 0), "total")
    with b.counted(zero, n) as loop:
        with b.when(b.lt(loop.index, 3)):
            total.set(b.add(total.get(), b.load(x, [loop.index])))
    b.store(y, [], total.get())

A Python number may stand for a constant wherever another operand gives its type. With `simplify`, each pure op is
folded, and reused if an equal one is in scope.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from kcc.diagnostics import CompileError, Position
from kcc.ir.fold import fold
from kcc.ir.nodes import (
    Block,
    Buffer,
    CallOp,
    Const,
    Function,
    LoopOp,
    MemoryOp,
    Op,
    ReportOp,
    Site,
    TileOp,
    Value,
    const,
)
from kcc.ir.ops import OPS
from kcc.ir.types import BOOL, I32, U32, U64, Number, Type
from kcc.target import Precision

Operand = Value | Number
TRUE: Value = const(BOOL, True)
FALSE: Value = const(BOOL, False)


class Var:
    """A scalar that can be assigned, in the block where it was made and in any block nested there."""

    __slots__ = ("builder", "depth", "name", "type")

    def __init__(self, builder: Builder, type: Type, name: str, depth: int) -> None:
        self.builder, self.type, self.name, self.depth = builder, type, name, depth

    def get(self) -> Value:
        return self.builder.read(self)

    def set(self, value: Operand) -> None:
        self.builder.write(self, value if isinstance(value, Value) else const(self.type, value))


@dataclass(slots=True)
class _Frame:
    """A block under construction."""

    is_loop: bool = False
    ops: list[Op] = field(default_factory=list)
    assigned: dict[Var, Value] = field(default_factory=dict)
    carried: dict[Var, Value] = field(default_factory=dict)
    """The loop's parameter for each outer variable that its body has read."""
    reusable: list[Hashable] = field(default_factory=list)


@dataclass(slots=True)
class Loop:
    """The loop being built. Its body sets `go` to say whether another iteration may follow."""

    index: Value
    go: Value = TRUE
    checkpoints: int = 0


class Branch:
    """The `if` being built. Code goes into its first arm until `otherwise` is called."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.first: _Frame | None = None

    def otherwise(self) -> None:
        self.first = self._builder.close()
        self._builder.open()


class Builder:
    def __init__(self, simplify: bool = False) -> None:
        self.simplify = simplify
        self.position: Position | None = None
        self._frames = [_Frame()]
        self._reusable: dict[Hashable, tuple[Value, ...]] = {}

    def finish(self, params: Sequence[Value] = (), yields: Sequence[Value] = ()) -> Block:
        (frame,) = self._frames
        return Block(tuple(params), tuple(frame.ops), tuple(yields))

    def append(self, op: Op) -> None:
        self._frames[-1].ops.append(op)

    # Arithmetic

    def op(self, code: str, *operands: Operand, type: Type | None = None) -> Value:
        """A pure op. `type` is the result's, for the ops whose row does not say."""
        typed = operands[1:] if code == "select" else operands
        common = next((operand.type for operand in typed if isinstance(operand, Value)), type)
        assert common is not None, code
        args = tuple([operand if isinstance(operand, Value) else const(common, operand) for operand in operands])
        info = OPS[code]
        result_type = info.result if isinstance(info.result, Type) else type or common
        if not self.simplify:
            return self.compute(code, args, result_type)
        if info.commutes and (isinstance(args[0], Const) or (code, result_type, args[::-1]) in self._reusable):
            args = args[::-1]
        return self.reuse(
            (code, result_type, args),
            lambda: (fold(self, code, args, result_type) or self.compute(code, args, result_type),),
        )[0]

    def compute(self, code: str, args: tuple[Value, ...], type: Type) -> Value:
        """Append a pure op that nothing simpler could stand for."""
        op = Op(code, args, (Value(type),), (), self.position)
        self.append(op)
        return op.result

    def reuse(self, key: Hashable, make: Callable[[], tuple[Value, ...]]) -> tuple[Value, ...]:
        """The result of `make()`, cached under `key` while the current block is open, if `simplify` is on."""
        if not self.simplify:
            return make()
        if (known := self._reusable.get(key)) is None:
            known = self._reusable[key] = make()
            self._frames[-1].reusable.append(key)
        return known

    def constant(self, like: Value, number: Number) -> Value:
        return const(like.type, number)

    def add(self, x: Operand, y: Operand) -> Value:
        return self.op("add", x, y)

    def sub(self, x: Operand, y: Operand) -> Value:
        return self.op("sub", x, y)

    def mul(self, x: Operand, y: Operand) -> Value:
        return self.op("mul", x, y)

    def div(self, x: Operand, y: Operand) -> Value:
        return self.op("div", x, y)

    def neg(self, x: Value) -> Value:
        return self.op("neg", x)

    def eq(self, x: Operand, y: Operand) -> Value:
        return self.op("eq", x, y)

    def ne(self, x: Operand, y: Operand) -> Value:
        return self.op("ne", x, y)

    def lt(self, x: Operand, y: Operand) -> Value:
        return self.op("lt", x, y)

    def le(self, x: Operand, y: Operand) -> Value:
        return self.op("le", x, y)

    def and_(self, x: Operand, y: Operand) -> Value:
        return self.op("and", x, y)

    def or_(self, x: Operand, y: Operand) -> Value:
        return self.op("or", x, y)

    def not_(self, x: Value) -> Value:
        return self.op("not", x)

    def select(self, condition: Value, x: Operand, y: Operand) -> Value:
        return self.op("select", condition, x, y)

    def convert(self, x: Value, type: Type) -> Value:
        """The language's conversion between any two SSA types."""
        if x.type is type:
            return x
        return self.op("saturate" if x.type.is_float and type.is_integer else "convert", x, type=type)

    def bitcast(self, x: Value, type: Type) -> Value:
        return x if x.type is type else self.op("bitcast", x, type=type)

    # Memory and other effects

    def access(self, code: str, buffer: Buffer, indices: Sequence[Operand], *operands: Operand) -> MemoryOp:
        """Any op on a buffer. Each index is an `i32` or an `i64`."""
        type = buffer.element.computed
        args = [index if isinstance(index, Value) else const(I32, index) for index in indices]
        args += [operand if isinstance(operand, Value) else const(type, operand) for operand in operands]
        types = [type] * (OPS[code].result != "none")
        if code == "address":
            types = [U64 if buffer.space == "global" else U32]
        elif code == "load_words" and isinstance(count := args[-1], Const):
            types = [U32] * -(-int(count.value) * buffer.element.size // 4)
        op = MemoryOp(code, tuple(args), tuple(map(Value, types)), (), self.position)
        op.buffer = buffer
        self.append(op)
        return op

    def load(self, buffer: Buffer, indices: Sequence[Operand]) -> Value:
        return self.access("load", buffer, indices).result

    def store(self, buffer: Buffer, indices: Sequence[Operand], value: Operand) -> None:
        self.access("store", buffer, indices, value)

    def atomic(self, code: str, buffer: Buffer, indices: Sequence[Operand], *operands: Operand) -> Value:
        return self.access(code, buffer, indices, *operands).result

    def declare(self, buffer: Buffer) -> Buffer:
        self.access("declare", buffer, ())
        return buffer

    def report(self, code: str, site: Site, values: Sequence[Value] = ()) -> None:
        def make() -> tuple[Value, ...]:
            op = ReportOp(code, tuple(values), position=site.position)
            op.site = site
            self.append(op)
            return ()

        # Only the first report is kept, so a check that repeats one in scope could never be seen.
        self.reuse((code, site.wraps, tuple(values)), make) if code == "check" else make()

    def barrier(self) -> None:
        if not (self.simplify and (ops := self._frames[-1].ops) and ops[-1].code == "barrier"):
            self.append(Op("barrier", (), position=self.position))

    def group(self, code: str, value: Value, *source: Value) -> Value:
        op = Op(code, (value, *source), (Value(value.type),), (), self.position)
        self.append(op)
        return op.result

    def tile(
        self,
        code: str,
        args: Sequence[Value] = (),
        sizes: Sequence[int] = (),
        precision: Precision = "full",
        results: Sequence[Type] | None = None,
    ) -> tuple[Value, ...]:
        """Any `TileOp`. Unless told otherwise, it has one result of its first operand's type, if it has an operand."""
        if code in ("tile_broadcast", "tile_transpose") and isinstance(args[0], Const):
            return (args[0],)
        types = [arg.type for arg in args[:1]] if results is None else results
        op = TileOp(code, tuple(args), tuple(map(Value, types)), (), self.position)
        op.sizes, op.precision = tuple(sizes), precision
        self.append(op)
        return op.results

    def call(self, callee: Function, args: Sequence[Value]) -> tuple[Value, ...]:
        def make() -> tuple[Value, ...]:
            op = CallOp(
                "call", tuple(args), tuple(Value(value.type) for value in callee.body.yields), (), self.position
            )
            op.callee = callee
            self.append(op)
            return op.results

        return self.reuse((callee, tuple(args)), make)

    # Variables

    def var(self, initial: Value, name: str = "") -> Var:
        var = Var(self, initial.type, name, len(self._frames) - 1)
        self.write(var, initial)
        return var

    def write(self, var: Var, value: Value) -> None:
        assert value.type is var.type, (var.name, var.type, value)
        if value.op and not value.name:
            value.name = var.name
        self._frames[-1].assigned[var] = value

    def read(self, var: Var) -> Value:
        for frame in reversed(self._frames):
            if value := frame.assigned.get(var):
                return value
            if frame.is_loop:
                return frame.carried.get(var) or frame.carried.setdefault(var, Value(var.type, var.name))
        raise AssertionError(f"variable {var.name!r} is out of scope")

    # Control flow

    def open(self, is_loop: bool = False) -> None:
        self._frames.append(_Frame(is_loop))

    def close(self) -> _Frame:
        frame = self._frames.pop()
        for key in frame.reusable:
            self._reusable.pop(key, None)
        return frame

    def _outer(self, *frames: _Frame) -> list[Var]:
        """The variables that closed frames assigned, and that are still in scope."""
        depth = len(self._frames)
        return list(dict.fromkeys(var for frame in frames for var in frame.assigned if var.depth < depth))

    @contextmanager
    def when(self, condition: Value) -> Iterator[Branch]:
        position, branch = self.position, Branch(self)
        self.open()
        try:
            yield branch
        finally:
            last = self.close()
        arms = (branch.first, last) if branch.first else (last, _Frame())
        merged: dict[tuple[Value, ...], Value] = {}
        for var in self._outer(*arms):
            pair = tuple(arm.assigned.get(var) or self.read(var) for arm in arms)
            if pair[0] is pair[1]:
                self.write(var, pair[0])
            elif self.simplify and not arms[0].ops and not arms[1].ops:
                self.write(var, self.select(condition, *pair))
            else:
                self.write(var, merged.setdefault(pair, Value(var.type, var.name)))
        if merged or arms[0].ops or arms[1].ops:
            blocks = tuple(Block((), tuple(arm.ops), tuple(pair[k] for pair in merged)) for k, arm in enumerate(arms))
            self.append(Op("if", (condition,), tuple(merged.values()), blocks, position))

    @contextmanager
    def apart(self, refusal: CompileError) -> Iterator[list[Op]]:
        """Collects the ops, in place of emitting them. They may read the variables around them, but assign none."""
        ops: list[Op] = []
        self.open()
        try:
            yield ops
        finally:
            frame = self.close()
        if self._outer(frame):
            raise refusal
        ops += frame.ops

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        """As `when`, but with no branch if the condition always holds."""
        with nullcontext() if condition is TRUE else self.when(condition):
            yield

    @contextmanager
    def counted(
        self, start: Operand, stop: Operand, step: int = 1, name: str = "", unroll: bool | None = None
    ) -> Iterator[Loop]:
        """A `for` loop. Its index has the type of its bounds, which is `i32` if both are Python numbers."""
        bounds = self.bounds(start, stop)
        with self._loop(Loop(Value(bounds[0].type, name)), bounds, step, unroll) as loop:
            yield loop

    def bounds(self, *bounds: Operand) -> tuple[Value, ...]:
        type = next((bound.type for bound in bounds if isinstance(bound, Value)), I32)
        return tuple(bound if isinstance(bound, Value) else const(type, bound) for bound in bounds)

    @contextmanager
    def repeat(self, unroll: bool | None = None) -> Iterator[Loop]:
        """A `loop`: its body runs, and runs again while it leaves `go` true. It has no index."""
        with self._loop(Loop(const(I32, 0)), (), 0, unroll) as loop:
            yield loop

    @contextmanager
    def _loop(self, loop: Loop, bounds: tuple[Value, ...], step: int, unroll: bool | None) -> Iterator[Loop]:
        position = self.position
        self.open(is_loop=True)
        try:
            yield loop
        finally:
            frame = self.close()
        changing = [var for var in self._outer(frame) if frame.assigned[var] is not frame.carried.get(var)]
        params = [frame.carried.pop(var, Value(var.type, var.name)) for var in changing]
        yields = (loop.go, *(frame.assigned[var] for var in changing))
        body = Block((*[loop.index][: len(bounds)], *params), tuple(frame.ops), yields)
        if frame.carried:
            body = _substitute(body, {param: self.read(var) for var, param in frame.carried.items()})
        results = tuple(Value(var.type, var.name) for var in changing)
        op = LoopOp("for" if bounds else "loop", (*bounds, *map(self.read, changing)), results, (body,), position)
        op.step, op.unroll, op.checkpoints = step, unroll, loop.checkpoints
        self.append(op)
        for var, result in zip(changing, results, strict=True):
            self.write(var, result)


def _substitute(block: Block, values: dict[Value, Value]) -> Block:
    """Replaces the parameters of variables that a loop only read. It mutates the ops, which are not shared yet."""
    for op in block.ops:
        op.args = tuple([values.get(arg, arg) for arg in op.args])
        if op.blocks:
            op.blocks = tuple(_substitute(inner, values) for inner in op.blocks)
    return Block(block.params, block.ops, tuple(values.get(value, value) for value in block.yields))
