"""`kcc tune`, and the file that it leaves for builds."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import kcc
from kcc import tune
from kcc.cli import main

SOURCE = """
kernel product(a: f32[m, k], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += a[i, p] * b[p, j]; }
    c[i, j] = total;
}
kernel rows(x: f32[m, n], y: mut f32[m]) for i in 0..m {
    for j in 0..n { y[i] += x[i, j]; }
}
"""
CHOICE = "cuda product: plain tile=32x64x16 warps=2 stages=2\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.k").write_text(SOURCE)
    return lambda *words: CliRunner().invoke(main, words, catch_exceptions=False)


def group_sizes(run, *words):
    manifest = json.loads(run("build", "a.k", "-t", "cuda", "--emit", "manifest", *words).stdout)
    variants = manifest["kernels"][0]["programs"]["forward"]["steps"][0]["code"]["cuda"]
    return [each["group_size"] for each in variants if each["layout"] == "dense"]


def test_a_build_reads_the_file_beside_the_source_or_the_one_that_it_is_given(run, tmp_path):
    assert group_sizes(run) == [256, 128, 64]
    (tmp_path / "other.tune").write_text(CHOICE.replace("warps=2", "warps=4"))
    (tmp_path / "a.tune").write_bytes(f"\ufeff// Mine\r\n\r\n{CHOICE}cuda gone: anything".encode())
    assert (group_sizes(run), group_sizes(run, "--tuning", "other.tune")) == ([64], [128])
    run("build", "a.k", "-t", "cuda", "--depfile", "a.d")
    assert "a.tune" in (tmp_path / "a.d").read_text()


def test_the_cache_notices_a_new_choice(run, tmp_path, monkeypatch):
    monkeypatch.delenv("KCC_NO_CACHE")
    monkeypatch.setenv("KCC_CACHE", str(tmp_path / "cache"))
    packages = []
    for text in ("", CHOICE, ""):
        (tmp_path / "a.tune").write_text(text)
        run("build", "a.k", "-t", "cuda")
        packages.append((tmp_path / "a.kmod").read_bytes())
    assert packages[0] == packages[2] != packages[1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (b"\ncuda product", "a.tune:2:1: error: this is not a choice"),
        (b"tpu product: plain", "a.tune:1:1: error"),
        (b"cuda product: plain tile=7x7x7 warps=2 stages=2", "run `kcc tune` again"),
        (b"\xff\xfe\x00", "cannot read"),
    ],
)
def test_a_wrong_file(run, tmp_path, text, complaint):
    (tmp_path / "a.tune").write_bytes(text)
    result = run("build", "a.k", "-t", "cuda")
    assert result.exit_code == 1 and complaint in result.stderr


def test_a_cpu_has_nothing_to_tune(run):
    result = run("tune", "a.k", "rows", "m=4", "n=4", "--device", "cpu")
    assert result.exit_code == 1 and "only a GPU" in result.stderr


def test_tuning_saves_a_choice_that_gives_the_same_answers(run, tmp_path, device, monkeypatch):
    if device.target not in ("cuda", "vulkan"):
        pytest.skip("the CPU has no schedules, and the Metal double no clock")
    monkeypatch.setattr(tune, "_WORTHWHILE", np.inf)  # so the test does not depend on which is faster
    (tmp_path / "a.tune").write_text(CHOICE)
    result = run("tune", "a.k", "rows", "m=40", "n=300", "--device", device.name)
    assert result.exit_code == 0, result.output
    saved = (tmp_path / "a.tune").read_text()
    assert CHOICE in saved and f"\n{device.target} rows: " in saved
    x, y = np.arange(35, dtype=np.float32).reshape(5, 7), np.zeros(5, np.float32)
    kcc.compile("a.k", device=device).rows(x, y)
    assert y.tolist() == x.sum(1).tolist()
