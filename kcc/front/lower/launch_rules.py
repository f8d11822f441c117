"""Lowers a launch that has rules, to a `rule` op; and a rule's `k.grad(...)` or `k.jvp(...)`, to a `derivative` op.

The standard library's `_pullback` becomes a `pullback` op.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from kcc.diagnostics import error
from kcc.front import typed as t
from kcc.front.lower import arrays, expressions, programs
from kcc.front.lower.arrays import ArrayView, Binding
from kcc.front.lower.emitter import HostEmitter
from kcc.front.lower.storage import Device
from kcc.ir import host
from kcc.ir.builder import Builder, Operand
from kcc.ir.nodes import Block, Value


class Region:
    """One of a rule's blocks, while it is lowered. It knows the result and the derivative of each array."""

    def __init__(self, b: HostEmitter, start: int) -> None:
        self._b, self._start = b, start
        self.companions: dict[tuple[Value, bool], Value] = {}
        """By a parameter or an array from around the rule, and whether it is the result."""
        self._own: dict[Value, Value] = {}

    def note_new(self, array: Value, shape: Sequence[Operand]) -> None:
        self._own[array] = host.zeros(self._b, host.derivative_type(array).element, shape, f"d_{array.name}")

    def companion(self, view: ArrayView, name: str) -> ArrayView:
        stores = [store for store in view.place if isinstance(store, Device)]
        found = [self.of(store.array, name == "result") for store in stores]
        if any(map(host.is_absent, found)):
            raise error(f"`{view.name}` has no `.{name}`", self._b.position, "only a parameter or a `var` has one")
        place = tuple(Device(array, store.inner) for array, store in zip(found, stores, strict=True))
        return replace(view, name=f"{view.name}.{name}", place=place)

    def of(self, array: Value, is_result: bool) -> Value:
        type = array.type if is_result else host.derivative_type(array)
        if array in self._own and not is_result:
            return self._own[array]
        if self._b.numbers.get(array, -1) < self._start and array not in self.companions.values():
            return self.companions.setdefault((array, is_result), Value(type, array.name))
        op = array.op
        if not isinstance(op, host.HostOp) or op.code not in host.VIEWS - {"detached"}:
            return host.absent(type)
        return host.view(self._b, op.code, self.of(op.args[0], is_result), *op.args[1:], axis=op.detail.axis)


def lower(b: HostEmitter, callee: t.Instance, bindings: Sequence[Binding], modes: Sequence[str]) -> None:
    at, explicit = b.position, dict[Value, Value]()
    if any(callee.rules[mode].instance in b.rules for mode in modes):
        raise error(f"there is no recursion, but a rule of `{callee.name}` needs its own result", at)

    def as_parameter(view: ArrayView) -> ArrayView:
        stores = []
        for array, store in zip(programs.device_arrays(b, view), view.place, strict=True):
            explicit[parameter := Value(array.type, array.name)] = array
            stores.append(Device(parameter, store.inner if isinstance(store, Device) else ()))
        return replace(view, place=tuple(stores))

    given = [arrays.map_views(binding, as_parameter) for binding in bindings]
    rest = [mode for mode in b.modes if mode not in modes]
    blocks, regions = [_apart(b, rest, lambda: programs.run(expressions.Activation(b), callee, given))], []
    for mode in modes:
        regions.append(Region(b, len(b.numbers)))
        inner, rule = expressions.Activation(b, rule=regions[-1]), callee.rules[mode].instance
        # Second derivatives are the tangent of the adjoint.
        needed = ["tangent"] * (mode == "adjoint" and b.build.options.second)
        b.rules.append(rule)
        blocks.append(_apart(b, needed, lambda: programs.run(inner, rule, given)))  # noqa: B023
        b.rules.pop()
    companions = {each for region in regions for each in region.companions.values()}
    owners = [array for region in regions for array, _ in region.companions]
    values = [x for x in dict.fromkeys([*explicit, *host.free_arrays(*blocks), *owners]) if x not in companions]
    closed = [_closed(blocks[0], values)]
    for block, region in zip(blocks[1:], regions, strict=True):
        results = [region.companions.get((x, True)) or Value(x.type) for x in values]
        derivatives = [region.companions.get((x, False)) or Value(host.derivative_type(x)) for x in values]
        closed.append(_closed(block, [*values, *results, *derivatives]))
    detail = host.Detail(callee.name, modes=tuple(modes), explicit=len(explicit), nograd=b.is_nograd)
    host.emit(b, "rule", [explicit.get(value, value) for value in values], (), detail, closed)


def differentiate(a: expressions.Activation, expr: t.Differentiate) -> None:
    b = programs.host_of(a.b)
    block = _apart(b, list({expr.mode, *b.modes}), lambda: a.binding(expr.launch))
    values = host.free_arrays(block)
    assert a.rule is not None
    derivatives = [a.rule.of(x, False) if host.has_floats(x) else host.absent(host.derivative_type(x)) for x in values]
    host.emit(b, "derivative", [*values, *derivatives], (), host.Detail(expr.mode), [_closed(block, values)])


def pull_back(a: expressions.Activation, expr: t.Pullback) -> None:
    b = programs.host_of(a.b)
    given = [array for each in expr.arrays for array in programs.device_arrays(b, arrays.whole(b, a.view(each)))]
    modes = ("tangent",) * (b.build.options.second and "tangent" in b.modes)
    outer, b.is_nograd = b.is_nograd, False
    block = _apart(b, ["adjoint", *modes], lambda: a.binding(expr.launch))
    b.is_nograd = outer
    values = list(dict.fromkeys([*given, *host.free_arrays(block)]))
    detail = host.Detail(b.routine, kind="adjoint", modes=modes, nograd=b.is_nograd)
    host.emit(b, "pullback", values, (), detail, [_closed(block, values)])


def _apart(b: HostEmitter, modes: list[str], lower: Callable[[], object]) -> Block:
    at, outer, b.modes = b.position, b.modes, sorted(modes)
    with b.apart(error("a launch that has a rule cannot assign its caller's variables", at)) as ops:
        lower()
    b.position, b.modes = at, outer
    return Block((), tuple(ops), ())


def _closed(block: Block, params: Sequence[Value]) -> Block:
    return host.HostRewriter(Builder()).closed(block, params)
