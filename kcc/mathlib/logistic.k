// Both start from exp(-|x|), which cannot overflow.

import "format.k";
import "bits.k";
import "exp.k";
import "log.k";

fn falling(x: real) -> real {
    return bounded_exp(at_least(-abs(x), EXP_LOWEST), 0);
}

// (sigmoid(x), its slope)
fn sigmoid_and_slope(x: real) -> (real, real) {
    let small = falling(x);
    let upper = 1 / (1 + small);
    return (select(x < 0, small * upper, upper), small * upper * upper);
}

fn softplus_of(x: real) -> real {
    return at_least(x, 0) + log1p_of(falling(x));
}
