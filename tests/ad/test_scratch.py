"""Loops that overwrite a thread's own slice of an argument: what their adjoints save, and that they are right."""

import numpy as np
import pytest

from kcc import pipeline
from kcc.diagnostics import Source
from kcc.ir.interpret import Interpreter
from kcc.options import Options

HEAD = "kernel k(steps: i32, parent: i32[n], a: mut f64[n, n, envs], x: mut f64[n, envs]) for e in 0..envs"
TREE = "for i in 1..n { x[i, e] = sin(x[i, e] * x[parent[i], e]); }"
LEAVES_IN = "for i in n - 1..0 step -1 { x[parent[i], e] += x[i, e]; }"
CHOLESKY = """for r in 0..n { for c in 0..r + 1 {
    var rest = a[r, c, e] + (c == r ? 9 : 0);
    for j in 0..c { rest -= a[r, j, e] * a[c, j, e]; }
    a[r, c, e] = c == r ? sqrt(rest) : rest / a[c, c, e];
} }"""

# Each body, with its scratch besides the working copies: plain copies, and undo logs.
BODIES = {
    "a walk down a tree": (TREE, 0, 0),
    "one after a write": ("x[1, e] *= x[2, e];" + TREE, 1, 0),
    "one after an early exit": ("if x[0, e] > 0.8 { return; }" + TREE, 0, 0),
    "a shifted index": ("for i in 0..n - 1 { x[i + 1, e] *= x[i, e]; }", 0, 0),
    "a last loop that is linear": (TREE + LEAVES_IN, 0, 0),
    "a linear loop in between": (TREE + LEAVES_IN + TREE, 2, 0),
    "a factorisation": (CHOLESKY, 1, 0),
    "one cell": ("for _ in 0..steps { x[2, e] = cos(x[2, e] * x[1, e]); }", 0, 0),
    "substeps": (f"for _ in 0..steps {{ {TREE} {LEAVES_IN} {CHOLESKY} }}", 5, 0),
    "a few cells of a long row": ("for j in 0..steps { x[j % n, e] = cos(x[parent[j % n], e]); }", 1, 1),
    "indices that meet at the wrap": ("for i in -n..n { x[i, e] = sin(x[i, e] + x[1, e]); }", 1, 1),
    "a slice at a computed index": (TREE.replace(", e]", ", envs - 1 - e]"), 1, 1),
}


@pytest.mark.parametrize("name", BODIES)
def test_scratch_and_gradient(name):
    body, copies, logs = BODIES[name]
    source = Source("k.k", "k.k", f"{HEAD} {{ {body} }}")
    (kernel,) = pipeline.translate(source, Options(grad=True, forward=True, checked=False)).kernels
    scratch = [buffer.name for buffer in kernel.programs["adjoint"].buffers() if buffer.is_scratch]
    assert [sum(kind in each for each in scratch) for kind in ("_old", "_links")] == [copies, logs], scratch

    random = np.random.default_rng(0)
    values, seeds, along = ({"a": random.random((4, 4, 2)), "x": random.random((4, 2))} for _ in range(3))
    values |= {"steps": np.int32(19), "parent": np.int32([0, 0, 1, 1])}
    grads, tangents = ({key: array.copy() for key, array in each.items()} for each in (seeds, along))
    for kind, companions in (("adjoint", {"grads": grads}), ("tangent", {"tangents": tangents})):
        Interpreter(kernel.programs[kind], kernel.signature, races=True).run(values, **companions)
    backward = sum(np.vdot(grads[key], along[key]) for key in seeds)
    assert backward == pytest.approx(sum(np.vdot(seeds[key], tangents[key]) for key in seeds), rel=1e-10)


def test_an_unchecked_loop_saves_no_cell_outside_its_array():
    source = Source(
        "k.k", "k.k", HEAD + "{ x[0, e] *= x[1, e]; for i in 0..steps { if i < n { x[i, e] *= x[0, e]; } } }"
    )
    (kernel,) = pipeline.translate(source, Options(grad=True, checked=False)).kernels
    values = {
        "steps": np.int32(5),
        "parent": np.zeros(2, np.int32),
        "a": np.ones((2, 2, 1)),
        "x": np.array([[2.0], [3]]),
    }
    grads = {"a": np.zeros((2, 2, 1)), "x": np.array([[0.0], [1]])}
    Interpreter(kernel.programs["adjoint"], kernel.signature).run(values, grads=grads)
    assert grads["x"].ravel().tolist() == [2 * 2 * 3**3, 3 * 2**2 * 3**2]
