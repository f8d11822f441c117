"""Finds when a run of neighbouring cells of a tile can move as one aligned piece of memory.

A run starts at a multiple of its length. Much depends on extents and addresses, so the answer is a test for the
kernel to make: that some scalars are multiples of the length, and that some arrays are aligned.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from kcc.analysis.tiles import SCALAR
from kcc.ir.nodes import Buffer, Const, Input, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS
from kcc.schedule.tiles.facts import Facts

Multiples = frozenset[tuple[Value, int]] | None
"""Pairs `(scalar, constant)` whose sums must be multiples of the run's length. None if no test would suffice."""

_ALWAYS: Multiples = frozenset()


def _all(parts: Iterable[Multiples]) -> Multiples:
    found = list(parts)
    return None if None in found else frozenset(each for part in found for each in part or ())


@dataclass
class Alignment:
    facts: Facts
    axis: int
    length: int
    adds: bool = False
    """Whether atomic adds can take a run at once."""
    multiples: set[tuple[Value, int]] = field(default_factory=set)
    buffers: dict[Buffer, None] = field(default_factory=dict)
    wide: set[Op] = field(default_factory=set)
    """The accesses that take a run at once, if the test holds."""
    _steady: dict[Value, Multiples] = field(default_factory=dict)

    def include(self, op: Op, needs: Multiples = _ALWAYS) -> None:
        """Extends the test with the conditions under which an op's accesses can be vectorised."""
        if op.code == "if" and (needs := _all((needs, self._is_steady(op.args[0])))) is not None:
            for inner in (inner for block in op.blocks for inner in block.ops):
                self.include(inner, needs)
        elif isinstance(op, MemoryOp) and op.indices and self._may_widen(op):
            *rows, last = op.indices
            if (needs := _all((needs, self._counts(last), *map(self._is_steady, rows)))) is not None:
                self.multiples |= needs
                self.buffers[op.buffer] = None
                self.wide.add(op)

    def _may_widen(self, op: MemoryOp) -> bool:
        is_add = op.code == "atomic_add" and self.adds and op.buffer.element.name == "f32"
        is_taken = op.code in ("load", "store") or (is_add and not self.facts.users[op.result])
        return is_taken and self.facts.moves_words(op) and self.length * op.buffer.element.size >= 4

    def is_steady(self, value: Value) -> bool:
        """Whether the value is the same in all the cells of a run, given that the test holds."""
        needs = self._is_steady(value)
        return needs is not None and needs <= self.multiples

    def _op(self, value: Value) -> Op | None:
        op = self.facts.definitions.ops.get(value)
        return op if op and (OPS[op.code].effect == "pure" or op.code == "tile_broadcast") else None

    def _is_steady(self, value: Value) -> Multiples:
        if self.facts.shapes.of(value)[self.axis] == 1:
            return _ALWAYS
        if value not in self._steady:
            op = self._op(value)
            self._steady[value] = self._is_steady_op(op) if op else None
        return self._steady[value]

    def _is_steady_op(self, op: Op) -> Multiples:
        options = [_all(map(self._is_steady, op.args[:1] if op.code == "assume" else op.args))]
        if op.code in ("lt", "le", "udiv", "floordiv") and op.args[0].type.is_integer:
            x, y = op.args
            options.append(_all((self._counts(x), self._is_steady(y), self._is_multiple(y, op.code == "le"))))
            if op.code in ("lt", "le"):
                options.append(_all((self._counts(y), self._is_steady(x), self._is_multiple(x, op.code == "lt"))))
        return next((each for each in options if each is not None), None)

    def _counts(self, value: Value) -> Multiples:
        """The test that a value is a multiple of the length at each run's start, and rises by one with each cell."""
        if isinstance(value, Input):
            return _ALWAYS if self.facts.shapes.of(value)[self.axis] > 1 else None
        if (op := self._op(value)) is None or not value.type.is_integer:
            return None
        if op.code in ("assume", "tile_broadcast") or (op.code == "convert" and value.type.bits >= 32):
            return self._counts(op.args[0])
        if op.code == "sub" and (division := self._divided(op)):
            return _all((self._counts(op.args[0]), self._is_steady(division[1]), self._is_multiple(division[1])))
        orders = [op.args, op.args[::-1]] if op.code == "add" else [op.args] * (op.code in ("sub", "mod", "urem"))
        options = (_all((self._counts(x), self._is_steady(y), self._is_multiple(y))) for x, y in orders)
        return next((each for each in options if each is not None), None)

    def _divided(self, op: Op) -> tuple[Value, ...]:
        """The operands of the division, if this is a remainder spelled `x - x / y * y`."""
        product = self._op(op.args[1])
        for factor in product.args if product and product.code == "mul" else ():
            quotient = self._op(factor)
            if quotient and quotient.code == "udiv" and quotient.args[0] is op.args[0]:
                return quotient.args if product and quotient.args[1] in product.args else ()
        return ()

    def _is_multiple(self, value: Value, plus: int = 0) -> Multiples:
        if isinstance(value, Const):
            return None if (int(value.value) + plus) % self.length else _ALWAYS
        op, loop = self._op(value), self.facts.definitions.owners.get(value)
        if isinstance(loop, LoopOp) and value not in loop.carried and loop.step % self.length == 0:
            return self._is_multiple(loop.args[0], plus)
        options: list[Multiples] = []
        if op and (op.code == "assume" or (op.code == "convert" and op.args[0].type.is_integer)):
            options.append(self._is_multiple(op.args[0], plus))
        elif op and op.code in ("add", "sub"):
            options.append(_all((self._is_multiple(op.args[0], plus), self._is_multiple(op.args[1]))))
        elif op and op.code == "mul" and not plus:
            options += map(self._is_multiple, op.args)
        if _ALWAYS in options:
            return _ALWAYS
        if self._can_test(value):
            return frozenset({(value, int(plus))})
        return next((each for each in options if each is not None), None)

    def _can_test(self, value: Value) -> bool:
        facts, op = self.facts, self.facts.definitions.ops.get(value)
        if facts.shapes.of(value) != SCALAR:
            return False
        if not (op := op or facts.definitions.owners.get(value)):
            return True
        if all(facts.shapes.control(outer) == SCALAR for outer, _ in facts.definitions.around[op]):
            return True
        return OPS[op.code].effect == "pure" and all(map(self._can_test, op.args))
