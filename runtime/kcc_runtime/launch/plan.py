"""Generates one Python function that runs a program on operands with given layouts.

Zeros replace an omitted derivative, unless it is a gradient that would only be added to. A view that the kernel cannot
use directly (misaligned, say, or overlapping an output) is staged: it goes through a temporary copy.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

from kcc_runtime.errors import Error
from kcc_runtime.launch import transfer
from kcc_runtime.launch.dispatch import Operand, require_fit
from kcc_runtime.launch.signature import Binding, Key
from kcc_runtime.launch.source import Source, listed
from kcc_runtime.memory.overlap import apart, overlapping_pairs, overlaps_itself
from kcc_runtime.memory.view import ArrayView, Layout, allocate, fresh_layout, stand_in
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import DType, Path
from kcc_runtime.package.expression import Fact, Scope, evaluate, facts

if TYPE_CHECKING:
    from kcc_runtime.launch.launcher import Launcher

_NOUNS = {"value": "value", "grad": "gradient", "tangent": "tangent", "grad_tangent": "gradient's tangent"}
_MOST_COMPARISONS = 100

observers: list[Callable[[Plan, Callable[[], object]], None]] = []
"""Profiling hooks. If there are any, each run is passed to the last hook, which must call it."""


class Slot(NamedTuple):
    """One of a program's views."""

    view: records.View
    key: Key
    place: int
    dtype: DType
    adds: bool
    """It is the gradient of an argument that the kernel does not write, so the program only adds to it."""


