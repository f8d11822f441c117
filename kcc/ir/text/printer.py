"""Prints IR. Names are made unique in order of appearance, so equal IR gives equal text, even when it is invalid."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np

from kcc.diagnostics import Position
from kcc.ir.expr import Expr, operation
from kcc.ir.nodes import (
    Axis,
    Block,
    Buffer,
    CallOp,
    Const,
    Function,
    Input,
    Kernel,
    LoopOp,
    MemoryOp,
    Op,
    ReportOp,
    TileOp,
    Value,
    const,
)
from kcc.ir.ops import OPS
from kcc.ir.program import Clear, Copy, Dispatch, Program
from kcc.ir.types import BOOL, F32, I32


def format_kernel(kernel: Kernel, positions: bool = False) -> str:
    return format_program(Program((Dispatch(kernel),)), positions)


def format_program(program: Program, positions: bool = False) -> str:
    return _Printer(positions).program(program)


def format_number(constant: Const) -> str:
    """The shortest decimal that gives the constant back, or `true`, `false`, `inf`, `-inf` or `nan`."""
    if constant.type is F32 and math.isfinite(constant.value):
        short = float(str(np.float32(constant.value)))
        if const(F32, short) is constant:
            return repr(short)
    return repr(constant.value).lower()


class _Names:
    """One scope's spelling of each thing: its hint, numbered if that is taken, or a bare number."""

    def __init__(self, outer: _Names | None = None) -> None:
        self._given: dict[Hashable, str] = dict(outer._given) if outer else {}
        self._taken = set(self._given.values())
        self._counts: Counter[str] = Counter()

    def __contains__(self, item: Hashable) -> bool:
        return item in self._given

    def of(self, item: Hashable, hint: str) -> str:
        if item not in self._given:
            name = stem = "" if hint.isdigit() else re.sub(r"[^\w.]+", "_", hint)
            while not name or name in self._taken:
                self._counts[stem] += 1
                name = f"{stem}.{self._counts[stem]}" if stem else str(self._counts[stem] - 1)
            self._given[item] = name
            self._taken.add(name)
        return self._given[item]


