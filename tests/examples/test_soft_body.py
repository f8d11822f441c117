"""The soft body of examples/soft_body, on short walks."""

import importlib
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from PIL import Image

import kcc

FOLDER = Path(__file__).parents[2] / "examples" / "soft_body"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


def test_the_loss_falls_and_is_drawn(script, fast_device, tmp_path, monkeypatch):
    monkeypatch.setattr(script("walker_pictures"), "FRAMES", 3)
    options = ["--device", fast_device.name, "--steps", 128, "--iterations", 3, "--out", tmp_path]
    result = CliRunner().invoke(script("walk").main, [*map(str, options)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    first, best = map(float, re.search(r"fell from (\S+) to (\S+) cells", result.output).groups())
    assert first == pytest.approx(script("walker").JOURNEY, abs=0.1)
    assert best < first - 0.25
    with Image.open(tmp_path / "walk.gif") as animation, Image.open(tmp_path / "loss.png") as plot:
        assert (animation.n_frames, plot.format) == (3, "PNG")


def test_the_gradient_matches_differences(script):
    example = script("walker")
    module = kcc.compile(example.KERNELS, grad=True, device="cpu", defines={"real": "f64"})
    walker = example.Walker(module, example.Scene(steps=60), np.float64)
    gait, direction = np.random.default_rng(0).normal(0, 0.5, (2, *walker.gait.shape))

    def loss_at(distance):
        walker.gait.assign(gait + distance * direction)
        walker.walk()
        return walker.loss.item()

    slope = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6
    walker.gait.assign(gait)
    walker.differentiate()
    assert abs(slope) > 0.01
    assert_allclose(np.vdot(walker.gait.grad.numpy(), direction), slope, rtol=1e-5)
