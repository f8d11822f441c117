"""Makes bundles. A launch takes any object or mapping with the right members; these are a convenience."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from types import SimpleNamespace
from typing import Any

import numpy as np

from kcc_runtime.arrays import Array, array, zeros
from kcc_runtime.device import Device
from kcc_runtime.kernel.parameters import defaults, suggestion
from kcc_runtime.launch.signature import bind_dimensions, shape_of
from kcc_runtime.launch.values import Value, member
from kcc_runtime.package import Package
from kcc_runtime.package.dtypes import float_paths
from kcc_runtime.package.expression import Scope
from kcc_runtime.package.manifest import Argument


class BundleType:
    def __init__(self, package: Package, device: Device, name: str) -> None:
        self._package, self._device, self.name = package, device, name
        self._record = package.manifest.bundles[name]
        self._members = [parameter.name for parameter in self._record.parameters]
        self._defaults = {name: value for name, value in defaults([self._record]).items() if name in self._members}

    def __repr__(self) -> str:
        return f"<kcc bundle {self.name}>"

    def __call__(self, /, **members: Any) -> SimpleNamespace:
        """A bundle of the given members."""
        self._check_names(members, self._members)
        members = self._defaults | members
        if missing := [name for name in self._members if name not in members]:
            raise TypeError(f"bundle '{self.name}' needs its member '{missing[0]}'")
        return SimpleNamespace(**members)

    def zeros(self, /, requires_grad: bool = False, **given: Any) -> SimpleNamespace:
        """A bundle of zeros. Keywords give its dimensions, and any members that are not to be zeros.

        For a bundle inside it, give that bundle, or a dict of its own keywords. A NumPy array is copied to the device.
        `requires_grad` applies to each new array that can have a gradient.
        """
        dimensions = [name for name in self._record.dimensions if "#" not in name]
        self._check_names(given, self._members + dimensions)
        members = self._defaults | {name: given[name] for name in self._members if name in given}
        for name, bundle in ((each.name, each.bundle) for each in self._record.parameters):
            if bundle and isinstance(own := given.get(name, {}), Mapping):
                inner = {key.partition(".")[2]: value for key, value in given.items() if key.startswith(f"{name}.")}
                members[name] = BundleType(self._package, self._device, bundle).zeros(requires_grad, **{**inner, **own})
        direct = [argument for argument in self._record.arguments if "." not in argument.name]
        for argument in (each for each in direct if each.shape is None):
            zero = np.zeros(argument.type.shape, self._package.dtype(argument.type.base))
            members.setdefault(argument.name, zero if zero.ndim or zero.dtype.names else zero.item())
        scope = self._scope(members) | {name: given[name] for name in dimensions if name in given}
        for argument in (each for each in direct if each.shape is not None):
            if isinstance(data := members.get(argument.name), np.ndarray) or argument.name not in members:
                members[argument.name] = self._array(argument, data, scope, requires_grad)
        return SimpleNamespace(**{name: members[name] for name in self._members})

    def _check_names(self, given: Mapping[str, Any], known: list[str]) -> None:
        for name in given:
            if name not in known:
                raise TypeError(f"bundle '{self.name}' has no '{name}'{suggestion(name, known)}")

    def _scope(self, members: dict[str, Any]) -> Scope:
        """What the members so far say of the dimensions and the values."""
        scope, shapes = Scope(), {}
        for argument in self._record.arguments:
            given = reduce(member, argument.name.split("."), members)
            if argument.shape is not None:
                shapes[argument.name] = getattr(given, "shape", ())
                continue
            value = Value(self._package, argument)
            try:
                scope.update(zip(value.facts, value.numbers(given), strict=True))
            except (TypeError, ValueError) as error:
                raise TypeError(f"bundle '{self.name}': '{argument.name}' ({argument.spelling}) {error}") from None
        return scope | bind_dimensions(self._record, shapes)

    def _array(self, argument: Argument, data: Any, scope: Scope, requires_grad: bool) -> Array:
        dtype = self._package.dtype(argument.type.base)
        requires_grad = requires_grad and not argument.nograd and bool(float_paths(dtype))
        if data is not None:
            return array(data, device=self._device, requires_grad=requires_grad)
        try:
            return zeros(shape_of(argument, scope), dtype, self._device, requires_grad)
        except KeyError as lack:
            fact = lack.args[0]
            needed = f"the member '{argument.name}', whose shape is free" if "#" in fact else f"the dimension {fact}"
            raise TypeError(f"{self.name}.zeros needs {needed}") from None
