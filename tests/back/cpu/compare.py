"""Runs the kernels of `lanes.k` on made-up arguments, beside the interpreter."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from kcc import pipeline
from kcc.ir.interpret import run
from kcc.options import Options
from kcc_runtime.package.dtypes import scalar_dtype

LANES = Path(__file__).with_name("lanes.k")
KERNELS = re.findall(r"^kernel (\w+)", LANES.read_text(), re.MULTILINE)
SIZES = [{"n": n, "h": h, "w": w} for n, h, w in ((2, 1, 1), (16, 3, 7), (43, 2, 50))]


@cache
def reference(name):
    (kernel,) = [each for each in _translation().kernels if each.signature.name == name]
    return kernel


@cache
def _translation():
    return pipeline.translate(LANES, Options(optimise=False))


def arguments(signature, sizes):
    random = np.random.default_rng(sizes["n"])
    made = {}
    for argument in signature.arguments:
        shape = (*(sizes.get(extent, extent) for extent in argument.shape), *argument.type.shape)
        type = argument.type.base
        numbers = random.integers(-9, 10, shape)
        cells = numbers / 4 if type.is_float else numbers > -4 if type.kind == "bool" else numbers
        made[argument.name] = np.array(cells).astype(scalar_dtype(type.name))
    return made


@cache
def expected(name, size):
    kernel = reference(name)
    values = arguments(kernel.signature, SIZES[size])
    run(kernel.programs["forward"], kernel.signature, values)
    return values


def relaid(array, layout):
    """The same values, with the first axis contiguous, backwards with gaps, or in a longer array."""
    if layout == "dense" or not array.ndim:
        return array
    if layout == "gaps":
        view = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)[::-2]
    else:
        view = np.zeros((len(array) + 1, *array.shape[1:]), array.dtype)[1:]
    view[...] = array
    return view


def check(module, name, size, layout):
    """With `mixed`, one view with gaps makes the launch strided, and the others pass the test for whole vectors."""
    values = arguments(reference(name).signature, SIZES[size])
    for number, key in enumerate(values):
        values[key] = relaid(values[key], "gaps" if layout == "mixed" and number == 0 else layout)
    module[name](**values)
    for key, want in expected(name, size).items():
        np.testing.assert_array_equal(values[key], want, err_msg=f"{key} of {name} at {SIZES[size]}, {layout}")
