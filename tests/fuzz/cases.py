"""A program with the recipe for its arguments, as a file can hold it: `//! {"seed": ..., "sizes": ...}`, then source.

Each argument is drawn from the seed and its own name, so it keeps its values while the program around it is reduced.
"""

import json
import zlib
from dataclasses import dataclass, field

import ml_dtypes  # noqa: F401 (it gives NumPy `bfloat16`)
import numpy as np

from kcc.gradcheck.launch import member, numpy_dtype
from kcc.ir.expr import evaluate
from kcc.ir.program import DataType, Struct
from kcc.ir.types import Type


@dataclass(frozen=True)
class Case:
    seed: int
    sizes: dict
    source: str
    sweep: list = field(default_factory=list)
    """Other sizes. If there are any, devices run at those, and are compared with -O0."""

    def __str__(self):
        header = {"seed": self.seed, "sizes": self.sizes} | ({"sweep": self.sweep} if self.sweep else {})
        return f"//! {json.dumps(header)}\n{self.source}"

    @staticmethod
    def read(path):
        header, source = path.read_text().split("\n", 1)
        return Case(**json.loads(header.removeprefix("//!")), source=source)

    def random(self, *purpose):
        return np.random.default_rng([self.seed, zlib.crc32(" ".join(purpose).encode())])

    def arguments(self, signature):
        """Values and index arrays, by flattened name."""
        values, indices = {}, {}
        for argument in signature.arguments:
            name, random = argument.name, self.random(argument.name)
            shape = [
                evaluate(extent, lambda size: self.sizes.get(size, self.sizes["n"])) for extent in argument.shape or ()
            ]
            if argument.indexed:
                # Threads own cells of `placed`, so only the others may repeat an index.
                indices[name] = [_index_array(random, extent, repeats=name != "placed") for extent in shape]
                shape = [extent + (index is not None) for extent, index in zip(shape, indices[name], strict=True)]
            array = np.zeros((*shape, *argument.type.shape), numpy_dtype(argument.type.base))
            for leaf in argument.type.leaves():
                cells = member(array, leaf.path)
                cells[...] = self._numbers(name, random, leaf.element, cells.shape)
            values[name] = array if argument.shape is not None else array[()]
        return values, indices

    def _numbers(self, name, random, type, shape):
        if type.is_float:
            return random.uniform(-1.2, 1.2, shape)
        sizes, use = self.sizes, name.partition("_")[0]
        if use in ("kind", "link"):
            return random.integers(max(sizes["q" if use == "kind" else "n"], 1), size=shape)
        if use == "start":
            return np.sort(random.integers(sizes["m"] + 1, size=shape))
        if name in sizes:
            return sizes[name]
        spans = {"at": (-sizes["m"], sizes["m"] - 1), "count": (0, 4), "lengths": (sizes["many"] // 2, sizes["many"])}
        if name in spans:
            return random.integers(*spans[name], shape, endpoint=True)
        dtype = numpy_dtype(type)
        edges = np.array([type.lowest, type.highest, *map(type.coerce, (0, 1, -1, 2, type.bits))], dtype)
        anything = random.integers(type.lowest, type.highest, shape, dtype, endpoint=True)
        return np.where(random.random(shape) < 0.4, random.choice(edges, shape), anything)

    def derivatives(self, role, signature, values, names):
        """Random gradients or tangents for the named arguments."""
        arrays = {}
        for argument in signature.arguments:
            if argument.name in names:
                random, type = self.random(role, argument.name), _computed(argument.type)
                arrays[argument.name] = array = np.zeros(values[argument.name].shape, numpy_dtype(type.base))
                for leaf in type.leaves():
                    cells = member(array, leaf.path)
                    cells[...] = random.uniform(-1, 1, cells.shape) * leaf.element.is_float
        return arrays


def _computed(type):
    if isinstance(type.base, Type):
        return DataType(type.base.computed, type.shape)
    return DataType(
        Struct(type.base.name, tuple((name, _computed(each)) for name, each in type.base.fields)), type.shape
    )


def _index_array(random, length, repeats):
    if random.random() < 0.2:
        return None
    index = random.choice(length + 1, length, replace=repeats)
    return (index - (length + 1) * random.integers(2, size=length)).astype(np.int32)
