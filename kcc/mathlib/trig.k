// An angle is a whole number of quarter turns, and a remainder of about pi/4 at most, where short polynomials do.

import "format.k";
import "bits.k";
import "fitted.k";
import "far_angle.k";

// (remainder, what rounding took from it, quarter turns). The leading parts are short, so no fused `mad` is needed.
fn reduced(x: real) -> (real, real, word) {
    let rounded = mad(x, 0.63661977236758134308, ROUNDER);
    let turns = rounded - ROUNDER;
    let rough = mad(turns, -QUARTER_TURN_2, mad(turns, -QUARTER_TURN_1, x));
    let close = mad(turns, -QUARTER_TURN_3, rough);
    var r = mad(turns, -QUARTER_TURN_4, close);
    var lost = mad(turns, -QUARTER_TURN_3, rough - close) + mad(turns, -QUARTER_TURN_4, close - r);
    var quadrant = bits_of(rounded);
    if abs(x) > FAR_ANGLE {
        let (far, far_quadrant) = far_reduced(x);
        r = far;
        lost = 0;
        quadrant = far_quadrant;
    }
    return (r, lost, quadrant);
}

fn sin_cos(x: real) -> (real, real) {
    let (r, lost, quadrant) = reduced(x);
    let z = r * r;
    let s = r * mad(z, sin_polynomial(z), 1);  // as a product, it keeps the sign of zero
    let c = mad(z, cos_polynomial(z), 1);
    let odd = (quadrant & 1) != 0;
    let half_turns = quadrant << (WIDTH - 2);
    return (flipped(select(odd, c, s), half_turns), flipped(select(odd, -s, c), half_turns));
}

fn tan_of(x: real) -> real {
    let (r, lost, quadrant) = reduced(x);
    let z = r * r;
    let t = r + mad(r * z, tan_polynomial(z), mad(lost, z, lost));
    return select((quadrant & 1) != 0, -1 / t, select(x == 0, x, t));
}
