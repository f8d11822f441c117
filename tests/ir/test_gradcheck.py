"""Gradcheck passes what is right, fails what is wrong, and says so when it cannot tell."""

import numpy as np
import pytest
from click.testing import CliRunner

from case_files import ROOT
from kcc import Error
from kcc.cli.arguments import read_values
from kcc.cli.gradcheck import gradcheck as command
from kcc.diagnostics import Source
from kcc.gradcheck import gradcheck, rehearsal
from kcc.gradcheck.differences import judge
from kcc.options import Options

EACH = "kernel k(x: f32[n], y: mut f32[n]) for i in 0..n"


def check(text, **given):
    return gradcheck(Source("k.k", "k.k", text), Options(optimise=False), given)


def with_rule(rule):
    return f"""fn f(x: f32) -> f32 {{ return x * x * x; }}
    @adjoint(f) fn f_back(x: f32, g: f32) -> f32 {{ return {rule}; }}
    {EACH} {{ y[i] = f(x[i]); }}"""


def test_the_workloads_pass():
    results = gradcheck(ROOT / "bench" / "workloads.k")
    assert [result.status for result in results] == ["passed"] * 7, "\n".join(map(str, results))


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("3 * x * x * g", "passed"),
        ("3.001 * x * x * g", "failed"),
        ("3 * x * abs(x) * g", "failed"),
        ("3 * x * x", "failed"),
        ("0 * g", "failed"),
        ("NAN", "failed"),
    ],
)
def test_a_custom_adjoint(rule, status):
    (result,) = check(with_rule(rule))
    assert result.status == status, result


def test_the_one_wrong_cell_of_a_large_array_is_named():
    x = np.linspace(1, 2, 5000, dtype=np.float32)
    x[3217] = -1
    (result,) = check(with_rule("3 * x * abs(x) * g"), x=x)
    assert (result.status, result.worst.argument, result.worst.index) == ("failed", "x", (3217,))
    assert result.worst.adjoint == pytest.approx(-result.worst.difference)
    assert "x[3217]" in str(result)


def test_arguments_of_every_kind_are_made_up():
    results = check("""
    struct Body { tag: u8, pos: vec2, mass: f16 }
    bundle Inner { w: f32[m], scale: f32 }
    bundle Scene { bodies: Body[n], inner: Inner, frozen: nograd f32[n] }
    kernel bundles(s: mut Scene, first: Body) for i in 0..s.n {
        s.bodies[i].pos *= f32(s.bodies[i].mass) * s.inner.w[i % s.inner.m] * s.inner.scale + first.pos * s.frozen[i];
    }
    kernel generic<T: f32 | f16>(x: indexed T[h, w], y: mut indexed T[h]) for i in 0..h { y[i] *= x[i, 0] * x[i, -1]; }
    kernel rows(start: i32[n + 1], column: i32[m], x: f32[n], y: mut f32[n]) for i in 0..n {
        for j in start[i]..start[i + 1] { y[i] += log(x[column[j]] - 1); }
    }
    kernel scatter(to: i32[n], x: f32[n], y: mut f32[n]) for i in 0..n { y[to[i]] = x[i] * x[i]; }
    kernel climb(parent: i32[n], x: f32[n], y: mut f32[n]) for i in 0..n {
        var at = i;
        while at >= 0 { y[i] *= x[at]; at = parent[at]; }
    }""")
    assert [result.status for result in results] == ["passed"] * 5, "\n".join(map(str, results))


