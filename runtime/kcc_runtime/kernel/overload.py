"""One build of a kernel on one device: finds the views in a call's arguments, and checks them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from kcc_runtime.arrays import Array, Indexed, dlpack
from kcc_runtime.arrays.indexed import same_indices, share_a_cell
from kcc_runtime.arrays.steps import Opaque, Step, announce, conclude
from kcc_runtime.device import Device
from kcc_runtime.errors import Error
from kcc_runtime.kernel.parameters import suggestion
from kcc_runtime.launch.launcher import Launcher
from kcc_runtime.launch.plan import both_written
from kcc_runtime.launch.script import Kept
from kcc_runtime.launch.signature import Binding, Key, Signature
from kcc_runtime.launch.values import describe
from kcc_runtime.memory.overlap import apart, overlapping_pairs, overlaps_itself
from kcc_runtime.memory.view import ArrayView, Layout, host_view
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import gradient_dtype

ROLES = {"adjoint": "grad", "tangent": "tangent"}
_NOUNS = {"adjoint": "gradient", "tangent": "tangent"}


class Launch(Step):
    """A kernel launch. Its views are the array arguments (their bases, if indexed), and then the index arrays."""

    kept: Kept | None = None
    """Set by a tape: the table in which a program's `record` half saves what its `reverse` half needs."""

    def __init__(
        self,
        overload: Overload,
        binding: Binding,
        views: Sequence[ArrayView],
        arrays: Sequence[Array],
        numbers: Sequence[Any],
    ) -> None:
        self.overload, self.binding, self.views, self.arrays, self.numbers = overload, binding, views, arrays, numbers
        signature = overload.signature
        self.written, self.repeatable = signature.written, not signature.kernel.order_dependent
        self.read = signature.read.union(range(len(binding.shapes), len(views))) if binding.indexed else signature.read

    def taken_by(self, kind: str) -> list[tuple[int, Key]]:
        """The places and keys of the views that one of its kernel's programs takes."""
        return self.overload.taken_by(kind, self.binding.keys)

    def run(self, views: Sequence[ArrayView]) -> None:
        plan = self.overload.program("forward").plan_for(self.binding, self.binding.keys, views, self.numbers)
        plan.run(*views, *self.numbers)

    def perform(self, run: Callable[..., None]) -> None:
        announce(self)
        try:
            if self.kept is None:
                run(*self.views, *self.numbers)
            else:
                operands = dict(zip(self.binding.keys, self.views, strict=True))
                self.overload.program("record").run(self.binding, operands, [*self.numbers, self.kept])
        except BaseException:
            written = [self.views[place] for place in self.written]
            announce(Opaque((), written, f"a launch of kernel '{self.overload.signature.name}' that failed"))
            raise
        finally:
            conclude()


class _LeftOut(Error, ValueError):
    """It is both a wrong argument and something that the package lacks."""