class Plan:
    """`run` takes a view for each key, then the kernel's numbers, and for `record` and `reverse` their table."""

    def __init__(
        self, program: Launcher, binding: Binding, keys: Sequence[Key], layouts: Sequence[Layout], scope: Scope
    ) -> None:
        self.program, self._binding, self._layouts = program, binding, layouts
        places = {key: number for number, key in enumerate(keys)}
        self._given: dict[int, tuple[int, Path]] = {}
        """For each slot that was given an operand: the operand's index, and the path to the slot's struct member."""
        for number, slot in enumerate(program.slots):
            if slot.key in places or slot.key[:2] in places:
                whole = slot.key not in places
                self._given[number] = places[slot.key[:2] if whole else slot.key], slot.view.field if whole else ()
        self._scope = scope | {("wanted", argument.name): 0 for argument in program.signature.arrays}
        for number, slot in enumerate(program.slots):
            if slot.view.role == "grad" and (number in self._given or not slot.adds):
                self._scope["wanted", slot.view.array] = 1
        self._stand_ins = self._members(list(map(stand_in, layouts)))
        self._staged = frozenset(number for number in self._given if not self._is_usable(number))
        self.run = self._write(self._staged)
        self._runs = {self._staged: self.run}

    @staticmethod
    def scratch_facts(program: records.Program) -> Iterator[Fact]:
        return (fact for array in program.scratch for extent in array.shape for fact in facts(extent))

    @property
    def traffic(self) -> int:
        """The bytes that it must move, if it reads each array once, and writes each once."""
        total, signature = 0, self.program.signature
        for number, view in self._stand_ins.items():
            slot = self.program.slots[number]
            argument = signature.arrays[slot.place]
            only_stores = slot.view.fresh or (slot.view.role == "value" and argument.overwrites and not argument.reads)
            total += min(view.layout.nbytes, view.layout.span) * (1 + (slot.view.writes and not only_stores))
        return total

    def fixed_to(self, views: Sequence[ArrayView]) -> Callable[..., None]:
        """A quicker `run`, for just these views."""
        return self._write(self._to_stage(views), [view.address for view in views])

    def _members(self, views: Sequence[ArrayView]) -> dict[int, ArrayView]:
        return {number: views[operand].member(path) for number, (operand, path) in self._given.items()}

    def _is_usable(self, number: int) -> bool:
        slot, layout, device = self.program.slots[number], self._stand_ins[number].layout, self.program.device
        if slot.view.writes and not layout.writable:
            raise ValueError(self._complaint(slot, "must be writable, but is read-only"))
        if slot.view.writes and overlaps_itself(layout):
            if slot.adds:
                return False
            raise ValueError(self._complaint(slot, "is written, but its elements overlap"))
        reachable = layout.device is device or (layout.device is None and device.origin == 0)
        return reachable and layout.aligned and layout.packed >= slot.view.packed

    def _write(self, staged: Collection[int], addresses: Sequence[int] | None = None) -> Callable[..., None]:
        program, source = self.program, Source()
        views = listed(f"v{number}" for number in range(len(self._layouts)))
        parameters = views + listed(f"n{number}" for number in program.signature.numbers.values())
        parameters += "kept, " * (program.kind in ("record", "reverse"))
        doubts = [source.name(observers), *(self._doubts(source, views) if addresses is None else ())]
        source.add(
            f"if ({' or '.join(doubts)}) and not is_checked:",
            f"    return {source.name(self._run_checked)}({parameters})",
        )
        operands = [self._operand(source, number, number in staged, addresses) for number in range(len(program.slots))]
        for step in program.steps:
            if not isinstance(step, records.Copy | records.Clear):
                step.write(source, self._scope, operands)
            elif (target := operands[step.target]) and isinstance(step, records.Clear):
                source.add(f"{source.name(transfer.clear)}({target.variable})")
            elif target and isinstance(step, records.Copy) and (original := operands[step.source]):
                if original.layout.shape != target.layout.shape:
                    raise Error(f"the package is damaged: kernel '{program.signature.name}' copies between two shapes")
                source.add(f"{source.name(transfer.copy)}({target.variable}, {original.variable}{original.member})")
        # Write back the sums last, since they may add into a gradient that the program has updated in place.
        for number in sorted(staged, key=lambda number: (program.slots[number].adds, number)):
            if (slot := program.slots[number]).view.writes:
                finish = transfer.add if slot.adds and not slot.view.fresh else transfer.copy
                source.add(f"{source.name(finish)}({self._text(source, number)}, t{number})")
        return source.function(f"{parameters}is_checked=False")

    def _text(self, source: Source, number: int) -> str:
        operand, path = self._given[number]
        return f"v{operand}.member({source.name(path)})" if path else f"v{operand}"

    def _operand(self, source: Source, number: int, is_staged: bool, addresses: Sequence[int] | None) -> Operand | None:
        program, slot = self.program, self.program.slots[number]
        view, device = self._stand_ins.get(number), program.device
        if view and not is_staged:
            operand = self._given[number][0]
            shift = view.address - self._layouts[operand].residue
            member = self._text(source, number).removeprefix(f"v{operand}")
            return Operand(f"v{operand}", view.layout, shift, addresses[operand] if addresses else None, member)
        if view and not slot.adds:
            source.add(
                f"t{number} = {source.name(transfer.duplicate)}({self._text(source, number)}, {source.name(device)})"
            )
            return Operand(f"t{number}", fresh_layout(device, slot.dtype, view.layout.shape))
        if slot.view.role == "scratch":
            (array,) = (array for array in program.record.scratch if array.name == slot.view.array)
            shape = stored = tuple(max(evaluate(extent, self._scope), 0) for extent in array.shape)
            longest = max(shape, default=0)
            require_fit(program.signature.kernel, longest, f"its scratch memory has an axis of length {longest}")
        elif view or not (slot.adds or slot.view.role == "index"):
            whole = fresh_layout(device, program.signature.dtypes[slot.place], self._binding.shapes[slot.place])
            shape = stand_in(whole).member(slot.view.field).layout.shape
            stored = shape if slot.view.writes else shape[len(shape) - slot.view.packed :]
        else:
            return None
        make = partial(allocate if slot.view.role == "scratch" else transfer.zeros, device, slot.dtype, stored)
        source.add(f"t{number} = {source.name(make)}().broadcast({source.name(shape)})")
        return Operand(f"t{number}", stand_in(fresh_layout(device, slot.dtype, stored)).broadcast(shape).layout)

    def _doubts(self, source: Source, views: str) -> list[str]:
        """Conditions, one of which holds if a written operand overlaps another."""
        layouts, slots = self._layouts, self.program.slots
        used = sorted({operand for operand, _ in self._given.values() if layouts[operand].size})
        written = {operand for number, (operand, _) in self._given.items() if slots[number].view.writes}
        if len(written) * len(used) > _MOST_COMPARISONS:
            return [f"not {source.name(apart)}(({views}))"]
        return [
            f"{source.name(layouts[a].low - layouts[b].high)} < v{b}.address - v{a}.address < "
            + source.name(layouts[a].high - layouts[b].low)
            for a, b in (combinations(used, 2) if written else ())
            if a in written or b in written
        ]

    def _run_checked(self, *arguments: Any) -> None:
        staged = self._to_stage(arguments[: len(self._layouts)])
        if staged not in self._runs:
            self._runs[staged] = self._write(staged)
        run = partial(self._runs[staged], *arguments, True)
        observers[-1](self, run) if observers else run()

    def _to_stage(self, views: Sequence[ArrayView]) -> frozenset[int]:
        slots, members, staged = self.program.slots, self._members(views), set(self._staged)
        numbers = list(members)
        for pair in overlapping_pairs(list(members.values()), [slots[number].view.writes for number in numbers]):
            both = [numbers[each] for each in pair]
            movable = [number for number in both if slots[number].adds or not slots[number].view.writes]
            if not movable:
                self._refuse_overlap(*sorted((slots[number] for number in both), key=lambda slot: slot.place))
            elif staged.isdisjoint(both):
                staged.add(movable[-1])
        return frozenset(staged)

    def _refuse_overlap(self, first: Slot, second: Slot) -> None:
        if first.view.role == second.view.role and (first.place, second.place) in self._binding.kept_apart:
            return
        if first.view.role == second.view.role == "value":
            raise both_written(self.program.signature.name, first.view.array, second.view.array)
        other = f"the {_NOUNS[second.view.role]} of '{second.view.array}'"
        raise ValueError(self._complaint(first, f"and {other} are both written, but they overlap"))

    def _complaint(self, slot: Slot, text: str) -> str:
        return f"kernel '{self.program.signature.name}': the {_NOUNS[slot.view.role]} of '{slot.view.array}' {text}"


def both_written(kernel: str, first: str, second: str) -> ValueError:
    return ValueError(
        f"kernel '{kernel}': arguments '{first}' and '{second}' are both written, but they overlap: "
        "pass arrays that share no cell"
    )
