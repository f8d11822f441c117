"""Each wheel, unpacked outside the checkout, does its job with nothing else of kcc's to import."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hatchling.builders.wheel import WheelBuilder

from case_files import ROOT
from needs import need


class Installed:
    def __init__(self, project, folder, libraries):
        self.folder, self.site = folder, folder / "site"
        self.wheel = next(WheelBuilder(str(project)).build(directory=str(folder), versions=["standard"]))
        with zipfile.ZipFile(self.wheel) as archive:
            archive.extractall(self.site)
            self.sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
        self._environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(self.site), *libraries])}

    def python(self, *words):
        environment = self._environment | {"KCC_DEVICE": "cpu"}
        done = subprocess.run(
            [sys.executable, "-S", *words], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return Installed(ROOT, tmp_path_factory.mktemp("kcc"), [path for path in sys.path if path.endswith("-packages")])


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    """NumPy and msgspec are the only libraries beside it."""
    libraries = tmp_path_factory.mktemp("libraries")
    for path in (path for name in ("numpy*", "msgspec*") for path in Path(np.__file__).parents[1].glob(name)):
        (libraries / path.name).symlink_to(path)
    return Installed(ROOT / "runtime", tmp_path_factory.mktemp("runtime"), [str(libraries)])


def test_the_workloads_build(whole):
    need("spirv-cross")
    shutil.copy(ROOT / "bench" / "workloads.k", whole.folder)
    whole.python("-m", "kcc", "build", "workloads.k", "-t", "metal,vulkan")
    with zipfile.ZipFile(whole.folder / "workloads.kmod") as package:
        assert {name.rpartition(".")[2] for name in package.namelist()} == {"json", "spv", "metal"}


def test_the_standard_library_is_shipped(whole):
    (whole.folder / "noise.k").write_text('import "std/random.k"; kernel k(y: mut f32[]) { y[] = uniform(1, 2); }')
    assert 0 < float(whole.python("-m", "kcc", "run", "noise.k", "k").partition("=")[2]) < 1


def test_the_demo_finds_the_pendulum(whole):
    whole.python("-m", "kcc", "grad", ROOT / "examples" / "pendulum.k", "-t", "cpu", "-o", "pendulum.kmod")
    *_, stiffness, _, damping = whole.python(ROOT / "examples" / "pendulum.py", "pendulum.kmod").split()
    assert (float(stiffness), float(damping)) == pytest.approx((4, 0.5), abs=0.01)


def test_the_runtime_alone_runs_a_package_and_its_gradients(runtime):
    assert runtime.python(ROOT / "tests" / "format1" / "expected.py", "cpu").endswith("checks passed on cpu\n")


def test_the_runtime_is_small(runtime):
    assert sum(runtime.sizes.values()) < 1_000_000


def test_both_wheels_have_every_file_of_the_runtime(whole, runtime):
    files = [path for path in (ROOT / "runtime" / "kcc_runtime").rglob("*.*") if path.suffix != ".pyc"]
    names = {path.relative_to(ROOT / "runtime").as_posix() for path in files if not path.name.startswith(".")}
    assert {".spv", ".kmod"} < {path.suffix for path in files}
    assert {f"kcc/_runtime/{name}" for name in names} <= whole.sizes.keys() and names <= runtime.sizes.keys()


@pytest.mark.parametrize(("removed", "left"), [("kcc", "kcc_runtime"), ("kcc-runtime", "kcc_runtime, kcc")])
def test_removing_one_wheel_leaves_the_other_working(whole, runtime, removed, left, tmp_path):
    assert not whole.sizes.keys() & runtime.sizes.keys()  # so the order of installing cannot matter
    venv.create(tmp_path)
    python, environment = tmp_path / "bin" / "python", os.environ | {"PYTHONPATH": ""}
    install = ["install", "--no-deps", "--no-index", "--no-compile", whole.wheel, runtime.wheel]
    for words in (install, ["uninstall", "-y", removed]):
        subprocess.run([sys.executable, "-m", "pip", "--python", python, "-q", *words], check=True, env=environment)
    environment["PYTHONPATH"] = str(Path(np.__file__).parents[1])
    code = f"import {left}; print(kcc_runtime.zeros(2, 'f4', 'cpu').numpy(), kcc_runtime.__file__)"
    printed = subprocess.check_output([python, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert printed.startswith(f"[0. 0.] {tmp_path}")
