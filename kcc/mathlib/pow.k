// x^y = 2^(y log2(x)). The exponent may be in the hundreds, so it needs some ten bits more than a float has. Numbers
// travel as a short head and a small rest: heads multiply exactly, so nothing here needs a fused multiply-add.

import "format.k";
import "bits.k";
import "fitted.k";
import "exp.k";
import "log.k";

// A sum with this is rounded to a multiple of 2^(1 - HALF_BITS).
const HEAD_ROUNDER = ROUNDER / 2.0 ** (HALF_BITS - 1);

// log2(x) as (head, rest), from log(1 + f) = 2 atanh(s), where s = f / (2 + f).
fn long_log2(x: real) -> (real, real) {
    let (e, f) = log_reduced(x);
    let inverse = 1 / (2 + f);
    let s_head = head(f * inverse);
    let s_rest = mad(-s_head, f - head(f), mad(-s_head, head(f), mad(s_head, -2, f))) * inverse;
    let s = s_head + s_rest;

    // w = 3 atanh(s) / s
    let (z, z_head) = (s * s, s_head * s_head);
    let beyond = mad(z * z, atanh_polynomial(z), s_rest * (s + s_head));
    let w = 3 + (z_head + beyond);
    let w_rest = (z_head - (head(w) - 3)) + beyond;

    let (product, product_rest) = (s_head * head(w), mad(s_head, w_rest, s_rest * w));
    let p_head = head(product + product_rest);
    let p_rest = (product - p_head) + product_rest;

    let part = p_head * TWO_THIRDS_LOG2E_1;
    let part_rest = mad(p_rest, LOG2E * 2 / 3, p_head * TWO_THIRDS_LOG2E_2);
    let total = head(real(e) + (part + part_rest));
    return (total, ((real(e) - total) + part) + part_rest);
}

// 2^(t + rest), with little error before the last rounding, so that 10^2 is 100.
fn long_exp2(t: real, rest: real) -> real {
    let bounded = at_least(at_most(t, EXP2_REACH), -EXP2_REACH);
    let extra = select(bounded == t, rest, 0);
    let rounded = (bounded + extra) + FIELDS_ROUNDER;
    let r = bounded - (rounded - FIELDS_ROUNDER);
    let r_head = ((r + extra) + HEAD_ROUNDER) - HEAD_ROUNDER;
    let v_rest = mad((r - r_head) + extra, LN2, r_head * LN2_2);
    let v = mad(r_head, LN2_1, v_rest);
    return scaled(mad(r_head, LN2_1, 1) + mad(v * v, exp_polynomial(v), v_rest), bits_of(rounded));
}

fn pow_of(x: real, y: real) -> real {
    let (log_head, log_rest) = long_log2(abs(x));
    // Past this bound any base but 1 overflows or underflows, and within it no product does.
    let p = at_least(at_most(y, 4096 * FIRST_WHOLE), -4096 * FIRST_WHOLE);
    var result = long_exp2(head(p) * log_head, mad(p - head(p), log_head, p * log_rest));
    if !(x > 0 && x < INF && y == y) {
        let whole = floor(y) == y;
        let odd = whole && floor(0.5 * y) != 0.5 * y;
        if x == 0 || abs(x) == INF { result = select((x == 0) == (y > 0), 0, INF); } else if !whole { result = NAN; }
        result = select(odd, flipped(result, bits_of(x)), result);
        result = select(y == 0 || x == 1, 1, select(isnan(x) || isnan(y), NAN, result));
    }
    return result;
}
