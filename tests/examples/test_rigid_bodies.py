"""The articulated bodies of examples/rigid_bodies."""

import importlib
import re
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import kcc
from examples.rigid_reference import accelerations, poses
from kcc import pipeline
from kcc.back.interface import Job
from kcc.cli import main as kcc_main
from kcc.options import Options
from metal_double import compiler as metal_compiler
from needs import need

FOLDER = Path(__file__).parents[2] / "examples" / "rigid_bodies"
ENVS = 3


@pytest.fixture
def kick(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module("kick")


@cache
def translation():
    return pipeline.translate(FOLDER / "kick.k", Options(grad=True))


@cache
def built(target):
    """To save time, only the layout that fits any array, and on the CPU only plain code of the optimised programs."""
    features = kcc.get_device("cpu").features if target == "cpu" else None
    options = Options(targets=(target,), features=features, optimise=target != "cpu")
    with mock.patch.object(Job, "layouts", ("strided",)):
        return pipeline.assemble(translation(), options)


def step_code(target, program):
    (step,) = (kernel for kernel in built(target).manifest["kernels"] if kernel["name"] == "step")
    variants = step["programs"][program]["steps"][-1]["code"][target]
    assert variants
    return [built(target).files[variant["file"]] for variant in variants]


def tumbled(kick, device):
    """Robots in motion, with joints past their limits, feet in the ground, and the ball against the head or a foot."""
    trial = kick.Trial(kcc.load_module(built(device.target).package, device), ENVS, 0.1)
    random, world = np.random.default_rng(0), trial.world
    q = world.q.numpy() + random.normal(0, 0.05, world.q.shape)
    q[:3] = [[0], [0], [0.26]]
    q[7, 0], q[10, 1] = 0.17, -1
    q[-7:-4] = np.array([[0.52, 0, 0.11], [0.4, 0, 0.11], [-0.2, -0.2, 0.1]]).T
    world.q.assign(q)
    world.qd.assign(random.normal(0, 1, world.qd.shape))
    trial.targets.assign(random.normal(0, 0.5, trial.targets.shape))
    return trial


def on_host(world):
    values = {name: x.numpy() if isinstance(x, kcc.Array) else np.array(x) for name, x in vars(world).items()}
    return SimpleNamespace(**{name: x.astype(float) if x.dtype.kind == "f" else x for name, x in values.items()})


def test_a_step_matches_kanes_equations(kick, fast_device):
    trial = tumbled(kick, fast_device)
    before = on_host(trial.world)
    trial.module.step(trial.world, trial.targets)
    after, kinds = on_host(trial.world), set()
    for e in range(ENVS):
        q, qd = before.q[:, e], before.qd[:, e]
        qdd, touching = accelerations(before, q, qd, trial.targets.numpy()[:, e])
        assert_allclose(after.qdd[:, e], qdd, atol=1e-3 * np.abs(qdd).max())
        assert {frozenset(pair) for pair in after.contact_geoms[: after.contact_count[e], e]} == touching
        assert (np.diff(after.box_low[after.order[:, e], e, 0]) >= 0).all()
        moved = poses(before, q, before.dt * (qd + before.dt * qdd))
        for found, expected in zip(poses(after, after.q[:, e], 0 * qd), moved, strict=True):
            assert_allclose(found, expected, atol=1e-4)
        kinds |= {sum(before.geom_kind[list(pair)]) for pair in touching}
    assert kinds == {0, 1}, "spheres must touch both each other and the ground"


def test_the_loss_falls(kick, fast_device, tmp_path):
    (package := tmp_path / "kick.kmod").write_bytes(built(fast_device.target).package)
    options = ["--device", fast_device.name, "--package", package, "--envs", 2, "--seconds", 0.5, "--iterations", 12]
    result = CliRunner().invoke(kick.main, [*map(str, options)], catch_exceptions=False)
    first, last, first_miss, last_miss = map(float, re.findall(r"\d+\.\d+", result.stdout.splitlines()[-1]))
    assert last < 0.6 * first
    assert last_miss < 0.7 * first_miss


def test_gradcheck_passes_on_every_line_and_array(kick, tmp_path):
    trial = tumbled(kick, kcc.get_device("cpu"))
    trial.save(state := tmp_path / "world.npz")
    np.save(targets := tmp_path / "targets.npy", trial.targets.numpy())
    result = CliRunner().invoke(
        kcc_main, ["gradcheck", str(FOLDER / "simulator.k"), f"w={state}", f"targets={targets}"]
    )
    assert result.output.startswith("step: passed"), result.output
    assert not re.search("do not reach|nothing depends|left out", result.output), result.output


def test_it_uses_over_forty_arrays_and_needs_little_scratch():
    (step,) = (kernel for kernel in translation().kernels if kernel.signature.name == "step")
    arrays = {argument.name for argument in step.signature.arguments if argument.shape is not None}
    assert {buffer.view.array for buffer in step.programs["forward"].buffers()} == arrays
    assert len(arrays) > 50
    assert sum(buffer.is_scratch for buffer in step.programs["adjoint"].buffers()) <= 34


@pytest.mark.parametrize("target", ["cpu", "cuda", "vulkan", "metal"])
@pytest.mark.sampled(2)
def test_it_builds(target):
    """Under the tests, every SPIR-V module goes through `spirv-val`, Metal's too."""
    for program in {"vulkan": ["spirv-val"], "metal": ["spirv-val", "spirv-cross"]}.get(target, ()):
        need(program)
    assert all(step_code(target, "forward")) and all(step_code(target, "adjoint"))


@pytest.mark.huge
def test_ptxas_takes_the_adjoint(tmp_path):
    (path := tmp_path / "adjoint.ptx").write_bytes(step_code("cuda", "adjoint")[0])
    subprocess.run([need("ptxas"), "-O0", "-arch=sm_90", path, "-o", tmp_path / "adjoint.cubin"], check=True)


@pytest.mark.huge
def test_clang_takes_the_metal_adjoint():
    need("spirv-cross")
    metal_compiler.check(step_code("metal", "adjoint")[0].decode())
