"""Reads the IR's text form. It checks syntax and names only, so that tests can write invalid IR for the verifier."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, TypeVar, get_args

from kcc.diagnostics import CompileError, Position, Source, error
from kcc.ir.expr import ARITHMETIC, Expr
from kcc.ir.nodes import (
    Axis,
    Block,
    Buffer,
    CallOp,
    Function,
    InputKind,
    Kernel,
    LoopOp,
    MemoryOp,
    Op,
    ReportOp,
    Role,
    Site,
    SiteKind,
    Space,
    TileOp,
    Value,
    View,
    const,
    const_from_bits,
    input_value,
)
from kcc.ir.ops import OPS
from kcc.ir.program import Clear, Copy, Dispatch, Program, Step
from kcc.ir.types import BOOL, F32, I32, TYPES, Type
from kcc.target import Precision

T = TypeVar("T")

_TOKEN = re.compile(r'(;.*)|"(?:\\.|[^"\\\n])*"|[^\s(){}\[\],:=$";]+|[\S\n]')
_INTEGER = re.compile(r"-?\d+")
_NUMBER = re.compile(r"-?(inf|nan|\d+(\.\d*)?(e[-+]?\d+)?)|0x[0-9a-f]+")
_UNDEFINED = Block((), (), ())


def parse_program(text: str) -> Program:
    """Raises `CompileError`, located in the text, if it is malformed."""
    return _Parser(text).program()


def parse_kernel(text: str) -> Kernel:
    kernels = parse_program(text).kernels
    if len(kernels) != 1:
        raise error(f"expected one kernel, found {len(kernels)}", None)
    return kernels[0]


class _Tokens:
    def __init__(self, text: str) -> None:
        self._text = text + "\n"
        self._matches = [match for match in _TOKEN.finditer(self._text) if not match[1]]
        self._words = [match[0] for match in self._matches]
        self._next = 0

    def peek(self, ahead: int = 0) -> str:
        """An empty string at the end of the text."""
        return self._words[self._next + ahead] if self._next + ahead < len(self._words) else ""

    def take(self) -> str:
        self._next += 1
        return self.peek(-1)

    def accept(self, word: str) -> bool:
        return self.peek() == word and bool(self.take())

    def one_of(self, words: Collection[str], what: str) -> Any:
        if (word := self.take()) not in words:
            raise self.unexpected(what)
        return word

    def expect(self, word: str) -> None:
        self.one_of([word], repr(word))

    def look_up(self, table: Mapping[str, T], what: str) -> T:
        return table[self.one_of(table, what)]

    def integer(self) -> int:
        if not _INTEGER.fullmatch(word := self.take()):
            raise self.unexpected("an integer")
        return int(word)

    def name(self) -> str:
        word = self.take()
        try:
            return str(json.loads(word)) if not re.match(r"[\w.]", word) else word
        except ValueError:
            raise self.unexpected("a name") from None

    def separated(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, item: Callable[[], T], brackets: str = "()") -> tuple[T, ...]:
        self.expect(brackets[0])
        items = [] if self.peek() == brackets[1] else self.separated(item)
        self.expect(brackets[1])
        return tuple(items)

    def skip_lines(self) -> None:
        while self.accept("\n"):
            pass

    def unexpected(self, what: str) -> CompileError:
        """An error about the token just taken."""
        match = self._matches[min(self._next, len(self._matches)) - 1]
        before = self._text[: match.start()].split("\n")
        at = Position(Source("<ir>", "<ir>", self._text), len(before), len(before[-1]) + 1, len(match[0]))
        return error(f"expected {what}, found {repr(self.peek(-1)) if self.peek(-1) else 'the end'}", at)


class _Parser(_Tokens):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.globals: dict[str, Buffer] = {}
        self.buffers: dict[str, Buffer] = {}
        self.values: dict[str, Value] = {}
        self.functions: dict[str, Function] = {}
        self.sources: dict[str, Source] = {}

    def program(self) -> Program:
        steps: list[Step] = []
        self.skip_lines()
        while self.peek():
            self.values, self.buffers = {}, dict(self.globals)
            match self.one_of(("global", "fn", "copy", "clear", "kernel"), "a buffer, function or step"):
                case "global":
                    self.define_buffer("global", self.globals)
                case "fn":
                    self.function()
                case "copy":
                    source = self.buffer()
                    self.expect("to")
                    steps.append(Copy(source, self.buffer()))
                case "clear":
                    steps.append(Clear(self.buffer()))
                case _:
                    steps.append(Dispatch(self.kernel()))
            self.skip_lines()
        for name, function in self.functions.items():
            if function.body is _UNDEFINED:
                raise error(f"function {name!r} is never defined", None)
        return Program(tuple(steps))

    def kernel(self) -> Kernel:
        name = self.name()
        index = self.type() if self.accept("index") else I32
        grid = self.enclosed(self.axis) if self.accept("grid") else ()
        threads = self.enclosed(self.axis) if self.accept("threads") else ()
        dimensions = frozenset(self.enclosed(self.name) if self.accept("dimensions") else ())
        fast, reorder = self.accept("fast"), self.accept("reorder")
        tf32, has_tiles = self.accept("tf32"), self.accept("tiles")
        points, position = self.integer() if self.accept("group_points") else 0, self.position()
        kernel = Kernel(name, grid, threads, index, self.block(), dimensions, fast, position, group_points=points)
        units: Any = "tf32" if tf32 else "half" if reorder else "none"
        return replace(kernel, reorder=reorder, units=units, has_tiles=has_tiles)

    def axis(self) -> Axis:
        name = self.name()
        self.expect("=")
        start = self.expr()
        self.expect("to")
        return Axis(name, start, self.expr())

    def function(self) -> None:
        function = self.callee()
        params = self.enclosed(self.define_value)
        function.adjoint = self.callee() if self.accept("adjoint") else None
        function.tangent = self.callee() if self.accept("tangent") else None
        function.position = self.position()
        function.body = self.block(params)

    def callee(self) -> Function:
        name = self.name()
        return self.functions.setdefault(name, Function(name, _UNDEFINED))

    def block(self, params: tuple[Value, ...] = ()) -> Block:
        self.expect("{")
        ops = []
        self.skip_lines()
        while self.peek() not in ("}", "yield"):
            ops.append(self.op())
            self.skip_lines()
        yields = self.separated(self.value) if self.accept("yield") else []
        self.skip_lines()
        self.expect("}")
        return Block(params, tuple(ops), tuple(yields))

    def op(self) -> Op:
        results: tuple[Value, ...] = ()
        if self.peek().startswith("%"):
            results = tuple(self.separated(self.define_value))
            self.expect("=")
        info = self.look_up(OPS, "an op")
        if info.effect in ("read", "write", "atomic", "declare"):
            return self.memory(info.name, results)
        if info.effect == "report":
            kind, text = self.one_of(get_args(SiteKind), "a kind of site"), self.enclosed(self.name, "[]")
            args, wraps = self.enclosed(self.value), self.accept("wraps")
            report = ReportOp(info.name, args, results, (), self.position())
            report.site = Site(kind, report.position, text, wraps)
            return report
        if info.name == "call":
            callee = self.callee()
            call = CallOp("call", self.enclosed(self.value), results, (), self.position())
            call.callee = callee
            return call
        if info.name in ("for", "loop"):
            return self.loop(info.name, results)
        if info.name.startswith("tile_"):
            precision, sizes = self.one_of(get_args(Precision), "a precision"), self.enclosed(self.integer, "[]")
            tile = TileOp(info.name, tuple(self.separated(self.value)), results, (), self.position())
            tile.precision, tile.sizes = precision, sizes
            return tile
        args = () if self.peek() in ("\n", "@", "}") else tuple(self.separated(self.value))
        position = self.position()
        blocks = (self.block(), self.block() if self.accept("else") else Block((), (), ())) if info.name == "if" else ()
        return Op(info.name, args, results, blocks, position)

    def memory(self, code: str, results: tuple[Value, ...]) -> Op:
        if code == "declare" and self.peek(2) == ":":
            buffer = self.define_buffer(self.one_of(get_args(Space), "a space"), self.buffers)
        else:
            buffer = self.buffer()
        indices = self.enclosed(self.value, "[]") if self.peek() == "[" else ()
        operands = self.separated(self.value) if self.accept(",") else []
        op = MemoryOp(code, (*indices, *operands), results, (), self.position())
        op.buffer = buffer
        return op

    def loop(self, code: str, results: tuple[Value, ...]) -> Op:
        params: list[Value] = []
        args: list[Value] = []
        step, unroll = 0, None
        while self.peek().startswith("%"):
            params.append(self.define_value())
            self.expect("=")
            args.append(self.value())
            if code == "for" and len(params) == 1:
                self.expect("to")
                args.append(self.value())
                step = self.integer() if self.accept("step") else 1
                unroll = True if self.accept("unroll") else False if self.accept("nounroll") else None
            self.accept(",")
        checkpoints, position = self.integer() if self.accept("checkpoints") else 0, self.position()
        op = LoopOp(code, tuple(args), results, (self.block(tuple(params)),), position)
        op.step, op.unroll, op.checkpoints = step, unroll, checkpoints
        return op

    def define_buffer(self, space: Space, scope: dict[str, Buffer]) -> Buffer:
        name = self.name()
        self.expect(":")
        element, shape, view = self.type(), self.enclosed(self.expr, "[]"), None
        if self.accept("="):
            role, array = self.one_of(get_args(Role), "a role"), self.name()
            field = self.enclosed(self.name) if self.accept("field") else ()
            view = View(array, role, field, self.integer() if self.accept("axis") else 0)
        packed = self.integer() if self.accept("packed") else 0
        scope[name] = Buffer(name, element, shape, space, view, packed, self.accept("wraps"), self.accept("guarded"))
        return scope[name]

    def buffer(self) -> Buffer:
        return self.look_up(self.buffers, "a known buffer")

    def define_value(self) -> Value:
        word = self.take()
        if not word.startswith("%") or word in self.values:
            raise self.unexpected("a new value's name")
        self.expect(":")
        self.values[word] = Value(self.type(), "" if word[1:].isdigit() else word[1:])
        return self.values[word]

    def value(self) -> Value:
        if self.peek().startswith("%"):
            return self.look_up(self.values, "a known value")
        if self.accept("$"):
            key = self.expr()
            return input_value(self.suffix(I32), "launch", key)
        word = self.take()
        if word in ("true", "false"):
            return const(BOOL, word == "true")
        if _NUMBER.fullmatch(word):
            if word.startswith("0x"):
                return const_from_bits(self.suffix(I32), int(word, 16))
            return (
                const(self.suffix(I32), int(word)) if _INTEGER.fullmatch(word) else const(self.suffix(F32), float(word))
            )
        name, _, number = word.partition(".")
        for kind in get_args(InputKind):
            if kind == name and number.isdecimal():
                return input_value(self.suffix(I32), kind, int(number))
        raise self.unexpected("a value")

    def suffix(self, default: Type) -> Type:
        return self.type() if self.accept(":") else default

    def type(self) -> Type:
        return self.look_up(TYPES, "a type")

    def expr(self) -> Expr:
        if self.accept("("):
            left, symbol, right = self.expr(), self.one_of(ARITHMETIC, "an operator"), self.expr()
            self.expect(")")
            return (symbol, left, right)
        if _INTEGER.fullmatch(self.peek()):
            return self.integer()
        name = self.name()
        return (name, *self.enclosed(self.expr)) if self.peek() == "(" else name

    def position(self) -> Position | None:
        if not self.accept("@"):
            return None
        name = self.name()
        self.expect(":")
        line = self.integer()
        self.expect(":")
        return Position(self.sources.setdefault(name, Source(name, name, "")), line, self.integer())
