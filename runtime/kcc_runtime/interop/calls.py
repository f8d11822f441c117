"""Turns a call's operands into a run: picks the build, infers the shapes of omitted outputs, and makes the spec."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter, index
from typing import Any, NamedTuple

import numpy as np

from kcc_runtime.interop.call_spec import CallSpec, register, spec
from kcc_runtime.interop.operands import Operands, Placeholder
from kcc_runtime.interop.run import find_run
from kcc_runtime.kernel import Kernel
from kcc_runtime.launch.signature import Key, Outline, Signature, bind_dimensions, shape_of
from kcc_runtime.package.expression import Scope


class Framework(NamedTuple):
    attributes: Sequence[str]
    """The names of the tensor attributes that `outline` takes."""
    outline: Callable[..., Outline]
    """Makes an `Outline` from the values of those attributes."""
    traced: tuple[type, ...]
    """The types of traced numbers, whose values can be checked only at run time."""


class _Prepared(NamedTuple):
    spec: CallSpec
    tensors: Sequence[int]
    """Their places among the operands."""
    sizes: Sequence[Any]


class Calls:
    def __init__(self, kernel: Kernel, layout: Operands, framework: Framework) -> None:
        self._name, self._kernel, self._layout = register(kernel), kernel, layout
        self._read, self._outline, self._traced = attrgetter(*framework.attributes), framework.outline, framework.traced
        signatures = [kernel._overload_number(number).signature for number in range(len(kernel._builds))]
        static = {at for each in signatures for at, value in each.values.items() if {*value.facts} & {*each.facts}}
        self._tensors = [
            at for at, placeholder in enumerate(layout.placeholders) if placeholder.kind in ("array", "index")
        ]
        self._static = [
            at for at, placeholder in enumerate(layout.placeholders) if at in static or placeholder.kind == "dimension"
        ]
        self._free = [at for at in signatures[0].values if at not in static and kernel._generics.chosen_by_arrays]
        self._known = lru_cache(maxsize=1024, typed=True)(self._prepare)

    def run_of(self, operands: Sequence[Any]) -> tuple[CallSpec, list[Any], list[Any]]:
        """A call spec, its tensors, and its numbers."""
        seen = list(operands)
        for at in self._tensors:
            if seen[at] is not None:
                seen[at] = self._read(seen[at])
        for at in self._static:
            seen[at] = self._concrete(self._layout.placeholders[at], seen[at])
        key = [None if at in self._free else each for at, each in enumerate(seen)] if self._free else seen
        try:
            found = self._known(*key)
        except TypeError:  # an unhashable key, such as a symbolic size. `_prepare` raises a real error again below.
            found = None
        found = found or self._prepare(*key)
        numbers = self._numbers(found.spec.signature, seen) if found.spec.signature.values else ()
        return found.spec, list(map(operands.__getitem__, found.tensors)), [*numbers, *found.sizes]

    def _numbers(self, signature: Signature, seen: Sequence[Any]) -> list[Any]:
        numbers: list[Any] = []
        for at in signature.values:
            numbers += seen[at] if isinstance(seen[at], (list, tuple)) else [seen[at]]
        if len(numbers) != len(signature.numbers):
            raise ValueError(f"kernel '{signature.name}': no build of it takes by-value arguments of these sizes")
        return signature.checked(numbers, self._traced)

    def _concrete(self, placeholder: Placeholder, number: Any) -> Any:
        """A number that shapes depend on. A JAX array gives its value, unless it is being traced."""
        if isinstance(number, list):
            return tuple(self._concrete(placeholder, each) for each in number)
        if not isinstance(getattr(number, "dtype", None), np.dtype) or number.dtype.kind not in "iu":
            return number
        try:
            return index(number)
        except TypeError:
            advice = "so it cannot be traced: make it static"
            raise TypeError(f"kernel '{self._kernel.name}': shapes depend on '{placeholder.name}', {advice}") from None

    def _prepare(self, *key: Any) -> _Prepared:
        kernel, layout = self._kernel, self._layout
        seen = list(key)
        for at in (at for at in self._tensors if key[at]):
            try:
                seen[at] = self._outline(*key[at])
            except TypeError as error:
                raise TypeError(f"kernel '{kernel.name}': argument '{layout.placeholders[at].name}' {error}") from None
        picks = {x: y for x, y in zip(layout.sizes[::-1], seen[::-1], strict=False) if y is not None}
        number = kernel._generics.choose(seen, picks) if picks or len(kernel._builds) > 1 else 0
        signature, given, lengths = kernel._overload_number(number).signature, dict[Key, int](), list[Any]()
        for place, at in enumerate(signature.positions):
            if seen[at]:
                signature.check_outline(place, seen[at])
                given["value", place] = at
        for count, (place, axis) in enumerate(signature.index_axes):
            lengths.append(-1)
            if found := seen[at := len(signature.kernel.arguments) + count]:
                if found.dtype.kind not in "iu" or len(found.shape) != 1:
                    text = f"needs integers with one axis to index axis {axis}, not {found.dtype} with shape"
                    raise TypeError(signature.complaint(signature.arrays[place], f"{text} {tuple(found.shape)}"))
                given["index", count], lengths[-1] = at, found.shape[0]
        scope = self._scope(signature, seen, lengths)
        sizes = [x for place, at in enumerate(signature.positions) for x in _shape(signature, place, seen[at], scope)]
        wanted = tuple(("value", signature.positions.index(at)) for at in layout.made(seen))
        made, sizes = spec(self._name, number, "forward", tuple(given), wanted, 0), sizes + lengths
        numbers = [*(scope[fact] if fact in signature.facts else 0 for fact in signature.numbers), *sizes]
        if all(type(each) is int for each in numbers):
            find_run(made, numbers)
        return _Prepared(made, list(given.values()), sizes)

    def _scope(self, signature: Signature, seen: Sequence[Any], lengths: Sequence[Any]) -> Scope:
        """Bind dimensions and by-value arguments from the given arrays, numbers and dimension keywords."""
        arrays = [(place, seen[at].shape) for place, at in enumerate(signature.positions) if seen[at]]
        shapes = {signature.arrays[place].name: signature.visible_shape(place, x, lengths) for place, x in arrays}
        scope, names = bind_dimensions(signature.kernel, shapes), self._layout.dimensions
        for name, size in zip(names, seen[len(seen) - len(names) :], strict=True):
            if size is None:
                continue
            if isinstance(size, (float, np.floating, str, list)) or size < 0:
                raise ValueError(f"kernel '{signature.name}': the dimension {name} cannot be {size!r}")
            if scope.setdefault(name, size) != size:
                raise ValueError(f"kernel '{signature.name}' got {name}={size}, but its arrays say {scope[name]}")
        zeroed = [[0] * len(signature.values[at].facts) if at in self._free else x for at, x in enumerate(seen)]
        return scope | dict(zip(signature.numbers, self._numbers(signature, zeroed), strict=True))


def _shape(signature: Signature, place: int, given: Outline | None, scope: Scope) -> Sequence[Any]:
    argument = signature.arrays[place]
    try:
        shape = given.shape if given else shape_of(argument, scope)
    except KeyError as lack:
        advice = "pass it" if "#" in lack.args[0] else f"pass it, or {lack.args[0]}=SIZE"
        raise TypeError(signature.complaint(argument, f"was left out, but its shape is not known: {advice}")) from None
    if not given and any(extent < 0 for extent in shape):
        raise ValueError(signature.complaint(argument, f"needs shape {shape}, which no array has"))
    return shape
