"""The PTX: that `ptxas` takes all of it, and that it has the instructions which the target promises."""

import re
import subprocess

import numpy as np
import pytest

import kcc
from back.cpu.compare import KERNELS, LANES, check
from case_files import CASES, ROOT, read_case
from kcc import pipeline
from kcc.diagnostics import CompileError, Source
from kcc.options import Options
from needs import need

EVERY_ATOMIC = """
kernel ints<T: u8 | i16 | i32 | u32 | i64 | u64>(x: T[n], y: mut T[8], old: mut T[n]) for i in 0..n, t in threads(33) {
    shared near: T[4];
    atomic_add(y[0], x[i]); atomic_min(y[1], x[i]); atomic_max(y[2], x[i]);
    atomic_and(y[3], x[i]); atomic_or(y[4], x[i]); atomic_xor(y[5], x[i]);
    old[i] = atomic_min(y[t % 8], x[i]) + atomic_exchange(y[6], x[i]) + atomic_cas(y[7], 1, x[i])
        + atomic_max(near[t % 4], x[i]) + atomic_xor(near[0], x[i]) + group_scan(x[i]);
}
kernel floats<T: f16 | bf16 | f32 | f64>(x: T[n], y: mut T[8], old: mut T[n]) for i in 0..n, t in threads(1024) {
    shared near: T[4];
    atomic_add(y[0], x[i]); atomic_min(y[1], x[i]);
    old[i] = atomic_add(y[t % 8], x[i]) + atomic_exchange(y[6], x[i]) + atomic_cas(y[7], 1, x[i])
        + atomic_add(near[t % 4], x[i]) + group_min(x[i]);
}"""


def build(source, **options):
    source = Source("a.k", "a.k", source) if isinstance(source, str) else source
    return pipeline.build(source, Options(("cuda",), **options))


def dense(source, **options):
    """The PTX of the first kernel."""
    return next(iter(build(source, **options).files.values())).decode()


def variant(package):
    return package.manifest["kernels"][0]["programs"]["forward"]["steps"][0]["code"]["cuda"][0]


