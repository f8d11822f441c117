"""A program's script, as the instructions of `tables.h`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from kcc.export.data import row
from kcc.export.expressions import Nodes
from kcc.export.spelling import integer
from kcc_runtime.package.manifest import Instruction, Kernel, Register, Script

if TYPE_CHECKING:
    from kcc.export.tables import Tables

TARGETS = ("cpu", "cuda", "vulkan")
"""In the order of `tables.h`."""


class ScriptWriter:
    def __init__(self, tables: Tables, kernel: Kernel, nodes: Nodes) -> None:
        self._tables, self._data, self._kernel, self._nodes, self._most_args = tables, tables.data, kernel, nodes, 0

    def write(self, script: Script) -> str:
        registers = self._data.array("Register", map(self._register, script.registers))
        size, body = self._block(script.body)
        return self._data.array("Script", [row(len(script.registers), self._most_args, size, registers, body)])

    def _register(self, register: Register) -> str:
        self._tables.most_axes = max(self._tables.most_axes, register.rank or 0)
        start, source = "BITS", 0
        if register.value is not None:
            start, source = self._nodes.source(register.value)
        elif register.view is not None:
            start, source = "VIEW", register.view
        elif register.target:
            start, source = "TARGET", TARGETS.index(register.target) if register.target in TARGETS else -1
        type = -1 if register.type == "table" else self._tables.types.of(register.type).number
        return row(type, f"START_{start}", source, f"{register.bits:#x}")

    def _block(self, body: Sequence[Instruction]) -> tuple[int, str]:
        rows = list(self._rows(body))
        return len(rows), self._data.array("Instruction", rows)

    def _rows(self, body: Sequence[Instruction]) -> Iterator[str]:
        for each in body:
            yield from self._rows(each.blocks[1]) if each.op == "either" else [self._instruction(each)]

    def _instruction(self, instruction: Instruction) -> str:
        data, args, program = self._data, list(instruction.args), "NULL"
        detail = {"for": instruction.step, "check": int(instruction.wraps)}.get(instruction.op, instruction.axis)
        if launch := instruction.launch:
            callee = self._tables.kernels[launch.kernel]
            given = {(x.array, x.role, x.field, x.axis): arg for x, arg in zip(launch.operands, args, strict=False)}
            views = callee.programs.built[launch.program].views
            args[: len(launch.operands)] = [given.get((x.array, x.role, x.field, x.axis), -1) for x in views]
            place = f" at {at.file}:{at.line}:{at.column}" if (at := launch.position) else ""
            program = self._tables.program(callee, launch.program)
            detail = self._tables.caller(f", launched{place} by program '{self._kernel.name}'")
        sizes, blocks = zip(*[*map(self._block, instruction.blocks), (0, "NULL"), (0, "NULL")][:2], strict=True)
        self._most_args = max(self._most_args, len(args))
        return row(
            f"OP_{instruction.op.upper()}", len(args), len(instruction.results), data.array("int", args),
            data.array("int", instruction.results), integer(detail),
            data.array("Site", [data.site(instruction.site)] if instruction.site else ()), program,
            row(*sizes), row(*blocks),
        )  # fmt: skip