@pytest.mark.parametrize(
    ("text", "given", "status", "note"),
    [
        (EACH + "{ y[i] = clamp(x[i], 0, 1) + floor(x[i]); }", {"x": [0, 0.5, 1]}, "passed", "2 cells were left out"),
        (EACH + "{ y[i] = x[i] * detach(x[i]); }", {}, "inconclusive", "detach"),
        (EACH + "{ y[i] = sqrt(-1 - abs(x[i])); }", {}, "inconclusive", "NaN"),
        (EACH + "{ y[i] = x[i + n]; }", {}, "inconclusive", "out of range"),
        (EACH + "{ y[i] += 1; }", {}, "passed", "nothing depends on x"),
        (EACH + "{ var v = fract(x[i]); for _ in 0..200 { v *= 3.9 * (1 - v); } y[i] = v; }", {}, None, "left out"),
        ("@nograd " + EACH + "{ y[i] = x[i]; }", {}, "skipped", "@nograd"),
        ("kernel k(y: mut i32[]) { y[] = 1; }", {}, "skipped", "no differentiated float"),
    ],
)
def test_it_does_not_cry_wolf(text, given, status, note):
    (result,) = check(text, **given)
    assert result.status in ([status] if status else ["passed", "inconclusive"]), result
    assert note in str(result)


def test_integers_that_each_need_their_own_style():
    (result,) = check("""
    bundle Tree { parent: i32[n], first: i32[n + 1], order: i32[n], step: i32[n], mass: f32[m], out: f32[n] }
    kernel k(t: mut Tree) for i in 0..t.n {
        assert(t.first[i] < t.first[i + 1] && t.step[i] > 0 && t.parent[i] < i, "not a model");
        var total = 0.0;
        var at = i;
        while at >= 0 {
            for j in t.first[at]..t.first[at + 1] { total += t.mass[j] * f32(t.step[t.order[at]]); }
            at = t.parent[at];
        }
        t.out[i] = 1 / total;
    }""")
    assert result.status == "passed", result


def test_a_loop_that_never_ends_is_stopped_beyond_the_interpreter(monkeypatch):
    monkeypatch.setattr(rehearsal, "_MOST_OPS", 10)
    monkeypatch.setattr(rehearsal, "_MOST_DEVICE_TRIPS", 100)
    (result,) = check("kernel k(y: mut f32[n]) for i in 0..n { while y[i] < 9 { y[i] = sin(y[i]); } }")
    assert result.status == "inconclusive"
    assert "a loop ran for 100 iterations" in str(result)


def test_a_member_that_is_only_read_is_no_result():
    """Were it one, its own large slope would hide the wrong small one."""
    (result,) = check("""
    fn f(x: f32) -> f32 { return 1e-7 * x; }
    @adjoint(f) fn f_back(x: f32, g: f32) -> f32 { return 2e-7 * g; }
    bundle Both { x: f32[n], y: f32[n] }
    kernel k(b: mut Both) for i in 0..b.n { b.y[i] = f(b.x[i]); }""")
    assert (result.status, result.worst.argument) == ("failed", "b.x")


def test_an_array_that_could_not_be_checked_is_not_passed():
    (result,) = check("kernel k(x: f32[n], z: f32[], y: mut f32[n]) for i in 0..n { y[i] = x[i] + floor(z[]); }", z=1)
    assert result.status == "inconclusive"
    assert "left out, in z" in str(result)


def test_lines_that_never_ran_leave_it_inconclusive():
    text = EACH + "{\n if x[i] > 50 {\n y[i] = sin(x[i]);\n } else { y[i] *= x[i]; } }"
    (result,) = check(text, x=[1, 2])
    assert result.status == "inconclusive" and "do not reach k.k:3" in str(result)
    assert [each.status for each in (*check(text, x=[1, 51]), *check(text))] == ["passed"] * 2
    (result,) = check(EACH + "{ y[i] = x[i]; if x[i] * x[i] < -1 { y[i] = sin(x[i]); } }")
    assert result.status == "inconclusive"


