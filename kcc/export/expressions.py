"""A kernel's launch expressions, as the facts and nodes of `tables.h`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kcc.export.spelling import integer
from kcc.export.types import Element, Types
from kcc_runtime.package.expression import OPERATORS, Expr, Fact, as_fact
from kcc_runtime.package.manifest import Kernel, KernelArgument

_OPERATORS = dict(
    zip(
        OPERATORS,
        ["ADD", "SUB", "MUL", "AND", "OR", "XOR", "MIN", "MAX", "DIV", "MOD", "SHL", "SHR", "DIGITS"],
        strict=True,
    )
)


class Facts:
    """Numbers the inputs of a kernel's launch expressions, in the order in which a script passes them to a launch."""

    def __init__(self, kernel: Kernel, types: Types) -> None:
        self.arrays = [each for each in kernel.arguments if each.shape is not None]
        self.scalars = list(_scalars([each for each in kernel.arguments if each.shape is None], types))
        """For each by-value scalar: its fact, its argument, that argument's position, its type and its byte offset."""
        axes = [(x.name, axis) for x in self.arrays if x.indexed for axis in range(len(x.shape or ()))]
        facts: list[Fact] = [*kernel.dimensions, *((kind, *each) for each in axes for kind in ("indexed", "base"))]
        self.first_scalar = len(facts)
        facts += [*(each[0] for each in self.scalars), *(("wanted", each.name) for each in self.arrays)]
        self.places = {fact: number for number, fact in enumerate(facts)}
        self.types = {fact: element.name for fact, _, _, element, _ in self.scalars}


def _scalars(
    values: Sequence[KernelArgument], types: Types
) -> Iterator[tuple[Fact, KernelArgument, int, Element, int]]:
    for place, argument in enumerate(values):
        element = types.of(argument.type.base)
        for number, (leaf, offset) in enumerate(element.leaves(argument.type.shape)):
            is_whole = element.members is None and not argument.type.shape
            yield argument.name if is_whole else ("part", argument.name, number), argument, place, leaf, offset


class Nodes:
    """Equal expressions share a node. The shapes come first, so all the programs of a kernel number them alike."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self._numbers = facts, dict[str, int]()
        self.shapes = [[self.of(extent) for extent in (*(x.shape or ()), *x.type.shape)] for x in facts.arrays]

    @property
    def rows(self) -> list[str]:
        return list(self._numbers)

    def of(self, expr: Expr) -> int:
        if isinstance(expr, int):
            row = f"{{NODE_CONSTANT, 0, {integer(int(expr))}}}"
        elif (fact := as_fact(expr)) is not None:
            row = f"{{NODE_{'UNSIGNED_' * (self.facts.types.get(fact) == 'u64')}FACT, 0, {self.facts.places[fact]}}}"
        else:
            left = self.of(expr[1])
            row = f"{{NODE_{_OPERATORS[expr[0]]}, {self.of(expr[2])}, {left}}}"
        return self._numbers.setdefault(row, len(self._numbers))

    def source(self, expr: Expr) -> tuple[str, int]:
        """A fact that stands alone is passed as it is, since it may be a float."""
        fact = as_fact(expr)
        return ("NODE", self.of(expr)) if fact is None else ("FACT", self.facts.places[fact])
