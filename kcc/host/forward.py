"""Forward mode for programs: gives each active array a tangent, which is stored next to it in tables too.

The tangent of an adjoint therefore gives second derivatives, and its checkpoints hold tangents as well.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from kcc.ad.forward import TANGENT_ROLES
from kcc.host import effects
from kcc.host.activity import refuse
from kcc.ir import host
from kcc.ir.builder import Builder
from kcc.ir.host import HostOp, HostRewriter, Use
from kcc.ir.nodes import Block, Const, Value
from kcc.ir.rewrite import Values

_KINDS = {"forward": "tangent", "adjoint": "second"}


class Tangent(HostRewriter):
    def __init__(self, b: Builder, values: Mapping[Value, Value] = {}) -> None:
        super().__init__(b)
        self.values.update(values)
        self._tangents: dict[Value, Value] = {}

    def run_block(self, block: Block, arrays: Values, tangents: Values) -> None:
        """An array that the block writes needs a tangent if it is active. Any other may be absent."""
        self._tangents.update(zip(block.params, tangents, strict=True))
        self.block(block, arrays)

    def _tangent(self, old: Value) -> Value:
        return self._tangents.get(old) or host.absent(host.derivative_type(old))

    def closed(self, block: Block, params: Values) -> Block:
        """Copies a rule's block as it is, without differentiating it."""
        plain = HostRewriter(self.b)
        plain.values.update(self.values)
        return plain.closed(block, params)

    def host(self, op: HostOp, args: Values) -> Values:
        b, detail, code = self.b, op.detail, op.code
        tangents = [self._tangent(array) for array in op.arrays]
        if code in ("launch", "rule", "cut") and detail.is_active:
            refuse(op, "tangent")
            if code != "cut":
                (self._launch if code == "launch" else self._rule)(op, args, tangents)
                return ()
        if code == "duplicate":
            moving = [(old, each) for old, each in zip(op.results, tangents, strict=True) if not host.is_absent(each)]
            copies = host.duplicate(b, [*args, *(tangent for _, tangent in moving)])
            self._tangents.update(zip((old for old, _ in moving), copies[len(args) :], strict=True))
            return copies[: len(args)]
        results = super().host(op, args)
        if code == "new" and detail.is_active:
            self._tangents[op.result] = host.zeros(b, host.derivative_type(op.result).element, args, f"t_{detail.name}")
        elif code in host.VIEWS - {"detached"}:
            self._tangents[op.result] = host.view(b, code, tangents[0], *args[1:], axis=detail.axis)
        elif code == "get" and host.has_floats(op.result):
            self._tangents[op.result] = host.get(b, args[0], _beside(args[1]), host.derivative_type(op.result))
        elif code == "put" and tangents and not host.is_absent(tangents[0]):
            host.put(b, args[0], _beside(args[1]), tangents[0])
        elif code in ("copy", "add_to", "clear", "cut") and not host.is_absent(tangents[0]):
            host.emit(b, "clear" if code == "cut" else code, tangents)
        return results

    def _launch(self, op: HostOp, args: Values, tangents: Values) -> None:
        uses, moving = op.detail.uses, list[tuple[Value, Use]]()
        for use, tangent in zip(uses, tangents, strict=True):
            if use.view and use.is_active and not host.is_absent(tangent):
                moving.append(
                    (tangent, replace(use, view=replace(use.view, role=TANGENT_ROLES[use.view.role]), fills=False))
                )
        detail = replace(op.detail, kind=_KINDS[op.detail.kind], uses=(*uses, *(use for _, use in moving)))
        host.emit(self.b, "launch", [*args[: len(uses)], *(x for x, _ in moving), *args[len(uses) :]], (), detail)

    def _rule(self, op: HostOp, args: Values, tangents: Values) -> None:
        b = self.b
        if "tangent" not in op.detail.modes:
            self.run_block(op.blocks[0], args, tangents)
            return
        block = effects.rule_block(op, "tangent")
        changed, params = effects.written(*block.ops), dict[Value, Value]()
        rows = zip(args, tangents, op.detail.uses, *effects.rule_parameters(op, "tangent"), strict=True)
        for array, tangent, use, value, result, moving in rows:
            shape = host.shape_of(b, array)
            if value:
                params[value] = host.private(b, array, shape, True) if use.writes or value in changed else array
            if result:
                params[result] = array
            if moving:
                params[moving] = tangent if use.writes and use.is_active else host.private(b, tangent, shape, True)
        super().host(op, args)
        inner = _InRule(b)
        inner.values.update({**self.values, **params})
        inner.block(replace(block, params=()))


def _beside(key: Value) -> int:
    """The table key for an array's tangent. Arrays have non-negative constant keys, so the complement is free."""
    assert isinstance(key, Const)
    return ~int(key.value)


class _InRule(HostRewriter):
    """Copies a `@tangent`, with the tangent of a launch in place of each `k.jvp(...)`."""

    def host(self, op: HostOp, args: Values) -> Values:
        if (op.code, op.detail.name) != ("derivative", "tangent"):
            return super().host(op, args)
        Tangent(self.b, self.values).run_block(op.blocks[0], args[: len(args) // 2], args[len(args) // 2 :])
        return ()