class _Printer:
    def __init__(self, positions: bool) -> None:
        self.positions = positions
        self.globals, self.functions = _Names(), _Names()
        self.values, self.buffers = _Names(), _Names()
        self.called: list[Function] = []
        self.lines: list[str] = []

    def program(self, program: Program) -> str:
        header = "\n".join(f"global {_definition(buffer, self.globals)}" for buffer in program.buffers())
        steps = []
        for step in program.steps:
            match step:
                case Copy(source, target):
                    steps.append(f"copy {self.globals.of(source, '')} to {self.globals.of(target, '')}")
                case Clear(target):
                    steps.append(f"clear {self.globals.of(target, '')}")
                case Dispatch(kernel):
                    steps.append(self.kernel(kernel))
        # Printing a function may add to the list.
        functions = [self.function(function) for function in self.called]
        return "\n\n".join(filter(None, (header, *functions, *steps))) + "\n"

    def kernel(self, kernel: Kernel) -> str:
        self.values = _Names()
        head = f"kernel {_word(kernel.name)} index {kernel.index}"
        for label, items in (
            ("grid", [_axis(axis) for axis in kernel.grid]),
            ("threads", [_axis(axis) for axis in kernel.threads]),
            ("dimensions", [_word(name) for name in sorted(kernel.dimensions)]),
        ):
            head += f" {label}({', '.join(items)})" if items else ""
        head += " fast" * kernel.fast + " reorder" * kernel.reorder
        head += " tf32" * (kernel.units == "tf32") + " tiles" * kernel.has_tiles
        head += f" group_points {kernel.group_points}" * bool(kernel.group_points)
        return self.body(head + self.at(kernel.position), kernel.body)

    def function(self, function: Function) -> str:
        self.values = _Names()
        head = f"fn {self.callee(function)}({self.typed(function.body.params)})"
        for label, rule in (("adjoint", function.adjoint), ("tangent", function.tangent)):
            head += f" {label} {self.callee(rule)}" if rule else ""
        return self.body(head + self.at(function.position), function.body)

    def callee(self, function: Function) -> str:
        if function not in self.functions:
            self.called.append(function)
        return self.functions.of(function, function.name)

    def body(self, head: str, block: Block) -> str:
        self.buffers, self.lines = _Names(self.globals), [head + " {"]
        self.block(block, "  ")
        return "\n".join([*self.lines, "}"])

    def block(self, block: Block, indent: str) -> None:
        for op in block.ops:
            results = f"{self.typed(op.results)} = " if op.results else ""
            line = indent + results + f"{op.code} {self.operands(op)}".rstrip() + self.at(op.position)
            self.lines.append(line + " {" * bool(op.blocks))
            for number, inner in enumerate(op.blocks):
                if number and (inner.ops or inner.yields):
                    self.lines.append(indent + "} else {")
                self.block(inner, indent + "  ")
            if op.blocks:
                self.lines.append(indent + "}")
        if block.yields:
            self.lines.append(f"{indent}yield {self.listed(block.yields)}")

    def operands(self, op: Op) -> str:
        if isinstance(op, MemoryOp):
            if op.buffer not in self.buffers and op.code == "declare":
                return f"{op.buffer.space} {_definition(op.buffer, self.buffers)}"
            name = self.buffers.of(op.buffer, op.buffer.name)
            if OPS[op.code].effect == "declare":
                return ", ".join([name, *map(self.value, op.args)])
            return ", ".join([f"{name}[{self.listed(op.indices)}]", *map(self.value, op.operands)])
        if isinstance(op, ReportOp):
            text = ", ".join(json.dumps(piece, ensure_ascii=False) for piece in op.site.text)
            return f"{op.site.kind}[{text}]({self.listed(op.args)})" + " wraps" * op.site.wraps
        if isinstance(op, CallOp):
            return f"{self.callee(op.callee)}({self.listed(op.args)})"
        if isinstance(op, LoopOp):
            return self.loop(op)
        if isinstance(op, TileOp):
            return f"{op.precision} {list(op.sizes)} {self.listed(op.args)}"
        return self.listed(op.args)

    def loop(self, op: LoopOp) -> str:
        parts = []
        if op.counted:
            span = f"{self.typed(op.body.params[:1])} = {self.value(op.args[0])} to {self.value(op.args[1])}"
            parts.append(
                span + f" step {op.step}" * (op.step != 1) + {True: " unroll", False: " nounroll", None: ""}[op.unroll]
            )
        pairs = zip(op.carried, op.initial, strict=False)
        parts += (f"{self.typed([param])} = {self.value(first)}" for param, first in pairs)
        return ", ".join(parts + [f"checkpoints {op.checkpoints}"] * bool(op.checkpoints))

    def typed(self, values: Iterable[Value]) -> str:
        return ", ".join(f"{self.value(value)}: {value.type}" for value in values)

    def listed(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.value, values))

    def value(self, value: Value) -> str:
        if isinstance(value, Const):
            if value.value != value.value and value is not const(value.type, math.nan):
                return f"{value.bits:#x}:{value.type}"
            return format_number(value) + f":{value.type}" * (value.type not in (BOOL, I32, F32))
        if isinstance(value, Input):
            text = f"${_expr(value.key)}" if value.kind == "launch" else f"{value.kind}.{value.key}"
            return text + f":{value.type}" * (value.type is not I32)
        return "%" + self.values.of(value, value.name)

    def at(self, position: Position | None) -> str:
        if not (self.positions and position):
            return ""
        return f" @ {_word(position.source.name)}:{position.line}:{position.column}"


def _definition(buffer: Buffer, names: _Names) -> str:
    text = f"{names.of(buffer, buffer.name)}: {buffer.element}[{', '.join(map(_expr, buffer.shape))}]"
    if view := buffer.view:
        text += f" = {view.role} {_word(view.array)}"
        text += f" field({', '.join(map(_word, view.field))})" * bool(view.field)
        text += f" axis {view.axis}" * bool(view.axis)
    return (
        text + f" packed {buffer.packed}" * bool(buffer.packed) + " wraps" * buffer.wraps + " guarded" * buffer.guarded
    )


def _axis(axis: Axis) -> str:
    return f"{_word(axis.name)} = {_expr(axis.start)} to {_expr(axis.stop)}"


def _expr(expr: Expr) -> str:
    if isinstance(expr, int):
        return str(int(expr))
    if isinstance(expr, str):
        return _word(expr)
    parts = operation(expr)
    if parts and not parts[0].isalpha():
        return f"({_expr(parts[1])} {parts[0]} {_expr(parts[2])})"
    return f"{expr[0]}({', '.join(map(_expr, expr[1:]))})"


def _word(text: str) -> str:
    return text if re.fullmatch(r"[^\W\d][\w.#]*", text) else json.dumps(text, ensure_ascii=False)
