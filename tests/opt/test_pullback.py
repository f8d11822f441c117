"""What a program may fill without its being cleared first, and that it then does."""

from collections import Counter

import pytest

from fuzz.cases import Case
from fuzz.checks import _check_fresh
from fuzz.subject import Subject

ROWS = "x: {T}[n, m], w: {T}[m], y: mut {T}[n, m]"
FORMS = {
    "elementwise": ("for i in 0..n, j in 0..m { y[i, j] = x[i, j] * w[j]; }", "y d_x"),
    "both arms": ("for i in 0..n, j in 0..m { if x[i, j] > 0 { y[i, j] = x[i, j]; } else { y[i, j] = 0; } }", "y d_x"),
    "one arm": ("for i in 0..n, j in 0..m { if x[i, j] > 0 { y[i, j] = x[i, j]; } }", "d_x"),
    "mirrored": ("for i in 0..n { for j in 0..m { y[i, m - 1 - j] = x[i, j] * x[i, j]; } }", "y d_x"),
    "added to": ("for i in 0..n, j in 0..m { y[i, j] += x[i, j] * x[i, j]; }", "d_x"),
    "in place": ("for i in 0..n, j in 0..m { y[i, j] *= y[i, j] * x[i, j]; }", "d_x"),
    "all but an edge": ("for i in 0..n, j in 1..m { y[i, j] = x[i, j] * x[i, j]; }", ""),
    "a loop that leaves": ("for i in 0..n { for j in 0..m { if w[j] > 0 { break; } y[i, j] = x[i, j]; } }", ""),
    "under a launch's condition": ("for i in 0..n { if n == m { for j in 0..n { y[i, j] = x[i, j]; } } }", ""),
    "a running product": (
        "for i in 0..n { y[i, 0] = 1; for j in 1..m { y[i, j] = y[i, j - 1] * x[i, j]; } }",
        "",
    ),
    "two passes of a group": (
        """for i in 0..n, t in threads(4) {
            var s = 0.0;
            for j in t..m step 4 { s += f32(x[i, j]) * f32(x[i, j]); }
            let r = rsqrt(group_sum(s) + 1);
            for j in t..m step 4 { y[i, j] = {T}(f32(x[i, j]) * r * f32(w[j])); }
        }""",
        "y d_x",
    ),
    "half of a group": ("for i in 0..n, t in threads(4) { for j in t..m step 8 { y[i, j] = x[i, j]; } }", ""),
}
SHAPES = {
    "vectors": ("x: vec3[n], y: mut vec3[n]) for i in 0..n { y[i] = x[i] * x[i].x; }", "y d_x"),
    "part of a vector": ("x: vec3[n], y: mut vec3[n]) for i in 0..n { y[i].x = x[i].y; }", ""),
    "flattened": ("x: f32[n, m], y: mut f32[n * m]) for i in 0..n, j in 0..m { y[i * m + j] = x[i, j]; }", "y d_x"),
    "one thread": ("x: f32[n], y: mut f32[n]) for i in 0..n, t in threads(4) { if t == 0 { y[i] = x[i]; } }", "y d_x"),
    "a gather": ("x: f32[n], y: mut f32[n]) for i in 1..n - 1 { y[i] = x[i - 1] * x[i + 1]; }", "d_x"),
}


def fresh_in(source):
    for sizes in ({"n": 3, "m": 6}, {"n": 5, "m": 5}):
        subject = Subject(Case(0, sizes, source), Counter(), grad=True)
        _check_fresh(subject)
    return {buffer.name for buffer in subject.translation.kernels[0].fresh}


@pytest.mark.parametrize("real", ["f32", "bf16"])
@pytest.mark.parametrize("name", FORMS)
def test_rows(name, real):
    body, expected = FORMS[name]
    assert fresh_in(f"kernel k({ROWS}) {body}".replace("{T}", real)) - {"d_w"} == set(expected.split())


@pytest.mark.parametrize("name", SHAPES)
def test_other_shapes(name):
    source, expected = SHAPES[name]
    assert fresh_in(f"kernel k({source}") == set(expected.split())
