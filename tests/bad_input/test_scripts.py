"""A program's script is data. A damaged one is refused with `kcc.Error`, or else can be loaded and listed."""

from collections import Counter
from functools import cache
from random import Random

import pytest

import kcc
from bad_input.packages import Original, damaged_manifest, describe, zipped
from kcc import pipeline
from kcc.options import Options
from kcc_runtime.package import Package
from programs.test_running import PROGRAMS


@cache
def original():
    options = Options(grad=True, optimise=False, targets=("cpu",), cpus=("x86-64-v2", "arm64"), kernels=("heron",))
    found = Original(Package(pipeline.build(PROGRAMS, options).package), "heron", "wave", "simulate", "positives")
    found.kinds = [paths for kind in found.kinds if (paths := [x for x in kind if {"registers", "body"} & {*x}])]
    return found


def test_random_damage():
    tally = Counter()
    for seed in range(120):
        data = zipped(original().files, damaged_manifest(original(), Random(seed)))
        try:
            kcc.load_module(data, "cpu")
        except kcc.Error:
            tally["refused"] += 1
        else:
            describe(data)
            tally["accepted"] += 1
    assert tally["refused"] > 60 and tally["accepted"] > 5


@pytest.mark.parametrize(
    "instruction",
    [
        {"op": "_plan"},
        {"op": "__import__('os')"},
        {"op": "clear", "args": [10**6]},
        {"op": "launch", "launch": {"kernel": 1, "program": "forward", "operands": [], "position": None}},
    ],
)
def test_what_is_no_instruction_is_refused(instruction):
    manifest = Package(original().data).json()
    manifest["kernels"][1]["programs"]["forward"]["steps"][0]["body"].append(instruction)
    with pytest.raises(kcc.Error, match="a wrong"):
        kcc.load_module(zipped(original().files, manifest), "cpu")
