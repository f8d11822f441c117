"""A cached build is the uncached one, byte for byte, and redoes only what an edit touches."""

import os
import resource
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest
from click.testing import CliRunner

import kcc
from kcc import pipeline
from kcc.builds import build_package
from kcc.cli import main
from kcc.diagnostics import CompileError
from kcc.driver import tools
from kcc.driver.cache import Cache, key_of
from kcc.ir.nodes import Kernel
from kcc.ir.serial import deserialise, serialise
from kcc.ir.text import format_program
from kcc.options import Options
from kcc.tuning import Choice
from kcc_runtime.drivers.cpu.processor import processor_features
from kcc_runtime.package import Package
from needs import need

LIBRARY = """const GAIN = 2.0;
fn soft(x: f32) -> f32 { return x * x * GAIN; }
@adjoint(soft) fn soft_back(x: f32, g: f32) -> f32 { return 2 * x * GAIN * g; }
@tangent(soft) fn soft_dot(x: f32, dx: f32) -> f32 { return (x + x) * GAIN * dx; }
"""
MAIN = """import "lib.k";
const SHIFT = 1;
fn twice(x: f32) -> f32 { return x + x; }
/// Gathers.
kernel first(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = twice(x[i + SHIFT]); }  // a comment
kernel second(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = soft(x[i]); }
"""
OPTIONS = Options(targets=("cpu", "cuda"), cpus=("x86-64-v2",), grad=True, cache=True)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KCC_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("KCC_NO_CACHE")
    (tmp_path / "lib.k").write_text(LIBRARY)
    (tmp_path / "main.k").write_text(MAIN)
    return tmp_path


def built(folder, options=OPTIONS):
    """The package, the kernels that were translated, and how many parts were emitted."""
    said = []
    package = build_package(folder / "main.k", options, said.append)[1]
    translated = {stage.split()[1] for stage in said if stage.startswith("compiling")}
    return package, translated, sum(stage.startswith("generating") for stage in said)


def entries(folder):
    return sorted((folder / "cache/builds").iterdir())


PARTS = 3
"""Of a dispatch. `second` has one each in its forward program, its adjoint and its pullback."""
THIRD = "kernel third(y: mut f32[n]) for i in 0..n { y[i] = 1; }\n"
EDITS = [
    ("main.k", "a comment", "another", set(), 0),
    ("main.k", "Gathers", "Shifts", set(), 0),
    ("main.k", "const SHIFT", "\n\n\nconst SHIFT", set(), 0),
    ("main.k", "{ y[i] = twice", "{\n    y[i] = twice", set(), 0),
    ("main.k", "/// Shifts", THIRD + "/// Shifts", {"third"}, None),
    ("main.k", "x + x", "x + x + x", {"first"}, None),
    ("main.k", "SHIFT = 1", "SHIFT = 2", {"first"}, None),
    ("lib.k", "GAIN = 2.0", "GAIN = 3.0", {"second"}, 3 * PARTS),
    ("lib.k", "2 * x * GAIN", "x * GAIN", {"second"}, 2 * PARTS),
    ("main.k", "second(x: f32", "second(x: nograd f32", {"second"}, None),
    ("main.k", "kernel first", "@fast kernel first", {"first"}, None),
]


def test_each_edit_rebuilds_what_it_touches_and_gives_the_uncached_package(folder):
    package = built(folder)[0]
    assert built(folder) == (package, set(), 0)
    for name, old, new, kernels, parts in EDITS:
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))
        package, translated, emitted = built(folder)
        assert translated == kernels and (emitted > 0 if parts is None else emitted == parts), new
        assert package == built(folder, replace(OPTIONS, cache=False))[0], new


FLAGS = {
    "defines": {"SHIFT": "3"},
    "optimise": False,
    "fast_math": True,
    "reorder": True,
    "checked": False,
    "debug": True,
    "grad": False,
    "forward": True,
    "second": True,
    "kernels": ("first",),
    "wrt": ("x",),
    "widen": True,
    "pullbacks": False,
    "cpus": ("arm64",),
    "tuning": (Choice("cuda", "first", "unused"),),
    "features": frozenset({"x86-64-v3"}),
    "targets": ("vulkan",),
}


def test_each_flag_gives_the_uncached_package(folder):
    assert {field.name for field in fields(Options)} - set(FLAGS) == {"include", "processes", "cache"}
    options = replace(OPTIONS, targets=("cpu",))
    built(folder, options)
    for name, value in FLAGS.items():
        changed = replace(options, **{name: value})
        assert built(folder, changed)[0] == built(folder, replace(changed, cache=False))[0], name


def test_an_import_that_is_now_found_elsewhere_is_noticed(folder):
    (far := folder / "far").mkdir()
    (folder / "lib.k").rename(far / "lib.k")
    options = replace(OPTIONS, include=(str(far),))
    built(folder, options)
    (folder / "lib.k").write_text(LIBRARY.replace("2.0", "5.0"))
    assert built(folder, options)[1] == {"second"}