@pytest.mark.parametrize(
    "condition",
    ["length(p[i]) < 0.05", "x[i] > 1000 && x[i] < 1001", "mode == 17", "n > 100", "length(p[i] - p[i - 1]) < 0.01"],
)
def test_a_rare_branch_is_sought_out(condition):
    (result,) = check(f"""kernel k(mode: i32, p: vec3[n], x: f32[n], y: mut f32[n]) for i in 0..n {{
        if {condition} {{ y[i] = x[i] * x[i] * p[i].x; }}
    }}""")
    assert result.status == "passed", result


SOFT = "fn f(x: f32, k: i32) -> f32 { return x > 40 ? x * f32(k) : sin(x); }"
BACK = "@adjoint(f) fn f_back(x: f32, k: i32, g: f32) -> f32 {{ return x > 40 ? {} * g : cos(x) * g; }}"
DOT = "@tangent(f) fn f_dot(x: f32, k: i32, dx: f32) -> f32 {{ return x > 40 ? {} * dx : cos(x) * dx; }}"


@pytest.mark.parametrize("kernel", ["", EACH + "{ y[i] = f(tanh(x[i]), 2); }"])
@pytest.mark.parametrize(
    ("back", "dot", "blamed"), [("f32(k)", "f32(k)", ""), ("100", "f32(k)", "f_back"), ("f32(k)", "100", "f_dot")]
)
def test_a_rule_is_checked_where_no_kernel_takes_it(kernel, back, dot, blamed):
    (result,) = check(SOFT + BACK.format(back) + DOT.format(dot) + kernel)
    assert result.status == ("failed" if blamed else "passed"), result
    assert not blamed or f"the rule `{blamed}` gives 100 in x" in str(result)


def test_huge_outputs_do_not_round_a_right_adjoint_into_a_wrong_one():
    (result,) = check("""kernel k(u: f32[n], a: f32[8], y: mut f32[n]) {
        var h: f32[8];
        for t in 0..n { for s in 0..8 { h[s] = exp(9 * a[s]) * h[s] + u[t]; y[t] += h[s]; } }
    }""")
    assert result.status != "failed", result


def test_strict_makes_inconclusive_a_failure(tmp_path):
    (path := tmp_path / "k.k").write_text(EACH + "{ y[i] = x[i] * detach(x[i]); }")
    runs = (CliRunner().invoke(command, [str(path), *flags]) for flags in ([], ["--strict"]))
    assert [run.exit_code for run in runs] == [0, 1]


def test_a_bundle_from_a_file(tmp_path):
    np.savez(path := tmp_path / "b.npz", x=[1.0, 2.0], scale=3)
    values = read_values({"b.scale": "4", "b": str(path)})
    assert (values["b.x"].tolist(), values["b.scale"]) == ([1, 2], 4)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(Error, match="not a file of arrays"):
        read_values({"b": str(path)})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"z": 1}, "no kernel has an argument or a dimension 'z'"),
        ({"x": 1.0}, "x needs an array of"),
        ({"x": "text"}, "x needs an array of"),
        ({"n": -2}, "needs a whole number"),
        ({"x": [1, 2], "y": [1, 2, 3]}, "cannot run on the given arguments"),
    ],
)
def test_bad_arguments(given, message):
    with pytest.raises(Error, match=message):
        check(EACH + "{ y[i] = x[i]; }", **given)


@pytest.mark.parametrize(
    ("function", "claimed", "outcome"),
    [
        (np.exp, 1, "agrees"),
        (np.exp, 1.001, "differs"),
        (lambda x: 1e-12 * np.exp(x), 0, "differs"),
        (lambda x: max(x, 0), 1, "unsure"),
        (lambda x: float(x > 0), 0, "unsure"),
        (lambda x: np.sin(1e13 * x), 1e13, "unsure"),
        (np.sqrt, np.inf, "unsure"),
    ],
)
def test_judging_a_slope(function, claimed, outcome):
    with np.errstate(invalid="ignore"):
        assert (
            judge(lambda x: np.array([function(x)]), np.array([function(0.0)]), np.ones(1), claimed, 1e-5).outcome
            == outcome
        )
