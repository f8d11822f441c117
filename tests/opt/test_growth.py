"""Code stays in proportion to its source, and a long chain of values takes no room on the stack."""

from pathlib import Path

import numpy as np
import pytest

import kcc
from kcc import pipeline
from kcc.direct import source_of
from kcc.ir.nodes import LoopOp
from kcc.options import Options

BUILDS = Path(__file__).parents[2] / "bench" / "builds"


def ops_of(source, program, **defines):
    (kernel,) = pipeline.translate(source_of(source), Options(grad=True, defines=defines)).kernels
    return [op for each in kernel.programs[program].kernels for op in each.body.walk()]


def test_a_triangle_of_loops_is_not_unrolled_past_the_budget():
    assert len(ops_of(BUILDS / "quadratic.k", "adjoint", D="64")) < 2000


@pytest.mark.parametrize("program", ["forward", "adjoint"])
def test_nounroll_keeps_a_loop(program):
    source = """kernel k(x: f32[n, 4], y: mut f32[n]) for i in 0..n {{
        var s = 0.0;
        {} for j in 0..4 {{ s += sin(x[i, j]); }}
        y[i] = s;
    }}"""
    free, kept = (ops_of(source.format(attribute), program) for attribute in ("", "@nounroll"))
    assert not any(isinstance(op, LoopOp) for op in free)
    assert sum(op.code in ("sin", "cos") for op in kept) == 1


def test_a_loop_cannot_have_both_attributes():
    with pytest.raises(kcc.Error, match="both `@unroll` and `@nounroll`"):
        kcc.compile("kernel k(y: mut f32[2]) { @unroll @nounroll for j in 0..2 { y[j] = 1; } }", device="cpu")


@pytest.fixture
def small_stack(monkeypatch):
    monkeypatch.setattr("kcc.stack._FRAMES", 0)


def test_a_long_chain_of_integers(small_stack):
    source = """kernel k(c: i32, x: f32[n], y: mut f32[n]) for i in 0..n {
        var h = i;
        @unroll for q in 0..1200 { h = h * 3 + c; }
        y[i] = x[h % n];
    }"""
    x, y = np.arange(4, dtype=np.float32), np.zeros(4, np.float32)
    kcc.compile(source, device="cpu").k(0, x, y)
    assert y.tolist() == [0, 1, 2, 3]  # an even power of 3 leaves 1 when divided by 4


def test_a_long_sum_in_a_loop(small_stack):
    source = """kernel k(x: f32[n], y: mut f32[1]) {
        var s = 0.0;
        for j in 0..n { let v = x[j]; @unroll for q in 0..2000 { s += v; } }
        y[0] = s;
    }"""
    grads = {"x": np.zeros(2, np.float32), "y": np.ones(1, np.float32)}
    kcc.compile(source, grad=True, device="cpu").k.grad(np.ones(2, np.float32), np.zeros(1, np.float32), grads=grads)
    assert grads["x"].tolist() == [2000, 2000]
