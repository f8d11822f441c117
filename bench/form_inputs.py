"""Seeded arguments for a kernel in a file of families, from its signature and its doc comment.

| In the comment | Means |
|---|---|
| `n=4096\\|1024` | a dimension or an integer argument, on a GPU and on the CPU, or an integer array's bound |
| `bin:skewed` | how an array is filled, from `INDICES` or `CONTENTS` |

Otherwise an array is uniformly random if the kernel only reads it, and zero if it is `mut`.
"""

import math
import operator
import re

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
SCALARS = {"i32": np.int32, "f16": np.float16, "f32": np.float32, "f64": np.float64}


def uniform_indices(rng, bound, shape):
    return rng.integers(0, bound, shape, np.int32)


def skewed_indices(rng, bound, shape):
    """Of 256 values, half are 0."""
    return (bound * rng.random(shape, np.float32) ** 8).astype(np.int32)


def sorted_indices(rng, bound, shape):
    return np.repeat(np.arange(bound, dtype=np.int32), rng.multinomial(*shape, np.full(bound, 1 / bound)))


def near_indices(rng, bound, shape):
    """Within 256 of the cell's own place along the longest axis, as after a spatial sort."""
    axis = np.argmax(shape)
    own = np.indices(shape, sparse=True)[axis] * bound // shape[axis]
    return (own.astype(np.int32) + rng.integers(-256, 257, shape, np.int32)) % np.int32(bound)


INDICES = {"random": uniform_indices, "skewed": skewed_indices, "sorted": sorted_indices, "near": near_indices}
CONTENTS = {"zero": 0, "infinite": np.inf}


def sizes(doc, on_cpu, small):
    """Small sizes are the square roots of the CPU's, so that a size which is a product of others stays one."""
    found = {name: int(both.split("|")[-(on_cpu or small)]) for name, both in re.findall(r"(\w+)=(\S+)", doc)}
    return {name: math.isqrt(size) if small and size > 64 else size for name, size in found.items()}


def element(module, argument):
    base = argument["type"]["base"]
    return np.dtype(SCALARS.get(base) or module.types[base])


def scalars(array):
    """An array of structs as one of numbers."""
    return structured_to_unstructured(array) if array.dtype.names else array


def random_floats(rng, shape, dtype):
    if not dtype.names:
        return rng.random(shape, np.float32).astype(dtype, copy=False)
    members = scalars(np.zeros(1, dtype)).size
    return unstructured_to_structured(rng.random((*shape, members), np.float32), dtype)


def arguments(module, kernel, on_cpu, small):
    size, fills = sizes(kernel["doc"], on_cpu, small), dict(re.findall(r"(\w+):(\w+)", kernel["doc"]))
    rng = np.random.default_rng(0)

    def extent(term):
        return OPERATORS[term[0]](*map(extent, term[1:])) if isinstance(term, list) else size.get(term, term)

    def make(argument):
        name = argument["name"]
        if argument["shape"] is None:
            return size[name]
        shape, dtype = [*map(extent, argument["shape"]), *argument["type"]["shape"]], element(module, argument)
        fill = fills.get(name, "zero" if argument["mut"] else "random")
        if fill in CONTENTS:
            return np.full(shape, CONTENTS[fill], dtype)
        return INDICES[fill](rng, size[name], shape) if dtype == np.int32 else random_floats(rng, shape, dtype)

    return {argument["name"]: make(argument) for argument in kernel["arguments"]}
