"""Loops whose adjoints need no checkpoints, or few, each in several wordings: what is built, and that it is right."""

from functools import cache

import numpy as np
import pytest

from kcc import pipeline
from kcc.diagnostics import Source
from kcc.ir.interpret import Interpreter
from kcc.ir.verify import verify_program
from kcc.options import Options

HEAD = "kernel k(c: f64, x: f64[n], w: f64[2], y: mut f64[2], work: mut f64[2, n])"
INF = "f64(INF)"
ONLINE = "let m2 = max(m, x[j]); s = s * exp(m - m2) + exp(x[j] - m2); m = m2;"
START, LSE = "var m: f64 = -9; var s: f64 = 0;", "y[0] = m + log(s + exp(w[0] - m));"
TILES = """for t in threads(2) {{
    shared tile: f64[4];
    {start}
    for first in 0..n step 4 {{
        barrier();
        for e in t..{filled} step 2 {{ tile[e] = first + e < n ? x[first + e] : 0; }}
        barrier();
        {body}
    }}
    y[t] = {result};
}}"""

SUMS = {
    "a power": "var p: f64 = 1; for j in 0..n { y[0] += x[j] * x[j] * p; p *= c; }",
    "a while loop": "var s = w[0]; var j = 0; while j < n { s += sin(x[j]) * w[1]; j += 1; } y[0] = s * s;",
    "a limit on the sum": "var s = w[0]; for j in 0..n { s += x[j] * x[j]; if s > 2.2 { break; } } y[0] = s * s;",
    "a test of the sum": "var s = w[0]; for j in 0..n { if s < 1.3 { s += x[j] * w[1]; } } y[0] = s * s;",
    "a generator": "var r = 7; for j in n - 1..-1 step -2 { r = (r * 5 + 3) % 16; y[r % 2] += sin(x[j] * f64(r)); }",
    "tiles": TILES.format(
        start="var s = w[t];", filled=4, body="for e in 0..4 { s += sin(tile[e] * w[t]); }", result="s"
    ),
    "a large tile": """for t in threads(2) {
        shared tile: f64[70];
        for j in 0..n {
            for e in t..70 step 2 { tile[e] = x[j] * f64(e) / 70; }
            barrier();
            var s: f64 = 0;
            @unroll for e in 0..70 { s = s * w[t] + tile[e] * tile[69 - e]; }
            y[t] += s;
            barrier();
        }
    }""",
    "a local work array": """var t: f64[70]; for j in 0..min(n, 3) {
        for e in 0..70 { t[e] = x[j] * f64(e) / 70; } y[0] += t[j + 9] * t[j + 5]; }""",
    "a work array": """for j in 0..min(n, 3) {
        for i in 0..n { work[0, i] = x[i] * x[j]; }
        for i in 0..n { work[1, i] = sin(work[0, i - 1]); }
        y[0] += work[1, j] * work[0, 0]; }""",
}
WINNERS = {
    "a minimum": f"var b = {INF}; for j in 0..n {{ b = min(b, x[j] * w[1]); }} y[0] = n > 0 ? b * b : 0;",
    "a start that can win": "var b = w[0]; for j in 0..n { b = max(x[j], b); } y[0] = b * b;",
    "twice an iteration": "var b = w[0]; for j in 1..n { b = max(max(b, x[j]), x[j - 1]); } y[0] = b * b;",
    "the first best": "var b = w[0]; for j in 0..n { if x[j] > b { b = x[j]; } } y[0] = b * b;",
    "the last best": "var b = w[0]; for j in 0..n { b = x[j] >= b ? x[j] : b; } y[0] = b * b;",
    "a payload": """var b = w[0]; var p = w[1]; var q = c;
        for j in 0..n { if x[j] > b { b = x[j]; p = sin(x[j - 1]); q = x[j] * w[1]; } } y[0] = b * p; y[1] = q;""",
    "both ends": "var l = w[0]; var h = l; for j in 0..n { l = min(l, x[j]); h = max(h, x[j]); } y[0] = h * l;",
    "beside a sum": "var b = w[0]; var s = w[1]; for j in 0..n { b = max(b, x[j]); s += x[j]; } y[0] = b * s;",
    "nested": "var b = w[0]; for i in 0..n { for j in 0..i { b = max(b, x[i] * x[j]); } } y[0] = b * b;",
    "guarded": "var b = w[0]; for j in 0..n { if j % 3 == 1 { continue; } b = max(b, x[j]); } y[0] = b * b;",
    "long steps down": "var b = w[0]; for j in n - 1..-1 step -2 { b = max(b, x[j]); } y[0] = b * b;",
    "an early exit": "var b = w[0]; for j in 0..n { b = max(b, x[j]); if j > 3 && b > 0.7 { break; } } y[0] = b * b;",
    "the first that passes": "var b = w[0]; for j in 0..n { if x[j] > 0.7 { b = x[j] * w[1]; break; } } y[0] = b * b;",
    "of a sum": """var b = w[0];
        for j in 0..n { var s: f64 = 0; for i in j..n { s += x[i] - 0.5; } b = max(b, s); } y[0] = b * b;""",
}
SOFTMAXES = {
    "online": f"{START} for j in 0..n {{ {ONLINE} }} {LSE}",
    "detached": f"{START} for j in 0..n {{ {ONLINE.replace('max(m, x[j])', 'max(m, detach(x[j]))')} }} {LSE}",
    "detached outside": f"{START} for j in 0..n {{ {ONLINE.replace('max(m, x[j])', 'detach(max(m, x[j]))')} }} {LSE}",
    "parts stored": f"var m = w[0]; var s = w[1]; for j in 0..n {{ {ONLINE} }} y[0] = m * m; y[1] = s * s;",
    "a running sum alone": f"var m = w[0]; var s = w[1]; for j in 0..n {{ {ONLINE} }} y[1] = s * s;",
    "masked": f"{START} for j in 0..n {{ if x[j] < 0.3 {{ continue; }} {ONLINE} }} {LSE}",
    "in a while loop": f"{START} var j = 0; while j < n {{ {ONLINE} j += 1; }} {LSE}",
    "nested": f"{START} for i in 0..n {{ for j in i..n step 3 {{ {ONLINE} }} }} {LSE}",
    "by branches": f"""{START} for j in 0..n {{
        let v = x[j]; if v > m {{ s = s * exp(m - v) + 1; m = v; }} else {{ s += exp(v - m); }} }} {LSE}""",
    "in base 2, with a temperature": """var m = w[0]; var s = w[1]; var a = w[0]; for j in 0..n {
        let old = m; m = max(m, x[j]);
        let keep = exp2((old - m) * c); let p = exp2(x[j] * c - m * c);
        s = p + keep * s; a *= keep; a += p * sin(x[j]); } y[0] = a / s; y[1] = m + log2(s) / c;""",
    "a soft minimum": """var m = w[0]; var s = w[1]; for j in 0..n {
        let low = min(x[j], m); s = s / exp(2 * (m - low)) + exp(2 * (low - x[j])); m = low; }
        y[0] = m - 0.5 * log(s);""",
    "a block at a time": f"""{START} for i in 0..n step 3 {{
        var m2 = m; for j in i..min(i + 3, n) {{ m2 = max(m2, x[j]); }}
        var part: f64 = 0; for j in i..min(i + 3, n) {{ part += exp(x[j] - m2); }}
        s = s * exp(m - m2) + part; m = m2; }} {LSE}""",
    "two passes": """var m = w[0]; for j in 0..n { m = max(m, x[j]); }
        var s: f64 = 0; for j in 0..n { s += exp(x[j] - m); } y[0] = m + log(s + exp(w[0] - m));""",
    "across a group": f"""for t in threads(2) {{ var m = w[t]; var s = w[1]; for j in t..n step 2 {{ {ONLINE} }}
        let top = group_max(m); y[t] = top + log(group_sum(s * exp(m - top))); }}""",
    "attention in tiles": TILES.format(
        start="var m = w[0]; var s = w[1]; var a: f64 = 0;",
        filled=4,
        body="""var m2 = m; for e in 0..4 { m2 = max(m2, tile[e] * w[t]); }
            s *= exp(m - m2); a *= exp(m - m2);
            for e in 0..4 { let p = exp(tile[e] * w[t] - m2); s += p; a += p * tile[3 - e]; } m = m2;""",
        result="a / s",
    ),
}
# These look like the loops above, and are not.
RECURRENCES = {
    "a maximum that is used": "var b = w[0]; for j in 0..n { b = max(b, x[j]); y[0] += b * b; }",
    "a maximum of a recurrence": """var b = w[0]; var p = w[1];
        for j in 0..n { p = sin(p + x[j]); b = max(b, p); } y[0] = b;""",
    "a maximum of changing memory": """var b = w[0]; var t: f64[2];
        for j in 0..n { b = max(b, t[j % 2]); t[j % 2] = x[j] * x[j]; } y[0] = b * b;""",
    "a maximum in a while loop": "var b = w[0]; var j = 0; while j < n { b = max(b, x[j]); j += 2; } y[0] = b * b;",
    "the wrong factor": f"{START} for j in 0..n {{ {ONLINE.replace('(m - m2)', '(2 * (m - m2))')} }} {LSE}",
    "the wrong offset": f"var m = w[0]; var s = w[1]; for j in 0..n {{ {ONLINE.replace('] - m2', '] - m')} }} {LSE}",
    "a running mean": f"{START} for j in 0..n {{ {ONLINE} y[1] += exp(x[j] - m) / s * sin(x[j]); }}",
    "a decay": f"""{START} for j in 0..n {{
        let m2 = max(m - 400, x[j]); s = s * exp(m - 400 - m2) + exp(x[j] - m2); m = m2; }} {LSE}""",
    "a term without one": f"{START} for j in 0..n {{ {ONLINE} s += 1; }} {LSE}",
    "partial sums stored": f"{START} for j in 0..n {{ {ONLINE} y[1] += s; }} {LSE}",
    "a test of a partial sum": f"{START} for j in 0..n {{ {ONLINE} if s > 2.1 {{ break; }} }} {LSE}",
    "a tile that is partly kept": TILES.format(
        start="var s = w[t];",
        filled=3,
        body="s += sin(tile[3] + tile[0]); barrier(); tile[2 + t] *= 0.5; if t == 1 { tile[3] += s; }",
        result="s",
    ),
    "a work array that is partly kept": """for j in 0..min(n, 3) {
        for i in 1..n { work[0, i] = x[i] * x[j] * work[1, 0]; }
        y[0] += work[0, j] * work[0, 0]; work[0, 0] = sin(y[0]); }""",
    "Horner's rule": "var v = w[0]; for j in 0..n { v = v * w[1] + x[j]; } y[0] = v * v;",
    "substeps": """var p = w[0]; var s: f64 = 0;
        for j in 0..n { for _ in 0..j % 11 { p = sin(p + x[j]); } s += p * p; } y[0] = s * s;""",
    "a while loop": "var p = w[0]; var j = 0; while j < n { p = sin(p + x[j]); j += 1; } y[0] = p * p;",
}
GROUPS = {"sum": SUMS, "winner": WINNERS, "softmax": SOFTMAXES, "recurrence": RECURRENCES}
BODIES = {f"{group}: {name}": body for group, bodies in GROUPS.items() for name, body in bodies.items()}


