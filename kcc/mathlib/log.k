// log(x) = e log(2) + log(1 + f), with 1 + f between 1 / sqrt(2) and sqrt(2). There is no division.

import "format.k";
import "bits.k";
import "fitted.k";

// (e, f), for a finite x > 0.
fn log_reduced(x: real) -> (i32, real) {
    let subnormal = x < SMALLEST_NORMAL;
    let (e, f) = normal_reduced(select(subnormal, x * FIRST_WHOLE, x));
    return (select(subnormal, e - FRACTION_BITS, e), f);
}

fn normal_reduced(x: real) -> (i32, real) {
    let above = bits_of(x) - bits_of(0.70710678118654752440);
    let m = bitcast<real>(bits_of(x) - (above & ~((1 << FRACTION_BITS) - 1)));
    return (i32(above >> (WIDTH - 32)) >> (FRACTION_BITS + 32 - WIDTH), m - 1);
}

fn small_log1p(f: real) -> real {
    return mad(f * f, log_polynomial(f), f);
}

// y where x is finite and positive, and otherwise what any logarithm of x is.
fn in_domain(x: real, y: real) -> real {
    return select(x > 0, select(x < INF, y, x), select(x == 0, -INF, NAN));
}

fn log_of(x: real) -> real {
    let (e, f) = log_reduced(x);
    return in_domain(x, mad(real(e), LN2, small_log1p(f)));
}

fn log2_of(x: real) -> real {
    let (e, f) = log_reduced(x);
    return in_domain(x, mad(small_log1p(f), LOG2E, real(e)));
}

fn log10_of(x: real) -> real {
    let (e, f) = log_reduced(x);
    return in_domain(
        x, mad(real(e), LOG10_OF_2_1, mad(small_log1p(f), 0.43429448190325182765, real(e) * LOG10_OF_2_2)),
    );
}

fn log1p_of(x: real) -> real {
    let u = 1 + x;
    let (e, f) = normal_reduced(u);
    let lost = (x - (u - 1)) * with_exponent(word(max(BIAS - e, 0)));
    return select(abs(x) < 1e-20, x, in_domain(u, mad(real(e), LN2, small_log1p(f + lost))));
}
