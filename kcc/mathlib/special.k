// The cube root, erfc and lgamma.

import "format.k";
import "bits.k";
import "fitted.k";
import "exp.k";
import "log.k";
import "trig.k";

// One step of Newton's method mends what the logarithm rounded away.
fn cbrt_of(x: real) -> real {
    let a = abs(x);
    let y = exp2_of(log2_of(a) * (1 / 3));
    return select(a == 0 || a == INF, x, flipped(mad(a / (y * y) - y, 1 / 3, y), bits_of(x)));
}

// What rounding takes from the square goes back into the reduced exponent.
fn erfc_of(x: real) -> real {
    let a = at_most(abs(x), ERFC_FLAT);
    let (square, h) = (a * a, head(a));
    let (r, fields) = exp_reduced(-square);
    let falling = small_exp(r + mad(h - a, a + h, mad(-h, h, square)));
    let y = scaled(mad(falling, erfcx_polynomial((a - 3) / (a + 3)), falling) / mad(a, 2, 1), fields);
    return select(a < 0.5, mad(-x, erf_polynomial(square), 1), select(x < 0, 2 - y, y));
}

// Polynomials about the two roots, the recurrence up to 6.5, and then Stirling's series. They share one logarithm.
fn positive_lgamma(x: real) -> real {
    let whole = round(x);
    let t = x - whole;
    var product: real = 1;
    @unroll for k in 2..6 { product *= select(whole > real(k), t + real(k), 1); }
    let logarithm = log_of(select(whole == 0 || whole > 6, x, product));
    let near = t * select(whole < 2, lgamma1_polynomial(t), lgamma2_polynomial(t));
    let inverse = 1 / x;
    let rest = mad(inverse, stirling_polynomial(inverse * inverse), 0.41893853320467274178);
    return select(whole > 6, mad(x - 0.5, logarithm - 1, rest), near + select(whole == 0, -logarithm, logarithm));
}

fn lgamma_of(x: real) -> real {
    let a = abs(x);
    var y = positive_lgamma(a);
    if x < -1e-18 {
        let (sine, _) = sin_cos(PI * (a - round(a)));
        y = select(sine == 0, INF, log_of(PI / abs(a * sine)) - y);
    }
    return select(a == INF, INF, y);
}
