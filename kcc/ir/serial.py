"""The IR as flat JSON, which is how it goes to another process, and what the cache's keys are made from.

Every field of every node is written, so two kernels with the same text compile to the same code. Positions are only
numbered, in order of first use: moving a kernel, or editing a comment, leaves its text as it was.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from kcc.diagnostics import Diagnostic, Position, Source
from kcc.ir import nodes, program, remarks
from kcc.ir.nodes import Block, Const, Input, Op, Value, const_from_bits, input_value
from kcc.ir.types import TYPES, Type

_RECORDS: dict[str, Any] = {
    name: item
    for module in (nodes, program, remarks)
    for name, item in vars(module).items()
    if isinstance(item, type) and hasattr(item, "__dataclass_fields__")
}
_OPS = {kind.__name__: kind for kind in Op.__subclasses__()} | {"Op": Op}
_EXTRAS = {name: () if kind is Op else kind.__slots__ for name, kind in _OPS.items()}
_NOWHERE = Source("", "", "")


def serialise(item: object, lines: bool = False) -> tuple[str, list[Position]]:
    """The text, and the position that each number stands for. With `lines`, it also says which share a line."""
    writer = _Writer()
    tree = writer.item(item)
    places = [(at.source, at.line) if lines else at for at in writer.positions]
    numbers = {place: number for number, place in enumerate(dict.fromkeys(places))}
    return json.dumps([[numbers[place] for place in places], tree], separators=(",", ":")), list(writer.positions)


def deserialise(text: str) -> Any:
    """Its positions are placeholders, which `placed` turns into real ones."""
    lines, tree = json.loads(text)
    return _Reader([Position(_NOWHERE, line, number) for number, line in enumerate(lines)]).item(tree)


def placed(position: Position | None, positions: Sequence[Position]) -> Position | None:
    return positions[position.column] if position and position.source == _NOWHERE else position


def placed_diagnostic(diagnostic: Diagnostic, positions: Sequence[Position]) -> Diagnostic:
    return replace(diagnostic, position=placed(diagnostic.position, positions))


class _Writer:
    def __init__(self) -> None:
        self.positions: dict[Position, int] = {}
        self._values: dict[Value, int] = {}
        self._defined = 0
        self._records: dict[int, int] = {}

    def item(self, item: Any) -> Any:
        if item is None or isinstance(item, str | int | float):
            return item
        if isinstance(item, tuple):
            return ["tuple", *map(self.item, item)]
        if isinstance(item, frozenset):
            return ["set", *sorted(item)]
        if isinstance(item, Type):
            return ["type", item.name]
        if isinstance(item, Position):
            return ["position", self.positions.setdefault(item, len(self.positions))]
        if isinstance(item, Block):
            return ["block", *self._block(item)]
        # A buffer or a function is known by its identity, and a function's rule may call it.
        if id(item) in self._records:
            return ["same", self._records[id(item)]]
        kind = _RECORDS[type(item).__name__]
        if not kind.__dataclass_params__.eq:
            self._records[id(item)] = len(self._records)
        return [kind.__name__, *(self.item(getattr(item, field.name)) for field in fields(item))]

    def _define(self, values: Sequence[Value]) -> list[str]:
        for value in values:
            self._values[value], self._defined = self._defined, self._defined + 1
        return [word for value in values for word in (value.type.name, value.name)]

    def _use(self, value: Value) -> Any:
        if isinstance(value, Const):
            return [value.type.name, value.bits]
        return [value.type.name, value.kind, self.item(value.key)] if isinstance(value, Input) else self._values[value]

    def _block(self, block: Block) -> list[Any]:
        return [self._define(block.params), [self._op(op) for op in block.ops], [self._use(x) for x in block.yields]]

    def _op(self, op: Op) -> list[Any]:
        kind, args, blocks = type(op).__name__, [self._use(x) for x in op.args], [self._block(x) for x in op.blocks]
        at = op.position and self.positions.setdefault(op.position, len(self.positions))
        extras = [self.item(getattr(op, name)) for name in _EXTRAS[kind]]
        return [kind, op.code, args, blocks, at, extras, self._define(op.results)]


class _Reader:
    def __init__(self, positions: Sequence[Position]) -> None:
        self._positions = positions
        self._values: list[Value] = []
        self._records: list[object] = []

    def item(self, tree: Any) -> Any:
        if not isinstance(tree, list):
            return tree
        tag, *parts = tree
        match tag:
            case "tuple":
                return tuple(map(self.item, parts))
            case "set":
                return frozenset(parts)
            case "type":
                return TYPES[parts[0]]
            case "position":
                return self._positions[parts[0]]
            case "block":
                return self._block(*parts)
            case "same":
                return self._records[parts[0]]
        kind = _RECORDS[tag]
        record = object.__new__(kind)
        if not kind.__dataclass_params__.eq:
            self._records.append(record)
        for field, part in zip(fields(kind), parts, strict=True):
            object.__setattr__(record, field.name, self.item(part))
        return record

    def _define(self, words: list[str]) -> tuple[Value, ...]:
        values = tuple(Value(TYPES[type], name) for type, name in zip(words[::2], words[1::2], strict=True))
        self._values += values
        return values

    def _use(self, tree: Any) -> Value:
        if isinstance(tree, int):
            return self._values[tree]
        type = TYPES[tree[0]]
        return const_from_bits(type, tree[1]) if len(tree) == 2 else input_value(type, tree[1], self.item(tree[2]))

    def _block(self, params: list[str], ops: list[Any], yields: list[Any]) -> Block:
        return Block(self._define(params), tuple(self._op(op) for op in ops), tuple(self._use(x) for x in yields))

    def _op(self, tree: list[Any]) -> Op:
        kind, code, args, blocks, at, extras, results = tree
        args, blocks = tuple(self._use(x) for x in args), tuple(self._block(*x) for x in blocks)
        extras = [self.item(extra) for extra in extras]
        op = _OPS[kind](code, args, self._define(results), blocks, None if at is None else self._positions[at])
        for name, extra in zip(_EXTRAS[kind], extras, strict=True):
            setattr(op, name, extra)
        return op