class Overload:
    def __init__(self, signature: Signature, device: Device) -> None:
        self.signature, self.device = signature, device
        self.program = lru_cache(maxsize=None)(lambda kind: Launcher(signature, device, kind))
        """The launcher for a kind of program. It is made lazily, so that one that cannot run here blocks no other."""
        self.binding = lru_cache(maxsize=1024)(self._bind_layouts)
        self.taken_by = lru_cache(maxsize=None)(
            lambda kind, keys: [each for each in enumerate(keys) if each[1] in signature.operands[kind]]
        )
        self.fast_paths: dict[tuple[str, ...], Callable[[Sequence[Any]], bool]] = {}
        """By a program's kind, and the names of the arguments that are given derivatives."""

    def bind(self, given: Sequence[Any]) -> Launch:
        signature, views, arrays = self.signature, list[ArrayView](), list[Array]()
        numbers, indexed = signature.convert(given), dict[int, Indexed]()
        for place, (argument, position) in enumerate(zip(signature.arrays, signature.positions, strict=True)):
            if isinstance(value := given[position], Indexed):
                if not argument.indexed:
                    raise TypeError(signature.complaint(argument, "is not declared `indexed`, but got an indexed view"))
                if any(indices is not None for indices in value.indices[signature.rank(place) :]):
                    text = f"can be indexed only on its first {signature.rank(place)} axes"
                    raise ValueError(signature.complaint(argument, text))
                indexed[place], value = value, value.base
            views.append(self._view(argument, value))
            arrays += [value] * isinstance(value, Array)
        indices = [
            indexed[place]._index_view(axis, signature.index_dtype) if place in indexed else None
            for place, axis in signature.index_axes
        ]
        layouts, lengths = tuple(view.layout for view in views), tuple(x.layout.size if x else -1 for x in indices)
        facts = tuple(numbers[signature.numbers[fact]] for fact in signature.facts)
        binding = self.binding(layouts, lengths, facts, ())
        if kept_apart := self.refuse_shared_cells(views, indexed):
            binding = self.binding(layouts, lengths, facts, kept_apart)
        return Launch(self, binding, [*views, *filter(None, indices)], arrays, numbers)

    def _view(self, argument: records.Argument, value: object, what: str = "") -> ArrayView:
        if isinstance(value, Array):
            return value._view
        complaint = self.signature.complaint
        if isinstance(value, np.generic):
            value = np.array(value)
            value.flags.writeable = False
        if isinstance(value, np.ndarray):
            if self.device.capturing:
                self.device.refuse_capture(complaint(argument, f"got a NumPy array{what}, which"))
            return host_view(value)
        if not hasattr(value, "__dlpack__"):
            needs = f"needs an Array, a NumPy array or a DLPack tensor{what}"
            raise TypeError(complaint(argument, f"{needs}, but got {describe(value)}"))
        try:
            return dlpack.borrow(value)
        except (BufferError, TypeError) as error:
            raise TypeError(complaint(argument, f"got a tensor{what} that cannot be shared: {error}")) from None

    def _bind_layouts(
        self,
        layouts: Sequence[Layout],
        lengths: Sequence[int],
        facts: Sequence[int],
        kept_apart: Sequence[tuple[int, int]],
    ) -> Binding:
        signature = self.signature
        binding = signature.bind(layouts, lengths, dict(zip(signature.facts, facts, strict=True)))
        for argument, layout in zip(signature.arrays, layouts, strict=True):
            self._check_device(argument, layout)
            # All of a `mut` bundle's members are `mut`, but only those that the kernel writes need to be writable.
            if not layout.writable and (argument.writes or (argument.mut and "." not in argument.name)):
                raise ValueError(signature.complaint(argument, "needs a writable array, but got a read-only one"))
            if argument.writes and overlaps_itself(layout):
                text = f"is written, but its elements overlap: the strides are {layout.strides}"
                raise ValueError(signature.complaint(argument, text))
        return replace(binding, kept_apart=kept_apart)

    def _check_device(self, argument: records.Argument, layout: Layout, what: str = "") -> None:
        if layout.device not in (None, self.device):
            text = f"needs an array on device '{self.device}'{what}, but got one on '{layout.device}'"
            raise ValueError(self.signature.complaint(argument, f"{text}: copy it with kcc.array(x, device=m.device)"))

    def refuse_shared_cells(
        self, views: Sequence[ArrayView], indexed: Mapping[int, Indexed]
    ) -> tuple[tuple[int, int], ...]:
        """Raise if two written arguments share a cell. Returns the pairs whose bases overlap but indices do not."""
        signature, kept_apart = self.signature, []
        if len(signature.written) < 2 or apart(written := [views[place] for place in signature.written]):
            return ()
        for pair in overlapping_pairs(written, [True] * len(written)):
            first, second = places = [signature.written[each] for each in pair]
            both = (indexed.get(place) or Array(views[place]).indexed() for place in places)
            if indexed.keys().isdisjoint(places) or share_a_cell(*both):
                raise both_written(signature.name, signature.arrays[first].name, signature.arrays[second].name)
            kept_apart.append((first, second))
        return tuple(kept_apart)

    def derivatives(
        self, kind: str, launch: Launch, flat: Sequence[Any], given: Mapping[str, Any]
    ) -> dict[Key, ArrayView]:
        """The gradients or tangents that a caller gave."""
        signature, noun, views = self.signature, _NOUNS[kind], dict[Key, ArrayView]()
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            raise TypeError(f"kernel '{signature.name}': the {noun}s must be a mapping from arguments' names to arrays")
        for name, value in given.items():
            if any(signature.kernel.arguments[position].name == name for position in signature.values):
                raise ValueError(
                    f"kernel '{signature.name}': argument '{name}' is passed by value, so it has no {noun}: "
                    "declare it as an array with no axes, such as f32[]"
                )
            if name not in signature.places:
                hint = suggestion(name, list(signature.places))
                raise ValueError(f"kernel '{signature.name}' has no array '{name}' to take a {noun}{hint}")
            if value is None:
                continue
            argument, primal = signature.arrays[place := signature.places[name]], flat[signature.positions[place]]
            if isinstance(value, Indexed):
                if not (isinstance(primal, Indexed) and same_indices(primal, value)):
                    needs = f"needs a {noun} with the shape of its base, or an indexed view with the same indices"
                    raise ValueError(signature.complaint(argument, f"{needs}, but got one with other indices"))
                value = value.base
            views[ROLES[kind], place] = view = self._view(argument, value, f" for its {noun}")
            self.check_derivative(kind, launch.binding, place, view.layout)
        return views

    def check_derivative(self, kind: str, binding: Binding, place: int, layout: Layout) -> None:
        signature, noun = self.signature, _NOUNS[kind]
        argument, dtype, shape = signature.arrays[place], gradient_dtype(signature.dtypes[place]), binding.shapes[place]
        if place not in signature.differentiable:
            why = "is nograd" if argument.nograd else "holds no floats"
            raise ValueError(signature.complaint(argument, f"{why}, so it has no {noun}"))
        if argument.name not in signature.program(kind).differentiates:
            raise _LeftOut(signature.complaint(argument, f"has no {noun} in this package: name it in --wrt"))
        if layout.dtype != dtype:
            raise TypeError(signature.complaint(argument, f"needs a {noun} of dtype {dtype}, but got {layout.dtype}"))
        self._check_device(argument, layout, f" for its {noun}")
        if layout.shape != shape:
            base = ", its base's," if place in binding.indexed else ","
            text = f"needs a {noun} of shape {shape}{base} but got shape {layout.shape}"
            raise ValueError(signature.complaint(argument, text))
