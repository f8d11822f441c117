"""Seeded kernels, each with rewordings that do the same work on the same numbers."""

from dataclasses import dataclass
from math import prod
from random import Random

import numpy as np

from rewording.edits import ARRAY, EDITS, LIMIT
from rewording.families import FAMILIES

COMBINATIONS = 3


@dataclass(frozen=True)
class Wording:
    """Its source has one kernel, `k`, which writes only `out`."""

    family: str
    edits: tuple[str, ...]
    source: str
    seed: int
    sizes: dict

    def __str__(self):
        return f"{self.family} with {', '.join(self.edits) or 'no edits'}"

    def arguments(self):
        """New NumPy arrays and integers, by name."""
        integers = {name: size for name, size in self.sizes.items() if f"{name}: i32," in self.source}
        return integers | {name: self._array(name, *declared) for name, *declared in ARRAY.findall(self.source)}

    def gradients(self):
        """For an adjoint: zeros, but for those of `out`."""
        arguments = self.arguments()
        names = [name for name, mark, element, _ in ARRAY.findall(self.source) if element == "real" and not mark]
        out = self._numbers("gradient", arguments["out"].shape).astype(arguments["out"].dtype)
        return {name: np.zeros_like(arguments[name]) for name in names} | {"out": out}

    def _numbers(self, purpose, shape):
        return np.random.default_rng([self.seed, *purpose.encode()]).random(shape, np.float32)

    def _array(self, name, mark, element, extents):
        shape = [
            prod(int(self.sizes.get(each, each)) for each in extent.split(" * ")) for extent in extents.split(", ")
        ]
        if element == "i32":
            return (self._numbers(name, shape) * self.sizes["kinds"]).astype(np.int32)
        return (self._numbers(name, shape) * (mark != "mut ")).astype(np.float64 if "f64" in self.edits else np.float32)


def reworded(seed):
    """The base kernel, then each edit that applies to it, then some combinations. Seeds take the families in turn."""
    random, family = Random(seed), FAMILIES[seed % len(FAMILIES)]
    text, sizes = family(random)
    base = f"type real = f32;\n{text}"

    def wording(edits):
        source, made = base, []
        for edit in sorted(edits, key=EDITS.index):
            before, source = source, edit(source)
            made += [edit.__name__] * (source != before)
        return Wording(family.__name__, tuple(made), source + "\n", seed, sizes | {"limit": LIMIT})

    possible = [edit for edit in EDITS if edit(base) != base]
    choices = [[], *([edit] for edit in possible), *(random.sample(possible, 2 + more) for more in range(COMBINATIONS))]
    return list({each.edits: each for each in map(wording, choices)}.values())
