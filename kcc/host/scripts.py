"""Takes one program through the passes, to a script for each thing that a caller may ask of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kcc import ad
from kcc.ad.rules import companion
from kcc.host import effects
from kcc.host.activity import mark_active
from kcc.host.checks import early_checks
from kcc.host.device_loops import DeviceLoops
from kcc.host.finish import finish, plain
from kcc.host.forward import Tangent
from kcc.host.prepare import Learn, prepare
from kcc.host.reverse import Adjoint
from kcc.ir import host
from kcc.ir.builder import Builder
from kcc.ir.host import TABLE, HostEntry, HostRewriter
from kcc.ir.nodes import Block, Buffer, Role, Value
from kcc.ir.translation import Compiled, Script
from kcc.options import Options

_PREFIXES: dict[Role, str] = {"grad": "d", "tangent": "t", "grad_tangent": "td"}


def compile_program(entry: HostEntry, options: Options, facts: Learn) -> Compiled:
    """With no facts it is a draft, which has every launch that the real one could have."""
    return _Compilation(entry, options, facts).compiled()


class _Compilation:
    def __init__(self, entry: HostEntry, options: Options, facts: Learn) -> None:
        self._entry, self._options, self._facts, self._is_draft = entry, options, facts, not facts
        self._values, self._device_loops = entry.body.params, DeviceLoops(entry.signature.name)
        self._buffers = dict(zip(self._values, entry.buffers, strict=True))
        self._forward = plain(prepare(entry.body, "", "", self._facts), keeps_launches=True)
        self._checks = early_checks(self._forward)
        self._uses = effects.summary(self._forward)
        self._written = [value for value, use in zip(self._values, self._uses, strict=True) if use.writes]
        self._names = ad.differentiated_arguments(entry.signature, set(map(self._name, self._written)), options)
        self._inputs = [x for x in self._values if self._name(x) in self._names and host.has_floats(x)]

    def _name(self, value: Value) -> str:
        view = self._buffers[value].view
        return view.array if view else ""

    def compiled(self) -> Compiled:
        entry, kinds = self._entry, ad.asked_kinds(self._entry.signature, self._options)
        scripts = {"forward": self._script(self._forward, keeps_launches=True)}
        if "adjoint" in kinds:
            scripts |= self._adjoints()
        if "tangent" in kinds:
            block, active = self._marked("tangent", "")
            scripts["tangent"] = self._script(self._tangent(block, active, {}), keeps_launches=True)
        if "second" in kinds:
            block, active = self._marked("adjoint", "second")
            b, gradients = Builder(simplify=True), self._companions("grad", self._inputs)
            Adjoint(block, active, {}).both(b, self._values, gradients)
            scripts["second"] = self._script(
                self._tangent(b.finish([*self._values, *gradients.values()]), (), gradients)
            )
        is_random = effects.is_order_dependent(self._forward)
        uses = {buffer.view: use for buffer, use in zip(entry.buffers, self._uses, strict=True) if buffer.view}
        return Compiled(entry, scripts, self._names, is_random, uses)

    def _marked(self, mode: str, needing: str) -> tuple[Block, frozenset[Value]]:
        block = prepare(self._entry.body, mode, needing, self._facts)
        return mark_active(block, self._inputs, set(self._inputs).intersection(self._written), self._is_draft)

    def _companions(self, role: Role, values: Sequence[Value]) -> dict[Value, Value]:
        found = {value: Value(host.derivative_type(value), f"{_PREFIXES[role]}_{value.name}") for value in values}
        self._buffers |= {new: companion(self._buffers[old], _PREFIXES[role], role) for old, new in found.items()}
        return found

    def _adjoints(self) -> Iterator[tuple[str, Script]]:
        """The adjoint, and its two halves, which a tape runs apart."""
        adjoint, gradients = Adjoint(*self._marked("adjoint", "adjoint"), {}), self._companions("grad", self._inputs)
        both, tables = [*self._values, *gradients.values()], Value(TABLE, "kept")
        adjoint.both(b := Builder(simplify=True), self._values, gradients)
        yield "adjoint", self._script(b.finish(both))
        adjoint.record(b := Builder(simplify=True), self._values, tables)
        yield "record", self._script(b.finish([*self._values, tables]), keeps_launches=True)
        adjoint.reverse(b := Builder(simplify=True), self._values, gradients, tables)
        yield "reverse", self._script(b.finish([*both, tables]), is_checked=False)

    def _tangent(
        self, block: Block, active: Sequence[Value] | frozenset[Value], gradients: Mapping[Value, Value]
    ) -> Block:
        b, moving = Builder(simplify=True), self._companions("tangent", self._inputs)
        moving |= {gradients[x]: y for x, y in self._companions("grad_tangent", list(gradients)).items()}
        # An array with no derivative of its own still carries one from a launch that writes it to one that reads it.
        own = {
            value: host.zeros(b, host.derivative_type(value).element, host.shape_of(b, value), f"t_{value.name}")
            for value in self._written
            if value in active and value not in moving
        }
        tangents = [(moving | own).get(value) or host.absent(host.derivative_type(value)) for value in block.params]
        Tangent(b).run_block(block, block.params, tangents)
        return b.finish([*block.params, *moving.values()])

    def _script(self, block: Block, keeps_launches: bool = False, is_checked: bool = True) -> Script:
        if self._is_draft:
            return Script(plain(block, keeps_launches=True), {}, frozenset())
        block, checks = plain(block, keeps_launches), HostRewriter(Builder())
        checks.block(self._checks if is_checked else Block((), (), ()))
        written = frozenset(effects.written(*block.ops))
        block = self._device_loops.added_to(block, self._options.targets)
        block = finish(replace(block, ops=checks.b.finish().ops + block.ops))
        used = set(block.uses())
        params = tuple(param for param in block.params if param in used or param.type is TABLE)
        buffers: dict[Value, Buffer] = {param: self._buffers[param] for param in params if param.type is not TABLE}
        return Script(replace(block, params=params), buffers, written)
