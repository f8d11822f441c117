// Each is a formula in exp, but for a polynomial near zero, where the formula would cancel. So is erf.

import "format.k";
import "bits.k";
import "fitted.k";
import "exp.k";

// (exp(|x|) / 2, exp(-|x|) / 2)
fn halves(x: real) -> (real, real) {
    let rising = bounded_exp(at_most(abs(x), EXP_HIGHEST), 1);
    return (rising, 0.25 / min(rising, LARGE));
}

fn sinh_cosh(x: real) -> (real, real) {
    let (rising, falling) = halves(x);
    let (a, z) = (abs(x), x * x);
    return (flipped(select(a < 1, mad(a * z, sinh_polynomial(z), a), rising - falling), bits_of(x)), rising + falling);
}

// (tanh(x), its slope). The slope comes from the distance to 1, which rounding takes from tanh itself.
fn tanh_sech2(x: real) -> (real, real) {
    let (a, z) = (abs(x), x * x);
    let gap = 2 / (bounded_exp(2 * at_most(a, EXP_HIGHEST / 2), 0) + 1);
    return (flipped(select(a < 0.625, mad(a * z, tanh_polynomial(z), a), 1 - gap), bits_of(x)), gap * (2 - gap));
}

fn erf_of(x: real) -> real {
    let a = abs(x);
    let far = 1 - bounded_exp(erfc_polynomial(at_most(a, ERF_FLAT) - 1), 0);
    return flipped(select(a < 1, a * erf_polynomial(x * x), far), bits_of(x));
}
