"""The second version of a body, for the parts of a row in which its indices are regular."""

import numpy as np
import pytest

import kcc
from back.cpu.shapes import legalised
from kcc.analysis.divergence import find_divergence
from kcc.back.cpu.segments import split_rows
from kcc.ir.nodes import input_value
from kcc.ir.types import I32

STENCILS = {
    "periodic": "total = u[(y + a) % h, (x - 1) % w] + u[y, (x + a) % w];",
    "periodic by hand": "total = u[y, x == 0 ? w - 1 : x - 1] + u[y, x + 1 < w ? x + 1 : 0];",
    "clamped": "total = u[y, max(x - 1, 0)] + u[y, clamp(x + a, 0, w - 1)];",
    "reflected": "total = u[y, abs(x - 2) % w] + u[y, x + 1 >= w ? max(2 * w - x - 3, 0) : x + 1];",
    "wrapping": "total = u[y - 1, x - 1];",
    "guarded": "if x == 0 || y == 0 || x >= w - 1 { return; } total = u[y - 1, x - 1] + u[y, x + 1];",
    "taps": "for d in -2..a % 4 { if x + d >= 0 && x + d < w { total += u[y, x + d]; } }",
    "window": "for j in max(x - 2, 0)..min(x + 3, w) { total += u[y, j]; }",
    "flat": "let i = y * w + x + a; total = u[i / w % h, i % w];",
}
OTHERS = {
    "overflow": "if x + a > 5 { total = 1; } total += (x - a) / 100 + i32(u32(x + a) % 77) + ((x + a) & 127);",
    "any divisor": "total = (x - 40) % a + (3 * x) / a + (70 - x) / (a + 1);",
    "backwards": "for j in x + 2..x - a % 5 step -2 { total += u[y, j % w]; }",
}


def source(body):
    return f"""kernel k(a: i32, u: i32[h, w], out: mut i32[h, w]) for y in 0..h, x in 0..w {{
        var total = 0;
        {body}
        out[y, x] = total;
    }}"""


@pytest.mark.parametrize("name", STENCILS)
def test_lanes_never_part_in_a_segment(name):
    body = split_rows(legalised(source(STENCILS[name])), 1).body
    divergence = find_divergence(body, lambda value: value is input_value(I32, "grid", 1))
    varying = {op.code for op in body.walk() if any(map(divergence.varies, op.args[: 2 if op.blocks else None]))}
    assert varying <= {"add", "sub", "neg", "select", "load", "store"}


@pytest.mark.parametrize("name", STENCILS | OTHERS)
def test_segments_agree_with_plain_code(name):
    text = source((STENCILS | OTHERS)[name])
    tuned, plain = (kcc.compile(text, device="cpu", optimise=optimise).k for optimise in (True, False))
    for shape in (1, 1), (2, 17), (3, 64), (2, 333):
        u = np.random.default_rng(0).integers(0, 1000, shape, np.int32)
        for a in 0, 1, -3, 70, -200, 2**31 - 100, -(2**31) + 50:
            found, expected = np.full_like(u, -1), np.full_like(u, -1)
            tuned(a, u, found)
            plain(a, u, expected)
            np.testing.assert_array_equal(found, expected, err_msg=f"{shape}, {a}")


def test_an_index_that_leaves_its_array_ends_the_segment():
    u, out = np.arange(200, dtype=np.int32).reshape(2, 100), np.ones((2, 100), np.int32)
    with pytest.raises(IndexError, match="100"):
        kcc.compile(source("total = u[y, x + a];"), device="cpu").k(30, u, out)
    np.testing.assert_array_equal(out, np.pad(u[:, 30:], ((0, 0), (0, 30))))
