"""A kernel's arguments by their flattened names, and launches of them through the runtime that leave them unchanged."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import kcc_runtime
from kcc.ir.interpret.launch import Array, dtype_name
from kcc.ir.program import DataType, Signature, Struct
from kcc.ir.types import Type
from kcc_runtime import Module

Path = tuple[str, ...]


def numpy_dtype(base: Type | Struct) -> np.dtype[Any]:
    if isinstance(base, Type):
        return np.dtype(dtype_name(base))
    return np.dtype([(name, numpy_dtype(member.base), member.shape) for name, member in base.fields], align=True)


def member(array: Array, path: Path) -> Array:
    for name in path:
        array = array[name]
    return array


def float_paths(type: DataType) -> Iterator[Path]:
    return (leaf.path for leaf in type.leaves() if leaf.element.is_float)


@dataclass(frozen=True)
class Sample:
    """Arguments for one kernel of a module. An `indexed` argument's value is its base array."""

    module: Module
    signature: Signature
    values: Mapping[str, Any]
    indices: Mapping[str, Sequence[Array | None]] = field(default_factory=dict)

    def forward(self, outputs: Collection[str]) -> dict[str, Array]:
        """The arrays that the kernel writes, after a launch on the CPU."""
        values = {name: value.copy() if name in outputs else value for name, value in self.values.items()}
        views = {name: kcc_runtime.array(values[name], device=self.module.device) for name in self.indices}
        self.module[self.signature.name](*self._parameters(values | views), **self._picks)
        return {name: views[name].numpy() if name in views else values[name] for name in outputs}

    def adjoint(self, seeds: Mapping[str, Array]) -> dict[str, Array]:
        """The gradients after an adjoint launch."""
        grads = {name: kcc_runtime.array(seed, device=self.module.device) for name, seed in seeds.items()}
        self.module[self.signature.name].grad(*self.arguments()[1], grads=grads, **self._picks)
        return {name: grad.numpy() for name, grad in grads.items()}

    def tangent(self, directions: Mapping[str, Array]) -> dict[str, Array]:
        """The tangents after a launch of the tangent."""
        tangents = {name: kcc_runtime.array(each, device=self.module.device) for name, each in directions.items()}
        self.module[self.signature.name].jvp(*self.arguments()[1], tangents=tangents, **self._picks)
        return {name: tangent.numpy() for name, tangent in tangents.items()}

    @property
    def _picks(self) -> dict[str, str]:
        keywords = self.module[self.signature.name]._generics.keywords
        return {name: choice for name, choice in self.signature.generics if name in keywords}

    def arguments(self) -> tuple[dict[str, kcc_runtime.Array], list[Any]]:
        """The arrays on the device, by name, and what to pass for each parameter."""
        names = (argument.name for argument in self.signature.arguments if argument.shape is not None)
        arrays = {name: kcc_runtime.array(self.values[name], device=self.module.device) for name in names}
        return arrays, self._parameters({**self.values, **arrays})

    def _parameters(self, values: Mapping[str, Any]) -> list[Any]:
        tree: dict[str, Any] = {}
        for name in (argument.name for argument in self.signature.arguments):
            *bundles, last = name.split(".")
            branch = tree
            for bundle in bundles:
                branch = branch.setdefault(bundle, {})
            branch[last] = values[name].indexed(*self.indices[name]) if name in self.indices else values[name]
        return [tree.get(parameter.name, {}) for parameter in self.signature.parameters]
