"""The commands, as a user calls them."""

import ast
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

import kcc
from case_files import ROOT
from kcc.cli import main
from kcc.package import archive
from needs import need

SOURCE = '''
import "two.k";
const SHIFT = 0.0;
bundle Pair { x: f32[n], y: f32[n] }

/// Adds """a multiple""" of x to y. \\N
kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) for i in 0..n { y[i] += a * x[i] * TWO + SHIFT; }
kernel squares(lambda: i32, p: mut Pair) for i in 0..p.n {
    for _ in 0..lambda { p.y[i - p.n] *= p.x[i] * p.y[i - p.n]; }
}
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "my lib").mkdir()
    (tmp_path / "my lib" / "two.k").write_text("const TWO = 2;")
    (tmp_path / "a.k").write_text(SOURCE)
    (tmp_path / "two.k").write_text("const TWO = 1;")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KCC_DEVICE", "cpu")
    return tmp_path


def kcc_command(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert "internal error" not in result.output
    return result


def test_build_and_grad(folder):
    kcc_command("build", "a.k", "-t", "cuda,cpu", "-O0", "-D", "SHIFT=10")
    module = kcc.load_module("a.kmod")
    assert module.manifest["targets"] == ["cpu", "cuda"]
    x, y = np.ones((2, 3), np.float32)
    module.saxpy(2, x, y)
    np.testing.assert_array_equal(y, [13] * 3)

    kcc_command("grad", "a.k", "-t", "cuda", "-o", "out/b.kmod", "--kernel", "saxpy", "--second")
    kernels = json.loads(kcc_command("inspect", "out/b.kmod", "--json").stdout)["kernels"]
    assert [list(kernel["programs"]) for kernel in kernels] == [
        ["forward", "adjoint", "tangent", "second"],
        ["forward"],
    ]


def test_without_spirv_cross_metal_is_left_out(monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = kcc_command("build", "two.k", "--emit", "manifest")
    assert json.loads(result.stdout)["targets"] == ["cpu", "cuda", "vulkan"]
    assert "warning: spirv-cross is missing" in result.stderr
    assert "warning: two.k has no kernels" in result.stderr


def test_a_failed_build_leaves_the_old_package(folder, monkeypatch):
    kcc_command("build", "a.k", "-t", "cuda")
    before = {path: path.read_bytes() for path in folder.glob("*.kmod")}

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in kcc_command("grad", "a.k", "-t", "cuda", status=1).stderr
    (folder / "a.k").write_text("kernel k(y: mut f32[]) {\n    y[] = true;\n}")
    assert kcc_command("build", "a.k", "-t", "cuda", status=1).stderr.startswith("a.k:2:11: error: ")
    assert {path: path.read_bytes() for path in folder.iterdir() if path.suffix not in (".k", "")} == before


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("build missing.k", 1, "missing.k"),
        ("build a.k -t opencl", 2, "not a target"),
        ("build a.k -D SHIFT", 2, "NAME=VALUE"),
        ("build a.k -t cuda -o two.k", 1, "source file"),
        ("grad a.k --wrt z", 1, "no differentiable array named `z`"),
        ("inspect a.k", 1, "not a kcc package"),
        ("run a.k saxp", 1, "did you mean `saxpy`"),
        ("run a.k saxpy a=2", 1, "needs `x`"),
        ("run a.k saxpy a=2 x=[1] y=[1,2]", 1, "'y'"),
        ("run a.k saxpy a=2 x=none.npy", 1, "cannot read none.npy"),
        ("run a.k saxpy a=two x=[1]", 1, "not a number"),
        ("run a.k saxpy --device tpu", 1, "unknown device"),
    ],
)
def test_mistakes(words, status, message):
    assert message in kcc_command(*words.split(), status=status).stderr


def test_check(folder):
    assert kcc_command("check", "a.k").output == ""
    (folder / "b.k").write_text("kernel k(y: mut f32[n]) for i in 0..n {\n  y[i] = z;\n  y[i] = i;\n}")
    found = json.loads(kcc_command("check", "a.k", "b.k", "--json", status=1).stdout)
    assert [(each["file"], each["line"], each["column"]) for each in found] == [("b.k", 2, 10), ("b.k", 3, 10)]


def test_depfile(folder):
    (folder / "two.k").unlink()
    kcc_command("build", "a.k", "-t", "cuda", "-I", "my lib", "--depfile", "a.d")
    assert (folder / "a.d").read_text() == "a.kmod: a.k my\\ lib/two.k\n"


def test_emitted_adjoints_pass_the_checker(folder):
    kcc_command("grad", "a.k", "--emit", "k", "-o", "adjoints.k")
    assert "d_x[i] +=" in (folder / "adjoints.k").read_text()
    kcc_command("check", "adjoints.k")


def test_run(folder):
    np.save("x.npy", np.float32([1, 2]))
    assert kcc_command("run", "a.k", "saxpy", "a=3", "x=x.npy").stdout == "y = [3., 6.]\n"
    kcc_command("build", "a.k", "-t", "cpu", "-O0")
    result = kcc_command("run", "a.kmod", "squares", "lambda=1", "p.x=x.npy", "p.y=[3,4]", "--out", "out", "--time")
    np.testing.assert_array_equal(np.load("out/p.y.npy"), [9, 32])
    assert " ms on cpu" in result.stdout


def test_gradcheck(folder):
    assert "saxpy" in kcc_command("gradcheck", "a.k", "--kernel", "saxpy", "n=3").stdout
    wrong = "fn f(x: f32) -> f32 { return x * x; } @adjoint(f) fn g(x: f32, d: f32) -> f32 { return d; }"
    (folder / "b.k").write_text(wrong + "kernel k(x: f32[], y: mut f32[]) { y[] = f(x[]); }")
    kcc_command("gradcheck", "b.k", status=1)


def test_inspect(folder):
    kcc_command("grad", "a.k", "-t", "cuda")
    text = kcc_command("inspect", "a.kmod").stdout
    assert "kernel saxpy(a: f32, x: f32[n], y: mut f32[n])" in text
    assert "scratch p.y_now: f32[p.n]" in text
    assert "digits((lambda + 15) / 16, 2)" in text

    tree = ast.parse(kcc_command("inspect", "a.kmod", "--stubs").stdout)
    saxpy = next(node for node in tree.body if isinstance(node, ast.ClassDef))
    assert '"""a multiple"""' in ast.get_docstring(saxpy.body[0])

    kcc_command("inspect", "a.kmod", "--extract", "out")
    with zipfile.ZipFile("a.kmod") as package:
        assert {
            str(path.relative_to("out")) for path in folder.joinpath("out").relative_to(folder).rglob("*.*")
        } == set(package.namelist())


def test_extract_stays_in_its_folder(folder):
    kcc_command("build", "a.k", "-t", "cuda")
    with zipfile.ZipFile("a.kmod") as package:
        files = {name: package.read(name) for name in package.namelist()}
    manifest = json.loads(files.pop("manifest.json"))
    name = next(iter(files))
    manifest["files"]["../escaped"], files["../escaped"] = manifest["files"][name], files[name]
    (folder / "a.kmod").write_bytes(archive.pack(manifest, files))
    kcc_command("inspect", "a.kmod", "--extract", "out", status=1)
    assert not (folder / "escaped").exists()

    kcc_command("build", "a.k", "-t", "cuda")
    (folder / "out").mkdir()
    (folder / "out" / "cuda").symlink_to(folder / "my lib")
    assert "would land outside" in kcc_command("inspect", "a.kmod", "--extract", "out", status=1).stderr
    assert [path.name for path in (folder / "my lib").iterdir()] == ["two.k"]


def test_devices():
    assert any(line.startswith("cpu ") for line in kcc_command("devices").stdout.splitlines())


def test_builds_are_the_same_whatever_the_folder_time_hash_seed_locale_or_processes(folder):
    need("spirv-cross")
    source = folder / "my lib" / "größe.k"
    source.write_bytes((ROOT / "golden" / "stages" / "newton.k").read_bytes())
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "UTC-13"}
    for number, where, path, settings in [("1", folder, source, {}), ("2", source.parent, source.name, plain)]:
        command = [sys.executable, "-m", "kcc", "grad", path, "-o", folder / f"{number}.kmod"]
        settings |= {"PYTHONHASHSEED": number, "KCC_JOBS": number}
        subprocess.run(command, cwd=where, env=os.environ | settings, check=True)
    assert (folder / "1.kmod").read_bytes() == (folder / "2.kmod").read_bytes()


def test_without_llvmlite_the_other_targets_still_build(tmp_path, monkeypatch):
    monkeypatch.setattr("kcc.driver.tools.has_llvm", lambda: False)
    (file := tmp_path / "k.k").write_text("kernel k(x: mut f32[]) { x[] = 1; }")
    built, refused = (CliRunner().invoke(main, ["build", str(file), *more]) for more in ([], ["-t", "cpu"]))
    assert built.exit_code == 0 and "the package has no cpu or cuda code" in built.stderr
    assert refused.exit_code == 1 and "needs llvmlite" in refused.stderr
