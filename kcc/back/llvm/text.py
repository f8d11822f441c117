"""Writes LLVM IR as text, which is many times quicker than building it as objects.

Control flow stays structured here too: `choose` and `repeat` take their bodies as callbacks, and place the labels and
the phis. LLVM's parser declares and mangles intrinsics itself, so they are called by their plain names.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kcc.ir.types import BOOL, F32, F64, Number, Type


class Term(NamedTuple):
    """An LLVM value: a scalar when `lanes` is 0, and otherwise a vector. It prints as an operand, with its type."""

    element: str
    lanes: int
    text: str

    @property
    def type(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element

    @property
    def is_constant(self) -> bool:
        return not self.text.startswith("%")

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    def like(self, number: int | str) -> Term:
        """A constant of this type, the same in every lane."""
        return self._replace(text=f"splat ({self.element} {number})" if self.lanes else str(number))

    @property
    def zero(self) -> Term:
        return self._replace(text="zeroinitializer")


_LONGEST_BLOCK = 1_500

Terms = Sequence[Term]
ALWAYS, NEVER = Term("i1", 0, "true"), Term("i1", 0, "false")


def element_of(type: Type) -> str:
    return "i1" if type is BOOL else "float" if type is F32 else "double" if type is F64 else f"i{type.bits}"


def blank(type: Type, lanes: int = 0) -> Term:
    """A zero, which also stands for its type wherever only a type is needed."""
    return Term(element_of(type), lanes, "zeroinitializer")


def literal(type: Type, number: Number, bits: int | None = None) -> Term:
    """`bits` keeps the payload of a NaN."""
    if type is BOOL:
        text = "true" if number else "false"
    elif not type.is_float:
        text = str(number)
    elif math.isnan(number):
        text = f"bitcast (i{type.bits} {bits or type.to_bits(number)} to {element_of(type)})"
    else:
        text = f"0x{F64.to_bits(number):016X}"
    return Term(element_of(type), 0, text)


def i32(number: int) -> Term:
    return Term("i32", 0, str(number))


def i64(number: int) -> Term:
    return Term("i64", 0, str(number))


def series(element: str, numbers: Iterable[int]) -> Term:
    """A constant vector of integers."""
    items = [f"{element} {number}" for number in numbers]
    return Term(element, len(items), f"<{', '.join(items)}>")


class Module:
    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}

    def helper(self, name: str, write: Callable[[Function], str]) -> str:
        """Define a function the first time that it is asked for. `write` returns its whole definition."""
        if name not in self.definitions:
            self.definitions[name] = write(Function(self))
        return name

    def __str__(self) -> str:
        return "\n".join(self.definitions.values()) + "\n"


class Function:
    """A function's body under construction."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._allocas: list[str] = []
        self._lines: list[str] = []
        self._label, self._first_line = "entry", 0
        self._count = 0

    def define(self, header: str, result: Term | None = None) -> str:
        return "\n".join(
            [f"define {header} {{", "entry:", *self._allocas, *self._lines, f"  ret {result or 'void'}", "}", ""]
        )

    def _fresh(self, prefix: str) -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    # Instructions

    def do(self, instruction: str) -> None:
        self._lines.append(f"  {instruction}")

    def emit(self, like: Term, instruction: str) -> Term:
        """An instruction whose result has the type of `like`."""
        name = self._fresh("%v")
        self._lines.append(f"  {name} = {instruction}")
        return Term(like.element, like.lanes, name)

    def binary(self, instruction: str, x: Term, y: Term | int) -> Term:
        return self.emit(x, f"{instruction} {x}, {(x.like(y) if isinstance(y, int) else y).text}")

    def compare(self, instruction: str, x: Term, y: Term | int) -> Term:
        return self.binary(instruction, x, y)._replace(element="i1")

    def select(self, condition: Term, x: Term, y: Term) -> Term:
        return self.emit(x, f"select {condition}, {x}, {y}")

    def cast(self, instruction: str, x: Term, element: str) -> Term:
        target = x._replace(element=element)
        return x if x.element == element else self.emit(target, f"{instruction} {x} to {target.type}")

    def call(self, like: Term, name: str, *args: Term | str) -> Term:
        return self.emit(like, f"call {like.type} @{name}({', '.join(map(str, args))})")

    def invoke(self, name: str, *args: Term | str) -> None:
        """A call with no result."""
        self.do(f"call void @{name}({', '.join(map(str, args))})")

    def alloca(self, like: Term, initial: bool = False) -> Term:
        """A stack slot for the whole function, which starts as `like` if `initial` is set."""
        slot = Term("ptr", 0, self._fresh("%slot"))
        self._allocas.append(f"  {slot.text} = alloca {like.type}")
        if initial:
            self._allocas.append(f"  store {like}, {slot}")
        return slot

    def offset(self, pointer: Term, element: str, index: Term | int) -> Term:
        """Never `inbounds`: an idle lane's address may be anywhere."""
        index = i64(index) if isinstance(index, int) else index
        return self.emit(pointer._replace(lanes=index.lanes), f"getelementptr {element}, {pointer}, {index}")

    def load(self, like: Term, pointer: Term, align: int, invariant: bool = False) -> Term:
        return self.emit(like, f"load {like.type}, {pointer}, align {align}{', !invariant.load !{}' * invariant}")

    def store(self, value: Term, pointer: Term, align: int) -> None:
        self.do(f"store {value}, {pointer}, align {align}")

    # Vectors

    def splat(self, x: Term, lanes: int) -> Term:
        vector = x._replace(lanes=lanes)
        if x.lanes == lanes or x.text == "zeroinitializer":
            return vector
        if x.is_constant:
            return vector.like(x.text)
        first = self.emit(vector, f"insertelement {vector.type} poison, {x}, i32 0")
        return self.emit(vector, f"shufflevector {first}, {vector.type} poison, <{lanes} x i32> zeroinitializer")

    def shuffle(self, x: Term, y: Term, picks: Iterable[int]) -> Term:
        mask = series("i32", picks)
        return self.emit(x._replace(lanes=mask.lanes), f"shufflevector {x}, {y}, {mask}")

    def extract(self, x: Term, lane: Term) -> Term:
        return self.emit(x._replace(lanes=0), f"extractelement {x}, {lane}") if x.lanes else x

    # Control flow

    def _start(self, label: str) -> None:
        self._lines.append(f"{label}:")
        self._label, self._first_line = label, len(self._lines)

    def end_long_block(self) -> None:
        """LLVM selects instructions a block at a time, in more than linear time. It would merge across a plain `br`."""
        if len(self._lines) - self._first_line > _LONGEST_BLOCK:
            label = self._fresh("next")
            self.do(f'callbr void asm sideeffect "", ""() to label %{label} []')
            self._start(label)

    def choose(
        self,
        condition: Term,
        then: Callable[[], Terms | None],
        otherwise: Callable[[], Terms | None] = lambda: None,
        expect: bool | None = None,
    ) -> list[Term]:
        """An `if`, whose results are what the chosen arm returns. `expect` is what the condition nearly always is."""
        labels, end = (self._fresh("then"), self._fresh("else")), self._fresh("end")
        weights = "" if expect is None else "i32 1000, i32 1" if expect else "i32 1, i32 1000"
        hint = weights and f', !prof !{{!"branch_weights", {weights}}}'
        self.do(f"br {condition}, label %{labels[0]}, label %{labels[1]}{hint}")
        yields, sources = [], []
        for label, arm in zip(labels, (then, otherwise), strict=True):
            self._start(label)
            yields.append(arm() or ())
            sources.append(self._label)
            self.do(f"br label %{end}")
        self._start(end)
        return [
            self.emit(x, f"phi {x.type} [{x.text}, %{sources[0]}], [{y.text}, %{sources[1]}]")
            for x, y in zip(*yields, strict=True)
        ]

    def leave(self) -> None:
        """Return from a function that has no result."""
        self.do("ret void")
        self._start(self._fresh("dead"))

    def repeat(self, initial: Terms, body: Callable[[list[Term]], Terms], unrolls: bool = False) -> list[Term]:
        """A loop that runs at least once. `body` returns whether to go on, and then the next carried values."""
        before, head, end = self._label, self._fresh("loop"), self._fresh("done")
        self.do(f"br label %{head}")
        self._start(head)
        phis = len(self._lines)
        carried = [self.emit(first, f"phi {first.type} [{first.text}, %{before}]") for first in initial]
        go, *following = body(carried)
        for line, value in zip(range(phis, phis + len(carried)), following, strict=True):
            self._lines[line] += f", [{value.text}, %{self._label}]"
        hint = f"!{len(self.module.definitions)}"
        if unrolls:
            self.module.definitions[hint] = f'{hint} = distinct !{{{hint}, !{{!"llvm.loop.unroll.full"}}}}'
        self.do(f"br {go}, label %{head}, label %{end}" + f", !llvm.loop {hint}" * unrolls)
        self._start(end)
        return following

    def count(
        self, start: Term, stop: Term, step: int, body: Callable[..., Terms | None], initial: Terms = ()
    ) -> list[Term]:
        """A loop of `body(index, *carried)`, over a range that is not empty, and that stops well short of wrapping."""

        def iteration(carried: list[Term]) -> Terms:
            following = body(*carried) or ()
            index = self.binary("add nuw", carried[0], step)
            return self.compare("icmp ult", index, stop), index, *following

        return self.repeat([start, *initial], iteration)[1:]

    def count_if_any(self, start: Term, stop: Term, step: int, body: Callable[[Term], None]) -> None:
        self.choose(self.compare("icmp ult", start, stop), lambda: self.count(start, stop, step, body))
