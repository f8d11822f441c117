// The inverse hyperbolic functions, each as log1p of something that does not cancel.

import "format.k";
import "bits.k";
import "log.k";

// Past FIRST_WHOLE, a square could overflow, and asinh and acosh are both log(2 x).
fn log1p_or_doubled(near: real, x: real) -> real {
    let is_far = x > FIRST_WHOLE;
    return log1p_of(select(is_far, x - 1, near)) + select(is_far, LN2, 0);
}

fn asinh_of(x: real) -> real {
    let a = abs(x);
    return flipped(log1p_or_doubled(a + a * a / (1 + sqrt(mad(a, a, 1))), a), bits_of(x));
}

fn acosh_of(x: real) -> real {
    let t = x - 1;
    return select(t < 0, NAN, log1p_or_doubled(t + sqrt(mad(t, t, 2 * t)), x));
}

// A GPU may give zero for a quotient of huge numbers, so the domain is tested apart.
fn atanh_of(x: real) -> real {
    let a = abs(x);
    return select(a > 1, NAN, flipped(0.5 * log1p_of(2 * a / (1 - a)), bits_of(x)));
}
