"""The short solver in `examples/`."""

import numpy as np
import pytest
import torch

import kcc
from case_files import ROOT
from language.programs import close

FOLDER = ROOT / "examples"
CHAIN = """
import "conjugate_gradients.k" as cg;

program settle(k: f64[n], b: f64[n], x: mut f64[n], tolerance: f64) {
    let apply = kernel(p: f64[n], y: mut f64[n]) for i in 0..n {
        y[i] = (2 + k[i]) * p[i] - p[i - 1] - p[(i + 1) % n];
    };
    cg.solve(apply, b, x, tolerance);
}
"""


@pytest.fixture(scope="module")
def settle():
    return kcc.compile(CHAIN, True, "cpu", defines={"cg.real": "f64"}, include=[FOLDER], forward=True).settle


def solved(k, b):
    ring = np.roll(np.eye(len(k)), 1, 0)
    return np.linalg.solve(np.diag(2 + k) - ring - ring.T, b)


def test_the_solvers_derivatives_match_differences(settle):
    k, b, seed, dk, db = np.random.default_rng(0).uniform(0.01, 1, (5, 40))
    change = (solved(k + 1e-6 * dk, b + 1e-6 * db) - solved(k - 1e-6 * dk, b - 1e-6 * db)) / 2e-6
    x, gk, gb, tx = np.zeros((4, 40))
    settle.jvp(k, b, x, 1e-13, tangents={"k": dk, "b": db, "x": tx})
    close(x, solved(k, b), 1e-11)
    close(tx, change, 1e-7)
    settle.grad(k, b, x, 1e-13, grads={"k": gk, "b": gb, "x": seed.copy()})
    close(gk @ dk + gb @ db, seed @ change, 1e-7)


def test_its_memory_does_not_grow_with_its_iterations(settle, monkeypatch):
    random = np.random.default_rng(0)
    k, b, x = (kcc.array(each, device="cpu", requires_grad=True) for each in random.uniform(0, 1e-3, (3, 500)))

    def iterations(tolerance):
        with kcc.profile() as profile:
            x.grad.assign(b)
            settle.grad(k, b, x, tolerance)
        return max(row.launches for row in profile.rows)

    few = iterations(0.3)
    monkeypatch.setattr(x.device.driver, "allocate", lambda size: pytest.fail(f"{size} more bytes"))
    assert iterations(1e-13) > 5 * few


def test_the_derivative_of_the_iterations_is_not_that_of_the_solution():
    """PyTorch agrees with it. Two iterations solve this system, and its derivative needs many more."""
    source = (FOLDER / "conjugate_gradients.k").read_text().partition("// With A z")[0] + CHAIN.partition("as cg;")[
        2
    ].replace("cg.", "")
    settle = kcc.compile(source, True, "cpu", defines={"real": "f64"}, optimise=False).settle
    k, b, seed = np.full(40, 0.1), 1 + np.sin(np.arange(40) * np.pi / 20), np.linspace(0, 1, 40)
    settle.grad(k, b, np.zeros(40), 1e-13, grads={"k": (ours := np.zeros(40)), "x": seed.copy()})
    theirs, x, r = torch.tensor(k, requires_grad=True), 0, torch.tensor(b)
    p = r
    while (size := r @ r) > 1e-26 * (b @ b):
        q = (2 + theirs) * p - p.roll(1) - p.roll(-1)
        x, r = x + size / (p @ q) * p, r - size / (p @ q) * q
        p = r + r @ r / size * p
    x.backward(torch.tensor(seed))
    close(x.detach(), solved(k, b), 1e-11)
    close(ours, theirs.grad, 1e-8)
    assert not np.allclose(ours, -solved(k, seed) * solved(k, b), rtol=0.5)
