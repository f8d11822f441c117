"""Tile lowering common to all targets: the group runs scalar control flow together, and tiles are computed lazily."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from kcc.analysis.effects import effects
from kcc.analysis.tiles import SCALAR
from kcc.ir.builder import Builder, Loop
from kcc.ir.nodes import LoopOp, MemoryOp, Op, TileOp, Value, const
from kcc.ir.ops import TILE_COMBINES
from kcc.ir.rewrite import Rewriter
from kcc.schedule.tiles.cells import Cell, Cells
from kcc.schedule.tiles.facts import Facts


class Variable(Protocol):
    """Carries a value round a loop, or out of a branch."""

    def prepare(self, source: Value) -> Callable[[], None]:
        """Computes a value, and gives the action that assigns it."""

    def bind(self, target: Value) -> None:
        """Maps `target` to the variable's current value."""


class _Scalar:
    def __init__(self, lowering: Lowering, like: Value) -> None:
        self._lowering, self._variable = lowering, lowering.b.var(const(like.type, 0), like.name)

    def prepare(self, source: Value) -> Callable[[], None]:
        value = self._lowering.value(source)
        return lambda: self._variable.set(value)

    def bind(self, target: Value) -> None:
        self._lowering.values[target] = self._variable.get()


def assign_all(variables: Sequence[Variable], sources: Sequence[Value]) -> None:
    for commit in [variable.prepare(source) for variable, source in zip(variables, sources, strict=True)]:
        commit()


def bind_all(variables: Sequence[Variable], targets: Sequence[Value]) -> None:
    for variable, target in zip(variables, targets, strict=True):
        variable.bind(target)


class Lowering(Rewriter, ABC):
    def __init__(self, facts: Facts) -> None:
        super().__init__(Builder(simplify=True))
        self.facts, self.shapes = facts, facts.shapes
        self.cells = Cells(self.b, facts, self.values, self.buffers, self.held)

    @abstractmethod
    def held(self, value: Value, cell: Cell) -> Value | None: ...

    @abstractmethod
    def tile_variable(self, like: Value) -> Variable: ...

    @abstractmethod
    def wait(self, op: Op) -> None:
        """Handles a lazy op on tiles: either runs it now, or defers it until its cells are asked for."""

    @abstractmethod
    def each_cell(self, op: Op) -> None:
        """Runs an op now, once for each cell."""

    @abstractmethod
    def local(self, op: MemoryOp) -> None:
        """Lowers an op on a local array of tiles."""

    @abstractmethod
    def reduce(self, op: TileOp) -> None: ...

    @abstractmethod
    def transpose(self, op: TileOp) -> None: ...

    @abstractmethod
    def product(self, op: TileOp) -> None: ...

    def barrier(self) -> None:
        self.b.barrier()

    def visit(self, op: Op) -> None:
        facts, is_scalar = self.facts, self.facts.shape(op) == SCALAR
        self.b.position = op.position or self.b.position
        if isinstance(op, MemoryOp) and op.buffer.space == "local":
            super().visit(op) if self.shapes.of(op.buffer) == SCALAR else self.local(op)
        elif facts.is_lazy(op) and is_scalar:
            self.values.update((result, self.cells.of(result, Cell())) for result in op.results)
        elif facts.is_lazy(op):
            self.wait(op)
        elif isinstance(op, TileOp):
            by = self.reduce if op.code in TILE_COMBINES else self.product if op.args[1:] else self.transpose
            by(op)
        elif op.blocks and self.shapes.control(op) == SCALAR:
            self.together(op) if isinstance(op, LoopOp) else self._branch(op)
        elif op.code in ("check", "fault") and is_scalar:
            super().visit(op)
        else:
            touched = effects(op)
            if not facts.contended.isdisjoint((*touched.reads, *touched.writes)):
                self.barrier()
            super().visit(op) if is_scalar and op.code == "load" else self.each_cell(op)

    def variable(self, like: Value) -> Variable:
        return _Scalar(self, like) if self.shapes.of(like) == SCALAR else self.tile_variable(like)

    def _branch(self, op: Op) -> None:
        results = [self.variable(result) for result in op.results]
        with self.b.when(self.value(op.args[0])) as branch:
            for arm in op.blocks:
                if arm is op.blocks[1]:
                    branch.otherwise()
                self.block(arm)
                assign_all(results, arm.yields)
        bind_all(results, op.results)

    def together(self, op: LoopOp) -> None:
        with self.looping(op, [self.variable(param) for param in op.carried]):
            self.iterate(op)

    @contextmanager
    def looping(self, op: LoopOp, state: Sequence[Variable]) -> Iterator[Loop]:
        b = self.b
        assign_all(state, op.initial)
        bounds = [self.value(bound) for bound in op.bounds]
        with b.counted(bounds[0], bounds[1], op.step, op.body.params[0].name) if bounds else b.repeat() as loop:
            self.values.update(dict.fromkeys(op.body.params[: op.counted], loop.index))
            bind_all(state, op.carried)
            yield loop
            loop.go = self.value(op.go)
            assign_all(state, op.following)
        bind_all(state, op.results)

    def iterate(self, op: LoopOp) -> None:
        for inner in op.body.ops:
            self.visit(inner)
