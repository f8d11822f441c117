"""Spells values, folding in the ops that the schedule chose.

A literal takes its type from its context, so where no operand has a type of its own the first is given one. A half
value is an `f32` here, as in the IR: it is widened as it is loaded, and narrowed as it is stored.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from kcc.back.source.parameters import Parameters
from kcc.back.source.schedule import Schedule
from kcc.back.source.syntax import ATOM, PRECEDENCE, UNARY, Text, apply, binary, choice, unary
from kcc.ir.builder import FALSE, TRUE
from kcc.ir.fold import made_by
from kcc.ir.nodes import Buffer, Const, Input, MemoryOp, Op, Value, const
from kcc.ir.text.printer import format_number
from kcc.ir.types import BOOL, I32, Type

SCALE_DEFINITION = """\
// A gradient times a derivative. A zero gradient gives zero, even where the derivative is infinite or NaN.
fn scale<T>(g: T, d: T) -> T {
    return g == 0 ? 0 : g * d;
}"""

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "floordiv": "/", "mod": "%", "fmod": "%"}
_SYMBOLS |= {"and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>", "eq": "==", "ne": "!=", "lt": "<", "le": "<="}
_SYMBOLS |= {"udiv": "/", "urem": "%", "shl_within": "<<", "shr_within": ">>"}
_LOGICAL = {"&": "&&", "|": "||", "^": "!="}
_MIRRORED = {"<": ">", "<=": ">=", "==": "==", "!=": "!=", "*": "*"}
_OPPOSITES = {"==": "!=", "!=": "=="}
_INTEGER_OPPOSITES = _OPPOSITES | {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Expressions:
    def __init__(self, schedule: Schedule, parameters: Parameters) -> None:
        self.homes: dict[Value | Buffer, str] = {}
        """The name of each value that is not folded, and of each declared buffer."""
        self.tests: dict[Value, Text] = {}
        """An `if` that only works out the condition of the next one."""
        self._schedule, self._parameters = schedule, parameters

    def value(self, value: Value) -> Text:
        if isinstance(value, Const):
            return literal(value)
        if isinstance(value, Input):
            return self._parameters.inputs[value]
        if value in self.tests:
            return self.tests[value]
        return self.compute(value.op) if value.op and value in self._schedule.folded else Text(self.homes[value])

    def reads(self, value: Value) -> Iterator[str]:
        """The names that a value's expression reads."""
        if value.op and value in self._schedule.folded:
            for arg in value.op.args:
                yield from self.reads(arg)
        elif value in self.homes:
            yield self.homes[value]

    def opposite(self, condition: Value) -> Text:
        text = self.value(condition)
        if inner := self.folded_operands(condition, "not"):
            return self.value(inner[0])
        if text.parts and condition.op and condition in self._schedule.folded:
            opposites = _INTEGER_OPPOSITES if condition.op.args[0].type.is_integer else _OPPOSITES
            if text.parts[1] in opposites:
                return binary(text.parts[0], opposites[text.parts[1]], text.parts[2])
        return unary("!", text)

    def folded_operands(self, value: Value, code: str) -> tuple[Value, ...]:
        return made_by(value, code) if value in self._schedule.folded else ()

    def operands(self, values: Sequence[Value]) -> list[Text]:
        """Spells operands of one type. If all are untyped literals, the first gets an explicit type."""
        texts = [self.value(value) for value in values]
        return [texts[0].anchored(), *texts[1:]] if all(text.loose for text in texts) else texts

    def cell(self, op: MemoryOp) -> str:
        buffer = op.buffer
        name, inner = self._parameters.arrays[buffer.view] if buffer.view else (self.homes[buffer], 0)
        indices = [self._index(index) for index in op.indices]
        outer, within = indices[: len(indices) - inner], indices[len(indices) - inner :]
        text = f"{name}[{', '.join(outer)}]" if outer or buffer.view else name
        if inner == 1 and buffer.shape[-1] in (2, 3, 4) and within[0] in ("0", "1", "2", "3"):
            return f"{text}.{'xyzw'[int(within[0])]}"
        return f"{text}[{', '.join(within)}]" if within else text

    def _index(self, index: Value) -> str:
        text = self.value(index)
        return str(text.anchored() if isinstance(index, Const) and abs(index.value) > I32.highest else text)

    def narrowed(self, value: Value, element: Type) -> Text:
        """A value to put in a cell."""
        if element is value.type or isinstance(value, Const):
            return self.value(value)
        unrounded = self.folded_operands(value, f"round_{element}")
        return apply(str(element), self.value(unrounded[0] if unrounded else value).anchored())

    def compute(self, op: Op) -> Text:
        """The expression for any op with one result and no blocks."""
        type = op.result.type
        if isinstance(op, MemoryOp):
            text = self.access(op)
            return text if op.buffer.element is type else apply(str(type), text)
        if op.code == "assume":
            return self.operands(op.args[:1])[0]
        if op.code == "select":
            return self.choose(*op.args)
        if op.code in _SYMBOLS:
            return self._binary(_SYMBOLS[op.code], *op.args)
        if op.code == "mad":
            return self._multiply_add(*op.args)
        if op.code == "not" and type is BOOL:
            return self.opposite(op.args[0])
        operands = self.operands(op.args)
        if op.code in ("length", "normalize", "direction_cosine"):
            return _of_vector(op, operands)
        if op.code == "sech2":
            return apply("pow", apply("cosh", operands[0]), Text("-2", UNARY))
        if op.code == "sigmoid_slope":
            return apply("grad(sigmoid)", operands[0])
        return _conversion(op.code, operands[0], type) or apply(op.code, *operands)

    def access(self, op: MemoryOp) -> Text:
        cell = Text(self.cell(op))
        operands = [self.narrowed(operand, op.buffer.element) for operand in op.operands]
        return apply("atomic_add" if op.code == "accumulate" else op.code, cell, *operands) if operands else cell

    def _multiply_add(self, x: Value, y: Value, z: Value) -> Text:
        x, y = (y, x) if isinstance(x, Const) else (x, y)
        addend = self.value(z)
        if isinstance(y, Const) and _is_negative(y):
            return binary(addend, "-", self._binary("*", x, const(y.type, -y.value)))
        if negated := self.folded_operands(z, "neg"):
            return binary(self._binary("*", x, y), "-", self.value(negated[0]))
        product = self._binary("*", x, y)
        return binary(addend, "+", product) if addend.level == PRECEDENCE["+"] else binary(product, "+", addend)

    def choose(self, condition: Value, first: Value, second: Value) -> Text:
        if second is FALSE or first is TRUE:
            return binary(
                self.value(condition), *(("&&", self.value(first)) if second is FALSE else ("||", self.value(second)))
            )
        return choice(self.value(condition), self.value(first), self.value(second))

    def _binary(self, symbol: str, x: Value, y: Value) -> Text:
        if symbol == "+" and isinstance(y, Const) and _is_negative(y):
            symbol, y = "-", const(y.type, -y.value)
        # A constant goes on the left of a product, and on the right of a comparison.
        if symbol in _MIRRORED and isinstance(y if symbol == "*" else x, Const):
            symbol, x, y = _MIRRORED[symbol], y, x
        left, right = self.operands([x, y])
        if symbol in ("<<", ">>"):
            left = left.anchored()  # a literal cannot take its type from the shift count
        return binary(left, _LOGICAL.get(symbol, symbol) if x.type is BOOL else symbol, right)


