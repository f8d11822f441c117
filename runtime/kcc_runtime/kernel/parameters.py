"""Turns a call's positional and keyword arguments, bundles and all, into the manifest's flat list."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from functools import reduce
from math import isclose
from operator import attrgetter, itemgetter
from typing import Any

from kcc_runtime.launch.values import describe, member
from kcc_runtime.package import manifest as records
from kcc_runtime.package.declarations import parameter_list, parameter_types
from kcc_runtime.package.dtypes import SCALARS


def suggestion(name: str, known: Sequence[str]) -> str:
    """The end of a message about a name that is not one of `known`."""
    if close := get_close_matches(name, known, 1):
        return f": did you mean '{close[0]}'?"
    return f"; it has {', '.join(known[:20])}{', ...' * (len(known) > 20)}" if known else ""


def python_name(name: str, names: Sequence[str]) -> str:
    """A name that Python reserves is also known with an underscore after it, or more if that one is taken."""
    if keyword.iskeyword(name):
        while name in names:
            name += "_"
    return name


def defaults(builds: Sequence[records.Kernel | records.Bundle]) -> dict[str, Any]:
    """The defaults, by flat name. They apply before a build is picked, so all builds must agree, up to rounding."""
    found = {}
    for choices in zip(*(build.arguments for build in builds), strict=True):
        # An integer serves for a float, and a wide float for a narrow one.
        ranked = sorted(choices, key=lambda each: (each.type.base[0] not in "iu", -SCALARS.get(each.type.base, 0)))
        values = [records.number(each.default) for each in ranked]
        if values[0] is not None and all(_rounds_to(values[0], value) for value in values):
            found[choices[0].name] = values[0]
    return found


def _rounds_to(value: Any, other: Any) -> bool:
    if isinstance(value, list):
        return isinstance(other, list) and len(value) == len(other) and all(map(_rounds_to, value, other))
    return (
        value is other
        or value == other
        or (isinstance(value, float) and isinstance(other, float) and isclose(value, other, rel_tol=2**-8))
    )


class Parameters:
    """`torch.compile` traces `flatten`, so that keeps to plain Python."""

    def __init__(self, builds: Sequence[records.Kernel]) -> None:
        kernel, self.defaults = builds[0], defaults(builds)
        self._kernel, self._name, self._declared = kernel, kernel.name, parameter_list(kernel)
        self.names = [parameter.name for parameter in kernel.parameters]
        self._bundles = [parameter.bundle for parameter in kernel.parameters]
        self.has_bundles = any(self._bundles)
        self._paths: list[list[list[str]]] = [[] for _ in self.names]
        """For each parameter, the path from it to each of its arguments."""
        self._places = {python_name(name, self.names): place for place, name in enumerate(self.names)}
        self._places |= {name: place for place, name in enumerate(self.names)}
        for first, *path in (argument.name.split(".") for argument in kernel.arguments):
            self._paths[self._places[first]].append(path)
        self._getters: dict[tuple[int, type], Callable[[Any], Sequence[Any]]] = {}

    def python_signature(self) -> inspect.Signature:
        kind, types = inspect.Parameter.POSITIONAL_OR_KEYWORD, parameter_types(self._kernel).items()
        given = {name: self.defaults.get(name, inspect.Parameter.empty) for name in self.names}
        listed = [inspect.Parameter(python_name(x, self.names), kind, annotation=y, default=given[x]) for x, y in types]
        # Here, unlike in Python, a parameter with no default may follow one that has one.
        return inspect.Signature(listed, __validate_parameters__=False)

    def flatten(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any], optional: Sequence[bool] = ()
    ) -> Sequence[Any]:
        """Given which parameters are `optional`, those that are left out are None, as are members that bundles lack."""
        if keywords or len(arguments) != len(self.names):
            arguments = self._in_order(arguments, keywords, optional)
        if not self.has_bundles:
            return arguments
        flat: list[Any] = []
        for place, argument in enumerate(arguments):
            if self._bundles[place]:
                flat += self._members(place, argument) if optional else self._quickly(place, argument)
            else:
                flat.append(argument)
        return flat

    def _in_order(self, arguments: Sequence[Any], keywords: Mapping[str, Any], optional: Sequence[bool]) -> list[Any]:
        count, found = len(self.names), dict(enumerate(arguments))
        for name, argument in keywords.items():
            if name not in self._places:
                raise TypeError(f"kernel '{self._name}' has no parameter '{name}'{suggestion(name, self.names)}")
            if self._places[name] in found:
                raise TypeError(f"kernel '{self._name}' got two arguments for '{name}'")
            found[self._places[name]] = argument
        given = len(found)
        found = {place: None for place, may_lack in enumerate(optional) if may_lack} | found
        found = {place: self.defaults[name] for place, name in enumerate(self.names) if name in self.defaults} | found
        if len(found) != count or len(arguments) > count:
            missing = ", ".join(f"'{name}'" for place, name in enumerate(self.names) if place not in found)
            raise TypeError(
                f"kernel '{self._name}' takes {count} argument{'s' * (count != 1)} ({self._declared}), but got {given}"
                + (f": it is missing {missing}" if missing else "")
            )
        return [found[place] for place in range(count)]

    def _members(self, place: int, bundle: Any) -> list[Any]:
        found = [(".".join([self.names[place], *path]), reduce(member, path, bundle)) for path in self._paths[place]]
        return [self.defaults.get(name) if value is None else value for name, value in found]

    def _quickly(self, place: int, bundle: Any) -> Sequence[Any]:
        """A nested bundle may be a mapping at any level, so only a flat one is read in a single call."""
        if (getter := self._getters.get(key := (place, type(bundle)))) is None:
            names = [name for path in self._paths[place] for name in path]
            if 1 < len(names) == len(self._paths[place]):
                getter = self._getters[key] = itemgetter(*names) if isinstance(bundle, Mapping) else attrgetter(*names)
        try:
            if getter:
                return getter(bundle)
        except (AttributeError, KeyError):
            pass
        for path, value in zip(self._paths[place], found := self._members(place, bundle), strict=True):
            if value is None:
                parameter, name = self.names[place], ".".join(path)
                raise TypeError(
                    f"kernel '{self._name}': argument '{parameter}' ({self._bundles[place]}) needs an object or a "
                    f"mapping with the member '{name}', for '{parameter}.{name}', but got {describe(bundle)} without it"
                )
        return found
