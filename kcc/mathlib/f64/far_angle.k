// Reduces a huge angle in fixed point, as for f32, with a window of 192 digits. No f64 is within 2^-62 of a whole
// number of quarter turns, so 128 bits of the product leave more than 60 that are significant.

import "fitted.k";
import "wide.k";

// (remainder, quarter turns)
fn far_reduced(x: f64) -> (f64, u64) {
    let bits = bitcast<u64>(x);
    let m = (bits & 0xfffffffffffff) | 0x10000000000000;
    let shift = (bits >> 52) & 63;
    let start = u32(bits >> 58) & 15;

    // From the least significant digits up, keeping the last two words of the product and the carry into the next.
    var (high, low, carry, later) = (u64(0), u64(0), u64(0), u64(0));
    var index = start + 4;
    while index != start {
        index -= 1;
        let digits = turn_digits(index);
        let window = (digits << shift) | (later >> 1 >> (shift ^ 63));
        low = high;
        high = m * window + carry;
        carry = high_product(m, window) + u64(high < carry);
        later = digits;
    }
    let (turn, fine) = negated_if(x < 0, high, low);  // a whole turn is 2^128

    let backwards = i64(turn << 2) < 0;
    let (part, finer) = negated_if(backwards, (turn << 2) | (fine >> 62), fine << 2);
    let zeros = clz(part) & 63;
    let leading = (part << zeros) | (finer >> 1 >> (zeros ^ 63));
    let radians = f64(i64(high_product(leading, 0x6487ed5110b4611a)));  // pi/2 2^62
    let unit = bitcast<f64>((u64(backwards) << 63) | ((1023 - 62 - zeros) << 52));
    return (select(abs(x) == INF, NAN, radians * unit), ((turn >> 61) + 1) >> 1);
}