def test_a_fault_names_the_line_that_a_cached_kernel_has_moved_to(folder):
    for blank in (0, 7):
        (folder / "main.k").write_text("\n" * blank + MAIN)
        module = kcc.compile(folder / "main.k", device="cpu")
        with pytest.raises(IndexError, match=f"main.k:{5 + blank}:"):
            module.first(np.ones(2, np.float32), np.ones(2, np.float32))
    assert entries(folder)


def test_a_back_ends_error_names_its_line(folder):
    need("spirv-cross")
    for blank in (0, 3):
        (folder / "main.k").write_text("\n" * blank + "kernel k(x: mut f32[]) {\nx[] = f32(sqrt(f64(x[]))); }")
        with pytest.raises(CompileError, match=f"main.k:{2 + blank}:.*no f64"):
            built(folder, replace(OPTIONS, targets=("metal",)))


@pytest.mark.parametrize("name", ["compiler_identity", "tool_identity"])
def test_another_compiler_or_tool_builds_again(folder, monkeypatch, name):
    emitted = built(folder)[2]
    monkeypatch.setattr(tools, name, lambda *target: "another")
    assert built(folder)[2] == emitted > 0


def test_damaged_entries_are_made_again(folder):
    first = built(folder)
    files = entries(folder)
    sound = files[0].read_bytes()
    for number, file in enumerate(files):
        data = file.read_bytes()
        file.write_bytes([data[:-1], b"", data[:40] + bytes([data[40] ^ 1]) + data[41:], sound][number % 4])
    assert built(folder) == first
    assert built(folder)[1:] == (set(), 0)


def test_a_cache_that_cannot_be_written_is_no_error(folder, monkeypatch):
    expected = built(folder, replace(OPTIONS, cache=False))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        on_a_full_disk = built(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert on_a_full_disk == expected and entries(folder) == []
    monkeypatch.setenv("KCC_CACHE", str(folder / "main.k"))
    assert built(folder) == expected


def test_the_least_recently_used_go_when_it_is_full(folder, monkeypatch):
    monkeypatch.setenv("KCC_CACHE_MB", "1")
    cache, keys = Cache(True), [key_of(number) for number in range(5)]
    for age, key in enumerate(keys):
        cache.put(key, os.urandom(300_000))
        os.utime(cache.folder / key, (age, age))
    assert cache.get(keys[0])
    cache.trim()
    assert [cache.get(key) is not None for key in keys] == [True, False, False, True, True]


def test_builds_at_once_with_helpers_agree(folder):
    environment = os.environ | {"KCC_JOBS": "2", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "kcc", "grad", folder / "main.k", "-t", "cpu,cuda", "-o"]
    builds = [subprocess.Popen([*command, folder / f"{number}.kmod"], env=environment) for number in range(2)]
    assert [build.wait() for build in builds] == [0, 0]
    expected = built(folder, replace(OPTIONS, cpus=(), cache=False))[0]
    assert [(folder / f"{number}.kmod").read_bytes() for number in range(2)] == [expected] * 2


def test_the_command_shows_and_clears_only_its_own_files(folder):
    def kcc_command(*words):
        result = CliRunner().invoke(main, [str(word) for word in words])
        assert result.exit_code == 0, result.output
        return result.output

    kcc_command("build", folder / "main.k", "-t", "cuda", "--no-cache")
    kcc.compile(folder / "main.k", device="cpu", cache=False)
    assert not (folder / "cache").exists()
    kcc_command("build", folder / "main.k", "-t", "cuda")
    assert f"builds: {len(entries(folder))} entries" in kcc_command("cache")
    (notes := folder / "cache/builds/notes.txt").write_text("mine")
    assert ": 0 entries" in kcc_command("cache", "clear") and entries(folder) == [notes]


@pytest.mark.parametrize(
    ("sets", "images"), [("x86-64-v4", {"x86-64-v4", "x86-64-v3"}), ("x86-64-v2,arm64", {"x86-64-v2", "arm64"})]
)
def test_only_the_named_instruction_sets_are_built(folder, sets, images):
    assert CliRunner().invoke(main, ["build", str(folder / "main.k"), "-t", "cpu", "--cpu", sets]).exit_code == 0
    assert set(Package(folder / "main.kmod").files) == {f"cpu/{name}.bin" for name in images}


def test_a_native_build_runs_here(folder):
    assert CliRunner().invoke(main, ["build", str(folder / "main.k"), "-t", "cpu", "--cpu", "native"]).exit_code == 0
    module, y = kcc.load_module(folder / "main.kmod", "cpu"), np.zeros(2, np.float32)
    module.second(np.float32([1, 2]), y)
    assert y.tolist() == [2, 8]
    assert {name[4:-4] for name in module.manifest["files"]} <= processor_features()


def test_serialising_keeps_every_field(folder):
    for translated in pipeline.translate(folder / "main.k", replace(OPTIONS, second=True)).kernels:
        for program in translated.programs.values():
            text = serialise(program)[0]
            assert format_program(deserialise(text)) == format_program(program)
            assert serialise(deserialise(text))[0] == text
    kernel = translated.kernel
    flags = [field.name for field in fields(Kernel) if field.type == "bool"]
    assert len({serialise(replace(kernel, **{flag: not getattr(kernel, flag)}))[0] for flag in flags}) == len(flags)
