"""Checks arguments against one build of a kernel, and binds its dimensions. It needs no device and no memory."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from kcc_runtime.errors import Error
from kcc_runtime.launch.dispatch import require_fit
from kcc_runtime.launch.values import Value, parts
from kcc_runtime.memory.view import Layout, Shape
from kcc_runtime.package import Package
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import DType, float_paths, scalar_dtype
from kcc_runtime.package.expression import Fact, Scope, evaluate, facts, offset_name, spell

Key = tuple[Any, ...]
"""Names an operand of a program: a role, an array argument's place, and perhaps the path to a member of its structs.
With the role `index`, the number is a place in `index_axes`."""

_HOW_TO_BUILD = {
    "adjoint": "`kcc grad`, or grad=True",
    "tangent": "`kcc grad --forward`, or forward=True",
    "second": "`kcc grad --second`, or second=True",
}


class Outline(NamedTuple):
    """As much of an array as binding needs. A layout serves too."""

    dtype: DType
    shape: Shape


@dataclass(frozen=True, eq=False)
class Binding:
    """What follows from the shapes of arguments that have passed the checks."""

    scope: Scope
    shapes: Sequence[Shape]
    """The shape of each array argument, or of its base if it is indexed."""
    keys: tuple[Key, ...]
    """The keys of the array arguments, and then of the index arrays that were given."""
    indexed: Collection[int]
    kept_apart: Collection[tuple[int, int]] = ()
    """Pairs of written arguments that overlap, but whose indices pick different cells."""


def bind_dimensions(owner: records.Kernel | records.Bundle, shapes: Mapping[str, Sequence[Any]]) -> Scope:
    """Each dimension, from the first of these arrays that has it alone as an extent, or else with an offset."""
    alone, offset = Scope(), Scope()
    for argument in owner.arguments:
        for extent, size in zip(argument.shape or (), shapes.get(argument.name, ()), strict=False):
            if extent in owner.dimensions:
                alone.setdefault(extent, size)
            elif (found := offset_name(extent)) and found[0] in owner.dimensions:
                offset.setdefault(found[0], size - found[1])
    return offset | alone


def shape_of(argument: records.Argument, scope: Scope) -> Shape:
    """Raises `KeyError` with a fact that the scope lacks."""
    return (*(evaluate(extent, scope) for extent in argument.shape or ()), *argument.type.shape)


class Signature:
    """Arrays are known by their places in `arrays`. By-value arguments become one list of numbers."""

    def __init__(self, package: Package, kernel: records.Kernel) -> None:
        self.package, self.kernel, self.name = package, kernel, kernel.name
        self.programs = kernel.programs.built
        arguments = list(enumerate(kernel.arguments))
        self.values = {at: Value(package, each) for at, each in arguments if each.shape is None}
        """By their positions among the kernel's flat arguments."""
        self.positions = [at for at, each in arguments if each.shape is not None]
        self.arrays = [kernel.arguments[at] for at in self.positions]
        self.places = {argument.name: place for place, argument in enumerate(self.arrays)}
        self.dtypes = [package.dtype(argument.type.base) for argument in self.arrays]
        self.read = frozenset(place for place, argument in enumerate(self.arrays) if argument.reads)
        self.written = tuple(place for place, argument in enumerate(self.arrays) if argument.writes)
        self.differentiable = frozenset(
            place
            for place, argument in enumerate(self.arrays)
            if not argument.nograd and float_paths(self.dtypes[place])
        )
        self.index_dtype = scalar_dtype(kernel.index)
        self.index_axes = [
            (place, axis) for place, each in enumerate(self.arrays) if each.indexed for axis in range(self.rank(place))
        ]
        self.numbers: dict[Fact, int] = {
            fact: number for number, fact in enumerate(fact for value in self.values.values() for fact in value.facts)
        }
        self.converters = [(at, each) for at, value in self.values.items() for each in value.converters]
        asked = (fact for argument in self.arrays for extent in argument.shape or () for fact in facts(extent))
        self.facts = [fact for fact in dict.fromkeys(asked) if fact in self.numbers]
        """The numbers that shapes depend on."""

    def key(self, view: records.Operand) -> Key:
        """The key of the whole array, even if `view` is one member of its structs."""
        place = self.places[view.array]
        return view.role, self.index_axes.index((place, view.axis)) if view.role == "index" else place

    @cached_property
    def operands(self) -> dict[str, dict[Key, records.View]]:
        """What each program takes."""
        programs = self.programs.items()
        return {kind: {self.key(view): view for view in x.views if view.role != "scratch"} for kind, x in programs}

    def rank(self, place: int) -> int:
        """Without its element's axes."""
        return len(self.arrays[place].shape or ())

    def complaint(self, argument: records.Argument, text: str) -> str:
        return f"kernel '{self.name}': argument '{argument.name}' ({argument.declared}) {text}"

    def absence(self, kind: str) -> str | None:
        """Why it has no such program, and what to do about it."""
        if kind in self.programs:
            return None
        if self.kernel.nograd:
            return f"kernel '{self.name}' is marked @nograd, so it has no derivative"
        what = "second derivative" if kind == "second" else kind
        return f"the {what} of kernel '{self.name}' was not built: build it with {_HOW_TO_BUILD[kind]}"

    def program(self, kind: str) -> records.Program:
        if reason := self.absence(kind):
            raise Error(reason)
        return self.programs[kind]

    def refuse_second_run(self, who: str) -> None:
        """Refuse to rerun an order-dependent program. Kernels are checked when their derivatives are built."""
        if self.kernel.order_dependent and self.kernel.noun == "program":
            raise Error(
                f"program '{self.name}' has a launch that depends on the order of threads, and {who} would run that "
                "again, perhaps with other results: use a Tape's backward, which keeps them, or move that launch out"
            )

    def blame(self, position: int, error: Exception) -> Exception:
        """The same error, naming its by-value argument."""
        return type(error)(self.complaint(self.kernel.arguments[position], f"is passed by value, but {error}"))

    def convert(self, given: Sequence[Any]) -> list[Any]:
        """The numbers among the kernel's flat arguments."""
        numbers = []
        for position, value in self.values.items():
            try:
                numbers += parts(given[position], value.nesting)
            except (TypeError, ValueError) as error:
                raise self.blame(position, error) from None
        return self.checked(numbers)

    def checked(self, numbers: Sequence[Any], unknown: tuple[type, ...] = ()) -> list[Any]:
        """Convert the leading numbers to the kernel's by-value types. Instances of `unknown` are left as they are."""
        found = []
        for (position, convert), number in zip(self.converters, numbers, strict=False):
            try:
                found.append(number if unknown and isinstance(number, unknown) else convert(number))
            except (TypeError, ValueError) as error:
                raise self.blame(position, error) from None
        return found

    def check_outline(self, place: int, array: Outline | Layout) -> None:
        argument, dtype = self.arrays[place], self.dtypes[place]
        if array.dtype != dtype:
            raise TypeError(self.complaint(argument, f"needs dtype {dtype}, but got {array.dtype}"))
        extents = [*map(spell, argument.shape or ()), *map(str, argument.type.shape)]
        if len(array.shape) != (rank := len(extents)):
            needs = f"{rank} {'axis' if rank == 1 else 'axes'}, as in shape ({', '.join(extents)}{',' * (rank == 1)})"
            got = f"{len(array.shape)}: shape {tuple(array.shape)}"
            raise ValueError(self.complaint(argument, f"needs {needs}, but got {got}"))

    def visible_shape(self, place: int, base: Sequence[Any], lengths: Sequence[Any]) -> Shape:
        """As the kernel sees it. There is a length for each of `index_axes`, or -1 where there is no index array."""
        picked = {axis: size for (at, axis), size in zip(self.index_axes, lengths, strict=True) if at == place}
        return tuple(picked[axis] if picked.get(axis, -1) >= 0 else size for axis, size in enumerate(base))

    def bind(self, arrays: Sequence[Outline | Layout], lengths: Sequence[int], values: Scope) -> Binding:
        shapes = {}
        for place, (argument, array) in enumerate(zip(self.arrays, arrays, strict=True)):
            self.check_outline(place, array)
            shapes[argument.name] = self.visible_shape(place, array.shape, lengths)
            longest = max((*array.shape[: self.rank(place)], *shapes[argument.name][: self.rank(place)]), default=0)
            require_fit(self.kernel, longest, f"argument '{argument.name}' has an axis of length {longest}")
        scope = bind_dimensions(self.kernel, shapes)
        for name, size in scope.items():
            if size < 0:
                argument = next(x for x in self.arrays if any(name in facts(extent) for extent in x.shape or ()))
                raise ValueError(
                    self.complaint(argument, f"got shape {shapes[argument.name]}, so {name} would be {size}")
                )
        for argument in self.arrays:
            if (needed := shape_of(argument, values | scope)) != shapes[argument.name]:
                text = f"needs shape {needed}{self._reasons(argument, values | scope)}"
                raise ValueError(self.complaint(argument, f"{text}, but got shape {shapes[argument.name]}"))
        for (place, axis), length in zip(self.index_axes, lengths, strict=True):
            scope["base", self.arrays[place].name, axis] = arrays[place].shape[axis]
            scope["indexed", self.arrays[place].name, axis] = int(length >= 0)
        present = [number for number, length in enumerate(lengths) if length >= 0]
        keys = (*(("value", place) for place in range(len(arrays))), *(("index", number) for number in present))
        return Binding(scope, [array.shape for array in arrays], keys, {self.index_axes[at][0] for at in present})

    def _reasons(self, argument: records.Argument, scope: Scope) -> str:
        reasons = []
        for fact in dict.fromkeys(fact for extent in argument.shape or () for fact in facts(extent)):
            if isinstance(fact, str) and "#" not in fact:
                origins = [each.name for each in self.arrays if fact in (each.shape or ()) and fact not in self.numbers]
                reasons.append(f"{fact} = {scope[fact]}" + (f" from '{origins[0]}'" if origins else ""))
        return f", as {' and '.join(reasons)}" if reasons else ""
