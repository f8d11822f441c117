"""Describes a call to one of a kernel's programs in a form that a framework can trace, cache and repeat.

A run consists of a call spec, its tensors, and its numbers. The numbers are, in order: the kernel's by-value arguments,
every array's extents, the lengths of the index arrays, and the batch's extents. Only the numbers may be symbolic.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from kcc_runtime.errors import Error
from kcc_runtime.kernel import Kernel
from kcc_runtime.launch.signature import Key
from kcc_runtime.memory.view import Shape
from kcc_runtime.package.dtypes import SCALARS

_kernels: dict[str, Kernel] = {}
"""Never freed, since a framework's compiled graphs refer to kernels by these names."""


def register(kernel: Kernel) -> str:
    """Returns the kernel's name plus its package's checksum: an id stable across processes, as compile caches need."""
    if not isinstance(kernel, Kernel):
        raise TypeError(f"function takes a kernel of a module, such as m.saxpy, not {type(kernel).__name__}")
    arrays = [each for build in kernel._builds for each in build.arguments if each.shape is not None]
    if structs := [each.name for each in arrays if each.type.base not in SCALARS]:
        raise TypeError(
            f"kernel '{kernel.name}': argument '{structs[0]}' is an array of structs, which a tensor cannot hold: "
            "make it a bundle of arrays"
        )
    if not any(each.mut for each in arrays):
        raise TypeError(f"kernel '{kernel.name}' has no mut array, so as a function it has no result")
    _kernels.setdefault(name := f"{kernel.name}_{hashlib.sha256(kernel._package.data).hexdigest()[:16]}", kernel)
    return name


class CallSpec:
    """Which program to run, and on which operands. Make call specs with `spec`, which interns them.

    `given` has a key for each input tensor, and any other operand starts as zeros. `wanted` has a key for each result.
    The key `("part", i)` marks a tensor that holds the run's number `i`. Every tensor has `batch` extra leading axes,
    which broadcast.
    """

    def __init__(
        self, name: str, build: int, kind: str, given: tuple[Key, ...], wanted: tuple[Key, ...], batch: int
    ) -> None:
        if name not in _kernels:
            raise Error(
                f"this program calls the kernel {name}: load the same package, and pass the kernel to `function`"
            )
        self.name, self.build, self.kind, self.given, self.wanted, self.batch = name, build, kind, given, wanted, batch
        self.signature = signature = _kernels[name]._overload_number(build).signature
        self.text = json.dumps([name, build, kind, given, wanted, batch], separators=(",", ":"))
        needed = {key for kind, keys in signature.operands.items() if kind != "forward" for key in keys}
        self.kept = tuple(key in needed or key[0] != "value" for key in given)
        """Which of its tensors its derivatives may need."""
        self.parts = [(at, key[1]) for at, key in enumerate(given) if key[0] == "part"]
        self._extents, start = [], len(signature.numbers)
        for place, argument in enumerate(signature.arrays):
            self._extents.append(slice(start, start := start + signature.rank(place) + len(argument.type.shape)))
        self.lengths = slice(start, start + len(signature.index_axes))

    def __repr__(self) -> str:
        return f"{self.signature.name}.{self.kind}"

    def derived(self, kind: str, given: Sequence[Key], wanted: Sequence[Key]) -> CallSpec:
        return spec(self.name, self.build, kind, tuple(given), tuple(wanted), self.batch)

    def batched(self, numbers: Sequence[Any], size: Any) -> tuple[CallSpec, list[Any]]:
        """With one more axis in front."""
        wider = spec(self.name, self.build, self.kind, self.given, self.wanted, self.batch + 1)
        return wider, [*numbers[: self.lengths.stop], size, *numbers[self.lengths.stop :]]

    def item_shape(self, place: int, numbers: Sequence[Any]) -> Shape:
        return tuple(numbers[self._extents[place]])

    def shape(self, place: int, numbers: Sequence[Any]) -> Shape:
        return (*numbers[self.lengths.stop :], *numbers[self._extents[place]])

    def carries(self, key: Key) -> bool:
        """Whether the tensor has derivatives."""
        return key[0] not in ("index", "part") and key[1] in self.signature.differentiable


spec = cache(CallSpec)


@cache
def from_text(text: str | bytes) -> CallSpec:
    name, build, kind, given, wanted, *batch = json.loads(text)
    return spec(name, build, kind, tuple(map(tuple, given)), tuple(map(tuple, wanted)), sum(batch))
