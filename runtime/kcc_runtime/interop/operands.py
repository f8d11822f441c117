"""A call's arguments as a flat list of operands, and its results as the caller gets them.

`torch.compile` traces the methods of `Operands`, so they keep to plain Python.
"""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kcc_runtime.kernel import Kernel
from kcc_runtime.launch.values import Nesting, Value, describe, parts


class IndexedTensor(NamedTuple):
    """What a framework's `indexed` gives."""

    base: Any
    indices: tuple[Any, ...]


def index_tensor(base: Any, indices: Sequence[Any], convert: Callable[[Any], Any]) -> IndexedTensor:
    """`convert` makes a tensor of anything, and one of integers of a range."""
    lists = []
    for axis, each in enumerate(indices):
        if isinstance(each, slice):
            each = range(*each.indices(base.shape[axis]))
        elif isinstance(each, (list, tuple)) and not each:
            each = range(0)
        lists.append(None if each is None else convert(each))
    return IndexedTensor(base, tuple(lists))


@dataclass(frozen=True)
class Placeholder:
    """Describes one operand. The kernel's flat arguments come first, then the index arrays, then the dimensions."""

    kind: str
    """`number`, `numbers` (the parts of a vector, matrix or struct), `array`, `index` or `dimension`."""
    name: str
    optional: bool
    declared: str = ""
    nesting: Nesting = None
    indexed_axes: int = 0


