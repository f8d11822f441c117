"""One of a kernel's programs on one device, with the plans that it has made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from kcc_runtime.device import Device
from kcc_runtime.launch.dispatch import Dispatcher, Numbers
from kcc_runtime.launch.plan import Plan, Slot
from kcc_runtime.launch.script import Script
from kcc_runtime.launch.signature import Binding, Key, Signature
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import scalar_dtype

_layout_of = attrgetter("layout")


class Launcher:
    """Launches one program (forward, adjoint, ...), caching a `Plan` for each combination of layouts and `facts`."""

    def __init__(self, signature: Signature, device: Device, kind: str, caller: str = "") -> None:
        """`caller` is appended to the kernel's name in fault reports."""
        self.signature, self.device, self.kind = signature, device, kind
        self.record = signature.program(kind)
        self.slots = [self._slot(view) for view in self.record.views]
        types = [dtype for value in signature.values.values() for dtype in value.dtypes]
        late = {fact: (f"n{number}", types[number]) for fact, number in signature.numbers.items()}
        self.steps = [self._step(step, late, caller) for step in self.record.steps]
        asked = {fact for step in self.steps if isinstance(step, Dispatcher) for fact in step.facts}
        asked.update(signature.facts, Plan.scratch_facts(self.record))
        self.facts = {fact: number for fact, number in signature.numbers.items() if fact in asked}
        """The numbers that a plan depends on."""
        self.plan = lru_cache(maxsize=1024)(self._plan)

    def _step(
        self, step: records.Dispatch | records.Script | records.Copy | records.Clear, late: Numbers, caller: str
    ) -> Dispatcher | Script | records.Copy | records.Clear:
        signature = self.signature
        if isinstance(step, records.Dispatch):
            return Dispatcher(signature.package, self.device, signature.kernel, step, late, caller)
        return (
            Script(signature, self.device, self.kind, step, cache(self._callee))
            if isinstance(step, records.Script)
            else step
        )

    def _callee(self, kernel: int, kind: str, at: records.Position | None) -> Launcher:
        package, name = self.signature.package, self.signature.name
        signature = Signature(package, (*package.manifest.kernels, *package.manifest.private)[kernel])
        place = f" at {at.file}:{at.line}:{at.column}" if at else ""
        return Launcher(signature, self.device, kind, f", launched{place} by program '{name}'")

    def _slot(self, view: records.View) -> Slot:
        signature, dtype = self.signature, scalar_dtype(view.element)
        if view.role == "scratch":
            return Slot(view, ("scratch", view.array), -1, dtype, False)
        place = signature.places[view.array]
        adds = view.role in ("grad", "grad_tangent") and not signature.arrays[place].writes
        return Slot(view, (*signature.key(view), *view.field), place, dtype, adds)

    def _plan(self, binding: Binding, keys: tuple[Key, ...], *rest: Any) -> Plan:
        """The rest is a layout for each key, and then a number for each of `facts`."""
        numbers = dict(zip(self.facts, rest[len(keys) :], strict=True))
        return Plan(self, binding, keys, rest[: len(keys)], binding.scope | numbers)

    def plan_for(
        self, binding: Binding, keys: tuple[Key, ...], views: Sequence[ArrayView], numbers: Sequence[Any]
    ) -> Plan:
        facts = map(numbers.__getitem__, self.facts.values()) if self.facts else ()
        return self.plan(binding, keys, *map(_layout_of, views), *facts)

    def run(self, binding: Binding, operands: Mapping[Key, ArrayView], numbers: Sequence[Any]) -> None:
        views = list(operands.values())
        self.plan_for(binding, tuple(operands), views, numbers).run(*views, *numbers)
