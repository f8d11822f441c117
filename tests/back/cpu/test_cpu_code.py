"""What CPU code promises beyond its answers: the image, the calling convention, and the memory that it leaves alone."""

import ctypes
import os
import platform
import struct
import subprocess
import sys
import threading

import numpy as np
import pytest

import kcc
from back.cpu.compare import LANES
from back.cpu.fences import fenced
from kcc import pipeline
from kcc.back.cpu import polling
from kcc.back.cpu.isa import ISAS
from kcc.back.cpu.link import link
from kcc.back.llvm.text import Function, Module
from kcc.back.llvm.toolchain import Compilation
from kcc.diagnostics import Source
from kcc.options import Options
from kcc_runtime.drivers.cpu.image import Image

SCATTER = """
kernel scatter(at: i32[m], v: vec3[m], sums: mut vec3[n], counts: mut i64[n], near: mut f64[k]) for i in 0..m {
    sums[at[i]] += v[i];
    if v[i].x > 0 { counts[at[i]] += 1; }
    near[i - 1] += f64(v[i].y);
    near[i + 1] -= f64(v[i].z);
    for j in 0..k % 3 { near[j] += 1; }
}"""


def built(text, **options):
    return pipeline.build(Source("a.k", "a.k", text), Options(("cpu",), **options))


def variants(package):
    return package.manifest["kernels"][0]["programs"]["forward"]["steps"][0]["code"]["cpu"]


def test_a_package_has_every_instruction_set_best_first():
    package = built(SCATTER)
    assert [(*each["features"], each["layout"]) for each in variants(package)] == [
        ("x86-64-v4", "dense"),
        ("x86-64-v3", "dense"),
        ("x86-64-v3", "strided"),
        ("x86-64-v2", "strided"),
        ("arm64", "dense"),
        ("arm64", "strided"),
    ]
    for each in variants(package):
        assert each["entry"].encode() + b"\0" in package.files[each["file"]]


def test_one_device_gets_only_what_it_would_pick():
    chosen = variants(built(SCATTER, features=frozenset({"x86-64-v2", "x86-64-v3", "x86-64-v4"})))
    assert [(*each["features"], each["layout"]) for each in chosen] == [
        ("x86-64-v4", "dense"),
        ("x86-64-v3", "strided"),
    ]


def test_avx512_code_links():
    package = pipeline.build(LANES, Options(("cpu",), features=frozenset({"x86-64-v4"})))
    assert package.files["cpu/x86-64-v4.bin"].startswith(b"KCCI")


def test_the_linker_refuses_an_outside_symbol():
    text = "declare float @sinf(float)\ndefine float @f(float %x) {\n%y = call float @sinf(float %x)\nret float %y\n}"
    with pytest.raises(AssertionError, match="sinf"):
        link([Compilation(text, ISAS[1].target).object()])


def test_the_bytes_do_not_depend_on_the_hash_seed(tmp_path):
    (tmp_path / "a.k").write_text(SCATTER)
    script = "import sys, pathlib, kcc.pipeline as p; o = p.Options(('cpu', 'cuda'), features=frozenset({'arm64'}))\n"
    script += "sys.stdout.buffer.write(p.build(pathlib.Path('a.k'), o).package)"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second


def test_a_damaged_image_is_an_error():
    for contents in (
        b"",
        b"KCCX" + bytes(60),
        b"KCCI\xff\xff\xff\x7f123",
        struct.pack("<4sIII4x", b"KCCI", 1, 16, 999),
    ):
        with pytest.raises(kcc.Error, match="damaged"):
            Image(contents)


@pytest.fixture(scope="module")
def scatter():
    return kcc.compile(SCATTER, device="cpu").scatter


