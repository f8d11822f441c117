"""What the math library's code may contain, and how it behaves on the least exact device that Vulkan allows."""

from collections import Counter

import numpy as np
import pytest

from bench import ulp
from kcc import mathlib
from kcc.ir.builder import Builder
from kcc.ir.interpret import call
from kcc.ir.nodes import Function, MemoryOp, ReportOp, Value
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter
from kcc.ir.types import F32, F64, I32
from kcc.opt.simplify import simplify_function

LIBRARY = [name for name, info in OPS.items() if info.library]


def expanded(type, *codes):
    b = Builder(simplify=True)
    args = [Value(type) for _ in range(OPS[codes[0]].arity)]
    return simplify_function(b.finish(args, [mathlib.expand(b, code, args) for code in codes]))


@pytest.mark.parametrize("type", [F32, F64], ids=str)
def test_functions_need_no_memory_and_no_other_library(type):
    for code in [*LIBRARY, "fma"]:
        body = expanded(type, code)
        assert [value.type for value in body.yields] == [type]
        for op in body.walk():
            assert not isinstance(op, MemoryOp | ReportOp) and not OPS[op.code].library and op.code != "fma", code
        assert code == "fma" or type is F64 or F64 not in {value.type for value in body.uses()}, code


def fast_path(body):
    return Counter(op.code for op in body.ops if op.code not in ("bitcast", "abs", "neg"))


def test_sine_is_short_and_shares_its_work_with_cosine():
    alone, both = fast_path(expanded(F32, "sin")), fast_path(expanded(F32, "sin", "cos"))
    assert alone.total() <= 22 and both.total() <= alone.total() + 2
    assert both["if"] == 1 and not both.keys() & {"convert", "saturate", "round", "floor", "div"}


class Sloppy(Rewriter):
    """Unfuses every `mad`, and moves each quotient and root by as much as Vulkan allows on top of its rounding."""

    def __init__(self, direction):
        super().__init__(Builder())
        self.errors = {"div": 2 * direction, "sqrt": 4 * direction}

    def compute(self, op, args):
        b = self.b
        if op.code == "mad":
            return b.add(b.mul(*args[:2]), args[2])
        value = super().compute(op, args)
        if op.code not in self.errors:
            return value
        moved = b.bitcast(b.add(b.bitcast(value, I32), self.errors[op.code]), F32)
        size = b.op("abs", value)
        return b.select(b.and_(b.lt(1e-37, size), b.lt(size, 1e38)), moved, value)


@pytest.mark.parametrize(
    ("name", "bound"),
    [("%", 0), ("pow", 4), ("sinh", 4), ("cosh", 4), *ulp.VULKAN_BOUNDS.items()],
)
def test_inexact_division_and_roots_stay_within_the_vulkan_bounds(name, bound):
    body, row = expanded(F32, "fmod" if name == "%" else name), ulp.cases(name, "f32", 1600)
    arguments = list(zip(row.x.tolist(), row.y.tolist(), strict=True))
    for direction in (-1, 1):
        sloppy = Sloppy(direction)
        function = Function(name, sloppy.b.finish(body.params, sloppy.block(body, body.params)))
        got = np.float32(call(function, [pair[: len(body.params)] for pair in arguments])).ravel()
        assert row.errors(got).max() <= bound