@cache
def built(body, optimise=True):
    source = Source("k.k", "k.k", HEAD + (body if body.startswith("for t in threads") else f"{{ {body} }}"))
    (kernel,) = pipeline.translate(source, Options(second=True, grad=True, forward=True, optimise=optimise)).kernels
    for program in kernel.programs.values():
        verify_program(program)
    return {
        kind: Interpreter(program, kernel.signature, races=True) for kind, program in kernel.programs.items()
    }, kernel


def arguments(x, w=(0.5, 0.75)):
    return {
        "c": np.float64(0.9),
        "x": np.array(x, float),
        "w": np.array(w, float),
        "y": np.zeros(2),
        "work": np.ones((2, len(x))),
    }


SEED = np.array([0.75, -1.5])


def gradient(body, x, w=(0.5, 0.75)):
    grads = {"x": np.zeros(len(x)), "w": np.zeros(2), "y": SEED.copy()}
    built(body)[0]["adjoint"].run(arguments(x, w), grads=grads)
    return np.concatenate([grads["x"], grads["w"]])


def differences(function, point, directions):
    return np.array([(function(point + 1e-6 * each) - function(point - 1e-6 * each)) / 2e-6 for each in directions])


def assert_matches_differences(body, point, directions):
    def loss(at):
        built(body)[0]["forward"].run(values := arguments(at[:-2], at[-2:]))
        return SEED @ values["y"]

    found = directions @ gradient(body, point[:-2], point[-2:])
    np.testing.assert_allclose(found, differences(loss, point, directions), rtol=1e-5, atol=1e-6)


