"""Every GPU's tilings, with no GPU: in the interpreter, which runs matrix units, and in `ptxas` and `spirv-val`."""

import re
import subprocess

import pytest

from kcc.back.vulkan import tools
from needs import need, need_recent_spirv
from tiles.running import (
    CONTRACTIONS,
    RAGGED,
    TILES,
    assert_close,
    built,
    every_tiling,
    inputs,
    names_in,
    plainly,
    tolerance,
    translated,
)  # fmt: skip

WHOLE = RAGGED | {"m": 136, "n": 72, "k": 72}
"""Its rows are aligned, and some panels need no masks."""
SMALL = RAGGED | {"m": 19, "n": 21, "k": 35, "h": 3, "w": 4}


def has_units(schedule):
    return bool(schedule.features)


def is_small(schedule):
    return schedule.tiling.sizes[0] <= 64


def small_on_units(schedule):
    return has_units(schedule) and is_small(schedule)


@pytest.mark.parametrize(
    ("path", "name", "program", "sizes", "keeps"),
    [
        (CONTRACTIONS, "plain", "forward", SMALL, bool),
        (CONTRACTIONS, "plain", "forward", SMALL | {"m": 20, "n": 36, "k": 68}, lambda x: x.tiling.sizes[0] == 16),
        (CONTRACTIONS, "layer", "forward", WHOLE, has_units),
        (CONTRACTIONS, "layer", "adjoint", SMALL, small_on_units),
        (CONTRACTIONS, "halves", "forward", WHOLE, small_on_units),
        (CONTRACTIONS, "gated", "forward", SMALL, small_on_units),
        (CONTRACTIONS, "bytes", "forward", SMALL | {"k": 48}, small_on_units),
        (CONTRACTIONS, "shortened", "forward", SMALL | {"k": 36}, small_on_units),
        (CONTRACTIONS, "padded", "forward", SMALL, lambda x: x.tiling.sizes[0] == 16),
        (TILES, "awkward", "forward", SMALL | {"m": 6}, bool),
        (TILES, "softmax", "adjoint", SMALL, bool),
        (TILES, "perceptron", "forward", SMALL, bool),
        (TILES, "attention", "adjoint", SMALL | {"n": 40, "two": 1}, has_units),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_in_the_interpreter(path, name, program, sizes, keeps):
    kernel = translated(path, name)
    arguments, gradients = inputs(kernel.signature, sizes)
    gradients = gradients if program == "adjoint" else None
    expected, count = plainly(path, name, arguments, gradients), 0
    for found, words in every_tiling(kernel.programs[program], kernel.signature, arguments, gradients, keeps):
        assert_close(found, expected, tolerance(kernel.signature), words)
        count += 1
    assert count >= 2


KERNELS = [(path, name) for path in (CONTRACTIONS, TILES) for name in names_in(path)]
ON_UNITS = {"layer", "halves", "gated", "bytes", "shortened", "product", "awkward", "perceptron", "attention"}


def variants(package, target):
    steps = package.manifest["kernels"][0]["programs"]["forward"]["steps"]
    return next(step["code"][target] for step in steps if step["kind"] == "dispatch" and "pack" not in step["name"])


@pytest.mark.parametrize(("path", "name"), KERNELS, ids=[name for _, name in KERNELS])
@pytest.mark.sampled(3)
def test_ptxas_and_spirv_val_take_the_code(path, name, tmp_path):
    need_recent_spirv()
    package = built(path, name, targets=("cuda", "vulkan"), grad=path == TILES)
    for file, text in package.files.items():
        if architecture := file.endswith(".ptx") and re.search(rb"\.target (\w+)", text)[1].decode():
            (tmp_path / "a.ptx").write_bytes(text)
            command = [need("ptxas"), "-O1", "-arch", architecture, tmp_path / "a.ptx", "-o", tmp_path / "a.cubin"]
            done = subprocess.run(command, capture_output=True, text=True)
            assert (done.returncode, done.stderr) == (0, ""), file
    needs = [each["features"] for each in variants(package, "cuda")]
    assert (["sm_90a"] in needs, ["sm_80"] in needs, needs[-1]) == (name in ON_UNITS, name in ON_UNITS, [])
    assert not any(feature.startswith("matrix") for feature in variants(package, "vulkan")[-1]["features"])


def test_spirv_val_sees_the_modules_with_cooperative_matrices(monkeypatch):
    need_recent_spirv()
    checked = []
    monkeypatch.setattr(
        tools, "_validate", lambda name, spirv, real=tools._validate: checked.append(real(name, spirv) or name)
    )
    package = built(CONTRACTIONS, "layer", targets=("vulkan",), grad=False)
    assert "matrix_bf16" in variants(package, "vulkan")[0]["features"]
    assert sorted(checked) == sorted(package.files)