@pytest.mark.parametrize("step", [1, -1], ids=["dense", "strided"])
@pytest.mark.parametrize("pattern", ["hot", "rising", "falling", "thin", "two ends"])
def test_private_windows_lose_no_add(tasks, scatter, pattern, step):
    random, m, n = np.random.default_rng(0), 300_001, 1_500_000
    rising = np.arange(m) * 5 % n + random.integers(0, 3, m)
    at = {
        "hot": random.integers(0, 50, m),
        "rising": rising % n,
        "falling": -1 - rising % n,
        "thin": random.integers(0, n, m),
        "two ends": np.where(np.arange(m) // 64 % 2, rising // 50, n - 1 - rising // 50),
    }[pattern].astype(np.int32)
    v = random.integers(-4, 5, (m, 3)).astype(np.float32)
    sums, counts, near = np.ones((n, 3), np.float32)[::step], np.zeros(n, np.int64)[::step], np.zeros(m + 1)[::step]
    scatter(at, v, sums, counts, near)
    np.testing.assert_array_equal(sums.T, [1 + np.bincount(at % n, column, n) for column in v.T])
    np.testing.assert_array_equal(counts, np.bincount(at % n, v[:, 0] > 0, n))
    expected = np.roll(np.append(v[:, 1], 0), -1) - np.append(0, v[:, 2])
    expected[: (m + 1) % 3] += m
    np.testing.assert_array_equal(near, expected)


@pytest.mark.parametrize("offset", range(4))
def test_a_walk_along_lists_is_scalar_and_its_window_spares_the_neighbours(tasks, offset):
    text = """kernel lists(start: i32[n], at: i32[m], v: f32[m], sums: mut f32[k]) for i in 0..n - 1 {
        for j in start[i]..start[i + 1] { sums[at[j]] += v[j]; }
    }"""
    assert {variant["group_points"] for variant in variants(built(text))} == {1}
    random = np.random.default_rng(offset)
    start = np.cumsum(random.integers(0, 9, 2000), dtype=np.int32)
    at, v = random.integers(0, 1001, start[-1], np.int32), random.integers(1, 5, start[-1]).astype(np.float32)
    whole = np.full(1010, -0.0, np.float32)
    expected = whole.copy()
    np.add.at(expected[offset:], at[start[0] :], v[start[0] :])
    kcc.compile(text, device="cpu").lists(start, at, v, whole[offset : offset + 1001])
    assert whole.tobytes() == expected.tobytes()


def test_any_ranges_that_tile_a_box_run_each_point_once(tasks):
    source = """kernel k(y: mut i32[a, b, c, 3]) for i in 0..a, j in 0..b, k in 0..c, l in 0..3 {
        y[i, j, k, l] = y[i, j, k, l] * 2 + ((i * b + j) * c + k) * 3 + l;
    }"""
    module = kcc.compile(source, device="cpu")
    for shape in ((1, 1, 1, 3), (3, 2, 19, 3), (5, 7, 1, 3)):
        y = np.ones(shape, np.int32)
        module.k(y)
        assert y.ravel().tolist() == list(range(2, 2 + y.size))


def test_idle_lanes_and_wide_loads_stay_inside_their_arrays():
    source = """kernel k(x: f32[n], v: vec3[n], small: u8[n], y: mut f32[n], w: mut vec3[n]) for i in 0..n {
        y[n - 1 - i] = x[i] + v[i].x + v[i].z + f32(small[i]) + (i > 0 ? x[i - 1] : 0) + (i < 0 ? x[n] : 0);
        w[i] = v[i];
    }"""
    module = kcc.compile(source, device="cpu", unchecked=True)
    for n in (1, 7, 16, 35):
        for at_end in (False, True):
            x, y, v, w = (fenced(shape, np.float32, at_end) for shape in (n, n, (n, 3), (n, 3)))
            x[:], v[:] = 1, 2
            module.k(x, v, fenced(n, np.uint8, at_end), y, w)
            assert y.tolist() == [6] * (n - 1) + [5]
            assert (w == 2).all()


def test_sixteen_million_terms_sum_accurately():
    module = kcc.compile("kernel k(n: i32, s: mut f32[]) for i in 0..n { s[] += 0.1 * f32(i % 4); }", device="cpu")
    total = np.zeros((), np.float32)
    module.k(1 << 24, total)
    assert total == pytest.approx(0.15 * (1 << 24), rel=1e-5)


def test_big_local_arrays_need_no_stack():
    source = """kernel k(step: i32, y: mut i32[n]) for i in 0..n {
        var cells: i32[60000];
        for j in 0..60000 step 997 { cells[(j * step) % 60000] = i + j; }
        y[i] = cells[997 * step];
    }"""
    module, y = kcc.compile(source, device="cpu"), np.zeros(21, np.int32)
    earlier = threading.stack_size(1 << 18)
    try:
        thread = threading.Thread(target=module.k, args=(7, y))
        thread.start()
    finally:
        threading.stack_size(earlier)
    thread.join()
    assert y.tolist() == list(range(997, 997 + 21))


@pytest.mark.skipif(sys.platform != "linux", reason="the constants are glibc's")
def test_the_callers_rounding_mode_neither_matters_nor_changes():
    libm = ctypes.CDLL("libm.so.6")
    upward, every_flag = (0x400000, 0x1F) if platform.machine() == "aarch64" else (0x800, 0x3D)
    module = kcc.compile("kernel k(y: mut f32[n]) for i in 0..n { y[i] = y[i] + 1e-10 + 0 / y[i]; }", device="cpu")
    y = np.array([1, 0] * 10, np.float32)
    module.k(y.copy())
    libm.fesetround(upward)
    try:
        libm.feclearexcept(every_flag)
        module.k(y)
        invalid, rounding = libm.fetestexcept(1), libm.fegetround()
    finally:
        libm.fesetround(0)
    assert (invalid, rounding) == (0, upward)
    np.testing.assert_array_equal(y, [1, np.nan] * 10)


@pytest.mark.parametrize("name", ["x86-64-v3", "x86-64-v4"])
def test_asking_whether_to_stop_keeps_whole_vectors(name):
    isa, f = next(isa for isa in ISAS if isa.name == name), Function(Module())
    answer = f.cast("zext", polling.asks_to_stop(f, isa, polling.POLL), "i32")
    f.module.definitions["asks"] = f.define(f"i32 @asks({polling.POLL})", answer)
    helper = Compilation(str(f.module), isa.target).assembly().partition("stops:")[2].partition(".Lfunc_end")[0]
    assert "%ymm15" in helper and "vzeroupper" not in helper
