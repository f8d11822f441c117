"""Programs on the command line, and in PyTorch and JAX."""

import ast
import json
from functools import partial
from pathlib import Path

import jax
import numpy as np
import pytest
import torch
from click.testing import CliRunner

import kcc
from kcc.cli import main
from language.programs import built, close, f32, randoms
from programs.test_running import PROGRAMS, simulate, slopes

WRONG_RULE = """
program double(x: mut f32[n]) { kernel for i in 0..n { x[i] *= 2; } }
@adjoint(double) kernel double_back(x: mut f32[n]) for i in 0..n { x.grad[i] *= ADJOINT; }
@tangent(double) kernel double_dot(x: mut f32[n]) for i in 0..n { x.tangent[i] *= TANGENT; }
const ADJOINT = 2;
const TANGENT = 2;
"""


def command(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("grad", PROGRAMS, "-t", "cpu", "-O0", "-o", "p.kmod")
    assert "program simulate(steps: i32, u: mut f32[n], loss: mut f32[])" in command("inspect", "p.kmod")
    stubs = ast.parse(command("inspect", "p.kmod", "--stubs"))
    assert "heron" in {getattr(node, "name", None) or getattr(node, "id", None) for node in ast.walk(stubs)}
    assert "3." in command("run", "p.kmod", "heron", "c=[9]", "--device", "cpu")
    Path("printed.k").write_text(text := command("grad", PROGRAMS, "--emit", "k"))
    assert "program simulate_adjoint" in text
    command("check", "printed.k")
    assert command("gradcheck", PROGRAMS, "--strict", "--kernel", "simulate").startswith("simulate: passed")


@pytest.mark.parametrize(("define", "status"), [("ADJOINT=2", 0), ("ADJOINT=3", 1), ("TANGENT=3", 1)])
def test_gradcheck_checks_rules(tmp_path, define, status):
    (path := tmp_path / "rule.k").write_text(WRONG_RULE)
    assert ("failed" in command("gradcheck", path, "--strict", "-D", define, status=status)) == bool(status)


@pytest.mark.parametrize(
    ("source", "format"),
    [
        ("fn f() yields i32 { yield 1; } kernel k(x: mut i32[2]) { for i in f() { x[i..][0] = 1; } }", 1),
        ("program p(x: mut f32[]) { x = 0; }", 2),
        ("kernel k(x: mut f32[n + 1]) for i in 0..n { x[i] = 0; }", 2),
        ("kernel k(x: mut f32[], a: f32 = 1) { x[] = a; }", 1),
    ],
)
def test_a_package_has_format_2_only_if_it_needs_it(tmp_path, source, format):
    (path := tmp_path / "a.k").write_text(source)
    assert json.loads(command("build", path, "-t", "cpu", "--emit", "manifest"))["format"] == format


@pytest.fixture
def m(fast_device):
    if fast_device.target not in ("cpu", "cuda"):
        pytest.skip("other libraries share memory only on cpu and cuda")
    return built(PROGRAMS, fast_device, grad=True)


def expected(start):
    return slopes(lambda u: np.sum(simulate(5, u) ** 2), start)


def test_in_pytorch(m):
    u = torch.tensor(start := randoms(4), requires_grad=True, device=m.device.target)
    c = torch.tensor([4.0], requires_grad=True, device=m.device.target)
    for _ in range(3):
        u.grad = c.grad = None
        (kcc.torch.function(m.simulate)(5, u)[1] + kcc.torch.function(m.heron)(c)[0].sum()).backward()
        close(u.grad.cpu(), expected(start), 1e-4)
        close(c.grad.cpu(), [0.25])


def test_in_jax(m):
    put = partial(jax.device_put, device=jax.devices(m.device.target)[0])
    simulated, heron, start = kcc.jax.function(m.simulate), kcc.jax.function(m.heron), randoms(4)
    close(jax.jit(jax.grad(lambda u: simulated(5, u)[1]))(put(start)), expected(start), 1e-4)
    close(jax.vmap(jax.grad(lambda c: heron(c)[0][0]))(put(f32([[4], [25]]))), [[0.25], [0.1]])


def test_a_framework_cannot_run_twice_what_depends_on_the_order_of_threads():
    positives = kcc.torch.function(built(PROGRAMS, kcc.get_device("cpu"), grad=True).positives)
    with pytest.raises(kcc.Error, match="order of threads"):
        positives(torch.ones(2, requires_grad=True)).backward()
