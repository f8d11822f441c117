import operator

import numpy as np
import pytest

import kcc
from language.programs import built, i32, same, zeros


def test_a_conversion_is_context_for_every_literal_in_it(device):
    source = """const SIZES = [1, 3];
    kernel k(c: bool, at: i32, y: mut f32[6]) {
        y = [f32(c ? 1 / 2 : 1), f32(select(c, 1, 2) / 2), f32(SIZES[at] / 2), f32(!c ? 0 : c ? 3 / 4 : 1),
             vec2(c ? 1 / 4 : 0).x, f32((1 << at) / 4)];
    }"""
    built(source, device).k(True, 1, y := zeros(6))
    same(y, [0.5, 0.5, 1.5, 0.75, 0.25, 0.5])


@pytest.mark.parametrize(("type", "literal"), [("f16", "100000"), ("f16", "N"), ("f16", "-65520"), ("f32", 10**39)])
def test_an_integer_that_a_float_cannot_hold_is_an_error(type, literal):
    with pytest.raises(kcc.Error, match=f"does not fit in {type}"):
        kcc.compile(f"const N = 70000; kernel k(y: mut {type}[]) {{ y[] = y[] / {literal}; }}", device="cpu")


@pytest.mark.parametrize(("literal", "said"), [("1e5", "100000 rounds to inf"), ("EPS", "1e-08 rounds to 0")])
def test_a_float_that_rounds_to_infinity_or_zero_gets_a_warning(literal, said):
    with pytest.warns(UserWarning, match=f"{said} in f16"):
        kcc.compile(f"const EPS = 1e-8; kernel k(y: mut f16[]) {{ y[] += {literal}; }}", device="cpu")


def test_a_widened_integer_compares_with_constants(device):
    tests = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
    cases = [(symbol, bound) for symbol in tests for bound in (3, -2, 0, 1 << 31, -(1 << 40))]
    lines = [f"y[i, {at}] = i32(w {symbol} {bound});" for at, (symbol, bound) in enumerate(cases)]
    source = f"""kernel k(x: i32[n], y: mut i32[n, {len(cases)}], z: mut i64[n, 6]) for i in 0..n {{
        let w = i64(x[i]);
        {" ".join(lines)}
        var turns: i64 = 0;
        for _ in i64(-1)..min(w, 9) {{ turns += 1; }}
        z[i] = [min(w, 3), max(w, -2), abs(w), w / 3, w % 3, turns];
    }}"""
    x = i32([-(1 << 31), -3, -2, 0, 3, 4, (1 << 31) - 1])
    built(source, device).k(x, y := zeros(7, len(cases), dtype=np.int32), z := zeros(7, 6, dtype=np.int64))
    w = x.astype(np.int64)
    same(y.T, [tests[symbol](w, bound) for symbol, bound in cases])
    same(z.T, [w.clip(max=3), w.clip(-2), abs(w), w // 3, w % 3, w.clip(-1, 9) + 1])
