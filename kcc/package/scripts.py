"""A program's part of the manifest: its scripts, as instructions on numbered registers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from kcc.ir.builder import TRUE
from kcc.ir.host import TABLE, ArrayType, HostOp
from kcc.ir.nodes import Block, Const, Input, LoopOp, Op, ReportOp, Value
from kcc.ir.program import Entry
from kcc.ir.translation import Compiled, Script
from kcc.ir.types import BOOL
from kcc.package.manifest import (
    Json,
    describe_expr,
    describe_position,
    describe_signature,
    describe_view,
    with_programs,
)


def describe_program(compiled: Compiled) -> Json:
    entry = compiled.entry
    uses = {view: (use.reads, use.writes, use.overwrites) for view, use in compiled.uses.items()}
    programs = {kind: _program(script, compiled.numbers) for kind, script in compiled.scripts.items()}
    outline = describe_signature(entry.signature, entry.position, entry.index, uses)
    return with_programs(outline, compiled.order_dependent, compiled.differentiates, programs)


def _program(script: Script, kernels: Mapping[Entry, int]) -> Json:
    writer = _Writer(script, kernels)
    body = writer.block(script.body)
    views = [describe_view(buffer, value in script.written) for value, buffer in script.buffers.items()]
    return {"scratch": [], "views": views, "steps": [{"kind": "script", "registers": writer.registers, "body": body}]}


class _Writer:
    def __init__(self, script: Script, kernels: Mapping[Entry, int]) -> None:
        self._kernels, self._numbers = kernels, dict[Value, int]()
        self.registers: list[Json] = []
        for place, value in enumerate(script.buffers):
            self.registers[self._number(value)]["view"] = place
        for value in (value for value in script.body.params if value.type is TABLE):
            self.registers[self._number(value)]["kept"] = True

    def _number(self, value: Value) -> int:
        if value not in self._numbers:
            self._numbers[value], type = len(self.registers), value.type
            register: Json = (
                {"type": type.element.name, "rank": type.rank} if isinstance(type, ArrayType) else {"type": type.name}
            )
            if isinstance(value, Input) and value.kind == "target":
                register["target"] = value.key
            elif isinstance(value, Input):
                register["value"] = describe_expr(value.key)
            elif isinstance(value, Const) and value.bits:
                register["bits"] = value.bits
            self.registers.append(register | ({"name": value.name} if value.name else {}))
        return self._numbers[value]

    def _instruction(self, code: str, args: Sequence[Value], results: Sequence[Value] = (), **more: object) -> Json:
        fields = {"args": list(map(self._number, args)), "results": list(map(self._number, results)), **more}
        return {"op": code} | {name: value for name, value in fields.items() if value}

    def block(self, block: Block, targets: Sequence[Value] = (), yields: Sequence[Value] = ()) -> list[Json]:
        instructions = [instruction for op in block.ops for instruction in self._op(op)]
        own = [x for op in block.ops for x in op.results if x in yields and x.type.kind in ("array", "table")]
        return [*instructions, *self._move(yields, targets), *([self._instruction("free", own)] if own else [])]

    def _move(self, sources: Sequence[Value], targets: Sequence[Value]) -> list[Json]:
        return [self._instruction("move", sources, targets)] if targets else []

    def _op(self, op: Op) -> Iterator[Json]:
        if isinstance(op, LoopOp):
            go = op.go if op.go is TRUE else Value(BOOL, "go")
            skip = op.go is TRUE
            body = self.block(op.body, (go, *op.carried)[skip:], op.body.yields[skip:])
            self._numbers.update(zip(op.results, map(self._number, op.carried), strict=True))
            yield from self._move(op.initial, op.carried)
            bounds, index = op.bounds, op.body.params[: op.counted]
            yield self._instruction(op.code, [*bounds, go], index, step=op.step, blocks=[body])
        elif op.code == "if":
            blocks, test = [self.block(arm, op.results, arm.yields) for arm in op.blocks], op.args[0].op
            is_choice = test and test.code == "loops_on_device"
            yield self._instruction("either" if is_choice else "if", () if is_choice else op.args, blocks=blocks)
        elif op.code == "loops_on_device":
            return
        elif isinstance(op, ReportOp):
            site = {"kind": op.site.kind, "position": describe_position(op.site.position), "text": list(op.site.text)}
            site["values"] = [arg.type.name for arg in op.args]
            yield self._instruction(op.code, op.args, site=site, wraps=op.site.wraps)
        elif isinstance(op, HostOp):
            more = {"axis": op.detail.axis, "launch": self._launch(op), "blocks": list(map(self.block, op.blocks))}
            yield self._instruction(op.code, op.args, op.results, **more)
        else:
            yield self._instruction(op.code, op.args, op.results)

    def _launch(self, op: HostOp) -> Json | None:
        if not (callee := op.detail.callee):
            return None
        views = [use.view for use in op.detail.uses if use.view]
        operands = [{"array": x.array, "role": x.role, "field": list(x.field), "axis": x.axis} for x in views]
        at = describe_position(op.position)
        return {"kernel": self._kernels[callee], "program": op.detail.kind, "operands": operands, "position": at}
