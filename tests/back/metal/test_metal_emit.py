"""What the Metal back end writes, and what it refuses."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kcc import direct, pipeline
from kcc.back import metal as backend
from kcc.back.metal.emitter import MetalEmitter
from kcc.diagnostics import CompileError
from kcc.options import Options
from kcc_runtime.errors import Error
from metal_double import compiler
from needs import need

ROOT = Path(__file__).parents[3]
PROGRAMS = [*sorted(ROOT.glob("tests/cases/*.k")), ROOT / "bench/workloads.k"]
SAXPY = "kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) for i in 0..n { y[i] += a * x[i]; }"


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
@pytest.mark.sampled(3)
def test_every_file_passes_the_address_space_check(msl, path):
    need("clang")
    files = msl(path, grad=True)
    assert files
    compiler.check(*files.values())


def test_the_spirv_behind_the_msl_is_valid(msl, monkeypatch):
    validator, translate, modules = need("spirv-val"), backend.cross.translate, []
    monkeypatch.setattr(backend.cross, "translate", lambda spirv: modules.append(spirv) or translate(spirv))
    msl(
        """kernel k(x: f32[n], total: mut f32[], hits: mut u8[4]) for i in 0..n, t in threads(8) {
            shared top: i32[1];
            atomic_max(top[0], clz(t));
            barrier();
            total[] += sqrt(x[i]);
            hits[t % 4] += u8(top[0]);
        }"""
    )
    assert len(modules) == 2
    for spirv in modules:
        subprocess.run([validator, "--target-env", "vulkan1.2", "-"], input=spirv, check=True)


def test_the_block_has_the_manifest_s_offsets():
    need("spirv-cross")
    need("clang")
    built = pipeline.build(direct.source_of(SAXPY), Options(targets=("metal",), grad=True))
    steps = [step for program in built.manifest["kernels"][0]["programs"].values() for step in program["steps"]]
    dispatches = [step for step in steps if step["kind"] == "dispatch"]
    assert len(dispatches) >= 2
    for step in dispatches:
        claims = [f"sizeof(Arguments) == {step['block']['size']}"]
        for field in step["block"]["fields"]:
            member = f"at{field['offset']}"
            claims.append(f"__builtin_offsetof(Arguments, {member}) == {field['offset']}")
            claims.append(f"sizeof(Arguments::{member}) == {field['size']}")
        for variant in step["code"]["metal"]:
            compiler.check(built.files[variant["file"]].decode() + "".join(f"static_assert({c});" for c in claims))


def test_a_block_past_the_inline_limit_is_passed_by_address(load, monkeypatch):
    monkeypatch.setattr(MetalEmitter, "inline_limit", 16)
    module, y = load(SAXPY), np.ones(3, np.float32)
    module.saxpy(2.0, np.arange(3, dtype=np.float32), y)
    assert module.manifest["kernels"][0]["programs"]["forward"]["steps"][0]["code"]["metal"][0]["passing"] == "address"
    assert y.tolist() == [1, 3, 5]


@pytest.mark.parametrize(
    ("parameter", "statement", "lack"),
    [
        ("x: mut f64[n]", "x[i] = 1;", "f64"),
        ("x: mut f32[n]", "x[i] = f32(sqrt(f64(x[i])));", "f64"),
        ("a: f64, x: mut f32[n]", "x[i] = f32(a);", "f64"),
        ("x: mut i64[n]", "atomic_max(x[i / 2], 3);", "64-bit atomics"),
        ("x: mut u64[n]", "x[0] += 1;", "64-bit atomics"),
        ("x: mut i64[n]", "shared s: i64[1]; atomic_add(s[0], 1); barrier(); x[i] = s[0];", "64-bit atomics"),
    ],
)
def test_what_metal_lacks_is_an_error_on_its_line(msl, parameter, statement, lack):
    threads = ", t in threads(4)" * ("shared" in statement)
    with pytest.raises(CompileError, match=f"metal target has no {lack}") as caught:
        msl(f"kernel k({parameter}) for i in 0..n{threads} {{\n\n{statement}\n}}")
    assert [diagnostic.position.line for diagnostic in caught.value.diagnostics] == [3]


def test_every_kernel_that_metal_cannot_have_is_reported(msl):
    with pytest.raises(CompileError) as caught:
        msl("kernel a(x: mut f64[]) { x[] = 1; }\nkernel b(x: mut f64[]) { x[] = 2; }")
    assert [diagnostic.position.line for diagnostic in caught.value.diagnostics] == [1, 2]


def test_no_name_or_text_of_the_user_s_reaches_the_code(msl):
    need("clang")
    files = msl(
        """/// */ #error marker
        kernel kcc_sqrt(device: f32, thread: mut f32[float], größe: i32) for metal in 0..float, t in threads(2) {
            shared threadgroup: f32[2];
            var marker: f32[4];
            marker[größe] = sqrt(device);
            assert(device > 0, "marker\\n#error");
            threadgroup[t] = marker[t];
            barrier();
            thread[metal] += threadgroup[1 - t];
        }
        kernel main(x: mut f32[]) { x[] = 1; }
        kernel größe__x(x: mut f32[]) { x[] = 2; }
        """
    )
    compiler.check(*files.values())
    for name, text in files.items():
        assert text.isascii()
        assert "marker" not in text
        assert re.fullmatch(r"metal/k\d+(_[A-Za-z0-9]+)+\.metal", name)


def test_only_a_fast_kernel_uses_the_hardware_s_approximations(msl):
    source = "kernel k(x: mut f32[n]) for i in 0..n { x[i] = max(sin(x[i]), rsqrt(x[i])); }"
    exact, fast = ("".join(msl(mark + source).values()) for mark in ("", "@fast "))
    assert "fast::" not in exact
    assert "precise::rsqrt" in exact
    assert "fast::sin" in fast


def nested_loops(depth):
    loops = "".join(f"for j in 0..m {{ s += x[j] * s + {k};\n" for k in range(depth))
    return f"kernel k(x: f32[m], y: mut f32[]) {{ var s = 0.0;\n{loops}{'}' * depth} y[] = s; }}"


def test_nesting_that_metal_s_compiler_would_refuse_is_an_error_on_its_line(msl):
    need("clang")
    compiler.check(*msl(nested_loops(124), optimise=False, checked=False).values())
    with pytest.raises(CompileError, match="only 250 deep") as caught:
        msl(nested_loops(130), optimise=False, checked=False)
    assert 125 <= caught.value.diagnostics[0].position.line <= 127


def test_the_listing_has_every_dispatch():
    need("spirv-cross")
    options = Options(targets=("metal",), grad=True)
    jobs = pipeline.jobs(pipeline.translate(direct.source_of(SAXPY), options), options)
    assert len(jobs) == 2
    assert re.findall(r"kernel void (\w+)_dense", backend.listing(jobs, options)) == [job.symbol for job in jobs]


def test_the_output_does_not_depend_on_the_hash_seed(msl):
    path = ROOT / "tests/cases/atomic_max_gradient.k"
    script = (
        "import sys, pathlib, kcc.pipeline as p, kcc.options as o;"
        "files = p.build(pathlib.Path(sys.argv[1]), o.Options(targets=('metal',), grad=True)).files;"
        "sys.stdout.buffer.write(b''.join(files.values()))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'runtime'}"}
    other = subprocess.run([sys.executable, "-c", script, path], env=environment, capture_output=True, check=True)
    assert other.stdout.decode() == "".join(msl(path, grad=True).values())


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "apt install spirv-cross"),
        ("#!/bin/sh\necho 'it broke' >&2; exit 3", "status 3: it broke"),
        ("#!/bin/sh\necho 'something else'", "did not give usable MSL"),
        ("not a program", "cannot be run"),
    ],
)
def test_a_missing_or_broken_spirv_cross_is_an_error(tmp_path, monkeypatch, script, message):
    if script:
        (tmp_path / "spirv-cross").write_text(script)
        (tmp_path / "spirv-cross").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert backend.available() == bool(script)
    with pytest.raises(Error, match=message):
        pipeline.build(direct.source_of(SAXPY), Options(targets=("metal",)))
