"""What `kcc explain` tells a user, and at which lines."""

import json

import pytest
from click.testing import CliRunner

from kcc.cli import main

SOURCE = """\
kernel fit(w: f32[d], x: nograd f32[n], loss: mut f32[]) for i in 0..n {
    var value = 0.0;
    for j in 0..d { value = sin(value) * x[i] + w[j]; }
    loss[] += value * value;
}
kernel total(x: f32[n], y: mut f32[]) {
    var sum = 0.0;
    for j in 0..n { sum += x[j]; }
    y[] = sum;
}
@nograd kernel tickets(next: mut i32[], mine: mut i32[n]) for i in 0..n {
    mine[i] = atomic_add(next[], 1);
}
"""


@pytest.fixture
def explain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, source=SOURCE):
        (tmp_path / "a.k").write_text(source)
        result = CliRunner().invoke(main, ["explain", "a.k", *words], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.output) if "--json" in words else result.output

    return run


def test_it_says_what_lanes_follow_how_adds_are_reduced_and_what_is_recomputed(explain):
    forward, adjoint = explain("--kernel", "fit").split("fit, adjoint")
    assert "a.k:1: lanes follow `i`" in forward
    assert "a.k:4: the adds to `loss` are kept in a register" in forward
    assert "a.k:3: the adds to the gradient of `w` are combined across each subgroup" in adjoint
    assert any("a.k:3:" in line and "checkpoints" in line for line in adjoint.splitlines())


@pytest.mark.parametrize("target", ["cuda", "vulkan", "metal", "cpu"])
def test_an_atomic_that_cannot_be_reduced_is_called_slow_on_every_target(explain, target):
    (remark, *_) = (each for each in explain("--json", "-t", target, "--kernel", "tickets") if each["slow"])
    assert (remark["kernel"], remark["program"], remark["file"], remark["line"]) == ("tickets", "forward", "a.k", 12)
    assert "old value" in remark["message"]
    assert remark["hint"]


def test_following_the_hint_for_an_ordered_sum_ends_it(explain):
    def hints(source):
        remarks = explain("--json", "--no-grad", "--kernel", "total", source=source)
        return [(each["line"], each["hint"]) for each in remarks if "@reorder" in (each["hint"] or "")]

    assert {line for line, _ in hints(SOURCE)} == {8}
    assert not hints(SOURCE.replace("kernel total", "@reorder kernel total"))


def test_naming_a_program_explains_the_kernels_that_it_launches(explain):
    source = SOURCE + "program twice(x: f32[n], y: mut f32[]) { total(x, y); total(x, y); }"
    for flags, kinds in [((), {"forward", "adjoint"}), (("--no-grad",), {"forward"})]:
        found = explain("--kernel", "twice", "--json", *flags, source=source)
        assert {(each["kernel"], each["program"]) for each in found} == {("total", kind) for kind in kinds}


def test_the_compilers_own_passes_get_no_hints(explain):
    source = """@reorder kernel layer(a: f32[m, k], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
        var sum = 0.0;
        for l in 0..k { sum += a[i, l] * b[l, j]; }
        c[i, j] = tanh(sum);
    }"""
    joins = [each for each in explain("--json", "--no-grad", source=source) if each["dispatch"] == "layer_join"]
    assert joins and not any(each["slow"] for each in joins)