def assemble(files, folder, architecture="sm_90"):
    """All in one module, since `ptxas` is slow to start. Returns what it says of each entry."""
    texts = [ptx.decode().replace("dynamic", f"dynamic{number}") for number, ptx in enumerate(files.values())]
    head, _, _ = texts[0].partition(".address_size 64")
    (folder / "all.ptx").write_text(
        head + ".address_size 64" + "".join(t.partition(".address_size 64")[2] for t in texts)
    )
    command = [need("ptxas"), "-v", f"-arch={architecture}", "all.ptx", "-o", "all.cubin"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    reports = dict(re.findall(r"Function properties for (\w+)\n(.*)", done.stderr))
    assert len(reports) == len(files)
    return reports


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
@pytest.mark.sampled(3)
def test_ptxas_takes_the_cases(path, tmp_path):
    assemble(build(path, grad=bool(read_case(path).grads)).files, tmp_path)


def test_ptxas_takes_the_workloads_and_keeps_the_forward_ones_in_registers(tmp_path):
    reports = assemble(build(ROOT / "bench" / "workloads.k", grad=True).files, tmp_path)
    usual = {entry.partition("_dense")[0]: report for entry, report in sorted(reports.items()) if "_dense" in entry}
    forward = [report for name, report in usual.items() if "adjoint" not in name and "pullback" not in name]
    assert len(forward) == 7 and all(" 0 bytes stack frame" in report for report in forward)


@pytest.mark.parametrize("source", [LANES, EVERY_ATOMIC], ids=["lanes", "atomics"])
def test_the_oldest_architecture_takes_groups_and_atomics(source, tmp_path):
    assemble(build(source, optimise=False).files, tmp_path, "sm_75")


def test_an_unused_atomic_is_a_reduction():
    """LLVM alone would write `atom`, and wait for the old value."""
    unused = dense("kernel k(at: i32[n], y: mut f32[m]) for i in 0..n { y[at[i]] += 1; }", checked=False)
    assert "red.relaxed.gpu.global.add.f32" in unused and "atom.global" not in unused and "atom.relaxed" not in unused
    used = dense("kernel k(y: mut f32[m], z: mut f32[n]) for i in 0..n { z[i] = atomic_add(y[0], 1); }", checked=False)
    assert re.search(r"atom\.(relaxed\.gpu\.)?global\.add\.f32", used) and ".cas." not in used


def test_arithmetic_is_ieee_and_cannot_be_fused_later():
    ptx = dense(
        "kernel k(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = sqrt(x[i] * y[i]) / (x[i] + 3) - rsqrt(x[i]); }"
    )
    assert ".version 6.4\n.target sm_75\n" in ptx
    assert set(re.findall(r"(\S+)\.f32\s", ptx)) == {"mul.rn", "sqrt.rn", "add.rn", "div.rn", "sub.rn", "rsqrt.approx"}


def test_only_an_array_that_is_never_written_is_read_through_the_constant_cache():
    ptx = dense("kernel k(x: i32[1], y: mut i64[1]) { y[0] = y[0] * i64(x[0]); }")
    assert sorted(re.findall(r"ld\.global(\.nc)?\.\w(\d+)", ptx)) == [("", "64"), (".nc", "32")]


def test_a_fast_kernel_uses_the_approximate_instructions(tmp_path):
    body = "y[i] = sin(x[i]) + cos(x[i]) + exp(x[i]) + log(x[i]) / sqrt(x[i]);"
    files = build(f"@fast kernel k(x: f32[n], y: mut f32[n]) for i in 0..n {{ {body} }}").files
    assemble(files, tmp_path, "sm_75")
    for ptx in files.values():
        assert set(re.findall(rb"(\w+)\.(?:approx|full)", ptx)) == {b"sin", b"cos", b"ex2", b"lg2", b"sqrt", b"div"}


@pytest.mark.parametrize(("count", "passing"), [(200, "inline"), (300, "address")])
def test_a_large_block_is_read_in_place(count, passing, tmp_path):
    parameters, total = ", ".join(f"x{k}: f32[1]" for k in range(count)), " + ".join(f"x{k}[0]" for k in range(count))
    package = build(f"kernel k({parameters}, y: mut f32[]) {{ y[] = {total}; }}")
    assert variant(package)["passing"] == passing
    assert all(" 0 bytes stack frame" in report for report in assemble(package.files, tmp_path).values())


LARGE_TILE = """kernel k(x: f32[n], y: mut f32[n]) for r in 0..1, t in threads(64) {
    shared tile: f32[12288];
    tile[t * 192] = x[t];
    barrier();
    y[t] = tile[(63 - t) * 192] + group_sum(x[t]);
}"""


def test_shared_memory_past_the_static_limit_is_dynamic(tmp_path):
    package = build(LARGE_TILE)
    assert variant(package)["workspace"] == 48 << 10
    assemble(package.files, tmp_path)


def test_too_much_local_memory_is_a_located_error():
    source = (
        "kernel k(at: i32[2], y: mut u8[]) {\n    var big: u8[200000];\n    big[at[0]] = 1;\n    y[] = big[at[1]];\n}"
    )
    with pytest.raises(CompileError, match=r"a\.k:1:\d+: error: `k` needs 800,000 bytes of local arrays"):
        build(source)


@pytest.fixture(scope="module")
def gpu():
    try:
        return kcc.get_device("cuda")
    except kcc.Error as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("optimise", [True, False], ids=["optimised", "plain"])
def test_a_gpu_agrees_with_the_interpreter(gpu, optimise):
    module = kcc.compile(LANES, device=gpu, optimise=optimise)
    for name in KERNELS:
        check(module, name, 2, "dense")
        check(module, name, 1, "gaps")


def test_a_gpu_runs_dynamic_shared_memory(gpu):
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    kcc.compile(LARGE_TILE, device=gpu).k(x, y)
    np.testing.assert_array_equal(y, x[::-1] + x.sum())


def test_a_group_scheduled_by_hand_gets_registers_and_keeps_its_loads_before_the_barrier():
    source = """kernel k(x: vec<f32, {}>[n, 128], y: mut f32[n, 128]) for i in 0..n, t in threads(128) {{
        let early = x[i, t];
        let total = group_sum(t);
        y[i, t] = sum(early) * f32(total);
    }}"""
    few, many = dense(source.format(4)), dense(source.format(32))
    assert "ld.global.nc" in few and ".minnctapersm" not in few
    assert "ld.global.nc" not in many and ".minnctapersm 4" in many
    assert many.rindex("ld.global") < many.index("bar.sync")
