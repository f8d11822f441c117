"""Small runs of the splats, the fluid and the cloth."""

import re
import runpy

import pytest
from click.testing import CliRunner
from PIL import Image

from case_files import ROOT
from kcc.cli import main

SMALL = {
    "splats/fit.py": "--size 40 --count 60 --steps 40",
    "fluid/pour.py": "--across 5 --duration 0.1",
    "cloth/drape.py": "--side 10 --steps 25",
}


def run(script, out, *words):
    command = runpy.run_path(str(ROOT / "examples" / script))["main"]
    result = CliRunner().invoke(command, [*SMALL[script].split(), "--out", str(out), *words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [float(each) for each in re.findall(r"-?\d[\d.e+-]*\b", result.stdout.partition("Wrote")[0])]


@pytest.mark.parametrize("script", SMALL)
def test_it_fits_and_draws(script, fast_device, tmp_path):
    first, second = run(script, tmp_path / "picture.png", "--device", fast_device.name)
    assert second > first + 1.5 if "splats" in script else first == pytest.approx(second, 0.02)
    with Image.open(tmp_path / "picture.png") as picture:
        assert len(picture.convert("L").getcolors()) > 20


@pytest.mark.parametrize("script", SMALL)
def test_the_gradient_matches_differences(script, tmp_path):
    found, expected = run(script, tmp_path / "picture.png", "--check")
    assert found == pytest.approx(expected, 1e-4) and found != 0


def test_the_cloth_passes_gradcheck():
    arguments = ["--strict", "--kernel", "simulate", "steps=2", "n=9", "stiffness=50", "faces=[[0,1,2]]"]
    result = CliRunner().invoke(main, ["gradcheck", str(ROOT / "examples" / "cloth" / "cloth.k"), *arguments])
    assert result.exit_code == 0 and "simulate: passed" in result.output, result.output