def assert_matches_tangents(body, x):
    """Forward mode takes none of the short cuts, so it says what the conventions give."""
    expected = []
    for along in np.eye(len(x) + 2):
        tangents = {"x": along[:-2].copy(), "w": along[-2:].copy(), "y": np.zeros(2)}
        built(body)[0]["tangent"].run(arguments(x), tangents=tangents)
        expected.append(SEED @ tangents["y"])
    np.testing.assert_allclose(gradient(body, x), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", BODIES)
def test_first_and_second_derivatives(name):
    body, random = BODIES[name], np.random.default_rng(3)
    for count in (0, 1, 8, 9, 19):
        assert_matches_differences(body, point := random.uniform(0.1, 1, count + 2), np.eye(count + 2))
    along = random.uniform(-1, 1, len(point))
    grads, second = ({"x": np.zeros(count), "w": np.zeros(2), "y": seed.copy()} for seed in (SEED, np.zeros(2)))
    tangents = {"x": along[:-2].copy(), "w": along[-2:].copy(), "y": np.zeros(2)}
    built(body)[0]["second"].run(
        arguments(point[:-2], point[-2:]), grads=grads, tangents=tangents, grad_tangents=second
    )
    (expected,) = differences(lambda at: gradient(body, at[:-2], at[-2:]), point, [along])
    np.testing.assert_allclose(np.concatenate([second["x"], second["w"]]), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", BODIES)
def test_ties(name):
    for x in ([0.5, 0.25, 0.5, 0.5], [0.25, 1, 0.25, 1, 0.5, 1, 1, 0.25], [0.25] * 5):
        assert_matches_tangents(BODIES[name], x)


@pytest.mark.parametrize("name", BODIES)
def test_checkpoints_are_taken_and_explained_only_where_needed(name):
    program = built(BODIES[name])[1].programs["adjoint"]
    remarks = [remark for kernel in program.kernels for remark in kernel.remarks if remark.position]
    saves = any(buffer.name == "checkpoint_step" for kernel in program.kernels for buffer in kernel.body.buffers())
    assert saves == any(remark.topic == "checkpoint" for remark in remarks) == name.startswith("recurrence")
    assert any("won or tied" in remark.text for remark in remarks) or not name.startswith("winner")


def test_a_tie_halves_the_gradient_at_each_step():
    found = gradient("var b = w[0]; for j in 0..n { b = max(b, x[j]); } y[0] = b;", [1, 3, 2, 3, 3, 0])
    np.testing.assert_array_equal(found / SEED[0], [0, 0.25, 0, 0.25, 0.5, 0, 0, 0])


@pytest.mark.parametrize("name", ["a start that can win", "the first best", "twice an iteration", "long steps down"])
@pytest.mark.parametrize("x", [[np.nan, 0.75, np.nan], [-np.inf, 0.75, -np.inf], [np.nan] * 3, [1, np.nan, 1]])
def test_what_loses_may_be_nan_or_infinite(name, x):
    assert_matches_tangents(WINNERS[name], x)
    assert np.isfinite(gradient(WINNERS[name], x)).all()


@pytest.mark.parametrize("name", ["online", "detached", "by branches", "a block at a time"])
def test_a_softmax_of_extreme_values(name):
    x = np.array([-np.inf, -900, 800, -np.inf, 801, 0])
    weights = np.exp(np.append(x, [0.5, -np.inf]) - 801)
    np.testing.assert_allclose(gradient(SOFTMAXES[name], x), SEED[0] * weights / weights.sum(), atol=1e-12)


@pytest.mark.parametrize(("name", "x"), [("a running mean", [0, 1, 900]), ("a decay", [800, 1, 2, 3])])
def test_an_offset_that_matters_on_the_way_is_kept(name, x):
    assert np.isfinite(gradient(RECURRENCES[name], x)).all()
    assert_matches_tangents(RECURRENCES[name], x)


def test_an_empty_softmax_keeps_its_start():
    body = f"var m = -{INF}; var s = w[1]; for j in 0..n {{ {ONLINE} }} y[0] = s;"
    np.testing.assert_array_equal(gradient(body, []), [0, SEED[0]])


@pytest.mark.parametrize(
    "step", [ONLINE.replace("m = m2", "m = detach(m2)"), ONLINE.replace("exp(m - m2)", "detach(exp(m - m2))")]
)
def test_a_detach_that_changes_a_softmax_is_kept(step):
    assert_matches_tangents(f"var m = w[0]; var s = w[1]; for j in 0..n {{ {step} }} y[0] = s;", [0.6, 0.2, 0.9, 0.7])


@pytest.mark.parametrize("name", ["Horner's rule", "substeps", "a while loop"])
@pytest.mark.parametrize("count", [16, 17, 64, 65, 66, 130, 1024, 1025, 1041, 1300, 2100])
def test_lengths_around_the_number_of_checkpoints(name, count):
    random = np.random.default_rng(count)
    point = np.append(random.uniform(-0.1, 0.1, count), [0.5, 0.999])
    assert_matches_differences(RECURRENCES[name], point, random.uniform(-0.01, 0.01, (1, count + 2)))


@pytest.mark.parametrize(
    "body",
    [
        "for j in 0..n { var s = w[0]; for i in j..n { s += x[i] - 0.5; } if j != 1 { atomic_max(y[0], s * w[1]); } }",
        "let v = w[1] * w[0]; for j in 0..n { let u = x[j] * v; atomic_max(y[0], u); atomic_min(y[1], 0.25 - u); }",
    ],
)
def test_winners_of_an_atomic(body):
    assert_matches_differences(body, np.random.default_rng(0).uniform(0.1, 1, 9), np.eye(9))
    assert_matches_tangents(body, [0.5, 1, 0.5, 1, 0.5])


def test_a_loser_of_an_atomic_touches_no_gradient():
    source = Source("k.k", "k.k", HEAD + "for j in 0..n { atomic_max(y[0], x[j] * w[0]); }")
    (kernel,) = pipeline.translate(source, Options(grad=True)).kernels
    grads = {"x": np.full(3, -0.0), "w": np.zeros(2), "y": SEED.copy()}
    Interpreter(kernel.programs["adjoint"], kernel.signature).run(arguments([1, 3, 2]), grads=grads)
    assert grads["x"].tolist() == [0, SEED[0] * 0.5, 0]
    assert np.signbit(grads["x"]).tolist() == [True, False, True]  # adding a zero would have cleared the sign


def test_an_adjoint_that_compares_what_it_recomputes_keeps_the_order_of_sums():
    source = Source("k.k", "k.k", f"@reorder {HEAD} {{ {WINNERS['of a sum']} }}")
    (kernel,) = pipeline.translate(source, Options(grad=True)).kernels
    assert [[x.reorder for x in kernel.programs[kind].kernels] for kind in ("forward", "adjoint")] == [[True], [False]]