class Operands:
    def __init__(self, kernel: Kernel, as_tensor: Callable[[Any], Any], as_numbers: Callable[[Any], Any]) -> None:
        """`as_tensor` gives None for what is no tensor. `as_numbers` makes a framework's own values plain."""
        self._name, self._as_tensor, self._as_numbers = kernel.name, as_tensor, as_numbers
        self._parameters, first = kernel._parameters, kernel._builds[0]
        self.placeholders, self._written, indices = list[Placeholder](), list[bool](), list[Placeholder]()
        for choices in zip(*(build.arguments for build in kernel._builds), strict=True):
            name, shape, declared = choices[0].name, choices[0].shape, choices[0].declared
            self._written.append(any(each.writes for each in choices))
            if shape is None:
                nesting, *others = (Value(kernel._package, each).nesting for each in choices)
                nesting = nesting if all(other == nesting for other in others) else None
                self.placeholders.append(
                    Placeholder("number" if nesting == [] else "numbers", name, False, declared, nesting)
                )
            else:
                self.placeholders.append(
                    Placeholder("array", name, choices[0].mut, declared, None, len(shape) * choices[0].indexed)
                )
                indices += (
                    Placeholder("index", f"{name}.{axis}", True) for axis in range(self.placeholders[-1].indexed_axes)
                )
        self._arguments, self._outputs = (
            len(self.placeholders),
            [at for at, placeholder in enumerate(self.placeholders) if placeholder.optional],
        )
        inputs = {placeholder.name.partition(".")[0] for placeholder in self.placeholders if not placeholder.optional}
        defaults, names = self._parameters.defaults, self._parameters.names
        self._optional = [name not in inputs or name in defaults for name in names]
        self._nothing = tuple(map(defaults.get, names))
        self._required = max((place + 1 for place, may_lack in enumerate(self._optional) if not may_lack), default=0)
        settled = [extent for each in first.arguments if not each.mut for extent in each.shape or ()]
        self.dimensions = [name for name in first.dimensions if name not in settled and "#" not in name]
        picked = () if kernel._generics.chosen_by_arrays else kernel._generics.keywords
        self.sizes = [name for name in picked if all(build.generics[name].isdigit() for build in kernel._builds)]
        self.dimensions += self.sizes
        self.placeholders += [*indices, *(Placeholder("dimension", name, True) for name in self.dimensions)]

    def python_signature(self) -> inspect.Signature:
        """`mut` parameters at the end default to None, and dimensions that only they have are keywords."""
        listed = list(self._parameters.python_signature().parameters.values())
        listed[self._required :] = [x.replace(default=y) for x, y in zip(listed, self._nothing, strict=True)][
            self._required :
        ]
        names = [name for name in self.dimensions if name.isidentifier() and not keyword.iskeyword(name)]
        listed += [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in names]
        return inspect.Signature(listed, __validate_parameters__=False)

    def flatten(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
        """An operand for each placeholder, or None where the argument was omitted."""
        named = keywords and {name: value for name, value in keywords.items() if name not in self.dimensions}
        if not named and len(arguments) >= self._required:
            arguments = (*arguments, *self._nothing[len(arguments) :])
        flat, indices = [], []
        for placeholder, value in zip(
            self.placeholders, self._parameters.flatten(arguments, named, self._optional), strict=False
        ):
            if value is None and not placeholder.optional and "." in placeholder.name:
                raise TypeError(
                    self.complaint(placeholder, "is missing from its bundle, which is an object or a mapping")
                )
            if placeholder.kind != "array":
                flat.append(self._numbers(placeholder, value))
                continue
            if placeholder.indexed_axes or type(value) is IndexedTensor:
                indices += self._indices(placeholder, value)
                value = value.base if type(value) is IndexedTensor else value
            tensor = None if value is None else self._as_tensor(value)
            if tensor is None and not (value is None and placeholder.optional):
                raise TypeError(self.complaint(placeholder, f"needs a tensor, but got {describe(value)}"))
            flat.append(tensor)
        for name in self.dimensions:
            indices.append(keywords.get(name))
        return flat + indices

    def _indices(self, placeholder: Placeholder, value: Any) -> list[Any]:
        chosen = value.indices if type(value) is IndexedTensor else ()
        if "indexed " not in placeholder.declared:
            raise TypeError(self.complaint(placeholder, "is not declared `indexed`, but got an indexed view"))
        if len(chosen) > placeholder.indexed_axes:
            raise ValueError(self.complaint(placeholder, f"can be indexed only on {placeholder.indexed_axes} axes"))
        return [*chosen, *[None] * (placeholder.indexed_axes - len(chosen))]

    def complaint(self, placeholder: Placeholder, text: str) -> str:
        return f"kernel '{self._name}': argument '{placeholder.name}' ({placeholder.declared}) {text}"

    def _numbers(self, placeholder: Placeholder, value: Any) -> Any:
        try:
            found = parts(value, placeholder.nesting, self._as_numbers)
        except (TypeError, ValueError) as error:
            raise type(error)(self.complaint(placeholder, f"is passed by value, but {error}")) from None
        return found[0] if placeholder.kind == "number" else found

    def made(self, operands: Sequence[Any]) -> list[int]:
        """The outputs that need new tensors. The others are members of a bundle that the kernel leaves alone."""
        return [at for at in self._outputs if self._written[at] or operands[at] is None]

    def results(self, operands: Sequence[Any], new: Sequence[Any], bundles: bool) -> Any:
        if bundles or len(new) != len(self._outputs):
            values = list(operands)
            for place, at in enumerate(self.made(operands)):
                values[at] = new[place]
            new = self._bundled(values) if bundles else [values[at] for at in self._outputs]
        return new[0] if len(new) == 1 else tuple(new)

    def _bundled(self, values: Sequence[Any]) -> list[Any]:
        """Each parameter that has an output, with a bundle as a dict of all its members."""
        changed = [self.placeholders[at].name.split(".")[0] for at in self._outputs]
        nested: dict[str, Any] = {}
        for at, placeholder in enumerate(self.placeholders[: self._arguments]):
            path, holder = placeholder.name.split("."), nested
            if path[0] in changed:
                for name in path[:-1]:
                    holder = holder.setdefault(name, {})
                holder[path[-1]] = (
                    _nest(list(values[at]), placeholder.nesting) if placeholder.kind == "numbers" else values[at]
                )
        return list(nested.values())


def _nest(numbers: list[Any], nesting: Nesting) -> Any:
    """Rebuilds a by-value argument, popping its scalars from the front of `numbers`."""
    if isinstance(nesting, dict):
        return {name: _nest(numbers, inner) for name, inner in nesting.items()}
    if nesting is None:
        return numbers
    return [_nest(numbers, inner) for inner in nesting] if nesting else numbers.pop(0)