def _of_vector(op: Op, operands: Sequence[Text]) -> Text:
    start = {"length": 0, "direction_cosine": 1, "normalize": 2}[op.code]
    vector = apply(f"vec<{op.result.type}, {len(operands) - start}>", *operands[start:])
    if op.code == "length":
        return apply("length", vector)
    if op.args[0] not in op.args[start:]:
        return binary(operands[0], "/", apply("length", vector))
    return Text(f"{apply('normalize', vector)}[{op.args.index(op.args[0], start) - start}]")


def _is_negative(constant: Const) -> bool:
    return constant.value < 0 and (constant.type.is_float or constant.value != constant.type.lowest)


def literal(constant: Const) -> Text:
    text = format_number(constant)
    if not math.isfinite(constant.value):
        text = text.upper()
    return Text(text, UNARY if text.startswith("-") else ATOM, None if constant.type is BOOL else constant.type)


def _conversion(code: str, operand: Text, type: Type) -> Text | None:
    """The one-operand ops that are not spelled as a call of their own name."""
    match code.split("_"):
        case ["neg"]:
            return binary(Text("0"), "-", operand) if type.kind == "unsigned" else unary("-", operand)
        case ["not"]:
            return unary("~", operand)
        case ["convert" | "saturate" | "truncate"]:
            return apply(str(type), operand)
        case ["bitcast"]:
            return apply(f"bitcast<{type}>", operand)
        case ["round", half]:
            return apply(str(type), apply(half, operand))
        case ["pack", half]:
            return apply("bitcast<u16>", apply(half, operand))
        case ["unpack", half]:
            return apply("f32", apply(f"bitcast<{half}>", operand))
    return None
